"""Batches from packs: copying samples out of their shards, padding them, and collating them.

Samples that were asked for together are copied only once it is known in what form they are wanted.
"""

import math
import weakref
from collections import UserList, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch.utils.data import default_collate

from tensormill.dataset.layouts import packed
from tensormill.errors import UsageError
from tensormill.formats import dtypes
from tensormill.formats.dtypes import Array
from tensormill.loading.shards import Shards, Stored

_SMALLEST_REUSED, _LARGEST_REUSED = 64 << 10, 256 << 20
_spare: deque[Array] = deque(maxlen=6)


class OpenPack(NamedTuple):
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

    def __init__(self, sources: Sequence[OpenPack], chosen: Array, rows: Array) -> None:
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
        by_source = {number: iter(share.source.shards.locate(share.rows)) for number, share in self._shares.items()}
        return list(map(next, map(by_source.__getitem__, self._chosen)))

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

    source: OpenPack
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
        memory = _buffer(count * step)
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


def _buffer(size: int) -> Array:
    """Bytes of any content, which are used again once the last tensor on them is gone.

    The system clears fresh memory page by page as it is first written, which takes longer than filling a batch does.
    """
    if not _SMALLEST_REUSED <= size <= _LARGEST_REUSED:
        return np.empty(size, np.uint8)
    owner = _spare_buffer(size)
    lent = np.frombuffer(owner.data, np.uint8, size)  # Through a memoryview, so that views of it keep `lent` alive.
    weakref.finalize(lent, _spare.append, owner)
    return lent


def _spare_buffer(size: int) -> Array:
    with suppress(IndexError):  # Another thread may take the last one.
        for _ in range(len(_spare)):
            owner = _spare.popleft()
            if size <= len(owner) <= 2 * size:
                return owner
            _spare.append(owner)
    return np.empty(size + size // 4, np.uint8)  # The next batch may be a little longer.


@dataclass(frozen=True)
class Collate:
    """A DataLoader's `collate_fn`. It pads the fields that vary with zeros, and adds FIELD_lengths for each.

    The lengths are [batch] if one axis varies, and [batch, axes] if several do. Samples that are `(tensor, target)`
    give `(tensors, targets)`, followed by the lengths if that field varies.
    """

    varying: Mapping[str, tuple[int, ...]]
    """The axes of each field whose lengths every batch carries, even a batch in which they happen to agree."""

    @classmethod
    def of(cls, packs: Sequence[packed.Pack], bucketed: str | None = None) -> Self:
        """For samples from any of these packs. Each batch has one shape of the `bucketed` field."""
        varying = {}
        for position, name in enumerate(packs[0].fields):
            names = [list(pack.fields)[position] for pack in packs]
            shapes = np.array([pack.fields[own].shape for pack, own in zip(packs, names, strict=True)], np.int64)
            axes = np.flatnonzero(((shapes < 0) | (shapes != shapes[0])).any(axis=0))
            if len(axes) and bucketed not in names:
                varying[name] = tuple(axes.tolist())
        return cls(varying)

    def __call__(self, samples: Sequence[Any]) -> Any:
        request = samples.request if isinstance(samples, Batch) else None
        if request and not request.is_transformed:
            columns: dict[str, Any] = dict(request.padded())
            if request.pack.has_labels:
                targets = torch.from_numpy(request.targets())
                if request.pack.gives_pairs:
                    return self._pair(next(iter(columns.values())), targets)
                columns[packed.TARGET] = targets
            return self._named(columns)
        first = samples[0]
        if isinstance(first, Mapping):
            return self._named({name: _join(name, [sample[name] for sample in samples]) for name in first})
        if isinstance(first, tuple) and len(first) == 2:
            values, labels = zip(*samples, strict=True)
            return self._pair(_join("the sample", values), default_collate(list(labels)))
        return default_collate(list(samples))

    def _named(self, columns: dict[str, Any]) -> dict[str, Any]:
        batch = {}
        for name, column in columns.items():
            batch[name] = column.values if isinstance(column, Padded) else column
            lengths = _lengths(column, self.varying.get(name, ()))
            if lengths is not None and f"{name}_lengths" not in columns:  # A stored field of that name stands.
                batch[f"{name}_lengths"] = lengths
        return batch

    def _pair(self, column: Any, targets: torch.Tensor) -> list[Any]:
        """A list, as torch's own collate gives."""
        values = column.values if isinstance(column, Padded) else column
        lengths = _lengths(column, next(iter(self.varying.values()), ()))
        return [values, targets] if lengths is None else [values, targets, lengths]


def _lengths(column: Any, declared: tuple[int, ...]) -> torch.Tensor | None:
    """Along the declared axes, unless a transform has made others vary."""
    if not isinstance(column, Padded):
        return None
    count, *largest = column.values.shape
    if column.shapes is None:
        lengths = [largest[axis] for axis in declared if axis < len(largest)]
        return torch.from_numpy(np.full((count, len(lengths)), lengths, np.int64)).squeeze(1) if lengths else None
    differing = (column.shapes.min(axis=0) < largest).nonzero()[0].tolist()
    still_holds = set(differing) <= set(declared) <= set(range(len(largest)))
    return torch.from_numpy(column.shapes.take(declared if still_holds else differing, axis=1)).squeeze(1)


def _join(name: str, values: Sequence[Any]) -> Any:
    if not isinstance(values[0], torch.Tensor):
        return default_collate(list(values))
    if len({value.ndim for value in values}) > 1:
        raise UsageError(f"{name!r} has different numbers of axes in one batch, so it cannot be padded.")
    shapes = np.array([value.shape for value in values], np.int64)
    if (shapes == shapes[0]).all():
        return Padded(default_collate(list(values)), None)
    joined = values[0].new_zeros(len(values), *shapes.max(axis=0).tolist())
    for row, value in zip(joined, values, strict=True):
        row[tuple(map(slice, value.shape))] = value
    return Padded(joined, shapes)
