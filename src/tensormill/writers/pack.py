"""Stages the units' shards as packs, with the tables that a loader needs. It holds one block of rows at a time.

A job that builds on an earlier output keeps every file of it, and adds shards with tables of their own.
"""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from tensormill._version import VERSION
from tensormill.dataset import labels
from tensormill.dataset.label_tables import Label
from tensormill.dataset.layouts import packed
from tensormill.dataset.layouts.packed import Pack, PackedField
from tensormill.engine.job import AnyJob
from tensormill.engine.publish import Outputs, listing_of
from tensormill.engine.results import Result
from tensormill.errors import DataError, counted
from tensormill.formats import documents, npy
from tensormill.formats.documents import Json
from tensormill.formats.dtypes import Array
from tensormill.formats.manifest import CHECKSUMS, NAME
from tensormill.writers import growth
from tensormill.writers.model import Output, Written, check_alike, within
from tensormill.writers.shard import UNIT_SHARD, Block, UnitShard


@dataclass
class _Split:
    name: str
    earlier: Pack | None
    shards: dict[int, UnitShard] = field(default_factory=dict)
    """The new ones that have samples, by unit."""


def stage(job: AnyJob, pass_name: str, outputs: Outputs, output: Output, units: Sequence[int]) -> Written:
    earlier = packed.packs_of(replace(job.earlier, folder=job.folder)) if job.earlier else {}
    splits = {name: _Split(name, earlier.get(name)) for name in output.splits}
    counts = _gather(job, pass_name, output, units, splits)
    filled = [split for split in splits.values() if split.earlier or split.shards]
    if not filled:
        raise DataError(f"{job.folder}: there are no samples to write.")
    for pack in earlier.values():
        counts.update(pack.label_counts())
    _check_alike(filled)
    classes, targets = _classes(output, counts, next(iter(earlier.values()), None))
    records = {}
    for split in filled:
        record = _Stager(job, pass_name, outputs, split).stage(targets)
        record |= {"classes": classes, "named_classes": any(isinstance(label, str) for label in targets)}
        if output.channels:
            record["channels"] = output.channels
        if output.recipe:
            record["inputs"] = growth.record(output, split.earlier, (own.inputs for own in split.shards.values()))
        records[split.name] = record
        if split.name:
            outputs.write(f"{split.name}/{NAME}", _manifest_of_split(job, outputs, split.name, record))
    details = records.get("", {"outputs_format": documents.tag("pack")})
    if named := {name: record for name, record in records.items() if name}:
        details = details | {"outputs_format": documents.tag("pack"), packed.SPLITS: named}
    return Written(
        details,
        samples={name: sum(records[name]["rows"]) if name in records else 0 for name in splits},
        fields=packed.joined_fields([packed.fields_from(record["fields"]) for record in records.values()]),
        labels={label: counts[label] for label in sorted(counts, key=targets.__getitem__)},
        kept=sum(map(len, earlier.values())),
    )


def _gather(
    job: AnyJob, pass_name: str, output: Output, units: Sequence[int], splits: Mapping[str, _Split]
) -> Counter[Label]:
    """Give each split its shards, and count the labels. This reads all of each result, and discards a damaged one."""

    def of_unit(result: Result) -> tuple[UnitShard, Counter[Label]]:
        shard, counts = result.load(UNIT_SHARD), Counter[Label]()
        for block in _blocks_in(result, shard):
            counts.update(dict(zip(shard.labels, np.bincount(block.labels()).tolist(), strict=False)))
        for name in result.names:
            result.get(name)
        shard.labels = []
        return shard, counts

    counts, damaged = Counter[Label](), []
    for index, (shard, own) in zip(units, job.results(pass_name, of_unit, units), strict=True):
        counts.update(own)
        labels.check_count(output.label_origin, counts)
        if shard.rows and shard.file:
            splits[shard.split].shards[index] = shard
            if job.store.digest(job.in_work(shard.file.name)) != shard.file.digest:
                damaged.append(index)
    job.discard(pass_name, damaged)
    return counts


def _blocks_in(result: Result, shard: UnitShard) -> list[Block]:
    return [Block(result, shard, number) for number in range(shard.blocks)]


def _check_alike(splits: Sequence[_Split]) -> None:
    """Each unit has checked only its own samples."""
    first = {name: own for split in splits if split.earlier for name, own in split.earlier.fields.items()}
    for shard in (shard for split in splits for shard in split.shards.values()):
        for name, own in shard.fields.items():
            check_alike(shard.examples.get(name, "a new sample"), name, own, first.setdefault(name, own))


def _classes(output: Output, used: Collection[Label], earlier: Pack | None) -> tuple[list[str], dict[Label, int]]:
    """The classes' names, and each label's target. A number is its own target, and names are counted in order."""
    numbers = sorted(label for label in used if isinstance(label, int))
    if output.classes is None and len(numbers) == len(used):
        count = numbers[-1] + 1 if numbers and numbers[0] >= 0 and numbers[-1] < labels.MOST_CLASSES else 0
        return list(map(str, range(count))), {number: number for number in numbers}
    names = output.classes or labels.class_names(output.label_origin, used)
    if earlier and earlier.has_labels and not earlier.named_classes:
        raise DataError(
            f"{output.label_origin}: the new labels are names, but those in {earlier.manifest.folder} are numbers. "
            "Mend them, or pack into a new folder."
        )
    names = list(dict.fromkeys([*(earlier.classes if earlier else ()), *names]))
    targets: dict[Label, int] = {name: target for target, name in enumerate(names)}
    return names, targets | {number: targets[str(number)] for number in numbers}


class _Stager:
    """Of one split's pack."""

    def __init__(self, job: AnyJob, pass_name: str, outputs: Outputs, split: _Split) -> None:
        self._job, self._pass_name, self._outputs, self._split = job, pass_name, outputs, split
        self._first_shard = len(split.earlier.rows) if split.earlier else 0

    def stage(self, targets: Mapping[Label, int]) -> Json:
        """Returns what its manifest says of it, but for the classes."""
        split, earlier = self._split, self._split.earlier
        rows, states, described = [], [], []
        if earlier:
            rows, states, described = list(earlier.rows), list(earlier.earlier_states), [earlier.fields]
            states += [earlier.state()] if split.shards else []
            for name, digest in earlier.data_files().items():
                self._outputs.keep(within(split.name, name), digest)
        for shard in split.shards.values():
            assert shard.file
            name = within(split.name, packed.shard_name(len(rows)))
            self._outputs.adopt(name, self._job.in_work(shard.file.name), shard.file.digest)
            rows.append(shard.rows)
            described.append(shard.fields)
        fields = dict(sorted(packed.joined_fields(described).items()))
        if split.shards:
            self._write_tables(fields, targets)
        return packed.describe(rows, fields, states)

    def _write_tables(self, fields: Mapping[str, PackedField], targets: Mapping[Label, int]) -> None:
        def targets_of(block: Block) -> Array:
            return np.array([targets[label] for label in block.shard.labels], np.int64)[block.labels()]

        earlier = self._split.earlier
        labelled = sum(len(block.labels()) for block in self._blocks()) if targets else 0
        samples = sum(shard.rows for shard in self._split.shards.values())
        if labelled not in (0, samples) or (earlier and earlier.has_labels != bool(labelled)):
            raise DataError(f"{self._job.folder}: only some of the samples have a label. Give one to all, or to none.")
        if labelled:
            self._write(packed.TARGETS, np.int64, (), map(targets_of, self._blocks()))
        with self._outputs.writing(self._name(packed.NAMES)) as path, path.open("w") as file:
            for name, rows in (run for block in self._blocks() for run in block.runs()):
                start = json.dumps(name)[:-1]
                file.writelines((f'{start}#{row}"\n' for row in range(*rows)) if rows else [f'{start}"\n'])
        self._write(CHECKSUMS, np.uint64, (), (block.checksums() for block in self._blocks()))
        if width := sum(own.optional + len(own.varying_axes) for own in fields.values()):
            longest = max(int(_lengths(block, fields).max()) for block in self._blocks())
            lengths = (_lengths(block, fields) for block in self._blocks())
            self._write(packed.SHAPES, np.int32 if longest < 1 << 31 else np.int64, (width,), lengths)

    def _blocks(self) -> Iterator[Block]:
        def load(result: Result) -> list[Block]:
            return _blocks_in(result, result.load(UNIT_SHARD))

        for blocks in self._job.results(self._pass_name, load, list(self._split.shards)):
            yield from blocks

    def _name(self, table: str) -> str:
        return within(self._split.name, packed.table_name(table, self._first_shard))

    def _write(self, table: str, dtype: type, row_shape: tuple[int, ...], parts: Iterator[Array]) -> None:
        with self._outputs.writing(self._name(table)) as path, npy.appending(path, np.dtype(dtype), row_shape) as file:
            for part in parts:
                file.append(np.ascontiguousarray(part, dtype))


def _lengths(block: Block, fields: Mapping[str, PackedField]) -> Array:
    """A block's rows of shapes.npy."""
    count, columns = len(block.checksums()), []
    for name, own in fields.items():
        if own.optional or own.varying_axes:
            whole = np.zeros((count, 1 + len(own.shape)), np.int64)
            if (shapes := block.shapes(name)) is not None:
                whole[shapes[:, 0], 0], whole[shapes[:, 0], 1:] = 1, shapes[:, 1:]
            columns.append(whole[:, [0] * own.optional + [1 + axis for axis in own.varying_axes]])
    return np.hstack(columns)


def _manifest_of_split(job: AnyJob, outputs: Outputs, split: str, record: Json) -> bytes:
    """It lets the folder stand alone. It is an output itself, so it says nothing of when or how it was made."""
    files = {name: digest for name, digest in outputs.digests().items() if name.rpartition("/")[0] == split}
    samples = sum(record["rows"])
    return documents.dump(
        "manifest",
        {
            "step": job.step,
            "version": VERSION,
            "fingerprint": "",
            "settings": {},
            "summary": f"The split {split!r}: {counted(samples, 'sample')}.",
            "metrics": {"samples": samples},
            "warnings": [],
            **{key: value for key, value in record.items() if key != "inputs"},
            "outputs": listing_of({name.rpartition("/")[2]: digest for name, digest in files.items()}),
        },
    )
