"""Opening listed files: whole or in ranges, and ahead of their use."""

import os
import stat
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from tensormill.errors import TensormillError, UsageError
from tensormill.storage.local import ABSENT
from tensormill.storage.schemes import at, is_path, stores_of
from tensormill.storage.store import IN_FLIGHT, WHOLE_FILE_BYTES, Entry, MemorySource, Source, Store

T = TypeVar("T")
R = TypeVar("R")

_READ_AHEAD_BYTES = 128 << 20
_WORTH_A_THREAD = 512 << 10
_BATCH_FILES, _BATCHED_BYTES = 16, 128 << 10
_TABLES = (".parquet", ".arrow", ".arrows", ".feather", ".h5", ".hdf5")
_WHOLE_TABLE_BYTES = 1 << 20
"""Most of a larger file of these formats is often pictures, which nobody asked for."""


def require_folder(uri: str) -> None:
    """Refuse a path that is not a folder. In a bucket, that shows as an empty listing."""
    if not is_path(uri):
        return
    try:
        mode = os.stat(uri).st_mode
    except OSError as error:
        if error.errno not in ABSENT:
            raise
        raise UsageError(f"{uri}: no such file or folder. Check the path.") from None
    if not stat.S_ISDIR(mode):
        raise UsageError(f"{uri}: is a file, but a folder is needed. Check the path.")


def open_entry(entry: Entry) -> Source:
    """A small file in memory, or a large one for ranged reads."""
    store = at(entry.uri)
    return store.open_whole(entry) if entry.size <= _whole_file_bytes(entry) else store.open(entry)


def _whole_file_bytes(entry: Entry) -> int:
    return _WHOLE_TABLE_BYTES if entry.uri.lower().endswith(_TABLES) else WHOLE_FILE_BYTES


def open_each(entries: Sequence[Entry]) -> Iterator[tuple[Entry, Callable[[], Source]]]:
    """Each entry in order, with a function that opens it. Small objects are downloaded ahead, many at once."""
    stores = stores_of(entry.uri for entry in entries)  # This also connects once, before the threads race to.
    if len(stores) == 1 and not any(store.high_latency for store in stores):
        if sum(entry.size for entry in entries) < len(entries) * _WORTH_A_THREAD:
            return _in_batches(stores.pop(), entries)
        return ahead(open_entry, entries, _share_on_disk, threads=1)  # More would only take turns with the work.
    return ahead(open_entry, entries, lambda entry: min(entry.size, WHOLE_FILE_BYTES) / _READ_AHEAD_BYTES)


def _share_on_disk(entry: Entry) -> float:
    """The next file is read while this one is used. Of small ones, up to three are, which evens out delays."""
    return min(max(0.3, entry.size / (8 << 20)), 0.6)


def _in_batches(store: Store, entries: Sequence[Entry]) -> Iterator[tuple[Entry, Callable[[], Source]]]:
    """Reading a few small files in a row keeps the kernel and the interpreter from evicting each other's caches."""
    for first in range(0, len(entries), _BATCH_FILES):
        yield from [(entry, _opener(store, entry)) for entry in entries[first : first + _BATCH_FILES]]


def _opener(store: Store, entry: Entry) -> Callable[[], Source]:
    if entry.size <= _BATCHED_BYTES:
        try:
            return partial(MemorySource, entry.uri, store.fetch(entry))
        except (TensormillError, OSError):
            pass  # The caller meets it again, in its turn.
    return partial(open_entry, entry)


def ahead(
    function: Callable[[T], R], items: Iterable[T], share: Callable[[T], float], threads: int = IN_FLIGHT
) -> Iterator[tuple[T, Callable[[], R]]]:
    """Each item in order, with a function that returns its result or raises its error.

    Threads work ahead of the caller on as many items as have shares that add up to 1.
    """
    waiting: deque[tuple[T, Future[R]]] = deque()
    held = 0.0
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            waiting.append((item, pool.submit(function, item)))
            held += share(item)
            while waiting and (held > 1 or len(waiting) > 2 * IN_FLIGHT):
                first, future = waiting.popleft()
                held -= share(first)
                future.exception()  # Waits.
                yield first, future.result
        while waiting:
            first, future = waiting.popleft()
            future.exception()
            yield first, future.result
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
