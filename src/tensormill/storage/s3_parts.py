"""Cutting objects into the parts of a multipart upload, within S3's limits."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from tensormill.storage.base import Entry

LEAST_BYTES = 5 << 20
"""Of every part but the last."""
MOST_PARTS = 10_000
COPY_BYTES = 256 << 20
"""What one request copies. S3 allows 5 GiB, but a small server would not answer in time."""
UPLOAD_BYTES = 16 << 20


class Span(NamedTuple):
    entry: Entry
    offset: int
    size: int


Part = list[Span]
"""The server copies a part of one span by itself. The spans of any other part are downloaded and uploaded together."""


def for_joining(entries: Sequence[Entry]) -> list[Part]:
    """Parts that hold the objects end to end. Only what is too small to be a part is gathered with its neighbours."""
    parts: list[Part] = []
    gathered: Part = []
    lacking = LEAST_BYTES
    for entry in entries:
        taken = 0
        if entry.size and (gathered or entry.size < LEAST_BYTES):
            # What is left of the object must be large enough for a part of its own.
            taken = lacking if entry.size - lacking >= LEAST_BYTES else entry.size
            gathered.append(Span(entry, 0, taken))
            lacking -= taken
            if lacking <= 0:
                parts.append(gathered)
                gathered, lacking = [], LEAST_BYTES
        parts.extend([Span(entry, offset, size)] for offset, size in even_cuts(taken, entry.size, COPY_BYTES))
    return [*parts, gathered] if gathered else parts


def even_cuts(start: int, end: int, usual_bytes: int) -> list[tuple[int, int]]:
    """The offsets and sizes of equal parts. They grow beyond `usual_bytes` when there would be too many."""
    if start == end:
        return []
    count = min(math.ceil((end - start) / usual_bytes), MOST_PARTS // 2)
    edges = [start + (end - start) * number // count for number in range(count + 1)]
    return [(left, right - left) for left, right in pairwise(edges)]
