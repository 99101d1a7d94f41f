"""A pack: one split's samples in a few large .npy files, with their shapes, checksums, targets and names.

A shard holds its samples end to end, and a sample is the bytes of its fields, in the order of their names.
"""

import dataclasses
import json
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import xxhash

from tensormill import storage
from tensormill.dataset import written
from tensormill.errors import BadFileError, UsageError
from tensormill.formats import dtypes, npy, opening
from tensormill.formats.container import listed
from tensormill.formats.dtypes import Array
from tensormill.formats.manifest import CHECKSUMS, Manifest
from tensormill.formats.tensor import Tensor
from tensormill.storage import Digest, Entry, MemorySource, Source

STEP_NAME = "packing"
TARGETS = "targets.npy"
NAMES = "names.jsonl"
SHAPES = "shapes.npy"
MIXTURE = "mixture.json"
UNNAMED = "data"
"""The name of the field of files that hold a bare tensor."""
TARGET = "target"
"""The entry of a sample that holds its label."""

checksum = xxhash.xxh3_64_intdigest
"""Of one sample's bytes. `running_checksum` gives the same, piece by piece."""
running_checksum = xxhash.xxh3_64


def shard_name(index: int) -> str:
    return f"shard_{index:05d}.npy"


class PackedField(NamedTuple):
    dtype: str
    shape: tuple[int, ...]
    """Of one sample, with -1 on the axes that vary."""

    @property
    def varying_axes(self) -> list[int]:
        return [axis for axis, length in enumerate(self.shape) if length < 0]

    def __str__(self) -> str:
        return f"{self.dtype} {list(self.shape)}"


def is_one_array(fields: dict[str, PackedField]) -> bool:
    """Whether there is one field of one shape, so that each shard is an ordinary array of samples."""
    return len(fields) == 1 and not any(field.varying_axes for field in fields.values())


@dataclass(frozen=True)
class Shard:
    """What a manifest says of one shard, in a pack that is one array."""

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
        check = written.DigestCheck(entry, self.digest)
        return dataclasses.replace(stored, stored_dtype=dtype, check_crc=check)

    def check(self, entry: Entry) -> None:
        """Refuse a file whose size, checksum, dtype or shape is not this shard's."""
        written.check_digest(entry, self.digest)
        self.open(entry, storage.at(entry.uri).open(entry))


class Pack:
    """Making one reads nothing but the manifest."""

    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest
        self.rows: list[int] = manifest["rows"]
        """The number of samples in each shard."""
        self.classes: list[str] = manifest["classes"]
        self.named_classes: bool = manifest.document.get("named_classes", True)
        """False if the labels were given as numbers. `classes` then only counts up to the largest."""
        self.has_labels = TARGETS in manifest.outputs
        self.fields = _fields(manifest)
        self.gives_pairs = self.has_labels and len(self.fields) == 1
        """Whether a sample is `(tensor, target)`, and not a dict."""
        self.axes: dict[str, slice] = {}
        self.axis_count = 0
        for name, field in self.fields.items():
            self.axes[name] = slice(self.axis_count, self.axis_count + len(field.shape))
            self.axis_count += len(field.shape)
        self._all_axes = np.array([[length for field in self.fields.values() for length in field.shape]], np.int64)
        self._varying = np.flatnonzero(self._all_axes < 0)

    @classmethod
    def require(cls, folder: str) -> "Pack":
        return cls(Manifest.require(folder, STEP_NAME, "pack"))

    def __len__(self) -> int:
        return sum(self.rows)

    def shards(self) -> dict[str, Shard]:
        """By URI, in order. Only a pack that is one array has such shards."""
        if not is_one_array(self.fields):
            return {}
        (field,) = self.fields.values()
        found = {}
        for index, rows in enumerate(self.rows):
            uri = f"{self.manifest.folder}/{shard_name(index)}"
            found[uri] = Shard(field.dtype, (rows, *field.shape), self.shard_digest(index))
        return found

    def shard_digest(self, index: int) -> Digest:
        name = shard_name(index)
        if name not in self.manifest.outputs:
            reason = "its manifest counts its samples, but does not list it."
            raise BadFileError(f"{self.manifest.folder}/{name}", reason, "missing-file")
        return self.manifest.outputs[name]

    def shard_entries(self) -> list[Entry]:
        """The shards as they are now, from one listing, checked by their sizes."""
        store = storage.at(self.manifest.folder)
        present = {storage.basename(entry.uri): entry for entry in store.children(self.manifest.folder)[0]}
        entries = []
        for index in range(len(self.rows)):
            entry = present.get(shard_name(index))
            if entry is None or entry.size != self.shard_digest(index).size:
                entry = self.manifest.entry(shard_name(index))  # A closer look, which says what is wrong.
            entries.append(entry)
        return entries

    def shapes(self, field: str) -> tuple[list[tuple[int, ...]], Array]:
        """A field's distinct shapes in sorted order, and for each sample the position of its shape among them."""
        if field not in self.fields:
            known = listed(list(self.fields))
            raise UsageError(f"{self.manifest.folder}: it has no field {field!r}. Its fields: {known}.")
        positions, examples, axes = np.zeros(len(self), np.int64), np.zeros(1, np.int64), self.axes[field]
        for lengths, axis in zip(self.lengths.T, self._varying, strict=True):
            if axes.start <= axis < axes.stop:  # Sorting numbers, axis by axis, is far quicker than sorting rows.
                combined = positions * (int(lengths.max()) + 1) + lengths
                _, examples, positions = np.unique(combined, return_index=True, return_inverse=True)
        return list(map(tuple, self.shapes_of(examples)[:, axes].tolist())), positions

    def shapes_of(self, indices: Array) -> Array:
        """A row for each of these samples, with its fields' shapes side by side. `axes` says where each is."""
        shapes = self._all_axes.repeat(len(indices), axis=0)
        shapes[:, self._varying] = self.lengths[indices]
        return shapes

    def sizes_of(self, indices: Array) -> Array:
        """The bytes of each of these samples."""
        shapes, sizes = self.shapes_of(indices), np.zeros(len(indices), np.int64)
        for name, field in self.fields.items():
            sizes += shapes[:, self.axes[name]].prod(axis=1) * dtypes.named(field.dtype).itemsize
        return sizes

    @cached_property
    def lengths(self) -> Array:
        """A row for each sample, and a column for each axis that varies, field by field."""
        shape = len(self), len(self._varying)
        return self._array(SHAPES, shape) if len(self._varying) else np.zeros(shape, np.int64)

    def checksums(self) -> Array | None:
        """One for each sample. A pack of release 0.1.0 has none."""
        return self._array(CHECKSUMS, (len(self),)) if CHECKSUMS in self.manifest.outputs else None

    def targets(self) -> Array:
        return self._array(TARGETS, (len(self),))

    def names(self) -> list[str]:
        """Each sample's original path below the folder that was packed."""
        return list(map(json.loads, self._checked(NAMES).splitlines()))

    def _array(self, name: str, shape: tuple[int, ...]) -> Array:
        source = MemorySource(f"{self.manifest.folder}/{name}", self._checked(name))
        array = opening.open_file(source).tensor()
        if array.shape != shape:
            reason = f"its shape is {list(array.shape)}, but its manifest implies {list(shape)}. Pack it again."
            raise BadFileError(source.uri, reason, "wrong-shape")
        return array.read()

    def _checked(self, name: str) -> bytes:
        entry = self.manifest.entry(name)
        data = storage.at(entry.uri).fetch(entry)
        if Digest.of([data]) != self.manifest.outputs[name]:
            raise written.wrong_checksum(entry.uri)
        return data


def _fields(manifest: Manifest) -> dict[str, PackedField]:
    if "fields" not in manifest.document:
        return {UNNAMED: PackedField(manifest["dtype"], tuple(manifest["shape"]))}
    try:
        described = sorted(manifest["fields"].items())
        return {name: PackedField(field["dtype"], tuple(field["shape"])) for name, field in described}
    except (KeyError, TypeError, AttributeError):
        raise BadFileError(manifest.folder, "its manifest is damaged. Remove the folder and pack again.") from None
