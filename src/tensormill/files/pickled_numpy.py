"""Recognizes numpy's arrays and scalars in a parsed pickle."""

import re
from typing import Any

import numpy as np

from tensormill.files import dtypes
from tensormill.files.dtypes import Array, DType
from tensormill.files.pickles import Call, Name


def array_of(value: Any) -> Array | None:
    """The numeric array or scalar that `value` describes, if it describes one."""
    if not isinstance(value, Call) or not value.name.startswith("numpy."):
        return None
    try:
        match value.name.rpartition(".")[2], value.args, value.state:
            case "scalar", (dtype, data), _:
                return np.frombuffer(_bytes(data), _dtype(dtype)).reshape(())
            case "_reconstruct", _, (_, tuple(shape), dtype, fortran, data):
                return np.frombuffer(_bytes(data), _dtype(dtype)).reshape(shape, order="F" if fortran else "C")
            case "_frombuffer", (data, dtype, tuple(shape), "C" | "F" as order), _:
                return np.frombuffer(_bytes(data), _dtype(dtype)).reshape(shape, order=order)
    except (ValueError, TypeError, OverflowError):
        pass
    return None


def _dtype(value: Any) -> DType:
    match value:
        case Call(name="numpy.dtype", args=(Name("ml_dtypes.bfloat16"), *_)):
            return dtypes.BFLOAT16
        case Call(name="numpy.dtype", args=(str(code), *_), state=(_, "<" | ">" | "|" as order, *_)):
            if re.fullmatch(r"[biuf]\d\d?", code):
                dtype: DType = np.dtype(order + code)
                return dtype
    raise TypeError


def _bytes(value: Any) -> bytes | bytearray:
    match value:
        case bytes() | bytearray():
            return value
        case str(text) | Call(name="_codecs.encode", args=(str(text), "latin1")):
            return text.encode("latin-1")
        case Call(name="__builtin__.bytes" | "builtins.bytes", args=()):
            return b""
    raise TypeError


def integer_of(value: Any) -> int:
    """A numpy integer's value. Anything else is a TypeError."""
    array = array_of(value)
    if array is None or array.ndim or array.dtype.kind not in "iu":
        raise TypeError
    return int(array)
