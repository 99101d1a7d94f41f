"""Document ids, kept exactly. They are int64, or uint64 where one is 2^63 or more."""

from collections.abc import Iterable

import numpy as np

from tensormill.formats.dtypes import Array, DType

INT64: DType = np.dtype(np.int64)
UINT64: DType = np.dtype(np.uint64)


def widened(ids: Array) -> Array:
    """Ids of any integer type as int64, unless they need uint64."""
    return ids.astype(UINT64 if int(ids.max(initial=0)) >= 2**63 else INT64, copy=False)


def common_type(groups: Iterable[Array]) -> DType:
    """The type for several groups of widened ids. numpy would choose float64, which rounds them."""
    return UINT64 if any(ids.dtype == UINT64 for ids in groups) else INT64


def first_misfit(ids: Array, dtype: DType) -> int | None:
    """The first id that int64 or uint64 cannot hold, if there is one."""
    if ids.dtype.kind == dtype.kind:
        return None
    misfits = ids[ids.astype(INT64, copy=False) < 0]  # Each is negative, or turns negative.
    return int(misfits[0]) if len(misfits) else None


class Documents:
    """Finds documents' rows by their ids."""

    def __init__(self, ids: Array) -> None:
        ids = ids.view(INT64)
        self._order = np.argsort(ids, kind="stable").astype(np.int32)
        self._sorted = ids[self._order]
        self._lowest = int(self._sorted[0]) if len(ids) else 0
        self._table: Array | None = None
        span = int(self._sorted[-1]) - self._lowest + 1 if len(ids) else 0
        if span <= 4 * len(ids) + (1 << 22):  # Ten times faster than a search, where the ids are dense.
            self._table = np.full(span + 1, -1, np.int32)
            self._table[self._sorted - self._lowest] = self._order

    def rows(self, ids: Array) -> Array:
        """-1 for an id that is not there. The ids must have the same type as the documents'."""
        ids = ids.view(INT64)
        if self._table is not None:
            # Taken as unsigned, an id below the lowest lies past the end too, where the table's last cell holds -1.
            places = (ids - self._lowest).view(UINT64)
            rows: Array = self._table.take(np.minimum(places, len(self._table) - 1, out=places).view(INT64))
            return rows
        places = np.minimum(np.searchsorted(self._sorted, ids), len(self._sorted) - 1)
        return np.where(self._sorted[places] == ids, self._order[places], -1)
