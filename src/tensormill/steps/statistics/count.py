"""Pass one: reads and checks each unit's files, and counts their patterns, extremes and moments.

A worker adds its units up as it goes. It also notes where each file's arrays lie, which spares pass two the parsing.
"""

import bisect
import dataclasses
import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from tensormill.dataset.rows import CellRows, Rows
from tensormill.dataset.written import DigestCheck
from tensormill.distributions import sample_spread
from tensormill.engine import chains
from tensormill.engine.records import Record
from tensormill.engine.results import Result, ResultWriter
from tensormill.errors import BadFileError, raise_all
from tensormill.formats import dtypes
from tensormill.formats.checksums import Check, Progress, Watched
from tensormill.formats.dtypes import Array
from tensormill.formats.lazy import BLOCK_BYTES
from tensormill.formats.tensor import Tensor
from tensormill.steps.statistics import plan, reuse
from tensormill.steps.statistics.counters import FeatureCounter, MomentCounter
from tensormill.steps.statistics.pieces import Counts, fetch_nested, pieces_of
from tensormill.steps.statistics.plan import StatsJob, StatsTask
from tensormill.steps.statistics.row_cache import Keeper
from tensormill.steps.statistics.samples import first_axis
from tensormill.steps.statistics.selection import Block, FileRows, Location, SampledFile, of_file
from tensormill.steps.statistics.tally import Room, read_only
from tensormill.storage import Entry, MemorySource

_DISTINCT = Record("locations", list[Location])
_NUMBERS = "location-numbers"
_UNKNOWN = -1
_SPREAD_UNITS = 64
"""Those that look at their samples' means."""
_NORM_VALUES = 1 << 18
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
    samples: list[int]
    """The same for samples."""
    knows_samples: bool = True
    """Not if the lengths of some utterances are missing or wrong."""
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


class _Takers:
    """All that takes a unit's rows."""

    def __init__(self, task: StatsTask) -> None:
        features, settings = task.job.plan.selection.features, task.job.settings
        room, with_variances = Room(sum(own.dims for own in features), task.threads), settings.gaussian == "logvar"
        self.counters = [FeatureCounter(feature.dims, room, with_variances=with_variances) for feature in features]
        self.keeper = Keeper(task)
        self.norms = [MomentCounter(1) for _ in features] if settings.row_norms else []
        stride = math.ceil(len(units(task.job)) / _SPREAD_UNITS)
        self.means = [] if task.index % stride else [sample_spread.Collector(own.dims, stride) for own in features]

    def take(self, uri: str, feature: int, part: Array, held_bytes: int) -> None:
        """`held_bytes` are those that the rows keep in memory."""
        self.counters[feature].add(uri, part, held_bytes)
        self.keeper.add(feature, part)
        if self.norms:
            step = max(1, _NORM_VALUES // part.shape[1])
            for start in range(0, len(part), step):
                rows = dtypes.widen(part[start : start + step]).astype(np.float64, copy=False)
                with np.errstate(all="ignore"):
                    self.norms[feature].add(read_only(np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None].copy()))


def _read(task: StatsTask, takers: _Takers, known_bad: Collection[str]) -> tuple[Read, Locations]:
    """Small files are checked before they are taken, and large ones as they are taken, so that each is read once."""
    selection, span = task.job.plan.selection, task.unit.span
    skip = task.job.settings.on_bad == "skip"
    speaks_for_files = span is None or span.part == 0  # Of a large file's units, the first counts it.
    found = Read([0] * len(selection.features), [0] * len(selection.features))
    locations = Locations()
    problems: list[BadFileError] = []
    spoilt: dict[str, str] = {}
    entries = sorted(entry for entry in task.unit.files if entry.uri not in known_bad)
    for item in selection.read(entries, task.unit.partners):
        if isinstance(item, BadFileError):
            problems.append(item)
        elif isinstance(item, SampledFile):
            try:
                _take_samples(task, item, takers, found)
            except BadFileError as error:
                problems.append(of_file(item.uri, error).with_traceback(None))
                spoilt[item.uri] = problems[-1].reason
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
                    takers.keeper.give_up()  # Such files cost little to read again.
                is_begun = True
                starts = _count_samples(task, item, found) if item.opened and speaks_for_files else None
                found.unchecked += _take_file(task, item, watched, takers, starts)
            except BadFileError as error:
                problems.append(error.with_traceback(None))  # The traceback would keep the file's bytes alive.
                if is_begun:
                    spoilt[error.file] = error.reason
                continue
            if speaks_for_files:
                for feature in {rows.feature for rows in item.rows}:
                    found.files[feature] += 1
                    found.samples[feature] += item.opened is None
    if not skip:
        raise_all(problems, plan.REPAIR_OR_SKIP)
    if spoilt:
        raise SpoiltError(spoilt)
    found.skipped = {problem.file: problem.reason for problem in problems}
    return found, locations


def parts(task: StatsTask, rows: Rows | CellRows) -> Iterable[Array]:
    return rows.parts(min(BLOCK_BYTES, task.job.settings.unit_size), task.unit.span)


def blocks(task: StatsTask, file: SampledFile) -> Iterator[Block]:
    return task.job.plan.selection.blocks(file, min(BLOCK_BYTES, task.job.settings.unit_size), task.unit.span)


def _take_samples(task: StatsTask, file: SampledFile, takers: _Takers, found: Read) -> None:
    span, samples = task.unit.span, Counter[int]()
    if span is None or span.part == 0:
        file.verify()
    for feature, rows, held_bytes, begun in blocks(task, file):
        takers.take(file.uri, feature, rows, held_bytes)
        samples[feature] += begun
        if begun and takers.means:
            takers.means[feature].add(rows[: len(rows) // begun])
    for feature, number in samples.items():
        found.samples[feature] += number
    for feature in samples if span is None else file.features if span.part == 0 else ():
        found.files[feature] += 1
    if span is None and not samples:
        if file.uri in task.job.plan.selection.reader.exclusions.within:
            found.passed_over[file.uri] = "its samples are left out"
        else:
            found.empty.append(file.uri)


def _count_samples(task: StatsTask, file: FileRows, found: Read) -> list[Sequence[int]]:
    """Count those of a file that may hold several. Returns where they begin along each array's first axis."""
    assert file.opened
    selection = task.job.plan.selection
    try:
        bounds = selection.starts(file.opened)
    except BadFileError:
        found.knows_samples = False  # The figures do not depend on them, and validation reports the fault.
        return [() for _ in file.rows]
    is_batch = selection.sample == "row" or file.opened.is_stack
    starts = [bounds or range(first_axis(rows.array) if is_batch else 1) for rows in file.rows]
    by_feature = Counter[int]()
    for rows, own in zip(file.rows, starts, strict=True):
        by_feature[rows.feature] += len(own)
    for position, number in by_feature.items():
        found.samples[position] += math.ceil(number / len(selection.features[position].fields))
    return starts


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


def _take_file(
    task: StatsTask, file: FileRows, watched: dict[int, Watched], takers: _Takers, starts: list[Sequence[int]] | None
) -> list[Progress]:
    """Returns the checks that only all of the file's units together can finish."""
    for position, rows in enumerate(file.rows):
        if position in watched:
            assert isinstance(rows, Rows)
            assert isinstance(rows.array, Tensor)
            rows = rows._replace(array=dataclasses.replace(rows.array, source=watched[position]))
        taken = 0
        for part in parts(task, rows):
            takers.take(file.uri, rows.feature, part, rows.held_bytes)
            if takers.means and starts and len(starts[position]) != 1:
                for sample in _samples_in(part, taken, rows, starts[position]):
                    takers.means[rows.feature].add(sample)
            elif takers.means and not taken and not (task.unit.span and task.unit.span.part):
                takers.means[rows.feature].add(part)
            taken += len(part)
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


def _samples_in(part: Array, first_row: int, rows: Rows | CellRows, starts: Sequence[int]) -> Iterator[Array]:
    """The rows of the samples that begin in a part. There are none where a sample is one row, or rows are ragged."""
    if isinstance(rows, CellRows) or rows.axis == 0:
        return
    shape = rows.array.shape
    each = math.prod(shape[1:]) // part.shape[1]
    if each * shape[0] == len(starts):
        return
    first, last = (bisect.bisect_left(starts, row / each) for row in (first_row, first_row + len(part)))
    for at in range(first, last):
        stop = starts[at + 1] if at + 1 < len(starts) else shape[0]
        yield part[starts[at] * each - first_row : stop * each - first_row]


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
    row_norms: list[list[float]]
    """For each feature, the moments of its rows' norms, if they are wanted."""


COUNTED = Record("counted", Counted)
IDENTITIES = "identities"


def units(job: StatsJob) -> range:
    return range(job.plan.reused.new_units if job.plan.reused else job.unit_count)


def work(task: StatsTask) -> None:
    if task.job.store.stat(task.job.result_uri(PASS, task.index)):
        return
    takers, read, locations = _count(task)
    counters, partners = takers.counters, task.unit.partners
    part_of = task.unit.files[0].uri if task.unit.span else None

    def describe(result: ResultWriter) -> None:
        left_out, selection = read.left_out(), task.job.plan.selection
        aside = {own.uri: reuse.identity(own, selection, partners) for own in task.unit.files if own.uri in left_out}
        exact, rounded = [each.exact for each in counters], [each.rounded for each in counters]
        norms = [counter.total().table[:, 0].tolist() for counter in takers.norms]
        result.save(COUNTED, Counted(read, exact, rounded, part_of, aside, norms))
        for name, table in sample_spread.members(means.finish() for means in takers.means).items():
            result.put(name, table)
        counted = (entry for entry in task.unit.files if entry.uri not in left_out)
        result.put(IDENTITIES, reuse.all_identities(list(counted), selection, partners))
        locations.save(result, task.unit.files)

    chains.save(task, partial(_add, task, counters), describe, family(task))


def family(task: StatsTask) -> str:
    """Another span may get a large file skipped, so its counts must stay apart from those of other files."""
    return task.unit.files[0].uri if task.unit.span and task.job.settings.on_bad == "skip" else ""


def _count(task: StatsTask) -> tuple[_Takers, Read, Locations]:
    bad: dict[str, str] = {}
    while True:
        try:
            takers, read, locations = _count_without(task, bad)
        except SpoiltError as spoilt:
            bad |= spoilt.reasons
        else:
            read.skipped |= bad
            return takers, read, locations


def _count_without(task: StatsTask, bad: dict[str, str]) -> tuple[_Takers, Read, Locations]:
    takers = _Takers(task)
    read, locations = _read(task, takers, bad)
    for counter in takers.counters:
        counter.finish()
    takers.keeper.finish()
    return takers, read, locations


def _add(task: StatsTask, counters: list[FeatureCounter], before: chains.Sum | None, result: ResultWriter) -> None:
    pieces = pieces_of(task.job.plan.selection.features)
    earlier = fetch_nested([(before.file, piece.member(PASS)) for piece in pieces] if before else [])
    for piece in pieces:
        counts = counters[piece.feature].take(piece, task.index)
        if before:
            counts.merge(Counts.load(next(earlier)))
        with result.nested(piece.member(PASS)) as nested:
            counts.save(nested)
