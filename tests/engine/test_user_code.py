"""The user's own functions are found, and their source is what runs."""

import signal
import sys

import pytest

from tensormill.engine import process
from tensormill.engine.user_code import UserFunction, call
from tensormill.errors import UsageError


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.mark.parametrize("spelling", ["mine:answer", "mine.py:answer"])
def test_an_edit_changes_the_fingerprint_and_the_result(tmp_path, spelling):
    (tmp_path / "mine.py").write_text("def answer(): return 1")
    first = UserFunction.named(spelling)
    assert first.load()() == 1
    (tmp_path / "mine.py").write_text("def answer(): return 2")
    second = UserFunction.named(spelling)
    assert second != first
    assert second.load()() == 2


def test_an_edit_during_a_run_is_refused(tmp_path):
    (tmp_path / "mine.py").write_text("def answer(): return 3")
    planned = UserFunction.named("mine:answer")
    (tmp_path / "mine.py").write_text("def answer(): return 4")
    with pytest.raises(UsageError, match="changed since the run began"):
        planned.load()


@pytest.mark.parametrize(
    ("spelling", "message"),
    [
        ("mine", "names no function"),
        ("absent:answer", "no module 'absent'"),
        ("absent.py:answer", "no such file"),
        ("mine:other", "no function 'other'"),
        ("broken:answer", "ZeroDivisionError"),
    ],
)
def test_a_mistake_is_named(tmp_path, spelling, message):
    (tmp_path / "mine.py").write_text("def answer(): return 5")
    (tmp_path / "broken.py").write_text("1 / 0")
    with pytest.raises(UsageError, match=message):
        UserFunction.named(spelling).load()


def test_its_own_exit_is_an_error_but_sigterm_is_not(monkeypatch):
    with pytest.raises(RuntimeError, match=r"SystemExit\(0\)"):
        call(sys.exit, 0)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    with pytest.raises(SystemExit, match="143"):
        call(process._unwind, signal.SIGTERM, None)
