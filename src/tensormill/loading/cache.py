"""Local copies of objects, each downloaded once on a machine however many processes ask."""

import fcntl
import hashlib
import os

from tensormill import storage
from tensormill.errors import BadFileError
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
        if copy and lock.read() == str(copy[1:]):
            return copy
        if copy is None or local.digest(path) != digest:
            with local.writing(path) as partial:
                with partial.open("wb") as file:
                    file.writelines(storage.at(entry.uri).open(entry).chunks())
                if local.digest(str(partial)) != digest:
                    raise BadFileError(
                        entry.uri, "its checksum is not the one in the manifest. Pack it again.", "bad-crc"
                    )
        status = os.stat(path)
        copy = Entry(path, status.st_size, status.st_mtime_ns)
        lock.truncate(0)
        lock.write(str(copy[1:]))
        return copy


def small_copy(entry: Entry, folder: str) -> bytes:
    """A small object's bytes, kept under its name and generation."""
    name = hashlib.sha256(repr(entry).encode()).hexdigest()
    path = f"{folder}/objects/{name[:2]}/{name}"
    data = storage.at(path).read(path)
    if data is None or len(data) != entry.size:
        data = storage.at(entry.uri).fetch(entry)
        with storage.at(path).writing(path, flush=False) as partial:
            partial.write_bytes(data)
    return data
