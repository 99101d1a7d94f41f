"""A piece is a few dimensions of one feature. Counts and extremes are stored, and merged, a piece at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from tensormill import storage
from tensormill.distributions import patterns, state
from tensormill.distributions.moments import Moments
from tensormill.distributions.sparse_counts import Cells
from tensormill.engine.records import Record
from tensormill.engine.results import Result, ResultWriter
from tensormill.formats.dtypes import Array
from tensormill.steps.statistics.features import Feature

_FILES = Record("extreme-files", list[list[str]])
EARLIER = -1
"""Stands for a unit's number where the counts are an earlier run's."""


@dataclass
class Extremes:
    """Each dimension's minimum and maximum, and the files that hold them."""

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


class Piece(NamedTuple):
    feature: int
    first: int
    dims: int

    @property
    def span(self) -> slice:
        return slice(self.first, self.first + self.dims)

    def member(self, what: str) -> str:
        return state.member(self.feature, what, self.first)


def pieces_of(features: Sequence[Feature]) -> list[Piece]:
    found = []
    for number, feature in enumerate(features):
        step = state.piece_dims(feature.dims)
        found += [Piece(number, first, min(step, feature.dims - first)) for first in range(0, feature.dims, step)]
    return found


def share_of(pieces: Sequence[Piece], index: int, shares: int) -> Sequence[Piece]:
    return pieces[len(pieces) * index // shares : len(pieces) * (index + 1) // shares]


def fetch(members: Sequence[tuple[Result, str]]) -> Iterator[Array]:
    """Members of results, in order. From a bucket, several are on their way at once."""
    if not members or not storage.at(members[0][0].uri).high_latency:
        return (result.get(name) for result, name in members)

    def share_of_memory(member: tuple[Result, str]) -> float:
        return max(1 / 32, member[0].size_of(member[1]) / (128 << 20))

    return (get() for _, get in storage.ahead(lambda member: member[0].get(member[1]), members, share_of_memory))


def fetch_nested(members: Sequence[tuple[Result, str]]) -> Iterator[Result]:
    for (result, _), data in zip(members, fetch(members), strict=True):
        yield Result(storage.MemorySource(result.uri, data.data))


@dataclass
class Counts:
    """What pass one has found in a piece. It can take in more, and be saved and loaded."""

    extremes: Extremes
    by_kind: dict[str, Cells] = field(default_factory=dict)
    moments: dict[int, Array] = field(default_factory=dict)
    """Of the values wider than 16 bits, by unit. Rounding depends on the order, so they are merged only at the end.

    Each is a table of `[8, 1 or 2, dims]`. The second holds the moments of a Gaussian's variances.
    """

    @classmethod
    def load(cls, result: Result, extremes: Extremes | None = None) -> Self:
        by_kind = {kind: Cells.of_run(result.get(kind)) for kind in patterns.RULES if kind in result.names}
        moments = {}
        if "moments" in result.names:
            moments = dict(zip(result.get("units").tolist(), result.get("moments"), strict=True))
        return cls(extremes or Extremes.load(result), by_kind, moments)

    def save(self, result: ResultWriter, *, with_extremes: bool = True) -> None:
        for kind in sorted(self.by_kind):
            result.put(kind, self.by_kind[kind].run())
        if self.moments:
            result.put("units", np.array(list(self.moments), np.int64))
            result.put("moments", np.stack(list(self.moments.values())))
        if with_extremes:
            self.extremes.save(result)

    def merge(self, other: "Counts") -> None:
        self.extremes.merge(other.extremes)
        for kind, cells in other.by_kind.items():
            self.by_kind[kind] = self.by_kind[kind].plus(cells) if kind in self.by_kind else cells
        self.moments |= {unit: table.copy() for unit, table in other.moments.items()}

    def settle(self) -> None:
        """Merge the units' moments, in the units' order, into those that a later run starts from."""
        if self.moments:
            first, *others = (Moments(self.moments[unit].copy()) for unit in sorted(self.moments))
            for other in others:
                first.merge(other)
            self.moments = {EARLIER: first.table}
