"""Files that hold different things are never taken for one feature, wherever the odd one lies."""

import numpy as np
import pytest

from tensormill import DataError
from tensormill.loading import LatentDataset
from tests.support import data, twins

SAMPLES = np.random.default_rng(0).normal(size=(100, 2, 3)).astype(np.float32)


def save(folder, names, default="latent"):
    """The planner looks at every fourth of these 100 files. A name of None saves a bare tensor."""
    folder.mkdir(parents=True)
    for number, sample in enumerate(SAMPLES):
        with (folder / f"{number:02d}.npz").open("wb") as file:
            name = names.get(number, default)
            if name:
                np.savez(file, **{name: sample})
            else:
                np.save(file, sample)


@pytest.mark.parametrize("command", ["stats", "pack"])
@pytest.mark.parametrize(
    ("names", "default", "unit_size"),
    [
        ({0: "mask"}, "latent", 10**6),
        ({98: "mask"}, "latent", 10**6),
        ({1: "latent", 98: "mask"}, None, 10**6),
        ({1: "latent", 98: "mask"}, None, 5000),
    ],
)
def test_arrays_of_two_names_are_refused(tmp_path, cli, command, names, default, unit_size):
    save(tmp_path / "in/train/a", names, default)
    options = ("--out", tmp_path / "out", "--unit-size", unit_size, "--workers", 1, "--no-report")
    said = cli(command, tmp_path / "in", *options, expect=65).err
    assert f"{max(names):02d}.npz: it has no key 'latent'. Its keys: 'mask'" in said
    assert not data.contents(tmp_path / "out")


def test_skipping_leaves_the_odd_name_out_and_keeps_bare_tensors(tmp_path, cli):
    save(tmp_path / "in", {99: "mask", 5: None})
    cli("stats", tmp_path / "in", "--out", tmp_path / "out", "--on-bad", "skip", "--workers", 1, "--no-report")
    twins.check_stats(tmp_path / "out", SAMPLES[:99].reshape(-1, 3))


@pytest.mark.parametrize("size", [None, (2, 3)])
def test_a_loader_refuses_the_odd_name_even_if_it_is_read_first(tmp_path, size):
    save(tmp_path / "train/a", {98: "mask"})
    dataset = LatentDataset(tmp_path, "train", size, key=None)
    with pytest.raises(DataError, match=r"98\.npz: its array is 'mask', but that of .*00\.npz is 'latent'"):
        dataset[98]
    assert np.array_equal(dataset[97][0], SAMPLES[97])


@pytest.mark.parametrize("odd", [0, 98])
def test_two_ranks_are_refused_under_an_axis_from_the_front(tmp_path, cli, odd):
    arrays = [*SAMPLES]
    arrays[odd] = np.stack([SAMPLES[odd]] * 2)  # Its axis 0 has the usual width, by chance.
    folder = data.save_all(tmp_path / "in", arrays)
    stats = ("stats", folder, "--out", tmp_path / "out", "--workers", 1, "--no-report", "--axis")
    said = cli(*stats, 0, expect=65).err
    assert f"{odd:03d}.npy: its tensor of shape [2, 2, 3] has rank 3, but the usual rank is 2" in said
    cli(*stats, -2)
    twins.check_stats(tmp_path / "out", np.vstack([np.moveaxis(array, -2, -1).reshape(-1, 2) for array in arrays]))


@pytest.mark.parametrize("names", [{}, {57: "latent"}])
def test_a_bare_tensor_goes_with_any_key(tmp_path, cli, names):
    save(tmp_path / "in", names, default=None)
    cli("stats", tmp_path / "in", "--key", "latent", "--out", tmp_path / "out", "--workers", 1, "--no-report")
    twins.check_stats(tmp_path / "out", np.vstack(SAMPLES))
