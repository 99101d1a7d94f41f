"""Packs one unit into a shard."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tensormill import storage
from tensormill.dataset.fields import Named
from tensormill.engine.publish import Outputs, Staged
from tensormill.engine.records import Record
from tensormill.errors import BadFileError, raise_all
from tensormill.formats import opening
from tensormill.formats.container import TensorFile
from tensormill.steps.packing import entries, label_files, samples
from tensormill.steps.packing.model import Label, PackPlan, PackTask, PackUnit
from tensormill.steps.packing.writer import ShardWriter
from tensormill.storage import Entry, Source

PASS = "pack"
CHECKSUMS, LENGTHS, LABELS = "checksums", "lengths", "labels"
"""A result's arrays, with a row for each sample. The labels are positions in `Packed.labels`."""
_TEXT_LABEL_BYTES = 1000
_LISTED_ONE_IN = 64
"""In class folders. Listing every entry of an .npz opens them all, which would slow packing by a fifth."""


class Run(NamedTuple):
    """Consecutive samples from one file."""

    name: str
    rows: tuple[int, int] | None
    """None for a file that is one sample."""


@dataclass
class Packed:
    """What a unit found."""

    labels: list[Label] = field(default_factory=list)
    """Each once."""
    left_out: list[str] = field(default_factory=list)
    """The fields that were not packed."""
    side_files: list[str] = field(default_factory=list)
    named: Named | None = None


STAGED, PACKED, RUNS = Record("shard", Staged), Record("packed", Packed), Record("runs", list[Run])


def work(task: PackTask) -> None:
    outputs, problems = Outputs(task.job), []
    with outputs.writing("shard.npy") as path, path.open("wb") as file:
        packer = _Packer(task.job.plan, task.unit, ShardWriter(file, task.job.plan.fields))
        for position, openers in enumerate(_opened(task.unit)):
            try:
                packer.add(position, openers)
            except BadFileError as error:  # Its traceback would keep the file in memory.
                problems.append(BadFileError(error.file, error.reason))
        raise_all(problems)
        checksums, lengths = packer.writer.finish()
    packer.found.labels, packer.found.named = list(packer.positions), packer.reader.only.usual
    packer.found.left_out = sorted(packer.left_out)
    with task.saving() as result:
        result.save(STAGED, outputs.hand_over("shard.npy"))
        result.save(PACKED, packer.found)
        result.save(RUNS, packer.runs)
        result.put(CHECKSUMS, checksums)
        result.put(LENGTHS, lengths)
        result.put(LABELS, np.array(packer.labels, np.int64))


def _opened(unit: PackUnit) -> Iterator[list[Callable[[], Source] | None]]:
    """For each sample, what opens its files. A companion that is missing has None."""
    parts: list[Sequence[Entry | None]] = [unit.files, *unit.companions]
    in_order = [entry for files in zip(*parts, strict=True) for entry in files if entry]
    openers = storage.open_each(in_order)
    for files in zip(*parts, strict=True):
        yield [next(openers)[1] if entry else None for entry in files]


class _Packer:
    def __init__(self, plan: PackPlan, unit: PackUnit, writer: ShardWriter) -> None:
        self._plan, self._unit = plan, unit
        self.writer, self.reader, self.found = writer, samples.Reader(plan), Packed()
        self.runs: list[Run] = []
        self.left_out: set[str] = set()
        self.labels = array("q")
        self.positions: dict[Label, int] = {}

    def add(self, position: int, openers: list[Callable[[], Source] | None]) -> None:
        whole, *companions = [opening.open_file(opener()) for opener in openers[: self._plan.parts] if opener]
        mains, others = entries.as_files(whole, self._plan.keyed)
        self.left_out |= others
        for main in mains:
            try:
                self._add_samples(position, [main, *companions], openers[-1])
            except BadFileError as error:
                if error.file == whole.uri:  # An array knows its file, but not which sample it is.
                    raise BadFileError(main.uri, error.reason) from None
                raise

    def _add_samples(self, position: int, files: list[TensorFile], last: Callable[[], Source] | None) -> None:
        main, is_first_part = files[0], not self._unit.rows or self._unit.rows[0] == 0
        lists_the_rest = not self._plan.is_one_named_array or position % _LISTED_ONE_IN == 0
        try:
            found, left_out = self.reader.open(files, lists_the_rest=lists_the_rest)
        except BadFileError as error:
            if error.file != main.uri or not self.reader.is_side_file(main):
                raise
            self.found.side_files.append(main.uri)
            return
        for variant, arrays in found:
            count = arrays[0].shape[0] if self._plan.batched else 1
            start, stop = self._unit.rows or (0, count)
            labels = []
            if self._plan.has_labels:
                labels = self._labels(position, files, variant, last, count, start, stop)
            for stored in arrays:
                if is_first_part and not stored.read_verifies:
                    stored.verify()
            if self._plan.batched:
                self.writer.add_rows(arrays, start, stop)
            else:
                self.writer.add_one(arrays)
            self.labels.extend(self.positions.setdefault(label, len(self.positions)) for label in labels)
            name = main.uri[len(self._plan.folder) + 1 :]
            self.runs.append(
                Run(f"{name}#{variant}" if variant else name, (start, stop) if self._plan.batched else None)
            )
        self.left_out |= left_out

    def _labels(
        self,
        position: int,
        files: list[TensorFile],
        variant: str,
        last: Callable[[], Source] | None,
        count: int,
        start: int,
        stop: int,
    ) -> list[Label]:
        """A file that holds only the label is the `last` of a sample's files."""
        where = self._plan.label_field
        if where is None:
            label = self._unit.labels[position] if self._unit.labels else None
            if label is not None:
                return [label] * (stop - start)
        elif where.part < len(files):
            key = where.key and entries.key_for(files[where.part], where.key, variant)
            return samples.labels_in(files[where.part], key, count, start, stop)
        elif last:
            source = last()
            if source.uri.lower().endswith(label_files.TEXT_LABELS):
                return [_text_label(source)] * (stop - start)
            return samples.labels_in(opening.open_file(source), None, count, start, stop)
        reason = f"{self._plan.labels_from} has no label for it. Add one, or leave the file out with --exclude."
        raise BadFileError(files[0].uri, reason, "wrong-label")


def _text_label(source: Source) -> Label:
    if source.size > _TEXT_LABEL_BYTES:
        raise BadFileError(source.uri, f"it has {source.size:,} bytes, too many for a label.", "wrong-label")
    return label_files.as_label(source.uri, label_files.text_of(source.uri, bytes(source.read(0, source.size))))
