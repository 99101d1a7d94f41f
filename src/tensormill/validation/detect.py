"""Tells the four layouts apart."""

from tensormill import storage
from tensormill.formats import coil, fairseq
from tensormill.formats.listing import is_tensor_file, subfolders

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
    if len(folders) > _LOOKED_AT:
        return []
    return [folder for folder in folders if _holds_classes(folder, splits)]


def _holds_classes(root: str, splits: tuple[str, ...]) -> bool:
    for name in subfolders(root):
        if name in splits or name.lower().startswith(_SPLIT_NAMES):
            for folder in subfolders(f"{root}/{name}")[:_LOOKED_AT]:
                uri = f"{root}/{name}/{folder}"
                if any(is_tensor_file(entry.uri) for entry in storage.at(uri).children(uri)[0]):
                    return True
    return False
