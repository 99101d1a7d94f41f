"""Tells the layouts apart, from a look at a few folders."""

from collections.abc import Iterator, Sequence
from typing import Literal

from tensormill import storage
from tensormill.datasets import coil, fairseq, index, listing, names, packed, written
from tensormill.datasets.listing import Top

Layout = Literal["tensors", "classes", "fairseq", "coil", "packed", "index"]

_LOOKED_AT = 20


def detect(root: str, splits: Sequence[str] = (), pattern: str | None = None) -> Layout:
    """`splits` count as splits whatever their names. With a `pattern`, a pack's files are loose tensors."""
    if storage.at(root).stat(root):
        return "tensors"
    storage.require_folder(root)
    top = Top(root)
    packs = [manifest for manifest in top.written.manifests if manifest.step == packed.STEP_NAME]
    if packs and pattern is None and not written.holds_its_source(packs[0]):
        return "packed"
    if index.is_index(top) and not coil.holds_splits(root):
        return "index"
    if fairseq.Folder(root, top.files).holds_a_split():
        return "fairseq"
    if any(map(coil.is_split, _near(top))):
        return "coil"
    return "classes" if class_roots(top, splits) else "tensors"


def class_roots(top: Top, splits: Sequence[str]) -> list[str]:
    """The folder if it holds splits of class folders, or else its subfolders that may, such as plain/ and flipped/."""
    if _holds_classes(top.root, top.folders, splits):
        return [top.root]
    if len(top.folders) > _LOOKED_AT:
        return []
    below = {f"{top.root}/{name}": listing.glance(f"{top.root}/{name}")[1] for name in top.folders}
    if not any(_holds_classes(root, folders, splits) for root, folders in below.items()):
        return []
    return [root for root, folders in below.items() if _may_hold_classes(root, folders, splits)]


def _near(top: Top) -> Iterator[str]:
    """Where a COIL split or query folder would be."""
    yield top.root
    for name in top.folders[:_LOOKED_AT]:
        folder = f"{top.root}/{name}"
        yield folder
        splits = [split for split in listing.glance(folder)[1] if coil.SPLIT_NAME.fullmatch(split)]
        yield from (f"{folder}/{split}" for split in splits[:2])


def _split_folders(root: str, folders: Sequence[str], splits: Sequence[str]) -> list[str]:
    return [f"{root}/{name}" for name in folders if name in splits or names.is_split(name)]


def _class_folders(split: str) -> Iterator[Top]:
    return (Top(f"{split}/{name}") for name in listing.glance(split)[1][:_LOOKED_AT])


def _has_samples(top: Top) -> bool:
    return bool(top.sift()[0])


def _holds_classes(root: str, folders: Sequence[str], splits: Sequence[str]) -> bool:
    return any(_has_samples(top) for split in _split_folders(root, folders, splits) for top in _class_folders(split))


def _may_hold_classes(root: str, folders: Sequence[str], splits: Sequence[str]) -> bool:
    """Its class folders may all be empty, or be hidden by a lack of permission. They may not all be outputs."""
    candidates = _split_folders(root, folders, splits)
    if any(map(listing.denial, [root, *candidates])):
        return True
    return any(_has_samples(top) or not top.written.folders for split in candidates for top in _class_folders(split))
