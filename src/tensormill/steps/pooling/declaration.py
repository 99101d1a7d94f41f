"""The pooling step: its types, its passes and its Python function."""

from collections.abc import Sequence
from typing import Literal

from tensormill.engine.job import Types
from tensormill.engine.settings import Location
from tensormill.engine.step import Pass, Step
from tensormill.engine.units import Unit
from tensormill.engine.workers import call
from tensormill.files.documents import Json
from tensormill.steps.pooling import plan, step
from tensormill.steps.pooling.settings import UNIT_SIZE, PoolSettings

STEP = Step(
    "pooling",
    Types(PoolSettings, Json, Unit),
    plan.draft,
    (Pass(step.STAGE, step.work, step.merge),),
    most_workers=step.most_workers,
)


def pool(
    input: Location,
    out: Location,
    *,
    split: Sequence[str] | str = "train",
    subsample_rate: float | None = None,
    remove_extra: bool = False,
    windows: Literal["uniform", "adaptive"] = "uniform",
    cluster_dir: Location | None = None,
    reduce: Literal["mean", "max"] = "mean",
    device: Literal["auto", "cpu", "cuda"] = "auto",
    workers: int | None = None,
    unit_size: int = UNIT_SIZE,
    no_report: bool = False,
) -> str:
    """Shorten speech features in fairseq's layout. Returns the output's URI."""
    return call(STEP, locals())
