"""A plan while it is being made, and the planners for fairseq, COIL, packs and indexes."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tensormill import storage
from tensormill.dataset import edits, listing, schema_file, signature
from tensormill.dataset.dataset import Dataset
from tensormill.dataset.edits import Options
from tensormill.dataset.inputs import Walk
from tensormill.dataset.layouts import coil, fairseq, index, packed
from tensormill.dataset.listing import Omitted
from tensormill.dataset.reader import Reader
from tensormill.dataset.schema import ANY, Field, Part, Schema, fits, shown
from tensormill.dataset.signature import Header
from tensormill.engine.units import UnitList
from tensormill.errors import BadFileError, DataError, UsageError
from tensormill.formats import dtypes
from tensormill.formats.container import BARE, listed
from tensormill.formats.manifest import NAME, Manifest
from tensormill.steps.validation.model import (
    Layout,
    Output,
    Postings,
    RowRange,
    Samples,
    Utterances,
    ValidatePlan,
    ValidateUnit,
)
from tensormill.steps.validation.problems import Problem
from tensormill.steps.validation.settings import ValidateSettings
from tensormill.storage import Entry


class Planning:
    def __init__(self, settings: ValidateSettings, layout: Layout, roots: list[str]) -> None:
        self.settings = settings
        self.plan = ValidatePlan(layout, roots, Reader(Schema(()), tuple(roots)))
        self.units = UnitList(ValidateUnit)
        self.omitted = Omitted()

    def dataset(self, walk: Walk = listing.Tree.walk) -> Dataset:
        settings = self.settings
        options = Options(
            schema=settings.schema,
            layout=settings.layout,
            pattern=settings.pattern,
            exclude=settings.exclude,
            exclude_from=settings.exclude_from,
            splits=settings.split,
            keys=settings.key,
            shape=settings.shape,
            batched=settings.batched,
        )
        dataset = Dataset(self.plan.roots, options, settings.out, walk)
        self.plan.excluded = list(dataset.left_out)
        return dataset

    def add(self, part: Samples | RowRange | Utterances | Postings | Output) -> None:
        self.units.append(ValidateUnit(part))

    def report(self, errors: Iterable[BadFileError]) -> None:
        self.plan.problems += map(Problem.of, errors)

    def finish(self) -> ValidatePlan:
        """The plan, with what was omitted among its problems, and each problem once."""
        self.report(self.omitted.blocked)
        self.plan.problems += [Problem("stray-file", *stray) for stray in self.omitted.strays]
        self.plan.problems = list(dict.fromkeys(self.plan.problems))
        return self.plan


def fill(planning: Planning) -> None:
    plan, given = planning.plan, planning.settings.schema
    {"fairseq": _speech, "coil": _coil, "packed": _packs, "index": _indexes}[plan.layout](planning)
    plan.remarks = planning.omitted.exclusions()
    schema = schema_file.read(given) if given else _inferred_schema(planning)
    plan.reader = replace(plan.reader, schema=schema)
    if planning.settings.exclude_from:
        dataset = planning.dataset()
        plan.reader = replace(plan.reader, exclusions=dataset.exclusions)
        plan.remarks += dataset.left_out.remarks()
    if given and plan.arrays:
        plan.problems += _departures(schema, plan.arrays, plan.roots[0])


def _inferred_schema(planning: Planning) -> Schema:
    """With the dtypes and the widths that the planner saw. A damaged dataset gets one that only lists those."""
    plan = planning.plan
    if plan.problems or not plan.arrays:
        fields = tuple(Field(key or "data", key, (seen.dtype,), seen.shape) for key, seen in plan.arrays.items())
        return Schema((Part(plan.layout, ("**",), fields, joined=False),))
    schema = Dataset(plan.roots, Options(layout=planning.settings.layout), planning.settings.out).schema
    headers = _by_field(schema, plan.arrays)

    def narrowed(field: Field) -> Field:
        return replace(field, dtypes=(headers[field.name].dtype,), shape=headers[field.name].shape)

    return edits.with_fields(schema, headers, narrowed)


def _by_field(schema: Schema, arrays: Mapping[str, Header]) -> dict[str, Header]:
    """An array that is alone has no name, and is the schema's first field."""
    if BARE in arrays:
        return {field.name: arrays[BARE] for field in list(schema.fields)[:1]}
    keys = {field.name: field.key or field.name for field in schema.fields}
    return {name: arrays[key] for name, key in keys.items() if key in arrays}


def _departures(schema: Schema, arrays: Mapping[str, Header], root: str) -> Iterator[Problem]:
    headers = _by_field(schema, arrays)
    for field in schema.fields:
        if field.name in headers:
            if fault := signature.misfit(field, headers[field.name]):
                yield Problem(fault.code, root, fault.reason)
        elif not field.optional and schema.layout != "coil":  # COIL's own checks find a lost file of ids.
            yield Problem("missing-key", root, f"it has no field {field.name!r}.")
    others = sorted(set(arrays) - {header.name for header in headers.values()})
    if others and not any(part.allows_others for part in schema.parts):
        yield Problem("extra-key", root, f"it has {listed(others)}, which the schema lacks.")


def _speech(planning: Planning) -> None:
    settings, plan = planning.settings, planning.plan
    splits = [split for root in plan.roots for split in _speech_splits(planning, root)]
    firsts = [split.parts[0] for split in splits if split.parts]
    if firsts:
        [(kind, _)] = Counter(part.kind for part in firsts).most_common(1)
        usual = next(part for part in firsts if part.kind == kind)
        plan.arrays[BARE] = Header(BARE, dtypes.name_of(usual.tensor.dtype), (ANY, usual.tensor.shape[1]))
        for split in splits:
            _compare(split, usual, settings.shape)
    for split in splits:
        planning.report(split.problems)
        parts = {part.entry: part for part in split.parts}
        for entry, tensor in split.arrays:
            row_bytes = tensor.shape[1] * tensor.dtype.itemsize
            if entry in parts:
                _add_utterances(planning, split.name, parts[entry], row_bytes)
            else:
                _add_rows(planning, entry, tensor.shape[0], row_bytes)
    plan.checked = list(dict.fromkeys(entry for split in splits for entry in split.files))
    plan.files = len(plan.checked)
    plan.splits = list(dict.fromkeys(split.name for split in splits))
    if not settings.split:
        for root in plan.roots:
            covered = [entry.uri for entry in plan.checked]
            planning.omitted.add(
                listing.outside(root, covered, settings.out, read=plan.roots, exclude=settings.exclude)
            )
        fairseq.explain_further_datasets(planning.omitted, plan.roots)


def _speech_splits(planning: Planning, root: str) -> list[fairseq.Split]:
    try:
        folder = fairseq.Folder(root)
    except BadFileError as error:
        planning.report([error])
        return []
    names = planning.settings.split or folder.split_names()
    if not names:
        raise DataError(f"{root}: there is no .lengths or .len file. Check the path and --layout.")
    exclude = planning.settings.exclude
    names = [name for name in dict.fromkeys(names) if not planning.omitted.exclude(f"{root}/{name}.npy", root, exclude)]
    if not names:
        raise UsageError(f"{root}: --exclude leaves no split to check.")
    splits = [folder.open(name) for name in names]
    for id_folder in fairseq.id_folders(root, lambda uri: not planning.omitted.exclude(uri, root, exclude)):
        for split in splits:
            id_folder.check_ids(split)
    return splits


def _add_utterances(planning: Planning, split: str, part: fairseq.Part, row_bytes: int) -> None:
    rows = np.cumsum(part.lengths) - part.lengths
    unit_of_utterance = rows // max(1, planning.settings.unit_size // row_bytes)
    firsts = np.flatnonzero(np.diff(unit_of_utterance, prepend=-1)).tolist()
    for first, stop in itertools.pairwise([*firsts, len(rows)]):
        planning.add(Utterances(part.entry, split, first, int(rows[first]), part.lengths[first:stop].tolist()))


def _compare(split: fairseq.Split, usual: fairseq.Part, wanted: tuple[int, ...]) -> None:
    if not split.parts:
        return
    first = split.parts[0]
    with split.noting():
        fairseq.check_alike(first, usual)
    if wanted and not fits(first.tensor.shape[-len(wanted) :], wanted):
        reason = f"its shape is {list(first.tensor.shape)}, not {list(wanted)}."
        split.problems.append(BadFileError(first.entry.uri, reason, "wrong-shape"))


def _coil(planning: Planning) -> None:
    for root in planning.plan.roots:
        try:
            groups = _coil_groups(planning, root)
        except BadFileError as error:
            planning.report([error])
            continue
        for group in groups:
            _add_coil_group(planning, group)


def _coil_groups(planning: Planning, root: str) -> list[list[str]]:
    """The folders whose ids must not repeat: all numbered splits together, and each query folder by itself."""
    settings = planning.settings
    splits, gaps = coil.find_splits(root)
    others = [uri for uri in (root, *(f"{root}/{name}" for name in listing.subfolders(root))) if uri not in splits]
    groups = [splits, *([uri] for uri in others if coil.is_split(uri))]
    folders = [uri for group in groups for uri in group]
    if settings.split:
        absent = sorted(set(settings.split) - set(map(storage.basename, folders)))
        if absent:
            raise DataError(f"{root}: there is no COIL split {absent[0]!r}. Check the path, --split and --layout.")
        groups = [[uri for uri in group if storage.basename(uri) in settings.split] for group in groups]
    else:
        planning.report(gaps)
        planning.omitted.add(listing.outside(root, folders, settings.out))
    if not folders and not gaps:
        raise DataError(f"{root}: there are no COIL splits to check. Check the path and --layout.")
    return [group for group in groups if group]


def _add_coil_group(planning: Planning, folders: list[str]) -> None:
    plan = planning.plan
    outlines, problems = coil.outline_all(folders)
    planning.report(problems)
    plan.splits += map(storage.basename, folders)
    for outline in outlines:
        plan.files += len(outline.entries)
        planning.add(Postings(outline.entries))
        sides = zip(("cls_reps", "tok_reps"), outline.entries[::2], (len(outline.ids), outline.postings), strict=False)
        for (name, entry, rows), (dtype, width) in zip(sides, outline.kinds, strict=True):
            plan.arrays.setdefault(name, Header(name, dtype, (ANY, width)))
            _add_rows(planning, entry, rows, width * dtypes.named(dtype).itemsize)


def _add_rows(planning: Planning, entry: Entry, rows: int, row_bytes: int) -> None:
    step = max(1, planning.settings.unit_size // row_bytes)
    for start in range(0, rows, step):
        planning.add(RowRange(entry, start, min(start + step, rows)))


def _packs(planning: Planning) -> None:
    plan = planning.plan
    for root in plan.roots:
        try:
            listing.children(root)  # This refuses a folder that may not be read.
            packs = packed.packs_in(root).values()
            shards = {uri: shard for pack in packs for uri, shard in pack.shards().items()}
        except BadFileError as error:
            planning.report([error])
            continue
        _compare_fields(planning, root, packed.joined_fields([pack.fields for pack in packs]))
        manifest = Manifest.load(root)
        _add_outputs(planning, root, [manifest] if manifest else [], shards)


def _compare_fields(planning: Planning, root: str, fields: packed.Fields) -> None:
    """With the first pack's, and the field of the most axes with --shape."""
    plan = planning.plan
    arrays = {name: field for name, field in fields.items() if not field.is_text}
    main = max(arrays, key=lambda name: len(arrays[name].shape), default=None)
    for name, field in arrays.items():
        given = planning.settings.shape if name == main else ()
        key, what = (BARE, "its samples") if len(fields) == 1 else (name, f"its arrays {name!r}")
        usual = plan.arrays.setdefault(key, Header(key, field.dtype, given or field.shape))
        if not fits(field.shape, usual.shape):
            message = f"{what} have the shape {list(field.shape)}, not {shown(usual.shape)}."
            plan.problems.append(Problem("wrong-shape", root, message))
        if field.dtype != usual.dtype:
            plan.problems.append(Problem("wrong-dtype", root, f"{what} are {field.dtype}, not {usual.dtype}."))


def _indexes(planning: Planning) -> None:
    for root in planning.plan.roots:
        try:
            manifests, problems = index.manifests(root)
        except BadFileError as error:
            planning.report([error])
            continue
        planning.report(problems)
        bad_shards = [problem.file.removesuffix(f"/{NAME}") for problem in problems]
        _add_outputs(planning, root, manifests, {}, reported=bad_shards)


def _add_outputs(
    planning: Planning,
    root: str,
    manifests: Sequence[Manifest],
    shards: Mapping[str, packed.Shard],
    reported: Sequence[str] = (),
) -> None:
    found, missing = listing.outputs_of(manifests)
    planning.report(missing)
    for entry, digest in found:
        planning.add(Output(entry, digest, shards.get(entry.uri)))
    planning.plan.files += len(found)
    covered = [*(entry.uri for entry, _ in found), *reported]
    read = [root, *(manifest.folder for manifest in manifests), *(storage.parent(entry.uri) for entry, _ in found)]
    planning.omitted.add(listing.outside(root, covered, planning.settings.out, read))
