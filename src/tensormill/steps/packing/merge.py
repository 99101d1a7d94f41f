"""Publishes the shards with what a loader needs to find each sample in them. It holds one unit's rows at a time."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from tensormill.dataset import fields
from tensormill.dataset.layouts import packed
from tensormill.dataset.layouts.packed import PackedField
from tensormill.engine.publish import Outputs
from tensormill.engine.results import Result
from tensormill.errors import DataError, counted
from tensormill.formats import documents, npy
from tensormill.formats.container import listed
from tensormill.formats.dtypes import Array
from tensormill.formats.manifest import CHECKSUMS
from tensormill.steps.packing import label_files, work
from tensormill.steps.packing.model import CLASS_FOLDERS, Label, PackJob, PackPlan
from tensormill.steps.packing.work import PASS

_MOST_CLASSES = 1_000_000
_ODD_ONE_IN = 1000
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_FIRST_FORMAT = "tensormill.pack/1"
"""One field of one shape, with labels. Release 0.1.0 reads it too."""


@dataclass
class _Totals:
    rows: list[int]
    lengths: list[Counter[int]]
    """For each axis of each field, how many samples have each length."""
    labels: Counter[Label]
    left_out: set[str]
    side_files: list[str]


def merge(job: PackJob) -> None:
    plan, outputs = job.plan, Outputs(job)
    _adopt_shards(job, outputs)
    totals = _add_up(job)
    samples = sum(totals.rows)
    if not samples:
        raise DataError(f"{plan.folder}: its files hold no samples.")
    described = _fields(plan, totals)
    classes, targets = _classes(plan, totals.labels)
    _write_tables(job, outputs, totals, targets)

    class_count = len(plan.classes or totals.labels)
    metrics = {"samples": samples, "classes": class_count, "shards": len(totals.rows)}
    of_classes = f" of {counted(class_count, 'class', 'classes')}" if plan.has_labels else ""
    summary = [f"{plan.folder}: {counted(samples, 'sample')}{of_classes} in {counted(len(totals.rows), 'shard')}."]
    is_first_format = plan.has_labels and packed.is_one_array(described)
    if not is_first_format:
        summary.append(f"Fields: {', '.join(f'{name} {field}' for name, field in described.items())}.")
    summary += plan.guesses
    warnings = [*plan.warnings, *_side_files(totals), *_odd_lengths(job, totals), *job.notes]
    if plan.labels_from != CLASS_FOLDERS:
        warnings += _numbers_as_names(classes)
    if totals.left_out:
        (summary if plan.chose_fields else warnings).append(_left_out(plan, totals))
    if not job.settings.no_report:
        from tensormill.steps.packing import report

        counts = {
            classes[target] if classes else str(target): totals.labels[label] for label, target in targets.items()
        }
        outputs.write("report.html", report.page(plan, described, metrics, counts, warnings).render())
    outputs.publish(
        " ".join(summary),
        metrics,
        warnings,
        outputs_format=_FIRST_FORMAT if is_first_format else documents.tag("pack"),
        source=plan.folder,
        rows=totals.rows,
        classes=classes,
        named_classes=plan.classes is not None or any(isinstance(label, str) for label in totals.labels),
        fields={name: field._asdict() for name, field in described.items()},
        left_out=sorted(totals.left_out),
        **(next(iter(described.values()))._asdict() if packed.is_one_array(described) else {}),
    )


def _adopt_shards(job: PackJob, outputs: Outputs) -> None:
    damaged = []
    for index, staged in enumerate(job.results(PASS, lambda result: result.load(work.STAGED))):
        uri = job.in_work(staged.name)
        if job.store.digest(uri) != staged.digest:
            damaged.append(index)
        outputs.adopt(packed.shard_name(index), uri, staged.digest)
    job.discard(PASS, damaged)


def _add_up(job: PackJob) -> _Totals:
    def load(result: Result) -> tuple[work.Packed, Array, Array]:
        return result.load(work.PACKED), result.get(work.LENGTHS), result.get(work.LABELS)

    totals = _Totals([], [Counter() for _ in _axes(job.plan)], Counter(), set(), [])
    names = []
    for found, lengths, labels in job.results(PASS, load):
        totals.rows.append(len(lengths))
        for counts, column in zip(totals.lengths, lengths.T, strict=True):
            distinct, times = np.unique(column, return_counts=True)
            counts.update(dict(zip(distinct.tolist(), times.tolist(), strict=True)))
        totals.labels.update(dict(zip(found.labels, np.bincount(labels).tolist(), strict=True)))
        if len(totals.labels) > _MOST_CLASSES:
            advice = "To keep such ids, pack them as a field, with --labels none."
            raise DataError(f"{job.plan.labels_from} has more than {_MOST_CLASSES:,} different labels. {advice}")
        totals.left_out.update(found.left_out)
        totals.side_files += found.side_files
        names.append(found.named)
    fields.check_one_name(names)
    return totals


def _axes(plan: PackPlan) -> list[tuple[str, int]]:
    """What each column of a unit's lengths stands for."""
    return [(field.name, axis) for field in plan.fields for axis in range(len(field.shape))]


def _fields(plan: PackPlan, totals: _Totals) -> dict[str, PackedField]:
    lengths = (next(iter(counts)) if len(counts) == 1 else -1 for counts in totals.lengths)
    return {field.name: PackedField(field.dtype, tuple(next(lengths) for _ in field.shape)) for field in plan.fields}


def _classes(plan: PackPlan, labels: Iterable[Label]) -> tuple[list[str], dict[Label, int]]:
    """The classes' names, and each label's target. A number is its own target, and names are counted in order."""
    if plan.classes is not None:
        return plan.classes, {target: target for target in range(len(plan.classes))}
    numbers = sorted(label for label in labels if isinstance(label, int))
    if any(isinstance(label, str) for label in labels):
        names = sorted(set(map(str, labels)))
        positions = {name: target for target, name in enumerate(names)}
        return names, {label: positions[str(label)] for label in sorted(labels, key=str)}
    count = numbers[-1] + 1 if numbers and numbers[0] >= 0 and numbers[-1] < _MOST_CLASSES else 0
    return list(map(str, range(count))), {number: number for number in numbers}


def _numbers_as_names(classes: list[str]) -> list[str]:
    """One NA among whole numbers changes what every target means."""
    odd = [name for name in classes if isinstance(label_files.as_label("", name), str)]
    if not odd or 2 * sum(bool(_NUMBER.fullmatch(name)) for name in classes) <= len(classes):
        return []
    return [
        f"Most labels are numbers, but some are not plain whole numbers: {listed(odd)}. So all are taken for names, "
        "and a target is a name's position in sorted order."
    ]


def _write_tables(job: PackJob, outputs: Outputs, totals: _Totals, targets: dict[Label, int]) -> None:
    def write(name: str, dtype: type, row_shape: tuple[int, ...], parts: Iterator[Array]) -> None:
        with outputs.writing(name) as path, npy.appending(path, np.dtype(dtype), row_shape) as table:
            for part in parts:
                table.append(np.ascontiguousarray(part, dtype))

    def targets_of(result: Result) -> Array:
        return np.array([targets[label] for label in result.load(work.PACKED).labels], np.int64)[
            result.get(work.LABELS)
        ]

    if job.plan.has_labels:
        write(packed.TARGETS, np.int64, (), job.results(PASS, targets_of))
    with outputs.writing(packed.NAMES) as path, path.open("w") as file:
        for names in job.results(PASS, _names):
            file.writelines(json.dumps(name) + "\n" for name in names)
    write(CHECKSUMS, np.uint64, (), job.results(PASS, lambda result: result.get(work.CHECKSUMS)))
    varying = [column for column, counts in enumerate(totals.lengths) if len(counts) > 1]
    if varying:
        longest = max(max(totals.lengths[column]) for column in varying)
        lengths = job.results(PASS, lambda result: result.get(work.LENGTHS)[:, varying])
        write(packed.SHAPES, np.int32 if longest < 1 << 31 else np.int64, (len(varying),), lengths)


def _names(result: Result) -> Iterator[str]:
    return (
        name if row is None else f"{name}#{row}"
        for name, rows in result.load(work.RUNS)
        for row in (range(*rows) if rows else [None])
    )


def _left_out(plan: PackPlan, totals: _Totals) -> str:
    sentence = f"Not packed: {listed(sorted(totals.left_out))}."
    if plan.chose_fields:
        return sentence
    why = "an array of numbers, with a row for each sample," if plan.batched else "an array of numbers"
    return f"{sentence} A field is packed if it is {why} that most files have. --key chooses the fields."


def _side_files(totals: _Totals) -> list[str]:
    if not totals.side_files:
        return []
    return [f"Not packed: {counted(len(totals.side_files), 'file')} of another kind: {listed(totals.side_files)}."]


def _odd_lengths(job: PackJob, totals: _Totals) -> Iterator[str]:
    """One wrong file would have every batch padded along an axis, such as the channels, that should not vary."""
    samples = sum(totals.rows)
    for column, ((name, axis), counts) in enumerate(zip(_axes(job.plan), totals.lengths, strict=True)):
        usual, times = counts.most_common(1)[0]
        odd = samples - times
        if 0 < odd <= max(1, samples // _ODD_ONE_IN) and times >= 5:
            yield (
                f"Axis {axis} of {name!r} has the length {usual:,} in all but {counted(odd, 'sample')}, such as "
                f"{_first_without(job, column, usual)}. If that is a fault, leave it out with --exclude."
            )


def _first_without(job: PackJob, column: int, length: int) -> str:
    def odd_name(result: Result) -> str | None:
        rows = np.flatnonzero(result.get(work.LENGTHS)[:, column] != length)
        return list(_names(result))[rows[0]] if len(rows) else None

    return next(filter(None, job.results(PASS, odd_name)))
