"""The passes that lead to a codebook: count the rows, draw a sample of them, and fit it in one process."""

import dataclasses
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from tensormill.engine import compute, memory, results
from tensormill.engine.records import Record
from tensormill.errors import BadFileError, ChangedError, UsageError, counted
from tensormill.formats import dtypes
from tensormill.formats.dtypes import Array
from tensormill.steps.kmeans import codebook
from tensormill.steps.kmeans.fit import Fit, State
from tensormill.steps.kmeans.plan import KmeansJob, KmeansTask

COUNT, SAMPLE, FIT = "count", "sample", "fit"
CHECKPOINT_SECONDS = 60
UNITS_READ_ALONE = 8
"""Up to here, the fitting process reads its sample from the input. Beyond, the workers draw it."""
_USUAL_ROWS, _USUAL_BYTES = 1 << 20, 2 << 30
_USUAL_FOR_EACH, _LEAST_FOR_EACH = 256, 40
"""Rows for each centroid."""
_ROW_STATE, _CENTROID_VALUE, _PROCESS = 32, 24, 200 << 20
"""The bytes that a fit holds for each row beside its values, for each value of a centroid, and in any case."""
_CHECKPOINT = "checkpoint.npz"


@dataclass(frozen=True)
class Fitted:
    rows: int
    """In the sample."""
    out_of: int


FITTED = Record("fitted", Fitted)


def count(task: KmeansTask) -> None:
    with task.saving() as result:
        result.put("rows", np.array([task.job.plan.fitted.count(task.unit)]))


def check_sample(job: KmeansJob) -> None:
    """Refuse a sample that is too small or too large, before any row is read."""
    if job.plan.codebook or job.finished(FIT):
        return
    rows, width, clusters = sum(_counts(job)), job.plan.source.width, job.plan.clusters
    size, row_bytes = _sample_size(job, rows), 4 * width + _ROW_STATE
    fixed = _PROCESS + _CENTROID_VALUE * clusters * width
    fitting = int(0.8 * (memory.limit() - fixed)) // row_bytes
    memory.require(
        fixed + size * row_bytes,
        f"{job.settings.input}: a fit on {size:,} of its {rows:,} rows",
        f"Give --sample {fitting / rows:.2g} or less." if fitting >= clusters else "Give fewer --clusters.",
    )


def _counts(job: KmeansJob) -> Iterator[int]:
    return job.results(COUNT, lambda result: int(result.get("rows")[0]), job.plan.fitted_units)


class _Sample:
    """Which rows are fitted, and in what order. Only the seed and the data decide that."""

    def __init__(self, job: KmeansJob) -> None:
        self._job, self._starts = job, np.cumsum([0, *_counts(job)])
        self.out_of = int(self._starts[-1])
        self.size = _sample_size(job, self.out_of)
        drawn = np.random.default_rng(job.settings.seed).choice(self.out_of, self.size, replace=False)
        self.places = np.argsort(drawn)
        """Where each drawn row goes in the shuffled sample, in the order of the input."""
        self._drawn = drawn[self.places]

    def blocks_of(self, index: int) -> Iterator[Array]:
        """The drawn rows of one unit."""
        row = int(self._starts[self._job.plan.fitted_units.index(index)])
        for batch in self._job.plan.fitted.batches(self._job.unit(index)):
            for block in batch.rows.blocks():
                low, high = np.searchsorted(self._drawn, [row, row + len(block)])
                yield dtypes.widen(block if high - low == len(block) else block[self._drawn[low:high] - row])
                row += len(block)


def _sample_size(job: KmeansJob, rows: int) -> int:
    clusters, share, row_bytes = job.plan.clusters, job.settings.sample, 4 * job.plan.source.width
    usual = min(max(_USUAL_ROWS, _USUAL_FOR_EACH * clusters), _USUAL_BYTES // row_bytes)
    size = round(share * rows) if share else min(rows, max(usual, _LEAST_FOR_EACH * clusters))
    if size < clusters:
        held = (
            f"--sample {share:g} leaves {size:,} of the {rows:,} rows"
            if size < rows
            else f"it has {counted(rows, 'row')}"
        )
        raise UsageError(
            f"{job.settings.input}: {held} to fit on, too few for {clusters:,} clusters. Give fewer --clusters."
        )
    return size


def sampling_units(job: KmeansJob) -> Sequence[int]:
    return job.plan.fitted_units if len(job.plan.fitted_units) > UNITS_READ_ALONE else ()


def sample(task: KmeansTask) -> None:
    with task.saving() as result:
        for number, block in enumerate(filter(len, _Sample(task.job).blocks_of(task.index))):
            result.put(str(number), block)


def _sampled_blocks(job: KmeansJob, drawn: _Sample) -> Iterator[Array]:
    for index in job.plan.fitted_units:
        if not sampling_units(job):
            yield from drawn.blocks_of(index)
            continue
        saved = job.result(SAMPLE, index, lambda result: result)
        for name in saved.names:
            try:
                yield saved.get(name)
            except BadFileError:
                job.discard(SAMPLE, [index])


def fit(task: KmeansTask) -> None:
    job, settings, drawn = task.job, task.job.settings, _Sample(task.job)
    try:
        rows = np.empty((drawn.size, job.plan.source.width), np.float32)
    except MemoryError:
        raise UsageError(f"A sample of {drawn.size:,} rows does not fit the memory. Give a smaller --sample.") from None
    origin, filled = np.zeros(rows.shape[1], np.float32), 0
    for block in filter(len, _sampled_blocks(job, drawn)):
        if not filled and not settings.spherical:  # Far from the origin, float32 cannot tell distances apart.
            origin = block[0].copy()
        rows[drawn.places[filled : filled + len(block)]] = (
            codebook.unit_length(block) if settings.spherical else block - origin
        )
        filled += len(block)
    shift, scale = (0, 1) if settings.spherical else _standardize(rows)
    with compute.on(settings.device, task.threads) as own:
        fitting = Fit(own, rows, job.plan.clusters, settings.seed, spherical=settings.spherical)
        centroids = fitting.run(_checkpoint(job), _checkpoints(job))
    with task.saving() as result:
        result.put("centroids", (centroids.astype(np.float64) / scale + shift + origin).astype(np.float32))
        result.save(FITTED, Fitted(drawn.size, drawn.out_of))


def _standardize(rows: Array) -> tuple[Array, float]:
    """Centre the shuffled rows, and scale them if their squares would leave the range of float32."""
    some = rows[:4096]
    shift, exponent = some.mean(axis=0, dtype=np.float64).astype(np.float32), int(np.frexp(np.abs(some).max())[1])
    scale = 2.0 ** -max(exponent, -120) if abs(exponent) > 20 else 1.0
    rows -= shift
    if scale != 1:
        rows *= scale
    return shift, scale


def _checkpoint(job: KmeansJob) -> State | None:
    """Every attempt passes through the same states, so any attempt's will do. A damaged one is passed over."""
    with suppress(BadFileError, ChangedError):
        if entry := job.store.stat(job.in_work(_CHECKPOINT)):
            saved = results.Result(entry)
            return State(*(saved.get(field.name).copy() for field in dataclasses.fields(State)))
    return None


def _checkpoints(job: KmeansJob) -> Callable[[State], None]:
    last = time.monotonic()

    def save(state: State) -> None:
        nonlocal last
        if time.monotonic() - last >= CHECKPOINT_SECONDS:
            with job.store.writing(job.in_work(_CHECKPOINT)) as path, results.writing(path) as saved:
                for name, array in vars(state).items():
                    saved.put(name, array)
            last = time.monotonic()

    return save
