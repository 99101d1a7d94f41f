"""Lists the input, finds its width, and cuts it into units."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tensormill.datasets import choosing, inputs
from tensormill.datasets.features import Feature
from tensormill.datasets.rows import Span
from tensormill.datasets.selection import Selection
from tensormill.engine.draft import Draft
from tensormill.engine.job import Job
from tensormill.engine.place import Place
from tensormill.engine.step import Task
from tensormill.engine.units import runs
from tensormill.errors import DataError, UsageError, raise_all
from tensormill.files import limits
from tensormill.steps.statistics import outputs
from tensormill.steps.statistics.settings import StatsSettings
from tensormill.storage import Entry

REPAIR_OR_SKIP = "Repair or remove what is named above, or leave it out with --on-bad skip."
_BYTES_FOR_EACH_DIMENSION = 2 << 20
"""A unit's result grows with the width, so narrow data can afford small units, which keep more workers busy."""


@dataclass(frozen=True)
class StatsPlan:
    selection: Selection
    skipped: dict[str, str]
    """What could not be listed, and why."""
    not_read: list[str]
    """Warnings about stray files."""

    @property
    def feature(self) -> Feature:
        return self.selection.features[0]


@dataclass(frozen=True)
class StatsUnit:
    files: list[Entry]
    span: Span | None = None
    """The part of its one large file."""


StatsJob = Job[StatsSettings, StatsPlan, StatsUnit]
StatsTask = Task[StatsSettings, StatsPlan, StatsUnit]


def draft(settings: StatsSettings) -> list[Draft[StatsSettings, StatsPlan, StatsUnit]]:
    found = inputs.find(settings.inputs, settings.pattern, settings.out, settings.exclude)
    strict, omitted = settings.on_bad == "fail", found.omitted
    if not found.files:
        raise_all(omitted.blocked)
    if strict:
        raise_all(omitted.blocked, REPAIR_OR_SKIP)
    selection = choosing.choose(found, settings.request(), strict=strict)
    if selection is None:
        raise no_rows(settings)
    if len(selection.features) > 1 or settings.gaussian == "logvar":
        raise UsageError("The passes count one feature, and no variances. Give one --key, without --gaussian logvar.")
    _check_limits(selection.features[0], settings)
    plan = StatsPlan(selection, {problem.file: problem.reason for problem in omitted.blocked}, omitted.warnings())
    units = _units(found.files, selection, settings.unit_size)
    return [Draft(Place(settings.out), units, outputs.names(settings, selection), plan, notes=omitted.notes())]


def no_rows(settings: StatsSettings) -> DataError:
    return DataError(f"{', '.join(settings.inputs)}: no file has any rows.")


def _check_limits(feature: Feature, settings: StatsSettings) -> None:
    dims = feature.dims
    if dims > limits.WIDTH:
        raise limits.exceeded(feature.example, f"it has {dims:,} dimensions", limits.WIDTH)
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


def _units(entries: Sequence[Entry], selection: Selection, unit_size: int) -> Iterator[StatsUnit]:
    size = min(unit_size, max(selection.features[0].dims, 32) * _BYTES_FOR_EACH_DIMENSION)
    # Units of equal size, so that two workers do not get a full one and a sliver.
    total, largest = sum(entry.size for entry in entries), max(entry.size for entry in entries)
    unit_count = max(1, math.ceil(total / size))
    for run in runs(entries, min(total // unit_count + largest, size)):
        parts = math.ceil(selection.divisible(run[0]) / size) if run[0].size > size else 0
        if parts > 1:
            yield from (StatsUnit(run, Span(part, parts)) for part in range(parts))
        else:
            yield StatsUnit(run)
