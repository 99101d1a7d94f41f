"""What surrounds every task: signals, retries, and the record of how it ended."""

import os
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from tensormill.components import kfp_private
from tensormill.components.runtime import attempts, run_name
from tensormill.components.runtime.endings import EVENTS, Ending, Note
from tensormill.engine import marks, run_id
from tensormill.engine.process import stop_on_sigterm
from tensormill.errors import TensormillError

Parameters = Mapping[str, Any]
"""A component's arguments by name, with its artifacts among them."""

_QUOTED = "tensormill-hex:"


@dataclass(frozen=True)
class Product:
    """What a task's work hands back, as plain data, since the work may run in a process of its own."""

    lines: list[str] = field(default_factory=list)
    """These sum up the result in the task's log."""
    files: dict[str, bytes] = field(default_factory=dict)
    """The content of the output artifacts, by name."""
    metadata: dict[str, Mapping[str, Any]] = field(default_factory=dict)
    """What the Kubeflow UI shows beside the output artifacts, by name."""
    values: dict[str, Any] = field(default_factory=dict)
    """The output parameters, by name."""


def run(name: str, out: str, work: Callable[[], Product]) -> Product:
    """Do a task's work, or record its failure in the folder `out` and exit with its code.

    In a pod, the work is done again after a fault that a retry may cure.
    """
    stop_on_sigterm()
    if engines_name := run_name.find():
        os.environ.setdefault(run_id.VARIABLE, engines_name)

    def work_and_clear_the_record() -> Product:
        product = work()
        marks.forget_failure(out, name)
        return product

    start, note = time.monotonic(), Note(name)
    attempt = attempts.with_retries if _is_in_a_pod() else attempts.once
    try:
        product = attempt(work_and_clear_the_record)
    except TensormillError as failure:
        print(f"error: {failure}", file=sys.stderr)
        ending = Ending(name, failure.exit_code, str(failure), time.monotonic() - start)
        ending.tell_kubernetes()
        marks.record_failure(out, name, failure)
        note.end(ending)
        sys.exit(failure.exit_code)
    summary = "\n".join(product.lines)
    print(summary.encode(errors="backslashreplace").decode())
    note.end(Ending(name, 0, summary, time.monotonic() - start))
    return product


def _is_in_a_pod() -> bool:
    """Under `tensormill run` nothing is retried, because a person is waiting to hear of the fault."""
    return kfp_private.is_inside_task() and EVENTS not in os.environ


def quote(value: Any) -> Any:
    """Hide text that kfp.local would rewrite inside a value, as it does with python3 in a path."""
    if isinstance(value, str) and any(word in value for word in ("python3", "{{", "/kfp-workspace", "pip install")):
        return _QUOTED + value.encode(errors="surrogateescape").hex()
    return value


def unquoted(parameters: Parameters) -> dict[str, Any]:
    plain = dict(parameters)
    for name, value in parameters.items():
        if isinstance(value, str) and value.startswith(_QUOTED):
            plain[name] = bytes.fromhex(value.removeprefix(_QUOTED)).decode(errors="surrogateescape")
    return plain


def passed_on(value: Any) -> Any:
    """Return a value as one task hands it to the next."""
    return quote(value) if EVENTS in os.environ else value
