"""Chooses the split, puts its files in order, and cuts them into units. Each unit becomes one shard."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial

from tensormill import storage
from tensormill.dataset import labels, listing, names
from tensormill.dataset.dataset import Dataset
from tensormill.dataset.describe import packing
from tensormill.dataset.label_tables import Label
from tensormill.dataset.labels import Labelling
from tensormill.dataset.layouts import packed
from tensormill.dataset.reader import Opened, Reader
from tensormill.engine.draft import Draft
from tensormill.engine.place import Place
from tensormill.engine.units import UnitList, runs
from tensormill.errors import BadFileError, DataError, UsageError, counted, raise_all
from tensormill.formats import webdataset
from tensormill.formats.container import listed
from tensormill.formats.manifest import CHECKSUMS, Manifest
from tensormill.steps.packing import captions, fields
from tensormill.steps.packing.fields import Packable
from tensormill.steps.packing.model import PackPlan, PackUnit
from tensormill.steps.packing.settings import NONE, TRAIN, PackSettings
from tensormill.storage import Entry
from tensormill.writers import growth
from tensormill.writers.output import Output

Files = tuple[Entry, ...]

_MOST_ROWS = 500_000
"""In a unit of a file that can be cut, since tiny rows cost time by their number and not by their bytes."""
_TRIED = 32
_REFUSED_LAYOUTS = {
    "fairseq": "it holds fairseq's splits, each of which is one large array already.",
    "coil": "it holds a COIL encoding, which `tensormill shard` is for.",
    "index": "it holds an index, whose shards are large arrays already.",
}


def draft(settings: PackSettings) -> list[Draft[PackSettings, PackPlan, PackUnit]]:
    dataset, texts = _dataset(settings)
    schema, splits = dataset.schema, _splits(dataset, settings)
    folder = _folder(dataset, splits)
    problems = [*dataset.listing.omitted.blocked, *dataset.unplaced]
    raise_all([error for error in problems if storage.is_within(error.file, folder)], "--exclude leaves files out.")
    choice = fields.choose(dataset)
    read = {schema.labels.where: ""} | choice.chosen if schema.labels.source == "field" else choice.chosen
    reader = dataset.reader(read, splits=splits)
    items, labelling = _labelled_items(dataset, read, splits)
    beside = _captions(dataset, items, labelling, texts)
    is_wanted = not choice.is_picked or any(fnmatchcase(captions.FIELD, key) for key in settings.key)
    if captions.FIELD in settings.key and captions.FIELD not in dataset.keys and not beside:
        raise UsageError(f"--key {captions.FIELD!r} matches no field, and no sample has a .txt file beside it.")
    left_out = [field.name for field in schema.fields if field.name not in read]
    if beside and (not is_wanted or captions.FIELD in read):
        left_out, beside = [*left_out, f"*{captions.ENDING}" if is_wanted else captions.FIELD], []
    first_arrays, file_size, rows = _first_sample(reader, items, choice.required)
    columns = fields.columns(dataset, choice)
    usual = {columns[name]: fields.as_packed(own, by_rows=schema.sample == "row") for name, own in first_arrays.items()}
    extras = [name for name in choice.chosen if name not in columns]
    channels = fields.channels(schema, dict(zip(extras, extras, strict=True)) | columns)
    origin = _labelled_pack(dataset, items, settings)
    classes = origin.classes if origin and origin.named_classes else labelling.classes
    plan = PackPlan(
        schema=schema,
        reader=reader,
        folder=folder,
        splits=splits,
        has_other_splits=_has_others(dataset, splits),
        columns=columns,
        extras=extras,
        floats=_floats(reader, items, [name for name in extras if not schema.field(name).is_array]),
        takes_rare=not settings.schema and schema.layout == "files",
        keeps_labels=origin is not None,
        output=Output(classes=classes, fields=usual, label_origin=labels.origin(schema.labels), channels=channels),
        left_out=left_out,
        chose_fields=choice.is_picked,
        remarks=_remarks(dataset, splits),
        warnings=[*dataset.listing.omitted.warnings(), *labelling.warnings, *_warnings(dataset, read)],
    )
    plan = replace(plan, output=replace(plan.output, recipe=_recipe(settings, plan)))
    place = Place(settings.out)
    notes = dataset.listing.omitted.notes() + _what_is_replaced(place, settings, plan)
    if labelling.files:
        items = [(*files, label) for files, label in zip(items, labelling.files, strict=True)]
    everything = PackUnit(items, list(labelling.values), captions=beside)
    unit_size = min(settings.unit_size, _bytes_of_most_rows(file_size, rows))
    units = UnitList(PackUnit)
    units.extend(_units(plan, everything, unit_size))
    outputs = [*map(packed.shard_name, range(len(units))), packed.NAMES, CHECKSUMS]
    if plan.has_labels:
        outputs.append(packed.TARGETS)
    if not settings.no_report:
        outputs.append("report.html")
    return [Draft(place, units, outputs, plan, notes=notes, grow=partial(_new_units, plan, everything, unit_size))]


def _dataset(settings: PackSettings) -> tuple[Dataset, dict[str, Entry]]:
    """Also returns the input's text files, by URI. They are no part of a schema, so a key for them is left out."""
    options, texts = settings.options(), dict[str, Entry]()

    def walk(root: str, out: str | None) -> listing.Tree:
        tree = listing.Tree.walk(root, out)
        texts.update((entry.uri, entry) for entry in tree.entries if entry.uri.endswith(captions.ENDING))
        return tree

    others = [key for key in settings.key if key != captions.FIELD]
    if 0 < len(others) < len(settings.key) and not storage.at(settings.input).stat(settings.input):
        dataset = Dataset([settings.input], replace(options, keys=others), settings.out, walk)
        if any(field.name == captions.FIELD for field in dataset.schema.fields):
            dataset = Dataset([settings.input], options, settings.out)
    else:
        dataset = Dataset([settings.input], options, settings.out, walk)
    if dataset.schema.layout in _REFUSED_LAYOUTS:
        raise DataError(f"{settings.input}: {_REFUSED_LAYOUTS[dataset.schema.layout]}")
    if dataset.schema.layout == "packed" and storage.is_within(settings.input, settings.out):
        raise UsageError(f"{settings.input}: a pack cannot replace itself. Give another folder as --out.")
    if dataset.schema.layout == "packed" and settings.batched:
        raise UsageError(f"{settings.input}: it is a pack, whose samples stay as they are. Leave out --batched.")
    dataset.require_fields()
    dataset.settle("samples")
    if dataset.schema.labels.source == "folders" and not dataset.classes:
        raise UsageError(f"{settings.input}: --labels folders needs a subfolder for each class, but there are none.")
    return dataset, texts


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


def _labelled_pack(dataset: Dataset, items: Sequence[Files], settings: PackSettings) -> packed.Pack | None:
    """The input, if it is a pack whose labels are kept."""
    if dataset.schema.layout != "packed" or dataset.schema.labels.source != "none" or settings.labels == NONE:
        return None
    pack = packed.Pack.require(storage.parent(items[0][0].uri))
    return pack if pack.has_labels else None


def _captions(
    dataset: Dataset, items: Sequence[Files], labelling: Labelling, texts: dict[str, Entry]
) -> list[Entry | None]:
    """One for each item, or none at all. Only a file that is one sample, in one size or several, has a caption."""
    schema, options = dataset.schema, dataset.options
    has_ids = any("*" in field.key.split("/") or "*/" in field.key for field in schema.fields)
    if not texts or schema.layout != "files" or schema.sample not in ("file", "entry") or has_ids:
        return []
    for entry in labelling.files:
        texts.pop(entry.uri, None)
    each = (captions.beside([files[at].uri for files in items], texts) for at in range(min(map(len, items))))
    found = [next(filter(None, own), None) for own in zip(*each, strict=True)]
    leaves_out = partial(dataset.listing.omitted.exclude, base=dataset.roots[0], globs=options.exclude)
    found = [None if entry and options.exclude and leaves_out(entry.uri) else entry for entry in found]
    return found if any(found) else []


def _floats(reader: Reader, items: Sequence[Files], names: Collection[str]) -> list[str]:
    """Those of these fields that are a Python float in one of a few files."""
    floats: set[str] = set()
    unsettled, step = set(names), max(1, len(items) // _TRIED)
    for files in items[::step] if reader.schema.sample != "row" else ():
        if not unsettled:
            break
        with suppress(BadFileError):
            arrays = [own for opened in _open(reader, files) for own in opened.arrays if own.field.name in unsettled]
            floats.update(own.field.name for own in arrays if isinstance(own.array, float))
            unsettled -= {own.field.name for own in arrays if not isinstance(own.array, int)}
    return sorted(floats)


def _recipe(settings: PackSettings, plan: PackPlan) -> str:
    """An inferred schema changes as files are added, so only what it says of the main field counts."""
    if plan.schema.layout == "packed":
        return ""
    schema = plan.schema
    options = settings.model_dump(include={"split", "key", "labels", "batched", "shape", "unit_size", "layout"})
    field = schema.main if schema.main in plan.columns else min(plan.columns)
    main = plan.output.fields[plan.columns[field]]
    form = plan.columns[field], schema.field(field).key, main.dtype, len(main.shape)
    meaning = schema if settings.schema else (schema.sample, schema.labels, plan.chose_fields)
    return hashlib.sha256(ascii((options, form, plan.floats, meaning)).encode()).hexdigest()[:24]


def _new_units(plan: PackPlan, everything: PackUnit, unit_size: int, earlier: Manifest) -> Iterator[PackUnit] | None:
    """Those of the items that the earlier pack lacks, or None if more has changed than that."""
    classes, known = plan.output.classes, {*plan.columns.values(), *plan.extras, captions.FIELD}
    if any(name not in known and not own.get("optional") for name, own in earlier.document.get("fields", {}).items()):
        return None
    if classes and not (earlier.document.get("named_classes") and set(earlier["classes"]) <= set(classes)):
        return None
    labels: Sequence[Label | None] = everything.labels or [None for _ in everything.items]

    def items() -> Iterator[tuple[str, str, growth.Stamp]]:
        for position, label in enumerate(labels):
            files = everything.files_of(position)
            yield "", plan.item_name(files), plan.stamp(files, label)

    is_new = growth.new_inputs(earlier, plan.output, items)
    if is_new is None:
        return None
    return _units(plan, _some(everything, [position for position, new in enumerate(is_new) if new]), unit_size)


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
                if rows != len(sample.excluded_rows):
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
    is_shard = all(entry.uri.endswith(webdataset.EXTENSIONS) for entry in dataset.listing.files[:1])
    if schema.sample == "entry" and not dataset.options.schema and not is_shard:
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


def _units(plan: PackPlan, everything: PackUnit, unit_size: int) -> Iterator[PackUnit]:
    start, items = 0, everything.items
    data = (files[:-1] for files in items) if plan.schema.labels.source == "files" else items
    as_one = (files[0]._replace(size=sum(own.size for own in files)) if files[1:] else files[0] for files in data)
    for run in runs(as_one, unit_size):
        unit = _some(everything, range(start, start + len(run)))
        files = items[start][:-1] if plan.schema.labels.source == "files" else items[start]
        for rows in _ranges(plan, files, math.ceil(run[0].size / unit_size)):
            yield replace(unit, rows=rows)
        start += len(run)


def _some(unit: PackUnit, positions: Sequence[int]) -> PackUnit:
    return PackUnit(
        items=[unit.items[at] for at in positions],
        labels=[unit.labels[at] for at in positions] if unit.labels else [],
        captions=[unit.captions[at] for at in positions] if unit.captions else [],
    )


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
