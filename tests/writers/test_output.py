"""What a step writes through `writers` opens everywhere."""

import json

import numpy as np
import pytest
import torch

from tensormill.errors import DataError
from tensormill.loading import PackedDataset, open_mixture
from tests.support.copying_step import run


def sequences(prefix, lengths, labels="ba"):
    rng = np.random.default_rng(len(prefix))
    return [
        (f"{prefix}{at}", {"features": rng.normal(size=(length, 3)).astype(np.float32)}, labels[at % len(labels)])
        for at, length in enumerate(lengths)
    ]


SPLITS = {"train": sequences("clip", [5, 0, 7, 4, 6]), "valid": sequences("v", [4, 4], labels="c")}


def in_blocks(writer, samples):
    arrays = [fields["features"] for _, fields, _ in samples]
    names, _, labels = zip(*samples, strict=True)
    writer.add_sequences("features", names, list(map(len, arrays)), np.array_split(np.vstack(arrays), 4), labels)


@pytest.mark.parametrize("add", [None, in_blocks])
def test_each_split_is_a_pack_with_the_same_classes(tmp_path, add):
    run(tmp_path, SPLITS, add)
    for split, samples in SPLITS.items():
        dataset = PackedDataset(tmp_path / split)
        assert dataset.classes == ["a", "b", "c"]
        assert dataset.names == [name for name, _, _ in samples]
        for (tensor, target), (_, fields, label) in zip(dataset, samples, strict=True):
            assert np.array_equal(tensor, fields["features"])
            assert dataset.classes[target] == label
    assert PackedDataset(tmp_path).names == PackedDataset(tmp_path / "train").names


@pytest.mark.parametrize(
    ("splits", "folder", "layout"),
    [(SPLITS, "", "pack"), (SPLITS, "train", "pack"), ({"": SPLITS["train"]}, "", "pack"), (SPLITS, "", "fairseq")],
)
def test_the_other_commands_read_it(tmp_path, cli, splits, folder, layout):
    run(tmp_path / "out", splits, layout=layout)
    source = tmp_path / "out" / folder
    for command in ("stats", "validate", "mix")[: 3 if layout == "pack" else 2]:
        assert "warning" not in cli(command, source, "--out", tmp_path / command, "--no-report").err
    assert ("features" if layout == "pack" else "fairseq") in cli("inspect", source).out
    cli("status", source)
    rows = np.vstack([fields["features"] for _, fields, _ in SPLITS["train"]])
    assert json.loads((tmp_path / "stats/stats.json").read_text())["mean"] == pytest.approx(rows.mean(0), abs=1e-6)
    if layout == "pack":
        assert len(open_mixture(tmp_path / "mix", global_batch_size=2)[0]) == 5


@pytest.mark.parametrize("add", [None, in_blocks])
def test_fairseqs_layout(tmp_path, add):
    run(tmp_path, SPLITS, add, layout="fairseq")
    for split, samples in SPLITS.items():
        arrays = [fields["features"] for _, fields, _ in samples]
        assert np.array_equal(np.load(tmp_path / f"{split}.npy"), np.vstack(arrays))
        assert (tmp_path / f"{split}.lengths").read_text().split() == [str(len(array)) for array in arrays]


def test_validate_finds_a_damaged_shard_of_any_split(tmp_path, cli):
    run(tmp_path / "out", SPLITS)
    shard = tmp_path / "out/valid/shard_00000.npy"
    shard.write_bytes(shard.read_bytes()[:-1] + b"\1")
    ran = cli("validate", tmp_path / "out", "--out", tmp_path / "checked", expect=65)
    assert str(shard) in ran.out + ran.err


def test_a_split_that_is_gone_leaves_nothing_behind(tmp_path):
    run(tmp_path, SPLITS)
    run(tmp_path, {"train": SPLITS["train"][:2]})
    assert sorted(path.name for path in tmp_path.iterdir()) == ["centroids.npy", "manifest.json", "train"]
    assert len(PackedDataset(tmp_path)) == 2


@pytest.mark.parametrize("position", [1, 2])
@pytest.mark.parametrize(
    "odd", [np.zeros((2, 3)), np.zeros(3, np.float32), np.full((2, 3), np.nan, np.float32), "text"]
)
def test_a_sample_unlike_the_others_is_refused(tmp_path, position, odd):
    samples = sequences("clip", [2, 2, 2])
    samples[position] = ("odd", {"features": odd}, "a")
    with pytest.raises(DataError, match="'features'"):
        run(tmp_path, {"": samples})
    assert not (tmp_path / "manifest.json").exists()


@pytest.mark.parametrize("transform", [None, dict])
def test_text_numbers_and_optional_fields(tmp_path, transform):
    fields = [
        {"x": np.ones(2, np.float32), "txt": "a cät\n", "score": 0.5},
        {"x": np.ones(2, np.float32), "txt": "", "score": 1.5, "mask": np.ones((2, 3), bool)},
        {"x": np.ones(2, np.float32), "score": 2.5, "mask": np.ones((1, 4), bool), "rare": 7},
    ]
    run(tmp_path, {"": [(f"s{at}", own, None) for at, own in enumerate(fields)]})
    dataset = PackedDataset(tmp_path, transform, with_names=True)
    for at, own in enumerate(fields):
        sample = dataset[at]
        assert (sample.pop("name"), sample.pop("source")) == (f"s{at}", 0)
        assert sample.keys() == own.keys()
        assert all(np.array_equal(sample[name], own[name]) for name in own)

    def batch(*indices):
        collated = dataset.collate(dataset.__getitems__(indices))
        return {name: value.tolist() if torch.is_tensor(value) else value for name, value in collated.items()}

    whole = batch(0, 1, 2)
    assert np.sum(whole.pop("mask"), axis=(1, 2)).tolist() == [0, 6, 4]
    assert whole == {
        "x": [[1, 1]] * 3,
        "txt": ["a cät\n", "", ""],
        "txt_present": [True, True, False],
        "score": [0.5, 1.5, 2.5],
        "mask_lengths": [[0, 0], [2, 3], [1, 4]],
        "mask_present": [False, True, True],
        "rare": [0, 0, 7],
        "rare_present": [False, False, True],
        "name": ["s0", "s1", "s2"],
        "source": [0, 0, 0],
    }
    assert batch(0).keys() == batch(2).keys() == batch(0, 1, 2).keys()


def test_the_splits_grow_together(tmp_path):
    run(tmp_path, SPLITS, recipe="same")
    before = PackedDataset(tmp_path / "train")
    more = {**SPLITS, "valid": SPLITS["valid"] + sequences("w", [9], "0"), "test": sequences("t", [1])}
    assert run(tmp_path, more, recipe="same") == ["w0", "t0"]
    valid = PackedDataset(tmp_path / "valid")
    assert (valid.classes, valid.targets) == (["a", "b", "c", "0"], [2, 2, 3])
    assert [len(tensor) for tensor, _ in valid] == [4, 4, 9]
    assert [len(tensor) for tensor, _ in before] == [5, 0, 7, 4, 6]
    assert len(run(tmp_path, more, recipe="another")) == 9
