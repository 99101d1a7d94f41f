"""Local folders and gs:// behind one interface."""

import os
import re
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache, partial
from typing import TypeVar

from tensormill.errors import TensormillError, UsageError
from tensormill.storage.base import (
    BROKEN_LINK,
    IN_FLIGHT,
    WHOLE_FILE_BYTES,
    Digest,
    Entry,
    MemorySource,
    Source,
    Store,
    is_clutter,
)
from tensormill.storage.local import FileSource, LocalStore, flushing

__all__ = [
    "BROKEN_LINK",
    "Digest",
    "Entry",
    "FileSource",
    "LocalStore",
    "MemorySource",
    "Source",
    "Store",
    "ahead",
    "at",
    "basename",
    "flushing",
    "is_clutter",
    "is_remote",
    "normalize",
    "open_each",
    "open_entry",
    "parent",
    "require_folder",
    "spool",
]

T = TypeVar("T")
R = TypeVar("R")

_LOCAL = LocalStore()
_READ_AHEAD_BYTES = 128 << 20
_BATCH_FILES, _BATCHED_BYTES = 16, 128 << 10


def is_remote(uri: str) -> bool:
    return uri.startswith("gs://")


def at(uri: str) -> Store:
    """The back end that holds a normalized URI."""
    return _gcs(os.getpid(), os.environ.get("STORAGE_EMULATOR_HOST")) if is_remote(uri) else _LOCAL


@cache
def _gcs(process: int, endpoint: str | None) -> Store:
    """One client a process: a forked DataLoader worker must not share its parent's connections."""
    from tensormill.storage.gcs import GcsStore

    return GcsStore()


def normalize(location: str | os.PathLike[str]) -> str:
    """An absolute path or a gs:// URI, without a trailing slash."""
    text = os.fspath(location)
    if not text or "\0" in text:
        raise UsageError(f"{text!r} is not a path. Give a local path or a gs:// URI.")
    # One slash is enough: pathlib turns gs://bucket into gs:/bucket.
    if not (match := re.match(r"([A-Za-z][A-Za-z0-9+.-]+):/+", text)):
        return os.path.abspath(os.path.expanduser(text))
    scheme, rest = match[1].lower(), text[match.end() :]
    if scheme == "file":
        return os.path.abspath("/" + rest)
    if scheme != "gs":
        raise UsageError(
            f"{text}: {scheme}:// is not supported. Use gs://, or mount the storage as a volume "
            "(--pvc on a cluster) and give its path."
        )
    if not re.fullmatch(r"[a-z0-9]([a-z0-9._-]*[a-z0-9])?", rest.partition("/")[0]):
        raise UsageError(f"{text}: a gs:// URI starts with a bucket's name, as in gs://my-bucket/latents.")
    return "gs://" + rest.rstrip("/")


def basename(uri: str) -> str:
    return uri.rpartition("/")[2]


def parent(uri: str) -> str:
    return uri.rpartition("/")[0]


def require_folder(uri: str) -> None:
    """Refuse a local path that is not a folder. In a bucket, that shows as an empty listing."""
    if not is_remote(uri) and not os.path.isdir(uri):
        problem = "is a file, but a folder is needed" if os.path.exists(uri) else "no such file or folder"
        raise UsageError(f"{uri}: {problem}. Check the path.")


def open_entry(entry: Entry) -> Source:
    """A small file in memory, or a large one for ranged reads."""
    store = at(entry.uri)
    return MemorySource(entry.uri, store.fetch(entry)) if entry.size <= WHOLE_FILE_BYTES else store.open(entry)


def open_each(entries: Sequence[Entry]) -> Iterator[tuple[Entry, Callable[[], Source]]]:
    """Each entry in order, with a function that opens it. Small objects are downloaded ahead, many at once."""
    if not any(is_remote(entry.uri) for entry in entries):
        return _in_batches(entries)
    at("gs://")  # Connect once, before the threads race to.
    return ahead(open_entry, entries, lambda entry: min(entry.size, WHOLE_FILE_BYTES) / _READ_AHEAD_BYTES)


def _in_batches(entries: Sequence[Entry]) -> Iterator[tuple[Entry, Callable[[], Source]]]:
    """Reading a few small files in a row keeps the kernel and the interpreter from evicting each other's caches."""
    for first in range(0, len(entries), _BATCH_FILES):
        yield from [(entry, _opener(entry)) for entry in entries[first : first + _BATCH_FILES]]


def _opener(entry: Entry) -> Callable[[], Source]:
    if entry.size <= _BATCHED_BYTES:
        try:
            return partial(MemorySource, entry.uri, _LOCAL.fetch(entry))
        except (TensormillError, OSError):
            pass  # The caller meets it again, in its turn.
    return partial(open_entry, entry)


def ahead(
    function: Callable[[T], R], items: Iterable[T], share: Callable[[T], float]
) -> Iterator[tuple[T, Callable[[], R]]]:
    """Each item in order, with a function that returns its result or raises its error.

    Threads work ahead of the caller on as many items as have shares that add up to 1.
    """
    waiting: deque[tuple[T, Future[R]]] = deque()
    held = 0.0
    pool = ThreadPoolExecutor(IN_FLIGHT)
    try:
        for item in items:
            waiting.append((item, pool.submit(function, item)))
            held += share(item)
            while waiting and (held > 1 or len(waiting) > 2 * IN_FLIGHT):
                first, future = waiting.popleft()
                held -= share(first)
                wait([future])
                yield first, future.result
        while waiting:
            first, future = waiting.popleft()
            wait([future])
            yield first, future.result
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def spool(uri: str, chunks: Iterable[bytes | memoryview]) -> FileSource:
    """Bytes in a scratch file that vanishes with the source. `uri` is the name that errors give."""
    with tempfile.TemporaryFile(prefix="tensormill-") as file:
        file.writelines(chunks)
        file.flush()
        return FileSource(uri, os.dup(file.fileno()))
