"""How far each dimension lies from the baseline, and how far chance alone may put it."""

from dataclasses import dataclass

import numpy as np

from tensormill.distributions.bands import Band
from tensormill.distributions.distribution import Distribution, Quantile
from tensormill.distributions.stats_folder import Feature
from tensormill.engine.step import Task
from tensormill.formats.dtypes import Array
from tensormill.steps.drift import strays
from tensormill.steps.drift.plan import DriftJob, DriftPlan
from tensormill.steps.drift.settings import DriftSettings
from tensormill.steps.drift.strays import Strays

PASS = "compare"
FALSE_ALARMS = 0.01
"""About how often chance may carry any one of all the dimensions over its limit."""
_NEGLIGIBLE = 0.01
"""Of the baseline's range from q01 to q99."""


@dataclass(frozen=True)
class Dimension:
    """One dimension against the baseline."""

    checked: Feature
    baseline: Feature
    index: int
    distance: float
    """The least that it can be, so that binning raises no alarm."""
    distance_at_most: float
    notable_distance_at_most: float
    """The same, but for what negligible differences add. A much repeated value leaves those open within its bin."""
    outside: float
    limit: float
    shift: float
    strays: Strays | None
    """The first kind of which there are too many."""

    @property
    def has_drifted(self) -> bool:
        return self.distance > self.limit or self.strays is not None

    @property
    def feature(self) -> str:
        return self.checked.name

    @property
    def name(self) -> str | None:
        names = self.checked.names or self.baseline.names
        return names[self.index] if names else None

    @property
    def title(self) -> str:
        title = f"dimension {self.index} ({self.name})" if self.name else f"dimension {self.index}"
        return f"{self.feature}, {title}" if self.checked.has_name else title


def work(task: Task[DriftSettings, DriftPlan, Band]) -> None:
    checked, baseline = task.job.plan.features(task.unit.feature)
    dims = task.unit.dims
    pairs = zip(checked.distributions(dims), baseline.distributions(dims), strict=True)
    stated = baseline.quantiles(dims)
    rows = [
        _measures(now, before, *_usual_range(before, stated, place, weighted=baseline.is_weighted))
        for place, (now, before) in enumerate(pairs)
    ]
    with task.saving() as result:
        result.put("measures", np.array(rows))


def _measures(now: Distribution, before: Distribution, q01: float, q99: float) -> list[float]:
    """The first four figures of a `Dimension`, and then the shares of its strays."""
    if not (now.total and before.total):
        distance = 1.0 if now.total or before.total else 0.0  # One of them has no finite value, or neither has.
        return [distance, distance, distance, np.nan, 0, 0, 0]
    return [
        now.least_distance(before),
        now.greatest_distance(before),
        now.greatest_distance(before, margin=q99 * _NEGLIGIBLE - q01 * _NEGLIGIBLE),
        now.share_outside(q01, q99),
        *strays.shares(now, before, q01, q99),
    ]


def _usual_range(
    values: Distribution, stated: dict[float, Quantile], place: int, *, weighted: bool
) -> tuple[float, float]:
    """The lowest that the baseline's q01 can be, and the highest that its q99 can be."""
    (low, _), (_, high) = values.quantile_bounds([0.01, 0.99], weighted=weighted)
    if 0.01 in stated and 0.99 in stated:
        return max(low, stated[0.01].low[place]), min(high, stated[0.99].high[place])
    return low, high


def dimensions(job: DriftJob) -> list[Dimension]:
    """Those of every feature, in order."""
    measures = [row for table in job.results(PASS, lambda result: result.get("measures")) for row in table.tolist()]
    compared: list[Dimension] = []
    max_distance, risk = job.settings.max_distance, FALSE_ALARMS / max(1, len(measures))
    for pair in range(len(job.plan.pairs)):
        checked, baseline = job.plan.features(pair)
        sizes, baseline_sizes = _sample_size(checked), _sample_size(baseline)
        limits = max_distance + _chance(sizes, baseline_sizes, len(measures))
        shifts = _shift(checked, baseline)
        for dim in range(checked.dims):
            least, most, notable, outside, far, far_before, beyond = measures[len(compared)]
            non_finite = (float(1 - feature.count[dim] / feature.rows) for feature in (checked, baseline))
            finite_rows = float(sizes[dim]), float(baseline_sizes[dim])
            candidates = [
                (Strays("non-finite", *non_finite), (checked.rows, baseline.rows)),
                (Strays("far", far, far_before), finite_rows),
                (Strays("beyond", beyond, 0), finite_rows),
            ]
            excess = next((kind for kind, rows in candidates if kind.are_too_many(max_distance, *rows, risk)), None)
            limit, shift = float(limits[dim]), float(shifts[dim])
            compared.append(Dimension(checked, baseline, dim, least, most, notable, outside, limit, shift, excess))
    return compared


def _sample_size(feature: Feature) -> Array:
    """Where there is no finite value, every row bears witness to that."""
    return np.where(feature.count > 0, feature.effective_count, feature.rows)


def _chance(first: Array, second: Array, dims: int) -> Array:
    """The critical value of the two-sample test, with `FALSE_ALARMS` shared out among all `dims` dimensions."""
    distance: Array = np.sqrt(np.log(2 * dims / FALSE_ALARMS) / 2 * (1 / first + 1 / second))
    return distance


def _shift(checked: Feature, baseline: Feature) -> Array:
    """It is infinite, and so null in JSON, where the mean has left a constant baseline."""
    with np.errstate(all="ignore"):
        gap = checked.mean - baseline.mean
        return np.where(gap == 0, 0, gap / baseline.std)
