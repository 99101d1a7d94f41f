"""Proves that the shards hold every document and every posting exactly once.

Each item is hashed with its ids and its vector, and the hashes are added up, which ignores order. The sum over a
shard as read back must equal the sum over its splits. The plan has shown that no id is in two splits.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tensormill.datasets import coil
from tensormill.engine.job import Job
from tensormill.engine.place import Place
from tensormill.engine.publish import Outputs
from tensormill.engine.step import Task
from tensormill.errors import DataError, counted
from tensormill.files.dtypes import Array
from tensormill.files.tensor import Tensor
from tensormill.steps.sharding import build, kernels, layout, plan

STAGE = "verify"
_Sums = dict[str, tuple[int, int]]


def work(task: Task) -> None:
    manifest = layout.shard_manifest(task.job.folder, task.index)
    shard = layout.Shard(manifest)
    with ThreadPoolExecutor(1) as helper:
        found = helper.submit(_sum_shard, shard)
        expected = _sum_splits(build.open_splits(task))
        for kind, (count, _) in expected.items():
            if found.result()[kind] != expected[kind]:
                Place(manifest.folder).withdraw()
                raise DataError(
                    f"{manifest.folder}: its {found.result()[kind][0]:,} {kind} are not the {count:,} of its splits. "
                    "Its manifest was removed: run again to rebuild it."
                )
    with task.job.saving(STAGE, task.index) as result:
        result.put("lists", np.stack([shard.tokens, np.diff(shard.offsets)]))
        result.facts = {
            "splits": manifest["splits"],
            "bytes": sum(size for size, _ in manifest.outputs.values()),
        }
        result.facts |= manifest["metrics"]


def _ranges(rows: int, row_bytes: int, near: Tensor) -> Iterator[tuple[int, int]]:
    step = max(1, 2 * near.source.chunk_bytes // row_bytes)
    return ((start, min(start + step, rows)) for start in range(0, rows, step))


def _row_bytes(vectors: Tensor) -> int:
    return vectors.shape[1] * vectors.dtype.itemsize


def _total(parts: Iterator[tuple[Array, Array, Array]]) -> tuple[int, int]:
    count = total = 0
    for tokens, documents, vectors in parts:
        count, total = count + len(documents), total + kernels.hash_sum(tokens, documents, vectors)
    return count, total % (1 << 64)


def _documents(ids: Array, vectors: Tensor) -> Iterator[tuple[Array, Array, Array]]:
    for start, stop in _ranges(len(ids), _row_bytes(vectors), vectors):
        yield np.zeros(stop - start, np.int64), ids[start:stop], vectors.rows(start, stop)


def _sum_splits(splits: Sequence[coil.Split]) -> _Sums:
    def postings(split: coil.Split) -> Iterator[tuple[Array, Array, Array]]:
        tokens, starts, _ = split.offsets()
        offsets = np.append(starts, split.tok_reps.shape[0])
        for span in _ranges(offsets[-1], _row_bytes(split.tok_reps), split.tok_reps):
            yield (
                tokens[layout.token_positions(offsets, *span)],
                split.tok_pids.rows(*span),
                split.tok_reps.rows(*span),
            )

    return {
        "documents": _total(part for split in splits for part in _documents(split.ids, split.cls_reps)),
        "postings": _total(part for split in splits for part in postings(split)),
    }


def _sum_shard(shard: layout.Shard) -> _Sums:
    ids = shard.ids.read()

    def postings() -> Iterator[tuple[Array, Array, Array]]:
        for span in _ranges(int(shard.offsets[-1]), shard.posting_bytes, shard.cls_reps):
            vectors, rows = shard.postings(*span)
            yield (
                shard.tokens[layout.token_positions(shard.offsets, *span)],
                ids.take(rows, mode="clip"),
                vectors,
            )

    return {"documents": _total(_documents(ids, shard.cls_reps)), "postings": _total(postings())}


def merge(job: Job) -> None:
    settings, outputs = job.settings, Outputs(job)
    shards, tokens = [], np.zeros(0, np.int64)
    lengths: Array = np.zeros(0)
    for facts, lists in job.results(STAGE, lambda result: (result.facts, result.get("lists").copy())):
        shards.append(facts)
        tokens, positions = np.unique(np.append(tokens, lists[0]), return_inverse=True)
        lengths = np.bincount(positions, np.append(lengths, lists[1]))
    metrics = {name: sum(shard[name] for shard in shards) for name in ("documents", "postings")}
    metrics |= {"shards": len(shards), "tokens": len(tokens)}
    if not settings.no_report:
        from tensormill.steps.sharding import report

        outputs.write("report.html", report.page(settings, metrics, shards, tokens, lengths.astype(np.int64)).render())
    for place in plan.surplus(settings):
        place.clear()
    text = f"Verified {counted(len(shards), 'shard')}: {build.describe(metrics, settings)}"
    outputs.publish(text, metrics, shards=settings.shards, **job.facts)
