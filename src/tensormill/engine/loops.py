"""The loops of a step's pipeline, in order. The generator uses this too, and so it is not in `components`."""

from typing import NamedTuple

from tensormill.engine.pods import Pod
from tensormill.engine.step import AnyStep


class Loop(NamedTuple):
    name: str
    title: str
    pod: Pod
    is_fold: bool


def loops_after(step: AnyStep, pass_name: str) -> list[Loop]:
    """The loops that follow a pass's own."""
    found = []
    for each in step.passes:
        if each.work_pod:
            found.append(Loop(each.name, each.title or each.name, each.work_pod, is_fold=False))
        if each.fold:
            found.append(Loop(each.fold.name, each.fold.title, each.fold.pod, is_fold=True))
    return found[[loop.name for loop in found].index(pass_name) + 1 :]
