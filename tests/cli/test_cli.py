import os
import pty
import subprocess
import sys

import numpy as np
import pytest
import torch

from tensormill.cli.main import execute
from tests.support import data


def test_help_and_cpu_steps_import_nothing_heavy(tmp_path):
    torch.save(torch.ones(2, 2), tmp_path / "x.pt")
    data.speech(tmp_path / "speech", [2])
    commands = [
        ["--help"],
        ["stats", "x.pt", "--out", "a", "--no-report"],
        ["validate", "x.pt", "--out", "b", "--no-report"],
        ["pool", "speech", "--split", "train", "--out", "c", "--no-report", "--device", "cpu"],
        ["shard", str(data.GOLDEN / "sharding/splits"), "--shards", "1", "--use-torch", "--out", "d", "--no-report"],
    ]
    script = (
        f"import sys; from tensormill.cli.main import execute; codes = [execute(c) for c in {commands}]\n"
        "print(codes, [name for name in ('torch', 'kfp', 'google.cloud.storage') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).endswith(
        "[0, 0, 0, 0, 0] []\n"
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("stats", ".", "--quantiles", "0.5,2"), "--quantiles: it must be less than or equal to 1"),
        (("stats", ".", "--workers", "0"), "workers: it must be at least 1"),
        (("stats", ".", "--unit-size", "big"), "--unit-size"),
        (("stats", ".", "--export", "csv"), "'openpi', 'lerobot' or 'groot'"),
        (("stats", "az://bucket/x"), "mount the storage as a volume"),
        (("stats", "/no/such/folder"), "no such file or folder"),
        (("shard", "--shards", "2"), "INPUT"),
        (("shard", ".", "--shards", "2", "--shard-id", "2"), "no shard 2"),
        (("pack", ".", "--split", "../up"), "not a plain name"),
        (("compile", "stats"), "Choose one of"),
    ],
)
def test_wrong_usage(tmp_path, cli, arguments, message):
    assert message in cli(*arguments, "--out", tmp_path / "out", expect=2).err
    assert not (tmp_path / "out").exists()


def test_debug_shows_the_traceback(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("TENSORMILL_DEBUG", "")
    assert execute(["stats", str(tmp_path), "--out", str(tmp_path / "out"), "--debug"]) == 65
    assert "Traceback" in capsys.readouterr().err


def test_a_terminal_gets_a_progress_bar(tmp_path):
    data.save_all(tmp_path / "in", [np.eye(3)])
    reader, writer = pty.openpty()
    command = [
        sys.executable,
        "-m",
        "tensormill",
        "validate",
        tmp_path / "in",
        "--out",
        tmp_path / "out",
        "--no-report",
    ]
    printed = subprocess.check_output(command, stderr=writer, env=os.environ | {"TERM": "xterm"})
    assert b"validation: validate" in os.read(reader, 1 << 16)
    names = "validation.json, suspects.txt, duplicates.txt, schema.json, files.bin"
    assert printed.endswith(f"Outputs in {tmp_path}/out: {names}\n".encode())
