"""Recognizes numpy's arrays and scalars in a parsed pickle."""

import math
import re
from typing import Any, NamedTuple

import numpy as np

from tensormill.errors import BadFileError
from tensormill.formats import dtypes, limits
from tensormill.formats.container import Unread
from tensormill.formats.dtypes import Array, DType
from tensormill.formats.pickles.parser import Blob, Call, Name
from tensormill.formats.tensor import Tensor, are_sizes, c_strides
from tensormill.storage import Source

Encoded = dict[str, bytes]
"""Before protocol 3, bytes are stored as text. Many arrays may refer to one text, which is then converted once."""


class _Parts(NamedTuple):
    dtype: Any
    shape: tuple[Any, ...]
    fortran: bool
    data: Any


def _parts(value: Any) -> _Parts | None:
    if not isinstance(value, Call) or not value.name.startswith("numpy."):
        return None
    match value.name.rpartition(".")[2], value.args, value.state:
        case "scalar", (dtype, data), _:
            return _Parts(dtype, (), False, data)
        case "_reconstruct", _, (_, tuple(shape), dtype, fortran, data):
            return _Parts(dtype, shape, bool(fortran), data)
        case "_frombuffer", (data, dtype, tuple(shape), "C" | "F" as order), _:
            return _Parts(dtype, shape, order == "F", data)
    return None


def scalar_of(value: Any) -> Any:
    """The Python number that a numpy scalar stands for, or None if `value` is anything else."""
    parts = _parts(value)
    try:
        return _in_memory(parts, {}).item() if parts and not parts.shape and len(_raw(parts.data)) <= 16 else None
    except (ValueError, TypeError, OverflowError):
        return None


def interpret(value: Call, source: Source | None, encoded: Encoded) -> Any:
    """What a numpy object holds: an array, a `Tensor` in `source`, a list of Python objects or an `Unread`."""
    parts = _parts(value)
    if parts is None:
        is_dtype = value.name == "numpy.dtype"
        return Unread("a masked array" if ".ma." in value.name else "a numpy object", holds_numbers=not is_dtype)
    match parts.dtype:
        case Call(args=("O4" | "O8", *_)) if isinstance(parts.data, list):
            return _objects(parts)
        case Call(args=(str(code), *_)) if code.startswith(("S", "U")):
            return Unread("text")
        case Call(args=(str(code), *_)) if code.startswith(("m", "M")):
            return Unread("dates or times")
    try:
        if isinstance(parts.data, Blob) and source:
            return _in_place(parts, source)
        return _in_memory(parts, encoded)
    except BadFileError:
        raise
    except (ValueError, TypeError, OverflowError):
        return Unread("a numpy array that is damaged or of an unsupported type", holds_numbers=True)


def _in_memory(parts: _Parts, encoded: Encoded) -> Array:
    values = np.frombuffer(bytes_of(parts.data, encoded), _dtype(parts.dtype))
    return values.reshape(parts.shape, order="F" if parts.fortran else "C")


def _in_place(parts: _Parts, source: Source) -> Tensor:
    start, end = parts.data.offset, parts.data.offset + parts.data.size
    tensor = Tensor.declared(source, start, end, _dtype(parts.dtype), parts.shape)
    if tensor.nbytes != parts.data.size:
        raise ValueError
    if parts.fortran:
        tensor.strides = c_strides(tensor.shape[::-1])[::-1]
    return tensor


def _objects(parts: _Parts) -> Any:
    """An object array as `tolist` gives it. numpy lists the items in C order, whatever their order in memory."""
    items = parts.data
    if not items or not are_sizes(parts.shape) or len(parts.shape) > limits.AXES:
        return items
    if math.prod(parts.shape) != len(items):
        return items
    for length in reversed(parts.shape[1:]):
        items = [items[start : start + length] for start in range(0, len(items), length)]
    return items if parts.shape else items[0]


def _dtype(value: Any) -> DType:
    match value:
        case Call(name="numpy.dtype", args=(Name("ml_dtypes.bfloat16"), *_)):
            return dtypes.BFLOAT16
        case Call(name="numpy.dtype", args=(str(code), *_), state=(_, "<" | ">" | "|" as order, *_)):
            if re.fullmatch(r"[biuf]\d\d?", code):
                dtype: DType = np.dtype(order + code)
                return dtype
    raise TypeError


def bytes_of(value: Any, encoded: Encoded) -> bytes | bytearray:
    raw = _raw(value)
    if not isinstance(raw, str):
        return raw
    if raw not in encoded:
        encoded[raw] = raw.encode("latin-1")
    return encoded[raw]


def _raw(value: Any) -> bytes | bytearray | str:
    match value:
        case bytes() | bytearray() | str():
            return value
        case Call(name="_codecs.encode", args=(str(text), "latin1")):
            return text
        case Call(name="__builtin__.bytes" | "builtins.bytes", args=()):
            return b""
    raise TypeError


def integer_of(value: Any) -> int:
    """A numpy integer's value. Anything else is a TypeError."""
    number = scalar_of(value)
    if type(number) is not int:
        raise TypeError
    return number
