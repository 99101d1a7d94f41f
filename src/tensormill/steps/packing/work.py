"""Packs one unit into a shard."""

from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tensormill import storage
from tensormill.dataset import classes
from tensormill.dataset.label_tables import Label
from tensormill.dataset.labels import StoredLabels
from tensormill.dataset.reader import Opened, Sample, Stored
from tensormill.dataset.schema import Field
from tensormill.engine.publish import Outputs, Staged
from tensormill.engine.records import Record
from tensormill.engine.results import ResultWriter
from tensormill.errors import BadFileError, raise_all
from tensormill.formats import dtypes
from tensormill.formats.container import BARE
from tensormill.formats.lazy import LazyArray
from tensormill.steps.packing import fields
from tensormill.steps.packing.fields import Packable
from tensormill.steps.packing.model import PackTask
from tensormill.steps.packing.writer import ShardWriter
from tensormill.storage import Source

PASS = "pack"
CHECKSUMS, LENGTHS, LABELS = "checksums", "lengths", "labels"
"""A result's tables, with a row for each sample, in numbered blocks. The labels are positions in `Packed.labels`."""
_BLOCK_ROWS = 1 << 18
_LABEL = Field(name="", key=BARE)
"""Stands for the labels among a sample's arrays, so that each entry of a file gets its own."""


class Run(NamedTuple):
    """Consecutive samples from one file."""

    name: str
    rows: tuple[int, int] | None
    """None for a single sample that is no row."""


@dataclass
class Packed:
    """What a unit found."""

    blocks: int = 0
    labels: list[Label] = field(default_factory=list)
    """Each once."""
    left_out: list[str] = field(default_factory=list)
    """The entries that are no field of the schema."""


STAGED, PACKED, RUNS = Record("shard", Staged), Record("packed", Packed), Record("runs", list[Run])


def work(task: PackTask) -> None:
    outputs, problems = Outputs(task.job), []
    openers = storage.open_each([entry for files in task.unit.items for entry in files])
    with task.saving() as result:
        with outputs.writing("shard.npy") as path, path.open("wb") as file:
            packer = _Packer(task, ShardWriter(file, task.job.plan.columns), result)
            for position, files in enumerate(task.unit.items):
                try:
                    packer.add(position, [next(openers)[1] for _ in files])
                except BadFileError as error:  # Its traceback would keep the file in memory.
                    problems.append(BadFileError(error.file, error.reason))
            raise_all(problems)
            packer.finish()
        result.save(STAGED, outputs.hand_over("shard.npy"))


class _Packer:
    """It holds one block of the tables at a time, however many rows a file has."""

    def __init__(self, task: PackTask, writer: ShardWriter, result: ResultWriter) -> None:
        self._plan, self._unit, self._writer, self._result = task.job.plan, task.unit, writer, result
        self._reader, self._source = self._plan.reader, self._plan.schema.labels.source
        self._names = [column.field for column in self._plan.columns]
        self._dtypes = [dtypes.named(column.dtype) for column in self._plan.columns]
        self._by_rows = self._plan.schema.sample == "row"
        self._split_folder = self._plan.folder[len(self._reader.roots[0]) + 1 :]
        checks_labels = self._source == "folders" and task.job.settings.labels is None
        self._targets = {name: at for at, name in enumerate(self._plan.classes or ())} if checks_labels else {}
        self._runs: list[Run] = []
        self._blocks = 0
        self._labels = array("q")
        self._positions: dict[Label, int] = {}
        self._left_out: set[str] = set()
        self._last_keys: dict[int, tuple[str, ...]] = {}

    def add(self, position: int, openers: list[Callable[[], Source]]) -> None:
        labels: StoredLabels | Label | None = self._unit.labels[position] if self._unit.labels else None
        if self._source == "files":
            labels = StoredLabels.in_file(openers.pop()())
        entries = self._unit.items[position]
        files = [self._reader.open(entry, opener()) for entry, opener in zip(entries, openers, strict=False)]
        if self._targets:
            _check_stored_label(files[0], self._targets[str(labels)])
        for opened in files:
            if not self._plan.chose_fields:
                self._note_other_entries(opened)
            if self._source == "field":
                own = [stored for stored in opened.arrays if stored.field.name == self._plan.schema.labels.where]
                opened.arrays.extend(Stored(_LABEL, one.entry, one.key, (opened.file, one.key)) for one in own)
        for sample in self._reader.samples(files):
            try:
                self._add_sample(sample, files, labels)
            except BadFileError as error:
                uri = files[0].entry.uri
                if error.file != uri:
                    raise
                # An array knows its file, but not which sample it is.
                raise BadFileError(uri + sample.name.removeprefix(self._reader.path_of(uri)), error.reason) from None

    def _add_sample(self, sample: Sample, files: Sequence[Opened], labels: StoredLabels | Label | None) -> None:
        arrays = fields.arrays_of(sample, files, self._names)
        count = fields.row_count(arrays, self._names) if self._by_rows else 1
        start, stop = self._unit.rows or (0, count)
        if self._source == "field":
            if _LABEL.name not in sample.arrays:
                reason = f"it has no key {self._plan.schema.labels.where!r} for its label. Check --labels."
                raise BadFileError(files[0].entry.uri, reason, "missing-key")
            labels = StoredLabels(*sample.arrays[_LABEL.name])
        if isinstance(labels, StoredLabels):
            labels.check(count)
        if count:
            self._check(arrays, verify=start == 0)
        for first in range(start, stop, _BLOCK_ROWS):
            last = min(first + _BLOCK_ROWS, stop)
            if self._by_rows:
                self._writer.add_rows(arrays, first, last)
            else:
                self._writer.add_one(arrays)
            if labels is not None:
                own = labels.read(first, last) if isinstance(labels, StoredLabels) else [labels] * (last - first)
                self._labels.extend([self._positions.setdefault(label, len(self._positions)) for label in own])
            if len(self._writer.checksums) >= _BLOCK_ROWS:
                self._save_block()
        name = sample.name.removeprefix(f"{self._split_folder}/")
        self._runs.append(Run(name, (start, stop) if self._by_rows else None))

    def _check(self, arrays: Sequence[Packable], *, verify: bool) -> None:
        """A pack has one dtype and rank for a field, even where the schema allows several."""
        for column, dtype, stored in zip(self._plan.columns, self._dtypes, arrays, strict=True):
            if not isinstance(stored, LazyArray):
                if not self._by_rows:
                    reason = f"the rows of {column.field!r} differ in length. If each is a sample, give --batched."
                    raise BadFileError(stored.uri, reason, "wrong-shape")
            elif verify and not stored.read_verifies:
                stored.verify()
            shape = fields.sample_shape(stored, by_rows=self._by_rows)
            if stored.dtype != dtype or len(shape) != len(column.shape):
                reason = (
                    f"{column.field!r} is {dtypes.name_of(stored.dtype)} {list(shape)}, but in the first sample it is "
                    f"{column.dtype} {list(column.shape)}. A pack's field has one dtype, and one number of axes."
                )
                raise BadFileError(stored.uri, reason, "wrong-dtype" if stored.dtype != dtype else "wrong-shape")

    def _note_other_entries(self, opened: Opened) -> None:
        """Those that the schema lacks, since only a few files have them."""
        keys = tuple(opened.file.keys or ())
        if opened.arrays and keys != self._last_keys.get(opened.part):
            self._last_keys[opened.part] = keys
            self._left_out.update(self._reader.finders[opened.part].match(keys).others)

    def _save_block(self) -> None:
        checksums, lengths = self._writer.take_tables()
        for name, table in ((CHECKSUMS, checksums), (LENGTHS, lengths), (LABELS, np.array(self._labels, np.int64))):
            self._result.put(f"{name}{self._blocks}", table)
        self._labels = array("q")
        self._blocks += 1

    def finish(self) -> None:
        self._save_block()
        self._writer.finish()
        self._result.save(PACKED, Packed(self._blocks, list(self._positions), sorted(self._left_out)))
        self._result.save(RUNS, self._runs)


def _check_stored_label(opened: Opened, target: int) -> None:
    label = classes.label_of(opened.file)
    if label is not None and label != target:
        reason = (
            f"its label is {label}, but its folder's target is {target}. Is it in the right class? "
            "--labels label takes the stored labels, and --labels folders takes the folders."
        )
        raise BadFileError(opened.entry.uri, reason, "wrong-label")
