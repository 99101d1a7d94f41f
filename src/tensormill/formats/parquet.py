"""Parquet files. pyarrow decodes one column at a time, page by page, so a row group may be larger than memory."""

import bisect
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow
from pyarrow.parquet import ParquetReader

from tensormill.errors import BadFileError
from tensormill.formats import limits, parquet_footer, table, table_rows, table_schema
from tensormill.formats.decoded import Recent
from tensormill.formats.dtypes import Array
from tensormill.formats.library_io import SourceFile, blaming, prepared
from tensormill.formats.table import Column, Table
from tensormill.formats.table_rows import Buffers
from tensormill.formats.table_schema import Leaf
from tensormill.storage import MemorySource, Source

_SMALL_BYTES = 16 << 20
_SPLITTABLE_FOOTER_BYTES = 1 << 20
"""Each part of a split file reads the footer."""


class Parquet(Table):
    def __init__(self, source: Source) -> None:
        source = prepared(source)
        with blaming(source.uri, "its Parquet footer"):
            self._footer = footer = parquet_footer.read(source)
            self._reader = _open_reader(source)
            super().__init__(source, table_schema.layout_of(source.uri, self._reader.schema_arrow))
            self._starts = [0, *itertools.accumulate(footer.row_counts)]
            has_all_rows = min(footer.row_counts, default=0) >= 0 and self._starts[-1] == self._reader.metadata.num_rows
        if not has_all_rows or any(len(chunks) != self._layout.leaves for chunks in footer.chunks):
            raise _damaged(source.uri, "its footer contradicts itself")
        self.splittable = footer.size <= _SPLITTABLE_FOOTER_BYTES

    def _open(self, leaf: Leaf) -> Column:
        chunks = [group[leaf.number] for group in self._footer.chunks]
        sizes = [chunk.values * leaf.dtype.itemsize for chunk in chunks]
        row_counts = self._footer.row_counts
        row_bytes = max((size // rows for size, rows in zip(sizes, row_counts, strict=True) if rows), default=0)
        limits.check_inflation(self.uri, self._source.size, sum(sizes))
        table.check_row_bytes(self.uri, leaf, row_bytes)
        if max(sizes, default=0) > table.SPLITTABLE_BYTES:
            self.splittable = False
        if max(self._source.size, sum(sizes)) <= _SMALL_BYTES:
            return _Column(_Pages(self._source, self._reader, self._starts, leaf, None), self._recent)
        with blaming(self.uri, "a page's header"):
            for chunk in chunks:
                parquet_footer.check_pages(self._source, chunk)
        step = max(1, table.STEP_BYTES // max(1, row_bytes))
        column = _Column(_Pages(self._source, self._reader, self._starts, leaf, step), self._recent)
        for number, (chunk, rows) in enumerate(zip(chunks, row_counts, strict=True)):
            if chunk.values != rows * math.prod(column.shape[1:]):
                column.check_rows(self._starts[number], self._starts[number + 1])
        return column


@dataclass(frozen=True)
class _Pages:
    """One column, as pyarrow decodes it."""

    source: Source
    reader: Any
    starts: list[int]
    """The first row of each row group, and the count of all rows."""
    leaf: Leaf
    step: int | None
    """Rows at a time. None for all of them."""

    def batches(self, group: int, step: int | None) -> Iterator[tuple[int, list[Buffers]]]:
        """From the start of a row group on: the count of rows, and their buffers."""
        uri, number = self.source.uri, self.leaf.number
        with blaming(uri, f"its column {self.leaf.name!r}"):
            if step is None and self.leaf.column_alone is not None:
                arrays = self.reader.read_column(self.leaf.column_alone).chunks  # It takes a quarter less time.
            elif step is None:
                arrays = self.reader.read_all([number], use_threads=False).column(0).chunks
            else:
                reader = _open_reader(self.source, self.reader.metadata)  # A reader has only one batch size.
                groups = list(range(group, len(self.starts) - 1))
                arrays = (each.column(0) for each in reader.iter_batches(step, groups, [number], use_threads=False))
            for array in arrays:
                if len(array):
                    yield len(array), self._buffers(array)
        raise _damaged(uri, f"{self.leaf.name!r} has fewer rows than its footer says")

    def _buffers(self, array: Any) -> list[Buffers]:
        if array.offset:
            array = pyarrow.concat_arrays([array])
        uri = self.source.uri
        flat = [None if each is None else MemorySource(uri, memoryview(each).toreadonly()) for each in array.buffers()]
        found = []
        for level in self.leaf.levels:
            validity = flat.pop(0)
            data = (flat.pop(0) or MemorySource(uri, b"")) if table_rows.buffer_count(level) == 2 else None
            found.append(Buffers(validity, data))
        return found


@dataclass
class _Cursor:
    """The rows that were decoded last, and the batches after them."""

    batches: Iterator[tuple[int, list[Buffers]]]
    start: int
    stop: int
    rows: Array | None = None


class _Column(Column):
    def __init__(self, pages: _Pages, recent: Recent) -> None:
        self._pages, self._recent = pages, recent
        leaf, rows = pages.leaf, pages.starts[-1]
        is_small = pages.step is None
        first = None
        if rows and (is_small or any(level.kind in ("list", "large list") for level in leaf.levels)):
            batches = pages.batches(0, None if is_small else 1)
            first = next(batches)
        super().__init__(pages.source, leaf, rows, table_rows.sizes_of_first_row(leaf, first[1] if first else None))
        if first and is_small:  # It is decoded already, so all of it is checked, and kept for `read`.
            cursor = _Cursor(itertools.chain([first], batches), 0, 0)
            self._advance(cursor, 0)
            self._is_verified = cursor.stop == rows
            recent.keep(leaf.name, cursor, 2 * self.nbytes)

    def _pieces(self, start: int, stop: int) -> Iterator[Array]:
        while start < stop:
            cursor = self._cursor_before(start)
            try:
                self._advance(cursor, start)
            except BaseException:
                self._recent.make_room(self._leaf.name, 0)  # The cursor has lost its place.
                raise
            assert cursor.rows is not None
            yield cursor.rows[start - cursor.start : stop - cursor.start]
            start = cursor.stop

    def _cursor_before(self, row: int) -> _Cursor:
        pages = self._pages
        cursor: _Cursor | None = self._recent.get(self._leaf.name)
        if cursor and cursor.start <= row < cursor.stop:
            return cursor
        group = bisect.bisect_right(pages.starts, row) - 1 if pages.step else 0
        first = pages.starts[group]
        if cursor is None or row < cursor.start or cursor.stop < first:
            cursor = _Cursor(pages.batches(group, pages.step), first, first)
            held = 4 * table.STEP_BYTES + pages.source.chunk_bytes  # With pyarrow's own buffers.
            self._recent.keep(self._leaf.name, cursor, min(held, 2 * self.nbytes))
        return cursor

    def _advance(self, cursor: _Cursor, row: int) -> None:
        while cursor.stop <= row:
            count, buffers = next(cursor.batches)
            cursor.start, cursor.stop = cursor.stop, cursor.stop + count
            if cursor.stop > self.shape[0]:
                raise _damaged(self.uri, f"{self._leaf.name!r} has more rows than its footer says")
            if cursor.stop > row:
                values = table_rows.dense(self.uri, self._leaf, self._sizes, buffers, range(count), cursor.start)
                cursor.rows = values.reshape(count, *self.shape[1:])


def _open_reader(source: Source, metadata: Any = None) -> Any:
    if isinstance(source, MemorySource):
        file, buffer_size = pyarrow.BufferReader(pyarrow.py_buffer(source.data)), 0
    else:
        file, buffer_size = pyarrow.PythonFile(SourceFile(source), "r"), source.chunk_bytes
    reader = ParquetReader()
    reader.open(file, metadata=metadata, buffer_size=buffer_size, pre_buffer=False, page_checksum_verification=True)
    return reader


def _damaged(uri: str, what: str) -> BadFileError:
    return BadFileError(uri, f"damaged: {what}. Copy or write it again.")
