"""A unit's result: named arrays and records, stored as an .npz that appears once and never changes."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import numpy as np

from tensormill import storage
from tensormill.engine.records import Record
from tensormill.files import npy, zips
from tensormill.files.dtypes import Array
from tensormill.files.npz import Npz

T = TypeVar("T")


class ResultWriter:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive

    def put(self, name: str, array: Array) -> None:
        with self._archive.open(f"{name}.npy", "w", force_zip64=True) as member:
            member.write(npy.header(array.dtype, array.shape))
            member.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)

    def save(self, record: Record[T], value: T) -> None:
        self.put(record.name, np.frombuffer(record.encode(value), np.uint8))


@contextmanager
def saving(uri: str) -> Iterator[ResultWriter]:
    """Write a result. If another attempt gets there first, that one stands."""
    with storage.at(uri).writing(uri, only_if_absent=True) as path, zipfile.ZipFile(path, "w") as archive:
        yield ResultWriter(archive)


class Result:
    def __init__(self, entry: storage.Entry) -> None:
        store = storage.at(entry.uri)
        source = storage.open_entry(entry) if entry.size < 1 << 20 else store.open(entry)
        self._file = Npz(zips.Archive(source), eager=True)
        self.names = self._file.keys or ()

    def get(self, name: str) -> Array:
        tensor = self._file.tensor(name)
        tensor.verify()
        return tensor.read()

    def load(self, record: Record[T]) -> T:
        return record.decode(self.get(record.name).tobytes())
