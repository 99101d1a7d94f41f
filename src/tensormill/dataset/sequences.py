"""Any dataset as named sequences of rows, split by split.

A sample's channel axis is the width, and its other axes count its rows, so a vector is a sequence of one row. A planner
cuts `Sequences` into units, and workers read those through its `Source`.
"""

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from tensormill import storage
from tensormill.dataset import labels, names
from tensormill.dataset.dataset import Dataset, Item
from tensormill.dataset.describe import packing
from tensormill.dataset.edits import Options
from tensormill.dataset.labels import Labelling
from tensormill.dataset.layouts import cluster_ids, fairseq
from tensormill.dataset.layouts.packed import Pack
from tensormill.dataset.reader import Opened, Reader
from tensormill.dataset.schema import ANY, OTHER, Shape
from tensormill.dataset.sequence_reader import (
    UNSPLIT,
    Files,
    Source,
    Unit,
    mask_fits,
    sample_count,
    utterance_ranges,
    without_axis,
)
from tensormill.errors import BadFileError, DataError, UsageError, raise_all
from tensormill.formats import dtypes, limits, opening
from tensormill.formats.container import Cells, listed
from tensormill.formats.dtypes import Array
from tensormill.formats.lazy import LazyArray

_MOST_FILES = 32_768
_MOST_SAMPLES = 500_000
"""In a unit of a file that can be cut. Tiny files and rows cost time by their number, not by their bytes."""
_PART = re.compile(r"[0-9]{1,6}_([0-9]{1,6})")
_USUAL_MASK, NO_MASK = "attention_mask", "none"


class Sequences:
    """Making one lists the input and opens its first sample. `out` is the step's own output folder.

    With `matrices`, the rows of a table, of a lone matrix or of files that look like batches are the samples. `mask`
    names a field or is `none`. By default, it is an attention mask that has a value for each row.
    """

    def __init__(
        self, root: str, options: Options, out: str | None = None, *, matrices: bool = False, mask: str | None = None
    ) -> None:
        # A list may name rows, which are samples only once the files are known to be matrices.
        dataset = Dataset([root], replace(options, exclude_from=None) if matrices else options, out)
        self.remarks = []
        if matrices and _holds_matrices(dataset):
            options = replace(options, batched=True)
            self.remarks.append("Each row is taken for a sample, as with --batched.")
        self.dataset = dataset = dataset if dataset.options == options else Dataset([root], options, out)
        dataset.require_fields()
        self.remarks += [*dataset.remarks(), *dataset.description.notes]
        dataset.settle("samples")
        raise_all([*dataset.listing.omitted.blocked, *dataset.unplaced], "--exclude leaves files out.")
        self.warnings = dataset.listing.omitted.warnings()
        self.is_fairseq = dataset.schema.sample == "utterance"
        self._chosen = _chosen_field(dataset)
        self._field = next(iter(self._chosen))
        self._lengths_field = _lengths_field(dataset, self._field)
        self._speech: dict[str, fairseq.Split] = {}
        self._labellings: dict[str, Labelling] = {}
        self._mask = _mask_field(dataset, self._field, mask)
        if self._mask:
            self.remarks.append(f"The rows where {self._mask!r} is zero are left out. --mask none keeps them.")
        self._items = self._find_items()
        self.splits = list(self._items)
        shards = self._reader.shards
        self._packs = {
            split: Pack.require(shards[own[0].files[0].uri].folder) for split, own in self._items.items() if shards
        }
        """As they are now. A shard's own pack lacks the classes that came later."""
        self.training = self._training(options)
        self.source = self._source()

    @property
    def classes(self) -> list[str] | None:
        """The names in all splits. None if the labels are numbers, or if only the samples' own files have them."""
        if self._packs:
            packs = (self._packs[split] for split in [*self.training, *self.splits])
            named = (name for pack in packs if pack.has_labels and pack.named_classes for name in pack.classes)
            return list(dict.fromkeys(named)) or None
        return self._labelling(self.training[0]).classes

    def has_labels(self, split: str) -> bool:
        if self._packs:
            return self._packs[split].has_labels
        source = self.dataset.schema.labels.source
        if self.is_fairseq or self._lengths_field or source == "none":
            return False
        return source != "folders" or any(item.place.class_name for item in self._items[split])

    def speech(self, split: str) -> fairseq.Split:
        """A split in fairseq's layout, checked, and with the excluded utterances still in it."""
        if split not in self._speech:
            self._speech[split] = fairseq.Folder(self.dataset.roots[0]).open(split)
            raise_all(self._speech[split].problems)
        return self._speech[split]

    def dropped(self, split: str) -> list[int]:
        """The numbers of the excluded utterances of a split in fairseq's layout."""
        read, numbers, first = {item.files[0].uri for item in self._items[split]}, [], 0
        for part in self.speech(split).parts:
            count, uri = len(part.lengths), part.entry.uri
            own = self.source.reader.exclusions.numbers(uri) if uri in read else range(count)
            numbers += [first + number for number in own if number < count]
            first += count
        return numbers

    def units(self, split: str, unit_size: int) -> Iterator[Unit]:
        items = self._items[split]
        if self._packs:
            return self._pack_units(split, unit_size)
        if self.is_fairseq:
            read = {item.files[0].uri for item in items}
            parts = [((part.entry,), part.lengths) for part in self.speech(split).parts if part.entry.uri in read]
            return self._utterance_units(split, parts, unit_size)
        if self._lengths_field:
            items = self._numbered_parts(items)
            return self._utterance_units(split, ((files, self._read_lengths(files)) for files, _ in items), unit_size)
        return self._file_units(split, unit_size)

    @cached_property
    def _reader(self) -> Reader:
        """An inferred length is no demand, and `Source` checks the rest."""
        schema = self.dataset.schema
        label = schema.labels.where if schema.labels.source == "field" else None
        others = dict.fromkeys(filter(None, (label, self._lengths_field, self._mask)), "")
        return self.dataset.reader(self._chosen | others, checks_arrays=bool(self.dataset.options.schema))

    def _find_items(self) -> dict[str, list[Item]]:
        problems: list[BadFileError] = []
        items: dict[str, list[Item]] = {}
        inner, root = self.dataset.inner_splits, self.dataset.roots[0]
        if unsafe := [name for name in inner.names if re.search(r"^\.|[/\0]", name)]:
            raise DataError(f"{root}: no folder of the output can be named after its split {unsafe[0]!r}. Rename it.")
        for item in self.dataset.items(self._reader.chosen, None, problems):
            for split in [name for name in inner.names if inner.holds(item.files[0].uri, [name])] or [item.place.split]:
                items.setdefault(split, []).append(item)
        raise_all(problems)
        for split in fairseq.Folder(self.dataset.roots[0]).split_names() if self.is_fairseq else ():
            if split in items or not (self.dataset.options.exclude or self.dataset.options.exclude_from):
                self.speech(split)
        if not items:
            raise DataError(f"{self.dataset.roots[0]}: no file holds {self._field!r}.")
        if "" in items and len(items) > 1:
            items[UNSPLIT] = list(dict.fromkeys(items.pop("") + items.get(UNSPLIT, [])))
        return dict(sorted(items.items()))

    def _training(self, options: Options) -> list[str]:
        training = []
        for name in options.splits or ["train"]:
            own = [name] if name in self.splits else [split for split in self.splits if names.split_of(split) == name]
            if not own and options.splits and name:
                there = f"The splits: {listed(self.splits)}." if any(self.splits) else "It has no splits."
                raise DataError(f"{self.dataset.roots[0]}: there is no split {name!r}. {there}")
            training += own if name else self.splits
        return list(dict.fromkeys(training)) or self.splits

    def _source(self) -> Source:
        """The dtype and the width are those of the first sample."""
        own, schema = self.dataset.schema.field(self._field), self.dataset.schema
        for files, _ in itertools.chain(*(self._items[split] for split in [*self.training, *self.splits])):
            opened = self._open(files)
            arrays = (stored.array for file in opened for stored in file.arrays if stored.field.name == self._field)
            array: Any = next((array for array in arrays if isinstance(array, LazyArray | Cells)), None)
            if array is None or (isinstance(array, Cells) and not array.rows):
                continue
            counts_samples = isinstance(array, Cells) or opened[0].is_stack or schema.sample == "row"
            if isinstance(array, Cells):
                shape = tuple(next(array.cells(0, 1)).shape)
            else:
                shape = tuple(array.shape[1:] if counts_samples else array.shape)
            axis = self._axis(own.channels, own.flat, shape, counts_samples and not self._packs)
            width = 1 if axis is None else shape[axis]
            if not 0 < width <= limits.WIDTH:
                raise limits.exceeded(array.uri, f"its width is {width:,}", limits.WIDTH)
            rows = (math.prod(without_axis(shape, axis)),) if self._mask else without_axis(shape, axis)
            dtype, inner = dtypes.name_of(array.dtype), self.dataset.inner_splits
            return Source(
                self._reader, self._field, dtype, width, axis, rows, shape, self._mask, inner if inner.files else None
            )
        raise DataError(f"{self.dataset.roots[0]}: its files hold no samples.")

    def _axis(self, channels: int | None, flat: bool, shape: Shape, counts_samples: bool) -> int | None:
        if flat or not shape:
            return None
        if self.is_fairseq or self._lengths_field:
            return -1
        axis = channels if channels is None or channels < 0 else channels - counts_samples - len(shape)
        if axis is None or not -len(shape) <= axis < 0:
            raise UsageError(
                f"{self.dataset.roots[0]}: which axis of {self._field!r} holds the channels? A sample has the shape "
                f"{list(shape)}. Give --axis, such as --axis -1 for the last."
            )
        return axis

    def _open(self, files: Files) -> list[Opened]:
        return [self._reader.open(entry, storage.at(entry.uri).open(entry)) for entry in files]

    def _labelling(self, split: str) -> Labelling:
        if split not in self._labellings:
            items = self._items[split]
            if not self.has_labels(split):
                labelling = Labelling()
            elif self.dataset.schema.labels.source == "folders":
                labelling = Labelling([item.place.class_name for item in items], classes=self.dataset.classes)
            else:
                uris = [item.files[0].uri for item in items]
                labelling = labels.of_files(self.dataset, uris, has_other_splits=len(self.splits) > 1)
            self._labellings[split] = labelling
        return self._labellings[split]

    def _file_units(self, split: str, unit_size: int) -> Iterator[Unit]:
        items, labelling = [item.files for item in self._items[split]], self._labelling(split)
        starts = np.cumsum([0, *(sum(entry.size for entry in files) for files in items)])
        for start, stop in utterance_ranges(starts, 0, len(items), unit_size, _MOST_FILES):
            own, size = items[start:stop], int(starts[stop] - starts[start])
            spans = self._spans(own[0], size, unit_size) if len(own) == 1 else [None]
            if labelling.files:
                own = [(*files, label) for files, label in zip(own, labelling.files[start:stop], strict=True)]
            for span in spans:
                yield Unit(split, own, size // len(spans), span, list(labelling.values[start:stop]))

    def _spans(self, files: Files, size: int, unit_size: int) -> Sequence[tuple[int, int] | None]:
        """A file of many samples is cut if it can be read in parts."""
        if self.dataset.schema.sample != "row":
            return [None]
        opened = self._open(files)
        samples = list(itertools.islice(self._reader.samples(opened), 2))
        array = samples[0].arrays.get(self._field) if len(samples) == 1 else None
        if not isinstance(array, LazyArray | Cells) or not all(own.file.splittable for own in opened):
            return [None]
        return _equal_spans(sample_count(array), size, unit_size) or [None]

    def _pack_units(self, split: str, unit_size: int) -> Iterator[Unit]:
        for files, _ in self._items[split]:
            count, size = len(self._reader.shards[files[0].uri].samples), files[0].size
            for start, stop in _equal_spans(count, size, unit_size):
                yield Unit(split, [files], size * (stop - start) // count, (start, stop))

    def _utterance_units(self, split: str, parts: Iterable[tuple[Files, Array]], unit_size: int) -> Iterator[Unit]:
        row_bytes = self.source.width * dtypes.named(self.source.dtype).itemsize
        for files, lengths in parts:
            starts = np.append(0, np.cumsum(lengths))
            pieces = -(-int(starts[-1]) * row_bytes // unit_size)
            even = -(-int(starts[-1]) // max(1, pieces)) + int(lengths.max(initial=0))
            for start, stop in utterance_ranges(
                starts, 0, len(lengths), min(even, unit_size // row_bytes), _MOST_SAMPLES
            ):
                size, own = int(starts[stop] - starts[start]) * row_bytes, lengths[start:stop].tolist()
                yield Unit(split, [files], size, (start, stop), lengths=own, first_row=int(starts[start]))

    def _numbered_parts(self, items: Sequence[Item]) -> list[Item]:
        """In numeric order. torchaudio's names end in the part's number and the count, which shows a missing part."""
        options = self.dataset.options
        counts = {int(match[1]) if (match := _PART.fullmatch(item.place.id)) else None for item in items}
        if (
            None not in counts
            and counts != {len(items)}
            and not (options.exclude or options.exclude_from or options.pattern)
        ):
            reason = f"its split's names count {listed(sorted(map(str, counts)))} parts, but there are {len(items):,}."
            raise BadFileError(items[0].files[0].uri, f"{reason} Did every job finish?", "missing-file")
        return sorted(items, key=lambda item: list(map(int, re.findall("[0-9]+", item.place.id))))

    def _read_lengths(self, files: Files) -> Array:
        """torchaudio stores them as floats."""
        frames, stored = (opening.open_tensor(entry) for entry in files)
        lengths = dtypes.widen(stored.read()).reshape(-1)
        if not (np.isfinite(lengths) & (lengths >= 0) & (lengths == np.rint(lengths))).all():
            raise BadFileError(stored.uri, "its lengths are not all whole numbers.", "bad-lengths")
        if (total := sum(map(int, lengths.tolist()))) != (count := sample_count(frames)):
            reason = f"the lengths add up to {total:,} frames, but {storage.basename(frames.uri)} has {count:,}."
            raise BadFileError(stored.uri, f"{reason} {cluster_ids.SAME_RUN}", "bad-lengths")
        return lengths.astype(np.int64)


def _equal_spans(count: int, size: int, unit_size: int) -> list[tuple[int, int]]:
    pieces = min(count, max(-(-size // unit_size), -(-count // _MOST_SAMPLES)))
    return [(count * piece // pieces, count * (piece + 1) // pieces) for piece in range(pieces)]


def _holds_matrices(dataset: Dataset) -> bool:
    schema = dataset.schema
    if schema.sample != "file" or schema.layout == "packed" or dataset.options.schema or schema.main is None:
        return False
    if packing.holds_tables(dataset) or packing.looks_batched(dataset):
        return True
    is_lone = len(dataset.files([schema.main], None)) <= max(1, len(dataset.splits))
    return is_lone and len(schema.field(schema.main).shape or ()) == 2 and not _lengths_field(dataset, schema.main)


def _chosen_field(dataset: Dataset) -> dict[str, str]:
    """The one field to read, as `Dataset.reader` takes it."""
    chosen = {name: glob for own in dataset.chosen for name, glob in own.items()}
    arrays = [own.name for own in dataset.schema.fields if own.is_array]
    if not chosen:
        chosen = dict.fromkeys([dataset.schema.main] if dataset.schema.main else arrays, "")
    if len(chosen) != 1:
        raise UsageError(f"{dataset.roots[0]}: which field is meant? Give --key with one of {listed(list(chosen))}.")
    if dataset.schema.field(name := next(iter(chosen))).dtypes == (OTHER,) and not dataset.schema.field(name).raw:
        raise UsageError(f"{dataset.roots[0]}: {name!r} is no numeric array. The arrays: {listed(arrays)}.")
    return chosen


def _mask_field(dataset: Dataset, main: str, given: str | None) -> str | None:
    """A mask counts only for a sequence, which has one axis of rows."""
    if given == NO_MASK:
        return None
    schema, seen, root = dataset.schema, dataset.description.headers, dataset.roots[0]
    own, shapes = schema.field(main), [header.shape for header in seen.get(main, ())]
    axis = own.channels if own.channels is None or own.channels < 0 or not shapes else own.channels - len(shapes[0])

    def fits(name: str) -> bool:
        masks = [header.shape for header in seen.get(name, ())]
        is_sequence = all(sum(length != 1 for length in mask[schema.sample == "row" :]) <= 1 for mask in masks)
        has_rows = axis in (-1, -2) and all(
            ANY not in shape and len(shape) > 1 + (schema.sample == "row") for shape in shapes
        )
        return is_sequence and has_rows and any(mask_fits(mask, shape, axis) for mask in masks for shape in shapes)

    if given:
        name = labels.field_named(given, schema)
        if name is None or not fits(name):
            raise UsageError(
                f"{root}: --mask {given!r} is no field with a value for each row of the sequences {main!r}."
            )
        return name
    masks = [other.name for other in schema.fields if _USUAL_MASK in other.name and fits(other.name)]
    if len(masks) > 1:
        raise UsageError(f"{root}: {listed(masks)} all fit the rows of {main!r}. Give one as --mask, or --mask none.")
    return masks[0] if masks else None


def _lengths_field(dataset: Dataset, main: str) -> str | None:
    """torchaudio keeps a part's utterances end to end in `NAME.pt`, and their lengths in `len_NAME.pt`."""
    parts = [part for part in dataset.schema.parts if part.joined and len(part.fields) == 1]
    own = [template.rpartition("/") for part in parts if part.fields[0].name == main for template in part.files]
    wanted = {f"{folder}{slash}len_{name}" for folder, slash, name in own}
    return next((part.fields[0].name for part in parts if wanted == set(part.files)), None)
