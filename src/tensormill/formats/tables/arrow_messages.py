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


class Dictionary(NamedTuple):
    """The values that the indices of dictionary-encoded columns stand for, from some record batch on."""

    node: int
    first_batch: int
    is_delta: bool
    """Whether it adds to the earlier values, and does not replace them."""
    values: Batch


class Contents(NamedTuple):
    schema: Any
    batches: list[Batch]
    """Those that have rows."""
    dictionaries: list[Dictionary]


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

    def tables(self, field: int) -> list["_Flat"]:
        at = self._find(field)
        if not at:
            return []
        at += self._number("<I", at)
        return [_Flat(self._data, at + 4 + 4 * item) for item in range(self._number("<I", at))]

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


def read(source: Source) -> Contents:
    """A damaged header may raise anything."""
    is_file = bytes(source.read(0, len(_MAGIC))) == _MAGIC
    schema, flat_schema, messages = _file(source) if is_file else _stream(source)
    _check_byte_order(source, flat_schema)
    contents, held = Contents(schema, [], []), 0
    nodes_by_id: dict[int, int] = {}
    for count, message in enumerate(messages, 1):
        held += message.body.start - message.start
        if count > limits.BATCHES:
            raise limits.exceeded(source.uri, "it has too many batches", limits.BATCHES, "Write larger ones.")
        if held > limits.FOOTER_BYTES:
            what = "its batches' headers have too many bytes"
            raise limits.exceeded(source.uri, what, limits.FOOTER_BYTES, "Write larger batches.")
        if message.kind == _RECORD_BATCH:
            if (batch := _batch(message.header, message.body)).rows:
                contents.batches.append(batch)
        elif message.kind == _DICTIONARY:
            nodes_by_id = nodes_by_id or _dictionary_nodes(flat_schema)
            header = message.header
            node, values = nodes_by_id.get(header.number(0, "<q")), header.table(1)
            if node is not None and values is not None:
                is_delta = bool(header.number(2, "<B"))
                contents.dictionaries.append(
                    Dictionary(node, len(contents.batches), is_delta, _batch(values, message.body))
                )
        elif message.kind == _SCHEMA:
            raise limits.joined(source.uri, "Arrow streams")
        else:
            raise ValueError("a message is of an unknown kind")
    return contents


def _dictionary_nodes(schema: _Flat) -> dict[int, int]:
    """For each dictionary's id, the number of its field among all of the schema's types, depth first."""
    nodes, fields = {}, schema.tables(1)[::-1]
    for node in range(limits.FIELDS):
        if not fields:
            break
        field = fields.pop()
        if encoding := field.table(4):
            nodes[encoding.number(0, "<q")] = node
        else:
            fields += field.tables(5)[::-1]
    return nodes


def _stream(source: Source) -> tuple[Any, _Flat, Iterator[_Message]]:
    first = _message(source, 0)
    if first is None or first.kind != _SCHEMA:
        raise ValueError("it does not start with a schema")
    schema = pyarrow.ipc.read_schema(pyarrow.py_buffer(bytes(source.read(0, first.body.start))))
    return schema, first.header, _messages_from(source, first.body.stop)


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


def _file(source: Source) -> tuple[Any, _Flat, Iterator[_Message]]:
    tail = bytes(source.read(max(8, source.size - 10), 10))
    if not tail.endswith(_MAGIC):
        raise limits.lost_end(source.uri, "Arrow footer")
    length = _header_length(source, tail[:4])
    footer_start = source.size - len(tail) - length
    footer = _Flat(bytes(source.read(footer_start, length)))
    flat_schema = footer.table(1)
    if flat_schema is None:
        raise ValueError("its footer has no schema")
    dictionaries, blocks = footer.vector(2, 3).tolist(), footer.vector(3, 3).tolist()
    # A footer counts its offsets from its own file's start, so the last of several joined files ends too early.
    ends = [start + (header & 0xFFFFFFFF) + body for start, header, body in dictionaries + blocks]
    if footer_start > max(ends, default=length) + _PADDING:
        raise limits.joined(source.uri, "Arrow files")
    schema = pyarrow.ipc.open_file(pyarrow.PythonFile(SourceFile(source), "r")).schema
    return schema, flat_schema, (_listed_batch(source, start) for start, _, _ in dictionaries + blocks)


def _listed_batch(source: Source, start: int) -> _Message:
    message = _message(source, start)
    if message is None or message.kind not in (_RECORD_BATCH, _DICTIONARY):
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


def _batch(header: _Flat, body: range) -> Batch:
    compression = header.table(3)
    codec = _CODECS[compression.number(0, "<B")] if compression else None
    nodes, buffers, extra_buffers = header.vector(1, 2), header.vector(2, 2), header.vector(4, 1).ravel()
    return Batch(header.number(0, "<Q"), nodes, buffers, extra_buffers, body, codec)


def _header_length(source: Source, field: bytes) -> int:
    length = int.from_bytes(field, "little")
    if length > limits.FOOTER_BYTES:
        raise limits.exceeded(source.uri, f"a header in it has {length:,} bytes", limits.FOOTER_BYTES)
    return length


def _check_byte_order(source: Source, schema: _Flat) -> None:
    if schema.number(0, "<H"):
        raise BadFileError(source.uri, "it is big-endian Arrow. Read it with pyarrow, and write it again.")
