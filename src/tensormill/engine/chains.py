"""Lets a worker add up its units as it goes, so that a work folder grows with the workers and not with the data.

A chain is the units that one process has added up. For each unit, the process writes a new sum, and then the unit's
small result, which names that sum. Only one attempt's result stands. So a unit counts in one chain alone, however the
units were shared out, and however often they were tried.
"""

import os
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from tensormill import storage
from tensormill.engine import results
from tensormill.engine.job import AnyJob
from tensormill.engine.records import Record
from tensormill.engine.results import Result, ResultWriter
from tensormill.engine.step import Task
from tensormill.errors import BadFileError, ChangedError, TransientError
from tensormill.storage import Entry

_UNITS = Record("units", list[int])
_SUM_NAME = Record("sum", str)
_MOST_GROWTH = 8
"""A sum that has grown to this many times its first size costs more to write again than it saves."""


class _Link(NamedTuple):
    """A sum's name."""

    chain: str
    length: int
    last_unit: int

    @classmethod
    def of(cls, entry: Entry) -> "_Link":
        chain, length, last_unit = storage.basename(entry.uri).removesuffix(".npz").split("-")
        return cls(chain, int(length), int(last_unit))

    def __str__(self) -> str:
        return f"{self.chain}-{self.length}-{self.last_unit}.npz"


class _Held(NamedTuple):
    """The chain that this process may go on with."""

    link: _Link
    family: str
    first_size: int


_held: dict[tuple[int, str], _Held] = {}


@dataclass(frozen=True)
class Sum:
    entry: Entry
    file: Result
    units: list[int]


def save(
    task: Task[Any, Any, Any],
    add: Callable[[Sum | None, ResultWriter], None],
    describe: Callable[[ResultWriter], None],
    family: str = "",
) -> None:
    """Finish a unit. `add` writes the earlier sum plus this unit, and `describe` fills the unit's own result.

    Only units of one `family` are added up, so that the merge can leave a family out.
    """
    job, folder = task.job, _folder(task.job, task.pass_name)
    held = _held.pop((os.getpid(), folder), None)  # After a failure, nobody knows whether the unit is in the chain.
    entry = None
    if held and held.family == family and job.store.stat(job.result_uri(task.pass_name, held.link.last_unit)):
        entry = job.store.stat(f"{folder}/{held.link}")
    if held and entry and not _stands(job, task.pass_name, held.link):  # Its units were discarded, and redone.
        entry = None
    if held and entry and entry.size <= _MOST_GROWTH * held.first_size:
        link, first_size = _Link(held.link.chain, held.link.length + 1, task.index), held.first_size
    else:
        link, first_size, entry = _Link(uuid.uuid4().hex, 1, task.index), 0, None
    with reading(job, task.pass_name, [entry] if entry else []), job.store.writing(f"{folder}/{link}") as path:
        before = _open(entry) if entry else None
        with results.writing(path) as written:
            written.save(_UNITS, [*(before.units if before else ()), task.index])
            add(before, written)
        size = path.stat().st_size
    with task.saving() as result:
        describe(result)
        result.save(_SUM_NAME, str(link))
    if not _stands(job, task.pass_name, link):
        job.store.delete(f"{folder}/{link}")
        if held:
            _held[os.getpid(), folder] = held
        return
    if entry:
        job.store.delete(entry.uri)
    _held[os.getpid(), folder] = _Held(link, family, first_size or size)


def _stands(job: AnyJob, pass_name: str, link: _Link) -> bool:
    """Whether the result of the sum's last unit names it."""
    return job.result(pass_name, link.last_unit, lambda result: result.load(_SUM_NAME)) == str(link)


def sums(job: AnyJob, pass_name: str, units: Sequence[int]) -> list[Sum]:
    """Sums that hold each of a pass's units exactly once. They are the same sums for every caller."""
    finished = job.finished(pass_name)
    if missing := [index for index in units if index not in finished]:
        raise TransientError(f"{job.work}: {len(missing):,} units of `{pass_name}` have no result. Run again.")
    found, lost = _sound(job, pass_name, finished)
    job.discard(pass_name, lost)
    return found


def repair(job: AnyJob, pass_name: str) -> None:
    """After a result or a sum was discarded, discard the units that were added up with it."""
    sound, lost = _sound(job, pass_name, job.finished(pass_name))
    for index in lost:
        job.store.delete(job.result_uri(pass_name, index))
    kept = {each.entry.uri for each in sound}
    for entry in job.store.children(_folder(job, pass_name))[0]:
        if entry.uri.endswith(".npz") and entry.uri not in kept:
            job.store.delete(entry.uri)  # A process that is still alive would go on adding to it.


@contextmanager
def reading(job: AnyJob, pass_name: str, entries: Sequence[Entry]) -> Iterator[None]:
    """If one of these sums turns out to be damaged, the next run redoes its units."""
    try:
        yield
    except (BadFileError, ChangedError) as error:
        damaged = [entry for entry in entries if entry.uri in error.files]
        if not damaged:
            raise
        for entry in damaged:
            job.store.delete(entry.uri)
        repair(job, pass_name)
        raise TransientError(f"{job.work}: damaged intermediate results were discarded. Run again.") from None


def _sound(job: AnyJob, pass_name: str, finished: dict[int, Entry]) -> tuple[list[Sum], list[int]]:
    """The longest sum of each chain that counts, and the finished units that none of those holds."""
    chains: dict[str, list[Entry]] = {}
    for entry in job.store.children(_folder(job, pass_name))[0]:
        if entry.uri.endswith(".npz"):
            chains.setdefault(_Link.of(entry).chain, []).append(entry)

    def longest(entries: list[Entry]) -> Sum | None:
        for entry in sorted(entries, key=_Link.of, reverse=True):
            link = _Link.of(entry)
            with suppress(BadFileError, ChangedError):
                if link.last_unit in finished and Result(finished[link.last_unit]).load(_SUM_NAME) == str(link):
                    return _open(entry)
        return None

    candidates = [found for _, get in storage.ahead(longest, chains.values(), lambda _: 1 / 64) if (found := get())]
    # A unit is in two chains if it was redone, or if a store that ignores conditions let two attempts both stand.
    times = Counter(index for candidate in candidates for index in candidate.units)
    sound = []
    for candidate in candidates:
        if all(times[index] == 1 and index in finished for index in candidate.units):
            sound.append(candidate)
        else:
            job.store.delete(candidate.entry.uri)
    return sound, sorted(finished.keys() - {index for each in sound for index in each.units})


def _open(entry: Entry) -> Sum:
    file = Result(entry)
    return Sum(entry, file, file.load(_UNITS))


def _folder(job: AnyJob, pass_name: str) -> str:
    return job.in_work(f"{pass_name}-sums")
