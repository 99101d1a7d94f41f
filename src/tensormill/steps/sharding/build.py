"""Builds one shard: count the postings, then read each one straight into its place."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict

import numpy as np

from tensormill import storage
from tensormill.dataset.layouts import coil, postings
from tensormill.engine.publish import Outputs
from tensormill.errors import counted
from tensormill.formats import documents
from tensormill.formats.dtypes import Array
from tensormill.steps.sharding import writing
from tensormill.steps.sharding.plan import ShardTask
from tensormill.steps.sharding.settings import UNIT_SIZE, ShardSettings

PASS = "build"
_LARGEST_CHUNK = 8 * UNIT_SIZE


def work(task: ShardTask) -> None:
    settings, outputs = task.job.settings, Outputs(task.job)
    splits = postings.open_splits(task.unit.splits)
    ids = np.concatenate([split.ids.astype(task.job.plan.id_type) for split in splits])
    # The disk is the limit, so the documents are already being written while the postings are counted.
    with ThreadPoolExecutor(1) as helper:
        vectors = [split.cls_reps for split in splits]
        copying = helper.submit(writing.write_documents, outputs, settings.use_torch, ids, vectors)
        counts = _write_postings(outputs, settings, splits, ids)
        copying.result()
    metrics = {"documents": len(ids), "postings": int(counts.sum()), "tokens": len(counts)}
    outputs.publish(
        f"Shard {settings.shard_id} of {settings.shards}: {describe(metrics, settings)}",
        metrics,
        outputs_format=documents.tag("torch-shard" if settings.use_torch else "flat-shard"),
        shard_id=settings.shard_id,
        shards=settings.shards,
        layout="torch" if settings.use_torch else "flat",
        splits=[storage.basename(storage.parent(split.entries[0].uri)) for split in splits],
        **asdict(task.job.plan),
    )


def describe(metrics: Mapping[str, int], settings: ShardSettings) -> str:
    text = f"{counted(metrics['documents'], 'document')} and {counted(metrics['postings'], 'posting')}."
    return text if settings.use_torch else f"{text} The layout is flat: COIL's own retrievers need --use-torch."


def _write_postings(outputs: Outputs, settings: ShardSettings, splits: Sequence[coil.Split], ids: Array) -> Array:
    """Returns each token's number of postings."""
    lists = postings.Lists.of(splits)
    tokens, first_lists = np.unique(lists.tokens, return_index=True)
    counts: Array = np.add.reduceat(lists.counts, first_lists)
    with ExitStack() as files:
        writer_class = writing.TorchWriter if settings.use_torch else writing.FlatWriter
        writer = writer_class(outputs, files, tokens, counts, like=splits[0].tok_reps)
        for chunk in postings.gather(splits, lists, ids, min(settings.unit_size, _LARGEST_CHUNK)):
            writer.add(*_group_by_document(chunk))
    return counts


def _group_by_document(chunk: postings.Chunk) -> tuple[Array, Array]:
    """The vectors and rows, with each document's postings together within each list.

    Documents stay in the order of their first posting.
    """
    vectors, rows, firsts = chunk
    goes_back = np.append(False, rows[1:] < rows[:-1])
    goes_back[firsts] = False
    if not goes_back.any():
        return vectors, rows
    list_numbers = np.repeat(np.arange(len(firsts)), np.diff(firsts, append=len(rows)))
    list_and_row = (list_numbers << 32) | rows
    _, first_seen, group = np.unique(list_and_row, return_index=True, return_inverse=True)
    order = np.argsort(first_seen[group], kind="stable")
    return vectors[order], rows[order]
