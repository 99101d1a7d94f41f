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
from tensormill.formats import container, limits
from tensormill.formats.lazy import DecodeCache
from tensormill.formats.library_io import SourceFile, blaming, prepared
from tensormill.formats.tables import buffers, parquet_footer, schema, table
from tensormill.formats.tables.buffers import Buffers, Sizes, Span
from tensormill.formats.tables.parquet_footer import Chunk
from tensormill.formats.tables.schema import Leaf
from tensormill.formats.tables.table import ColumnReader, Table
from tensormill.storage import MemorySource, Source

_STRINGS_AT_ONCE = 1 << 16
_SHORTEST_READ = 256 << 10
_SMALL_BYTES = 16 << 20
_SPLITTABLE_FOOTER_BYTES = 1 << 20
"""Each part of a split file reads the footer."""


class Parquet(Table):
    def __init__(self, source: Source) -> None:
        source = prepared(source)
        with blaming(source.uri, "its Parquet footer"):
            self._footer = footer = parquet_footer.read(source)
            self._decoder = _Decoder(source)
            self._starts = [0, *itertools.accumulate(footer.row_counts)]
            super().__init__(source, schema.layout_of(source.uri, self._decoder.file.schema_arrow), self._starts[-1])
            has_all_rows = min(footer.row_counts, default=0) >= 0 and self._rows == self._decoder.file.metadata.num_rows
        if not has_all_rows or any(len(chunks) != self._layout.leaves for chunks in footer.chunks):
            raise _damaged(source.uri, "its footer contradicts itself")
        self.splittable = footer.size <= _SPLITTABLE_FOOTER_BYTES
        self._string_pages: dict[str, _Pages] = {}

    def _reader(self, leaf: Leaf) -> "_Pages":
        chunks = [group[leaf.number] for group in self._footer.chunks]
        sizes = [chunk.values * leaf.dtype.itemsize for chunk in chunks]
        self.inflation.add_once(leaf.name, sum(sizes))
        row_bytes = self._check_sizes(leaf, sizes)
        step = None
        if max(self._source.size, sum(sizes)) > _SMALL_BYTES:
            for chunk in chunks:
                if chunk.size > limits.PAGE_BYTES:
                    self._page_bytes(chunk)
            step = max(1, container.STEP_BYTES // max(1, row_bytes))
        return _Pages(self._decoder, self._starts, chunks, leaf, step, self._cache)

    def _strings(self, leaf: Leaf, start: int, stop: int) -> Iterator[list[bytes | None]]:
        if leaf.name not in self._string_pages:
            chunks = [group[leaf.number] for group in self._footer.chunks]
            row_bytes = self._check_sizes(leaf, [chunk.size for chunk in chunks])
            # Every row may repeat one long value of the dictionary, but no value is longer than a page.
            longest = max((self._page_bytes(chunk) for chunk in chunks if chunk.values), default=0)
            step = min(container.STEP_BYTES // max(1, row_bytes), limits.PIECE_BYTES // max(1, longest))
            step = max(1, min(step, _STRINGS_AT_ONCE))
            pages = _Pages(self._decoder, self._starts, chunks, leaf, step, self._cache)
            self._string_pages[leaf.name] = pages
        for array, rows, _ in self._string_pages[leaf.name].arrays(start, stop):
            column = array[rows.start : rows.stop]
            for _ in leaf.levels[1:]:
                (column,) = column.flatten()
            with blaming(self.uri, f"its column {leaf.name!r}"):
                strings = getattr(column, "storage", column).cast(pyarrow.large_binary()).to_pylist()
            yield strings

    def _check_sizes(self, leaf: Leaf, sizes: list[int]) -> int:
        """Takes the column's bytes in each row group. Returns the most that a group's rows have on average."""
        row_counts = self._footer.row_counts
        row_bytes = max((size // rows for size, rows in zip(sizes, row_counts, strict=True) if rows), default=0)
        limits.check_inflation(self.uri, self._source.size, sum(sizes))
        limits.check_row(self.uri, leaf.name, row_bytes)
        if max(sizes, default=0) > table.SPLITTABLE_BYTES:
            self.splittable = False
        return row_bytes

    def _page_bytes(self, chunk: Chunk) -> int:
        with blaming(self.uri, "a page's header"):
            return parquet_footer.page_bytes(self._source, chunk)


class _Decoder:
    """pyarrow's readers of one file. Each has one batch size, and takes longer to open the more columns there are."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.file = self._open(None, source.chunk_bytes)
        self._readers: dict[tuple[int, int], Any] = {}

    def batches(self, leaf: Leaf, group: int, step: int | None, read_bytes: int) -> Iterator[Any]:
        """A column from the start of a row group on, up to `step` rows at a time, or else all at once."""
        with blaming(self.source.uri, f"its column {leaf.name!r}"):
            if step is None and leaf.column_alone is not None:
                arrays = self.file.read_column(leaf.column_alone).chunks  # It takes a quarter less time.
            elif step is None:
                arrays = self.file.read_all([leaf.number], use_threads=False).column(0).chunks
            else:
                step, read_bytes = _power_of_two(step), _power_of_two(read_bytes)  # So that columns share readers.
                if (step, read_bytes) not in self._readers:
                    self._readers[step, read_bytes] = self._open(self.file.metadata, read_bytes)
                groups = list(range(group, self.file.metadata.num_row_groups))
                batches = self._readers[step, read_bytes].iter_batches(step, groups, [leaf.number], use_threads=False)
                arrays = (batch.column(0) for batch in batches)
            for array in arrays:
                if len(array):
                    yield pyarrow.concat_arrays([array]) if array.offset else array
        raise _damaged(self.source.uri, f"{leaf.name!r} has fewer rows than its footer says")

    def _open(self, metadata: Any, read_bytes: int) -> Any:
        if isinstance(self.source, MemorySource):
            file, read_bytes = pyarrow.BufferReader(pyarrow.py_buffer(self.source.data)), 0
        else:
            file = pyarrow.PythonFile(SourceFile(self.source), "r")
        reader = ParquetReader()
        reader.open(file, metadata=metadata, buffer_size=read_bytes, pre_buffer=False, page_checksum_verification=True)
        return reader


def _power_of_two(number: int) -> int:
    """The largest that is no larger."""
    return 1 << number.bit_length() - 1


@dataclass
class _Cursor:
    """The rows that were decoded last, and the batches after them."""

    batches: Iterator[Any]
    start: int
    stop: int
    array: Any = None


class _Pages(ColumnReader):
    """One column, as pyarrow decodes it."""

    def __init__(
        self,
        decoder: _Decoder,
        starts: list[int],
        chunks: list[Chunk],
        leaf: Leaf,
        step: int | None,
        cache: DecodeCache,
    ) -> None:
        """`starts` has the first row of each row group, and the count of all. `step` is the most rows to decode."""
        self.uri, self.leaf, self.rows, self.is_small = decoder.source.uri, leaf, starts[-1], step is None
        self._decoder, self._starts, self._chunks = decoder, starts, chunks
        self._step, self._cache = step, cache

    def first_row(self) -> Span:
        if self.is_small:
            return next(self.spans(0, 1))
        return Span(self._buffers(next(self._decoder.batches(self.leaf, 0, 1, _SHORTEST_READ))), range(1), 0)

    def doubtful_ranges(self, sizes: Sizes) -> Iterator[tuple[int, int]]:
        for chunk, (start, stop) in zip(self._chunks, itertools.pairwise(self._starts), strict=True):
            if chunk.values != (stop - start) * math.prod(sizes):
                yield start, stop
        if self.leaf.lists > 1:  # Shapes such as [2, 3] and [3, 2] have one count of values.
            yield 0, min(self.rows, 2 * (self._step or self.rows))

    def spans(self, start: int, stop: int) -> Iterator[Span]:
        for array, rows, first_row in self.arrays(start, stop):
            yield Span(self._buffers(array), rows, first_row)

    def arrays(self, start: int, stop: int) -> Iterator[tuple[Any, range, int]]:
        """Decoded batches, each with the wanted rows in it and the number in the file of the first of those."""
        while start < stop:
            cursor = self._cursor_before(start)
            try:
                while cursor.stop <= start:
                    cursor.array = next(cursor.batches)
                    cursor.start, cursor.stop = cursor.stop, cursor.stop + len(cursor.array)
                if cursor.stop > self.rows:
                    raise _damaged(self.uri, f"{self.leaf.name!r} has more rows than its footer says")
            except BaseException:
                self._cache.make_room(self.leaf.name, 0)  # The cursor has lost its place.
                raise
            end = min(stop, cursor.stop)
            yield cursor.array, range(start - cursor.start, end - cursor.start), start
            start = end

    def _cursor_before(self, row: int) -> _Cursor:
        cursor: _Cursor | None = self._cache.get(self.leaf.name)
        if cursor and cursor.start <= row < cursor.stop:
            return cursor
        group = bisect.bisect_right(self._starts, row) - 1 if self._step else 0
        first = self._starts[group]
        if cursor is None or row < cursor.start or cursor.stop < first:
            wanted = 4 * container.STEP_BYTES + self._decoder.source.chunk_bytes  # With pyarrow's own buffers.
            held = min(wanted, self._cache.share)
            step = self._step and max(1, self._step * held // wanted)
            read_bytes = max(_SHORTEST_READ, self._decoder.source.chunk_bytes * held // wanted)
            cursor = _Cursor(self._decoder.batches(self.leaf, group, step, read_bytes), first, first)
            size = sum(max(chunk.values * self.leaf.dtype.itemsize, chunk.size) for chunk in self._chunks)
            self._cache.keep(self.leaf.name, cursor, min(held, 2 * size))
        return cursor

    def _buffers(self, array: Any) -> list[Buffers]:
        flat = [
            None if raw is None else MemorySource(self.uri, memoryview(raw).toreadonly()) for raw in array.buffers()
        ]
        by_level = []
        for level in self.leaf.levels:
            validity = flat.pop(0)
            data = (flat.pop(0) or MemorySource(self.uri, b"")) if buffers.buffer_count(level) == 2 else None
            by_level.append(Buffers(validity, data))
        return by_level


def _damaged(uri: str, what: str) -> BadFileError:
    return BadFileError(uri, f"damaged: {what}. Copy or write it again.")
