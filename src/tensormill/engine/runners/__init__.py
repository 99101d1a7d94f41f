"""The ways to run a step: on this machine's cores, or in a pod that has helper pods."""

import os
from collections.abc import Mapping
from typing import Any

from tensormill.engine import marks
from tensormill.engine.place import Place
from tensormill.engine.publish import OvertakenError
from tensormill.engine.runners.indexed_job import POD_VARIABLE
from tensormill.engine.runners.lead import LeadRunner
from tensormill.engine.runners.local import LocalRunner, Outcome, allowed_cores
from tensormill.engine.settings import Settings
from tensormill.engine.step import AnyStep
from tensormill.errors import TensormillError, UsageError, explain

__all__ = ["FAN_OUT", "LocalRunner", "Outcome", "allowed_cores", "call", "in_task", "run", "run_command"]

FAN_OUT = ("auto", "always", "never")


def in_task(workers: int, fan_out: str, most_processes: int | None = None) -> LocalRunner:
    """The runner for a pipeline's task. `workers` is the most pods, and each pod runs a process for each core."""
    if fan_out not in FAN_OUT:
        raise UsageError(f"fan_out: it must be auto, always or never (got {fan_out!r}).")
    if workers < 1:
        raise UsageError(f"workers: it must be at least 1 (got {workers!r}).")
    cores = cores_of_task()
    pod_name = os.environ.get(POD_VARIABLE) or os.environ.get("KFP_POD_NAME")
    if pod_name is None or fan_out == "never" or workers == 1:
        return LocalRunner(cores, most_processes, one_machine=True)
    return LeadRunner(cores, most_processes, pod_name, most_helpers=workers - 1, always=fan_out == "always")


def cores_of_task() -> int:
    return int(os.environ.get("TENSORMILL_WORKERS") or allowed_cores())


def run(step: AnyStep, settings: Settings, workers: int | None) -> Outcome:
    """Plan, then work and merge each pass."""
    with LocalRunner(workers, step.most_workers(settings), one_machine=True) as runner:
        return runner.finish(step, step.plan(settings))


def run_command(step: AnyStep, settings: Settings, workers: int | None) -> Outcome:
    """As `run`, for a command or a function: it applies the gate, and leaves a failure's message for `status`."""
    with LocalRunner(workers, step.most_workers(settings), one_machine=True) as runner:
        try:
            planned = step.plan(settings)
        except Exception as error:
            if not isinstance(error, UsageError) and _holds_work_of(step, settings.out):
                marks.record_failure(settings.out, step.name, explain(error))
            raise
        try:
            outcome = runner.finish(step, planned)
        except OvertakenError:
            raise
        except Exception as error:
            # In the job's own folder, so that machines that build one shard each keep their records apart.
            marks.record_failure(planned[0].folder, step.name, explain(error))
            raise
    step.judge(outcome.manifests)
    return outcome


def _holds_work_of(step: AnyStep, out: str) -> bool:
    """A command that is refused while it plans leaves nothing in any other folder."""
    try:
        return any(place.is_of(step.name) for place in Place.splits_in(out) or [Place(out)])
    except (TensormillError, OSError):
        return False


def call(step: AnyStep, options: Mapping[str, Any], workers: int | None) -> str:
    """Run a step from its Python function's arguments, and return the output's URI."""
    settings: Settings = step.settings.checked(**options)
    run_command(step, settings, workers)
    return settings.out
