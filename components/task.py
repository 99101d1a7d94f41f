"""What surrounds every task: signals, retries, and the record of its failure."""

import os
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tensormill.components import engine_run, kfp_private, supervisor
from tensormill.components.endings import EVENTS, Ending, Note
from tensormill.engine import marks, progress, run_id
from tensormill.engine.signals import stop_on_sigterm
from tensormill.errors import TensormillError, TransientError, explain

_QUOTED = "tensormill-hex:"

forget_failures = marks.forget_failures
arrive = marks.arrive

_failed_steps: list[tuple[str, str]] = []
"""The name and folder of the `step` block that an error came out of."""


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
    _failed_steps.clear()
    engines_name = engine_run.name()
    if engines_name:
        os.environ.setdefault(run_id.VARIABLE, engines_name)
    start = time.monotonic()
    note = Note(name)
    lines: list[str] = []

    def report(failure: TensormillError) -> None:
        ending = Ending(name, failure.exit_code, str(failure), time.monotonic() - start)
        ending.tell_kubernetes()
        failed_name, folder = _failed_steps[0] if _failed_steps else (name, out)
        marks.record_failure(folder, failed_name, failure)
        note.end(ending)

    is_last_attempt = True
    try:
        if _rides_out_faults():
            is_last_attempt = supervisor.fork_attempts(supervisor.allowed_retries(), on_killed=report)
            stop_on_sigterm()  # This is now the attempt's own process.
        with progress.collecting() as kept:
            yield lines
        marks.forget_failure(out, name)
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
    note.end(Ending(name, 0, "\n".join([*kept, *lines]), time.monotonic() - start))


@contextmanager
def step(name: str, folder: str) -> Iterator[None]:
    """Within a task that runs several steps, this has a failure recorded in the folder of the step that met it."""
    try:
        yield
    except Exception:
        _failed_steps.append((name, folder))
        raise


def _rides_out_faults() -> bool:
    """Only in a process of KFP's own making. Under `tensormill run`, a person is waiting to hear of the fault."""
    return kfp_private.is_inside_task() and EVENTS not in os.environ
