"""What each part of finished statistics says about where a dimension's values lie.

Pattern counts are sharp near zero and ignore outliers. The linear histogram is sharp for a narrow range far from zero.
Each encloses the n-th value for every n, so `narrowest` can take the best of them.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from tensormill.distributions.distribution import EPSILON, Distribution, Quantile, Staircase
from tensormill.formats.dtypes import Array

_FLOAT32 = np.finfo(np.float32)
_LEGACY_RANGE = np.float32(1e-12)
"""The narrowest range that `--legacy-bins` divides."""


def of_values(values: Array, counts: Array) -> Distribution:
    """For types of 16 bits or fewer, whose patterns are the values. They must ascend."""
    return Distribution.exact(Staircase.of(values.astype(np.float64), np.cumsum(counts, dtype=np.float64)))


def of_buckets(buckets: Array, counts: Array, *, rounded: bool) -> Distribution:
    """A bucket is the top half of a float32 pattern. They must ascend by value."""
    first = buckets.astype(np.uint32) << 16
    inner, outer = first.view(np.float32), (first | 0xFFFF).view(np.float32)
    nearest, farthest = abs(inner).astype(np.float64), abs(outer).astype(np.float64)
    if rounded:
        # A value halfway between two buckets goes to the outer one, whose first pattern is even.
        with np.errstate(over="ignore"):
            nearest = (nearest + np.nextafter(abs(inner), np.float32(0))) / 2
            halfway = (farthest + np.nextafter(abs(outer), np.float32(np.inf))) / 2
        farthest = np.nextafter(halfway, 0)
    is_negative = np.signbit(inner)
    return _of_cells(np.where(is_negative, -farthest, nearest), np.where(is_negative, -nearest, farthest), counts)


def of_histogram(counts: Array, minimum: float, maximum: float, *, legacy: bool, rounded: bool) -> Distribution:
    """A value's bin was `(value - origin) * scale`, cut to a whole number. With `legacy`, that was in float32."""
    bins = np.flatnonzero(counts)
    with np.errstate(all="ignore"):
        if legacy:
            origin = float(np.float32(minimum))
            scale = float(np.float32(len(counts) - 1) / max(np.float32(maximum) - np.float32(minimum), _LEGACY_RANGE))
        else:
            origin, scale = minimum, float(len(counts) / (np.float64(maximum) - minimum))
    if not (np.isfinite(origin) and 0 < scale < np.inf):
        return _of_cells(np.array([-np.inf]), np.array([np.inf]), counts.sum(keepdims=True))
    # The subtraction and the product were both rounded, which can carry a value over an edge.
    error = 4 * (float(_FLOAT32.eps) if legacy else EPSILON)
    with np.errstate(over="ignore"):
        low = np.nextafter(origin + bins / scale * (1 - error), -np.inf)
        high = np.nextafter(origin + (bins + 1) / scale * (1 + error), np.inf)
    low[bins == 0], high[bins == len(counts) - 1] = -np.inf, np.inf
    if legacy or not rounded:  # What was binned was a float32, and a narrow bin holds only one of those.
        low, high = _float32_above(low), -_float32_above(-high)
    if legacy and rounded:
        low, high = _next_float32(low, -np.inf), _next_float32(high, np.inf)
    return _of_cells(low, high, counts[bins])


def rounded_quantile(values: Array) -> Quantile:
    """Release 0.1.0 took the quantiles of wider types after rounding to float32."""
    return Quantile(values, _next_float32(values, -np.inf), _next_float32(values, np.inf))


def of_quantiles(count: int, minimum: float, maximum: float, bounds: Mapping[float, Sequence[float]]) -> Distribution:
    """A quantile lies between two neighbours in the sorted data. `bounds` has each level's low and high."""
    levels = sorted(bounds)
    positions = (count - 1) * np.array([0.0, *levels, 1.0])
    known = np.array([(minimum, minimum), *(bounds[level] for level in levels), (maximum, maximum)])
    lows, highs = known.clip(minimum, maximum).T
    # Each low holds from its rank on, and each high up to its rank.
    return Distribution(Staircase(lows, np.append(np.ceil(positions[1:]), count)), Staircase(highs, positions // 1 + 1))


def narrowest(enclosures: Sequence[Distribution]) -> Distribution:
    """All of them must describe the same values, without weights."""
    low = _combined([each.low for each in enclosures], np.maximum)
    high = _combined([each.high for each in enclosures], np.minimum)
    if np.array_equal(low.values, high.values) and np.array_equal(low.ends, high.ends):
        return Distribution.exact(low)
    return Distribution(low, high)


def _combined(sides: Sequence[Staircase], choose: np.ufunc) -> Staircase:
    ends = np.sort(np.concatenate([side.ends for side in sides]), kind="stable")  # This sort merges sorted runs.
    ends = ends[ends > 0]
    return Staircase.of(choose.reduce([side.at_ranks(ends - 1) for side in sides]), ends)


def _of_cells(low: Array, high: Array, counts: Array) -> Distribution:
    ends = np.cumsum(counts, dtype=np.float64)
    return Distribution(Staircase(low, ends), Staircase(high, ends))


def _float32_above(values: Array) -> Array:
    """The lowest float32 that is at least each value."""
    with np.errstate(over="ignore"):
        nearest = values.astype(np.float32)
        return np.where(nearest < values, np.nextafter(nearest, np.float32(np.inf)), nearest).astype(np.float64)


def _next_float32(values: Array, towards: float) -> Array:
    with np.errstate(over="ignore"):
        stepped: Array = np.nextafter(values.astype(np.float32), np.float32(towards)).astype(np.float64)
    # Larger values than float32 holds were counted as its largest.
    return np.where(np.sign(towards) * values >= _FLOAT32.max, towards, stepped)
