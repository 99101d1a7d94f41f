"""The endless order of a mixture, as a pure function of the position.

What this module computes is part of the stored format: a saved step must mean the same batch in every release.
"""

import hashlib
from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import lcm

import numpy as np

from tensormill.formats.dtypes import Array

_ROUNDS = 4
_GOLDEN = 0x9E3779B97F4A7C15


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
