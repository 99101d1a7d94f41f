"""Cuts the samples into units. Each unit becomes one shard."""

import math
from collections.abc import Iterator

from tensormill import storage
from tensormill.dataset import names
from tensormill.dataset.layouts import packed
from tensormill.engine.draft import Draft
from tensormill.engine.place import Place
from tensormill.engine.units import UnitList, runs
from tensormill.errors import BadFileError, UsageError
from tensormill.formats import opening
from tensormill.formats.manifest import CHECKSUMS
from tensormill.steps.packing import surveyed
from tensormill.steps.packing.contents import Contents, examine
from tensormill.steps.packing.model import PackPlan, PackUnit
from tensormill.steps.packing.samples import Reader
from tensormill.steps.packing.settings import PackSettings
from tensormill.storage import Entry

_MOST_ROWS = 500_000
"""In a unit, whose worker keeps each sample's shapes, checksum and label."""


def draft(settings: PackSettings) -> list[Draft[PackSettings, PackPlan, PackUnit]]:
    contents = examine(settings)
    place = Place(settings.out)
    notes = contents.notes + _what_is_replaced(place, settings, contents.plan.folder)
    units = UnitList(PackUnit)
    units.extend(_units(contents, _unit_size(contents, settings.unit_size)))
    outputs = [*map(packed.shard_name, range(len(units))), packed.NAMES, CHECKSUMS]
    if contents.plan.has_labels:
        outputs.append(packed.TARGETS)
    if not settings.no_report:
        outputs.append("report.html")
    return [Draft(place, units, outputs, contents.plan, notes=notes)]


def _what_is_replaced(place: Place, settings: PackSettings, folder: str) -> list[str]:
    """Refuses to replace another split, and warns of other data. A dataset may move or grow without a word."""
    earlier = place.manifest() if place.is_finished(packed.STEP_NAME) else None
    if earlier is None:
        return []
    options = earlier["settings"]
    before = earlier.document.get("source") or f"{options['input']}/{options['split']}"
    old, new = storage.basename(before), storage.basename(folder)
    is_a_subfolder = storage.parent(before) == options["input"] or storage.parent(folder) == settings.input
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


def _unit_size(contents: Contents, given: int) -> int:
    """In bytes of the main files. It allows for their companions, and for a great many small rows."""
    main = sum(entry.size for entry in contents.main.files)
    others = sum(entry.size for files in contents.companions for entry in files if entry)
    size = given * main // max(1, main + others)
    if contents.plan.batched:
        headers = surveyed.main_headers(contents.main).items()
        rows = {f"{contents.plan.folder}/{path}": header.shape[0] for path, header in headers if header.shape}
        for entry in contents.main.files:
            if rows.get(entry.uri):
                size = min(size, entry.size * _MOST_ROWS // rows[entry.uri])
    return max(1, size)


def _units(contents: Contents, unit_size: int) -> Iterator[PackUnit]:
    start = 0
    for files in runs(contents.main.files, unit_size):
        stop = start + len(files)
        companions = [list(each[start:stop]) for each in contents.companions]
        labels = list(contents.labels[start:stop]) if contents.labels else None
        for rows in _ranges(contents.plan, files[0], [each[0] for each in companions], unit_size):
            yield PackUnit(files, companions, labels, rows)
        start = stop


def _ranges(plan: PackPlan, entry: Entry, others: list[Entry | None], unit_size: int) -> list[tuple[int, int] | None]:
    """A file of many samples is cut if it is larger than a unit, and can be read in parts."""
    if not plan.batched or plan.keyed or entry.size <= unit_size:
        return [None]
    try:
        files = [opening.open_headers(each) for each in [entry, *others][: plan.parts] if each]
        found, _ = Reader(plan).open(files)
    except BadFileError:
        return [None]  # Its worker reports it, with the other bad files.
    count = found[0].arrays[0].shape[0]
    if len(found) > 1 or count < 2 or not all(file.splittable for file in files):
        return [None]
    pieces = min(count, math.ceil(entry.size / unit_size))
    return [(count * piece // pieces, count * (piece + 1) // pieces) for piece in range(pieces)]
