"""The postings of several COIL splits, read token by token."""

import itertools
import os
import resource
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from tensormill import storage
from tensormill.dataset.layouts import coil
from tensormill.dataset.layouts.document_ids import Documents
from tensormill.errors import changed
from tensormill.formats.dtypes import Array, DType
from tensormill.formats.tensor import Tensor
from tensormill.storage import Entry

_BYTES_BESIDE_A_VECTOR = 32
"""What else is held for each gathered posting: its id, its row and their temporary copies."""
_MOST_HELD_BYTES = 32 << 20


def open_splits(listed: Sequence[Sequence[Entry]]) -> list[coil.Split]:
    """Open all the splits at once, raising this process's limit on open files if it is too low."""
    needed = 2 * len(listed) * len(coil.FILES) + 256
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < needed:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (needed, hard))
    return [coil.Split(entries) for entries in listed]


class Lists(NamedTuple):
    """A list is one token's postings in one split. They are ordered by token, and then by split."""

    tokens: Array
    splits: Array
    starts: Array
    counts: Array

    @classmethod
    def of(cls, splits: Sequence[coil.Split]) -> "Lists":
        offsets = [split.offsets() for split in splits]
        tokens, starts, counts = (np.concatenate(column) for column in zip(*offsets, strict=True))
        owners = np.repeat(np.arange(len(splits)), [len(found.tokens) for found in offsets])
        order = np.argsort(tokens, kind="stable")
        return cls(tokens[order], owners[order], starts[order], counts[order])

    @property
    def firsts(self) -> Array:
        """Where each list starts when they are laid end to end."""
        firsts: Array = np.cumsum(self.counts) - self.counts
        return firsts

    def chunks(self, postings: int) -> Iterator["Lists"]:
        """Whole lists, about `postings` at a time."""
        chunk_of_list = self.firsts // postings
        edges = [*np.flatnonzero(np.diff(chunk_of_list, prepend=-1)).tolist(), len(self.counts)]
        for first, stop in itertools.pairwise(edges):
            yield Lists(*(column[first:stop] for column in self))


class Chunk(NamedTuple):
    """Whole lists, end to end."""

    vectors: Array
    rows: Array
    """Each posting's document, counted through all the splits."""
    firsts: Array
    """Where each list starts."""


def gather(splits: Sequence[coil.Split], lists: Lists, ids: Array, chunk_bytes: int) -> Iterator[Chunk]:
    """Read `lists` in their order. `ids` are the documents of all the splits."""
    held = min(chunk_bytes, _MOST_HELD_BYTES)
    vectors = _Column([(split.tok_reps, split.tok_reps.blocks()) for split in splits], splits[0].tok_reps.dtype, held)
    owners = _Column([(split.tok_pids, split.posting_ids(ids.dtype)) for split in splits], ids.dtype, held)
    documents = Documents(ids)
    first_rows = np.cumsum([0, *(len(split.ids) for split in splits)])
    for chunk in lists.chunks(max(1, chunk_bytes // (vectors.row_bytes + _BYTES_BESIDE_A_VECTOR))):
        found = owners.read(chunk)
        rows, firsts = documents.rows(found), chunk.firsts
        before_split = np.minimum.reduceat(rows, firsts) < first_rows[chunk.splits]
        after_split = np.maximum.reduceat(rows, firsts) >= first_rows[chunk.splits + 1]
        strays = np.flatnonzero(before_split | after_split)
        if len(strays):
            split, first = splits[chunk.splits[strays[0]]], firsts[strays[0]]
            listed = found[first : first + chunk.counts[strays[0]]]
            raise split.unknown_document(np.setdiff1d(listed, split.ids.astype(ids.dtype))[0])
        yield Chunk(vectors.read(chunk), rows, firsts)


class _Column:
    """The same array in each split, ready for many small reads.

    Each comes with its blocks, which are copied to scratch space unless it is a plain local file of the right type.

    The arrays' ends are held in memory, `held_bytes` in all. COIL stores tokens in the order in which it first saw
    them, so the ends hold the rare ones: most of the lists, each of which would cost a system call, in few bytes.
    """

    def __init__(self, arrays: Sequence[tuple[Tensor, Iterable[Array]]], dtype: DType, held_bytes: int) -> None:
        self._dtype, self._row_shape = dtype, arrays[0][0].shape[1:]
        self.row_bytes = dtype.itemsize * int(np.prod(self._row_shape))
        files = [self._local(tensor, blocks) for tensor, blocks in arrays]
        self._sources = [source for source, _ in files]
        self._offsets = np.array([offset for _, offset in files])
        file_ends = self._offsets + np.array([tensor.shape[0] for tensor, _ in arrays]) * self.row_bytes
        self._tail_starts = np.maximum(self._offsets, file_ends - held_bytes // len(arrays))
        spans = zip(self._sources, self._tail_starts.tolist(), file_ends.tolist(), strict=True)
        self._tails = [source.read(start, end - start) for source, start, end in spans]

    def _local(self, tensor: Tensor, blocks: Iterable[Array]) -> tuple[storage.FileSource, int]:
        if isinstance(tensor.source, storage.FileSource) and tensor.stored_dtype == self._dtype and tensor.is_plain:
            return tensor.source, tensor.offset
        plain = (np.ascontiguousarray(block, self._dtype).tobytes() for block in blocks)
        return storage.spool(tensor.source.uri, plain), 0

    def read(self, lists: Lists) -> Array:
        """Each list goes straight into its place."""
        out = np.empty((lists.counts.sum(), *self._row_shape), self._dtype)
        memory = out.reshape(-1).view(np.uint8).data
        starts, sizes = lists.firsts * self.row_bytes, lists.counts * self.row_bytes
        in_file = self._offsets[lists.splits] + lists.starts * self.row_bytes
        in_tail = in_file - self._tail_starts[lists.splits]
        for split, at, start, size in _rows_where(in_tail >= 0, lists.splits, in_tail, starts, sizes):
            memory[start : start + size] = self._tails[split][at : at + size]
        for split, at, start, size in _rows_where(in_tail < 0, lists.splits, in_file, starts, sizes):
            source = self._sources[split]
            if os.preadv(source.descriptor, (memory[start : start + size],), at) != size:
                raise changed(source.uri)
        for source in self._sources:
            source.check()
        return out


def _rows_where(wanted: Array, *columns: Array) -> Iterator[tuple[int, ...]]:
    """Some rows of a table, as Python's integers, which are quicker in a loop."""
    return zip(*(column[wanted].tolist() for column in columns), strict=True)
