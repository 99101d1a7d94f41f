"""Which rows of a file are counted. A `Selection` is all that stands between the reader and the counters.

Where every stored row counts, a file's arrays are taken whole. Under a view, or where some of a file's samples are
excluded, it is read sample by sample.
"""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from tensormill import storage
from tensormill.dataset import edits, episode_marks
from tensormill.dataset.dataset import Dataset
from tensormill.dataset.layouts import fairseq, lerobot
from tensormill.dataset.reader import Opened, Reader, is_among
from tensormill.dataset.rows import CellRows, Rows, Span
from tensormill.dataset.schema import Part, Sample, Shape
from tensormill.distributions.view import STORED, View
from tensormill.engine.user_code import UserFunction
from tensormill.errors import BadFileError
from tensormill.formats import dtypes
from tensormill.formats.container import Cells, listed
from tensormill.formats.dtypes import Array
from tensormill.formats.lazy import LazyArray, RowRange
from tensormill.formats.tensor import Tensor
from tensormill.steps.statistics import views
from tensormill.steps.statistics.features import Feature, last_word
from tensormill.steps.statistics.samples import Piece, Samples, each_row, first_axis
from tensormill.storage import Entry, Source

_Place = tuple[int, int | None, int, str, Shape, Shape]
"""An array's feature and axis, and its offset, dtype, shape and strides."""
Location = tuple[_Place, ...]
"""The places of a file's arrays, which spare a second read the parsing."""
Partners = dict[str, list[Entry]]
"""For a file's URI, the files with the other fields that its samples need."""


class FileRows(NamedTuple):
    """A file whose arrays have the right names and shapes. It is empty if it has no rows and is not passed over."""

    uri: str
    rows: list[Rows | CellRows]
    """A glob may give several arrays of one feature."""
    source: Source | None = None
    """It is left out for a shard of many small arrays, whose places are not worth keeping."""
    passed_over: str | None = None
    """Why it has none of the features, and need not."""
    opened: Opened | None = None
    """It is given if the file may hold several samples."""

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


class SampledFile(NamedTuple):
    """A file that is read sample by sample."""

    uri: str
    files: list[Opened]
    """Its partners follow it."""
    features: Sequence[int]

    def verify(self) -> None:
        for stored in (stored for file in self.files for stored in file.arrays):
            if isinstance(stored.array, LazyArray) and not stored.array.read_verifies:
                stored.array.verify()


class Block(NamedTuple):
    feature: int
    rows: Array
    held_bytes: int
    """The memory that the rows keep alive."""
    samples: int
    """The number of samples whose first rows these are."""


@dataclass(frozen=True)
class Selection:
    reader: Reader
    features: list[Feature]
    may_be_missing: list[int]
    """The positions of the features that the user's own schema calls optional."""
    transform: UserFunction | None = None
    """With one, the features' fields are those of its results."""
    lengths: dict[str, Entry] = field(default_factory=dict)
    """As `Samples` has them."""

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        splits: Collection[str] | None,
        features: list[Feature],
        sample: Sample | None = None,
        others: Sequence[str] = (),
        transform: UserFunction | None = None,
    ) -> "Selection":
        """An inferred dtype or length is no demand, since the figures are right with any. The features check widths.

        `sample` overrules the schema, and `others` are the fields that the views or the transform read.
        """
        stored = [] if transform else features
        globs = defaultdict(set, {name: {""} for name in others})
        for feature in stored:
            for name, glob in feature.fields.items():
                globs[name].add(glob)
        chosen = {name: own.pop() if len(own) == 1 else "" for name, own in globs.items()}
        reader = dataset.reader(chosen, checks_arrays=bool(dataset.options.schema), splits=splits)
        schema, may_be_missing = replace(reader.schema, sample=sample or reader.schema.sample), []
        if dataset.options.schema:
            is_optional = [all(schema.field(name).optional for name in own.fields) for own in stored]
            may_be_missing = [at for at, flag in enumerate(is_optional) if flag]
        else:
            required = [name for feature in stored if len(feature.fields) == 1 for name in feature.fields]
            schema = edits.with_fields(schema, required, lambda field: replace(field, optional=False))
        lengths = fairseq.lengths_files(dataset.listing.files) if schema.sample == "utterance" else {}
        return cls(replace(reader, schema=schema), features, may_be_missing, transform, lengths)

    @cached_property
    def samples(self) -> Samples:
        return Samples(self.reader, self.transform, self.lengths)

    @cached_property
    def sample(self) -> Sample:
        """What is counted as one. A pack's shard holds many."""
        return "entry" if self.reader.shards else self.reader.schema.sample

    @cached_property
    def has_view(self) -> bool:
        return any(feature.view != STORED for feature in self.features)

    def fields_of_each_part(self) -> list[list[str]]:
        """Those that are measured, of the parts that have any. With a transform, one part's files stand for all."""
        parts = [
            [own.name for own in part.fields if own.name in self.reader.chosen] for part in self.reader.schema.parts
        ]
        if self.transform:
            return [max(filter(None, parts), key=lambda names: self.reader.schema.main in names)]
        measured = ([name for name in names if name in self._features_of_each_field] for names in parts)
        return list(filter(None, measured))

    def partner_parts(self) -> dict[int, list[int]]:
        """For each part that is measured, the other parts that its samples need, if there are any."""
        part_of = {own.name: at for at, part in enumerate(self.reader.schema.parts) for own in part.fields}
        measured = {name for names in self.fields_of_each_part() for name in names}
        needed = {name for feature in self.features for name in (feature.view.mask, feature.view.relative_to)}
        needed |= {name for feature in self.features for name in feature.episode_marks}
        others = {part_of[name] for name in self.reader.chosen if name not in measured or name in needed}
        wanted = {part_of[name]: sorted(others - {part_of[name]}) for name in measured}
        return {part: own for part, own in wanted.items() if own}

    def read(self, entries: Sequence[Entry], partners: Partners) -> Iterator[FileRows | SampledFile | BadFileError]:
        """One item for each file. Its values have not been verified."""
        for entry, open_source in storage.open_each(entries):
            try:
                file = self._open(entry, open_source(), partners)
            except BadFileError as error:
                # The traceback would keep the file's bytes alive.
                yield of_file(entry.uri, error).with_traceback(None)
            else:
                yield file

    def read_again(
        self, entries: Sequence[Entry], partners: Partners, locations: Mapping[str, Location]
    ) -> Iterator[Rows | CellRows | SampledFile]:
        """The rows of files that `read` found sound."""
        for entry, open_source in storage.open_each(entries):
            source = open_source()
            if entry.uri not in locations:
                file = self._open(entry, source, partners)
                yield from [file] if isinstance(file, SampledFile) else file.rows
                continue
            for feature, axis, offset, dtype, shape, strides in locations[entry.uri]:
                yield Rows(feature, Tensor(source, offset, dtypes.named(dtype), shape, strides), axis)

    def _open(self, entry: Entry, source: Source, partners: Partners) -> FileRows | SampledFile:
        opened = self.reader.open(entry, source)
        if not self.has_view and entry.uri not in self.reader.exclusions.within:
            return self.rows_of(opened)
        if self.transform and not opened.arrays:
            return FileRows(entry.uri, [], passed_over="it has no sample for the transform")
        if not self.transform and opened.arrays and (whole := self.rows_of(opened)).passed_over:
            return whole
        others = [self.reader.open(own, storage.at(own.uri).open(own)) for own in partners.get(entry.uri, ())]
        features = range(len(self.features)) if self.transform else self._features_of_each_part[opened.part]
        return SampledFile(entry.uri, [opened, *others], features)

    def blocks(self, file: SampledFile, block_bytes: int, span: Span | None) -> Iterator[Block]:
        """The rows of each sample under each feature's view."""
        are_entries = self.reader.schema.sample == "entry" and not self.transform
        for number, piece in enumerate(self.samples.pieces(file.files, span)):
            for position in file.features:
                feature, begun = self.features[position], 0
                for name in self._fields_in(file.uri, feature, piece):
                    if are_entries and name not in piece.keys and (number or (span and span.part)):
                        continue  # It goes with each of the file's entries, and counts once.
                    counted, begun = begun, 0
                    for rows, held_bytes, samples in _rows_in(position, feature, name, piece, block_bytes):
                        yield Block(position, rows, held_bytes, 0 if counted else samples)
                        begun += samples
                    begun = begun or counted

    def _fields_in(self, uri: str, feature: Feature, piece: Piece) -> list[str]:
        names = [
            name
            for name, glob in feature.fields.items()
            if name in piece.arrays and (name not in piece.keys or is_among(piece.keys[name], glob))
        ]
        if self.transform and (not names or feature.view.mask not in (None, *piece.arrays)):
            lacking = feature.view.mask if names else feature.key
            raise BadFileError(uri, f"{self.transform} returned no array {lacking!r} for it.", "missing-key")
        return names

    def starts(self, opened: Opened) -> Sequence[int] | None:
        """Where each sample begins along an array's first axis. None if each array is one sample."""
        if self.sample == "episode" and not lerobot.is_one_episode(opened.entry.uri):  # That spares reading a column.
            return [start for _, start, stop in self.reader.episodes(opened) if stop > start]
        if self.sample == "utterance":
            bounds = self.samples.utterances(opened)
            starts: list[int] = bounds[:-1][bounds[1:] > bounds[:-1]].tolist()
            return starts
        return None

    def rows_of(self, opened: Opened) -> FileRows:
        """Every stored row of every feature. This runs for each of millions of small files, so it makes few calls."""
        uri, expected = opened.entry.uri, self._features_of_each_part[opened.part]
        if not expected:
            return FileRows(uri, [], passed_over=f"it is of the part {self.reader.schema.parts[opened.part].name!r}")
        rows: list[Rows | CellRows] = []
        present = set()
        for own, _, key, array in opened.arrays:
            for position, feature, glob in self._features_of_each_field.get(own.name, ()):
                if not is_among(key, glob):
                    continue
                present.add(position)
                if feature.is_ragged or isinstance(array, Cells):
                    # A ragged column may look regular in one file.
                    rows += _cell_rows(position, feature, key, array if own.raw else opened.file.cells(key))
                elif 0 not in array.shape:
                    axis = feature.axis_from_the_end(uri, key, array.shape[1:] if opened.is_stack else array.shape)
                    rows.append(Rows(position, array, None if axis is None else len(array.shape) + axis))
        for position in expected if len(present) < len(expected) else ():
            if position not in present and position not in self.may_be_missing:
                keys = f"Its keys: {listed(opened.file.keys)}" if opened.file.keys else "It is a bare tensor"
                raise BadFileError(uri, f"it has no key {self.features[position].key!r}. {keys}.", "missing-key")
        has_records = uri in self.reader.shards and not opened.is_stack
        return FileRows(
            uri, rows, None if has_records else opened.source, None, None if self.sample == "file" else opened
        )

    def divisible_bytes(self, entry: Entry) -> int:
        """The bytes of a file's features, if reading a part of them costs less than reading them all. Otherwise 0."""
        try:
            opened = self.reader.open(entry, storage.at(entry.uri).open(entry))
            if self.has_view:
                return entry.size if self.sample != "file" and opened.file.splittable else 0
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
            meaning.append([own.key for own in part.fields if "*" in own.key])

        def of_field(name: str, glob: str) -> list[object]:
            own = schema.field(name)
            return [own.key, glob, own.optional, own.raw, (own.dtypes, own.shape) if reader.checks_arrays else None]

        for feature in self.features:
            meaning.append([feature.axis, feature.flatten, feature.dims, feature.ranks])
            meaning += [name if self.transform else of_field(name, glob) for name, glob in feature.fields.items()]
        if self.has_view:
            meaning += [[feature.view, feature.sequence_axis, feature.mask_axes] for feature in self.features]
            meaning += [[name, *of_field(name, glob)] for name, glob in reader.chosen.items()]
        return meaning if self.sample == "file" else [*meaning, self.sample]

    @property
    def _measured_parts(self) -> list[Part]:
        return [part for part in self.reader.schema.parts if any(own.name in self.reader.chosen for own in part.fields)]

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
            sorted({position for own in part.fields for position, _, _ in by_field.get(own.name, ())})
            for part in self.reader.schema.parts
        ]

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


def of_file(uri: str, error: BadFileError) -> BadFileError:
    """A fault in a partner is one of the file that is measured, since that is the one to skip."""
    return error if error.file == uri else BadFileError(uri, f"it needs {error}", error.code)


def _rows_in(position: int, feature: Feature, name: str, piece: Piece, size: int) -> Iterator[tuple[Array, int, int]]:
    """The rows of one field, with the bytes that they keep alive and the samples that begin in them."""
    view, array, is_batch = feature.view, piece.arrays[name], bool(piece.columns)
    if is_batch and name not in piece.columns:
        raise BadFileError(array.uri, f"{name!r} does not have a row for each of its samples.", "wrong-shape")
    others = {own: piece.arrays[own] for own in (view.mask, view.relative_to) if own and own in piece.arrays}
    if view == View(view.transform):
        samples = first_axis(array) if is_batch else 1
        if isinstance(array, Cells):
            stored: Sequence[Rows | CellRows] = _cell_rows(position, feature, name, array)
        else:
            stored = [] if 0 in array.shape else [Rows(position, array, _channels(feature, name, array, piece))]
        for rows in stored:
            for part in rows.parts(size):
                yield part, rows.held_bytes, samples
                samples = 0
        return
    columns = {name: array, **others}
    for own, column in columns.items():
        if not isinstance(column, LazyArray | Cells):
            raise BadFileError(array.uri, f"{own!r} is no numeric array.", "wrong-dtype")
    begun = False
    for arrays in _episodes(feature, name, columns, piece):
        if 0 not in arrays[name].shape:
            channels = _channels(feature, name, arrays[name], piece)
            for part, samples in views.rows(feature, arrays[name], channels, arrays, size, is_batch=is_batch):
                yield part, part.nbytes, samples if is_batch else int(not begun)
                begun = True


def _channels(feature: Feature, name: str, array: LazyArray, piece: Piece) -> int | None:
    axis = feature.axis_from_the_end(array.uri, piece.keys.get(name, name), array.shape)
    return None if axis is None else len(array.shape) + axis


def _episodes(
    feature: Feature, name: str, columns: Mapping[str, Any], piece: Piece
) -> Iterator[Mapping[str, LazyArray]]:
    """A chunk must not run from one of a replay buffer's episodes into the next."""
    marks = {last_word(own): piece.arrays[own] for own in feature.episode_marks if own in piece.arrays}
    marks = {word: mark for word, mark in marks.items() if isinstance(mark, LazyArray)}
    frames = first_axis(columns[name])
    for arrays in _without_cells(columns):
        if not marks or arrays is not columns or any(first_axis(own) != frames for own in arrays.values()):
            yield arrays  # What does not fit is refused later.
            continue
        for start, stop in itertools.pairwise(episode_marks.bounds(marks, frames)):
            yield {own: RowRange(array, start, stop) for own, array in arrays.items()}


def _without_cells(columns: Mapping[str, Any]) -> Iterator[Mapping[str, LazyArray]]:
    """Where a table's rows differ in shape, each row is taken as a table of its own."""
    uri = next(iter(columns.values())).uri
    if not any(isinstance(column, Cells) for column in columns.values()):
        yield columns
        return
    if len(set(map(first_axis, columns.values()))) > 1:
        raise BadFileError(uri, f"{listed(list(columns))} differ in their number of rows.", "wrong-shape")
    for row in zip(*map(each_row, columns.values()), strict=True):
        yield {name: Tensor.of(uri, values[None]) for name, values in zip(columns, row, strict=True)}


def _cell_rows(position: int, feature: Feature, key: str, cells: Cells) -> list[CellRows]:
    if not cells.rows or 0 in cells.shape:
        return []
    axis = feature.axis_from_the_end(cells.uri, key, (cells.rows, *cells.shape))
    if axis is not None and -axis > len(cells.shape):
        raise BadFileError(cells.uri, f"axis {feature.axis} of {key!r} counts its rows. Check --axis.", "wrong-shape")
    return [CellRows(position, cells, None if axis is None else len(cells.shape) + axis, feature.dims)]
