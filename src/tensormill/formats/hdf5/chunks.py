"""Reads boxes of a chunked array so that a chunk is decoded once, although a box may cut through it."""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from tensormill import storage
from tensormill.formats.dtypes import Array, DType
from tensormill.formats.lazy import BLOCK_BYTES, Box, DecodeCache, Decoded
from tensormill.formats.tensor import Tensor

_IN_MEMORY_BYTES = 128 << 20
_CHUNKS_AT_ONCE = 2048
"""HDF5 takes several kilobytes for each chunk of a read, however small the chunk is."""


class _Cover(NamedTuple):
    """The decoded chunks that a box touches."""

    box: Box
    slabs: list[tuple[Box, Tensor]]


class Chunked(Decoded):
    def __init__(
        self,
        uri: str,
        name: str,
        dtype: DType,
        shape: tuple[int, ...],
        chunk: tuple[int, ...] | None,
        decode: Callable[[Box], Array],
        cache: DecodeCache,
    ) -> None:
        """`chunk` is None if any box is cheap to decode."""
        super().__init__(uri, dtype, shape)
        self._name, self._chunk, self._decode, self._cache = name, chunk, decode, cache

    def read(self, box: Box | None = None) -> Array:
        box = box or self.whole
        if 0 in _shape(box):
            return np.empty(_shape(box), self.dtype)
        if self._chunk is None:
            return np.asarray(self._decode(box), self.dtype)
        out = np.empty(_shape(box), self.dtype)
        rest = self._copy_kept(box, out, box)
        if rest:
            self._load(rest, self._chunk)
            self._copy_kept(rest, out, box)
        return out

    def _copy_kept(self, wanted: Box, out: Array, out_box: Box) -> Box | None:
        """Copy what was decoded last into `out`. Returns a box with all that is still wanted."""
        cover: _Cover | None = self._cache.get(self._name)
        common = _overlap(wanted, cover.box) if cover else None
        if cover is None or common is None:
            return wanted
        for box, slab in cover.slabs:
            if part := _overlap(box, wanted):
                out[tuple(slice(*ends) for ends in _within(part, out_box))] = slab.read(_within(part, box))
        cut_axes = [axis for axis, ends in enumerate(wanted) if ends != common[axis]]
        if not cut_axes:
            return None
        axis = cut_axes[0]
        if len(cut_axes) > 1 or common[axis][0] != wanted[axis][0]:
            return wanted
        return (*wanted[:axis], (common[axis][1], wanted[axis][1]), *wanted[axis + 1 :])

    def _load(self, wanted: Box, chunk: tuple[int, ...]) -> None:
        """Chunks that are long and thin can cover more than fits in memory. Those go to scratch space."""
        box = tuple(
            (start - start % step, min(stop + -stop % step, length))
            for (start, stop), step, length in zip(wanted, chunk, self.shape, strict=True)
        )
        size = math.prod(_shape(box)) * self.dtype.itemsize
        held = size if size <= _IN_MEMORY_BYTES else BLOCK_BYTES
        self._cache.make_room(self._name, held)
        boxes = list(self._slabs(box, chunk))
        arrays = (np.ascontiguousarray(self._decode(slab), self.dtype) for slab in boxes)
        if size <= _IN_MEMORY_BYTES:
            slabs = [Tensor.of(self.uri, array) for array in arrays]
        else:
            scratch = storage.spool(self.uri, (array.reshape(-1).view(np.uint8).data for array in arrays))
            slabs, at = [], 0
            for slab in boxes:
                slabs.append(Tensor.declared(scratch, at, scratch.size, self.dtype, _shape(slab)))
                at += slabs[-1].nbytes
        self._cache.keep(self._name, _Cover(box, list(zip(boxes, slabs, strict=True))), held)

    def _slabs(self, box: Box, chunk: tuple[int, ...]) -> Iterator[Box]:
        """Boxes of whole chunks, each small enough for one read."""
        room = min(_CHUNKS_AT_ONCE, BLOCK_BYTES // (math.prod(chunk) * self.dtype.itemsize))
        cuts: list[list[tuple[int, int]]] = []
        for (start, stop), step in reversed(list(zip(box, chunk, strict=True))):
            count = max(1, min(room, math.ceil((stop - start) / step)))
            room //= count
            cuts.insert(0, [(at, min(at + count * step, stop)) for at in range(start, stop, count * step)])
        return itertools.product(*cuts)


def _shape(box: Box) -> tuple[int, ...]:
    return tuple(stop - start for start, stop in box)


def _overlap(one: Box, other: Box) -> Box | None:
    box = tuple((max(a[0], b[0]), min(a[1], b[1])) for a, b in zip(one, other, strict=True))
    return box if all(start < stop for start, stop in box) else None


def _within(part: Box, box: Box) -> Box:
    """The part, counted from the box's corner."""
    return tuple((start - corner, stop - corner) for (start, stop), (corner, _) in zip(part, box, strict=True))
