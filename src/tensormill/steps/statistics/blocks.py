"""Cuts and joins files' rows into blocks that fit the cache, with one column for each dimension."""

from collections.abc import Callable, Iterable

import numpy as np

from tensormill.datasets.rows import Rows, Span
from tensormill.files import dtypes
from tensormill.files.dtypes import Array
from tensormill.files.lazy import BLOCK_BYTES
from tensormill.steps.statistics.tally import block_rows


class Blocks:
    """Hands `take` the rows of a band of dimensions, in float32 or float64. `flush` follows the last `add`."""

    def __init__(self, band: range, span: Span | None, unit_size: int, take: Callable[[Array], None]) -> None:
        self._band, self._span, self._unit_size, self._take = band, span, unit_size, take
        self._block_rows = block_rows(len(band))
        # Small files share a block. Until it is full, each keeps its whole file in memory.
        self._waiting: list[Array] = []
        self._waiting_rows = self._waiting_bytes = 0

    def add(self, rows: Rows) -> None:
        for part in rows.parts(min(BLOCK_BYTES, self._unit_size), self._span):
            self._add_part(part[:, self._band.start : self._band.stop], rows.array.held_bytes)

    def add_all(self, files: Iterable[Rows]) -> None:
        for rows in files:
            self.add(rows)
        self.flush()

    def flush(self) -> None:
        if self._waiting:
            self._hand_over(self._waiting[0] if len(self._waiting) == 1 else np.concatenate(self._waiting))
        self._waiting, self._waiting_rows, self._waiting_bytes = [], 0, 0

    def _add_part(self, part: Array, held_bytes: int) -> None:
        is_full = self._waiting_rows + len(part) > self._block_rows or self._waiting_bytes > BLOCK_BYTES
        if self._waiting and (is_full or part.dtype != self._waiting[0].dtype):
            self.flush()
        if 2 * len(part) <= self._block_rows:
            self._waiting.append(part)
            self._waiting_rows += len(part)
            self._waiting_bytes += held_bytes
        else:
            for start in range(0, len(part), self._block_rows):
                self._hand_over(part[start : start + self._block_rows])

    def _hand_over(self, values: Array) -> None:
        block = dtypes.widen(values)
        block.setflags(write=False)  # One type for numba, and so one compilation.
        self._take(block)
