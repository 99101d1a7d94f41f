"""One dimension's values, as far as finished statistics know them.

Counts in bins do not give the values, but they do enclose them. So a `Distribution` holds two sets of values: one in
which each is as low as it can be, and one in which each is as high. Whatever holds for both holds for the data.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tensormill.formats.dtypes import Array

EPSILON = float(np.finfo(np.float64).eps)
_TIE = 1e-11
"""Shares that differ by less than this may be equal but for the rounding of weights."""
_MOST_EXACT_VALUES = 1 << 18
"""More than all the 16-bit types hold together."""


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
        found: Array = self.values[np.minimum(steps, len(self.values) - 1)]
        return found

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
