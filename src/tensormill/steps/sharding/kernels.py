"""The hash that verification adds up."""

from functools import cache

import numpy as np

from tensormill.files.dtypes import Array

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def hash_sum(tokens: Array, documents: Array, vectors: Array) -> int:
    """The sum, modulo 2^64, of a hash of each row's token, document and vector bytes."""
    rows = np.ascontiguousarray(vectors).view(np.uint8)
    words = rows.view(next(f"u{size}" for size in (8, 4, 2, 1) if rows.shape[1] % size == 0))
    weights = _weights(words.shape[1] + 2)
    # A product carries only upwards, so two flipped top bits would cancel unless they are also brought down.
    hashes = np.einsum("ij,j->i", words ^ words >> 32 if words.itemsize == 8 else words, weights[2:], dtype=np.uint64)
    hashes += tokens.astype(np.uint64) * weights[0] + documents.astype(np.uint64) * weights[1]
    for _ in range(2):
        hashes ^= hashes >> 32
        hashes *= _GOLDEN
    return int(hashes.sum())


@cache
def _weights(count: int) -> Array:
    odd: Array = np.random.default_rng(0).integers(0, 1 << 63, count, np.uint64) * np.uint64(2) + np.uint64(1)
    return odd
