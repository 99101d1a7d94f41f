"""Builds one shard: count the postings, then read each one straight into its place."""

import os
import resource
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import NamedTuple

import numpy as np

from tensormill import storage
from tensormill.datasets import coil
from tensormill.engine.publish import Outputs
from tensormill.engine.step import Task
from tensormill.errors import changed, counted
from tensormill.files.dtypes import Array, DType
from tensormill.files.tensor import Tensor
from tensormill.steps.sharding.layout import Writer
from tensormill.steps.sharding.settings import UNIT_SIZE, ShardSettings

STAGE = "build"


class Lists(NamedTuple):
    """Each token's postings in each split, in the order in which the shard holds them."""

    tokens: Array
    splits: Array
    starts: Array
    counts: Array

    def chunks(self, postings: int) -> Iterator["Lists"]:
        """Whole lists, about `postings` at a time."""
        firsts = np.flatnonzero(np.diff((np.cumsum(self.counts) - self.counts) // postings, prepend=-1)).tolist()
        for first, stop in zip(firsts, [*firsts[1:], len(self.counts)], strict=False):
            yield Lists(*(column[first:stop] for column in self))


def open_splits(task: Task) -> list[coil.Split]:
    entries, each = task.unit.files, len(coil.FILES)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < 2 * len(entries) + 256:  # All of a shard's files are open at once.
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (2 * len(entries) + 256, hard))
    return [coil.Split(entries[first : first + each]) for first in range(0, len(entries), each)]


def work(task: Task) -> None:
    settings, splits, outputs = (
        task.job.settings,
        open_splits(task),
        Outputs(task.job),
    )
    lists = _count(splits)
    tokens, firsts = np.unique(lists.tokens, return_index=True)
    counts = np.add.reduceat(lists.counts, firsts)
    ids = np.concatenate([split.ids for split in splits])
    with Writer(outputs, settings.use_torch, tokens, counts) as writer, ThreadPoolExecutor(1) as helper:
        documents = helper.submit(_copy_documents, writer, splits, ids)
        writer.start_postings(splits[0].tok_reps.dtype, splits[0].tok_reps.shape[1])
        for vectors, rows in _gather(splits, lists, ids, min(settings.unit_size, 8 * UNIT_SIZE)):
            writer.add_postings(vectors, rows)
        writer.end_postings()
        documents.result()
    metrics = {"documents": len(ids), "postings": int(counts.sum()), "tokens": len(tokens)}
    outputs.publish(
        f"Shard {settings.shard_id} of {settings.shards}: {describe(metrics, settings)}",
        metrics,
        shard_id=settings.shard_id,
        shards=settings.shards,
        layout="torch" if settings.use_torch else "flat",
        splits=[storage.basename(storage.parent(split.entries[0].uri)) for split in splits],
        **task.job.facts,
    )


def describe(metrics: dict[str, int], settings: ShardSettings) -> str:
    text = f"{counted(metrics['documents'], 'document')} and {counted(metrics['postings'], 'posting')}."
    return text if settings.use_torch else f"{text} The layout is flat: COIL's own retrievers need --use-torch."


def _count(splits: Sequence[coil.Split]) -> Lists:
    offsets = [split.offsets() for split in splits]
    tokens, starts, counts = (np.concatenate(column) for column in zip(*offsets, strict=True))
    owners = np.repeat(np.arange(len(splits)), [len(found.tokens) for found in offsets])
    order = np.argsort(tokens, kind="stable")
    return Lists(tokens[order], owners[order], starts[order], counts[order])


def _copy_documents(writer: Writer, splits: Sequence[coil.Split], ids: Array) -> None:
    with ExitStack() as files:
        writer.array("cls_ex_ids", ids.dtype, stack=files).append(ids)
        vectors = writer.array("cls_reps", splits[0].cls_reps.dtype, splits[0].cls_reps.shape[1:], files)
        for split in splits:
            for block in split.cls_reps.blocks(split.cls_reps.source.chunk_bytes):
                vectors.append(block)


def _gather(splits: Sequence[coil.Split], lists: Lists, ids: Array, chunk_bytes: int) -> Iterator[tuple[Array, Array]]:
    vectors = _Rows([split.tok_reps for split in splits], splits[0].tok_reps.dtype)
    owners = _Rows([split.tok_pids for split in splits], np.dtype(np.int64))
    documents, bounds = coil.Documents(ids), np.cumsum([0, *(len(split.ids) for split in splits)])
    for chunk in lists.chunks(max(1, chunk_bytes // (vectors.row_bytes + 32))):
        found = owners.gather(chunk)
        rows, firsts = documents.rows(found), np.cumsum(chunk.counts) - chunk.counts
        low, high = bounds[chunk.splits], bounds[chunk.splits + 1]
        for bad in np.flatnonzero(
            (np.minimum.reduceat(rows, firsts) < low) | (np.maximum.reduceat(rows, firsts) >= high)
        ):
            split = splits[chunk.splits[bad]]
            raise split.unknown_document(np.setdiff1d(found[firsts[bad] :][: chunk.counts[bad]], split.ids)[0])
        order = group_documents(rows, firsts)
        yield (vectors.gather(chunk), rows) if order is None else (vectors.gather(chunk)[order], rows[order])


def group_documents(rows: Array, firsts: Array) -> Array | None:
    """The order that brings each document's postings together within each list, or None if they already are.

    Documents stay in the order of their first posting.
    """
    falls = np.append(False, rows[1:] < rows[:-1])
    falls[firsts] = False
    if not falls.any():
        return None
    keys = np.repeat(np.arange(len(firsts)) << 32, np.diff(firsts, append=len(rows))) | rows
    _, first_seen, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return np.argsort(first_seen[inverse], kind="stable")


class _Rows:
    """The same array in each split, for many small reads. What is not a plain local file is first copied to one."""

    def __init__(self, tensors: Sequence[Tensor], dtype: DType) -> None:
        self._dtype, self._row_shape = dtype, tensors[0].shape[1:]
        self.row_bytes = dtype.itemsize * int(np.prod(self._row_shape))
        self._sources, offsets = zip(*map(self._local, tensors), strict=True)
        self._offsets = np.array(offsets)
        self._descriptors = np.array([source.descriptor for source in self._sources])

    def _local(self, tensor: Tensor) -> tuple[storage.FileSource, int]:
        if isinstance(tensor.source, storage.FileSource) and tensor.stored_dtype == self._dtype and tensor.is_plain:
            return tensor.source, tensor.offset
        blocks = (np.ascontiguousarray(block, self._dtype).tobytes() for block in tensor.blocks())
        return storage.spool(tensor.source.uri, blocks), 0

    def gather(self, chunk: Lists) -> Array:
        out = np.empty((chunk.counts.sum(), *self._row_shape), self._dtype)
        sizes, view = chunk.counts * self.row_bytes, out.reshape(-1).view(np.uint8).data
        ends, places = np.cumsum(sizes), self._offsets[chunk.splits] + chunk.starts * self.row_bytes
        columns = (self._descriptors[chunk.splits], ends - sizes, ends, places)
        reads = zip(*(column.tolist() for column in columns), strict=True)
        got = [os.preadv(descriptor, (view[start:end],), place) for descriptor, start, end, place in reads]
        for short in np.flatnonzero(got != sizes):
            raise changed(self._sources[chunk.splits[short]].uri)
        for source in self._sources:
            source.check()
        return out
