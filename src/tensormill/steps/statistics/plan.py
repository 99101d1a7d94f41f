"""Lists the input, finds its width, and cuts it into units."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tensormill.datasets import inputs
from tensormill.datasets.tensors import Feature
from tensormill.distributions import exports
from tensormill.engine.draft import Draft
from tensormill.engine.job import Job
from tensormill.engine.place import Place
from tensormill.engine.step import Task
from tensormill.engine.units import runs
from tensormill.errors import DataError, UsageError, raise_all
from tensormill.files import limits
from tensormill.steps.statistics import blocks
from tensormill.steps.statistics.blocks import Span
from tensormill.steps.statistics.settings import StatsSettings
from tensormill.storage import Entry

REPAIR_OR_SKIP = "Repair or remove what is named above, or leave it out with --on-bad skip."
_BYTES_FOR_EACH_DIMENSION = 2 << 20
"""A unit's result grows with the width, so narrow data can afford small units, which keep more workers busy."""


@dataclass(frozen=True)
class StatsPlan:
    feature: Feature
    skipped: dict[str, str]
    """What could not be listed, and why."""
    not_read: list[str]
    """Warnings about stray files."""


@dataclass(frozen=True)
class StatsUnit:
    files: list[Entry]
    span: Span | None = None
    """The part of its one large file."""


StatsJob = Job[StatsSettings, StatsPlan, StatsUnit]
StatsTask = Task[StatsSettings, StatsPlan, StatsUnit]


def draft(settings: StatsSettings) -> list[Draft[StatsSettings, StatsPlan, StatsUnit]]:
    found = inputs.find(settings.inputs, settings.pattern, settings.out)
    strict, omitted = settings.on_bad == "fail", found.omitted
    if not found.files:
        raise_all(omitted.blocked)
    if strict:
        raise_all(omitted.blocked, REPAIR_OR_SKIP)
    feature = Feature.of(found, settings.key, settings.axis, strict=strict)
    if feature is None:
        raise no_rows(settings)
    _check_limits(feature, settings)
    outputs = ["stats.json", "histogram.npy", *exports.file_names(settings, feature.usual_key)]
    if not settings.no_report:
        outputs.append("report.html")
    plan = StatsPlan(feature, {problem.file: problem.reason for problem in omitted.blocked}, omitted.warnings())
    units = _units(found.files, feature, settings.unit_size)
    return [Draft(Place(settings.out), units, outputs, plan, notes=omitted.notes())]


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


def _units(entries: Sequence[Entry], feature: Feature, unit_size: int) -> Iterator[StatsUnit]:
    size = min(unit_size, max(feature.dims, 32) * _BYTES_FOR_EACH_DIMENSION)
    # Units of equal size, so that two workers do not get a full one and a sliver.
    total, largest = sum(entry.size for entry in entries), max(entry.size for entry in entries)
    unit_count = max(1, math.ceil(total / size))
    for run in runs(entries, min(total // unit_count + largest, size)):
        spans = _spans(run[0], feature, unit_size, size) if run[0].size > size else []
        if len(spans) > 1:
            yield from (StatsUnit(run, span) for span in spans)
        else:
            yield StatsUnit(run)


def _spans(entry: Entry, feature: Feature, unit_size: int, span_bytes: int) -> list[Span]:
    """A large file's tiles, in ranges of about `span_bytes`."""
    rows = feature.divisible(entry)
    if rows is None:
        return []
    count = sum(1 for _ in blocks.tiles(rows, unit_size))
    step = max(1, count // math.ceil(rows.array.nbytes / span_bytes))
    return [Span(start, min(start + step, count)) for start in range(0, count, step)]
