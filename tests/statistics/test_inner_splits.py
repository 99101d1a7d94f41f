"""Splits that a dataset lists by episode."""

import numpy as np
import pytest

from tensormill.loading import PackedDataset
from tests.statistics import robots
from tests.support import mixed
from tests.support.mixed import check, rows_of

EPISODES = robots.episodes([3, 4, 5, 6, 7])


def actions(*numbers):
    return rows_of([EPISODES[n]["action"] for n in numbers])


@pytest.mark.parametrize("per_file", [1, 2])
def test_lerobots_splits(tmp_path, count, per_file):
    robots.write(tmp_path / "in", EPISODES, per_file, info={"splits": {"train": "0:3", "val": "3:4"}})
    stats, said = count("--key", "action")
    check(stats, actions(0, 1, 2))
    assert "Only 'train' was read, and not 'samples in no split', 'val'" in said
    assert (stats["samples"], stats["warnings"]) == (3, [])
    check(count("--key", "action", "--split", "val", "--horizon", 2).stats, robots.chunk_rows(EPISODES[3:4], 2))
    check(count("--key", "action", "--split", "").stats, actions(*range(5)))


def test_a_lone_split_has_every_episode_and_a_broken_one_is_refused(tmp_path, count, refusal):
    robots.write(tmp_path / "in", EPISODES, info={"splits": {"train": "0:2"}})
    check(count("--key", "action", "--split", "train").stats, actions(*range(5)))
    robots.write(tmp_path / "in", EPISODES, info={"splits": {"train": "80%", "val": "20%"}})
    assert "its split 'train' is '80%'" in refusal(code=65)


@pytest.mark.parametrize("folder", ["in", "in/low_dim.hdf5"])
def test_robomimics_masks(tmp_path, count, cli, folder):
    masks = {"train": [0, 2, 4], "valid": [1, 3], "20_percent": [1, 2]}
    content = {f"mask/{name}": np.array([f"demo_{n}" for n in own], "S") for name, own in masks.items()}
    content |= {f"data/demo_{n}/actions": own["action"] for n, own in enumerate(EPISODES)}
    mixed.write(tmp_path / "in", {"low_dim.hdf5": content})
    check(count(folder=folder).stats, actions(0, 2, 4))
    check(count("--split", "val", folder=folder).stats, actions(1, 3))
    check(count("--split", "20_percent,train", folder=folder).stats, actions(0, 1, 2, 4))
    cli("pack", tmp_path / "in", "--out", tmp_path / "pack", "--workers", 1)
    assert len(PackedDataset(tmp_path / "pack")) == 3
    mixed.write(tmp_path / "in", {"low_dim.hdf5": content | {"data/demo_1/actions": np.nan * EPISODES[1]["action"]}})
    for split, code in (("", 65), ("train", 0)):
        cli("validate", tmp_path / folder, "--split", split, "--out", tmp_path / "checked", "--workers", 1, expect=code)
