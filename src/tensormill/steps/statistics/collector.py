"""Gathers the values that lie in the wanted buckets, in pass two."""

from collections.abc import Iterator

import numpy as np

from tensormill.distributions.sparse_counts import Cells
from tensormill.distributions.state import piece_dims
from tensormill.formats.dtypes import Array
from tensormill.steps.statistics import quantiles
from tensormill.steps.statistics.blocks import block_rows, read_only
from tensormill.steps.statistics.kernels import picking
from tensormill.steps.statistics.quantiles import NO_BUCKET, Targets
from tensormill.steps.statistics.spool import Spool

_RUN_VALUES = 1 << 21
_COMPARED_AT_ONCE = 1024


class Collector:
    """It sorts the values into runs as they come, so memory stays bounded. After the last block, call `flush`."""

    def __init__(self, targets: Targets, *, rounded: bool, share: float) -> None:
        """With `rounded` it keeps float64 patterns, and otherwise float32 ones."""
        buckets, _ = targets.distinct()
        padding = -buckets.shape[1] % picking.HALVES_AT_ONCE
        buckets = np.pad(buckets, ((0, 0), (0, padding)), constant_values=NO_BUCKET)
        self._dims, self._rounded = len(buckets), rounded
        halves = np.ascontiguousarray(quantiles.top_halves(buckets).T)
        self._halves = np.tile(halves, max(1, _COMPARED_AT_ONCE // self._dims))
        self._is_wanted = np.ascontiguousarray(buckets.T != NO_BUCKET)
        plain = halves.astype(np.uint32) << 16
        with np.errstate(invalid="ignore"):
            self._plain = plain.view(np.float32).astype(np.float64).view(np.uint64) if rounded else plain
        self._plain_counts = np.zeros(self._plain.shape, np.int64)
        capacity = max(int(_RUN_VALUES * share), 2 * block_rows(self._dims) * self._dims)
        self._found, self._owners = np.empty(capacity, self._plain.dtype), np.empty(capacity, np.uint32)
        self._size = 0
        self._spool = Spool(share)

    def add(self, values: Array, bits: Array) -> None:
        if self._size + bits.size > len(self._found):
            self._sort()
        whole = read_only(values.astype(np.float64, copy=False).view(np.uint64)) if self._rounded else bits
        wanted = self._halves, self._is_wanted, self._plain, self._plain_counts
        self._size = picking.collect(bits, whole, *wanted, self._found, self._owners, self._size)

    def flush(self) -> None:
        self._sort()
        used = self._plain_counts.T > 0
        keys = quantiles.keys_of(self._plain.T[used]).astype(np.uint64)
        self._put_aside(Cells(keys, self._plain_counts.T[used], np.append(0, np.cumsum(used.sum(axis=1)))))

    def runs(self, first: int) -> Iterator[Array]:
        """Of the piece that starts at this dimension."""
        return self._spool.runs(first)

    def _sort(self) -> None:
        size, self._size = self._size, 0
        keys, edges = picking.by_dimension(quantiles.keys_of(self._found[:size]), self._owners[:size], self._dims)
        for dim in np.flatnonzero(np.diff(edges) > 1).tolist():
            keys[edges[dim] : edges[dim + 1]].sort()
        self._put_aside(Cells(*picking.count_equals(keys, edges)))

    def _put_aside(self, cells: Cells) -> None:
        step = piece_dims(self._dims)
        for first in range(0, self._dims, step):
            edges = cells.edges[first : first + step + 1]
            if edges[-1] > edges[0]:
                part = slice(edges[0], edges[-1])
                self._spool.add(first, Cells(cells.keys[part], cells.counts[part], edges - edges[0]).run())
