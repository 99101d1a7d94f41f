"""Takes the moments of blocks of rows."""

import numpy as np

from tensormill.distributions.moments import Moments
from tensormill.formats.dtypes import Array
from tensormill.steps.statistics.kernels import summing

_RESTART_ROWS = 4096
"""Sums are taken about a recent value. If that is an outlier, this bounds the digits lost."""
_VALUES_AT_ONCE, _MOST_LANES = 512, 16


class MomentCounter:
    """Takes blocks of rows. Finite blocks go through the fast kernel.

    numpy takes as long to merge 32 columns as 512. So with few dimensions, several stretches of rows wait side by side
    in lanes, and are merged at once.
    """

    def __init__(self, dims: int) -> None:
        self._not_finite = Moments.empty(dims)
        """Of the blocks that hold a NaN or Inf."""
        lanes = min(_MOST_LANES, max(1, _VALUES_AT_ONCE // dims))
        self._lanes, self._lane = Moments.empty(lanes * dims), 0
        self._waiting = np.zeros((6, lanes, dims))
        """Each stretch's rows, shift, two sums and two ends."""
        self._rows = 0
        self._shift = np.zeros(dims)
        self._sums = np.zeros((2, dims))
        self._ends: Array = np.zeros((2, dims))

    def add(self, values: Array) -> Array:
        """Returns a minimum and a maximum for each dimension, of this block or of an earlier one that outdoes it."""
        if self._rows >= _RESTART_ROWS or values.dtype != self._ends.dtype:
            self._fold()
        if not self._rows:
            self._shift, self._ends = values[0].astype(np.float64), values[:1].repeat(2, axis=0)
            self._sums[:] = 0
        if summing.add_moments(values, self._shift, self._sums, self._ends):
            self._rows += len(values)
            return self._ends
        part = Moments.empty(values.shape[1])
        shift = summing.finite_moments(values, part.table)
        part.set_mean(shift, part.mean)
        self._not_finite.merge(part)
        return np.array([part.low, part.high], values.dtype)

    def total(self) -> Moments:
        self._fold()
        self._merge_waiting()
        total = Moments(self._not_finite.table.copy())
        for table in np.hsplit(self._lanes.table, self._waiting.shape[1]):
            total.merge(Moments(table))
        return total

    def _fold(self) -> None:
        if self._rows:
            lane = self._waiting[:, self._lane]
            lane[0], lane[1], lane[2:4], lane[4:] = self._rows, self._shift, self._sums, self._ends
            self._rows, self._lane = 0, self._lane + 1
            if self._lane == self._waiting.shape[1]:
                self._merge_waiting()

    def _merge_waiting(self) -> None:
        rows, shift, sums, squares, low, high = self._waiting[:, : self._lane].reshape(6, -1)
        part, offset = Moments.empty(len(rows)), sums / rows
        part.count[:], part.low[:], part.high[:] = rows, low, high
        part.m2[:] = squares - offset * sums
        part.set_mean(shift, offset)
        Moments(self._lanes.table[:, : len(rows)]).merge(part)
        self._lane = 0
