"""Checks every value of one sample."""

import math
from collections.abc import Iterable

import numpy as np
import xxhash

from tensormill.datasets import classes
from tensormill.files import dtypes, values
from tensormill.files.dtypes import Array
from tensormill.files.lazy import BLOCK_BYTES, LazyArray
from tensormill.steps.validation.problems import Problem

NO_HASH = 0
"""For a sample that is not compared with the others."""


def examine(uri: str, arrays: dict[str, LazyArray]) -> int | Problem:
    """A hash of the sample's values, or a warning about them. NaN and Inf raise, in any of the arrays."""
    sample = [key for key, array in arrays.items() if array.shape]
    if classes.KEY in sample:
        sample = [classes.KEY]
    digest = xxhash.xxh3_128()
    block_values: set[float | None] = set()  # Each block's one value, or None for a block with several.
    for key, array in arrays.items():
        if key in sample:
            for corner, block in _blocks(array):
                values.check_finite(uri, block, corner, key)
                flat = np.ascontiguousarray(block).reshape(-1)
                digest.update(flat.view(np.uint8).data)
                block_values.add(_only_value(flat))
            digest.update(repr(array.shape).encode())
        elif dtypes.is_float(array.dtype):
            for corner, block in _blocks(array):
                values.check_finite(uri, block, corner, key)
    if not sample:
        return NO_HASH
    if not block_values:
        return Problem("no-values", uri, "its tensor has no values.")
    value = block_values.pop() if len(block_values) == 1 else None
    if value is None:
        return digest.intdigest() or 1
    if sum(math.prod(arrays[key].shape) for key in sample) == 1:
        return NO_HASH  # Single values are constant, and often equal, in healthy data.
    return Problem("constant" if value else "all-zero", uri, f"every value is {value:g}.")


def _blocks(array: LazyArray) -> Iterable[tuple[list[int], Array]]:
    """Each block in C order, with the position of its first value."""
    size = array.nbytes
    if size <= BLOCK_BYTES:
        return [([], array.read())] if size else []
    return (([start for start, _ in box], array.read(box)) for box in array.tiles(BLOCK_BYTES, stored_order=False))


def _only_value(flat: Array) -> float | None:
    if flat.dtype.kind not in "biuf":
        flat = dtypes.widen(flat)
    might_be_constant = flat[0] == flat[-1] == flat[len(flat) // 2]
    return float(flat[0]) if might_be_constant and (flat == flat[0]).all() else None
