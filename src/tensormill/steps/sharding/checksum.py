"""Checksums of what a shard must hold."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
import xxhash

from tensormill.formats.dtypes import Array
from tensormill.formats.tensor import Tensor

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class DocumentChecksum:
    """Covers the documents' ids and vectors, in their order."""

    count: int
    negative_ids: int
    """The hash takes an id's 64 bits, which are the same for -1 and for 2^64 - 1."""
    hashes: tuple[bytes, bytes]

    @classmethod
    def of(cls, parts: Iterable[tuple[Tensor, Tensor]]) -> "DocumentChecksum":
        """Each part has ids and their vectors."""
        count = negative_ids = 0
        id_hash, vector_hash = xxhash.xxh3_128(), xxhash.xxh3_128()
        for stored_ids, vectors in parts:
            ids = stored_ids.read()
            count += len(ids)
            negative_ids += int(np.count_nonzero(ids < 0))
            id_hash.update(_bits(ids).tobytes())
            for block in vectors.blocks(vectors.source.chunk_bytes):
                vector_hash.update(np.ascontiguousarray(block).view(np.uint8).data)
        return cls(count, negative_ids, (id_hash.digest(), vector_hash.digest()))


@dataclass
class PostingChecksum:
    """Covers the postings in any order."""

    count: int = 0
    negative_ids: int = 0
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
