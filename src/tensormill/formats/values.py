"""Checks on a tensor's values."""

import math
from collections.abc import Sequence

import numpy as np

from tensormill.errors import BadFileError
from tensormill.formats import dtypes
from tensormill.formats.dtypes import Array


def check_finite(uri: str, block: Array, corner: Sequence[int] = (), key: str | None = None) -> None:
    """Refuse NaN and Inf, giving the first position. `corner` is where the block starts in its tensor."""
    if not dtypes.is_float(block.dtype):
        return
    if block.dtype == np.float16:  # numpy's own test converts each value, at ten times the cost.
        if not block.size or (block.view(np.uint16) & 0x7FFF).max() < 0x7C00:
            return
    elif block.dtype.kind != "f":
        block = dtypes.widen(block)
    # A finite sum of squares is the quickest proof. For float64, BLAS would start threads.
    if block.dtype == np.float32:
        aligned = block if block.flags.aligned else block.copy()  # Or vdot would copy it twice.
        if math.isfinite(np.vdot(aligned, aligned)):
            return
    finite = np.isfinite(block)
    if finite.all():
        return
    first = np.unravel_index(finite.argmin(), block.shape)
    position = [int(index) + (corner[axis] if axis < len(corner) else 0) for axis, index in enumerate(first)]
    where = f" of {key!r}" if key else ""
    reason = f"{'NaN' if np.isnan(block[first]) else 'Inf'} at position {position}{where}. Compute it again."
    raise BadFileError(uri, reason, "non-finite")
