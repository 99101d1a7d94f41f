"""Checking ranged downloads. A bucket has a checksum only for a whole object, so the ranges' CRCs are combined."""

from collections.abc import Collection, Iterable
from functools import partial

from tensormill.storage.bucket import BucketStore
from tensormill.storage.crcs import Algorithm, Range
from tensormill.storage.reading import ahead
from tensormill.storage.schemes import at
from tensormill.storage.store import WHOLE_FILE_BYTES, Entry

HEADER_BYTES = 1 << 20
"""A reader that took no more than this of a large object wanted only its header."""
_HELD_BYTES = 64 << 20


def bytes_to_check(entry: Entry, ranges: Collection[Range]) -> int:
    """How much more has to be downloaded to complete the object's checksum."""
    return sum(size for _, size in lacking(ranges, entry.size))


def has_checksum(entry: Entry) -> bool:
    head = _bucket(entry).head_as_listed(entry)
    return bool(head.checksum or head.parts_with_crcs) or entry.size <= WHOLE_FILE_BYTES


def are_sound(entry: Entry, ranges: Collection[Range]) -> bool:
    """False if any of the downloads was damaged. The check at most doubles the bytes that are downloaded.

    Where the checksum would cost more, or there is none, the ranges are downloaded again, or else TLS vouches for them.
    """
    bucket, downloaded = _bucket(entry), sum(download.size for download in ranges)
    is_worth_it = bytes_to_check(entry, ranges) <= downloaded
    expected = bucket.stored_checksum(bucket.head_as_listed(entry)) if is_worth_it else None
    if expected is None:
        return (downloaded > HEADER_BYTES and bucket.uses_tls(entry.uri)) or come_again(entry, ranges)
    spans = [
        (start, min(WHOLE_FILE_BYTES, offset + size - start))
        for offset, size in lacking(ranges, entry.size)
        for start in range(offset, offset + size, WHOLE_FILE_BYTES)
    ]
    return combined([*ranges, *_download(entry, spans)], entry.size, expected.algorithm) == expected.value


def come_again(entry: Entry, ranges: Collection[Range]) -> bool:
    """Whether a second download of each range gives the same bytes. This needs no checksum from the bucket."""
    return set(_download(entry, [(offset, size) for offset, size, _ in ranges])) == set(ranges)


def _download(entry: Entry, spans: Iterable[tuple[int, int]]) -> list[Range]:
    return [get() for _, get in ahead(partial(_download_one, entry), spans, lambda span: span[1] / _HELD_BYTES)]


def _download_one(entry: Entry, span: tuple[int, int]) -> Range:
    return Range.of(span[0], _bucket(entry).download(entry, *span).data)


def _bucket(entry: Entry) -> BucketStore:
    store = at(entry.uri)
    assert isinstance(store, BucketStore)
    return store


def combined(ranges: Iterable[Range], size: int, algorithm: Algorithm) -> int:
    """The object's CRC, if each of its bytes lies in an odd number of the ranges.

    A CRC is linear, so two sound copies of a byte cancel out, and a damaged copy shows wherever it is.
    """
    crc = position = 0
    for download in sorted(ranges, key=lambda download: download.offset + download.size):
        end = download.offset + download.size
        crc = algorithm.combine(crc, 0, end - position) ^ download.crc(algorithm)
        position = end
    return algorithm.combine(crc, 0, size - position)


def lacking(ranges: Iterable[Range], size: int) -> list[tuple[int, int]]:
    """The offset and size of what `combined` needs besides: the stretches in no range, or in an even number."""
    edges = {0, size}
    for download in ranges:
        edges ^= {download.offset, download.offset + download.size}
    ordered = sorted(edges)
    return [(start, end - start) for start, end in zip(ordered[::2], ordered[1::2], strict=True)]
