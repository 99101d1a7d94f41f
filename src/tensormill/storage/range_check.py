"""Comparing ranged downloads with their object's checksum."""

from collections.abc import Collection, Iterable
from functools import partial

import google_crc32c

from tensormill.storage.base import WHOLE_FILE_BYTES, Entry
from tensormill.storage.bucket import BucketStore
from tensormill.storage.ranges import Range, combined, lacking
from tensormill.storage.reading import ahead
from tensormill.storage.schemes import at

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
    return set(_download(entry, [(each.offset, each.size) for each in ranges])) == set(ranges)


def _download(entry: Entry, spans: Iterable[tuple[int, int]]) -> list[Range]:
    return [get() for _, get in ahead(partial(_download_one, entry), spans, lambda span: span[1] / _HELD_BYTES)]


def _download_one(entry: Entry, span: tuple[int, int]) -> Range:
    return Range(*span, google_crc32c.value(_bucket(entry).download(entry, *span).data))


def _bucket(entry: Entry) -> BucketStore:
    store = at(entry.uri)
    assert isinstance(store, BucketStore)
    return store
