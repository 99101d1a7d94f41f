"""Local folders and mounted volumes, mounted buckets among them."""

import errno
import itertools
import os
import shutil
import stat
import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

from tensormill.errors import UsageError, changed
from tensormill.storage.scratch import scratch_file, using_scratch
from tensormill.storage.store import CHUNK_BYTES, Digest, Entry, FileSource, Store, check_version, is_clutter

ABSENT = {errno.ENOENT, errno.ENOTDIR, errno.ELOOP}
"""The errors that mean "no such file". os.path.isfile and its like also take an outage for that."""
_NO_HARD_LINKS = {errno.EPERM, errno.EXDEV, errno.ENOTSUP, errno.ENOSYS, errno.EMLINK, errno.EACCES}
_READABLE_BY_ALL = stat.S_IRUSR | stat.S_IRGRP | stat.S_IROTH
MOUNTS = Path("/proc/self/mountinfo")
_FUSE_DISKS = {"fuseblk", "fuse.ceph-fuse", "fuse.fuse-overlayfs", "fuse.glusterfs", "fuse.juicefs", "fuse.mergerfs"}
"""These change a part of a file as a disk does."""


class LocalStore(Store):
    is_filesystem = True
    high_latency = False

    def __init__(self) -> None:
        self._renaming_devices: set[int] = set()

    def stat(self, uri: str) -> Entry | None:
        try:
            status = os.stat(uri)
        except OSError as error:
            if error.errno not in ABSENT:
                raise
            return Entry(uri, 0, 0, "broken-link") if os.path.islink(uri) else None
        if not stat.S_ISREG(status.st_mode):
            return None
        if status.st_mode & _READABLE_BY_ALL == _READABLE_BY_ALL or _may_read(uri, status):
            return Entry(uri, status.st_size, status.st_mtime_ns, None, status.st_ctime_ns)
        return Entry(uri, status.st_size, status.st_mtime_ns, "denied-file", status.st_ctime_ns)

    def children(self, uri: str) -> tuple[list[Entry], list[str]]:
        names = _names(uri)
        files = (self._listed(os.path.join(uri, name)) for name in names if not name.endswith("/"))
        return [entry for entry in files if entry], sorted(name[:-1] for name in names if name.endswith("/"))

    def denies_listing(self, uri: str) -> bool:
        try:
            os.scandir(os.path.join(uri, ".")).close()
        except OSError as error:
            return isinstance(error, PermissionError)
        return False

    def walk(self, uri: str, also: str | None = None, most: int | None = None) -> Iterator[Entry]:
        return itertools.islice(self._walk(uri.rstrip("/") + "/", also, frozenset()), most)

    def _walk(self, folder: str, also: str | None, above: frozenset[str]) -> Iterator[Entry]:
        real = os.path.realpath(folder)
        if real in above:  # A link back to a parent.
            return
        try:
            names = _names(folder)
        except PermissionError:
            yield Entry(folder[:-1], 0, 0, "denied-folder")
            return
        for name in names:
            if name.endswith("/"):
                if name[:-1] == also or not is_clutter(name[:-1], folder=True):
                    yield from self._walk(folder + name, also, above | {real})
            elif not is_clutter(name, folder=False):
                entry = self._listed(folder + name)
                if entry:
                    yield entry

    def _listed(self, path: str) -> Entry | None:
        try:
            return self.stat(path)
        except PermissionError:  # A link into a folder that may not be entered.
            return Entry(path, 0, 0, "denied-folder")

    def last_written(self, uri: str) -> float | None:
        if os.path.isdir(uri):
            paths = [os.path.join(folder, name) for folder, _, names in os.walk(uri) for name in names]
        else:
            paths = [uri]
        times = []
        for path in paths:
            with suppress(FileNotFoundError, NotADirectoryError):
                times.append(os.stat(path).st_mtime)
        return max(times, default=None)

    def writes_in_place(self, uri: str) -> bool:
        return not is_mounted_bucket(uri)

    def open(self, entry: Entry) -> FileSource:
        source = FileSource(entry.uri, _open(entry), entry)
        source.check()
        return source

    def fetch(self, entry: Entry) -> bytes:
        descriptor = _open(entry)
        try:
            data = os.read(descriptor, entry.size)
            while len(data) < entry.size and (more := os.read(descriptor, entry.size - len(data))):
                data += more
            check_version(descriptor, entry)
        finally:
            os.close(descriptor)
        return data

    def read(self, uri: str) -> bytes | None:
        try:
            return Path(uri).read_bytes()
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return None

    def digest(self, uri: str) -> Digest | None:
        entry = self.stat(uri)
        if entry is None or entry.fault == "broken-link":
            return None
        return Digest.of(FileSource(uri, os.open(uri, os.O_RDONLY)).chunks())

    @contextmanager
    def writing(self, uri: str, *, only_if_absent: bool = False, flush: bool = True) -> Iterator[Path]:
        if self.writes_in_place(os.path.dirname(uri)):
            with self._creating(uri, only_if_absent, flush) as file:
                yield Path(file.name)
            return
        # Writers reopen their files and seek back to a header. A mounted bucket gets only the finished file.
        self._require_rename(uri)
        with scratch_file() as scratch:
            with using_scratch():
                yield scratch
            with self._creating(uri, only_if_absent, flush) as file, scratch.open("rb") as finished:
                shutil.copyfileobj(finished, file, CHUNK_BYTES)

    @contextmanager
    def _creating(self, uri: str, only_if_absent: bool = False, flush: bool = True) -> Iterator[BinaryIO]:
        """A new file that takes the name `uri` when the block ends without an error."""
        path = _temporary_beside(uri)
        try:
            _make_parents(uri)
            with open(path, "xb") as file:
                as_it_grows = flush and self.writes_in_place(path)
                with flushing(file.fileno()) if as_it_grows else nullcontext():
                    yield file
                    file.flush()
                if flush and not as_it_grows:
                    os.fsync(file.fileno())
            if not only_if_absent:
                _rename(path, uri)
            else:
                with suppress(FileExistsError):
                    if not _link(path, uri) and not self.stat(uri):
                        _rename(path, uri)
            if flush:
                _flush(os.path.dirname(uri))
        except OSError as error:
            if error.filename in (None, path) and error.errno:
                error.filename = uri
            raise
        finally:
            _discard(path)

    def _require_rename(self, uri: str) -> None:
        """Try a rename once on each mount, so that one without it is refused before the work."""
        _make_parents(uri)
        device = os.stat(os.path.dirname(uri)).st_dev
        if device not in self._renaming_devices:
            probe = _temporary_beside(uri)
            with self._creating(probe, flush=False):
                pass
            _discard(probe)
            self._renaming_devices.add(device)

    def copy(self, source: str, target: str) -> None:
        path = _temporary_beside(source)
        try:
            _make_parents(target)
            if not _link(source, path):
                shutil.copyfile(source, path)
            _flush(path)
            _rename(path, target)
            _flush(os.path.dirname(target))
        finally:
            _discard(path)

    def compose(self, sources: Sequence[str], target: str) -> None:
        with self._creating(target) as joined:
            for source in sources:
                with open(source, "rb") as part:
                    shutil.copyfileobj(part, joined, CHUNK_BYTES)

    def delete(self, uri: str) -> None:
        with suppress(FileNotFoundError, NotADirectoryError):
            os.unlink(uri)

    def delete_tree(self, uri: str) -> None:
        shutil.rmtree(uri, ignore_errors=True)  # A late worker may be writing there; it cleans up after itself.

    def prune(self, uri: str) -> None:
        with suppress(OSError):
            os.rmdir(uri)


def _names(folder: str) -> list[str]:
    """A folder's names in a bucket's order, with a slash after each subfolder."""
    try:
        # Through ".", a folder that may be listed but not entered is refused too.
        with os.scandir(os.path.join(folder, ".")) as items:
            return sorted(item.name + "/" if _is_folder(item) else item.name for item in items)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        error.filename = folder
        raise


def _is_folder(item: os.DirEntry[str]) -> bool:
    return os.path.isdir(item.path) if item.is_symlink() else item.is_dir()


def _may_read(path: str, status: os.stat_result) -> bool:
    if status.st_mode & stat.S_IRUSR and status.st_uid == os.geteuid():
        return True
    try:
        os.close(os.open(path, os.O_RDONLY))
    except PermissionError:
        return False
    except FileNotFoundError:
        pass  # Reading it will say that it vanished.
    return True


def _open(entry: Entry) -> int:
    """A denial that the listing did not show stays an OSError. As a bad file, it would be kept as a result."""
    if entry.fault:
        raise entry.error()
    try:
        return os.open(entry.uri, os.O_RDONLY)
    except FileNotFoundError:
        raise changed(entry.uri) from None


def _temporary_beside(path: str) -> str:
    return os.path.join(os.path.dirname(path), f".tensormill-{uuid.uuid4().hex}.tmp")


def _make_parents(path: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)


def _rename(source: str, target: str) -> None:
    try:
        os.replace(source, target)
    except OSError as error:
        if error.errno not in (errno.ENOSYS, errno.ENOTSUP):
            raise
        raise UsageError(
            f"{os.path.dirname(target)}: this file system cannot rename files, so it cannot hold tensormill's outputs. "
            "If it is a mounted S3 bucket, as with Mountpoint, give the s3:// URI instead."
        ) from None


def _discard(temporary: str) -> None:
    with suppress(OSError):  # A mount may forbid deleting too, and the first error says more.
        os.unlink(temporary)


def _link(source: str, target: str) -> bool:
    """Make a hard link, or say that this file system has none."""
    try:
        os.link(source, target)
    except OSError as error:
        if error.errno not in _NO_HARD_LINKS:
            raise
        return False
    return True


def _flush(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Some network mounts cannot flush a folder.
            raise
    finally:
        os.close(descriptor)


@contextmanager
def flushing(descriptor: int) -> Iterator[None]:
    """Flush a file while it is being written, so that the disk and the CPU work at the same time."""
    finished = threading.Event()
    failures: list[OSError] = []

    def keep_flushing() -> None:
        try:
            while not finished.wait(0.05):
                os.fsync(descriptor)
        except OSError as error:  # The kernel reports a write error only once.
            failures.append(error)

    thread = threading.Thread(target=keep_flushing, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
    if failures:
        raise failures[0]
    os.fsync(descriptor)


def is_mounted_bucket(path: str) -> bool:
    """Whether each flush of a file at this path may upload all of it again, as with gcsfuse, s3fs and rclone.

    Several of those give their type only as "fuse", so every FUSE mount counts that is not known to be like a disk.
    """
    while True:
        try:
            return _is_bucket(os.stat(path).st_dev, MOUNTS)
        except (FileNotFoundError, NotADirectoryError):
            path = os.path.dirname(os.path.abspath(path))


@cache
def _is_bucket(device: int, mounts: Path) -> bool:
    if not mounts.exists():  # Only Linux has it.
        return False
    number = f"{os.major(device)}:{os.minor(device)}"
    for line in mounts.read_text(errors="replace").splitlines():
        fields = line.split()
        if fields[2] == number:
            kind = fields[fields.index("-") + 1]
            return kind.startswith("fuse") and kind not in _FUSE_DISKS
    return False
