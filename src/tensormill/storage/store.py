"""The interface of every back end: a `Store` lists files as entries, and opens an `Entry` as a `Source`."""

import os
import weakref
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal, NamedTuple, Self

import google_crc32c
import numpy as np

from tensormill.errors import BadFileError, changed

WHOLE_FILE_BYTES = 16 << 20
"""Files up to this size are read in one request; larger ones in ranges."""

IN_FLIGHT = 64
"""Requests at once. Small objects are bound by latency, not by bandwidth."""

CHUNK_BYTES = 1 << 20
_POLYNOMIAL = 0x82F63B78

Version = int | str
"""Tells one content of a file from the next: a modification time, a generation or an ETag.

Only the store that gave it may interpret it. All other code compares it, and keeps it as JSON.
"""

Fault = Literal["broken-link", "denied-file", "denied-folder"]
_FAULTS: dict[Fault, str] = {
    "broken-link": "a symbolic link to a file that does not exist. Repair or remove it.",
    "denied-file": "permission denied. Make it readable for this user.",
    "denied-folder": "permission denied. Make this folder, or the one that it links into, readable for this user.",
}


class Entry(NamedTuple):
    """A file as it was listed."""

    uri: str
    size: int
    version: Version
    fault: Fault | None = None
    """Why it cannot be opened. A plan holds its entries, so curing the fault makes a new plan, with new results."""
    touched: int = 0
    """A local file's change time, which shows that it was replaced with its old size and modification time.

    Earlier work is reused only if that has not moved. Reading ignores it, since mounting a volume may move it.
    """

    @property
    def identity(self) -> tuple[str, int, Version]:
        """What stands for the file's content on every machine."""
        return self.uri, self.size, self.version

    def error(self) -> BadFileError:
        """The fault in words."""
        assert self.fault
        return BadFileError(self.uri, _FAULTS[self.fault])


class Digest(NamedTuple):
    """The size and the checksum of some content."""

    size: int
    crc32c: int

    @classmethod
    def of(cls, chunks: Iterable[bytes | memoryview]) -> Self:
        size = crc = 0
        for chunk in chunks:
            size, crc = size + len(chunk), google_crc32c.extend(crc, chunk)
        return cls(size, crc)

    def then(self, other: "Digest") -> "Digest":
        """The digest of two pieces end to end: the first CRC times x to the second's length in bits."""
        crc, power = self.crc32c, 1 << 23  # x^8, in the CRC's reflected notation.
        for bit in range(other.size.bit_length()):
            if other.size >> bit & 1:
                crc = _multiply(crc, power)
            power = _multiply(power, power)
        return Digest(self.size + other.size, crc ^ other.crc32c)


def _multiply(a: int, b: int) -> int:
    """The product of two polynomials modulo Castagnoli's."""
    product = 0
    for bit in range(31, -1, -1):
        if a >> bit & 1:
            product ^= b
        b = (b >> 1) ^ _POLYNOMIAL if b & 1 else b >> 1
    return product


class Source(ABC):
    """Random access to one version of a file. It never returns fewer bytes than were asked for."""

    def __init__(self, uri: str, size: int) -> None:
        self.uri, self.size = uri, size

    def read(self, offset: int, size: int) -> memoryview:
        if offset < 0 or size < 0 or offset + size > self.size:
            raise self.truncated(offset + size)
        return self._read(offset, size)

    def chunks(self, offset: int = 0, size: int | None = None) -> Iterator[memoryview]:
        end = self.size if size is None else offset + size
        for start in range(offset, end, self.chunk_bytes):
            yield self.read(start, min(self.chunk_bytes, end - start))

    def truncated(self, needed: int) -> BadFileError:
        reason = f"truncated or half-downloaded: it has {self.size:,} bytes but needs {needed:,}. Copy it again."
        return BadFileError(self.uri, reason, "truncated")

    chunk_bytes = CHUNK_BYTES
    """The smallest read that is efficient."""

    @abstractmethod
    def _read(self, offset: int, size: int) -> memoryview: ...


class MemorySource(Source):
    def __init__(self, uri: str, data: bytes | memoryview) -> None:
        super().__init__(uri, len(data))
        self.data = memoryview(data)

    def read(self, offset: int, size: int) -> memoryview:
        if not 0 <= offset <= offset + size <= self.size:
            raise self.truncated(offset + size)
        return self.data[offset : offset + size]

    _read = read  # One call instead of two, a dozen times for each small file.


class FileSource(Source):
    """An open file on this machine, closed when the source is dropped. With an entry, each read checks the version."""

    def __init__(self, uri: str, descriptor: int, entry: Entry | None = None) -> None:
        super().__init__(uri, entry.size if entry else os.fstat(descriptor).st_size)
        self.descriptor, self._entry = descriptor, entry
        weakref.finalize(self, os.close, descriptor)

    def _read(self, offset: int, size: int) -> memoryview:
        buffer, done = np.empty(size, np.uint8).data, 0
        while done < size:
            count = os.preadv(self.descriptor, [buffer[done:]], offset + done)
            if not count:
                raise changed(self.uri)
            done += count
        self.check()
        return buffer

    def check(self) -> None:
        if self._entry:
            check_version(self.descriptor, self._entry)


def check_version(descriptor: int, entry: Entry) -> None:
    status = os.fstat(descriptor)
    if (status.st_size, status.st_mtime_ns) != (entry.size, entry.version):
        raise changed(entry.uri)


class Store(ABC):
    """Files under URIs. A file appears under its name only when it is whole."""

    is_filesystem: bool
    """Whether its URIs are paths: folders exist, and files can be mapped and linked."""
    high_latency: bool
    """Whether a request waits on a network, so that many in flight, and local copies, pay off."""

    @abstractmethod
    def stat(self, uri: str) -> Entry | None:
        """The file at `uri`, or None if there is none or it is a folder."""

    @abstractmethod
    def children(self, uri: str) -> tuple[list[Entry], list[str]]:
        """A folder's own files, and the names of its subfolders, both sorted. A missing folder has none."""

    def denies_listing(self, uri: str) -> bool:
        """Whether this user may not look into one folder. A bucket denies all or nothing, and raises if it does."""
        return False

    @abstractmethod
    def walk(self, uri: str, also: str | None = None, most: int | None = None) -> Iterator[Entry]:
        """Every file below a folder, sorted by path, without clutter. Hidden folders named `also` are not clutter.

        A folder that may not be listed comes as an entry with a fault. The listing stops after `most` files.
        """

    @abstractmethod
    def last_written(self, uri: str) -> float | None:
        """The POSIX time of a file, or of the newest file below a folder, hidden ones included."""

    def has_size(self, entry: Entry, size: int) -> bool:
        """Whether a file's content has this size. An object that is stored gzipped is listed with another."""
        return entry.size == size

    def writes_in_place(self, uri: str) -> bool:
        """Whether a part of a file there can be written without sending the rest again."""
        return False

    @abstractmethod
    def open(self, entry: Entry) -> Source:
        """Read exactly the listed version, in ranges. Any other version is an error."""

    def open_whole(self, entry: Entry) -> Source:
        """Read exactly the listed version, in one request."""
        return MemorySource(entry.uri, self.fetch(entry))

    @abstractmethod
    def fetch(self, entry: Entry) -> bytes:
        """Read exactly the listed version, whole."""

    @abstractmethod
    def read(self, uri: str) -> bytes | None:
        """Whatever is at `uri` now, or None."""

    @abstractmethod
    def digest(self, uri: str) -> Digest | None: ...

    def write(self, uri: str, data: bytes) -> None:
        with self.writing(uri) as path:
            path.write_bytes(data)

    @abstractmethod
    def writing(self, uri: str, *, only_if_absent: bool = False, flush: bool = True) -> AbstractContextManager[Path]:
        """A local path to fill, which becomes `uri` when the block ends without an error."""

    @abstractmethod
    def copy(self, source: str, target: str) -> None:
        """Give `target` the content of an immutable file, without moving bytes where possible."""

    @abstractmethod
    def compose(self, sources: Sequence[str], target: str) -> None:
        """Join files end to end. A bucket does that without moving their bytes, where it can."""

    @abstractmethod
    def delete(self, uri: str) -> None: ...

    @abstractmethod
    def delete_tree(self, uri: str) -> None: ...

    @abstractmethod
    def prune(self, uri: str) -> None:
        """Remove a folder if it is empty."""


_CLUTTER_FOLDERS = {
    "__MACOSX",
    "__pycache__",
    "@eaDir",
    "$RECYCLE.BIN",
    "lost+found",
    "System Volume Information",
}


def is_clutter(name: str, *, folder: bool) -> bool:
    """Whether an operating system, a notebook or tensormill left this beside the data."""
    if folder:
        return name.startswith(".") or name in _CLUTTER_FOLDERS
    return name.startswith("._")
