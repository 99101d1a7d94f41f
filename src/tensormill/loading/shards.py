"""Finds the bytes of a pack's samples: in mapped shards, in the cache's copies, or in the bucket."""

import ctypes
import mmap
import os
import weakref
from collections.abc import Sequence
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

_MOST_OPEN = 8192
"""Linux allows a process 65,530 maps, and a mixture has several packs."""
_WORTH_A_NOTE = 16 << 20
"""A smaller shard is checked sooner than a note of that check is written."""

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


class Shards:
    def __init__(self, pack: packed.Pack, cache: ShardCache) -> None:
        self._pack, self._cache = pack, cache
        self._firsts = np.cumsum([0, *pack.rows])
        # All are pinned now, so that packing again during training is an error and never a mix of old and new.
        self._entries, self._checksums = pack.shard_entries(), pack.checksums()
        self._arrays, self._content = pack.shards(), pack.manifest.content_hash()
        self._open: dict[int, _OpenShard] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_open": {}}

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
        if shard is None:
            if len(self._open) >= _MOST_OPEN:
                self._open.popitem()
            shard = self._open[number] = self._open_shard(number)
        return shard

    def _open_shard(self, number: int, distrust: bool = False) -> _OpenShard:
        entry, digest = self._entries[number], self._pack.shard_digest(number)
        if storage.is_path(entry.uri):
            source = LocalStore().open(entry)
            if self._checksums is None and entry.size < _WORTH_A_NOTE:
                written.check_digest(entry, digest)
            elif self._checksums is None:
                self._cache.check_once(entry, digest)
            return _OpenShard(mapped(source), self._starts(number, entry, source))
        try:
            copy = self._cache.open(entry, digest, f"{self._content}/{packed.shard_name(number)}", distrust=distrust)
        except OSError as error:
            warn_of_no_copy(self._cache.folder, error.strerror)
        else:
            if copy:
                return _OpenShard(mapped(copy), self._starts(number, entry, copy))
            warn_of_no_copy(self._cache.folder, "the shards in use do not all fit in cache_limit")
        if self._checksums is None:
            written.check_digest(entry, digest)
        remote = storage.at(entry.uri).open(entry)
        return _OpenShard(remote, self._starts(number, entry, remote))

    def _starts(self, number: int, entry: Entry, source: Source) -> Sequence[int]:
        """This also checks the shard's header."""
        described = self._arrays.get(entry.uri)
        stored = described.open(entry, source) if described else npy.read(source)
        sizes = self._pack.sizes_of(np.arange(self._firsts[number], self._firsts[number + 1]))
        if not isinstance(stored, Tensor) or stored.nbytes != sizes.sum():
            reason = "it does not hold the samples that its manifest lists. Copy or pack it again."
            raise BadFileError(entry.uri, reason, "wrong-shape")
        return np.cumsum(np.concatenate([[source.size - stored.nbytes], sizes])).data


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
