"""One dimension's values, as far as finished statistics know them.

Counts in bins do not give the values, but they do enclose them. So a `Distribution` holds two sets of values: one in
which each is as low as it can be, and one in which each is as high. Whatever holds for both holds for the data.

The `of_*` functions make one from each part of the statistics. Pattern counts are sharp near zero and ignore outliers.
The linear histogram is sharp for a narrow range far from zero. Each encloses the n-th value for every n, so
`narrowest` can take the best of them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tensormill.formats.dtypes import Array

EPSILON = float(np.finfo(np.float64).eps)
_TIE = 1e-11
"""Shares that differ by less than this may be equal but for the rounding of weights."""
_MOST_EXACT_VALUES = 1 << 18
"""More than all the 16-bit types hold together."""
_FLOAT32 = np.finfo(np.float32)
_LEGACY_RANGE = np.float32(1e-12)
"""The narrowest range that `--legacy-bins` divides."""


class Quantile(NamedTuple):
    """One level in some dimensions: the stated value, and bounds that are certain to enclose the true one."""

    value: Array
    low: Array
    high: Array


@dataclass(frozen=True)
class Staircase:
    """Ascending values, each with the weight of all values up to it. Without weights, that is their number."""

    values: Array
    ends: Array

    @classmethod
    def of(cls, values: Array, ends: Array) -> "Staircase":
        """Makes one step of equal values."""
        is_last = np.ones(len(values), bool)
        is_last[:-1] = values[1:] != values[:-1]
        return cls(values[is_last], ends[is_last])

    @property
    def total(self) -> float:
        return float(self.ends[-1]) if len(self.ends) else 0.0

    @property
    def weights(self) -> Array:
        return np.diff(self.ends, prepend=0)

    def at_ranks(self, ranks: Array) -> Array:
        """The values at these places in the sorted data, counted from 0."""
        steps = np.searchsorted(self.ends, ranks, side="right")
        values: Array = self.values[np.minimum(steps, len(self.values) - 1)]
        return values

    def share_up_to(self, limits: Array | float) -> Array:
        return self.weight_up_to(limits) / self.total

    def weight_up_to(self, limits: Array | float) -> Array:
        weights: Array = np.append(0, self.ends)[np.searchsorted(self.values, limits, side="right")]
        return weights

    def scaled(self, factor: float) -> "Staircase":
        return Staircase(self.values, self.ends * factor)

    def joined(self, other: "Staircase") -> "Staircase":
        values = np.concatenate([self.values, other.values])
        weights = np.concatenate([self.weights, other.weights])
        order = np.argsort(values, kind="stable")
        return Staircase.of(values[order], np.cumsum(weights[order]))

    def landmarks(self, count: int) -> Array:
        """About `count` steps that span the weight. They lie closer in the tails, where the usual quantiles are."""
        shares = (1 - np.cos(np.linspace(0, np.pi, count))) / 2
        steps = np.searchsorted(self.ends, shares * self.total)
        return np.unique(np.append(steps, len(self.ends) - 1))


@dataclass(frozen=True)
class Distribution:
    low: Staircase
    high: Staircase
    """The same object as `low` where the values are known exactly."""

    @classmethod
    def exact(cls, values: Staircase) -> "Distribution":
        return cls(values, values)

    @classmethod
    def empty(cls) -> "Distribution":
        return cls.exact(Staircase(np.zeros(0), np.zeros(0)))

    @property
    def is_exact(self) -> bool:
        return self.low is self.high

    @property
    def total(self) -> float:
        return self.low.total

    def scaled(self, factor: float) -> "Distribution":
        if self.is_exact:
            return Distribution.exact(self.low.scaled(factor))
        return Distribution(self.low.scaled(factor), self.high.scaled(factor))

    def joined(self, other: "Distribution") -> "Distribution":
        if not self.total:
            return other
        if self.is_exact and other.is_exact:
            return Distribution.exact(self.low.joined(other.low))
        return Distribution(self.low.joined(other.low), self.high.joined(other.high))

    def without(self, part: "Distribution") -> "Distribution":
        """The values that are left when a `part` of them is taken away. Neither may have weights."""
        total = self.total - part.total
        values = np.unique(np.concatenate([side.values for side in (self.low, self.high, part.low, part.high)]))

        def rising(ends: Array) -> Staircase:
            ends = ends.clip(0, total)
            rises = np.diff(ends, prepend=0) > 0
            return Staircase(values[rises], ends[rises])

        most = self.low.weight_up_to(values) - part.high.weight_up_to(values)
        low = rising(np.minimum.accumulate(most[::-1])[::-1])
        if self.is_exact and part.is_exact:
            return Distribution.exact(low)
        least = self.high.weight_up_to(values) - part.low.weight_up_to(values)
        return Distribution(low, rising(np.maximum.accumulate(least)))

    def thinned(self, steps: int) -> "Distribution":
        """With about `steps` steps on each side. A dropped value moves outward, so the data stays enclosed."""
        low, high = self.low, self.high
        if self.is_exact and len(low.values) <= _MOST_EXACT_VALUES:
            return self
        if len(low.values) > steps:
            kept = low.landmarks(steps)
            low = Staircase(low.values[kept], np.append(low.ends[kept[1:] - 1], low.total))
        if len(high.values) > steps:
            kept = high.landmarks(steps)
            high = Staircase(high.values[kept], high.ends[kept])
        return Distribution(low, high)

    def quantile_bounds(self, levels: Sequence[float], *, weighted: bool) -> tuple[Array, Array]:
        """What encloses numpy's quantiles: by its method `linear`, or with weights by `inverted_cdf`."""
        shares = np.asarray(levels, float)
        if not self.total:
            return np.full(len(shares), np.nan), np.full(len(shares), np.nan)
        if weighted:
            return self.low.at_ranks((shares - _TIE) * self.total), self.high.at_ranks((shares + _TIE) * self.total)
        position = (self.total - 1) * shares
        below = np.floor(position)
        fraction = position - below
        ranks = np.stack([below, np.where(fraction > 0, below + 1, below)])
        lows, highs = self.low.at_ranks(ranks), self.high.at_ranks(ranks)
        # Rounding may reverse the order of two interpolations, unless they are between the same values.
        is_known = (lows == highs).all(axis=0)
        slack = np.where(is_known, 0, 4 * EPSILON * np.maximum(abs(lows[0]), abs(highs[1])))
        with np.errstate(all="ignore"):
            low = np.fmax(_interpolated(lows, fraction) - slack, lows[0])
            high = np.fmin(_interpolated(highs, fraction) + slack, highs[1])
        return low, high

    def least_distance(self, other: "Distribution") -> float:
        """The least that the Kolmogorov-Smirnov distance between the two can be."""
        return max(_lead(self.high, other.low), _lead(other.high, self.low))

    def greatest_distance(self, other: "Distribution", margin: float = 0) -> float:
        """The most that it can be, if values that lie within `margin` of each other count as equal."""
        return max(_lead(self.low, other.high, margin), _lead(other.low, self.high, margin))

    def share_outside(self, low: float, high: float) -> float:
        """The share that is certain to lie below `low` or above `high`."""
        below = self.high.share_up_to(np.nextafter(low, -np.inf))
        return float(below + (1 - self.low.share_up_to(high)))


def _interpolated(pairs: Array, fraction: Array) -> Array:
    """As numpy does it, operation for operation. It is NaN where the gap overflows."""
    below, above = pairs
    gap = above - below
    between = np.where(fraction >= 0.5, above - gap * (1 - fraction), below + gap * fraction)
    return np.where(np.isfinite(gap), between, np.nan)


def _lead(first: Staircase, second: Staircase, margin: float = 0) -> float:
    """The most by which the first's share up to any value exceeds the second's."""
    with np.errstate(over="ignore"):
        return float(np.max(first.ends / first.total - second.share_up_to(first.values + margin), initial=0))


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
    low = _combined([enclosure.low for enclosure in enclosures], np.maximum)
    high = _combined([enclosure.high for enclosure in enclosures], np.minimum)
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
