"""Packing files that hold many samples, each under a name of its own."""

import numpy as np
import pytest
import torch

import tensormill
from tensormill import DataError
from tensormill.loading import PackedDataset
from tests.support.caches import assert_same
from tests.validation.caches import write

NAMES = [first + second for first in "abcdef" for second in "abcdefghij"]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


@pytest.fixture
def clips():
    rng = np.random.default_rng(0)
    return {name: rng.standard_normal((rng.integers(1, 30), 6), np.float32) for name in NAMES}


def pack(source, **options):
    return PackedDataset(tensormill.pack(source, source.with_name("out"), workers=1, no_report=True, **options))


def as_samples(arrays, field="data"):
    return [{field: torch.tensor(array)} for array in arrays]


@pytest.mark.parametrize("ending", ["hdf5", "npz", "pkl", "pt", "safetensors"])
def test_each_array_of_a_file_is_a_sample(folder, clips, ending):
    write(folder, {f"all.{ending}": clips})
    dataset = pack(folder)
    assert_same(dataset, as_samples(clips.values()))
    assert dataset.names == [f"all.{ending}#{name}" for name in NAMES]
    assert "each under a name of its own" in dataset.pack.manifest["summary"]


@pytest.mark.parametrize("batched", [False, True])
def test_shards_with_a_short_last_one_and_statistics_beside_them(folder, clips, batched):
    for number, start in enumerate(range(0, len(NAMES), 19)):
        write(folder, {f"part_{number}.hdf5": {name: clips[name] for name in NAMES[start : start + 19]}})
    np.savez(folder / "stats.npz", mean=np.zeros(6), std=np.ones(6))
    dataset = pack(folder, batched=batched, unit_size=1)
    assert_same(dataset, as_samples(np.concatenate(list(clips.values())) if batched else clips.values()))
    assert "stats.npz" in dataset.pack.manifest["summary"]


@pytest.mark.parametrize("above", ["", "videos/"])
def test_groups_give_fields_and_labels(folder, clips, above):
    arrays = {"version": np.array([2])}
    for number, (name, clip) in enumerate(clips.items()):
        arrays |= {f"{above}{name}/rgb": clip, f"{above}{name}/sound/mel": -clip, f"{above}{name}/label": number % 3}
    write(folder, {"all.hdf5": arrays})
    dataset = pack(folder, labels="label")
    expected = [
        {"rgb": torch.tensor(clip), "sound/mel": torch.tensor(-clip), "target": number % 3}
        for number, clip in enumerate(clips.values())
    ]
    assert_same(dataset, expected)
    assert "'version'" in "".join(dataset.pack.manifest["warnings"])
    for key in ("rgb", "*/rgb"):
        assert_same(pack(folder, key=key), as_samples(clips.values(), "rgb"))


def test_a_python_number_in_each_group_is_packed_if_asked_for(folder, clips):
    nested = {name: {"mel": clip, "frames": len(clip)} for name, clip in clips.items()}
    write(folder, {"all.pkl": nested})
    assert [sample["frames"] for sample in pack(folder, key="mel,frames")] == list(map(len, clips.values()))


def test_a_glob_chooses_the_samples_and_the_rest_is_named(folder, clips):
    write(folder, {"all.hdf5": {f"clips/{name}": clip for name, clip in clips.items()} | {"mean": np.zeros(6)}})
    dataset = pack(folder, key="clips/*")
    assert_same(dataset, as_samples(clips.values()))
    assert dataset.pack.manifest["left_out"] == ["mean"]


def test_exact_keys_make_the_file_one_sample(folder, clips):
    write(folder, {"all.hdf5": clips})
    assert_same(pack(folder, key=NAMES), [{name: torch.tensor(clip) for name, clip in clips.items()}])


def test_names_that_every_file_has_are_fields(folder, clips):
    for number in range(2):
        np.savez(folder / f"{number}.npz", **{name: clip + number for name, clip in clips.items()})
    expected = [{name: torch.tensor(clip + number) for name, clip in clips.items()} for number in range(2)]
    assert_same(pack(folder), expected)


def test_the_columns_of_one_batched_file_are_fields(folder):
    np.savez(folder / "all.npz", **{name: np.arange(3.0) + number for number, name in enumerate(NAMES)})
    dataset = pack(folder, batched=True)
    assert [sample["ab"] for sample in dataset] == [1, 2, 3]


@pytest.mark.parametrize("name", ["aa", "cd"])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [(lambda clip: clip.astype("f2"), "float16"), (np.ravel, "shape"), (lambda clip: clip * np.nan, "NaN")],
)
def test_a_bad_sample_is_named(folder, clips, name, spoil, cause):
    write(folder, {"all.hdf5": clips | {name: spoil(clips[name])}})
    with pytest.raises(DataError, match=f"all.hdf5(#{name}:|: '{name}') .*{cause}"):
        pack(folder)


def test_a_sample_that_lost_a_field_is_named(folder, clips):
    arrays = {f"{name}/{field}": clip for name, clip in clips.items() for field in ("rgb", "flow")}
    del arrays["aa/flow"]
    write(folder, {"all.hdf5": arrays})
    with pytest.raises(DataError, match="flow' for 'aa'"):
        pack(folder)
