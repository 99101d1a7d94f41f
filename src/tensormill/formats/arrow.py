"""Arrow's file form, which is also Feather 2, and its stream form, which Hugging Face's datasets use."""

import bisect
import io
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow
from pyarrow import types

from tensormill.errors import BadFileError
from tensormill.formats import arrow_messages, table, table_rows, table_schema
from tensormill.formats.arrow_messages import Batch
from tensormill.formats.decoded import Recent
from tensormill.formats.dtypes import Array
from tensormill.formats.library_io import SourceFile, blaming, prepared
from tensormill.formats.table import Column, Table
from tensormill.formats.table_rows import Buffers
from tensormill.formats.table_schema import Leaf
from tensormill.storage import Source

_SPLITTABLE_BATCHES = 256
"""Each part of a split file reads the header of every batch."""
_SMALL_BYTES = 1 << 20


class Arrow(Table):
    def __init__(self, source: Source) -> None:
        source = prepared(source)
        with blaming(source.uri, "its Arrow metadata"):
            schema, batches = arrow_messages.read(source)
            super().__init__(source, table_schema.layout_of(source.uri, schema))
        self._batches = _Batches.of(source, self._layout.nodes, [batch for batch in batches if batch.rows])
        self.splittable = len(batches) <= _SPLITTABLE_BATCHES

    def _open(self, leaf: Leaf) -> Column:
        column = _Column(self._batches, leaf, self._recent)
        row_bytes = column.nbytes // max(1, column.shape[0])
        for number, batch in enumerate(self._batches.batches):
            if batch.codec and batch.rows * row_bytes > table.SPLITTABLE_BYTES:
                self.splittable = False
            if self._source.size <= _SMALL_BYTES or not column.seems_regular(batch):
                column.check_rows(*self._batches.starts[number : number + 2])
        return column


@dataclass(frozen=True)
class _Batches:
    source: Source
    batches: list[Batch]
    starts: list[int]
    """The first row of each batch, and the count of all rows."""
    first_buffers: list[int]
    """For each node of the schema, not counting the extra buffers of views."""
    views_before: list[int]

    @classmethod
    def of(cls, source: Source, nodes: list[Any], batches: list[Batch]) -> "_Batches":
        first_buffers = [0, *itertools.accumulate(map(_buffer_count, nodes))]
        views_before = [0, *itertools.accumulate(int(_is_view(kind)) for kind in nodes)]
        for batch in batches:
            extra = batch.extra_buffers.tolist()
            has_all = len(batch.nodes) == len(nodes) and len(batch.buffers) == first_buffers[-1] + sum(extra)
            if not has_all or len(extra) != views_before[-1] or min(extra, default=0) < 0:
                raise _damaged(source.uri)
        starts = [0, *itertools.accumulate(batch.rows for batch in batches)]
        return cls(source, batches, starts, first_buffers, views_before)

    def buffers(self, number: int, leaf: Leaf) -> list[Buffers]:
        batch, found = self.batches[number], []
        if batch.nodes[leaf.levels[0].node, 0] != batch.rows:
            raise _damaged(self.source.uri)
        for level in leaf.levels:
            first = self.first_buffers[level.node] + sum(batch.extra_buffers[: self.views_before[level.node]].tolist())
            validity = self._buffer(batch, first) if batch.nodes[level.node, 1] else None
            data = self._buffer(batch, first + 1) if table_rows.buffer_count(level) == 2 else None
            found.append(Buffers(validity, data))
        return found

    def _buffer(self, batch: Batch, number: int) -> Source:
        offset, size = batch.buffers[number].tolist()
        if not 0 <= offset <= offset + size <= len(batch.body):
            raise _damaged(self.source.uri)
        stored = _Buffer(self.source, batch.body.start + offset, size)
        return _Compressed(stored, batch.codec) if batch.codec and size else stored


class _Column(Column):
    def __init__(self, batches: _Batches, leaf: Leaf, recent: Recent) -> None:
        self._batches, self._recent = batches, recent
        rows = batches.starts[-1]
        sizes = table_rows.sizes_of_first_row(leaf, batches.buffers(0, leaf) if rows else None)
        super().__init__(batches.source, leaf, rows, sizes)

    def seems_regular(self, batch: Batch) -> bool:
        """Whether its header shows no null, and as many values as rows of one shape would have."""
        for depth, level in enumerate(self._leaf.levels):
            if batch.nodes[level.node].tolist() != [batch.rows * math.prod(self._sizes[:depth]), 0]:
                return False
        return True

    def _pieces(self, start: int, stop: int) -> Iterator[Array]:
        starts = self._batches.starts
        step = max(1, 4 * table.STEP_BYTES * self.shape[0] // max(1, self.nbytes, 8 * self.shape[0]))
        while start < stop:
            number = bisect.bisect_right(starts, start) - 1
            end = min(stop, start + step, starts[number + 1])
            rows = range(start - starts[number], end - starts[number])
            values = table_rows.dense(self.uri, self._leaf, self._sizes, self._buffers(number), rows, start)
            yield values.reshape(len(rows), *self.shape[1:])
            start = end

    def _buffers(self, number: int) -> list[Buffers]:
        """A compressed buffer is kept, since it goes on from where it was read last."""
        kept: tuple[int, list[Buffers]] | None = self._recent.get(self._leaf.name)
        if kept is None or kept[0] != number:
            kept = number, self._batches.buffers(number, self._leaf)
            if self._batches.batches[number].codec:
                self._recent.keep(self._leaf.name, kept, min(8 * table.STEP_BYTES, 2 * self.nbytes))
        return kept[1]


class _Buffer(Source):
    def __init__(self, source: Source, start: int, size: int) -> None:
        super().__init__(source.uri, size)
        self._source, self._start, self.chunk_bytes = source, start, source.chunk_bytes

    def truncated(self, needed: int) -> BadFileError:
        return _damaged(self.uri)

    def _read(self, offset: int, size: int) -> memoryview:
        return self._source.read(self._start + offset, size)


class _Compressed(_Buffer):
    """The content's length, and then the content. It is decoded as a stream, which starts again to go back."""

    def __init__(self, stored: Source, codec: str) -> None:
        length = int.from_bytes(stored.read(0, 8), "little", signed=True)
        self._codec = None if length == -1 else codec  # Compression did not pay for this buffer.
        super().__init__(stored, 8, length if self._codec else stored.size - 8)
        self._stream: Any = None
        self._window_start, self._window = 0, b""

    def _read(self, offset: int, size: int) -> memoryview:
        if self._codec is None:
            return super()._read(offset, size)
        if not self._window_start <= offset <= offset + size <= self._window_start + len(self._window):
            try:
                with blaming(self.uri, "a compressed buffer"):
                    self._move_window(offset, size)
            except BaseException:
                self._stream, self._window = None, b""
                raise
        return memoryview(self._window)[offset - self._window_start :][:size]

    def _move_window(self, offset: int, size: int) -> None:
        position = self._window_start + len(self._window)
        if self._stream is None or offset < self._window_start:
            stored = SourceFile(self._source, 8, self._source.size - 8)
            file = io.BufferedReader(stored, min(self._source.size, self.chunk_bytes, table.STEP_BYTES))
            self._stream = pyarrow.CompressedInputStream(pyarrow.PythonFile(file, "r"), self._codec)
            position, self._window_start, self._window = 0, 0, b""
        kept = self._window[offset - self._window_start :]
        while position < offset:
            position += len(self._take(min(offset - position, table.STEP_BYTES)))
        self._window_start, self._window = offset, kept + self._take(size - len(kept))

    def _take(self, size: int) -> bytes:
        data: bytes = self._stream.read(size)
        if len(data) < size:
            raise _damaged(self.uri)
        return data


def _buffer_count(kind: Any) -> int:
    if types.is_null(kind) or types.is_run_end_encoded(kind):
        return 0
    if types.is_union(kind):
        return 2 if kind.mode == "dense" else 1
    return 2 if _is_view(kind) else int(kind.num_buffers)


def _is_view(kind: Any) -> bool:
    return bool(types.is_string_view(kind) or types.is_binary_view(kind))


def _damaged(uri: str) -> BadFileError:
    return BadFileError(uri, "damaged: a record batch does not match its header. Copy or write it again.")
