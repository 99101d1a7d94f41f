"""Puts a schema together from the parts, their fields and their folders."""

import itertools
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field, replace

from tensormill.dataset import edits, templates
from tensormill.dataset.describe import classes, doubts, parts, paths
from tensormill.dataset.describe.doubts import Doubt
from tensormill.dataset.describe.fields import UNNAMED, Fields, fields_of, follows, is_float, main_field
from tensormill.dataset.describe.series import Series, partner_shapes
from tensormill.dataset.describe.survey import Listed, ReadHeaders, survey
from tensormill.dataset.schema import ANY, Field, Labels, Part, Sample, Schema
from tensormill.dataset.signature import Header, Signature
from tensormill.errors import BadFileError
from tensormill.formats import webdataset
from tensormill.formats.container import BARE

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
    if answers.are_classes:
        files = classes.without_splits_that_are_classes(files)
    division = parts.divide(files, apart=_APART.get(answers.layout), has_keys=bool(answers.keys))
    divided = _across_folders(division.parts) if answers.are_classes else division.parts
    description = Description(Schema(()))
    if answers.layout == "auto" and not answers.are_classes:
        description.doubts += division.doubts

    marks = paths.distinctive_marks([series.files for series in divided])
    names = paths.names_of([series.files for series in divided], marks)
    contents = _with_unique_names(_fields_of_each(divided, names, answers), names)
    for content in contents:
        description.headers |= content.headers
    main = main_field((field for content in contents for field in content.fields), description.headers)
    joined = _joined_parts(divided, contents, main)
    in_classes = _parts_in_classes(divided, contents, joined, answers, description)

    built: list[Part] = []
    for at, (series, content) in enumerate(zip(divided, contents, strict=True)):
        fields = content.fields
        if at in in_classes and not answers.batched and (series.files[0].split or answers.layout == "classes"):
            fields = (classes.with_one_shape(fields[0], content.headers[fields[0].name]), *fields[1:])
        name = _unused(names[at] or (fields[0].name if fields else "metadata"), description.examples)
        files_of_part = paths.templates_of(series.files, marks[at], has_classes=at in in_classes)
        may_be_bare = sum(field.is_array and not field.optional for field in fields) == 1 and fields[0].key != BARE
        built.append(Part(name, files_of_part, fields, joined=at in joined, may_be_bare=may_be_bare))
        description.examples[name] = next(iter(series.chiefs), series.files[0]).path
        if content.doubtful and not answers.batched:
            description.doubts.append(doubts.alike_entries(description.examples[name], content.doubtful))
        if description.examples[name].lower().endswith(webdataset.EXTENSIONS) and not answers.keys:
            numeric = [own for own in fields if own.is_array]
            if numeric and not any(header.shape for own in numeric for header in content.headers[own.name]):
                description.doubts.append(doubts.raw_shard(description.examples[name], numeric[0].name))

    schema = Schema(
        tuple(built),
        sample=_sample(built, answers),
        main=main,
        labels=Labels("folders") if in_classes else Labels(),
        splits=tuple(answers.splits),
        ignore=tuple(templates.escape(file.path) for file in division.lone),
    )
    schema = _with_followers(schema, divided)
    description.schema = _with_stored_labels(schema, description) if answers.labels is None else schema
    return description


def _joined_parts(divided: Sequence[Series], contents: Sequence[Fields], main: str | None) -> set[int]:
    """The positions of the parts that make up a sample. Of several groups that pair up, it is the main field's."""
    data = [at for at, content in enumerate(contents) if content.fields]
    if len(data) == 1:
        return set(data)
    groups = [{data[at] for at in group} for group in paths.paired_groups([divided[at].ids for at in data])]
    with_main = [group for group in groups if any(main in contents[at].headers for at in group)]
    return max(with_main or groups, key=lambda group: sum(len(divided[at]) for at in group), default=set())


def _parts_in_classes(
    divided: Sequence[Series], contents: Sequence[Fields], joined: set[int], answers: Answers, description: Description
) -> list[int]:
    """Without the user's word, only the largest part may lie in class folders, and only if it has no partner."""
    data = [at for at, content in enumerate(contents) if content.fields]
    if answers.are_classes:
        return data
    if not data or len(joined) > 1 or answers.layout != "auto" or answers.labels:
        return []
    largest = max(data, key=lambda at: len(divided[at]))
    files, fields = divided[largest].files, contents[largest].fields
    reason = classes.why_no_classes(files, fields)
    if reason:
        description.notes.append(f"The subfolders are no classes: {reason}. If they are, give --layout classes.")
    if reason is not None:
        return []
    description.doubts = description.doubts or classes.doubts_of(files, fields)
    description.notes.append("The subfolders are taken for classes. If they are none, give --layout tensors.")
    return [largest]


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
    chiefs = {at: part.fields[0] for at, part in enumerate(schema.parts) if part.fields}
    followers = []
    main = [at for at, chief in chiefs.items() if chief.name == schema.main]
    for at, chief in chiefs.items():
        holds_lengths = divided[at].files[0].words[:1] == ["len"]  # torchaudio has a float for each utterance.
        for leader in chiefs if holds_lengths else main:
            pairs = partner_shapes([divided[at], divided[leader]]) if at != leader and chief.key == BARE else []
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
