"""Finds the bytes of a pack's samples: in mapped shards, in the cache's copies, or in the bucket."""

import ctypes
import functools
import mmap
import os
import queue
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple

import numpy as np

from tensormill import storage
from tensormill.dataset import written
from tensormill.dataset.layouts import packed
from tensormill.errors import BadFileError
from tensormill.formats import npy
from tensormill.formats.dtypes import Array
from tensormill.formats.tensor import Tensor
from tensormill.loading.cache import ShardCache, warn_of_no_copy
from tensormill.storage import Entry, FileSource, LocalStore, Source
from tensormill.storage.bucket import BucketStore

_MOST_OPEN = 8192
"""Linux allows a process 65,530 maps, and a mixture has several packs."""
_WORTH_A_NOTE = 16 << 20
"""A smaller shard is checked sooner than a note of that check is written."""
_DOWNLOADS = 8
"""At once, in each process. Processes that want the same shard share one download."""
_PATIENCE_SECONDS = 1.0
"""For a slower process to let go of a shard, when the cache is full."""
_NO_ROOM = "the shards in use do not all fit in cache_limit"

Stored = tuple[memoryview, int | None]
"""A sample's bytes, and the checksum that they must have. None if the whole shard was checked instead."""
_libc = ctypes.CDLL(None, use_errno=True)
_libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_int64]
_libc.mmap.restype = ctypes.c_ssize_t
_libc.munmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t]


class _OpenShard(NamedTuple):
    content: memoryview | Source
    """The mapped file, or else the object in its bucket."""
    starts: Sequence[int]
    """Where each sample starts in the file, and where the last one ends."""

    def sample(self, row: int) -> memoryview:
        start, stop = self.starts[row], self.starts[row + 1]
        if isinstance(self.content, memoryview):
            return self.content[start:stop]
        return self.content.read(start, stop - start)


_Copying = Future[_OpenShard | None]


class Shards:
    def __init__(self, pack: packed.Pack, cache: ShardCache) -> None:
        self._pack, self._cache = pack, cache
        self._firsts = np.cumsum([0, *pack.rows])
        # All are pinned now, so that packing again during training is an error and never a mix of old and new.
        self._entries, self._checksums = pack.shard_entries(), pack.checksums()
        self._arrays = pack.shards()
        self._open: dict[int, _OpenShard] = {}
        self.cache_limit = cache.limit
        self.cached_sizes = [0 if storage.is_path(entry.uri) else entry.size for entry in self._entries]
        """The room that each shard takes in the cache. A local one takes none."""
        self._held: dict[int, _Copying] | None = None
        """The copies that an order with a window has asked for. Without one, each shard is copied when first read."""
        self._crowded_out: set[int] = set()
        self._process = os.getpid()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_open": {}, "_held": None}

    def keep_only(self, numbers: set[int]) -> None:
        """Let go of the other shards' copies, so that the cache may evict them."""
        if not any(self.cached_sizes[:1]):
            return
        held = self._own_copies() or {}
        for number in held.keys() - numbers:
            held.pop(number).cancel()
        self._held, self._open = held, {number: self._open[number] for number in self._open.keys() & numbers}
        self._crowded_out &= numbers

    def fetch(self, number: int) -> None:
        """Begin to copy a shard, and hold it. If that failed last time, try again."""
        if self._held is not None and not self.holds(number):
            self._held[number] = _copier(os.getpid()).submit(functools.partial(self._copy, number))

    def holds(self, number: int) -> bool:
        """Whether `fetch` has given this process a copy of a shard, or may be about to."""
        copying = (self._own_copies() or {}).get(number)
        if copying is None:
            return False
        return number in self._open or not copying.done() or (not copying.exception() and bool(copying.result()))

    def _own_copies(self) -> dict[int, _Copying] | None:
        if self._process != os.getpid():  # A fork has none of the threads that were copying.
            self._process, self._held = os.getpid(), None
        return self._held

    def locate(self, indices: Array) -> list[Stored]:
        """The caller checks each sample just after copying it, when it is in the CPU's cache."""
        holders = self._firsts.searchsorted(indices, side="right") - 1
        numbers, rows = holders.tolist(), (indices - self._firsts[holders]).tolist()
        opened = {number: self._shard(number) for number in set(numbers)}
        shards = map(opened.__getitem__, numbers)
        if all(isinstance(shard.content, memoryview) for shard in opened.values()):
            samples = list(map(_OpenShard.sample, shards, rows))
        else:
            reading = storage.ahead(
                lambda place: place[0].sample(place[1]), zip(shards, rows, strict=True), lambda _: 0
            )
            samples = [get() for _, get in reading]
        checksums = [None] * len(rows) if self._checksums is None else self._checksums[indices].tolist()
        return list(zip(samples, checksums, strict=True))

    def renew(self, index: int) -> None:
        """Replace the cache's copy of a sample's shard, if that copy is damaged."""
        number = self._number(index)
        if not storage.is_path(self._entries[number].uri):
            self._open[number] = self._open_shard(number, distrust=True)

    def damaged(self, index: int) -> BadFileError:
        reason = (
            f"sample {index:,} does not have the checksum that it was packed with. "
            "The shard was damaged or overwritten: copy or pack it again."
        )
        return BadFileError(self._entries[self._number(index)].uri, reason, "bad-crc")

    def _number(self, index: int) -> int:
        return int(self._firsts.searchsorted(index, side="right")) - 1

    def _shard(self, number: int) -> _OpenShard:
        shard = self._open.get(number)
        if shard is not None:
            return shard
        held = self._own_copies()
        if held is None:
            shard = self._open_shard(number)
        elif number not in held:
            return self._copy(number, download=False) or self._in_bucket(number)
        elif not (shard := held[number].result() or self._copy_when_there_is_room(number)):
            return self._in_bucket(number)
        if len(self._open) >= _MOST_OPEN:
            self._open.popitem()
        self._open[number] = shard
        return shard

    def _copy_when_there_is_room(self, number: int) -> _OpenShard | None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while number not in self._crowded_out:
            time.sleep(0.005)
            is_late = time.monotonic() > deadline
            if shard := self._copy(number, warn=is_late):
                return shard
            if is_late:
                self._crowded_out.add(number)
        return None

    def _open_shard(self, number: int, distrust: bool = False) -> _OpenShard:
        entry, digest = self._entries[number], self._pack.shard_digest(number)
        if storage.is_path(entry.uri):
            source = LocalStore().open(entry)
            if self._checksums is None and entry.size < _WORTH_A_NOTE:
                written.check_digest(entry, digest)
            elif self._checksums is None:
                self._cache.check_once(entry, digest)
            return _OpenShard(mapped(source), self._starts(number, entry, source))
        return self._copy(number, distrust=distrust, warn=True) or self._in_bucket(number)

    def _copy(
        self, number: int, *, distrust: bool = False, download: bool = True, warn: bool = False
    ) -> _OpenShard | None:
        """The shard in the cache, or None if it is not there and cannot be put there."""
        entry, digest = self._entries[number], self._pack.shard_digest(number)
        name, reason = self._pack.shard_key(number), _NO_ROOM
        try:
            copy = self._cache.open(entry, digest, name, distrust=distrust, download=download)
        except OSError as error:
            copy, reason = None, error.strerror or reason
        if copy:
            return _OpenShard(mapped(copy), self._starts(number, entry, copy))
        if warn:
            warn_of_no_copy(
                self._cache.folder, f"{reason}. With `tensormill mix --window`, fewer shards are needed at once"
            )
        return None

    def _in_bucket(self, number: int) -> _OpenShard:
        entry, digest = self._entries[number], self._pack.shard_digest(number)
        store = storage.at(entry.uri)
        if self._checksums is None:
            written.check_digest(entry, digest)
        elif isinstance(store, BucketStore) and entry.size == digest.size:  # It is not stored gzipped.
            return _OpenShard(_Ranges(store, entry), self._offsets(number, entry.size))
        remote = store.open(entry)
        return _OpenShard(remote, self._starts(number, entry, remote))

    def _starts(self, number: int, entry: Entry, source: Source) -> Sequence[int]:
        """This also checks the shard's header."""
        described = self._arrays.get(entry.uri)
        stored = described.open(entry, source) if described else npy.read(source)
        starts = self._offsets(number, source.size)
        if not isinstance(stored, Tensor) or stored.nbytes != source.size - starts[0]:
            reason = "it does not hold the samples that its manifest lists. Copy or pack it again."
            raise BadFileError(entry.uri, reason, "wrong-shape")
        return starts

    def _offsets(self, number: int, file_size: int) -> Sequence[int]:
        sizes = self._pack.sizes_of(np.arange(self._firsts[number], self._firsts[number + 1]))
        return np.cumsum(np.concatenate([[file_size - sizes.sum()], sizes])).data


class _Ranges(Source):
    """An object of which only the bytes that are asked for are downloaded."""

    def __init__(self, store: BucketStore, entry: Entry) -> None:
        super().__init__(entry.uri, entry.size)
        self._store, self._entry = store, entry

    def _read(self, offset: int, size: int) -> memoryview:
        return memoryview(self._store.download(self._entry, offset, size).data if size else b"")


class _Copier:
    """Threads that copy shards in the order of asking. Unlike an executor's, they never keep a process from ending."""

    def __init__(self) -> None:
        self._asked: queue.SimpleQueue[tuple[_Copying, Callable[[], _OpenShard | None]]] = queue.SimpleQueue()
        for _ in range(_DOWNLOADS):
            threading.Thread(target=self._serve, daemon=True).start()

    def submit(self, copy: Callable[[], _OpenShard | None]) -> _Copying:
        copying: _Copying = Future()
        self._asked.put((copying, copy))
        return copying

    def _serve(self) -> None:
        while True:
            self._run(*self._asked.get())  # A variable here would hold the last copy for as long as the thread waits.

    @staticmethod
    def _run(copying: _Copying, copy: Callable[[], _OpenShard | None]) -> None:
        if copying.set_running_or_notify_cancel():
            try:
                copying.set_result(copy())
            except Exception as error:
                copying.set_exception(error)


@functools.cache
def _copier(process: int) -> _Copier:
    """One for each process, since a fork inherits no threads."""
    return _Copier()


def mapped(source: FileSource) -> memoryview:
    """A file's bytes, read from disk only as they are used. The map ends with the last view of it.

    It keeps no file descriptor. Before Python 3.13, each `mmap.mmap` holds one for as long as it lives.
    """
    address = _libc.mmap(None, source.size, mmap.PROT_READ, mmap.MAP_SHARED, source.descriptor, 0)
    if address == -1:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number), source.uri)
    pages = (ctypes.c_ubyte * source.size).from_address(address)
    unmap = weakref.finalize(pages, _libc.munmap, address, source.size)
    unmap.atexit = False  # A loader's thread may still be reading then.
    return memoryview(pages).cast("B").toreadonly()
