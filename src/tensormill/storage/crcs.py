"""The CRCs that buckets keep of their objects. Those of an object's pieces combine into that of the whole."""

from collections.abc import Callable
from typing import Any, NamedTuple

from zlib_ng import zlib_ng


class Algorithm(NamedTuple):
    name: str
    """As in S3's headers."""
    compute: Callable[[Any], int]
    """Takes bytes, or a view of them."""
    combine: Callable[[int, int, int], int]
    """Takes the CRCs of two pieces and the second one's size, and gives the CRC of both end to end."""


def _from_awscrt(name: str) -> Callable[..., int]:
    """The library is imported at the first call, so that a run without buckets does not wait for it."""

    def call(*arguments: Any) -> int:
        from awscrt import checksums

        return int(getattr(checksums, name)(*arguments))

    return call


CRC32C = Algorithm("crc32c", _from_awscrt("crc32c"), _from_awscrt("combine_crc32c"))
ALGORITHMS = (
    CRC32C,
    Algorithm("crc64nvme", _from_awscrt("crc64nvme"), _from_awscrt("combine_crc64nvme")),
    Algorithm("crc32", zlib_ng.crc32, _from_awscrt("combine_crc32")),  # awscrt computes this one ten times slower.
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
