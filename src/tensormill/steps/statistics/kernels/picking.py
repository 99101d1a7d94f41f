"""Gathers the values near each quantile, and finds the one of a given rank."""

import numpy as np

from tensormill.engine.kernels import kernel
from tensormill.formats.dtypes import Array

HALVES_AT_ONCE = 8
"""`collect` takes a multiple of this many for each dimension."""

U = np.uint64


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
