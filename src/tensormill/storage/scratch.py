"""Scratch space, in the temporary folder."""

import errno
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tensormill.errors import TransientError
from tensormill.storage.store import FileSource


@contextmanager
def using_scratch() -> Iterator[None]:
    """Blame the temporary folder for a lack of room, in a block that writes nowhere else."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise TransientError(
            f"{tempfile.gettempdir()}: the temporary folder has no room ({error.strerror}). Finished work is kept: "
            "free some space there or set TMPDIR, and run again."
        ) from error


@contextmanager
def scratch_file() -> Iterator[Path]:
    """An empty file that lasts as long as the block."""
    with using_scratch():
        folder = tempfile.TemporaryDirectory(prefix="tensormill-")
        path = Path(folder.name, "output")
        path.touch()
    with folder:
        yield path


def spool(uri: str, chunks: Iterable[bytes | memoryview]) -> FileSource:
    """Bytes in a scratch file that vanishes with the source. `uri` is the name that errors give."""
    with using_scratch(), tempfile.TemporaryFile(prefix="tensormill-") as file:
        file.writelines(chunks)
        file.flush()
        return FileSource(uri, os.dup(file.fileno()))
