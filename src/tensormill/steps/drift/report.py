"""The drift report."""

import math
from dataclasses import replace

import numpy as np

from tensormill.distributions.distribution import Distribution
from tensormill.formats.dtypes import Array
from tensormill.reports import charts
from tensormill.reports.page import MAX_ROWS, Chart, Page, Section, Table, Tone
from tensormill.steps.drift.evidence import Counted
from tensormill.steps.drift.measure import Dimension
from tensormill.steps.drift.plan import RESULT, DriftJob

_DRAWN = 9
_TAIL = 0.002
"""The share at each end that a chart leaves out, so that an outlier does not squeeze the rest into one bar."""
_COLUMNS = [
    "dimension",
    "verdict",
    "old mean",
    "new mean",
    "distance",
    "limit",
    "outside q01 to q99",
    "shift in deviations",
]


def page(job: DriftJob, dimensions: list[Dimension], summary: str, warnings: list[str], *, ok: bool) -> Page:
    """The `dimensions` come worst first."""
    plan = job.plan
    tone: Tone = "warning" if warnings else "good"
    figures = {
        "Dimensions": len(dimensions),
        "Drifted": sum(dimension.has_drifted for dimension in dimensions),
    }
    if dimensions:
        checked, baseline = dimensions[0].checked, dimensions[0].baseline
        figures |= _sizes(checked, " added" if checked.earlier else "") | _sizes(baseline, " in the baseline")
    drawn = [dimension for dimension in dimensions if not math.isnan(dimension.outside)][:_DRAWN]
    table = Table(_COLUMNS, [_row(dimension) for dimension in dimensions[:MAX_ROWS]], len(dimensions), RESULT)
    explanation = (
        "The distance is the largest gap between the two cumulative distributions. Its limit is the maximum distance, "
        f"{job.settings.max_distance:g}, widened by what chance explains with this many rows and dimensions. "
        "Where the baseline shows that a sample's rows move together, as an episode's do, the samples count instead."
    )
    sections = [
        Section("Differences from the baseline's features", notes=plan.mismatches),
        Section("Warnings", notes=warnings),
        Section("The worst dimensions", charts=[_overlay(dimension) for dimension in drawn]),
        Section("Distances", explanation, table=table),
    ]
    subject = f"{plan.checked.uri} against the baseline {plan.baseline.uri}"
    return Page("Drift", subject, summary, tone if ok else "bad", figures, sections)


def _sizes(side: Counted, where: str) -> dict[str, int]:
    samples = "Episodes" if side.feature.sample == "episode" else "Samples"
    return {f"Rows{where}": side.rows} | ({f"{samples}{where}": side.samples} if side.samples else {})


def _row(dimension: Dimension) -> list[str | float]:
    return [
        dimension.title,
        _verdict(dimension),
        *dimension.shown_means,
        round(dimension.distance, 3),
        round(dimension.limit, 3),
        "none" if math.isnan(dimension.outside) else f"{dimension.outside:.1%}",
        _shift(dimension),
    ]


def _verdict(dimension: Dimension) -> str:
    if dimension.strays and dimension.distance <= dimension.limit:
        return f"drifted: {dimension.strays}"
    return "drifted" if dimension.has_drifted else "passed"


def _shift(dimension: Dimension) -> str | float:
    if math.isinf(dimension.shift):
        before, now = dimension.means
        return f"from the constant {before:.6g} to {now:.6g}"
    return "no finite values" if math.isnan(dimension.shift) else round(dimension.shift, 2)


def _overlay(dimension: Dimension) -> Chart:
    sides = {
        "baseline": _distribution(dimension.baseline, dimension.index),
        "added" if dimension.checked.earlier else "checked": _distribution(dimension.checked, dimension.index),
    }
    edges = _edges(list(sides.values()))
    series = {label: (_counts(values, edges), edges) for label, values in sides.items()}
    before, now = dimension.shown_means
    chart = charts.histograms(f"{dimension.title}: distance {dimension.distance:.3f}, mean {before} → {now}", series)
    return replace(chart, alarm="Drifted" if dimension.has_drifted else "")


def _distribution(side: Counted, dim: int) -> Distribution:
    return next(side.distributions(range(dim, dim + 1)))


def _edges(sides: list[Distribution]) -> Array:
    bounds = [side.quantile_bounds([_TAIL, 1 - _TAIL], weighted=True) for side in sides]
    low, high = min(lows[0] for lows, _ in bounds), max(highs[1] for _, highs in bounds)
    if low == high:
        margin = abs(low) / 100 or 1
        low, high = low - margin, high + margin
    bins = int(np.clip(2 * math.sqrt(min(side.total for side in sides)), 15, 63))
    shares = np.linspace(0, 1, bins + 1)
    edges: Array = np.unique(low * (1 - shares) + high * shares)
    return edges


def _counts(values: Distribution, edges: Array) -> Array:
    lows, highs = (np.histogram(side.values, edges, weights=side.weights)[0] for side in (values.low, values.high))
    counts: Array = (lows + highs) / 2
    return counts
