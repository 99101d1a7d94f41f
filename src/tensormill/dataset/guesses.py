"""What shapes and names suggest: which field is the main array, and which of its axes holds the channels."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from tensormill.dataset import signatures, words
from tensormill.dataset.signatures import Header, Shape
from tensormill.errors import counted
from tensormill.formats import dtypes
from tensormill.formats.dtypes import DType

_CHANNELS = (3, 4, 8, 12, 16, 32, 48, 64, 128)
"""Those of pictures, and of the autoencoders in common use."""
_COLOURS = (1, 3, 4)
_ASPECT = 4
"""A picture's longer side, at most, in lengths of its shorter one."""
_EMBEDDING = 384
"""A last axis of this length is more likely an embedding than a latent's width."""


class Shaped(Protocol):
    @property
    def shape(self) -> Shape: ...
    @property
    def dtype(self) -> DType: ...


class Axis(NamedTuple):
    axis: int
    why: str
    """A sentence that states the choice and its reason."""


def main_field(fields: Mapping[str, Shaped]) -> str | None:
    """The array that a file is there for. None if several could be, as a robot's state and actions are."""
    arrays = [Header(name, dtypes.name_of(array.dtype), array.shape) for name, array in fields.items() if array.shape]
    main = signatures.main_of(sorted(arrays, key=lambda array: len(array.name)))
    if main is None:
        return None
    is_clear = main.name == signatures.LATENT or all(_is_beside(array, main) for array in arrays)
    return main.name if is_clear else None


def _is_beside(array: Header, main: Header) -> bool:
    """Whether an array only accompanies the main one, as a mask, a size or a flipped copy does."""
    if words.names_a_label(array.name) or _words(main.name) <= _words(array.name):
        return True
    if words.names_a_latent(main.name) and not words.names_a_latent(array.name):
        return True
    if signatures.is_float(array.dtype) and words.of(array.name)[-1:] in (("action",), ("actions",)):
        return False  # However narrow they are beside a robot's state.
    is_smaller = len(array.shape) < len(main.shape) or 4 * math.prod(array.shape) <= math.prod(main.shape)
    return is_smaller or (signatures.is_float(main.dtype) and not signatures.is_float(array.dtype))


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", signatures.generic(name)))


def channel_axis(shapes: Sequence[Shape], *, counts_rows: bool = False) -> Axis | None:
    """From the shapes of one field in several files. None if they leave it open.

    `counts_rows` says that the first axis is known to count a table's rows.
    """
    if not shapes or not all(shapes):
        return None
    rank = max(map(len, shapes))
    lengths = [set(axis) for axis in zip(*((1,) * (rank - len(shape)) + shape for shape in shapes), strict=True)]
    if counts_rows and rank > 1:
        del lengths[0]
    while len(lengths) > 1 and lengths[0] == {1}:
        del lengths[0]  # A batch of one.
    if len(lengths) == 2 and rank > 2 and lengths[0] == lengths[1]:
        return None  # One channel of a square picture, or as many tokens as dimensions.
    found = _among(lengths, [shape[-len(lengths) :] for shape in shapes if len(shape) >= len(lengths)])
    if found is None:
        return None
    from_the_end, reason = found
    is_one_rank = all(len(shape) == rank for shape in shapes)
    axis = from_the_end + rank if is_one_rank and from_the_end != -1 else from_the_end
    count = next(iter(lengths[from_the_end]))
    return Axis(axis, f"Axis {axis} of {list(shapes[0])} holds the {counted(count, 'channel')}: {reason}.")


def _among(lengths: list[set[int]], shapes: list[Shape]) -> tuple[int, str] | None:
    """The axis counted from the end, and the reason. `lengths` has those that each axis takes."""
    fixed = {axis: next(iter(lengths[axis])) for axis in range(-len(lengths), 0) if len(lengths[axis]) == 1}
    if len(lengths) == 1:
        return (-1, "every other axis counts samples") if fixed else None
    candidates = {axis: length for axis, length in fixed.items() if length > 1} or fixed
    if not candidates:
        return None
    if len(fixed) == 1:
        return next(iter(fixed)), "no other axis has the same length in every file"
    if len(lengths) == 2:
        return -1, "the first axis counts rows or tokens"
    leading = {axis: length for axis, length in candidates.items() if axis < -2}
    if len(lengths) > 4:
        leading.pop(-len(lengths), None)  # A batch of videos.
    usual = [axis for axis, length in leading.items() if length in _CHANNELS]
    last = fixed.get(-1)
    if last is not None and _ends_in_channels(shapes, last, [leading[axis] for axis in usual]):
        return -1, "the last axis is not a picture's width"
    is_square = all(shape[-1] == shape[-2] for shape in shapes)
    is_picture = is_square or last is None
    if not usual and len(leading) == 1 and is_picture:
        usual = list(leading)
    if len(usual) != 1:
        return None
    if len(lengths) == 3 and last is not None and fixed[-3] not in _COLOURS and fixed.get(-2) in (None, fixed[-3]):
        return None  # [16, 16, 32] is a picture either way round, and [12, T, 64] may be the tokens of 12 layers.
    return usual[0], "the last two axes look like height and width"


def _ends_in_channels(shapes: list[Shape], last: int, usual_leading: list[int]) -> bool:
    """Whether the shapes are those of tokens, or of pictures with their channels last."""
    if all(shape[-2] == last for shape in shapes):
        return False
    if all(max(shape[-2:]) > _ASPECT * min(shape[-2:]) for shape in shapes):
        return True
    is_square_before = all(shape[-3] == shape[-2] for shape in shapes)
    if is_square_before and last in _COLOURS:
        return True
    if any(length in _COLOURS for length in usual_leading):
        return False
    return last >= _EMBEDDING or (not usual_leading and (is_square_before or last in _COLOURS))
