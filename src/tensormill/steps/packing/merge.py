"""Publishes the shards with what a loader needs to find each sample in them. It holds one block of rows at a time."""

import json
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import numpy as np

from tensormill.dataset import labels, schema_file
from tensormill.dataset.label_tables import Label
from tensormill.dataset.layouts import packed
from tensormill.dataset.layouts.packed import PackedField
from tensormill.engine.publish import Outputs
from tensormill.engine.results import Result
from tensormill.errors import DataError, counted
from tensormill.formats import documents, npy
from tensormill.formats.container import listed
from tensormill.formats.dtypes import Array
from tensormill.formats.manifest import CHECKSUMS
from tensormill.steps.packing import work
from tensormill.steps.packing.model import PackJob, PackPlan
from tensormill.steps.packing.work import PASS


@dataclass
class _Totals:
    """Of one unit, or of all."""

    lengths: list[set[int]]
    """For each axis of each field, the least and the greatest length of each block."""
    rows: list[int] = field(default_factory=list)
    labels: Counter[Label] = field(default_factory=Counter)
    left_out: set[str] = field(default_factory=set)


def merge(job: PackJob) -> None:
    plan, outputs = job.plan, Outputs(job)
    _adopt_shards(job, outputs)
    totals = _add_up(job)
    lengths = (min(seen) if len(seen) == 1 else -1 for seen in totals.lengths)
    fields = {own.name: PackedField(own.dtype, tuple(next(lengths) for _ in own.shape)) for own in plan.columns}
    classes, targets = _classes(plan, totals.labels)
    _write_tables(job, outputs, totals, targets)

    samples, class_count = sum(totals.rows), len(plan.classes or totals.labels)
    metrics = {"samples": samples, "classes": class_count, "shards": len(totals.rows)}
    of_classes = f" of {counted(class_count, 'class', 'classes')}" if plan.has_labels else ""
    summary = [f"{plan.folder}: {counted(samples, 'sample')}{of_classes} in {counted(len(totals.rows), 'shard')}."]
    summary += [f"Fields: {', '.join(f'{name} {own}' for name, own in fields.items())}.", *plan.remarks]
    warnings = [*plan.warnings, *labels.near_duplicates(classes), *job.notes]
    if totals.left_out:
        (summary if plan.chose_fields else warnings).append(_left_out(plan, totals))
    if not job.settings.no_report:
        from tensormill.steps.packing import report

        counts = Counter(dict.fromkeys(plan.classes or (), 0))
        counts.update({str(label): totals.labels[label] for label in sorted(totals.labels, key=targets.__getitem__)})
        outputs.write("report.html", report.page(plan, fields, metrics, counts, warnings).render())
    outputs.publish(
        " ".join(summary),
        metrics,
        warnings,
        outputs_format=documents.tag("pack"),
        source=plan.folder,
        splits=plan.splits,
        schema=schema_file.to_json(plan.schema),
        rows=totals.rows,
        classes=classes,
        named_classes=any(isinstance(label, str) for label in targets),
        fields={name: own._asdict() for name, own in fields.items()},
        left_out=sorted(totals.left_out),
        **(next(iter(fields.values()))._asdict() if packed.is_one_array(fields) else {}),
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
    """This reads all of each result, so that a damaged one is found and discarded here."""
    axes = sum(len(column.shape) for column in job.plan.columns)

    def of_unit(result: Result) -> _Totals:
        unit = result.load(work.PACKED)
        totals = _Totals([set() for _ in range(axes)], [0], left_out=set(unit.left_out))
        result.load(work.RUNS)
        for block in range(unit.blocks):
            totals.rows[0] += len(result.get(f"{work.CHECKSUMS}{block}"))
            for seen, column in zip(totals.lengths, result.get(f"{work.LENGTHS}{block}").T, strict=True):
                seen.update([int(column.min()), int(column.max())] if len(column) else [])
            counts = np.bincount(result.get(f"{work.LABELS}{block}")).tolist()
            totals.labels.update(dict(zip(unit.labels, counts, strict=False)))
        return totals

    totals = _Totals([set() for _ in range(axes)], left_out=set(job.plan.left_out))
    for unit in job.results(PASS, of_unit):
        totals.rows += unit.rows
        totals.lengths = [ours | theirs for ours, theirs in zip(totals.lengths, unit.lengths, strict=True)]
        totals.labels.update(unit.labels)
        totals.left_out |= unit.left_out
        labels.check_count(labels.origin(job.plan.schema.labels), totals.labels)
    return totals


def _classes(plan: PackPlan, used: Collection[Label]) -> tuple[list[str], dict[Label, int]]:
    """The classes' names, and each label's target. A number is its own target, and names are counted in order."""
    numbers = sorted(label for label in used if isinstance(label, int))
    if plan.classes is None and len(numbers) == len(used):
        count = numbers[-1] + 1 if numbers and numbers[0] >= 0 and numbers[-1] < labels.MOST_CLASSES else 0
        return list(map(str, range(count))), {number: number for number in numbers}
    origin = labels.origin(plan.schema.labels)
    names = plan.classes or labels.class_names(origin, used)
    if plan.classes is None and plan.has_other_splits:
        raise DataError(
            f"{origin} has both numbers and names, so the splits might number their classes differently. "
            "Give a file of paths and labels as --labels, or write every label as a name."
        )
    targets: dict[Label, int] = {name: target for target, name in enumerate(names)}
    return names, targets | {number: targets[str(number)] for number in numbers}


def _write_tables(job: PackJob, outputs: Outputs, totals: _Totals, targets: dict[Label, int]) -> None:
    def write(name: str, dtype: type, row_shape: tuple[int, ...], parts: Iterator[Array]) -> None:
        with outputs.writing(name) as path, npy.appending(path, np.dtype(dtype), row_shape) as table:
            for part in parts:
                table.append(np.ascontiguousarray(part, dtype))

    def blocks(name: str) -> Iterator[Array]:
        for result, unit in job.results(PASS, lambda result: (result, result.load(work.PACKED))):
            own = np.array([targets[label] for label in unit.labels], np.int64) if name == work.LABELS else None
            for block in range(unit.blocks):
                table = result.get(f"{name}{block}")
                yield table if own is None else own[table]

    if job.plan.has_labels:
        write(packed.TARGETS, np.int64, (), blocks(work.LABELS))
    with outputs.writing(packed.NAMES) as path, path.open("w") as file:
        for runs in job.results(PASS, lambda result: result.load(work.RUNS)):
            for name, rows in runs:
                start = json.dumps(name)[:-1]
                file.writelines((f'{start}#{row}"\n' for row in range(*rows)) if rows else [f'{start}"\n'])
    write(CHECKSUMS, np.uint64, (), blocks(work.CHECKSUMS))
    varying = [axis for axis, seen in enumerate(totals.lengths) if len(seen) > 1]
    if varying:
        longest = max(max(totals.lengths[axis]) for axis in varying)
        lengths = (block[:, varying] for block in blocks(work.LENGTHS))
        write(packed.SHAPES, np.int32 if longest < 1 << 31 else np.int64, (len(varying),), lengths)


def _left_out(plan: PackPlan, totals: _Totals) -> str:
    sentence = f"Not packed: {listed(sorted(totals.left_out))}."
    if plan.chose_fields:
        return sentence
    why = "an array of numbers, with a row for each sample," if plan.schema.sample == "row" else "an array of numbers"
    return f"{sentence} A field is packed if it is {why} that most files have. --key chooses the fields."
