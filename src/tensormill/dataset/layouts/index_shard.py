"""Reads a finished shard of an index, in either layout. Postings are ordered by token, by split, then as they came."""

import numpy as np

from tensormill.errors import BadFileError
from tensormill.formats import opening
from tensormill.formats.dtypes import Array
from tensormill.formats.manifest import Manifest
from tensormill.formats.tensor import Tensor
from tensormill.storage import Entry


class Shard:
    """Opening a shard reads only its list of tokens. Token i has the postings `offsets[i]` to `offsets[i + 1]`."""

    def __init__(self, manifest: Manifest) -> None:
        def tensor(name: str) -> Tensor:
            return opening.open_tensor(manifest.entry(name))

        self._torch = manifest["layout"] == "torch"
        if self._torch:
            self.cls_reps, self.ids = tensor("cls_reps.pt"), tensor("cls_ex_ids.pt")
            self.tokens, self.offsets, self.tok_reps = _joined(manifest.entry("tok_reps.pt"))
            _, _, self._run_of_posting = _joined(manifest.entry("ivl_scatter_maps.pt"))
            _, self._first_run_of_token, self._documents = _joined(manifest.entry("shard_scatter_maps.pt"))
        else:
            self.cls_reps, self.ids = tensor("cls_reps.npy"), tensor("cls_ex_ids.npy")
            self.tokens, self.offsets = tensor("tokens.npy").read(), tensor("tok_offsets.npy").read()
            self.tok_reps, self._documents = tensor("tok_reps.npy"), tensor("tok_docs.npy")

    def document_rows(self, start: int, stop: int) -> Array:
        """For each posting in a range, its document's row in `cls_reps`."""
        if not self._torch:
            return self._documents.rows(start, stop)
        first_runs = for_each_posting(self._first_run_of_token, self.offsets, start, stop)
        runs = first_runs + self._run_of_posting.rows(start, stop)
        lowest, highest = int(runs.min()), int(runs.max())
        rows: Array = self._documents.rows(lowest, highest + 1)[runs - lowest]
        return rows


def for_each_posting(values: Array, offsets: Array, start: int, stop: int) -> Array:
    """Repeat each token's value for its postings from `start` to `stop`. `offsets` gives the tokens' boundaries."""
    first, last = np.searchsorted(offsets, [start, stop - 1], side="right") - 1
    return np.repeat(values[first : last + 1], np.diff(offsets[first : last + 2].clip(start, stop)))


def _joined(entry: Entry) -> tuple[Array, Array, Tensor]:
    """A .pt dict of consecutive views, as its keys, their offsets, and the one tensor that they divide."""
    file = opening.open_headers(entry)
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
