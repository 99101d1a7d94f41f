"""Packs one unit into a shard."""

import itertools
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

from tensormill import storage
from tensormill.dataset import classes, written
from tensormill.dataset.label_tables import Label
from tensormill.dataset.labels import StoredLabels
from tensormill.dataset.reader import Opened, Sample, Stored
from tensormill.dataset.schema import Field
from tensormill.engine.records import Record
from tensormill.errors import BadFileError, UsageError, raise_all
from tensormill.formats.container import BARE, Cells, listed
from tensormill.formats.lazy import LazyArray
from tensormill.steps.packing import captions, fields
from tensormill.steps.packing.model import PackTask
from tensormill.storage import Source
from tensormill.writers import growth, shard

PASS = "pack"
LEFT_OUT = Record("left_out", list[str])
"""The entries that could not be packed, in one sample or more."""
_LABEL = Field(name="", key=BARE)
"""Stands for the labels among a sample's arrays, so that each entry of a file gets its own."""
_MOST_RARE_FIELDS = 256
"""In a unit. Each costs every sample a number, and every batch a tensor."""
_ADVICE = {
    "missing-key": (
        "If only some samples are meant to have a field, write a schema with `tensormill inspect --out schema.json`, "
        'give the field "optional": true there, and give that file as --schema.'
    ),
    "wrong-dtype": "--key chooses the fields.",
}


def work(task: PackTask) -> None:
    problems, unit = [], task.unit
    items = list(map(unit.files_of, range(len(unit.items))))
    openers = (opener for _, opener in storage.open_each(list(itertools.chain(*items))))
    with task.saving() as result, shard.unit(task, result, task.job.plan.output) as writer:
        packer = _Packer(task, writer)
        for position, files in enumerate(items):
            try:
                packer.add(position, list(itertools.islice(openers, len(files))))
            except BadFileError as error:  # Its traceback would keep the file in memory.
                problems.append(BadFileError(error.file, error.reason, error.code))
        raise_all(problems, _ADVICE.get(problems[0].code, "") if problems else "")
        result.save(LEFT_OUT, sorted(packer.left_out))


class _Packer:
    def __init__(self, task: PackTask, writer: shard.ShardWriter) -> None:
        job = task.job
        self._plan, self._unit, self._writer = job.plan, task.unit, writer
        self._reader, self._source = self._plan.reader, self._plan.schema.labels.source
        self._names, self._extras = list(self._plan.columns), set(self._plan.extras)
        self._by_rows, self._keys = self._plan.schema.sample == "row", job.settings.key
        self._targets: dict[Label | None, list[int]] = {}
        """What the label that a class's files store may be: the class's position now, or its target in the pack."""
        if self._source == "folders" and job.settings.labels is None:
            now = self._plan.output.classes or []
            self._targets = {name: [position] for position, name in enumerate(now)}
            for target, name in enumerate(dict.fromkeys([*(job.earlier["classes"] if job.earlier else ()), *now])):
                self._targets[name].append(target)
        self._sound_labels: set[tuple[Label | None, Hashable]] = set()
        self._needs_preparing = self._source == "field" or bool(self._extras) or not self._plan.chose_fields
        self._rare: set[str] = set()
        self.left_out: set[str] = set()

    def add(self, position: int, openers: list[Callable[[], Source]]) -> None:
        unit, entries = self._unit, self._unit.items[position]
        label = unit.labels[position] if unit.labels else None
        sources = [opener() for opener in openers]
        data = sources.copy()
        caption = {captions.FIELD: captions.read(data.pop())} if len(data) > len(entries) else {}
        labels = StoredLabels.in_file(data.pop()) if self._source == "files" else label
        files = list(map(self._reader.open, entries, data))
        if self._targets:
            self._check_stored_label(files[0], label)
        for opened in files if self._needs_preparing else ():
            self._prepare(opened)
        uri, count = entries[0].uri, 0
        for sample, name, own in self._named_samples(files, labels):
            try:
                count += self._add_sample(sample, name, files, own, caption)
            except BadFileError as error:
                if error.file not in (uri, name):
                    raise
                # An array knows its file, but not which sample it is.
                where = uri + sample.name.removeprefix(self._reader.path_of(uri))
                raise BadFileError(where, error.reason, error.code) from None
        if count and self._plan.output.recipe and (unit.rows is None or unit.rows[0] == 0):
            stamp = self._plan.stamp(unit.files_of(position), label)
            self._writer.count_input(growth.sums(stamp, self._plan.output, sources))

    def _prepare(self, opened: Opened) -> None:
        """Give it the labels, and the entries that the schema lacks. What is no array is given its file."""
        arrays = opened.arrays
        if self._source == "field":
            own = [stored for stored in arrays if stored.field.name == self._plan.schema.labels.where]
            arrays.extend(Stored(_LABEL, one.entry, one.key, (opened.file, one.key)) for one in own)
        if opened.entry.uri in self._reader.shards:
            return
        if arrays and not self._plan.chose_fields:
            arrays += self._rare_entries(opened)
        for at, stored in enumerate(arrays if self._extras else ()):
            if stored.field.name in self._extras and not fields.is_array(stored.array):
                arrays[at] = stored._replace(array=fields.Other(opened.file, stored.key, stored.array))

    def _rare_entries(self, opened: Opened) -> Iterator[Stored]:
        """The schema lacks them, since only a few files have them."""
        others = self._reader.finders[opened.part].match(tuple(opened.file.keys or ())).others
        entries = {stored.entry for stored in opened.arrays} if others else set()
        for key in others:
            entry, name = fields.place_of_rare(key, self._plan.schema.parts[opened.part])
            if not self._plan.takes_rare or name is None or name in self._plan.taken_names:
                self.left_out.add(name or key)
            elif not entry or entry in entries:
                self._rare.add(name)
                self._extras.add(name)
                yield Stored(Field(name, key, optional=True), entry, key, opened.file.get(key))
        if len(self._rare) > _MOST_RARE_FIELDS:
            raise UsageError(
                f"{self._plan.folder}: its files have more than {_MOST_RARE_FIELDS} entries that only a few of them "
                f"share, such as {listed(sorted(self._rare)[:3])}. Choose the fields with --key."
            )

    def _named_samples(
        self, files: Sequence[Opened], labels: StoredLabels | Label | None
    ) -> Iterator[tuple[Sample, str, StoredLabels | Label | None]]:
        """Those of a pack keep their names, and their labels unless others are given."""
        entry = files[0].entry
        origin = self._reader.shards.get(entry.uri)
        if origin is None:
            for sample in self._reader.samples(files):
                yield sample, self._plan.name_of(sample.name), labels
            return
        written.check_digest(entry, origin.digest)
        names, own = origin.names(), origin.labels() if self._plan.keeps_labels else None
        for sample in self._reader.samples(files):
            position = int(sample.name.rpartition("#")[2])
            yield sample, names[position], own[position] if own else labels

    def _add_sample(
        self,
        sample: Sample,
        name: str,
        files: Sequence[Opened],
        labels: StoredLabels | Label | None,
        caption: dict[str, str],
    ) -> int:
        """Returns how many samples it stands for, in this unit or in others."""
        arrays = fields.arrays_of(sample, files, self._names)
        count = fields.row_count(arrays, self._names) if self._by_rows else 1
        if self._source == "field":
            if _LABEL.name not in sample.arrays:
                reason = f"it has no key {self._plan.schema.labels.where!r} for its label. Check --labels."
                raise BadFileError(files[0].entry.uri, reason, "missing-key")
            labels = StoredLabels(*sample.arrays[_LABEL.name])
        if isinstance(labels, StoredLabels):
            labels.check(count)
        values: dict[str, Any] = dict(zip(self._plan.columns.values(), arrays, strict=True))
        if self._extras or caption:
            values = caption | self._extras_of(files[0].entry.uri, sample, count) | values
        start, stop = self._unit.rows or (0, count)
        for key, value in values.items() if count else ():
            if isinstance(value, LazyArray):
                if start == 0 and not value.read_verifies and not self._reader.shards:
                    value.verify()
            elif not self._by_rows and isinstance(value, Cells):
                reason = f"the rows of {key!r} differ in length. If each is a sample, give --batched."
                raise BadFileError(value.uri, reason, "wrong-shape")
        if not self._by_rows:
            self._writer.add(name, values, labels.read(0, 1)[0] if isinstance(labels, StoredLabels) else labels)
            return 1
        for first, last in _ranges(start, stop, sample.excluded_rows):
            if isinstance(labels, StoredLabels):
                self._writer.add_rows(name, values, first, last, labels.read(first, last))
            else:
                self._writer.add_rows(name, values, first, last, None if labels is None else [labels] * (last - first))
        return count - len(sample.excluded_rows)

    def _extras_of(self, uri: str, sample: Sample, rows: int) -> dict[str, Any]:
        values = {}
        for name in sorted(self._extras.intersection(sample.arrays)):
            value = stored = sample.arrays[name]
            if self._by_rows:
                value = fields.extra_column(stored, rows)
            elif isinstance(stored, fields.Other):
                value = stored.single(as_float=name in self._plan.floats)
            elif isinstance(stored, Cells) and name not in self._keys:
                value = None
            if value is not None:
                values[name] = value
            elif name in self._keys:
                reason = f"{name!r} is no array of numbers, text or number{' for each row' * self._by_rows}."
                raise BadFileError(uri, reason, "wrong-dtype")
            else:
                self.left_out.add(name)
        return values

    def _check_stored_label(self, opened: Opened, class_name: Label | None) -> None:
        """Reading a label costs much of a small file's time, so one with the checksum of a sound one is not read."""
        checksum = opened.file.checksum_of("label")
        if checksum is not None and (class_name, checksum) in self._sound_labels:
            return
        label, targets = classes.label_of(opened.file), self._targets[class_name]
        if label is not None and label not in targets:
            reason = (
                f"its label is {label}, but its folder's target is {targets[-1]}. Is it in the right class? "
                "--labels label takes the stored labels, and --labels folders takes the folders."
            )
            raise BadFileError(opened.entry.uri, reason, "wrong-label")
        self._sound_labels.add((class_name, checksum))


def _ranges(start: int, stop: int, excluded: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The rows that stay, at most a block at a time."""
    for before, after in itertools.pairwise([start - 1, *(row for row in excluded if start <= row < stop), stop]):
        for first in range(before + 1, after, shard.BLOCK_ROWS):
            yield first, min(first + shard.BLOCK_ROWS, after)
