"""Writes samples end to end into one shard, and notes the shape and checksum of each."""

from array import array
from collections.abc import Sequence
from typing import BinaryIO

import numpy as np

from tensormill.dataset.layouts import packed
from tensormill.formats import dtypes, npy, values
from tensormill.formats.dtypes import Array
from tensormill.formats.lazy import BLOCK_BYTES, Box, LazyArray
from tensormill.steps.packing.model import Wanted

_LARGE_PAGE = 2 << 20
"""Linux caches aligned writes of this size as large pages, which a loader then maps with far fewer faults."""


class ShardWriter:
    """Each `add` takes an array for each of the fields, and refuses NaN and Inf."""

    def __init__(self, file: BinaryIO, fields: Sequence[Wanted]) -> None:
        self._file, self._fields = file, fields
        self._keys = [field.key if len(fields) > 1 else None for field in fields]
        self._checksums, self._lengths = array("Q"), array("q")
        self._pending = bytearray(self._typed_header(fields[0].shape))
        self._start = len(self._pending)

    def add_one(self, arrays: Sequence[LazyArray]) -> None:
        running = packed.running_checksum()
        for stored, key in zip(arrays, self._keys, strict=True):
            for box in [None] if stored.nbytes <= BLOCK_BYTES else stored.tiles(BLOCK_BYTES, stored_order=False):
                data = _bytes(stored, box, key).data
                running.update(data)
                self._write(data)
            self._lengths.extend(stored.shape)
        self._checksums.append(running.intdigest())

    def add_rows(self, arrays: Sequence[LazyArray], start: int, stop: int) -> None:
        """The arrays' first axis counts samples."""
        step = BLOCK_BYTES * arrays[0].shape[0] // max(1, sum(stored.nbytes for stored in arrays))
        if not step:
            for row in range(start, stop):
                self.add_one([_Row(stored, row) for stored in arrays])
            return
        lengths = array("q", [length for stored in arrays for length in stored.shape[1:]])
        for first in range(start, stop, step):
            count = min(step, stop - first)
            columns = []
            for stored, key in zip(arrays, self._keys, strict=True):
                data = _bytes(stored, ((first, first + count), *((0, n) for n in stored.shape[1:])), key)
                columns.append(data.reshape(count, len(data) // count))
            samples = np.concatenate(columns, axis=1)
            self._checksums.extend(map(packed.checksum, samples))
            self._lengths.extend(lengths * count)
            self._write(samples.reshape(-1).data)

    def _write(self, data: memoryview) -> None:
        self._pending += data
        if whole := len(self._pending) // _LARGE_PAGE * _LARGE_PAGE:
            self._file.write(memoryview(self._pending)[:whole])
            del self._pending[:whole]

    def finish(self) -> tuple[Array, Array]:
        """Returns the checksums, and a row for each sample with its fields' shapes side by side."""
        self._file.write(self._pending)
        axes = sum(len(field.shape) for field in self._fields)
        lengths = np.array(self._lengths, np.int64).reshape(len(self._checksums), axes)
        header = _bytes_header(self._file.tell() - self._start, self._start)
        if len(self._fields) == 1 and (lengths == self._fields[0].shape).all():
            header = self._typed_header(self._fields[0].shape)
        self._file.seek(0)
        self._file.write(header)
        return np.array(self._checksums, np.uint64), lengths

    def _typed_header(self, shape: tuple[int, ...]) -> bytes:
        """numpy leaves room for the first axis to grow, so its length does not depend on the count."""
        return npy.header(dtypes.named(self._fields[0].dtype), (len(self._checksums), *shape))


def _bytes_header(size: int, length: int) -> bytes:
    """The header of `size` bytes, padded to the room that was left for it."""
    header = npy.header(np.dtype(np.uint8), (size,))
    return header[:8] + (length - 10).to_bytes(2, "little") + header[10:-1].ljust(length - 11) + b"\n"


def _bytes(stored: LazyArray, box: Box | None, key: str | None) -> Array:
    block = stored.read(box)
    values.check_finite(stored.uri, block, [start for start, _ in box or ()], key)
    return np.ascontiguousarray(block).reshape(-1).view(np.uint8)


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
