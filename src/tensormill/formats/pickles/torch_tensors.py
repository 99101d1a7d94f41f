"""Recognizes torch's tensors in a parsed pickle."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tensormill.formats import dtypes, limits
from tensormill.formats.dtypes import DType
from tensormill.formats.pickles.parser import Call, Name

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


@dataclass(slots=True)
class View:
    """A dense tensor. Its shape and strides are as the pickle gives them, and not yet checked."""

    storage: str
    dtype: DType
    offset: int
    shape: Any
    strides: Any


def is_tensor(value: Call) -> bool:
    return value.name.startswith(("torch._utils.", "torch._tensor."))


def unwrapped(value: Call) -> Call:
    """The plain tensor inside a parameter or a subclass."""
    for _ in range(limits.NESTING):
        match value.name.rpartition(".")[2], value.args:
            case "_rebuild_from_type_v2", (Name(rebuild), _, args, _):
                value = Call(rebuild, args)
            case wrapper, (Call() as inner, *_) if wrapper in _WRAPPERS:
                value = inner
            case _:
                break
    return value


def view_of(value: Call, storage_of: Callable[[Any], tuple[str, DType] | None]) -> View | None:
    """None for a tensor that only torch can read, such as a sparse one."""
    match value.name.rpartition(".")[2], value.args:
        case "_rebuild_tensor_v2", (stored, int(offset), shape, strides, _, _, *flags):
            name = None
        case "_rebuild_tensor_v3", (stored, int(offset), shape, strides, _, _, Name(name), *flags):
            pass
        case _:
            return None
    storage = storage_of(stored)
    if storage is None or any(flags) or not 0 <= offset < 1 << 62:  # The flags mark a lazy negation.
        return None
    dtype = storage[1] if name is None else dtypes.from_name(name.removeprefix("torch."))
    return None if dtype is None else View(storage[0], dtype, offset * dtype.itemsize, shape, strides)


def persistent_storage(value: Any) -> tuple[str, DType] | None:
    """The name and type of a storage that `torch.save` keeps outside the pickle."""
    match value:
        case Call(name="persistent", args=("storage", Name(kind), str(key), _, _, *view)) if not any(view):
            dtype = dtypes.from_name(STORAGES.get(kind.rpartition(".")[2].removesuffix("Storage"), ""))
            return None if dtype is None else (key, dtype)
    return None
