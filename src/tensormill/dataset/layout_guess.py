"""Tells the layouts apart, from a look at a few folders."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from tensormill import storage
from tensormill.dataset import listing, lookalikes, names, written
from tensormill.dataset.layouts import coil, fairseq, index, packed
from tensormill.dataset.listing import Top
from tensormill.formats.opening import OFTEN_METADATA
from tensormill.storage import Entry

Layout = Literal["tensors", "classes", "fairseq", "coil", "packed", "index"]

_LOOKED_AT = 20


class Choice(NamedTuple):
    """What the user has said about the files."""

    pattern: str | None = None
    exclude: Sequence[str] = ()
    trusting: bool = False
    """Whether the user has said that they lie in class folders."""
    base: str | None = None
    """The folder below which the globs match."""


def detect(root: str, splits: Sequence[str] = (), pattern: str | None = None, exclude: Sequence[str] = ()) -> Layout:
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
    if any(coil.is_split(folder) and not _has_only_an_index(folder) for folder in _near(top)):
        return "coil"
    choice = Choice(pattern, exclude)
    has_classes = class_roots(top, splits, choice) or (not splits and is_one_split(top, choice))
    return "classes" if has_classes else "tensors"


def class_roots(top: Top, splits: Sequence[str], choice: Choice) -> list[str]:
    """The folder if it holds splits of class folders, or else its subfolders that may, such as plain/ and flipped/."""
    if _holds_classes(top.root, top.folders, splits, choice):
        return [top.root]
    if len(top.folders) > _LOOKED_AT:
        return []
    kept = [name for name in top.folders if not names.excluded_by(f"{name}/", choice.exclude)]
    below = {f"{top.root}/{name}": listing.glance(f"{top.root}/{name}")[1] for name in kept}
    if not any(_holds_classes(root, folders, splits, choice) for root, folders in below.items()):
        return []
    return [root for root, folders in below.items() if _may_hold_classes(root, folders, splits, choice)]


def _near(top: Top) -> Iterator[str]:
    """Where a COIL split or query folder would be."""
    yield top.root
    for name in top.folders[:_LOOKED_AT]:
        folder = f"{top.root}/{name}"
        yield folder
        splits = [split for split in listing.glance(folder)[1] if coil.SPLIT_NAME.fullmatch(split)]
        yield from (f"{folder}/{split}" for split in splits[:2])


def _has_only_an_index(folder: str) -> bool:
    """Whether it holds other tensor files, beside an offsets.pkl that is all it has in common with a COIL split."""
    found = {storage.basename(entry.uri) for entry in Top(folder).sift()[0]} - {"offsets.pkl"}
    return bool(found) and found.isdisjoint(coil.FILES)


def _split_folders(root: str, folders: Sequence[str], splits: Sequence[str]) -> list[str]:
    return [f"{root}/{name}" for name in folders if name in splits or names.is_split(name)]


def _class_folders(split: str, choice: Choice) -> Iterator[tuple[Top, list[Entry]]]:
    """A few of the folders in a split, each with the samples that lie directly in it."""
    kept = (name for name in listing.glance(split)[1] if not names.excluded_by(f"{name}/", choice.exclude))
    for name in itertools.islice(kept, _LOOKED_AT):
        top = Top(f"{split}/{name}")
        yield top, list(top.sift(choice.pattern, choice.base or split, choice.exclude)[0])


def _holds_classes(root: str, folders: Sequence[str], splits: Sequence[str], choice: Choice) -> bool:
    """The first split with samples in its subfolders decides."""
    for split in _split_folders(root, folders, splits):
        samples: list[Entry] = []
        for _, found in _class_folders(split, choice._replace(base=root)):
            if found and choice.trusting:
                return True
            samples += found
        if samples:
            if _lie_directly_in(split, choice._replace(base=root), len(samples)):
                return False
            return not lookalikes.why_not_classes(split, samples, in_split=True)
    return False


def _lie_directly_in(split: str, choice: Choice, in_subfolders: int) -> bool:
    """Whether most samples do, beside a few subfolders of extras. As class folders, they would all go unread."""
    top = Top(split)
    files = top.sift(choice.pattern, choice.base, choice.exclude)[0]
    extras = listing.side_files(files)
    own = sum(entry.uri not in extras and not names.is_summary(entry.uri) for entry in files)
    return len(top.folders) <= _LOOKED_AT and own > max(in_subfolders, 2)


def _may_hold_classes(root: str, folders: Sequence[str], splits: Sequence[str], choice: Choice) -> bool:
    """Its class folders may all be empty, or be hidden by a lack of permission. They may not all be outputs."""
    candidates = _split_folders(root, folders, splits)
    if any(map(listing.denial, [root, *candidates])):
        return True
    looked_at = (each for split in candidates for each in _class_folders(split, choice._replace(base=root)))
    return any(samples or not top.written.folders for top, samples in looked_at)


def is_one_split(top: Top, choice: Choice) -> bool:
    """Whether the folder holds class folders itself, with no split folder between."""
    if not choice.trusting:
        if len(top.folders) < 2:
            return False
        at_the_top = top.sift(choice.pattern, exclude=choice.exclude)[0]
        if any(not entry.uri.endswith(OFTEN_METADATA) for entry in at_the_top):
            return False
    samples: list[Entry] = []
    for folder, found in _class_folders(top.root, choice):
        holds_other_things = bool(folder.files) and not found and not folder.written.folders
        has_subfolders = bool(folder.folders) and not folder.written.folders
        if (has_subfolders and not found) if choice.trusting else (has_subfolders or holds_other_things):
            return False
        if found and choice.trusting:
            return True
        samples += found
    return bool(samples) and not lookalikes.why_not_classes(top.root, samples, in_split=False)
