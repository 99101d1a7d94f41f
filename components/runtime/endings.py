"""How a task ended. KFP keeps only pass or fail, so each task tells those who need more."""

import json
import os
import re
import time
import uuid
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from tensormill.errors import DataError, UsageError

EVENTS = "TENSORMILL_EVENTS"
"""Set by `tensormill run`: a folder in which each task notes its start and its end."""
FINAL_EXIT_CODES = (UsageError.exit_code, DataError.exit_code)
"""No retry can cure these."""

_TERMINATION_LOG = "/dev/termination-log"
_LONGEST_MESSAGE = 400
"""Argo copies a pod's message into the workflow object, whose size is limited."""


@dataclass(frozen=True)
class Ending:
    task: str
    exit_code: int
    message: str
    seconds: float = 0.0

    def tell_kubernetes(self) -> None:
        """Set the pod's termination message, which Argo and the Kubeflow UI show beside the task."""
        text = f"[{self.task}] exit {self.exit_code}: {self.message[:_LONGEST_MESSAGE]}"
        if os.path.isfile(_TERMINATION_LOG):
            with suppress(OSError):
                Path(_TERMINATION_LOG).write_text(text, errors="backslashreplace")

    @classmethod
    def in_pod_message(cls, text: str) -> Self | None:
        """What `tell_kubernetes` wrote, if it is in the text."""
        match = re.search(r"\[(.+?)\] exit (\d+): (.*)", text, re.DOTALL)
        return cls(match[1], int(match[2]), match[3]) if match else None


class Note:
    """One task's file in the folder of `tensormill run`. Without that folder, it does nothing."""

    def __init__(self, task: str) -> None:
        folder = os.environ.get(EVENTS)
        self._start = Path(folder, f"{uuid.uuid4().hex}.start") if folder else None
        if self._start:
            self._start.write_text(task)

    def end(self, ending: Ending) -> None:
        if self._start:
            draft = self._start.with_suffix(".draft")
            draft.write_text(json.dumps(asdict(ending)))
            draft.rename(draft.with_name(f"{time.time_ns()}-{draft.stem}.end"))
            self._start.unlink()


def noted_endings(folder: Path) -> dict[Path, Ending]:
    """The tasks that have ended so far, in that order."""
    return {path: Ending(**json.loads(path.read_text())) for path in sorted(folder.glob("*.end"))}


def noted_without_ending(folder: Path) -> list[str]:
    """The tasks that are running, or were killed."""
    return sorted(path.read_text() for path in folder.glob("*.start"))
