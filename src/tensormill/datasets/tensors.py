"""Loose tensor files, read as rows: one axis holds the dimensions, and all the others count rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tensormill import storage
from tensormill.datasets import fields
from tensormill.datasets.fields import Field, Named
from tensormill.datasets.inputs import Inputs
from tensormill.datasets.packed import Shard
from tensormill.datasets.survey import commonest, survey
from tensormill.errors import BadFileError
from tensormill.files import dtypes, opening, values
from tensormill.files.container import TensorFile
from tensormill.files.lazy import BLOCK_BYTES, LazyArray
from tensormill.files.tensor import Tensor
from tensormill.storage import Entry, Source

Location = tuple[int, str, tuple[int, ...], tuple[int, ...]]
"""A tensor's offset, dtype, shape and strides in its file, which spare a second read the parsing."""


class Rows(NamedTuple):
    array: LazyArray
    axis: int
    """The array's feature axis, counted from 0."""
    location: Location | None = None


class Empty(NamedTuple):
    """A file without rows."""

    uri: str


class _Form(NamedTuple):
    name: str | None
    ndim: int
    dims: int


@dataclass(frozen=True)
class Feature:
    """What to read of each file, and what most files look like."""

    key: str | None
    """The user's."""
    axis: int
    """Of a sample. In a pack's shard, the axis that counts samples comes before."""
    shards: dict[str, Shard]
    usual_key: str | None
    """The name in most files. None if most hold a bare tensor."""
    named: Named | None
    dims: int
    ndim: int
    example: str
    """A file with these `dims` and `ndim`."""

    @classmethod
    def of(cls, inputs: Inputs, key: str | None, axis: int, *, strict: bool) -> "Feature | None":
        """From a sample of the files. None if no file has rows."""
        field = Field(key)

        def describe(file: TensorFile) -> _Form | None:
            name = field.name_in(file)
            array = file.tensor(name)
            shape = _sample_shape(array, inputs.shards)
            return _Form(name, len(shape), shape[_checked_axis(file.uri, shape, axis)]) if array.nbytes else None

        forms = survey(inputs.files, describe, strict=strict)
        if not forms:
            return None
        named = fields.usual_name({uri: form.name for uri, form in forms.items()})
        if named:
            forms = {uri: form for uri, form in forms.items() if form.name in (None, named.name)}
        if axis >= 0:
            ndim = commonest(form.ndim for form in forms.values())
            forms = {uri: form for uri, form in forms.items() if form.ndim == ndim}
        dims = commonest(form.dims for form in forms.values())
        forms = {uri: form for uri, form in forms.items() if form.dims == dims}
        ndim = commonest(form.ndim for form in forms.values())
        example = next(uri for uri, form in forms.items() if form.ndim == ndim)
        usual_key = key or commonest(form.name for form in forms.values())
        return cls(key, axis, inputs.shards, usual_key, named, dims, ndim, example)

    def field(self) -> Field:
        return Field(self.key, self.named)

    def read(self, entries: Sequence[Entry], field: Field, *, verify: bool) -> Iterator[Rows | Empty | BadFileError]:
        """One item for each file. Rows have passed every check, and with `verify` also that of their checksum."""
        for entry, open_source in storage.open_each(entries):
            try:
                source = open_source()
                name, array = self._open(entry, source, field)
                if 0 in array.shape:
                    yield Empty(entry.uri)
                    continue
                field.check(name, entry.uri)
                axis = self._check_shape(array)
                if verify:
                    array.verify()
            except BadFileError as error:
                yield error.with_traceback(None)  # The traceback would keep the file's bytes alive.
            else:
                yield Rows(array, axis, _location(array, source))

    def read_again(self, entries: Sequence[Entry], locations: Mapping[str, Location]) -> Iterator[Rows]:
        """The files for which `read` gave rows."""
        field = self.field()
        for entry, open_source in storage.open_each(entries):
            array: LazyArray
            if entry.uri in locations:
                offset, dtype, shape, strides = locations[entry.uri]
                array = Tensor(open_source(), offset, dtypes.named(dtype), shape, strides)
            else:
                _, array = self._open(entry, open_source(), field)
            yield Rows(array, self._array_axis(array))

    def divisible(self, entry: Entry) -> Rows | None:
        """A file's rows, if reading a part of them costs less than reading them all."""
        try:
            file = opening.open_headers(entry)
            array = file.tensor(self.key)
            return Rows(array, self._check_shape(array)) if file.splittable and array.nbytes else None
        except BadFileError:
            return None  # `read` reports it, with the other bad files.

    def _open(self, entry: Entry, source: Source, field: Field) -> tuple[str | None, LazyArray]:
        if entry.uri in self.shards:
            return None, self.shards[entry.uri].open(entry, source)
        file = opening.open_file(source)
        name = field.name_in(file)
        return name, file.tensor(name)

    def _check_shape(self, array: LazyArray) -> int:
        """Returns the feature axis."""
        shape = _sample_shape(array, self.shards)
        if self.axis >= 0 and len(shape) != self.ndim:
            reason = (
                f"its tensor of shape {list(shape)} has rank {len(shape)}, but that of {self.example} has rank "
                f"{self.ndim}, so axis {self.axis} may not mean the same in both. Count --axis from the end, as in -1."
            )
            raise BadFileError(array.uri, reason, "wrong-shape")
        axis = _checked_axis(array.uri, shape, self.axis)
        if shape[axis] != self.dims:
            reason = f"its width is {shape[axis]:,}, but that of {self.example} is {self.dims:,}. Check --axis."
            raise BadFileError(array.uri, reason, "wrong-shape")
        return self._array_axis(array)

    def _array_axis(self, array: LazyArray) -> int:
        from_the_end = self.axis if self.axis < 0 else self.axis - self.ndim
        return len(array.shape) + from_the_end


def open_files(entries: Sequence[Entry]) -> Iterator[TensorFile | BadFileError]:
    """One item for each file, in order."""
    for _, open_source in storage.open_each(entries):
        try:
            yield opening.open_file(open_source())
        except BadFileError as error:
            yield error.with_traceback(None)


def check_rows(entry: Entry, start: int, stop: int) -> None:
    """Refuse NaN and Inf in a range of a matrix's rows."""
    array = opening.open_tensor(entry)
    step = max(1, BLOCK_BYTES // (array.shape[1] * array.dtype.itemsize))
    for first in range(start, stop, step):
        values.check_finite(array.uri, array.rows(first, min(first + step, stop)), [first])


def _sample_shape(array: LazyArray, shards: Mapping[str, Shard]) -> tuple[int, ...]:
    return array.shape[1:] if shards and array.uri in shards else array.shape


def _checked_axis(uri: str, shape: tuple[int, ...], axis: int) -> int:
    if not -len(shape) <= axis < len(shape):
        reason = f"its tensor of shape {list(shape)} has no axis {axis}. Check --axis and --key."
        raise BadFileError(uri, reason, "wrong-shape")
    return axis


def _location(array: LazyArray, source: Source) -> Location | None:
    if isinstance(array, Tensor) and array.source is source and array.stored_dtype.isnative:
        return array.offset, dtypes.name_of(array.stored_dtype), array.shape, array.strides
    return None
