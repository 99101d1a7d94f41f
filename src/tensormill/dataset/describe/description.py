"""Puts a schema together from the parts, their fields and their folders, and words the doubts that remain."""

import itertools
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from tensormill.dataset import edits, templates
from tensormill.dataset.describe import classes, parts, paths
from tensormill.dataset.describe.fields import UNNAMED, Fields, fields_of, follows, is_float, main_field
from tensormill.dataset.describe.parts import Ambiguity
from tensormill.dataset.describe.series import Series, partner_shapes
from tensormill.dataset.describe.survey import Listed, ReadHeaders, survey
from tensormill.dataset.schema import ANY, Field, Labels, Part, Sample, Schema
from tensormill.dataset.signature import Header, Signature
from tensormill.errors import BadFileError
from tensormill.formats.container import BARE, listed

Result = Literal["verdict", "figures", "samples"]
"""What a doubt may change: whether the files are valid, their statistics, or the samples and labels of a pack."""

_APART = {"fields": True, "pooled": False}
_LABEL_KEYS = ("label", "labels")


@dataclass(frozen=True)
class Answers:
    """What the user has said, as far as it bears on the guessing."""

    layout: str = "auto"
    """`fields` takes series of files that are in doubt for separate parts, and `tensors` and `classes` for one.

    `pooled` takes all series that hold the same for one part, even where their lengths show that they are fields.
    """
    splits: Sequence[str] = ()
    """Folders that are splits, though their names do not say so."""
    keys: Sequence[str] = ()
    batched: bool = False
    labels: str | None = None

    @property
    def are_classes(self) -> bool:
        return self.layout == "classes" or self.labels == "folders"


@dataclass(frozen=True)
class Doubt:
    question: str
    """It gives both readings, and the option for each."""
    changes: tuple[Result, ...]


@dataclass
class Description:
    schema: Schema
    headers: dict[str, list[Header]] = field(default_factory=dict)
    """What the opened files showed of each field, by its name."""
    examples: dict[str, str] = field(default_factory=dict)
    """The path of an opened file of each part, by the part's name."""
    doubts: list[Doubt] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Guesses about labels, each with the option that overrules it."""
    unreadable: list[BadFileError] = field(default_factory=list)
    """What was wrong with the files that could not be opened."""
    signatures: dict[str, Signature] = field(default_factory=dict)
    """Of the files that were opened, by URI."""


def describe(listing: Iterable[Listed], count: int, read_headers: ReadHeaders, answers: Answers) -> Description:
    """`listing` has the `count` files in order. The same files and answers always give the same schema."""
    files = survey(listing, count, read_headers, answers.splits)
    if not files:
        return Description(Schema(()))
    division = parts.divide(files, apart=_APART.get(answers.layout), has_keys=bool(answers.keys))
    divided = _across_folders(division.parts) if answers.are_classes else division.parts
    description = Description(Schema(()))
    if answers.layout == "auto" and not answers.are_classes:
        description.doubts += map(_doubt, division.ambiguities)
    marks = paths.distinctive_marks([series.files for series in divided])
    names = [paths.name_of(series.files, own) for series, own in zip(divided, marks, strict=True)]
    held = _with_unique_names(_fields_of_each(divided, names, answers), names)
    data = [at for at, own in enumerate(held) if own.fields]
    joined = data if len(data) == 1 else {data[at] for at in paths.paired([divided[at].ids for at in data])}
    in_classes = data if answers.are_classes else []
    if data and len(joined) < 2 and not in_classes:
        largest = max(data, key=lambda at: len(divided[at]))
        in_classes = [largest] if _has_classes(divided[largest], held[largest].fields, answers, description) else []
    built: list[Part] = []
    for at, (series, own) in enumerate(zip(divided, held, strict=True)):
        fields = own.fields
        if at in in_classes and not answers.batched and (series.files[0].split or answers.layout == "classes"):
            fields = (classes.with_one_shape(fields[0], own.headers[fields[0].name]), *fields[1:])
        name = _unused(names[at] or (fields[0].name if fields else "metadata"), description.examples)
        files_of_part = paths.templates_of(series.files, marks[at], has_classes=at in in_classes)
        may_be_bare = sum(field.is_array and not field.optional for field in fields) == 1 and fields[0].key != BARE
        built.append(Part(name, files_of_part, fields, joined=at in joined, may_be_bare=may_be_bare))
        description.headers |= own.headers
        description.examples[name] = next(iter(series.chiefs), series.files[0]).path
        if own.doubtful and not answers.batched:
            description.doubts.append(_entries_doubt(description.examples[name], own.doubtful))
    schema = Schema(
        tuple(built),
        sample=_sample(built, answers),
        main=main_field((field for part in built for field in part.fields), description.headers),
        labels=Labels("folders") if in_classes else Labels(),
        splits=tuple(answers.splits),
        ignore=tuple(templates.escape(file.path) for file in division.lone),
    )
    schema = _with_followers(schema, divided)
    description.schema = _with_stored_labels(schema, description) if answers.labels is None else schema
    return description


def _across_folders(divided: Sequence[Series]) -> Sequence[Series]:
    """Classes hold the same, so parts that have folders to themselves are one."""
    folders = [set(classes.by_class(series.files)) for series in divided]
    are_apart = sum(map(len, folders)) == len(set().union(*folders))
    return [Series.joined(divided)] if are_apart else divided


def _fields_of_each(divided: Sequence[Series], names: Sequence[str], answers: Answers) -> list[Fields]:
    """Beside arrays, tables and pickles that hold only text and plain numbers are metadata, and have no fields."""
    keys = {key.removeprefix("/") for key in answers.keys}
    held, is_metadata = [], []
    for series, name in zip(divided, names, strict=True):
        signatures = [file.signature for file in series.files if file.signature is not None]
        own = fields_of(signatures, name or UNNAMED, keys, batched=answers.batched)
        held.append(own)
        has_data = any(map(_may_be_data, itertools.chain(*signatures))) or any(field.raw for field in own.fields)
        is_metadata.append(series.is_metadata and not has_data and keys.isdisjoint(own.headers))
    if all(is_metadata):
        return held
    return [Fields((), {}, None) if flag else own for flag, own in zip(is_metadata, held, strict=True)]


def _may_be_data(header: Header) -> bool:
    return len(header.shape) > (0 if is_float(header.dtype) and not header.counts_rows else 1)


def _has_classes(series: Series, fields: Sequence[Field], answers: Answers, description: Description) -> bool:
    if answers.layout != "auto" or answers.labels:
        return False
    reason = classes.why_no_classes(series.files, fields)
    if reason:
        description.notes.append(f"The subfolders are no classes: {reason}. If they are, give --layout classes.")
    if reason is not None:
        return False
    if classes.are_twins(series.files, fields) and not description.doubts:
        twins = Ambiguity([members[0] for members in classes.by_class(series.files).values()], "paired")
        description.doubts.append(replace(_doubt(twins), changes=("samples",)))
    description.notes.append("The subfolders are taken for classes. If they are none, give --layout tensors.")
    return True


def _with_unique_names(held: Sequence[Fields], part_names: Sequence[str]) -> list[Fields]:
    """A name that several parts have gets the part's own before it."""
    counts = Counter(field.name for own in held for field in own.fields)
    renamed, taken = [], set[str]()
    for own, part in zip(held, part_names, strict=True):
        fields, headers = [], {}
        for old in own.fields:
            name = _unused(f"{part}/{old.name}" if counts[old.name] > 1 and part else old.name, taken)
            taken.add(name)
            fields.append(replace(old, name=name))
            headers[name] = own.headers[old.name]
        renamed.append(Fields(tuple(fields), headers, own.doubtful))
    return renamed


def _unused(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _sample(built: Sequence[Part], answers: Answers) -> Sample:
    if answers.batched:
        return "row"
    return "entry" if any("*" in field.key and field.is_array for part in built for field in part.fields) else "file"


def _with_followers(schema: Schema, divided: Sequence[Series]) -> Schema:
    """A mask or a signal in files of its own has the lengths of the main field, as one in the same file has."""
    chiefs = {at: part.fields[0] for at, part in enumerate(schema.parts) if part.joined and part.fields}
    main = next((at for at, chief in chiefs.items() if chief.name == schema.main), None)
    followers = []
    for at, chief in chiefs.items() if main is not None else ():
        pairs = partner_shapes([divided[at], divided[main]]) if at != main and chief.key == BARE else []
        holds_lengths = chief.name == "len"  # torchaudio's len_S_RANK_COUNT.pt has a float for each utterance.
        if pairs and (holds_lengths or all(follows(*pair) for pair in pairs)):
            followers.append(chief.name)

    def freed(follower: Field) -> Field:
        rank = len(follower.shape or ())
        return replace(follower, shape=(ANY,) * rank, channels=None, flat=rank == 1)

    return edits.with_fields(schema, followers, freed)


def _with_stored_labels(schema: Schema, description: Description) -> Schema:
    """An integer called `labels` for each picture of a batch, or a part of that name with one for each sample."""
    if schema.main is None or schema.labels.source != "none":
        return schema
    pictures = description.headers[schema.main]
    for part in schema.parts:
        for own in part.fields:
            seen = description.headers[own.name]
            is_label = own.name.rpartition("_")[2] in _LABEL_KEYS and own.is_array and not own.raw
            if not (is_label and part.joined) or is_float(own.dtypes[0]):
                continue
            if own.key == BARE and all(set(header.shape) <= {1} for header in seen):
                description.notes.append(f"The labels are those in {own.name!r}. --labels chooses others, or none.")
                return replace(schema, labels=Labels("field", own.name))
            rows = {header.shape[:1] for header in pictures if len(header.shape) == 4}
            if rows - {(1,)} and {header.shape for header in seen} == rows:
                description.notes.append(
                    f"Each row is taken for a sample, as with --batched --labels {own.name}. "
                    "For a sample of each file, give --labels none."
                )
                return replace(schema, sample="row", labels=Labels("field", own.name))
    return schema


def _doubt(ambiguity: Ambiguity) -> Doubt:
    examples = listed([file.path for file in ambiguity.examples])
    changes: tuple[Result, ...] = ("figures", "samples") if ambiguity.is_sound else ("verdict", "figures", "samples")
    if ambiguity.why == "lone":
        lone = ambiguity.examples[1].path
        question = (
            f"{lone!r} has the shape of a sample, but is not named like {ambiguity.examples[0].path!r} and the "
            f"others. If it is no sample, give --exclude {lone!r}. If it is one, give --layout tensors."
        )
    elif ambiguity.why == "large":
        large = ambiguity.examples[1].path
        question = (
            f"{large!r} is larger than all the other files together, and unlike them. If it is no data, give "
            f"--exclude {large!r}. If it is the data, give it as the input."
        )
    elif ambiguity.why == "unlike":
        question = (
            f"Files such as {examples} hold unlike arrays, and do not pair up. If they are different kinds of data, "
            "give --layout fields. If they should all be alike, give --layout tensors to have the odd ones named."
        )
    else:
        question = (
            f"Files such as {examples} pair up by name. If those of one name are the fields of one sample, give "
            "--layout fields. If each file is a sample, give --layout classes to label it by its folder, or "
            "--layout tensors for no labels."
        )
    return Doubt(question, changes)


def _entries_doubt(path: str, key: str) -> Doubt:
    question = (
        f"The entries {key!r} of {path!r} are alike. If each is a sample, give --key {key!r}. "
        "If they are the fields of one sample, name them with --key."
    )
    return Doubt(question, ("samples",))
