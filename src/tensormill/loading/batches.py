"""Samples that were asked for together, and are copied out of their shards only once it is known in what form."""

import math
from collections import UserList
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch

from tensormill.dataset.layouts import packed
from tensormill.formats import dtypes
from tensormill.formats.dtypes import Array
from tensormill.loading import buffers
from tensormill.loading.shards import Shards, Stored


class Source(NamedTuple):
    """What reading needs of one PackedDataset."""

    pack: packed.Pack
    shards: Shards
    targets: Array | None
    transform: Callable[[Any], Any] | None


class Padded(NamedTuple):
    values: torch.Tensor
    """[samples, ...], with zeros after each sample's values along every axis."""
    shapes: Array | None
    """[samples, rank]. None if nothing is padded."""


class Request:
    """Row `rows[i]` of `sources[chosen[i]]`, for each i. The sources have the same fields, as `mix` ensures."""

    def __init__(self, sources: Sequence[Source], chosen: Array, rows: Array) -> None:
        self._sources, self._chosen, self._rows = sources, chosen.tolist(), rows
        self._shares = {}
        for number in set(self._chosen):
            places = (chosen == number).nonzero()[0]
            self._shares[number] = _Share(sources[number], places, rows[places])
        self.pack = sources[0].pack
        self.is_transformed = any(source.transform is not None for source in sources)

    def __len__(self) -> int:
        return len(self._chosen)

    def targets(self) -> Array:
        targets = np.zeros(len(self), np.int64)
        for source, places, rows in self._shares.values():
            assert source.targets is not None
            targets[places] = source.targets[rows]
        return targets

    def padded(self) -> dict[str, Padded]:
        """Every field as one tensor. Each value is copied once."""
        shapes = np.empty((len(self), self.pack.axis_count), np.int64)
        for source, places, rows in self._shares.values():
            shapes[places] = source.pack.shapes_of(rows)
        fields = _fields(self.pack, shapes)
        if damaged := _fill(fields, self._located()):
            for place in damaged:
                self._sources[self._chosen[place]].shards.renew(int(self._rows[place]))
            damaged = _fill(fields, self._located())
        if damaged:
            raise self._sources[self._chosen[damaged[0]]].shards.damaged(int(self._rows[damaged[0]]))
        padded = (Padded(dtypes.to_torch(field.values), field.shapes) for field in fields)
        return dict(zip(self.pack.fields, padded, strict=True))

    def _located(self) -> list[Stored]:
        found = {number: iter(share.source.shards.locate(share.rows)) for number, share in self._shares.items()}
        return list(map(next, map(found.__getitem__, self._chosen)))

    def items(self) -> list[Any]:
        """Each sample on its own."""
        if not len(self):
            return []
        columns: dict[str, Sequence[Any]] = {name: _unpadded(field) for name, field in self.padded().items()}
        if self.pack.gives_pairs:
            (tensors,) = columns.values()
            return list(zip(self._transformed(tensors), self.targets().tolist(), strict=True))
        if self.pack.has_labels:
            columns[packed.TARGET] = self.targets().tolist()
        samples = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
        return list(self._transformed(samples))

    def _transformed(self, values: Sequence[Any]) -> Sequence[Any]:
        if not self.is_transformed:
            return values
        transforms = (self._sources[number].transform for number in self._chosen)
        return [value if f is None else f(value) for f, value in zip(transforms, values, strict=True)]


class _Share(NamedTuple):
    """The samples of a request that one source has."""

    source: Source
    places: Array
    rows: Array


class _Field(NamedTuple):
    """One field of a batch, before it is filled."""

    bytes: Array
    step: int
    """The bytes of a padded sample."""
    sizes: list[int]
    """The bytes of each sample as it is stored."""
    in_one_piece: bool
    """Whether all of a sample's padding comes after its values."""
    values: Array
    shapes: Array | None

    def scatter(self, row: int, data: memoryview) -> None:
        assert self.shapes is not None
        shape = self.shapes[row].tolist()
        self.values[row][tuple(map(slice, shape))] = np.frombuffer(data, self.values.dtype).reshape(shape)


def _fields(pack: packed.Pack, shapes: Array) -> list[_Field]:
    count, least, most = len(shapes), shapes.min(axis=0).tolist(), shapes.max(axis=0).tolist()
    fields = []
    for name, field in pack.fields.items():
        dtype, axes = dtypes.named(field.dtype), pack.axes[name]
        step = math.prod(most[axes]) * dtype.itemsize
        memory = buffers.empty(count * step)
        if least[axes] == most[axes]:
            own, sizes = None, [step] * count
        else:
            own = shapes[:, axes]
            sizes = (own.prod(axis=1) * dtype.itemsize).tolist()
        in_one_piece = least[axes][1:] == most[axes][1:]
        if not in_one_piece:
            memory.fill(0)
        fields.append(_Field(memory, step, sizes, in_one_piece, memory.view(dtype).reshape(count, *most[axes]), own))
    return fields


def _fill(fields: list[_Field], samples: list[Stored]) -> list[int]:
    """Returns the rows whose checksums are wrong.

    This loop is the loader's cost for each sample. Slicing a memoryview takes a third of numpy's time.
    """
    damaged = []
    plans = [(field, field.bytes.data, field.step, field.sizes, field.in_one_piece) for field in fields]
    for row, (data, checksum) in enumerate(samples):
        start = 0
        for field, memory, step, sizes, in_one_piece in plans:
            size, at = sizes[row], row * step
            if in_one_piece:
                memory[at : at + size] = data[start : start + size]
                if size < step:
                    field.bytes[at + size : at + step].fill(0)
            else:
                field.scatter(row, data[start : start + size])
            start += size
        if checksum is not None and packed.checksum(data) != checksum:
            damaged.append(row)
    return damaged


def _unpadded(field: Padded) -> Sequence[torch.Tensor]:
    rows = field.values.unbind()
    if field.shapes is None:
        return rows
    cut = (row[tuple(map(slice, shape))] for row, shape in zip(rows, field.shapes.tolist(), strict=True))
    return [row.clone(memory_format=torch.contiguous_format) for row in cut]


class Batch(UserList[Any]):
    """A list of samples that is read when it is first looked into. `Collate` never looks, and so saves a copy."""

    request: Request | None = None
    """Set for as long as nobody has looked."""

    @classmethod
    def of(cls, request: Request) -> "Batch":
        batch = cls.__new__(cls)
        batch.request = request
        return batch

    @cached_property
    def data(self) -> list[Any]:  # type: ignore[override]
        assert self.request is not None
        items, self.request = self.request.items(), None
        return items

    def __len__(self) -> int:
        return len(self.data if self.request is None else self.request)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.data)

    def __copy__(self) -> list[Any]:  # type: ignore[override]
        return list(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self.data,)
