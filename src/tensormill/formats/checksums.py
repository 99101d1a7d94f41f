"""Checks the CRC of a large file or zip member from the reads that are made anyway, in any order, by several workers.

A CRC is linear. So each read adds a share that depends only on where it ends, and two reads of a byte cancel out.
"""

import threading
from dataclasses import dataclass, field

from zlib_ng import zlib_ng

from tensormill.storage import Digest, Source


@dataclass
class Progress:
    """What has been read of one member."""

    start: int
    end: int
    expected: int
    reason: str
    """What to say if the CRC is another."""
    is_crc32c: bool = False
    """As in a manifest. A zip has the plain CRC-32."""
    crc: int = 0
    edges: list[int] = field(default_factory=list)
    """Where the stretches start and end that have been read an odd number of times."""

    def merge(self, other: "Progress") -> None:
        self.crc ^= other.crc
        self.edges = sorted({*self.edges} ^ {*other.edges})

    def share(self, offset: int, data: memoryview) -> int:
        after = self.end - offset - len(data)
        if self.is_crc32c:
            return Digest.of([bytes(data)]).then(Digest(after, 0)).crc32c
        return zlib_ng.crc32_combine(zlib_ng.crc32(data), 0, after)

    def is_sound(self, source: Source) -> bool:
        """It reads what is still lacking."""
        crc, lacking = self.crc, sorted({self.start, self.end} ^ {*self.edges})
        for offset, stop in zip(lacking[::2], lacking[1::2], strict=True):
            for chunk in source.chunks(offset, stop - offset):
                crc ^= self.share(offset, chunk)
                offset += len(chunk)
        return crc == self.expected


class Check:
    """Call it to check a CRC at once, or follow the reads with its `progress`."""

    __slots__ = ()

    def __call__(self) -> None:
        raise NotImplementedError

    def progress(self) -> Progress | None:
        """None where checking at once reads nothing."""
        raise NotImplementedError


class Watched(Source):
    """Give it only reads that lie within the member."""

    def __init__(self, source: Source, progress: Progress) -> None:
        super().__init__(source.uri, source.size)
        self.chunk_bytes = source.chunk_bytes
        self._source, self._progress, self._lock = source, progress, threading.Lock()
        self._edges = set(progress.edges)

    def progress(self) -> Progress:
        self._progress.edges = sorted(self._edges)
        return self._progress

    def _read(self, offset: int, size: int) -> memoryview:
        data = self._source.read(offset, size)
        share = self._progress.share(offset, data)
        with self._lock:
            self._progress.crc ^= share
            self._edges ^= {offset} ^ {offset + size}
        return data
