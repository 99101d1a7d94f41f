"""How a run and its steps stand."""

from dataclasses import dataclass, field
from typing import Literal

from tensormill.formats.manifest import Manifest

State = Literal["done", "failed", "unfinished"]

RUNNING_OR_KILLED = "It is still running, or it was killed: storage cannot tell which."


@dataclass(frozen=True)
class Units:
    """Of one pass."""

    finished: int
    total: int


@dataclass(frozen=True)
class StepStatus:
    """One step's folder. Pooling's splits, an index's shards and the packed roots each count as one step."""

    folder: str
    step: str | None
    state: State
    message: str = ""
    started: bool = True
    passes: dict[str, Units] = field(default_factory=dict)
    """Empty where the number of units is not known."""
    exit_code: int | None = None
    """Of a failure."""
    run: str | None = None
    manifests: list[Manifest] = field(default_factory=list)
    """Those that this run wrote, or found up to date."""
    earlier: list[Manifest] = field(default_factory=list)
    """Those of an earlier run, which this one has neither confirmed nor replaced."""


@dataclass(frozen=True)
class RunStatus:
    state: State
    message: str
    steps: list[StepStatus]
    run: str | None = None
    leftovers: list[StepStatus] = field(default_factory=list)
    """What earlier runs wrote to folders that this one does not use."""


def worst(steps: list[StepStatus]) -> State:
    states = {step.state for step in steps}
    if "failed" in states:
        return "failed"
    return "unfinished" if "unfinished" in states else "done"
