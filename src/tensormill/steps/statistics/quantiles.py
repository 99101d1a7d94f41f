"""Exact quantiles in two passes.

Pass one counts values by bucket, the top half of their float32 pattern, which locates the bucket of each wanted
rank. Pass two counts the low halves within those buckets alone. A slot is one such bucket of one dimension.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields

import numpy as np

from tensormill.files.dtypes import Array
from tensormill.steps.statistics import kernels

BUCKETS = 1 << 16
_ORDER = np.concatenate([np.arange(0xFF7F, 0x7FFF, -1), np.arange(0x7F80)]).astype(np.uint16)
"""The buckets of finite values, from the lowest to the highest."""
_GROUP_VALUES = 1 << 21
_NO_BUCKET = 0xFFFF


def float32_bits(values: Array) -> tuple[Array, bool]:
    """The values' float32 patterns, and whether that rounded any. Finite values stay finite."""
    if values.dtype == np.float32:
        return values.view(np.uint32), False
    largest = np.finfo(np.float32).max
    finite = np.isfinite(values)
    with np.errstate(all="ignore"):
        rounded = np.where(finite, values.clip(-largest, largest), values).astype(np.float32)
    rounded.flags.writeable = False
    return rounded.view(np.uint32), bool(((rounded != values) & finite).any())


def ranks(count: Array, quantiles: Sequence[float]) -> tuple[Array, Array]:
    """The two ranks around each quantile, `[dims, 2 * quantiles]`, and the weight of the upper one."""
    last = np.maximum(count - 1, 0)[:, None]
    position = last * np.asarray(quantiles)
    below = np.floor(position)
    pairs = np.stack([below, np.minimum(below + 1, last)], axis=2)
    return pairs.reshape(len(count), -1).astype(np.int64), position - below


def locate(table: Array, wanted: Array) -> tuple[Array, Array, Array]:
    """For each rank: its bucket, its rank within the bucket, and the bucket's size. Clears the table's finite part."""
    order = np.argsort(wanted, axis=1)
    buckets, within, sizes = np.zeros((3, *wanted.shape), np.int64)
    kernels.locate_ranks(table, _ORDER, np.take_along_axis(wanted, order, 1), buckets, within, sizes)
    back = np.argsort(order, axis=1)
    return (
        np.take_along_axis(buckets, back, 1),
        np.take_along_axis(within, back, 1),
        np.take_along_axis(sizes, back, 1),
    )


@dataclass(frozen=True)
class Targets:
    """What pass two looks for."""

    keys: Array
    """Each slot's `dimension << 16 | bucket`, ascending."""
    sizes: Array
    slots: Array
    """Each wanted rank's slot, or -1 in a dimension that is constant or has no finite value."""
    within: Array

    @classmethod
    def choose(cls, buckets: Array, within: Array, sizes: Array, varies: Array) -> "Targets":
        keys = np.arange(len(buckets))[:, None] << 16 | buckets
        unique, first, inverse = np.unique(keys[varies].ravel(), return_index=True, return_inverse=True)
        slots = np.full(buckets.shape, -1)
        slots[varies] = inverse.reshape(-1, buckets.shape[1])
        return cls(unique, sizes[varies].ravel()[first], slots, within)

    def arrays(self) -> dict[str, Array]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def lookup(self, band: range) -> tuple[Array, Array]:
        """Each dimension's buckets and slots, as columns, for `kernels.collect`."""
        slots = np.arange(*np.searchsorted(self.keys, [band.start << 16, band.stop << 16]))
        dims = (self.keys[slots] >> 16) - band.start
        depth = np.arange(len(slots)) - np.searchsorted(dims, dims)
        shape = (depth.max(initial=-1) + 1, len(band))
        buckets, numbers = np.full(shape, _NO_BUCKET, np.uint16), np.full(shape, -1)
        buckets[depth, dims], numbers[depth, dims] = self.keys[slots] & 0xFFFF, slots
        return buckets, numbers

    def groups(self) -> Array:
        """Boundaries that cut the slots into groups whose distinct values fit in memory."""
        group = np.cumsum(np.minimum(self.sizes, BUCKETS)) // _GROUP_VALUES
        return np.append(np.flatnonzero(np.diff(group, prepend=-1)), len(self.sizes))

    def pick(self, first: int, stop: int, codes: Array, counts: Array, out: Array) -> bool:
        """Write the values of the ranks in a group of slots. False if the two passes disagree on a count."""
        ends = np.cumsum(counts)
        edges = np.append(0, ends)[np.searchsorted(codes, np.arange(first, stop + 1) << 16)]
        if not np.array_equal(np.diff(edges), self.sizes[first:stop]):
            return False
        chosen = (self.slots >= first) & (self.slots < stop)
        slots, within = self.slots[chosen], self.within[chosen]
        buckets = self.keys[slots] & 0xFFFF
        within = np.where(buckets >> 15, self.sizes[slots] - 1 - within, within)  # Negative patterns run backwards.
        low = codes[np.searchsorted(ends, edges[slots - first] + within, side="right")] & 0xFFFF
        out[chosen] = (buckets << 16 | low).astype(np.uint32).view(np.float32)
        return True


def add_up(parts: Iterable[tuple[Array, Array]]) -> tuple[Array, Array]:
    """Merge sorted lists of codes and counts into one, holding little more than the distinct codes."""
    held: list[tuple[Array, Array]] = []
    for part in parts:
        held.append(part)
        if sum(len(codes) for codes, _ in held[1:]) > _GROUP_VALUES:
            held = [_compact(held)]
    return _compact(held)


def _compact(parts: Sequence[tuple[Array, Array]]) -> tuple[Array, Array]:
    if len(parts) < 2:
        return parts[0] if parts else (np.zeros(0, np.int64), np.zeros(0, np.int64))
    codes, counts = (np.concatenate(column) for column in zip(*parts, strict=True))
    order = np.argsort(codes, kind="stable")
    starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
    return codes[order[starts]], np.add.reduceat(counts[order], starts)


def interpolate(pairs: Array, weight: Array) -> Array:
    """numpy's linear method, operation for operation."""
    below, above = pairs[:, 0::2], pairs[:, 1::2]
    with np.errstate(all="ignore"):
        gap = above - below
        between: Array = np.where(weight >= 0.5, above - gap * (1 - weight), below + gap * weight)
        return between
