"""The endless order of a mixture, as a pure function of the position.

What this module computes is part of the stored format: a saved step must mean the same batch in every release.
"""

import hashlib
from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import lcm

import numpy as np

from tensormill.files.dtypes import Array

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
    def __init__(self, sizes: Sequence[int], weights: Sequence[int], seed: int) -> None:
        self._sizes = list(sizes)
        self._drawn = [source for source, weight in enumerate(weights) if weight]
        self._totals = [0]
        for source in self._drawn:
            self._totals.append(self._totals[-1] + weights[source])
        self._keys = np.array([keyed(seed, source) for source in range(len(sizes))], np.uint64)
        self._size_array = np.array(sizes, np.uint64)
        self._bits = np.array([max(2, (size - 1).bit_length()) for size in sizes], np.uint64)
        self._firsts = np.cumsum(self._size_array) - self._size_array

    def indices(self, start: int, count: int, kept: Array | None = None) -> Array:
        """Indices into the joined sources for `count` positions from `start`, or for those that `kept` picks."""
        sources, epochs, places = np.empty((3, count), np.uint64)
        for source, where, drawn in self._deal(0, len(self._drawn), start, np.arange(count)):
            epoch, place = divmod(drawn, self._sizes[source])
            later, places[where] = np.divmod(
                np.arange(place, place + len(where), dtype=np.uint64), self._size_array[source]
            )
            sources[where], epochs[where] = source, later + np.uint64(epoch % (1 << 64))
        if kept is not None:
            sources, epochs, places = sources[kept], epochs[kept], places[kept]
        keys = _mix(self._keys[sources] + _mix(epochs))
        shuffled = _permute(places, self._size_array[sources], self._bits[sources], keys)
        indices: Array = (self._firsts[sources] + shuffled).astype(np.int64)
        return indices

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
