"""The inner loops. Each has a plain numpy twin in the tests.

Indices are unsigned wherever it matters, which spares numba's check for negative ones and lets loops vectorize.
"""

import numpy as np

from tensormill.engine.compiled import kernel
from tensormill.files.dtypes import Array

LANES = 16
"""Dimensions that lie side by side in a strip."""

_PAGE = 256
U = np.uint64


@kernel
def add_moments(values: Array, shift: Array, sums: Array, ends: Array) -> bool:
    """Add to each column's sum and sum of squares about `shift`, and widen its min and max.

    If the block holds a NaN or Inf, nothing changes and the result is False.
    """
    total, squares, low, high = sums[0].copy(), sums[1].copy(), ends[0].copy(), ends[1].copy()
    rows, dims = values.shape
    whole = rows - rows % 4
    for row in range(0, whole, 4):
        w, x, y, z = values[row], values[row + 1], values[row + 2], values[row + 3]
        for j in range(dims):
            a, b, c, d = w[j] - shift[j], x[j] - shift[j], y[j] - shift[j], z[j] - shift[j]
            total[j] += (a + b) + (c + d)
            squares[j] += (a * a + b * b) + (c * c + d * d)
        for j in range(dims):
            low[j] = min(w[j], x[j], y[j], z[j], low[j])
            high[j] = max(w[j], x[j], y[j], z[j], high[j])
    for row in range(whole, rows):
        for j in range(dims):
            a = values[row, j] - shift[j]
            total[j] += a
            squares[j] += a * a
            low[j], high[j] = min(values[row, j], low[j]), max(values[row, j], high[j])
    finite = True
    for j in range(dims):
        finite &= squares[j] < np.inf
    if finite:
        for j in range(dims):
            sums[0, j], sums[1, j], ends[0, j], ends[1, j] = total[j], squares[j], low[j], high[j]
    return finite


@kernel
def finite_moments(values: Array, out: Array) -> None:
    """Each column's count, NaNs, Infs, min, max, mean and squared deviations, over its finite values."""
    count, nan, inf, low, high, mean, m2 = out[0], out[1], out[2], out[3], out[4], out[5], out[6]
    shift = np.zeros(values.shape[1])
    for row in values:
        for j in range(len(row)):
            x = np.float64(row[j])
            if np.isfinite(x):
                shift[j] = shift[j] if count[j] else x
                count[j] += 1
                mean[j] += x - shift[j]
                m2[j] += (x - shift[j]) ** 2
                low[j], high[j] = min(x, low[j]), max(x, high[j])
            elif np.isnan(x):
                nan[j] += 1
            else:
                inf[j] += 1
    for j in range(len(shift)):
        offset = mean[j] / max(count[j], 1)
        m2[j] -= offset * mean[j]
        mean[j] = shift[j] + offset


@kernel
def top_bits(bits: Array, codes: Array) -> None:
    """Each value's bucket: the top half of its float32 pattern."""
    for row in range(bits.shape[0]):
        source, target = bits[row], codes[row]
        for j in range(bits.shape[1]):
            target[j] = source[j] >> 16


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
def copy_to_strips(words: Array, strips: Array, at: int) -> None:
    """Copy rows of codes into strips of `LANES` dimensions, so that counting reads memory in order."""
    width = U(strips.shape[2])
    for strip in range(strips.shape[0]):
        target = strips[strip, at:].reshape(-1)
        first = U(strip) * width
        if width == 4:  # A constant length is unrolled.
            for row in range(U(len(words))):
                for j in range(U(4)):
                    target[row * U(4) + j] = words[row, first + j]
        else:
            for row in range(U(len(words))):
                for j in range(width):
                    target[row * width + j] = words[row, first + j]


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
def sparsify(table: Array, rows: int, cells: Array, counts: Array) -> int:
    """List the cells that are not zero, as `dimension * width + code`, and return how many there are.

    Each dimension holds `rows` in all, so the search ends early: most of the table is never touched.
    """
    width, found = table.shape[1], 0
    seen = np.zeros(-(-width // _PAGE), np.bool_)
    for dim in range(len(table)):
        left, line = rows, table[dim]
        likely = seen.copy()
        for wanted in (True, False):
            for page in range(len(seen)):
                if left > 0 and likely[page] == wanted:
                    before = found
                    for code in range(U(page * _PAGE), U(min(width, (page + 1) * _PAGE))):
                        count = int(line[code])
                        cells[U(found)], counts[U(found)] = U(dim * width) + code, count
                        found += count != 0  # Without a branch: an empty cell is overwritten by the next.
                        left -= count
                    seen[page] |= found > before
    return found


@kernel
def collect(bits: Array, buckets: Array, slots: Array, plain: Array, found: Array, size: int) -> int:
    """Note each value that falls in one of its dimension's `buckets`, and return the new size of `found`.

    Such a value goes to `found` as `slot << 16 | low half`. Those whose low half is 0 (zeros, bfloat16, small
    integers) are only counted, in `plain`.
    """
    dims, values, wanted = U(bits.shape[1]), bits.reshape(-1), buckets.reshape(-1)
    top = np.empty(dims, np.uint16)
    hits = np.zeros((bits.shape[1] + 15) // 16 * 16, np.uint16)
    words = hits.view(np.uint64)
    for row in range(U(len(bits))):
        first = row * dims
        for j in range(dims):
            top[j] = values[first + j] >> 16
        for k in range(U(len(buckets))):
            for j in range(dims):
                hits[j] |= np.uint16(top[j] == wanted[k * dims + j])
        for group in range(U(len(words) // 4)):  # Hits are rare, so sixteen dimensions are passed over at once.
            word = group * U(4)
            if words[word] | words[word + U(1)] | words[word + U(2)] | words[word + U(3)]:
                for j in range(word * U(4), word * U(4) + U(16)):
                    if hits[j]:
                        depth, hits[j] = 0, 0
                        while buckets[depth, j] != top[j]:
                            depth += 1
                        slot, low = slots[depth, j], values[first + j] & 0xFFFF
                        if slot >= 0 and low:
                            found[size] = slot << 16 | low
                            size += 1
                        elif slot >= 0:
                            plain[slot] += 1
    return size


@kernel
def add_cells(table: Array, cells: Array, counts: Array) -> None:
    for i in range(len(cells)):
        if cells[i] < len(table):
            table[cells[i]] += counts[i]


@kernel
def locate_ranks(table: Array, order: Array, ranks: Array, buckets: Array, within: Array, sizes: Array) -> None:
    """For each dimension's ascending ranks: the bucket, the rank within it, and its size. Clears the table."""
    for dim in range(len(table)):
        line, below, k = table[dim], 0, 0
        for bucket in order:
            count = line[bucket]
            if count:
                while k < ranks.shape[1] and ranks[dim, k] < below + count:
                    buckets[dim, k], within[dim, k], sizes[dim, k] = bucket, ranks[dim, k] - below, count
                    k += 1
                below += count
                line[bucket] = 0
