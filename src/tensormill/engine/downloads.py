"""Keeps a damaged download out of the outputs.

A bucket has a checksum only for a whole object, and several units may each read a part of one. So a unit checks the
objects that it read whole, and leaves the CRCs of its other ranges beside its result, for the merge to combine.
"""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from tensormill import storage
from tensormill.engine.job import AnyJob
from tensormill.engine.records import Record
from tensormill.errors import ChangedError, DataError, TransientError
from tensormill.formats.manifest import PRIVATE
from tensormill.storage import Entry
from tensormill.storage.bucket import Downloads, corrupted, logging_ranges
from tensormill.storage.crcs import Range
from tensormill.storage.ranges import HEADER_BYTES, are_sound, bytes_to_check, come_again, has_checksum


@dataclass(frozen=True)
class _Unchecked:
    """What one attempt at a unit read of one object."""

    unit: int
    entry: Entry
    ranges: list[Range]


_UNCHECKED = Record("downloads", list[_Unchecked])
_current: ContextVar[Downloads] = ContextVar("downloads")


@contextmanager
def watched() -> Iterator[None]:
    """Log a task's ranged downloads. If it finds a file bad, make sure that the file is to blame."""
    with logging_ranges() as log:
        token = _current.set(log)
        try:
            yield
        except ChangedError:
            raise
        except DataError as error:
            for entry, ranges in _logged().items():
                if _is_suspect(error, entry, ranges) and not come_again(entry, ranges):
                    raise corrupted(entry.uri) from error
            raise
        finally:
            _current.reset(token)


def _is_suspect(error: DataError, entry: Entry, ranges: set[Range]) -> bool:
    """An error that blames no file may rest on any header that was read."""
    if error.files:
        return entry.uri in error.files
    return sum(download.size for download in ranges) <= HEADER_BYTES


def check() -> None:
    """Check what this task has read, since no other task will add to it."""
    _require_sound(_logged())


def check_or_hand_over(job: AnyJob, pass_name: str, index: int) -> None:
    """Call this before a unit's result is stored, so that no result lacks its ranges."""
    whole, unchecked = {}, []
    for entry, ranges in _logged().items():
        if bytes_to_check(entry, ranges) <= entry.size // 16 or _gains_nothing_from_others(entry, ranges):
            whole[entry] = ranges
        else:
            unchecked.append(_Unchecked(index, entry, sorted(ranges)))
    _require_sound(whole)
    if unchecked:
        job.store.write(f"{_folder(job, pass_name)}/{uuid.uuid4().hex}.json", _UNCHECKED.encode(unchecked))


def _gains_nothing_from_others(entry: Entry, ranges: set[Range]) -> bool:
    """Without a checksum the ranges may be downloaded again, which is too much for the merge to do for all units."""
    is_much = sum(download.size for download in ranges) > HEADER_BYTES
    return is_much and not _is_work(entry) and not has_checksum(entry)


def check_handed_over(job: AnyJob, pass_name: str, fold_name: str | None = None) -> None:
    """Check the objects that a pass's units shared. No range can be singled out, so all that read one are redone."""
    files, _ = job.store.children(_folder(job, pass_name))
    files = [file for file in files if file.uri.endswith(".json")]
    downloads: Downloads = {}
    readers: dict[Entry, dict[str, int]] = {}
    for file, open_source in storage.open_each(files):
        source = open_source()
        for each in _UNCHECKED.decode(bytes(source.read(0, source.size))):
            downloads.setdefault(each.entry, set()).update(each.ranges)
            readers.setdefault(each.entry, {})[file.uri] = each.unit
    damaged = _damaged(downloads)
    if not damaged:
        return
    if fold_name:
        job.store.delete_tree(job.in_work(fold_name))
    unit_of_file = {uri: unit for entry in damaged for uri, unit in readers[entry].items()}
    for unit in set(unit_of_file.values()):
        job.store.delete(job.result_uri(pass_name, unit))
    for uri in unit_of_file:
        job.store.delete(uri)
    raise TransientError(
        f"{damaged[0].uri}: the checksum did not match after the transfer. The work that used it was discarded. "
        "Run again to redo it."
    )


def _logged() -> Downloads:
    """Without the units' results, which have checksums of their own."""
    log = list(_current.get({}).items())
    return {entry: set(ranges) for entry, ranges in log if not (_is_work(entry) and entry.uri.endswith(".npz"))}


def _is_work(entry: Entry) -> bool:
    return f"/{PRIVATE}/" in entry.uri


def _require_sound(downloads: Downloads) -> None:
    if damaged := _damaged(downloads):
        raise corrupted(damaged[0].uri)


def _damaged(downloads: Downloads) -> list[Entry]:
    def share_of_memory(entry: Entry) -> float:
        return min(1 / 3, entry.size / (192 << 20))

    checks = storage.ahead(lambda entry: _is_sound(entry, downloads[entry]), downloads, share_of_memory)
    return [entry for entry, is_sound in checks if not is_sound()]


def _is_sound(entry: Entry, ranges: set[Range]) -> bool:
    try:
        return are_sound(entry, ranges)
    except ChangedError:
        if not _is_work(entry):
            raise
        return False  # A later plan wrote the list of units again.


def _folder(job: AnyJob, pass_name: str) -> str:
    return job.in_work(f"downloads/{pass_name}")
