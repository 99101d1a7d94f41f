"""How many pods share a step's work."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from tensormill import storage
from tensormill.engine.job import AnyJob
from tensormill.engine.step import AnyStep
from tensormill.errors import UsageError

CHOICES = ("auto", "always", "never")
SHARE_BYTES = 1 << 30
SHARE_FILES = 10_000
"""One pod's share. It takes about as long as the pods that a fan-out adds take to start."""
_MOST_FOLDING = 32
_FOLDING_SHARE = 0.25
"""The pods that add up a pass, for each of its workers. More would only fill the workflow object."""


def checked(choice: Any) -> str:
    if choice not in CHOICES:
        raise UsageError(f"fan_out: it must be auto, always or never (got {choice!r}).")
    return str(choice)


def workers_for(inputs: Sequence[str], choice: str, workers: int) -> int:
    """How many workers to spread these inputs over. It is 0 if one pod is to do everything."""
    if choice == "never":
        return 0
    if choice == "always":
        return workers
    shares = _shares(inputs, enough=max(2, workers))
    return min(shares, workers) if shares > 1 else 0


def units_left(step: AnyStep, jobs: Sequence[AnyJob]) -> int:
    """The most unfinished units in any of the passes that can be spread."""
    spread = [each.name for each in step.passes if each.work_pod]
    return max((len(step.unfinished(name, step.units(name, jobs))) for name in spread), default=0)


def pods_per_worker(step: AnyStep) -> float:
    """The most pods that the step's pipeline starts for each of its `workers`."""
    passes = sum(1 for each in step.passes if each.work_pod)
    return passes + _FOLDING_SHARE * sum(1 for each in step.passes if each.fold)


def workers_to_fold(shares: int, workers: int) -> int:
    """It is 0 if the merge's own pod is to do the shares. A worker's pod does two at a time."""
    return min(math.ceil(shares / 2), math.ceil(workers * _FOLDING_SHARE), _MOST_FOLDING) if shares > 1 else 0


def parts(count: int) -> list[str]:
    return [f"{number}/{count}" for number in range(1, count + 1)]


def _shares(inputs: Sequence[str], enough: int) -> int:
    size, shares = 0, 0
    for count, entry in enumerate(_files(inputs), 1):
        size += entry.size
        shares = math.ceil(max(size / SHARE_BYTES, count / SHARE_FILES))
        if shares >= enough:
            break
    return shares


def _files(inputs: Sequence[str]) -> Iterator[storage.Entry]:
    for uri in inputs:
        store = storage.at(uri)
        if single := store.stat(uri):
            yield single
        else:
            yield from store.walk(uri)
