"""Files whose entries come from a pickle, and what `pickle.dump` writes, alone or as the objects of an .npy array."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tensormill.errors import BadFileError
from tensormill.formats import limits
from tensormill.formats.container import Keys, TensorFile, Unread
from tensormill.formats.dtypes import DType
from tensormill.formats.pickles import numpy_arrays, parser, paths, torch_tensors
from tensormill.formats.pickles.parser import Blob, Call
from tensormill.formats.pickles.paths import Entries, Numbers
from tensormill.formats.pickles.stacks import Joined, Stack, Stacked
from tensormill.formats.tensor import Tensor
from tensormill.storage import MemorySource, Source

_TEXT_STARTS = (b"(dp", b"(lp", b"}q", b"]q", b"cnumpy", b"(cnumpy", b"ccopy_reg\n", b"ccollections\n")
"""Protocols 0 and 1 have no magic, but data starts in a few ways."""
_STORAGE_HEADER_BYTES = 1024


class NestedFile(TensorFile):
    def __init__(self, source: Source, values: Entries) -> None:
        self.uri, self._source, self._values = source.uri, source, values
        self.keys = None if None in values else Keys(values)  # type: ignore[arg-type]
        self.inflation: limits.Inflation = limits.Inflation(source.uri, source.size)
        self._opened: dict[str, Any] = {}

    def has(self, key: str) -> bool:
        return key in self._values

    def get(self, key: str) -> Any:
        if key not in self._opened:
            value = self._values[None if self.keys is None else key]
            if type(value) is Stack:
                self.inflation.add(value.rows * math.prod(filter(None, value.item_shape)) * value.dtype.itemsize)
            value = self._open(key, value)
            if type(value) is Tensor:  # It may be broadcast, or share its bytes with any number of others.
                self.inflation.add(value.nbytes)
            self._opened[key] = value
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
            items = [item if isinstance(item, np.ndarray) else self._open(key, item) for item in value.items]
            return Stacked(self.uri, value, items) if value.lengths is None else Joined(self.uri, value, items)
        return value


def recognizes(lead: bytes) -> bool:
    return lead.startswith((b"\x80\2", b"\x80\3", b"\x80\4", b"\x80\5", *_TEXT_STARTS))


def open_file(source: Source) -> TensorFile:
    try:
        values = _entries(source, 0, source.size)
    except BadFileError:
        if b"joblib.numpy_pickle" in bytes(source.read(0, min(source.size, 1 << 16))):
            reason = "a joblib file, which tensormill does not read. Save its arrays with numpy.savez or pickle.dump."
            raise BadFileError(source.uri, reason) from None
        raise
    if not any(map(_is_data, values.values())):
        bare = values.get(None)
        values = {"pickle": bare if isinstance(bare, Unread) else Unread("Python objects, but no array")}
    file = NestedFile(source, values)
    file.splittable = False
    return file


def read(source: Source, start: int, end: int) -> NestedFile:
    """The pickle that fills a range of bytes."""
    file = NestedFile(source, _entries(source, start, end))
    file.splittable = False  # Each part would parse all of it.
    return file


def _entries(source: Source, start: int, end: int) -> Entries:
    parsed = parser.parse_in_place(source, start, end)
    if parsed.end < end:
        raise limits.surplus(source.uri, end - parsed.end, "its first pickle")
    return paths.flatten(source.uri, parsed.value, _Interpreter(source).interpret)


def _is_data(entry: Any) -> bool:
    """Python's own integers are ids and offsets, as in an index."""
    if isinstance(entry, Numbers):
        return entry.array.dtype.kind == "f"
    if isinstance(entry, Stack):
        return entry.dtype.kind == "f" or bool(entry.item_shape or entry.lengths)
    return paths.is_saved_array(entry) and bool(entry.shape)


class _Interpreter:
    """A pickled torch tensor carries its storage as the bytes of a small .pt file in the older format."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._storages: list[tuple[Source, int, int]] = []
        self._encoded: numpy_arrays.Encoded = {}

    def interpret(self, value: Call) -> Any:
        if value.name.startswith("numpy."):
            return numpy_arrays.interpret(value, self._source, self._encoded)
        if not torch_tensors.is_tensor(value):
            return value
        view = torch_tensors.view_of(torch_tensors.unwrapped(value), self._storage)
        if view is None:
            return Unread("a torch tensor that is not plain and dense", holds_numbers=True)
        source, start, end = self._storages[int(view.storage)]
        return Tensor.declared(source, start + view.offset, end, view.dtype, view.shape, view.strides)

    def _storage(self, value: Any) -> tuple[str, DType] | None:
        match value:
            case Call(name="torch.storage._load_from_bytes", args=(Blob() as blob,)):
                return self._note(self._source, blob.offset, blob.offset + blob.size)
            case Call(name="torch.storage._load_from_bytes", args=(inline,)):
                try:
                    data = memoryview(numpy_arrays.bytes_of(inline, self._encoded)).toreadonly()
                except (TypeError, ValueError):
                    return None
                return self._note(MemorySource(self._source.uri, data), 0, len(data))
        return None

    def _note(self, source: Source, start: int, end: int) -> tuple[str, DType] | None:
        """Five pickles and a count of 8 bytes come before the values. The fourth pickle is the storage."""
        header = bytes(source.read(start, min(end - start, _STORAGE_HEADER_BYTES)))
        try:
            *_, saved, order = parser.parse_several(source.uri, header, 5)
        except parser.IncompleteError:
            return None
        storage = torch_tensors.persistent_storage(saved.value)
        if storage is None:
            return None
        self._storages.append((source, start + order.end + 8, end))
        return str(len(self._storages) - 1), storage[1]
