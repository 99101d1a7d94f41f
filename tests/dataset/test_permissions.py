"""A denial is reported, and never outlasts a chmod."""

import ctypes
import os

import numpy as np
import pytest

import tensormill
from tensormill import DataError
from tensormill.loading import LatentDataset
from tensormill.storage import local
from tests.support import data, twins

ROWS = np.random.default_rng(0).normal(size=(30, 2)).astype(np.float32)


@pytest.fixture(autouse=True)
def bound_by_permissions(tmp_path):
    """Root passes every check by two capabilities, which this thread lays down for the test."""
    libc = ctypes.CDLL(None)
    header, sets = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    assert libc.capget(header, sets) == 0
    effective = sets[0]
    sets[0] &= ~0b110  # CAP_DAC_OVERRIDE and CAP_DAC_READ_SEARCH
    assert libc.capset(header, sets) == 0
    yield
    sets[0] = effective
    assert libc.capset(header, sets) == 0


@pytest.fixture
def run(tmp_path, cli):
    def step(command, *arguments, expect=0):
        return cli(command, *arguments, "--out", tmp_path / command, "--workers", 1, "--no-report", expect=expect)

    return step


@pytest.mark.parametrize(("denied", "mode"), [("b/000.npy", 0), ("b", 0), ("b", 0o444)])
def test_statistics(tmp_path, run, denied, mode):
    folder = data.save_all(tmp_path / "in", [ROWS[:20]])
    data.save_all(folder / "b", [ROWS[20:]])
    (folder / denied).chmod(mode)
    assert f"{folder / denied}: permission denied" in run("stats", folder, expect=65).err
    run("stats", folder, "--on-bad", "skip")
    twins.check_stats(tmp_path / "stats", ROWS[:20])
    assert [item["file"] for item in data.read_json(tmp_path / "stats/stats.json")["skipped"]] == [str(folder / denied)]
    (folder / denied).chmod(0o700)
    run("stats", folder, "--on-bad", "skip")
    twins.check_stats(tmp_path / "stats", ROWS)


def test_a_denial_that_the_listing_did_not_show_is_not_kept(tmp_path, run, monkeypatch):
    folder = data.save_all(tmp_path / "in", np.split(ROWS, 3))
    (folder / "001.npy").chmod(0)
    monkeypatch.setattr(local, "_may_read", lambda *_: True)  # As when the workers run as another user.
    assert "001.npy: Permission denied" in run("validate", folder, expect=1).err
    assert "001.npy: Permission denied" in run("stats", folder, "--on-bad", "skip", expect=1).err
    (folder / "001.npy").chmod(0o600)
    run("validate", folder)
    run("stats", folder, "--on-bad", "skip")
    twins.check_stats(tmp_path / "stats", ROWS)


def twin_roots(folder):
    for seed, name in enumerate(("plain", "flipped")):
        data.class_folders(folder / name, seed=seed)


def speech(folder):
    data.speech(folder, [3, 4])
    (folder / "clusters").mkdir()


def pack(folder):
    tensormill.pack(data.class_folders(folder.parent / "source"), folder, workers=1, no_report=True)


def index(folder):
    tensormill.shard(data.coil(folder.parent / "source"), folder, shards=2, workers=1, no_report=True)


@pytest.mark.parametrize(
    ("make", "paths"),
    [
        (lambda folder: data.save_all(folder / "a", np.split(ROWS, 2)), ["a/001.npy", "a", ""]),
        (twin_roots, ["plain/val/bee/1.npz", "plain/train/ant", "plain/train", "flipped"]),
        (speech, ["train.npy", "train.lengths", "train.tsv", "clusters"]),
        (data.coil, ["split01/offsets.pkl", "split01/tok_reps.npy", "split00"]),
        (pack, ["shard_00000.npy", "manifest.json"]),
        (index, ["shard_01/tokens.npy", "shard_01/manifest.json", "shard_01"]),
    ],
    ids=["tensors", "classes", "fairseq", "coil", "packed", "index"],
)
def test_a_denial_is_one_more_problem_until_it_is_cured(tmp_path, run, make, paths):
    make(folder := tmp_path / "in")
    for path in paths:
        (folder / path).chmod(0)
        run("validate", folder, expect=65)
        found = data.read_json(tmp_path / "validate/validation.json")["problems"]
        assert [(problem["file"], problem["message"][:17]) for problem in found] == [
            (str(folder / path), "permission denied")
        ]
        (folder / path).chmod(0o700)
        run("validate", folder, "--strict")


@pytest.mark.parametrize(
    ("make", "denied", "arguments"),
    [
        (data.class_folders, "train/bee/1.npz", ["pack"]),
        (data.class_folders, "train/bee", ["pack"]),
        (speech, "train.lengths", ["pool", "--device", "cpu"]),
        (data.coil, "split01/offsets.pkl", ["shard", "--shards", 2]),
        (data.coil, "split01", ["shard", "--shards", 2]),
    ],
)
def test_the_other_steps(tmp_path, run, cli, make, denied, arguments):
    make(folder := tmp_path / "in")
    cli(*arguments, folder, "--out", tmp_path / "expected", "--workers", 1, "--no-report")
    (folder / denied).chmod(0)
    assert f"{folder / denied}: permission denied" in run(*arguments, folder, expect=65).err
    (folder / denied).chmod(0o700)
    run(*arguments, folder)
    assert data.contents(tmp_path / arguments[0]) == data.contents(tmp_path / "expected")


def test_a_loader_never_takes_a_denied_class_for_an_empty_one(tmp_path):
    os.chmod(data.class_folders(tmp_path / "in") / "train/bee", 0)
    with pytest.raises(DataError, match="bee: permission denied"):
        LatentDataset(tmp_path / "in", "train")


def test_sharding_names_a_denied_folder_that_may_hold_its_splits(tmp_path, run):
    data.coil(tmp_path / "in/documents").chmod(0)
    assert "documents: permission denied" in run("shard", tmp_path / "in", "--shards", 1, expect=65).err
    (tmp_path / "in/documents").chmod(0o700)
