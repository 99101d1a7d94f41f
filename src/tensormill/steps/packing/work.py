"""Packs one unit into a shard."""

from collections.abc import Callable, Sequence

from tensormill import storage
from tensormill.dataset import classes
from tensormill.dataset.label_tables import Label
from tensormill.dataset.labels import StoredLabels
from tensormill.dataset.reader import Opened, Sample, Stored
from tensormill.dataset.schema import Field
from tensormill.engine.records import Record
from tensormill.errors import BadFileError, raise_all
from tensormill.formats.container import BARE
from tensormill.formats.lazy import LazyArray
from tensormill.steps.packing import fields
from tensormill.steps.packing.model import PackTask
from tensormill.storage import Source
from tensormill.writers import shard

PASS = "pack"
LEFT_OUT = Record("left_out", list[str])
"""The entries that are no field of the schema."""
_LABEL = Field(name="", key=BARE)
"""Stands for the labels among a sample's arrays, so that each entry of a file gets its own."""


def work(task: PackTask) -> None:
    problems = []
    openers = storage.open_each([entry for files in task.unit.items for entry in files])
    with task.saving() as result, shard.unit(task, result, task.job.plan.output) as writer:
        packer = _Packer(task, writer)
        for position, files in enumerate(task.unit.items):
            try:
                packer.add(position, [next(openers)[1] for _ in files])
            except BadFileError as error:  # Its traceback would keep the file in memory.
                problems.append(BadFileError(error.file, error.reason))
        raise_all(problems)
        result.save(LEFT_OUT, sorted(packer.left_out))


class _Packer:
    def __init__(self, task: PackTask, writer: shard.ShardWriter) -> None:
        self._plan, self._unit, self._writer = task.job.plan, task.unit, writer
        self._reader, self._source = self._plan.reader, self._plan.schema.labels.source
        self._names = list(self._plan.columns)
        self._by_rows = self._plan.schema.sample == "row"
        self._split_folder = self._plan.folder[len(self._reader.roots[0]) + 1 :]
        checks_labels = self._source == "folders" and task.job.settings.labels is None
        self._targets = {name: at for at, name in enumerate(self._plan.output.classes or ())} if checks_labels else {}
        self.left_out: set[str] = set()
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
        for array in arrays if count else ():
            if not isinstance(array, LazyArray):
                if not self._by_rows:
                    reason = "the rows of a column differ in length. If each is a sample, give --batched."
                    raise BadFileError(array.uri, reason, "wrong-shape")
            elif start == 0 and not array.read_verifies:
                array.verify()
        name = sample.name.removeprefix(f"{self._split_folder}/")
        values = dict(zip(self._plan.columns.values(), arrays, strict=True))
        if not self._by_rows:
            self._writer.add(name, values, labels.read(0, 1)[0] if isinstance(labels, StoredLabels) else labels)
            return
        for first in range(start, stop, shard.BLOCK_ROWS):
            last = min(first + shard.BLOCK_ROWS, stop)
            own = labels.read(first, last) if isinstance(labels, StoredLabels) else [labels] * (last - first)
            self._writer.add_rows(name, values, first, last, None if labels is None else own)

    def _note_other_entries(self, opened: Opened) -> None:
        """Those that the schema lacks, since only a few files have them."""
        keys = tuple(opened.file.keys or ())
        if opened.arrays and keys != self._last_keys.get(opened.part):
            self._last_keys[opened.part] = keys
            self.left_out.update(self._reader.finders[opened.part].match(keys).others)


def _check_stored_label(opened: Opened, target: int) -> None:
    label = classes.label_of(opened.file)
    if label is not None and label != target:
        reason = (
            f"its label is {label}, but its folder's target is {target}. Is it in the right class? "
            "--labels label takes the stored labels, and --labels folders takes the folders."
        )
        raise BadFileError(opened.entry.uri, reason, "wrong-label")
