"""A unit's result: named arrays and records, stored as an .npz that appears once and never changes."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeVar

import numpy as np

from tensormill import storage
from tensormill.engine.records import Record
from tensormill.errors import BadFileError
from tensormill.formats import npy, zips
from tensormill.formats.dtypes import Array
from tensormill.formats.tensor import Tensor

T = TypeVar("T")


class ResultWriter:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive

    def put(self, name: str, array: Array) -> None:
        header, info = npy.header(array.dtype, array.shape), zipfile.ZipInfo(f"{name}.npy")
        info.file_size = len(header) + array.nbytes  # With `force_zip64`, the bytes differ between Python's versions.
        with self._archive.open(info, "w") as member:
            member.write(header)
            member.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)

    def save(self, record: Record[T], value: T) -> None:
        self.put(record.name, np.frombuffer(record.encode(value), np.uint8))

    @contextmanager
    def nested(self, name: str) -> Iterator["ResultWriter"]:
        """A result within this one, which one request reads whole."""
        buffer = io.BytesIO()
        with writing(buffer) as inner:
            yield inner
        self.put(name, np.frombuffer(buffer.getbuffer(), np.uint8))


@contextmanager
def writing(target: Path | BinaryIO) -> Iterator[ResultWriter]:
    """The same arrays always give the same bytes."""
    with zipfile.ZipFile(target, "w") as archive:
        yield ResultWriter(archive)


@contextmanager
def saving(uri: str) -> Iterator[ResultWriter]:
    """Write a result. If another attempt gets there first, that one stands."""
    with storage.at(uri).writing(uri, only_if_absent=True) as path, writing(path) as result:
        yield result


class Result:
    def __init__(self, source: storage.Entry | storage.Source) -> None:
        if isinstance(source, storage.Entry):
            source = storage.open_entry(source) if source.size < 1 << 20 else storage.at(source.uri).open(source)
        self.uri = source.uri
        self._archive = zips.Archive(source)
        self.names = [name.removesuffix(".npy") for name in self._archive.members]

    def get(self, name: str) -> Array:
        """Each call reads the array again, so an open result holds no memory."""
        member = self._archive.members.get(f"{name}.npy")
        if member is None:
            raise BadFileError(self.uri, f"damaged: it lacks {name!r}.")
        source, start, end = self._archive.locate(member)
        place = storage.MemorySource(self.uri, source.read(start, end - start)), 0, end - start
        self._archive.verify(member, place)
        tensor = npy.read(*place)
        if not isinstance(tensor, Tensor):
            raise BadFileError(self.uri, f"damaged: {name!r} is no array of numbers.")
        return tensor.read()

    def size_of(self, name: str) -> int:
        member = self._archive.members.get(f"{name}.npy")
        return member.size if member else 0

    def nested(self, name: str) -> "Result":
        return Result(storage.MemorySource(self.uri, self.get(name).data))

    def load(self, record: Record[T]) -> T:
        return record.decode(self.get(record.name).tobytes())
