"""A shard on disk, in either layout. Postings are ordered by token, then by split, then as they came."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import numpy as np

from tensormill.datasets import listing
from tensormill.engine.publish import Outputs
from tensormill.errors import BadFileError, DataError
from tensormill.files import npy, opening, pt_writer
from tensormill.files.dtypes import Array, DType
from tensormill.files.manifest import Manifest
from tensormill.files.tensor import Tensor
from tensormill.storage import Entry, at

STEP_NAME = "sharding"
FLAT_FILES = (
    "cls_reps.npy",
    "cls_ex_ids.npy",
    "tok_reps.npy",
    "tok_docs.npy",
    "tokens.npy",
    "tok_offsets.npy",
)
TORCH_FILES = ("cls_reps.pt", "cls_ex_ids.pt", "tok_reps.pt", "ivl_scatter_maps.pt", "shard_scatter_maps.pt")
_INT64: DType = np.dtype(np.int64)


def folder(index: str, shard: int) -> str:
    return f"{index}/shard_{shard:02d}"


def numbers(index: str) -> list[int]:
    names = (re.fullmatch(r"shard_(\d\d|[1-9]\d{2,5})", name, re.ASCII) for name in listing.subfolders(index))
    return sorted(int(match[1]) for match in names if match)


class Writer(ExitStack):
    """Takes a shard's postings in order. `tokens` and `counts` describe all that will come."""

    def __init__(self, outputs: Outputs, use_torch: bool, tokens: Array, counts: Array) -> None:
        super().__init__()
        self._outputs, self._use_torch = outputs, use_torch
        self._tokens, self._counts, self._offsets = tokens, counts, np.append(0, np.cumsum(counts))
        self._runs = np.zeros(len(tokens), np.int64)
        self._written = 0

    def array(self, stem: str, dtype: DType, row_shape: tuple[int, ...] = (), stack: ExitStack | None = None) -> Any:
        stack = self if stack is None else stack
        path = stack.enter_context(self._outputs.writing(stem + (".pt" if self._use_torch else ".npy")))
        return stack.enter_context((pt_writer if self._use_torch else npy).appending(path, dtype, row_shape))

    def start_postings(self, dtype: DType, width: int) -> None:
        self._reps = self.array("tok_reps", dtype, (width,))
        if self._use_torch:
            self._within, self._documents = (
                self.array(stem, _INT64) for stem in ("ivl_scatter_maps", "shard_scatter_maps")
            )
        else:
            self._documents = self.array("tok_docs", np.dtype(np.int32))

    def add_postings(self, vectors: Array, rows: Array) -> None:
        """`rows` gives each posting's document. A document's postings of one token come in one call."""
        self._reps.append(vectors)
        if not self._use_torch:
            self._documents.append(rows)
            return
        token = token_positions(self._offsets, self._written, self._written + len(rows))
        opens = (np.diff(rows, prepend=-1) != 0) | (np.diff(token, prepend=-1) != 0)
        earlier = self._runs.sum()
        self._runs += np.bincount(token[opens], minlength=len(self._runs))
        self._within.append(earlier + np.cumsum(opens) - 1 - (np.cumsum(self._runs) - self._runs)[token])
        self._documents.append(rows[opens].astype(np.int64))
        self._written += len(rows)

    def end_postings(self) -> None:
        if self._use_torch:
            self._reps.divide(self._tokens, self._counts)
            self._within.divide(self._tokens, self._counts)
            self._documents.divide(self._tokens, self._runs)
        else:
            self.array("tokens", _INT64).append(self._tokens)
            self.array("tok_offsets", _INT64).append(self._offsets)


def token_positions(offsets: Array, start: int, stop: int) -> Array:
    """For each posting in a range, the position of its token among those that `offsets` divides."""
    first, last = np.searchsorted(offsets, [start, stop - 1], side="right") - 1
    return np.repeat(np.arange(first, last + 1), np.diff(offsets[first : last + 2].clip(start, stop)))


class Shard:
    """A finished shard. Opening it reads only its list of tokens."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._torch = manifest["layout"] == "torch"
        end = ".pt" if self._torch else ".npy"
        self.cls_reps, self.ids = self._tensor("cls_reps" + end), self._tensor("cls_ex_ids" + end)
        if self._torch:
            self.tokens, self.offsets, self._reps = _joined(manifest.entry("tok_reps.pt"))
            self._within = _joined(manifest.entry("ivl_scatter_maps.pt"))[2]
            _, self._run_offsets, self._documents = _joined(manifest.entry("shard_scatter_maps.pt"))
        else:
            self.tokens, self.offsets = (
                self._tensor("tokens.npy").read(),
                self._tensor("tok_offsets.npy").read(),
            )
            self._reps, self._documents = self._tensor("tok_reps.npy"), self._tensor("tok_docs.npy")

    def _tensor(self, name: str) -> Tensor:
        return opening.open_tensor(self._manifest.entry(name))

    @property
    def posting_bytes(self) -> int:
        return max(1, self._reps.nbytes // max(1, self._reps.shape[0]))

    def postings(self, start: int, stop: int) -> tuple[Array, Array]:
        """A range of postings: their vectors, and their documents as rows of `cls_reps`."""
        if not self._torch:
            return self._reps.rows(start, stop), self._documents.rows(start, stop)
        runs = self._run_offsets[token_positions(self.offsets, start, stop)] + self._within.rows(start, stop)
        return self._reps.rows(start, stop), self._documents.rows(int(runs.min()), int(runs.max()) + 1)[
            runs - runs.min()
        ]


def _joined(entry: Entry) -> tuple[Array, Array, Tensor]:
    """A .pt dict of consecutive views, as its keys, their offsets, and the one tensor that they divide."""
    file = opening.open_file(at(entry.uri).open(entry))
    keys = list(file.keys or ())
    if not keys:
        return np.zeros(0, np.int64), np.zeros(1, np.int64), Tensor.of(entry.uri, np.zeros(0))
    views = [file.get(key) for key in keys]
    first, offsets = views[0], np.cumsum([0, *(view.shape[0] for view in views)])
    row_bytes = first.nbytes // first.shape[0]
    if [view.offset for view in views] != (first.offset + offsets[:-1] * row_bytes).tolist():
        raise BadFileError(entry.uri, "it is not as tensormill wrote it. Run `tensormill shard` again.")
    shape = (int(offsets[-1]), *first.shape[1:])
    whole = Tensor.declared(first.source, first.offset, first.source.size, first.dtype, shape)
    return np.array(list(map(int, keys)), np.int64), offsets, whole


def finished_shards(index: str) -> Iterator[Manifest]:
    """Every shard of an index, all from the same input and shard count."""
    first = shard_manifest(index, 0)
    yield first
    for shard in range(1, first["shards"]):
        manifest = shard_manifest(index, shard)
        if any(manifest[fact] != first[fact] for fact in ("shards", "input_fingerprint")):
            raise DataError(
                f"{manifest.folder}: it was built from other input or for another shard count than shard_00. "
                "Run `tensormill shard` again."
            )
        yield manifest


def shard_manifest(index: str, shard: int) -> Manifest:
    uri = folder(index, shard)
    manifest = Manifest.load(uri)
    if manifest is None or manifest.step != STEP_NAME or manifest["shard_id"] != shard:
        raise DataError(f"{uri}: this shard is missing or unfinished. Run `tensormill shard` to the end first.")
    return manifest
