"""Which file holds each dimension's minimum and maximum."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tensormill.engine.records import Record
from tensormill.engine.results import Result, ResultWriter
from tensormill.formats.dtypes import Array

_FILES = Record("extreme-files", list[list[str]])


@dataclass
class Extremes:
    values: Array
    """`[2, dims]`: the minimum, and the maximum negated, so that in both rows the lower one wins."""
    files: Array
    """Their URIs, as objects. They are empty where a dimension has no finite value."""

    @classmethod
    def of(cls, low: Array, high: Array, files: Array) -> Self:
        return cls(np.stack([low, -high]), np.where(low <= high, files, ""))

    @classmethod
    def empty(cls, dims: int) -> Self:
        return cls(np.full((2, dims), np.inf), np.full((2, dims), "", object))

    @classmethod
    def joined(cls, parts: Sequence["Extremes"]) -> Self:
        return cls(np.hstack([part.values for part in parts]), np.hstack([part.files for part in parts]))

    @classmethod
    def load(cls, result: Result) -> Self:
        return cls(result.get("extremes"), np.array(result.load(_FILES), object))

    def save(self, result: ResultWriter) -> None:
        result.put("extremes", self.values)
        result.save(_FILES, self.files.tolist())

    def part(self, dims: slice) -> "Extremes":
        return Extremes(self.values[:, dims], self.files[:, dims])

    def merge(self, other: "Extremes") -> None:
        """Of equals, the first by name wins, so the order of merging changes nothing."""
        wins = (other.values < self.values) | ((other.values == self.values) & (other.files < self.files))
        self.values, self.files = np.where(wins, other.values, self.values), np.where(wins, other.files, self.files)
