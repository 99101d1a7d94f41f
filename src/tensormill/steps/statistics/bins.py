"""Where a value lies in its dimension's histogram."""

import numpy as np

from tensormill.distributions.moments import Moments
from tensormill.distributions.patterns import Values
from tensormill.distributions.sparse_counts import Cells
from tensormill.formats.dtypes import Array
from tensormill.steps.statistics.kernels import coding


def rule(moments: Moments, bins: int, *, legacy: bool) -> tuple[Array, Array, Array]:
    """The arguments of `coding.bin_codes`: each dimension's origin and scale, and the limits."""
    low, high = moments.low, moments.high
    with np.errstate(all="ignore"):
        if legacy:
            low, high = low.astype(np.float32), high.astype(np.float32)
            scale = np.float32(bins - 1) / np.maximum(high - low, np.float32(1e-12))
        else:
            scale = np.where(high > low, bins / (high - low), 0)
    return low.copy(), scale, np.array([0, bins - 1, bins], low.dtype)


def of_values(found: Values, moments: Moments, bins: int, *, legacy: bool) -> Cells:
    values = found.values.astype(np.float32) if legacy else found.values
    return Cells(*coding.bin_cells(values, found.counts, found.edges, *rule(moments, bins, legacy=legacy)))


def dense(cells: Cells, bins: int) -> Array:
    """int64 `[dims, bins]`."""
    table = np.zeros((cells.dims, bins), np.int64)
    table.reshape(-1)[cells.dimension_of_each() * bins + cells.keys.view(np.int64)] = cells.counts
    return table
