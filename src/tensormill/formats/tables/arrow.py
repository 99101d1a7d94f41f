"""Arrow's file form, which is also Feather 2, and its stream form, which Hugging Face's datasets use."""

import bisect
import functools
import io
import itertools
import math
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow
from pyarrow import types

from tensormill.errors import BadFileError
from tensormill.formats import container, limits
from tensormill.formats.lazy import DecodeCache
from tensormill.formats.library_io import SourceFile, blaming, prepared
from tensormill.formats.tables import arrow_messages, buffers, schema, table
from tensormill.formats.tables.arrow_messages import Batch
from tensormill.formats.tables.buffers import Buffers, Sizes, Span
from tensormill.formats.tables.schema import Leaf
from tensormill.formats.tables.table import ColumnReader, Table
from tensormill.storage import Source

_SPLITTABLE_BATCHES = 256
"""Each part of a split file reads the header of every batch."""
_SMALL_BYTES = 1 << 20
_STRINGS_AT_ONCE = 1 << 16
_SHORTEST_READ = 1 << 20


class Arrow(Table):
    def __init__(self, source: Source) -> None:
        source = prepared(source)
        with blaming(source.uri, "its Arrow metadata"):
            contents = arrow_messages.read(source)
            layout = schema.layout_of(source.uri, contents.schema)
        self._batches, self._dictionaries = _Batches(source, layout.nodes, contents.batches), contents.dictionaries
        super().__init__(source, layout, self._batches.starts[-1])
        self.splittable = len(contents.batches) <= _SPLITTABLE_BATCHES

    def _reader(self, leaf: Leaf) -> ColumnReader:
        batches = self._batches.batches
        sizes = [_values_in(batch, leaf) * leaf.dtype.itemsize for batch in batches]
        self.inflation.add_once(leaf.name, sum(sizes))
        if leaf.lists:  # Empty lists have no values.
            lengths = (max(batch.nodes[level.node, 0] for level in leaf.levels) for batch in batches)
            self.inflation.add_once(leaf.name, sum(map(int, lengths)))
        if any(batch.codec and size > table.SPLITTABLE_BYTES for batch, size in zip(batches, sizes, strict=True)):
            self.splittable = False
        is_small = self._source.size <= _SMALL_BYTES and sum(sizes) <= 16 * _SMALL_BYTES
        return _BatchReader(self._batches, leaf, self._cache, is_small=is_small)

    def _strings(self, leaf: Leaf, start: int, stop: int) -> Iterator[list[bytes | None]]:
        node = leaf.levels[-1].node
        kind = self._layout.nodes[node]
        for number, rows, _ in self._batches.ranges(start, stop):
            validities = [
                own for level in leaf.levels if (own := self._batches.validity(number, level.node)) is not None
            ]
            kept = self._cache.get(leaf.name)
            if kept is None or kept[0] != number:  # A compressed buffer goes on from where it was read last.
                kept = number, self._batches.data(number, node)
                self._cache.keep(leaf.name, kept, min(4 * container.STEP_BYTES, self._cache.share))
                self.splittable &= self._batches.batches[number].codec is None
            for first in range(0, len(rows), _STRINGS_AT_ONCE):
                some = rows[first : first + _STRINGS_AT_ONCE]
                for is_valid, run in _runs(validities, some):
                    if not is_valid:
                        yield [None] * len(run)
                    elif types.is_dictionary(kind):
                        values = self._dictionary(leaf, number)
                        yield from map(list, _in_blocks(_looked_up(kept[1][0], kind.index_type, run, values)))
                    else:
                        yield from map(list, _in_blocks(_stored_strings(kept[1], kind, run, leaf.name)))

    def _dictionary(self, leaf: Leaf, number: int) -> list[bytes]:
        """The values of a dictionary-encoded column in one batch."""
        node = leaf.levels[-1].node
        kind = self._layout.nodes[node].value_type
        position, values = self._cache.get((leaf.name, "dictionary")) or (0, [])
        if position and self._dictionaries[position - 1].first_batch > number:
            position, values = 0, []
        while position < len(self._dictionaries) and (part := self._dictionaries[position]).first_batch <= number:
            position += 1
            if part.node == node:
                batch = _Batches(self._source, [kind], [part.values])
                data = batch.data(0, 0)
                self.inflation.add_once(position, 8 * part.values.rows + sum(buffer.size for buffer in data))
                if batch.validity(0, 0) is not None:
                    raise BadFileError(self.uri, f"{leaf.name!r} has a null among its categories. Fill or drop it.")
                values, size = values if part.is_delta else [], 0
                for strings in _in_blocks(_stored_strings(data, kind, range(part.values.rows), leaf.name)):
                    size += sum(map(len, strings))
                    self.inflation.add_once(position, size)  # Views may repeat one long string.
                    values += strings
        self._cache.keep((leaf.name, "dictionary"), (position, values), 0)
        return values


class _Batches:
    """Finds the buffers of each type of the schema in each record batch."""

    def __init__(self, source: Source, nodes: list[Any], batches: list[Batch]) -> None:
        self.source, self.batches = source, batches
        self.starts = [0, *itertools.accumulate(batch.rows for batch in batches)]
        """The first row of each batch, and the count of all rows."""
        self._first_buffers = [0, *itertools.accumulate(map(_buffer_count, nodes))]
        """For each node of the schema, not counting the extra buffers of views."""
        self._views_before = [0, *itertools.accumulate(int(_is_view(kind)) for kind in nodes)]
        for batch in batches:
            extra = batch.extra_buffers.tolist()
            has_all = len(batch.nodes) == len(nodes) and len(batch.buffers) == self._first_buffers[-1] + sum(extra)
            if not has_all or len(extra) != self._views_before[-1] or min(extra, default=0) < 0:
                raise _damaged(source.uri)
        if self.starts[-1] >= 1 << 56:
            raise _damaged(source.uri)

    def ranges(self, start: int, stop: int) -> Iterator[tuple[int, range, int]]:
        """Each batch's number, the wanted rows in it, and the number in the file of the first of those."""
        while start < stop:
            number = bisect.bisect_right(self.starts, start) - 1
            end = min(stop, self.starts[number + 1])
            yield number, range(start - self.starts[number], end - self.starts[number]), start
            start = end

    def validity(self, number: int, node: int) -> Source | None:
        batch = self.batches[number]
        return self._buffer(batch, self._first_buffer(batch, node)) if batch.nodes[node, 1] else None

    def data(self, number: int, node: int) -> list[Source]:
        """A node's buffers other than its validity."""
        batch = self.batches[number]
        numbers = range(self._first_buffer(batch, node) + 1, self._first_buffer(batch, node + 1))
        return [self._buffer(batch, buffer) for buffer in numbers]

    def _first_buffer(self, batch: Batch, node: int) -> int:
        views = self._views_before[node]
        return self._first_buffers[node] + (int(batch.extra_buffers[:views].sum()) if views else 0)

    def _buffer(self, batch: Batch, number: int) -> Source:
        offset, size = batch.buffers[number].tolist()
        if not 0 <= offset <= offset + size <= len(batch.body):
            raise _damaged(self.source.uri)
        stored = _Buffer(self.source, batch.body.start + offset, size)
        return _Compressed(stored, batch.codec) if batch.codec and size else stored


class _BatchReader(ColumnReader):
    def __init__(self, batches: _Batches, leaf: Leaf, cache: DecodeCache, *, is_small: bool) -> None:
        self.uri, self.leaf, self.rows, self.is_small = batches.source.uri, leaf, batches.starts[-1], is_small
        self._batches, self._cache = batches, cache

    def first_row(self) -> Span:
        return next(self.spans(0, 1))

    def doubtful_ranges(self, sizes: Sizes) -> Iterator[tuple[int, int]]:
        for batch, (start, stop) in zip(self._batches.batches, itertools.pairwise(self._batches.starts), strict=True):
            for depth, level in enumerate(self.leaf.levels):
                if batch.nodes[level.node].tolist() != [batch.rows * math.prod(sizes[:depth]), 0]:
                    yield start, stop
                    break

    def spans(self, start: int, stop: int) -> Iterator[Span]:
        for number, rows, first_row in self._batches.ranges(start, stop):
            batch = self._batches.batches[number]
            row_bytes = _values_in(batch, self.leaf) * self.leaf.dtype.itemsize // batch.rows
            step_bytes = min(4 * container.STEP_BYTES, self._cache.share // 2 if batch.codec else limits.PIECE_BYTES)
            step = max(1, step_bytes // max(8, row_bytes))
            for first in range(0, len(rows), step):
                yield Span(self._buffers(number), rows[first : first + step], first_row + first)

    def _buffers(self, number: int) -> list[Buffers]:
        """A compressed buffer is kept, since it goes on from where it was read last."""
        kept: tuple[int, list[Buffers]] | None = self._cache.get(self.leaf.name)
        if kept is not None and kept[0] == number:
            return kept[1]
        batch, by_level = self._batches.batches[number], []
        if batch.nodes[self.leaf.levels[0].node, 0] != batch.rows:
            raise _damaged(self.uri)
        for level in self.leaf.levels:
            data = next(iter(self._batches.data(number, level.node)), None)
            if data is not None:  # The limits were checked by the header's counts, so no more may be read.
                width = self.leaf.dtype.itemsize if level.kind == "values" else 8
                data.size = min(data.size, (int(batch.nodes[level.node, 0]) + 1) * width)
            by_level.append(Buffers(self._batches.validity(number, level.node), data))
        if batch.codec:
            size = _values_in(batch, self.leaf) * self.leaf.dtype.itemsize
            self._cache.keep(
                self.leaf.name, (number, by_level), min(8 * container.STEP_BYTES, self._cache.share, 2 * size)
            )
        return by_level


def _values_in(batch: Batch, leaf: Leaf) -> int:
    return max(0, int(batch.nodes[leaf.levels[-1].node, 0]))


def _runs(validities: list[Source], rows: range) -> Iterator[tuple[bool, range]]:
    """The rows, cut where values give way to nulls or nulls to values. A null's place may hold anything."""
    valid = np.ones(len(rows), bool)
    for validity in validities:
        valid &= buffers.bits(validity, rows.start, rows.stop).astype(bool)
    for first, stop in itertools.pairwise([0, *(np.flatnonzero(np.diff(valid)) + 1).tolist(), len(rows)]):
        yield bool(valid[first]), rows[first:stop]


def _stored_strings(data: list[Source], kind: Any, rows: range, column: str) -> Iterator[bytes]:
    """Some rows of any of Arrow's types of text and bytes."""
    if _is_view(kind):
        yield from _viewed_strings(data, rows, column)
        return
    if types.is_fixed_size_binary(kind):
        offsets = np.arange(rows.start, rows.stop + 1) * kind.byte_width
    else:
        width = 8 if types.is_large_string(kind) or types.is_large_binary(kind) else 4
        offsets = np.frombuffer(data[0].read(rows.start * width, (len(rows) + 1) * width), f"<i{width}")
    window, window_start, last = b"", 0, int(offsets[-1])
    for start, stop in itertools.pairwise(offsets.tolist()):
        if not 0 <= start <= stop <= last:
            raise _damaged(data[0].uri)
        if stop > window_start + len(window):
            limits.check_row(data[0].uri, column, stop - start)
            size = max(stop - start, min(container.STEP_BYTES, last - start))
            window, window_start = bytes(data[-1].read(start, size)), start
        yield window[start - window_start : stop - window_start]


def _viewed_strings(data: list[Source], rows: range, column: str) -> Iterator[bytes]:
    """A view has 16 bytes: a length, and then either a short string itself or the place of a long one."""
    views, *stores = data

    @functools.lru_cache(maxsize=4)
    def store(number: int) -> memoryview:
        if number >= len(stores):
            raise _damaged(views.uri)
        limits.check_row(views.uri, column, stores[number].size)
        return stores[number].read(0, stores[number].size)

    for length, rest in struct.iter_unpack("<I12s", views.read(16 * rows.start, 16 * len(rows))):
        if length <= len(rest):
            yield rest[:length]
            continue
        number, offset = struct.unpack("<4xII", rest)
        if offset + length > len(store(number)):
            raise _damaged(views.uri)
        yield bytes(store(number)[offset : offset + length])


def _looked_up(indices: Source, kind: Any, rows: range, values: list[bytes]) -> Iterator[bytes]:
    width = kind.bit_width // 8
    numbers = np.frombuffer(indices.read(rows.start * width, len(rows) * width), f"<u{width}")
    if numbers.max() >= len(values):
        raise _damaged(indices.uri)
    return map(values.__getitem__, numbers.tolist())


def _in_blocks(strings: Iterator[bytes]) -> Iterator[list[bytes]]:
    block, size = [], 0
    for string in strings:
        block.append(string)
        size += len(string)
        if size >= container.STEP_BYTES:
            yield block
            block, size = [], 0
    if block:
        yield block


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
            file = io.BufferedReader(
                stored, min(self._source.size, self.chunk_bytes, max(size, _SHORTEST_READ), container.STEP_BYTES)
            )
            self._stream = pyarrow.CompressedInputStream(pyarrow.PythonFile(file, "r"), self._codec)
            position, self._window_start, self._window = 0, 0, b""
        kept = self._window[offset - self._window_start :]
        while position < offset:
            position += len(self._take(min(offset - position, container.STEP_BYTES)))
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
