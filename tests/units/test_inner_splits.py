"""k-means, PCA and pooling see the samples that statistics see, where a file holds several splits."""

import numpy as np
import pytest

import tensormill
from tensormill import DataError
from tensormill.loading import PackedDataset
from tests.statistics import robots
from tests.support import data, mixed

EPISODES = robots.episodes([3, 4, 5, 6, 7])
QUIET = {"workers": 1, "no_report": True}


def actions(*numbers):
    return np.vstack([EPISODES[n]["action"] for n in numbers])


def assert_fitted_on(rows, source, folder, **options):
    tensormill.pca(source, folder / "pca", dims=2, device="cpu", **QUIET, **options)
    np.testing.assert_allclose(np.load(folder / "pca/eigenvalues.npy"), np.linalg.eigvalsh(np.cov(rows.T))[::-1])
    tensormill.kmeans(source, folder / "ids", clusters=1, device="cpu", **QUIET, **options)
    np.testing.assert_allclose(np.load(folder / "ids/centroids.npy")[0], rows.mean(axis=0), atol=1e-6)
    if "batched" not in options:
        tensormill.stats(source, folder / "stats", **QUIET, **options)
        np.testing.assert_allclose(data.read_json(folder / "stats/stats.json")["mean"], rows.mean(axis=0), atol=1e-6)


def lengths(pack):
    return [max(map(len, sample.values())) for sample in PackedDataset(pack)]


@pytest.mark.parametrize("per_file", [1, 2])
def test_lerobots_splits(tmp_path, per_file):
    robots.write(source := tmp_path / "in", EPISODES, per_file, info={"splits": {"train": "0:3", "val": "3:4"}})
    assert_fitted_on(actions(0, 1, 2), source, tmp_path, key="action")
    for out in ("pca", "ids"):
        assert [lengths(tmp_path / out / split) for split in ("train", "val", "unsplit")] == [[3, 4, 5], [6], [7]]
    tensormill.pool(source, tmp_path / "pooled", key="action", cluster_dir=tmp_path / "ids", split="val", **QUIET)
    (pooled,) = PackedDataset(tmp_path / "pooled/val")
    np.testing.assert_allclose(pooled["action"], [actions(3).mean(axis=0)], atol=1e-6)
    assert_fitted_on(actions(0, 1, 2), source, tmp_path / "rows", key="action", batched=True)


def test_a_sample_in_two_of_robomimics_masks_is_fitted_once(tmp_path):
    masks = {"train": [0, 2, 4], "valid": [1, 3], "20_percent": [1, 2]}
    content = {f"mask/{name}": np.array([f"demo_{n}" for n in own], "S") for name, own in masks.items()}
    content |= {f"data/demo_{n}/actions": own["action"] for n, own in enumerate(EPISODES)}
    mixed.write(source := tmp_path / "in", {"low_dim.hdf5": content})
    assert_fitted_on(actions(0, 2, 4), source, tmp_path)
    assert_fitted_on(actions(0, 2, 4), source, tmp_path / "rows", batched=True)
    assert_fitted_on(actions(0, 1, 2, 4), source, tmp_path, split=["20_percent", "train"])
    assert [lengths(tmp_path / "pca" / split) for split in masks] == [[3, 5, 7], [4, 6], [4, 5]]
    (tmp_path / "skip.txt").write_text("low_dim.hdf5#2\n")
    assert_fitted_on(actions(0, 4), source, tmp_path, exclude_from=tmp_path / "skip.txt")


def test_a_splits_name_cannot_lead_out_of_the_output(tmp_path):
    robots.write(tmp_path / "in", EPISODES, info={"splits": {"train": "0:3", "../val": "3:5"}})
    with pytest.raises(DataError, match=r"named after its split '\.\./val'"):
        tensormill.pca(tmp_path / "in", tmp_path / "out", dims=2, key="action", **QUIET)
