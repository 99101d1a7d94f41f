"""Decides where the labels come from."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from tensormill import storage
from tensormill.dataset import listing, names, words
from tensormill.dataset.listing import Tree
from tensormill.errors import BadFileError, DataError, UsageError, counted, raise_all
from tensormill.formats.container import listed
from tensormill.steps.packing import label_files, pairing
from tensormill.steps.packing.model import CLASS_FOLDERS, Label
from tensormill.steps.packing.settings import FOLDERS, NONE, PackSettings
from tensormill.steps.packing.source import DATASET_JSON, Source
from tensormill.storage import Entry

OVERRIDE = "--labels chooses others, or none."


@dataclass
class Labels:
    """`values` or `files` has an item for each of the samples' files, unless the labels are a field."""

    origin: str | None = None
    """In words. None if there are no labels."""
    values: Sequence[Label | None] | None = None
    files: Sequence[Entry | None] | None = None
    classes: list[str] | None = None
    guesses: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def locate(settings: PackSettings, source: Source, fields: Collection[str]) -> str:
    """The file or folder that --labels names, which may be given relative to the input."""
    given = settings.labels or ""
    places = [given]
    if not given.startswith("/") and "://" not in given:
        places += [f"{source.folder}/{given}", f"{settings.input}/{given}"]
    for uri in map(storage.normalize, places):
        if storage.at(uri).stat(uri) or any(listing.glance(uri)):
            return uri
    raise UsageError(
        f"--labels {given!r} is no file, folder or field. The fields: {listed(list(filter(None, fields)))}."
    )


def given(uri: str, files: Sequence[Entry], settings: PackSettings) -> Labels:
    single = storage.at(uri).stat(uri)
    if single is None:
        return from_files(uri, files, _files_in(uri, set(files), settings))
    if not names.is_tensor_file(uri):
        return _from_table(uri, label_files.read(uri), files)
    if len(files) > 1:
        raise UsageError(
            f"{uri}: one array of labels can go only with one file of samples, but there are {len(files):,}."
        )
    return Labels(uri, files=[single])


def _files_in(folder: str, samples: Collection[Entry], settings: PackSettings) -> list[Entry]:
    tree = Tree.walk(folder, settings.out)
    listed, omitted = tree.sift()
    raise_all(omitted.blocked)
    files = [entry for entry in listed if entry not in samples]
    if files and len(files) == len(listed):
        return files
    for ending in label_files.TEXT_LABELS:
        if texts := [entry for entry in tree.entries if entry.uri.lower().endswith(ending)]:
            return texts
    return files


def from_files(origin: str, files: Sequence[Entry], candidates: Sequence[Entry]) -> Labels:
    paired = pairing.pair(files, candidates)
    _refuse_gaps(origin, files, paired)
    return Labels(origin, files=paired, warnings=_unused(origin, len(candidates) - len(set(filter(None, paired)))))


def _from_table(uri: str, table: dict[str, Label], files: Sequence[Entry]) -> Labels:
    values, unused = label_files.look_up(table, [entry.uri for entry in files])
    _refuse_gaps(uri, files, values)
    found = Labels(uri, values, warnings=_unused(uri, unused))
    if any(isinstance(label, str) for label in values):
        # From the whole table, so that a split that lacks a class has the other splits' targets.
        found.classes = sorted(set(map(str, table.values())))
        targets = {name: target for target, name in enumerate(found.classes)}
        found.values = [targets[str(label)] for label in values]
    return found


def _refuse_gaps(origin: str, files: Sequence[Entry], found: Sequence[object]) -> None:
    missing = [entry.uri for entry, label in zip(files, found, strict=True) if label is None]
    advice = "Add the labels, leave such files out with --exclude, or give other --labels."
    raise_all([BadFileError(uri, f"{origin} has no label for it.", "wrong-label") for uri in missing[:1000]], advice)


def _unused(origin: str, count: int) -> list[str]:
    return [f"{origin} has {counted(count, 'label')} for files that are not among those packed."] if count else []


def by_default(settings: PackSettings, source: Source, files: Sequence[Entry]) -> Labels:
    """A dataset.json, the class folders, or a folder of labels beside the split."""
    if settings.labels == NONE:
        return Labels()
    folders = Labels()
    if source.split:
        folders = Labels(CLASS_FOLDERS, source.split.targets(), classes=source.split.classes)
        if source.folder == settings.input and settings.labels is None:
            folders.guesses.append(f"The subfolders are taken for classes. {OVERRIDE}")
    if settings.labels == FOLDERS:
        return folders
    try:
        found = _from_dataset_json(settings, source, files)
    except DataError as error:
        if not source.split:
            raise
        problem = str(error).partition("\n")[0]
        folders.warnings.append(f"The class folders give the labels, since {DATASET_JSON} cannot: {problem}")
        return folders
    if found and source.split and _agree(found, folders):
        return folders
    if found:
        found.guesses.append(f"The labels are those in {found.origin}. {OVERRIDE}")
        if source.split:
            found.warnings.append(f"The labels in {found.origin} are used, though the subfolders would give others.")
        return found
    return folders if source.split else _beside_the_split(settings, source, files)


def _from_dataset_json(settings: PackSettings, source: Source, files: Sequence[Entry]) -> Labels | None:
    """The nearest one above all the files, within the input. One above the split may be another split's."""
    folder = pairing.shared_folder(files)
    while storage.is_within(folder, min(source.folder, settings.input, key=len)):
        uri = f"{folder}/{DATASET_JSON}"
        table = label_files.read_dataset_json(uri) if storage.at(uri).stat(uri) else None
        if table and not storage.is_within(folder, source.folder):
            table = table if any(path.startswith(f"{settings.split}/") for path in table) else None
        if table:
            return _from_table(uri, table, files)
        if not folder:
            break
        folder = folder.rpartition("/")[0]
    joined = {
        f"{source.path_of(storage.parent(uri))}/{path}": label
        for uri in source.label_files
        for path, label in (label_files.read_dataset_json(uri) or {}).items()
    }
    return _from_table(f"each subfolder's {DATASET_JSON}", joined, files) if joined else None


def _agree(found: Labels, folders: Labels) -> bool:
    assert found.values and folders.values and folders.classes  # noqa: PT018
    pairs = zip(found.values, folders.values, strict=True)
    if found.classes:
        return all(found.classes[int(ours or 0)] == folders.classes[int(theirs or 0)] for ours, theirs in pairs)
    return all(label in (target, folders.classes[int(target or 0)]) for label, target in pairs)


def _beside_the_split(settings: PackSettings, source: Source, files: Sequence[Entry]) -> Labels:
    """As `x_labels` is beside `x_features`."""
    if source.folder == settings.input or not settings.split:
        return Labels()
    rest = words.of(settings.split)[:-1]
    for name in listing.glance(settings.input)[1]:
        is_its_own = words.of(name) in ((*rest, "labels"), (*words.of(settings.split), "labels"))
        if is_its_own and name != settings.split:
            folder = f"{settings.input}/{name}"
            found = from_files(folder, files, _files_in(folder, (), settings))
            found.guesses.append(f"The labels are those in {folder}. {OVERRIDE}")
            return found
    return Labels()
