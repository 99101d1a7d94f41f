"""Any dataset as named sequences of rows, split by split.

A sample's channel axis is the width, and its other axes count its rows, so a vector is a sequence of one row. A planner
cuts `Sequences` into units, and workers read those through its `Source`.
"""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from tensormill import storage
from tensormill.dataset import labels, names
from tensormill.dataset.dataset import Dataset, Item
from tensormill.dataset.describe import packing
from tensormill.dataset.describe.inner_splits import InnerSplits
from tensormill.dataset.edits import Options
from tensormill.dataset.exclusions import Exclusions
from tensormill.dataset.label_tables import Label
from tensormill.dataset.labels import Labelling, StoredLabels
from tensormill.dataset.layouts import cluster_ids, fairseq
from tensormill.dataset.layouts.packed import Pack
from tensormill.dataset.reader import Opened, Reader, Sample
from tensormill.dataset.schema import ANY, OTHER, Shape
from tensormill.errors import BadFileError, DataError, UsageError, raise_all
from tensormill.formats import dtypes, limits, opening, values
from tensormill.formats.container import Cells, listed
from tensormill.formats.dtypes import Array, DType
from tensormill.formats.lazy import BLOCK_BYTES, Box, LazyArray, RowRange
from tensormill.formats.tensor import Tensor
from tensormill.storage import Entry

_MOST_FILES = 32_768
_MOST_SAMPLES = 500_000
"""In a unit of a file that can be cut. Tiny files and rows cost time by their number, not by their bytes."""
_BATCH_SAMPLES = 65_536
_PART = re.compile(r"[0-9]{1,6}_([0-9]{1,6})")
_UNSPLIT = "unsplit"
"""The split of the files that lie in none, where others do. Its output needs a folder of its own."""
_USUAL_MASK, NO_MASK = "attention_mask", "none"

Files = tuple[Entry, ...]


@dataclass(frozen=True)
class Unit:
    """Consecutive samples of one split."""

    split: str
    items: list[Files]
    """The files that are read together. Where the labels have files of their own, that file comes last."""
    size: int
    """The input bytes that it stands for."""
    span: tuple[int, int] | None = None
    """A range of the samples of its one item."""
    labels: list[Label] = field(default_factory=list)
    """For each item, if they are known without opening it."""
    lengths: list[int] | None = None
    """Of the span's utterances, where those lie end to end from `first_row` on."""
    first_row: int = 0


@dataclass(eq=False)
class Batch:
    """Whole samples. It is larger than a block only if it is one long sample, whose rows then stay in their file."""

    names: list[str]
    labels: list[Label]
    shapes: list[Shape]
    """Without the channel axis."""
    rows: LazyArray
    """All samples' rows end to end. Reading them refuses NaN and Inf."""

    @cached_property
    def lengths(self) -> Array:
        return np.fromiter(map(math.prod, self.shapes), np.int64, len(self.shapes))


class _Rows(LazyArray):
    """An array as `[rows, width]`, or those of its rows that a mask keeps.

    `origin` is where its first axis starts in the file, for messages.
    """

    def __init__(self, array: LazyArray, axis: int | None, origin: int = 0, mask: Array | None = None) -> None:
        self._array, self._origin = array, origin
        self._axis = None if axis is None else len(array.shape) + axis
        self._others = [at for at in range(len(array.shape)) if at != self._axis]
        self._stored = math.prod(array.shape[at] for at in self._others)
        self._kept = None if mask is None else np.flatnonzero(mask)
        self.shape = self._stored if self._kept is None else len(self._kept), 1 if axis is None else array.shape[axis]

    @property
    def uri(self) -> str:
        return self._array.uri

    @property
    def dtype(self) -> DType:
        return self._array.dtype

    def read(self, box: Box | None = None) -> Array:
        (start, stop), columns = box or ((0, self.shape[0]), (0, self.shape[1]))
        if start == stop:
            return np.empty((0, columns[1] - columns[0]), self.dtype)
        kept = None if self._kept is None else self._kept[start:stop]
        if kept is not None:
            start, stop = int(kept[0]), int(kept[-1]) + 1
        bounds, skipped = [(0, length) for length in self._array.shape], 0
        if stop - start < self._stored:
            outer = next(at for at in self._others if self._array.shape[at] > 1)
            step = self._stored // self._array.shape[outer]
            bounds[outer], skipped = (start // step, -(-stop // step)), start // step * step
        block = self._array.read(tuple(bounds) if stop - start < self._stored else None)
        rows = block if self._axis in (None, block.ndim - 1) else np.moveaxis(block, self._axis or 0, -1)
        rows = rows.reshape(-1, self.shape[1])
        corner = [low + (0 if at else self._origin) for at, (low, _) in enumerate(bounds)]
        if kept is None:
            values.check_finite(self.uri, block, corner)
            return rows[start - skipped : stop - skipped, slice(*columns)]
        if not np.isfinite(dtypes.widen(rows := rows[kept - skipped])).all():  # Padding may hold anything.
            values.check_finite(self.uri, block, corner)
        return rows[:, slice(*columns)]


@dataclass(frozen=True)
class Source:
    """What a worker needs to read a unit."""

    reader: Reader
    field: str
    dtype: str
    width: int
    axis: int | None
    """The channel axis, counted from the end. With None, each value is a row."""
    shape: Shape
    """Of the first sample, without the channel axis. The others have as many axes. With a mask, that is one."""
    stored_shape: Shape
    """Of the first sample as it is stored."""
    mask: str | None = None
    """The field that is zero for the rows that are padding. Those are left out."""
    inner: InnerSplits | None = None
    """The splits, if they lie within the files."""
    counted_once: tuple[str, ...] = ()
    """A sample that several of these splits share is read only in the first."""

    def once(self, splits: Sequence[str]) -> "Source":
        """For a fit on these splits, which may overlap if they lie within files."""
        return replace(self, counted_once=tuple(splits))

    def batches(self, unit: Unit, block_bytes: int = BLOCK_BYTES) -> Iterator[Batch]:
        """The unit's samples in order, less the excluded ones."""
        names: list[str] = []
        own_labels: list[Label] = []
        shapes: list[Shape] = []
        blocks: list[Array] = []
        size = 0

        def gathered() -> Iterator[Batch]:
            nonlocal size
            if names:
                rows = np.concatenate(blocks) if len(blocks) > 1 else blocks[0]
                yield Batch(names.copy(), own_labels.copy(), shapes.copy(), Tensor.of(unit.items[0][0].uri, rows))
            for held in (names, own_labels, shapes, blocks):
                held.clear()
            size = 0

        for piece in self._pieces(unit, block_bytes):
            is_large = 2 * piece.rows.nbytes > block_bytes
            if is_large or size + piece.rows.nbytes > block_bytes or len(names) >= _BATCH_SAMPLES:
                yield from gathered()
            if is_large:
                yield piece
                continue
            names += piece.names
            own_labels += piece.labels
            shapes += piece.shapes
            block = piece.rows.read()
            blocks.append(block if block.nbytes > 1 << 18 else block.copy())  # A view keeps its whole file alive.
            size += block.nbytes
        yield from gathered()

    def count(self, unit: Unit) -> int:
        """The unit's rows, from headers alone where the format allows that."""
        return sum(piece.rows.shape[0] for piece in self._pieces(unit, BLOCK_BYTES, verifies=False))

    def _pieces(self, unit: Unit, block_bytes: int, *, verifies: bool = True) -> Iterator[Batch]:
        """Batches of any size up to a block, none of which has been read."""
        if unit.lengths is not None:
            yield from self._utterances(unit, np.array(unit.lengths, np.int64), block_bytes, verifies)
            return
        verifies = verifies and not (unit.span and unit.span[0])
        reader, items = self._of_split(unit)
        openers = storage.open_each([entry for entries in items.values() for entry in entries])
        has_label_files = reader.schema.labels.source == "files"
        for position, entries in items.items():
            sources = [next(openers)[1]() for _ in entries]
            given: StoredLabels | Label | None = StoredLabels.in_file(sources.pop()) if has_label_files else None
            files = [reader.open(entry, source) for entry, source in zip(entries, sources, strict=False)]
            if entries[0].uri in self.reader.shards:
                yield from self._packed(unit, files[0], block_bytes, verifies)
                continue
            given = unit.labels[position] if unit.labels else given
            for sample in reader.samples(files):
                array = self._array(sample.arrays, entries[0].uri)
                if verifies and isinstance(array, LazyArray) and not array.read_verifies:
                    array.verify()
                label = _stored_labels(self.reader, sample, files) or given
                mask = self._mask(sample.arrays, array)
                if isinstance(array, LazyArray) and self.reader.schema.sample != "row":
                    yield Batch([sample.name], _labels(label, 1, 0, 1), *self._one(array, mask))
                    continue
                count = _first_axis(array)
                for start, stop, shapes, rows in self._ranges(
                    array, mask, unit.span, sample.excluded_rows, block_bytes
                ):
                    own = [f"{sample.name}#{row}" for row in range(start, stop)]
                    yield Batch(own, _labels(label, count, start, stop), shapes, rows)

    def _of_split(self, unit: Unit) -> tuple[Reader, dict[int, Files]]:
        """A reader that leaves out the other splits' samples, and by position the items that have any left."""
        items = dict(enumerate(unit.items))
        if self.inner is None:
            return self.reader, items
        own = [unit.split, ""] if unit.split == _UNSPLIT else [unit.split]
        earlier = list(itertools.takewhile(lambda split: split != unit.split, self.counted_once))
        earlier += [""] if _UNSPLIT in earlier else []
        items = {at: files for at, files in items.items() if self.inner.holds(files[0].uri, own, earlier)}
        within = {
            uri: (*self.reader.exclusions.within.get(uri, ()), *self.inner.outside(uri, own, earlier))
            for uri in (files[0].uri for files in items.values())
        }
        return replace(self.reader, exclusions=Exclusions(within)), items

    def _utterances(self, unit: Unit, lengths: Array, block_bytes: int, verifies: bool) -> Iterator[Batch]:
        entry, first = unit.items[0][0], unit.span[0] if unit.span else 0
        frames, path = opening.open_tensor(entry), self.reader.path_of(entry.uri)
        self._check(frames, frames.shape)
        if verifies and not first:
            frames.verify()
        starts = unit.first_row + np.append(0, np.cumsum(lengths))
        most = max(1, block_bytes // (self.width * frames.dtype.itemsize))
        for low, high in _kept((first, first + len(lengths)), self.reader.exclusions.numbers(entry.uri)):
            for start, stop in _cut(starts, low - first, high - first, most, _BATCH_SAMPLES):
                rows = RowRange(frames, int(starts[start]), int(starts[stop]))
                own = [f"{path}#{number}" for number in range(first + start, first + stop)]
                shapes: list[Shape] = [(length,) for length in lengths[start:stop].tolist()]
                yield Batch(own, [], shapes, _Rows(rows, self.axis, int(starts[start])))

    def _packed(self, unit: Unit, opened: Opened, block_bytes: int, verifies: bool) -> Iterator[Batch]:
        shard, excluded = self.reader.shards[opened.entry.uri], self.reader.exclusions.numbers(opened.entry.uri)
        own_names = shard.names()
        own_labels = shard.labels() or []
        arrays = (stored.array for stored in opened.arrays if isinstance(stored.array, LazyArray))
        if verifies and (first := next((array for array in arrays if array.nbytes), None)):
            first.verify()  # This checks the whole shard.
        if opened.is_stack:
            for start, stop, shapes, rows in self._ranges(
                opened.arrays[0].array, None, unit.span, excluded, block_bytes
            ):
                yield Batch(own_names[start:stop], own_labels[start:stop], shapes, rows)
            return
        samples: dict[str, dict[str, Any]] = defaultdict(dict)
        for stored in opened.arrays:
            samples[stored.entry][stored.field.name] = stored.array
        for low, high in _kept(unit.span or (0, len(own_names)), excluded):
            for at in range(low, high):
                array = self._array(samples[str(at)], f"{opened.entry.uri}#{at}")
                assert isinstance(array, LazyArray)
                shapes, rows = self._one(array, self._mask(samples[str(at)], array))
                yield Batch([own_names[at]], own_labels[at : at + 1], shapes, rows)

    def _one(self, array: LazyArray, mask: LazyArray | None) -> tuple[list[Shape], LazyArray]:
        shape = self._check(array, array.shape)
        rows = _Rows(array, self.axis, mask=dtypes.widen(mask.read()) if mask else None)
        return [rows.shape[:1] if mask else shape], rows

    def _ranges(
        self,
        array: LazyArray | Cells,
        mask: LazyArray | None,
        span: tuple[int, int] | None,
        excluded: Sequence[int],
        block_bytes: int,
    ) -> Iterator[tuple[int, int, list[Shape], LazyArray]]:
        """Of an array whose first axis counts samples: ranges of the samples, with their shapes and rows."""
        for low, high in _kept(span or (0, _first_axis(array)), excluded):
            if isinstance(array, Cells):
                for row, cell in enumerate(array.cells(low, high), low):
                    yield row, row + 1, *self._one(Tensor.of(f"{array.uri}#{row}", cell), None)
                continue
            shape = self._check(array, array.shape[1:])
            step = min(_BATCH_SAMPLES, max(1, block_bytes * array.shape[0] // max(1, array.nbytes)))
            for start in range(low, high, step):
                stop, kept = min(start + step, high), None
                shapes = [shape] * (stop - start)
                if mask:
                    kept = dtypes.widen(mask.rows(start, stop)).reshape(stop - start, math.prod(shape))
                    shapes = [(count,) for count in np.count_nonzero(kept, axis=1).tolist()]
                yield start, stop, shapes, _Rows(RowRange(array, start, stop), self.axis, start, kept)

    def _mask(self, arrays: Mapping[str, Any], array: LazyArray | Cells) -> LazyArray | None:
        if self.mask is None:
            return None
        mask = arrays.get(self.mask)
        if not (
            isinstance(mask, LazyArray) and isinstance(array, LazyArray) and _fits(mask.shape, array.shape, self.axis)
        ):
            reason = f"it has no {self.mask!r} with a value for each row of {self.field!r}. --mask none reads all rows."
            raise BadFileError(array.uri, reason, "wrong-shape")
        return mask

    def _array(self, arrays: Mapping[str, Any], uri: str) -> LazyArray | Cells:
        array = arrays.get(self.field)
        if not isinstance(array, LazyArray | Cells) or not dtypes.is_numeric(array.dtype):
            reason = f"it has no numeric array for {self.field!r}. Check --key, or leave it out with --exclude."
            raise BadFileError(uri, reason, "missing-key")
        return array

    def _check(self, array: LazyArray, shape: Shape) -> Shape:
        """Refuse a sample that is unlike the first. Returns its shape without the channel axis."""
        if len(shape) != len(self.stored_shape) or (self.axis is not None and shape[self.axis] != self.width):
            reason = (
                f"a sample has the shape {list(shape)}, but the first has {list(self.stored_shape)}. "
                "All must have one width and one number of axes. Check --axis, or leave it out with --exclude."
            )
            raise BadFileError(array.uri, reason, "wrong-shape")
        if dtypes.name_of(array.dtype) != self.dtype:
            reason = f"it is {dtypes.name_of(array.dtype)}, but the first sample is {self.dtype}. Save them alike."
            raise BadFileError(array.uri, reason, "wrong-dtype")
        return _without(shape, self.axis)

    def with_channels(self, shape: Shape, width: int | None = None) -> Shape:
        """A sample's shape with its channel axis put back."""
        if self.axis is None:
            return shape
        at = len(shape) + 1 + self.axis
        return (*shape[:at], width or self.width, *shape[at:])


def _without(shape: Shape, axis: int | None) -> Shape:
    return shape if axis is None else shape[:axis] + shape[len(shape) + axis + 1 :]


def _fits(mask: Shape, shape: Shape, axis: int | None) -> bool:
    """Whether a mask has a value for each row. Axes of length 1 do not count."""
    if axis is not None and len(shape) < -axis:
        return False
    return [length for length in mask if length != 1] == [length for length in _without(shape, axis) if length != 1]


def _first_axis(array: LazyArray | Cells) -> int:
    if isinstance(array, Cells):
        return array.rows
    if not array.shape:
        raise BadFileError(array.uri, "it is a single number. With --batched, the first axis counts samples.")
    return array.shape[0]


def _kept(span: tuple[int, int], excluded: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The ranges that the excluded numbers leave of a span."""
    edges = [span[0] - 1, *(number for number in excluded if span[0] <= number < span[1]), span[1]]
    return ((before + 1, after) for before, after in itertools.pairwise(edges) if after > before + 1)


def _cut(starts: Array, low: int, high: int, most_rows: int, most: int) -> Iterator[tuple[int, int]]:
    """Ranges of the utterances from `low` to `high`. Only a lone utterance may have more than `most_rows`."""
    while low < high:
        fitting = int(np.searchsorted(starts, starts[low] + most_rows, "right")) - 1
        stop = min(high, low + most, max(low + 1, fitting))
        yield low, stop
        low = stop


def _stored_labels(reader: Reader, sample: Sample, files: Sequence[Opened]) -> StoredLabels | None:
    """Those that a field holds."""
    if reader.schema.labels.source != "field":
        return None
    name = reader.schema.labels.where
    own = [(opened.file, stored) for opened in files for stored in opened.arrays if stored.field.name == name]
    for file, stored in own:
        if len(own) == 1 or sample.name.endswith(f"#{stored.entry}"):
            return StoredLabels(file, stored.key)
    raise BadFileError(files[0].entry.uri, f"it has no key {name!r} for its label. Check --labels.", "missing-key")


def _labels(labels: StoredLabels | Label | None, count: int, start: int, stop: int) -> list[Label]:
    if isinstance(labels, StoredLabels):
        labels.check(count)
        return labels.read(start, stop)
    return [] if labels is None else [labels] * (stop - start)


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
            items[_UNSPLIT] = list(dict.fromkeys(items.pop("") + items.get(_UNSPLIT, [])))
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
            rows = (math.prod(_without(shape, axis)),) if self._mask else _without(shape, axis)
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
        for start, stop in _cut(starts, 0, len(items), unit_size, _MOST_FILES):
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
        return _equal_spans(_first_axis(array), size, unit_size) or [None]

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
            for start, stop in _cut(starts, 0, len(lengths), min(even, unit_size // row_bytes), _MOST_SAMPLES):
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
        if (total := sum(map(int, lengths.tolist()))) != (count := _first_axis(frames)):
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
        return is_sequence and has_rows and any(_fits(mask, shape, axis) for mask in masks for shape in shapes)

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
