"""Pass two: histogram bins and the values in the wanted buckets for each unit, merged into the outputs."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from tensormill.engine.job import Job
from tensormill.engine.publish import Outputs
from tensormill.engine.results import Result, ResultWriter
from tensormill.engine.step import Task
from tensormill.errors import DataError, counted
from tensormill.files import documents, npy
from tensormill.files.dtypes import Array
from tensormill.steps.statistics import count, exports, findings, kernels, quantiles, reading, tally
from tensormill.steps.statistics.count import Summary
from tensormill.steps.statistics.moments import Moments
from tensormill.steps.statistics.quantiles import Targets
from tensormill.steps.statistics.settings import StatsSettings

STAGE = "histogram"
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


def work(task: Task) -> None:
    settings, summary = task.job.settings, Summary.load(task.job)
    left_out = {*summary.facts["skipped"], *summary.facts["empty"]}
    entries = [entry for entry in task.unit.files if entry.uri not in left_out]
    layouts = reading.Layouts(task.job.result(count.STAGE, task.index, lambda result: result.get_json("layouts")))
    with task.job.saving(STAGE, task.index) as result:
        collector = _Collector(summary.targets, result)
        for band in tally.bands(task.job.facts["dims"], settings.bins, sparse=False):
            low, high = (ends[band.start : band.stop] for ends in (summary.moments.low, summary.moments.high))
            rule = binning(low, high, settings.bins, legacy=settings.legacy_bins)
            lookup = summary.targets.lookup(band)
            bins = tally.Tally(len(band), settings.bins + 1, task.threads)  # The spare bin takes NaN and Inf.
            tensors = layouts.tensors(entries, settings.key)
            for values in reading.blocks(tensors, settings, band, task.unit.facts.get("span")):
                bits, _rounded = quantiles.float32_bits(values)
                kernels.bin_codes(bits.view(np.float32) if settings.legacy_bins else values, *rule, bins.codes)
                bins.add(len(values))
                collector.add(bits, *lookup)
            bins.save(result, band.start, settings.bins)
            del bins
        collector.save()


def merge(job: Job) -> None:
    settings, summary = job.settings, Summary.load(job)
    moments, facts = summary.moments, summary.facts
    levels = _quantiles(job, settings, summary)
    found = findings.examine(moments, levels)
    warnings = findings.warnings(found, moments, facts) + job.facts["not_read"]
    known = partial(np.where, moments.count > 0)
    document = {
        "files": facts["files"],
        "rows": facts["rows"],
        "dims": job.facts["dims"],
        "key": job.facts["key"],
        "axis": settings.axis,
        "ndim": job.facts["ndim"],
        "bins": settings.bins,
        "legacy_bins": settings.legacy_bins,
        **{name: getattr(moments, name).astype(np.int64) for name in ("count", "nan", "inf")},
        "min": known(moments.low, np.nan),
        "max": known(moments.high, np.nan),
        "mean": known(moments.mean, np.nan),
        "std": moments.std,
        "quantiles": {repr(level): levels[level] for level in sorted(settings.quantiles)},
        "quantiles_rounded_to_float32": facts["rounded"],
        "empty": facts["empty"],
        "skipped": [{"file": file, "reason": reason} for file, reason in facts["skipped"].items()],
        "warnings": warnings,
    }
    outputs, notable = Outputs(job), findings.notable(found, moments)
    shown: dict[int, Array] = {}
    with (
        outputs.writing("histogram.npy") as path,
        npy.appending(path, np.dtype(np.int64), (settings.bins,)) as file,
    ):
        for first, counts in _histograms(job, settings.bins, moments):
            file.append(counts)
            shown |= {dim: counts[dim - first].copy() for dim in notable if 0 <= dim - first < len(counts)}
    outputs.write("stats.json", documents.dump("stats", document))
    for name, content in exports.render(settings, document, levels).items():
        outputs.write(name, documents.encode(content))
    if not settings.no_report:
        from tensormill.steps.statistics import report

        outputs.write("report.html", report.page(settings, document, levels, notable, shown).render())
    metrics = {name: document[name] for name in ("files", "rows", "dims")}
    metrics |= {
        "nan": int(moments.nan.sum()),
        "inf": int(moments.inf.sum()),
        "skipped_files": len(facts["skipped"]),
    }
    text = "{} of {} from {}.".format(
        *map(counted, (facts["rows"], document["dims"], facts["files"]), ("row", "dimension", "file"))
    )
    outputs.publish(text, metrics | {"warnings": len(warnings)}, warnings)


def _quantiles(job: Job, settings: StatsSettings, summary: Summary) -> dict[float, Array]:
    moments, targets, levels = summary.moments, summary.targets, exports.needed_quantiles(settings)
    pairs = np.repeat(moments.low[:, None], 2 * len(levels), axis=1)
    groups = targets.groups()
    for group in range(len(groups) - 1):
        runs = job.results(STAGE, partial(_runs, f"values-{group}-"))
        if not targets.pick(groups[group], groups[group + 1], *quantiles.add_up(runs), pairs):
            raise _disagreement(job)
    low, high = moments.low[:, None], moments.high[:, None]
    values = quantiles.interpolate(np.minimum(np.maximum(pairs, low), high), quantiles.ranks(moments.count, levels)[1])
    values[moments.count == 0] = np.nan
    return dict(zip(levels, values.T, strict=True))


def _runs(prefix: str, result: Result) -> tuple[Array, Array]:
    runs = (result.get(name) for name in result.names if name.startswith(prefix))
    return quantiles.add_up((codes, counts) for codes, counts in runs)


def _histograms(job: Job, bins: int, moments: Moments) -> Iterator[tuple[int, Array]]:
    step = tally.piece_dims(bins)
    for first in range(0, len(moments.count), step):
        expected = moments.count[first : first + step]
        table = np.zeros((len(expected), bins + 1), np.int64)
        tally.add_saved(job, STAGE, None, first, table)
        if not np.array_equal(table[:, :bins].sum(axis=1), expected):
            raise _disagreement(job)
        yield first, table[:, :bins]


def _disagreement(job: Job) -> DataError:
    job.store.delete_tree(job.work)
    return DataError(
        f"{', '.join(job.settings.inputs)}: the two passes saw different values, so a file changed "
        "without a change of size or time. Run again once the input is at rest."
    )
