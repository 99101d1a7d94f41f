"""Tells the four layouts apart, and finds what lies outside them."""

from collections.abc import Iterator

from tensormill import storage
from tensormill.datasets import coil, fairseq
from tensormill.datasets.listing import is_output, is_tensor_file, subfolders
from tensormill.storage import Entry

_SPLIT_NAMES = ("train", "val", "test", "dev", "eval")
_LOOKED_AT = 20


def layout_of(root: str, splits: tuple[str, ...]) -> str:
    if storage.at(root).stat(root):
        return "tensors"
    if fairseq.Folder(root).has_lengths() or fairseq.Folder(root).split_names():
        return "fairseq"
    folders = subfolders(root)
    near = [root, *(f"{root}/{name}" for name in folders[:_LOOKED_AT])]
    near += [
        f"{folder}/{name}" for folder in near[1:] for name in subfolders(folder)[:1] if coil.SPLIT_NAME.fullmatch(name)
    ]
    if any(map(is_coil_folder, near)):
        return "coil"
    return "classes" if class_roots(root, splits) else "tensors"


def is_coil_folder(uri: str) -> bool:
    store = storage.at(uri)
    return any(store.stat(f"{uri}/{name}") for name in ("offsets.pkl", "tok_reps.npy"))


def class_roots(root: str, splits: tuple[str, ...]) -> list[str]:
    """`root` if it holds splits of class folders, or else its subfolders that do, such as plain/ and flipped/."""
    if _holds_classes(root, splits):
        return [root]
    folders = [f"{root}/{name}" for name in subfolders(root)]
    if len(folders) > _LOOKED_AT or not any(_holds_classes(folder, splits) for folder in folders):
        return []
    return [folder for folder in folders if any(_class_folders(folder, splits)) and not is_output(folder)]


def data_folders(root: str) -> list[str]:
    return [name for name in subfolders(root) if not is_output(f"{root}/{name}")]


def uncovered(folder: str, covered: set[str]) -> Iterator[Entry]:
    """The tensor files and broken links below a folder, except those among or under `covered`."""
    if folder in covered:
        return
    store = storage.at(folder)
    files, names = store.children(folder)
    for name in names:
        below = f"{folder}/{name}"
        if below in covered or storage.is_clutter(name, folder=True) or is_output(below):
            continue
        if any(uri.startswith(f"{below}/") for uri in covered):
            yield from uncovered(below, covered)
        else:
            files += (entry for entry in store.walk(below) if not _is_fairseq_model(entry))
    for entry in files:
        matters = is_tensor_file(entry.uri) or entry.fault == "broken-link"
        if matters and entry.uri not in covered and not storage.is_clutter(storage.basename(entry.uri), folder=False):
            yield entry


def _is_fairseq_model(entry: Entry) -> bool:
    """wav2vec-U keeps its cluster centres and its PCA beside the features."""
    return entry.uri.endswith(("/centroids.npy", "_pca_A.npy", "_pca_b.npy"))


def _class_folders(root: str, splits: tuple[str, ...]) -> Iterator[str]:
    for name in subfolders(root):
        if name in splits or name.lower().startswith(_SPLIT_NAMES):
            yield from (f"{root}/{name}/{folder}" for folder in subfolders(f"{root}/{name}")[:_LOOKED_AT])


def _holds_classes(root: str, splits: tuple[str, ...]) -> bool:
    files = (entry for uri in _class_folders(root, splits) for entry in storage.at(uri).children(uri)[0])
    return any(is_tensor_file(entry.uri) for entry in files)
