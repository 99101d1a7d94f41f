"""Takes the rows of one feature in pass one, and gives their counts, extremes and moments."""

import numpy as np

from tensormill.distributions import gaussian, patterns
from tensormill.distributions.moments import Moments
from tensormill.distributions.patterns import CODES, WIDE
from tensormill.formats import dtypes
from tensormill.formats.dtypes import Array
from tensormill.steps.statistics import quantiles
from tensormill.steps.statistics.kernels import coding, summing
from tensormill.steps.statistics.pieces import Counts, Extremes, Piece
from tensormill.steps.statistics.tally import Blocks, Room, Tally, read_only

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


class _Counter:
    """Counts one kind of code, and notes the row of each extreme."""

    def __init__(self, dims: int, room: Room) -> None:
        self.tally, self._blocks = Tally(dims, CODES, room), Blocks(dims, self._take)
        self._rows_given = self._rows_taken = 0
        self._files: list[str] = []
        self._first_rows: list[int] = []
        self._extreme_rows = np.zeros((2, dims), np.int64)

    def add(self, uri: str, part: Array, held_bytes: int) -> None:
        self._files.append(uri)
        self._first_rows.append(self._rows_given)
        self._rows_given += len(part)
        self._blocks.add(part, held_bytes)

    def finish(self) -> Extremes:
        self._blocks.flush()
        del self._blocks  # It refers back to this counter, whose memory would then wait for the garbage collector.
        self.tally.flush()
        files = np.array(self._files, object)[np.searchsorted(self._first_rows, self._extreme_rows, side="right") - 1]
        return Extremes.of(*self._ends(), files)

    def _take(self, block: Array) -> None:
        self._encode(block)
        self.tally.add(len(block))
        self._rows_taken += len(block)

    def _encode(self, block: Array) -> None:
        """Write the block's codes for the tally."""
        raise NotImplementedError

    def _ends(self) -> tuple[Array, Array]:
        """The minimum and the maximum, which are Inf and -Inf without a finite value."""
        raise NotImplementedError


class _NarrowCounter(_Counter):
    def __init__(self, dims: int, room: Room, kind: str) -> None:
        super().__init__(dims, room)
        self._kind, self._rule = kind, patterns.RULES[kind]
        self._rule_array = np.array(self._rule, np.uint16)
        self._nearest = np.full((2, dims), self._rule.highest - self._rule.lowest + 1, np.int32)
        """How near the codes have come to the lowest finite one, and to the highest."""

    def _encode(self, block: Array) -> None:
        if block.itemsize == 1:
            block = dtypes.widen(block).view(np.uint16)[:, 1::2]
        bits = block.view(np.uint16)
        if not (bits.flags.c_contiguous and bits.flags.aligned):
            bits = bits.copy()
        coding.narrow_codes(
            read_only(bits), self._rule_array, self.tally.codes, self._nearest, self._extreme_rows, self._rows_taken
        )

    def _ends(self) -> tuple[Array, Array]:
        rule, values = self._rule, patterns.values_of_codes(self._kind)
        low, high = rule.lowest + self._nearest[0], rule.highest - self._nearest[1]
        known = low <= high
        return np.where(known, values[low * known], np.inf), np.where(known, values[high * known], -np.inf)


class _WideCounter(_Counter):
    def __init__(self, dims: int, room: Room, *, with_variances: bool) -> None:
        super().__init__(dims, room)
        self._moments = MomentCounter(dims)
        self._variances = MomentCounter(dims // 2) if with_variances else None
        self._extremes = np.repeat([[np.inf], [-np.inf]], dims, axis=1)
        self.rounded = False

    def _encode(self, block: Array) -> None:
        values = read_only(dtypes.widen(block))
        ends = self._moments.add(values)
        summing.note_extremes(values, ends, self._extremes, self._extreme_rows, self._rows_taken)
        bits, rounded = quantiles.float32_bits(values)
        self.rounded = self.rounded or rounded
        coding.bucket_codes(bits, self.tally.codes)
        if self._variances:
            spreads = values[:, values.shape[1] // 2 :]
            self._variances.add(read_only(np.ascontiguousarray(gaussian.variances(spreads))))

    def _ends(self) -> tuple[Array, Array]:
        return self._extremes[0], self._extremes[1]

    def moments(self) -> Array:
        tables = [self._moments.total().table]
        if self._variances:
            half = self._variances.total().table
            tables.append(np.hstack([Moments.empty(half.shape[1]).table, half]))
        return np.stack(tables, axis=1)


class FeatureCounter:
    """Give it the files in the order of their names. Then call `finish`, and take the pieces."""

    def __init__(self, dims: int, room: Room, *, with_variances: bool) -> None:
        self._dims, self._room, self._with_variances = dims, room, with_variances
        self._counters: dict[str, _Counter] = {}
        self._wide: _WideCounter | None = None
        self._extremes = Extremes.empty(dims)
        self._moments: Array | None = None

    @property
    def exact(self) -> bool:
        return self._wide is None

    @property
    def rounded(self) -> bool:
        return self._wide is not None and self._wide.rounded

    def add(self, uri: str, part: Array, held_bytes: int) -> None:
        kind = patterns.kind_of(part.dtype)
        if kind == WIDE and self._wide is None:
            self._counters[kind] = self._wide = _WideCounter(
                self._dims, self._room, with_variances=self._with_variances
            )
        elif kind not in self._counters:
            self._counters[kind] = _NarrowCounter(self._dims, self._room, kind)
        self._counters[kind].add(uri, part, held_bytes)

    def finish(self) -> None:
        for counter in self._counters.values():
            self._extremes.merge(counter.finish())
        self._moments = self._wide.moments() if self._wide else None

    def take(self, piece: Piece, unit: int) -> Counts:
        by_kind = {kind: counter.tally.take(piece.first) for kind, counter in self._counters.items()}
        moments = {} if self._moments is None else {unit: self._moments[..., piece.span]}
        return Counts(self._extremes.part(piece.span), by_kind, moments)
