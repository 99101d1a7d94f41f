"""Writes .pt files without torch, streaming the values, so that neither memory nor the image must hold torch."""

import pickle
import struct
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from tensormill.formats.dtypes import Array, DType, name_of
from tensormill.formats.pickles.torch_tensors import STORAGES
from tensormill.formats.tensor import c_strides

_DATA = "archive/data/0"
_ALIGNMENT = 64


class RowWriter:
    """Takes rows. The file holds them as one tensor, or, after `divide`, as a dict of consecutive ranges."""

    def __init__(self, member: IO[bytes]) -> None:
        self._member = member
        self.rows = 0
        self.ranges: list[tuple[int, int]] | None = None

    def append(self, rows: Array) -> None:
        self._member.write(np.ascontiguousarray(rows).reshape(-1).view(np.uint8).data)
        self.rows += len(rows)

    def divide(self, keys: Array, counts: Array) -> None:
        self.ranges = list(zip(keys.tolist(), counts.tolist(), strict=True))


@contextmanager
def appending(path: Path, dtype: DType, row_shape: tuple[int, ...]) -> Iterator[RowWriter]:
    with zipfile.ZipFile(path, "w") as archive:
        info = zipfile.ZipInfo(_DATA)
        padding = -(30 + len(_DATA) + 4 + 20) % _ALIGNMENT  # The header, the name, and two extra fields.
        info.extra = struct.pack("<2sH", b"FB", padding) + bytes(padding)
        with archive.open(info, "w", force_zip64=True) as member:
            writer = RowWriter(member)
            yield writer
        records = {
            "data.pkl": b"".join(_pickle(writer, dtype, row_shape)),
            "byteorder": b"little",
            "version": b"3\n",
        }
        for name, data in records.items():
            archive.writestr(zipfile.ZipInfo(f"archive/{name}"), data)


def _pickle(writer: RowWriter, dtype: DType, row_shape: tuple[int, ...]) -> Iterator[bytes]:
    """What torch.save writes for views of one storage. Memo slots 0 to 3 hold what every view repeats."""
    kind = next(kind for kind, name in STORAGES.items() if name == name_of(dtype))
    strides = c_strides((0, *row_shape))
    storage = _text("storage") + _name("torch", f"{kind}Storage") + _text("0") + _text("cpu")
    shared = (
        _name("torch._utils", "_rebuild_tensor_v2"),
        _tuple(storage + _integer(writer.rows * strides[0])) + pickle.BINPERSID,
        _integers(strides),
        _name("collections", "OrderedDict") + pickle.EMPTY_TUPLE + pickle.REDUCE,
    )
    parts = [value + pickle.BINPUT + bytes([slot]) for slot, value in enumerate(shared)]
    recalled = [pickle.BINGET + bytes([slot]) for slot in range(len(shared))]

    def view(first: int, rows: int) -> bytes:
        place = _integer(first * strides[0]) + _integers((rows, *row_shape))
        return parts[0] + _tuple(parts[1] + place + parts[2] + pickle.NEWFALSE + parts[3]) + pickle.REDUCE

    yield pickle.PROTO + b"\2"
    if writer.ranges is None:
        yield view(0, writer.rows)
    else:
        yield pickle.EMPTY_DICT
        first = 0
        for key, rows in writer.ranges:
            yield _integer(key) + view(first, rows) + pickle.SETITEM
            first, parts = first + rows, recalled
    yield pickle.STOP


def _integer(value: int) -> bytes:
    if abs(value) < 1 << 31:
        return pickle.BININT + struct.pack("<i", value)
    return pickle.LONG1 + b"\x08" + struct.pack("<q", value)


def _integers(values: Sequence[int]) -> bytes:
    return _tuple(b"".join(map(_integer, values)))


def _tuple(items: bytes) -> bytes:
    return pickle.MARK + items + pickle.TUPLE


def _text(value: str) -> bytes:
    return pickle.BINUNICODE + struct.pack("<I", len(value)) + value.encode()


def _name(module: str, name: str) -> bytes:
    return pickle.GLOBAL + f"{module}\n{name}\n".encode()
