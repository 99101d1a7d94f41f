"""Pass one: reads and checks each unit's files, and counts their patterns, extremes and moments.

A worker adds its units up as it goes. It also notes where each file's arrays lie, which spares pass two the parsing.
"""

import dataclasses
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from tensormill.dataset.rows import CellRows, Rows
from tensormill.dataset.written import DigestCheck
from tensormill.engine import chains
from tensormill.engine.records import Record
from tensormill.engine.results import Result, ResultWriter
from tensormill.errors import BadFileError, raise_all
from tensormill.formats.checksums import Check, Progress, Watched
from tensormill.formats.dtypes import Array
from tensormill.formats.lazy import BLOCK_BYTES
from tensormill.formats.tensor import Tensor
from tensormill.steps.statistics import plan, reuse
from tensormill.steps.statistics.counters import FeatureCounter
from tensormill.steps.statistics.pieces import Counts, fetch_nested, pieces_of
from tensormill.steps.statistics.plan import StatsJob, StatsTask
from tensormill.steps.statistics.row_cache import Keeper
from tensormill.steps.statistics.selection import FileRows, Location
from tensormill.steps.statistics.tally import Room
from tensormill.storage import Entry, MemorySource

_DISTINCT = Record("locations", list[Location])
_NUMBERS = "location-numbers"
_UNKNOWN = -1
Take = Callable[[str, int, Array, int], None]
"""Is given a file's URI, a feature's position, some of its rows, and the bytes that those keep in memory."""
PASS = "count"


class Locations:
    """Where the arrays of a unit's files lie. Most files agree, and share one entry."""

    def __init__(self) -> None:
        self._numbers: dict[Location, int] = {}
        self._of_file: dict[str, int] = {}

    def add(self, uri: str, location: Location) -> None:
        self._of_file[uri] = self._numbers.setdefault(location, len(self._numbers))

    def save(self, result: ResultWriter, files: Sequence[Entry]) -> None:
        result.save(_DISTINCT, list(self._numbers))
        result.put(_NUMBERS, np.array([self._of_file.get(entry.uri, _UNKNOWN) for entry in files], np.int32))


def load_locations(result: Result, files: Sequence[Entry]) -> dict[str, Location]:
    """By URI. `files` are those that were given to `save`."""
    distinct, numbers = result.load(_DISTINCT), result.get(_NUMBERS).tolist()
    return {entry.uri: distinct[number] for entry, number in zip(files, numbers, strict=True) if number != _UNKNOWN}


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


def _read(task: StatsTask, take: Take, keeper: Keeper, known_bad: Collection[str]) -> tuple[Read, Locations]:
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


@dataclass(frozen=True)
class Counted:
    """A unit's own result. Its counts are in a sum."""

    read: Read
    exact: list[bool]
    """For each feature, whether all of its values had 16 bits or fewer."""
    rounded: list[bool]
    part_of: str | None
    """The large file of which the unit read a span."""
    aside: dict[str, int]
    """The identities of the files that were empty or passed over."""


COUNTED = Record("counted", Counted)
IDENTITIES = "identities"


def units(job: StatsJob) -> range:
    return range(job.plan.reused.new_units if job.plan.reused else job.unit_count)


def work(task: StatsTask) -> None:
    if task.job.store.stat(task.job.result_uri(PASS, task.index)):
        return
    counters, read, locations = _count(task)
    part_of = task.unit.files[0].uri if task.unit.span else None

    def describe(result: ResultWriter) -> None:
        left_out, selection = read.left_out(), task.job.plan.selection
        aside = {entry.uri: reuse.identity(entry, selection) for entry in task.unit.files if entry.uri in left_out}
        exact, rounded = [each.exact for each in counters], [each.rounded for each in counters]
        result.save(COUNTED, Counted(read, exact, rounded, part_of, aside))
        counted = (entry for entry in task.unit.files if entry.uri not in left_out)
        result.put(IDENTITIES, reuse.both_identities(list(counted), selection))
        locations.save(result, task.unit.files)

    chains.save(task, partial(_add, task, counters), describe, family(task))


def family(task: StatsTask) -> str:
    """Another span may get a large file skipped, so its counts must stay apart from those of other files."""
    return task.unit.files[0].uri if task.unit.span and task.job.settings.on_bad == "skip" else ""


def _count(task: StatsTask) -> tuple[list[FeatureCounter], Read, Locations]:
    bad: dict[str, str] = {}
    while True:
        try:
            counters, read, locations = _count_without(task, bad)
        except SpoiltError as spoilt:
            bad |= spoilt.reasons
        else:
            read.skipped |= bad
            return counters, read, locations


def _count_without(task: StatsTask, bad: dict[str, str]) -> tuple[list[FeatureCounter], Read, Locations]:
    features, with_variances = task.job.plan.selection.features, task.job.settings.gaussian == "logvar"
    room, keeper = Room(sum(feature.dims for feature in features), task.threads), Keeper(task)
    counters = [FeatureCounter(feature.dims, room, with_variances=with_variances) for feature in features]

    def take(uri: str, feature: int, part: Array, held_bytes: int) -> None:
        counters[feature].add(uri, part, held_bytes)
        keeper.add(feature, part)

    read, locations = _read(task, take, keeper, bad)
    for counter in counters:
        counter.finish()
    keeper.finish()
    return counters, read, locations


def _add(task: StatsTask, counters: list[FeatureCounter], before: chains.Sum | None, result: ResultWriter) -> None:
    pieces = pieces_of(task.job.plan.selection.features)
    earlier = fetch_nested([(before.file, piece.member(PASS)) for piece in pieces] if before else [])
    for piece in pieces:
        counts = counters[piece.feature].take(piece, task.index)
        if before:
            counts.merge(Counts.load(next(earlier)))
        with result.nested(piece.member(PASS)) as nested:
            counts.save(nested)
