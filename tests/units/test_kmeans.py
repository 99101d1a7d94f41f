import itertools
import pickle
import subprocess
import sys

import joblib
import numpy as np
import pytest
import torch
from sklearn.cluster import KMeans, MiniBatchKMeans

import tensormill
from tensormill import DataError, UsageError
from tensormill.engine import memory
from tensormill.engine.compute import Compute, TorchCompute
from tensormill.loading import PackedDataset
from tensormill.steps.kmeans import fit, fitting
from tensormill.steps.kmeans.codebook import Codebook
from tests.support import data, formats
from tests.units.support import BACKENDS, blobs, device_of, lines, speech, squared_distances


def run(source, out, **options):
    tensormill.kmeans(source, out, **{"workers": 1, "no_report": True, "device": "cpu"} | options)
    return np.load(out / "centroids.npy")


def ids_in(out, split="train"):
    return np.concatenate(lines(out / f"{split}.km"))


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("mean", "dtype"), [(0, "f4"), (100, "f4"), (300, "f2"), (1e4, "f8")])
def test_one_codebook_from_train_labels_every_split(tmp_path, monkeypatch, backend, mean, dtype):
    splits = {"train": blobs(600, mean=mean).astype(dtype), "valid": blobs(90, mean=mean + 2, seed=1).astype(dtype)}
    source, out = speech(tmp_path / "in", **splits), tmp_path / "out"
    centroids = run(source, out, clusters=8, unit_size=5000, device=device_of(backend, monkeypatch))
    assert (centroids.dtype, centroids.shape) == (np.float32, (8, 6))
    manifest = data.read_json(out / "manifest.json")
    for split, rows in splits.items():
        distances = squared_distances(rows, centroids)
        assert ids_in(out, split).tolist() == distances.argmin(axis=1).tolist()
        assert list(map(len, lines(out / f"{split}.km"))) == np.loadtxt(source / f"{split}.lengths").tolist()
        assert manifest["by_split"][split]["distortion"] == pytest.approx(distances.min(axis=1).mean(), rel=1e-4)
        for ids, units, durations in zip(
            *(lines(out / f"{split}.{end}") for end in ("km", "units", "durations")), strict=True
        ):
            runs = [(unit, len(list(own))) for unit, own in itertools.groupby(ids)]
            assert list(zip(units, durations, strict=True)) == runs
    means = [splits["train"][ids_in(out) == number].mean(axis=0, dtype=np.float64) for number in range(8)]
    np.testing.assert_allclose(centroids, means, rtol=2e-7, atol=1e-5)
    assert (out / "dict.km.txt").read_text() == "".join(f"{number} 1\n" for number in range(8))
    assert "fitted on all 600 rows in 'train'" in manifest["summary"]


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("scale", [1, 1e-25, 1e25])
def test_ties_go_to_the_lower_id_and_near_ties_are_exact(backend, scale):
    random = np.random.default_rng(0)
    centroids = random.integers(-3, 4, (40, 5)).astype(np.float64)
    centroids[[17, 39]] = centroids[3]
    pairs = random.integers(40, size=(2, 3000))
    between = centroids[pairs].mean(axis=0) + random.normal(size=(3000, 5)) * 1e-6 * (pairs[0] % 2)[:, None]
    scale = 2.0 ** round(np.log2(scale))
    rows, centroids = ((between + 7) * scale).astype(np.float32), ((centroids + 7) * scale).astype(np.float32)
    with Compute() if backend == "numpy" else TorchCompute(backend.split()[-1].lower()) as compute:
        ids = Codebook(compute, centroids).label(rows).ids
    distances = squared_distances(rows, centroids)
    assert ((distances == distances.min(axis=1, keepdims=True)).sum(axis=1) > 1).sum() > 500
    assert ids.tolist() == distances.argmin(axis=1).tolist()


def test_the_distortion_is_that_of_scikit_learns_best_on_real_frames(tmp_path, real):
    rows = np.load(real / "speech/train.npy")
    centroids = run(real / "speech", tmp_path, clusters=16)
    theirs = KMeans(16, n_init=3, random_state=0).fit(rows).inertia_
    assert squared_distances(rows, centroids).min(axis=1).sum() < 1.02 * theirs


@pytest.mark.parametrize("scale", [1, 1e-25, 1e25])
def test_many_separate_clusters_are_all_found(tmp_path, scale):
    rows = blobs(5000, centres=60, spread=0.02) * np.float32(scale)
    centroids = run(speech(tmp_path / "in", train=rows), tmp_path / "out", clusters=60)
    assert squared_distances(rows, centroids).min(axis=1).mean() < 1.02 * 6 * (0.02 * scale) ** 2


def test_an_empty_cluster_moves():
    rows = blobs(400)
    seeds = np.vstack([rows[:4], np.full((1, 6), 1e3, np.float32)])
    state = fit.State.of(seeds, 400)
    with Compute() as compute:
        centroids = fit.Fit(compute, rows, 5, 0).run(state)
    assert len(set(squared_distances(rows, centroids).argmin(axis=1))) == 5


def test_fewer_different_rows_than_clusters(tmp_path):
    rows = np.tile(blobs(3), (20, 1))
    centroids = run(speech(tmp_path / "in", train=rows), tmp_path / "out", clusters=5)
    np.testing.assert_allclose(centroids[ids_in(tmp_path / "out")], rows, atol=1e-6)
    assert "No row is nearest to 2 centroids" in data.read_json(tmp_path / "out/manifest.json")["warnings"][0]


def test_only_the_seed_decides_the_sample(tmp_path):
    source = speech(tmp_path / "in", train=blobs(900, spread=2))
    options = [{}, {"unit_size": 1000}, {"seed": 1}]
    found = []
    for number, own in enumerate(options):
        run(source, tmp_path / str(number), clusters=7, sample=0.5, **own)
        found.append(data.contents(tmp_path / str(number)))
    assert found[0] == found[1] != found[2]
    manifest = data.read_json(tmp_path / "1/manifest.json")
    assert manifest["units"] > fitting.UNITS_READ_ALONE
    assert "a sample of 450 of the 900 rows" in manifest["summary"]


def test_threads_change_no_bit():
    rows, found = blobs(6000, width=200, centres=9), set()
    for threads in (1, 3):
        with Compute(threads) as compute:
            found.add(fit.Fit(compute, rows, 9, 0).run().tobytes())
    assert len(found) == 1


@pytest.mark.parametrize("method", ["_merge", "_round"])
def test_a_killed_fit_goes_on_from_its_checkpoint(tmp_path, monkeypatch, method):
    monkeypatch.setattr(fit, "_SMALL", 0)
    monkeypatch.setattr(fitting, "CHECKPOINT_SECONDS", 0)
    source = speech(tmp_path / "in", train=blobs(14_000, spread=3))
    run(source, tmp_path / "whole", clusters=6)
    calls, working = itertools.count(), getattr(fit.Fit, method)

    def dying(*arguments):
        if next(calls):
            raise KeyboardInterrupt
        working(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(fit.Fit, method, dying)
        with pytest.raises(KeyboardInterrupt):
            run(source, tmp_path / "out", clusters=6)
    monkeypatch.setattr(fit.Fit, "_start", None)
    run(source, tmp_path / "out", clusters=6)
    assert data.contents(tmp_path / "out") == data.contents(tmp_path / "whole")


@pytest.mark.parametrize("backend", BACKENDS)
def test_spherical(tmp_path, monkeypatch, backend):
    rows = blobs(300) * np.random.default_rng(0).uniform(0.1, 10, (300, 1)).astype(np.float32)
    out, device = tmp_path / "out", device_of(backend, monkeypatch)
    centroids = run(speech(tmp_path / "in", train=rows), out, clusters=5, spherical=True, device=device)
    directions = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    assert ids_in(out).tolist() == (directions @ centroids.T).argmax(axis=1).tolist()
    sums = np.array([directions[ids_in(out) == number].sum(axis=0) for number in range(5)])
    np.testing.assert_allclose(centroids, sums / np.linalg.norm(sums, axis=1, keepdims=True), atol=1e-5)


def test_a_gpu_that_is_too_small_gets_smaller_slices(tmp_path, monkeypatch):
    rows, put = blobs(500), TorchCompute.put

    def small(self, array, dtype=None):
        if len(array) > 100:
            raise torch.OutOfMemoryError
        return put(self, array, dtype)

    monkeypatch.setattr(TorchCompute, "put", small)
    source, device = speech(tmp_path / "in", train=rows), device_of("torch on the CPU", monkeypatch)
    centroids = run(source, tmp_path / "out", clusters=5, device=device)
    assert ids_in(tmp_path / "out").tolist() == squared_distances(rows, centroids).argmin(axis=1).tolist()


def without_alignment(model, path):
    """As joblib wrote before 1.2, and so as most published codebooks are."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(joblib.numpy_pickle.NumpyArrayWrapper.__init__, "__defaults__", (False, None))
        joblib.dump(model, path, protocol=3)


SAVERS = {
    "joblib": joblib.dump,
    "older joblib": without_alignment,
    "zlib": lambda model, path: joblib.dump(model, path, compress=3),
    "gzip": lambda model, path: joblib.dump(model, path, compress=("gzip", 3)),
    "xz": lambda model, path: joblib.dump(model, path, compress=("xz", 1)),
    "pickle": lambda model, path: path.write_bytes(pickle.dumps(model)),
    "joblib array": lambda model, path: joblib.dump(np.asfortranarray(model.cluster_centers_), path),
    "npy": lambda model, path: path.write_bytes(formats.saved(lambda file: np.save(file, model.cluster_centers_))),
}


@pytest.fixture(scope="module")
def model():
    fitted = MiniBatchKMeans(7, n_init=1, random_state=0).fit(blobs(200, width=40, spread=2))
    fitted.feature_names_ = np.array(["a", "b"], object)
    fitted.note_ = np.array(["some", "text"])
    return fitted


@pytest.mark.parametrize("saver", SAVERS)
def test_a_published_codebook(tmp_path, model, saver):
    rows = blobs(100, width=40, spread=2, seed=1)
    SAVERS[saver](model, tmp_path / "km.bin")
    centroids = run(speech(tmp_path / "in", test=rows), tmp_path / "out", centroids=tmp_path / "km.bin")
    np.testing.assert_array_equal(centroids, model.cluster_centers_)
    assert ids_in(tmp_path / "out", "test").tolist() == model.predict(rows).tolist()


def test_a_codebooks_code_is_never_run(tmp_path):
    class Marker:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    joblib.dump({"marker": Marker(), "cluster_centers_": blobs(3)}, tmp_path / "km.bin")
    centroids = run(speech(tmp_path / "in", train=blobs(50)), tmp_path / "out", centroids=tmp_path / "km.bin")
    np.testing.assert_array_equal(centroids, blobs(3))
    assert not (tmp_path / "ran").exists()


def test_bad_codebooks(tmp_path, model):
    source, path = speech(tmp_path / "in", train=blobs(50)), tmp_path / "km.bin"
    joblib.dump(model, path)
    whole = path.read_bytes()
    with pytest.raises(DataError, match="40 wide, but the features are 6"):
        run(source, tmp_path / "out", centroids=path)
    for size in range(0, len(whole), 97):
        path.write_bytes(whole[:size])
        with pytest.raises(DataError, match=r"km\.bin"):
            run(source, tmp_path / "out", centroids=path)
    joblib.dump(MiniBatchKMeans(), path)
    with pytest.raises(DataError, match="Is it a fitted model"):
        run(source, tmp_path / "out", centroids=path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give --clusters"),
        ({"clusters": 51}, "it has 50 rows to fit on"),
        ({"clusters": 9, "sample": 0.1}, "leaves 5 of the 50 rows"),
        ({"centroids": "km.bin", "sample": 0.5}, "fits nothing"),
    ],
)
def test_wrong_usage(tmp_path, options, message):
    with pytest.raises(UsageError, match=message):
        run(speech(tmp_path / "in", train=blobs(50)), tmp_path / "out", **options)


def test_excluded_utterances_are_neither_fitted_nor_labelled(tmp_path):
    rows = blobs(120)
    rows[30:60] = np.nan
    source, out = speech(tmp_path / "in", train=rows), tmp_path / "out"
    with pytest.raises(DataError, match=r"train.npy: NaN at position \[30, 0\]"):
        run(source, out, clusters=4)
    (tmp_path / "skip.txt").write_text("train.npy#3\n")
    centroids = run(source, out, clusters=4, exclude_from=tmp_path / "skip.txt")
    kept = np.delete(rows, slice(30, 60), axis=0)
    assert ids_in(out).tolist() == squared_distances(kept, centroids).argmin(axis=1).tolist()
    assert (out / "train.tsv").read_text().split()[1::2] == ["0.wav", "1.wav", "2.wav", "4.wav", "5.wav"]


def test_sequences_in_files_give_a_pack_for_each_split(tmp_path):
    utterances = {split: [blobs(20 + 7 * at, seed=at + len(split)) for at in range(4)] for split in ("train", "val")}
    for split, own in utterances.items():
        data.save_all(tmp_path / "in" / split, own)
    centroids = run(tmp_path / "in", tmp_path / "out", clusters=3)
    for split, own in utterances.items():
        for rows, sample in zip(own, PackedDataset(tmp_path / "out" / split), strict=True):
            assert sample["ids"].tolist() == squared_distances(rows, centroids).argmin(axis=1).tolist()
            assert sample["units"].repeat_interleave(sample["durations"]).tolist() == sample["ids"].tolist()


def test_a_matrix_gets_an_id_for_each_row(tmp_path, cli):
    np.save(tmp_path / "vectors.npy", rows := blobs(200))
    cli(
        "kmeans",
        tmp_path / "vectors.npy",
        "--clusters",
        4,
        "--out",
        tmp_path / "out",
        "--unit-size",
        2000,
        "--workers",
        1,
    )
    expected = squared_distances(rows, np.load(tmp_path / "out/centroids.npy")).argmin(axis=1)
    assert [int(own["ids"]) for own in PackedDataset(tmp_path / "out")] == expected.tolist()
    report = (tmp_path / "out/report.html").read_text()
    assert f"{np.bincount(expected).max() / 200:.2%}" in report
    assert "mean squared distance" in report


@pytest.mark.slow
def test_the_cpu_needs_no_torch(tmp_path):
    script = (
        "import sys; sys.modules['torch'] = None; import tensormill; _, source, out = sys.argv;"
        "tensormill.kmeans(source, out + '/ids', clusters=3); tensormill.pca(source, out + '/pca', dims=2)"
    )
    subprocess.run([sys.executable, "-c", script, speech(tmp_path / "in", train=blobs(50)), tmp_path], check=True)
    assert np.load(tmp_path / "pca/train.npy").shape == (50, 2)


def test_a_sample_that_cannot_fit_is_refused_before_any_row_is_read(tmp_path, monkeypatch, cli):
    rows = blobs(2000, width=100)
    source = speech(tmp_path / "in", train=np.nan * rows)
    monkeypatch.setattr(memory, "limit", lambda: (200 << 20) + rows.nbytes // 2)
    arguments = ["kmeans", source, "--clusters", 2, "--out", tmp_path / "out", "--workers", 1, "--no-report"]
    said = cli(*arguments, "--sample", 1, expect=2).err
    assert "a fit on 2,000 of its 2,000 rows needs" in said
    speech(source, train=rows)
    cli(*arguments, "--sample", said.partition("Give --sample ")[2].split()[0])
