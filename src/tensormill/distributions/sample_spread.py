"""How far the means of a feature's samples lie apart, which tells whether a sample's rows move together.

It is a rough figure, from some rows of some samples. Which those are depends on how the work was cut up, so it is kept
beside the list of counted files, and not in stats.json.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from tensormill.distributions.moments import Moments
from tensormill.distributions.state import member
from tensormill.engine.results import Result
from tensormill.formats import dtypes
from tensormill.formats.dtypes import Array

_ROWS = 64
_NAME = "sample-means"


class SampleSpread(NamedTuple):
    means: Moments
    """Of the samples' means. One more dimension, the last, has the number of rows that went into a mean."""

    @classmethod
    def empty(cls, dims: int) -> "SampleSpread":
        return cls(Moments.empty(dims + 1))

    @property
    def std(self) -> Array | None:
        """None unless two samples of several rows were seen."""
        return self.means.std[:-1] if self.means.count[-1] > 1 else None

    @property
    def rows(self) -> float:
        return float(self.means.mean[-1])

    def add(self, rows: Array, weight: float) -> None:
        """`weight` is the number of samples that this one stands for."""
        if len(rows) < 2:
            return
        taken = dtypes.widen(rows[:: -(-len(rows) // _ROWS)])
        one = Moments.empty(len(self.means.count))
        with np.errstate(all="ignore"):
            mean = np.append(taken.mean(axis=0, dtype=np.float64), len(taken))
        is_finite = np.isfinite(mean)
        one.count[is_finite], one.mean[is_finite] = weight, mean[is_finite]
        self.means.merge(one)


def members(spreads: Iterable[SampleSpread]) -> Mapping[str, Array]:
    """What to save of each feature."""
    return {
        member(number, _NAME): np.stack([spread.means.count, spread.means.mean, spread.means.m2])
        for number, spread in enumerate(spreads)
        if spread.means.count[-1]
    }


def load(saved: Result | None, number: int, dims: int) -> SampleSpread:
    """It is empty if none was saved."""
    spread = SampleSpread.empty(dims)
    if saved and member(number, _NAME) in saved.names:
        spread.means.count[:], spread.means.mean[:], spread.means.m2[:] = saved.get(member(number, _NAME))
    return spread
