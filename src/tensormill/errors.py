"""The errors that users see. Each carries the exit code of its kind."""

import errno
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

Code = Literal[
    "empty",
    "truncated",
    "lfs-pointer",
    "unreadable",
    "bad-crc",
    "limit",
    "newer",
    "missing-file",
    "missing-key",
    "ambiguous-key",
    "wrong-shape",
    "wrong-dtype",
    "non-finite",
    "wrong-label",
    "wrong-path",
    "bad-lengths",
    "bad-number",
    "bad-offsets",
    "unsafe-pickle",
    "unknown-document",
    "repeated-id",
    "id-too-large",
    "wrong-shard",
]
"""What can be wrong with a file. Validation has a title and a remedy for each."""

_NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.ENOMEM}
_OUTAGES = {
    errno.EIO,
    errno.ESTALE,
    errno.ETIMEDOUT,
    errno.EAGAIN,
    errno.ENOTCONN,
    errno.ECONNABORTED,
    errno.ECONNRESET,
    errno.ECONNREFUSED,
    errno.EHOSTDOWN,
    errno.EHOSTUNREACH,
    errno.ENETDOWN,
    errno.ENETUNREACH,
}
"""What disks, network mounts and FUSE mounts answer while they are down."""
_LISTED = 20


class TensormillError(Exception):
    """A failure whose message is written for the user."""

    exit_code = 1


class UsageError(TensormillError, ValueError):
    """The options are wrong."""

    exit_code = 2


class DataError(TensormillError, ValueError):
    """The input is wrong, and running the task again will not help."""

    exit_code = 65
    files: tuple[str, ...] = ()
    """The URIs of the files that it blames. An error about a whole folder has none."""


class TransientError(TensormillError):
    """A fault that a retry may cure."""

    exit_code = 75


class ChangedError(DataError):
    """A file is no longer the version that was listed."""


class BadFileError(DataError):
    """One file is wrong."""

    def __init__(self, file: str, reason: str = "", code: Code = "unreadable") -> None:
        # `reason` has a default because DataLoader rebuilds a worker's error from its text alone.
        super().__init__(file, reason, code)
        self.file, self.reason = file, reason
        self.files = (file,)
        self.code: Code = code

    def __str__(self) -> str:
        return f"{self.file}: {self.reason}" if self.reason else self.file


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun, for messages."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {plural or noun + 's'}"


def without_login(url: str) -> str:
    """A URL for a message, without the user, the password and the query that it may have."""
    return re.sub(r"(?<=/)[^/].*(?=@)|(?<=\?).+", "***", url, flags=re.DOTALL)


def changed(uri: str) -> ChangedError:
    """The error for an input that is no longer what was listed. It is never skipped as a bad file."""
    error = ChangedError(f"{uri}: the file changed or vanished after it was listed. Run again once it is at rest.")
    error.files = (uri,)
    return error


def raise_all(problems: Sequence[BadFileError], advice: str = "") -> None:
    """Raise one error that names the problems, if there are any."""
    if not problems:
        return
    lines = [str(problem) for problem in problems[:_LISTED]]
    if len(problems) > _LISTED:
        lines.append(f"... and {len(problems) - _LISTED:,} more. `tensormill validate` lists them all.")
    error = DataError("\n".join([*lines, advice]).strip())
    error.files = tuple(problem.file for problem in problems[:_LISTED])
    raise error


def is_caused_by(error: BaseException, kind: type[BaseException]) -> bool:
    """Whether an error is of this kind, or was raised on account of one. Client libraries wrap what they meet."""
    cause = error.__cause__ or error.__context__
    return isinstance(error, kind) or (cause is not None and is_caused_by(cause, kind))


def explain(error: BaseException) -> TensormillError:
    """Any exception as a message and an exit code."""
    if isinstance(error, TensormillError):
        return error
    if isinstance(error, OSError):
        message = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
        if error.errno in _NO_ROOM | _OUTAGES:
            return TransientError(f"{message}. Finished work is kept: fix that and run again.")
        return TensormillError(f"{message}.")
    if isinstance(error, MemoryError):
        return TransientError("Out of memory. Run again with fewer workers or more memory.")
    return TensormillError(f"Unexpected {type(error).__name__}: {error}. --debug shows the traceback.")


@contextmanager
def explained() -> Iterator[None]:
    """Turn the operating system's errors into tensormill's."""
    try:
        yield
    except (OSError, MemoryError) as error:
        raise explain(error) from error
