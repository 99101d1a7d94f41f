"""The endless order of a mixture, with or without buckets, as a pure function of the position.

What this module computes is part of the stored format: a saved step must mean the same batch in every release.
"""

import hashlib
import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from math import lcm

import numpy as np

from tensormill.formats.dtypes import Array

_ROUNDS = 4
_GOLDEN = 0x9E3779B97F4A7C15
_TICKS = 1 << 64
"""The schedule counts time in whole ticks, this many to a step, so that it is exact at any step."""


def whole_weights(weights: Sequence[float]) -> list[int]:
    """The smallest integers in the same proportion, reading 0.1 as one tenth."""
    exact = [Fraction(repr(weight)) for weight in weights]
    total = sum(exact)
    shares = [weight / total for weight in exact]
    scale = lcm(*(share.denominator for share in shares))
    return [int(share * scale) for share in shares]


def keyed(*parts: int) -> int:
    """64 well-mixed bits for any integers."""
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest(), "little")


class Order:
    """The sources take turns in a fixed pattern, and each is shuffled afresh for every visit.

    The pattern alone would tie a source to the same places in every batch, and so to the same ranks. `rotate` starts
    each batch at another point of its pattern. That changes the order within a batch, and never its samples.
    """

    def __init__(self, sizes: Sequence[int], weights: Sequence[int], seed: int, batch_size: int, rotate: bool) -> None:
        self._sizes, self._batch_size, self._rotate = list(sizes), batch_size, rotate
        self._drawn = [source for source, weight in enumerate(weights) if weight]
        self._totals = [0]
        for source in self._drawn:
            self._totals.append(self._totals[-1] + weights[source])
        # The rotations are shuffled as one more source would be, with a sample for each place in a batch.
        ranges = [*sizes, batch_size]
        self._keys = np.array([keyed(seed, source) for source in range(len(ranges))], np.uint64)
        self._size_array = np.array(ranges, np.uint64)
        self._bits = np.array([max(2, (size - 1).bit_length()) for size in ranges], np.uint64)
        self._firsts = np.cumsum(self._size_array) - self._size_array

    def batches(self, step: int, count: int, share: slice) -> Array:
        """A row of indices into the joined sources for each of `count` steps. `share` picks a part of each row."""
        span = count * self._batch_size
        slots = self._rotated_slots(step, count) if self._rotate else np.arange(span)
        draws = np.empty((3, span), np.uint64)
        sources, epochs, places = draws
        for source, where, drawn in self._deal(0, len(self._drawn), step * self._batch_size, slots):
            where = np.sort(where, kind="stable")
            sources[where] = source
            epochs[where], places[where] = _visits(drawn, len(where), self._sizes[source])
        sources, epochs, places = draws.reshape(3, count, self._batch_size)[:, :, share].reshape(3, -1)
        indices: Array = self._firsts[sources] + self._shuffled(sources, epochs, places)
        return indices.astype(np.int64).reshape(count, -1)

    def _rotated_slots(self, step: int, count: int) -> Array:
        """Where each position of the pattern goes. Every `batch_size` steps use each rotation once."""
        size = self._batch_size
        shifts = self._shuffled(np.full(count, len(self._sizes)), *_visits(step, count, size)).astype(np.int64)
        slots: Array = (np.arange(size) + shifts[:, None]) % size + np.arange(count)[:, None] * size
        return slots.ravel()

    def _shuffled(self, sources: Array, epochs: Array, places: Array) -> Array:
        keys = _mix(self._keys[sources] + _mix(epochs))
        return _permute(places, self._size_array[sources], self._bits[sources], keys)

    def _deal(self, low: int, high: int, start: int, where: Array) -> Iterator[tuple[int, Array, int]]:
        """Each source, the positions that it gets, and how many it had before.

        The sources are halved, and the first half gets round(n * its share) of the first n positions. Each level
        is off by at most a half, so a source is within log2(sources) / 2 + 1 / 2 of its share.
        """
        if not len(where):
            return
        if high - low == 1:
            yield self._drawn[low], where, start
            return
        middle = (low + high) // 2
        left, total = self._totals[middle] - self._totals[low], self._totals[high] - self._totals[low]
        before, rest = divmod(start * left + total // 2, total)
        steps = np.arange(len(where) + 1).astype(np.int64 if total * (len(where) + 1) < 1 << 63 else object)
        goes_left = np.diff((rest + steps * left) // total).astype(bool)
        yield from self._deal(low, middle, before, where[goes_left])
        yield from self._deal(middle, high, start - before, where[~goes_left])


def _visits(drawn: int, count: int, size: int) -> tuple[Array, Array]:
    """For the next `count` draws from a source: which visit each belongs to, and its place in that visit."""
    epoch, place = divmod(drawn, size)
    later, places = np.divmod(np.arange(place, place + count, dtype=np.uint64), np.uint64(size))
    return later + np.uint64(epoch % (1 << 64)), places


def _permute(places: Array, sizes: Array, bits: Array, keys: Array) -> Array:
    """A keyed permutation of each range: a Feistel network on the next power of two, repeated until it lands inside."""
    places = np.asarray((places + keys % sizes) % sizes)
    outside = np.arange(len(places))
    while len(outside):
        key, low_bits = keys[outside], bits[outside] >> np.uint64(1)
        low_mask, high_mask = ((np.uint64(1) << width) - np.uint64(1) for width in (low_bits, bits[outside] - low_bits))
        low, high = places[outside] & low_mask, places[outside] >> low_bits
        for _ in range(_ROUNDS):
            key = key + np.uint64(_GOLDEN)
            high = (high + _mix(low ^ key)) & high_mask
            low = (low + _mix(high ^ ~key)) & low_mask
        places[outside] = high << low_bits | low
        outside = outside[places[outside] >= sizes[outside]]
    return places


def _mix(values: Array) -> Array:
    """SplitMix64's finalizer. It wraps around by design."""
    values = (values ^ values >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ values >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    mixed: Array = values ^ values >> np.uint64(31)
    return mixed


@dataclass
class _Bucket:
    """Each list has an entry for each source that is drawn from and has samples here."""

    members: list[Array] = field(default_factory=list)
    """Indices into the joined sources."""
    sample_weights: list[int] = field(default_factory=list)
    """The weight of one of those samples."""

    def weights(self) -> list[int]:
        return [len(members) * weight for members, weight in zip(self.members, self.sample_weights, strict=True)]


class BucketedOrder:
    """An order in which every batch comes from one bucket.

    Each bucket is a mixture of its own, of the samples that each source has in it. A schedule gives every step to one
    bucket, which then hands out its next batch. Both follow from the same weights: in the long run, a sample is drawn
    as often as it would be without buckets. A bucket smaller than a batch fills it with repeats, and gets its turn
    less often.
    """

    def __init__(self, buckets: Sequence[Array], weights: Sequence[int], seed: int, batch_size: int) -> None:
        """`buckets` has an array for each source, with the number of each sample's bucket."""
        gathered = _gather(buckets, weights)
        self.bucket_count = len(gathered)
        self._batch_size = batch_size
        self._members = [np.concatenate(bucket.members) for bucket in gathered]
        self._orders = [
            Order(list(map(len, bucket.members)), _reduced(bucket.weights()), keyed(seed, number), batch_size, True)
            for number, bucket in enumerate(gathered)
        ]
        self._schedule = _Schedule(gathered, seed, batch_size)

    def batches(self, step: int, count: int, share: slice) -> Array:
        """A row of indices into the joined sources for each of `count` steps. `share` picks a part of each row."""
        rows: dict[int, list[int]] = defaultdict(list)
        first_turns: dict[int, int] = {}
        for row, (bucket, turn) in enumerate(self._schedule.turns(step, count)):
            rows[bucket].append(row)
            first_turns.setdefault(bucket, turn)
        indices = np.empty((count, len(range(self._batch_size)[share])), np.int64)
        for bucket, turn in first_turns.items():
            places = self._orders[bucket].batches(turn, len(rows[bucket]), share)
            indices[rows[bucket]] = self._members[bucket][places]
        return indices

    def digest(self) -> str:
        """The same for the same grouping of the samples."""
        digest = hashlib.blake2b(digest_size=8)
        for members in self._members:
            digest.update(len(members).to_bytes(8, "little"))
            digest.update(members.astype("<i8").tobytes())
        return digest.hexdigest()


class _Schedule:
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

    def turns(self, step: int, count: int) -> list[tuple[int, int]]:
        """For `count` steps, the bucket and how many turns it has had before."""
        # At any time, each bucket is within one turn of its share. So no more than `step` turns lie before this one.
        time = max(0, step - len(self._weights))
        taken = [self._turns_before(bucket, time) for bucket in range(len(self._weights))]
        coming = heapq.merge(*itertools.starmap(self._turns_from, enumerate(taken)))
        skipped = step - sum(taken)
        return [(bucket, turn) for _, bucket, turn in itertools.islice(coming, skipped, skipped + count)]

    def _turns_before(self, bucket: int, time: int) -> int:
        turn = time * self._weights[bucket] // self._total
        return turn + 1 if self._moment(bucket, turn) < time * _TICKS else turn

    def _turns_from(self, bucket: int, first: int) -> Iterator[tuple[int, int, int]]:
        for turn in itertools.count(first):
            yield self._moment(bucket, turn), bucket, turn

    def _moment(self, bucket: int, turn: int) -> int:
        chance = keyed(self._seed, bucket, turn)
        moment = (turn * _TICKS + chance) * self._total // self._weights[bucket]
        if turn == 0:  # A tiny bucket's turns are many passes apart, and a short run must not miss its first.
            return min(moment, chance * self._pass_ticks[bucket] // _TICKS)
        return moment


def _gather(buckets: Sequence[Array], weights: Sequence[int]) -> list[_Bucket]:
    """The buckets that are drawn from, in the order of their first samples, so that their numbers do not matter."""
    scale = math.lcm(*(len(numbers) for numbers, weight in zip(buckets, weights, strict=True) if weight))
    by_number: dict[int, _Bucket] = defaultdict(_Bucket)
    first = 0
    for numbers, weight in zip(buckets, weights, strict=True):
        if weight:
            by_bucket = np.argsort(numbers, kind="stable")
            ordered = numbers[by_bucket]
            for members in np.split(by_bucket, np.flatnonzero(ordered[1:] != ordered[:-1]) + 1):
                bucket = by_number[int(numbers[members[0]])]
                bucket.members.append(members + first)
                bucket.sample_weights.append(weight * scale // len(numbers))
        first += len(numbers)
    return sorted(by_number.values(), key=lambda bucket: int(bucket.members[0][0]))


def _reduced(weights: Sequence[int]) -> list[int]:
    divisor = math.gcd(*weights)
    return [weight // divisor for weight in weights]
