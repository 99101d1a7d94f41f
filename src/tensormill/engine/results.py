"""A unit's result: named arrays and records, stored as an .npz that appears once and never changes."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import numpy as np

from tensormill import storage
from tensormill.engine.records import Record
from tensormill.files import npy, zips
from tensormill.files.documents import Json
from tensormill.files.dtypes import Array
from tensormill.files.npz import Npz

T = TypeVar("T")

_FACTS = "facts"


class ResultWriter:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self.facts: Json = {}

    def put(self, name: str, array: Array) -> None:
        with self._archive.open(f"{name}.npy", "w", force_zip64=True) as member:
            member.write(npy.header(array.dtype, array.shape))
            member.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)

    def save(self, record: Record[T], value: T) -> None:
        self.put(record.name, np.frombuffer(record.encode(value), np.uint8))

    def put_json(self, name: str, value: Any) -> None:
        self.put(name, np.frombuffer(json.dumps(value).encode(), np.uint8))


@contextmanager
def saving(uri: str) -> Iterator[ResultWriter]:
    """Write a result. If another attempt gets there first, that one stands."""
    with ExitStack() as stack:
        path = stack.enter_context(storage.at(uri).writing(uri, only_if_absent=True))
        writer = ResultWriter(stack.enter_context(zipfile.ZipFile(path, "w")))
        yield writer
        writer.put_json(_FACTS, writer.facts)


class Result:
    def __init__(self, entry: storage.Entry) -> None:
        store = storage.at(entry.uri)
        source = storage.open_entry(entry) if entry.size < 1 << 20 else store.open(entry)
        self._file = Npz(zips.Archive(source), eager=True)
        self.names = self._file.keys or ()
        self.facts: Json = self.get_json(_FACTS)

    def get(self, name: str) -> Array:
        tensor = self._file.tensor(name)
        tensor.verify()
        return tensor.read()

    def load(self, record: Record[T]) -> T:
        return record.decode(self.get(record.name).tobytes())

    def get_json(self, name: str) -> Any:
        return json.loads(self.get(name).tobytes())
