"""Fits centroids to a shuffled sample that is in memory.

The cost lies in the products of rows and centroids, so the fit makes few of them. It starts with twice the centroids,
moves them on batches of rows, and merges the closest pairs step by step. That puts them where they gain most, which
Lloyd's algorithm cannot do in any number of rounds. A few rounds on all rows follow. In those, the centroids move after
each slice, which about halves the rounds that they need.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tensormill.engine.compute import Compute
from tensormill.engine.kernels import kernel
from tensormill.formats.dtypes import Array

_SURPLUS = 2
_KEPT = 0.85
"""The share of the centroids that one stage of merging leaves."""
_FIRST_BATCHES, _LATER_BATCHES = 16, 6
"""Before the first merge, and after each."""
_BATCH_ROWS, _LEAST_BATCH = 32, 4096
"""For each cluster, and in all."""
_TRIALS, _SEEDS_AT_ONCE = 4, 32
"""The candidates for one seed, and the seeds whose candidates are drawn together."""
_SETTLED = 5e-4
"""A round that gains less than this share of the distortion is the last."""
_MOST_ROUNDS = 100
_SMALL = 1 << 27
"""With fewer products in a round, the fit has time for several starts, and runs each to its fixed point."""
_SMALL_STARTS = 5


@dataclass
class State:
    """All that a fit needs to go on, with the same result as if it had never stopped."""

    centroids: Array
    sums: Array
    """Of each cluster's rows, in float64."""
    counts: Array
    labels: Array
    """Of each row in the rounds, where -1 is no cluster yet. Until then, it is empty."""
    distortions: Array
    """The mean squared distance in each batch, and later in each round."""

    @classmethod
    def of(cls, centroids: Array, rows: int = 0) -> "State":
        labels = np.full(rows, -1, np.int32)
        return cls(centroids, np.zeros(centroids.shape), np.zeros(len(centroids)), labels, np.zeros(0))


@kernel
def _move(rows: Array, labels: Array, new_labels: Array, sums: Array, counts: Array) -> None:
    for row in range(len(rows)):
        old, new = labels[row], new_labels[row]
        if old != new:
            if old >= 0:
                counts[old] -= 1
                for column in range(rows.shape[1]):
                    sums[old, column] -= rows[row, column]
            counts[new] += 1
            for column in range(rows.shape[1]):
                sums[new, column] += rows[row, column]
            labels[row] = new


class Fit:
    """`rows` is float32, near the origin and of moderate size. With `spherical`, each has the length 1."""

    def __init__(self, compute: Compute, rows: Array, clusters: int, seed: int, *, spherical: bool = False) -> None:
        self._compute, self._rows, self._clusters, self._seed = compute, rows, clusters, seed
        self._spherical, self._on_device = spherical, compute.keep(rows)
        self._norms = np.einsum("ij,ij->i", rows, rows)
        self._batch = min(len(rows), max(_LEAST_BATCH, _BATCH_ROWS * clusters))
        self._is_small = len(rows) * max(rows.shape[1], 64) * clusters < _SMALL

    def run(self, state: State | None = None, save: Callable[[State], None] = lambda state: None) -> Array:
        """The centroids. A fit that may take long calls `save` with states from which another run can go on."""
        if state or not self._is_small:
            return self._finish(state or self._start(0), save).centroids
        tried = (self._finish(self._start(number), lambda state: None) for number in range(_SMALL_STARTS))
        return min(tried, key=lambda state: state.distortions[-1]).centroids

    def _start(self, number: int) -> State:
        clusters = max(self._clusters, min(_SURPLUS * self._clusters, len(self._rows) // 2))
        state = State.of(self._seeds(clusters, np.random.default_rng([self._seed, number])))
        for _ in range(_FIRST_BATCHES - _LATER_BATCHES):
            self._step(state)
        return state

    def _finish(self, state: State, save: Callable[[State], None]) -> State:
        while not len(state.labels):
            save(state)
            for _ in range(_LATER_BATCHES):
                self._step(state)
            if len(state.centroids) > self._clusters:
                self._merge(state, max(self._clusters, int(_KEPT * len(state.centroids))))
            else:
                state = State.of(state.centroids, len(self._rows))
        while not self._is_settled(state):
            save(state)
            self._round(state)
        return state

    def _is_settled(self, state: State) -> bool:
        if len(state.distortions) < 2:
            return False
        before, after = state.distortions[-2:]
        return (
            bool(before - after <= (0 if self._is_small else _SETTLED) * before)
            or len(state.distortions) >= _MOST_ROUNDS
        )

    def _step(self, state: State) -> None:
        """Move the centroids to the means of the next batch. Each batch counts half as much as the one after it."""
        start = len(state.distortions) % (len(self._rows) // self._batch) * self._batch
        own = slice(start, start + self._batch)
        labels, distances = self._nearest(state.centroids, own)
        memory = 0.5 if self._batch * 2 <= len(self._rows) else 0
        state.sums *= memory
        state.counts *= memory
        _move(self._rows[own], np.full(self._batch, -1, np.int32), labels, state.sums, state.counts)
        state.distortions = np.append(state.distortions, distances.mean(dtype=np.float64))
        self._place(state)

    def _merge(self, state: State, clusters: int) -> None:
        """Join the pairs that add least to the distortion, as Ward's method does, until so many are left."""
        while len(state.centroids) > clusters:
            costs, partners = self._partners(state)
            is_left, is_free = np.ones(len(costs), bool), np.ones(len(costs), bool)
            for one in np.argsort(costs, kind="stable")[: len(costs) - clusters].tolist():
                if is_free[one] and is_free[other := partners[one]]:
                    state.sums[other] += state.sums[one]
                    state.counts[other] += state.counts[one]
                    is_left[one] = is_free[one] = is_free[other] = False
            state.centroids, state.sums, state.counts = (
                state.centroids[is_left],
                state.sums[is_left],
                state.counts[is_left],
            )
            self._place(state)

    def _partners(self, state: State) -> tuple[Array, Array]:
        """For each cluster, the cost of its cheapest merge, and with which other."""
        compute, xp = self._compute, self._compute.xp
        centroids, sparsity = compute.put(state.centroids), compute.put(1 / (state.counts + 1e-6), "float32")
        norms = xp.einsum("ij,ij->i", centroids, centroids)

        def work(start: int, stop: int) -> tuple[Array, Array]:
            own = slice(start, stop)
            costs = (-2 * centroids[own] @ centroids.T + norms + norms[own, None]) / (sparsity + sparsity[own, None])
            costs[xp.arange(stop - start), xp.arange(start, stop)] = math.inf
            partners = costs.argmin(1)
            return compute.get(costs[xp.arange(stop - start), partners]), compute.get(partners)

        costs, partners = map(np.concatenate, zip(*compute.spread(work, len(norms), 2 * len(norms)), strict=True))
        return costs, partners

    def _seeds(self, clusters: int, random: np.random.Generator) -> Array:
        """Greedy k-means++. The candidates for several seeds are drawn together, and cost one matrix product."""
        count = min(len(self._rows), max(self._batch // 2, 2 * _LEAST_BATCH))
        chosen = [int(random.integers(count))]
        nearest = self._distances(np.array(chosen), count)[0]
        while len(chosen) < clusters:
            picks = min(_SEEDS_AT_ONCE, 1 + len(chosen) // 8, clusters - len(chosen))
            picks = max(1, min(picks, (64 << 20) // (_TRIALS * count)))
            weights = np.cumsum(nearest, dtype=np.float64)
            candidates = np.searchsorted(weights, random.random(picks * _TRIALS) * weights[-1], "right").clip(
                max=count - 1
            )
            distances, drawn_at = self._distances(candidates, count), nearest
            for own, far in zip(np.split(candidates, picks), np.split(distances, picks), strict=True):
                if nearest is not drawn_at and 2 * nearest[own].sum() < drawn_at[own].sum():
                    break  # The newest seeds have covered these candidates, which would not be drawn now.
                best = np.minimum(far, nearest, out=far).sum(axis=1).argmin()
                chosen.append(int(own[best]))
                nearest = far[best].copy()
        return self._rows[chosen]

    def _distances(self, candidates: Array, count: int) -> Array:
        """Squared, from each of these rows to the first `count`."""
        doubled, distances = (
            self._compute.put(-2 * self._rows[candidates]),
            np.empty((len(candidates), count), np.float32),
        )

        def work(start: int, stop: int) -> None:
            products = self._compute.get(doubled @ self._on_device(start, stop).T)
            products += self._norms[start:stop]
            products += self._norms[candidates, None]
            np.maximum(products, 0, out=distances[:, start:stop])

        list(self._compute.spread(work, count, self._rows.shape[1] + len(candidates)))
        return distances

    def _round(self, state: State) -> None:
        count = len(state.labels)
        step, distances = max(4 * self._clusters, 2048, count // 32), np.empty(count, np.float32)
        if not state.counts.any():
            step = count  # The centroids stay until each has its rows.
        for start in range(0, count, step):
            own = slice(start, min(start + step, count))
            labels, distances[own] = self._nearest(state.centroids, own)
            _move(self._rows[own], state.labels[own], labels, state.sums, state.counts)
            self._place(state)
        state.distortions = np.append(state.distortions, distances.mean(dtype=np.float64))
        self._fill_empty(state, distances)

    def _nearest(self, centroids: Array, own: slice) -> tuple[Array, Array]:
        compute = self._compute
        columns, halves = compute.put(centroids).T, compute.put(np.einsum("ij,ij->i", centroids, centroids) / 2)

        def work(start: int, stop: int) -> tuple[Array, Array]:
            scores = self._on_device(own.start + start, own.start + stop) @ columns
            scores -= halves
            labels = scores.argmax(1)
            return compute.get(labels), compute.get(scores[compute.xp.arange(len(labels)), labels])

        labels, scores = map(
            np.concatenate, zip(*compute.spread(work, own.stop - own.start, sum(centroids.shape)), strict=True)
        )
        return labels, np.maximum(self._norms[own] - 2 * scores, 0)

    def _place(self, state: State) -> None:
        """Put each centroid at the mean of its rows."""
        sizes = np.linalg.norm(state.sums, axis=1) * (state.counts > 0) if self._spherical else state.counts
        np.divide(state.sums, sizes[:, None], out=state.centroids, where=sizes[:, None] > 0, casting="same_kind")

    def _fill_empty(self, state: State, distances: Array) -> None:
        """Each empty cluster takes one of the rows that lie furthest from their centroids."""
        empty = np.flatnonzero(state.counts == 0).tolist()
        if not empty:
            return
        state.sums[empty] = 0
        for row in np.argsort(-distances, kind="stable")[: 2 * self._clusters].tolist():
            if empty and distances[row] > 0 and state.counts[state.labels[row]] > 1:
                own = slice(row, row + 1)
                _move(self._rows[own], state.labels[own], np.array([empty.pop()]), state.sums, state.counts)
        self._place(state)
