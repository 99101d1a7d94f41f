"""A checksum of documents or postings that does not depend on their order."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from tensormill.files.dtypes import Array

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


@dataclass
class Checksum:
    count: int = 0
    negative_ids: int = 0
    """The hash takes an id's 64 bits, which are the same for -1 and for 2^64 - 1."""
    hash_sum: int = 0

    def add(self, tokens: Array, ids: Array, vectors: Array) -> None:
        """Add a hash of each row's token, document id and vector."""
        words = _words(vectors)
        weights = _weights(words.shape[1] + 2)
        hashes = words @ weights[2:]
        hashes += _bits(tokens) * weights[0]
        hashes += _bits(ids) * weights[1]
        for _ in range(2):  # Without this mixing, two rows could trade their ids and keep the sum.
            hashes ^= hashes >> 32
            hashes *= _GOLDEN_RATIO
        self.count += len(ids)
        self.negative_ids += int(np.count_nonzero(ids < 0))
        self.hash_sum = (self.hash_sum + int(hashes.sum())) % 2**64


def _words(vectors: Array) -> Array:
    """Each vector's bytes as the widest unsigned integers that divide them."""
    data = np.ascontiguousarray(vectors).view(np.uint8)
    size = next(size for size in (8, 4, 2, 1) if data.shape[1] % size == 0)
    words = data.view(f"u{size}")
    if size < 8:
        return words.astype(np.uint64)
    # A product carries only upwards, so two flipped top bits would cancel unless they are also brought down.
    folded: Array = words >> 32
    folded ^= words
    return folded


def _bits(integers: Array) -> Array:
    return integers.view(np.uint64) if integers.itemsize == 8 else integers.astype(np.uint64)


@cache
def _weights(count: int) -> Array:
    odd: Array = np.random.default_rng(0).integers(0, 1 << 63, count, np.uint64) * np.uint64(2) + np.uint64(1)
    return odd
