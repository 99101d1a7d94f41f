"""Takes the moments of blocks of rows."""

import numpy as np

from tensormill.distributions.moments import Moments
from tensormill.files.dtypes import Array
from tensormill.steps.statistics.kernels import summing

_RESTART_ROWS = 4096
"""Sums are taken about a recent value. If that is an outlier, this bounds the digits lost."""


class MomentCounter:
    """Takes blocks of rows. Finite blocks go through the fast kernel."""

    def __init__(self, dims: int) -> None:
        self._total = Moments.empty(dims)
        self._rows = 0
        self._shift = np.zeros(dims)
        self._sums = np.zeros((2, dims))
        self._ends: Array = np.zeros((2, dims))

    def add(self, values: Array) -> Array:
        """Returns a minimum and a maximum for each dimension, of this block or of an earlier one that outdoes it."""
        if self._rows >= _RESTART_ROWS or values.dtype != self._ends.dtype:
            self._fold()
        if not self._rows:
            self._shift, self._ends = values[0].astype(np.float64), np.stack([values[0], values[0]])
            self._sums[:] = 0
        if summing.add_moments(values, self._shift, self._sums, self._ends):
            self._rows += len(values)
            return self._ends
        part = Moments.empty(values.shape[1])
        shift = summing.finite_moments(values, part.table)
        part.set_mean(shift, part.mean)
        self._total.merge(part)
        return np.array([part.low, part.high], values.dtype)

    def total(self) -> Moments:
        self._fold()
        return self._total

    def _fold(self) -> None:
        if self._rows:
            part = Moments.empty(len(self._shift))
            offset = self._sums[0] / self._rows
            part.count[:], part.low[:], part.high[:] = self._rows, *self._ends
            part.m2[:] = self._sums[1] - offset * self._sums[0]
            part.set_mean(self._shift, offset)
            self._total.merge(part)
            self._rows = 0
