"""An output that is one file, with no manifest. A hidden file beside it tells it from a user's own."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tensormill import storage
from tensormill.engine.publish import digest_of
from tensormill.errors import UsageError
from tensormill.storage import Digest


def check_replaceable(uri: str) -> None:
    store = storage.at(uri)
    if store.is_filesystem and Path(uri).is_dir():
        raise UsageError(f"{uri}: this is a folder, but the output must be a file.")
    found = store.digest(uri)
    if found is None or found.size == 0:
        return
    if not _is_recorded(uri, found):
        raise UsageError(f"{uri}: this file exists and is not as tensormill wrote it, so it will not be overwritten.")


def is_as_written(uri: str) -> bool:
    found = storage.at(uri).digest(uri) if storage.at(uri).stat(_record(uri)) else None
    return found is not None and _is_recorded(uri, found)


@contextmanager
def writing(uri: str) -> Iterator[Path]:
    store = storage.at(uri)
    with store.writing(uri) as path:
        yield path
        check_replaceable(uri)
        lines = [_line(digest_of(path))]
        if old := store.digest(uri):  # A kill may leave the old file or the new.
            lines.append(_line(old))
        store.write(_record(uri), b"".join(lines))


def _is_recorded(uri: str, digest: Digest) -> bool:
    recorded = storage.at(uri).read(_record(uri)) or b""
    return _line(digest) in recorded.splitlines(keepends=True)


def _record(uri: str) -> str:
    return f"{storage.parent(uri)}/.{storage.basename(uri)}.tensormill"


def _line(digest: Digest) -> bytes:
    return f"{digest.size} {digest.crc32c:08x}\n".encode()
