"""Pools each unit's utterances, and publishes a split with its lengths and sidecars."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from tensormill import storage
from tensormill.dataset.layouts import cluster_ids
from tensormill.engine import devices
from tensormill.engine.publish import Outputs
from tensormill.engine.records import Record
from tensormill.errors import counted
from tensormill.formats import documents, dtypes, opening, values
from tensormill.formats.dtypes import Array
from tensormill.formats.tensor import Tensor
from tensormill.steps.pooling import cpu, output_file, segments
from tensormill.steps.pooling.plan import PoolJob, PoolTask, check_dictionaries
from tensormill.steps.pooling.segments import Segments
from tensormill.steps.pooling.settings import PoolSettings

PASS = "pool"
SHORTEST_TRAINED = 3
"""fairseq's wav2vec-U trainer drops shorter utterances without a word."""


@dataclass(frozen=True)
class Pooled:
    piece: output_file.Piece
    device_name: str
    """What did the work. The merge cannot tell, since it may run on another machine."""


_POOLED = Record("pooled", Pooled)


def work(task: PoolTask) -> None:
    settings, unit = task.job.settings, task.unit
    device_name = _start_gpu() if settings.device == "cuda" else "cpu"
    before = lengths = np.array(unit.lengths, np.int64)
    reductions = []
    if unit.clusters:
        lines = cluster_ids.runs(unit.clusters.file, lengths, (unit.clusters.start, unit.clusters.stop))
        run_starts = [starts for starts, _ in lines]
        reductions.append(segments.runs(lengths, run_starts))
        lengths = np.array(list(map(len, run_starts)), np.int64)
    if settings.rate:
        reductions.append(segments.windows(lengths, settings))
    pooler = _on_gpu if settings.device == "cuda" else _on_cpu
    blocks = pooler(opening.open_tensor(unit.features), unit.first_row, reductions, settings.reduce)
    piece = output_file.write(task, blocks)
    with task.saving() as result:
        result.put("lengths", np.stack([before, segments.pooled_lengths(lengths, settings)]))
        result.save(_POOLED, Pooled(piece, device_name))


@cache
def _start_gpu() -> str:
    """Log the GPU's name, once in each process, and return it."""
    name = devices.require_gpu()
    print(f"Pooling on {name}.", file=sys.stderr)
    return name


def _on_gpu(features: Tensor, row: int, reductions: Sequence[Segments], reduce: str) -> Iterator[Array]:
    from tensormill.steps.pooling.gpu import TorchPooler

    return TorchPooler(features, row, reduce, "cuda").pool(reductions)


def _on_cpu(features: Tensor, row: int, reductions: Sequence[Segments], reduce: str) -> Iterator[Array]:
    def run(span: tuple[int, int]) -> Array:
        batch = segments.batch(reductions, *span)
        frames = features.rows(row + batch.first, row + batch.stop)
        values.check_finite(features.uri, frames, [row + batch.first])
        return cpu.reduce_batch(frames, batch, reduce)

    # Locally a batch fits the cache. Column-major features are read a column at a time, which needs longer ones.
    size = features.source.chunk_bytes * (1 if features.strides[1] <= 1 else 4)
    value_bytes = features.dtype.itemsize if dtypes.is_float(features.dtype) else 8  # Integers are pooled as int64.
    spans = segments.cut(reductions, max(1, size // (features.shape[1] * value_bytes)))
    if storage.at(features.source.uri).high_latency:
        return (get() for _, get in storage.ahead(run, spans, lambda _: size / (96 << 20)))
    return map(run, spans)


def merge(job: PoolJob) -> None:
    settings, outputs = job.settings, Outputs(job)
    split = settings.split[0]
    at_rest = [other for other in job.place.neighbours() if not other.claimant()]
    check_dictionaries(job.plan.dictionaries, at_rest)  # Another run may have finished since the plan.
    results = list(job.results(PASS, lambda result: (result.load(_POOLED), result.get("lengths").copy())))
    before, after = np.hstack([np.zeros((2, 0), np.int64), *(lengths for _, lengths in results)])
    output_file.join(job, PASS, [pooled.piece for pooled, _ in results], outputs, f"{split}.npy")
    outputs.write(f"{split}.lengths", "".join(f"{length}\n" for length in after.tolist()).encode())
    for name, sidecar in (job.plan.sidecars | job.plan.dictionaries).items():
        with outputs.writing(name) as path, path.open("wb") as copy:
            copy.writelines(storage.open_entry(sidecar).chunks())
    metrics = {
        "utterances": len(after),
        "frames_before": int(before.sum()),
        "frames_after": int(after.sum()),
        "empty_utterances": int((after == 0).sum()),
        "short_utterances": int((after < SHORTEST_TRAINED).sum()),
    }
    warnings = [*job.notes, *_warnings(settings, metrics, job.plan.padding_only)]
    device_names = sorted({pooled.device_name for pooled, _ in results})
    where = " and ".join(device_names) or settings.device
    if not settings.no_report:
        from tensormill.steps.pooling import report

        outputs.write(f"{split}.report.html", report.page(settings, where, before, after, metrics, warnings).render())
    outputs.publish(
        f"{split}: {counted(len(after), 'utterance')}, {before.sum():,} frames pooled to {after.sum():,} on {where}.",
        metrics,
        warnings,
        outputs_format=documents.tag("pooled"),
        device=settings.device,
        device_names=device_names,
    )


def _warnings(settings: PoolSettings, metrics: dict[str, int], padding_only: int) -> Iterator[str]:
    split, rate = settings.split[0], settings.rate
    if padding_only or not (settings.is_adaptive or settings.rate_is_one_in_k):
        yield (
            f"{split}: uniform windows distort time at rate {rate:g}, and {padding_only:,} output frames are "
            "pure padding. --windows adaptive avoids both."
        )
    short = metrics["short_utterances"]
    if short:
        yield (
            f"{split}: {counted(short, 'utterance')} under {SHORTEST_TRAINED} frames, {metrics['empty_utterances']:,} "
            "of them empty. They are kept, but fairseq's trainer drops them silently."
        )


def most_workers(settings: PoolSettings) -> int | None:
    return devices.most_workers(settings.device)
