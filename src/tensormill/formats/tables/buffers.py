"""Turns the buffers of an Arrow column into a dense array, or into cells. A null is an error that names its row."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tensormill.errors import BadFileError, Code
from tensormill.formats import container, limits
from tensormill.formats.container import CellBlock
from tensormill.formats.dtypes import Array, DType
from tensormill.formats.tables.schema import Leaf, Level
from tensormill.storage import Source

Sizes = tuple[int, ...]
"""For each level, how many items one of its own items holds. That is 1 except for lists."""

_OFFSET_TYPES: dict[str, DType] = {"list": np.dtype("<i4"), "large list": np.dtype("<i8")}


class Buffers(NamedTuple):
    """Of one level."""

    validity: Source | None
    data: Source | None
    """A list's offsets, or the values."""


class Span(NamedTuple):
    """Some consecutive rows of a column."""

    buffers: Sequence[Buffers]
    rows: range
    """Their numbers in the buffers."""
    first_row: int
    """The number in the file of the first of them."""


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


def dense(uri: str, leaf: Leaf, sizes: Sizes, span: Span) -> Array:
    """The rows' values, flattened. Every list must have the size that `sizes` gives."""
    buffers, rows, first_row = span
    start, stop = rows.start, rows.stop
    for depth, (level, size, own) in enumerate(zip(leaf.levels, sizes, buffers, strict=True)):
        if start == stop:
            return np.empty(0, leaf.dtype)
        if own.validity is not None and (null := first_null(own.validity, start, stop)) is not None:
            row = first_row + null // math.prod(sizes[:depth])
            raise null_error(uri, leaf, row)
        if level.kind == "fixed list":
            start, stop = start * size, stop * size
        elif level.kind in _OFFSET_TYPES:
            offsets = _offsets(level, own, start, stop)
            if (at := _first_of_another_size(offsets, size)) is not None:
                row, length = first_row + at // math.prod(sizes[:depth]), int(offsets[at + 1]) - int(offsets[at])
                held = f"ragged rows: row {row:,} has a list of {length:,}, but row 0 has one of {size:,}"
                raise _irregular(uri, leaf, held, "Pad them, or store one step in each row.", "wrong-shape")
            start, stop = int(offsets[0]), int(offsets[-1])
    return _values(leaf, buffers, start, stop)


def ragged(uri: str, leaf: Leaf, span: Span) -> Iterator[CellBlock]:
    """The rows as cells. Too many values for one block are cut in two before they are read."""
    buffers, rows, first_row = span
    bounds = np.arange(rows.start, rows.stop + 1)  # Where each row's items start on the level at hand.
    axes: list[Array] = []
    for level, own in zip(leaf.levels, buffers, strict=True):
        start, stop = int(bounds[0]), int(bounds[-1])
        size = (stop - start) * (leaf.dtype.itemsize if level.kind == "values" else 8)
        if size > 2 * container.STEP_BYTES and len(rows) > 1:
            half = len(rows) // 2
            yield from ragged(uri, leaf, Span(buffers, rows[:half], first_row))
            yield from ragged(uri, leaf, Span(buffers, rows[half:], first_row + half))
            return
        limits.check_row(uri, leaf.name, size if len(rows) == 1 else 0)
        if own.validity is not None and (null := first_null(own.validity, start, stop)) is not None:
            raise null_error(uri, leaf, first_row + _row_of(bounds, start + null))
        if level.kind == "fixed list":
            axes += [np.full(len(rows), length) for length in leaf.tensor_shapes.get(level.node, (level.size,))]
            bounds = bounds * level.size
        elif level.kind in _OFFSET_TYPES:
            offsets = (_offsets(level, own, start, stop) if stop > start else np.zeros(1)).astype(np.int64)
            axes.append(_list_lengths(uri, leaf, offsets, bounds - start, first_row))
            bounds = offsets[bounds - start]
    values = _values(leaf, buffers, int(bounds[0]), int(bounds[-1]))
    yield CellBlock(values, np.array(axes, np.int64).reshape(len(axes), len(rows)).T)


def _list_lengths(uri: str, leaf: Leaf, offsets: Array, bounds: Array, first_row: int) -> Array:
    """The one length of each row's lists, or -1 for a row that has none. `bounds` counts lists."""
    lengths, counts = np.diff(offsets), np.diff(bounds)
    if offsets.min() < 0 or (lengths < 0).any():
        raise BadFileError(uri, f"damaged: the offsets of {leaf.name!r} make no sense. Copy or write it again.")
    by_row = np.where(counts > 0, np.append(lengths, -1)[bounds[:-1]], -1)
    if (differs := lengths != np.repeat(by_row, counts)).any():
        row = first_row + _row_of(bounds, int(differs.argmax()))
        raise _irregular(uri, leaf, f"lists of several lengths within row {row:,}", "Pad them.", "wrong-shape")
    return by_row


def _row_of(bounds: Array, item: int) -> int:
    return int(np.searchsorted(bounds, item, "right")) - 1


def _values(leaf: Leaf, buffers: Sequence[Buffers], start: int, stop: int) -> Array:
    values = buffers[-1].data
    assert values is not None
    if leaf.dtype.kind == "b":
        return bits(values, start, stop)
    return np.frombuffer(values.read(start * leaf.dtype.itemsize, (stop - start) * leaf.dtype.itemsize), leaf.dtype)


def first_null(validity: Source, start: int, stop: int) -> int | None:
    """Counted from `start`. Here and below, comparing bytes settles the usual case in a fraction of numpy's time."""
    if start % 8 == stop % 8 == 0:
        packed = bytes(validity.read(start // 8, (stop - start) // 8))
        if packed == b"\xff" * len(packed):
            return None
    valid = bits(validity, start, stop)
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


def null_error(uri: str, leaf: Leaf, row: int) -> IrregularError:
    return _irregular(uri, leaf, f"a null in row {row:,}", "Fill or drop the nulls.", "non-finite")


def _irregular(uri: str, leaf: Leaf, held: str, remedy: str, code: Code) -> IrregularError:
    error = IrregularError(uri, f"{leaf.name!r} holds {held}. {remedy}", code)
    error.held = held
    return error


def _offsets(level: Level, buffers: Buffers, start: int, stop: int) -> Array:
    dtype = _OFFSET_TYPES[level.kind]
    assert buffers.data is not None
    return np.frombuffer(buffers.data.read(start * dtype.itemsize, (stop - start + 1) * dtype.itemsize), dtype)


def bits(source: Source, start: int, stop: int) -> Array:
    packed = np.frombuffer(source.read(start // 8, (stop + 7) // 8 - start // 8), np.uint8)
    return np.unpackbits(packed, bitorder="little")[start % 8 :][: stop - start].view(bool)
