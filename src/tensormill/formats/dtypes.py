"""Element types, including those that numpy lacks."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import torch

Array = NDArray[Any]
DType = np.dtype[Any]

BFLOAT16: DType = np.dtype("V2")
"""bfloat16 as two opaque bytes, which is how .npy holds it. Importing ml_dtypes can take a second."""

_FLOAT32 = np.dtype(np.float32)
_FLOAT8 = {"float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "float8_e8m0fnu"}
_PLAIN = {"bool", "float16", "float32", "float64", "complex64", "complex128"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}
_NAMES: dict[DType, str] = {BFLOAT16: "bfloat16"}


def from_name(name: str) -> DType | None:
    if name == "bfloat16":
        return BFLOAT16
    if name in _FLOAT8:
        import ml_dtypes

        dtype: DType = np.dtype(getattr(ml_dtypes, name))
        return dtype
    return np.dtype(name) if name in _PLAIN else None


@lru_cache(maxsize=256)
def named(name: str) -> DType:
    """The type whose name tensormill recorded."""
    dtype = from_name(name)
    return np.dtype(name) if dtype is None else dtype


def name_of(dtype: DType) -> str:
    if dtype not in _NAMES:  # dtype.name takes microseconds, which shows over a million files.
        _NAMES[dtype] = dtype.name
    return _NAMES[dtype]


@lru_cache(maxsize=256)
def is_float(dtype: DType) -> bool:
    return "float" in name_of(dtype)


@lru_cache(maxsize=256)
def is_numeric(dtype: DType) -> bool:
    return dtype.kind in "biu" or is_float(dtype)


def working_type(dtype: DType) -> DType:
    """float32 if that holds every value of the type, otherwise float64."""
    return np.dtype(np.float32 if dtype.itemsize <= 2 or name_of(dtype) == "float32" else np.float64)


def widen(array: Array) -> Array:
    """The values in their working type, C-contiguous and aligned. Such an array is returned as it is."""
    if array.dtype is _FLOAT32 and array.flags.c_contiguous and array.flags.aligned:
        return array
    if array.dtype == BFLOAT16:
        return np.asarray(np.left_shift(array.view(np.uint16), 16, dtype=np.uint32, order="C")).view(np.float32)
    wide = np.asarray(array, working_type(array.dtype), order="C")
    return wide if wide.flags.aligned else wide.copy()


def narrow(array: Array, dtype: DType) -> Array:
    """Round to the nearest value of `dtype`."""
    if dtype == BFLOAT16:
        import ml_dtypes

        return array.astype(ml_dtypes.bfloat16).view(BFLOAT16)
    return (array if is_float(dtype) else np.rint(array)).astype(dtype, copy=False)


def to_torch(array: Array) -> "torch.Tensor":
    """A tensor of the same type, sharing the array's memory if that is writable and contiguous."""
    import torch

    if not (array.flags.writeable and array.flags.c_contiguous and array.flags.aligned):
        array = array.copy()
    name = name_of(array.dtype)
    if name in _PLAIN:
        return torch.from_numpy(array)
    return torch.from_numpy(array.view(f"u{array.itemsize}")).view(getattr(torch, name))


def from_torch(tensor: "torch.Tensor") -> Array:
    """The reverse of `to_torch`, for a dense tensor on the CPU."""
    import torch

    dtype = from_name(str(tensor.dtype).removeprefix("torch."))
    if dtype is None:
        raise TypeError(f"{tensor.dtype} is not supported")
    return tensor.contiguous().reshape(-1).view(torch.uint8).numpy().view(dtype).reshape(tensor.shape)
