"""Counts small integer codes in each dimension: patterns in pass one, and bins in pass two.

Rows are first cut and joined into blocks that fit the cache. Counts that outgrow the memory wait in a spool.
"""

import math
import mmap
import os
import sys
import tempfile
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

import numpy as np

from tensormill.distributions import sparse_counts
from tensormill.distributions.patterns import CODES
from tensormill.distributions.sparse_counts import Cells
from tensormill.distributions.state import piece_dims
from tensormill.formats.dtypes import Array
from tensormill.formats.lazy import BLOCK_BYTES
from tensormill.steps.statistics.kernels import counting
from tensormill.steps.statistics.kernels.counting import LANES
from tensormill.storage.scratch import using_scratch

_BLOCK_VALUES = 1 << 17
"""So that a block and its codes stay in the second-level cache."""
_IN_MEMORY = 32 << 20
_TABLE_BYTES = 448 << 20
_WAITING_ROWS = 1 << 15
_MANY_ROWS = 1 << 13
_WAITING_BYTES = 64 << 20
_MOST_ROWS = (1 << 32) - 1
"""That a table's counters can take."""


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


class Spool:
    """Lists of runs, each under a number. They move to scratch space when they outgrow their share of the memory."""

    def __init__(self, share: float = 1) -> None:
        self._file = tempfile.SpooledTemporaryFile(int(_IN_MEMORY * share) + 1, prefix="tensormill-")  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._places: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        self._size = 0

    def add(self, number: int, run: Array) -> None:
        with using_scratch():
            self._file.seek(self._size)
            self._file.write(run.data)
            self._file.flush()
        self._places[number].append((self._size, len(run)))
        self._size += len(run)

    def runs(self, number: int) -> Iterator[Array]:
        for start, size in self._places[number]:
            self._file.seek(start)
            yield np.frombuffer(self._file.read(size), np.uint8)


class Room:
    """The memory, and the helper thread, that one unit's tables share."""

    def __init__(self, dims: int, threads: int) -> None:
        self.dims, self.threads = dims, threads
        """Of all the features together."""
        self.helper = ThreadPoolExecutor(1, initializer=_give_way)
        """Its thread starts with the first task, and ends when the room is dropped."""
        self._left = _TABLE_BYTES

    def take(self, size: int) -> bool:
        if size > self._left:
            return False
        self._left -= size
        return True


def _give_way() -> None:
    """Let the thread that reads the next file go first, since the main thread waits for that one.

    At this priority the helper gets a third of a busy core's usual share, and it has about a third of the work.
    """
    if sys.platform == "linux":  # Elsewhere, it would slow the whole process.
        with suppress(OSError):  # A sandbox may forbid it.
            os.nice(5)


class _Table:
    """The counters of one piece of the dimensions."""

    def __init__(self, dims: int, width: int) -> None:
        shape = (math.ceil(dims / 4) * 4, width)
        # Few patterns are used, and an anonymous mapping takes memory only where it is touched.
        pages = mmap.mmap(-1, shape[0] * width * 4, flags=mmap.MAP_PRIVATE)
        self.counters = np.frombuffer(pages, np.uint32).reshape(shape)
        self.rows = 0

    def drain(self, dims: int) -> Cells:
        """The counts so far, which are cleared."""
        rows, self.rows = self.rows, 0
        return Cells(*counting.drain(self.counters[:dims], rows))


class Tally:
    """Write a block's codes into `codes`, then call `add`. After the last block, call `flush`, and take the pieces.

    Counting in the order of arrival misses the cache at every value, which is four times slower than gathering
    thousands of rows and counting them a few dimensions at a time. A piece whose table would outgrow the room has
    each such batch packed and put aside instead. So any width takes one read. Where there is room for a second batch,
    a helper thread counts one while the next is gathered.
    """

    def __init__(self, dims: int, width: int, room: Room) -> None:
        self._dims, self._width, self._room, self._step = dims, width, room, piece_dims(dims)
        strips, block = math.ceil(dims / LANES), block_rows(dims)
        dtype = np.dtype(np.uint16 if width <= 1 << 16 else np.uint32)
        capacity = max(block, min(_WAITING_ROWS, _WAITING_BYTES // (max(room.dims, LANES) * dtype.itemsize)))
        # The spare columns, and the odd row count, keep rows and strips from sharing cache sets.
        self.codes = np.zeros((block, (strips + (2 if strips % 4 == 0 else 0)) * LANES), dtype)
        self._strips = np.empty((strips, capacity | 3, LANES), dtype)
        self._other_strips: Array | None = None
        self._counting: Future[None] | None = None
        self._words = self.codes.view(np.uint64)
        self._waiting = 0
        self._tables: dict[int, _Table] = {}
        self._spare: _Table | None = None
        self._aside = Spool(dims / room.dims)
        self._surely_fits = room.dims * width * 4 <= _TABLE_BYTES and room.take(dims * width * 4)
        self._pages = np.zeros(strips * LANES, np.uint64)
        """For each dimension, a bit for each page of memory that its table has touched."""

    def add(self, rows: int) -> None:
        if self._waiting + rows > self._strips.shape[1]:
            self._empty_strips()
        counting.copy_to_strips(self._words[:rows], self._strips.view(np.uint64), self._waiting)
        self._waiting += rows

    def flush(self) -> None:
        self._wait_for_helper()
        rows, self._waiting = self._waiting, 0
        self._count_batch(self._strips, rows)

    def take(self, first: int) -> Cells:
        """The counts of the piece that starts at this dimension. Its memory is freed."""
        cells = sparse_counts.total(self._aside.runs(first), self._size(first))
        if first in self._tables:
            cells = cells.plus(self._tables.pop(first).drain(self._size(first)))
        return cells

    def _empty_strips(self) -> None:
        # Unless the tables surely fit, counting takes from the room, which only one thread may do.
        if self._other_strips is None and self._surely_fits and self._room.take(self._strips.nbytes):
            self._other_strips = np.empty_like(self._strips)
        if self._other_strips is None:
            self.flush()
            return
        self._wait_for_helper()
        self._counting = self._room.helper.submit(self._count_batch, self._strips, self._waiting)
        self._strips, self._other_strips, self._waiting = self._other_strips, self._strips, 0

    def _wait_for_helper(self) -> None:
        if self._counting:
            self._counting.result()

    def _count_batch(self, strips: Array, rows: int) -> None:
        in_memory = []
        for first in range(0, self._dims, self._step):
            if self._make_room(strips, first, rows):
                in_memory.append(first)
                continue
            self._spare = self._spare or _Table(self._step, self._width)
            self._count(strips, first, rows, self._spare)
            self._put_aside(first, self._spare)
        if self._room.threads == 1 or len(in_memory) < 2:
            for first in in_memory:
                self._count(strips, first, rows, self._tables[first])
        else:
            with ThreadPoolExecutor(self._room.threads) as pool:
                list(pool.map(lambda first: self._count(strips, first, rows, self._tables[first]), in_memory))

    def _size(self, first: int) -> int:
        return min(self._step, self._dims - first)

    def _make_room(self, strips: Array, first: int, rows: int) -> bool:
        """Whether the piece's own table can take the waiting rows."""
        if not self._surely_fits and not self._take_pages(strips, first, rows):
            return False
        if first not in self._tables:
            self._tables[first] = _Table(self._size(first), self._width)
        elif self._tables[first].rows + rows > _MOST_ROWS:
            self._put_aside(first, self._tables[first])
        return True

    def _take_pages(self, strips: Array, first: int, rows: int) -> bool:
        if self._width != CODES:
            return first in self._tables or self._room.take(self._size(first) * self._width * 4)
        before = self._pages[first : first + self._step]
        after = before.copy()
        counting.mark_pages(strips[first // LANES :], rows, after)
        if not self._room.take(int(np.unpackbits((after ^ before).view(np.uint8)).sum()) * counting.PAGE_CODES * 4):
            return False
        before[:] = after
        return True

    def _count(self, strips: Array, first: int, rows: int, table: _Table) -> None:
        counters = table.counters[: math.ceil(self._size(first) / 4) * 4]
        if strips.itemsize == 2:
            count = counting.count_many if rows >= _MANY_ROWS else counting.count_packed
            count(strips[first // LANES :].view(np.uint64), rows, counters)
        else:
            counting.count_strips(strips[first // LANES :], rows, counters)
        table.rows += rows
        counters[self._size(first) :, 0] = 0  # The padding's codes are all 0.

    def _put_aside(self, first: int, table: _Table) -> None:
        self._aside.add(first, table.drain(self._size(first)).run())
