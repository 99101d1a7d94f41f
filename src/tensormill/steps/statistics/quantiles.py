"""Exact quantiles from counts.

For a type of 16 bits or fewer, the counts of pass one hold every value. For a wider one, they locate the bucket of each
wanted rank, and pass two collects the values in those buckets alone.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tensormill.distributions import patterns
from tensormill.distributions.patterns import Values
from tensormill.distributions.sparse_counts import Cells
from tensormill.formats.dtypes import Array
from tensormill.steps.statistics.kernels import coding, picking
from tensormill.steps.statistics.tally import read_only

NO_BUCKET = -1
_DIGIT_BITS = 8


def float32_bits(values: Array) -> tuple[Array, bool]:
    """The values' float32 patterns, and whether that rounded any. Finite values stay finite."""
    if values.dtype == np.float32:
        return values.view(np.uint32), False
    narrow = np.empty(values.shape, np.float32)
    rounded = coding.round_to_float32(values.reshape(-1), narrow.reshape(-1))
    return read_only(narrow.view(np.uint32)), rounded


def ranks(count: Array, levels: Sequence[float]) -> tuple[Array, Array]:
    """The two ranks around each quantile, `[dims, 2 * levels]`, and the weight of the upper one."""
    last = np.maximum(count - 1, 0)[:, None]
    position = last * np.asarray(levels)
    below = np.floor(position)
    pairs = np.stack([below, np.minimum(below + 1, last)], axis=2)
    return pairs.reshape(len(count), -1).astype(np.int64), position - below


def interpolate(pairs: Array, count: Array, levels: Sequence[float]) -> Array:
    """`[dims, levels]`, from the values at `ranks`. It is numpy's linear method, operation for operation."""
    below, above, (_, weight) = pairs[:, 0::2], pairs[:, 1::2], ranks(count, levels)
    with np.errstate(all="ignore"):
        gap = above - below
        between = np.where(weight >= 0.5, above - gap * (1 - weight), below + gap * weight)
    return np.where(count[:, None] > 0, between, np.nan)


def of_values(found: Values, count: Array, levels: Sequence[float]) -> Array:
    before = np.append(0, np.cumsum(found.counts))
    cells = np.searchsorted(before, before[found.edges[:-1], None] + ranks(count, levels)[0], side="right") - 1
    return interpolate(np.append(found.values, np.nan)[cells], count, levels)


class Targets(NamedTuple):
    """What pass two looks for. Each array has a row for each dimension, and a column for each wanted rank."""

    buckets: Array
    """Their codes. A dimension that is constant, or has no finite value, has `NO_BUCKET`."""
    within: Array
    """The rank among the bucket's values."""
    sizes: Array
    """The number of those values."""

    @classmethod
    def locate(cls, buckets: Cells, wanted: Array, varies: Array) -> "Targets":
        before = np.append(0, np.cumsum(buckets.counts))
        ranks = before[buckets.edges[:-1], None] + wanted
        codes = np.append(buckets.dimension_of_each() << 16 | buckets.keys.view(np.int64), buckets.dims << 16)
        found = codes[np.searchsorted(before, ranks, side="right") - 1]
        start, stop = (before[np.searchsorted(codes[:-1], found, side)] for side in ("left", "right"))
        varies = varies[:, None]
        return cls(np.where(varies, found & 0xFFFF, NO_BUCKET), (ranks - start) * varies, (stop - start) * varies)

    def distinct(self) -> tuple[Array, Array]:
        """Each dimension's buckets in ascending order, and their sizes. Shorter rows end in `NO_BUCKET`."""
        order = np.argsort(self.buckets, axis=1)
        buckets, sizes = np.take_along_axis(self.buckets, order, 1), np.take_along_axis(self.sizes, order, 1)
        is_new = np.diff(buckets, axis=1, prepend=NO_BUCKET) != 0
        order = np.argsort(~is_new, axis=1, kind="stable")[:, : is_new.sum(axis=1).max()]
        buckets, sizes = np.where(is_new, buckets, NO_BUCKET), sizes * is_new
        return np.take_along_axis(buckets, order, 1), np.take_along_axis(sizes, order, 1)

    def pick(self, collected: Callable[[], Iterable[Cells]], *, rounded: bool) -> Array | None:
        """The values at the wanted ranks, or None if the two passes disagree on a count.

        Each round over the collected keys settles one more digit of the wanted ones, so they need not fit in memory.
        """
        if rounded:  # A bucket is no range of bits in a float64. So all of a dimension's keys are searched.
            buckets, sizes = self.distinct()
            keys, left, unknown_bits = np.zeros(self.buckets.shape, np.uint64), self.within.copy(), 64
            for bucket, size in zip(buckets.T, sizes.T, strict=True):
                left += size[:, None] * (bucket[:, None] < self.buckets)
            expected = sizes.sum(axis=1, keepdims=True)
        else:
            keys, left, unknown_bits = (
                (self.buckets & 0xFFFF).astype(np.uint64) << np.uint64(16),
                self.within.copy(),
                16,
            )
            expected = self.sizes
        for shift in range(unknown_bits - _DIGIT_BITS, -1, -_DIGIT_BITS):
            table = np.zeros((*keys.shape, 1 << _DIGIT_BITS), np.int64)
            for cells in collected():
                picking.count_digits(*cells, keys, shift, table)
            if shift == unknown_bits - _DIGIT_BITS and (table.sum(axis=2) != expected).any():
                return None
            picking.settle_digit(table, keys, left, shift)
        return _values_of_keys(keys if rounded else keys.astype(np.uint32))


def keys_of(bits: Array) -> Array:
    """Unsigned numbers that ascend with the floats of these patterns."""
    sign = 8 * bits.itemsize - 1
    keys: Array = (bits.view(f"i{bits.itemsize}") >> sign).view(bits.dtype)  # All ones for a negative float.
    keys |= bits.dtype.type(1 << sign)
    keys ^= bits
    return keys


def _values_of_keys(keys: Array) -> Array:
    top = keys.dtype.type(1 << (8 * keys.itemsize - 1))
    with np.errstate(invalid="ignore"):
        return np.where(keys >= top, keys ^ top, ~keys).view(f"f{keys.itemsize}").astype(np.float64)


def top_halves(buckets: Array) -> Array:
    """Of the float32 patterns in these buckets. `NO_BUCKET` gives one of NaN."""
    halves: Array = patterns.bits_of_codes(patterns.WIDE)[buckets]
    return halves
