"""Lets a task ride out faults by itself, because a stock Kubeflow retries only pods that were deleted.

Each attempt has a process of its own. So it starts with fresh connections and memory, and finds the finished units in
the work folder.
"""

import multiprocessing
import os
import pickle
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from tensormill.engine.process import stop_on_sigterm
from tensormill.errors import DataError, TensormillError, TransientError, UsageError, explain

T = TypeVar("T")

RETRIES_VARIABLE = "TENSORMILL_RETRIES"
RETRIES = 10
"""With the pauses below, these last through an outage of five minutes."""
_LONGEST_PAUSE_SECONDS = 60
_ERRORS = {error.exit_code: error for error in (UsageError, DataError, TransientError)}


def error_with(exit_code: int, message: str) -> TensormillError:
    """Make again an error that another process met."""
    return _ERRORS.get(exit_code, TensormillError)(message)


def pause_before(retry: int) -> int:
    """Return the seconds to wait before a retry, which is counted from 1."""
    return min(1 << (retry - 1), _LONGEST_PAUSE_SECONDS)


def once(work: Callable[[], T]) -> T:
    """Do the work in this process. Whatever goes wrong is raised as one of tensormill's errors."""
    try:
        return work()
    except Exception as error:
        failure = explain(error)
        if failure is not error or os.environ.get("TENSORMILL_DEBUG"):
            traceback.print_exc()
        raise failure from None


def with_retries(work: Callable[[], T]) -> T:
    """Do the work, and start it again after a kill or a fault that a retry may cure. Its result must pickle."""
    retries = _allowed_retries()
    for retry in range(1, retries + 1):
        try:
            return _in_a_child(work)
        except TransientError as error:
            pause = pause_before(retry)
            print(f"error: {error}", file=sys.stderr)
            print(f"Retry {retry} of {retries} starts in {pause} s. Finished units are kept.", file=sys.stderr)
            time.sleep(pause)
    return _in_a_child(work)


def _allowed_retries() -> int:
    text = os.environ.get(RETRIES_VARIABLE, str(RETRIES)).strip()
    if not text.isdecimal():
        raise UsageError(f"{RETRIES_VARIABLE}: it must be a whole number, 0 or more (got {text!r}).")
    return int(text)


def _in_a_child(work: Callable[[], T]) -> T:
    # A killed attempt may leave gigabytes, so its temporary files go into a folder that this process removes.
    with tempfile.TemporaryDirectory(prefix="tensormill-", ignore_cleanup_errors=True) as scratch:
        answer = Path(scratch, "answer.pickle")
        child = multiprocessing.get_context("fork").Process(target=_attempt, args=(work, answer))
        child.start()
        try:
            child.join()
        finally:  # The child is still there only if the pod is being stopped.
            child.terminate()
            child.join()
        if child.exitcode:
            cause = _cause(child.exitcode)
            raise TransientError(f"The task's process was killed by {cause}, perhaps for memory. Run again.")
        exit_code, value = pickle.loads(answer.read_bytes())
    if exit_code:
        raise error_with(exit_code, value)
    result: T = value
    return result


def _attempt(work: Callable[[], object], answer: Path) -> None:
    stop_on_sigterm()
    tempfile.tempdir = os.environ["TMPDIR"] = str(answer.parent)
    try:
        outcome = 0, once(work)
    except TensormillError as error:
        outcome = error.exit_code, str(error)
    answer.write_bytes(pickle.dumps(outcome))


def _cause(exit_code: int) -> str:
    if exit_code == 128 + signal.SIGTERM:  # An attempt unwinds on SIGTERM, and then exits with this.
        return signal.SIGTERM.name
    return signal.Signals(-exit_code).name if exit_code < 0 else f"a fault (exit code {exit_code})"
