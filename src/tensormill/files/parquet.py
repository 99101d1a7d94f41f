"""Parquet files. pyarrow decodes one column at a time, page by page, so a row group may be larger than memory."""

import bisect
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow
from pyarrow.parquet import ParquetReader

from tensormill.errors import BadFileError
from tensormill.files import limits, table, table_rows, table_schema
from tensormill.files.decoded import Recent
from tensormill.files.dtypes import Array
from tensormill.files.library_io import SourceFile, blaming, reading_ahead
from tensormill.files.table import Column, Table
from tensormill.files.table_rows import Buffers
from tensormill.files.table_schema import Leaf
from tensormill.storage import MemorySource, Source

_MAGIC = b"PAR1"
_SMALL_BYTES = 16 << 20
_LONGEST_INDEXES = 16 << 20
"""How far the search for a joined file goes, through page indexes and Bloom filters."""


class Parquet(Table):
    def __init__(self, source: Source) -> None:
        source = reading_ahead(source)
        footer_start = _footer_start(source)
        with blaming(source.uri, "pyarrow"):
            self._reader = _open_reader(source)
            metadata = self._reader.metadata
            super().__init__(source, table_schema.layout_of(source.uri, self._reader.schema_arrow))
            self._groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
            counts = [group.num_rows for group in self._groups]
            self._starts = [0, *itertools.accumulate(counts)]
            is_complete = all(group.num_columns == self._layout.leaves for group in self._groups)
            if not is_complete or min(counts, default=0) < 0 or self._starts[-1] != metadata.num_rows:
                raise _damaged(source.uri, "its footer contradicts itself")
            _check_alone(source, self._groups, footer_start)

    def _open(self, leaf: Leaf) -> Column:
        with blaming(self.uri, "pyarrow"):
            counts = [group.column(leaf.number).num_values for group in self._groups]
        sizes = [count * leaf.dtype.itemsize for count in counts]
        limits.check_inflation(self.uri, self._source.size, sum(sizes))
        if max(sizes, default=0) > table.SPLITTABLE_BYTES:
            self.splittable = False
        row_counts = [stop - start for start, stop in itertools.pairwise(self._starts)]
        row_bytes = max((size // rows for size, rows in zip(sizes, row_counts, strict=True) if rows), default=0)
        table.check_row_bytes(self.uri, leaf, row_bytes)
        is_small = max(self._source.size, sum(sizes)) <= _SMALL_BYTES
        step = None if is_small else max(1, table.STEP_BYTES // max(1, row_bytes))
        column = _Column(_Pages(self._source, self._reader, self._starts, leaf, step), self._recent)
        if not is_small:
            per_row = column.nbytes // leaf.dtype.itemsize // max(1, column.shape[0])
            for number, (count, rows) in enumerate(zip(counts, row_counts, strict=True)):
                if count != rows * per_row:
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
        uri, columns = self.source.uri, [self.leaf.number]
        with blaming(uri, "pyarrow"):
            if step is None:
                batches = iter(self.reader.read_all(columns, use_threads=False).to_batches())
            else:
                reader = _open_reader(self.source, self.reader.metadata)  # A reader has only one batch size.
                groups = list(range(group, len(self.starts) - 1))
                batches = reader.iter_batches(step, groups, columns, use_threads=False)
        while True:
            with blaming(uri, "pyarrow"):
                batch = next(batches, None)
                if batch is None:
                    raise _damaged(uri, f"{self.leaf.name!r} has fewer rows than its footer says")
                found = len(batch), self._buffers(batch.column(0))
            if found[0]:
                yield found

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


def _footer_start(source: Source) -> int:
    tail = bytes(source.read(max(4, source.size - 8), 8))
    if not tail.endswith(_MAGIC):
        raise limits.lost_end(source.uri, "Parquet footer")
    length = int.from_bytes(tail[:4], "little")
    if length > limits.FOOTER_BYTES:
        raise limits.exceeded(source.uri, f"its footer has {length:,} bytes", limits.FOOTER_BYTES)
    return source.size - 8 - length


def _check_alone(source: Source, groups: list[Any], footer_start: int) -> None:
    """A footer counts its offsets from its own file's start. So in joined files, the last describes the first.

    Its data then seems to end early, by the length of the files before it and of any indexes. That locates the joint.
    """
    data_end = len(_MAGIC)
    if groups and groups[-1].num_columns:
        last = groups[-1].column(groups[-1].num_columns - 1)
        if last.file_path:
            raise BadFileError(source.uri, "it only describes other Parquet files. Name those as the input.")
        first_page = last.dictionary_page_offset if last.has_dictionary_page else 0
        data_end = (first_page or last.data_page_offset) + last.total_compressed_size
    gap = min(footer_start - data_end, source.size - len(_MAGIC))
    start = max(0, gap - _LONGEST_INDEXES)
    if gap > 0 and 2 * _MAGIC in bytes(source.read(start, gap + len(_MAGIC) - start)):
        raise limits.joined(source.uri, "Parquet files")


def _damaged(uri: str, what: str) -> BadFileError:
    return BadFileError(uri, f"damaged: {what}. Copy or write it again.")
