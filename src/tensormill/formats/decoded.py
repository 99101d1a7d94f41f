"""Arrays whose values have to be decoded: a table's columns, and HDF5's chunked datasets."""

from typing import Any

from tensormill.formats.dtypes import DType
from tensormill.formats.lazy import BLOCK_BYTES, Box, LazyArray

_BUDGET_BYTES = 160 << 20
_MOST_ITEMS = 64


class Recent:
    """What one file's arrays decoded last. They share a budget, since a file may have thousands of them."""

    def __init__(self) -> None:
        self._items: dict[object, tuple[Any, int]] = {}

    def get(self, key: object) -> Any:
        return self._items[key][0] if key in self._items else None

    def make_room(self, key: object, size: int) -> None:
        """Drop what is kept under `key`, and the oldest of the rest until `size` bytes fit."""
        self._items.pop(key, None)
        held = sum(each for _, each in self._items.values())
        while self._items and (held + size > _BUDGET_BYTES or len(self._items) >= _MOST_ITEMS):
            held -= self._items.pop(next(iter(self._items)))[1]

    def keep(self, key: object, value: Any, size: int) -> None:
        self.make_room(key, size)
        self._items[key] = value, size


class Decoded(LazyArray):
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
