"""What a run leaves under .tensormill/ to say how it stands: its failures, and the folders that it has yet to reach."""

import re
from contextlib import suppress
from dataclasses import asdict, dataclass

from tensormill import storage
from tensormill.engine import run_id
from tensormill.errors import BadFileError, TensormillError
from tensormill.formats import documents
from tensormill.formats.manifest import PRIVATE

FAILURES = "failures"
EXPECTED = "expected"


@dataclass(frozen=True)
class Failure:
    task: str
    exit_code: int
    message: str
    run: str | None = None


def record_failure(out: str, task: str, failure: TensormillError) -> None:
    record = asdict(Failure(task, failure.exit_code, str(failure), run_id.current()))
    with suppress(TensormillError, OSError):  # The output folder may be the very problem.
        uri = _failure_uri(out, task)
        storage.at(uri).write(uri, documents.dump("failure", record))


def load_failure(uri: str) -> Failure | None:
    """None if the record is gone, as it is once a retry has succeeded."""
    try:
        record = documents.load(uri, "failure")
        if record is None:
            return None
        return Failure(record["task"], record["exit_code"], record["message"], record.get("run"))
    except (BadFileError, KeyError):
        return Failure("", TensormillError.exit_code, f"{uri}: a task failed, and its record cannot be read.")


def forget_failure(out: str, task: str) -> None:
    uri = _failure_uri(out, task)
    storage.at(uri).delete(uri)
    _prune(out)


def forget_failures(out: str) -> None:
    folder = _failures_folder(out)
    storage.at(folder).delete_tree(folder)
    _prune(out)


def expect(out: str) -> None:
    """Mark a folder's outputs as an earlier run's, until a step has been planned there."""
    storage.at(out).write(f"{out}/{PRIVATE}/{EXPECTED}", b"")


def arrive(out: str) -> None:
    store, mark = storage.at(out), f"{out}/{PRIVATE}/{EXPECTED}"
    if store.stat(mark):
        store.delete(mark)
        store.prune(storage.parent(mark))


def _prune(out: str) -> None:
    folder = _failures_folder(out)
    storage.at(folder).prune(folder)
    storage.at(folder).prune(storage.parent(folder))


def _failures_folder(out: str) -> str:
    return f"{storage.normalize(out)}/{PRIVATE}/{FAILURES}"


def _failure_uri(out: str, task: str) -> str:
    name = "-".join(re.findall(r"[^\W_]+", task))
    return f"{_failures_folder(out)}/{name}.json"
