"""merged.bin: what a merged result keeps in place of state.bin, so that it can be merged again and be a baseline.

For each dimension, two staircases enclose the data: in one every value is as low as it can be, and in the other as
high. A 16-bit type needs only one, which is exact. A merge of wider types thins each, so that the file does not grow
with the number of inputs. The file is a zip of .npy members, in which F is a feature and D a piece's first dimension.

- `format` is the version, and `F/moments` is as in state.bin.
- `F/levels` and `F/firsts` are the quantiles' levels, and each piece's first dimension.
- `F/quantiles/D` has, for each level, the estimates and their low and high bounds.
- `F/steps/D` is a zip with the staircases' `sizes`, their `values`, and their `ends`: the weight up to each value.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

import numpy as np

from tensormill.distributions.distribution import Distribution, Quantile, Staircase
from tensormill.distributions.moments import Moments
from tensormill.distributions.state import member
from tensormill.engine.records import Record
from tensormill.engine.results import Result, ResultWriter
from tensormill.formats import documents
from tensormill.formats.dtypes import Array
from tensormill.storage import Entry

NAME = "merged.bin"
STEPS, QUANTILES = "steps", "quantiles"
"""The members of a piece. Its quantiles are `[levels, 3, dimensions]`, with the three arrays of a `Quantile`."""
_FORMAT = Record("format", str)


def save_format(file: ResultWriter) -> None:
    file.save(_FORMAT, documents.tag("merged"))


def save_feature(file: ResultWriter, number: int, moments: Moments, levels: list[float], firsts: list[int]) -> None:
    """`firsts` has the first dimension of each of the feature's pieces."""
    file.put(member(number, "moments"), moments.table)
    file.put(member(number, "levels"), np.array(levels, np.float64))
    file.put(member(number, "firsts"), np.array(firsts, np.int64))


def save_steps(piece: ResultWriter, distributions: Sequence[Distribution]) -> None:
    """An exact distribution has no steps on its high side."""
    nothing = Distribution.empty().low
    sides = [side for values in distributions for side in (values.low, nothing if values.is_exact else values.high)]
    piece.put("sizes", np.array([len(side.values) for side in sides], np.int64).reshape(-1, 2))
    piece.put("values", _compact(np.concatenate([side.values for side in sides])))
    piece.put("ends", _compact(np.concatenate([side.ends for side in sides])))


def _compact(values: Array) -> Array:
    """In float32, if that changes none of them."""
    with np.errstate(over="ignore"):
        narrow = values.astype(np.float32)
    return narrow if np.array_equal(narrow, values) else values


class MergedState:
    """One feature's part of the file."""

    def __init__(self, entry: Entry, number: int) -> None:
        self._file, self._number = Result(entry), number
        documents.refuse_newer(entry.uri, self._file.load(_FORMAT))

    @property
    def moments(self) -> Moments:
        return Moments(self._file.get(member(self._number, "moments")).copy())

    def _firsts(self, dims: range) -> list[int]:
        """Of the pieces that hold these dimensions."""
        firsts: list[int] = self._file.get(member(self._number, "firsts")).tolist()
        return firsts[bisect_right(firsts, dims.start) - 1 : bisect_left(firsts, dims.stop)]

    def quantiles(self, dims: range) -> dict[float, Quantile]:
        firsts, levels = self._firsts(dims), self._file.get(member(self._number, "levels")).tolist()
        table = np.concatenate([self._file.get(member(self._number, QUANTILES, first)) for first in firsts], axis=2)
        wanted = table[:, :, dims.start - firsts[0] : dims.stop - firsts[0]]
        return {level: Quantile(*arrays) for level, arrays in zip(levels, wanted, strict=True)}

    def distributions(self, dims: range) -> Iterator[Distribution]:
        for first in self._firsts(dims):
            piece = self._file.nested(member(self._number, STEPS, first))
            cuts = np.cumsum(piece.get("sizes"))[:-1]
            values, ends = (np.split(piece.get(name).astype(np.float64), cuts) for name in ("values", "ends"))
            sides = list(map(Staircase, values, ends))
            for dim, (low, high) in enumerate(zip(sides[0::2], sides[1::2], strict=True), first):
                if dim in dims:
                    yield Distribution(low, high) if len(high.values) else Distribution.exact(low)
