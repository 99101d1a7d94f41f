"""The finished statistics, from which stats.json, the exports and the report are made."""

import math
import os
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tensormill.distributions.gaussian import Spread
from tensormill.distributions.moments import Moments
from tensormill.distributions.view import STORED, View
from tensormill.formats.dtypes import Array

NAME_WITHOUT_KEY = "latent"
"""The name of a feature that is read from bare tensors."""


@dataclass(frozen=True)
class Overall:
    """Of all finite values, whatever their dimension."""

    count: int
    mean: float
    std: float
    min: float
    max: float

    @classmethod
    def of(cls, count: Array, mean: Array, std: Array, low: Array, high: Array) -> "Overall":
        """From each dimension's figures."""
        known = count > 0
        if not known.any():
            return cls(0, math.nan, math.nan, math.nan, math.nan)
        share, mean, std = count[known] / count.sum(), mean[known], std[known]
        with np.errstate(all="ignore"):
            gaps = mean - mean[0]  # So that equal means give no deviation, however large they are.
            shift = share @ gaps
            deviation = np.sqrt(share @ (std**2 + (gaps - shift) ** 2))
        ends = float(low[known].min()), float(high[known].max())
        return cls(int(count.astype(np.int64).sum()), float(mean[0] + shift), float(deviation), *ends)

    @property
    def scale(self) -> float:
        """What gives the values a deviation of 1."""
        return 1 / self.std if self.std else math.nan


class Sampled(NamedTuple):
    """Of latents that are drawn from stored means and spreads. Each array has a value for each channel."""

    mean: Array
    std: Array
    variance: Array
    """The mean of the stored variances."""
    overall: Overall


@dataclass(frozen=True)
class Figures:
    """Each array has a value for each dimension, which is NaN where the dimension has no finite value."""

    key: str | None
    files: int
    skipped: dict[str, str]
    """Bad files, with the reasons."""
    empty: list[str]
    moments: Moments
    quantiles: dict[float, Array]
    rounded: bool
    names: list[str] | None = None
    """Of the dimensions."""
    low_files: list[str | None] | None = None
    """The file that holds each dimension's minimum, where that is known."""
    high_files: list[str | None] | None = None
    name: str = NAME_WITHOUT_KEY
    axis: int = -1
    ndim: int = 2
    flatten: bool = False
    gaussian: Spread | None = None
    variance: Array | None = None
    """With log-variances, the mean of `gaussian.variances` in each dimension of the second half."""
    view: View = STORED
    sample: str | None = None
    """What a sample is, in the schema's word. None if merged inputs differ in that."""
    samples: int | None = None
    """How many gave rows, if that is known."""
    row_norms: Moments | None = None
    """Of one dimension: the rows' Euclidean norms."""

    @property
    def rows(self) -> int:
        return self.moments.rows

    @property
    def dims(self) -> int:
        return len(self.moments.count)

    @property
    def low(self) -> Array:
        return self._where_known(self.moments.low)

    @property
    def high(self) -> Array:
        return self._where_known(self.moments.high)

    @property
    def mean(self) -> Array:
        return self._where_known(self.moments.mean)

    @property
    def std(self) -> Array:
        return self.moments.std

    @property
    def overall(self) -> Overall:
        return Overall.of(self.moments.count, self.mean, self.std, self.low, self.high)

    @property
    def sampled(self) -> Sampled | None:
        if self.gaussian is None:
            return None
        half = self.dims // 2
        with np.errstate(all="ignore"):
            variance = self.mean[half:] ** 2 + self.std[half:] ** 2 if self.gaussian == "std" else self.variance
            assert variance is not None
            mean, std = self.mean[:half], np.sqrt(self.std[:half] ** 2 + variance)
        unbounded = np.full(half, np.inf)
        return Sampled(mean, std, variance, Overall.of(self.moments.count[:half], mean, std, -unbounded, unbounded))

    @property
    def shared_folder(self) -> str:
        """What the URIs of the files behind the extremes all start with, up to a slash."""
        files = [uri for uri in [*(self.low_files or ()), *(self.high_files or ())] if uri]
        folder, slash, _ = os.path.commonprefix(files).rpartition("/")  # noqa: RUF071 (commonpath turns s3:// into s3:/)
        return f"{folder}{slash}"

    def _where_known(self, values: Array) -> Array:
        return np.where(self.moments.count > 0, values, np.nan)
