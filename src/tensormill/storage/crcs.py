"""The CRCs that buckets keep of their objects. Those of an object's pieces combine into that of the whole."""

from collections.abc import Callable
from typing import Any, NamedTuple

from awscrt import checksums


class Algorithm(NamedTuple):
    name: str
    """As in S3's headers."""
    compute: Callable[[Any], int]
    """Takes bytes, or a view of them."""
    combine: Callable[[int, int, int], int]
    """Takes the CRCs of two pieces and the second one's size, and gives the CRC of both end to end."""


CRC32C = Algorithm("crc32c", checksums.crc32c, checksums.combine_crc32c)
ALGORITHMS = (
    CRC32C,
    Algorithm("crc64nvme", checksums.crc64nvme, checksums.combine_crc64nvme),
    Algorithm("crc32", checksums.crc32, checksums.combine_crc32),
)


class Checksum(NamedTuple):
    algorithm: Algorithm
    value: int


class Range(NamedTuple):
    """A download, with the CRCs of what arrived."""

    offset: int
    size: int
    crcs: tuple[int, ...]
    """One for each of `ALGORITHMS`. The reply does not say which the bucket keeps, and asking would take longer."""

    @classmethod
    def of(cls, offset: int, data: bytes) -> "Range":
        return cls(offset, len(data), tuple(algorithm.compute(data) for algorithm in ALGORITHMS))

    def crc(self, algorithm: Algorithm) -> int:
        return self.crcs[ALGORITHMS.index(algorithm)]
