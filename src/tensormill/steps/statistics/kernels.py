"""The inner loops. The tests compare what they lead to with numpy.

Indices are unsigned wherever it matters, which spares numba's check for negative ones and lets loops vectorize.
"""

import numpy as np

from tensormill.engine.compiled import kernel
from tensormill.files.dtypes import Array

LANES = 16
"""Dimensions that lie side by side in a strip."""

HALVES_AT_ONCE = 8
"""`collect` takes a multiple of this many for each dimension."""

PAGE_CODES = 1024
"""Counters in one page of memory."""

_STRETCH = 128
_FLOAT32_MAX = float(np.finfo(np.float32).max)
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
def finite_moments(values: Array, out: Array) -> Array:
    """Each column's count, NaNs, Infs, min, max, mean and squared deviations, over its finite values.

    The mean is taken about a value of the column, which is returned.
    """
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
        mean[j] = offset
    return shift


@kernel
def counted_moments(values: Array, counts: Array, edges: Array, out: Array) -> None:
    """Each dimension's count, min, max, mean and squared deviations, from its ascending values and their counts."""
    for dim in range(len(edges) - 1):
        x, n = values[edges[dim] : edges[dim + 1]], counts[edges[dim] : edges[dim + 1]]
        count, total = 0, 0.0
        for i in range(len(x)):
            count += n[i]
            total += x[i] * n[i]
        if count:
            mean, rest, squares = min(max(total / count, x[0]), x[-1]), 0.0, 0.0
            for i in range(len(x)):
                rest += (x[i] - mean) * n[i]
                squares += (x[i] - mean) ** 2 * n[i]
            out[0, dim], out[3, dim], out[4, dim] = count, x[0], x[-1]
            out[5, dim], out[6, dim] = mean, squares - rest * rest / count


@kernel
def note_extremes(values: Array, ends: Array, extremes: Array, rows: Array, first_row: int) -> None:
    """Where `ends` outdo the `extremes` so far, take them over, and note the first row of the block that has them."""
    for j in range(values.shape[1]):
        if ends[0, j] < extremes[0, j] or ends[1, j] > extremes[1, j]:
            for row in range(len(values)):
                x = values[row, j]
                if x == ends[0, j] and x < extremes[0, j]:
                    extremes[0, j], rows[0, j] = x, first_row + row
                if x == ends[1, j] and x > extremes[1, j]:
                    extremes[1, j], rows[1, j] = x, first_row + row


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


@kernel
def collect(
    bits: Array,
    whole: Array,
    halves: Array,
    is_wanted: Array,
    plain: Array,
    plain_counts: Array,
    found: Array,
    owners: Array,
    size: int,
) -> int:
    """Note each value whose top half is one of its dimension's `halves`, and return the new size of `found`.

    Its `whole` pattern goes to `found`, and its dimension to `owners`. The `plain` value of a bucket, whose low half is
    0 (zeros, bfloat16, small integers), is only counted. `halves` may repeat its columns, so that short rows are
    compared many at a time.
    """
    flat, dims, step = bits.reshape(-1), bits.shape[1], halves.shape[1]
    tops, hits = np.empty(len(flat), np.uint16), np.zeros(-(-len(flat) // 8) * 8, np.uint8)
    for i in range(len(flat)):
        tops[i] = flat[i] >> 16
    for k in range(0, len(halves), HALVES_AT_ONCE):
        a, b, c, d = halves[k], halves[k + 1], halves[k + 2], halves[k + 3]
        e, f, g, h = halves[k + 4], halves[k + 5], halves[k + 6], halves[k + 7]
        for start in range(0, len(tops), step):
            source, target = tops[start : start + step], hits[start : start + step]
            for j in range(len(source)):
                top = source[j]
                in_first = (top == a[j]) | (top == b[j]) | (top == c[j]) | (top == d[j])
                target[j] |= in_first | (top == e[j]) | (top == f[j]) | (top == g[j]) | (top == h[j])
    # Hits are rare and a branch on them is mispredicted. So they are listed without one, eight values at a time.
    words, hit_words, count = hits.view(np.uint64), np.empty(len(hits) // 8 + 1, np.uint32), U(0)
    for word in range(U(len(words))):
        hit_words[count] = word
        count += U(words[word] != 0)
    places, count, word_count = np.empty(8 * count + U(1), np.uint32), U(0), count
    for word in hit_words[:word_count]:
        for place in range(U(word) * U(8), U(word) * U(8) + U(8)):
            places[count] = place
            count += U(hits[place])
    for place in places[:count]:
        row, j, depth = place // np.uint32(dims), place % np.uint32(dims), 0
        for k in range(len(halves)):
            depth = k if halves[k, j] == tops[place] else depth
        if is_wanted[depth, j] and whole[row, j] == plain[depth, j]:
            plain_counts[depth, j] += 1
        elif is_wanted[depth, j]:
            found[size], owners[size] = whole[row, j], j
            size += 1
    return size


@kernel
def by_dimension(keys: Array, owners: Array, dims: int) -> tuple[Array, Array]:
    """The keys of one dimension after another, and where each dimension starts."""
    edges = np.zeros(dims + 1, np.int64)
    for owner in owners:
        edges[owner + 1] += 1
    for dim in range(dims):
        edges[dim + 1] += edges[dim]
    grouped, places = np.empty_like(keys), edges.copy()
    for i in range(len(keys)):
        grouped[places[owners[i]]] = keys[i]
        places[owners[i]] += 1
    return grouped, edges


@kernel
def count_equals(keys: Array, edges: Array) -> tuple[Array, Array, Array]:
    """The `Cells` of each dimension's sorted keys."""
    distinct, counts, ends = np.empty(len(keys), np.uint64), np.zeros(len(keys), np.int64), np.zeros_like(edges)
    size = 0
    for dim in range(len(edges) - 1):
        for i in range(edges[dim], edges[dim + 1]):
            size += i == edges[dim] or keys[i] != keys[i - 1]
            distinct[size - 1] = keys[i]
            counts[size - 1] += 1
        ends[dim + 1] = size
    return distinct[:size], counts[:size], ends


@kernel
def count_digits(keys: Array, counts: Array, edges: Array, starts: Array, shift: int, table: Array) -> None:
    """For each of a dimension's `starts`, count the keys from there on by their digit at bit `shift`."""
    for dim in range(len(starts)):
        for k in range(starts.shape[1]):
            start, cell, stop = starts[dim, k], edges[dim], edges[dim + 1]
            while cell < stop:  # Find the first key that is at least the start.
                middle = (cell + stop) // 2
                cell, stop = (middle + 1, stop) if keys[middle] < start else (cell, middle)
            while cell < edges[dim + 1] and (keys[cell] - start) >> U(shift) < U(table.shape[2]):
                table[dim, k, (keys[cell] - start) >> U(shift)] += counts[cell]
                cell += 1


@kernel
def settle_digit(table: Array, starts: Array, ranks: Array, shift: int) -> None:
    """Move each start on to the digit that holds its rank, which then counts from there."""
    for dim in range(len(starts)):
        for k in range(starts.shape[1]):
            digit = 0
            while digit < table.shape[2] - 1 and table[dim, k, digit] <= ranks[dim, k]:
                ranks[dim, k] -= table[dim, k, digit]
                digit += 1
            starts[dim, k] += U(digit) << U(shift)
