"""Repeated options, and options that do not apply."""

import subprocess
import sys

import numpy as np
import pytest

import tensormill
from tests.support import data


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_repeated_lists_accumulate(tmp_path, cli):
    data.save_all(tmp_path / "in", [np.arange(10.0).reshape(5, 2)])
    lists = ["--quantiles", "0.25,0.5", "--quantiles=0.75", "--export", "openpi", "--export", "lerobot"]
    cli("stats", "in", "--out", "stats", "--no-report", *lists)
    settings = data.read_json(tmp_path / "stats/manifest.json")["settings"]
    assert (settings["quantiles"], settings["export"]) == ([0.25, 0.5, 0.75], ["openpi", "lerobot"])

    for split in ("train", "valid"):
        np.save(tmp_path / f"in/{split}.npy", np.ones((4, 2), np.float32))
        (tmp_path / f"in/{split}.lengths").write_text("4\n")
    cli("pool", "in", "--out", "pooled", "--split", "train", "--split", "valid", "--device=cpu", "--workers=1")
    assert sorted(path.name for path in tmp_path.glob("pooled/*.npy")) == ["train.npy", "valid.npy"]


@pytest.mark.parametrize(
    ("command", "flag"),
    [
        ("stats in --out a --pattern x --pattern y", "--pattern"),
        ("stats in --out a --out=b", "--out"),
        ("stats in --out a --workers 1 --workers 1", "--workers"),
        ("validate in --out a --shape 8,32 --shape 32", "--shape"),
        ("validate in --out a --strict --strict", "--strict"),
        ("pack in --out a --split train --split val", "--split"),
        ("pool in --out a --save-dir b", "--save-dir"),
        ("shard in --out a --shards 2 --n_shards 3", "--shards"),
        ("shard --dir in --dir other --out a --shards 2", "--dir"),
        ("search in --queries q --out a --top 1 --top 2", "--top"),
        ("compile statistics --out a --pvc x:/x --pvc y:/y", "--pvc"),
        ("compile statistics --out a --image x --image y", "--image"),
        ("run statistics --params a --params b", "--params"),
        ("submit statistics --host http://127.0.0.1:9 --host http://127.0.0.1:9", "--host"),
        ("demo --out a --out b", "--out"),
    ],
)
def test_any_other_repeat_is_refused(tmp_path, cli, command, flag):
    message = cli(*command.split(), expect=2).err
    assert flag in message
    assert "given 2 times" in message
    assert not list(tmp_path.iterdir())


def test_a_value_that_looks_like_a_flag_is_no_repeat(tmp_path, cli):
    (tmp_path / "in").mkdir()
    np.savez(tmp_path / "in/a.npz", **{"--key": np.eye(2), "other": np.eye(3)})
    cli("stats", "in", "--out", "out", "--key", "--key", "--no-report")
    assert data.read_json(tmp_path / "out/stats.json")["dims"] == 2


@pytest.mark.parametrize(
    ("function", "options", "cause"),
    [
        ("stats", {"name": "action"}, "--name does not apply"),
        ("pool", {"cluster_dir": "c", "remove_extra": True}, "do not apply"),
        ("pool", {"cluster_dir": "c", "windows": "adaptive"}, "do not apply"),
        ("pool", {"remove_extra": True, "windows": "adaptive"}, "nothing extra"),
    ],
)
def test_an_option_that_could_have_no_effect_is_refused(function, options, cause):
    with pytest.raises(tensormill.UsageError, match=cause):
        getattr(tensormill, function)("in", "out", **options)


def test_a_command_imports_no_step_but_its_own():
    script = (
        "import sys; from tensormill.cli.main import execute; execute(['--help']); execute(['mix', '--help'])\n"
        "print([name for name in sys.modules if name.endswith('.declaration')])"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "Compute exact per-dimension statistics" in printed
    assert printed.endswith("['tensormill.steps.mixing.declaration']\n")


def test_a_misspelt_command_is_named(cli):
    assert "No such command 'stat'" in cli("stat", expect=2).err
