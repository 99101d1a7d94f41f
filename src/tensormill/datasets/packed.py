"""A pack: one split's samples in a few large .npy files, with their targets and names."""

import dataclasses
import json
import mmap
from dataclasses import dataclass
from functools import partial

import numpy as np

from tensormill import storage
from tensormill.datasets import written
from tensormill.errors import BadFileError
from tensormill.files import dtypes, npy, opening
from tensormill.files.dtypes import Array
from tensormill.files.manifest import Manifest
from tensormill.files.tensor import Tensor
from tensormill.storage import Digest, Entry, LocalStore, MemorySource, Source

STEP_NAME = "packing"
TARGETS = "targets.npy"
NAMES = "names.jsonl"
MIXTURE = "mixture.json"


def shard_name(index: int) -> str:
    return f"shard_{index:05d}.npy"


@dataclass(frozen=True)
class Shard:
    """What a manifest says of one shard."""

    dtype: str
    shape: tuple[int, ...]
    """The number of samples, and then a sample's shape."""
    digest: Digest

    def open(self, entry: Entry, source: Source) -> Tensor:
        """The samples in their own dtype, for which .npy may have no name."""
        dtype, stored = dtypes.named(self.dtype), opening.open_file(source).tensor()
        as_listed = stored.shape == self.shape and stored.dtype == npy.storable(dtype)
        if not as_listed or not isinstance(stored, Tensor):
            found, listed = f"{dtypes.name_of(stored.dtype)} {list(stored.shape)}", f"{self.dtype} {list(self.shape)}"
            raise BadFileError(entry.uri, f"it holds {found}, but its manifest lists {listed}.", "wrong-shape")
        check = partial(written.check_digest, entry, self.digest)
        return dataclasses.replace(stored, stored_dtype=dtype, check_crc=check)

    def check(self, entry: Entry) -> None:
        """Refuse a file whose size, checksum, dtype or shape is not this shard's."""
        written.check_digest(entry, self.digest)
        self.open(entry, storage.at(entry.uri).open(entry))

    def mapped(self, entry: Entry) -> Array:
        """The samples of a shard on this machine, read from disk only as they are used."""
        source = LocalStore().open(entry)
        tensor = self.open(entry, source)
        pages = mmap.mmap(source.descriptor, 0, access=mmap.ACCESS_READ)
        return np.ndarray(tensor.shape, tensor.dtype, pages, tensor.offset)


class Pack:
    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest
        self.rows: list[int] = manifest["rows"]
        self.classes: list[str] = manifest["classes"]
        self.dtype: str = manifest["dtype"]
        self.shape: tuple[int, ...] = tuple(manifest["shape"])

    @classmethod
    def require(cls, folder: str) -> "Pack":
        return cls(Manifest.require(folder, STEP_NAME, "pack"))

    def shards(self) -> dict[str, Shard]:
        """By URI, in order."""
        found = {}
        for index, rows in enumerate(self.rows):
            name = shard_name(index)
            uri = f"{self.manifest.folder}/{name}"
            if name not in self.manifest.outputs:
                raise BadFileError(uri, "its manifest counts its samples, but does not list it.", "missing-file")
            found[uri] = Shard(self.dtype, (rows, *self.shape), self.manifest.outputs[name])
        return found

    def shard_entries(self) -> list[Entry]:
        """The shards as they are now, checked by their sizes."""
        return [self.manifest.entry(shard_name(index)) for index in range(len(self.rows))]

    def targets(self) -> Array:
        source = MemorySource(f"{self.manifest.folder}/{TARGETS}", self._checked(TARGETS))
        return opening.open_file(source).tensor().read().copy()

    def names(self) -> list[str]:
        """Each sample's original path below its split folder."""
        return list(map(json.loads, self._checked(NAMES).splitlines()))

    def _checked(self, name: str) -> bytes:
        entry = self.manifest.entry(name)
        data = storage.at(entry.uri).fetch(entry)
        if Digest.of([data]) != self.manifest.outputs[name]:
            raise written.wrong_checksum(entry.uri)
        return data
