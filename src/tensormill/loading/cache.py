"""Local copies of objects, each downloaded once on a machine however many processes ask."""

import fcntl
import hashlib
import os
from collections.abc import Iterable

from tensormill import storage
from tensormill.datasets import written
from tensormill.errors import changed
from tensormill.storage import Digest, Entry


def default_folder() -> str:
    return os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "tensormill")


def checked_copy(entry: Entry, digest: Digest, path: str) -> Entry:
    """A copy at `path` with this digest. Its lock file notes the version that was checked, to spare the next check."""
    local = storage.at(path)
    os.makedirs(storage.parent(path), exist_ok=True)
    with open(f"{path}.lock", "a+") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        lock.seek(0)
        copy = local.stat(path)
        if copy and lock.read() == _note(copy):
            return copy
        if copy is None or local.digest(path) != digest:
            with local.writing(path) as partial:
                with partial.open("wb") as file:
                    file.writelines(storage.at(entry.uri).open(entry).chunks())
                if local.digest(str(partial)) != digest:
                    raise written.wrong_checksum(entry.uri)
        copy = local.stat(path)
        if copy is None:
            raise changed(path)
        lock.truncate(0)
        lock.write(_note(copy))
        return copy


def _note(copy: Entry) -> str:
    return str((copy.size, copy.version))


class SmallCopies:
    """Small objects, each kept in a folder under its name and version."""

    def __init__(self, entries: Iterable[Entry], folder: str) -> None:
        self._entries, self._folder = {entry.uri: entry for entry in entries}, folder

    def read(self, uri: str) -> bytes:
        entry = self._entries.get(uri)
        if entry is None:
            raise changed(uri)
        key = f"Entry(uri={uri!r}, size={entry.size}, version={entry.version!r})"  # Existing caches use this text.
        name = hashlib.sha256(key.encode()).hexdigest()
        path = f"{self._folder}/objects/{name[:2]}/{name}"
        data = storage.at(path).read(path)
        if data is None or len(data) != entry.size:
            data = storage.at(uri).fetch(entry)
            with storage.at(path).writing(path, flush=False) as partial:
                partial.write_bytes(data)
        return data
