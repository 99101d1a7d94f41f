"""Counts of integer keys in each of a few dimensions, in a compact form that adds up.

Keys may be value patterns, bins or whole values. Adding integers is exact, so the order of adding changes nothing.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tensormill.engine.kernels import kernel
from tensormill.formats.dtypes import Array

U = np.uint64
_MOST_MERGED_BYTES = 4 << 20
"""Unpacked, a run takes up to 16 times its bytes."""


class Cells(NamedTuple):
    """The keys in use and their counts, one dimension after another. Within a dimension, keys ascend."""

    keys: Array
    """uint64."""
    counts: Array
    """int64, and never 0."""
    edges: Array
    """Where each dimension starts, and where the last one ends."""

    @classmethod
    def empty(cls, dims: int) -> "Cells":
        return cls(np.zeros(0, np.uint64), np.zeros(0, np.int64), np.zeros(dims + 1, np.int64))

    @classmethod
    def of_run(cls, run: Array) -> "Cells":
        return cls(*_unpack(np.frombuffer(run.data.toreadonly(), np.uint8)))

    @property
    def dims(self) -> int:
        return len(self.edges) - 1

    def dimension_of_each(self) -> Array:
        return np.repeat(np.arange(self.dims), np.diff(self.edges))

    def totals(self) -> Array:
        """Each dimension's."""
        return np.diff(np.append(0, np.cumsum(self.counts))[self.edges])

    def where(self, kept: Array) -> "Cells":
        if kept.all():
            return self
        edges = self.edges - np.searchsorted(np.flatnonzero(~kept), self.edges)
        return Cells(self.keys[kept], self.counts[kept], edges)

    def run(self) -> Array:
        """The same counts in one or two bytes each."""
        return _pack(*self)

    def plus(self, other: "Cells") -> "Cells":
        if not len(self.keys) or not len(other.keys):
            return self if len(self.keys) else other
        return Cells(*_add(*self, *other))


def total(runs: Iterable[Array], dims: int) -> Cells:
    """For keys from a small range, whose sum fits in memory."""
    cells = Cells.empty(dims)
    for run in runs:
        cells = cells.plus(Cells.of_run(run))
    return cells


def merged(runs: Iterable[Array]) -> Iterable[Array]:
    """Fewer runs with the same counts. Only runs of like size are added, so a growing run is seldom written again."""
    stack: list[Array] = []
    for run in runs:
        while stack and len(stack[-1]) <= 4 * len(run) and len(stack[-1]) + len(run) <= _MOST_MERGED_BYTES:
            run = Cells.of_run(stack.pop()).plus(Cells.of_run(run)).run()
        stack.append(run)
        if len(run) > _MOST_MERGED_BYTES // 2:
            yield from stack
            stack = []
    yield from stack


@kernel
def _pack(keys: Array, counts: Array, edges: Array) -> Array:
    """A run is a row of numbers, seven bits to a byte, with the top bit set on all but a number's last byte.

    It starts with the number of dimensions, and the number of cells in each. A cell then takes one of three forms.
    Its gap is its key minus the one before, which for a dimension's first cell counts as 0.

        2 * count        if the gap is 1
        2 * gap + 1      if the count is 1
        0, gap, count    otherwise
    """
    numbers, size = np.empty(len(edges) + 3 * len(keys), np.uint64), len(edges)
    numbers[0] = len(edges) - 1
    for dim in range(len(edges) - 1):
        numbers[dim + 1] = edges[dim + 1] - edges[dim]
        before = U(0)
        for cell in range(U(edges[dim]), U(edges[dim + 1])):
            gap, count, before = keys[cell] - before, U(counts[cell]), keys[cell]
            if gap == U(1) or (count == U(1) and gap >> U(63) == U(0)):
                numbers[U(size)] = count << U(1) if gap == U(1) else gap << U(1) | U(1)
                size += 1
            else:
                numbers[U(size)], numbers[U(size + 1)], numbers[U(size + 2)] = 0, gap, count
                size += 3
    run, length = np.empty(10 * size, np.uint8), 0
    for number in numbers[:size]:
        while number >= U(128):
            run[U(length)] = number & U(127) | U(128)
            number >>= U(7)
            length += 1
        run[U(length)] = number
        length += 1
    return run[:length].copy()


@kernel
def _unpack(run: Array) -> tuple[Array, Array, Array]:
    numbers, size = np.empty(len(run) + 1, np.uint64), U(0)
    number, shift = U(0), U(0)
    for byte in run:  # Without a branch: an unfinished number is overwritten.
        number |= (U(byte) & U(127)) << shift
        numbers[size] = number
        more = U(byte) >> U(7)
        size += U(1) - more
        number, shift = number * more, (shift + U(7)) * more & U(63)
    if size == 0 or numbers[0] >= size:
        raise ValueError("a run is damaged")
    edges = np.zeros(numbers[0] + U(1), np.int64)
    for dim in range(len(edges) - 1):
        edges[dim + 1] = edges[dim] + np.int64(min(numbers[dim + 1], size))
    keys, counts = np.empty(min(edges[-1], len(run)), np.uint64), np.empty(min(edges[-1], len(run)), np.int64)
    at = U(len(edges))
    for dim in range(len(edges) - 1):
        key = U(0)
        for cell in range(U(edges[dim]), U(edges[dim + 1])):
            if at >= size or (numbers[at] == U(0) and at + U(2) >= size):
                raise ValueError("a run is damaged")
            number = numbers[at]
            if number:
                is_gap = number & U(1)
                key += number >> U(1) if is_gap else U(1)
                counts[cell] = U(1) if is_gap else number >> U(1)
                at += U(1)
            else:
                key += numbers[at + U(1)]
                counts[cell] = numbers[at + U(2)]
                at += U(3)
            keys[cell] = key
    return keys, counts, edges


@kernel
def _add(
    keys: Array, counts: Array, edges: Array, other_keys: Array, other_counts: Array, other_edges: Array
) -> tuple[Array, Array, Array]:
    most = len(keys) + len(other_keys)
    all_keys, sums, all_edges = np.empty(most, np.uint64), np.empty(most, np.int64), np.zeros(len(edges), np.int64)
    size = U(0)
    for dim in range(min(len(edges), len(other_edges)) - 1):
        i, stop, j, other_stop = U(edges[dim]), U(edges[dim + 1]), U(other_edges[dim]), U(other_edges[dim + 1])
        while i < stop and j < other_stop:
            key = min(keys[i], other_keys[j])
            here, there = keys[i] == key, other_keys[j] == key
            all_keys[size], sums[size] = key, counts[i] * here + other_counts[j] * there
            i, j, size = i + U(here), j + U(there), size + U(1)
        for cell in range(i, stop):
            all_keys[size], sums[size] = keys[cell], counts[cell]
            size += U(1)
        for cell in range(j, other_stop):
            all_keys[size], sums[size] = other_keys[cell], other_counts[cell]
            size += U(1)
        all_edges[dim + 1] = size
    return all_keys[:size], sums[:size], all_edges
