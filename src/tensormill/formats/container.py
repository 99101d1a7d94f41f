"""What a reader makes of a file: named lazy arrays, which are called its fields."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tensormill.errors import BadFileError
from tensormill.formats import dtypes, limits
from tensormill.formats.dtypes import Array, DType
from tensormill.formats.lazy import LazyArray

BARE = ""
"""The name of the one field of a file that holds a bare tensor."""
STEP_BYTES = 4 << 20
"""How much of a column is decoded at once."""


class Unread(NamedTuple):
    """An entry of a file that is not a numeric array."""

    reason: str
    """What it holds instead, in words that can follow "it holds"."""
    holds_numbers: bool = False
    """Whether it may be data that a user expects to be read, unlike a caption or a picture's bytes."""
    parts: tuple[str, ...] = ()
    """The fields that hold its values, if there are such."""
    is_whole: bool = False
    """Whether every item of its list is among the `parts`, with two axes or more."""


TEXT = Unread("text")
BYTES = Unread("bytes")


class Texts(NamedTuple):
    """A column with a text in each row."""

    rows: int
    read: Callable[[int, int], Iterable[str | None]]
    """Takes a start and a stop. A null is None."""


class Keys(list[str]):
    """The names of a file's entries, which never change, and are searched in constant time."""

    _names: frozenset[str] | None = None

    def __contains__(self, key: object) -> bool:
        if self._names is None:
            self._names = frozenset(self)
        return key in self._names


class CellBlock(NamedTuple):
    """The cells of some consecutive rows."""

    values: Array
    """Every cell's values in C order, one cell after another."""
    shapes: Array
    """One row of lengths for each cell. An axis below an empty list has no length, and gets -1."""


class Cells(ABC):
    """A column that has an array of its own shape in each row. Reading refuses a null or a damaged row by number."""

    uri: str
    dtype: DType
    rows: int
    _axes: tuple[int | None, ...]
    """The lengths that are known without reading any cell. Those that are not are None."""

    @abstractmethod
    def _blocks(self, start: int, stop: int) -> Iterator[CellBlock]:
        """These rows, a few megabytes at a time."""

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """The shape of one cell, with -1 where it varies.

        Rows are read only until the first list's length is seen to vary, so a later cell may differ on a deeper axis.
        """
        unknown = [axis for axis, length in enumerate(self._axes) if length is None]
        lengths: list[set[int]] = [set() if length is None else {length} for length in self._axes]
        for block in self._blocks(0, self.rows if unknown else 0):
            for axis in unknown:
                lengths[axis].update(set(np.unique(block.shapes[:, axis]).tolist()) - {-1})
            if len(lengths[unknown[0]]) > 1:
                break
        return tuple(min(seen) if len(seen) == 1 else -1 for seen in lengths)

    def cells(self, start: int, stop: int) -> Iterator[Array]:
        """One array for each row. It may be a read-only view of a few megabytes."""
        for values, shapes in self._whole_blocks(start, stop):
            yield from _reshaped(values, shapes)

    def joined(self, start: int, stop: int) -> Iterator[Array]:
        """The same cells joined along their first axis. A new block starts wherever another axis changes."""
        for values, shapes in self._whole_blocks(start, stop):
            if not shapes.shape[1]:  # Each cell is one number.
                yield values
                continue
            firsts = np.flatnonzero(np.r_[True, (shapes[1:, 1:] != shapes[:-1, 1:]).any(axis=1)])
            lengths = np.add.reduceat(shapes[:, 0], firsts)
            yield from _reshaped(values, np.column_stack([lengths, shapes[firsts, 1:]]))

    def _whole_blocks(self, start: int, stop: int) -> Iterator[CellBlock]:
        """The blocks, in which an empty cell has the other cells' lengths on the axes that it lacks."""
        for values, shapes in self._blocks(start, min(stop, self.rows)):
            lacking = shapes < 0
            yield CellBlock(values, np.where(lacking, np.maximum(self.shape, 0), shapes) if lacking.any() else shapes)


def _reshaped(values: Array, shapes: Array) -> Iterator[Array]:
    start = 0
    for shape in shapes.tolist():
        stop = start + math.prod(shape)
        yield values[start:stop].reshape(shape)
        start = stop


class _EvenCells(Cells):
    """The rows of an array."""

    def __init__(self, array: LazyArray) -> None:
        self.uri, self.dtype, self.rows, self._axes = array.uri, array.dtype, array.shape[0], array.shape[1:]
        self._array = array

    def _blocks(self, start: int, stop: int) -> Iterator[CellBlock]:
        step = max(1, STEP_BYTES * self.rows // max(1, self._array.nbytes, 8 * self.rows))
        for first in range(start, stop, step):
            rows = self._array.rows(first, min(first + step, stop))
            yield CellBlock(rows.reshape(-1), np.tile(np.array(rows.shape[1:], np.int64), (len(rows), 1)))


class CellRange(Cells):
    """Some consecutive rows of other cells."""

    def __init__(self, cells: Cells, start: int, stop: int) -> None:
        self.uri, self.dtype, self.rows, self._axes = cells.uri, cells.dtype, stop - start, cells._axes
        self._cells, self._start = cells, start

    def _blocks(self, start: int, stop: int) -> Iterator[CellBlock]:
        return self._cells._blocks(self._start + start, self._start + stop)


class _BytesCells(Cells):
    """A column of bytes, each of which is the values of one array in C order."""

    def __init__(self, file: "TensorFile", column: str, shapes: Array, dtype: DType) -> None:
        """`shapes` has a row for each cell. A length of -1 follows from the count of bytes."""
        self.uri, self.dtype, self.rows = file.uri, dtype, len(shapes)
        self._file, self._column, self._shapes = file, column, shapes
        self._axes = tuple(int(axis[0]) if len(axis) and axis.min() == axis.max() else -1 for axis in shapes.T)

    def _blocks(self, start: int, stop: int) -> Iterator[CellBlock]:
        for strings in self._file.byte_strings(self._column, start, stop):
            shapes = [self._shape(row, len(string)) for row, string in enumerate(strings, start)]
            yield CellBlock(np.frombuffer(b"".join(strings), self.dtype), np.array(shapes, np.int64))
            start += len(strings)

    def _shape(self, row: int, size: int) -> list[int]:
        declared = self._shapes[row].tolist()
        known_bytes = abs(math.prod(declared)) * self.dtype.itemsize
        shape = [size // max(1, known_bytes) if length == -1 else length for length in declared]
        if math.prod(shape) * self.dtype.itemsize != size:
            needed = f"{'a multiple of ' if -1 in declared else ''}{known_bytes:,}"
            what = f"{dtypes.name_of(self.dtype)} values of the shape {declared} take {needed}"
            reason = f"row {row:,} of {self._column!r} has {size:,} bytes, but {what}. Is the shape or the dtype wrong?"
            raise BadFileError(self.uri, reason, "wrong-shape")
        limits.check_row(self.uri, self._column, math.prod(filter(None, shape)) * self.dtype.itemsize)
        return shape


class TensorFile(ABC):
    """A bare tensor, or entries that are named by their paths and opened on demand."""

    uri: str
    keys: Sequence[str] | None
    """Every entry at any depth, whether or not it is an array. None for a bare tensor."""
    splittable = True
    """Whether reading a range costs less than reading it all. Opening a field may turn it off."""
    is_table = False
    """Whether its entries are columns, which all have one value or array for each row."""
    inflation: limits.Inflation | None = None
    """What the arrays that were opened expand to. It is None where an array cannot be larger than the file."""

    @abstractmethod
    def get(self, key: str) -> Any:
        """A `LazyArray`, `Cells`, a number, a string or an `Unread`. A bare tensor ignores the key."""

    def verify(self) -> None:  # noqa: B027 (most formats have no checksum)
        """Check every checksum in the file."""

    def arrays_for(self, key: str) -> Sequence[str]:
        """The entry itself or, for a list of dicts whose arrays differ in size, the fields of the items."""
        return (key,)

    def entries(self) -> dict[str, Any]:
        """What `get` gives for every key."""
        return {key: self.get(key) for key in ([BARE] if self.keys is None else self.keys)}

    def fields(self) -> dict[str, LazyArray]:
        """Every numeric array, by name."""
        if self.keys is None:
            return {BARE: self.tensor()}
        return {key: value for key, value in self.entries().items() if _is_numeric(value)}

    def unread(self) -> dict[str, Unread]:
        """Every entry that `fields` leaves out."""
        return {key: _as_unread(value) for key, value in self.entries().items() if not _is_numeric(value)}

    def main_keys(self) -> list[str]:
        """The fields that may be meant when no key is given."""
        return [key for key, array in self.fields().items() if array.shape]

    def only_key(self) -> str | None:
        """The key of the one array with an axis; None for a bare tensor."""
        if self.keys is None:
            return None
        if len(self.keys) == 1 and _is_numeric(array := self.get(self.keys[0])) and array.shape:
            return self.keys[0]
        keys = self.main_keys()
        if len(keys) == 1:
            return keys[0]
        if keys:
            reason = f"it holds several arrays: {listed(keys)}. Choose one with --key."
            raise BadFileError(self.uri, reason, "ambiguous-key")
        held = [f"{key[:80]!r} holds {entry.reason}" for key, entry in list(self.unread().items())[:3]]
        details = f" ({'; '.join(held)})" if held else ""
        reason = f"it holds no numeric array{details}. Its keys: {listed(self.keys)}."
        raise BadFileError(self.uri, reason, "missing-key")

    def tensor(self, key: str | None = None) -> LazyArray:
        """The numeric array under `key`, or the only one."""
        if key is not None:
            self._require(key)
        elif self.keys is not None:
            key = self.only_key()
        value = self.get(key or BARE)
        if isinstance(value, LazyArray) and dtypes.is_numeric(value.dtype):
            return value
        what = "it" if self.keys is None else repr(key)
        entry = _as_unread(value)
        reason = f"{what} is not a float, integer or boolean tensor: it holds {entry.reason}."
        if entry.parts:
            reason += f" Its values are in {listed(entry.parts)}."
        raise BadFileError(self.uri, reason, "wrong-dtype")

    def cells(self, key: str) -> Cells:
        """A column as cells, whether or not they differ in shape in this file."""
        self._require(key)
        value = self.get(key)
        if isinstance(value, Cells):
            return value
        array = self.tensor(key)
        if not array.shape:
            raise BadFileError(self.uri, f"{key!r} is a single number, and has no rows.", "wrong-shape")
        return _EvenCells(array)

    def cells_from_bytes(self, column: str, shape: str | Sequence[int], dtype: str | DType) -> Cells:
        """The arrays whose values a column holds as bytes.

        A string names the column that has each row's shape or dtype. A constant shape may have one length of -1.
        """
        self._require(column)
        if (entry := _as_unread(self.get(column))) != BYTES:
            raise BadFileError(
                self.uri, f"{column!r} is not a column of bytes: it holds {entry.reason}.", "wrong-dtype"
            )
        rows = self.row_count(column)
        if isinstance(shape, str):
            shapes = self._shapes_in(shape, rows)
        else:
            shapes = np.broadcast_to(np.array(shape, np.int64), (rows, len(shape)))
        return _BytesCells(self, column, shapes, self._dtype_in(dtype) if isinstance(dtype, str) else dtype)

    def texts(self, key: str) -> list[str] | None:
        """Every string of a text column, a text array or a single string. It is None for anything else."""
        self._require(key)
        value = self.get(key)
        if isinstance(value, str):
            return [value]
        if not isinstance(value, LazyArray) or value.dtype.kind not in "SU" or not value.dtype.itemsize:
            return None
        value.verify()
        strings: list[Any] = value.read().reshape(-1).tolist()
        return strings if value.dtype.kind == "U" else decoded(self.uri, key, strings)

    def text_column(self, key: str) -> Texts | None:
        """As `texts`, but a table reads only the rows that are asked for."""
        texts = self.texts(key)
        return None if texts is None else Texts(len(texts), lambda start, stop: texts[start:stop])

    def checksum_of(self, key: str) -> Hashable | None:
        """What tells this entry's content from another's, if the format has that at hand without reading it."""
        return None

    def row_count(self, key: str) -> int:
        """The rows of a column of bytes. A format that has such columns overrides this and `byte_strings`."""
        raise BadFileError(self.uri, f"{key!r} is not a column of a table. Save its arrays as arrays.", "wrong-dtype")

    def byte_strings(self, key: str, start: int, stop: int) -> Iterator[list[bytes]]:
        """These rows of a column of bytes or text, a few megabytes at a time."""
        raise NotImplementedError

    def _require(self, key: str) -> None:
        if self.keys is not None and key not in self.keys:
            reason = f"it has no key {key!r}. Its keys: {listed(self.keys)}. Check --key."
            raise BadFileError(self.uri, reason, "missing-key")

    def _shapes_in(self, key: str, rows: int) -> Array:
        if not rows:
            return np.empty((0, 0), np.int64)
        column = self.tensor(key)
        if column.dtype.kind not in "iu" or column.shape[:-1] != (rows,) or column.shape[1] > limits.AXES:
            raise BadFileError(self.uri, f"{key!r} does not hold a list of lengths for each row.", "wrong-shape")
        shapes = column.read().astype(np.int64)
        if (negative := (shapes < 0).any(axis=1)).any():
            raise BadFileError(self.uri, f"row {negative.argmax():,} of {key!r} has a negative length.", "wrong-shape")
        return shapes

    def _dtype_in(self, key: str) -> DType:
        names = self.texts(key)
        if names is None:
            raise BadFileError(self.uri, f"{key!r} does not hold the names of dtypes.", "wrong-dtype")
        first = names[0] if names else "uint8"
        dtype = dtypes.from_name(first.removeprefix("torch."))
        if dtype is None or not dtypes.is_numeric(dtype):
            reason = f"row 0 of {key!r} is {first[:40]!r}, which is no float, integer or boolean dtype."
            raise BadFileError(self.uri, reason, "wrong-dtype")
        for row, name in enumerate(names):
            if name != first:
                reason = f"row {row:,} of {key!r} is {name[:40]!r}, but row 0 is {first!r}. Save them with one dtype."
                raise BadFileError(self.uri, reason, "wrong-dtype")
        return dtype


def decoded(uri: str, key: str, strings: Iterable[bytes]) -> list[str]:
    try:
        return [string.decode() for string in strings]
    except UnicodeDecodeError as error:
        raise BadFileError(uri, f"{key!r} holds text that is not UTF-8: {error.object[:40]!r}.") from None


def _is_numeric(value: Any) -> bool:
    return isinstance(value, LazyArray) and dtypes.is_numeric(value.dtype)


def _as_unread(value: Any) -> Unread:
    if isinstance(value, Unread):
        return value
    if isinstance(value, Cells):
        return Unread("ragged rows, of varying length", holds_numbers=True)
    if isinstance(value, LazyArray):
        return of_dtype(value.dtype)
    if isinstance(value, str):
        return TEXT
    return Unread("a single number" if isinstance(value, int | float) else "a Python object")


def of_dtype(dtype: DType) -> Unread:
    """Why an array of this type is no field."""
    if dtype.kind in "SU":
        return TEXT
    if dtype.kind in "mM":
        return Unread("dates or times")
    return Unread("records" if dtype.names else f"{dtype} values", holds_numbers=True)


def unused_name(name: str, taken: Container[str]) -> str:
    """Two entries can have one path, as {"a/b": x, "a": {"b": y}} do. The later one is then `a/b#2`."""
    if name not in taken:
        return name
    used, free = 1, 2  # Trying each number in turn would take quadratic time over many entries of one name.
    while f"{name}#{free}" in taken:
        used, free = free, 2 * free
    while free - used > 1:
        middle = (used + free) // 2
        used, free = (middle, free) if f"{name}#{middle}" in taken else (used, middle)
    return f"{name}#{free}"


def listed(keys: Sequence[str]) -> str:
    """Keys for a message."""
    shown = [repr(key[:80]) for key in keys[:20]]
    if len(keys) > 20:
        shown.append("...")
    return ", ".join(shown) or "none"
