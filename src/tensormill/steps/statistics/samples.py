"""Reads files sample by sample, as a view or a list of excluded samples needs, and applies the user's transform."""

import itertools
from collections import UserDict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tensormill.dataset.layouts import fairseq
from tensormill.dataset.reader import Opened, Reader, Sample
from tensormill.dataset.rows import Span
from tensormill.engine import user_code
from tensormill.engine.user_code import UserFunction
from tensormill.errors import BadFileError, TensormillError
from tensormill.formats import dtypes, limits
from tensormill.formats.container import CellRange, Cells
from tensormill.formats.dtypes import Array
from tensormill.formats.lazy import BLOCK_BYTES, LazyArray, RowRange
from tensormill.formats.tensor import Tensor
from tensormill.storage import Entry


class TransformError(BadFileError):
    """The transform failed on a sample of this file."""


class Piece(NamedTuple):
    """One sample's arrays, or those of several consecutive samples."""

    arrays: Mapping[str, Any]
    columns: Collection[str]
    """In a batch, the arrays whose first axis counts its samples. The others go with each sample."""
    keys: Mapping[str, str]
    """The name in the file of each field whose key has a `*`."""


@dataclass(frozen=True)
class Samples:
    reader: Reader
    transform: UserFunction | None
    lengths: Mapping[str, Entry]
    """For each array in fairseq's layout, by URI, the file of its utterances' lengths."""

    def pieces(self, files: Sequence[Opened], span: Span | None = None) -> Iterator[Piece]:
        """Those of a file and its partners, without the excluded samples, and after the transform."""
        keys = {id(stored.array): stored.key for file in files for stored in file.arrays if stored.entry}
        are_rows = self.reader.schema.sample == "row" and files[0].entry.uri not in self.reader.shards
        samples = self._samples(files)
        for sample in samples if are_rows else (samples[at] for at in _share(len(samples), span)):
            own_keys = {name: keys[id(array)] for name, array in sample.arrays.items() if id(array) in keys}
            if are_rows:
                yield from self._batches(files[0].entry.uri, sample, own_keys, span)
            elif self.transform:
                yield self._transformed(files[0].entry.uri, sample.name, sample.arrays)
            else:
                yield Piece(sample.arrays, (), own_keys)

    def utterances(self, opened: Opened) -> Array:
        """The row at which each of an array's utterances starts, and then the number of its rows."""
        uri, frames = opened.entry.uri, first_axis(opened.arrays[0].array)
        if uri not in self.lengths:
            raise BadFileError(uri, "it has no .lengths file beside it to tell its utterances apart.", "missing-file")
        try:
            bounds = _bounds(self.lengths[uri])
        except BadFileError as error:
            raise BadFileError(uri, f"its lengths cannot be read: {error}", error.code) from None
        if bounds[-1] != frames:
            reason = f"it has {frames:,} frames, but the lengths in {self.lengths[uri].uri} add up to {bounds[-1]:,}."
            raise BadFileError(uri, f"{reason} Were they written by the same run?", "bad-lengths")
        return bounds

    def _samples(self, files: Sequence[Opened]) -> Sequence[Sample]:
        if self.reader.schema.sample != "utterance" or not files[0].arrays:
            return list(self.reader.samples(files))
        uri, stored, bounds = files[0].entry.uri, files[0].arrays[0], self.utterances(files[0])
        path, excluded = self.reader.path_of(uri), set(self.reader.exclusions.numbers(uri))
        return [
            Sample(f"{path}#{number}", {stored.field.name: RowRange(stored.array, start, stop)})
            for number, (start, stop) in enumerate(itertools.pairwise(bounds.tolist()))
            if number not in excluded
        ]

    def _batches(self, uri: str, sample: Sample, keys: Mapping[str, str], span: Span | None) -> Iterator[Piece]:
        """The runs of rows between the excluded ones. A transform gets each row by itself."""
        lengths = {name: first_axis(array) for name, array in sample.arrays.items()}
        count = lengths.get(self.reader.schema.main or "") or max(lengths.values())
        columns = {name: array for name, array in sample.arrays.items() if lengths[name] == count}
        own = _share(count, span)
        gaps = [own.start - 1, *(row for row in sample.excluded_rows if row in own), own.stop]
        for start, stop in ((low + 1, high) for low, high in itertools.pairwise(gaps) if high > low + 1):
            run = {name: _cut(column, start, stop) for name, column in columns.items()}
            if not self.transform:
                yield Piece({**sample.arrays, **run}, run.keys(), keys)
                continue
            for number, values in enumerate(zip(*map(each_row, run.values()), strict=True), start):
                row = {**sample.arrays, **dict(zip(run, values, strict=True))}
                yield self._transformed(uri, f"{sample.name}#{number}", row)

    def _transformed(self, uri: str, name: str, arrays: Mapping[str, Any]) -> Piece:
        assert self.transform
        function, unread = self.transform.load(), _Unread(arrays)
        is_small = sum(getattr(array, "nbytes", 0) for array in arrays.values()) <= BLOCK_BYTES
        try:
            result = user_code.call(function, dict(unread) if is_small else unread)
        except TensormillError:
            raise
        except Exception as error:
            reason = f"{self.transform} failed on {name}, whose fields are {', '.join(arrays)}."
            raise TransformError(uri, f"{reason} {type(error).__name__}: {error}") from error
        if not isinstance(result, Mapping):
            raise TransformError(uri, f"{self.transform} must return a dict of arrays, not {type(result).__name__}.")
        values = result.data if isinstance(result, _Unread) else result
        return Piece({str(key): array for key, own in values.items() if (array := _lazy(uri, own))}, (), {})


class _Unread(UserDict[str, Any]):
    """A sample whose arrays are read when they are asked for. So an episode's pictures cost nothing unless used."""

    def __getitem__(self, name: str) -> Any:
        value = self.data[name]
        if isinstance(value, LazyArray) and value.nbytes > limits.TRANSFORMED_BYTES:
            what = f"{name!r} has {value.nbytes:,} bytes in one sample"
            remedy = 'If each row is a sample, give a --schema that says "sample": "row".'
            raise limits.exceeded(value.uri, what, limits.TRANSFORMED_BYTES, remedy)
        if isinstance(value, Cells):
            self.data[name] = [_own(cell) for cell in each_row(value)]
        elif isinstance(value, LazyArray):
            self.data[name] = _own(value.read())
        elif isinstance(value, np.ndarray) and (not value.flags.writeable or value.dtype == dtypes.BFLOAT16):
            self.data[name] = _own(value)
        return self.data[name]


def _own(values: Array) -> Array:
    """A copy that the transform may change, in a type that numpy computes with."""
    return np.array(values if values.dtype.kind in "biuf" else dtypes.widen(values))


def _lazy(uri: str, value: Any) -> LazyArray | Cells | None:
    """None for what is no numeric array. The values are copied, since a function may use its buffer again."""
    if isinstance(value, LazyArray | Cells):
        return value
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, RuntimeError):
        return None
    return Tensor.of(uri, array.copy()) if dtypes.is_numeric(array.dtype) else None


@lru_cache(maxsize=2)
def _bounds(lengths: Entry) -> Array:
    return np.append(0, np.cumsum(fairseq.read_lengths(lengths)))


def _share(count: int, span: Span | None) -> range:
    part, parts = span or Span(0, 1)
    return range(count * part // parts, count * (part + 1) // parts)


def first_axis(array: Any) -> int:
    """Its length, which is 0 for what has none."""
    return array.rows if isinstance(array, Cells) else next(iter(getattr(array, "shape", ())), 0)


def _cut(column: LazyArray | Cells, start: int, stop: int) -> LazyArray | Cells:
    return CellRange(column, start, stop) if isinstance(column, Cells) else RowRange(column, start, stop)


def each_row(column: LazyArray | Cells) -> Iterator[Array]:
    """They are read-only."""
    blocks = column.cells(0, column.rows) if isinstance(column, Cells) else column.blocks()
    for block in blocks:
        view = block.view()
        view.setflags(write=False)
        yield from (view,) if isinstance(column, Cells) else (view[row, ...] for row in range(len(view)))
