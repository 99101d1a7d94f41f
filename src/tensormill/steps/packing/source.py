"""Finds the folder to pack, lists it, and tells whether its subfolders are classes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tensormill import storage
from tensormill.dataset import classes, inputs, listing, lookalikes, names, words
from tensormill.dataset.keyed import Keyed
from tensormill.dataset.layouts import coil, fairseq, index, lerobot
from tensormill.dataset.listing import Omitted, Top, Tree
from tensormill.errors import DataError, UsageError, counted, raise_all
from tensormill.formats import opening
from tensormill.formats.container import listed
from tensormill.steps.packing.settings import FOLDERS, NONE, TRAIN, PackSettings
from tensormill.storage import Entry

DATASET_JSON = "dataset.json"
_NAMED = 5
_MOST_PARTS, _FEWEST_PAIRS = 3, 10
"""More folders than this are seldom parts of one sample, and fewer names than this may agree by chance."""


@dataclass
class Source:
    folder: str
    files: list[Entry]
    omitted: Omitted
    split: classes.Split | None = None
    """If the subfolders are classes."""
    not_classes: str | None = None
    """If there are subfolders, why they are none."""
    label_files: list[str] = field(default_factory=list)
    """Each dataset.json in a subfolder."""
    keyed: Keyed | None = None
    """Set by `parts.sort` if each file holds many samples, under names of their own."""
    guesses: list[str] = field(default_factory=list)
    """For the summary. Each names the option that overrides it."""
    warnings: list[str] = field(default_factory=list)

    def path_of(self, uri: str) -> str:
        return uri[len(self.folder) + 1 :]

    def leave_out(self, files: Sequence[Entry], what: str, advice: str = "") -> None:
        if files:
            paths = ", ".join(self.path_of(entry.uri) for entry in files[:_NAMED])
            paths = f"such as {paths}" if len(files) > _NAMED else paths
            self.warnings.append(f"Not packed: {counted(len(files), 'file')} {what}: {paths}. {advice}".strip())


def find(settings: PackSettings) -> Source:
    if storage.at(settings.input).stat(settings.input):
        if settings.split not in (TRAIN, ""):
            raise UsageError(f"{settings.input}: it is one file, and so has no split {settings.split!r}.")
        return _loose(settings, settings.input, storage.parent(settings.input))
    storage.require_folder(settings.input)
    split = _split_name(settings)
    folder = classes.split_uri(settings.input, split)
    _refuse_other_layouts(folder)
    source = _loose(settings, folder, folder) if lerobot.at(folder) else _listed(settings, split)
    raise_all(source.omitted.blocked)
    if settings.labels == FOLDERS and source.split is None:
        raise UsageError(f"{folder}: --labels folders needs a subfolder for each class, but there are none.")
    if settings.split and not split:
        _refuse_splits_below(source)
    if split == TRAIN and source.split is None:
        source.warnings += _beside_the_split(settings)
    return source


def _split_name(settings: PackSettings) -> str:
    """Empty if the input is packed whole."""
    if not settings.split:
        return ""
    folders = listing.subfolders(settings.input)
    if settings.split in folders:
        return settings.split
    if settings.split == TRAIN and not any(map(names.is_split, folders)):
        return ""
    advice = "Choose one with --split, or pack them all as one with --split ''." if folders else "Check the path."
    raise DataError(f"{settings.input}: it has no folder {settings.split!r}. Its folders: {listed(folders)}. {advice}")


def _refuse_other_layouts(folder: str) -> None:
    top = Top(folder)
    if fairseq.Folder(folder, top.files).holds_a_split():
        raise DataError(f"{folder}: it holds fairseq's splits, each of which is one large array already.")
    numbered = [f"{folder}/{name}" for name in top.folders if coil.SPLIT_NAME.fullmatch(name)]
    if index.is_index(top) or any(map(coil.is_split, [folder, *numbered[:2]])):
        raise DataError(f"{folder}: it holds a COIL encoding or an index, which `tensormill shard` is for.")


def _listed(settings: PackSettings, split: str) -> Source:
    folder = classes.split_uri(settings.input, split)
    tree = Tree.walk(folder, settings.out)
    files, omitted = tree.sift(settings.pattern, settings.input, settings.exclude)
    if not files:
        raise_all(omitted.blocked)
        if exclusions := omitted.exclusions():
            raise UsageError(f"{folder}: there is nothing left to read. {' '.join(exclusions)}")
        raise inputs.nothing_to_read(tree, settings.pattern, omitted)
    source = Source(folder, list(files), omitted)
    uris = (entry.uri for entry in tree.entries)
    source.label_files = [uri for uri in uris if source.path_of(uri).endswith(f"/{DATASET_JSON}")]
    if settings.pattern is None:
        _leave_out_metadata(source)
    subfolders = {entry.uri[: entry.uri.find("/", len(folder) + 1) + 1] for entry in source.files} - {""}
    in_split = bool(split) or names.is_split(storage.basename(folder))
    may_be_classes = len(subfolders) > (0 if in_split or settings.labels == FOLDERS else 1)
    if may_be_classes and settings.labels != NONE:
        if settings.labels != FOLDERS:
            source.not_classes = lookalikes.why_not_classes(folder, source.files, in_split=in_split, any_shape=True)
        if source.not_classes is None:
            source.split = classes.split_in(tree, source.files, omitted, settings.input, settings.exclude)
            source.files = source.split.files()
            if settings.labels is None:
                source.warnings += _classes_that_pair_up(source.split)
    return source


def _classes_that_pair_up(split: classes.Split) -> list[str]:
    """`clean/a.npy` and `noisy/a.npy` may be samples of two classes, or two parts of one sample."""
    if not 2 <= len(split.samples) <= _MOST_PARTS:
        return []
    first, *others = ([storage.basename(entry.uri) for entry in entries] for entries in split.samples.values())
    if len(first) < _FEWEST_PAIRS or any(other != first for other in others):
        return []
    return [
        f"The folders {listed(split.classes)} are packed as classes, though their files have the same names. "
        "If they are classes, --labels folders says so. To make them fields of one sample, "
        "name the folders after what they hold, such as input and target."
    ]


def _loose(settings: PackSettings, root: str, folder: str) -> Source:
    found = inputs.find([root], settings.pattern, settings.out, settings.exclude)
    return Source(folder, list(found.files), found.omitted)


def _leave_out_metadata(source: Source) -> None:
    """Pickles and tables among a larger number of tensor files describe those."""
    others = [entry for entry in source.files if entry.uri.lower().endswith(opening.OFTEN_METADATA)]
    if others and 2 * len(others) <= len(source.files):
        source.files = [entry for entry in source.files if not entry.uri.lower().endswith(opening.OFTEN_METADATA)]
        source.leave_out(others, "that may be an index or metadata", "--pattern picks them.")


def _refuse_splits_below(source: Source) -> None:
    """Packing a folder whole must not mix training and validation data unasked."""
    folders = {storage.parent(entry.uri)[len(source.folder) + 1 :] for entry in source.files}
    splits: set[str] = set()
    for parts in (folder.split("/") for folder in folders):
        splits.update("/".join(parts[: at + 1]) for at, name in enumerate(parts[:2]) if names.is_split(name))
    if len(splits) > 1:
        raise DataError(
            f"{source.folder}: it holds several splits: {listed(sorted(splits))}. "
            "Give the folder that holds the split, or pack them all as one with --split ''."
        )
    in_names = set()
    for entry in source.files:
        found = set(filter(None, map(names.split_of, words.of(storage.basename(entry.uri)))))
        if len(found) != 1:
            return
        in_names |= found
    if len(in_names) > 1:
        raise DataError(
            f"{source.folder}: its files are named after several splits: {listed(sorted(in_names))}. "
            "Choose one with --pattern, such as '*train*', or pack them all as one with --split ''."
        )


def _beside_the_split(settings: PackSettings) -> list[str]:
    """`train` is the default, so it may have been taken for a split where it is a class or a part."""
    top = Top(settings.input)
    folders = [name for name in top.folders if not names.is_split(name)]
    others = [f"{name}/" for name in folders[:20] if Top(f"{settings.input}/{name}").sift()[0]]
    others += [storage.basename(entry.uri) for entry in top.sift()[0]]
    if not others:
        return []
    return [
        f"Only {TRAIN}/ is packed, and not what lies beside it: {listed(others)}. --split '' packs the whole folder."
    ]
