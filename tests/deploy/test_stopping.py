"""`tensormill run` as a process: signals, killed tasks and its temporary folder."""

import os
import resource
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from tests.support import data

# Python loads this in every process. It holds one of them at a chosen point, and says which.
HOLD = """
import os, pathlib, sys, time

def hold(event, arguments):
    if event == os.environ["HOLD_EVENT"] and str(arguments[0]).endswith(os.environ["HOLD_AT"]):
        pathlib.Path(os.environ["HELD"] + "~").write_text(str(os.getpid()))
        os.rename(os.environ["HELD"] + "~", os.environ["HELD"])
        time.sleep(120)

if os.environ["HOLD_IN"] in sys.orig_argv:
    sys.addaudithook(hold)
"""


def start(folder, hold_in="none", event="open", at="000.npy", **options):
    data.save_all(folder / "in", [np.ones((2, 2))])
    (folder / "sitecustomize.py").write_text(HOLD)
    (folder / "tmp").mkdir()
    variables = {"PYTHONPATH": folder, "TMPDIR": folder / "tmp", "HELD": folder / "held"}
    variables |= {"HOLD_IN": hold_in, "HOLD_EVENT": event, "HOLD_AT": at}
    command = [sys.executable, "-m", "tensormill", "run", "statistics", "--param=no_report=true"]
    command += ["--param=fan_out=always"]
    command += [f"--param=input_uri={folder}/in", f"--param=output_uri={folder}/out"]
    return subprocess.Popen(command, env=os.environ | variables, stderr=subprocess.PIPE, text=True, **options)


def eventually(check):
    for _ in range(1200):
        if check():
            return True
        time.sleep(0.05)
    return False


def held(folder):
    assert eventually((folder / "held").exists)
    return int((folder / "held").read_text())


def is_running(process):
    try:
        with open(f"/proc/{process}/stat") as status:
            return status.read().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize(("number", "code"), [(signal.SIGTERM, 143), (signal.SIGINT, 130), (signal.SIGKILL, -9)])
@pytest.mark.slow
def test_no_task_outlives_the_command(tmp_path, number, code):
    command = start(tmp_path, "count_values")
    task = held(tmp_path)
    command.send_signal(number)
    assert "Traceback" not in command.communicate()[1]
    assert command.returncode == code
    assert eventually(lambda: not is_running(task))
    assert number == signal.SIGKILL or list((tmp_path / "tmp").iterdir()) == []


@pytest.mark.parametrize(
    ("event", "at", "name"), [("open", "000.npy", "statistics: count"), ("import", "kfp", "count-values")]
)
@pytest.mark.slow
def test_a_killed_task_is_named(tmp_path, event, at, name):
    command = start(tmp_path, "count_values", event, at)
    os.kill(held(tmp_path), signal.SIGKILL)
    said = command.communicate()[1]
    assert command.returncode == 75
    assert said.splitlines() == [
        f"error: The task {name} was killed, perhaps for memory. Finished work is kept: run again to resume."
    ]
    assert list((tmp_path / "tmp").iterdir()) == []


def test_a_temporary_folder_without_room(tmp_path):
    command = start(tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
    said = command.communicate()[1]
    assert command.returncode == 75
    assert said.startswith(f"error: {tmp_path}/tmp: the temporary folder cannot be written")


@pytest.mark.parametrize("module", ["typer", "pydantic", "numpy", "kfp"])
def test_ctrl_c_at_start_up(tmp_path, module):
    command = start(tmp_path, "run", "import", module)
    os.kill(held(tmp_path), signal.SIGINT)
    assert (command.communicate()[1].strip(), command.returncode) == ("", 130)
