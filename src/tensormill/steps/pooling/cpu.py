"""Pooling on the CPU, with compiled kernels."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from tensormill.engine.kernels import kernel
from tensormill.formats import dtypes
from tensormill.formats.dtypes import Array
from tensormill.steps.pooling import integers
from tensormill.steps.pooling.segments import LONGEST_IN_FLOAT32, Batch, Segments


def reduce_batch(frames: Array, batch: Batch, reduce: str) -> Array:
    """Each reduction rounds to the input's type, as fairseq's chain of scripts does."""
    dtype = frames.dtype
    for segments in batch.reductions:
        if dtypes.is_float(dtype):
            wide = dtypes.widen(frames)
            wide.setflags(write=False)  # numba would compile each kernel again for writable frames.
            frames = dtypes.narrow(_max(wide, segments) if reduce == "max" else _float_mean(wide, segments), dtype)
        else:
            wide = integers.to_int64(frames)
            pooled = _max(wide, segments) if reduce == "max" else _integer_mean(wide, segments)
            frames = integers.from_int64(pooled, dtype)
    return frames


def reduce_blocks(blocks: Iterable[Array], reduce: str) -> Array:
    """One frame from more floats than memory should hold. It has the bits that `reduce_batch` gives."""
    count, total = 0, None
    for block in blocks:
        wide, dtype = dtypes.widen(block), block.dtype
        wide.setflags(write=False)
        all_rows = Segments(np.array([0]), np.array([len(wide)]), np.array([len(wide)]))
        if reduce == "max":
            total = _max(wide, all_rows) if total is None else np.maximum(total, _max(wide, all_rows))
        else:
            total = np.zeros((1, wide.shape[1])) if total is None else total
            segment_sum(wide, *all_rows, total)
        count += len(wide)
    assert total is not None
    return dtypes.narrow(total if reduce == "max" else (total / count).astype(wide.dtype), dtype)


def _max(frames: Array, segments: Segments) -> Array:
    out = np.empty((len(segments.starts), frames.shape[1]), frames.dtype)
    segment_max(frames, segments.starts, segments.stops, out)
    return out


def _sum(frames: Array, segments: Segments, dtype: type[np.generic]) -> Array:
    out = np.zeros((len(segments.starts), frames.shape[1]), dtype)
    segment_sum(frames, *segments, out)
    return out


def _integer_mean(frames: Array, segments: Segments) -> Array:
    return integers.mean(frames, segments.sizes[:, None], partial(_sum, segments=segments, dtype=np.int64))


def _float_mean(frames: Array, segments: Segments) -> Array:
    out = np.empty((len(segments.starts), frames.shape[1]), frames.dtype)
    segment_mean(frames, *segments, segments.sizes.astype(frames.dtype), out)
    if frames.dtype == np.float32:
        needs_float64 = (segments.sizes > LONGEST_IN_FLOAT32) | ~np.isfinite(out).all(axis=1)
        if needs_float64.any():
            again = Segments(*(column[needs_float64] for column in segments))
            out[needs_float64] = _sum(frames, again, np.float64) / again.sizes[:, None]
    return out


@kernel
def segment_sum(frames: Array, starts: Array, stops: Array, sizes: Array, out: Array) -> None:
    for i in range(len(starts)):
        target = out[i]
        for k in range(sizes[i]):
            frame = frames[min(starts[i] + k, stops[i] - 1)]
            for j in range(frames.shape[1]):
                target[j] += frame[j]


@kernel
def segment_mean(frames: Array, starts: Array, stops: Array, sizes: Array, divisors: Array, out: Array) -> None:
    width = frames.shape[1]
    for i in range(len(starts)):
        target, first, last, divisor = out[i], frames[starts[i]], stops[i] - 1, divisors[i]
        if sizes[i] == 2:  # The usual rate, in one sweep instead of three.
            second = frames[last]
            for j in range(width):
                target[j] = (first[j] + second[j]) / divisor
            continue
        for j in range(width):
            target[j] = first[j]
        for k in range(1, sizes[i]):
            frame = frames[min(starts[i] + k, last)]
            for j in range(width):
                target[j] += frame[j]
        for j in range(width):
            target[j] /= divisor


@kernel
def segment_max(frames: Array, starts: Array, stops: Array, out: Array) -> None:
    for i in range(len(starts)):
        target = out[i]
        target[:] = frames[starts[i]]
        for row in range(starts[i] + 1, stops[i]):
            frame = frames[row]
            for j in range(frames.shape[1]):
                target[j] = frame[j] if frame[j] > target[j] else target[j]
