"""An array that stays in its file until part of it is asked for."""

import itertools
import math
from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

from tensormill.formats.dtypes import Array, DType

Box = tuple[tuple[int, int], ...]
"""A start and a stop for each axis."""

BLOCK_BYTES = 16 << 20
_CACHE_BYTES = 160 << 20
_CACHE_ITEMS = 128


class LazyArray:
    """A dtype, a shape and `read`. How the values are stored is the subclass's business.

    It is not an ABC, whose isinstance costs ten times as much, several times for each small file.
    """

    __slots__ = ()
    shape: tuple[int, ...]
    counts_rows = False
    """Whether the first axis counts the rows of a table, so that a shape of [N] means N rows of one value."""
    read_verifies = False
    """Whether `read` itself finds all that `verify` would, such as a null or a damaged chunk, in what it reads."""

    @property
    @abstractmethod
    def uri(self) -> str:
        """The file that errors name."""

    @property
    @abstractmethod
    def dtype(self) -> DType:
        """The type of what `read` returns, in this machine's byte order."""

    @abstractmethod
    def read(self, box: Box | None = None) -> Array:
        """The whole array or one box of it. The result may be read-only, and in any memory order."""

    def verify(self) -> None:
        """Check the stored checksum or encoding, so that no later `read` finds a fault. This reads every byte."""

    def axes_as_stored(self) -> list[int]:
        """The axes, starting with the one along which stored values lie closest together."""
        return list(reversed(range(len(self.shape))))

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    @property
    def held_bytes(self) -> int:
        """The memory that the result of `read()` keeps alive."""
        return self.nbytes

    def rows(self, start: int, stop: int) -> Array:
        """A range of the first axis."""
        return self.read(((start, stop), *((0, length) for length in self.shape[1:])))

    def blocks(self, block_bytes: int = BLOCK_BYTES) -> Iterator[Array]:
        """Consecutive ranges of the first axis."""
        step = max(1, block_bytes * self.shape[0] // max(1, self.nbytes))
        for start in range(0, self.shape[0], step):
            yield self.rows(start, min(start + step, self.shape[0]))

    def tiles(self, block_bytes: int, whole_axis: int | None = None, *, stored_order: bool = True) -> Iterator[Box]:
        """Boxes of about `block_bytes` that cover the array once, and never cut `whole_axis`.

        Without `stored_order`, the boxes follow each other in C order.
        """
        if not self.nbytes:
            return
        room = block_bytes // self.dtype.itemsize
        if whole_axis is not None:
            room //= self.shape[whole_axis]
        steps = list(self.shape)
        for axis in self.axes_as_stored() if stored_order else reversed(range(len(self.shape))):
            if axis != whole_axis:
                steps[axis] = max(1, min(room, self.shape[axis]))
                room //= self.shape[axis]
        starts = (range(0, length, step) for length, step in zip(self.shape, steps, strict=True))
        for corner in itertools.product(*starts):
            yield tuple((at, min(at + step, n)) for at, step, n in zip(corner, steps, self.shape, strict=True))


class DecodeCache:
    """What one file's arrays decoded last. They share a budget, since a file may have thousands of them."""

    def __init__(self) -> None:
        self._items: dict[object, tuple[Any, int]] = {}
        self.users: set[str] = set()
        """The columns that were opened. One that loses its place in a row group must decode it again from the start."""

    @property
    def share(self) -> int:
        """The bytes that each user may keep, so that all can be read side by side."""
        return _CACHE_BYTES // max(1, min(len(self.users), _CACHE_ITEMS))

    def get(self, key: object) -> Any:
        return self._items[key][0] if key in self._items else None

    def make_room(self, key: object, size: int) -> None:
        """Drop what is kept under `key`, and the oldest of the rest until `size` bytes fit."""
        self._items.pop(key, None)
        held = sum(item_bytes for _, item_bytes in self._items.values())
        while self._items and (held + size > _CACHE_BYTES or len(self._items) >= _CACHE_ITEMS):
            held -= self._items.pop(next(iter(self._items)))[1]

    def keep(self, key: object, value: Any, size: int) -> None:
        self.make_room(key, size)
        self._items[key] = value, size


class Decoded(LazyArray):
    """An array whose values have to be decoded, such as a table's column or a chunked HDF5 dataset."""

    read_verifies = True

    def __init__(self, uri: str, dtype: DType, shape: tuple[int, ...]) -> None:
        self._uri, self._dtype, self.shape = uri, dtype, shape
        self._is_verified = False

    @property
    def uri(self) -> str:
        return self._uri

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def whole(self) -> Box:
        return tuple([(0, length) for length in self.shape])

    def verify(self) -> None:
        if not self._is_verified:
            for box in self.tiles(BLOCK_BYTES):
                self.read(box)
            self._is_verified = True


class RowRange(LazyArray):
    """Some consecutive rows of another array, such as one episode of a table's column."""

    def __init__(self, array: LazyArray, start: int, stop: int) -> None:
        self._array, self._start = array, start
        self.shape = (stop - start, *array.shape[1:])
        self.counts_rows, self.read_verifies = array.counts_rows, array.read_verifies

    @property
    def uri(self) -> str:
        return self._array.uri

    @property
    def dtype(self) -> DType:
        return self._array.dtype

    def read(self, box: Box | None = None) -> Array:
        (start, stop), *others = box or [(0, length) for length in self.shape]
        return self._array.read(((self._start + start, self._start + stop), *others))

    def verify(self) -> None:
        self._array.verify()
