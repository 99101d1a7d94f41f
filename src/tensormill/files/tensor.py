"""A tensor that stays in its file until part of it is asked for."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tensormill.errors import BadFileError
from tensormill.files import limits
from tensormill.files.dtypes import Array, DType
from tensormill.storage import MemorySource, Source

Box = tuple[tuple[int, int], ...]
"""A start and a stop for each axis."""

BLOCK_BYTES = 16 << 20


@dataclass(slots=True)
class Tensor:
    source: Source
    offset: int
    stored_dtype: DType
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    """In elements."""
    verify: Callable[[], None] = lambda: None
    """Check the stored checksum, where the format has one. This reads every byte."""

    @classmethod
    def declared(cls, source: Source, start: int, end: int, dtype: DType, shape: Any, strides: Any = None) -> Self:
        """A tensor as a file describes it, refused unless it lies within bytes `start` to `end`."""
        known = _known_layouts.get((id(shape), id(strides), dtype))
        if known is None:
            if len(_known_layouts) > 1024:
                _known_layouts.clear()
            known = _known_layouts[id(shape), id(strides), dtype] = (
                *_layout(source.uri, dtype, shape, strides),
                shape,
                strides,
            )
        shape, strides, span = known[:3]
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
    def dtype(self) -> DType:
        """The type of what `read` returns: the stored one, in this machine's byte order."""
        return self.stored_dtype if self.stored_dtype.isnative else self.stored_dtype.newbyteorder("=")

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.stored_dtype.itemsize

    @property
    def is_plain(self) -> bool:
        """Whether the stored bytes are the values in C order."""
        wanted = zip(self.shape, self.strides, c_strides(self.shape), strict=True)
        return self.stored_dtype.isnative and all(length == 1 or stride == plain for length, stride, plain in wanted)

    def read(self, box: Box | None = None) -> Array:
        """The whole tensor or one box of it. The result may be read-only, and in any memory order."""
        if box is None and isinstance(self.source, MemorySource) and self.stored_dtype.itemsize:
            strides = [stride * self.stored_dtype.itemsize for stride in self.strides]
            array: Array = np.ndarray(self.shape, self.stored_dtype, self.source.data, self.offset, strides)
        elif box is None:
            array = self._read(self.offset, self.shape)
        else:
            first = sum(start * stride for (start, _), stride in zip(box, self.strides, strict=True))
            shape = tuple(stop - start for start, stop in box)
            array = self._read(self.offset + first * self.stored_dtype.itemsize, shape)
        return array if self.stored_dtype.isnative else array.astype(self.dtype)

    def rows(self, start: int, stop: int) -> Array:
        """A range of the first axis."""
        return self.read(((start, stop), *((0, length) for length in self.shape[1:])))

    def blocks(self, block_bytes: int = BLOCK_BYTES) -> Iterator[Array]:
        """Consecutive ranges of the first axis."""
        step = max(1, block_bytes * self.shape[0] // max(1, self.nbytes))
        for start in range(0, self.shape[0], step):
            yield self.rows(start, min(start + step, self.shape[0]))

    def tiles(self, block_bytes: int, whole_axis: int | None = None, *, stored_order: bool = True) -> Iterator[Box]:
        """Boxes of about `block_bytes` that cover the tensor once, and never cut `whole_axis`.

        Without `stored_order`, the boxes follow each other in C order.
        """
        if not self.nbytes:
            return
        axes = [axis for axis in reversed(range(len(self.shape))) if axis != whole_axis]
        if stored_order:
            axes.sort(key=self.strides.__getitem__)
        room = block_bytes // self.stored_dtype.itemsize // (1 if whole_axis is None else self.shape[whole_axis])
        steps = list(self.shape)
        for axis in axes:
            steps[axis] = max(1, min(room, self.shape[axis]))
            room //= self.shape[axis]
        for corner in _corners(self.shape, steps):
            yield tuple((at, min(at + step, n)) for at, step, n in zip(corner, steps, self.shape, strict=True))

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
        axis = max(range(len(shape)), key=lambda axis: self.strides[axis] * (shape[axis] > 1))
        for half in np.array_split(out, 2, axis):
            self._read(offset, half.shape, half)
            offset += half.shape[axis] * self.strides[axis] * dtype.itemsize
        return out


_known_layouts: dict[tuple[int, int, DType], tuple[Any, ...]] = {}
"""Parsed headers are cached, so the same objects come back for file after file. Each entry keeps its own alive."""


def _layout(uri: str, dtype: DType, shape: Any, strides: Any) -> tuple[tuple[int, ...], tuple[int, ...], int]:
    """The checked shape and strides, and the bytes that they span."""
    if not _are_sizes(shape):
        raise BadFileError(uri, "damaged: a tensor's shape makes no sense. Write it again.")
    if len(shape) > limits.AXES:
        raise limits.exceeded(uri, f"a tensor has {len(shape):,} axes", limits.AXES)
    if math.prod(filter(None, shape)) * max(dtype.itemsize, 8) >= 1 << 62:
        raise BadFileError(uri, "damaged: a tensor's shape makes no sense. Write it again.")
    size = math.prod(shape) * dtype.itemsize
    if not size:
        return tuple(shape), (0,) * len(shape), 0
    strides = c_strides(shape) if strides is None else strides
    if not _are_sizes(strides) or len(strides) != len(shape):
        raise BadFileError(uri, "damaged: a tensor's strides make no sense. Write it again.")
    span = _span(shape, strides) * dtype.itemsize
    limits.check_inflation(uri, span, size)
    return (
        tuple(shape),
        tuple(stride * (length > 1) for length, stride in zip(shape, strides, strict=True)),
        span,
    )


def c_strides(shape: Sequence[int]) -> tuple[int, ...]:
    strides = [1] * len(shape)
    for axis in range(len(shape) - 1, 0, -1):
        strides[axis - 1] = strides[axis] * shape[axis]
    return tuple(strides)


def _corners(shape: Sequence[int], steps: Sequence[int]) -> Iterator[tuple[int, ...]]:
    return itertools.product(*(range(0, length, step) for length, step in zip(shape, steps, strict=True)))


def _span(shape: Sequence[int], strides: Sequence[int]) -> int:
    return 1 + sum([(length - 1) * stride for length, stride in zip(shape, strides, strict=True)])


def _are_sizes(values: Any) -> bool:
    return isinstance(values, tuple | list) and all(type(value) is int and 0 <= value < 1 << 62 for value in values)
