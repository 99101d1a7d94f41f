import numpy as np
import pytest
import torch
from sklearn.decomposition import PCA

import tensormill
from tensormill import DataError, UsageError
from tensormill.dataset import sequence_reader
from tensormill.dataset.layouts.packed import Pack
from tensormill.engine import memory
from tensormill.loading import PackedDataset
from tensormill.steps.pca.components import Moments
from tensormill.writers import sequences
from tests.support import data
from tests.units.support import BACKENDS, blobs, device_of, speech


def run(source, out, **options):
    tensormill.pca(source, out, **{"workers": 1, "no_report": True, "device": "cpu"} | options)
    return (np.load(next(out.glob(f"*_pca_{name}.npy"))) for name in "Ab")


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("mean", "dtype"), [(0, "f4"), (100, "f4"), (300, "f2"), (1e6, "f8"), (100, "u1")])
def test_the_components_are_numpys(tmp_path, monkeypatch, backend, mean, dtype):
    splits = {"train": blobs(700, mean=mean).astype(dtype), "valid": blobs(90, mean=mean + 2, seed=1).astype(dtype)}
    source, out = speech(tmp_path / "in", **splits), tmp_path / "out"
    matrix, offset = run(source, out, dims=4, unit_size=3000, device=device_of(backend, monkeypatch))
    assert (matrix.dtype, matrix.shape, offset.dtype, offset.shape) == (np.float32, (6, 4), np.float32, (4,))
    train = splits["train"].astype(np.float64)
    eigenvalues, vectors = np.linalg.eigh(np.cov(train.T))
    np.testing.assert_allclose(np.load(out / "eigenvalues.npy"), eigenvalues[::-1], rtol=1e-8)
    np.testing.assert_allclose(np.abs(matrix.T @ vectors[:, ::-1]), np.eye(4, 6), atol=1e-6)
    np.testing.assert_allclose(offset, -train.mean(axis=0) @ matrix, rtol=1e-7)
    for split, rows in splits.items():
        projected = np.load(out / f"{split}.npy")
        assert projected.dtype == np.float32
        np.testing.assert_allclose(projected, rows.astype(np.float64) @ matrix + offset, atol=1e-5)
        for ending in ("lengths", "tsv"):
            assert (out / f"{split}.{ending}").read_text() == (source / f"{split}.{ending}").read_text()


@pytest.mark.parametrize("backend", BACKENDS)
def test_whitening_is_scikit_learns(tmp_path, monkeypatch, backend):
    rows = blobs(500, mean=100) * np.array([1e-3, 1, 1, 1, 1, 1e3], np.float32)
    run(
        speech(tmp_path / "in", train=rows),
        tmp_path / "out",
        dims=5,
        whiten=True,
        device=device_of(backend, monkeypatch),
    )
    projected = np.load(tmp_path / "out/train.npy")
    np.testing.assert_allclose(np.cov(projected.T), np.eye(5), atol=1e-3)
    theirs = PCA(5, whiten=True, svd_solver="full").fit_transform(rows.astype(np.float64))
    np.testing.assert_allclose(projected, theirs, atol=1e-3)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_whitening_refuses_the_rank_that_a_layer_norm_takes(tmp_path, dtype):
    rows = torch.nn.functional.layer_norm(torch.randn(400, 16, generator=torch.Generator().manual_seed(0)), [16])
    torch.save((rows * 2 + 1).to(dtype), tmp_path / "rows.pt")
    with pytest.raises(UsageError, match=r"vary in only 15 directions.*--dims 15"):
        run(tmp_path / "rows.pt", tmp_path / "out", dims=16, whiten=True)
    run(tmp_path / "rows.pt", tmp_path / "out", dims=15, whiten=True)
    np.testing.assert_allclose(np.load(tmp_path / "out/shard_00000.npy").std(axis=0, ddof=1), 1, atol=1e-4)


def test_threads_change_no_byte(tmp_path):
    source = speech(tmp_path / "in", train=blobs(45_000, width=200))
    for workers in (1, 3):
        run(source, tmp_path / str(workers), dims=9, workers=workers)
    assert data.contents(tmp_path / "1") == data.contents(tmp_path / "3")


def test_an_earlier_projection_gives_the_same_bytes(tmp_path):
    run(speech(tmp_path / "in", train=blobs(100), test=blobs(40, seed=1)), tmp_path / "fit", dims=3, whiten=True)
    run(speech(tmp_path / "new", test=blobs(40, seed=1)), tmp_path / "out", projection=tmp_path / "fit")
    assert data.contents(tmp_path / "out").items() < data.contents(tmp_path / "fit").items()
    with pytest.raises(DataError, match="features are 7 wide"):
        run(speech(tmp_path / "wide", test=blobs(40, width=7)), tmp_path / "out", projection=tmp_path / "fit")
    with pytest.raises(DataError, match=r"no 2_pca_A\.npy"):
        run(tmp_path / "new", tmp_path / "out", projection=tmp_path / "fit", dims=2)


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, "Give --dims"), ({"dims": 7}, "6 wide"), ({"projection": "p", "whiten": True}, "as it is")],
)
def test_wrong_usage(tmp_path, options, message):
    with pytest.raises(UsageError, match=message):
        run(speech(tmp_path / "in", train=blobs(50)), tmp_path / "out", **options)


def test_excluded_utterances_leave_the_fit_and_the_sidecars(tmp_path):
    rows = blobs(120)
    rows[30:60] = np.inf
    (tmp_path / "skip.txt").write_text("train.npy#3\n")
    source, out = speech(tmp_path / "in", train=rows), tmp_path / "out"
    (source / "train.wrd").write_text("a\n\nc\nd\ne\nf\n")
    run(source, out, dims=2, exclude_from=tmp_path / "skip.txt")
    kept = np.delete(rows, slice(30, 60), axis=0)
    np.testing.assert_allclose(np.load(out / "eigenvalues.npy"), np.linalg.eigvalsh(np.cov(kept.T))[::-1])
    assert (out / "train.lengths").read_text().split() == ["9", "0", "21", "30", "30"]
    assert (out / "train.wrd").read_text() == "a\n\nc\ne\nf\n"
    assert "3.wav" not in (out / "train.tsv").read_text()
    tensormill.validate(out, tmp_path / "check", no_report=True, workers=1)


@pytest.mark.parametrize("block_bytes", [sequences.BLOCK_BYTES, 0])
def test_grids_keep_their_channel_axis_names_and_classes(tmp_path, monkeypatch, block_bytes):
    root = data.class_folders(tmp_path / "in")
    if not block_bytes:  # So that each sample is one that memory could not hold.
        batches = sequence_reader.Source.batches
        monkeypatch.setattr(sequence_reader.Source, "batches", lambda self, unit: batches(self, unit, 1))
        monkeypatch.setattr(sequences, "BLOCK_BYTES", 0)
    matrix, offset = run(root, tmp_path / "out", dims=2, axis=0)
    paths = sorted((root / "val").rglob("*.npz"))
    assert Pack.require(str(tmp_path / "out/val")).names() == [str(path.relative_to(root)) for path in paths]
    packed = PackedDataset(tmp_path / "out/val")
    for path, (projected, target) in zip(paths, packed, strict=True):
        expected = np.einsum("chw,cp->phw", np.load(path)["vae_output"], matrix) + offset[:, None, None]
        np.testing.assert_allclose(projected, expected, atol=1e-5)
        assert packed.classes[target] == path.parent.name


def test_a_matrix_and_then_its_pack(tmp_path, cli):
    np.save(tmp_path / "vectors.npy", rows := blobs(200))
    cli("pca", tmp_path / "vectors.npy", "--dims", 4, "--out", tmp_path / "four", "--unit-size", 2000, "--workers", 1)
    run(tmp_path / "four", tmp_path / "two", dims=2)
    theirs = PCA(2, svd_solver="full").fit(rows.astype(np.float64))
    np.testing.assert_allclose(
        [own["data"] for own in PackedDataset(tmp_path / "two")], theirs.transform(rows), atol=1e-4
    )
    assert Pack.require(str(tmp_path / "two")).names() == [f"vectors.npy#{row}" for row in range(200)]
    explained = PCA(4).fit(rows).explained_variance_ratio_.sum()
    assert f"keeps {explained:.1%} of the variance" in (tmp_path / "four/report.html").read_text()


def test_pool_takes_the_ids_for_the_projected_frames(tmp_path):
    source = speech(tmp_path / "in", train=(rows := np.sort(blobs(100), axis=0)))
    tensormill.kmeans(source, tmp_path / "ids", clusters=4, workers=1, no_report=True)
    matrix, offset = run(source, tmp_path / "pca", dims=3)
    tensormill.pool(tmp_path / "pca", tmp_path / "out", cluster_dir=tmp_path / "ids", workers=1, no_report=True)
    ends = np.cumsum(np.array((tmp_path / "ids/train.durations").read_text().split(), int))
    means = [own.mean(axis=0) @ matrix + offset for own in np.split(rows, ends[:-1])]
    np.testing.assert_allclose(np.load(tmp_path / "out/train.npy"), means, atol=1e-5)


def test_cluster_ids_beside_the_features_are_checked_and_copied(tmp_path):
    source = speech(tmp_path / "in", train=blobs(12))
    (source / "train.km").write_text(ids := "1 " * 9 + "\n\n2 2 2\n")
    run(source, tmp_path / "out", dims=2)
    assert (tmp_path / "out/train.km").read_text() == ids
    (source / "train.km").write_text("1 " * 9)
    with pytest.raises(DataError, match=r"train\.km: it ends after line"):
        run(source, tmp_path / "out", dims=2)


def test_many_parts_add_up_to_the_whole():
    rows = np.sort(blobs(1200, width=300, mean=1e3), axis=0).astype(np.float64)
    parts = (Moments(2, own.mean(axis=0), np.cov(own.T)) for own in np.split(rows, 600))
    np.testing.assert_allclose(Moments.total(parts, 300).scatter / 1199, np.cov(rows.T), rtol=1e-9)


def test_a_width_that_the_memory_cannot_solve_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "limit", lambda: 1 << 30)
    with pytest.raises(UsageError, match=r"8,192 wide needs 2\.70 GiB, but this machine or container has 1\.00"):
        run(speech(tmp_path / "in", train=blobs(10, width=8192)), tmp_path / "out", dims=2)
