"""Planners for the layouts in which each file is a sample."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from tensormill import storage
from tensormill.dataset import classes, fields, inputs, listing, names, signatures, survey
from tensormill.dataset import layout_guess as layouts
from tensormill.engine.units import runs
from tensormill.errors import DataError
from tensormill.steps.validation.model import ClassFolders, Samples
from tensormill.steps.validation.planning import Planning
from tensormill.steps.validation.problems import Problem
from tensormill.steps.validation.settings import ValidateSettings
from tensormill.storage import Entry

_SEARCHED_FOR_A_KEY = 2000


def tensors(planning: Planning) -> None:
    settings, roots = planning.settings, planning.plan.roots
    if settings.split:
        roots = [f"{root}/{split}" for root in roots for split in settings.split]
    found = inputs.find(roots, settings.pattern, settings.out, settings.exclude)
    for run in runs(found.files, settings.unit_size):
        planning.add(Samples(run))
    planning.plan.files = len(found.files)
    planning.omitted.add(found.omitted)
    planning.plan.has_side_files = not (settings.pattern or found.robots) and bool(listing.side_files(found.files))
    planning.plan.not_classes = settings.layout == "auto" and _lie_like_classes(found.files, planning.plan.roots)
    _require_keys(settings.key, found.files, roots)


def _lie_like_classes(files: Sequence[Entry], roots: Sequence[str]) -> bool:
    below = files[0].uri.removeprefix(f"{roots[0]}/").split("/") if files else []
    return len(below) == 3 and names.is_split(below[0])


def _require_keys(keys: Sequence[str], files: Sequence[Entry], roots: Sequence[str]) -> None:
    """Refuse a key that no file has, before any work. A bare tensor goes with any key."""
    if not keys or not files:
        return
    seen: dict[str, None] = {}
    for entries in (files[:1], survey.varied_sample(files), files[:: math.ceil(len(files) / _SEARCHED_FOR_A_KEY)]):
        for _, found in survey.describe_each(entries, lambda file: tuple(file.keys or ())):
            if isinstance(found, tuple) and any(name not in seen for name in found):
                seen |= dict.fromkeys(found)
                if all(fields.resolve(key, seen) for key in fields.rejoin(keys, seen)):
                    return
        if not seen and len(entries) > 1:
            return
    if seen:
        wrong = next(key for key in fields.rejoin(keys, seen) if not fields.resolve(key, seen))
        raise fields.no_such_key(wrong, map(signatures.generic, seen), ", ".join(roots))


def class_folders(planning: Planning) -> None:
    settings, plan = planning.settings, planning.plan
    roots: list[str] = []
    for given in plan.roots:
        if not listing.denial(given):
            storage.require_folder(given)
        below, splits = _splits_below(given, settings)
        for root, name in splits:
            if root not in roots:
                _add_split(planning, root, name)
        if not settings.split:
            covered = [classes.split_uri(root, name) for root, name in splits]
            planning.omitted.add(listing.outside(given, covered, settings.out, exclude=settings.exclude))
        roots += [root for root in below if root not in roots]
    plan.roots = roots
    if not planning.omitted.blocked:
        if not plan.folders:
            raise DataError(f"{', '.join(roots)}: there are no <split>/<class> folders. Check the path and --layout.")
        if not plan.files:
            raise DataError(f"{', '.join(roots)}: the class folders hold no matching file. Check --pattern.")
    votes = Counter(tuple(folders.classes) for folders in plan.folders)
    plan.usual_classes = list(max(votes, key=lambda found: (votes[found], len(found)), default=()))
    plan.splits = sorted({folders.split for folders in plan.folders})
    plan.problems += _class_differences(plan.folders, plan.usual_classes)


def _splits_below(given: str, settings: ValidateSettings) -> tuple[list[str], list[tuple[str, str]]]:
    """The roots that an input stands for, and the name of each split in each of them."""
    top, choice = listing.Top(given), layouts.Choice(settings.pattern, settings.exclude, trusting=True)
    roots = layouts.class_roots(top, settings.split, choice)
    if not roots and not settings.split and layouts.is_one_split(top, choice):
        return [given], [(given, "")]
    roots = roots or [given]
    return roots, [(root, name) for root in roots for name in dict.fromkeys(settings.split or listing.glance(root)[1])]


def _add_split(planning: Planning, root: str, name: str) -> None:
    settings, plan = planning.settings, planning.plan
    split = classes.list_split(root, name, settings.pattern, settings.out, settings.exclude)
    planning.omitted.add(split.omitted)
    blocked = [problem.file for problem in split.omitted.blocked]
    if not split.samples and settings.split and not blocked:
        raise classes.no_classes(root, name)
    if not split.samples:
        return
    files = split.files()
    if not plan.files:
        _require_keys(settings.key, files, [root])
    for run in runs(files, settings.unit_size):
        planning.add(Samples(run, len(plan.folders)))
    counts = [len(entries) for entries in split.samples.values()]
    plan.folders.append(ClassFolders(root, name, split.classes, counts))
    plan.files += sum(counts)
    for folder in (f"{split.uri}/{name}" for name, entries in split.samples.items() if not entries):
        if not any(storage.is_within(uri, folder) for uri in blocked):
            plan.problems.append(Problem("empty-class", folder, "it has no samples."))


def _class_differences(splits: Sequence[ClassFolders], usual: list[str]) -> Iterator[Problem]:
    for split in splits:
        if split.classes == usual:
            continue
        uri = classes.split_uri(split.root, split.split)
        what = f"compared with the other splits and roots, it {classes.difference(split.classes, usual)}"
        if any(ours != theirs for ours, theirs in zip(split.classes, usual, strict=False)):
            yield Problem("shifted-classes", uri, f"{what}, so one class gets different targets.")
        elif any(other.split == split.split and other.classes != split.classes for other in splits):
            yield Problem("shifted-classes", uri, f"{what}, so the roots cannot be mixed.")
        else:
            yield Problem("fewer-classes", uri, f"{what}. No target shifts.")
