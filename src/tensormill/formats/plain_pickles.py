"""What `pickle.dump` writes, alone in a file or as the objects of an .npy array."""

from typing import Any

from tensormill.errors import BadFileError
from tensormill.formats import limits, nested, pickled_numpy, pickled_torch, pickles
from tensormill.formats.container import TensorFile, Unread
from tensormill.formats.dtypes import DType
from tensormill.formats.nested_file import NestedFile
from tensormill.formats.pickle_stream import Blob
from tensormill.formats.pickles import Call
from tensormill.formats.stacked import Stack
from tensormill.formats.tensor import Tensor
from tensormill.storage import MemorySource, Source

_TEXT_STARTS = (b"(dp", b"(lp", b"}q", b"]q", b"cnumpy", b"(cnumpy", b"ccopy_reg\n", b"ccollections\n")
"""Protocols 0 and 1 have no magic, but data starts in a few ways."""
_STORAGE_HEADER_BYTES = 1024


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
    file.often_metadata, file.splittable = True, False
    return file


def read(source: Source, start: int, end: int) -> NestedFile:
    """The pickle that fills a range of bytes."""
    file = NestedFile(source, _entries(source, start, end))
    file.splittable = False  # Each part would parse all of it.
    return file


def _entries(source: Source, start: int, end: int) -> nested.Entries:
    parsed = pickles.parse_in_place(source, start, end)
    if parsed.end < end:
        raise limits.surplus(source.uri, end - parsed.end, "its first pickle")
    return nested.flatten(source.uri, parsed.value, _Interpreter(source).interpret)


def _is_data(entry: Any) -> bool:
    """Python's own integers are ids and offsets, as in an index."""
    if isinstance(entry, nested.Numbers):
        return entry.array.dtype.kind == "f"
    if isinstance(entry, Stack):
        return entry.dtype.kind == "f" or bool(entry.item_shape or entry.lengths)
    return nested.is_saved_array(entry) and bool(entry.shape)


class _Interpreter:
    """A pickled torch tensor carries its storage as the bytes of a small .pt file in the older format."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._storages: list[tuple[Source, int, int]] = []

    def interpret(self, value: Call) -> Any:
        if value.name.startswith("numpy."):
            return pickled_numpy.interpret(value, self._source)
        if not pickled_torch.is_tensor(value):
            return value
        view = pickled_torch.view_of(pickled_torch.unwrapped(value), self._storage)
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
                    data = bytes(pickled_numpy.bytes_of(inline))
                except (TypeError, ValueError):
                    return None
                return self._note(MemorySource(self._source.uri, data), 0, len(data))
        return None

    def _note(self, source: Source, start: int, end: int) -> tuple[str, DType] | None:
        """Five pickles and a count of 8 bytes come before the values. The fourth pickle is the storage."""
        header, at, found = bytes(source.read(start, min(end - start, _STORAGE_HEADER_BYTES))), 0, []
        try:
            for _ in range(5):
                found.append(pickles.parse(source.uri, header, at))
                at = found[-1].end
        except pickles.IncompleteError:
            return None
        storage = pickled_torch.persistent_storage(found[3].value)
        if storage is None:
            return None
        self._storages.append((source, start + at + 8, end))
        return str(len(self._storages) - 1), storage[1]
