"""Streams: the endless order of one source's samples, or of those that it has in one bucket.

A stream visits all of its samples, each time in a fresh order, and any draw is a pure function of its number.
What this module computes is part of the stored format: a saved step must mean the same batch in every release.
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from tensormill.formats.dtypes import Array

_ROUNDS = 4
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_ONE = np.uint64(1)
_VISITS = 1 << 64
"""Visits are told apart by their number modulo this."""


def keyed(*parts: int) -> int:
    """64 well-mixed bits for any integers."""
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest(), "little")


class Window(NamedTuple):
    """Confines a source's visits to `width` of its shards at a time."""

    width: int
    firsts: Array
    """The row at which each shard starts, and where the last one ends."""
    key: int
    """It orders the shards. All of a source's streams share it, and so pass through the shards together."""


@dataclass(frozen=True, eq=False)
class Stream:
    size: int
    source: int = 0
    first: int = 0
    """The source's first index among the joined sources."""
    bucket: int = 0
    members: Array | None = None
    """Rows of the source, in rising order. None stands for all of them."""
    window: Window | None = None
    key: int = 0
    """It shuffles the visits. An order gives one to each stream that has none."""
    drawn: int = 0
    """The number of the next draw."""
    rest: tuple[int, Array] | None = None
    """The visit during which the samples changed, and the rows that were left for its last places."""
    _passes: dict[int, "_Pass"] = field(default_factory=dict)

    def all_rows(self) -> Array:
        return np.arange(self.size) if self.members is None else self.members

    def first_index(self) -> int:
        return self.first + (0 if self.members is None else int(self.members[0]))

    def rows(self, visit: int, places: Array) -> Array:
        """The source's rows at these places of one visit."""
        members, skipped = self._due_in(visit)
        key = _visit_keys(np.array([self.key], np.uint64), np.array([visit % _VISITS], np.uint64))
        if self.window:
            picks = self._pass(visit).picks(places - skipped, key)
        else:
            picks = permute(places - skipped, key, np.array([self.size - skipped]), np.zeros(len(places), np.intp))
        return picks if members is None else members[picks]

    def shards(self, count: int) -> Iterator[tuple[int, int, int]]:
        """For each shard that the next draws may read: the draws until then, its number, and our samples in it."""
        visit, place = divmod(self.drawn, self.size)
        for later, start in ((0, place), (1, place - self.size)):
            if start + count > 0:
                skipped = self._due_in(visit + later)[1]
                yield from self._pass(visit + later).shards(start - skipped, count)

    def _due_in(self, visit: int) -> tuple[Array | None, int]:
        """The rows of a visit, and how many of its places come before them."""
        if self.rest and (self.rest[0] - visit) % _VISITS == 0:
            return self.rest[1], self.size - len(self.rest[1])
        return self.members, 0

    def _pass(self, visit: int) -> "_Pass":
        assert self.window
        visit %= _VISITS
        if visit not in self._passes:
            if len(self._passes) > 2:
                self._passes.clear()
            firsts, both = self.window.firsts, (self.members, self._due_in(visit)[0])
            whole, due = (firsts if rows is None else rows.searchsorted(firsts) for rows in both)
            # A stream that has only some of the shards gets that share of the window.
            width = -(-self.window.width * np.count_nonzero(np.diff(whole)) // (len(firsts) - 1))
            self._passes[visit] = _Pass(due, int(width), keyed(self.window.key, visit))
        return self._passes[visit]


class _Pass:
    """One visit through a moving window of shards.

    The shards are shuffled, and each one's shuffled samples are cut into `width` slices. Round r has slice j of
    shard r - j, for every j, and is shuffled too. So in each round one shard enters the window, and one leaves. The
    rounds in which the window fills count as one block, as do those in which it empties. Every block then has `width`
    shards.
    """

    def __init__(self, firsts: Array, width: int, key: int) -> None:
        """`firsts` says where each shard starts among the visit's samples."""
        shards = np.flatnonzero(np.diff(firsts))
        self._shards = shards[np.argsort(_mix(shards.astype(np.uint64) * _GOLDEN + np.uint64(key)))]
        self._firsts, self._counts = firsts[self._shards], np.diff(firsts)[self._shards]
        self._width = width = min(width, len(shards))
        sizes = np.zeros(len(shards) + width, np.int64)
        for part in range(width):
            sizes[part + 1 :][: len(shards)] += self._counts * (part + 1) // width - self._counts * part // width
        self._rounds = np.cumsum(sizes)
        self._blocks = np.concatenate([[0], self._rounds[width : len(shards)], self._rounds[-1:]])

    def picks(self, places: Array, key: Array) -> Array:
        """The positions among the visit's samples of those at these places."""
        blocks = self._blocks.searchsorted(places, side="right") - 1
        starts, keys = self._blocks[blocks], _visit_keys(key, blocks.astype(np.uint64))
        places = starts + permute(places - starts, keys, np.diff(self._blocks), blocks)

        first, last = self._rounds.searchsorted([places.min(), places.max()], side="right") - 1
        parts = np.arange(self._width)
        ranks = np.arange(first, last + 1)[:, None] - parts  # Each slice's shard, with a row for each round.
        counts = np.where((ranks >= 0) & (ranks < len(self._shards)), self._counts.take(ranks, mode="clip"), 0)
        lows, highs = (counts * parts // self._width).ravel(), (counts * (parts + 1) // self._width).ravel()
        ends = self._rounds[first] + np.cumsum(highs - lows)
        slices = ends.searchsorted(places, side="right")
        ranks, places = ranks.ravel()[slices], highs[slices] - (ends[slices] - places)
        picks: Array = self._firsts[ranks] + permute(
            places, _visit_keys(~key, ranks.astype(np.uint64)), self._counts, ranks
        )
        return picks

    def shards(self, start: int, count: int) -> Iterator[tuple[int, int, int]]:
        first, last = (self._blocks.searchsorted([max(start, 0), start + count - 1], side="right") - 1).tolist()
        for rank in range(first, min(last + self._width, len(self._shards))):
            enters = int(self._blocks[max(0, rank + 1 - self._width)])
            yield enters - start, int(self._shards[rank]), int(self._counts[rank])


def rows_of(streams: Sequence[Stream], chosen: Array, visits: Array, places: Array) -> Array:
    """What `streams[chosen[i]].rows` gives for `visits[i]` and `places[i]`.

    Shuffling a few draws costs as much as shuffling a thousand, so all the ordinary visits are shuffled at once.
    """
    if any(stream.window for stream in streams):
        rows = np.empty(len(places), np.int64)
    else:
        keys = _visit_keys(np.array([stream.key for stream in streams], np.uint64)[chosen], visits)
        rows = permute(places, keys, np.array([stream.size for stream in streams]), chosen)
    for number, stream in enumerate(streams):
        if stream.members is None and not stream.window and not stream.rest:
            continue
        own = np.flatnonzero(chosen == number)
        if stream.members is not None and not stream.window:
            rows[own] = stream.members[rows[own]]
        special = set(visits[own].tolist()) if stream.window else [stream.rest[0] % _VISITS] if stream.rest else []
        for visit in special:
            where = own[visits[own] == np.uint64(visit)]
            if len(where):
                rows[where] = stream.rows(visit, places[where])
    return rows


def visits_of(drawn: int, count: int, size: int) -> tuple[Array, Array]:
    """For `count` draws from this one on: which visit each belongs to, and its place in that visit."""
    visit, place = divmod(drawn, size)
    later, places = np.divmod(np.arange(place, place + count, dtype=np.uint64), np.uint64(size))
    return later + np.uint64(visit % _VISITS), places.view(np.int64)


def continued(old: Sequence[Stream], new: Sequence[Stream]) -> Sequence[Stream]:
    """A source's new streams, which go on where its old ones are. The source may have grown, or be in other buckets.

    Each begins with the rest of a visit: the samples that are new, and those that the old streams had yet to draw.
    """
    if not any(stream.drawn for stream in old):
        return new
    old, new = sorted(old, key=Stream.first_index), sorted(new, key=Stream.first_index)
    if len(old) == len(new) and all(map(_are_alike, old, new)):
        pairs = zip(old, new, strict=True)
        return [
            replace(was, source=now.source, first=now.first, bucket=now.bucket, members=now.members)
            for was, now in pairs
        ]
    base = min(stream.drawn // stream.size for stream in old)
    due = np.full(sum(stream.size for stream in new), -1)  # The visit after `base` that each sample waits for.
    for stream in old:
        visit, place = divmod(stream.drawn, stream.size)
        due[stream.all_rows()] = visit - base + bool(place)
        if place:
            due[stream.rows(visit, np.arange(place, stream.size))] -= 1
    return [_resumed(stream, due[stream.all_rows()], base) for stream in new]


def _resumed(stream: Stream, due: Array, base: int) -> Stream:
    latest = int(due.max())
    if latest < 0 or base + latest == 0:
        return stream
    visit, rest = base + latest - 1, stream.all_rows()[due < latest]
    drawn = (visit + 1) * stream.size - len(rest)
    return replace(stream, drawn=drawn, rest=(visit, rest) if len(rest) else None, _passes={})


def _are_alike(old: Stream, new: Stream) -> bool:
    widths = [stream.window.width if stream.window else None for stream in (old, new)]
    if old.size != new.size or widths[0] != widths[1]:
        return False
    return old.members is new.members or np.array_equal(old.all_rows(), new.all_rows())


def _visit_keys(keys: Array, visits: Array) -> Array:
    return _mix(keys + _mix(visits.copy()))


def permute(places: Array, keys: Array, sizes: Array, chosen: Array) -> Array:
    """Where a keyed permutation of `sizes[chosen[i]]` items takes `places[i]`.

    It is a Feistel network on the next power of two, repeated until it lands inside.
    """
    sizes = sizes.astype(np.uint64)
    bits = np.maximum(2, (_ONE << np.arange(64, dtype=np.uint64)).searchsorted(sizes)).astype(np.uint64)
    keys, limits = np.broadcast_to(keys, len(places)), sizes[chosen]
    values = (places.astype(np.uint64) + keys % limits) % limits
    outside, landed = np.arange(len(places)), np.empty(len(places), np.int64)
    widths = np.stack([bits >> _ONE, (_ONE << (bits >> _ONE)) - _ONE, (_ONE << (bits + _ONE >> _ONE)) - _ONE])
    while len(outside):
        key, (low_bits, low_mask, high_mask) = keys.copy(), widths.take(chosen, axis=1)
        low, high = values & low_mask, values >> low_bits
        for _ in range(_ROUNDS):
            key += _GOLDEN
            high += _mix(low ^ key)
            high &= high_mask
            low += _mix(~(high ^ key))
            low &= low_mask
        landed[outside] = values = high << low_bits | low
        again = np.flatnonzero(values >= sizes[chosen])
        outside, values, keys, chosen = outside[again], values[again], keys[again], chosen[again]
    return landed


_MIXING = tuple(np.array(number, np.uint64) for number in (30, 0xBF58476D1CE4E5B9, 27, 0x94D049BB133111EB, 31))


def _mix(values: Array) -> Array:
    """SplitMix64's finalizer, in place. It wraps around by design."""
    values ^= values >> _MIXING[0]
    values *= _MIXING[1]
    values ^= values >> _MIXING[2]
    values *= _MIXING[3]
    values ^= values >> _MIXING[4]
    return values
