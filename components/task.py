"""What surrounds every task: signals, and telling the outside how it ended, since KFP keeps only pass or fail."""

import json
import os
import sys
import time
import traceback
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tensormill import storage
from tensormill.engine.place import PRIVATE
from tensormill.engine.signals import stop_on_sigterm
from tensormill.errors import TensormillError, explain
from tensormill.files import documents
from tensormill.files.documents import Json

EVENTS = "TENSORMILL_EVENTS"
"""Set by `tensormill run`: a folder in which each task notes its end."""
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
    """Gives a list for the lines that sum up the task's result."""
    stop_on_sigterm()
    start, lines = time.monotonic(), list[str]()
    try:
        yield lines
        _forget_failure(out, name)
    except Exception as error:
        failure = explain(error)
        if type(error) is not type(failure) or os.environ.get("TENSORMILL_DEBUG"):
            traceback.print_exc()
        print(f"error: {failure}", file=sys.stderr)
        ending = {"task": name, "exit_code": failure.exit_code, "message": str(failure)}
        with suppress(TensormillError, OSError):  # The output folder may be the very problem.
            folder = _failures_folder(out)
            storage.at(folder).write(f"{folder}/{_file_name(name)}", documents.dump("failure", ending))
        _note({**ending, "seconds": time.monotonic() - start})
        sys.exit(failure.exit_code)
    print("\n".join(lines).encode(errors="backslashreplace").decode())
    _note({"task": name, "exit_code": 0, "message": "\n".join(lines), "seconds": time.monotonic() - start})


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
    return "-".join("".join(letter if letter.isalnum() else " " for letter in task).split()) + ".json"


def _note(event: Json) -> None:
    if folder := os.environ.get(EVENTS):
        path = Path(folder, f"{time.time_ns()}-{uuid.uuid4().hex}.tmp")
        path.write_text(json.dumps(event))
        path.rename(path.with_suffix(".json"))
