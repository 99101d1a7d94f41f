"""Batches from packs: copying samples out of their shards, padding them, and collating them.

Samples that were asked for together are copied only once it is known in what form they are wanted.
"""

import dataclasses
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

from tensormill.dataset.layouts import mixable, packed
from tensormill.errors import UsageError
from tensormill.formats import dtypes
from tensormill.formats.dtypes import Array
from tensormill.loading.shards import Shards, Stored

NAME, SOURCE = "name", "source"
"""The entries that a sample gets on request."""
_SMALLEST_REUSED, _LARGEST_REUSED = 64 << 10, 256 << 20
_FEW_ZEROS = 16 << 10
_ZEROS = memoryview(bytes(_FEW_ZEROS))
_spare: deque[Array] = deque(maxlen=6)


class OpenPack(NamedTuple):
    """What reading needs of one PackedDataset."""

    pack: packed.Pack
    shards: Shards
    targets: Array | None
    transform: Callable[[Any], Any] | None
    with_names: bool = False


class Padded(NamedTuple):
    values: torch.Tensor
    """[samples, ...], with zeros after each sample's values along every axis."""
    shapes: Array | None
    """[samples, rank]. None if nothing is padded."""
    present: Array | None = None
    """Which samples have the field. The others' values are zeros. None if it is not optional."""


class Request:
    """Row `rows[i]` of `sources[chosen[i]]`, for each i. The sources' fields agree, as `mix` ensures."""

    def __init__(self, sources: Sequence[OpenPack], chosen: Array, rows: Array) -> None:
        self._sources, self._chosen, self._rows = sources, chosen.tolist(), rows
        self._shares, numbers = {}, set(self._chosen)
        for number in numbers:
            places = (chosen == number).nonzero()[0] if len(numbers) > 1 else slice(None)
            self._shares[number] = _Share(sources[number], places, rows[places])
        self.pack = sources[0].pack
        self._fields = mixable.fields_of([source.pack for source in sources])
        self._with_names = sources[0].with_names
        self.gives_pairs = all(source.pack.gives_pairs for source in sources) and not self._with_names
        self.is_transformed = any(source.transform is not None for source in sources)

    def __len__(self) -> int:
        return len(self._chosen)

    def targets(self) -> Array:
        targets = np.zeros(len(self), np.int64)
        for source, places, rows in self._shares.values():
            assert source.targets is not None
            targets[places] = source.targets[rows]
        return targets

    def columns(self, arrays: Callable[["_Field"], Any]) -> dict[str, Any]:
        """Every field as a list of texts, or as what `arrays` makes of it."""
        shapes: dict[int, Array] = {}
        fields = [self._field(name, shapes) for name in self._fields]
        if damaged := _fill(fields, self._located()):
            for place in damaged:
                self._sources[self._chosen[place]].shards.renew(int(self._rows[place]))
            damaged = _fill(fields, self._located())
        if damaged:
            raise self._sources[self._chosen[damaged[0]]].shards.damaged(int(self._rows[damaged[0]]))
        columns = {
            name: field.texts() if stored.is_text else arrays(field)
            for (name, stored), field in zip(self._fields.items(), fields, strict=True)
        }
        if self._with_names:
            names = {at: share.source.pack.each_name(share.rows.tolist()) for at, share in self._shares.items()}
            columns[NAME] = [next(names[number]) for number in self._chosen]
        return columns

    def numbers(self) -> dict[str, Array]:
        """The entries that are one integer for each sample, and no field."""
        numbers = {packed.TARGET: self.targets()} if self.pack.has_labels else {}
        return numbers | {SOURCE: np.array(self._chosen, np.int64)} if self._with_names else numbers

    def _field(self, name: str, all_shapes: dict[int, Array]) -> "_Field":
        """`all_shapes` keeps each source's, once a field has needed them."""
        stored, count = self._fields[name], len(self._chosen)
        if not stored.optional and -1 not in stored.shape:
            return _Field.even(stored.stored_dtype, stored.shape, count)
        shapes = np.empty((count, len(stored.shape)), np.int64)
        present = np.ones(count, bool) if stored.optional else None
        for number, (source, places, rows) in self._shares.items():
            pack = source.pack
            if number not in all_shapes:
                all_shapes[number] = pack.shapes_of(rows)
            own_shapes = all_shapes[number]
            own = next(iter(pack.fields)) if len(self._fields) == 1 else name
            shapes[places] = own_shapes[:, pack.axes[own]] if own in pack.fields else np.maximum(stored.shape, 0)
            if present is not None:
                present[places] = own_shapes[:, pack.presence[own]] if own in pack.presence else own in pack.fields
        return _Field.padded(stored.stored_dtype, shapes, present)

    def _located(self) -> list[Stored]:
        by_source = {number: iter(share.source.shards.locate(share.rows)) for number, share in self._shares.items()}
        return list(map(next, map(by_source.__getitem__, self._chosen)))

    def items(self) -> list[Any]:
        """Each sample on its own."""
        if not len(self):
            return []
        columns = self.columns(_Field.tensors)
        if self.gives_pairs:
            (tensors,) = columns.values()
            return list(zip(self._transformed(tensors), self.targets().tolist(), strict=True))
        columns |= {name: numbers.tolist() for name, numbers in self.numbers().items()}
        samples = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
        for name in (name for name, field in self._fields.items() if field.optional):
            for sample in samples:
                if sample[name] is None:
                    del sample[name]
        return list(self._transformed(samples))

    def _transformed(self, values: Sequence[Any]) -> Sequence[Any]:
        if not self.is_transformed:
            return values
        transforms = (self._sources[number].transform for number in self._chosen)
        return [value if f is None else f(value) for f, value in zip(transforms, values, strict=True)]


class _Share(NamedTuple):
    """The samples of a request that one source has."""

    source: OpenPack
    places: Array | slice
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
    present: Array | None

    @classmethod
    def even(cls, dtype: dtypes.DType, shape: Sequence[int], count: int) -> Self:
        step = math.prod(shape) * dtype.itemsize
        memory = _buffer(count * step)
        return cls(memory, step, [step] * count, True, memory.view(dtype).reshape(count, *shape), None, None)

    @classmethod
    def padded(cls, dtype: dtypes.DType, shapes: Array, present: Array | None) -> Self:
        least, most = shapes.min(axis=0).tolist(), shapes.max(axis=0).tolist()
        even = cls.even(dtype, most, len(shapes))
        if least == most and present is None:
            return even
        sizes = shapes.prod(axis=1) * (dtype.itemsize if present is None else dtype.itemsize * present)
        in_one_piece = least[1:] == most[1:]
        if not in_one_piece:
            even.bytes.fill(0)
        uneven = None if least == most else shapes
        return cls(even.bytes, even.step, sizes.tolist(), in_one_piece, even.values, uneven, present)

    def tensor(self) -> Padded:
        """Each value was copied once."""
        return Padded(dtypes.to_torch(self.values), self.shapes, self.present)

    def tensors(self) -> Sequence[torch.Tensor | None]:
        """One for each sample, without padding. None stands for a sample that lacks the field."""
        if self.shapes is None:
            rows: Sequence[torch.Tensor] = dtypes.to_torch(self.values).unbind()
        else:
            cut = (self.values[row][tuple(map(slice, shape))] for row, shape in enumerate(self.shapes.tolist()))
            rows = [dtypes.to_torch(values.copy()) for values in cut]
        if self.present is None:
            return rows
        return [row if is_there else None for row, is_there in zip(rows, self.present.tolist(), strict=True)]

    def texts(self) -> list[str | None]:
        """None stands for a sample without one."""
        memory, present = self.bytes.data, [True] * len(self.sizes) if self.present is None else self.present.tolist()
        return [
            str(memory[row * self.step : row * self.step + size], "utf-8", packed.TEXT_ERRORS) if present[row] else None
            for row, size in enumerate(self.sizes)
        ]

    def scatter(self, row: int, data: memoryview) -> None:
        assert self.shapes is not None
        shape = self.shapes[row].tolist()
        self.values[row][tuple(map(slice, shape))] = np.frombuffer(data, self.values.dtype).reshape(shape)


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
                if step - size > _FEW_ZEROS:
                    field.bytes[at + size : at + step].fill(0)
                elif size < step:
                    memory[at + size : at + step] = _ZEROS[: step - size]
            elif size:
                field.scatter(row, data[start : start + size])
            start += size
        if checksum is not None and packed.checksum(data) != checksum:
            damaged.append(row)
    return damaged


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

    Text gives a list. A field that only some samples have adds FIELD_present, and is zeros or "" for the others.
    """

    varying: Mapping[str, tuple[int, ...]]
    """The axes of each field whose lengths every batch carries, even a batch in which they happen to agree."""
    optional: Mapping[str, packed.PackedField] = dataclasses.field(default_factory=dict)
    """The fields that every batch has, even a batch in which no sample does."""

    @classmethod
    def of(cls, packs: Sequence[packed.Pack], bucketed: str | None = None) -> Self:
        """For samples from any of these packs. Each batch has one shape of the `bucketed` field."""
        varying, optional = {}, {}
        for name, field in mixable.fields_of(packs).items():
            is_bucketed = bucketed == name or (bucketed is not None and all(pack.gives_pairs for pack in packs))
            if field.varying_axes and not field.is_text and not is_bucketed:
                varying[name] = tuple(field.varying_axes)
            if field.optional:
                optional[name] = field
        return cls(varying, optional)

    def __call__(self, samples: Sequence[Any]) -> Any:
        request = samples.request if isinstance(samples, Batch) else None
        if request and not request.is_transformed:
            columns = request.columns(_Field.tensor)
            numbers = {name: torch.from_numpy(column) for name, column in request.numbers().items()}
            if request.gives_pairs:
                return self._pair(next(iter(columns.values())), numbers[packed.TARGET])
            return self._named(columns | numbers)
        first = samples[0]
        if isinstance(first, Mapping):
            names = dict.fromkeys([*(name for sample in samples for name in sample), *self.optional])
            return self._named({name: self._column(name, samples) for name in names})
        if isinstance(first, tuple) and len(first) == 2:
            values, labels = zip(*samples, strict=True)
            return self._pair(_join("the sample", values), default_collate(list(labels)))
        return default_collate(list(samples))

    def _column(self, name: str, samples: Sequence[Mapping[str, Any]]) -> Any:
        present = np.array([name in sample for sample in samples])
        values = [sample[name] for sample in samples if name in sample]
        if present.all():
            return _join(name, values)
        if not values and not (field := self.optional[name]).is_text:
            shape = len(samples), *(max(0, length) for length in field.shape)
            return Padded(dtypes.to_torch(np.zeros(shape, field.stored_dtype)), None, present)
        if not values or not isinstance(values[0], torch.Tensor):
            return [sample.get(name) for sample in samples]
        varying = self.varying.get(name, ())
        nothing = values[0].new_zeros([0 if axis in varying else size for axis, size in enumerate(values[0].shape)])
        return _join(name, [sample.get(name, nothing) for sample in samples])._replace(present=present)

    def _named(self, columns: Mapping[str, Any]) -> dict[str, Any]:
        batch: dict[str, Any] = {}
        for name, column in columns.items():
            batch[name], present = (column.values, column.present) if isinstance(column, Padded) else (column, None)
            if isinstance(column, list) and any(value is None for value in column):
                present = np.array([value is not None for value in column])
                batch[name] = ["" if value is None else value for value in column]
            lengths = _lengths(column, self.varying.get(name, ()))
            if lengths is not None and f"{name}_lengths" not in columns:  # A stored field of that name stands.
                batch[f"{name}_lengths"] = lengths
            if (present is not None or name in self.optional) and f"{name}_present" not in columns:
                present = np.ones(len(batch[name]), bool) if present is None else present
                batch[f"{name}_present"] = torch.from_numpy(present)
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
