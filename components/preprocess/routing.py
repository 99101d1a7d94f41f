"""Chooses how each branch of `preprocess` runs: in one pod, or spread over many."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tensormill import storage
from tensormill.components import capacity, fan_out
from tensormill.components.preprocess import baselines
from tensormill.components.preprocess.branch_steps import BranchStep, inputs_of_branch, step_in, steps_of
from tensormill.components.preprocess.settings import PreprocessSettings
from tensormill.engine.step import manifests
from tensormill.errors import DataError, TensormillError, UsageError, explained
from tensormill.runs.branches import FOLDERS

_NEVER_SHARED = ("pooled", "drift")
"""The steps that have one worker in a spread branch."""


class Routes(NamedTuple):
    """One of a branch's routes is taken, or none if the branch has no input."""

    latents_in_one_pod: bool = False
    latents_spread: bool = False
    speech_in_one_pod: bool = False
    speech_on_one_gpu: bool = False
    speech_spread: bool = False
    index_in_one_pod: bool = False
    index_spread: bool = False
    latents_comparisons: Sequence[str] = ()
    speech_comparisons: Sequence[str] = ()
    """One item if the branch has a baseline, and otherwise none. A task can follow a loop, but not a condition."""


def choose(settings: PreprocessSettings, use_gpu: bool, choice: str, workers: int) -> Routes:
    """It refuses a run whose workers would not fit in the workflow object."""
    taken, spread = [], {}
    for branch in settings.branches:
        count = _workers_for(inputs_of_branch(settings, branch), choice, workers)
        wants_gpu = use_gpu and branch == "speech"
        left: Sequence[str] = FOLDERS[branch]
        if choice != "always" and (count or wants_gpu):
            left = _unfinished(steps_of(settings, use_gpu, branch))
        if count and left:
            taken.append(f"{branch}_spread")
            spread[branch] = count
        elif wants_gpu and "pooled" in left:
            taken.append(f"{branch}_on_one_gpu")
        else:
            taken.append(f"{branch}_in_one_pod")
    capacity.check_here("preprocess", max(spread.values(), default=0), pods_per_worker(spread))
    return Routes(
        **dict.fromkeys(taken, True),
        latents_comparisons=["latents"] if baselines.of_branch(settings, "latents") else [],
        speech_comparisons=["speech"] if baselines.of_branch(settings, "speech") else [],
    )


def pods_per_worker(branches: Iterable[str]) -> float:
    """The most pods that these branches start for each of their `workers`, when they are spread."""
    names = [name for branch in branches for name in FOLDERS[branch] if name not in _NEVER_SHARED]
    return sum(fan_out.pods_per_worker(step_in(name)) for name in names)


def _workers_for(inputs: Sequence[str], choice: str, workers: int) -> int:
    """A fault in one branch's input must not stop the others. That branch's own tasks will meet it, and report it."""
    try:
        with explained():
            return fan_out.workers_for(inputs, choice, workers)
    except (DataError, UsageError):
        return 0
    except TensormillError:
        return workers


def _unfinished(steps: Sequence[BranchStep]) -> list[str]:
    """The steps from the first that has work to spread. There are none if the branch is bound to fail before it."""
    steps = [each for each in steps if each.name not in ("drift", "mixture")]  # These read no data.
    for position, each in enumerate(steps):
        try:
            with explained():
                is_finished = _is_finished(each)
        except (DataError, UsageError):
            break
        except TensormillError:
            is_finished = False
        if not is_finished:
            return [later.name for later in steps[position:]]
    return []


def _is_finished(each: BranchStep) -> bool:
    runs = each.runs()
    if runs and not any(storage.at(each.folder).children(each.folder)):
        return False  # A first run is spared the listing that a plan takes.
    jobs = [job for settings in runs for job in each.step.plan(settings)]
    if not all(job.is_done() for job in jobs):
        return False
    each.step.judge(manifests(jobs))
    return True
