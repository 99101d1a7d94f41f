"""Turns the buffers of an Arrow column into a dense array. A null or a ragged row is an error that names the row."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tensormill.errors import BadFileError, Code
from tensormill.formats.dtypes import Array, DType
from tensormill.formats.table_schema import Leaf, Level
from tensormill.storage import Source

Sizes = tuple[int, ...]
"""For each level, how many items one of its own items holds. That is 1 except for lists."""

_OFFSET_TYPES: dict[str, DType] = {"list": np.dtype("<i4"), "large list": np.dtype("<i8")}


class Buffers(NamedTuple):
    """Of one level."""

    validity: Source | None
    data: Source | None
    """A list's offsets, or the values."""


class IrregularError(BadFileError):
    """The column is sound, but is no array."""

    held = ""
    """The fault in words that can follow "it holds"."""


def buffer_count(level: Level) -> int:
    return 1 if level.kind in ("struct", "fixed list") else 2


def sizes_of_first_row(leaf: Leaf, buffers: Sequence[Buffers] | None) -> Sizes:
    """Without buffers, or below an empty list, a list has the size 0."""
    sizes, start = [], 0
    for position, level in enumerate(leaf.levels):
        if level.kind == "fixed list":
            size, start = level.size, start * level.size
        elif level.kind not in _OFFSET_TYPES:
            size = 1
        elif buffers is None or 0 in sizes:
            size = 0
        else:
            start, stop = _offsets(level, buffers[position], start, start + 1).tolist()
            size = max(0, stop - start)
        sizes.append(size)
    return tuple(sizes)


def row_shape(leaf: Leaf, sizes: Sizes) -> tuple[int, ...]:
    shape: list[int] = []
    for level, size in zip(leaf.levels, sizes, strict=True):
        if level.kind not in ("struct", "values"):
            shape += leaf.tensor_shapes.get(level.node, (size,))
    return tuple(shape)


def dense(uri: str, leaf: Leaf, sizes: Sizes, buffers: Sequence[Buffers], rows: range, first_row: int) -> Array:
    """Some of the rows in the buffers, flattened. `first_row` is the number in the file of the first of them."""
    start, stop = rows.start, rows.stop
    for depth, (level, size, own) in enumerate(zip(leaf.levels, sizes, buffers, strict=True)):
        if start == stop:
            return np.empty(0, leaf.dtype)
        if own.validity is not None and (null := _first_null(own.validity, start, stop)) is not None:
            row = first_row + null // math.prod(sizes[:depth])
            raise _irregular(uri, leaf, f"a null in row {row:,}", "Fill or drop the nulls.", "non-finite")
        if level.kind == "fixed list":
            start, stop = start * size, stop * size
        elif level.kind in _OFFSET_TYPES:
            offsets = _offsets(level, own, start, stop)
            if (at := _first_of_another_size(offsets, size)) is not None:
                row, length = first_row + at // math.prod(sizes[:depth]), int(offsets[at + 1]) - int(offsets[at])
                held = f"ragged rows: row {row:,} has a list of {length:,}, but row 0 has one of {size:,}"
                raise _irregular(uri, leaf, held, "Pad them, or store one step in each row.", "wrong-shape")
            start, stop = int(offsets[0]), int(offsets[-1])
    values = buffers[-1].data
    assert values is not None
    if leaf.dtype.kind == "b":
        return _bits(values, start, stop)
    return np.frombuffer(values.read(start * leaf.dtype.itemsize, (stop - start) * leaf.dtype.itemsize), leaf.dtype)


def _first_null(validity: Source, start: int, stop: int) -> int | None:
    """Counted from `start`. Here and below, comparing bytes settles the usual case in a fraction of numpy's time."""
    if start % 8 == stop % 8 == 0:
        packed = bytes(validity.read(start // 8, (stop - start) // 8))
        if packed == b"\xff" * len(packed):
            return None
    valid = _bits(validity, start, stop)
    return None if valid.all() else int(valid.argmin())


def _first_of_another_size(offsets: Array, size: int) -> int | None:
    if _even_offsets(offsets.dtype, size).startswith(offsets.data):
        return None
    differs = offsets[1:] - offsets[:-1] != size
    return int(differs.argmax()) if differs.any() else None


@lru_cache(maxsize=64)
def _even_offsets(dtype: DType, size: int) -> bytes:
    """Those of the first few thousand lists, if all have one size."""
    return np.arange(0, min(4096 * size, 1 << 31), max(1, size), dtype=dtype).tobytes()


def _irregular(uri: str, leaf: Leaf, held: str, remedy: str, code: Code) -> IrregularError:
    error = IrregularError(uri, f"{leaf.name!r} holds {held}. {remedy}", code)
    error.held = held
    return error


def _offsets(level: Level, buffers: Buffers, start: int, stop: int) -> Array:
    dtype = _OFFSET_TYPES[level.kind]
    assert buffers.data is not None
    return np.frombuffer(buffers.data.read(start * dtype.itemsize, (stop - start + 1) * dtype.itemsize), dtype)


def _bits(source: Source, start: int, stop: int) -> Array:
    packed = np.frombuffer(source.read(start // 8, (stop + 7) // 8 - start // 8), np.uint8)
    return np.unpackbits(packed, bitorder="little")[start % 8 :][: stop - start].view(bool)
