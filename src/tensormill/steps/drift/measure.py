"""How far each dimension lies from the baseline, and how far chance alone may put it."""

import math
from dataclasses import dataclass

import numpy as np

from tensormill.distributions.bands import Band
from tensormill.distributions.distribution import Distribution, Quantile
from tensormill.engine.step import Task
from tensormill.formats.dtypes import Array
from tensormill.reports.page import digits_for
from tensormill.steps.drift import evidence, strays
from tensormill.steps.drift.evidence import Counted
from tensormill.steps.drift.plan import DriftJob, DriftPlan
from tensormill.steps.drift.settings import DriftSettings
from tensormill.steps.drift.strays import Strays

PASS = "compare"
FALSE_ALARMS = 0.01
"""About how often chance may carry any one of all the dimensions over its limit."""
APART = 0.97
"""The distance of two distributions that hardly overlap."""
_NEGLIGIBLE = 0.01
"""Of the baseline's range from q01 to q99."""


@dataclass(frozen=True)
class Dimension:
    """One dimension against the baseline."""

    checked: Counted
    baseline: Counted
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
        return self.checked.feature.name

    @property
    def name(self) -> str | None:
        names = self.checked.feature.names or self.baseline.feature.names
        return names[self.index] if names else None

    @property
    def title(self) -> str:
        title = f"dimension {self.index} ({self.name})" if self.name else f"dimension {self.index}"
        return f"{self.feature}, {title}" if self.checked.feature.has_name else title

    @property
    def means(self) -> tuple[float, float]:
        """The baseline's, and that of what was judged."""
        return float(self.baseline.mean[self.index]), float(self.checked.mean[self.index])

    @property
    def shown_means(self) -> list[str]:
        """With the digits that tell them apart."""
        before, now = self.means
        digits = digits_for(before, abs(now - before) + self.baseline.feature.std[self.index]) - 1
        return ["none" if math.isnan(mean) else f"{mean:.{digits}g}" for mean in self.means]


def work(task: Task[DriftSettings, DriftPlan, Band]) -> None:
    checked, baseline = task.job.plan.sides(task.unit.feature)
    dims = task.unit.dims
    pairs = zip(checked.distributions(dims), baseline.distributions(dims), strict=True)
    stated = baseline.feature.quantiles(dims)
    rows = [
        _measures(now, before, *_usual_range(before, stated, place, weighted=baseline.feature.is_weighted))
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
    sides = [job.plan.sides(pair) for pair in range(len(job.plan.pairs))]
    shared_variance = evidence.shared_variance([baseline.feature for _, baseline in sides], risk)
    for (checked, baseline), shared in zip(sides, shared_variance, strict=True):
        by_rows = _chance(1 / checked.distinct_rows + 1 / baseline.distinct_rows, risk)
        by_samples = _chance(checked.per_sample(shared) + baseline.per_sample(shared), risk)
        limits, shifts = np.hypot(max_distance + by_rows, by_samples), _shift(checked, baseline)
        rows = np.column_stack([checked.distinct_rows, baseline.distinct_rows]).tolist()
        independent = np.column_stack([checked.independent_rows(shared), baseline.independent_rows(shared)]).tolist()
        for dim in range(checked.feature.dims):
            least, most, notable, outside, far, far_before, beyond = measures[len(compared)]
            non_finite = (float(1 - side.count[dim] / side.rows) for side in (checked, baseline))
            candidates: list[tuple[Strays, list[float]]] = [
                (Strays("non-finite", *non_finite), [checked.rows, baseline.rows]),
                (Strays("far", far, far_before), independent[dim]),
                # One sample is evidence enough if it lies far out, where the baseline has never been.
                (Strays("far", min(far, beyond), far_before), rows[dim]),
                (Strays("beyond", beyond, 0), independent[dim]),
            ]
            excess = next((kind for kind, sizes in candidates if kind.are_too_many(max_distance, sizes, risk)), None)
            limit, shift = float(limits[dim]), float(shifts[dim])
            if max_distance < APART < limit and _chance_of_lying_apart(*sorted(independent[dim])) < risk:
                limit = APART
            compared.append(Dimension(checked, baseline, dim, least, most, notable, outside, limit, shift, excess))
    return compared


def _chance(inverse_sizes: Array, risk: float) -> Array:
    """The critical value of the two-sample test, given one over each side's size, added up."""
    distance: Array = np.sqrt(np.log(2 / risk) / 2 * inverse_sizes)
    return distance


def _chance_of_lying_apart(few: float, many: float) -> float:
    """That a few values all lie at one end of many like them. There, `_chance` is far too wary."""

    def log_of_orders(others: float) -> float:
        return math.lgamma(few + others + 1) - math.lgamma(others + 1)

    return 2 * math.exp(log_of_orders((1 - APART) * many) - log_of_orders(many))


def _shift(checked: Counted, baseline: Counted) -> Array:
    """It is infinite, and so null in JSON, where the mean has left a constant baseline."""
    with np.errstate(all="ignore"):
        gap = checked.mean - baseline.mean
        return np.where(gap == 0, 0, gap / baseline.feature.std)
