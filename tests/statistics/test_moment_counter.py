"""The moments of many blocks, against numpy's in extended precision."""

import numpy as np
import pytest

from tensormill.steps.statistics.counters import MomentCounter
from tensormill.steps.statistics.tally import read_only


@pytest.mark.parametrize("dims", [1, 40, 600])
@pytest.mark.parametrize("blocks", [1, 16, 37])
def test_drifting_data_with_a_nan_in_one_block(dims, blocks):
    rows = 4096 if dims < 100 else 500
    random = np.random.default_rng(0)
    values = 1000 + random.normal(size=(blocks * rows, dims)) + np.linspace(0, 5, blocks * rows)[:, None]
    values[len(values) // 2, 0] = np.nan
    counter = MomentCounter(dims)
    for block in np.split(values, blocks):
        counter.add(read_only(block))
    found, exact = counter.total(), values.astype(np.longdouble)
    np.testing.assert_array_equal(found.count, np.isfinite(values).sum(axis=0))
    np.testing.assert_array_equal([found.low, found.high], [np.nanmin(values, axis=0), np.nanmax(values, axis=0)])
    np.testing.assert_allclose(found.mean, np.nanmean(exact, axis=0), rtol=1e-14)
    np.testing.assert_allclose(found.std, np.nanstd(exact, axis=0), rtol=1e-12)
