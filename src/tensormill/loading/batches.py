"""Samples that were asked for together, and are copied out of their shards only once it is known in what form."""

import math
from collections import UserList
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch

from tensormill.datasets import packed
from tensormill.files import dtypes
from tensormill.files.dtypes import Array, DType
from tensormill.loading.shards import Shards


class Source(NamedTuple):
    """What reading needs of one PackedDataset."""

    pack: packed.Pack
    shards: Shards
    targets: Array | None
    transform: Callable[[Any], Any] | None


class Padded(NamedTuple):
    values: torch.Tensor
    """[samples, ...], with zeros after each sample's values along every axis."""
    shapes: Array
    """[samples, rank]"""


class Request:
    """Row `rows[i]` of `sources[chosen[i]]`, for each i. The sources have the same fields, as `mix` ensures."""

    def __init__(self, sources: Sequence[Source], chosen: Array, rows: Array) -> None:
        self._sources, self._chosen, self._rows = sources, chosen.tolist(), rows
        self._places = {number: np.flatnonzero(chosen == number) for number in set(self._chosen)}
        self.pack = sources[0].pack
        self.is_transformed = any(source.transform is not None for source in sources)

    def __len__(self) -> int:
        return len(self._rows)

    def targets(self) -> Array:
        targets = np.zeros(len(self), np.int64)
        for number, places in self._places.items():
            stored = self._sources[number].targets
            assert stored is not None
            targets[places] = stored[self._rows[places]]
        return targets

    def padded(self) -> dict[str, Padded]:
        """Every field as one tensor. Each value is copied once."""
        fields = {
            name: _Field(dtypes.named(field.dtype), self._shapes(position, len(field.shape)))
            for position, (name, field) in enumerate(self.pack.fields.items())
        }
        _fill(list(fields.values()), self._samples())
        return {name: Padded(dtypes.to_torch(field.values), field.shapes) for name, field in fields.items()}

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

    def _shapes(self, position: int, rank: int) -> Array:
        """A field goes by its position, because packs of one field need not agree on its name."""
        shapes = np.empty((len(self), rank), np.int64)
        for number, places in self._places.items():
            pack = self._sources[number].pack
            shapes[places] = pack.shapes_of(list(pack.fields)[position], self._rows[places])
        return shapes

    def _samples(self) -> Iterator[memoryview]:
        readers = {
            number: self._sources[number].shards.read(self._rows[places]) for number, places in self._places.items()
        }
        return map(next, map(readers.__getitem__, self._chosen))


class _Field:
    """One field of a batch, before it is filled."""

    def __init__(self, dtype: DType, shapes: Array) -> None:
        largest = shapes.max(axis=0)
        self.shapes, self.sizes = shapes, (shapes.prod(axis=1) * dtype.itemsize).tolist()
        self.step = math.prod(largest.tolist()) * dtype.itemsize
        self.in_one_piece = bool((shapes[:, 1:] == largest[1:]).all())
        """Whether all of a sample's padding comes after its values."""
        self.bytes = np.empty(len(shapes) * self.step, np.uint8)
        self.values = self.bytes.view(dtype).reshape(len(shapes), *largest)

    def scatter(self, row: int, data: memoryview) -> None:
        shape = self.shapes[row].tolist()
        self.bytes[row * self.step : (row + 1) * self.step] = 0
        self.values[(row, *map(slice, shape))] = np.frombuffer(data, self.values.dtype).reshape(shape)


def _fill(fields: list[_Field], samples: Iterable[memoryview]) -> None:
    """This loop is the loader's cost for each sample. Slicing a memoryview takes a third of numpy's time."""
    plans = [(field, field.bytes.data, field.step, field.sizes) for field in fields]
    for row, data in enumerate(samples):
        start = 0
        for field, target, step, sizes in plans:
            size, at = sizes[row], row * step
            if field.in_one_piece:
                target[at : at + size] = data[start : start + size]
                if size < step:
                    field.bytes[at + size : at + step] = 0
            else:
                field.scatter(row, data[start : start + size])
            start += size


def _unpadded(field: Padded) -> Sequence[torch.Tensor]:
    rows = field.values.unbind()
    if (field.shapes == field.shapes[0]).all():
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
