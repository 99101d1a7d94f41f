"""The statistics step."""

from collections.abc import Sequence
from typing import Literal

from tensormill.engine.job import Types
from tensormill.engine.settings import Location
from tensormill.engine.step import Pass, Step
from tensormill.engine.units import Unit
from tensormill.engine.workers import call
from tensormill.files.documents import Json
from tensormill.steps.statistics import count, histogram, plan
from tensormill.steps.statistics.settings import QUANTILES, UNIT_SIZE, StatsSettings

STEP = Step(
    "statistics",
    Types(StatsSettings, Json, Unit),
    plan.draft,
    (Pass(count.STAGE, count.work, count.merge), Pass(histogram.STAGE, histogram.work, histogram.merge)),
)


def stats(
    inputs: Location | Sequence[Location],
    out: Location,
    *,
    key: str | None = None,
    pattern: str | None = None,
    axis: int = -1,
    quantiles: Sequence[float] | str = QUANTILES,
    bins: int = 4096,
    legacy_bins: bool = False,
    on_bad: Literal["fail", "skip"] = "fail",
    export: Sequence[str] | str = (),
    name: str | None = None,
    workers: int | None = None,
    unit_size: int = UNIT_SIZE,
    no_report: bool = False,
) -> str:
    """Write exact per-dimension statistics and histograms of tensor files. Returns the output's URI."""
    return call(STEP, locals())
