"""The finished statistics, from which stats.json, the exports and the report are made."""

from dataclasses import dataclass

import numpy as np

from tensormill.distributions.moments import Moments
from tensormill.files.dtypes import Array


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

    def _where_known(self, values: Array) -> Array:
        return np.where(self.moments.count > 0, values, np.nan)
