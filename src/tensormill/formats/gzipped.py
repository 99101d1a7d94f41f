"""gzip around a file of any format. It has no random access, so it is inflated once, to memory or scratch space."""

import itertools
from collections.abc import Iterator

from zlib_ng import zlib_ng

from tensormill import storage
from tensormill.errors import BadFileError
from tensormill.formats import limits
from tensormill.storage import MemorySource, Source

_MAGIC = b"\x1f\x8b\x08"
_WITH_GZIP_HEADER = 31
_PIECE_BYTES = 1 << 20
_IN_MEMORY = 32 << 20


def recognizes(lead: bytes) -> bool:
    return lead.startswith(_MAGIC)


def lead_of(source: Source, size: int) -> bytes:
    """The start of the content, which costs one short read."""
    try:
        return zlib_ng.decompressobj(_WITH_GZIP_HEADER).decompress(source.read(0, min(source.size, 1 << 15)), size)
    except zlib_ng.error:  # type: ignore[misc]
        raise _corrupt(source) from None


def content(source: Source) -> Source:
    pieces, held, size = _pieces(source), [], 0
    for piece in pieces:
        held.append(piece)
        size += len(piece)
        if size > _IN_MEMORY:
            return storage.spool(source.uri, itertools.chain(held, pieces))
    return MemorySource(source.uri, b"".join(held))


def start_of(source: Source, size: int) -> Source:
    """About so much of the content, or all of it."""
    held = bytearray()
    for piece in _pieces(source):
        held += piece
        if len(held) >= size:
            break
    return MemorySource(source.uri, memoryview(held).toreadonly())


def _pieces(source: Source) -> Iterator[bytes]:
    """Like gunzip, it reads streams that follow each other as one. bgzip writes such files."""
    inflater, size = zlib_ng.decompressobj(_WITH_GZIP_HEADER), 0
    for chunk in source.chunks():
        for start in range(0, len(chunk), 1 << 16):  # The inflater copies what it leaves, so it is given little.
            data = bytes(chunk[start : start + (1 << 16)])
            while data:
                if inflater.eof:
                    if not data.startswith(_MAGIC[: len(data)]):
                        reason = f"other bytes follow its gzip data. Were several files joined? {limits.SAVE_APART}"
                        raise BadFileError(source.uri, reason)
                    inflater = zlib_ng.decompressobj(_WITH_GZIP_HEADER)
                try:
                    piece = inflater.decompress(data, _PIECE_BYTES)
                except zlib_ng.error:  # type: ignore[misc]
                    raise _corrupt(source) from None
                size += len(piece)
                limits.check_inflation(source.uri, source.size, size)
                yield piece
                data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
    if not inflater.eof:
        raise BadFileError(source.uri, "truncated: its gzip data is cut short. Copy it again.", "truncated")


def _corrupt(source: Source) -> BadFileError:
    return BadFileError(source.uri, "corrupt: its gzip data fails its check. Copy or write it again.", "bad-crc")
