"""One column of a list of dicts: the items' values, stacked on a new first axis, or joined along their own."""

import bisect
import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from tensormill.formats import dtypes, limits
from tensormill.formats.container import Unread
from tensormill.formats.dtypes import Array, DType
from tensormill.formats.lazy import Box, LazyArray
from tensormill.formats.tensor import Tensor, are_sizes


@dataclass(frozen=True, slots=True)
class Stack:
    """Numbers or arrays of one shape, which are not opened yet."""

    items: list[Any]
    dtype: DType
    item_shape: tuple[int, ...]
    """Of one row."""
    lengths: list[int] | None = None
    """Each item's rows, if the items are episodes to be joined. Otherwise each item is one row."""

    @property
    def rows(self) -> int:
        return len(self.items) if self.lengths is None else sum(self.lengths)


class Stacked(LazyArray):
    counts_rows = True

    def __init__(self, uri: str, stack: Stack, items: list[Any]) -> None:
        """`items` are the stack's, as numbers, arrays or lazy arrays."""
        self._uri, self._dtype, self._items = uri, stack.dtype, items
        self.shape = (stack.rows, *stack.item_shape)

    @property
    def uri(self) -> str:
        return self._uri

    @property
    def dtype(self) -> DType:
        return self._dtype

    def read(self, box: Box | None = None) -> Array:
        box = box or tuple((0, length) for length in self.shape)
        out = np.empty([stop - start for start, stop in box], self._dtype)
        inner = tuple(slice(*ends) for ends in box[1:])
        for row, item in enumerate(self._items[slice(*box[0])]):
            if isinstance(item, LazyArray):
                out[row] = item.read(box[1:])
            else:
                out[row] = item[inner] if inner else item
        return out

    def verify(self) -> None:
        # Items that are views of one storage share its check, which is then made once.
        checks = (item.check_crc if isinstance(item, Tensor) else getattr(item, "verify", None) for item in self._items)
        for check in dict.fromkeys(checks):
            if check:
                check()


class Joined(Stacked):
    """The rows of one episode after those of another."""

    def __init__(self, uri: str, stack: Stack, items: list[Any]) -> None:
        super().__init__(uri, stack, items)
        self._starts = [0, *itertools.accumulate(stack.lengths or ())]

    def read(self, box: Box | None = None) -> Array:
        box = box or tuple((0, length) for length in self.shape)
        out = np.empty([stop - start for start, stop in box], self._dtype)
        first, last = box[0]
        for number in range(bisect.bisect_right(self._starts, first) - 1, bisect.bisect_left(self._starts, last)):
            item, start, stop = self._items[number], self._starts[number], self._starts[number + 1]
            low, high = max(first, start), min(last, stop)
            if low < high:
                part = ((low - start, high - start), *box[1:])
                values = item.read(part) if isinstance(item, LazyArray) else item[tuple(slice(*ends) for ends in part)]
                out[low - first : high - first] = values
        return out


def holds_episodes(cells: dict[int, Any]) -> bool:
    """Whether the values under one path are rows of one width, in differing numbers."""
    shapes = {form[1] for cell in cells.values() if (form := _form(cell))}
    return len(shapes) > 1 and all(len(shape) > 1 for shape in shapes) and len({shape[1:] for shape in shapes}) == 1


def are_matrices(cells: dict[int, Any], rows: int) -> bool:
    """Whether each of a list's items has an array of two axes or more."""
    return len(cells) == rows and all((form := _form(cell)) and len(form[1]) > 1 for cell in cells.values())


def column(cells: dict[int, Any], rows: int, *, of_episodes: bool) -> Stack | Unread:
    """The values that a list's items have under one path, by the items' numbers."""
    forms = {number: form for number, cell in cells.items() if (form := _form(cell))}
    if not forms:
        return _without_arrays(list(cells.values()))
    first = min(forms)
    shape = forms[first][1]
    shapes = {form[1] for form in forms.values()}
    joins = of_episodes and len(shapes) > 1 and all(other and other[1:] == shape[1:] for other in shapes)
    types = set()
    for number in range(rows):
        form = forms.get(number)
        if form is None:
            return Unread(f"a list in which item {number:,} has no array for it, but item {first:,} has", True)
        if form[1] != shape and not joins:
            what = f"item {number:,} has shape {list(form[1])}, but item {first:,} has {list(shape)}"
            return Unread(f"a ragged list, in which {what}", True)
        types.add(form[0] if form[0].isnative else form[0].newbyteorder("="))
    if len(types) > 1 and not types <= _PROMOTED:
        return Unread(f"a list of several types: {', '.join(sorted(map(dtypes.name_of, types)))}", True)
    dtype = types.pop() if len(types) == 1 else np.result_type(*types)
    if joins:
        return Stack(list(cells.values()), dtype, shape[1:], [form[1][0] for form in forms.values()])
    return Stack(list(cells.values()), dtype, shape)


_PROMOTED = {np.dtype(code) for code in "?bBhHiIlefd"}
"""Types that may share a column, as a reward of 0 does with one of 0.5."""


def _form(cell: Any) -> tuple[DType, tuple[int, ...]] | None:
    """A cell's dtype and shape, if it is a number or an array."""
    if isinstance(cell, int | float):
        return None if isinstance(cell, int) and abs(cell) >= 1 << 63 else (np.dtype(type(cell)), ())
    shape = (cell.rows, *cell.item_shape) if isinstance(cell, Stack) else getattr(cell, "shape", None)
    if shape is None or not are_sizes(shape) or len(shape) >= limits.AXES:
        return None
    return cell.dtype, tuple(shape)


def _without_arrays(cells: list[Any]) -> Unread:
    for cell in cells:
        if not isinstance(cell, str) and (not isinstance(cell, Unread) or cell.holds_numbers):
            return Unread("a list whose items cannot be stacked", True)
    return Unread("text") if isinstance(cells[0], str) else cells[0]
