"""Counts, extremes, mean and deviation, in a form that merges without cancellation."""

from typing import Self

import numpy as np

from tensormill.files.dtypes import Array
from tensormill.steps.statistics import kernels

_RESTART_ROWS = 4096
"""Sums are taken about a recent value. If that is an outlier, this bounds the digits lost."""


class Moments:
    """One float64 row each for count, NaNs, Infs, min, max, mean and summed squared deviations."""

    def __init__(self, table: Array) -> None:
        self.table = table
        self.count, self.nan, self.inf, self.low, self.high, self.mean, self.m2 = table

    @classmethod
    def empty(cls, dims: int) -> Self:
        moments = cls(np.zeros((7, dims)))
        moments.low[:], moments.high[:] = np.inf, -np.inf
        return moments

    def merge(self, other: "Moments") -> None:
        with np.errstate(all="ignore"):
            share = other.count / np.maximum(self.count + other.count, 1)
            gap = other.mean - self.mean
            self.m2 += other.m2 + gap * (self.count * share) * gap
            self.mean += gap * share
        self.table[:3] += other.table[:3]
        np.minimum(self.low, other.low, out=self.low)
        np.maximum(self.high, other.high, out=self.high)

    @property
    def rows(self) -> int:
        return int(self.count[0] + self.nan[0] + self.inf[0])

    @property
    def std(self) -> Array:
        with np.errstate(all="ignore"):
            deviation: Array = np.sqrt(np.maximum(self.m2, 0) / self.count)
            return deviation


class MomentCounter:
    """Takes blocks of rows. Finite blocks go through the fast kernel."""

    def __init__(self, dims: int) -> None:
        self._total = Moments.empty(dims)
        self._rows = 0
        self._shift = np.zeros(dims)
        self._sums = np.zeros((2, dims))
        self._ends: Array = np.zeros((2, dims))

    def add(self, values: Array) -> None:
        if self._rows >= _RESTART_ROWS or values.dtype != self._ends.dtype:
            self._fold()
        if not self._rows:
            self._shift, self._ends = values[0].astype(np.float64), values[[0, 0]]
            self._sums[:] = 0
        if kernels.add_moments(values, self._shift, self._sums, self._ends):
            self._rows += len(values)
        else:
            part = Moments.empty(values.shape[1])
            kernels.finite_moments(values, part.table)
            self._total.merge(part)

    def total(self) -> Moments:
        self._fold()
        return self._total

    def _fold(self) -> None:
        if self._rows:
            part = Moments.empty(len(self._shift))
            offset = self._sums[0] / self._rows
            part.count[:], part.low[:], part.high[:] = self._rows, *self._ends
            part.mean[:], part.m2[:] = self._shift + offset, self._sums[1] - offset * self._sums[0]
            self._total.merge(part)
            self._rows = 0
