"""Joins the inputs' distributions, a band of dimensions at a time."""

import numpy as np

from tensormill.distributions import exports, merged_state
from tensormill.distributions.bands import Band
from tensormill.distributions.distribution import Distribution, Quantile
from tensormill.engine.step import Task
from tensormill.formats.dtypes import Array
from tensormill.steps.merge.parts import Part, average
from tensormill.steps.merge.plan import MergePlan
from tensormill.steps.merge.settings import MergeSettings

PASS = "combine"
_SAVED_STEPS = 2048
"""For each side of a dimension's bounds. That leaves a quantile's level open by less than 0.001."""
_HELD_STEPS = 1 << 15
"""The same, while many inputs are being joined."""


def work(task: Task[MergeSettings, MergePlan, Band]) -> None:
    plan, dims = task.job.plan, task.unit.dims
    parts = plan.parts(task.unit.feature)
    if len(parts) == 1:
        joined = saved = list(parts[0].feature.distributions(dims))
        histograms = parts[0].feature.histograms(dims)
    else:
        joined, histograms = _join(parts, dims, plan.layout.bins)
        saved = [values.thinned(_SAVED_STEPS) for values in joined]
    with task.saving() as result:
        result.put(merged_state.QUANTILES, _quantiles(parts, dims, joined, exports.needed_quantiles(plan.layout)))
        result.put("exact", np.array([values.is_exact for values in joined]))
        result.put("histograms", histograms)
        with result.nested(merged_state.STEPS) as piece:
            merged_state.save_steps(piece, saved)


def _quantiles(parts: list[Part], dims: range, joined: list[Distribution], levels: list[float]) -> Array:
    weighted = any(part.is_weighted for part in parts)
    bounds = np.array([values.quantile_bounds(levels, weighted=weighted) for values in joined])
    exact = np.array([values.is_exact for values in joined])
    stated = [part.feature.quantiles(dims) for part in parts]
    weights = [part.weight[dims.start : dims.stop] for part in parts]
    found = []
    for level, (low, high) in zip(levels, bounds.T, strict=True):
        is_stated = all(level in each for each in stated)
        if is_stated and len(parts) == 1:
            found.append(stated[0][level])
            continue
        guess = np.clip(low / 2 + high / 2, low, high)
        if is_stated:  # Where the inputs are alike, their average is much nearer than the middle of the bounds.
            usual = average([each[level].value for each in stated], weights)
            guess = np.where((low <= usual) & (usual <= high), usual, guess)
        found.append(Quantile(np.where(exact, low, guess), low, high))
    return np.array(found)


def _join(parts: list[Part], dims: range, bins: int) -> tuple[list[Distribution], Array]:
    """Each dimension's distribution and histogram."""
    band = slice(dims.start, dims.stop)
    lows = np.fmin.reduce([part.feature.low[band] for part in parts])
    highs = np.fmax.reduce([part.feature.high[band] for part in parts])
    joined = [Distribution.empty()] * len(dims)
    weights = np.zeros((len(dims), bins))
    for part in parts:
        for place, values in enumerate(part.feature.distributions(dims)):
            if values.total:
                scaled = values.scaled(part.factor)
                joined[place] = joined[place].thinned(_HELD_STEPS).joined(scaled)
                weights[place] += _weight_up_to_each_bin(scaled, lows[place], highs[place], bins)
    # In whole numbers that add up to each dimension's count, as in any other histogram.npy.
    counts = np.sum([part.feature.count[band] for part in parts], axis=0)
    totals = np.where(counts > 0, weights[:, -1], 1)
    ends = np.rint(weights * (counts / totals)[:, None]).astype(np.int64)
    return joined, np.diff(ends, prepend=0)


def _weight_up_to_each_bin(values: Distribution, low: float, high: float, bins: int) -> Array:
    if values.is_exact or low == high:
        with np.errstate(all="ignore"):
            positions = np.nan_to_num((values.low.values - low) * (bins / (high - low)))
        return np.cumsum(np.bincount(positions.clip(0, bins - 1).astype(np.int64), values.low.weights, bins))
    shares = np.arange(1, bins + 1) / bins
    edges = low * (1 - shares) + high * shares
    evenly_spread = np.interp(edges, values.high.values, values.high.ends)
    certain, possible = values.high.weight_up_to(edges), values.low.weight_up_to(edges)
    ends: Array = np.maximum.accumulate(np.fmin(np.fmax(evenly_spread, certain), possible))
    return ends
