"""Works out what a folder's samples are: their files, their fields and their labels."""

from collections.abc import Sequence
from dataclasses import dataclass

from tensormill import storage
from tensormill.dataset import classes, fields
from tensormill.dataset.layouts import packed
from tensormill.errors import UsageError
from tensormill.steps.packing import joining, labels, parts, picking, surveyed
from tensormill.steps.packing.joining import Joined
from tensormill.steps.packing.labels import Labels
from tensormill.steps.packing.model import Label, LabelField, PackPlan
from tensormill.steps.packing.parts import Part
from tensormill.steps.packing.picking import Choice
from tensormill.steps.packing.settings import FOLDERS, NONE, PackSettings
from tensormill.steps.packing.source import Source, find
from tensormill.storage import Entry


@dataclass
class Contents:
    plan: PackPlan
    main: Part
    companions: list[Sequence[Entry | None]]
    """For each further kind of file in a sample, and then for a folder of labels, an item for each main file."""
    labels: Sequence[Label | None] | None
    """For each main file, if they are known without opening it."""
    notes: list[str]


def examine(settings: PackSettings) -> Contents:
    source = find(settings)
    kinds = parts.sort(source, settings)
    label_key, label_uri = _given_labels(settings, source, kinds)
    if label_uri and _set_aside(source, label_uri):
        kinds = parts.sort(source, settings)
    keys = fields.rejoin(settings.key, _names(kinds))
    if source.keyed:
        keys = tuple(key.removeprefix("*/") for key in keys)  # As `stats` takes the field of every sample.
        source.guesses.append(
            "The files hold many samples, each under a name of its own. "
            "To make each file one sample, give its arrays' exact names with --key."
        )
    joined = joining.join(source, kinds, keys, label_key, seeks_labels=settings.labels is None)
    main = joined.parts[0]

    choice = Choice(keys, label_key, settings.batched, settings.shape)
    if not (source.split or source.keyed or settings.batched):
        choice = _guess_batched(settings, source, main, choice)
    takes_one = source.split and not keys and (settings.labels is None or classes.KEY in surveyed.names_in(main))
    if takes_one:
        choice = choice._replace(only=picking.only_array(main))
    wanted = picking.wanted(source, joined.parts, choice)

    found, label_field = _labels(settings, source, joined, choice.label_key, label_uri)
    if found.origin and len(wanted) > 1 and packed.TARGET in (field.name for field in wanted):
        advice = f"Give --labels {packed.TARGET}, --labels none, or leave it out with --key."
        raise UsageError(f"{source.folder}: the field {packed.TARGET!r} has the name that labels get. {advice}")
    plan = PackPlan(
        folder=source.folder,
        fields=wanted,
        batched=choice.batched,
        chose_fields=bool(keys or takes_one),
        named=choice.only,
        labels_from=found.origin,
        label_field=label_field,
        classes=found.classes,
        examples=[] if source.split else main.examples,
        guesses=[*source.omitted.exclusions(), *source.guesses, *found.guesses],
        warnings=[*source.omitted.warnings(), *source.warnings, *found.warnings],
        keyed=source.keyed,
    )
    companions = [*joined.companions, found.files] if found.files else joined.companions
    return Contents(plan, main, companions, found.values, source.omitted.notes())


def _names(kinds: Sequence[Part]) -> list[str]:
    return [name for kind in kinds for name in surveyed.names_in(kind)]


def _given_labels(settings: PackSettings, source: Source, kinds: Sequence[Part]) -> tuple[str | None, str | None]:
    """The field, or else the path, that --labels names."""
    if settings.labels is None or settings.labels in (FOLDERS, NONE):
        return None, None
    key = settings.labels.removeprefix("/")
    return (key, None) if key in _names(kinds) else (None, labels.locate(settings, source, _names(kinds)))


def _set_aside(source: Source, labels_uri: str) -> bool:
    """Files of labels are no samples. Returns whether any were among them."""
    others = [entry for entry in source.files if not storage.is_within(entry.uri, labels_uri)]
    if len(others) in (0, len(source.files)):  # If it holds them all, the labels are text files among the samples.
        return False
    source.files, source.split = others, None
    return True


def _guess_batched(settings: PackSettings, source: Source, main: Part, choice: Choice) -> Choice:
    key = surveyed.row_labels(main)
    if key and settings.labels in (None, key) and key not in choice.keys:
        source.guesses.append(
            f"The files have a label in {key!r} for each row, so they are packed as with --batched --labels {key}. "
            "--labels none makes each file one sample."
        )
        return choice._replace(label_key=key, batched=True)
    if surveyed.looks_batched(main):
        source.warnings.append("Each file is packed as one sample. If its first axis counts samples, add --batched.")
    elif any(header.counts_rows for header in surveyed.main_headers(main).values()):
        source.guesses.append("Each file is one sample, with all of its rows. --batched makes each row a sample.")
    return choice


def _labels(
    settings: PackSettings, source: Source, joined: Joined, key: str | None, uri: str | None
) -> tuple[Labels, LabelField | None]:
    files = joined.parts[0].files
    if key:
        part = next(at for at, kind in enumerate(joined.parts) if key in surveyed.names_in(kind))
        return Labels(f"the field {key!r}"), LabelField(part, key)
    if uri:
        found = labels.given(uri, files, settings)
    elif joined.labels:
        found = labels.from_files(f"the kind {joined.labels.name!r}", files, joined.labels.files)
        found.guesses.append(f"The labels are those in files such as {joined.labels.files[0].uri}. {labels.OVERRIDE}")
    else:
        found = labels.by_default(settings, source, files)
    if found.origin is None and source.not_classes and len(joined.parts) == 1:
        # The folders of a split are classes as a rule, so the user may well expect labels.
        said = found.guesses if source.folder == settings.input else found.warnings
        said.append(
            f"The subfolders are not taken for classes, because {source.not_classes}. "
            "--labels gives labels, and `--labels folders` takes the subfolders after all."
        )
    return found, LabelField(len(joined.parts), None) if found.files else None
