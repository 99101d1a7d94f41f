"""Turns tensor files into blocks of rows, one column for each dimension."""

import itertools
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from tensormill import storage
from tensormill.errors import BadFileError
from tensormill.files import dtypes, opening
from tensormill.files.dtypes import Array
from tensormill.files.tensor import BLOCK_BYTES, Box, Tensor
from tensormill.steps.statistics.settings import StatsSettings
from tensormill.steps.statistics.tally import block_rows
from tensormill.storage import Entry, MemorySource, Source


def feature_axis(tensor: Tensor, axis: int) -> int:
    if not -len(tensor.shape) <= axis < len(tensor.shape):
        reason = f"its tensor of shape {list(tensor.shape)} has no axis {axis}. Check --axis and --key."
        raise BadFileError(tensor.source.uri, reason, "wrong-shape")
    return axis % len(tensor.shape)


def tiles(tensor: Tensor, settings: StatsSettings) -> Iterator[Box]:
    return tensor.tiles(min(BLOCK_BYTES, settings.unit_size), feature_axis(tensor, settings.axis))


def blocks(tensors: Iterable[Tensor], settings: StatsSettings, band: range, span: list[int] | None) -> Iterator[Array]:
    """The rows of a band of dimensions, in float32 or float64. `span` picks a range of a tensor's tiles."""
    step, waiting, held, pinned = block_rows(len(band)), list[Array](), 0, 0
    for tensor in tensors:
        for rows in _rows(tensor, settings, band, span):
            if waiting and (held + len(rows) > step or pinned > BLOCK_BYTES or rows.dtype != waiting[0].dtype):
                yield _block(waiting)
                waiting, held, pinned = [], 0, 0
            if 2 * len(rows) <= step:  # Small files share a block. Until then, each keeps its whole file in memory.
                waiting.append(rows)
                held, pinned = held + len(rows), pinned + max(tensor.source.size, tensor.nbytes)
            else:
                yield from (_block([rows[start : start + step]]) for start in range(0, len(rows), step))
    if waiting:
        yield _block(waiting)


def _rows(tensor: Tensor, settings: StatsSettings, band: range, span: list[int] | None) -> Iterable[Array]:
    axis = feature_axis(tensor, settings.axis)
    if span is None and isinstance(tensor.source, MemorySource) and tensor.nbytes <= BLOCK_BYTES:
        return [_flat(tensor.read(), axis, band)]
    boxes = itertools.islice(tiles(tensor, settings), *(span or [0, sys.maxsize]))
    return (_flat(tensor.read(box), axis, band) for box in boxes)


def _flat(part: Array, axis: int, band: range) -> Array:
    if axis != part.ndim - 1:
        part = np.moveaxis(part, axis, -1)
    if len(band) != part.shape[-1]:
        part = part[..., band.start : band.stop]
    return part if part.ndim == 2 else part.reshape(-1, len(band))


def _block(parts: list[Array]) -> Array:
    block = dtypes.widen(parts[0] if len(parts) == 1 else np.concatenate(parts))
    block.setflags(write=False)  # One type for numba, and so one compilation.
    return block


class Layouts:
    """Where pass one found each file's tensor, which spares later reads the parsing."""

    def __init__(self, places: dict[str, Any] | None = None) -> None:
        self.places = places or {}

    def note(self, tensor: Tensor, source: Source) -> None:
        if tensor.source is source and tensor.stored_dtype.isnative:
            self.places[source.uri] = (
                tensor.offset,
                dtypes.name_of(tensor.dtype),
                tensor.shape,
                tensor.strides,
            )

    def tensors(self, entries: Sequence[Entry], key: str | None) -> Iterator[Tensor]:
        for entry, source in storage.open_each(entries):
            offset, name, shape, strides = self.places.get(entry.uri, (0, "", (), ()))
            if (dtype := dtypes.from_name(name)) is None:
                yield opening.open_file(source()).tensor(key)
            else:
                yield Tensor(source(), offset, dtype, tuple(shape), tuple(strides))
