"""The weights of one feature's inputs, and the figures that follow from theirs by arithmetic alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tensormill.distributions.moments import Moments
from tensormill.distributions.sample_spread import SampleSpread
from tensormill.distributions.stats_folder import Feature
from tensormill.formats.dtypes import Array


@dataclass(frozen=True)
class WeightedFeature:
    """One input's feature, with its weight in the merge."""

    feature: Feature
    factor: float
    """What each of its rows counts for. The factors keep the total weight at the total number of rows."""
    is_weighted: bool

    @property
    def weight(self) -> Array:
        """Of each dimension's finite values."""
        return self.feature.weighted_count * self.factor


def weighted(features: Sequence[Feature], shares: Sequence[float]) -> list[WeightedFeature]:
    """The `shares` add up to 1. Without any, every row counts the same."""
    if not shares:
        return [WeightedFeature(feature, 1.0, feature.is_weighted) for feature in features]
    rows = sum(feature.rows for feature in features)
    return [
        WeightedFeature(feature, share * rows / feature.rows, True)
        for feature, share in zip(features, shares, strict=True)
    ]


def moments(parts: Sequence[WeightedFeature]) -> Moments:
    """The counts are the true ones. The mean and the deviation are weighted."""
    total = Moments.empty(parts[0].feature.dims)
    for part in parts:
        total.merge(_recounted(part.feature.moments(), part.weight))
    return _recounted(total, np.sum([part.feature.count for part in parts], axis=0))


def row_norms(parts: Sequence[WeightedFeature]) -> Moments | None:
    """None unless every input has them."""
    total, count = Moments.empty(1), np.zeros(1)
    for part in parts:
        if (norms := part.feature.row_norms) is None:
            return None
        total.merge(_recounted(norms, norms.count * part.factor))
        count += norms.count
    return _recounted(total, count)


def sample_spread(parts: Sequence[WeightedFeature]) -> SampleSpread:
    total = SampleSpread.empty(parts[0].feature.dims)
    for part in parts:
        means = part.feature.sample_spread.means
        total.means.merge(_recounted(means, means.count * part.factor))
    return total


def _recounted(moments: Moments, count: Array) -> Moments:
    """With the same mean and deviation."""
    changed = Moments(moments.table.copy())
    changed.m2 *= _ratio(count, moments.count)
    changed.count[:] = count
    return changed


def weighted_count(parts: Sequence[WeightedFeature]) -> Array:
    total: Array = np.sum([part.weight for part in parts], axis=0)
    return total


def effective_count(parts: Sequence[WeightedFeature]) -> Array:
    """Kish's: the square of the weights' sum, over the sum of their squares."""
    squares = np.sum([_ratio(part.weight**2, part.feature.effective_count) for part in parts], axis=0)
    return _ratio(weighted_count(parts) ** 2, squares)


def average(values: Sequence[Array], weights: Sequence[Array]) -> Array:
    """For each dimension. If the values that have any weight are all the same, it is exactly that value."""
    table, shares = np.array(values), _ratio(np.array(weights), np.sum(weights, axis=0))
    heaviest = np.take_along_axis(table, shares.argmax(axis=0)[None], axis=0)[0]
    with np.errstate(all="ignore"):
        mean: Array = heaviest + np.sum(np.where(shares > 0, (table - heaviest) * shares, 0), axis=0)
    return mean


def _ratio(above: Array, below: Array) -> Array:
    """0 where `below` is."""
    ratio: Array = np.divide(above, below, out=np.zeros(np.shape(above)), where=below > 0)
    return ratio
