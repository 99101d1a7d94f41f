"""Local copies of objects, each downloaded once on a machine however many processes ask."""

import errno
import fcntl
import hashlib
import os
import shutil
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from tensormill import storage
from tensormill.dataset import written
from tensormill.errors import changed
from tensormill.storage import Digest, Entry, FileSource, LocalStore

_UNFINISHED = ".part"
_COPIES = "[0-9a-f]" * 24 + "/shard_*.npy"
"""What may be evicted. The user's own files in the folder never match."""
_SPARED = 0.1
"""Of the disk space that the cache could take."""


def default_folder() -> str:
    return os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "tensormill")


class ShardCache:
    """Copies of shards, as CONTENT_HASH/SHARD_NAME, in no more than `limit` bytes.

    Three kinds of lock keep processes apart, and the system releases them all when a process dies:

    - SHARD.lock is held while a copy is checked, downloaded or evicted. Its text notes the version that was checked,
      and its time is that of the last use.
    - room.lock is held while the bytes are counted. A download has its full size before that lock is released.
    - A copy that is in use holds a shared lock on itself, which lasts as long as any map of it.
    """

    def __init__(self, folder: str, limit: int | None = None) -> None:
        self.folder, self.limit = folder, limit

    def shrink(self) -> None:
        """Evict copies until the limit holds. The folder may have been filled under a higher one, or none."""
        if self.limit is not None and os.path.isdir(self.folder):
            # In a folder that cannot be changed, `open` fails too, and its caller says so.
            with suppress(OSError), _locked(f"{self.folder}/room.lock"):
                self._make_room(0)

    def open(
        self, entry: Entry, digest: Digest, name: str, *, distrust: bool = False, download: bool = True
    ) -> FileSource | None:
        """A copy with this digest, or None if the limit leaves no room. A disk that cannot take it raises OSError.

        With `distrust`, an earlier check does not count. Without `download`, a missing copy gives None too.
        """
        path, local = f"{self.folder}/{name}", LocalStore()
        if not download and not os.path.exists(path):
            return None
        with _locked(f"{path}.lock") as lock:
            copy = local.stat(path)
            was_checked = copy is not None and not distrust and lock.read() == _note(copy)
            if not was_checked and local.digest(path) != digest:
                local.delete(path)
                if not download or not self._download(entry, digest, path):
                    return None
            copy = local.stat(path)
            if copy is None:
                raise changed(path)
            lock.truncate(0)
            lock.write(_note(copy))
            source = local.open(copy)
            fcntl.flock(source.descriptor, fcntl.LOCK_SH)
            return source

    def _download(self, entry: Entry, digest: Digest, path: str) -> bool:
        partial = Path(path + _UNFINISHED)
        try:
            with _locked(f"{self.folder}/room.lock"):
                partial.unlink(missing_ok=True)
                if not self._make_room(digest.size):
                    if shutil.disk_usage(self.folder).free < digest.size:
                        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
                    return False
                partial.touch()
                os.truncate(partial, digest.size)
            with partial.open("r+b") as file, storage.flushing(file.fileno()):
                file.writelines(storage.open_entry(entry).chunks())
                file.flush()
            if LocalStore().digest(str(partial)) != digest:
                raise written.wrong_checksum(entry.uri)
            with _locked(f"{self.folder}/room.lock"):  # Or a count could miss it under both names.
                partial.replace(path)
            return True
        finally:
            partial.unlink(missing_ok=True)

    def _make_room(self, size: int) -> bool:
        """Evict copies that nobody uses, longest unused first, until `size` more bytes fit.

        Copies that nobody uses also give way before the cache takes the last of the disk, which checkpoints need.
        """
        disk = shutil.disk_usage(self.folder)
        if self.limit is None and disk.free - size >= disk.total * _SPARED:
            return True
        copies = []
        for path in [*Path(self.folder).glob(_COPIES), *Path(self.folder).glob(_COPIES + _UNFINISHED)]:
            with suppress(FileNotFoundError):
                last_used = _lock_of(path) if _lock_of(path).exists() else path
                copies.append((last_used.stat().st_mtime_ns, path.stat().st_size, path))
        used = sum(copy_size for _, copy_size, _ in copies)
        available = used + disk.free
        most = available if self.limit is None else min(available, self.limit)
        needed = size if size <= most else 0  # What can never fit is no reason to empty the cache.
        for _, copy_size, path in sorted(copies):
            if used + needed <= min(most, available * (1 - _SPARED)):
                break
            if _evict(path):
                used -= copy_size
        return used + size <= most

    def check_once(self, entry: Entry, digest: Digest) -> None:
        """Read a whole local file against its digest, unless a process has done so since the file last changed."""
        status = os.stat(entry.uri)
        note = str((digest, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
        name = hashlib.sha256(os.fsencode(entry.uri)).hexdigest()
        try:
            with _locked(f"{self.folder}/checked/{name}") as lock:
                if lock.read() != note:
                    written.check_digest(entry, digest)
                    lock.truncate(0)
                    lock.write(note)
        except OSError:  # A home folder that cannot be written costs only time.
            written.check_digest(entry, digest)


def _evict(path: Path) -> bool:
    """Delete a copy unless it is in use, or is being downloaded."""
    try:
        with _locked(str(_lock_of(path)), wait=False), path.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            path.unlink()
    except (BlockingIOError, PermissionError):
        return False
    except FileNotFoundError:
        pass
    return True


def _lock_of(path: Path) -> Path:
    return path.with_name(f"{path.name.removesuffix(_UNFINISHED)}.lock")


@contextmanager
def _locked(path: str, wait: bool = True) -> Iterator[TextIO]:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "a+") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        try:
            lock.seek(0)
            yield lock
            lock.flush()
        finally:
            fcntl.flock(lock, fcntl.LOCK_UN)  # Closing would not release it if another thread has forked meanwhile.


def _note(copy: Entry) -> str:
    return str((copy.size, copy.version))


class SmallCopies:
    """Small objects, each kept in a folder under its name and version, for as long as the disk has room."""

    def __init__(self, entries: Iterable[Entry], folder: str) -> None:
        self._entries, self._folder = {entry.uri: entry for entry in entries}, folder

    def read(self, uri: str) -> bytes:
        entry = self._entries.get(uri)
        if entry is None:
            raise changed(uri)
        key = f"Entry(uri={uri!r}, size={entry.size}, version={entry.version!r})"  # Existing caches use this text.
        name = hashlib.sha256(key.encode()).hexdigest()
        path = f"{self._folder}/objects/{name[:2]}/{name}"
        with suppress(OSError):
            data = storage.at(path).read(path)
            if data is not None and len(data) == entry.size:
                return data
        data = storage.at(uri).fetch(entry)
        try:
            with storage.at(path).writing(path, flush=False) as partial:
                partial.write_bytes(data)
        except OSError as error:
            warn_of_no_copy(self._folder, error.strerror)
        return data


def warn_of_no_copy(folder: str, reason: str | None) -> None:
    warnings.warn(
        f"{folder}: {reason}. What is not in this cache is read from the bucket, which is slower.", stacklevel=1
    )
