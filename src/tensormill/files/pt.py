"""torch's .pt files, read without torch."""

import io
from abc import abstractmethod
from functools import lru_cache, partial
from typing import Any, NamedTuple

from tensormill.errors import BadFileError, TensormillError
from tensormill.files import dtypes, limits, pickled_numpy, pickles
from tensormill.files.container import TensorFile
from tensormill.files.dtypes import DType
from tensormill.files.pickles import Call, Name
from tensormill.files.tensor import Tensor
from tensormill.files.zips import Archive, Member
from tensormill.storage import Source

_LEGACY_MAGIC = (0x1950A86A20F9469CFC6C).to_bytes(10, "little")

STORAGES = {
    "Float": "float32",
    "Double": "float64",
    "Half": "float16",
    "BFloat16": "bfloat16",
    "Long": "int64",
    "Int": "int32",
    "Short": "int16",
    "Char": "int8",
    "Byte": "uint8",
    "Untyped": "uint8",
    "Bool": "bool",
    "ComplexFloat": "complex64",
    "ComplexDouble": "complex128",
}
_WRAPPERS = ("_rebuild_parameter", "_rebuild_parameter_with_state", "_rebuild_device_tensor_from_cpu_tensor")
_NEEDS_TORCH = object()


class _View(NamedTuple):
    storage: str
    dtype: DType
    offset: int
    shape: Any
    strides: Any


class _PtFile(TensorFile):
    def __init__(self, source: Source, values: dict[str | None, Any]) -> None:
        self.uri, self._source, self._values = source.uri, source, values
        self.keys = None if None in values else [key for key in values if key is not None]
        self._opened: dict[str, Tensor] = {}

    def get(self, key: str) -> Any:
        value = self._values[None if self.keys is None else key]
        if isinstance(value, _View):
            if key not in self._opened:
                self._opened[key] = self._open(value)
            return self._opened[key]
        if value is _NEEDS_TORCH:
            return self._load_with_torch(key)
        return Tensor.of(self.uri, value) if hasattr(value, "dtype") else value

    @abstractmethod
    def _open(self, view: _View) -> Tensor: ...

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
            with torch.sparse.check_sparse_tensor_invariants():
                data = io.BytesIO(self._source.read(0, self._source.size))
                value = torch.load(data, map_location="cpu", weights_only=True)
            if self.keys is not None:
                value = {str(name): item for name, item in value.items()}[key]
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
        if pickle.size > max(limits.PICKLE_BYTES, min(pickle.stored_size, archive.source.size)):
            raise limits.exceeded(uri, f"its pickle inflates to {pickle.size:,} bytes", limits.PICKLE_BYTES)
        self._archive, self._folder = archive, pickle.name.removesuffix("data.pkl")
        place = source, start, end = archive.locate(pickle)
        _verify(archive, pickle, place)
        data = bytes(source.read(start, end - start))
        try:
            values = _cached_values(data) if len(data) < 4096 else _values(pickles.parse_whole(uri, data).value)
        except BadFileError as error:
            raise BadFileError(uri, error.reason, error.code) from None
        order = archive.members.get(self._folder + "byteorder")
        if order and order.size == len("big"):  # The alternative is "little".
            values = _left_to_torch(values)
        super().__init__(archive.source, values)

    def verify(self) -> None:
        for member in self._archive.members.values():
            _verify(self._archive, member)

    def _open(self, view: _View) -> Tensor:
        member = self._archive.members.get(f"{self._folder}data/{view.storage}")
        if member is None:
            raise BadFileError(self.uri, "damaged: a tensor's data is missing from it. Write it again.")
        place = source, start, end = self._archive.locate(member)
        if source is not self._source:  # It was inflated.
            self.splittable = False
        tensor = Tensor.declared(source, start + view.offset, end, view.dtype, view.shape, view.strides)
        tensor.check_crc = partial(_verify, self._archive, member, place)  # A method would make a reference cycle.
        return tensor


def _left_to_torch(values: dict[str | None, Any]) -> dict[str | None, Any]:
    return {key: _NEEDS_TORCH if isinstance(value, _View) else value for key, value in values.items()}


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
        value, order, at = _legacy_pickles(source)
        super().__init__(source, _values(value.value))
        sizes = {storage[0]: storage[1].itemsize for call in value.persistent if (storage := _storage(call))}
        self._places: dict[str, tuple[int, int]] = {}
        if not isinstance(order, list) or not all(isinstance(key, str) and key in sizes for key in order):
            self._values = _left_to_torch(self._values)
            return
        for key in order:
            size = int.from_bytes(source.read(at, 8), "little") * sizes[key]
            start = at + 8
            at = start + size
            self._places[key] = (start, at)
        if at > source.size:
            raise source.truncated(at)

    def _open(self, view: _View) -> Tensor:
        start, end = self._places.get(view.storage, (0, 0))
        return Tensor.declared(self._source, start + view.offset, end, view.dtype, view.shape, view.strides)


def _legacy_pickles(source: Source) -> tuple[pickles.Parsed, Any, int]:
    """The saved object, the order of the storages, and where those start."""
    length = 1 << 16
    while True:
        data, at, found = bytes(source.read(0, min(length, source.size))), 0, []
        try:
            for _ in range(5):
                found.append(pickles.parse(source.uri, data, at))
                at = found[-1].end
            return found[3], found[4].value, at
        except pickles.IncompleteError:
            if length >= source.size:
                raise source.truncated(source.size + 1) from None
            if length >= limits.PICKLE_BYTES:
                what = "its pickle has too many bytes"
                raise limits.exceeded(source.uri, what, limits.PICKLE_BYTES, limits.SAVE_PLAINLY) from None
            length *= 16


@lru_cache(maxsize=1024)
def _cached_values(pickle: bytes) -> dict[str | None, Any]:
    """The files of a dataset often share one pickle, byte for byte."""
    return _values(pickles.parse_whole("", pickle).value)


def _values(saved: Any) -> dict[str | None, Any]:
    items = pickles.as_dict(saved)
    if items is None:
        return {None: _interpret(saved)}
    named = {key: value for key, value in items.items() if isinstance(key, str | int)}
    return {str(key): _interpret(value) for key, value in named.items() if isinstance(key, str) or abs(key) < 1 << 64}


def _interpret(value: Any) -> Any:
    for _ in range(limits.NESTING):
        if not isinstance(value, Call):
            return value if isinstance(value, int | float | str) else None
        module, _dot, function = value.name.rpartition(".")
        if module not in ("torch._utils", "torch._tensor"):
            return pickled_numpy.array_of(value)
        match function, value.args:
            case "_rebuild_from_type_v2", (Name(rebuild), _, args, _):
                value = Call(rebuild, args)
            case wrapper, (inner, *_) if wrapper in _WRAPPERS:
                value = inner
            case _:
                return _view(function, value.args) or _NEEDS_TORCH
    return None


def _view(function: str, args: Any) -> _View | None:
    match function, args:
        case "_rebuild_tensor_v2", (stored, int(offset), shape, strides, _, _, *flags):
            name = None
        case "_rebuild_tensor_v3", (stored, int(offset), shape, strides, _, _, Name(name), *flags):
            pass
        case _:
            return None
    storage = _storage(stored)
    if storage is None or any(flags) or not 0 <= offset < 1 << 62:  # The flags mark a lazy negation.
        return None
    dtype = storage[1] if name is None else dtypes.from_name(name.removeprefix("torch."))
    return None if dtype is None else _View(storage[0], dtype, offset * dtype.itemsize, shape, strides)


def _storage(value: Any) -> tuple[str, DType] | None:
    match value:
        case Call(name="persistent", args=("storage", Name(kind), str(key), _, _, *view)) if not any(view):
            dtype = dtypes.from_name(STORAGES.get(kind.rpartition(".")[2].removesuffix("Storage"), ""))
            return None if dtype is None else (key, dtype)
    return None
