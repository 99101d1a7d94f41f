"""What Parquet and Arrow files share: each numeric column is a field, whose first axis counts the rows."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from tensormill.formats import limits, table_rows
from tensormill.formats.container import TensorFile, Unread
from tensormill.formats.decoded import Decoded, Recent
from tensormill.formats.dtypes import Array
from tensormill.formats.lazy import Box
from tensormill.formats.table_rows import IrregularError, Sizes
from tensormill.formats.table_schema import Layout, Leaf
from tensormill.storage import Source

STEP_BYTES = 4 << 20
"""How much of a column is decoded at once."""
SPLITTABLE_BYTES = 32 << 20
"""Reading from the middle of a row group or a compressed batch decodes all that comes before in it."""


class Table(TensorFile):
    is_table = True
    often_metadata = True

    def __init__(self, source: Source, layout: Layout) -> None:
        self.uri, self.keys = source.uri, list(layout.entries)
        self._source, self._layout, self._recent = source, layout, Recent()
        self._opened: dict[str, Column | Unread] = {}

    def get(self, key: str) -> Any:
        if key not in self._opened:
            entry = self._layout.entries[key]
            try:
                self._opened[key] = entry if isinstance(entry, Unread) else self._open(entry)
            except IrregularError as error:
                self._opened[key] = Unread(error.held, holds_numbers=True)
        return self._opened[key]

    @abstractmethod
    def _open(self, leaf: Leaf) -> "Column":
        """It looks for the irregular row if the metadata shows that there is one."""


class Column(Decoded):
    counts_rows = True

    def __init__(self, source: Source, leaf: Leaf, rows: int, sizes: Sizes) -> None:
        super().__init__(source.uri, leaf.dtype, (rows, *table_rows.row_shape(leaf, sizes)))
        self._leaf, self._sizes = leaf, sizes
        limits.check_decoded(source.uri, source.size, self.shape, leaf.dtype.itemsize)
        check_row_bytes(source.uri, leaf, self.nbytes // max(1, rows))

    @abstractmethod
    def _pieces(self, start: int, stop: int) -> Iterator[Array]:
        """Consecutive arrays that make up this range of rows."""

    def read(self, box: Box | None = None) -> Array:
        (start, stop), *inner = box or self.whole
        cut = (slice(None), *[slice(*ends) for ends in inner])
        out, filled = None, 0
        for piece in self._pieces(start, stop):
            if len(piece) == stop - start:
                return piece[cut]
            if out is None:
                out = np.empty((stop - start, *piece[cut].shape[1:]), self.dtype)
            out[filled : filled + len(piece)] = piece[cut]
            filled += len(piece)
        return np.empty((0, *[last - first for first, last in inner]), self.dtype) if out is None else out

    def check_rows(self, start: int, stop: int) -> None:
        for _ in self._pieces(start, stop):
            pass


def check_row_bytes(uri: str, leaf: Leaf, size: int) -> None:
    if size > limits.PIECE_BYTES:
        what = f"a row of {leaf.name!r} has {size:,} bytes"
        raise limits.exceeded(uri, what, limits.PIECE_BYTES, "Spread its values over more rows.")
