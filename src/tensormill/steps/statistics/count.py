"""Pass one: each unit's pattern counts, extremes and moments, which a worker adds up as it goes."""

from dataclasses import dataclass
from functools import partial

from tensormill.engine import chains
from tensormill.engine.records import Record
from tensormill.engine.results import ResultWriter
from tensormill.formats.dtypes import Array
from tensormill.steps.statistics import reading, sources
from tensormill.steps.statistics.counters import FeatureCounter
from tensormill.steps.statistics.kept import Keeper
from tensormill.steps.statistics.locations import Locations
from tensormill.steps.statistics.pieces import Counts, fetch_nested, pieces_of
from tensormill.steps.statistics.plan import StatsJob, StatsTask
from tensormill.steps.statistics.reading import Read
from tensormill.steps.statistics.tally import Room

PASS = "count"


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
        aside = {entry.uri: sources.identity(entry, selection) for entry in task.unit.files if entry.uri in left_out}
        exact, rounded = [each.exact for each in counters], [each.rounded for each in counters]
        result.save(COUNTED, Counted(read, exact, rounded, part_of, aside))
        counted = (entry for entry in task.unit.files if entry.uri not in left_out)
        result.put(IDENTITIES, sources.identities(counted, selection))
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
        except reading.SpoiltError as spoilt:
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

    read, locations = reading.read(task, take, keeper, bad)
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
