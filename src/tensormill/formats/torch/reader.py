"""Reads both of torch's formats. Only a rare kind of tensor, such as a sparse one, is left to torch."""

import io
from abc import abstractmethod
from functools import lru_cache, partial
from typing import Any

from tensormill.errors import BadFileError, TensormillError
from tensormill.formats import dtypes, limits
from tensormill.formats.pickles import numpy_arrays, parser, paths, torch_tensors
from tensormill.formats.pickles.parser import Call
from tensormill.formats.pickles.reader import NestedFile
from tensormill.formats.pickles.torch_tensors import View
from tensormill.formats.tensor import Tensor
from tensormill.formats.zips import Archive, Check, Member
from tensormill.storage import Source

_LEGACY_MAGIC = (0x1950A86A20F9469CFC6C).to_bytes(10, "little")
_NEEDS_TORCH = paths.Opaque(None)


class _PtFile(NestedFile):
    _loaded: paths.Entries | None = None

    def main_keys(self) -> list[str]:
        keys = super().main_keys()
        if len(keys) <= 1:
            return keys
        on_top = [key for key in keys if "/" not in key and paths.is_saved_array(self._values.get(key))]
        return on_top if len(on_top) == 1 else keys

    def _open(self, key: str, value: Any) -> Any:
        if isinstance(value, View):
            return self._open_view(value)
        if value is _NEEDS_TORCH:
            return self._load_with_torch(key)
        return super()._open(key, value)

    @abstractmethod
    def _open_view(self, view: View) -> Tensor: ...

    def _load_with_torch(self, key: str) -> Tensor:
        """Sparse and quantized tensors, and other rare kinds."""
        try:
            import torch
        except ImportError:
            raise TensormillError(
                f"{self.uri}: only torch can read this kind of tensor, and the CPU image has no torch. "
                "Save a plain, dense tensor, or compile with the CUDA image as --image."
            ) from None
        self.splittable = False
        try:
            if self._loaded is None:
                with torch.sparse.check_sparse_tensor_invariants():
                    data = io.BytesIO(self._source.read(0, self._source.size))
                    saved = torch.load(data, map_location="cpu", weights_only=True)
                self._loaded = paths.flatten(self.uri, saved, paths.Opaque)
            value = self._loaded[None if self.keys is None else key].value
            limits.check_inflation(self.uri, self._source.size, value.numel() * value.element_size())
            dense = value.dequantize() if value.is_quantized else value.detach().to_dense().resolve_neg()
            return Tensor.of(self.uri, dtypes.from_torch(dense))
        except (TensormillError, OSError, MemoryError):
            raise
        except Exception as error:  # torch raises many kinds.
            if "can't allocate memory" in str(error):  # That says nothing about the file.
                raise MemoryError from error
            cause = str(error).strip().partition("\n")[0][:120]
            reason = f"torch cannot load it safely ({cause}). Save a plain, dense tensor."
            raise BadFileError(self.uri, reason) from error


class ZipPt(_PtFile):
    """The format of torch 1.6 and later."""

    def __init__(self, archive: Archive, pickle: Member) -> None:
        uri = archive.source.uri
        if pickle.size > limits.PICKLE_BYTES and pickle.size > min(pickle.stored_size, archive.source.size):
            raise limits.exceeded(uri, f"its pickle inflates to {pickle.size:,} bytes", limits.PICKLE_BYTES)
        self._archive, self._folder = archive, pickle.name.removesuffix("data.pkl")
        self._storages: dict[str, tuple[tuple[Source, int, int], Check | None]] = {}
        place = source, start, end = archive.locate(pickle)
        _verify(archive, pickle, place)
        data = source.read(start, end - start).tobytes()
        order = archive.members.get(self._folder + "byteorder")
        try:
            if order and order.size == len("big"):  # The alternative is "little".
                values = paths.flatten(uri, parser.parse_whole(uri, data).value, partial(_leave_to_torch, {}))
            else:
                values = _cached_values(data) if len(data) < 4096 else _values(data)
        except BadFileError as error:
            raise BadFileError(uri, error.reason, error.code) from None
        super().__init__(archive.source, values)
        self.inflation.unzipped = archive.unzipped

    def verify(self) -> None:
        for member in self._archive.members.values():
            _verify(self._archive, member)

    def _open_view(self, view: View) -> Tensor:
        if view.storage not in self._storages:
            member = self._archive.members.get(f"{self._folder}data/{view.storage}")
            if member is None:
                raise BadFileError(self.uri, "damaged: a tensor's data is missing from it. Write it again.")
            place = self._archive.locate(member)
            check = Check(self._archive, member, place) if member.crc else None
            self._storages[view.storage] = place, check
        (source, start, end), check = self._storages[view.storage]
        if source is not self._source:  # It was inflated.
            self.splittable = False
        tensor = Tensor.declared(source, start + view.offset, end, view.dtype, view.shape, view.strides)
        tensor.check_crc = check
        return tensor


def _verify(archive: Archive, member: Member, place: tuple[Source, int, int] | None = None) -> None:
    if member.crc:  # torch can be told to leave checksums out.
        archive.verify(member, place)


class LegacyPt(_PtFile):
    """The older format: five pickles, then each storage after its element count."""

    splittable = False

    @staticmethod
    def recognizes(lead: bytes) -> bool:
        return lead.startswith(b"\x80") and _LEGACY_MAGIC in lead[:24]

    def __init__(self, source: Source) -> None:
        saved, order, at = _legacy_pickles(source)
        storages = filter(None, map(torch_tensors.persistent_storage, saved.persistent))
        sizes = {key: dtype.itemsize for key, dtype in storages}
        self._places: dict[str, tuple[int, int]] = {}
        if not isinstance(order, list) or not all(isinstance(key, str) and key in sizes for key in order):
            super().__init__(source, paths.flatten(source.uri, saved.value, partial(_leave_to_torch, {})))
            return
        super().__init__(source, paths.flatten(source.uri, saved.value, partial(_interpret, {})))
        for key in order:
            size = int.from_bytes(source.read(at, 8), "little") * sizes[key]
            start = at + 8
            at = start + size
            self._places[key] = (start, at)
        if at > source.size:
            raise source.truncated(at)
        if at < source.size:
            raise limits.surplus(source.uri, source.size - at, "what torch.load would read")

    def _open_view(self, view: View) -> Tensor:
        start, end = self._places.get(view.storage, (0, 0))
        return Tensor.declared(self._source, start + view.offset, end, view.dtype, view.shape, view.strides)


def _legacy_pickles(source: Source) -> tuple[parser.Parsed, Any, int]:
    """The saved object, the order of the storages, and where those start."""
    length = 1 << 16
    while True:
        data = bytes(source.read(0, min(length, source.size)))
        try:
            *_, saved, order = parser.parse_several(source.uri, data, 5)
            return saved, order.value, order.end
        except parser.IncompleteError:
            if length >= source.size:
                raise source.truncated(source.size + 1) from None
            if length >= limits.PICKLE_BYTES:
                what = "its pickle has too many bytes"
                raise limits.exceeded(source.uri, what, limits.PICKLE_BYTES, limits.SAVE_PLAINLY) from None
            length *= 16


def _values(pickle: bytes) -> paths.Entries:
    return paths.flatten("", parser.parse_whole("", pickle).value, partial(_interpret, {}))


_cached_values = lru_cache(maxsize=1024)(_values)
"""The files of a dataset often share one pickle, byte for byte."""


def _interpret(encoded: numpy_arrays.Encoded, value: Call) -> Any:
    if torch_tensors.is_tensor(value):
        value = torch_tensors.unwrapped(value)
    if torch_tensors.is_tensor(value):
        return torch_tensors.view_of(value, torch_tensors.persistent_storage) or _NEEDS_TORCH
    return numpy_arrays.interpret(value, None, encoded) if value.name.startswith("numpy.") else value


def _leave_to_torch(encoded: numpy_arrays.Encoded, value: Call) -> Any:
    return _NEEDS_TORCH if torch_tensors.is_tensor(value) else _interpret(encoded, value)
