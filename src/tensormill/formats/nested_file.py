"""A file whose entries come from a pickle."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tensormill.formats import limits
from tensormill.formats.container import TensorFile, Unread
from tensormill.formats.nested import Entries, Numbers
from tensormill.formats.stacked import Joined, Stack, Stacked
from tensormill.formats.tensor import Tensor
from tensormill.storage import Source


class NestedFile(TensorFile):
    def __init__(self, source: Source, values: Entries) -> None:
        self.uri, self._source, self._values = source.uri, source, values
        self.keys = None if None in values else [key for key in values if key is not None]
        self._opened: dict[str, Any] = {}

    def has(self, key: str) -> bool:
        return key in self._values

    def get(self, key: str) -> Any:
        if key not in self._opened:
            self._opened[key] = self._open(key, self._values[None if self.keys is None else key])
        return self._opened[key]

    def arrays_for(self, key: str) -> Sequence[str]:
        value = self._values.get(key)
        return value.parts if isinstance(value, Unread) and value.is_whole else (key,)

    def _open(self, key: str, value: Any) -> Any:
        if isinstance(value, Numbers):
            return Tensor.of(self.uri, value.array)
        if isinstance(value, np.ndarray):
            return Tensor.of(self.uri, value)
        if isinstance(value, Stack):
            size = value.rows * math.prod(filter(None, value.item_shape)) * value.dtype.itemsize
            limits.check_inflation(self.uri, self._source.size, size)
            items = [item if isinstance(item, np.ndarray) else self._open(key, item) for item in value.items]
            return Stacked(self.uri, value, items) if value.lengths is None else Joined(self.uri, value, items)
        return value
