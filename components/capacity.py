"""Whether a run fits in its workflow object, in which Argo keeps the spec and a record of every pod."""

import os
from collections.abc import Mapping
from dataclasses import dataclass

from tensormill.components import adapter, kfp_private
from tensormill.components.endings import EVENTS
from tensormill.errors import UsageError

LIMIT_VARIABLE = "TENSORMILL_WORKFLOW_BYTES"
_LIMIT = 1 << 20


@dataclass(frozen=True)
class Costs:
    """Bytes of a workflow object, once Argo has compressed its records."""

    step: int
    """A step's pipeline without its workers."""
    preprocess: int
    """The same for `preprocess`, with every branch spread."""
    worker: int
    """One worker of one pass, with the drivers that KFP starts for it."""


# Measured with a few entries in the cluster file, and rounded up. A pod adds 1,350 bytes on KFP and 330 on Argo.
KUBEFLOW = Costs(step=130_000, preprocess=510_000, worker=4_500)
ARGO = Costs(step=70_000, preprocess=275_000, worker=400)


def here() -> Costs | None:
    """The costs where this task runs, or None if there is no workflow object."""
    if EVENTS in os.environ:
        return None
    if adapter.VARIABLE in os.environ:
        return ARGO
    return KUBEFLOW if kfp_private.is_under_launcher() else None


def check(costs: Costs, pipeline: str, workers: int, pods: float, environment: Mapping[str, str]) -> None:
    """Refuse a run that starts `pods` for each of its `workers`, if it cannot fit."""
    limit = _limit(environment)
    start = costs.preprocess if pipeline == "preprocess" else costs.step
    size = start + round(workers * pods * costs.worker)
    if size <= limit or not workers * pods:
        return
    most = max(1, int((limit - start) / (pods * costs.worker)))
    apart = "Or give each branch a run of its own. " if pipeline == "preprocess" else ""
    raise UsageError(
        f"workers: with {workers:,}, the run's workflow object would grow to about {size:,} bytes, and Argo fails a "
        f"run at {limit:,}. Lower workers to {most:,}, and give each more CPUs under `resources` in the cluster file. "
        f"{apart}If your Argo keeps its node status in a database, raise {LIMIT_VARIABLE} under `env` there."
    )


def check_here(pipeline: str, workers: int, pods: float) -> None:
    if costs := here():
        check(costs, pipeline, workers, pods, os.environ)


def _limit(environment: Mapping[str, str]) -> int:
    text = environment.get(LIMIT_VARIABLE, str(_LIMIT)).strip()
    if not text.isdecimal():
        raise UsageError(f"{LIMIT_VARIABLE}: it must be a whole number of bytes (got {text!r}).")
    return int(text)
