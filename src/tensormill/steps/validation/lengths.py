"""The warning `odd-shape`: all files of a part but a few have one length on an axis."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tensormill.dataset.schema import ANY, Shape
from tensormill.dataset.signature import Header, Signature

_FEWEST_FILES = 4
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
