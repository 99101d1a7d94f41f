"""Builds one shard, in either layout: count the postings, then read each one straight into its place."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict

import numpy as np

from tensormill import storage
from tensormill.dataset.layouts import coil, index_shard, postings
from tensormill.engine.publish import Outputs
from tensormill.errors import counted
from tensormill.formats import documents, npy
from tensormill.formats.dtypes import Array, DType
from tensormill.formats.tensor import Tensor
from tensormill.formats.torch import writer as pt_writer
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
        copying = helper.submit(write_documents, outputs, settings.use_torch, ids, vectors)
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
        writer_class = TorchWriter if settings.use_torch else FlatWriter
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


def write_documents(outputs: Outputs, use_torch: bool, ids: Array, vectors: Sequence[Tensor]) -> None:
    """`vectors` has each split's document vectors."""
    writer, suffix = (pt_writer, "pt") if use_torch else (npy, "npy")
    dtype, row_shape = vectors[0].dtype, vectors[0].shape[1:]
    with outputs.writing(f"cls_reps.{suffix}") as path, writer.appending(path, dtype, row_shape) as file:
        for tensor in vectors:
            for block in tensor.blocks(tensor.source.chunk_bytes):
                file.append(block)
    with outputs.writing(f"cls_ex_ids.{suffix}") as path, writer.appending(path, ids.dtype, ()) as file:
        file.append(ids)


class FlatWriter:
    """Takes a shard's postings in order. `tokens` and `counts` describe all that will come.

    Its files are complete when `files` is closed.
    """

    def __init__(self, outputs: Outputs, files: ExitStack, tokens: Array, counts: Array, like: Tensor) -> None:
        self._outputs, self._files = outputs, files
        self._vectors = self._open("tok_reps.npy", like.dtype, like.shape[1:])
        self._documents = self._open("tok_docs.npy", np.dtype(np.int32))
        self._open("tokens.npy", np.dtype(np.int64)).append(tokens)
        self._open("tok_offsets.npy", np.dtype(np.int64)).append(np.append(0, np.cumsum(counts)))

    def _open(self, name: str, dtype: DType, row_shape: tuple[int, ...] = ()) -> npy.Appender:
        path = self._files.enter_context(self._outputs.writing(name))
        return self._files.enter_context(npy.appending(path, dtype, row_shape))

    def add(self, vectors: Array, rows: Array) -> None:
        self._vectors.append(vectors)
        self._documents.append(rows)


class TorchWriter:
    """Like `FlatWriter`, for COIL's three dicts. A run is one document's postings of one token."""

    def __init__(self, outputs: Outputs, files: ExitStack, tokens: Array, counts: Array, like: Tensor) -> None:
        self._outputs, self._files = outputs, files
        self._tokens, self._counts = tokens, counts
        self._offsets = np.append(0, np.cumsum(counts))
        self._vectors = self._open("tok_reps.pt", like.dtype, like.shape[1:])
        self._run_of_posting = self._open("ivl_scatter_maps.pt", np.dtype(np.int64))
        self._document_of_run = self._open("shard_scatter_maps.pt", np.dtype(np.int64))
        self._run_counts = np.zeros(len(tokens), np.int64)
        self._written = 0
        files.callback(self._divide_by_token)

    def _open(self, name: str, dtype: DType, row_shape: tuple[int, ...] = ()) -> pt_writer.RowWriter:
        path = self._files.enter_context(self._outputs.writing(name))
        return self._files.enter_context(pt_writer.appending(path, dtype, row_shape))

    def add(self, vectors: Array, rows: Array) -> None:
        """`rows` gives each posting's document. A document's postings of one token come in one call."""
        start, stop = self._written, self._written + len(rows)
        token = index_shard.for_each_posting(np.arange(len(self._tokens)), self._offsets, start, stop)
        opens_run = (np.diff(rows, prepend=-1) != 0) | (np.diff(token, prepend=-1) != 0)
        run_in_shard = self._run_counts.sum() + np.cumsum(opens_run) - 1
        self._run_counts += np.bincount(token[opens_run], minlength=len(self._tokens))
        first_run_of_token = np.cumsum(self._run_counts) - self._run_counts
        self._vectors.append(vectors)
        self._run_of_posting.append(run_in_shard - first_run_of_token[token])
        self._document_of_run.append(rows[opens_run].astype(np.int64))
        self._written = stop

    def _divide_by_token(self) -> None:
        self._vectors.divide(self._tokens, self._counts)
        self._run_of_posting.divide(self._tokens, self._counts)
        self._document_of_run.divide(self._tokens, self._run_counts)
