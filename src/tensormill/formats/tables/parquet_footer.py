"""The sizes in a Parquet file's footer and page headers, which are checked before pyarrow decodes anything.

pyarrow's own `RowGroupMetaData.column` aborts the process on some damaged footers. The numbers below are those of the
fields in parquet.thrift, and the encoding is Thrift's compact protocol.
"""

from typing import Any, NamedTuple

from tensormill.errors import BadFileError
from tensormill.formats import limits
from tensormill.storage import Source

_MAGIC = b"PAR1"
_LONGEST_INDEXES = 16 << 20
"""How far the search for a joined file goes, through page indexes and Bloom filters."""
_PAGE_HEADER_BYTES = 64 << 10

_Wanted = dict[int, Any]
"""The fields of a struct to keep, each with what to keep of it in turn."""
_ROW_GROUPS, _CHUNKS, _GROUP_ROWS, _OTHER_FILE, _DETAILS = 4, 1, 3, 1, 3
_VALUES, _SIZE, _STORED_SIZE, _DATA_PAGE, _DICTIONARY_PAGE = 5, 6, 7, 9, 11
_PAGE_SIZE, _PAGE_STORED_SIZE = 2, 3
_CHUNK: _Wanted = {
    _OTHER_FILE: {},
    _DETAILS: {_VALUES: {}, _SIZE: {}, _STORED_SIZE: {}, _DATA_PAGE: {}, _DICTIONARY_PAGE: {}},
}
_FOOTER: _Wanted = {_ROW_GROUPS: {_CHUNKS: _CHUNK, _GROUP_ROWS: {}}}

_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _MAP, _STRUCT = range(1, 13)


class Chunk(NamedTuple):
    """One column of one row group."""

    values: int
    """A null or an empty list counts as one."""
    size: int
    """Encoded, but not compressed."""
    start: int
    end: int


class Footer(NamedTuple):
    size: int
    row_counts: list[int]
    chunks: list[list[Chunk]]
    """By row group, and then by column."""


def read(source: Source) -> Footer:
    """A damaged footer may raise anything."""
    tail = bytes(source.read(max(len(_MAGIC), source.size - 8), 8))
    if not tail.endswith(_MAGIC):
        raise limits.lost_end(source.uri, "Parquet footer")
    size = int.from_bytes(tail[:4], "little")
    if size > limits.FOOTER_BYTES:
        raise limits.exceeded(source.uri, f"its footer has {size:,} bytes", limits.FOOTER_BYTES)
    start = source.size - len(tail) - size
    groups = _struct(bytes(source.read(start, size)), 0, _FOOTER)[0][_ROW_GROUPS]
    chunks = [[_chunk(source.uri, chunk) for chunk in group[_CHUNKS]] for group in groups]
    data_end = max((chunk.end for chunk in chunks[-1]), default=0) if chunks else 0
    _check_alone(source, start - max(data_end, len(_MAGIC)))
    return Footer(size, [group[_GROUP_ROWS] for group in groups], chunks)


def page_bytes(source: Source, chunk: Chunk) -> int:
    """A page is decoded whole. The first two, of which one may be the dictionary, show what size the writer chose."""
    at, largest = chunk.start, 0
    for _ in range(2):
        data = bytes(source.read(at, min(_PAGE_HEADER_BYTES, source.size - at)))
        header, length = _struct(data, 0, {_PAGE_SIZE: {}, _PAGE_STORED_SIZE: {}})
        if header[_PAGE_SIZE] > limits.PAGE_BYTES:
            what = f"a page in it has {header[_PAGE_SIZE]:,} bytes"
            raise limits.exceeded(source.uri, what, limits.PAGE_BYTES, "Write it with smaller pages or row groups.")
        largest = max(largest, header[_PAGE_SIZE])
        at += length + header[_PAGE_STORED_SIZE]
        if at >= chunk.end:
            break
    return largest


def _chunk(uri: str, fields: dict[int, Any]) -> Chunk:
    if fields.get(_OTHER_FILE):
        raise BadFileError(uri, "it only describes other Parquet files. Name those as the input.")
    details = fields[_DETAILS]
    start = details.get(_DICTIONARY_PAGE) or details[_DATA_PAGE]
    if min(details.values()) < 0:
        raise ValueError("a size is negative")
    return Chunk(details[_VALUES], details[_SIZE], start, start + details[_STORED_SIZE])


def _check_alone(source: Source, gap: int) -> None:
    """A footer counts its offsets from its own file's start. So in joined files, the last describes the first.

    Its data then seems to end a gap before the footer. That gap is as long as the earlier files and any indexes.
    """
    start = max(0, gap - _LONGEST_INDEXES)
    if gap > 0 and 2 * _MAGIC in bytes(source.read(start, gap + len(_MAGIC) - start)):
        raise limits.joined(source.uri, "Parquet files")


def _struct(data: bytes, at: int, wanted: _Wanted) -> tuple[dict[int, Any], int]:
    """Like the functions below, it returns a value and the position after it."""
    fields, field = {}, 0
    while head := data[at]:
        at, kind = at + 1, head & 15
        if head >> 4:
            field += head >> 4
        else:
            field, at = _value(data, at, _I16, wanted)
        if field in wanted:
            fields[field], at = _value(data, at, kind, wanted[field])
        elif kind > _FALSE:  # A boolean's value is its kind.
            at = _skip(data, at, kind)
    return fields, at + 1


def _skip(data: bytes, at: int, kind: int) -> int:
    """The position after a value. Most of a footer is passed over, so the usual kinds of field take no call."""
    if _I16 <= kind <= _I64:
        while data[at] > 127:
            at += 1
        return at + 1
    if kind in (_LIST, _SET):
        count, item_kind, at = _list_head(data, at)
        for _ in range(count):
            at = _skip(data, at, item_kind)
        return at
    if kind != _STRUCT:
        return _value(data, at, kind, {})[1]
    while head := data[at]:
        at, kind = at + 1 if head >> 4 else _skip(data, at + 1, _I16), head & 15
        if _I16 <= kind <= _I64 and data[at] < 128:
            at += 1
        elif kind == _BINARY and data[at] < 128:
            at += 1 + data[at]
        elif kind > _FALSE:
            at = _skip(data, at, kind)
    return at + 1


def _list_head(data: bytes, at: int) -> tuple[int, int, int]:
    """The count of items, their kind, and the position of the first."""
    count, kind, at = data[at] >> 4, data[at] & 15, at + 1
    if count == 15:
        count, at = _unsigned(data, at)
    if count > len(data) - at:
        raise ValueError("a list is longer than the footer")
    return count, kind, at


def _value(data: bytes, at: int, kind: int, wanted: _Wanted) -> tuple[Any, int]:
    """Text is given as its length."""
    if kind == _STRUCT:
        return _struct(data, at, wanted)
    if _I16 <= kind <= _I64:
        number, at = _unsigned(data, at)
        return (number >> 1) ^ -(number & 1), at
    if kind == _BINARY:
        length, at = _unsigned(data, at)
        return length, at + length
    if kind in (_LIST, _SET):
        count, item_kind, at = _list_head(data, at)
        items = []
        for _ in range(count):
            item, at = _value(data, at, item_kind, wanted)
            items.append(item)
        return items, at
    return None, at + {_TRUE: 1, _FALSE: 1, _BYTE: 1, _DOUBLE: 8}[kind]


def _unsigned(data: bytes, at: int) -> tuple[int, int]:
    number = shift = 0
    while (byte := data[at]) > 127 and shift < 64:
        number, shift, at = number | (byte & 127) << shift, shift + 7, at + 1
    return number | byte << shift, at + 1
