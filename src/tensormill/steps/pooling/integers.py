"""Exact pooling of integer features, which floats would round above 2^53. Both paths pool them as int64."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from tensormill.formats.dtypes import Array, DType

if TYPE_CHECKING:
    import torch

Values = TypeVar("Values", Array, "torch.Tensor")

_TOP_BIT = np.uint64(1 << 63)
_LOW_HALF = (1 << 32) - 1


def to_int64(frames: Array) -> Array:
    """uint64 is lowered by 2^63, which keeps the values' order and their differences."""
    if frames.dtype == np.uint64:
        frames = (frames ^ _TOP_BIT).view(np.int64)
    return np.array(frames, np.int64, order="C")


def from_int64(frames: Array, dtype: DType) -> Array:
    return frames.view(np.uint64) ^ _TOP_BIT if dtype == np.uint64 else frames.astype(dtype, copy=False)


def mean(frames: Values, sizes: Values, add_up: Callable[[Values], Values]) -> Values:
    """Each segment's mean, rounded to the nearest integer, and to the even one in a tie.

    `add_up` sums each segment, and `sizes` is a column. A sum could overflow, so the values' upper and lower halves
    are summed apart, and then divided as in long division. That is exact for up to 2^30 frames in a segment.
    """
    upper = add_up(frames >> 32)
    lower = add_up(frames & _LOW_HALF) + ((upper % sizes) << 32)
    rounded_down = ((upper // sizes) << 32) + lower // sizes
    twice_the_rest = 2 * (lower % sizes)
    is_odd = (rounded_down & 1) == 1
    rounds_up = (twice_the_rest > sizes) | ((twice_the_rest == sizes) & is_odd)
    result: Values = rounded_down + rounds_up
    return result
