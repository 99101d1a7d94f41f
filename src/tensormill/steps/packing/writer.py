"""Writes samples end to end into one shard, and notes the shape and checksum of each."""

from array import array
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

import numpy as np

from tensormill.dataset.layouts import packed
from tensormill.formats import dtypes, npy, values
from tensormill.formats.container import Cells
from tensormill.formats.dtypes import Array
from tensormill.formats.lazy import BLOCK_BYTES, Box, LazyArray
from tensormill.steps.packing.model import Column

_LARGE_PAGE = 2 << 20
"""Linux caches aligned writes of this size as large pages, which a loader then maps with far fewer faults."""


class ShardWriter:
    """Each `add` takes an array for each of the columns, and refuses NaN and Inf."""

    def __init__(self, file: BinaryIO, columns: Sequence[Column]) -> None:
        self._file, self._columns = file, columns
        self._keys = [column.field if len(columns) > 1 else None for column in columns]
        self.checksums, self._lengths = array("Q"), array("q")
        self._count, self._is_one_array = 0, len(columns) == 1
        self._pending = bytearray(self._typed_header())
        self._start = len(self._pending)

    def add_one(self, arrays: Sequence[Any]) -> None:
        """Takes lazy arrays, or those that have been read and checked."""
        running = packed.running_checksum()
        for stored, key in zip(arrays, self._keys, strict=True):
            is_lazy = isinstance(stored, LazyArray)
            is_large = is_lazy and stored.nbytes > BLOCK_BYTES
            for box in stored.tiles(BLOCK_BYTES, stored_order=False) if is_large else [None]:
                data = _bytes(_checked(stored, box, key) if is_lazy else stored).data
                running.update(data)
                self._write(data)
            self._lengths.extend(stored.shape)
        self.checksums.append(running.intdigest())

    def add_rows(self, arrays: Sequence[LazyArray | Cells], start: int, stop: int) -> None:
        """The arrays' first axis counts samples."""
        even = [stored for stored in arrays if isinstance(stored, LazyArray)]
        step = BLOCK_BYTES * even[0].shape[0] // max(1, sum(stored.nbytes for stored in even)) if even else 0
        if not step or len(even) < len(arrays):
            rows = (_rows(stored, start, stop, step, key) for stored, key in zip(arrays, self._keys, strict=True))
            for sample in zip(*rows, strict=True):
                self.add_one(sample)
            return
        lengths = array("q", [length for stored in even for length in stored.shape[1:]])
        for first in range(start, stop, step):
            count = min(step, stop - first)
            columns = []
            for stored, key in zip(even, self._keys, strict=True):
                data = _bytes(_checked(stored, _box(stored, first, first + count), key))
                columns.append(data.reshape(count, len(data) // count))
            samples = np.concatenate(columns, axis=1)
            self.checksums.extend(map(packed.checksum, samples))
            self._lengths.extend(lengths * count)
            self._write(samples.reshape(-1).data)

    def _write(self, data: memoryview) -> None:
        self._pending += data
        if whole := len(self._pending) // _LARGE_PAGE * _LARGE_PAGE:
            self._file.write(memoryview(self._pending)[:whole])
            del self._pending[:whole]

    def take_tables(self) -> tuple[Array, Array]:
        """For each sample since the last call, its checksum, and a row with its fields' shapes side by side."""
        axes = sum(len(column.shape) for column in self._columns)
        checksums = np.array(self.checksums, np.uint64)
        lengths = np.array(self._lengths, np.int64).reshape(len(checksums), axes)
        self.checksums, self._lengths = array("Q"), array("q")
        self._count += len(checksums)
        self._is_one_array = self._is_one_array and bool((lengths == self._columns[0].shape).all())
        return checksums, lengths

    def finish(self) -> None:
        """Call it once the tables have been taken."""
        self._file.write(self._pending)
        size = self._file.tell() - self._start
        self._file.seek(0)
        self._file.write(self._typed_header() if self._is_one_array else _bytes_header(size, self._start))

    def _typed_header(self) -> bytes:
        """numpy leaves room for the first axis to grow, so its length does not depend on the count."""
        return npy.header(dtypes.named(self._columns[0].dtype), (self._count, *self._columns[0].shape))


def _bytes_header(size: int, length: int) -> bytes:
    """The header of `size` bytes, padded to the room that was left for it."""
    header = npy.header(np.dtype(np.uint8), (size,))
    return header[:8] + (length - 10).to_bytes(2, "little") + header[10:-1].ljust(length - 11) + b"\n"


def _box(stored: LazyArray, start: int, stop: int) -> Box:
    return ((start, stop), *((0, length) for length in stored.shape[1:]))


def _checked(stored: LazyArray, box: Box | None, key: str | None) -> Array:
    block = stored.read(box)
    values.check_finite(stored.uri, block, [start for start, _ in box] if box else (), key)
    return block


def _bytes(block: Array) -> Array:
    return np.ascontiguousarray(block).reshape(-1).view(np.uint8)


def _rows(stored: LazyArray | Cells, start: int, stop: int, step: int, key: str | None) -> Iterator[Array | LazyArray]:
    """They are read `step` at a time. With a step of 0, even one is too large for that."""
    if isinstance(stored, Cells):
        for row, cell in enumerate(stored.cells(start, stop), start):
            values.check_finite(stored.uri, cell[np.newaxis], [row], key)
            yield cell
    elif not step:
        yield from (_Row(stored, row) for row in range(start, stop))
    else:
        for first in range(start, stop, step):
            block = _checked(stored, _box(stored, first, min(first + step, stop)), key)
            yield from (block[row, ...] for row in range(len(block)))


class _Row(LazyArray):
    """One position on another array's first axis."""

    def __init__(self, whole: LazyArray, row: int) -> None:
        self._whole, self._row, self.shape = whole, row, whole.shape[1:]

    @property
    def uri(self) -> str:
        return self._whole.uri

    @property
    def dtype(self) -> dtypes.DType:
        return self._whole.dtype

    def read(self, box: Box | None = None) -> Array:
        within = box or tuple((0, length) for length in self.shape)
        return self._whole.read(((self._row, self._row + 1), *within))[0, ...]
