"""Finds what to read, and the problems that show in the listing. `plan_formats` has the layouts with large arrays."""

import os
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np
import xxhash

from tensormill import storage
from tensormill.dataset import inputs, listing, names, schema_file
from tensormill.dataset.dataset import Dataset, Member
from tensormill.dataset.describe import layouts
from tensormill.dataset.layouts import lerobot
from tensormill.dataset.listing import Tree
from tensormill.engine.draft import Draft, Reuse
from tensormill.engine.place import Place
from tensormill.engine.units import runs
from tensormill.errors import BadFileError, UsageError
from tensormill.formats.container import listed
from tensormill.steps.validation import plan_formats, saved
from tensormill.steps.validation.model import Layout, Samples, ValidatePlan, ValidateUnit, class_parent, class_root
from tensormill.steps.validation.plan_formats import Planning
from tensormill.steps.validation.problems import LISTS, Problem
from tensormill.steps.validation.settings import ValidateSettings
from tensormill.storage import Entry

_OF_SAMPLES = ("exclude", "batched", "exclude_from", "max_bad_share")
_UNUSED_OPTIONS = {
    "fairseq": ("key", "pattern", "batched"),
    "coil": ("key", "pattern", "shape", *_OF_SAMPLES),
    "packed": ("key", "split", *_OF_SAMPLES),
    "index": ("key", "pattern", "shape", "split", "schema", *_OF_SAMPLES),
}


def draft(settings: ValidateSettings) -> list[Draft[ValidateSettings, ValidatePlan, ValidateUnit]]:
    roots = list(dict.fromkeys(settings.inputs))
    if settings.exclude_from in [f"{settings.out}/{name}" for name in LISTS]:
        raise UsageError(f"{settings.exclude_from}: this run would replace that list. Give a copy of it.")
    trees: dict[str, Tree] = {}
    layout = _layout(roots, settings, trees)
    if unused := [f"--{name.replace('_', '-')}" for name in _UNUSED_OPTIONS.get(layout, ()) if getattr(settings, name)]:
        raise UsageError(
            f"These options do not apply to the {layout} layout: {', '.join(unused)}. Leave them out, or give --layout."
        )
    planning, place = Planning(settings, layout, roots), Place(settings.out)
    planning.plan.given_schema = _schema_text(settings.schema) if settings.schema else None
    planning.plan.edited_schema = _edited_schema(place)
    if layout == "tensors":
        _plan_samples(planning, planning.dataset(lambda uri, out: trees.pop(uri, None) or Tree.walk(uri, out)))
    else:
        plan_formats.fill(planning)
    outputs = ["validation.json", saved.NAME, *LISTS, *([] if settings.no_report else ["report.html"])]
    if planning.plan.edited_schema is None:  # An edited one is published again as it is.
        outputs.append(schema_file.NAME)
    notes = planning.omitted.notes() + planning.omitted.idle_exclusions()
    # The units stay those of a run from nothing. Each finds out for itself which of its files it need not read.
    reuse = Reuse[ValidatePlan, ValidateUnit]([saved.NAME], lambda earlier: None)
    return [Draft(place, planning.units, outputs, planning.finish(), notes=notes, reuse=reuse)]


def _layout(roots: Sequence[str], settings: ValidateSettings, trees: dict[str, Tree]) -> Layout:
    """By the marker files. The listings that this takes go into `trees`, so that no folder is listed twice."""
    if settings.layout != "auto":
        return settings.layout if settings.layout in ("fairseq", "coil") else "tensors"
    marked: dict[str, Layout] = {}
    for root in roots:
        if not listing.denial(root):  # The planner reports the others.
            if not storage.at(root).stat(root) and not lerobot.at(root):  # A robot's videos are not listed at all.
                storage.require_folder(root)
                trees[root] = Tree.walk(root, settings.out)
            is_plain = root in trees and not inputs.has_markers(trees[root])
            layout = "files" if is_plain else layouts.layout_of(root, settings.pattern)
            marked[root] = "tensors" if layout in ("files", "lerobot") else layout
    if len(set(marked.values())) > 1:
        each = "; ".join(f"{root} is {name}" for root, name in marked.items())
        raise UsageError(f"The inputs have different layouts: {each}. Validate them apart, or give --layout.")
    return next(iter(marked.values()), "tensors")


def _schema_text(uri: str) -> str:
    schema_file.read(uri)  # This refuses what is no schema.
    return (storage.at(uri).read(uri) or b"").decode(errors="surrogateescape")


def _edited_schema(place: Place) -> str | None:
    manifest, uri = place.manifest(), f"{place.folder}/{schema_file.NAME}"
    if manifest is None or schema_file.NAME not in manifest.outputs:
        return None
    if not manifest.document.get("schema_is_edited") and place.store.digest(uri) == manifest.outputs[schema_file.NAME]:
        return None
    try:
        return _schema_text(uri)
    except UsageError:
        return None  # It is gone or damaged, and is written again.


def _plan_samples(planning: Planning, dataset: Dataset) -> None:
    settings, plan = planning.settings, planning.plan
    dataset.settle("verdict")
    splits = dataset.chosen_splits(training=False)
    chosen = {name: glob for of_key in dataset.chosen for name, glob in of_key.items()}
    plan.reader = dataset.reader(chosen, splits=splits)
    plan.splits = [split for split in splits or dataset.splits if split]
    folders = _ClassFolders(dataset, splits) if dataset.schema.labels.source == "folders" else None
    files: Iterable[Entry] = dataset.listing.files
    if folders:
        files = folders.counted(dataset.members(None, splits))
    elif splits or dataset.ignored or dataset.unplaced:  # Otherwise no file need be placed a second time.
        files = (member.entry for member in dataset.members(None, splits))
    for run in runs(files, settings.unit_size):
        planning.add(Samples(run))
        plan.files += len(run)

    def is_wanted(error: BadFileError) -> bool:
        """A file that has no place in the schema is of another split only if it lies in that split's folder."""
        path = plan.reader.path_of(error.file).split("/")
        return splits is None or any(name in splits for name in path) or not any(map(names.is_split, path))

    planning.omitted = dataset.listing.omitted
    planning.omitted.blocked = list(filter(is_wanted, planning.omitted.blocked))
    for error in filter(is_wanted, dataset.unplaced):
        plan.problems.append(
            Problem("unknown-kind" if error.code == "unreadable" else error.code, error.file, error.reason)
        )
    unread = {error.file for error in planning.omitted.blocked}
    plan.unread = len(unread) + len(plan.problems)
    episode_lists = {entry.uri for own in plan.reader.episode_lists for entry in own.files}
    for error in planning.omitted.blocked:  # Nobody knows how many samples a folder or a list stands for.
        is_data = names.is_tensor_file(error.file) or names.is_unfinished_download(error.file)
        plan.problems.append(Problem.of(error)._replace(excludable=is_data and error.file not in episode_lists))
    planning.omitted.blocked = []
    if sum(part.joined for part in dataset.schema.parts) > 1:
        unpaired: list[BadFileError] = []
        lacking = 0
        for item in dataset.items(None, splits, unpaired):
            lacking += bool(unpaired) and unpaired[-1].file == item.files[0].uri
        plan.unread += len({error.file for error in unpaired}) - lacking
        planning.report(unpaired)
    if folders:
        folders.fill(plan, unread)
    plan.ignored = dataset.ignored
    plan.remarks = ([] if folders and dataset.splits else dataset.description.notes) + dataset.remarks(splits)


class _ClassFolders:
    """Compares the class folders of the splits and the roots. It holds one number for each file."""

    def __init__(self, dataset: Dataset, splits: Collection[str] | None) -> None:
        self._dataset, self._splits = dataset, splits
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)
        """The files in each class, by the folder that holds the classes."""
        self._places: dict[str, tuple[str, str]] = {}
        """The root and the split of each such folder."""
        self._paths: dict[str, array[int]] = defaultdict(lambda: array("Q"))
        """For each root, a hash of each path below it."""

    def counted(self, members: Iterator[Member]) -> Iterator[Entry]:
        for member in members:
            uri, place = member.entry.uri, member.place
            if place.class_name:
                parent = class_parent(uri, place)
                if parent not in self._places:
                    self._places[parent] = class_root(parent, place), place.split
                root = self._places[parent][0]
                self._counts[parent][place.class_name] += 1
                self._paths[root].append(xxhash.xxh3_64_intdigest(os.fsencode(uri[len(root) :])))
            yield member.entry

    def fill(self, plan: ValidatePlan, unread: Collection[str]) -> None:
        """`unread` are the files and folders that the listing could not take in."""
        plan.layout, plan.classes = "classes", self._dataset.classes
        plan.roots = list(self._paths) or plan.roots
        plan.splits = sorted({split for _, split in self._places.values()})
        by_split: dict[str, Counter[str]] = defaultdict(Counter)
        for parent, counts in self._counts.items():
            by_split[self._places[parent][1]].update(counts)
        plan.balance = {split: [counts[name] for name in plan.classes] for split, counts in by_split.items()}
        plan.problems += self._absent_classes(unread)
        if len(self._paths) > 1:
            plan.problems += self._missing_twins(unread)

    def _absent_classes(self, unread: Collection[str]) -> Iterator[Problem]:
        """Each root is numbered by itself when it is packed, so all roots must have the same classes."""
        present, of_root = {}, defaultdict[str, set[str]](set)
        for parent, counts in self._counts.items():
            empty = listing.empty_subfolders(parent, counts, self._dataset.roots, self._dataset.options.exclude)
            for folder in sorted(f"{parent}/{name}" for name in empty):
                if not any(storage.is_within(uri, folder) for uri in unread):
                    yield Problem("empty-class", folder, "it has no samples.")
            present[parent] = empty | set(counts)
            of_root[self._places[parent][0]] |= present[parent]
        in_any_root = set().union(*of_root.values())
        for root, own in of_root.items():
            if lacking := sorted(in_any_root - own):
                code = "fewer-classes" if _is_split(root) else "shifted-classes"
                yield Problem(
                    code, root, f"it lacks the classes {listed(lacking)}, which another root has.", excludable=False
                )
        for parent, own in present.items():
            if lacking := sorted(of_root[self._places[parent][0]] - own):
                yield Problem("fewer-classes", parent, f"it lacks the classes {listed(lacking)}. No target shifts.")

    def _missing_twins(self, unread: Collection[str]) -> Iterator[Problem]:
        """Two roots are twins if most of the smaller one's paths are also in the larger."""
        paths = {root: np.frombuffer(hashes, np.uint64) for root, hashes in self._paths.items()}
        for root, ours in paths.items():
            for twin, theirs in paths.items():
                if root == twin or (_is_split(root) and _is_split(twin)):
                    continue
                has_twin = np.isin(ours, theirs)
                if has_twin.all() or 2 * has_twin.sum() <= min(len(ours), len(theirs)):
                    continue
                for uri, is_there in zip(self._files_of(root), has_twin, strict=True):
                    if not is_there and not any(storage.is_within(twin + uri[len(root) :], gap) for gap in unread):
                        yield Problem("missing-twin", uri, f"its twin in {twin} is missing.")

    def _files_of(self, root: str) -> Iterator[str]:
        for entry, place in self._dataset.members(None, self._splits):
            if place.class_name and self._places[class_parent(entry.uri, place)][0] == root:
                yield entry.uri


def _is_split(folder: str) -> bool:
    return names.is_split(storage.basename(folder))
