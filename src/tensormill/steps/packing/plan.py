"""Chooses the split, puts its files in order, and cuts them into units. Each unit becomes one shard."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from tensormill import storage
from tensormill.dataset import labels, names
from tensormill.dataset.dataset import Dataset
from tensormill.dataset.describe import packing
from tensormill.dataset.labels import Labelling
from tensormill.dataset.layouts import packed
from tensormill.dataset.reader import Opened, Reader
from tensormill.engine.draft import Draft
from tensormill.engine.place import Place
from tensormill.engine.units import UnitList, runs
from tensormill.errors import BadFileError, DataError, UsageError, counted, raise_all
from tensormill.formats.container import listed
from tensormill.formats.manifest import CHECKSUMS
from tensormill.steps.packing import fields
from tensormill.steps.packing.fields import Packable
from tensormill.steps.packing.model import PackPlan, PackUnit
from tensormill.steps.packing.settings import TRAIN, PackSettings
from tensormill.storage import Entry
from tensormill.writers.output import Output

Files = tuple[Entry, ...]

_MOST_ROWS = 500_000
"""In a unit of a file that can be cut, since tiny rows cost time by their number and not by their bytes."""
_TRIED = 32
_REFUSED_LAYOUTS = {
    "fairseq": "it holds fairseq's splits, each of which is one large array already.",
    "coil": "it holds a COIL encoding, which `tensormill shard` is for.",
    "index": "it holds an index, whose shards are large arrays already.",
    "packed": "it is a pack already.",
}


def draft(settings: PackSettings) -> list[Draft[PackSettings, PackPlan, PackUnit]]:
    dataset = _dataset(settings)
    schema, splits = dataset.schema, _splits(dataset, settings)
    folder = _folder(dataset, splits)
    problems = [*dataset.listing.omitted.blocked, *dataset.unplaced]
    raise_all([error for error in problems if storage.is_within(error.file, folder)], "--exclude leaves files out.")
    chosen, chose_fields = fields.choose(dataset)
    read = {schema.labels.where: ""} | chosen if schema.labels.source == "field" else chosen
    reader = dataset.reader(read)
    items, labelling = _labelled_items(dataset, read, splits)
    first_arrays, file_size, rows = _first_sample(reader, items, list(chosen))
    columns = fields.columns(dataset, chosen)
    usual = {columns[name]: fields.as_packed(own, by_rows=schema.sample == "row") for name, own in first_arrays.items()}
    plan = PackPlan(
        schema=schema,
        reader=reader,
        folder=folder,
        splits=splits,
        has_other_splits=_has_others(dataset, splits),
        columns=columns,
        output=Output(classes=labelling.classes, fields=usual, label_origin=labels.origin(schema.labels)),
        left_out=[field.name for field in schema.fields if field.name not in read],
        chose_fields=chose_fields,
        remarks=_remarks(dataset, splits),
        warnings=[*dataset.listing.omitted.warnings(), *labelling.warnings, *_warnings(dataset, read)],
    )
    place = Place(settings.out)
    notes = dataset.listing.omitted.notes() + _what_is_replaced(place, settings, plan)
    units = UnitList(PackUnit)
    units.extend(_units(plan, items, labelling, min(settings.unit_size, _bytes_of_most_rows(file_size, rows))))
    outputs = [*map(packed.shard_name, range(len(units))), packed.NAMES, CHECKSUMS]
    if plan.has_labels:
        outputs.append(packed.TARGETS)
    if not settings.no_report:
        outputs.append("report.html")
    return [Draft(place, units, outputs, plan, notes=notes)]


def _dataset(settings: PackSettings) -> Dataset:
    dataset = Dataset([settings.input], settings.options(), settings.out)
    if dataset.schema.layout in _REFUSED_LAYOUTS:
        raise DataError(f"{settings.input}: {_REFUSED_LAYOUTS[dataset.schema.layout]}")
    dataset.require_fields()
    dataset.settle("samples")
    if dataset.schema.labels.source == "folders" and not dataset.classes:
        raise UsageError(f"{settings.input}: --labels folders needs a subfolder for each class, but there are none.")
    return dataset


def _splits(dataset: Dataset, settings: PackSettings) -> list[str] | None:
    """Data that is held out is packed only if it is asked for. A lone file such as `test.npy` is."""
    splits = dataset.chosen_splits(training=True)
    if splits is None and settings.split == TRAIN:
        named = list(filter(None, dataset.splits))
        if len(named) > 1 or (named and _folder(dataset, named) == f"{settings.input}/{named[0]}"):
            raise DataError(
                f"{settings.input}: it has no split {TRAIN!r}. Its splits: {listed(named)}. "
                "Choose one with --split, or pack them all as one with --split ''."
            )
    return splits


def _has_others(dataset: Dataset, splits: list[str] | None) -> bool:
    return splits is not None and set(splits) != set(dataset.splits)


def _folder(dataset: Dataset, splits: Sequence[str] | None) -> str:
    """The split's own folder, if it has one."""
    root = dataset.roots[0]
    own = f"{root}/{splits[0]}/" if splits and len(splits) == 1 else None
    if own and any(entry.uri.startswith(own) for entry in dataset.listing.files):
        return own[:-1]
    return labels.folder_of(root)


def _labelled_items(dataset: Dataset, read: Collection[str], splits: list[str] | None) -> tuple[list[Files], Labelling]:
    """Class folders are in torchvision's order: by class, then by folder, then by name."""
    problems: list[BadFileError] = []
    has_classes = any("{class}" in template for part in dataset.schema.parts for template in part.files)
    groups: dict[tuple[str, str], list[Files]] = defaultdict(list)
    for files, place in dataset.items(read, splits, problems):
        groups[(place.split, place.class_name) if has_classes else ("", "")].append(files)
    raise_all(problems)
    items: list[Files] = []
    class_names: list[str] = []
    for (_, class_name), members in sorted(groups.items()):
        items += sorted(members, key=lambda files: files[0].uri.rpartition("/")) if has_classes else members
        class_names += [class_name] * len(members)
    if not items:
        raise DataError(f"{dataset.roots[0]}: no file of {listed(splits or [])} holds {listed(list(read))}.")
    source = dataset.schema.labels.source
    if source == "none":
        return items, Labelling()
    if source == "folders":
        if "" in class_names:
            loose = items[class_names.index("")][0].uri
            raise DataError(f"{loose}: it is in no class folder. To pack it without a label, give --labels none.")
        return items, Labelling(class_names, classes=dataset.classes)
    uris = [files[0].uri for files in items]
    return items, labels.of_files(dataset, uris, has_other_splits=_has_others(dataset, splits))


def _open(reader: Reader, files: Files) -> list[Opened]:
    return [reader.open(entry, storage.at(entry.uri).open(entry)) for entry in files]


def _first_sample(reader: Reader, items: Sequence[Files], chosen: list[str]) -> tuple[dict[str, Packable], int, int]:
    """Its arrays, and where samples are rows, the bytes and the rows of its files. A worker names the bad files."""
    problems: list[BadFileError] = []
    for files in items:
        try:
            opened = _open(reader, files)
            for sample in reader.samples(opened):
                arrays = fields.arrays_of(sample, opened, chosen)
                rows = fields.row_count(arrays, chosen) if reader.schema.sample == "row" else None
                if rows != 0:
                    return dict(zip(chosen, arrays, strict=True)), sum(entry.size for entry in files), rows or 0
        except BadFileError as error:
            problems.append(error)
            if len(problems) == _TRIED:
                break
    raise_all(problems)
    raise DataError(f"{reader.roots[0]}: its files hold no samples.")


def _bytes_of_most_rows(file_size: int, rows: int) -> int:
    return max(1, file_size * _MOST_ROWS // rows) if rows else 1 << 62


def _remarks(dataset: Dataset, splits: Sequence[str] | None) -> list[str]:
    schema = dataset.schema
    remarks = [*dataset.remarks(splits), *dataset.description.notes]
    if schema.sample == "entry" and not dataset.options.schema:
        remarks.append(
            "A file may hold several samples, each under a name of its own. "
            "To make each file one sample, give its arrays' exact names with --key."
        )
    if schema.sample == "file" and packing.holds_tables(dataset):
        remarks.append("Each file is one sample, with all of its rows. --batched makes each row a sample.")
    return remarks


def _warnings(dataset: Dataset, read: Collection[str]) -> Iterator[str]:
    if packing.looks_batched(dataset):
        yield "Each file is packed as one sample. If its first axis counts samples, add --batched."
    others = [part for part in dataset.schema.parts if not any(field.name in read for field in part.fields)]
    if others:
        examples = listed([dataset.description.examples.get(part.name, part.name) for part in others])
        yield f"Not packed: {counted(len(others), 'other kind')} of file, such as {examples}. --key chooses the fields."


def _what_is_replaced(place: Place, settings: PackSettings, plan: PackPlan) -> list[str]:
    """Refuses to replace another split, and warns of other data. A dataset may move or grow without a word."""
    earlier = place.manifest() if place.is_finished(packed.STEP_NAME) else None
    if earlier is None:
        return []
    options, folder = earlier["settings"], plan.folder
    before = earlier.document.get("source") or f"{options['input']}/{options['split']}"
    old, new = storage.basename(before), storage.basename(folder)
    is_a_subfolder = storage.parent(before) == options["input"] or storage.parent(folder) == settings.input
    splits_before = earlier.document.get("splits")
    if splits_before and plan.splits and splits_before != plan.splits and old == new:
        before, folder, new = f"{listed(splits_before)} in {before}", listed(plan.splits), plan.splits[0]
    if old != new and (is_a_subfolder or names.is_split(old) or names.is_split(new)):
        raise UsageError(
            f"{place.folder}: it holds the pack of {before}, which packing {folder} would replace. "
            f"Give each split its own folder, such as --out {place.folder}-{new}, or remove this one first."
        )
    is_another_file = before == folder and options["input"] != settings.input and not is_a_subfolder
    if old == new and options.get("pattern") == settings.pattern and not is_another_file:
        return []
    pattern = f" with --pattern {options['pattern']!r}" if options.get("pattern") else ""
    return [f"This replaces the pack of {options['input']}{pattern} that was in {place.folder}."]


def _units(plan: PackPlan, items: list[Files], labelling: Labelling, unit_size: int) -> Iterator[PackUnit]:
    start = 0
    as_one = (files[0]._replace(size=sum(own.size for own in files)) if files[1:] else files[0] for files in items)
    for run in runs(as_one, unit_size):
        stop = start + len(run)
        own = items[start:stop]
        if labelling.files:
            own = [(*files, label) for files, label in zip(own, labelling.files[start:stop], strict=True)]
        for rows in _ranges(plan, items[start], math.ceil(run[0].size / unit_size)):
            yield PackUnit(own, list(labelling.values[start:stop]), rows)
        start = stop


def _ranges(plan: PackPlan, files: Files, pieces: int) -> list[tuple[int, int] | None]:
    """A file of many rows is cut if it is larger than a unit, and can be read in parts."""
    if plan.schema.sample != "row" or pieces < 2:
        return [None]
    chosen = list(plan.columns)
    try:
        opened = _open(plan.reader, files)
        samples = plan.reader.samples(opened)
        counts = [fields.row_count(fields.arrays_of(sample, opened, chosen), chosen) for sample in samples]
    except BadFileError:
        return [None]  # Its worker reports it, with the other bad files.
    if len(counts) != 1 or counts[0] < 2 or not all(own.file.splittable for own in opened):
        return [None]
    pieces = min(counts[0], pieces)
    return [(counts[0] * piece // pieces, counts[0] * (piece + 1) // pieces) for piece in range(pieces)]
