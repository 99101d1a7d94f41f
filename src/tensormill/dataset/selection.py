"""Reads the rows of every feature from one opening of each file."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tensormill import storage
from tensormill.dataset import fields, names
from tensormill.dataset.features import Feature
from tensormill.dataset.fields import Field, Named
from tensormill.dataset.headers import Header
from tensormill.dataset.layouts import packed
from tensormill.dataset.layouts.packed import Shard
from tensormill.dataset.layouts.packed_fields import RecordShard
from tensormill.dataset.rows import Rows
from tensormill.errors import BadFileError
from tensormill.formats import dtypes, opening
from tensormill.formats.container import BARE, TensorFile, listed
from tensormill.formats.lazy import LazyArray
from tensormill.formats.tensor import Tensor
from tensormill.storage import Entry, Source

_Place = tuple[int, int | None, int, str, tuple[int, ...], tuple[int, ...]]
"""An array's feature and axis, and its offset, dtype, shape and strides."""
Location = tuple[_Place, ...]
"""The places of a file's arrays, which spare a second read the parsing."""


class Opened(NamedTuple):
    """A sound file. It is empty if it has no rows and is not passed over."""

    uri: str
    rows: list[Rows]
    """A glob may give several arrays of one feature, and a file of another kind none."""
    passed_over: str | None = None
    """Why it is not taken for data."""
    named: Named | None = None
    """The name of its array, where that is not a bare tensor."""
    source: Source | None = None

    def locations(self) -> Location | None:
        """None unless every array lies in the file as it would in memory."""
        found: list[_Place] = []
        for feature, array, axis in self.rows:
            if not (isinstance(array, Tensor) and array.source is self.source and array.stored_dtype.isnative):
                return None
            found.append((feature, axis, array.offset, dtypes.name_of(array.stored_dtype), array.shape, array.strides))
        return tuple(found)


@dataclass(frozen=True)
class Selection:
    features: list[Feature]
    by_key: bool
    """Whether the features have keys to go by. If not, there is one: each file's only array."""
    named: Named | None
    """The usual name of that only array."""
    shards: dict[str, Shard]
    records: dict[str, RecordShard]
    warnings: list[str]
    """What was guessed, and what looks wrong."""
    frames: int = 0
    """The rows that LeRobot's own description of the input promises, if there is one."""

    @property
    def meaning(self) -> list[object]:
        """Equal, also after a trip through JSON, where two runs take the same rows from a sound file."""
        return [self.by_key, *(feature.meaning for feature in self.features)]

    def read(self, entries: Sequence[Entry]) -> Iterator[Opened | BadFileError]:
        """One item for each file. Its arrays have the right names and shapes, but have not been verified."""
        only = Field(None, self.named)
        for entry, open_source in storage.open_each(entries):
            try:
                opened = self._open(entry, open_source(), only)
            except BadFileError as error:
                yield error.with_traceback(None)  # The traceback would keep the file's bytes alive.
            else:
                yield opened

    def read_again(self, entries: Sequence[Entry], locations: Mapping[str, Location]) -> Iterator[Rows]:
        """The rows of files that `read` found sound."""
        for entry, open_source in storage.open_each(entries):
            source = open_source()
            if entry.uri not in locations:
                yield from self._open(entry, source, Field(None, self.named)).rows
                continue
            for feature, axis, offset, dtype, shape, strides in locations[entry.uri]:
                yield Rows(feature, Tensor(source, offset, dtypes.named(dtype), shape, strides), axis)

    def divisible(self, entry: Entry) -> int:
        """The bytes of a file's features, if reading a part of them costs less than reading them all. Otherwise 0."""
        if entry.uri in self.records:
            return 0
        try:
            source = storage.at(entry.uri).open(entry)
            if entry.uri in self.shards:
                return self.shards[entry.uri].open(entry, source).nbytes
            file = opening.open_file(source)
            opened = self._select(file, source, Field(None, self.named))
        except BadFileError:
            return 0  # `read` reports it, with the other bad files.
        return sum(rows.array.nbytes for rows in opened.rows) if file.splittable else 0

    def _open(self, entry: Entry, source: Source, only: Field) -> Opened:
        if entry.uri in self.shards:
            array = self.shards[entry.uri].open(entry, source)
            rows = [_rows(0, self.features[0], BARE, array, array.shape[1:])] if array.nbytes else []
            return Opened(entry.uri, rows, source=source)
        if entry.uri in self.records:
            return self._of_records(entry, source, self.records[entry.uri])
        if not self._is_metadata(entry.uri):
            return self._select(opening.open_file(source), source, only)
        reason = "it is not in the data's format, and may be an index or metadata"
        try:
            if self.by_key:
                return self._select(opening.open_file(source), source, only)
        except BadFileError as error:
            reason += f" ({error.reason.rstrip('.')})"
        return Opened(entry.uri, [], reason)

    def _of_records(self, entry: Entry, source: Source, shard: RecordShard) -> Opened:
        """It gives no source, since the places of so many small arrays are not worth keeping."""
        known, taken_by = shard.field_names, defaultdict(list)
        for position, feature in enumerate(self.features):
            matches = fields.resolve(feature.key or packed.UNNAMED, known)
            if not matches:
                reason = f"its pack has the fields {listed(known)}. Check --key."
                raise BadFileError(entry.uri, reason, "missing-key")
            for name in matches:
                taken_by[name].append(position)
        rows: list[Rows] = []
        for name, array in shard.arrays(entry, source, list(taken_by)):
            rows += [_rows(at, self.features[at], name, array, array.shape) for at in taken_by[name]]
        key = self.features[0].key
        return Opened(entry.uri, rows, named=Named(key, entry.uri) if key else None)

    def _is_metadata(self, uri: str) -> bool:
        if not uri.endswith(opening.OFTEN_METADATA):
            return False
        return all(names.extension(uri) not in feature.surroundings.extensions for feature in self.features)

    def _select(self, file: TensorFile, source: Source, only: Field) -> Opened:
        """This runs for each of millions of small files, so the usual case makes few calls."""
        rows: list[Rows] = []
        reasons: list[str] = []
        name = BARE
        for position, feature in enumerate(self.features):
            reason = None
            try:
                for name in self._fields(feature, file):
                    array = file.tensor(name)
                    if not (name and self.by_key) and _may_be_a_side_file(feature, array, file.uri):
                        reason = feature.side_file(Header.of(file))
                    if reason or 0 in array.shape:
                        continue
                    if name and not self.by_key:
                        only.check(name, file.uri)
                    rows.append(_rows(position, feature, name, array, array.shape))
            except BadFileError as error:
                reason = self._excuse(feature, file, error)
                if reason is None:
                    raise
            if reason:
                reasons.append(reason)
        if len(reasons) == len(self.features):
            return Opened(file.uri, [], reasons[0])
        if name and self.by_key:
            name = self.features[0].key or name  # All that a glob matches goes by one name.
        return Opened(file.uri, rows, None, Named(name, file.uri) if name else None, source)

    def _fields(self, feature: Feature, file: TensorFile) -> Sequence[str]:
        if file.keys is not None:
            return feature.fields_in(file) if self.by_key else (file.only_key() or BARE,)
        if len(self.features) > 1:
            reason = "it holds a bare tensor, which could be any of the features. Leave it out with --exclude."
            raise BadFileError(file.uri, reason, "missing-key")
        return (BARE,)

    def _excuse(self, feature: Feature, file: TensorFile, error: BadFileError) -> str | None:
        """Why a file that does not give the feature is no fault."""
        has_the_key = self.by_key and file.keys is not None and error.code != "missing-key"
        if has_the_key or error.code not in ("missing-key", "ambiguous-key", "wrong-shape"):
            return None
        return feature.unrelated(Header.of(file))


def _rows(position: int, feature: Feature, name: str, array: LazyArray, sample: tuple[int, ...]) -> Rows:
    """`sample` is the array's shape, without the axis that counts a shard's samples."""
    axis = feature.axis_from_the_end(array.uri, name, sample)
    return Rows(position, array, None if axis is None else len(array.shape) + axis)


def _may_be_a_side_file(feature: Feature, array: LazyArray, uri: str) -> bool:
    """Labels and statistics can have the data's width. This quick test rules out nearly all of the data."""
    usual = feature.surroundings
    if len(array.shape) < 2 and not usual.are_vectors:
        return True
    return (usual.are_floats and array.dtype.kind in "biu") or names.may_be_a_summary(uri)
