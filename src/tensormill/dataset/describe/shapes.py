"""Which axis of a field holds its channels. That length is fixed, and all the others may vary."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tensormill.dataset.describe.survey import commonest
from tensormill.dataset.schema import ANY, Shape

_LATENT_CHANNELS = (3, 4, 8, 12, 16, 32, 48, 64, 128)
"""Those of pictures, and of the autoencoders in common use."""
_COLOURS = (1, 3, 4)
_ASPECT = 4
"""A picture's longer side, at most, in lengths of its shorter one."""
_EMBEDDING = 384
"""A last axis of this length is more likely an embedding than a latent's width."""
_WIDEST = 12_288
"""A longer vector is more likely a waveform than an embedding."""


class Axes(NamedTuple):
    shape: Shape
    """With ANY on every axis but the one that is held fixed."""
    channels: int | None
    """None if the shapes leave it open, or if there are none."""
    flat: bool = False


def axes_of(shapes: Sequence[Shape], *, counts_rows: bool = False, is_series: bool = False) -> Axes:
    """From one field's shapes in several files. Those of another rank than most are errors, and count for nothing.

    `counts_rows` says that the first axis counts rows, and `is_series` that it is as long as another array's.
    """
    rank = commonest(map(len, shapes))
    shapes = [shape for shape in shapes if len(shape) == rank]
    lengths = [[shape[axis] for shape in shapes] for axis in range(rank)]
    axes = list(range(1 if counts_rows else 0, rank))
    while len(axes) > 1 and set(lengths[axes[0]]) == {1}:
        del axes[0]  # A batch of one.
    steady = [axis for axis in axes if not _is_scattered(lengths[axis], shapes)]
    if not axes or (len(axes) == 1 and not steady) or (rank == 1 and is_series):
        return Axes((ANY,) * rank, None, flat=True)
    held, is_sure = _channel_axis(shapes, axes, steady)
    shape = tuple(commonest(lengths[axis]) if axis == held else ANY for axis in range(rank))
    return Axes(shape, (-1 if held == rank - 1 else held) if is_sure else None)


def _is_scattered(lengths: Sequence[int], shapes: Sequence[Shape]) -> bool:
    """Whether the lengths are spread as those of recordings are, unlike the widths of a few models or bad files."""
    counts = Counter(lengths)
    if ANY in counts:
        return True
    [(usual, times)] = counts.most_common(1)
    if len(counts) == 1:
        return False
    if max(counts) > _WIDEST and len(shapes[0]) == 1:
        return True
    if len(counts) < 4 and all(length % 8 == 0 for length in counts):
        return False
    is_longest_axis = max(counts) == max(map(max, shapes))
    if len(counts) == 2:
        return len(lengths) == 2 and is_longest_axis
    is_cut_at_a_limit = is_longest_axis and usual == max(counts) >= 64 and min(counts) < 0.9 * usual
    return 2 * times <= len(lengths) or is_cut_at_a_limit


def _channel_axis(shapes: Sequence[Shape], axes: Sequence[int], steady: Sequence[int]) -> tuple[int | None, bool]:
    """The axis to hold fixed, and whether it surely is that of the channels."""
    if len(steady) < 2:
        return (steady[0], True) if steady else (None, False)
    constant = [axis for axis in steady if len({shape[axis] for shape in shapes}) == 1]
    if len(axes) == 2:
        is_square_picture = len(shapes[0]) == 3 and all(shape == (1, shape[1], shape[1]) for shape in shapes)
        return (None, False) if is_square_picture else (axes[-1], True)
    votes = Counter(_by_convention(shape, axes, steady, constant) for shape in dict.fromkeys(shapes))
    voted = [axis for axis, _ in votes.most_common() if axis is not None]
    for axis in voted:
        if axis in constant:
            return axis, True
    wide = [axis for axis in constant if shapes[0][axis] > 1]
    if len(axes) > 3 and len(leading := [axis for axis in wide if axis in axes[:-2]]) == 1:
        wide = leading
    if len(wide) == 1:
        return wide[0], True
    if voted:
        return max(voted, key=lambda axis: max(Counter(shape[axis] for shape in shapes).values())), True
    usual = commonest(shapes)
    return (axes[0] if len(axes) == 3 and axes[0] in steady and usual[axes[0]] in _LATENT_CHANNELS else None), False


def _by_convention(shape: Shape, axes: Sequence[int], steady: Sequence[int], constant: Sequence[int]) -> int | None:
    """Tokens and photographs have their channels last, and latents before their height and width."""
    *leading, height, width = axes
    if len(leading) > 2:
        del leading[0]  # A batch of videos.
    is_cube = len(axes) == 3 and shape[axes[0]] == shape[height] and shape[height] not in _COLOURS
    leading = [axis for axis in leading if axis in steady and shape[axis] > 1]
    usual = [axis for axis in leading if shape[axis] in _LATENT_CHANNELS]
    if width in steady and _ends_in_channels(shape, [shape[axis] for axis in usual]):
        return width
    if not usual and shape[height] == shape[width]:
        usual = [axis for axis in leading if shape[axis] % 16 == 0]
    may_be_layers_of_tokens = (
        len(axes) == 3
        and height not in constant
        and width in constant
        and shape[axes[0]] not in _COLOURS
        and shape[width] != shape[height]
    )
    return usual[0] if len(usual) == 1 and not is_cube and not may_be_layers_of_tokens else None


def _ends_in_channels(shape: Shape, usual_leading: Sequence[int]) -> bool:
    before, height, last = shape[-3:]
    if height in (last, ANY):
        return False
    if max(height, last) > _ASPECT * min(height, last) or (before == height and last in _COLOURS):
        return True
    if any(length in _COLOURS for length in usual_leading):
        return False
    return last >= _EMBEDDING or (not usual_leading and (before == height or last in _COLOURS))
