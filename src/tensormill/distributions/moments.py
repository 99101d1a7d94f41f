"""Counts, extremes, mean and deviation, in a form that merges without cancellation."""

from typing import Self

import numpy as np

from tensormill.formats.dtypes import Array


class Moments:
    """One float64 row each for count, NaNs, Infs, min, max, mean, summed squared deviations and the mean's rest.

    The rest is what rounding took from the mean. Without it, parts of data far from zero would merge inexactly.
    """

    def __init__(self, table: Array) -> None:
        self.table = table
        self.count, self.nan, self.inf, self.low, self.high, self.mean, self.m2, self.rest = table

    @classmethod
    def empty(cls, dims: int) -> Self:
        moments = cls(np.zeros((8, dims)))
        moments.low[:], moments.high[:] = np.inf, -np.inf
        return moments

    def merge(self, other: "Moments") -> None:
        with np.errstate(all="ignore"):
            share = other.count / np.where(other.count > 0, self.count + other.count, 1)
            gap = (other.mean - self.mean) + (other.rest - self.rest)
            self.m2 += other.m2 + gap * (self.count * share) * gap
            is_first = self.count == 0
            self.set_mean(
                np.where(is_first, other.mean, self.mean), np.where(is_first, other.rest, self.rest + gap * share)
            )
        self.table[:3] += other.table[:3]
        np.minimum(self.low, other.low, out=self.low)
        np.maximum(self.high, other.high, out=self.high)

    def set_mean(self, origin: Array, offset: Array) -> None:
        """The mean is their sum, which Knuth's two-sum splits into a float64 and its rest."""
        with np.errstate(all="ignore"):
            mean = origin + offset
            taken = mean - origin
            rest = (origin - (mean - taken)) + (offset - taken)
        self.mean[:], self.rest[:] = mean, np.where(np.isfinite(rest), rest, 0)

    @property
    def rows(self) -> int:
        return int(self.count[0] + self.nan[0] + self.inf[0])

    @property
    def std(self) -> Array:
        with np.errstate(all="ignore"):
            deviation: Array = np.sqrt(np.maximum(self.m2, 0) / self.count)
            return deviation
