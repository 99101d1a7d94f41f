"""An array read as rows: one axis holds the dimensions, and all the others count rows."""

import dataclasses
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tensormill import storage
from tensormill.errors import BadFileError
from tensormill.formats.container import Cells
from tensormill.formats.dtypes import Array
from tensormill.formats.lazy import BLOCK_BYTES, Box, LazyArray
from tensormill.formats.tensor import Tensor, c_strides

_LONG_RUN = BLOCK_BYTES // 4
"""Adjacent bytes that are worth a request of their own."""
_SHORT_RUN = 1 << 16
"""Adjacent bytes that cost less to download with the gaps between them."""
_BYTES_IN_FLIGHT = 64 << 20


class Span(NamedTuple):
    """One of several equal shares of a file's rows, counted from 0."""

    part: int
    parts: int


class Rows(NamedTuple):
    feature: int
    """Its position among the selection's features."""
    array: LazyArray
    axis: int | None
    """The array's feature axis, counted from 0. With None, each value is a row."""

    @property
    def held_bytes(self) -> int:
        """The memory that a part keeps alive."""
        return self.array.held_bytes

    def parts(self, block_bytes: int = BLOCK_BYTES, span: Span | None = None) -> Iterator[Array]:
        """Arrays of `[rows, dimensions]` in the stored type. A span may have none."""
        array = self.array
        if span is None and array.held_bytes <= BLOCK_BYTES:
            yield _as_rows(array.read(), self.axis)
            return
        boxes = self._boxes(block_bytes, span)
        if boxes and isinstance(array, Tensor) and _takes_many_requests(array, boxes[0]):
            bounds = _around(boxes)
            array = _local_copy(array, bounds)
            boxes = [_within(box, bounds) for box in boxes]
        for box in boxes:
            yield _as_rows(array.read(box), self.axis)

    def _boxes(self, block_bytes: int, span: Span | None) -> list[Box]:
        boxes = list(self.array.tiles(block_bytes, self.axis))
        if span is None:
            return boxes
        return boxes[len(boxes) * span.part // span.parts : len(boxes) * (span.part + 1) // span.parts]


class CellRows(NamedTuple):
    """The same for a column whose cells may differ in shape."""

    feature: int
    array: Cells
    axis: int | None
    """A cell's feature axis, counted from 0."""
    dims: int
    """The length that every cell must have on that axis."""

    @property
    def held_bytes(self) -> int:
        """The parts are views of one block after another, so they keep little else alive."""
        return 0

    def parts(self, block_bytes: int = BLOCK_BYTES, span: Span | None = None) -> Iterator[Array]:
        """The format decides the size of the blocks."""
        part, parts = span or Span(0, 1)
        start, stop = self.array.rows * part // parts, self.array.rows * (part + 1) // parts
        for values in (self.array.cells if self.axis == 0 else self.array.joined)(start, stop):
            if not values.size:
                continue
            if self.axis is not None and values.shape[self.axis] != self.dims:
                reason = f"a row's width is {values.shape[self.axis]:,}, but the usual one is {self.dims:,}."
                raise BadFileError(self.array.uri, reason, "wrong-shape")
            yield _as_rows(values, self.axis)


def _as_rows(values: Array, axis: int | None) -> Array:
    if axis is None:
        return values.reshape(-1, 1)
    if axis != values.ndim - 1:
        values = np.moveaxis(values, axis, -1)
    return values if values.ndim == 2 else values.reshape(-1, values.shape[-1])


def _takes_many_requests(tensor: Tensor, box: Box) -> bool:
    """Whether the box lies scattered through an object in a bucket, as some rows of a channel-first array do."""
    if tensor.source.chunk_bytes < BLOCK_BYTES:
        return False
    part = _in_stored_order(tensor, box)
    return _run_bytes(part) < min(part.nbytes, _LONG_RUN)


def _local_copy(tensor: Tensor, box: Box) -> Tensor:
    """The box in a scratch file. It is downloaded in the order in which it is stored, so in long runs."""
    part = _in_stored_order(tensor, box)
    run = _run_bytes(part)
    size = min(run, BLOCK_BYTES) if run >= _SHORT_RUN else BLOCK_BYTES
    pieces = storage.ahead(part.read, part.tiles(size, stored_order=False), lambda _: size / _BYTES_IN_FLIGHT)
    copy = storage.spool(tensor.uri, (get().tobytes() for _, get in pieces))
    strides = dict(zip(reversed(tensor.axes_as_stored()), c_strides(part.shape), strict=True))
    shape = tuple(stop - start for start, stop in box)
    return Tensor(copy, 0, tensor.dtype, shape, tuple(strides[axis] for axis in range(len(shape))))


def _in_stored_order(tensor: Tensor, box: Box) -> Tensor:
    """A view of the box, with the axis last along which its values lie closest together."""
    order = tensor.axes_as_stored()[::-1]
    first = sum(start * stride for (start, _), stride in zip(box, tensor.strides, strict=True))
    return dataclasses.replace(
        tensor,
        offset=tensor.offset + first * tensor.stored_dtype.itemsize,
        shape=tuple(box[axis][1] - box[axis][0] for axis in order),
        strides=tuple(tensor.strides[axis] for axis in order),
    )


def _run_bytes(part: Tensor) -> int:
    """The length of each stretch of adjacent bytes, in a view that is in stored order."""
    axes = reversed(list(zip(part.shape, part.strides, c_strides(part.shape), strict=True)))
    adjacent = itertools.takewhile(lambda axis: axis[0] == 1 or axis[1] == axis[2], axes)
    return math.prod(length for length, _, _ in adjacent) * part.stored_dtype.itemsize


def _around(boxes: Sequence[Box]) -> Box:
    return tuple((min(ranges)[0], max(ranges)[1]) for ranges in zip(*boxes, strict=True))


def _within(box: Box, bounds: Box) -> Box:
    return tuple((start - origin, stop - origin) for (start, stop), (origin, _) in zip(box, bounds, strict=True))
