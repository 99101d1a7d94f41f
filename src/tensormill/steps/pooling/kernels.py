"""The CPU path."""

import numpy as np

from tensormill.engine.compiled import kernel
from tensormill.files import dtypes
from tensormill.files.dtypes import Array
from tensormill.steps.pooling.segments import Batch


def reduce_batch(frames: Array, batch: Batch, reduce: str) -> Array:
    """Each stage rounds to the input's type, as fairseq's chain of scripts does."""
    for segments in batch.stages:
        wide = dtypes.widen(frames)
        wide.setflags(write=False)
        out = np.empty((len(segments.starts), wide.shape[1]), wide.dtype)
        if reduce == "max":
            segment_max(wide, segments.starts, segments.stops, out)
        else:
            segment_mean(wide, *segments, segments.sizes.astype(wide.dtype), out)
        frames = dtypes.narrow(out, frames.dtype)
    return frames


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
                target[j] = frame[j] if frame[j] > target[j] or frame[j] != frame[j] else target[j]
