"""Sums, extremes and squared deviations."""

import numpy as np

from tensormill.engine.kernels import kernel
from tensormill.formats.dtypes import Array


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
