"""Checking ranged downloads. A bucket has a checksum only for a whole object, so the ranges' CRCs are combined."""

from collections.abc import Collection, Iterable
from functools import partial

import google_crc32c

from tensormill.storage.bucket import BucketStore, Range
from tensormill.storage.reading import ahead
from tensormill.storage.schemes import at
from tensormill.storage.store import WHOLE_FILE_BYTES, Digest, Entry

_HELD_BYTES = 64 << 20


def bytes_to_check(entry: Entry, ranges: Collection[Range]) -> int:
    """How much more `are_sound` has to download."""
    return sum(size for _, size in lacking(ranges, entry.size))


def are_sound(entry: Entry, ranges: Collection[Range]) -> bool:
    """False if any of the downloads was damaged. True also if the bucket has no checksum to tell by."""
    expected = _bucket(entry).stored_crc32c(entry)
    if expected is None:
        return True
    spans = [
        (start, min(WHOLE_FILE_BYTES, offset + size - start))
        for offset, size in lacking(ranges, entry.size)
        for start in range(offset, offset + size, WHOLE_FILE_BYTES)
    ]
    return combined([*ranges, *_download(entry, spans)], entry.size) == expected


def come_again(entry: Entry, ranges: Collection[Range]) -> bool:
    """Whether a second download of each range gives the same bytes. This needs no checksum from the bucket."""
    return set(_download(entry, [(offset, size) for offset, size, _ in ranges])) == set(ranges)


def _download(entry: Entry, spans: Iterable[tuple[int, int]]) -> list[Range]:
    return [get() for _, get in ahead(partial(_download_one, entry), spans, lambda span: span[1] / _HELD_BYTES)]


def _download_one(entry: Entry, span: tuple[int, int]) -> Range:
    return Range(*span, google_crc32c.value(_bucket(entry).download(entry, *span).data))


def _bucket(entry: Entry) -> BucketStore:
    store = at(entry.uri)
    assert isinstance(store, BucketStore)
    return store


def combined(ranges: Iterable[Range], size: int) -> int:
    """The object's CRC32C, if each of its bytes lies in an odd number of the ranges.

    A CRC is linear, so two sound copies of a byte cancel out, and a damaged copy shows wherever it is.
    """
    crc = position = 0
    for download in sorted(ranges, key=lambda download: download.offset + download.size):
        end = download.offset + download.size
        crc = Digest(position, crc).then(Digest(end - position, download.crc32c)).crc32c
        position = end
    return Digest(position, crc).then(Digest(size - position, 0)).crc32c


def lacking(ranges: Iterable[Range], size: int) -> list[tuple[int, int]]:
    """The offset and size of what `combined` needs besides: the stretches in no range, or in an even number."""
    edges = {0, size}
    for download in ranges:
        edges ^= {download.offset, download.offset + download.size}
    ordered = sorted(edges)
    return [(start, end - start) for start, end in zip(ordered[::2], ordered[1::2], strict=True)]
