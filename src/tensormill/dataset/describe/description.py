"""Puts a schema together from the parts, their fields and their folders, and words the doubts that remain."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from tensormill.dataset import edits, templates
from tensormill.dataset.describe import classes, parts, paths
from tensormill.dataset.describe.fields import UNNAMED, Fields, fields_of, follows, is_float, main_field
from tensormill.dataset.describe.parts import Ambiguity, Files
from tensormill.dataset.describe.survey import Listed, ReadHeaders, survey
from tensormill.dataset.schema import ANY, Field, Labels, Part, Sample, Schema
from tensormill.dataset.signature import Header
from tensormill.errors import BadFileError
from tensormill.formats.container import BARE, listed
from tensormill.formats.opening import OFTEN_METADATA

Result = Literal["verdict", "figures", "samples"]
"""What a doubt may change: whether the files are valid, their statistics, or the samples and labels of a pack."""

_LABEL_KEYS = ("label", "labels")


@dataclass(frozen=True)
class Answers:
    """What the user has said, as far as it bears on the guessing."""

    layout: str = "auto"
    """`fields` takes series of files that are in doubt for separate parts, and `tensors` and `classes` for one."""
    splits: Sequence[str] = ()
    """Folders that are splits, though their names do not say so."""
    keys: Sequence[str] = ()
    batched: bool = False
    labels: str | None = None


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


def describe(listing: Iterable[Listed], count: int, read_headers: ReadHeaders, answers: Answers) -> Description:
    """`listing` has the `count` files in order. The same files and answers always give the same schema."""
    files = survey(listing, count, read_headers, answers.splits)
    division = parts.divide(files, apart=answers.layout == "fields", has_keys=bool(answers.keys))
    if answers.layout == "classes" or answers.labels == "folders":
        division.parts = _across_folders(division.parts)
    description = Description(Schema(()))
    if answers.layout == "auto" and answers.labels != "folders":
        description.doubts += map(_doubt, division.ambiguities)
    marks = paths.distinctive_marks(division.parts) if len(division.parts) > 1 else [set()]
    names = [paths.name_of(members, own) for members, own in zip(division.parts, marks, strict=True)]
    found = _fields_of_each(division.parts, names, answers)
    data = [at for at, fields in enumerate(found) if fields.fields]
    has_classes = _has_classes([division.parts[at] for at in data], [found[at] for at in data], answers, description)
    paired = paths.paired([paths.ids(division.parts[at]) for at in data])
    built: list[Part] = []
    for at, members in enumerate(division.parts):
        fields = _with_unique_names(found[at], names[at], description.headers)
        is_strict = has_classes and not answers.batched and (bool(members[0].split) or answers.layout == "classes")
        if is_strict and fields and (shape := classes.one_shape(members, fields[0])):
            channels = 0 if fields[0].channels is None and len(shape) == 3 else fields[0].channels
            fields = (replace(fields[0], shape=shape, channels=channels), *fields[1:])
        name = _unused(names[at] or (fields[0].name if fields else "metadata"), description.examples)
        description.examples[name] = next((file for file in members if file.signature), members[0]).path
        files_of_part = paths.templates_of(members, marks[at], has_classes=has_classes)
        is_joined = at in data and (data.index(at) in paired or len(data) == 1)
        may_be_bare = sum(field.is_array and not field.optional for field in fields) == 1 and fields[0].key != BARE
        built.append(Part(name, files_of_part, fields, is_joined, may_be_bare=may_be_bare))
        if found[at].doubtful and not answers.batched:
            description.doubts.append(_entries_doubt(members[0].path, found[at].doubtful or ""))
    schema = Schema(
        tuple(built),
        sample=_sample(built, answers),
        main=main_field((field for part in built for field in part.fields), description.headers),
        labels=Labels("folders") if has_classes else Labels(),
        splits=tuple(answers.splits),
        ignore=tuple(templates.escape(file.path) for file in division.lone),
    )
    schema = _with_followers(schema, division.parts)
    description.schema = _with_stored_labels(schema, description) if answers.labels is None else schema
    return description


def _across_folders(divided: Sequence[Files]) -> list[Files]:
    """Classes hold the same, so parts that have folders to themselves are one."""
    folders = [set(classes.by_class(members)) for members in divided]
    are_apart = sum(map(len, folders)) == len(set().union(*folders))
    return [[file for members in divided for file in members]] if are_apart else list(divided)


def _fields_of_each(divided: Sequence[Files], names: Sequence[str], answers: Answers) -> list[Fields]:
    """Beside arrays, tables and pickles that hold no matrix are metadata, and have no fields."""
    keys = {key.removeprefix("/") for key in answers.keys}
    assume_samples = any(key.endswith("*") for key in keys) and not answers.batched
    found = []
    for members, name in zip(divided, names, strict=True):
        signatures = [file.signature for file in members if file.signature is not None]
        exact = {header.name for header in signatures[0]} if answers.batched and len(signatures) == 1 else keys
        if len({header.shape[:1] for signature in signatures for header in signature if header.shape}) > 1:
            exact = keys  # Columns would all have as many rows.
        found.append(
            fields_of(signatures, name or UNNAMED, exact, batched=answers.batched, assume_samples=assume_samples)
        )
    is_metadata = [
        all(file.extension.lower() in OFTEN_METADATA for file in members)
        and not any(len(field.shape or ()) > 1 or field.raw or field.key in keys | {BARE} for field in fields.fields)
        for members, fields in zip(divided, found, strict=True)
    ]
    if all(is_metadata):
        return found
    return [Fields((), {}, None) if flag else fields for flag, fields in zip(is_metadata, found, strict=True)]


def _has_classes(divided: Sequence[Files], found: Sequence[Fields], answers: Answers, description: Description) -> bool:
    if answers.layout == "classes" or answers.labels == "folders":
        return True
    if answers.layout != "auto" or answers.labels or len(divided) != 1:
        return False
    reason = classes.why_no_classes(divided[0], found[0].fields)
    if reason:
        description.notes.append(
            f"The subfolders are not taken for classes: {reason}. If they are, give --layout classes."
        )
    if reason is not None:
        return False
    if classes.are_twins(divided[0], found[0].fields) and not description.doubts:
        twins = Ambiguity(list(classes.by_class(divided[0]).values()), "paired")
        description.doubts.append(replace(_doubt(twins), changes=("samples",)))
    description.notes.append("The subfolders are taken for classes. If they are none, give --layout tensors.")
    return True


def _with_unique_names(found: Fields, part: str, headers: dict[str, list[Header]]) -> tuple[Field, ...]:
    """Adds what was seen of each field to `headers`. A name that another part has taken gets this part's before it."""
    fields = []
    for own in found.fields:
        name = _unused(f"{part}/{own.name}" if own.name in headers and part else own.name, headers)
        headers[name] = found.headers[own.name]
        fields.append(replace(own, name=name))
    if part == "len" and fields:  # torchaudio's len_S_RANK_COUNT.pt has a float for each utterance.
        fields[0] = replace(fields[0], shape=(ANY,), channels=None, flat=True)
    return tuple(fields)


def _unused(name: str, taken: Iterable[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _sample(built: Sequence[Part], answers: Answers) -> Sample:
    if answers.batched:
        return "row"
    return "entry" if any("*" in field.key and field.is_array for part in built for field in part.fields) else "file"


def _with_followers(schema: Schema, divided: Sequence[Files]) -> Schema:
    """A mask or a signal in files of its own has the lengths of the main field, as one in the same file has."""
    chiefs = {at: part.fields[0] for at, part in enumerate(schema.parts) if part.joined and part.fields}
    main = next((at for at, chief in chiefs.items() if chief.name == schema.main), None)
    followers = []
    for at, chief in chiefs.items() if main is not None else ():
        pairs = parts.partner_shapes([divided[at], divided[main]]) if at != main and chief.key == BARE else []
        followers += [chief.name] if pairs and all(follows(*pair) for pair in pairs) else []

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
    examples = listed([members[0].path for members in ambiguity.series])
    changes: tuple[Result, ...] = ("figures", "samples") if ambiguity.is_sound else ("verdict", "figures", "samples")
    if ambiguity.why == "lone":
        lone = ambiguity.series[1][0].path
        question = (
            f"{lone!r} has the shape of a sample, but is not named like {ambiguity.series[0][0].path!r} and the "
            f"others. If it is no sample, give --exclude {lone!r}. If it is one, give --layout tensors."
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
