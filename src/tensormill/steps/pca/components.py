"""The arithmetic of PCA: sums that merge, the components that follow from them, and the projection."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tensormill.engine.compute import Compute
from tensormill.errors import DataError, UsageError, counted
from tensormill.formats import dtypes
from tensormill.formats.dtypes import Array

_LEAST_ROWS = 2048
"""In a slice. With fewer, adding up the slices' squares would cost more than making them."""
_SHIFTS = 256
_PRECISIONS = {"float64": 2.0**-48, "float32": 2.0**-22, "float16": 2.0**-11, "bfloat16": 2.0**-8}
"""A deviation under this share of the values' size is rounding. The 8-bit floats get `_COARSEST`."""
_COARSEST = 2.0**-4
_CANCELLED = 1e-6
"""So is a variance under this share of what a direction's dimensions have, if they were computed in half precision."""


@dataclass
class Moments:
    """Of some rows, in float64."""

    count: int
    mean: Array
    scatter: Array
    """The sum of the centred rows' outer products."""

    @classmethod
    def total(cls, parts: Iterable["Moments"], width: int) -> "Moments":
        """It grows in the first part. The scatter between the parts' means is added for many at once."""
        parts, shifts = (part for part in parts if part.count), []
        total = next(parts, None) or cls(0, np.zeros(width), np.zeros((width, width)))
        total.scatter = np.require(total.scatter, requirements="W")
        with np.errstate(over="ignore", invalid="ignore"):
            for part in parts:
                count, shift = total.count + part.count, part.mean - total.mean
                shifts.append(shift * np.sqrt(total.count * part.count / count))
                total.scatter += part.scatter
                total.count, total.mean = count, total.mean + shift * (part.count / count)
                if len(shifts) == _SHIFTS:
                    total._add_squares(shifts)
            total._add_squares(shifts)
        return total

    @classmethod
    def of(cls, compute: Compute, rows: Array) -> "Moments":
        def work(start: int, stop: int) -> Moments:
            own = compute.put(rows[start:stop])
            wide = compute.cast(own, "float64")
            mean = wide.mean(0)
            wide = compute.xp.subtract(wide, mean, out=None if wide is own else wide)  # `own` may be the input itself.
            return cls(stop - start, compute.get(mean), compute.get(wide.T @ wide))

        with np.errstate(over="ignore", invalid="ignore"):
            parts = compute.slices(work, len(rows), rows.shape[1], _LEAST_ROWS)
            return cls.total(parts, rows.shape[1])

    def _add_squares(self, shifts: list[Array]) -> None:
        """Empties the list. Going by bands needs no second matrix."""
        table = np.reshape(shifts, (-1, len(self.mean)))
        for start in range(0, len(self.mean) if shifts else 0, _SHIFTS):
            self.scatter[start : start + _SHIFTS] += table[:, start : start + _SHIFTS].T @ table
        shifts.clear()


class Projection(NamedTuple):
    """`rows @ matrix + offset`, as fairseq's A and b."""

    matrix: Array
    offset: Array


def solve(moments: Moments, dims: int, dtype: str, *, whiten: bool, where: str) -> tuple[Projection, Array]:
    """The projection, and all eigenvalues from the largest down. Each component's largest entry is positive."""
    if moments.count < 2:
        raise DataError(f"{where}: it has {counted(moments.count, 'row')} to fit on, but a covariance needs two.")
    covariance = moments.scatter
    covariance /= moments.count - 1
    if not np.isfinite(covariance).all():
        raise DataError(f"{where}: its values are so large that their squares overflow. Scale them down.")
    eigenvalues, vectors = np.linalg.eigh(covariance)
    eigenvalues, vectors = eigenvalues[::-1].clip(min=0), vectors[:, ::-1][:, :dims]
    vectors = vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(dims)])
    if whiten:
        precision = _PRECISIONS.get(dtype, _COARSEST if dtypes.is_float(dtypes.named(dtype)) else 0)
        variances = covariance.diagonal()
        noise = (_CANCELLED * variances + precision**2 * (variances + moments.mean**2)) @ vectors**2
        is_flat = eigenvalues[:dims] <= noise + eigenvalues[0] * len(eigenvalues) * np.finfo(np.float64).eps
        if is_flat.any():
            sound = int(is_flat.argmax())
            raise UsageError(
                f"{where}: the rows vary in only {counted(sound, 'direction')}, and --whiten would blow up rounding "
                f"noise in the next. {f'Give --dims {sound} or fewer, or leave' if sound else 'Leave'} out --whiten."
            )
        vectors /= np.sqrt(eigenvalues[:dims])
    matrix = vectors.astype(np.float32)
    return Projection(matrix, (-moments.mean @ matrix).astype(np.float32)), eigenvalues


class Projector:
    """Gives float32. Each block is moved near the origin first, or a large mean would cost the result its digits."""

    def __init__(self, compute: Compute, projection: Projection) -> None:
        self._compute, self._matrix = compute, compute.put(projection.matrix, "float32")
        self._exact = Projection(*(array.astype(np.float64) for array in projection))

    def __call__(self, rows: Array) -> Array:
        compute, projected = self._compute, np.empty((len(rows), len(self._exact.offset)), np.float32)
        if not len(rows):
            return projected
        some = np.sort(dtypes.widen(rows[:: len(rows) // 15 + 1]), axis=0)
        centre = some[len(some) // 2]
        origin, offset = compute.put(centre), compute.put(self._exact.offset + centre @ self._exact.matrix, "float32")

        def work(start: int, stop: int) -> None:
            centred = compute.cast(compute.put(rows[start:stop]) - origin, "float32")
            compute.affine(centred, self._matrix, offset, projected[start:stop])

        with np.errstate(over="ignore", invalid="ignore"):  # The writer refuses what overflows.
            list(compute.slices(work, len(rows), sum(self._exact.matrix.shape)))
        return projected
