"""The endless order of a mixture in which every batch comes from one bucket.

Each bucket is a mixture of its own, of the samples that each source has in it. A schedule gives every step to one
bucket, which then hands out its next batch. Both follow from the same weights: in the long run, a sample is drawn as
often as it would be without buckets. A bucket smaller than a batch fills it with repeats, and gets its turn less often.

What this module computes is part of the stored format: a saved step must mean the same batch in every release.
"""

import hashlib
import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from tensormill.formats.dtypes import Array
from tensormill.loading.order import Order, keyed

_TICKS = 1 << 64
"""The schedule counts time in whole ticks, this many to a step, so that it is exact at any step."""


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
    def __init__(self, buckets: Sequence[Array], weights: Sequence[int], seed: int, batch_size: int) -> None:
        """`buckets` has an array for each source, with the number of each sample's bucket."""
        found = _gather(buckets, weights)
        self.bucket_count = len(found)
        self._batch_size = batch_size
        self._members = [np.concatenate(bucket.members) for bucket in found]
        self._orders = [
            Order(list(map(len, bucket.members)), _reduced(bucket.weights()), keyed(seed, number), batch_size, True)
            for number, bucket in enumerate(found)
        ]
        self._schedule = _Schedule(found, seed, batch_size)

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
    found: dict[int, _Bucket] = defaultdict(_Bucket)
    first = 0
    for numbers, weight in zip(buckets, weights, strict=True):
        if weight:
            by_bucket = np.argsort(numbers, kind="stable")
            ordered = numbers[by_bucket]
            for members in np.split(by_bucket, np.flatnonzero(ordered[1:] != ordered[:-1]) + 1):
                bucket = found[int(numbers[members[0]])]
                bucket.members.append(members + first)
                bucket.sample_weights.append(weight * scale // len(numbers))
        first += len(numbers)
    return sorted(found.values(), key=lambda bucket: int(bucket.members[0][0]))


def _reduced(weights: Sequence[int]) -> list[int]:
    divisor = math.gcd(*weights)
    return [weight // divisor for weight in weights]
