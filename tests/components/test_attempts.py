"""A task's process as KFP starts it, with a body that fails as each test says."""

import json
import os
import signal
import subprocess
import sys

import pytest

from tensormill.components.runtime import attempts as retrying
from tensormill.components.runtime.endings import Ending

TASK = """
import errno, os, pathlib, signal, sys, tempfile, threading, time
from tensormill import DataError
from tensormill.components.runtime import attempts, task

folder, *faults = sys.argv[1:]
attempts.pause_before = lambda retry: 0

def work():
    with open(f"{folder}/attempts", "a") as attempts:
        fault = faults[attempts.tell()]
        attempts.write(".")
    tempfile.mkstemp()
    if fault == "outage":
        raise OSError(errno.EIO, "Input/output error", "/data/a.npy")
    if fault == "bad":
        raise DataError("a.npy: it is damaged.")
    if fault == "bug":
        raise KeyError("x")
    if fault == "hang":
        print(os.getpid(), flush=True)
    if fault.startswith("SIG"):
        os.kill(os.getpid(), getattr(signal, fault))
    if fault == "unnoticed SIGTERM":
        threading.Timer(0.2, signal.raise_signal, [signal.SIGTERM]).start()
    if fault == "slow":
        time.sleep(4)
    elif fault != "ok":
        time.sleep(600)
    return task.Product(["Done."])

task.run("toy: work", f"{folder}/out", work)
print("Returned to KFP.")
"""


def start(folder, *faults, **variables):
    (folder / "tmp").mkdir()
    environment = os.environ | {"_KFP_RUNTIME": "true", "TMPDIR": str(folder / "tmp")} | variables
    command = [sys.executable, "-c", TASK, folder, *faults]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def attempts(folder):
    return len((folder / "attempts").read_text())


def recorded(folder):
    return [json.loads(path.read_text()) for path in folder.glob("out/.tensormill/failures/*")]


def test_kills_and_outages_are_ridden_out(tmp_path):
    process = start(tmp_path, "SIGKILL", "outage", "SIGTERM", "SIGSEGV", "ok")
    assert process.communicate()[0] == "Done.\nReturned to KFP.\n"
    assert (process.returncode, attempts(tmp_path), recorded(tmp_path)) == (0, 5, [])
    assert list((tmp_path / "tmp").iterdir()) == []


@pytest.mark.parametrize(("fault", "code"), [("bad", 65), ("bug", 1)])
def test_what_a_retry_cannot_cure_ends_the_task(tmp_path, fault, code):
    process = start(tmp_path, "outage", fault, "ok")
    process.communicate()
    assert (process.returncode, attempts(tmp_path)) == (code, 2)
    assert [failure["exit_code"] for failure in recorded(tmp_path)] == [code]


@pytest.mark.parametrize(("fault", "words"), [("outage", "Input/output error"), ("SIGKILL", "killed by SIGKILL")])
@pytest.mark.parametrize("retries", [0, 2])
def test_the_retries_are_bounded(tmp_path, fault, words, retries):
    process = start(tmp_path, *[fault] * 3, "ok", TENSORMILL_RETRIES=str(retries))
    process.communicate()
    (failure,) = recorded(tmp_path)
    assert (process.returncode, attempts(tmp_path), failure["exit_code"]) == (75, retries + 1, 75)
    assert words in failure["message"]


def test_the_pauses_last_the_five_minutes_that_the_docs_state():
    assert sum(retrying.pause_before(retry) for retry in range(1, retrying.RETRIES + 1)) == 303


def test_stopping_the_task_stops_its_attempt_and_starts_no_other(tmp_path):
    process = start(tmp_path, "hang", "ok")
    attempt = int(process.stdout.readline())
    process.send_signal(signal.SIGTERM)
    process.communicate()
    assert (process.returncode, attempts(tmp_path)) == (143, 1)
    assert not os.path.exists(f"/proc/{attempt}")


def test_an_attempt_that_sleeps_through_its_sigterm_is_ended_and_the_next_one_is_not(tmp_path):
    process = start(tmp_path, "unnoticed SIGTERM", "slow")
    assert process.communicate(timeout=120)[0] == "Done.\nReturned to KFP.\n"
    assert (process.returncode, attempts(tmp_path)) == (0, 2)


def test_a_wrong_number_of_retries(tmp_path):
    process = start(tmp_path, "ok", TENSORMILL_RETRIES="many")
    assert "TENSORMILL_RETRIES: it must be a whole number" in process.communicate()[1]
    assert process.returncode == 2


def test_an_ending_comes_back_from_argos_message(tmp_path, monkeypatch):
    (log := tmp_path / "log").touch()
    monkeypatch.setattr("tensormill.components.runtime.endings._TERMINATION_LOG", str(log))
    ending = Ending("statistics: count 1/2", 65, "/data/[a] exit 0: b.npy: it is empty.\nAnd another.")
    ending.tell_kubernetes()
    assert Ending.in_pod_message(f"main: Error (exit code 1): {log.read_text()}") == ending
    assert Ending.in_pod_message("main: OOMKilled (exit code 137)") is None
