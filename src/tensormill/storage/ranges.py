"""Checking ranged downloads. A bucket has a checksum only for a whole object, so the ranges' CRCs are combined."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import google_crc32c

from tensormill.storage.base import Digest, Entry


class Range(NamedTuple):
    """A download, with the CRC32C of what arrived."""

    offset: int
    size: int
    crc32c: int


Downloads = dict[Entry, set[Range]]

_logs: dict[int, Downloads] = {}


@contextmanager
def logging_ranges() -> Iterator[Downloads]:
    """Gather the ranged downloads of all of this process's threads."""
    log: Downloads = {}
    _logs[id(log)] = log
    try:
        yield log
    finally:
        del _logs[id(log)]


def note(entry: Entry, offset: int, data: bytes) -> None:
    for log in list(_logs.values()):
        log.setdefault(entry, set()).add(Range(offset, len(data), google_crc32c.value(data)))


def combined(ranges: Iterable[Range], size: int) -> int:
    """The object's CRC32C, if each of its bytes lies in an odd number of the ranges.

    A CRC is linear, so two sound copies of a byte cancel out, and a damaged copy shows wherever it is.
    """
    crc = position = 0
    for each in sorted(ranges, key=lambda each: each.offset + each.size):
        end = each.offset + each.size
        crc = Digest(position, crc).then(Digest(end - position, each.crc32c)).crc32c
        position = end
    return Digest(position, crc).then(Digest(size - position, 0)).crc32c


def lacking(ranges: Iterable[Range], size: int) -> list[tuple[int, int]]:
    """The offset and size of what `combined` needs besides: the stretches in no range, or in an even number."""
    edges = {0, size}
    for each in ranges:
        edges ^= {each.offset, each.offset + each.size}
    ordered = sorted(edges)
    return [(start, end - start) for start, end in zip(ordered[::2], ordered[1::2], strict=True)]
