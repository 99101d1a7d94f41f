"""Pass one: moments and bucket counts for each unit, merged into the targets of pass two."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tensormill.datasets import fields
from tensormill.datasets.fields import Named
from tensormill.datasets.selection import Location
from tensormill.distributions import exports
from tensormill.distributions.moments import Moments
from tensormill.engine.records import Record
from tensormill.engine.results import Result, ResultWriter
from tensormill.errors import BadFileError, raise_all
from tensormill.files.dtypes import Array
from tensormill.steps.statistics import kernels, plan, quantiles, tally
from tensormill.steps.statistics.blocks import Blocks
from tensormill.steps.statistics.moment_counter import MomentCounter
from tensormill.steps.statistics.plan import StatsJob, StatsTask
from tensormill.steps.statistics.quantiles import BUCKETS, Targets

PASS = "count"
_SUMMARY = "summary"


@dataclass
class Read:
    """What became of the files of one unit, or of all units."""

    files: int
    """Those that gave rows."""
    skipped: dict[str, str]
    """Bad files, with the reasons."""
    empty: list[str]
    passed_over: dict[str, str]
    named: Named | None
    rounded: bool
    """Whether a value changed when it was rounded to float32 for the quantiles."""

    def left_out(self) -> set[str]:
        return {*self.skipped, *self.empty, *self.passed_over}


_READ = Record("read", Read)
_PART_OF = Record("part-of", list[str])
"""The large file of which a unit read a span, if it did."""
LOCATIONS = Record("locations", dict[str, Location])


class _BandCounter:
    """Moments and bucket counts of one band of dimensions. Add files to its `blocks`."""

    def __init__(self, task: StatsTask, band: range) -> None:
        self._task, self._band = task, band
        self._moments = MomentCounter(len(band))
        self._buckets = tally.Tally(len(band), BUCKETS, task.threads)
        self.rounded = False

    def blocks(self) -> Blocks:
        return Blocks(self._band, self._task.unit.span, self._task.job.settings.unit_size, self._add)

    def _add(self, values: Array) -> None:
        self._moments.add(values)
        bits, rounded = quantiles.float32_bits(values)
        self.rounded = self.rounded or rounded
        kernels.top_bits(bits, self._buckets.codes)
        self._buckets.add(len(values))

    def save(self, result: ResultWriter) -> Moments:
        self._buckets.save(result, self._band.start, BUCKETS)
        return self._moments.total()


def work(task: StatsTask) -> None:
    feature = task.job.plan.feature
    first_band, *other_bands = tally.bands(feature.dims, BUCKETS, sparse=True)
    with task.saving() as result:
        counter = _BandCounter(task, first_band)
        read, locations = _read_and_check(task, counter.blocks())
        moments, read.rounded = [counter.save(result)], counter.rounded
        left_out = read.left_out()
        good = [entry for entry in task.unit.files if entry.uri not in left_out]
        for band in other_bands:
            del counter  # Two bands' tables do not fit in memory together.
            counter = _BandCounter(task, band)
            counter.blocks().add_all(task.job.plan.selection.read_again(good, locations))
            moments.append(counter.save(result))
            read.rounded = read.rounded or counter.rounded
        result.put("moments", np.hstack([part.table for part in moments]))
        result.save(LOCATIONS, locations)
        result.save(_READ, read)
        result.save(_PART_OF, [task.unit.files[0].uri] if task.unit.span else [])


def _read_and_check(task: StatsTask, blocks: Blocks) -> tuple[Read, dict[str, Location]]:
    """The first read of a unit's files. A file passes every check before any of it is counted."""
    selection, span = task.job.plan.selection, task.unit.span
    skip = task.job.settings.on_bad == "skip"
    speaks_for_files = span is None or span.part == 0  # Of a large file's units, the first verifies and counts it.
    named, files = None, 0
    passed_over: dict[str, str] = {}
    problems: list[BadFileError] = []
    empty: list[str] = []
    locations: dict[str, Location] = {}
    for item in selection.read(task.unit.files, verify=speaks_for_files):
        if isinstance(item, BadFileError):
            problems.append(item)
        elif item.passed_over:
            passed_over[item.uri] = item.passed_over
        elif not item.rows:
            empty.append(item.uri)
        elif skip or not problems:
            for rows in item.rows:
                blocks.add(rows)
            named, files = named or item.named, files + 1
            if location := item.locations():
                locations[item.uri] = location
    if not skip:
        raise_all(problems, plan.REPAIR_OR_SKIP)
    blocks.flush()
    skipped = {problem.file: problem.reason for problem in problems}
    return Read(files if speaks_for_files else 0, skipped, empty, passed_over, named, rounded=False), locations


@dataclass(frozen=True)
class Summary:
    """All that pass one found."""

    moments: Moments
    targets: Targets
    read: Read

    @classmethod
    def load(cls, job: StatsJob) -> "Summary":
        def load(result: Result) -> Summary:
            targets = Targets(*map(result.get, ("keys", "sizes", "slots", "within")))
            return cls(Moments(result.get("moments")), targets, result.load(_READ))

        return job.result(_SUMMARY, 0, load)


def merge(job: StatsJob) -> None:
    if job.finished(_SUMMARY):
        return
    read, units = _merge_reads(job)
    moments = Moments.empty(job.plan.feature.dims)
    for table in job.results(PASS, lambda result: result.get("moments"), units):
        moments.merge(Moments(table))
    if not moments.rows:
        raise_all([BadFileError(*item) for item in read.skipped.items()], "No file could be used.")
        raise plan.no_rows(job.settings)
    wanted, _ = quantiles.ranks(moments.count, exports.needed_quantiles(job.settings))
    targets = Targets.choose(*_locate(job, units, wanted), moments.high > moments.low)
    with job.saving(_SUMMARY, 0) as result:
        for name, array in {"moments": moments.table, **targets.arrays()}.items():
            result.put(name, array)
        result.save(_READ, read)


def _merge_reads(job: StatsJob) -> tuple[Read, list[int]]:
    """Also the units that count. One bad span of a large file takes the file's other spans out with it."""
    found = list(job.results(PASS, lambda result: (result.load(_READ), result.load(_PART_OF))))
    skipped = dict(job.plan.skipped)
    for read, _ in found:
        skipped |= read.skipped
    kept = {index: read for index, (read, part_of) in enumerate(found) if skipped.keys().isdisjoint(part_of)}
    fields.check_one_name(read.named for read in kept.values())
    merged = Read(
        files=sum(read.files for read in kept.values()),
        skipped=skipped,
        empty=[file for read, _ in found for file in read.empty],
        passed_over={file: reason for read, _ in found for file, reason in read.passed_over.items()},
        named=next((read.named for read in kept.values() if read.named), None),
        rounded=any(read.rounded for read in kept.values()),
    )
    return merged, list(kept)


def _locate(job: StatsJob, units: Sequence[int], wanted: Array) -> tuple[Array, Array, Array]:
    step = tally.piece_dims(BUCKETS)
    table = np.zeros((min(step, len(wanted)), BUCKETS), np.int64)
    found = np.empty((3, *wanted.shape), np.int64)
    for first in range(0, len(wanted), step):
        ranks = wanted[first : first + step]
        tally.add_saved(job, PASS, units, first, table)
        found[:, first : first + step] = quantiles.locate(table[: len(ranks)], ranks)
    return found[0], found[1], found[2]
