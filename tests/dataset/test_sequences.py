import json

import numpy as np
import pytest
import torch

import tensormill
from tensormill import DataError, UsageError
from tensormill.dataset.edits import Options
from tensormill.dataset.sequences import Sequences
from tests.support import data, formats

LENGTHS = [7, 3, 0, 40, 12, 5]


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def read(root, split="", *, matrices=False, unit_size=300, block_bytes=256, **options):
    """Each sample's name, rows and label, in order. The sizes are so small that everything is cut."""
    found = Sequences(str(root), Options(**options), matrices=matrices)
    samples = []
    for unit in found.units(split, unit_size):
        count = 0
        for batch in found.source.batches(unit, block_bytes):
            assert len(batch.names) == 1 or batch.rows.nbytes <= block_bytes
            rows = np.concatenate([np.zeros((0, found.source.width), np.float32), *batch.rows.blocks(48)])
            parts = np.split(rows, batch.lengths.cumsum()[:-1])
            samples += zip(batch.names, parts, batch.labels or [None] * len(parts), strict=True)
            count += len(rows)
        assert found.source.count(unit) == count
    return samples


def check(samples, expected):
    assert len(samples) == len(expected)
    for (_, rows, _), wanted in zip(samples, expected, strict=True):
        np.testing.assert_array_equal(rows, wanted)


@pytest.fixture
def utterances():
    return [noise(length, 4, seed=seed) for seed, length in enumerate(LENGTHS)]


def test_fairseq_with_parts(tmp_path, utterances):
    for rank, own in enumerate((utterances[:4], utterances[4:])):
        np.save(tmp_path / f"train_{rank}_2.npy", np.concatenate(own))
        (tmp_path / f"train_{rank}_2.len").write_text("".join(f"{len(rows)}\n" for rows in own))
    data.speech(tmp_path, [4, 4], split="valid")
    found = Sequences(str(tmp_path), Options())
    assert (found.splits, found.training, found.is_fairseq) == (["train", "valid"], ["train"], True)
    samples = read(tmp_path, "train")
    check(samples, utterances)
    assert samples[-1][0] == "train_1_2.npy#1"
    assert Sequences(str(tmp_path), Options(exclude=["train_0_2.npy"])).dropped("train") == [0, 1, 2, 3]


def test_torchaudio_parts_come_in_numeric_order(tmp_path):
    utterances = [noise(3 + seed % 5, 4, seed=seed) for seed in range(22)]
    for rank in range(11):
        own = utterances[2 * rank : 2 * rank + 2]
        torch.save(torch.from_numpy(np.concatenate(own)), tmp_path / f"train_{rank + 1}_11.pt")
        torch.save(torch.Tensor([len(rows) for rows in own]), tmp_path / f"len_train_{rank + 1}_11.pt")
    check(read(tmp_path, "train", matrices=True), utterances)
    torch.save(torch.Tensor([3, 3]), tmp_path / "len_train_1_11.pt")
    with pytest.raises(DataError, match=r"len_train_1_11.pt: the lengths add up to 6 frames"):
        read(tmp_path, "train")
    for path in tmp_path.glob("*train_1_11.pt"):
        path.unlink()
    with pytest.raises(DataError, match="count '11' parts, but there are 10"):
        read(tmp_path, "train")


def test_a_file_for_each_sample_and_its_pack(tmp_path, utterances):
    data.save_all(tmp_path / "raw", [rows.T.copy() for rows in utterances if len(rows)])
    expected = [rows for rows in utterances if len(rows)]
    check(read(tmp_path / "raw"), expected)
    tensormill.pack(tmp_path / "raw", tmp_path / "pack", unit_size=700, workers=1, no_report=True)
    samples = read(tmp_path / "pack")
    check(samples, expected)
    assert [name for name, _, _ in samples] == [f"{number:03d}.npy" for number in range(5)]


def test_grids_in_class_folders_and_their_pack(tmp_path):
    root = data.class_folders(tmp_path / "raw")
    paths = sorted((root / "val").rglob("*.npz"))
    expected = [np.load(path)["vae_output"] for path in paths]
    expected = [grid.reshape(len(grid), -1).T for grid in expected]
    tensormill.pack(root, tmp_path / "pack", split="val", workers=1, no_report=True)
    for samples in (read(root, "val", axis=0), read(tmp_path / "pack", axis=0)):
        check(samples, expected)
        assert [label for _, _, label in samples] == [path.parent.name for path in paths]


def test_a_matrix_is_one_sequence_or_many_vectors(tmp_path):
    np.save(tmp_path / "vectors.npy", matrix := noise(50, 4))
    check(read(tmp_path), [matrix])
    samples = read(tmp_path, matrices=True)
    check(samples, matrix[:, None])
    assert samples[49][0] == "vectors.npy#49"


def test_batched_files_with_labels(tmp_path):
    batches = noise(2, 9, 5, 4)
    for number, batch in enumerate(batches):
        np.savez(tmp_path / f"{number}.npz", tokens=batch, kind=np.arange(9) + number)
    samples = read(tmp_path, batched=True, labels="kind")
    check(samples, batches.reshape(18, 5, 4))
    assert [label for _, _, label in samples] == [*range(9), *range(1, 10)]


def test_a_ragged_column(tmp_path, utterances):
    column = {"frames": [rows.tolist() for rows in utterances]}
    (tmp_path / "table.parquet").write_bytes(formats.parquet(column))
    check(read(tmp_path, block_bytes=512), utterances)


@pytest.mark.parametrize(
    ("odd", "message"),
    [
        (noise(9, 5), r"has the shape \[9, 5\]"),
        (noise(9, 4).astype(np.float64), "it is float64"),
        (np.where(np.arange(9)[:, None] == 6, np.nan, noise(9, 4)), r"NaN at position \[6, 0\]"),
    ],
)
def test_an_odd_sample_is_named(tmp_path, odd, message):
    data.save_all(tmp_path, [*(noise(length, 4) for length in range(10, 16)), odd])
    with pytest.raises(DataError, match=f"006.npy: .*{message}"):
        read(tmp_path)


def test_two_likely_fields_are_a_question(tmp_path):
    for number in range(3):
        np.savez(tmp_path / f"{number}.npz", state=noise(9 + number, 4), action=noise(9 + number, 4, seed=1))
    with pytest.raises(UsageError, match="--key"):
        read(tmp_path)
    check(read(tmp_path, keys=["action"]), [noise(9 + number, 4, seed=1) for number in range(3)])


@pytest.mark.parametrize("form", ["files", "files with a batch of one", "batched", "pack"])
def test_an_attention_mask_leaves_out_the_padding(tmp_path, form):
    tokens, masks = noise(6, 40, 4), np.arange(40) >= 40 - np.array(LENGTHS)[:, None]
    (root := tmp_path / "raw").mkdir()
    padded = np.where(masks[..., None], tokens, 0 if form == "pack" else np.nan).astype(np.float32)
    if form == "batched":
        np.savez(root / "all.npz", hidden=padded, attention_mask=masks)
    else:
        for number in range(6):
            own = slice(number, number + 1) if "one" in form else number
            np.savez(root / f"{number}.npz", hidden=padded[own], attention_mask=masks[own].astype(np.int64))
    if form == "pack":
        tensormill.pack(root, root := tmp_path / "pack", workers=1, no_report=True)
        assert Sequences(str(root), Options(), mask="none").source.mask is None
    check(read(root, batched=form == "batched"), [rows[mask] for rows, mask in zip(tokens, masks, strict=True)])


def test_excluded_rows_and_utterances(tmp_path):
    (listed := tmp_path / "skip.txt").write_text("vectors.npy#0\nvectors.npy#7\n")
    data.speech(tmp_path / "speech", LENGTHS)
    (tmp_path / "matrix").mkdir()
    np.save(tmp_path / "matrix/vectors.npy", matrix := noise(50, 4))
    check(read(tmp_path / "matrix", matrices=True, exclude_from=str(listed)), np.delete(matrix, [0, 7], 0)[:, None])
    listed.write_text("train.npy#1\ntrain.npy#5\n")
    utterances = np.split(np.load(tmp_path / "speech/train.npy"), np.cumsum(LENGTHS)[:-1])
    check(read(tmp_path / "speech", "train", exclude_from=str(listed)), [utterances[at] for at in (0, 2, 3, 4)])


def test_episodes(tmp_path):
    column, episodes = noise(12, 4), np.repeat([0, 1, 2], [5, 3, 4])
    (tmp_path / "meta").mkdir()
    (tmp_path / "data/chunk-000").mkdir(parents=True)
    features = {"action": {"dtype": "float32", "shape": [4]}, "episode_index": {"dtype": "int64", "shape": [1]}}
    (tmp_path / "meta/info.json").write_text(json.dumps({"codebase_version": "v3.0", "features": features}))
    table = {"action": formats.lists(column, fixed=True), "episode_index": episodes}
    (tmp_path / "data/chunk-000/file-000.parquet").write_bytes(formats.parquet(table))
    check(read(tmp_path, keys=["action"], matrices=True), np.split(column, [5, 8]))


def test_files_beside_the_splits_are_a_split_of_their_own(tmp_path, utterances):
    for folder in ("train", "val", "extra"):
        data.save_all(tmp_path / folder, utterances[3:])
    found = Sequences(str(tmp_path), Options())
    assert (found.splits, found.training) == (["train", "unsplit", "val"], ["train"])
    assert read(tmp_path, "unsplit")[0][0] == "extra/000.npy"
