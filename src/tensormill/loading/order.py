"""How streams take turns under one set of weights, with or without buckets, as a pure function of the step.

What this module computes is part of the stored format: a saved step must mean the same batch in every release.
"""

import hashlib
import heapq
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from math import lcm

import numpy as np

from tensormill.formats.dtypes import Array
from tensormill.loading.streams import Stream, keyed, rows_of, visits_of

_TICKS = 1 << 64
"""The turns of buckets are timed in whole ticks, this many to a step, so that they are exact at any step."""


def whole_weights(weights: Sequence[float]) -> list[int]:
    """The smallest integers in the same proportion, reading 0.1 as one tenth."""
    exact = [Fraction(repr(weight)) for weight in weights]
    total = sum(exact)
    shares = [weight / total for weight in exact]
    scale = lcm(*(share.denominator for share in shares))
    return [int(share * scale) for share in shares]


class Order:
    """From the step `start` on, the streams take turns in a fixed pattern.

    The pattern alone would tie a stream to the same places in every batch, and so to the same ranks. `rotate` starts
    each batch at another point of its pattern. That changes the order within a batch, and never its samples.
    """

    bucket_count = 1

    def __init__(
        self, streams: Sequence[Stream], weights: Sequence[int], seed: int, batch_size: int, rotate: bool, start: int
    ) -> None:
        self._batch_size, self._rotate = batch_size, rotate
        self._streams = [
            stream if stream.key else replace(stream, key=keyed(seed, number)) for number, stream in enumerate(streams)
        ]
        # The rotations are shuffled as one more stream would be, with a sample for each place in a batch.
        self._rotations = Stream(batch_size, key=keyed(seed, len(streams)))
        self._firsts = np.array([stream.first for stream in streams])
        self._drawn = [number for number, weight in enumerate(weights) if weight]
        self._totals = [0, *itertools.accumulate(filter(None, weights))]
        self._before = self._dealt(start)

    def batches(self, step: int, count: int, share: slice) -> Array:
        """A row of indices into the joined sources for each of `count` steps. `share` picks a part of each row."""
        span = count * self._batch_size
        slots = self._rotated_slots(step, count) if self._rotate else np.arange(span)
        draws = np.empty((3, span), np.int64)
        chosen, visits, places = draws
        for number, where, dealt in self._deal(0, len(self._drawn), step * self._batch_size, slots):
            stream, where = self._streams[number], np.sort(where, kind="stable")
            chosen[where] = number
            visits[where], places[where] = visits_of(
                stream.drawn + dealt - self._before[number], len(where), stream.size
            )
        chosen, visits, places = draws.reshape(3, count, self._batch_size)[:, :, share].reshape(3, -1)
        indices: Array = self._firsts[chosen] + rows_of(self._streams, chosen, visits.view(np.uint64), places)
        return indices.reshape(count, -1)

    def streams_at(self, step: int) -> list[Stream]:
        """The streams as they stand before a step."""
        counts = zip(self._streams, self._dealt(step), self._before, strict=True)
        return [replace(stream, drawn=stream.drawn + dealt - before) for stream, dealt, before in counts]

    def _rotated_slots(self, step: int, count: int) -> Array:
        """Where each position of the pattern goes. Every `batch_size` steps use each rotation once."""
        size = self._batch_size
        shifts = rows_of([self._rotations], np.zeros(count, np.intp), *visits_of(step, count, size))
        slots: Array = np.tile(np.arange(size), 2)[np.arange(size) + shifts[:, None]] + np.arange(count)[:, None] * size
        return slots.ravel()

    def _dealt(self, step: int) -> list[int]:
        """How many positions the pattern gives each stream before a step."""
        counts, halves = [0] * len(self._streams), [(0, len(self._drawn), step * self._batch_size)]
        for low, high, count in halves:
            if high - low == 1:
                counts[self._drawn[low]] = count
            else:
                middle, left, total = self._halves(low, high)
                before = (count * left + total // 2) // total
                halves += [(low, middle, before), (middle, high, count - before)]
        return counts

    def _deal(self, low: int, high: int, start: int, where: Array) -> Iterator[tuple[int, Array, int]]:
        """Each stream, the positions that it gets, and how many it had before.

        The streams are halved, and the first half gets round(n * its share) of the first n positions. Each level
        is off by at most a half, so a stream is within log2(streams) / 2 + 1 / 2 of its share.
        """
        if not len(where):
            return
        if high - low == 1:
            yield self._drawn[low], where, start
            return
        middle, left, total = self._halves(low, high)
        before, rest = divmod(start * left + total // 2, total)
        steps = np.arange(len(where) + 1, dtype=np.int64 if total * (len(where) + 1) < 1 << 63 else object)
        goes_left = np.diff((rest + steps * left) // total).astype(bool)
        yield from self._deal(low, middle, before, where.compress(goes_left))
        yield from self._deal(middle, high, start - before, where.compress(~goes_left))

    def _halves(self, low: int, high: int) -> tuple[int, int, int]:
        """Where these streams are halved, the weight of the first half, and that of both."""
        middle = (low + high) // 2
        return middle, self._totals[middle] - self._totals[low], self._totals[high] - self._totals[low]


@dataclass
class _Bucket:
    """Each list has an entry for each source that is drawn from and has samples here."""

    streams: list[Stream] = field(default_factory=list)
    sample_weights: list[int] = field(default_factory=list)
    """The weight of one of that stream's samples."""

    def weights(self) -> list[int]:
        return [stream.size * weight for stream, weight in zip(self.streams, self.sample_weights, strict=True)]


class BucketedOrder:
    """An order in which every batch comes from one bucket.

    Each bucket is a mixture of its own, of the samples that each source has in it. Every step goes to one bucket,
    which then hands out its next batch. Both follow from the same weights: in the long run, a sample is drawn
    as often as it would be without buckets. A bucket smaller than a batch fills it with repeats, and gets its turn
    less often.
    """

    def __init__(
        self, streams: Sequence[Stream], weights: Sequence[int], seed: int, batch_size: int, start: int
    ) -> None:
        """`weights` are the sources'."""
        buckets = _gather(streams, weights)
        self.bucket_count = len(buckets)
        self._batch_size, self._start = batch_size, start
        self._idle = [stream for stream in streams if not weights[stream.source]]
        self._orders = [
            Order(bucket.streams, _reduced(bucket.weights()), keyed(seed, number), batch_size, True, start)
            for number, bucket in enumerate(buckets)
        ]
        self._turns = _Turns(buckets, seed, batch_size)

    def batches(self, step: int, count: int, share: slice) -> Array:
        """A row of indices into the joined sources for each of `count` steps. `share` picks a part of each row."""
        rows: dict[int, list[int]] = defaultdict(list)
        taken, coming = self._turns.at(step - self._start)
        for row, bucket in enumerate(itertools.islice(coming, count)):
            rows[bucket].append(row)
        indices = np.empty((count, len(range(self._batch_size)[share])), np.int64)
        for bucket, own in rows.items():
            indices[own] = self._orders[bucket].batches(self._start + taken[bucket], len(own), share)
        return indices

    def streams_at(self, step: int) -> list[Stream]:
        """The streams as they stand before a step."""
        taken = zip(self._orders, self._turns.at(step - self._start)[0], strict=True)
        return [*self._idle, *(stream for order, turns in taken for stream in order.streams_at(self._start + turns))]


def grouping_digest(streams: Sequence[Stream], weights: Sequence[int]) -> str:
    """The same for the same buckets of the samples that are drawn."""
    digest = hashlib.blake2b(digest_size=8)
    for bucket in _gather(streams, weights):
        digest.update(sum(stream.size for stream in bucket.streams).to_bytes(8, "little"))
        for stream in bucket.streams:
            digest.update((stream.all_rows() + stream.first).astype("<i8").tobytes())
    return digest.hexdigest()


class _Turns:
    """Which bucket each step goes to.

    A bucket with a tenth of the weight has one turn in every ten steps' worth of time, at a moment that the seed
    picks. The steps are all the buckets' turns, sorted by their moments.
    """

    def __init__(self, buckets: Sequence[_Bucket], seed: int, batch_size: int) -> None:
        self._seed = seed
        self._weights = [sum(bucket.weights()) for bucket in buckets]
        self._total = sum(self._weights)
        self._pass_ticks = [_TICKS * self._total // (max(bucket.sample_weights) * batch_size) for bucket in buckets]
        """For each bucket, the time that one pass over the quickest of its sources takes."""
        self._is_new = [not any(stream.drawn for stream in bucket.streams) for bucket in buckets]

    def at(self, step: int) -> tuple[list[int], Iterator[int]]:
        """How many turns each bucket has had before a step, and the bucket of each step from that one on."""
        # At any time, each bucket is within one turn of its share. So no more than `step` turns lie before this one.
        time = max(0, step - len(self._weights))
        taken = [self._turns_before(bucket, time) for bucket in range(len(self._weights))]
        coming = (bucket for _, bucket in heapq.merge(*itertools.starmap(self._turns_from, enumerate(taken))))
        for bucket in itertools.islice(coming, step - sum(taken)):
            taken[bucket] += 1
        return taken, coming

    def _turns_before(self, bucket: int, time: int) -> int:
        turn = time * self._weights[bucket] // self._total
        return turn + 1 if self._moment(bucket, turn) < time * _TICKS else turn

    def _turns_from(self, bucket: int, first: int) -> Iterator[tuple[int, int]]:
        for turn in itertools.count(first):
            yield self._moment(bucket, turn), bucket

    def _moment(self, bucket: int, turn: int) -> int:
        chance = keyed(self._seed, bucket, turn)
        moment = (turn * _TICKS + chance) * self._total // self._weights[bucket]
        # A tiny bucket's turns are many passes apart, and a short run must not miss its first.
        if turn == 0 and self._is_new[bucket]:
            return min(moment, chance * self._pass_ticks[bucket] // _TICKS)
        return moment


def _gather(streams: Sequence[Stream], weights: Sequence[int]) -> list[_Bucket]:
    """The buckets that are drawn from, in the order of their first samples, so that their numbers do not matter."""
    drawn = sorted((stream for stream in streams if weights[stream.source]), key=Stream.first_index)
    sizes: Counter[int] = Counter()
    for stream in drawn:
        sizes[stream.source] += stream.size
    scale = math.lcm(*sizes.values())
    buckets: dict[int, _Bucket] = defaultdict(_Bucket)
    for stream in drawn:
        buckets[stream.bucket].streams.append(stream)
        buckets[stream.bucket].sample_weights.append(weights[stream.source] * scale // sizes[stream.source])
    return list(buckets.values())


def _reduced(weights: Sequence[int]) -> list[int]:
    divisor = math.gcd(*weights)
    return [weight // divisor for weight in weights]
