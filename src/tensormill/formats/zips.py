"""The zip container of .npz and .pt files.

zipfile takes five times as long to open a small file, and cannot read a range of a member.
"""

import itertools
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from zlib_ng import zlib_ng

from tensormill import storage
from tensormill.errors import BadFileError
from tensormill.formats import checksums, limits
from tensormill.formats.checksums import Progress
from tensormill.storage import MemorySource, Source

_END = struct.Struct("<4s8xLL2x")
_END64 = struct.Struct("<4s36xQQ")
_USUAL_END = struct.Struct("<4s36xQQ4s16x4s8xLLH")
"""zip64's end record and its locator, where the archive has them, and then the plain end record."""
_CENTRAL = struct.Struct("<4s4xHH4xLLLHHH8xL")
_LOCAL = struct.Struct("<4s22xHH")
_STORED, _DEFLATED = 0, 8
_IN_MEMORY = 32 << 20
_AT_ONCE = 1 << 20
_LEAD_BYTES = 1024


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
            self.members = self._directory()
        except struct.error:
            raise self._damaged("its zip directory is cut short") from None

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

    def _directory(self) -> dict[str, Member]:
        size, offset = self._usual_directory() or self._find_directory()
        if size > limits.HEADER_BYTES:
            raise limits.exceeded(self.source.uri, f"its zip directory has {size:,} bytes", limits.HEADER_BYTES)
        data, at, members = self.source.read(offset, size).tobytes(), 0, {}
        unpack, fixed = _CENTRAL.unpack_from, _CENTRAL.size
        while at < size:
            magic, flags, method, crc, stored, full, named, extra, comment, header = unpack(data, at)
            if magic != b"PK\1\2" or flags & 1:
                raise self._damaged("its zip directory is broken or encrypted")
            at += fixed + named
            name = data[at - named : at].decode("utf-8", "replace")
            if 0xFFFFFFFF in (full, stored, header):
                full, stored, header = _widen(data[at : at + extra], (full, stored, header))
            members[name] = Member(name, header, method, stored, full, crc)
            at += extra + comment
        # Saving twice to one open file leaves a directory that passes over the first archive.
        if members and all(member.header_offset for member in members.values()):
            raise limits.joined(self.source.uri, "archives")
        return members

    def _usual_directory(self) -> tuple[int, int] | None:
        """Its size and offset, if the archive ends as numpy's and torch's do, with nothing amiss."""
        start = self.source.size - _USUAL_END.size
        if start < 0:
            return None
        found = _USUAL_END.unpack(self.source.read(start, _USUAL_END.size))
        magic64, size64, offset64, locator, magic, size, offset, comment_length = found
        if magic != b"PK\5\6" or comment_length:
            return None
        if locator == b"PK\6\7":
            return (size64, offset64) if magic64 == b"PK\6\6" and offset64 + size64 == start else None
        return (size, offset) if offset + size == self.source.size - _END.size else None

    def _find_directory(self) -> tuple[int, int]:
        for length in (128, 66_000):  # The longer look passes over a zip comment.
            length = min(length, self.source.size)
            tail = bytes(self.source.read(self.source.size - length, length))
            at = tail.rfind(b"PK\5\6", 0, max(0, length - _END.size + 4))
            if at < 0 or (at < 20 and length == 128):
                continue
            if surplus := max(0, length - at - _END.size - int.from_bytes(tail[at + 20 : at + 22], "little")):
                raise limits.surplus(self.source.uri, surplus, "its zip archive")
            end = self.source.size - length + at
            if at >= 20 and tail.startswith(b"PK\6\7", at - 20):
                end -= 20 + _END64.size
                magic, size, offset = _END64.unpack(self.source.read(end, _END64.size))
                if magic != b"PK\6\6":
                    raise self._damaged("its zip directory is broken")
            else:
                _, size, offset = _END.unpack_from(tail, at)
            if offset + size < end:  # An archive counts its offsets from its own start.
                raise limits.joined(self.source.uri, "archives")
            return size, offset
        raise limits.lost_end(self.source.uri, "zip directory")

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


def _fails_its_crc(member: Member) -> str:
    return f"corrupt: {member.name!r} fails its CRC check. Copy or write it again."


def _widen(extra: bytes, values: tuple[int, ...]) -> list[int]:
    """Replace saturated 32-bit fields by their zip64 values."""
    while struct.unpack_from("<H", extra)[0] != 1:
        extra = extra[4 + struct.unpack_from("<H", extra, 2)[0] :]
    wide = iter(struct.unpack_from(f"<{values.count(0xFFFFFFFF)}Q", extra, 4))
    return [next(wide) if value == 0xFFFFFFFF else value for value in values]
