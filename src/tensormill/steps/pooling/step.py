"""The pooling step."""

from collections.abc import Iterator, Sequence

import numpy as np

from tensormill import storage
from tensormill.datasets import fairseq
from tensormill.engine.job import Job
from tensormill.engine.publish import Outputs
from tensormill.engine.step import Task
from tensormill.errors import counted
from tensormill.files import dtypes, opening
from tensormill.files.dtypes import Array
from tensormill.files.tensor import Tensor
from tensormill.steps.pooling import device, kernels, pieces, segments
from tensormill.steps.pooling.segments import Segments
from tensormill.steps.pooling.settings import PoolSettings
from tensormill.storage import Entry

STAGE = "pool"
SHORTEST_TRAINED = 3
"""fairseq's wav2vec-U trainer drops shorter utterances without a word."""


def work(task: Task) -> None:
    settings, facts = task.job.settings, task.unit.facts
    before = lengths = np.array(facts["lengths"], np.int64)
    stages = []
    if settings.cluster_dir:
        starts = [starts for starts, _ in fairseq.cluster_runs(task.unit.files[1], lengths, tuple(facts["lines"]))]
        stages.append(segments.runs(lengths, starts))
        lengths = np.array(list(map(len, starts)), np.int64)
    if settings.rate:
        stages.append(segments.windows(lengths, settings))
    features = opening.open_tensor(task.unit.files[0])
    pooler = _on_gpu if settings.device == "cuda" else _on_cpu
    piece = pieces.write(task, pooler(features, facts["row"], stages, settings.reduce))
    with task.job.saving(STAGE, task.index) as result:
        result.put("lengths", np.stack([before, segments.pooled_lengths(lengths, settings)]))
        result.facts["piece"] = piece


def _on_gpu(features: Tensor, row: int, stages: Sequence[Segments], reduce: str) -> Iterator[Array]:
    device.require_gpu()
    from tensormill.steps.pooling.torch_path import TorchPooler

    return TorchPooler(features, row, reduce, "cuda").pool(stages)


def _on_cpu(features: Tensor, row: int, stages: Sequence[Segments], reduce: str) -> Iterator[Array]:
    def run(span: tuple[int, int]) -> Array:
        batch = segments.batch(stages, *span)
        return kernels.reduce_batch(features.rows(row + batch.first, row + batch.stop), batch, reduce)

    # Locally a batch fits the cache. Column-major features are read a column at a time, which needs longer ones.
    size = features.source.chunk_bytes * (1 if features.strides[1] <= 1 else 4)
    spans = segments.cut(stages, max(1, size // (features.shape[1] * features.dtype.itemsize)))
    if storage.at(features.source.uri).high_latency:
        return (get() for _, get in storage.ahead(run, spans, lambda _: size / (96 << 20)))
    return map(run, spans)


def merge(job: Job) -> None:
    settings = job.settings
    split, outputs = settings.split[0], Outputs(job)
    found = list(job.results(STAGE, lambda result: (result.facts["piece"], result.get("lengths").copy())))
    before, after = np.hstack([np.zeros((2, 0), np.int64), *(lengths for _, lengths in found)])
    dtype = dtypes.named(job.facts["dtype"])
    pieces.join(job, STAGE, [pieces.Piece(*piece) for piece, _ in found], dtype, outputs, f"{split}.npy")
    outputs.write(f"{split}.lengths", "".join(f"{length}\n" for length in after.tolist()).encode())
    for name, listed in job.facts["sidecars"].items():
        with outputs.writing(name) as path, path.open("wb") as copy:
            copy.writelines(storage.open_entry(Entry(*listed)).chunks())
    metrics = {
        "utterances": len(after),
        "frames_before": int(before.sum()),
        "frames_after": int(after.sum()),
        "empty_utterances": int((after == 0).sum()),
        "short_utterances": int((after < SHORTEST_TRAINED).sum()),
    }
    warnings = list(_warnings(settings, metrics, job.facts["padding_only"]))
    if not settings.no_report:
        from tensormill.steps.pooling import report

        outputs.write(f"{split}.report.html", report.page(settings, before, after, metrics, warnings).render())
    text = f"{split}: {counted(len(after), 'utterance')}, {before.sum():,} frames pooled to {after.sum():,}"
    outputs.publish(f"{text} on {settings.device}.", metrics, warnings, device=settings.device)


def _warnings(settings: PoolSettings, metrics: dict[str, int], padding_only: int) -> Iterator[str]:
    split, rate = settings.split[0], settings.rate
    if rate and settings.windows == "uniform" and (padding_only or abs(1 / rate - round(1 / rate)) > 1e-9):
        yield (
            f"{split}: uniform windows distort time at rate {rate:g}, and {padding_only:,} output frames are "
            "pure padding. --windows adaptive avoids both."
        )
    if short := metrics["short_utterances"]:
        yield (
            f"{split}: {counted(short, 'utterance')} under {SHORTEST_TRAINED} frames, {metrics['empty_utterances']:,} "
            "of them empty. They are kept, but fairseq's trainer drops them silently."
        )


def most_workers(settings: PoolSettings) -> int | None:
    if device.resolve(settings.device) == "cpu":
        return None
    device.require_gpu()
    return 1
