"""Pools each unit's sequences, and publishes them in fairseq's layout or as a pack."""

import itertools
import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from tensormill import storage
from tensormill.dataset import sequence_reader
from tensormill.dataset.layouts import cluster_ids
from tensormill.engine import devices
from tensormill.engine.publish import Outputs
from tensormill.engine.records import Record
from tensormill.errors import BadFileError, counted
from tensormill.formats import dtypes, opening, values
from tensormill.formats.dtypes import Array
from tensormill.formats.lazy import BLOCK_BYTES, LazyArray
from tensormill.formats.tensor import Tensor
from tensormill.steps.pooling import cpu, segments
from tensormill.steps.pooling.model import PoolJob, PoolPlan, PoolTask, Samples, Utterances
from tensormill.steps.pooling.plan_fairseq import NO_FRAMES, check_dictionaries
from tensormill.steps.pooling.segments import Segments
from tensormill.steps.pooling.settings import PoolSettings
from tensormill.writers import output
from tensormill.writers.sequences import add, stage_sidecars

PASS = "pool"
SHORTEST_TRAINED = 3
"""fairseq's wav2vec-U trainer drops shorter utterances without a word."""

_DEVICE_NAME = Record("device", str)
"""What did the work. The merge cannot tell, since it may run on another machine."""


@dataclass(frozen=True)
class _Pooled:
    lengths: Array
    """Three rows: each sequence's length at first, after merging runs, and in the end."""
    blocks: Iterator[Array]


def work(task: PoolTask) -> None:
    settings, plan, part = task.job.settings, task.job.plan, task.unit.part
    device_name = _start_gpu() if settings.device == "cuda" else "cpu"
    with task.saving() as result:
        if isinstance(part, Utterances):
            with output.unit(task, result, plan.output, settings.split[0], part.output_offset) as writer:
                lengths = [_pool_utterances(settings, part, writer)]
        else:
            with output.unit(task, result, plan.output, part.unit.split) as writer:
                lengths = list(_pool_samples(settings, plan, part, writer))
        result.put("lengths", _joined(lengths))
        result.save(_DEVICE_NAME, device_name)


def _joined(lengths: Sequence[Array]) -> Array:
    return np.hstack([np.zeros((3, 0), np.int64), *lengths])


def _pool_utterances(settings: PoolSettings, part: Utterances, writer: output.Samples) -> Array:
    lengths, run_starts = np.array(part.lengths, np.int64), None
    if part.clusters:
        lines = cluster_ids.runs(part.clusters.file, lengths, (part.clusters.start, part.clusters.stop))
        run_starts = [starts for starts, _ in lines]
    pooled = _pool(settings, opening.open_tensor(part.features), part.first_row, lengths, run_starts)
    writer.add_sequences("", [part.features.uri] * len(lengths), pooled.lengths[-1], pooled.blocks)
    return pooled.lengths


def _pool_samples(settings: PoolSettings, plan: PoolPlan, part: Samples, writer: output.Samples) -> Iterator[Array]:
    source, (field,) = plan.source, plan.output.fields
    assert source
    runs = _runs_by_name(plan.ids, part.ids) if plan.ids else None
    form = replace(source, axis=-1, shape=()) if settings.whole else source
    for batch in source.batches(part.unit):
        _check(settings, batch, source, runs)
        run_starts = None if runs is None else [runs[name][1] for name in batch.names]
        pooled = _pool(settings, batch.rows, 0, batch.lengths, run_starts)
        shapes = [() if settings.whole else (*source.shape[:-1], length) for length in pooled.lengths[-1].tolist()]
        blocks = itertools.chain([np.empty((0, source.width), batch.rows.dtype)], pooled.blocks)
        add(writer, field, form, sequence_reader.Batch(batch.names, batch.labels, shapes, batch.rows), blocks)
        yield pooled.lengths


def _runs_by_name(ids: sequence_reader.Source, units: Sequence[sequence_reader.Unit]) -> dict[str, tuple[int, Array]]:
    """For each sample: how many cluster ids it has, and the rows at which its runs of equal ids start."""
    runs = {}
    for batch in (batch for unit in units for batch in ids.batches(unit)):
        of_samples = np.split(batch.rows.read()[:, 0], np.cumsum(batch.lengths)[:-1])
        for name, own in zip(batch.names, of_samples, strict=True):
            runs[name] = len(own), np.flatnonzero(np.diff(own, prepend=-1))
    return runs


def _check(
    settings: PoolSettings,
    batch: sequence_reader.Batch,
    source: sequence_reader.Source,
    runs: dict[str, tuple[int, Array]] | None,
) -> None:
    for name, shape, length in zip(batch.names, batch.shapes, batch.lengths.tolist(), strict=True):
        if settings.whole and not length:
            raise BadFileError(name, NO_FRAMES, "empty")
        if not settings.whole and math.prod(shape[:-1]) != 1:
            reason = f"its shape is {list(source.with_channels(shape))}, which is no single sequence. Check --batched."
            raise BadFileError(name, reason, "wrong-shape")
        if runs is not None and (count := runs[name][0] if name in runs else None) != length:
            reason = (
                f"it has {counted(length, 'frame')}, but {settings.cluster_dir} has "
                f"{'no ids' if count is None else counted(count, 'id')} for it. Run `tensormill kmeans` on this data."
            )
            raise BadFileError(name, reason, "bad-lengths")


def _pool(
    settings: PoolSettings, features: LazyArray, row: int, before: Array, run_starts: Sequence[Array] | None
) -> _Pooled:
    """Pool sequences that lie end to end from `row` on."""
    merged, reductions = before, []
    if run_starts is not None:
        reductions.append(segments.runs(before, run_starts))
        merged = np.array(list(map(len, run_starts)), np.int64)
    if settings.whole:
        reductions.append(segments.whole(merged))
    elif settings.rate:
        reductions.append(segments.windows(merged, settings))
    pooler = _on_gpu if settings.device == "cuda" else _on_cpu
    lengths = np.stack([before, merged, segments.pooled_lengths(merged, settings)])
    return _Pooled(lengths, pooler(features, row, reductions, settings.reduce))


@cache
def _start_gpu() -> str:
    """Log the GPU's name, once in each process, and return it."""
    name = devices.require_gpu()
    print(f"Pooling on {name}.", file=sys.stderr)
    return name


def _on_gpu(features: LazyArray, row: int, reductions: Sequence[Segments], reduce: str) -> Iterator[Array]:
    from tensormill.steps.pooling.gpu import TorchPooler

    return TorchPooler(features, row, reduce, "cuda").pool(reductions)


def _on_cpu(features: LazyArray, row: int, reductions: Sequence[Segments], reduce: str) -> Iterator[Array]:
    def read(first: int, stop: int) -> Array:
        frames = features.rows(row + first, row + stop)
        values.check_finite(features.uri, frames, [row + first])
        return frames

    def run(span: tuple[int, int]) -> Array:
        batch = segments.batch(reductions, *span)
        if is_float and batch.stop - batch.first > longest and batch.is_one_plain_segment:
            blocks = (read(at, min(at + rows, batch.stop)) for at in range(batch.first, batch.stop, rows))
            return cpu.reduce_blocks(blocks, reduce)
        return cpu.reduce_batch(read(batch.first, batch.stop), batch, reduce)

    size, is_remote, is_float = BLOCK_BYTES, False, dtypes.is_float(features.dtype)
    if isinstance(features, Tensor):
        # Locally a batch fits the cache. Column-major features are read a column at a time, which needs longer ones.
        size = features.source.chunk_bytes * (1 if features.strides[1] <= 1 else 4)
        is_remote = storage.at(features.source.uri).high_latency
    value_bytes = features.dtype.itemsize if is_float else 8  # Integers are pooled as int64.
    rows = max(1, size // (features.shape[1] * value_bytes))
    longest = max(rows, segments.LONGEST_IN_FLOAT32)
    spans = segments.cut(reductions, rows)
    if is_remote:
        return (get() for _, get in storage.ahead(run, spans, lambda _: size / (96 << 20)))
    return map(run, spans)


def merge(job: PoolJob) -> None:
    settings, plan, outputs = job.settings, job.plan, Outputs(job)
    is_fairseq = plan.source is None
    if is_fairseq:  # Another run may have finished since the plan.
        check_dictionaries(plan.output.copies, [other for other in job.place.neighbours() if not other.claimant()])
    results = list(job.results(PASS, lambda result: (result.load(_DEVICE_NAME), result.get("lengths").copy())))
    before, merged, after = _joined([lengths for _, lengths in results])
    stage_sidecars(outputs, plan.sidecars)
    written = output.stage(job, PASS, outputs, plan.output)
    metrics = {
        "utterances": len(after),
        "frames_before": int(before.sum()),
        "frames_after": int(after.sum()),
        "empty_utterances": int((after == 0).sum()),
        "short_utterances": 0 if settings.whole else int((after < SHORTEST_TRAINED).sum()),
    }
    splits = ", ".join(plan.output.splits) or storage.basename(settings.input)
    warnings = [*job.notes, *_warnings(settings, splits, metrics, merged, is_fairseq=is_fairseq)]
    device_names = sorted({name for name, _ in results})
    where = " and ".join(device_names) or settings.device
    if not settings.no_report:
        from tensormill.steps.pooling import report

        outputs.write(plan.report, report.page(settings, splits, where, before, after, metrics, warnings).render())
    count = counted(len(after), "utterance" if is_fairseq else "sample")
    summary = f"{splits}: {count}, {before.sum():,} frames pooled to {after.sum():,} on {where}."
    details = written.details | {"device": settings.device, "device_names": device_names}
    outputs.publish(" ".join([summary, *plan.remarks]), metrics, warnings, **details)


def _warnings(
    settings: PoolSettings, splits: str, metrics: dict[str, int], merged: Array, *, is_fairseq: bool
) -> Iterator[str]:
    padding_only = segments.padding_only(merged, settings)
    if padding_only or not (settings.is_adaptive or settings.rate_is_one_in_k):
        yield (
            f"{splits}: uniform windows distort time at rate {settings.rate:g}, and {padding_only:,} output frames are "
            "pure padding. --windows adaptive avoids both."
        )
    short = metrics["short_utterances"]
    if short and is_fairseq:
        yield (
            f"{splits}: {counted(short, 'utterance')} under {SHORTEST_TRAINED} frames, {metrics['empty_utterances']:,} "
            "of them empty. They are kept, but fairseq's trainer drops them silently."
        )


def most_workers(settings: PoolSettings) -> int | None:
    return devices.most_workers(settings.device)
