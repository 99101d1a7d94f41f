"""The lazy array of the formats that store values as they lie in memory: an offset and strides."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np

from tensormill.errors import BadFileError
from tensormill.formats import limits
from tensormill.formats.dtypes import Array, DType
from tensormill.formats.lazy import BLOCK_BYTES, Box, LazyArray
from tensormill.storage import MemorySource, Source


@dataclass(slots=True)
class Tensor(LazyArray):
    source: Source
    offset: int
    stored_dtype: DType
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    """In elements."""
    check_crc: Callable[[], None] | None = None

    @classmethod
    def declared(cls, source: Source, start: int, end: int, dtype: DType, shape: Any, strides: Any = None) -> Self:
        """A tensor as a file describes it, refused unless it lies within bytes `start` to `end`."""
        key = id(shape), id(strides), dtype
        known = _known_layouts.get(key)
        if known is None:
            if len(_known_layouts) > 1024:
                _known_layouts.clear()
            known = _known_layouts[key] = _layout(source.uri, dtype, shape, strides), (shape, strides)
        shape, strides, span = known[0]
        if span and start + span > source.size:
            raise source.truncated(start + span)
        if span and start + span > end:
            raise BadFileError(source.uri, "truncated: a tensor is larger than its data. Write it again.", "truncated")
        return cls(source, start if span else 0, dtype, shape, strides)

    @classmethod
    def of(cls, uri: str, array: Array) -> Self:
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
        return cls.declared(MemorySource(uri, data), 0, len(data), array.dtype, array.shape)

    @property
    def uri(self) -> str:
        return self.source.uri

    @property
    def dtype(self) -> DType:
        return self.stored_dtype if self.stored_dtype.isnative else self.stored_dtype.newbyteorder("=")

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.stored_dtype.itemsize

    @property
    def held_bytes(self) -> int:
        # What is read from a file in memory is a view of it.
        return max(self.source.size, math.prod(self.shape) * self.stored_dtype.itemsize)

    @property
    def is_plain(self) -> bool:
        """Whether the stored bytes are the values in C order."""
        wanted = zip(self.shape, self.strides, c_strides(self.shape), strict=True)
        return self.stored_dtype.isnative and all(length == 1 or stride == plain for length, stride, plain in wanted)

    def read(self, box: Box | None = None) -> Array:
        if box is None and isinstance(self.source, MemorySource) and self.stored_dtype.itemsize:
            strides = _in_bytes(self.strides, self.stored_dtype.itemsize)
            array: Array = np.ndarray(self.shape, self.stored_dtype, self.source.data, self.offset, strides)
        elif box is None:
            array = self._read(self.offset, self.shape)
        else:
            first = sum(start * stride for (start, _), stride in zip(box, self.strides, strict=True))
            shape = tuple(stop - start for start, stop in box)
            array = self._read(self.offset + first * self.stored_dtype.itemsize, shape)
        return array if self.stored_dtype.isnative else array.astype(self.dtype)

    def verify(self) -> None:
        if self.check_crc:
            self.check_crc()

    def axes_as_stored(self) -> list[int]:
        return sorted(range(len(self.shape)), key=lambda axis: (self.strides[axis], -axis))

    def _read(self, offset: int, shape: tuple[int, ...], out: Array | None = None) -> Array:
        dtype = self.stored_dtype
        size = math.prod(shape) * dtype.itemsize
        if not size:
            return np.empty(shape, dtype)
        span = _span(shape, self.strides) * dtype.itemsize
        if span <= max(size, min(8 * size, BLOCK_BYTES), 1 << 16) or isinstance(self.source, MemorySource):
            strides = [stride * dtype.itemsize for stride in self.strides]
            array = np.ndarray(shape, dtype, self.source.read(offset, span), 0, strides)
            if out is not None:
                out[...] = array
            return array
        # The box is scattered through the file: halve it along the axis that scatters it most.
        out = np.empty(shape, dtype) if out is None else out
        axis = max(range(len(shape)), key=lambda axis: self.strides[axis] if shape[axis] > 1 else 0)
        for half in np.array_split(out, 2, axis):
            self._read(offset, half.shape, half)
            offset += half.shape[axis] * self.strides[axis] * dtype.itemsize
        return out


_known_layouts: dict[tuple[int, int, DType], tuple[tuple[tuple[int, ...], tuple[int, ...], int], object]] = {}
"""Checked layouts, by the ids of a shape and strides. Parsed headers are cached, so those recur in file after file.

Each entry holds those objects, so that their ids are not reused.
"""


def _layout(uri: str, dtype: DType, shape: Any, strides: Any) -> tuple[tuple[int, ...], tuple[int, ...], int]:
    """The checked shape and strides, and the bytes that they span."""
    if not are_sizes(shape):
        raise BadFileError(uri, "damaged: a tensor's shape makes no sense. Write it again.")
    if len(shape) > limits.AXES:
        raise limits.exceeded(uri, f"a tensor has {len(shape):,} axes", limits.AXES)
    if math.prod(filter(None, shape)) * max(dtype.itemsize, 8) >= 1 << 62:
        raise BadFileError(uri, "damaged: a tensor's shape makes no sense. Write it again.")
    size = math.prod(shape) * dtype.itemsize
    if not size:
        return tuple(shape), (0,) * len(shape), 0
    strides = c_strides(shape) if strides is None else strides
    if not are_sizes(strides) or len(strides) != len(shape):
        raise BadFileError(uri, "damaged: a tensor's strides make no sense. Write it again.")
    span = _span(shape, strides) * dtype.itemsize
    limits.check_inflation(uri, span, size)
    return (
        tuple(shape),
        tuple(stride if length > 1 else 0 for length, stride in zip(shape, strides, strict=True)),
        span,
    )


def c_strides(shape: Sequence[int]) -> tuple[int, ...]:
    strides = [1] * len(shape)
    for axis in range(len(shape) - 1, 0, -1):
        strides[axis - 1] = strides[axis] * shape[axis]
    return tuple(strides)


@lru_cache(maxsize=256)
def _in_bytes(strides: tuple[int, ...], itemsize: int) -> tuple[int, ...]:
    return tuple([stride * itemsize for stride in strides])


def _span(shape: Sequence[int], strides: Sequence[int]) -> int:
    return 1 + sum([(length - 1) * stride for length, stride in zip(shape, strides, strict=True)])


def are_sizes(values: Any) -> bool:
    return isinstance(values, tuple | list) and all(type(value) is int and 0 <= value < 1 << 62 for value in values)
