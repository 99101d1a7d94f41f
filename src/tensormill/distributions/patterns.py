"""16-bit codes that ascend with the values, and what their counts say about the values.

A type of 16 bits or fewer has a code for each value. A wider value's code is its bucket: the top half of its float32
pattern.
"""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from tensormill.distributions.sparse_counts import Cells
from tensormill.formats import dtypes
from tensormill.formats.dtypes import Array, DType

CODES = 1 << 16
WIDE = "wide"
"""The kind of code that is a bucket. Every other kind is named after a 16-bit type."""


class Rule(NamedTuple):
    """A code is the pattern, with `flip` inverted if the top bit is set, and then with `bias` inverted."""

    flip: int
    bias: int
    lowest: int
    """The code of the lowest finite value."""
    highest: int


RULES = {
    "bfloat16": Rule(0x7FFF, 0x8000, 0x0080, 0xFF7F),
    "float16": Rule(0x7FFF, 0x8000, 0x0400, 0xFBFF),
    "int16": Rule(0, 0x8000, 0, 0xFFFF),
    "uint16": Rule(0, 0, 0, 0xFFFF),
    WIDE: Rule(0x7FFF, 0x8000, 0x0080, 0xFF7F),
}


def kind_of(dtype: DType) -> str:
    if dtype.itemsize == 1:
        return "bfloat16"  # It holds every value of the 8-bit types.
    return dtypes.name_of(dtype) if dtype.itemsize == 2 else WIDE


@cache
def bits_of_codes(kind: str) -> Array:
    rule = RULES[kind]
    unbiased = np.arange(CODES, dtype=np.uint16) ^ np.uint16(rule.bias)
    bits: Array = unbiased ^ (unbiased >> 15) * np.uint16(rule.flip)
    return bits


@cache
def values_of_codes(kind: str) -> Array:
    """In float64. A bucket stands for its value nearest to zero."""
    with np.errstate(invalid="ignore"):
        return dtypes.widen(bits_of_codes(kind).view(dtypes.named("bfloat16" if kind == WIDE else kind))).astype(float)


class Values(NamedTuple):
    """As `Cells`, with finite float64 values for keys. A value may repeat."""

    values: Array
    counts: Array
    edges: Array
    nan: Array
    """For each dimension."""
    inf: Array


def values_of(by_kind: Mapping[str, Cells], dims: int) -> Values:
    """What the codes of 16-bit types stand for."""
    parts = [(values_of_codes(kind)[cells.keys.view(np.int64)], cells) for kind, cells in by_kind.items()]
    values, counts, edges = _in_one_order(parts, dims)
    finite = np.isfinite(values)
    if finite.all():
        return Values(values, counts, edges, np.zeros(dims), np.zeros(dims))
    owners = np.repeat(np.arange(dims), np.diff(edges))
    nan, inf = (np.bincount(owners[odd], counts[odd], dims) for odd in (np.isnan(values), np.isinf(values)))
    return Values(*Cells(values, counts, edges).where(finite), nan, inf)


def buckets_of(by_kind: Mapping[str, Cells], dims: int) -> Cells:
    """The finite values of any kinds, by bucket. A bucket may repeat."""
    parts = [(_buckets_of_codes(kind)[cells.keys.view(np.int64)], cells) for kind, cells in by_kind.items()]
    buckets, counts, edges = _in_one_order(parts, dims)
    finite = (buckets >= RULES[WIDE].lowest) & (buckets <= RULES[WIDE].highest)
    return Cells(buckets.astype(np.uint64), counts, edges).where(finite)


@cache
def _buckets_of_codes(kind: str) -> Array:
    top = (values_of_codes(kind).astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
    return np.argsort(bits_of_codes(WIDE)).astype(np.uint16)[top]


def _in_one_order(parts: list[tuple[Array, Cells]], dims: int) -> tuple[Array, Array, Array]:
    """Each part is new keys for some cells. Returns keys, counts and edges."""
    if len(parts) < 2:
        keys, cells = parts[0] if parts else (np.zeros(0), Cells.empty(dims))
        return keys, cells.counts, cells.edges
    keys = np.concatenate([keys for keys, _ in parts])
    counts = np.concatenate([cells.counts for _, cells in parts])
    order = np.lexsort((keys, np.concatenate([cells.dimension_of_each() for _, cells in parts])))
    return keys[order], counts[order], np.sum([cells.edges for _, cells in parts], axis=0)
