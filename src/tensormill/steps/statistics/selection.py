"""Which rows of a file are counted. `Selection.rows_of` is all that stands between the reader and the counters."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from tensormill import storage
from tensormill.dataset import edits
from tensormill.dataset.dataset import Dataset
from tensormill.dataset.reader import Opened, Reader, is_among
from tensormill.dataset.rows import CellRows, Rows
from tensormill.dataset.schema import Part, Shape
from tensormill.errors import BadFileError
from tensormill.formats import dtypes
from tensormill.formats.container import Cells, listed
from tensormill.formats.tensor import Tensor
from tensormill.steps.statistics.features import Feature
from tensormill.storage import Entry, Source

_Place = tuple[int, int | None, int, str, Shape, Shape]
"""An array's feature and axis, and its offset, dtype, shape and strides."""
Location = tuple[_Place, ...]
"""The places of a file's arrays, which spare a second read the parsing."""


class FileRows(NamedTuple):
    """A file whose arrays have the right names and shapes. It is empty if it has no rows and is not passed over."""

    uri: str
    rows: list[Rows | CellRows]
    """A glob may give several arrays of one feature."""
    source: Source | None = None
    """It is left out for a shard of many small arrays, whose places are not worth keeping."""
    passed_over: str | None = None
    """Why it has none of the features, and need not."""

    def location(self) -> Location | None:
        """None unless every array lies in the file as it would in memory."""
        places: list[_Place] = []
        for rows in self.rows:
            array = rows.array
            if not (isinstance(array, Tensor) and array.source is self.source and array.stored_dtype.isnative):
                return None
            dtype = dtypes.name_of(array.stored_dtype)
            places.append((rows.feature, rows.axis, array.offset, dtype, array.shape, array.strides))
        return tuple(places)


@dataclass(frozen=True)
class Selection:
    reader: Reader
    features: list[Feature]
    may_be_missing: list[int]
    """The positions of the features that the user's own schema calls optional."""

    @classmethod
    def of(cls, dataset: Dataset, features: list[Feature]) -> "Selection":
        """An inferred dtype or length is no demand, since the figures are right with any. The features check widths."""
        globs = defaultdict(set)
        for feature in features:
            for name, glob in feature.fields.items():
                globs[name].add(glob)
        chosen = {name: own.pop() if len(own) == 1 else "" for name, own in globs.items()}
        if dataset.options.schema:
            is_optional = [all(dataset.schema.field(name).optional for name in own.fields) for own in features]
            return cls(dataset.reader(chosen), features, [at for at, flag in enumerate(is_optional) if flag])
        reader = dataset.reader(chosen, checks_arrays=False)
        required = [name for feature in features if len(feature.fields) == 1 for name in feature.fields]
        schema = edits.with_fields(reader.schema, required, lambda field: replace(field, optional=False))
        return cls(replace(reader, schema=schema), features, [])

    def read(self, entries: Sequence[Entry]) -> Iterator[FileRows | BadFileError]:
        """One item for each file. Its values have not been verified."""
        for entry, open_source in storage.open_each(entries):
            try:
                rows = self.rows_of(self.reader.open(entry, open_source()))
            except BadFileError as error:
                yield error.with_traceback(None)  # The traceback would keep the file's bytes alive.
            else:
                yield rows

    def read_again(self, entries: Sequence[Entry], locations: Mapping[str, Location]) -> Iterator[Rows | CellRows]:
        """The rows of files that `read` found sound."""
        for entry, open_source in storage.open_each(entries):
            source = open_source()
            if entry.uri not in locations:
                yield from self.rows_of(self.reader.open(entry, source)).rows
                continue
            for feature, axis, offset, dtype, shape, strides in locations[entry.uri]:
                yield Rows(feature, Tensor(source, offset, dtypes.named(dtype), shape, strides), axis)

    def rows_of(self, opened: Opened) -> FileRows:
        """Every stored row of every feature. This runs for each of millions of small files, so it makes few calls."""
        uri, expected = opened.entry.uri, self._features_of_each_part[opened.part]
        if not expected:
            return FileRows(uri, [], passed_over=f"it is of the part {self.reader.schema.parts[opened.part].name!r}")
        rows: list[Rows | CellRows] = []
        present = set()
        for field, _, key, array in opened.arrays:
            for position, feature, glob in self._features_of_each_field[field.name]:
                if not is_among(key, glob):
                    continue
                present.add(position)
                if feature.is_ragged or isinstance(array, Cells):
                    # A ragged column may look regular in one file.
                    rows += _cell_rows(position, feature, key, array if field.raw else opened.file.cells(key))
                elif 0 not in array.shape:
                    axis = feature.axis_from_the_end(uri, key, array.shape[1:] if opened.is_stack else array.shape)
                    rows.append(Rows(position, array, None if axis is None else len(array.shape) + axis))
        for position in expected if len(present) < len(expected) else ():
            if position not in present and position not in self.may_be_missing:
                keys = f"Its keys: {listed(opened.file.keys)}" if opened.file.keys else "It is a bare tensor"
                raise BadFileError(uri, f"it has no key {self.features[position].key!r}. {keys}.", "missing-key")
        has_records = uri in self.reader.shards and not opened.is_stack
        return FileRows(uri, rows, None if has_records else opened.source)

    def divisible_bytes(self, entry: Entry) -> int:
        """The bytes of a file's features, if reading a part of them costs less than reading them all. Otherwise 0."""
        try:
            opened = self.reader.open(entry, storage.at(entry.uri).open(entry))
            file = self.rows_of(opened)
        except BadFileError:
            return 0  # `read` reports it, with the other bad files.
        if file.source is None or not opened.file.splittable:
            return 0
        return sum(entry.size if isinstance(rows, CellRows) else rows.array.nbytes for rows in file.rows)

    def meaning(self) -> list[object]:
        """Equal where two runs take the same rows from a file, and find the same files bad.

        Paths, labels and other fields are no part of it, unless they decide which of several parts a file is in.
        """
        schema, reader = self.reader.schema, self.reader
        templates = {template for part in self._measured_parts for template in part.files}
        rivals = [part for part in schema.parts if templates.intersection(part.files)]
        meaning: list[object] = [self.may_be_missing, rivals if len(rivals) > 1 else None]
        for part in self._measured_parts:
            meaning.append(part.may_be_bare and part.fields[0].name in reader.chosen)
            meaning.append([field.key for field in part.fields if "*" in field.key])
        for feature in self.features:
            meaning.append([feature.axis, feature.flatten, feature.dims, feature.ranks])
            for name, glob in feature.fields.items():
                field = schema.field(name)
                demands = (field.dtypes, field.shape) if reader.checks_arrays else None
                meaning.append([field.key, glob, field.optional, field.raw, demands])
        return meaning

    @property
    def _measured_parts(self) -> list[Part]:
        return [part for part, own in zip(self.reader.schema.parts, self._features_of_each_part, strict=True) if own]

    @cached_property
    def _features_of_each_field(self) -> dict[str, list[tuple[int, Feature, str]]]:
        features = defaultdict(list)
        for position, feature in enumerate(self.features):
            for name, glob in feature.fields.items():
                features[name].append((position, feature, glob))
        return dict(features)

    @cached_property
    def _features_of_each_part(self) -> list[list[int]]:
        by_field = self._features_of_each_field
        return [
            sorted({position for field in part.fields for position, _, _ in by_field.get(field.name, ())})
            for part in self.reader.schema.parts
        ]

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


def _cell_rows(position: int, feature: Feature, key: str, cells: Cells) -> list[CellRows]:
    if not cells.rows or 0 in cells.shape:
        return []
    axis = feature.axis_from_the_end(cells.uri, key, (cells.rows, *cells.shape))
    if axis is not None and -axis > len(cells.shape):
        raise BadFileError(cells.uri, f"axis {feature.axis} of {key!r} counts its rows. Check --axis.", "wrong-shape")
    return [CellRows(position, cells, None if axis is None else len(cells.shape) + axis, feature.dims)]
