"""What surrounds every task: signals, retries, and the record of its failure."""

import os
import re
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from tensormill import storage
from tensormill.components import kfp_private, supervisor
from tensormill.components.endings import EVENTS, Ending, Note
from tensormill.engine.signals import stop_on_sigterm
from tensormill.errors import TensormillError, TransientError, explain
from tensormill.files import documents
from tensormill.files.documents import Json
from tensormill.files.manifest import PRIVATE

_QUOTED = "tensormill-hex:"
_EXPECTED = f"{PRIVATE}/expected"


def quote(value: Any) -> Any:
    """Hide text that kfp.local would rewrite inside a value, as it does with python3 in a path."""
    if isinstance(value, str) and any(word in value for word in ("python3", "{{", "/kfp-workspace", "pip install")):
        return _QUOTED + value.encode(errors="surrogateescape").hex()
    return value


def unquote(value: Any) -> Any:
    if isinstance(value, str) and value.startswith(_QUOTED):
        return bytes.fromhex(value.removeprefix(_QUOTED)).decode(errors="surrogateescape")
    return value


def passed_on(value: str) -> str:
    """A value as one task hands it to the next."""
    return str(quote(value)) if EVENTS in os.environ else value


@contextmanager
def running(name: str, out: str) -> Iterator[list[str]]:
    """Gives a list for the lines that sum up the task's result.

    In a pod, the block runs again after a fault that a retry may cure. So it must hold all of the task's work.
    """
    stop_on_sigterm()
    start = time.monotonic()
    note = Note(name)
    lines: list[str] = []

    def report(failure: TensormillError) -> None:
        ending = Ending(name, failure.exit_code, str(failure), time.monotonic() - start)
        ending.tell_kubernetes()
        _record_failure(out, ending)
        note.end(ending)

    is_last_attempt = True
    try:
        if _rides_out_faults():
            is_last_attempt = supervisor.fork_attempts(supervisor.allowed_retries(), on_killed=report)
        yield lines
        _forget_failure(out, name)
    except Exception as error:
        failure = explain(error)
        if type(error) is not type(failure) or os.environ.get("TENSORMILL_DEBUG"):
            traceback.print_exc()
        print(f"error: {failure}", file=sys.stderr)
        if is_last_attempt or not isinstance(failure, TransientError):
            report(failure)
        sys.exit(failure.exit_code)
    summary = "\n".join(lines)
    print(summary.encode(errors="backslashreplace").decode())
    note.end(Ending(name, 0, summary, time.monotonic() - start))


def _rides_out_faults() -> bool:
    """Only in a process of KFP's own making. Under `tensormill run`, a person is waiting to hear of the fault."""
    return kfp_private.is_inside_task() and EVENTS not in os.environ


def _record_failure(out: str, ending: Ending) -> None:
    record = {"task": ending.task, "exit_code": ending.exit_code, "message": ending.message}
    with suppress(TensormillError, OSError):  # The output folder may be the very problem.
        folder = _failures_folder(out)
        storage.at(folder).write(f"{folder}/{_file_name(ending.task)}", documents.dump("failure", record))


def failures(out: str) -> list[Json]:
    folder = _failures_folder(out)
    found = (documents.load(entry.uri, "failure") for entry in storage.at(folder).children(folder)[0])
    return [failure for failure in found if failure]


def forget_failures(out: str) -> None:
    storage.at(out).delete_tree(_failures_folder(out))


def expect(out: str) -> None:
    """Mark a folder's outputs as an earlier run's, until a step has been planned there."""
    storage.at(out).write(f"{out}/{_EXPECTED}", b"")


def is_expected(out: str) -> bool:
    return storage.at(out).stat(f"{out}/{_EXPECTED}") is not None


def arrive(out: str) -> None:
    if is_expected(out):
        storage.at(out).delete(f"{out}/{_EXPECTED}")
        storage.at(out).prune(f"{out}/{PRIVATE}")


def _forget_failure(out: str, name: str) -> None:
    folder = _failures_folder(out)
    store = storage.at(folder)
    store.delete(f"{folder}/{_file_name(name)}")
    store.prune(folder)
    store.prune(storage.parent(folder))


def _failures_folder(out: str) -> str:
    return f"{storage.normalize(out)}/{PRIVATE}/failures"


def _file_name(task: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", task)) + ".json"
