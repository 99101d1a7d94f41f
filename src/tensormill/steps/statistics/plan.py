"""Lists the input, finds its features, tells new files from those of an earlier run, and cuts them into units."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from tensormill.dataset.dataset import Dataset
from tensormill.dataset.layouts import lerobot_meta
from tensormill.dataset.layouts.lerobot_meta import Meta
from tensormill.dataset.rows import Span
from tensormill.distributions import exports, patterns, state, stats_file
from tensormill.distributions.view import STORED
from tensormill.engine.draft import Draft, Reuse
from tensormill.engine.job import Job
from tensormill.engine.place import Place
from tensormill.engine.step import Task
from tensormill.engine.units import UnitList, runs
from tensormill.errors import BadFileError, DataError, UsageError, counted, raise_all
from tensormill.formats import dtypes, limits
from tensormill.formats.container import listed
from tensormill.formats.dtypes import Array
from tensormill.formats.manifest import Manifest
from tensormill.steps.statistics import choosing, reuse
from tensormill.steps.statistics.selection import Partners, Selection
from tensormill.steps.statistics.settings import StatsSettings
from tensormill.storage import Entries, Entry

REPAIR_OR_SKIP = "Repair or remove what is named above, or leave it out with --on-bad skip."
PASSED_OVER = 1_000
"""Files that stats.json lists as passed over. A cache may have a label file for each of millions of samples."""
_BYTES_FOR_EACH_DIMENSION = 2 << 20
"""Saving a unit costs more the wider it is, so narrow data can afford small units, which keep more workers busy."""
_ENOUGH_UNITS = 4096
_STEPS_AS_COSTLY = 10
"""The steps of a horizon that take as long to count as their episode does to read."""


@dataclass(frozen=True)
class Reused:
    """The earlier run's counts hold the files of all units but the first `new_units`. Only pass two reads those."""

    files: int
    new_files: int
    new_units: int
    lapsed: list[str]
    """Files that gave no rows then, and have been changed or removed since."""


@dataclass(frozen=True)
class StatsPlan:
    selection: Selection
    skipped: dict[str, str]
    """What could not be listed, or has no place in the schema, and why."""
    passed_over: dict[str, str]
    """The first of the files that are not opened, because the schema gives them none of the features."""
    remarks: list[str]
    """Sentences for the summary, on what was read and what was not."""
    not_read: list[str]
    """Warnings about stray files."""
    input_bytes: int
    meta: Meta
    """What the exports take from a LeRobot dataset."""
    reused: Reused | None = None
    not_reused: str = ""
    """Why an earlier run's counts are of no use."""

    @property
    def seems_wide(self) -> bool:
        """Whether a few files showed a type that needs two passes."""
        names = {name for feature in self.selection.features for name in feature.dtypes}
        return any(patterns.kind_of(dtypes.named(name)) == patterns.WIDE for name in names)


@dataclass(frozen=True)
class StatsUnit:
    files: list[Entry]
    span: Span | None = None
    """The part of its one large file."""
    partners: Partners = field(default_factory=dict)


StatsJob = Job[StatsSettings, StatsPlan, StatsUnit]
StatsTask = Task[StatsSettings, StatsPlan, StatsUnit]


def draft(settings: StatsSettings) -> list[Draft[StatsSettings, StatsPlan, StatsUnit]]:
    dataset = Dataset(settings.inputs, settings.dataset_options(), settings.out)
    omitted = dataset.listing.omitted
    bad = omitted.blocked + dataset.unplaced
    if settings.on_bad == "fail":
        raise_all(omitted.blocked, REPAIR_OR_SKIP)
    dataset.require_fields()
    dataset.settle("figures")
    if settings.on_bad == "fail":
        raise_all(bad, REPAIR_OR_SKIP)
    splits = dataset.chosen_splits(training=True)
    selection = choosing.selection(dataset, settings, splits)
    _check_limits(selection, settings)
    files = dataset.files([name for names in selection.fields_of_each_part() for name in names], splits)
    lone: list[BadFileError] = []
    partners = choosing.partners(dataset, selection, splits, lone)
    if settings.on_bad == "fail":
        raise_all(lone, REPAIR_OR_SKIP)
    if lone:
        bad, lone_uris = bad + lone, {problem.file for problem in lone}
        files = Entries(entry for entry in files if entry.uri not in lone_uris)
    if not files:
        raise_all(bad, "No file could be used.")
        where = f" of {listed(splits)}. --split chooses others" if splits else ""
        raise DataError(f"{', '.join(settings.inputs)}: {listed(list(selection.reader.chosen))} is in no file{where}.")
    measured = [feature.name for feature in selection.features]
    plan = StatsPlan(
        selection,
        skipped={problem.file: problem.reason for problem in bad},
        passed_over=_passed_over(dataset, selection),
        remarks=_choices(dataset, selection, settings) + dataset.remarks(splits),
        not_read=omitted.warnings(),
        input_bytes=sum(entry.size for entry in files),
        meta=lerobot_meta.read(dataset.listing.robots, measured, is_needed=exports.need_meta(settings)),
    )
    cut = _Cutter(selection, partners, settings.unit_size)
    units = UnitList(StatsUnit)
    units.extend(cut.units(files))
    reusing = Reuse([state.NAME, reuse.NAME], partial(_redraft, settings, plan, units, files, cut))
    names = [*_output_names(settings, plan), state.NAME]
    notes = omitted.notes() + _dropped_keys(settings)
    return [Draft(Place(settings.out), units, names, plan, notes=notes, reuse=reusing)]


def _output_names(settings: StatsSettings, plan: StatsPlan) -> list[str]:
    exported = exports.file_names(settings, [feature.name for feature in plan.selection.features], plan.meta)
    return [stats_file.NAME, stats_file.HISTOGRAM, *exported, *([] if settings.no_report else ["report.html"])]


def _dropped_keys(settings: StatsSettings) -> list[str]:
    """A warning for those who run once for each key into one folder, and expect the export to gather them."""
    earlier = Place(settings.out).manifest() if settings.export and settings.key else None
    if earlier is None or earlier.step != "statistics" or not earlier["settings"]["export"]:
        return []
    recorded = earlier["settings"]["key"] or []
    dropped = [key for key in ([recorded] if isinstance(recorded, str) else recorded) if key not in settings.key]
    if not dropped:
        return []
    return [
        f"This run replaces the folder's export of {listed(dropped)}. For one export of all, give every --key at once."
    ]


def _passed_over(dataset: Dataset, selection: Selection) -> dict[str, str]:
    reasons = dict.fromkeys(dataset.ignored[:PASSED_OVER], "the schema ignores it")
    for entry in itertools.islice(dataset.files_without(selection.reader.chosen), PASSED_OVER):
        reasons[entry.uri] = "it holds other fields"
    return reasons


def _choices(dataset: Dataset, selection: Selection, settings: StatsSettings) -> list[str]:
    """Sentences that say which fields were measured along which axis, and which were not."""
    by_axis: dict[str, list[str]] = defaultdict(list)
    for feature in selection.features:
        how = "in one dimension" if feature.flatten else f"along axis {feature.axis}"
        if not exports.is_for_groot(feature.name):
            by_axis[how if feature.view == STORED else f"{how}, with {feature.view}"] += feature.fields
    sentences = [f"Measured {listed(fields)} {axis}." for axis, fields in by_axis.items()]
    if not settings.mask and any(feature.view.mask for feature in selection.features):
        sentences.append("The mask leaves out padding, which --mask none counts too.")
    if marks := list(dict.fromkeys(name for feature in selection.features for name in feature.episode_marks)):
        sentences.append(f"Chunks stop at the ends of episodes, as {listed(marks)} gives them.")
    arrays = [field.name for field in dataset.schema.fields if field.is_array]
    if others := [name for name in arrays if name not in selection.reader.chosen]:
        sentences.append(f"Not measured: {listed(others)}. --key chooses others.")
    return sentences


def _check_limits(selection: Selection, settings: StatsSettings) -> None:
    dims = sum(feature.dims for feature in selection.features)
    if dims > limits.WIDTH:
        raise limits.exceeded(", ".join(settings.inputs), f"it has {dims:,} dimensions", limits.WIDTH)
    if dims * settings.bins > limits.HISTOGRAM_CELLS:
        raise UsageError(
            f"{dims:,} dimensions times {settings.bins:,} bins is over the limit of "
            f"{limits.HISTOGRAM_CELLS:,} histogram cells. Lower --bins."
        )
    if dims * len(settings.quantiles) > limits.QUANTILE_CELLS:
        raise UsageError(
            f"{dims:,} dimensions times {len(settings.quantiles):,} quantiles is over the limit of "
            f"{limits.QUANTILE_CELLS:,}. Ask for fewer --quantiles."
        )


class _Cutter:
    def __init__(self, selection: Selection, partners: Partners, unit_size: int) -> None:
        self._selection, self.partners, self._unit_size = selection, partners, unit_size
        self._divisible: dict[str, int] = {}

    def units(self, entries: Sequence[Entry], chosen: Array | None = None) -> Iterator[StatsUnit]:
        """Of all of the entries, or of those for which `chosen` is true."""

        def each() -> Iterable[Entry]:
            return entries if chosen is None else itertools.compress(entries, chosen)

        sizes = np.fromiter((entry.size for entry in each()), np.int64)
        total, largest = int(sizes.sum()), int(sizes.max(initial=0))
        dims = sum(feature.dims for feature in self._selection.features)
        effort = math.ceil(max(feature.view.horizon for feature in self._selection.features) / _STEPS_AS_COSTLY)
        size = min(self._unit_size, max(max(dims, 64) * _BYTES_FOR_EACH_DIMENSION // effort, total // _ENOUGH_UNITS))
        # Units of equal size, so that two workers do not get a full one and a sliver.
        unit_count = max(1, math.ceil(total / size))
        for run in runs(each(), min(total // unit_count + largest, size)):
            parts = math.ceil(self._divisible_bytes(run[0]) / size) if run[0].size > size else 0
            partners = (
                {own.uri: self.partners[own.uri] for own in run if own.uri in self.partners} if self.partners else {}
            )
            if parts > 1:
                yield from (StatsUnit(run, Span(part, parts), partners) for part in range(parts))
            else:
                yield StatsUnit(run, None, partners)

    def _divisible_bytes(self, entry: Entry) -> int:
        if entry.uri not in self._divisible:
            self._divisible[entry.uri] = self._selection.divisible_bytes(entry)
        return self._divisible[entry.uri]


def _redraft(
    settings: StatsSettings,
    plan: StatsPlan,
    units: UnitList[StatsUnit],
    files: Sequence[Entry],
    cut: _Cutter,
    earlier: Manifest,
) -> tuple[StatsPlan, Iterable[StatsUnit]] | None:
    try:
        before, old = reuse.load(earlier), reuse.load_counted(earlier)[0]
        earlier.entry(state.NAME)
    except BadFileError:
        return None
    if before.meaning != reuse.meaning(plan.selection, settings):
        return replace(plan, not_reused="it read other features, or under another view or schema"), units
    identities = reuse.identities(files, plan.selection, cut.partners)
    is_old = _among(identities, old)
    if lost := len(old) - int(is_old.sum()):
        return replace(plan, not_reused=f"it counted {counted(lost, 'file')} since changed or removed"), units
    aside = np.array([each.identity for each in before.aside.values()], np.uint64)
    is_aside = _among(identities, np.sort(aside))
    standing = set(identities[is_aside].tolist())
    lapsed = [uri for uri, each in before.aside.items() if each.identity not in standing]
    is_new = ~is_old & ~is_aside
    both = UnitList(StatsUnit)
    both.extend(cut.units(files, is_new))
    reused = Reused(len(old), int(is_new.sum()), len(both), lapsed)
    both.extend(cut.units(files, is_old))
    return replace(plan, reused=reused), both


def _among(numbers: Array, ordered: Array) -> Array:
    if not len(ordered):
        return np.zeros(len(numbers), bool)
    found: Array = ordered.take(np.searchsorted(ordered, numbers), mode="clip") == numbers
    return found
