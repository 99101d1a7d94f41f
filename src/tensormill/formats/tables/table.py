"""What Parquet and Arrow files share: each numeric column is a field, whose first axis counts the rows."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, cast

import numpy as np

from tensormill.formats import limits
from tensormill.formats.container import TEXT, CellBlock, Cells, Keys, TensorFile, Texts, Unread, decoded
from tensormill.formats.dtypes import Array
from tensormill.formats.lazy import Box, DecodeCache, Decoded
from tensormill.formats.tables import buffers
from tensormill.formats.tables.buffers import IrregularError, Sizes, Span
from tensormill.formats.tables.schema import Layout, Leaf
from tensormill.storage import Source

SPLITTABLE_BYTES = 32 << 20
"""Reading from the middle of a row group or a compressed batch decodes all that comes before in it."""


class ColumnReader(ABC):
    """Gives the Arrow buffers of one numeric column. Reading consecutive ranges decodes each row once."""

    uri: str
    leaf: Leaf
    rows: int
    is_small: bool
    """Whether all of it is checked when it is opened."""

    @abstractmethod
    def spans(self, start: int, stop: int) -> Iterator[Span]:
        """These rows, a few megabytes at a time."""

    @abstractmethod
    def first_row(self) -> Span:
        """A span that starts with the first row, for the least work."""

    @abstractmethod
    def doubtful_ranges(self, sizes: Sizes) -> Iterator[tuple[int, int]]:
        """The row groups or batches whose metadata shows a null, or lists of other sizes than these."""


class Table(TensorFile):
    is_table = True

    def __init__(self, source: Source, layout: Layout, rows: int) -> None:
        self.uri, self.keys = source.uri, Keys(layout.entries)
        self._source, self._layout, self._rows, self._cache = source, layout, rows, DecodeCache()
        self.inflation: limits.Inflation = limits.Inflation(source.uri, source.size)
        self._rows_counted: dict[str, int] = {}
        self._opened: dict[str, Column | RaggedColumn | Unread] = {}

    @abstractmethod
    def _reader(self, leaf: Leaf) -> ColumnReader:
        """It checks the sizes that the metadata gives against the limits."""

    @abstractmethod
    def _strings(self, leaf: Leaf, start: int, stop: int) -> Iterator[list[bytes | None]]:
        """These rows of a column of text or bytes, a few megabytes at a time. A null is None."""

    def get(self, key: str) -> Any:
        if key not in self._opened:
            entry = self._layout.entries[key]
            try:
                self._opened[key] = entry if isinstance(entry, Unread) else self._open(self._reader(entry))
            except IrregularError as error:
                self._opened[key] = Unread(error.held, holds_numbers=True)
        return self._opened[key]

    def _open(self, reader: ColumnReader) -> "Column | RaggedColumn":
        self._cache.users.add(reader.leaf.name)
        try:
            column = Column(reader, self._cache)
        except IrregularError as error:
            if error.code != "wrong-shape":
                raise
            cells = RaggedColumn(reader, is_ragged=True)
            next(cells.joined(0, reader.rows))  # Nulls in the first block make it unread.
            return cells
        limits.check_decoded(self.uri, self._source.size, column.shape, column.dtype.itemsize)
        return column

    def cells(self, key: str) -> Cells:
        """A large column can be ragged although its metadata gives no sign of it, so no shape is assumed."""
        self._require(key)
        column = self.get(key)
        return RaggedColumn(column.reader, is_ragged=False) if isinstance(column, Column) else super().cells(key)

    def texts(self, key: str) -> list[str] | None:
        self._require(key)
        if key not in self._layout.strings or self._layout.entries[key] != TEXT:
            return None
        return [text for block in self.byte_strings(key, 0, self._rows) for text in decoded(self.uri, key, block)]

    def text_column(self, key: str) -> Texts | None:
        def read(start: int, stop: int) -> Iterator[str | None]:
            for strings in self._counted_strings(key, start, stop):
                texts = iter(decoded(self.uri, key, (string for string in strings if string is not None)))
                yield from (None if string is None else next(texts) for string in strings)

        return Texts(self._rows, read) if key in self._layout.strings and self._layout.entries[key] == TEXT else None

    def row_count(self, key: str) -> int:
        return self._rows if key in self._layout.strings else super().row_count(key)

    def byte_strings(self, key: str, start: int, stop: int) -> Iterator[list[bytes]]:
        for strings in self._counted_strings(key, start, stop):
            if None in strings:
                raise buffers.null_error(self.uri, self._layout.strings[key], start + strings.index(None))
            start += len(strings)
            yield cast(list[bytes], strings)

    def _counted_strings(self, key: str, start: int, stop: int) -> Iterator[list[bytes | None]]:
        self._cache.users.add(key)
        self.inflation.add_once((key, "rows"), 8 * self._rows)
        for strings in self._strings(self._layout.strings[key], start, stop):
            start += len(strings)
            if start > self._rows_counted.get(key, 0):  # Rows that are read again count once.
                self.inflation.add(sum(map(len, filter(None, strings))))
                self._rows_counted[key] = start
            yield strings


class Column(Decoded):
    """A column whose rows all have the shape of the first."""

    counts_rows = True

    def __init__(self, reader: ColumnReader, cache: DecodeCache) -> None:
        """It raises an `IrregularError` if the column is small, or if the metadata leads to the irregular row."""
        leaf, rows = reader.leaf, reader.rows
        self.reader, self._cache = reader, cache
        self._sizes = buffers.sizes_of_first_row(leaf, reader.first_row().buffers if rows and leaf.lists else None)
        super().__init__(reader.uri, leaf.dtype, (rows, *buffers.row_shape(leaf, self._sizes)))
        limits.check_row(self.uri, leaf.name, math.prod(self.shape[1:]) * leaf.dtype.itemsize if rows else 0)
        if reader.is_small:
            pieces = list(self._pieces(0, rows))
            self._is_verified = True
            if len(pieces) == 1:
                cache.keep((leaf.name, "values"), pieces[0], self.nbytes)
        else:
            for start, stop in reader.doubtful_ranges(self._sizes):
                for _ in self._pieces(start, stop):
                    pass

    def _pieces(self, start: int, stop: int) -> Iterator[Array]:
        for span in self.reader.spans(start, stop):
            values = buffers.dense(self.uri, self.reader.leaf, self._sizes, span)
            yield values.reshape(len(span.rows), *self.shape[1:])

    def read(self, box: Box | None = None) -> Array:
        (start, stop), *inner = box or self.whole
        cut = (slice(None), *[slice(*ends) for ends in inner])
        kept: Array | None = self._cache.get((self.reader.leaf.name, "values"))
        if kept is not None:
            return kept[start:stop][cut]
        out, filled = None, 0
        for piece in self._pieces(start, stop):
            if len(piece) == stop - start:
                return piece[cut]
            if out is None:
                out = np.empty((stop - start, *piece[cut].shape[1:]), self.dtype)
            out[filled : filled + len(piece)] = piece[cut]
            filled += len(piece)
        return np.empty((0, *[last - first for first, last in inner]), self.dtype) if out is None else out


class RaggedColumn(Cells):
    """A column whose lists may have any lengths."""

    def __init__(self, reader: ColumnReader, *, is_ragged: bool) -> None:
        """`is_ragged` says that some list is known to vary. If there is one level of lists, that is the one."""
        leaf = reader.leaf
        self.uri, self.dtype, self.rows, self._reader = reader.uri, leaf.dtype, reader.rows, reader
        sizes = tuple(level.size if level.kind == "fixed list" else -1 for level in leaf.levels)
        is_known = is_ragged and leaf.lists == 1
        self._axes = tuple(length if length >= 0 or is_known else None for length in buffers.row_shape(leaf, sizes))
        if len(self._axes) >= limits.AXES:
            raise limits.exceeded(self.uri, f"a tensor has {len(self._axes) + 1:,} axes", limits.AXES)

    def _blocks(self, start: int, stop: int) -> Iterator[CellBlock]:
        for span in self._reader.spans(start, stop):
            yield from buffers.ragged(self.uri, self._reader.leaf, span)
