"""Reads a unit of a dataset as batches of sequences, in a worker. `sequences` makes the units and their `Source`."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from tensormill import storage
from tensormill.dataset.describe.inner_splits import InnerSplits
from tensormill.dataset.exclusions import Exclusions
from tensormill.dataset.label_tables import Label
from tensormill.dataset.labels import StoredLabels
from tensormill.dataset.reader import Opened, Reader, Sample
from tensormill.dataset.schema import Shape
from tensormill.errors import BadFileError
from tensormill.formats import dtypes, opening, values
from tensormill.formats.container import Cells
from tensormill.formats.dtypes import Array, DType
from tensormill.formats.lazy import BLOCK_BYTES, Box, LazyArray, RowRange
from tensormill.formats.tensor import Tensor
from tensormill.storage import Entry

_BATCH_SAMPLES = 65_536
UNSPLIT = "unsplit"
"""The split of the files that lie in none, where others do. Its output needs a folder of its own."""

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
                count = sample_count(array)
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
        own = [unit.split, ""] if unit.split == UNSPLIT else [unit.split]
        earlier = list(itertools.takewhile(lambda split: split != unit.split, self.counted_once))
        earlier += [""] if UNSPLIT in earlier else []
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
            for start, stop in utterance_ranges(starts, low - first, high - first, most, _BATCH_SAMPLES):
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
        for low, high in _kept(span or (0, sample_count(array)), excluded):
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
            isinstance(mask, LazyArray)
            and isinstance(array, LazyArray)
            and mask_fits(mask.shape, array.shape, self.axis)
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
        return without_axis(shape, self.axis)

    def with_channels(self, shape: Shape, width: int | None = None) -> Shape:
        """A sample's shape with its channel axis put back."""
        if self.axis is None:
            return shape
        at = len(shape) + 1 + self.axis
        return (*shape[:at], width or self.width, *shape[at:])


def without_axis(shape: Shape, axis: int | None) -> Shape:
    return shape if axis is None else shape[:axis] + shape[len(shape) + axis + 1 :]


def mask_fits(mask: Shape, shape: Shape, axis: int | None) -> bool:
    """Whether a mask has a value for each row. Axes of length 1 do not count."""
    if axis is not None and len(shape) < -axis:
        return False
    return [length for length in mask if length != 1] == [length for length in without_axis(shape, axis) if length != 1]


def sample_count(array: LazyArray | Cells) -> int:
    if isinstance(array, Cells):
        return array.rows
    if not array.shape:
        raise BadFileError(array.uri, "it is a single number. With --batched, the first axis counts samples.")
    return array.shape[0]


def _kept(span: tuple[int, int], excluded: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The ranges that the excluded numbers leave of a span."""
    edges = [span[0] - 1, *(number for number in excluded if span[0] <= number < span[1]), span[1]]
    return ((before + 1, after) for before, after in itertools.pairwise(edges) if after > before + 1)


def utterance_ranges(starts: Array, low: int, high: int, most_rows: int, most: int) -> Iterator[tuple[int, int]]:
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
