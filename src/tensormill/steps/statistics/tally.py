"""Counts small integer codes in each dimension: buckets in pass one, and bins in pass two."""

import math
import mmap
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tensormill.engine.job import AnyJob
from tensormill.engine.results import Result, ResultWriter
from tensormill.errors import UsageError
from tensormill.files.dtypes import Array
from tensormill.steps.statistics import kernels
from tensormill.steps.statistics.kernels import LANES

BLOCK_VALUES = 1 << 16
"""Values in one block of rows, so that a block and its codes stay in the second-level cache."""

_TABLE_CELLS = 1 << 27
_PIECE_CELLS = 1 << 22
_WAITING_ROWS = 1 << 15
_WAITING_BYTES = 64 << 20


def piece_dims(width: int) -> int:
    """Dimensions in one stored piece of a table. The merge holds a piece at a time."""
    return 1 << max(0, (_PIECE_CELLS // width).bit_length() - 1)


def bands(dims: int, width: int, *, sparse: bool) -> list[range]:
    """Ranges of dimensions whose tables fit in memory, even if every cell is used. Each costs one read.

    A sparse table may take 512 MiB, and a dense one half of that.
    """
    piece, cells = piece_dims(width), _TABLE_CELLS if sparse else _TABLE_CELLS // 2
    step = max(1, cells // width // piece) * piece
    return [range(start, min(start + step, dims)) for start in range(0, dims, step)]


def block_rows(dims: int) -> int:
    return min(max(16, BLOCK_VALUES // dims), 4096)


class Tally:
    """Write a block's codes into `codes`, then call `add`.

    Counting in the order of arrival misses the cache at every value, which is four times slower than gathering
    thousands of rows and counting them a few dimensions at a time.
    """

    def __init__(self, dims: int, width: int, threads: int = 1) -> None:
        self._dims, self._width, self._threads = dims, width, threads
        strips, block = math.ceil(dims / LANES), block_rows(dims)
        dtype = np.dtype(np.uint16 if width <= 1 << 16 else np.uint32)
        capacity = max(block, min(_WAITING_ROWS, _WAITING_BYTES // (strips * LANES * dtype.itemsize)))
        self.codes = np.zeros((block, strips * LANES), dtype)
        # The odd row count keeps strips from sharing cache sets.
        self._strips = np.empty((strips, capacity | 3, LANES), dtype)
        self._words, self._strip_words = self.codes.view(np.uint64), self._strips.view(np.uint64)
        shape = (math.ceil(dims / 4) * 4, width)
        if width == 1 << 16:  # Few buckets are used, and an anonymous mapping takes memory only where it is touched.
            pages = mmap.mmap(-1, shape[0] * width * 4, flags=mmap.MAP_PRIVATE)
            self._table = np.frombuffer(pages, np.uint32).reshape(shape)
        else:
            self._table = np.zeros(shape, np.uint32)
        self._waiting = self._rows = 0

    def add(self, rows: int) -> None:
        if self._waiting + rows > self._strips.shape[1]:
            self._count()
        kernels.copy_to_strips(self._words[:rows], self._strip_words, self._waiting)
        self._waiting += rows

    def save(self, result: ResultWriter, first_dim: int, nominal_width: int) -> None:
        """Store the cells in use and their counts, a piece at a time."""
        self._count()
        step = piece_dims(nominal_width)
        cells, counts = np.empty((2, min(step, self._dims) * self._width + 1), np.uint32)
        for first in range(0, self._dims, step):
            used = kernels.sparsify(self._table[first : min(first + step, self._dims)], self._rows, cells, counts)
            small = counts[:used].max(initial=0) < 1 << 16
            result.put(f"cells-{first_dim + first}", cells[:used])
            result.put(f"counts-{first_dim + first}", counts[:used].astype(np.uint16 if small else np.uint32))

    def _count(self) -> None:
        rows, self._waiting = self._waiting, 0
        self._rows += rows
        if self._rows >= 1 << 32:
            raise UsageError("One unit has over four billion rows. Lower --unit-size, or split the file.")
        step = math.ceil(len(self._strips) / self._threads)

        def count(first: int) -> None:
            table = self._table[first * LANES : (first + step) * LANES]
            if self._strips.itemsize == 2:
                kernels.count_packed(self._strip_words[first:], rows, table)
            else:
                kernels.count_strips(self._strips[first:], rows, table)

        if step == len(self._strips):
            count(0)
        else:
            with ThreadPoolExecutor(self._threads) as pool:
                list(pool.map(count, range(0, len(self._strips), step)))


def add_saved(job: AnyJob, pass_name: str, units: Sequence[int] | None, first_dim: int, table: Array) -> None:
    """Add one piece of every unit's tally to `table`."""

    def load(result: Result) -> tuple[Array, Array]:
        return result.get(f"cells-{first_dim}").copy(), result.get(f"counts-{first_dim}").astype(np.uint32)

    for cells, counts in job.results(pass_name, load, units):
        kernels.add_cells(table.reshape(-1), cells, counts)
