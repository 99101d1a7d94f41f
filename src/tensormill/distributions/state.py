"""state.bin: what statistics keep so that they can grow, merge and be compared without their data.

It is a zip of .npy members. F is a feature's position, and D is the first dimension of a piece.

- `header` is the JSON of a `Header`.
- `F/moments` is float64 [8, dims]: count, NaNs, Infs, min, max, mean, summed squared deviations, and the mean's
  rounding error.
- `F/patterns/D` is a zip of its own, with the counts for each type: `bfloat16` (which includes the 8-bit types),
  `float16`, `int16`, `uint16` and `wide`. Wide values are counted by the top half of their float32 pattern, and have
  their `moments` here too. `patterns` defines the codes, and `sparse_counts` how the counts are packed.
- `F/bins/D` and `F/quantiles/D` are a wide feature's histograms and quantiles.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tensormill.distributions import patterns
from tensormill.distributions.moments import Moments
from tensormill.distributions.sparse_counts import Cells
from tensormill.engine.records import Record
from tensormill.engine.results import Result
from tensormill.errors import BadFileError
from tensormill.formats import documents
from tensormill.formats.dtypes import Array
from tensormill.storage import Entry

NAME = "state.bin"


@dataclass(frozen=True)
class Described:
    """One feature."""

    dims: int
    files: int
    exact: bool
    """Whether all of its values had 16 bits or fewer."""
    rounded: bool
    """Whether a value changed when it was rounded to float32 to find its bucket."""
    samples: int | None = None
    """How many gave rows. None if that is unknown, as in the state of an earlier release."""
    row_norms: list[float] | None = None
    """The moments of the rows' norms, if they were wanted."""


@dataclass(frozen=True)
class Header:
    format: str
    features: list[Described]
    levels: list[float]
    """Of the quantiles that are kept."""
    bins: int
    legacy_bins: bool


@dataclass(frozen=True)
class _Format:
    format: str


HEADER = Record("header", Header)


def piece_dims(dims: int) -> int:
    """Counts are stored, and merged, in pieces of this many dimensions."""
    return 16 if dims <= 256 else 64


def member(feature: int, what: str, first_dim: int | None = None) -> str:
    return f"{feature}/{what}" if first_dim is None else f"{feature}/{what}/{first_dim}"


class FeatureState:
    def __init__(self, file: Result, number: int, described: Described, levels: list[float]) -> None:
        self._file, self._number, self._levels = file, number, levels
        self.dims, self.exact, self.rounded = described.dims, described.exact, described.rounded

    @cached_property
    def moments(self) -> Moments:
        return Moments(self._file.get(member(self._number, "moments")).copy())

    def counts(self, dims: range) -> Iterator[tuple[Array, Array]]:
        """For each dimension, the finite keys in ascending order, and their counts.

        If the feature is exact, the keys are float64 values. Otherwise they are top halves of float32 patterns.
        """
        step = piece_dims(self.dims)
        for first in range(dims.start // step * step, dims.stop, step):
            keys, counts, edges = self._piece(first, min(step, self.dims - first))
            for dim in range(max(first, dims.start), min(first + step, dims.stop)):
                cells = slice(edges[dim - first], edges[dim - first + 1])
                yield keys[cells], counts[cells]

    def quantiles(self, dims: range) -> dict[float, Array]:
        """Those of these dimensions, by level. An exact feature keeps none, since they follow from its counts."""
        if self.exact:
            return {}
        step = piece_dims(self.dims)
        firsts = range(dims.start // step * step, dims.stop, step)
        table = np.concatenate([self._file.get(member(self._number, "quantiles", first)) for first in firsts])
        return dict(zip(self._levels, table[dims.start - firsts[0] : dims.stop - firsts[0]].T, strict=True))

    def _piece(self, first: int, dims: int) -> tuple[Array, Array, Array]:
        piece = self._file.nested(member(self._number, "patterns", first))
        try:
            by_kind = {kind: Cells.of_run(piece.get(kind)) for kind in patterns.RULES if kind in piece.names}
            if any(cells.dims != dims for cells in by_kind.values()):
                raise ValueError(first)
            if self.exact:
                return patterns.values_of(by_kind, dims)[:3]
            buckets, counts, edges = patterns.buckets_of(by_kind, dims)
        except (ValueError, IndexError):
            raise _damaged(self._file.uri) from None
        return patterns.bits_of_codes(patterns.WIDE)[buckets], counts, edges


def load(entry: Entry) -> list[FeatureState]:
    """In the order of the features in stats.json. Counts are read only when they are asked for."""
    file = Result(entry)
    header = header_of(file)
    return [FeatureState(file, number, described, header.levels) for number, described in enumerate(header.features)]


def header_of(file: Result) -> Header:
    try:
        documents.refuse_newer(file.uri, file.load(Record(HEADER.name, _Format)).format)
        return file.load(HEADER)
    except ValueError:
        raise _damaged(file.uri) from None


def _damaged(uri: str) -> BadFileError:
    return BadFileError(uri, "it is damaged. Run `tensormill stats` again.")
