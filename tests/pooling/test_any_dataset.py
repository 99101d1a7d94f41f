"""Pooling of what is not in fairseq's layout, of whole samples, and of all but some samples."""

import itertools

import numpy as np
import pytest
import torch

import tensormill
from tensormill import storage
from tensormill.dataset.layouts.packed import Pack
from tensormill.loading import PackedDataset
from tensormill.steps.pooling import gpu, step
from tests.pooling.test_pooling import twin, utterances
from tests.support import data

QUICK = {"workers": 1, "no_report": True, "device": "cpu"}
CLIPS = [np.random.default_rng(n).normal(size=(n, 6)).astype(np.float32) for n in (9, 40, 1, 17, 22)]


def pooled(source, out, **options):
    tensormill.pool(source, out, **QUICK | options)
    return arrays(out)


def arrays(pack):
    return [sample["data"] for sample in PackedDataset(pack)]


def check(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(np.asarray(ours), theirs, atol=1e-6, strict=True)


def halved(clips):
    return [twin(clip, 0.5, "pad", "mean") for clip in clips]


def as_torchaudio(folder):
    folder.mkdir()
    for rank, clips in enumerate((CLIPS[:2], CLIPS[2:]), 1):
        torch.save(torch.from_numpy(np.concatenate(clips)), folder / f"train_{rank}_2.pt")
        torch.save(torch.Tensor(list(map(len, clips))), folder / f"len_train_{rank}_2.pt")
    return folder


def as_files(folder):
    return data.save_all(folder, CLIPS)


def as_pack(folder):
    return tensormill.pack(as_files(folder.with_name("files")), folder, workers=1, no_report=True)


@pytest.mark.parametrize("save", [as_files, as_torchaudio, as_pack])
def test_each_kind_of_input_gives_a_pack(tmp_path, save):
    source = save(tmp_path / "in")
    check(pooled(source, tmp_path / "half", unit_size=1000), halved(CLIPS))
    check(pooled(source, tmp_path / "whole", whole=True), [clip.mean(axis=0) for clip in CLIPS])


def test_the_torch_path_takes_the_same_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(
        step, "_on_cpu", lambda rows, row, parts, how: gpu.TorchPooler(rows, row, how, "cpu").pool(parts)
    )
    check(pooled(as_files(tmp_path / "in"), tmp_path / "out", whole=True, reduce="max"), [c.max(axis=0) for c in CLIPS])


def test_axes_stay_where_they_are(tmp_path):
    source = data.save_all(tmp_path / "mels", [clip.T for clip in CLIPS])
    check(pooled(source, tmp_path / "a", axis=0), [clip.T for clip in halved(CLIPS)])
    source = data.save_all(tmp_path / "states", [clip[None] for clip in CLIPS])
    check(pooled(source, tmp_path / "b", axis=-1), [clip[None] for clip in halved(CLIPS)])


def test_a_grid_is_no_sequence_but_has_a_mean(tmp_path):
    grids = np.random.default_rng(0).normal(size=(5, 4, 8, 8)).astype(np.float32)
    source = data.save_all(tmp_path / "in", grids)
    with pytest.raises(tensormill.UsageError, match="no single sequence"):
        pooled(source, tmp_path / "out")
    check(pooled(source, tmp_path / "out", whole=True), grids.mean(axis=(2, 3)))
    with pytest.raises(tensormill.UsageError, match="one vector already"):
        pooled(tmp_path / "out", tmp_path / "again", whole=True)


def test_padding_is_left_out(tmp_path):
    (source := tmp_path / "in").mkdir()
    for index, clip in enumerate(CLIPS):
        padded = np.pad(clip, ((0, 40 - len(clip)), (0, 0)), constant_values=7)
        np.savez(source / f"{index}.npz", hidden=padded, attention_mask=np.arange(40) < len(clip))
    tensormill.pool(source, tmp_path / "out", whole=True, **QUICK)
    check([sample["hidden"] for sample in PackedDataset(tmp_path / "out")], [clip.mean(axis=0) for clip in CLIPS])


def test_splits_and_classes_are_kept(tmp_path, cli):
    for split, label in itertools.product(("train", "val"), ("cat", "dog")):
        data.save_all(tmp_path / "in" / split / label, CLIPS)
    options = "--whole", "--layout", "classes", "--out", tmp_path / "out", "--workers", 1
    assert "Not pooled: 'val'" in cli("pool", tmp_path / "in", *options).out
    cli("pool", tmp_path / "in", "--split", "all", *options)
    val = PackedDataset(tmp_path / "out/val")
    assert (val.classes, val.targets) == (["cat", "dog"], [0] * 5 + [1] * 5)
    assert Pack.require(str(tmp_path / "out/val")).names()[5] == "val/dog/000.npy"


def test_features_that_lost_their_lengths_are_not_one_sequence(tmp_path):
    source = data.speech(tmp_path / "in", [4, 6])
    for name in ("train.lengths", "train.tsv"):
        (source / name).unlink(missing_ok=True)
    with pytest.raises(tensormill.DataError, match=r"train\.lengths"):
        pooled(source, tmp_path / "out")


@pytest.mark.parametrize("reduce", ["mean", "max"])
@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_a_whole_utterance_that_is_read_in_blocks_has_the_same_bits(tmp_path, monkeypatch, reduce, dtype):
    source = data.speech(tmp_path / "in", [3, 500, 2, 1, 90], dtype=dtype)
    tensormill.pool(source, tmp_path / "at once", whole=True, reduce=reduce, **QUICK)
    monkeypatch.setattr(storage.Source, "chunk_bytes", 200)
    tensormill.pool(source, tmp_path / "in blocks", whole=True, reduce=reduce, **QUICK)
    assert data.contents(tmp_path / "at once") == data.contents(tmp_path / "in blocks")
    expected = [getattr(np, reduce)(frames.astype(float), axis=0) for frames in utterances(source)]
    np.testing.assert_allclose(np.load(tmp_path / "in blocks/train.npy"), expected, rtol=np.finfo(dtype).eps, atol=1e-6)


def test_an_empty_sample_has_no_vector(tmp_path):
    for source, name in (
        (data.speech(tmp_path / "speech", [3, 0, 2]), "train.npy#1"),
        (data.save_all(tmp_path / "files", [*CLIPS, CLIPS[0][:0]]), "005.npy"),
    ):
        with pytest.raises(tensormill.DataError, match=f"{name}: it has no frames"):
            pooled(source, tmp_path / "out", whole=True)


def test_excluded_utterances_leave_with_their_lines(tmp_path):
    source = data.speech(tmp_path / "in", [4, 6, 8, 3, 5])
    (source / "train.wrd").write_text("A\nB\nC\nD\nE\n")
    (source / "train.tsv").write_text("root\n" + "".join(f"{n}.wav\t9\n" for n in range(5)))
    (tmp_path / "bad.txt").write_text("train.npy#0\ntrain.npy#3\n")
    tensormill.pool(source, tmp_path / "out", exclude_from=tmp_path / "bad.txt", **QUICK)
    check(utterances(tmp_path / "out"), halved(utterances(source)[n] for n in (1, 2, 4)))
    assert (tmp_path / "out/train.wrd").read_text() == "B\nC\nE\n"
    assert (tmp_path / "out/train.tsv").read_text() == "root\n1.wav\t9\n2.wav\t9\n4.wav\t9\n"


@pytest.mark.parametrize("save", [as_files, as_torchaudio, as_pack])
def test_runs_of_the_ids_that_kmeans_packed_are_merged(tmp_path, save):
    source = save(tmp_path / "in")
    clusters = tensormill.kmeans(source, tmp_path / "clusters", clusters=2, unit_size=1500, **QUICK)
    centroids = np.load(f"{clusters}/centroids.npy")
    expected = []
    for clip in CLIPS:
        ids = ((clip[:, None] - centroids) ** 2).sum(axis=2).argmin(axis=1)
        expected.append(np.stack([run.mean(axis=0) for run in np.split(clip, np.flatnonzero(np.diff(ids)) + 1)]))
    check(pooled(source, tmp_path / "out", cluster_dir=clusters, unit_size=1000), expected)


def test_ids_of_other_data_are_refused(tmp_path):
    source = as_files(tmp_path / "in")
    clusters = tensormill.kmeans(source, tmp_path / "clusters", clusters=2, **QUICK)
    np.save(source / "005.npy", CLIPS[0])
    with pytest.raises(tensormill.DataError, match=r"005\.npy: it has 9 frames, but .* has no ids"):
        pooled(source, tmp_path / "out", cluster_dir=clusters)
    np.save(source / "001.npy", CLIPS[0])
    with pytest.raises(tensormill.DataError, match=r"001\.npy: it has 9 frames, but .* has 40 ids"):
        pooled(source, tmp_path / "out", cluster_dir=clusters)
