"""Cuts and joins files' rows into blocks that fit the cache, with one column for each dimension."""

from collections.abc import Callable

import numpy as np

from tensormill.formats.dtypes import Array
from tensormill.formats.lazy import BLOCK_BYTES

_BLOCK_VALUES = 1 << 17
"""So that a block and its codes stay in the second-level cache."""


def block_rows(dims: int) -> int:
    return min(max(16, _BLOCK_VALUES // dims), 4096)


class Blocks:
    """Hands `take` the rows in their order, and in their stored type. `flush` follows the last `add`."""

    def __init__(self, dims: int, take: Callable[[Array], None]) -> None:
        self._take, self._block_rows = take, block_rows(dims)
        # Small files share a block. Until it is full, each keeps its whole file in memory.
        self._waiting: list[Array] = []
        self._waiting_rows = self._waiting_bytes = 0

    def add(self, part: Array, held_bytes: int) -> None:
        is_full = self._waiting_rows + len(part) > self._block_rows or self._waiting_bytes > BLOCK_BYTES
        is_small = 2 * len(part) <= self._block_rows
        if self._waiting and (is_full or not is_small or part.dtype != self._waiting[0].dtype):
            self.flush()
        if is_small:
            self._waiting.append(part)
            self._waiting_rows += len(part)
            self._waiting_bytes += held_bytes
        else:
            for start in range(0, len(part), self._block_rows):
                self._take(part[start : start + self._block_rows])

    def flush(self) -> None:
        if self._waiting:
            self._take(self._waiting[0] if len(self._waiting) == 1 else np.concatenate(self._waiting))
        self._waiting, self._waiting_rows, self._waiting_bytes = [], 0, 0


def read_only(block: Array) -> Array:
    """One type for numba, and so one compilation."""
    block.setflags(write=False)
    return block
