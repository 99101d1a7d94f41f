"""Reads a codebook, and finds each row's nearest centroid exactly."""

from typing import NamedTuple

import numpy as np

from tensormill import storage
from tensormill.engine.compute import Compute
from tensormill.errors import BadFileError
from tensormill.formats import dtypes, limits, opening, values
from tensormill.formats.dtypes import Array
from tensormill.formats.pickles import joblib
from tensormill.storage import Entry

CENTROIDS = "centroids.npy"
MOST_BYTES = 1 << 30
_ROUNDING = 2.0**-24
_UNDERFLOW = 1e-33
_PAIRS_AT_ONCE = 1 << 20
"""Times the width."""


def read(entry: Entry) -> Array:
    """`[K, D]` in float32 or float64, from a file of one array or from scikit-learn's model."""
    source = storage.at(entry.uri).open(entry)
    array = joblib.attribute(source, "cluster_centers_") or opening.open_file(source).tensor()
    if len(array.shape) != 2 or 0 in array.shape:
        raise BadFileError(entry.uri, f"its shape is {list(array.shape)}, not [clusters, width].", "wrong-shape")
    if array.nbytes > MOST_BYTES:
        raise limits.exceeded(entry.uri, f"its centroids have {array.nbytes:,} bytes", MOST_BYTES, "Is it a codebook?")
    centroids = dtypes.widen(array.read())
    values.check_finite(entry.uri, centroids)
    return centroids


def unit_length(rows: Array) -> Array:
    """In float64. A row of zeros stays as it is."""
    rows = dtypes.widen(rows).astype(np.float64)
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)


class Labelled(NamedTuple):
    ids: Array
    distances: Array
    """Squared."""


class Codebook:
    """The labels are those of float64 arithmetic, with a tie going to the lower id, at the speed of float32.

    Where the rounding of float32 could have chosen another centroid, the rivals' distances are taken again in float64.
    """

    def __init__(self, compute: Compute, centroids: Array, *, spherical: bool = False) -> None:
        self._compute, self._spherical = compute, spherical
        self._exact = unit_length(centroids) if spherical else centroids.astype(np.float64)
        with np.errstate(over="ignore", invalid="ignore"):
            origin = self._exact.mean(axis=0).astype(np.float32)
            centred = self._exact - origin
            halves = np.square(centred).sum(axis=1) / 2
            self._longest = float(np.sqrt(2 * halves.max()))
            self._origin = compute.put(origin)
            self._centred, self._halves = compute.put(centred, "float32"), compute.put(halves, "float32")

    def label(self, rows: Array) -> Labelled:
        with np.errstate(over="ignore", invalid="ignore"):
            parts = self._compute.slices(lambda *own: self._label(rows[slice(*own)]), len(rows), sum(self._exact.shape))
            return Labelled(
                *map(np.concatenate, zip(Labelled(np.zeros(0, np.int32), np.zeros(0)), *parts, strict=True))
            )

    def _label(self, rows: Array) -> Labelled:
        compute, xp = self._compute, self._compute.xp
        rows = unit_length(rows) if self._spherical else rows
        centred = compute.cast(compute.put(rows) - self._origin, "float32")
        scores = centred @ self._centred.T
        scores -= self._halves
        best = scores.argmax(1)
        centred -= self._centred[best]
        squares = xp.einsum("ij,ij->i", centred, centred)
        # This bounds the error in the difference of two scores. After an overflow, every centroid is a rival.
        error = 2 * (rows.shape[1] + 4) * _ROUNDING * self._longest * (squares**0.5 + 1.5 * self._longest) + _UNDERFLOW
        beaten = scores < (scores[xp.arange(len(rows)), best] - error)[:, None]
        is_open = (beaten.sum(1) != len(self._exact) - 1) | ~xp.isfinite(squares)
        ids, distances = compute.get(best).astype(np.int32), compute.get(squares).astype(np.float64)
        if len(open_rows := np.flatnonzero(compute.get(is_open))):
            ids[open_rows], distances[open_rows] = self._settle(rows[open_rows], ~compute.get(beaten[is_open]))
        return Labelled(ids, distances)

    def _settle(self, rows: Array, are_rivals: Array) -> Labelled:
        wide, distances = dtypes.widen(rows).astype(np.float64), np.full(are_rivals.shape, np.inf)
        pairs, step = np.argwhere(are_rivals), max(1, _PAIRS_AT_ONCE // rows.shape[1])
        for start in range(0, len(pairs), step):
            row, centroid = pairs[start : start + step].T
            distances[row, centroid] = np.square(wide[row] - self._exact[centroid]).sum(axis=1)
        return Labelled(distances.argmin(axis=1), distances.min(axis=1))
