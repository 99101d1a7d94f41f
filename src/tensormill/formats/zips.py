"""The zip container of .npz and .pt files.

zipfile takes five times as long to open a small file, and cannot read a range of a member.
"""

import itertools
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Any

from zlib_ng import zlib_ng

from tensormill import storage
from tensormill.errors import BadFileError
from tensormill.formats import checksums, limits
from tensormill.formats.checksums import Progress
from tensormill.storage import MemorySource, Source

_END = struct.Struct("<4s36xQQ4s16x4s8xLLH")
"""zip64's end record and its locator, where the archive has them, and then the plain end record."""
_PLAIN_END_BYTES = 22
_LONGEST_COMMENT = 0xFFFF
_CENTRAL = struct.Struct("<4s4xHH4xLLLHHH8xL")
_LOCAL = struct.Struct("<4s22xHH")
_STORED, _DEFLATED = 0, 8
_IN_MEMORY = 32 << 20
_AT_ONCE = 1 << 20
_LEAD_BYTES = 1024
_HEADER_OFFSET = attrgetter("header_offset")


@dataclass(slots=True)
class Member:
    name: str
    header_offset: int
    method: int
    stored_size: int
    size: int
    crc: int


class _Inflated(Source):
    """A large compressed member. Its header can be read alone. Any other read inflates all of it, once."""

    def __init__(self, uri: str, size: int, inflate: Callable[[], Iterator[bytes]]) -> None:
        super().__init__(uri, size)
        self._inflate = inflate
        self._lead = next(inflate(), b"")[:_LEAD_BYTES]
        self._content: Source | None = None

    def _read(self, offset: int, size: int) -> memoryview:
        if offset + size <= len(self._lead):
            return memoryview(self._lead)[offset : offset + size]
        if self._content is None:
            if self.size <= _IN_MEMORY:
                self._content = MemorySource(self.uri, b"".join(self._inflate()))
            else:
                self._content = storage.spool(self.uri, self._inflate())
        return self._content.read(offset, size)


class Archive:
    def __init__(self, source: Source) -> None:
        self.source = source
        try:
            self.members, self.unzipped = self._directory()
        except struct.error:
            raise self._damaged("its zip directory is cut short") from None
        if self.unzipped > limits.INFLATION_FLOOR:
            limits.check_inflation(source.uri, source.size, self.unzipped)

    def locate(self, member: Member) -> tuple[Source, int, int]:
        """Where a member's bytes start and end. A compressed one has a source of its own."""
        magic, name_length, extra_length = _LOCAL.unpack(self.source.read(member.header_offset, _LOCAL.size))
        if magic != b"PK\3\4":
            raise self._damaged(f"{member.name!r} is not where the zip directory says")
        start = member.header_offset + _LOCAL.size + name_length + extra_length
        if start + member.stored_size > self.source.size:
            raise self.source.truncated(start + member.stored_size)
        if member.method == _STORED:
            return self.source, start, start + member.stored_size
        if member.method != _DEFLATED:
            raise BadFileError(self.source.uri, "its zip compression is not supported. Save it with numpy or torch.")
        limits.check_inflation(self.source.uri, member.stored_size, member.size)
        if member.size <= _AT_ONCE:
            return MemorySource(self.source.uri, b"".join(self._inflate(member, start))), 0, member.size
        return _Inflated(self.source.uri, member.size, partial(self._inflate, member, start)), 0, member.size

    def verify(self, member: Member, place: tuple[Source, int, int] | None = None) -> None:
        source, start, end = place or self.locate(member)
        if isinstance(source, MemorySource):
            crc = zlib_ng.crc32(source.data[start:end])
        else:
            crc = 0
            for chunk in source.chunks(start, end - start):
                crc = zlib_ng.crc32(chunk, crc)
        if crc != member.crc:
            raise self._bad_crc(member)

    def _inflate(self, member: Member, start: int) -> Iterator[bytes]:
        """The first piece is short, and costs only a short read."""
        inflater, size = zlib_ng.decompressobj(-15), 0
        try:
            lead = min(member.stored_size, _LEAD_BYTES if member.size > _AT_ONCE else member.stored_size)
            rest = self.source.chunks(start + lead, member.stored_size - lead)
            for chunk in itertools.chain(self.source.chunks(start, lead), rest):
                data = inflater.decompress(chunk, self.source.chunk_bytes)
                while data and size <= member.size:
                    size += len(data)
                    yield data
                    data = inflater.decompress(inflater.unconsumed_tail, self.source.chunk_bytes)
                if inflater.eof or size > member.size:
                    break
        except zlib_ng.error:  # type: ignore[misc]
            raise self._bad_crc(member) from None
        if size != member.size:
            raise self._bad_crc(member)

    def _directory(self) -> tuple[dict[str, Member], int]:
        """The members, and the bytes that they have together once they are inflated."""
        size, offset = self._find_directory()
        if size > limits.HEADER_BYTES:
            raise limits.exceeded(self.source.uri, f"its zip directory has {size:,} bytes", limits.HEADER_BYTES)
        data, at, members = self.source.read(offset, size).tobytes(), 0, {}
        unpack, fixed = _CENTRAL.unpack_from, _CENTRAL.size
        unzipped = 0
        while at < size:
            magic, flags, method, crc, stored, full, named, extra, comment, header = unpack(data, at)
            if magic != b"PK\1\2" or flags & 1:
                raise self._damaged("its zip directory is broken or encrypted")
            at += fixed + named
            name = data[at - named : at].decode("utf-8", "replace")
            if extra and 0xFFFFFFFF in (full, stored, header):
                full, stored, header = _widen(data[at : at + extra], (full, stored, header))
            if name in members:
                raise repeated(self.source.uri, name)
            members[name] = Member(name, header, method, stored, full, crc)
            unzipped += stored if method == _STORED else full
            at += extra + comment
        # Saving twice to one open file leaves a directory that passes over the first archive.
        if members and all(map(_HEADER_OFFSET, members.values())):
            raise limits.joined(self.source.uri, "archives")
        return members, unzipped

    def _find_directory(self) -> tuple[int, int]:
        """Its size and its offset."""
        source = self.source
        end = source.size
        record = self._end_record(end)
        if record[4] != b"PK\5\6":  # A comment follows it, or something else does.
            start = max(0, end - _PLAIN_END_BYTES - _LONGEST_COMMENT)
            at = bytes(source.read(start, end - start)).rfind(b"PK\5\6", 0, 4 - _PLAIN_END_BYTES)
            if at < 0:
                raise limits.lost_end(source.uri, "zip directory")
            end = start + at + _PLAIN_END_BYTES
            record = self._end_record(end)
        magic64, size64, offset64, locator, _, size, offset, comment_length = record
        if end + comment_length < source.size:
            raise limits.surplus(source.uri, source.size - end - comment_length, "its zip archive")
        if locator != b"PK\6\7":
            end -= _PLAIN_END_BYTES
        elif magic64 == b"PK\6\6":
            size, offset, end = size64, offset64, end - _END.size
        else:
            raise self._damaged("its zip directory is broken")
        if offset + size < end:  # An archive counts its offsets from its own start.
            raise limits.joined(source.uri, "archives")
        return size, offset

    def _end_record(self, end: int) -> tuple[Any, ...]:
        if end < _END.size:
            return _END.unpack(bytes(self.source.read(0, end)).rjust(_END.size, b"\0"))
        return _END.unpack(self.source.read(end - _END.size, _END.size))

    def _damaged(self, what: str) -> BadFileError:
        return BadFileError(self.source.uri, f"damaged: {what}. Copy or write it again.")

    def _bad_crc(self, member: Member) -> BadFileError:
        return BadFileError(self.source.uri, _fails_its_crc(member), "bad-crc")


@dataclass(slots=True, eq=False)
class Check(checksums.Check):
    archive: Archive
    member: Member
    place: tuple[Source, int, int]

    def __call__(self) -> None:
        self.archive.verify(self.member, self.place)

    def progress(self) -> Progress:
        _, start, end = self.place
        return Progress(start, end, self.member.crc, _fails_its_crc(self.member))


def repeated(uri: str, name: str) -> BadFileError:
    reason = f"the name {name[:80]!r} occurs twice in it, and its usual reader would ignore one. Was it appended to?"
    return BadFileError(uri, f"{reason} Save each array once.")


def _fails_its_crc(member: Member) -> str:
    return f"corrupt: {member.name!r} fails its CRC check. Copy or write it again."


def _widen(extra: bytes, values: tuple[int, ...]) -> list[int]:
    """Replace saturated 32-bit fields by their zip64 values."""
    while struct.unpack_from("<H", extra)[0] != 1:
        extra = extra[4 + struct.unpack_from("<H", extra, 2)[0] :]
    wide = iter(struct.unpack_from(f"<{values.count(0xFFFFFFFF)}Q", extra, 4))
    return [next(wide) if value == 0xFFFFFFFF else value for value in values]
