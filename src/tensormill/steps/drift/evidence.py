"""What is judged, and how much it can show: rows that move together say no more than their sample does."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tensormill.distributions.distribution import Distribution, Staircase
from tensormill.distributions.stats_folder import Feature
from tensormill.formats.dtypes import Array

_LEAST_SHARED = 0.25
"""Where some dimension's rows move together, so do the others', even if their samples' means are alike."""
_MOST_MEANS = 128
"""The spread of the samples' means may rest on no more of them."""
_LEAST_TIES = 50
_TRACED_DIMS = 32
_STARTS = (np.arange(1, 0x7F80, dtype=np.uint32) << 16).view(np.float32).astype(np.float64)
_EDGES = np.concatenate([-_STARTS[::-1], np.nextafter(_STARTS, 0)])
"""Between the buckets that the statistics count in, each of which has the top half of a float32 pattern."""


@dataclass(frozen=True)
class Counted:
    """A feature's values, less those of `earlier` statistics that it includes."""

    feature: Feature
    earlier: Feature | None = None

    @property
    def rows(self) -> int:
        return self.feature.rows - (self.earlier.rows if self.earlier else 0)

    @property
    def samples(self) -> int | None:
        now, before = self.feature.samples, self.earlier.samples if self.earlier else 0
        return None if now is None or before is None else max(1, now - before)

    @cached_property
    def count(self) -> Array:
        """Of each dimension's finite values."""
        return self.feature.count - self.earlier.count if self.earlier else self.feature.count

    @cached_property
    def mean(self) -> Array:
        mean = self.feature.mean
        if self.earlier is None:
            return mean
        with np.errstate(all="ignore"):
            pull = np.where(self.earlier.count > 0, mean - self.earlier.mean, 0) * (self.earlier.count / self.count)
            return np.where(self.count > 0, mean + pull, np.nan)

    def distributions(self, dims: range) -> Iterator[Distribution]:
        whole = self.feature.distributions(dims)
        return map(Distribution.without, whole, self.earlier.distributions(dims)) if self.earlier else whole

    @cached_property
    def distinct_rows(self) -> Array:
        """For each dimension, the equal rows that would carry as much evidence. Chunks repeat each frame.

        Where there is no finite value, every row bears witness to that.
        """
        count = self.feature.effective_count if self.feature.is_weighted else self.count
        rows: Array = np.maximum(1, np.where(self.count > 0, count, self.rows) / self.feature.view.horizon)
        return rows

    def per_sample(self, shared: Array) -> Array:
        """One over the number of samples, times the share of each dimension's variance that a sample has as a whole."""
        if self.samples is None:
            return np.zeros(len(shared))
        frames = max(1, self.rows / self.feature.view.horizon)
        weight: Array = shared / np.maximum(1, self.samples * self.distinct_rows / frames)
        return weight

    def independent_rows(self, shared: Array) -> Array:
        """Between the number of samples and that of the rows."""
        rows: Array = 1 / np.maximum(self.per_sample(shared), 1 / self.distinct_rows)
        return rows


def includes(feature: Feature, earlier: Feature) -> bool:
    """Whether the counts subtract, given that the feature has counted all of the earlier one's files."""
    if feature.is_weighted or earlier.is_weighted or feature.rows <= earlier.rows:
        return False
    is_lacking = (feature.count < earlier.count) | (feature.low > earlier.low) | (feature.high < earlier.high)
    return not is_lacking.any()


def has_grown(pairs: Sequence[tuple[Feature, Feature]]) -> bool:
    """Whether features hold all of the earlier ones' values, though their files were appended to, or copied.

    Then no bucket has lost a value. In a fresh sample, a rare bucket loses one about as often as it stays the same.
    """
    ties = 0
    for feature, earlier in pairs:
        if not includes(feature, earlier):
            return False
        dims = range(min(feature.dims, _TRACED_DIMS))
        for now, before in zip(feature.distributions(dims), earlier.distributions(dims), strict=True):
            most = _in_buckets(now.low, now.high)
            least = _in_buckets(before.high, before.low)
            if (most < least).any():
                return False
            ties += int(((most == least) & (least > 0)).sum())
    return ties >= _LEAST_TIES


def _in_buckets(upper: Staircase, lower: Staircase) -> Array:
    """For each bucket, what one staircase has up to its end, less what the other has before it."""
    return upper.weight_up_to(_EDGES[1:]) - lower.weight_up_to(_EDGES[:-1])


def shared_variance(features: Sequence[Feature], risk: float) -> list[Array]:
    """For each dimension, the share of its variance that lies between the samples, from 0 to 1.

    It is taken from the baseline alone, since damage to some new samples would raise it, and so excuse itself.
    """
    measured = [_between_samples(feature, risk) for feature in features]
    least = min(_LEAST_SHARED, max((float(shares.max()) for shares in measured), default=0))
    return [np.maximum(shares, least) for shares in measured]


def _between_samples(feature: Feature, risk: float) -> Array:
    """It is 0 unless the samples' means lie further apart than independent rows would put them."""
    spread, samples = feature.sample_spread, feature.samples or 0
    if spread.std is None or samples < 2:
        return np.zeros(feature.dims)
    freedom = min(samples, _MOST_MEANS) - 1
    with np.errstate(all="ignore"):
        share = (spread.std / feature.std) ** 2 * (samples / (samples - 1))
    surprise = -math.log(risk) / freedom
    by_chance = (1 + 2 * math.sqrt(surprise) + 2 * surprise) / spread.rows  # Laurent and Massart's bound on chi-square.
    return np.where(share > min(by_chance, 0.9), np.minimum(share, 1), 0)
