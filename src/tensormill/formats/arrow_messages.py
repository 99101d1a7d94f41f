"""Finds the record batches of an Arrow file or stream, and the buffers in them.

pyarrow reads a record batch only whole, and a batch may be larger than memory. The headers that say where each buffer
lies are small flatbuffers, as Message.fbs and File.fbs of the Arrow format describe them.
"""

import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow
import pyarrow.ipc

from tensormill.errors import BadFileError
from tensormill.formats import limits
from tensormill.formats.dtypes import Array
from tensormill.formats.library_io import SourceFile
from tensormill.storage import Source

_MAGIC = b"ARROW1"
_CONTINUATION = b"\xff" * 4
_SCHEMA, _DICTIONARY, _RECORD_BATCH = 1, 2, 3
_CODECS = {0: "lz4", 1: "zstd"}
_PADDING = 128
"""The most that lies between a file's last batch and its footer."""


class Batch(NamedTuple):
    rows: int
    nodes: Array
    """The length and the count of nulls for each type of the schema."""
    buffers: Array
    """The offset in the body and the size of each."""
    extra_buffers: Array
    """How many more each of the string and binary views has."""
    body: range
    codec: str | None


class _Flat:
    """A flatbuffer table. Its fields go by their positions in the declaration."""

    def __init__(self, data: bytes, pointer: int = 0) -> None:
        self._data = data
        self._at = pointer + self._number("<I", pointer)
        self._directory = self._at - self._number("<i", self._at)

    def number(self, field: int, code: str) -> int:
        at = self._find(field)
        return self._number(code, at) if at else 0

    def table(self, field: int) -> "_Flat | None":
        at = self._find(field)
        return _Flat(self._data, at) if at else None

    def vector(self, field: int, width: int) -> Array:
        """Structs of `width` 64-bit integers."""
        at = self._find(field)
        if not at:
            return np.empty((0, width), np.int64)
        at += self._number("<I", at)
        return np.frombuffer(self._data, "<i8", width * self._number("<I", at), at + 4).reshape(-1, width)

    def _find(self, field: int) -> int:
        if 4 + 2 * field >= self._number("<H", self._directory):
            return 0
        offset = self._number("<H", self._directory + 4 + 2 * field)
        return self._at + offset if offset else 0

    def _number(self, code: str, at: int) -> int:
        number: int = struct.unpack_from(code, self._data, at)[0]
        return number


class _Message(NamedTuple):
    kind: int
    header: _Flat
    start: int
    body: range


def read(source: Source) -> tuple[Any, list[Batch]]:
    """The schema and the batches. A damaged header may raise anything."""
    is_file = bytes(source.read(0, len(_MAGIC))) == _MAGIC
    schema, messages = _file(source) if is_file else _stream(source)
    batches, held = [], 0
    for count, message in enumerate(messages, 1):
        held += message.body.start - message.start
        if count > limits.BATCHES:
            raise limits.exceeded(source.uri, "it has too many batches", limits.BATCHES, "Write larger ones.")
        if held > limits.FOOTER_BYTES:
            what = "its batches' headers have too many bytes"
            raise limits.exceeded(source.uri, what, limits.FOOTER_BYTES, "Write larger batches.")
        if message.kind == _RECORD_BATCH:
            batches.append(_batch(message))
        elif message.kind == _SCHEMA:
            raise limits.joined(source.uri, "Arrow streams")
        elif message.kind != _DICTIONARY:
            raise ValueError("a message is of an unknown kind")
    return schema, batches


def _stream(source: Source) -> tuple[Any, Iterator[_Message]]:
    first = _message(source, 0)
    if first is None or first.kind != _SCHEMA:
        raise ValueError("it does not start with a schema")
    _check_byte_order(source, first.header)
    schema = pyarrow.ipc.read_schema(pyarrow.py_buffer(bytes(source.read(0, first.body.start))))
    return schema, _messages_from(source, first.body.stop)


def _messages_from(source: Source, at: int) -> Iterator[_Message]:
    while True:
        if at == source.size:
            reason = "truncated: the mark at the end of an Arrow stream is missing. Was its writer closed?"
            raise BadFileError(source.uri, reason, "truncated")
        message = _message(source, at)
        if message is None:
            break
        yield message
        at = message.body.stop
    if at + 8 < source.size:
        raise limits.surplus(source.uri, source.size - at - 8, "its Arrow stream")


def _file(source: Source) -> tuple[Any, Iterator[_Message]]:
    tail = bytes(source.read(max(8, source.size - 10), 10))
    if not tail.endswith(_MAGIC):
        raise limits.lost_end(source.uri, "Arrow footer")
    length = _header_length(source, tail[:4])
    footer_start = source.size - len(tail) - length
    footer = _Flat(bytes(source.read(footer_start, length)))
    _check_byte_order(source, footer.table(1))
    dictionaries, blocks = footer.vector(2, 3).tolist(), footer.vector(3, 3).tolist()
    # A footer counts its offsets from its own file's start, so the last of several joined files ends too early.
    ends = [start + (header & 0xFFFFFFFF) + body for start, header, body in dictionaries + blocks]
    if footer_start > max(ends, default=length) + _PADDING:
        raise limits.joined(source.uri, "Arrow files")
    schema = pyarrow.ipc.open_file(pyarrow.PythonFile(SourceFile(source), "r")).schema
    return schema, (_listed_batch(source, start) for start, _, _ in blocks)


def _listed_batch(source: Source, start: int) -> _Message:
    message = _message(source, start)
    if message is None or message.kind != _RECORD_BATCH:
        raise ValueError("a batch is not where the footer says")
    return message


def _message(source: Source, start: int) -> _Message | None:
    """None at the mark that ends a stream."""
    prefix = bytes(source.read(start, 8))
    if not prefix.startswith(_CONTINUATION):
        raise ValueError("a message does not start with its mark")
    length = _header_length(source, prefix[4:])
    if not length:
        return None
    message = _Flat(bytes(source.read(start + 8, length)))
    header, body_start = message.table(2), start + 8 + length
    body = range(body_start, body_start + message.number(3, "<Q"))
    if body.stop > source.size:
        raise source.truncated(body.stop)
    if header is None:
        raise ValueError("a message has no header")
    return _Message(message.number(1, "<B"), header, start, body)


def _batch(message: _Message) -> Batch:
    header, compression = message.header, message.header.table(3)
    codec = _CODECS[compression.number(0, "<B")] if compression else None
    nodes, buffers, extra_buffers = header.vector(1, 2), header.vector(2, 2), header.vector(4, 1).ravel()
    return Batch(header.number(0, "<Q"), nodes, buffers, extra_buffers, message.body, codec)


def _header_length(source: Source, field: bytes) -> int:
    length = int.from_bytes(field, "little")
    if length > limits.FOOTER_BYTES:
        raise limits.exceeded(source.uri, f"a header in it has {length:,} bytes", limits.FOOTER_BYTES)
    return length


def _check_byte_order(source: Source, schema: _Flat | None) -> None:
    if schema and schema.number(0, "<H"):
        raise BadFileError(source.uri, "it is big-endian Arrow. Read it with pyarrow, and write it again.")
