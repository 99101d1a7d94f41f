"""Takes the rows of one feature in pass one."""

import numpy as np

from tensormill.distributions import gaussian, patterns
from tensormill.distributions.moments import Moments
from tensormill.distributions.patterns import CODES, WIDE
from tensormill.formats import dtypes
from tensormill.formats.dtypes import Array
from tensormill.steps.statistics import quantiles
from tensormill.steps.statistics.blocks import Blocks, read_only
from tensormill.steps.statistics.extremes import Extremes
from tensormill.steps.statistics.kernels import coding, summing
from tensormill.steps.statistics.moment_counter import MomentCounter
from tensormill.steps.statistics.pieces import Counts, Piece
from tensormill.steps.statistics.tally import Room, Tally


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
