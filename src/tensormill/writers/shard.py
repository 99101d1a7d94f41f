"""Writes one unit's samples end to end into a shard, and saves their names, shapes, checksums and labels."""

import itertools
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from tensormill.dataset.label_tables import Label
from tensormill.dataset.layouts import packed
from tensormill.dataset.layouts.packed import PackedField
from tensormill.engine.publish import Outputs, Staged
from tensormill.engine.records import Record
from tensormill.engine.results import Result, ResultWriter
from tensormill.engine.step import Task
from tensormill.formats import dtypes, npy, values
from tensormill.formats.container import Cells, Texts
from tensormill.formats.dtypes import Array
from tensormill.formats.lazy import BLOCK_BYTES, Box, LazyArray
from tensormill.writers.model import Output, Value, bytes_of, check_alike, checked_array

Column = LazyArray | Cells | Texts
"""A value for each row."""

BLOCK_ROWS = 1 << 18
"""The tables are saved in blocks of about this many samples, so that their memory is bounded."""
_LARGE_PAGE = 2 << 20
"""Linux caches aligned writes of this size as large pages, which a loader then maps with far fewer faults."""


class Run(NamedTuple):
    """The names of consecutive samples."""

    name: str
    rows: tuple[int, int] | None
    """What follows the `#` of each. None for a single sample that has just the name."""


@dataclass
class UnitShard:
    """What a unit's result says of its shard."""

    split: str
    file: Staged | None = None
    rows: int = 0
    blocks: int = 0
    fields: dict[str, PackedField] = field(default_factory=dict)
    examples: dict[str, str] = field(default_factory=dict)
    """For each field that was not known beforehand, the first sample or file that had it."""
    labels: list[Label] = field(default_factory=list)
    """Each once."""
    inputs: dict[str, int] = field(default_factory=dict)
    """The total of its input items' `growth.sums`."""


UNIT_SHARD = Record("samples.shard", UnitShard)


class Block(NamedTuple):
    """The tables of some consecutive samples, in a unit's result."""

    result: Result
    shard: UnitShard
    number: int

    def checksums(self) -> Array:
        return self.result.get(f"samples.{self.number}.checksums")

    def labels(self) -> Array:
        """Positions in the shard's `labels`."""
        return self.result.get(f"samples.{self.number}.labels")

    def runs(self) -> list[Run]:
        return self.result.load(_runs_record(self.number))

    def shapes(self, name: str) -> Array | None:
        """A row for each sample that has the field: its position in the block, and then its shape."""
        if name not in self.shard.fields:
            return None
        table = f"samples.{self.number}.shapes{list(self.shard.fields).index(name)}"
        return self.result.get(table) if table in self.result.names else None


def _runs_record(block: int) -> Record[list[Run]]:
    return Record(f"samples.{block}.runs", list[Run])


@contextmanager
def unit(task: Task[Any, Any, Any], result: ResultWriter, output: Output, split: str = "") -> Iterator["ShardWriter"]:
    outputs, shard = Outputs(task.job), UnitShard(split)
    with outputs.writing("shard.npy") as path, path.open("wb") as file:
        writer = ShardWriter(file, result, shard, output.fields)
        yield writer
        writer.finish()
    shard.file = outputs.hand_over("shard.npy")
    result.save(UNIT_SHARD, shard)


class ShardWriter:
    """The `Samples` of a pack. It fills in `shard`. Once a sample was refused, the shard is of no use."""

    def __init__(
        self, file: BinaryIO, result: ResultWriter, shard: UnitShard, usual: Mapping[str, PackedField]
    ) -> None:
        self._file, self._result, self._shard = file, result, shard
        self._first = dict(usual)
        """Each field as its first sample has it."""
        self._usual, self._leader = usual, PackedField("uint8", ())
        """The leader is the first value, for whose header there is room."""
        self._pending, self._header_size = bytearray(), 0
        self._checksums, self._labels = array("Q"), array("q")
        self._shapes: dict[str, array[int]] = {}
        self._runs: list[Run] = []
        self._positions: dict[Label, int] = {}

    def add(self, name: str, fields: Mapping[str, Value], label: Label | None = None) -> None:
        self._add_values(name, fields, are_checked=False)
        self._end(Run(name, None), None if label is None else [label])

    def add_sequences(
        self,
        field: str,
        names: Sequence[str],
        lengths: Sequence[int] | Array,
        blocks: Iterable[Array],
        labels: Sequence[Label] | None = None,
    ) -> None:
        blocks = iter(blocks)
        rest = next(blocks, None)
        if rest is None:
            if not len(lengths):
                return
            rest = np.empty((0, *self._first[field].shape[1:]), dtypes.named(self._first[field].dtype))
        for position, (name, length) in enumerate(zip(names, map(int, lengths), strict=True)):
            self._note(name, field, dtypes.name_of(rest.dtype), (length, *rest.shape[1:]))
            running = packed.running_checksum()
            while length:
                rest = rest if len(rest) else next(blocks)
                data = bytes_of(checked_array(name, None, rest[:length])).data
                running.update(data)
                self._write(data)
                length, rest = max(0, length - len(rest)), rest[length:]
            self._checksums.append(running.intdigest())
            self._end(Run(name, None), None if labels is None else [labels[position]])
        if any(map(len, itertools.chain([rest], blocks))):
            raise ValueError("The blocks have more rows than the lengths add up to.")

    def add_rows(
        self, name: str, columns: Mapping[str, Column], start: int, stop: int, labels: Sequence[Label] | None = None
    ) -> None:
        """The samples `name#start` and so on, which are at most `BLOCK_ROWS`."""
        keys = sorted(columns)
        shown = [key if len(keys) > 1 else None for key in keys]
        even = [column for key in keys if isinstance(column := columns[key], LazyArray)]
        step = BLOCK_BYTES * even[0].shape[0] // max(1, sum(stored.nbytes for stored in even)) if even else 0
        if not step or len(even) < len(keys):
            rows = (_rows(columns[key], start, stop, step, own) for key, own in zip(keys, shown, strict=True))
            origin = next((column.uri for column in columns.values() if not isinstance(column, Texts)), name)
            for sample in zip(*rows, strict=True):
                present = {key: value for key, value in zip(keys, sample, strict=True) if value is not None}
                self._add_values(origin, present, are_checked=True)
        else:
            for key, stored in zip(keys, even, strict=True):
                self._note(stored.uri, key, dtypes.name_of(stored.dtype), stored.shape[1:], stop - start)
            for first in range(start, stop, step):
                count, parts = min(step, stop - first), []
                for stored, own in zip(even, shown, strict=True):
                    data = bytes_of(_checked(stored, _box(stored, first, first + count), own))
                    parts.append(data.reshape(count, len(data) // count))
                samples = np.concatenate(parts, axis=1)
                self._checksums.extend(map(packed.checksum, samples))
                self._write(samples.reshape(-1).data)
        self._end(Run(name, (start, stop)), labels)

    def count_input(self, sums: Mapping[str, int]) -> None:
        for name, own in sums.items():
            self._shard.inputs[name] = self._shard.inputs.get(name, 0) + own

    def _add_values(self, name: str, fields: Mapping[str, Value], *, are_checked: bool) -> None:
        running = packed.running_checksum()
        for key in sorted(fields):
            value, shown = fields[key], key if len(fields) > 1 else None
            if isinstance(value, LazyArray):
                self._note(value.uri, key, dtypes.name_of(value.dtype), value.shape)
                if value.nbytes > BLOCK_BYTES:
                    for box in value.tiles(BLOCK_BYTES, stored_order=False):
                        running.update(tile := bytes_of(_checked(value, box, shown)).data)
                        self._write(tile)
                    continue
                data = _data(_checked(value, None, shown))
            elif isinstance(value, str):
                data = value.encode(errors=packed.TEXT_ERRORS)
                self._note(name, key, packed.TEXT, (len(data),))
            else:
                stored = np.asarray(value) if are_checked else checked_array(name, key, value)
                self._note(name, key, dtypes.name_of(stored.dtype), stored.shape)
                data = _data(stored)
            running.update(data)
            self._write(data)
        self._checksums.append(running.intdigest())

    def _note(self, uri: str, key: str, dtype: str, shape: tuple[int, ...], count: int = 1) -> None:
        """That the next `count` samples have this field."""
        first = self._first.get(key)
        if first is None:
            self._first[key], self._shard.examples[key] = PackedField(dtype, shape), uri
        elif dtype != first.dtype or len(shape) != len(first.shape):
            check_alike(uri, key, PackedField(dtype, shape), first)
        if not self._header_size:
            self._leader = PackedField(dtype, shape)
            self._pending += self._typed_header()
            self._header_size = len(self._pending)
        table, row = self._shapes.get(key) or self._shapes.setdefault(key, array("q")), len(self._checksums)
        if count == 1:
            table.extend((row, *shape))
        else:
            lengths = np.tile(np.array(shape, np.int64), (count, 1))
            table.frombytes(np.column_stack([np.arange(row, row + count), lengths]).tobytes())

    def _write(self, data: bytes | memoryview) -> None:
        self._pending += data
        if len(self._pending) >= _LARGE_PAGE:
            whole = len(self._pending) // _LARGE_PAGE * _LARGE_PAGE
            self._file.write(memoryview(self._pending)[:whole])
            del self._pending[:whole]

    def _end(self, run: Run, labels: Sequence[Label] | None) -> None:
        self._runs.append(run)
        if labels:
            self._labels.extend([self._positions.setdefault(label, len(self._positions)) for label in labels])
        if len(self._checksums) >= BLOCK_ROWS:
            self._save_block()

    def _save_block(self) -> None:
        shard, count, prefix = self._shard, len(self._checksums), f"samples.{self._shard.blocks}"
        fields, tables = {}, {}
        for key, flat in self._shapes.items():
            tables[key] = table = np.array(flat, np.int64).reshape(-1, 1 + len(self._first[key].shape))
            fields[key] = PackedField.of_shapes(self._first[key].dtype, table[:, 1:], optional=len(table) < count)
        shard.fields = packed.joined_fields([shard.fields, fields]) if shard.rows else fields
        for position, key in enumerate(shard.fields):
            if key in tables:
                self._result.put(f"{prefix}.shapes{position}", tables[key])
        self._result.put(f"{prefix}.checksums", np.array(self._checksums, np.uint64))
        self._result.put(f"{prefix}.labels", np.array(self._labels, np.int64))
        self._result.save(_runs_record(shard.blocks), self._runs)
        shard.rows, shard.blocks = shard.rows + count, shard.blocks + 1
        self._checksums, self._labels, self._shapes, self._runs = array("Q"), array("q"), {}, []

    def finish(self) -> None:
        if self._checksums:
            self._save_block()
        self._shard.labels = list(self._positions)
        if not self._header_size:
            self._pending += self._typed_header()
            self._header_size = len(self._pending)
        self._file.write(self._pending)
        size, fields = self._file.tell() - self._header_size, self._shard.fields
        is_unusual = packed.is_one_array(self._usual) and fields != self._usual  # Then the pack is not one array.
        is_one_array = packed.is_one_array(fields) and not is_unusual
        self._file.seek(0)
        self._file.write(self._typed_header() if is_one_array else _bytes_header(size, self._header_size))

    def _typed_header(self) -> bytes:
        """numpy leaves room for the first axis to grow, so its length does not depend on the count."""
        return npy.header(self._leader.stored_dtype, (self._shard.rows, *self._leader.shape))


def _bytes_header(size: int, length: int) -> bytes:
    """The header of `size` bytes, padded to the room that was left for it."""
    header = npy.header(np.dtype(np.uint8), (size,))
    return header[:8] + (length - 10).to_bytes(2, "little") + header[10:-1].ljust(length - 11) + b"\n"


def _data(block: Array) -> bytes | memoryview:
    """A small array is copied sooner than it is viewed as bytes."""
    return block.tobytes() if block.nbytes < 1 << 15 else bytes_of(block).data


def _box(stored: LazyArray, start: int, stop: int) -> Box:
    return ((start, stop), *((0, length) for length in stored.shape[1:]))


def _checked(stored: LazyArray, box: Box | None, key: str | None) -> Array:
    block = stored.read(box)
    values.check_finite(stored.uri, block, [start for start, _ in box] if box else (), key)
    return block


def _rows(column: Column, start: int, stop: int, step: int, key: str | None) -> Iterator[Value | None]:
    """They are read `step` at a time. With a step of 0, even one is too large for that."""
    if isinstance(column, Cells):
        for row, cell in enumerate(column.cells(start, stop), start):
            values.check_finite(column.uri, cell[np.newaxis], [row], key)
            yield cell
    elif isinstance(column, Texts):
        yield from column.read(start, stop)
    elif not step:
        yield from (_Row(column, row) for row in range(start, stop))
    else:
        for first in range(start, stop, step):
            block = _checked(column, _box(column, first, min(first + step, stop)), key)
            yield from (block[row, ...] for row in range(len(block)))


class _Row(LazyArray):
    """One position on another array's first axis."""

    def __init__(self, whole: LazyArray, row: int) -> None:
        self._whole, self._row, self.shape = whole, row, whole.shape[1:]

    @property
    def uri(self) -> str:
        return self._whole.uri

    @property
    def dtype(self) -> dtypes.DType:
        return self._whole.dtype

    def read(self, box: Box | None = None) -> Array:
        within = box or tuple((0, length) for length in self.shape)
        return self._whole.read(((self._row, self._row + 1), *within))[0, ...]
