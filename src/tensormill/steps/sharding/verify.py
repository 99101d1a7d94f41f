"""Proves that the shards hold every document and every posting exactly once.

A shard is read back, and its checksums must equal those of its splits. Documents are hashed in order. Each posting
is hashed with its token, its document's id and its vector, and those hashes are added up, which ignores order.
The plan has shown that no id is in two splits.
"""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import cache

import numpy as np
import xxhash

from tensormill.dataset.layouts import coil, index, index_shard, postings
from tensormill.engine.place import Place
from tensormill.engine.publish import Outputs
from tensormill.engine.records import Record
from tensormill.engine.results import Result
from tensormill.errors import DataError, counted
from tensormill.formats.dtypes import Array
from tensormill.formats.tensor import Tensor
from tensormill.steps.sharding import build, plan
from tensormill.steps.sharding.plan import ShardJob, ShardTask, VerifiedShard

PASS = "verify"
_VERIFIED = Record("verified", VerifiedShard)
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class DocumentChecksum:
    """Covers the documents' ids and vectors, in their order."""

    count: int
    negative_ids: int
    """The hash takes an id's 64 bits, which are the same for -1 and for 2^64 - 1."""
    hashes: tuple[bytes, bytes]

    @classmethod
    def of(cls, parts: Iterable[tuple[Tensor, Tensor]]) -> "DocumentChecksum":
        """Each part has ids and their vectors."""
        count = negative_ids = 0
        id_hash, vector_hash = xxhash.xxh3_128(), xxhash.xxh3_128()
        for stored_ids, vectors in parts:
            ids = stored_ids.read()
            count += len(ids)
            negative_ids += int(np.count_nonzero(ids < 0))
            id_hash.update(_bits(ids).tobytes())
            for block in vectors.blocks(vectors.source.chunk_bytes):
                vector_hash.update(np.ascontiguousarray(block).view(np.uint8).data)
        return cls(count, negative_ids, (id_hash.digest(), vector_hash.digest()))


@dataclass
class PostingChecksum:
    """Covers the postings in any order."""

    count: int = 0
    negative_ids: int = 0
    hash_sum: int = 0

    def add(self, tokens: Array, ids: Array, vectors: Array) -> None:
        """Add a hash of each row's token, document id and vector."""
        words = _words(vectors)
        weights = _weights(words.shape[1] + 2)
        hashes = words @ weights[2:]
        hashes += _bits(tokens) * weights[0]
        hashes += _bits(ids) * weights[1]
        for _ in range(2):  # Without this mixing, two rows could trade their ids and keep the sum.
            hashes ^= hashes >> 32
            hashes *= _GOLDEN_RATIO
        self.count += len(ids)
        self.negative_ids += int(np.count_nonzero(ids < 0))
        self.hash_sum = (self.hash_sum + int(hashes.sum())) % 2**64


def _words(vectors: Array) -> Array:
    """Each vector's bytes as the widest unsigned integers that divide them."""
    data = np.ascontiguousarray(vectors).view(np.uint8)
    size = next(size for size in (8, 4, 2, 1) if data.shape[1] % size == 0)
    words = data.view(f"u{size}")
    if size < 8:
        return words.astype(np.uint64)
    # A product carries only upwards, so two flipped top bits would cancel unless they are also brought down.
    folded: Array = words >> 32
    folded ^= words
    return folded


def _bits(integers: Array) -> Array:
    return integers.view(np.uint64) if integers.itemsize == 8 else integers.astype(np.uint64)


@cache
def _weights(count: int) -> Array:
    odd: Array = np.random.default_rng(0).integers(0, 1 << 63, count, np.uint64) * np.uint64(2) + np.uint64(1)
    return odd


_Checksums = dict[str, DocumentChecksum | PostingChecksum]


def work(task: ShardTask) -> None:
    manifest = index.shard_manifest(task.job.folder, task.index)
    shard = index_shard.Shard(manifest)
    with ThreadPoolExecutor(1) as helper:
        reading_back = helper.submit(_sum_shard, shard)
        expected = _sum_splits(postings.open_splits(task.unit.splits))
        stored = reading_back.result()
    for kind, checksum in expected.items():
        if stored[kind] != checksum:
            Place(manifest.folder).withdraw()
            raise DataError(
                f"{manifest.folder}: its {stored[kind].count:,} {kind} are not the {checksum.count:,} of its splits. "
                "Its manifest was removed: run again to rebuild it."
            )
    size = sum(digest.size for digest in manifest.outputs.values())
    with task.saving() as result:
        result.put("lists", np.stack([shard.tokens, np.diff(shard.offsets)]))
        result.save(
            _VERIFIED, VerifiedShard(manifest["splits"], stored["documents"].count, stored["postings"].count, size)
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
