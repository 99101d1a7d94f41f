"""Class folders: <root>/<split>/<class>/<name>, where a class's position among the sorted folders is its target.

The split whose name is empty is the root itself: <root>/<class>/<name>.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from tensormill import storage
from tensormill.dataset import listing, names
from tensormill.dataset.listing import Omitted, Stray, Tree
from tensormill.errors import BadFileError, DataError, changed, raise_all
from tensormill.formats import opening, values
from tensormill.formats.container import TensorFile
from tensormill.formats.dtypes import Array
from tensormill.formats.lazy import BLOCK_BYTES, LazyArray
from tensormill.storage import Entry, MemorySource

KEY = "vae_output"
_SURVEYED = 33


@dataclass(frozen=True)
class Split:
    """One split of one root."""

    uri: str
    samples: dict[str, list[Entry]]
    """By class, then by folder, then by name, as torchvision orders them."""
    omitted: Omitted

    @property
    def classes(self) -> list[str]:
        return list(self.samples)

    def files(self) -> list[Entry]:
        return [entry for entries in self.samples.values() for entry in entries]

    def targets(self) -> list[int]:
        return [target for target, entries in enumerate(self.samples.values()) for _ in entries]


def split_uri(root: str, name: str) -> str:
    return f"{root}/{name}" if name else root


def list_split(
    root: str, name: str, pattern: str | None = None, out: str | None = None, exclude: Sequence[str] = ()
) -> Split:
    """`out` is this run's output folder. A folder that holds outputs and no samples is no class."""
    tree = Tree.walk(split_uri(root, name), out)
    files, omitted = tree.sift(pattern, base=root, exclude=exclude)
    uri = tree.root
    folders = [folder for folder in listing.glance(uri)[1] if not Omitted().exclude(f"{uri}/{folder}/", root, exclude)]
    samples: dict[str, list[Entry]] = {folder: [] for folder in folders}
    tables = {entry.uri for entry in files if entry.uri.lower().endswith(opening.OFTEN_METADATA)}
    side_files = tables if len(tables) <= 2 * (len(files) - len(tables)) else set()
    for entry in files:
        folder, slash, _ = entry.uri[len(uri) + 1 :].partition("/")
        if not slash:
            omitted.strays.append(Stray(entry.uri, "it is in no class folder."))
        elif entry.uri in side_files:
            omitted.strays.append(Stray(entry.uri, "it is a table or a pickle beside files of arrays, and no sample."))
        elif folder in samples:
            samples[folder].append(entry)
        else:
            raise DataError(f"{entry.uri}: its class folder appeared during the listing. Run again.")
    for entries in samples.values():
        entries.sort(key=lambda entry: entry.uri.rpartition("/"))
    for folder in _folders_of_outputs(tree, samples):
        del samples[folder]
    return Split(uri, samples, omitted)


def _folders_of_outputs(tree: Tree, samples: dict[str, list[Entry]]) -> list[str]:
    outputs = set(tree.written.folders)
    if tree.out and storage.is_within(tree.out, tree.root):
        outputs.add(tree.out)
    empty = [name for name, entries in samples.items() if not entries]
    if not outputs or not empty:
        return []
    start = len(tree.root) + 1
    with_data = {entry.uri[start:].partition("/")[0] for entry in tree.sift()[0]}  # Whatever the pattern.
    if tree.root in outputs and not with_data:  # The split is itself an output.
        return empty
    with_outputs = {folder[start:].partition("/")[0] for folder in outputs}
    return [name for name in empty if name in with_outputs and name not in with_data]


def require_split(root: str, name: str, out: str | None = None) -> Split:
    """A split that was listed whole, and has samples. Its classes are those of all the root's splits."""
    storage.require_folder(root)
    split = list_split(root, name, out=out)
    raise_all(split.omitted.blocked)
    if not split.samples:
        raise no_classes(root, name)
    if not any(split.samples.values()):
        raise DataError(f"{split.uri}: its class folders hold no tensor files.")
    classes = set(split.samples)
    for other in listing.glance(root)[1] if name else ():
        may_add = (
            names.is_split(other) and other != name and not classes.issuperset(listing.glance(f"{root}/{other}")[1])
        )
        if may_add and any((sibling := list_split(root, other, out=out)).samples.values()):
            classes.update(sibling.samples)
    return replace(split, samples={own: split.samples.get(own, []) for own in sorted(classes)})


def no_classes(root: str, name: str) -> DataError:
    message = f"{split_uri(root, name)}: no class folders here. The folders in {root}: "
    message += f"{', '.join(listing.glance(root)[1]) or 'none'}."
    written = listing.Top(root).written
    if written.folders:
        message += f" This is tensormill's own output: {written.describe(root)}."
    return DataError(message)


def even_sample(entries: Sequence[Entry]) -> Sequence[Entry]:
    return entries[:: math.ceil(len(entries) / _SURVEYED)]


@dataclass(frozen=True)
class Latent:
    """What every sample of a split must be like."""

    key: str | None
    """None takes `vae_output`, or else each file's only array."""
    shape: tuple[int, ...]
    name: str | None = None
    """What that array must be called. A bare tensor goes with any name."""
    example: str | None = None
    """A file that is like this."""
    is_shape_given: bool = False

    @classmethod
    def usual(cls, entries: Sequence[Entry], key: str | None) -> "Latent":
        """From a few files, so that an odd one cannot make all the others look bad."""

        def look(entry: Entry) -> tuple[str | None, tuple[int, ...]]:
            file = opening.open_headers(entry)
            name = _name_in(file, key)
            return name, file.tensor(name).shape

        seen, problems = {}, []
        for entry, get in storage.ahead(look, entries, lambda entry: entry.size / BLOCK_BYTES):
            try:
                seen[entry.uri] = get()
            except BadFileError as error:
                problems.append(error)
        if not seen:
            raise_all(problems, "No file could be used.")
        named = Counter(name for name, _ in seen.values() if name)
        name = max(named, key=named.__getitem__, default=None)
        shapes = {uri: shape for uri, (own, shape) in seen.items() if own in (None, name)}
        [(shape, _)] = Counter(shapes.values()).most_common(1)
        return cls(key, shape, name, max(shapes, key=lambda uri: (shapes[uri] == shape, seen[uri][0] == name)))

    def read(self, file: TensorFile) -> Array:
        """A sample's values, with its name, checksum, shape and values checked."""
        name = _name_in(file, self.key)
        array = file.tensor(name)
        if name and self.name and name != self.name:
            reason = f"its array is {name!r}, but that of {self.example} is {self.name!r}. Choose one with `key`."
            raise BadFileError(file.uri, reason, "missing-key")
        array.verify()
        if array.shape != self.shape:
            source = f" as in {self.example}" if self.example and not self.is_shape_given else ""
            reason = f"its shape is {list(array.shape)}, not {list(self.shape)}{source}."
            raise BadFileError(file.uri, reason, "wrong-shape")
        latent = array.read()
        values.check_finite(file.uri, latent)
        return latent


def _name_in(file: TensorFile, key: str | None) -> str | None:
    if file.keys is None:
        return None
    return key or (KEY if KEY in file.keys else file.only_key())


def open_sample(uri: str, data: bytes | None = None) -> TensorFile:
    """Whatever is at `uri` now, unless the caller has a copy of its bytes."""
    if data is None:
        data = storage.at(uri).read(uri)
    if data is None:
        raise changed(uri)
    return opening.open_file(MemorySource(uri, data))


def label_of(file: TensorFile) -> int | float | None:
    return as_label(_entry(file, "label"))


def as_label(entry: object) -> int | float | None:
    label = _scalar(entry)
    return label if isinstance(label, (int, float)) else None


def check_label(file: TensorFile, targets: Sequence[int]) -> None:
    """Refuse a stored label that is none of `targets`. The first is the folder's own."""
    label = label_of(file)
    if label is not None and label not in targets:
        raise wrong_label(file.uri, label, targets[0])


def wrong_label(uri: str, label: float, target: int) -> BadFileError:
    reason = f"its label is {label}, but its folder's target is {target}. Is it in the right class?"
    return BadFileError(uri, reason, "wrong-label")


def check_destination(file: TensorFile, root: str) -> None:
    """Compare the stored `dest_path` from the split folder down, so that a moved copy passes."""
    stored, path = _scalar(_entry(file, "dest_path")), file.uri[len(root) :]
    if isinstance(stored, bytes):
        stored = stored.decode(errors="surrogateescape")
    if isinstance(stored, str) and not any(f"/{text}".endswith(path) for text in (stored, stored.replace("\\", "/"))):
        reason = f"its dest_path is {stored[-200:]!r}, which does not end in {path[1:]!r}. Was it moved or renamed?"
        raise BadFileError(file.uri, reason, "wrong-path")


def difference(classes: Sequence[str], usual: Sequence[str]) -> str:
    lacks, adds = sorted(set(usual) - set(classes)), sorted(set(classes) - set(usual))
    parts = [f"{verb} {', '.join(map(repr, names[:5]))}" for verb, names in (("lacks", lacks), ("adds", adds)) if names]
    return " and ".join(parts)


def _entry(file: TensorFile, key: str) -> object:
    return file.get(key) if file.keys and key in file.keys else None


def _scalar(value: object) -> Any:
    if isinstance(value, int) and value.bit_length() > 64:
        return 1 << 64  # It is no target either way, and may have too many digits to print.
    if not isinstance(value, LazyArray):
        return value
    if math.prod(value.shape) != 1 or value.dtype.kind not in "iufSU":
        return None
    array = value.read()
    return array.tobytes().decode("utf-32", "replace").rstrip("\0") if array.dtype.kind == "U" else array.item()
