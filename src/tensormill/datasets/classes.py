"""Class folders: <root>/<split>/<class>/<name>, where a class's position among the sorted folders is its target."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from tensormill import storage
from tensormill.datasets import listing
from tensormill.errors import BadFileError, DataError
from tensormill.files import values
from tensormill.files.container import TensorFile
from tensormill.files.dtypes import Array
from tensormill.files.tensor import Tensor
from tensormill.storage import Entry

KEY = "vae_output"


class Split:
    """One split of one root. Listing its samples also fills `strays`, the files outside any class."""

    def __init__(self, root: str, name: str) -> None:
        self.root, self.name, self.uri = root, name, f"{root}/{name}"
        self.classes = listing.subfolders(self.uri)
        self.strays: list[listing.Stray] = []

    @classmethod
    def require(cls, root: str, name: str) -> "Split":
        storage.require_folder(root)
        split = cls(root, name)
        if not split.classes:
            splits = ", ".join(listing.subfolders(root)) or "none"
            raise DataError(f"{split.uri}: no class folders here. The folders in {root}: {splits}.")
        return split

    def samples(self, pattern: str | None = None) -> Iterator[tuple[Entry, int]]:
        """Each file and its target: by class, then by folder, then by name, as torchvision orders them."""
        targets = {name: target for target, name in enumerate(self.classes)}
        found: list[list[Entry]] = [[] for _ in targets]
        for entry in listing.walk(self.uri, self.strays):
            path = entry.uri[len(self.uri) + 1 :]
            if "/" not in path:
                if listing.is_tensor_file(path):
                    self.strays.append(listing.Stray(entry.uri, "it is in no class folder."))
            elif listing.matches(f"{self.name}/{path}", pattern):
                if (target := targets.get(path.partition("/")[0])) is None:
                    raise DataError(f"{entry.uri}: its class folder appeared during the listing. Run again.")
                found[target].append(entry)
        for target in range(len(found)):
            entries, found[target] = found[target], []
            for entry in sorted(entries, key=lambda entry: entry.uri.rpartition("/")):
                yield entry, target


def default_key(keys: Collection[str] | None) -> str | None:
    return KEY if keys and KEY in keys else None


def read_latent(file: TensorFile, key: str | None, shape: Sequence[int] | None) -> Array:
    """A sample's values, with its checksum, shape and values checked."""
    tensor = file.tensor(key or default_key(file.keys))
    tensor.verify()
    if shape is not None and tensor.shape != tuple(shape):
        raise BadFileError(file.uri, f"its shape is {list(tensor.shape)}, not {list(shape)}.", "wrong-shape")
    array = tensor.read()
    values.check_finite(file.uri, array)
    return array


def check_label(file: TensorFile, targets: Sequence[int]) -> None:
    """Refuse a stored label that is none of `targets`. The first is the folder's own."""
    label = _scalar(file, "label")
    if isinstance(label, int | float) and label not in targets:
        reason = f"its label is {label}, but its folder's target is {targets[0]}. Is it in the right class?"
        raise BadFileError(file.uri, reason, "wrong-label")


def check_destination(file: TensorFile, root: str) -> None:
    """Compare the stored `dest_path` from the split folder down, so that a moved copy passes."""
    stored, path = _scalar(file, "dest_path"), file.uri[len(root) :]
    if isinstance(stored, bytes):
        stored = stored.decode(errors="surrogateescape")
    if isinstance(stored, str) and not any(f"/{text}".endswith(path) for text in (stored, stored.replace("\\", "/"))):
        reason = f"its dest_path is {stored[-200:]!r}, which does not end in {path[1:]!r}. Was it moved or renamed?"
        raise BadFileError(file.uri, reason, "wrong-path")


def difference(classes: Sequence[str], usual: Sequence[str]) -> str:
    lacks, adds = sorted(set(usual) - set(classes)), sorted(set(classes) - set(usual))
    parts = [f"{verb} {', '.join(map(repr, names[:5]))}" for verb, names in (("lacks", lacks), ("adds", adds)) if names]
    return " and ".join(parts)


def _scalar(file: TensorFile, key: str) -> Any:
    value = file.get(key) if file.keys and key in file.keys else None
    if not isinstance(value, Tensor):
        return 1 << 64 if isinstance(value, int) and value.bit_length() > 64 else value
    if value.nbytes != value.dtype.itemsize or value.dtype.kind not in "iufSU":
        return None
    array = value.read()
    return array.tobytes().decode("utf-32", "replace").rstrip("\0") if array.dtype.kind == "U" else array.item()
