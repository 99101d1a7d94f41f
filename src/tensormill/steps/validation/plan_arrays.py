"""Planners for the layouts that keep many samples in a few large arrays."""

from tensormill import storage
from tensormill.dataset import listing
from tensormill.dataset.layouts import coil, fairseq
from tensormill.dataset.signatures import ANY, Form, fits
from tensormill.dataset.survey import commonest
from tensormill.errors import BadFileError, DataError, UsageError
from tensormill.formats import dtypes
from tensormill.formats.container import BARE
from tensormill.steps.validation.model import Postings, RowRange
from tensormill.steps.validation.planning import Planning
from tensormill.storage import Entry


def speech(planning: Planning) -> None:
    settings, plan = planning.settings, planning.plan
    splits = [split for root in plan.roots for split in _speech_splits(planning, root)]
    firsts = [split.parts[0] for split in splits if split.parts]
    if firsts:
        kind = commonest(part.kind for part in firsts)
        usual = next(part for part in firsts if part.kind == kind)
        plan.arrays[BARE] = Form(dtypes.name_of(usual.tensor.dtype), (ANY, usual.tensor.shape[1]))
        for split in splits:
            _compare(split, usual, settings.shape)
    for split in splits:
        planning.report(split.problems)
        for entry, tensor in split.arrays:
            _add_rows(planning, entry, tensor.shape[0], tensor.shape[1] * tensor.dtype.itemsize)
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
    return [folder.open(name) for name in names]


def _compare(split: fairseq.Split, usual: fairseq.Part, wanted: tuple[int, ...]) -> None:
    if not split.parts:
        return
    first = split.parts[0]
    with split.noting():
        fairseq.check_alike(first, usual)
    if wanted and not fits(first.tensor.shape[-len(wanted) :], wanted):
        reason = f"its shape is {list(first.tensor.shape)}, not {list(wanted)}."
        split.problems.append(BadFileError(first.entry.uri, reason, "wrong-shape"))


def coil_splits(planning: Planning) -> None:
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
            plan.arrays.setdefault(name, Form(dtype, (ANY, width)))
            _add_rows(planning, entry, rows, width * dtypes.named(dtype).itemsize)


def _add_rows(planning: Planning, entry: Entry, rows: int, row_bytes: int) -> None:
    step = max(1, planning.settings.unit_size // row_bytes)
    for start in range(0, rows, step):
        planning.add(RowRange(entry, start, min(start + step, rows)))
