"""Turns values into the small integer codes that are counted: patterns, buckets and bins."""

import numpy as np

from tensormill.engine.kernels import kernel
from tensormill.formats.dtypes import Array

_FLOAT32_MAX = float(np.finfo(np.float32).max)
U = np.uint64


@kernel
def narrow_codes(bits: Array, rule: Array, codes: Array, nearest: Array, rows: Array, first_row: int) -> None:
    """The codes of 16-bit patterns, by a `patterns.Rule`. It also notes the rows of new extremes.

    `nearest` has the least distance so far from the lowest finite code, and from the highest. The distance of a code
    beyond those wraps around, so NaN and Inf never come nearest.
    """
    flip, bias, lowest, highest = rule[0], rule[1], rule[2], rule[3]
    dims = bits.shape[1]
    above, below = np.full(dims, 0xFFFF, np.uint16), np.full(dims, 0xFFFF, np.uint16)
    for row in range(len(bits)):
        source, target = bits[row], codes[row]
        for j in range(dims):
            code = np.uint16(source[j] ^ bias ^ (np.uint16(np.int16(source[j]) >> 15) & flip))
            target[j] = code
            above[j], below[j] = min(above[j], np.uint16(code - lowest)), min(below[j], np.uint16(highest - code))
    for side, distances in enumerate((above, below)):
        for j in range(dims):
            if distances[j] < nearest[side, j]:
                code, row = np.uint16(highest - distances[j] if side else lowest + distances[j]), 0
                while codes[row, j] != code:
                    row += 1
                nearest[side, j], rows[side, j] = distances[j], first_row + row


@kernel
def round_to_float32(values: Array, out: Array) -> bool:
    """Finite values stay finite. Returns whether any changed."""
    changed = 0
    for i in range(len(values)):
        x = values[i]
        is_finite = x - x == 0
        out[i] = min(max(x, -_FLOAT32_MAX), _FLOAT32_MAX) if is_finite else x
        changed += is_finite & (out[i] != x)
    return changed > 0


@kernel
def bucket_codes(bits: Array, codes: Array) -> None:
    """The codes of the top halves of float32 patterns."""
    for row in range(bits.shape[0]):
        source, target = bits[row], codes[row]
        for j in range(bits.shape[1]):
            target[j] = source[j] >> 16
        for j in range(bits.shape[1]):  # Apart, this loop takes twice as many values at a time.
            top = np.int16(target[j])
            target[j] = top ^ (np.int16(top >> 15) | np.int16(-0x8000))


@kernel
def bin_codes(values: Array, low: Array, scale: Array, limits: Array, codes: Array) -> None:
    """Each value's bin, in the precision of `low`. `limits` holds 0, the last bin, and the code for NaN and Inf."""
    zero, last, spare = limits[0], limits[1], limits[2]
    for row in range(values.shape[0]):
        source, target = values[row], codes[row]
        for j in range(values.shape[1]):
            position = (source[j] - low[j]) * scale[j]
            position = position if position > zero else zero
            position = position if position < last else last
            target[j] = np.int32(position if source[j] - source[j] == 0 else spare)


@kernel
def bin_cells(
    values: Array, counts: Array, edges: Array, low: Array, scale: Array, limits: Array
) -> tuple[Array, Array, Array]:
    """As `bin_codes`, for each dimension's ascending values and their counts. Returns the bins' `Cells`."""
    zero, last = limits[0], limits[1]
    keys, sums, ends = np.empty(len(values), np.uint64), np.zeros(len(values), np.int64), np.zeros_like(edges)
    size = 0
    for dim in range(len(edges) - 1):
        before = np.int32(-1)
        for cell in range(U(edges[dim]), U(edges[dim + 1])):
            position = (values[cell] - low[dim]) * scale[dim]
            position = position if position > zero else zero
            code = np.int32(position if position < last else last)
            size += code != before
            keys[U(size - 1)], before = code, code
            sums[U(size - 1)] += counts[cell]
        ends[dim + 1] = size
    return keys[:size], sums[:size], ends
