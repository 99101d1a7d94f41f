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
_SAMPLES = 32
"""That are looked at before the stride grows."""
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


class Collector:
    """Takes a feature's samples in order. It looks at ever fewer of them, each of which then stands for more."""

    def __init__(self, dims: int, weight: int) -> None:
        """`weight` is the number of units that this one stands for."""
        self._spread, self._weight = SampleSpread.empty(dims), weight
        self._means: list[Array] = []
        self._stride, self._seen = 1, 0

    def add(self, rows: Array) -> None:
        """A sample's rows, or its first block of them."""
        self._seen += 1
        if self._seen % self._stride or len(rows) < 2:
            return
        taken = dtypes.widen(rows[:: -(-len(rows) // _ROWS)])
        with np.errstate(all="ignore"):
            self._means.append(np.append(taken.sum(axis=0, dtype=np.float64) / len(taken), len(taken)))
        if len(self._means) == _SAMPLES:
            self.finish()
            self._stride *= 3

    def finish(self) -> SampleSpread:
        if self._means:
            means, self._means = np.array(self._means), []
            is_finite, part = np.isfinite(means), Moments.empty(means.shape[1])
            count, weight = is_finite.sum(axis=0), self._stride * self._weight
            with np.errstate(all="ignore"):
                part.count[:], part.mean[:] = count * weight, means.sum(axis=0, where=is_finite) / count.clip(1)
                part.m2[:] = np.square(means - part.mean).sum(axis=0, where=is_finite) * weight
            self._spread.means.merge(part)
        return self._spread


def members(spreads: Iterable[SampleSpread]) -> Mapping[str, Array]:
    """What to save of each feature."""
    return {
        member(number, _NAME): np.stack([spread.means.count, spread.means.mean, spread.means.m2])
        for number, spread in enumerate(spreads)
        if spread.means.count[-1]
    }


def is_member(name: str) -> bool:
    return name.endswith(_NAME)


def load(saved: Result | None, number: int, dims: int) -> SampleSpread:
    """It is empty if none was saved."""
    spread = SampleSpread.empty(dims)
    if saved and member(number, _NAME) in saved.names:
        spread.means.count[:], spread.means.mean[:], spread.means.m2[:] = saved.get(member(number, _NAME))
    return spread
