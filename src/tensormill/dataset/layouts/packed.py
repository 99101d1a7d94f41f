"""A pack: one split's samples in a few large .npy files, with their shapes, checksums, targets and names.

A shard holds its samples end to end, and a sample is the bytes of its fields, in the order of their names.

A pack grows by shards that have tables of their own. No file of it changes, so its manifest also vouches for each of
its earlier states.
"""

import dataclasses
import itertools
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import xxhash

from tensormill import storage
from tensormill.dataset import names, written
from tensormill.errors import BadFileError, DataError, UsageError, changed
from tensormill.formats import documents, dtypes, npy, opening
from tensormill.formats.container import listed
from tensormill.formats.documents import Json
from tensormill.formats.dtypes import Array, DType
from tensormill.formats.manifest import CHECKSUMS, NAME, Manifest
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
TEXT = "text"
"""The dtype of a field of text, which is stored as UTF-8."""
TEXT_ERRORS = "surrogatepass"
"""So that any `str` comes back as it was."""
SPLITS = "packs"
"""The entry of a manifest that describes the packs in its subfolders."""

checksum = xxhash.xxh3_64_intdigest
"""Of one sample's bytes. `running_checksum` gives the same, piece by piece."""
running_checksum = xxhash.xxh3_64


def shard_name(index: int) -> str:
    return f"shard_{index:05d}.npy"


def table_name(name: str, first_shard: int) -> str:
    """Of a table of the shards that one run wrote."""
    return f"from_{first_shard:05d}.{name}" if first_shard else name


class PackedField(NamedTuple):
    dtype: str
    shape: tuple[int, ...]
    """Of one sample, with -1 on the axes that vary."""
    optional: bool = False
    """Whether some samples lack it."""

    @classmethod
    def of_shapes(cls, dtype: str, shapes: Array, *, optional: bool) -> "PackedField":
        """From a row for each sample that has it."""
        is_even = (shapes == shapes[0]).all(axis=0) & (dtype != TEXT)
        return cls(dtype, tuple(np.where(is_even, shapes[0], -1).tolist()), optional)

    @property
    def is_text(self) -> bool:
        return self.dtype == TEXT

    @property
    def stored_dtype(self) -> DType:
        return dtypes.named("uint8" if self.is_text else self.dtype)

    @property
    def varying_axes(self) -> list[int]:
        return [axis for axis, length in enumerate(self.shape) if length < 0]

    def __str__(self) -> str:
        kind = TEXT if self.is_text else f"{self.dtype} {list(self.shape)}"
        return f"{kind} (in some samples)" if self.optional else kind


Fields = Mapping[str, PackedField]


def joined_fields(parts: Sequence[Fields]) -> dict[str, PackedField]:
    """Those of several sets of samples as one, in the order in which they first appear."""
    joined = {}
    for name in dict.fromkeys(itertools.chain(*parts)):
        each = [part[name] for part in parts if name in part]
        axes = zip(*(field.shape for field in each), strict=False)
        shape = tuple(lengths[0] if len(set(lengths)) == 1 else -1 for lengths in axes)
        optional = len(each) < len(parts) or any(field.optional for field in each)
        joined[name] = PackedField(each[0].dtype, shape, optional)
    return joined


def is_one_array(fields: Fields) -> bool:
    """Whether there is one field of one shape, so that each shard is an ordinary array of samples."""
    return len(fields) == 1 and not _columns(fields)


def _columns(fields: Fields) -> list[tuple[str, int | None]]:
    """Of shapes.npy: a field, and one of its axes. None stands for whether a sample has the field."""
    return [(name, axis) for name, field in fields.items() for axis in [None] * field.optional + [*field.varying_axes]]


def describe(rows: list[int], fields: Fields, earlier_states: list[Json]) -> Json:
    """What a manifest says of a pack's files. A pack that needs nothing of version 3 stays open to older readers."""
    is_plain = not earlier_states and not any(field.optional or field.is_text for field in fields.values())
    return {
        "outputs_format": "tensormill.pack/2" if is_plain else documents.tag("pack"),
        "rows": rows,
        "fields": _to_json(fields),
        **({"earlier": earlier_states} if earlier_states else {}),
        **(_to_json(fields).popitem()[1] if is_one_array(fields) else {}),
    }


def _to_json(fields: Fields) -> Json:
    return {
        name: {"dtype": field.dtype, "shape": field.shape, **({"optional": True} if field.optional else {})}
        for name, field in fields.items()
    }


def fields_from(described: Json) -> dict[str, PackedField]:
    return {
        name: PackedField(field["dtype"], tuple(field["shape"]), field.get("optional", False))
        for name, field in sorted(described.items())
    }


def is_pack(manifest: Manifest) -> bool:
    """Whether its folder is a pack, or has one for each split. Several steps write packs."""
    return manifest.step == STEP_NAME or str(manifest.document.get("outputs_format")).startswith("tensormill.pack/")


def packs_of(manifest: Manifest) -> dict[str, "Pack"]:
    """By split. The pack in the manifest's own folder has the split without a name."""
    described = manifest.document.get(SPLITS, {})
    packs = {"": Pack(manifest)} if "rows" in manifest.document or not described else {}
    for split, record in described.items():
        files = (name.removeprefix(f"{split}/") for name in manifest.outputs if name.startswith(f"{split}/"))
        outputs = {name: manifest.outputs[f"{split}/{name}"] for name in files if name != NAME}
        packs[split] = Pack(Manifest(f"{manifest.folder}/{split}", manifest.step, "", outputs, record))
    return packs


def packs_in(folder: str) -> dict[str, "Pack"]:
    """Those of a finished run, by split."""
    manifest = Manifest.load(folder)
    return packs_of(manifest if manifest and is_pack(manifest) else Manifest.require(folder, STEP_NAME, "pack"))


@dataclass(frozen=True)
class PackShard:
    """What a plan keeps of one shard. It stays the same while its pack grows."""

    folder: str
    index: int
    digest: Digest
    content: str
    """The content hash that the pack had when it got this shard, so that a plan changes with the tables."""

    @property
    def pack(self) -> "Pack":
        """As it was then."""
        return _load(self.folder, self.content)

    @property
    def samples(self) -> range:
        """Their numbers in the pack."""
        first = sum(self.pack.rows[: self.index])
        return range(first, first + self.pack.rows[self.index])

    def names(self) -> list[str]:
        return list(self.pack.each_name(self.samples))

    def labels(self) -> list[int | str] | None:
        """Names or numbers, as they were given."""
        pack, samples = self.pack, self.samples
        return pack.labels_of(pack.targets()[samples.start : samples.stop]) if pack.has_labels else None


@lru_cache(maxsize=4)
def _load(folder: str, content: str) -> "Pack":
    pack = Pack.require(folder).as_of(content)
    if pack is None:
        raise changed(folder)
    return pack


@dataclass(frozen=True)
class Shard(PackShard):
    """One of a pack that is one array."""

    dtype: str
    shape: tuple[int, ...]
    """The number of samples, and then a sample's shape."""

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
        try:
            self.fields = _fields(manifest.document)
            self.channels: dict[str, int | None] = {**manifest.document.get("channels", {})}
            """For the fields where it is known, their axis counted from the end. None is for a field that has none."""
            self.earlier_states: list[Json] = manifest.document.get("earlier", [])
            self._additions = _additions(self.rows, [*self.earlier_states, self.state()])
        except (KeyError, TypeError, AttributeError):
            raise BadFileError(manifest.folder, "its manifest is damaged. Remove the folder and pack again.") from None
        self.gives_pairs = self.has_labels and [field.optional for field in self.fields.values()] == [False]
        """Whether a sample is `(tensor, target)`, and not a dict."""
        self.axes: dict[str, slice] = {}
        self.presence: dict[str, int] = {}
        """For each optional field, the column of `shapes_of` that is 1 where a sample has it, and otherwise 0."""
        all_axes: list[int] = []
        for name, field in self.fields.items():
            if field.optional:
                self.presence[name] = len(all_axes)
                all_axes.append(-1)
            self.axes[name] = slice(len(all_axes), len(all_axes) + len(field.shape))
            all_axes += field.shape
        self.axis_count = len(all_axes)
        self._all_axes = np.array([all_axes], np.int64)
        self._varying = np.flatnonzero(self._all_axes < 0)

    @classmethod
    def require(cls, folder: str) -> "Pack":
        """Of a folder with a pack for each split, that for training, or the only one."""
        packs = packs_in(folder)
        chosen = [split for split in packs if len(packs) == 1 or names.split_of(split) == "train"] or [""]
        if len(chosen) > 1 or chosen[0] not in packs:
            example = f"{folder}/{max(packs)}"
            raise DataError(
                f"{folder}: it has a pack for each of {listed(list(packs))}. Choose one, such as {example}."
            )
        return packs[chosen[0]]

    def __len__(self) -> int:
        return sum(self.rows)

    def state(self) -> Json:
        """What the manifest will say of the present state once the pack has grown."""
        return {"shards": len(self.rows), "class_count": len(self.classes), "fields": _to_json(self.fields)}

    def states(self) -> list["Pack"]:
        """The pack as it was before each growth, and last as it is."""
        states, outputs = [self], self.manifest.outputs
        for at, state in reversed(list(enumerate(self.earlier_states))):
            added = self._additions[at + 1].files()
            outputs = {name: digest for name, digest in outputs.items() if name not in added}
            document = self.manifest.document | {
                "rows": self.rows[: state["shards"]],
                "classes": self.classes[: state["class_count"]],
                "fields": state["fields"],
                "earlier": self.earlier_states[:at],
            }
            states.append(Pack(dataclasses.replace(self.manifest, outputs=outputs, document=document)))
        return states[::-1]

    def as_of(self, content: str) -> "Pack | None":
        """The pack as it was when it had this content hash, or None if it did not grow from such a one."""
        if content == self.manifest.content_hash():
            return self
        return next((state for state in self.states() if state.manifest.content_hash() == content), None)

    def data_files(self) -> dict[str, Digest]:
        """The shards and the tables, which growth leaves as they are."""
        files = set().union(*(addition.files() for addition in self._additions))
        return {name: digest for name, digest in self.manifest.outputs.items() if name in files}

    @cached_property
    def first_contents(self) -> list[str]:
        """For each shard, the content hash that the pack had when it got that shard."""
        hashes = (state.manifest.content_hash() for state in self.states())
        return [content for content, addition in zip(hashes, self._additions, strict=True) for _ in addition.shards]

    def shard_key(self, index: int) -> str:
        """A name for a shard's copy in a cache, which stays the same while the pack grows."""
        return f"{self.first_contents[index]}/{shard_name(index)}"

    def shards(self) -> dict[str, Shard]:
        """By URI, in order. Only a pack that is one array has such shards."""
        if not is_one_array(self.fields):
            return {}
        folder, (field,) = self.manifest.folder, self.fields.values()
        return {
            f"{folder}/{shard_name(index)}": Shard(
                folder, index, self.shard_digest(index), self.first_contents[index], field.dtype, (rows, *field.shape)
            )
            for index, rows in enumerate(self.rows)
        }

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
            own = shapes[:, self.axes[name]].prod(axis=1) * field.stored_dtype.itemsize
            sizes += own * shapes[:, self.presence[name]] if field.optional else own
        return sizes

    @cached_property
    def lengths(self) -> Array:
        """A row for each sample. Each field has a column if it is optional, and one for each axis that varies."""
        parts = []
        for addition in self._additions:
            shape = addition.samples, len(_columns(addition.fields))
            stored = self._array(addition.table(SHAPES), shape) if shape[1] else np.zeros(shape, np.int64)
            parts.append(stored if addition.fields == self.fields else _widened(stored, addition.fields, self.fields))
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def checksums(self) -> Array | None:
        """One for each sample. A pack of release 0.1.0 has none."""
        return self._column(CHECKSUMS) if CHECKSUMS in self.manifest.outputs else None

    def targets(self) -> Array:
        return self._column(TARGETS)

    def labels_of(self, targets: Array) -> list[int | str]:
        numbers: list[int] = targets.tolist()
        return [self.classes[number] if self.named_classes else number for number in numbers]

    def label_counts(self) -> dict[int | str, int]:
        targets, counts = np.unique(self.targets() if self.has_labels else np.zeros(0, np.int64), return_counts=True)
        return dict(zip(self.labels_of(targets), counts.tolist(), strict=True))

    def names(self) -> list[str]:
        """Each sample's original path below the folder that was packed."""
        return list(self.each_name(range(len(self))))

    def each_name(self, indices: Iterable[int]) -> Iterator[str]:
        lines, starts = self.name_lines
        return (json.loads(lines[starts[index] : starts[index + 1]]) for index in indices)

    @cached_property
    def name_lines(self) -> tuple[bytes, Array]:
        """The names as they are stored, and where each starts. Unlike a list, forked workers share this."""
        lines = b"".join(self._checked(addition.table(NAMES)) for addition in self._additions)
        return lines, np.append(0, np.flatnonzero(np.frombuffer(lines, np.uint8) == ord("\n")) + 1)

    def _column(self, name: str) -> Array:
        parts = [self._array(addition.table(name), (addition.samples,)) for addition in self._additions]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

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


class _Addition(NamedTuple):
    """The shards that one run wrote. The first run's are the whole of a pack that never grew."""

    shards: range
    samples: int
    fields: Fields
    """Those of the pack at that time, which its shapes.npy follows."""

    def table(self, name: str) -> str:
        return table_name(name, self.shards.start)

    def files(self) -> set[str]:
        return {*map(shard_name, self.shards), *map(self.table, (NAMES, CHECKSUMS, TARGETS, SHAPES))}


def _additions(rows: list[int], states: list[Json]) -> list[_Addition]:
    spans = itertools.pairwise([0, *(state["shards"] for state in states)])
    return [
        _Addition(range(start, stop), sum(rows[start:stop]), _fields(state))
        for (start, stop), state in zip(spans, states, strict=True)
    ]


def _widened(lengths: Array, before: Fields, now: Fields) -> Array:
    """A table of lengths, with the columns that later samples have made necessary."""
    stored = dict(zip(_columns(before), lengths.T, strict=True))
    wide = np.zeros((len(lengths), len(_columns(now))), lengths.dtype)
    for column, (name, axis) in zip(wide.T, _columns(now), strict=True):
        if name in before:
            is_there = stored.get((name, None), 1)
            column[:] = stored.get((name, axis), is_there * (1 if axis is None else before[name].shape[axis]))
    return wide


def _fields(document: Json) -> dict[str, PackedField]:
    """A pack of release 0.1.0 has one field, without a name."""
    return fields_from(document.get("fields", {UNNAMED: document}))
