"""Proves that the shards hold every document and every posting exactly once.

A shard is read back, and its checksums must equal those of its splits. Documents are hashed in order. Each posting
is hashed with its token, its document's id and its vector, and those hashes are added up, which ignores order.
The plan has shown that no id is in two splits.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import numpy as np

from tensormill.dataset.layouts import coil, index, index_shard, postings
from tensormill.engine.place import Place
from tensormill.engine.publish import Outputs
from tensormill.engine.records import Record
from tensormill.engine.results import Result
from tensormill.errors import DataError, counted
from tensormill.formats.dtypes import Array
from tensormill.formats.tensor import Tensor
from tensormill.steps.sharding import build, plan
from tensormill.steps.sharding.checksum import DocumentChecksum, PostingChecksum
from tensormill.steps.sharding.plan import ShardJob, ShardTask, VerifiedShard

PASS = "verify"
_VERIFIED = Record("verified", VerifiedShard)
_Checksums = dict[str, DocumentChecksum | PostingChecksum]


def work(task: ShardTask) -> None:
    manifest = index.shard_manifest(task.job.folder, task.index)
    shard = index_shard.Shard(manifest)
    with ThreadPoolExecutor(1) as helper:
        reading_back = helper.submit(_sum_shard, shard)
        expected = _sum_splits(postings.open_splits(task.unit.splits))
        found = reading_back.result()
    for kind, checksum in expected.items():
        if found[kind] != checksum:
            Place(manifest.folder).withdraw()
            raise DataError(
                f"{manifest.folder}: its {found[kind].count:,} {kind} are not the {checksum.count:,} of its splits. "
                "Its manifest was removed: run again to rebuild it."
            )
    size = sum(digest.size for digest in manifest.outputs.values())
    with task.saving() as result:
        result.put("lists", np.stack([shard.tokens, np.diff(shard.offsets)]))
        result.save(
            _VERIFIED, VerifiedShard(manifest["splits"], found["documents"].count, found["postings"].count, size)
        )


def _sum_splits(splits: Sequence[coil.Split]) -> _Checksums:
    checksum = PostingChecksum()
    for split in splits:
        tokens, starts, _ = split.offsets()
        offsets = np.append(starts, split.tok_reps.shape[0])
        for start, stop, vectors in _blocks(split.tok_reps):
            posted = index_shard.for_each_posting(tokens, offsets, start, stop)
            checksum.add(posted, split.tok_pids.rows(start, stop), vectors)
    documents = DocumentChecksum.of((split.cls_pids, split.cls_reps) for split in splits)
    return {"documents": documents, "postings": checksum}


def _sum_shard(shard: index_shard.Shard) -> _Checksums:
    checksum = PostingChecksum()
    ids = shard.ids.read()
    for start, stop, vectors in _blocks(shard.tok_reps):
        rows = shard.document_rows(start, stop)
        if rows.min() >= 0 and rows.max() < len(ids):  # Otherwise the count falls short.
            posted = index_shard.for_each_posting(shard.tokens, shard.offsets, start, stop)
            checksum.add(posted, ids.take(rows), vectors)
    return {"documents": DocumentChecksum.of([(shard.ids, shard.cls_reps)]), "postings": checksum}


def _blocks(vectors: Tensor) -> Iterator[tuple[int, int, Array]]:
    start = 0
    for block in vectors.blocks(2 * vectors.source.chunk_bytes):
        yield start, start + len(block), block
        start += len(block)


def merge(job: ShardJob) -> None:
    settings, outputs = job.settings, Outputs(job)
    shards: list[VerifiedShard] = []
    tokens: Array = np.zeros(0, np.int64)
    lengths: Array = np.zeros(0, np.int64)
    for shard, (shard_tokens, shard_lengths) in job.results(PASS, _load):
        shards.append(shard)
        tokens, positions = np.unique(np.append(tokens, shard_tokens), return_inverse=True)
        lengths = np.bincount(positions, weights=np.append(lengths, shard_lengths)).astype(np.int64)
    metrics = {
        "documents": sum(shard.documents for shard in shards),
        "postings": sum(shard.postings for shard in shards),
        "shards": len(shards),
        "tokens": len(tokens),
    }
    if not settings.no_report:
        from tensormill.steps.sharding import report

        outputs.write("report.html", report.page(settings, metrics, shards, tokens, lengths).render())
    for place in plan.surplus(job.folder, settings.shards):
        place.clear()
    text = f"Verified {counted(len(shards), 'shard')}: {build.describe(metrics, settings)}"
    outputs.publish(text, metrics, shards=settings.shards, **asdict(job.plan))


def _load(result: Result) -> tuple[VerifiedShard, Array]:
    return result.load(_VERIFIED), result.get("lists").copy()
