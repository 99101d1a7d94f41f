"""Counts each dimension's codes."""

import numpy as np

from tensormill.engine.kernels import kernel
from tensormill.formats.dtypes import Array

LANES = 16
"""Dimensions that lie side by side in a strip."""

PAGE_CODES = 1024
"""Counters in one page of memory."""

_STRETCH = 128
U = np.uint64


@kernel
def copy_to_strips(words: Array, strips: Array, at: int) -> None:
    """Copy rows of codes into strips of `LANES` dimensions, so that counting reads memory in order."""
    source, target, width = words.reshape(-1), strips.reshape(-1), U(strips.shape[2])
    for strip in range(U(len(strips))):
        for part in range(U(0), width, U(4)):
            i, o = strip * width + part, (strip * U(strips.shape[1]) + U(at)) * width + part
            for _ in range(len(words)):  # Four loads and then four stores become one of each.
                a, b, c, d = source[i], source[i + U(1)], source[i + U(2)], source[i + U(3)]
                target[o], target[o + U(1)], target[o + U(2)], target[o + U(3)] = a, b, c, d
                i, o = i + U(words.shape[1]), o + width


@kernel
def count_strips(strips: Array, rows: int, table: Array) -> None:
    """Count the strips' codes four dimensions at a time, whose counters stay in the first-level cache."""
    one = np.uint32(1)
    for first in range(0, len(table), 4):
        codes, lane = strips[first // LANES], U(first % LANES)
        a, b, c, d = table[first], table[first + 1], table[first + 2], table[first + 3]
        for row in range(rows):
            a[codes[row, lane]] += one
            b[codes[row, lane + U(1)]] += one
            c[codes[row, lane + U(2)]] += one
            d[codes[row, lane + U(3)]] += one


@kernel
def count_packed(words: Array, rows: int, table: Array) -> None:
    """`count_strips` for 16-bit codes, four of which come in one load."""
    one, low = np.uint32(1), U(0xFFFF)
    for first in range(0, len(table), 4):
        codes, lane = words[first // LANES], U(first % LANES // 4)
        a, b, c, d = table[first], table[first + 1], table[first + 2], table[first + 3]
        for row in range(U(rows)):
            word = codes[row, lane]
            a[word & low] += one
            b[word >> U(16) & low] += one
            c[word >> U(32) & low] += one
            d[word >> U(48)] += one


@kernel
def count_many(words: Array, rows: int, table: Array) -> None:
    """`count_packed` for thousands of rows, but fewer than 65,536.

    It counts in 16-bit counters that never leave the cache, and then adds the stretches in use to the table.
    """
    one, low, width = np.uint16(1), U(0xFFFF), table.shape[1]
    stretches = -(-width // _STRETCH)
    counters, likely = np.zeros((4, (stretches + 1) * _STRETCH), np.uint16), np.zeros(stretches, np.bool_)
    a, b, c, d = counters[0], counters[1], counters[2], counters[3]
    for first in range(0, len(table), 4):
        codes, lane = words[first // LANES].reshape(-1), U(first % LANES // 4)
        for row in range(U(rows)):
            word = codes[row * U(4) + lane]
            a[word & low] += one
            b[word >> U(16) & low] += one
            c[word >> U(32) & low] += one
            d[word >> U(48)] += one
        for dim in range(4):
            left, source, target = rows, counters[dim], table[first + dim]
            for wanted in (True, False):
                for stretch in range(stretches):
                    if left > 0 and likely[stretch] == wanted:
                        start, total = U(stretch * _STRETCH), np.uint16(0)
                        for i in range(U(_STRETCH)):
                            total = np.uint16(total + source[start + i])
                        if total:
                            for code in range(start, min(start + U(_STRETCH), U(width))):
                                target[code] += source[code]
                                source[code] = 0
                            left, likely[stretch] = left - int(total), True


@kernel
def mark_pages(strips: Array, rows: int, pages: Array) -> None:
    """For each dimension, set the bit of each page of counters that its codes will touch."""
    for first in range(0, len(pages), LANES):
        codes, marks = strips[first // LANES], pages[first : first + LANES].copy()
        for row in range(rows):
            for lane in range(LANES):
                marks[lane] |= U(1) << U(codes[row, lane] // PAGE_CODES)
        for lane in range(LANES):
            pages[first + lane] = marks[lane]


@kernel
def drain(table: Array, rows: int) -> tuple[Array, Array, Array]:
    """The table's `Cells`. It is left empty.

    Each dimension holds `rows` in all, so the search ends early: most of the table is never touched.
    """
    dims, width = table.shape
    used = np.zeros((dims, -(-width // _STRETCH)), np.bool_)
    likely, size = np.zeros(used.shape[1], np.bool_), 0
    for dim in range(dims):
        left = rows
        for wanted in (True, False):
            for stretch in range(len(likely)):
                if left > 0 and likely[stretch] == wanted:
                    part, total, filled = table[dim, stretch * _STRETCH : (stretch + 1) * _STRETCH], 0, 0
                    for i in range(len(part)):
                        total += part[i]
                        filled += part[i] != 0
                    left, size, used[dim, stretch] = left - total, size + filled, filled > 0
        for stretch in range(len(likely)):
            likely[stretch] |= used[dim, stretch]
    keys, counts, edges = np.empty(size + 1, np.uint64), np.empty(size + 1, np.int64), np.zeros(dims + 1, np.int64)
    found = 0
    for dim in range(dims):
        line = table[dim]
        for stretch in range(len(likely)):
            if used[dim, stretch]:
                for code in range(U(stretch * _STRETCH), U(min(width, (stretch + 1) * _STRETCH))):
                    count, line[code] = line[code], 0
                    keys[U(found)], counts[U(found)] = code, count
                    found += count != 0  # Without a branch: an empty cell is overwritten by the next.
        edges[dim + 1] = found
    return keys[:size], counts[:size], edges
