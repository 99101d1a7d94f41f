"""Pass two: histogram bins and the values in the wanted buckets for each unit, merged into the outputs."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from tensormill.datasets.rows import Rows
from tensormill.distributions import exports
from tensormill.distributions.figures import Figures
from tensormill.distributions.moments import Moments
from tensormill.engine.publish import Outputs
from tensormill.engine.results import Result, ResultWriter
from tensormill.errors import DataError
from tensormill.files.dtypes import Array
from tensormill.steps.statistics import count, kernels, outputs, quantiles, tally
from tensormill.steps.statistics.blocks import Blocks
from tensormill.steps.statistics.count import Summary
from tensormill.steps.statistics.plan import StatsJob, StatsTask
from tensormill.steps.statistics.quantiles import Targets
from tensormill.steps.statistics.tally import Tally

PASS = "histogram"
_RUN_VALUES = 1 << 21


def binning(low: Array, high: Array, bins: int, *, legacy: bool) -> tuple[Array, Array, Array]:
    """The arguments of `kernels.bin_codes`: each dimension's origin and scale, and the limits."""
    with np.errstate(all="ignore"):
        if legacy:
            low, high = low.astype(np.float32), high.astype(np.float32)
            scale = np.float32(bins - 1) / np.maximum(high - low, np.float32(1e-12))
        else:
            scale = np.where(high > low, bins / (high - low), 0)
    return low.copy(), scale, np.array([0, bins - 1, bins], low.dtype)


class _Collector:
    """Gathers the values in the wanted buckets, and saves them as sorted runs, so that memory stays bounded."""

    def __init__(self, targets: Targets, result: ResultWriter) -> None:
        self._groups, self._result = targets.groups(), result
        self._plain = np.zeros(len(targets.keys), np.int64)
        self._found = np.empty(_RUN_VALUES, np.int64)
        self._size = self._runs = 0

    def add(self, bits: Array, buckets: Array, slots: Array) -> None:
        if self._size + bits.size > len(self._found):
            self.save()
            self._found = np.empty(max(_RUN_VALUES, bits.size), np.int64)
        self._size = kernels.collect(bits, buckets, slots, self._plain, self._found, self._size)

    def save(self) -> None:
        slots = np.flatnonzero(self._plain)
        codes, counts = np.unique(self._found[: self._size], return_counts=True)
        places = np.searchsorted(codes, slots << 16)
        codes, counts = np.insert(codes, places, slots << 16), np.insert(counts, places, self._plain[slots])
        edges = np.searchsorted(codes, self._groups << 16)
        for group in np.flatnonzero(np.diff(edges)):
            part = slice(edges[group], edges[group + 1])
            self._result.put(f"values-{group}-{self._runs}", np.stack([codes[part], counts[part]]))
        self._plain[:], self._size, self._runs = 0, 0, self._runs + 1


def work(task: StatsTask) -> None:
    summary = Summary.load(task.job)
    left_out = summary.read.left_out()
    entries = [entry for entry in task.unit.files if entry.uri not in left_out]
    locations = task.job.result(count.PASS, task.index, lambda result: result.load(count.LOCATIONS))
    feature = task.job.plan.feature
    with task.saving() as result:
        collector = _Collector(summary.targets, result)
        for band in tally.bands(feature.dims, task.job.settings.bins, sparse=False):
            bins = _count_band(task, summary, band, task.job.plan.selection.read_again(entries, locations), collector)
            bins.save(result, band.start, task.job.settings.bins)
            del bins  # Two bands' tables do not fit in memory together.
        collector.save()


def _count_band(task: StatsTask, summary: Summary, band: range, files: Iterator[Rows], collector: _Collector) -> Tally:
    settings, moments, dims = task.job.settings, summary.moments, slice(band.start, band.stop)
    rule = binning(moments.low[dims], moments.high[dims], settings.bins, legacy=settings.legacy_bins)
    lookup = summary.targets.lookup(band)
    bins = Tally(len(band), settings.bins + 1, task.threads)  # The spare bin takes NaN and Inf.

    def add(values: Array) -> None:
        bits, _rounded = quantiles.float32_bits(values)
        kernels.bin_codes(bits.view(np.float32) if settings.legacy_bins else values, *rule, bins.codes)
        bins.add(len(values))
        collector.add(bits, *lookup)

    Blocks(band, task.unit.span, settings.unit_size, add).add_all(files)
    return bins


def merge(job: StatsJob) -> None:
    summary = Summary.load(job)
    moments, read = summary.moments, summary.read
    figures = Figures(None, read.files, read.skipped, read.empty, moments, _quantiles(job, summary), read.rounded)
    outputs.publish(
        Outputs(job),
        job.settings,
        job.plan.selection,
        [figures],
        lambda _: _histograms(job, job.settings.bins, moments),
        warnings=job.plan.not_read + job.notes,
        passed_over=read.passed_over,
        any_named=read.named is not None,
    )


def _quantiles(job: StatsJob, summary: Summary) -> dict[float, Array]:
    moments, targets, levels = summary.moments, summary.targets, exports.needed_quantiles(job.settings)
    pairs = np.repeat(moments.low[:, None], 2 * len(levels), axis=1)
    groups = targets.groups()
    for group in range(len(groups) - 1):
        runs = job.results(PASS, partial(_runs, f"values-{group}-"))
        if not targets.pick(groups[group], groups[group + 1], *quantiles.add_up(runs), pairs):
            raise _disagreement(job)
    low, high = moments.low[:, None], moments.high[:, None]
    values = quantiles.interpolate(np.minimum(np.maximum(pairs, low), high), quantiles.ranks(moments.count, levels)[1])
    values[moments.count == 0] = np.nan
    return dict(zip(levels, values.T, strict=True))


def _runs(prefix: str, result: Result) -> tuple[Array, Array]:
    runs = (result.get(name) for name in result.names if name.startswith(prefix))
    return quantiles.add_up((codes, counts) for codes, counts in runs)


def _histograms(job: StatsJob, bins: int, moments: Moments) -> Iterator[Array]:
    step = tally.piece_dims(bins)
    for first in range(0, len(moments.count), step):
        expected = moments.count[first : first + step]
        table = np.zeros((len(expected), bins + 1), np.int64)
        tally.add_saved(job, PASS, None, first, table)
        if not np.array_equal(table[:, :bins].sum(axis=1), expected):
            raise _disagreement(job)
        yield table[:, :bins]


def _disagreement(job: StatsJob) -> DataError:
    job.store.delete_tree(job.work)
    return DataError(
        f"{', '.join(job.settings.inputs)}: the two passes saw different values, so a file changed "
        "without a change of size or time. Run again once the input is at rest."
    )
