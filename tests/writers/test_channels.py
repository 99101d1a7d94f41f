"""A pack says which axis holds its channels, so the next step need not guess."""

import numpy as np
import pytest

import tensormill
from tensormill.loading import PackedDataset
from tests.support import data, mixed

QUIET = {"workers": 1, "no_report": True}


def assert_measured_along(axis, pack, folder):
    values = np.stack([next(iter(sample.values())) for sample in PackedDataset(pack)]).astype(np.float64)
    rows = values.reshape(-1, 1) if axis is None else np.moveaxis(values, axis, -1).reshape(-1, values.shape[axis])
    tensormill.stats(pack, folder / "stats", **QUIET)
    np.testing.assert_allclose(data.read_json(folder / "stats/stats.json")["mean"], rows.mean(axis=0), atol=1e-9)


def samples(folder, *shape):
    return mixed.write(folder / "in", {f"{n}.npy": mixed.noise(*shape, seed=n + 1) for n in range(4)})


@pytest.mark.parametrize(("shape", "axis"), [((12, 8, 3), -3), ((4, 8, 12), -1), ((4, 12, 8), -2), ((12, 9), -2)])
def test_pcas_output_and_a_pack_of_it(tmp_path, shape, axis):
    tensormill.pca(samples(tmp_path, *shape), tmp_path / "pca", dims=8, axis=axis, device="cpu", **QUIET)
    assert_measured_along(axis, tmp_path / "pca", tmp_path)
    tensormill.pack(tmp_path / "pca", tmp_path / "again", **QUIET)
    assert_measured_along(axis, tmp_path / "again", tmp_path)
    tensormill.kmeans(tmp_path / "pca", tmp_path / "ids", clusters=3, device="cpu", **QUIET)
    assert np.load(tmp_path / "ids/centroids.npy").shape == (3, 8)


def test_pools_output(tmp_path):
    tensormill.pool(samples(tmp_path, 6, 20), tmp_path / "out", axis=0, subsample_rate=0.5, device="cpu", **QUIET)
    assert_measured_along(-2, tmp_path / "out", tmp_path)


def test_a_grid_of_ids_has_no_channels(tmp_path):
    tensormill.kmeans(samples(tmp_path, 4, 8, 8), tmp_path / "out", clusters=3, device="cpu", **QUIET)
    assert_measured_along(None, tmp_path / "out", tmp_path)
