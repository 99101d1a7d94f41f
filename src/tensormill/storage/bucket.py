"""What all buckets share: names in place of folders, downloads in ranges, and uploads from a scratch file."""

import gzip
import io
import itertools
import zlib
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

from tensormill.errors import BadFileError, TensormillError, TransientError, changed
from tensormill.storage.crcs import CRC32C, Checksum, Range
from tensormill.storage.entries import in_order
from tensormill.storage.scratch import scratch_file, spool, using_scratch
from tensormill.storage.store import (
    CHUNK_BYTES,
    IN_FLIGHT,
    WHOLE_FILE_BYTES,
    Digest,
    Entry,
    MemorySource,
    Source,
    Store,
    is_clutter,
)

T = TypeVar("T")

_SMALL_READ = 64 << 10
_MOST_UNZIPPED_BYTES = 512 << 20
"""In memory. Arrays are not limited, since they go to a scratch file."""


class DeniedError(TensormillError):
    """The caller is known, but has no grant for this."""


class Head(NamedTuple):
    """What a bucket knows of an object. The size and the checksum are those of the stored bytes."""

    entry: Entry
    checksum: Checksum | None
    gzipped: bool
    parts_with_crcs: int = 0
    """In place of one checksum, S3 may keep one for each part of the upload."""

    @property
    def crc32c(self) -> int | None:
        return self.checksum.value if self.checksum and self.checksum.algorithm == CRC32C else None


class Download(NamedTuple):
    data: bytes
    gzipped: bool
    """Whether the object is stored with `Content-Encoding: gzip`. The data is still as it is stored."""


Downloads = dict[Entry, set[Range]]

_logs: dict[int, Downloads] = {}


@contextmanager
def logging_ranges() -> Iterator[Downloads]:
    """Gather the ranged downloads of all of this process's threads."""
    log: Downloads = {}
    _logs[id(log)] = log
    try:
        yield log
    finally:
        del _logs[id(log)]


def _log_range(entry: Entry, offset: int, data: bytes) -> None:
    for log in list(_logs.values()):
        log.setdefault(entry, set()).add(Range.of(offset, data))


class BucketStore(Store):
    is_filesystem = False
    high_latency = True

    def __init__(self) -> None:
        self._unzipped_objects: deque[tuple[Entry, Source]] = deque(maxlen=2)
        """The latest large gzipped objects, since unit after unit opens the same one."""

    @abstractmethod
    def head(self, uri: str) -> Head | None: ...

    @abstractmethod
    def download(self, entry: Entry, offset: int, size: int) -> Download:
        """A range of the listed version. A whole object is checked against the bucket's checksum."""

    @abstractmethod
    def _download_latest(self, uri: str) -> Download | None: ...

    @abstractmethod
    def _objects(self, uri: str) -> Iterable[Entry]:
        """Every object below a folder, in any order."""

    @abstractmethod
    def _upload(self, path: Path, uri: str, only_if_absent: bool) -> None: ...

    @abstractmethod
    def _first_name(self, uri: str, prefix: str) -> str | None:
        """The first name with this prefix in the URI's bucket."""

    @abstractmethod
    def uses_tls(self, uri: str) -> bool:
        """Whether the connection itself would notice a damaged download."""

    def _unless_absent(self, uri: str, ask: Callable[[], T]) -> T | None:
        """Ask about one object. A denial counts only if there may be such an object.

        A grant on `team/in/` denies the name `team/in`, and S3 may deny a missing name within the folder too.
        """
        try:
            return ask()
        except DeniedError:
            name = split(uri)[1]
            for prefix in (name, f"{name}/"):
                try:
                    first = self._first_name(uri, prefix)
                except DeniedError:
                    continue
                if first != name:
                    return None
                break
            raise

    def stat(self, uri: str) -> Entry | None:
        head = self.head(uri)
        return head.entry if head else None

    def walk(self, uri: str, also: str | None = None, most: int | None = None) -> Iterator[Entry]:
        def is_wanted(entry: Entry) -> bool:
            *folders, name = entry.uri[len(uri) + 1 :].split("/")
            hidden = any(is_clutter(folder, folder=True) for folder in folders if folder != also)
            return bool(name) and not hidden and not is_clutter(name, folder=False)

        wanted = itertools.islice(filter(is_wanted, self._objects(uri)), most)
        yield from in_order(wanted)  # Not every server lists in this order.

    def open(self, entry: Entry) -> Source:
        if entry.size <= _SMALL_READ:
            return self.open_whole(entry)
        for known, content in list(self._unzipped_objects):
            if known == entry:
                return content
        # Only a reply tells whether an object is gzipped, and nearly every reader starts with the header anyway.
        first = self.download(entry, 0, _SMALL_READ)
        source = _ObjectSource(self, entry, first.data)
        if not first.gzipped:
            return source
        content = _unzipped(entry.uri, source.chunks())
        self._unzipped_objects.append((entry, content))
        return content

    def has_size(self, entry: Entry, size: int) -> bool:
        return entry.size == size or self.open(entry).size == size

    def open_whole(self, entry: Entry) -> Source:
        data, gzipped = self.download(entry, 0, entry.size)
        return _unzipped(entry.uri, [data]) if gzipped else MemorySource(entry.uri, data)

    def fetch(self, entry: Entry) -> bytes:
        return _content(entry.uri, self.download(entry, 0, entry.size))

    def read(self, uri: str) -> bytes | None:
        download = self._unless_absent(uri, lambda: self._download_latest(uri))
        return _content(uri, download) if download else None

    def digest(self, uri: str) -> Digest | None:
        head = self.head(uri)
        if head is None:
            return None
        if head.crc32c is None or head.gzipped:
            return Digest.of(self.open(head.entry).chunks())
        return Digest(head.entry.size, head.crc32c)

    def head_as_listed(self, entry: Entry) -> Head:
        head = self.head(entry.uri)
        if head is None or head.entry != entry:
            raise changed(entry.uri)
        return head

    def stored_checksum(self, head: Head) -> Checksum | None:
        """The checksum of an object's stored bytes, if the bucket has it or one download can give it."""
        if head.checksum is None and head.entry.size <= WHOLE_FILE_BYTES:
            return Checksum(CRC32C, CRC32C.compute(self.download(head.entry, 0, head.entry.size).data))
        return head.checksum

    @contextmanager
    def writing(self, uri: str, *, only_if_absent: bool = False, flush: bool = True) -> Iterator[Path]:
        with using_scratch(), scratch_file() as path:
            yield path
            self._upload(path, uri, only_if_absent)

    def copy(self, source: str, target: str) -> None:
        self.compose([source], target)

    def delete_tree(self, uri: str) -> None:
        doomed = [entry.uri for entry in self._objects(uri)]
        with ThreadPoolExecutor(IN_FLIGHT) as pool:
            list(pool.map(self.delete, doomed))

    def prune(self, uri: str) -> None:
        """A bucket has no folders to remove."""


class _ObjectSource(Source):
    chunk_bytes = 16 << 20

    def __init__(self, store: BucketStore, entry: Entry, lead: bytes) -> None:
        super().__init__(entry.uri, entry.size)
        self._store, self._entry = store, entry
        self._window = (0, memoryview(lead))
        _log_range(entry, 0, lead)

    def chunks(self, offset: int = 0, size: int | None = None) -> Iterator[memoryview]:
        """A reader that goes through the whole object gets an error at the end, if any of it was damaged."""
        whole = offset == 0 and size in (None, self.size)
        if not whole or self.size <= self.chunk_bytes:
            yield from super().chunks(offset, size)
            return
        expected = self._store.stored_checksum(self._store.head_as_listed(self._entry))
        if expected is None:
            yield from super().chunks()
            return
        algorithm, crc = expected.algorithm, 0
        for chunk in super().chunks():
            crc = algorithm.combine(crc, algorithm.compute(chunk), len(chunk))
            yield chunk
        if crc != expected.value:
            raise corrupted(self.uri)

    def _read(self, offset: int, size: int) -> memoryview:
        if size >= _SMALL_READ:
            return self._download(offset, size)
        # Parsers ask for headers a few bytes at a time.
        start, data = self._window
        if size and not (start <= offset and offset + size <= start + len(data)):
            start = min(offset, self.size - _SMALL_READ)
            data = self._download(start, _SMALL_READ)
            self._window = (start, data)
        return data[offset - start :][:size]

    def _download(self, offset: int, size: int) -> memoryview:
        data = self._store.download(self._entry, offset, size).data
        _log_range(self._entry, offset, data)
        return memoryview(data)


def _unzipped(uri: str, stored: Iterable[bytes | memoryview]) -> Source:
    """gzip has no random access, so the content goes to a scratch file."""
    zipped = spool(uri, stored)
    with open(zipped.descriptor, "rb", closefd=False) as file, _unzipping(uri):
        file.seek(0)
        content = gzip.GzipFile(fileobj=file, mode="rb")
        return spool(uri, iter(lambda: content.read(CHUNK_BYTES), b""))


def _content(uri: str, download: Download) -> bytes:
    if not download.gzipped:
        return download.data
    with _unzipping(uri):
        data = gzip.GzipFile(fileobj=io.BytesIO(download.data)).read(_MOST_UNZIPPED_BYTES + 1)
    if len(data) > _MOST_UNZIPPED_BYTES:
        reason = f"it unzips to over {_MOST_UNZIPPED_BYTES >> 20} MiB. Upload it without `Content-Encoding: gzip`."
        raise BadFileError(uri, reason, "limit")
    return data


@contextmanager
def _unzipping(uri: str) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        reason = f"it is stored with `Content-Encoding: gzip`, but cannot be unzipped ({error}). Upload it again."
        raise BadFileError(uri, reason) from None


def split(uri: str) -> tuple[str, str]:
    """The bucket's name and the object's."""
    bucket, _, name = uri.partition("://")[2].partition("/")
    return bucket, name


def is_gzip(content_encoding: str | None) -> bool:
    return "gzip" in (content_encoding or "").lower()


def content_type(uri: str) -> str:
    known = {"html": "text/html; charset=utf-8", "json": "application/json"}
    return known.get(uri.rpartition(".")[2], "application/octet-stream")


def corrupted(uri: str) -> TransientError:
    return TransientError(f"{uri}: the checksum did not match after the transfer. Run again.")


def part_vanished(target: str) -> TransientError:
    return TransientError(f"{target}: one of its parts has vanished. Run again.")
