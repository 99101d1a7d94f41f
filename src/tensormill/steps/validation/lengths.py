"""Lengths that stand out: from those of a part's other files, and from that of another field of the same sample."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tensormill.dataset.schema import ANY, Shape
from tensormill.dataset.signature import Header, Signature
from tensormill.formats.dtypes import Array
from tensormill.steps.validation.measures import FEWEST, median
from tensormill.steps.validation.populations import few

_FEWEST_FILES = 4
_MOST_FIELDS, _MOST_LENGTHS = 32, 6_000_000
_NUMBER = re.compile(r"[0-9]+")


class Usual(NamedTuple):
    shape: Shape
    """The commonest one."""
    settled: set[int]
    """The axes on which only a few files have another length."""


class Oddity(NamedTuple):
    message: str
    may_be_last_shard: bool


def usual_shape(shapes: Counter[Shape], files: int) -> Usual | None:
    """A few files are one, or up to a tenth."""
    if files < _FEWEST_FILES or len(shapes) < 2:
        return None
    [(usual, _)] = shapes.most_common(1)
    settled = set()
    for axis, length in enumerate(usual):
        others = sum(count for shape, count in shapes.items() if len(shape) == len(usual) and shape[axis] != length)
        if length != ANY and 0 < others <= max(1, files // 10):
            settled.add(axis)
    return Usual(usual, settled) if settled else None


def oddity(header: Header, signature: Signature, usual: Usual) -> Oddity | None:
    """A length is odd only if it moves alone.

    Two axes that move make an aspect bucket, and two arrays a shorter episode. An empty array has another warning.
    """
    shape = header.shape
    if len(shape) != len(usual.shape) or 0 in shape:
        return None
    moved = [axis for axis, length in enumerate(shape) if length != usual.shape[axis]]
    if len(moved) != 1 or moved[0] not in usual.settled:
        return None
    [axis] = moved
    if sum(other.shape[axis : axis + 1] == (shape[axis],) for other in signature) > 1:
        return None
    what = repr(header.name) if header.name else "its tensor"
    message = f"{what} has the shape {list(shape)}, but nearly all files have {usual.shape[axis]:,} on axis {axis}."
    return Oddity(message, may_be_last_shard=shape[0] < usual.shape[0])


def last_of_series(candidates: Sequence[str], uris: Iterable[str]) -> set[str]:
    """Those with the highest number among several of `uris` that differ in just that number."""
    spans = {series: (number, number) for uri in candidates for series, number in _series(uri)}
    for uri in uris:
        for series, number in _series(uri):
            if series in spans:
                spans[series] = min(spans[series][0], number), max(spans[series][1], number)
    return {
        uri for uri in candidates for series, number in _series(uri) if spans[series][0] < number == spans[series][1]
    }


def _series(uri: str) -> Iterator[tuple[tuple[str, str], int]]:
    """Each number in the name of the file or its folder, with the text around it."""
    for match in _NUMBER.finditer(uri, max(0, uri.rfind("/", 0, uri.rfind("/")))):
        yield (uri[: match.start()], uri[match.end() :]), int(match[0])


class Partners:
    """Finds the fields whose lengths go together, as a signal's do with its frames, and the samples where they part."""

    def __init__(self, samples: int) -> None:
        self._most_fields = min(_MOST_FIELDS, _MOST_LENGTHS // samples)
        self._columns: dict[str, array[int]] = defaultdict(lambda: array("q"))

    def add(self, field: str, sample: int, length: int, place: int) -> None:
        """`sample` is the same number for all fields of a sample. `place` is the caller's own, and comes back."""
        if field in self._columns or len(self._columns) < self._most_fields:
            self._columns[field].extend((sample, length, place))

    def odd_ones(self) -> Iterator[tuple[int, str]]:
        """Each field is compared with the first one that it goes with."""
        tables = [(name, np.frombuffer(own, np.int64).reshape(-1, 3)) for name, own in self._columns.items()]
        for position, (name, table) in enumerate(tables):
            for other, their_table in tables[:position]:
                _, here, there = np.intersect1d(table[:, 0], their_table[:, 0], return_indices=True)
                ours, theirs = table[here], their_table[there]
                if (odd := _parted(ours[:, 1], theirs[:, 1])) is not None:
                    for (_, length, place), (_, partner, _) in zip(
                        ours[odd].tolist(), theirs[odd].tolist(), strict=True
                    ):
                        reason = f"{name!r} has the length {length:,} and {other!r} {partner:,}"
                        yield place, f"{reason}, though they go together in nearly all samples."
                    break


def _parted(one: Array, other: Array) -> Array | None:
    """Which pairs leave the line that all but a few lie on, exactly or but for rounding. None if there is no line."""
    if len(one) < FEWEST:
        return None
    fine, coarse = (one, other) if median(one) >= median(other) else (other, one)
    order, half = np.lexsort((coarse, fine)), len(one) // 2
    runs, rises = (own[order[-half:]] - own[order[:half]] for own in (fine, coarse))
    varies = np.count_nonzero(runs) > few(len(one))
    if not varies and median(fine) - median(coarse) > 1:
        return None
    slope = median(rises[runs > 0] / runs[runs > 0]) if varies else 1
    misses = coarse - slope * fine
    misses = np.abs(misses - median(misses))
    slack = np.sort(misses)[-1 - few(len(one))]
    if slope > 0 and slack < 1e-6:
        return misses > 0.5
    is_line = slope > 0 and slack <= 1.5 + 0.002 * median(coarse) and median(rises) >= 5 * slack
    return misses > 1 + 2 * slack + 0.01 * coarse if is_line else None
