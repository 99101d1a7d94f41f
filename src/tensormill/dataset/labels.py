"""Finds each sample's label where the schema says that it is, and numbers the classes."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING

from tensormill import storage
from tensormill.dataset import label_tables, listing, templates
from tensormill.dataset.label_tables import Label, as_label
from tensormill.dataset.schema import Labels, Schema
from tensormill.errors import BadFileError, DataError, UsageError, counted, raise_all
from tensormill.formats import dtypes, opening
from tensormill.formats.container import BARE, TensorFile, listed
from tensormill.formats.lazy import LazyArray
from tensormill.storage import Entry, Source

if TYPE_CHECKING:
    from tensormill.dataset.dataset import Dataset

NEAREST = "**/"
"""Before a file's name, this stands for the nearest file of that name above each sample."""
MOST_CLASSES = 1_000_000
_TEXT_LABEL_BYTES = 1000
_WORD = re.compile(r"[^/_.\- ]+")


def field_named(text: str, schema: Schema) -> str | None:
    key = text.removeprefix("/")
    return next((own.name for own in schema.fields if key in (own.name, own.key) or own.key == f"*/{key}"), None)


def locate(path: str, folders: Sequence[str]) -> str | None:
    """The URI of a file or folder, whose path may be relative to one of these. Empty is the working directory."""
    is_whole = path.startswith("/") or "://" in path
    for folder in [""] if is_whole else folders:
        uri = storage.normalize(f"{folder}/{path}" if folder else path)
        if storage.at(uri).stat(uri) or any(listing.glance(uri)):
            return uri
    return None


def folder_of(root: str) -> str:
    """What a schema's paths are relative to."""
    return storage.parent(root) if storage.at(root).stat(root) else root


def origin(labels: Labels) -> str:
    """In words, for messages."""
    if labels.source == "folders":
        return "the class folders"
    return f"the field {labels.where!r}" if labels.source == "field" else labels.where


@dataclass
class Labelling:
    """What is known of some files' labels before they are opened. The lists have an item for each file."""

    values: Sequence[Label] = ()
    files: Sequence[Entry] = ()
    """Those that hold the labels."""
    classes: list[str] | None = None
    """The names in all splits, sorted. None if the labels are numbers, or if the files have them all."""
    warnings: list[str] = field(default_factory=list)


def of_files(dataset: "Dataset", uris: Sequence[str], *, has_other_splits: bool) -> Labelling:
    """For labels in a field, a table or a folder. A file without a label is refused."""
    labels = dataset.schema.labels
    if labels.source == "field":
        return Labelling(classes=_names_in_field(dataset) if has_other_splits else None)
    if labels.where.startswith(NEAREST):
        everywhere = [entry.uri for entry in dataset.listing.files]
        return from_table(labels.where, nearest_tables(labels, everywhere, dataset.roots[0]), uris)
    uri = locate(labels.where, [folder_of(dataset.roots[0]), ""])
    if uri is None:
        raise UsageError(f"{labels.where}: the schema has the labels there, but there is no such file or folder.")
    if labels.source == "file":
        return from_table(uri, label_tables.read(uri, labels), uris)
    if single := storage.at(uri).stat(uri):
        if len(uris) > 1:
            raise UsageError(f"{uri}: one array of labels goes with one file of samples, but there are {len(uris):,}.")
        return Labelling(files=[single])
    return _from_folder(uri, dataset, uris, has_other_splits)


def nearest_tables(labels: Labels, uris: Iterable[str], root: str) -> dict[str, Label]:
    """One table of whole URIs, from the nearest file above each of these."""

    @cache
    def nearest(folder: str) -> str | None:
        uri = f"{folder}/{labels.where.removeprefix(NEAREST)}"
        if not folder or not storage.is_within(folder, root):
            return None
        return uri if storage.at(uri).stat(uri) else nearest(folder.rpartition("/")[0])

    joined: dict[str, Label] = {}
    for table in sorted(set(filter(None, (nearest(uri.rpartition("/")[0]) for uri in uris)))):
        folder = storage.parent(table)
        joined |= {f"{folder}/{path}": label for path, label in label_tables.read(table, labels).items()}
    return joined


def from_table(where: str, table: dict[str, Label], uris: Sequence[str]) -> Labelling:
    paths = _one_for_each(where, label_tables.fitting_paths(table, uris), uris)
    values = [table[path] for path in paths]
    classes = class_names(where, set(table.values())) if any(isinstance(label, str) for label in values) else None
    return Labelling(values, classes=classes, warnings=_unused(where, len(table) - len(paths)))


def _from_folder(folder: str, dataset: "Dataset", uris: Sequence[str], has_other_splits: bool) -> Labelling:
    """Where samples lie in the folder too, the labels are the text files among them."""
    tree = listing.Tree.walk(folder)
    tensors, omitted = tree.sift()
    raise_all(omitted.blocked)
    holds_samples = any(storage.is_within(entry.uri, folder) for entry in dataset.listing.files)
    texts = ([entry for entry in tree.entries if entry.uri.lower().endswith(end)] for end in label_tables.ONE_LABEL)
    entries = next(filter(None, texts), []) if holds_samples or not tensors else tensors
    by_path = {entry.uri[len(folder) + 1 :]: entry for entry in entries}
    fitting = label_tables.fitting_paths(by_path, uris)
    if None in fitting:
        fitting = min(fitting, _by_own_words(by_path, uris), key=lambda paths: paths.count(None))
    files = [by_path[path] for path in _one_for_each(folder, fitting, uris)]
    labelling = Labelling(files=files, warnings=_unused(folder, len(by_path) - len(files)))
    if has_other_splits:
        stored = (StoredLabels.in_file(open_source()) for _, open_source in storage.open_each(entries))
        labelling.classes = _names_among(folder, stored)
    return labelling


def _by_own_words(paths: Collection[str], uris: Sequence[str]) -> list[str | None]:
    """`img_7.npy` goes with `label_7.txt`: the names agree but for the words that all of their kind share."""

    def own_words(texts: Sequence[str]) -> list[tuple[str, ...]]:
        words = [_WORD.findall(templates.without_size(label_tables.stem(text))) for text in texts]
        shared = set(words[0]).intersection(*words) if words else set()
        return [tuple(word for word in own if word.isdigit() or word not in shared) for own in words]

    split = label_tables.split_in(uris[0])
    candidates = [path for path in paths if split is None or label_tables.split_in(path) in (None, split)]
    by_words: dict[tuple[str, ...], str | None] = {}
    for path, words in zip(candidates, own_words(candidates), strict=True):
        by_words[words] = None if words in by_words else path
    folder = uris[0].rpartition("/")[0]
    while not all(uri.startswith(f"{folder}/") for uri in uris):
        folder = folder.rpartition("/")[0]
    return [by_words.get(words) for words in own_words([uri[len(folder) + 1 :] for uri in uris])]


def _one_for_each(where: str, paths: Sequence[str | None], uris: Sequence[str]) -> list[str]:
    owners: dict[str, str] = {}
    missing = []
    for path, uri in zip(paths, uris, strict=True):
        if path is None:
            missing.append(uri)
        elif owners.setdefault(path, uri) != uri:
            reason = f"the label of {path!r} fits both it and {owners[path]}. Give paths that tell them apart."
            raise BadFileError(uri, reason, "wrong-label")
    advice = "Add the labels, leave such files out with --exclude, or give other --labels."
    raise_all([BadFileError(uri, f"{where} has no label for it.", "wrong-label") for uri in missing[:1000]], advice)
    return list(owners)


def _unused(where: str, count: int) -> list[str]:
    return [f"{where} has {counted(count, 'label')} for files that are not among those packed."] if count else []


def _names_in_field(dataset: "Dataset") -> list[str] | None:
    name = dataset.schema.labels.where
    reader = dataset.reader({name: ""})
    files = (reader.open(entry, storage.at(entry.uri).open(entry)) for entry, _ in dataset.members([name]))
    stored = (StoredLabels(opened.file, array.key) for opened in files for array in opened.arrays)
    return _names_among(origin(dataset.schema.labels), stored)


def _names_among(where: str, stored: Iterable["StoredLabels"]) -> list[str] | None:
    """Names must be numbered over all splits, so all their labels are read. Numbers need not be, and give None."""
    distinct: set[Label] = set()
    for labels in stored:
        if not distinct and labels.is_numeric:
            return None
        distinct.update(labels.read(0, labels.count))
        if distinct and all(isinstance(label, int) for label in distinct):
            return None
        check_count(where, distinct)
    return class_names(where, distinct)


def check_count(where: str, distinct: Collection[Label]) -> None:
    if len(distinct) > MOST_CLASSES:
        advice = "To keep such ids, pack them as a field, with --labels none."
        raise DataError(f"{where} has more than {MOST_CLASSES:,} different labels. {advice}")


def class_names(where: str, distinct: Collection[Label]) -> list[str]:
    """Sorted, so that a name's position is its target. One NA among numbers would renumber them, and is refused."""
    odd = sorted(label for label in distinct if isinstance(label, str) and not re.fullmatch("[0-9]+", label))
    if odd and sum(isinstance(label, int) for label in distinct) >= len(odd):
        raise DataError(
            f"{where}: its labels are whole numbers, except for {listed(odd)}. Mend those. "
            "If all of them are the names of classes, write the numbers as names too, such as class_7."
        )
    return sorted(set(map(str, distinct)))


def near_duplicates(classes: Sequence[str]) -> list[str]:
    """A warning about names that differ only in case, width or a full stop. ImageNet has cardigan and Cardigan."""
    spellings: dict[str, str] = {}
    for name in classes:
        other = spellings.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip(".\0"), name)
        if other != name and len(name) > 1:
            return [f"{other!r} and {name!r} are packed as two classes. If they are one, spell them alike."]
    return []


class StoredLabels:
    """The labels under one key of a file: a single one, or one for each row."""

    def __init__(self, file: TensorFile | str, key: str = BARE, label: Label | None = None) -> None:
        """Takes an open file, or the URI of one whose only `label` is known."""
        self._uri, self._key = file if isinstance(file, str) else file.uri, key
        self._values: LazyArray | Sequence[object] = [label]
        if isinstance(file, TensorFile):
            value = file.get(key)
            texts = [value] if isinstance(value, int | float | bytes) else file.texts(key)
            self._values = file.tensor(key) if texts is None else texts
        self.shape = self._values.shape if isinstance(self._values, LazyArray) else (len(self._values),)
        self.is_numeric = isinstance(self._values, LazyArray)

    @classmethod
    def in_file(cls, source: Source) -> "StoredLabels":
        """A file that holds nothing but labels."""
        if not source.uri.lower().endswith(label_tables.ONE_LABEL):
            file = opening.open_file(source)
            return cls(file, (file.keys[0] if file.keys and len(file.keys) == 1 else file.only_key()) or BARE)
        if source.size > _TEXT_LABEL_BYTES:
            raise BadFileError(source.uri, f"it has {source.size:,} bytes, too many for a label.", "wrong-label")
        return cls(source.uri, label=label_tables.text_of(source.uri, bytes(source.read(0, source.size))))

    @cached_property
    def count(self) -> int:
        return math.prod(self.shape)

    def check(self, samples: int) -> None:
        """Refuse all but one label for each sample, or one for them all."""
        if self.count != 1 and (self.count, self.shape[0]) != (samples, samples):
            what = repr(self._key) if self._key else "it"
            reason = f"{what} has the shape {list(self.shape)}, which is not one label for each sample."
            advice = "Check --labels." if samples > 1 else "If the first axis counts samples, add --batched."
            raise BadFileError(self._uri, f"{reason} {advice}", "wrong-label")

    def read(self, start: int, stop: int) -> list[Label]:
        """Those of a range of the samples."""
        if not isinstance(self._values, LazyArray):
            values = self._values if self.count == 1 else self._values[start:stop]
        else:
            if start == 0 and not self._values.read_verifies:
                self._values.verify()
            array = self._values.read() if self.count == 1 else self._values.rows(start, stop)
            values = (dtypes.widen(array) if dtypes.is_float(array.dtype) else array).reshape(-1).tolist()
        labels = {value: as_label(self._uri, value) for value in set(values)}
        return [labels[value] for value in values] * (stop - start if self.count == 1 else 1)
