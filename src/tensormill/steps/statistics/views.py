"""The arithmetic of a view: from one sample's arrays to the rows that are counted, a block at a time."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tensormill.dataset.schema import Shape, shown
from tensormill.distributions.view import View
from tensormill.errors import BadFileError
from tensormill.formats import dtypes
from tensormill.formats.dtypes import Array, DType
from tensormill.formats.lazy import Box, LazyArray
from tensormill.steps.statistics.features import Feature

_CHUNK_BYTES = 2 << 20
"""Of the chunks that exist at a time."""
_MOST_ROWS = 1 << 20
"""In a block. Narrow rows would otherwise take less memory than the numbers that rank them."""


class _Arranged(LazyArray):
    """An array with its axes in another order. None adds an axis of length 1, and those left out have that length."""

    def __init__(self, array: LazyArray, axes: Sequence[int | None]) -> None:
        self._array, self._axes = array, axes
        self.shape = tuple(1 if axis is None else array.shape[axis] for axis in axes)
        order = [axis for axis in axes if axis is not None]
        self._order = order + [axis for axis in range(len(array.shape)) if axis not in order]

    @property
    def uri(self) -> str:
        return self._array.uri

    @property
    def dtype(self) -> DType:
        return self._array.dtype

    def read(self, box: Box | None = None) -> Array:
        """An added axis keeps its length, whatever the box says, so that the result broadcasts."""
        bounds = [(0, length) for length in self._array.shape]
        for axis, wanted in zip(self._axes, box or (), strict=False):
            if axis is not None:
                bounds[axis] = wanted
        shape = [1 if axis is None else bounds[axis][1] - bounds[axis][0] for axis in self._axes]
        return self._array.read(tuple(bounds)).transpose(self._order).reshape(shape)


def mask_fits(mask: Shape, values: Shape, axes: Sequence[int]) -> bool:
    """Whether a mask has a value for each position along these axes. Axes of length 1 count on neither side."""
    if any(not -len(values) <= axis < len(values) for axis in axes):
        return False
    return [length for length in mask if length != 1] == [values[axis] for axis in axes if values[axis] != 1]


def state_fits(state: Shape, actions: Shape, channels: int | None, dims: Sequence[int]) -> bool:
    """Whether it has a row for each action, with all of these dimensions."""
    if len(state) != len(actions) or channels is None:
        return state == actions
    others = (axis for axis in range(len(state)) if axis != channels % len(state))
    return all(state[axis] == actions[axis] for axis in others) and state[channels] > max(dims, default=0)


def rows(
    feature: Feature,
    array: LazyArray,
    channels: int | None,
    others: Mapping[str, LazyArray],
    block_bytes: int,
    *,
    is_batch: bool,
) -> Iterator[tuple[Array, int]]:
    """Arrays of `[rows, dimensions]`, each with the number of samples whose first rows it has.

    `channels` counts from 0, and `others` has the mask and the state. In a batch, the first axis counts samples.
    """
    view, rank = feature.view, len(array.shape)
    along = None if feature.sequence_axis is None else feature.sequence_axis % max(rank, 1)
    if along is not None and (not rank or along == channels):
        raise BadFileError(array.uri, f"{feature.name!r} of shape {shown(array.shape)} is no sequence.", "wrong-shape")
    axes = [*(axis for axis in range(rank) if axis not in (along, channels)), along, channels]
    values = _Arranged(array, axes)
    mask = _mask(feature, others[view.mask], array.shape, axes) if view.mask and view.mask in others else None
    state = _state(view, others, array, axes) if view.relative_to else None
    length, width = values.shape[-2:]
    block_bytes = min(block_bytes, _MOST_ROWS * width * values.dtype.itemsize)
    latest, seen, chunks = -1, 0, _Chunks(view)
    for box in values.tiles(block_bytes, len(axes) - 1, stored_order=False):
        block = values.read(box)  # Whole sequences, or a stretch of one.
        kept = np.ones(block.shape[:-1], bool)
        if mask:
            kept &= dtypes.widen(mask.read(box))[..., 0] != 0
        if view.skip_rows:
            ranks = np.cumsum(kept, axis=-1) + (seen if box[-2][0] else 0)
            kept &= ranks > view.skip_rows
            seen = int(ranks.flat[-1])
        if not view.has_chunks:
            giving = box[0][0] + np.flatnonzero(kept.reshape(len(kept), -1).any(axis=1)) if is_batch else np.zeros(1)
            if kept.any():
                yield block[kept], int((giving > latest).sum())
                latest = int(giving[-1])
            continue
        origins = _origins(view, state.read((*box[:-1], (0, state.shape[-1]))), width) if state else None
        for index in np.ndindex(block.shape[:-2]):
            sample, own = box[0][0] + index[0] if is_batch else 0, kept[index]
            chunks.add(block[index][own], None if origins is None else origins[index][own])
            for part in chunks.take(is_at_end=box[-2][1] == length):
                yield part, int(sample > latest)
                latest = sample


def _mask(feature: Feature, mask: LazyArray, shape: Shape, axes: Sequence[int | None]) -> _Arranged:
    """`axes` are the values' own, in the order in which they are read."""
    covered = sorted(axis for axis in axes[:-1] if axis is not None) if feature.mask_axes is None else feature.mask_axes
    if not mask_fits(mask.shape, shape, covered):
        reason = (
            f"the mask {feature.view.mask!r} of shape {shown(mask.shape)} does not fit the rows of {feature.name!r}, "
            f"whose shape is {shown(shape)}. Check --mask."
        )
        raise BadFileError(mask.uri, reason, "wrong-shape")
    theirs = (axis % len(shape) for axis in covered if shape[axis] != 1)
    own: dict[int | None, int] = dict(zip(theirs, (at for at, size in enumerate(mask.shape) if size != 1), strict=True))
    return _Arranged(mask, [own.get(axis) for axis in axes])


def _state(view: View, others: Mapping[str, LazyArray], actions: LazyArray, axes: Sequence[int | None]) -> _Arranged:
    state = others.get(view.relative_to or "")
    if state is None:
        raise BadFileError(actions.uri, f"it has actions without {view.relative_to!r}.", "missing-key")
    if not state_fits(state.shape, actions.shape, axes[-1], view.relative_dims):
        reason = f"{view.relative_to!r} has the shape {shown(state.shape)}, but its actions {shown(actions.shape)}."
        raise BadFileError(state.uri, f"{reason} Each action needs the state of its frame.", "wrong-shape")
    return _Arranged(state, axes)


def _origins(view: View, state: Array, width: int) -> Array:
    """What is subtracted from the chunk that starts at each frame."""
    dims = list(view.relative_dims)
    origins = np.zeros((*state.shape[:-1], width), dtypes.working_type(state.dtype))
    origins[..., dims] = dtypes.widen(state[..., dims])
    return origins


class _Chunks:
    """Takes one sequence after another, each in any number of stretches. It holds back a horizon of frames at most."""

    def __init__(self, view: View) -> None:
        self._horizon, self._by_step = view.horizon, view.by_step
        self._actions: list[Array] = []
        self._origins: list[Array] = []

    def add(self, actions: Array, origins: Array | None) -> None:
        self._actions.append(actions if origins is None else dtypes.widen(actions))
        self._origins += [] if origins is None else [origins]

    def take(self, *, is_at_end: bool) -> Iterator[Array]:
        """The chunks of the frames whose actions have all been given."""
        horizon, actions = self._horizon, np.concatenate(self._actions)
        origins = np.concatenate(self._origins) if self._origins else None
        if is_at_end and not self._by_step:
            actions = np.concatenate([actions, actions[-1:].repeat(horizon - 1, axis=0)])
        frames, width = max(0, len(actions) - horizon + 1), actions.shape[1]
        self._actions = [] if is_at_end else [actions[frames:].copy()]
        self._origins = [] if is_at_end or origins is None else [origins[frames:].copy()]
        step = max(1, _CHUNK_BYTES // (horizon * width * actions.itemsize))
        for start in range(0, frames, step):
            count = min(step, frames - start)
            # [step, frame, dimension], in which each step's values are adjacent: numpy is slow on short rows.
            window = sliding_window_view(actions[start : start + count + horizon - 1].reshape(-1), count * width)
            with np.errstate(all="ignore"):
                chunks = (
                    window[::width] if origins is None else window[::width] - origins[start : start + count].ravel()
                )
            if self._by_step:
                yield chunks.reshape(horizon, count, width).swapaxes(0, 1).reshape(count, -1)
            else:
                yield chunks.reshape(-1, width)
