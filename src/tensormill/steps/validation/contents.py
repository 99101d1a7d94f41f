"""Checks every value of one file."""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import xxhash

from tensormill.dataset.signatures import LATENT
from tensormill.formats import dtypes, values
from tensormill.formats.dtypes import Array
from tensormill.formats.lazy import BLOCK_BYTES, LazyArray

NO_HASH = 0
"""For a sample that is not compared with the others."""

Constants = tuple[tuple[str, float], ...]


class Contents(NamedTuple):
    hash: int
    constants: Constants
    """Each array that holds one value many times, with that value. Integers beside floats are left out."""


def examine(uri: str, arrays: dict[str, LazyArray]) -> Contents:
    """NaN and Inf raise, in any of the arrays."""
    latent = arrays.get(LATENT)
    only_latent = latent is not None and bool(latent.shape)
    digest = xxhash.xxh3_128()
    constants: list[tuple[str, float]] = []
    has_floats = varies = False
    for key, array in arrays.items():
        is_sample = key == LATENT if only_latent else bool(array.shape)
        is_float = dtypes.is_float(array.dtype)
        if not (is_sample or is_float):
            continue
        block_values: set[float | None] = set()  # Each block's one value, or None for a block with several.
        for corner, block in _blocks(array):
            values.check_finite(uri, block, corner, key)
            flat = block.ravel()
            if is_sample:
                digest.update(flat.view(np.uint8).data)
            block_values.add(_only_value(flat))
        if is_sample:
            digest.update(_shape_bytes(array.shape))
        if not block_values:
            continue
        value = block_values.pop() if len(block_values) == 1 else None
        if value is not None and math.prod(array.shape) == 1:
            continue  # Single values are constant, and often equal, in healthy data.
        if is_float and not has_floats:
            has_floats, varies, constants = True, False, []
        if is_float or not has_floats:
            if value is None:
                varies |= is_sample
            else:
                constants.append((key, value))
    return Contents((digest.intdigest() or 1) if varies else NO_HASH, tuple(constants))


def check_finite(uri: str, arrays: dict[str, LazyArray]) -> None:
    for key, array in arrays.items():
        for corner, block in _blocks(array) if dtypes.is_float(array.dtype) else ():
            values.check_finite(uri, block, corner, key)


@lru_cache(maxsize=256)
def _shape_bytes(shape: tuple[int, ...]) -> bytes:
    return repr(shape).encode()


def _blocks(array: LazyArray) -> Iterable[tuple[list[int], Array]]:
    """Each block in C order, with the position of its first value."""
    size = array.nbytes
    if size <= BLOCK_BYTES:
        return [([], array.read())] if size else []
    return (([start for start, _ in box], array.read(box)) for box in array.tiles(BLOCK_BYTES, stored_order=False))


def _only_value(flat: Array) -> float | None:
    if flat.dtype.kind in "biuf":
        might_be_constant = flat[0] == flat[-1] == flat[len(flat) // 2]
        return float(flat[0]) if might_be_constant and (flat == flat[0]).all() else None
    ends = dtypes.widen(flat[[0, len(flat) // 2, -1]])
    return _only_value(dtypes.widen(flat)) if ends[0] == ends[1] == ends[2] else None
