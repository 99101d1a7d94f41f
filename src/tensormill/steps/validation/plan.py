"""Finds what to read in each layout, and the problems that show without reading it."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from tensormill import storage
from tensormill.datasets import classes, coil, fairseq
from tensormill.datasets.listing import Listing, Stray, subfolders
from tensormill.datasets.survey import commonest
from tensormill.engine.draft import Draft
from tensormill.engine.place import Place
from tensormill.engine.units import Unit, runs
from tensormill.errors import BadFileError, DataError, UsageError
from tensormill.files import dtypes, opening
from tensormill.files.documents import Json
from tensormill.steps.validation import detect, schema
from tensormill.steps.validation.problems import Problem
from tensormill.steps.validation.settings import ValidateSettings
from tensormill.storage import Entry


def draft(settings: ValidateSettings) -> list[Draft]:
    roots, layout = list(dict.fromkeys(settings.inputs)), settings.layout
    if layout == "auto":
        layouts = {root: detect.layout_of(root, settings.split) for root in roots}
        if len(set(layouts.values())) > 1:
            found = "; ".join(f"{root} is {name}" for root, name in layouts.items())
            raise UsageError(f"The inputs have different layouts: {found}. Validate them apart, or give --layout.")
        layout = layouts[roots[0]]  # type: ignore[assignment]
    if layout in ("fairseq", "coil") and (settings.key or settings.pattern):
        raise UsageError(f"--key and --pattern do not apply to the {layout} layout. Leave them out, or give --layout.")
    facts: Json = {"layout": layout, "roots": roots, "splits": [], "problems": [], "files": 0, "schema": {}}
    outputs = ["validation.json"] + ([] if settings.no_report else ["report.html"])
    return [Draft(Place(settings.out), _PLANNERS[layout](settings, facts), outputs, facts)]


def _tensors(settings: ValidateSettings, facts: Json) -> Iterator[Unit]:
    roots = [f"{root}/{split}" for root in facts["roots"] for split in settings.split] or facts["roots"]
    listing = Listing(roots, settings.pattern, settings.out)
    for run in runs(listing, settings.unit_size):
        facts["files"] += len(run)
        yield Unit(run, {"kind": "samples"})
    facts["problems"] += _stray_problems(listing.strays)


def _classes(settings: ValidateSettings, facts: Json) -> Iterator[Unit]:
    found = (detect.class_roots(root, settings.split) or [root] for root in facts["roots"])
    given, roots = facts["roots"], list(dict.fromkeys(root for group in found for root in group))
    splits = [classes.Split.require(root, name) for root in roots for name in dict.fromkeys(settings.split)]
    splits = splits or [classes.Split(root, name) for root in roots for name in detect.data_folders(root)]
    facts["roots"] = roots
    facts["problems"] += _outside(given, [split.uri for split in splits], settings)
    labelled = [split for split in splits if split.classes]
    if not labelled:
        raise DataError(f"{', '.join(roots)}: there are no <split>/<class> folders. Check the path and --layout.")
    votes = Counter(tuple(split.classes) for split in labelled)
    usual = facts["classes"] = list(max(votes, key=lambda names: (votes[names], len(names))))
    facts["splits"] = sorted({split.name for split in labelled})
    facts["problems"] += _class_differences(labelled, usual)
    facts["folders"] = []
    for split in splits:
        counts = [0] * len(split.classes)
        where = {"kind": "samples", "folder": len(facts["folders"])}
        yield from (Unit(run, where) for run in runs(_counted(split, settings.pattern, counts), settings.unit_size))
        facts["files"] += sum(counts)
        facts["folders"].append({"root": split.root, "split": split.name, "classes": split.classes, "counts": counts})
        empty = (name for name, count in zip(split.classes, counts, strict=True) if not count)
        facts["problems"] += [Problem("empty-class", f"{split.uri}/{name}", "it has no samples.") for name in empty]
        facts["problems"] += _stray_problems(split.strays)
    if not facts["files"]:
        raise DataError(f"{', '.join(roots)}: the class folders hold no matching file. Check --pattern.")


def _stray_problems(strays: Iterable[Stray]) -> list[Problem]:
    return [Problem("stray-file", *stray) for stray in dict.fromkeys(strays)]


def _outside(roots: Sequence[str], covered: Collection[str], settings: ValidateSettings) -> list[Problem]:
    """The tensor files that the layout has no place for, unless only some splits were asked for."""
    found = (entry for root in roots if not settings.split for entry in detect.uncovered(root, {*covered}))
    return _stray_problems(Stray(entry.uri, "the layout has no place for it, so it was not read.") for entry in found)


def _counted(split: classes.Split, pattern: str | None, counts: list[int]) -> Iterator[Entry]:
    for entry, target in split.samples(pattern):
        counts[target] += 1
        yield entry


def _class_differences(splits: Sequence[classes.Split], usual: list[str]) -> Iterator[Problem]:
    for split in splits:
        if split.classes != usual:
            shifts = any(ours != theirs for ours, theirs in zip(split.classes, usual, strict=False))
            differs_from_twin = any(other.name == split.name and other.classes != split.classes for other in splits)
            what = f"compared with the other splits and roots, it {classes.difference(split.classes, usual)}"
            if shifts or differs_from_twin:
                effect = "one class gets different targets" if shifts else "the roots cannot be mixed"
                yield Problem("shifted-classes", split.uri, f"{what}, so {effect}.")
            else:
                yield Problem("fewer-classes", split.uri, f"{what}. No target shifts.")


def _fairseq(settings: ValidateSettings, facts: Json) -> Iterator[Unit]:
    splits: list[fairseq.Split] = []
    for folder in map(fairseq.Folder, facts["roots"]):
        names = settings.split or folder.split_names()
        if not names:
            raise DataError(f"{folder.uri}: there is no .lengths or .len file. Check the path and --layout.")
        splits += map(folder.open, dict.fromkeys(names))
    firsts = [split.parts[0] for split in splits if split.parts]
    kinds = [part.kind for part in firsts]
    usual = firsts[kinds.index(commonest(kinds))] if firsts else None
    for split in splits:
        if usual and split.parts:
            with split.noting():
                fairseq.check_alike(split.parts[0], usual)
            shape = split.parts[0].tensor.shape
            if settings.shape and not schema.fits(shape[-len(settings.shape) :], settings.shape):
                reason = f"its shape is {list(shape)}, not {list(settings.shape)}."
                split.problems.append(BadFileError(split.parts[0].entry.uri, reason, "wrong-shape"))
        for entry in split.arrays:
            yield from _row_ranges(entry, settings)
    facts["listed"] = list(dict.fromkeys(entry for split in splits for entry in split.files))
    facts["problems"] += dict.fromkeys(Problem.of(problem) for split in splits for problem in split.problems)
    facts["problems"] += _outside(facts["roots"], [entry.uri for entry in facts["listed"]], settings)
    facts["splits"], facts["files"] = list(dict.fromkeys(split.name for split in splits)), len(facts["listed"])
    if usual:
        facts["schema"] = {"dtype": dtypes.name_of(usual.tensor.dtype), "shape": [None, usual.tensor.shape[1]]}


def _coil(settings: ValidateSettings, facts: Json) -> Iterator[Unit]:
    for root in facts["roots"]:
        splits, problems = coil.find_splits(root)
        others = [uri for uri in (root, *(f"{root}/{name}" for name in subfolders(root))) if uri not in splits]
        groups = [splits, *([uri] for uri in others if detect.is_coil_folder(uri))]  # Query ids are their own.
        facts["problems"] += _outside([root], [uri for group in groups for uri in group], settings)
        if settings.split:
            groups, problems = (
                [[uri for uri in group if storage.basename(uri) in settings.split] for group in groups],
                [],
            )
        if not any(groups):
            raise DataError(f"{root}: there are no COIL splits to check. Check the path, --split and --layout.")
        for group in filter(None, groups):
            outlines, found = coil.outline_all(group)
            problems += found
            facts["splits"] += map(storage.basename, group)
            for outline in outlines:
                facts["files"] += len(outline.entries)
                kinds = zip(("cls_reps", "tok_reps"), outline.kinds, strict=True)
                facts["schema"] = facts["schema"] or {n: {"dtype": d, "shape": [None, w]} for n, (d, w) in kinds}
                yield Unit(outline.entries, {"kind": "postings"})
                for entry in outline.entries[0], outline.entries[2]:
                    yield from _row_ranges(entry, settings)
        facts["problems"] += map(Problem.of, problems)


def _row_ranges(entry: Entry, settings: ValidateSettings) -> Iterator[Unit]:
    tensor = opening.open_tensor(entry)
    rows, step = tensor.shape[0], max(1, settings.unit_size // (tensor.shape[1] * tensor.dtype.itemsize))
    for start in range(0, rows, step):
        yield Unit([entry], {"kind": "rows", "rows": [start, min(start + step, rows)]})


_PLANNERS: dict[str, Callable[[ValidateSettings, Json], Iterator[Unit]]] = {
    "tensors": _tensors,
    "classes": _classes,
    "fairseq": _fairseq,
    "coil": _coil,
}
