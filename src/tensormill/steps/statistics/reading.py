"""The first read of a unit's files, which also checks them."""

import dataclasses
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

from tensormill.dataset.rows import CellRows, Rows
from tensormill.dataset.written import DigestCheck
from tensormill.errors import BadFileError, raise_all
from tensormill.formats.checksums import Check, Progress, Watched
from tensormill.formats.dtypes import Array
from tensormill.formats.lazy import BLOCK_BYTES
from tensormill.formats.tensor import Tensor
from tensormill.steps.statistics import plan
from tensormill.steps.statistics.kept import Keeper
from tensormill.steps.statistics.locations import Locations
from tensormill.steps.statistics.plan import StatsTask
from tensormill.steps.statistics.selection import FileRows
from tensormill.storage import MemorySource

Take = Callable[[str, int, Array, int], None]
"""Is given a file's URI, a feature's position, some of its rows, and the bytes that those keep in memory."""


@dataclass
class Read:
    """What became of the files of one unit."""

    files: list[int]
    """For each feature, how many gave rows."""
    skipped: dict[str, str] = field(default_factory=dict)
    """Bad files, with the reasons."""
    empty: list[str] = field(default_factory=list)
    passed_over: dict[str, str] = field(default_factory=dict)
    unchecked: list[Progress] = field(default_factory=list)
    """The checksums of a large file of which this unit read a span."""

    def left_out(self) -> set[str]:
        return {*self.skipped, *self.empty, *self.passed_over}


class SpoiltError(Exception):
    """Files that are to be skipped turned out bad when some of their rows had been taken."""

    def __init__(self, reasons: dict[str, str]) -> None:
        super().__init__(reasons)
        self.reasons = reasons


def read(task: StatsTask, take: Take, keeper: Keeper, known_bad: Collection[str]) -> tuple[Read, Locations]:
    """Small files are checked before they are taken, and large ones as they are taken, so that each is read once."""
    selection, span = task.job.plan.selection, task.unit.span
    skip = task.job.settings.on_bad == "skip"
    speaks_for_files = span is None or span.part == 0  # Of a large file's units, the first counts it.
    found = Read([0] * len(selection.features))
    locations = Locations()
    problems: list[BadFileError] = []
    spoilt: dict[str, str] = {}
    entries = sorted(entry for entry in task.unit.files if entry.uri not in known_bad)
    for item in selection.read(entries):
        if isinstance(item, BadFileError):
            problems.append(item)
        elif item.passed_over:
            found.passed_over[item.uri] = item.passed_over
        elif not item.rows:
            found.empty.append(item.uri)
        else:
            is_begun = False
            try:
                watched = _check_or_watch(item, speaks_for_file=speaks_for_files)
                if problems and not skip:
                    continue
                if location := item.location():
                    locations.add(item.uri, location)
                    keeper.give_up()  # Such files cost little to read again.
                is_begun = True
                found.unchecked += _take_file(task, item, watched, take)
            except BadFileError as error:
                problems.append(error.with_traceback(None))  # The traceback would keep the file's bytes alive.
                if is_begun:
                    spoilt[error.file] = error.reason
                continue
            if speaks_for_files:
                for feature in {rows.feature for rows in item.rows}:
                    found.files[feature] += 1
    if not skip:
        raise_all(problems, plan.REPAIR_OR_SKIP)
    if spoilt:
        raise SpoiltError(spoilt)
    found.skipped = {problem.file: problem.reason for problem in problems}
    return found, locations


def parts(task: StatsTask, rows: Rows | CellRows) -> Iterable[Array]:
    return rows.parts(min(BLOCK_BYTES, task.job.settings.unit_size), task.unit.span)


def _check_or_watch(file: FileRows, *, speaks_for_file: bool) -> dict[int, Watched]:
    """Check the arrays for which that costs no further read. The others' sources are returned, by position."""
    watched: dict[int, Watched] = {}
    by_member: dict[int, Watched] = {}
    is_in_memory = isinstance(file.source, MemorySource)
    for position, rows in enumerate(file.rows):
        if isinstance(rows, CellRows):
            continue  # Reading its cells finds every fault.
        array = rows.array
        check = array.check_crc if isinstance(array, Tensor) and array.source is file.source else None
        would_read = isinstance(check, DigestCheck) or not is_in_memory
        if would_read and file.source and isinstance(check, Check) and (progress := check.progress()):
            watched[position] = by_member.setdefault(progress.start, Watched(file.source, progress))
        elif speaks_for_file and (not array.read_verifies or array.nbytes <= BLOCK_BYTES):
            array.verify()
    return watched


def _take_file(task: StatsTask, file: FileRows, watched: dict[int, Watched], take: Take) -> list[Progress]:
    """Returns the checks that only all of the file's units together can finish."""
    for position, rows in enumerate(file.rows):
        if position in watched:
            assert isinstance(rows, Rows)
            assert isinstance(rows.array, Tensor)
            rows = rows._replace(array=dataclasses.replace(rows.array, source=watched[position]))
        for part in parts(task, rows):
            take(file.uri, rows.feature, part, rows.held_bytes)
    if not watched:
        return []
    checks = [source.progress() for source in dict.fromkeys(watched.values())]
    if task.unit.span:
        return checks
    for check in checks:
        assert file.source
        if not check.is_sound(file.source):
            raise BadFileError(file.uri, check.reason, "bad-crc")
    return []
