"""numpy's .npy format."""

import errno
import io
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from npy_append_array import NpyAppendArray

from tensormill.errors import BadFileError
from tensormill.formats import limits
from tensormill.formats.container import TensorFile
from tensormill.formats.dtypes import Array, DType
from tensormill.formats.pickles import reader as pickles
from tensormill.formats.pickles.reader import NestedFile
from tensormill.formats.tensor import Tensor, c_strides
from tensormill.storage import Source

MAGIC = b"\x93NUMPY"
_seen: dict[bytes, tuple[int, tuple[DType, tuple[int, ...], tuple[int, ...]]]] = {}
"""Headers that passed every check, with the size and layout that they imply. A dataset has only a few."""
_parsing = threading.Lock()
"""numpy parses a header with `ast`, which in Python 3.11 can raise SystemError when two threads use it at once."""


class Npy(TensorFile):
    def __init__(self, tensor: Tensor) -> None:
        self.uri, self.keys, self._tensor = tensor.source.uri, None, tensor

    def get(self, key: str) -> Tensor:
        return self._tensor


def recognizes(lead: bytes) -> bool:
    return lead.startswith(MAGIC)


def open_file(source: Source) -> TensorFile:
    content = read(source)
    return Npy(content) if isinstance(content, Tensor) else content


def read(source: Source, start: int = 0, end: int | None = None) -> Tensor | NestedFile:
    """The array stored from `start` on, or the objects that were pickled in its place."""
    rest = source.size - start
    lead = source.read(start, 128 if rest >= 128 else max(12, rest)).tobytes()  # Nearly every header fits.
    end = source.size if end is None else end
    if lead in _seen:
        size, layout = _seen[lead]
        if end - start == size and end <= source.size:
            return Tensor(source, start + len(lead), *layout)
    if not lead.startswith(MAGIC) or lead[6] not in (1, 2, 3):
        raise BadFileError(source.uri, "damaged: an array does not start as .npy data does. Write it again.")
    header_start = 10 if lead[6] == 1 else 12
    length = int.from_bytes(lead[8:header_start], "little")
    if length > limits.NPY_HEADER_BYTES:
        raise limits.exceeded(source.uri, f"its header has {length:,} bytes", limits.NPY_HEADER_BYTES)
    text = lead[header_start : header_start + length]
    header = _parse(text if len(text) == length else bytes(source.read(start + header_start, length)))
    if header is None:
        raise BadFileError(source.uri, "damaged: its .npy header cannot be parsed. Write it again.")
    shape, strides, dtype = header
    data = start + header_start + length
    if dtype.hasobject:
        return pickles.read(source, data, end)
    tensor = Tensor.declared(source, data, end, dtype, shape, strides)
    if surplus := end - data - tensor.nbytes:
        raise BadFileError(
            source.uri,
            f"{surplus:,} bytes follow the array that its header describes, and numpy would ignore them. "
            "Was it saved to twice, or was an append interrupted?",
        )
    if tensor.offset == start + len(lead) and len(_seen) < 1024:
        _seen[lead] = end - start, (dtype, tensor.shape, tensor.strides)
    return tensor


@lru_cache(maxsize=256)
def _parse(header: bytes) -> tuple[tuple[int, ...], tuple[int, ...] | None, DType] | None:
    """The shape, the strides if they are not C's, and the dtype."""
    stream = io.BytesIO(len(header).to_bytes(4, "little") + header)
    try:
        with _parsing, warnings.catch_warnings(action="ignore"):
            shape, fortran, dtype = np.lib.format.read_array_header_2_0(stream, max_header_size=len(header))
    except Exception:  # numpy evaluates the header as a literal, which can fail in many ways.
        return None
    strides = c_strides(shape[::-1])[::-1] if fortran and len(shape) <= limits.AXES else None
    return None if dtype.subdtype else (shape, strides, dtype)


def header(dtype: DType, shape: tuple[int, ...]) -> bytes:
    """What precedes the values of a C-ordered array."""
    stream = io.BytesIO()
    np.lib.format.write_array_header_1_0(stream, {"descr": storable(dtype).str, "fortran_order": False, "shape": shape})
    return stream.getvalue()


class Appender:
    """Adds rows to an .npy file."""

    def __init__(self, file: Any, dtype: DType) -> None:
        self._file, self._dtype = file, dtype

    def append(self, rows: Array) -> None:
        # The library copies what it is given; a slice that fits the cache makes that nearly free.
        step = max(1, (512 << 10) * len(rows) // max(1, rows.nbytes))
        for start in range(0, len(rows), step):
            try:
                self._file.append(rows[start : start + step].view(self._dtype))
            except OSError as error:  # numpy reports a short write without its cause, which is a lack of room.
                raise error if error.errno else OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from None


@contextmanager
def appending(path: Path, dtype: DType, row_shape: tuple[int, ...]) -> Iterator[Appender]:
    """Stream rows into an .npy file."""
    path.write_bytes(header(dtype, (0, *row_shape)))
    with _parsing:
        file = NpyAppendArray(path, rewrite_header_on_append=False)
    with file:
        yield Appender(file, storable(dtype))


def storable(dtype: DType) -> DType:
    """.npy has no name for the 8-bit floats, so they are stored as their bytes."""
    return np.dtype(np.uint8) if dtype.name.startswith("float8") else dtype
