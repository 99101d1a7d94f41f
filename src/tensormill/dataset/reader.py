"""Opens a dataset's files as the fields and samples that its schema describes. Workers get a `Reader` in their plan."""

import fnmatch
import itertools
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from tensormill import storage
from tensormill.dataset import signature
from tensormill.dataset.exclusions import Exclusions
from tensormill.dataset.layouts import lerobot
from tensormill.dataset.layouts.lerobot import Episode, EpisodeList
from tensormill.dataset.layouts.packed import Shard
from tensormill.dataset.layouts.packed_fields import RecordShard
from tensormill.dataset.schema import Field, Schema
from tensormill.dataset.signature import Fault, FieldFinder, Match, Signature
from tensormill.dataset.templates import Matcher, Place, loose_id
from tensormill.errors import BadFileError
from tensormill.formats import dtypes, opening
from tensormill.formats.container import BARE, CellRange, Cells, TensorFile, listed
from tensormill.formats.lazy import LazyArray, RowRange
from tensormill.formats.tensor import Tensor, c_strides
from tensormill.storage import Entry, Source

_REMEMBERED_FORMS = 4096
_NUMBER = re.compile(r"0|[1-9][0-9]{0,17}")


class Stored(NamedTuple):
    """One field's array in a file."""

    field: Field
    entry: str
    """The id of its sample within the file. It is empty unless the field's key has a `*`."""
    key: str
    array: Any
    """A `LazyArray` or `Cells`. For a field that is no array, whatever the file holds."""


class Opened(NamedTuple):
    entry: Entry
    source: Source
    file: TensorFile
    arrays: list[Stored]
    """Those of the chosen fields. Their dtypes and shapes fit the schema, but their values have not been checked."""
    part: int = 0
    """Its position in the schema."""
    is_stack: bool = False
    """Whether its one array has a first axis that counts a pack's samples, which the schema's shape leaves out."""
    lost_entries: bool = False
    """Whether some of its entries are excluded. They need not fit the schema, and are not among the arrays."""


class Sample(NamedTuple):
    """One sample or, where the schema's samples are rows, as many as its arrays' first axis holds."""

    name: str
    """Its file's path, with `#ID` if that file holds several."""
    arrays: dict[str, Any]
    """By field. A field that is optional may be missing."""
    excluded_rows: tuple[int, ...] = ()
    """Where the samples are rows, those that are left out, in order. The arrays still have them."""


@dataclass(frozen=True)
class Reader:
    schema: Schema
    roots: tuple[str, ...]
    chosen: dict[str, str] = field(default_factory=dict)
    """The fields that are read, each with a glob that narrows its entries, or with nothing."""
    episode_lists: tuple[EpisodeList, ...] = ()
    """Of the LeRobot datasets among the inputs."""
    checks_arrays: bool = True
    """If not, a numeric array of any dtype and shape is accepted, and the caller checks what matters to it."""
    shards: dict[str, Shard | RecordShard] = field(default_factory=dict)
    """The files that hold a pack's samples, by URI."""
    exclusions: Exclusions = field(default_factory=Exclusions)

    def path_of(self, uri: str) -> str:
        """Below its input. An input that is a file has its own name."""
        for prefix in self._prefixes:
            if uri.startswith(prefix):
                return uri[len(prefix) :]
        return storage.basename(uri)

    def root_of(self, uri: str) -> int:
        around = (at for at, root in enumerate(self.roots) if storage.is_within(uri, root))
        return max(around, key=lambda at: len(self.roots[at]), default=0)

    def place(self, uri: str) -> Place | None:
        """None if no template matches. Among several inputs, a template may also begin with an input's name."""
        path = self.path_of(uri)
        place = self._matcher.place(path)
        if len(self.roots) > 1 and (place is None or self._names_roots):
            return self._matcher.place(f"{storage.basename(self.roots[self.root_of(uri)])}/{path}") or place
        return place

    def owner(self, uri: str) -> tuple[int, str, str, str] | str:
        """What the files of one sample have in common. For a file that can have no partner, that is its URI."""
        place = self.place(uri) if self.has_partners else None
        if not place or not place.parts or not self.schema.parts[place.parts[0]].joined:
            return uri
        return self.root_of(uri), place.split, place.class_name, loose_id(place.id)

    @cached_property
    def has_partners(self) -> bool:
        return sum(part.joined for part in self.schema.parts) > 1

    def part_of(self, uri: str, headers: Signature) -> int:
        """The position of the part that a file must fit."""
        candidates = self._candidates(uri)
        return candidates[0] if len(candidates) == 1 else signature.best_part(self.finders, candidates, headers)

    def open_each(self, entries: Sequence[Entry]) -> Iterator[Opened | BadFileError]:
        """One item for each file, in order."""
        for entry, open_source in storage.open_each(entries):
            try:
                opened = self.open(entry, open_source())
            except BadFileError as error:
                yield error.with_traceback(None)  # The traceback would keep the file's bytes alive.
            else:
                yield opened

    def open(self, entry: Entry, source: Source) -> Opened:
        """A file whose content puts it in a part without chosen fields has no arrays."""
        file = opening.open_file(source)
        if entry.uri in self.shards:
            return self._open_shard(entry, source, file, self.shards[entry.uri])
        candidates = self._candidates(entry.uri)
        part = candidates[0] if len(candidates) == 1 else self._part_by_content(file, candidates)
        matches, faults = self._chosen_entries(part, self._keys_that_matter(file))
        count = len(matches)
        excluded = self._excluded(entry.uri)
        if excluded and (self.schema.sample != "row" or len({match.entry for match in matches} - {""}) > 1):
            matches = [match for match in matches if match.entry not in excluded]
            faults = [fault for fault in faults if fault.entry not in excluded]
        for fault in faults:
            raise BadFileError(entry.uri, fault.reason, fault.code)
        for key in self._lists_of_dicts:
            if key in (file.keys or ()) and key in file.arrays_for(key):
                file.tensor(key)  # Unless the items' arrays are stacked, this says that an item lacks its own.
        arrays = [Stored(own, sample, key, self._array(file, own, key)) for own, key, sample in matches]
        opened = Opened(entry, source, file, arrays, part, lost_entries=len(matches) < count)
        if self.episode_lists and arrays and (episodes := lerobot.listed_episodes(self.episode_lists, entry.uri)):
            lerobot.check_rows(file, _row_count(opened), episodes)
        return opened

    def episodes(self, opened: Opened) -> list[Episode]:
        """Those of a LeRobot data file. Where the metadata does not list them, the file's own column does."""
        episodes = lerobot.listed_episodes(self.episode_lists, opened.entry.uri)
        return episodes or lerobot.stored_episodes(opened.file, _row_count(opened))

    def samples(self, files: Sequence[Opened]) -> Iterator[Sample]:
        """Those of one `Item`'s files, less the excluded ones."""
        excluded = self._excluded(files[0].entry.uri)
        samples = self._all_samples(files)
        if excluded and files[0].entry.uri in self.shards:
            samples = _keeping_the_check(list(samples), excluded)
        for name, sample in samples:
            if not excluded:
                yield sample
            elif self.schema.sample == "row" and not (name and name in excluded):
                start = f"{name}#" if name else ""
                rows = (own[len(start) :] for own in excluded if own.startswith(start))
                yield sample._replace(excluded_rows=tuple(sorted(int(row) for row in rows if row.isdecimal())))
            elif name not in excluded:
                yield sample

    def absent(self, entry: Entry, names: Collection[str]) -> set[str]:
        """Those of the names after a `#` that no sample of this file has. It need not fit the schema."""
        file = opening.open_headers(entry)
        headers = {header.name: header for header in signature.of(file)}
        rows: dict[str, int] = {}
        for match in self.finders[self.part_of(entry.uri, tuple(headers.values()))].match(tuple(headers)).matches:
            rows[match.entry] = max((rows.get(match.entry, 0), *headers[match.key].shape[:1]))
        if self.schema.sample == "episode":
            episodes = lerobot.listed_episodes(self.episode_lists, entry.uri)
            return set(names) - {str(own.number) for own in episodes or lerobot.stored_episodes(file, rows.get("", 0))}
        others = set(names) - rows.keys() if len(rows) > 1 or self.schema.sample == "entry" else set(names)
        if self.schema.sample != "row":
            return others
        cut = {name: name.rpartition("#") for name in others}
        most = {"": max(rows.values(), default=0)} if len(rows.keys() - {""}) < 2 else rows | {"": 0}
        return {name for name, (own, _, row) in cut.items() if beyond([row], most.get(own, 0))}

    def _excluded(self, uri: str) -> Collection[str]:
        return frozenset(self.exclusions.within[uri]) if uri in self.exclusions.within else ()

    def _all_samples(self, files: Sequence[Opened]) -> Iterator[tuple[str, Sample]]:
        """Each with its id within the file. An array that is in no entry goes with each of the file's entries."""
        uri, arrays = files[0].entry.uri, [stored for opened in files for stored in opened.arrays]
        if files[0].is_stack:
            arrays = [sample for stored in arrays for sample in _unstacked(stored)]
        shared = {stored.field.name: stored.array for stored in arrays if not stored.entry}
        if self.schema.sample == "episode" and shared:
            yield from self._episode_samples(files[0], shared)
            return
        entries: dict[str, dict[str, Any]] = {}
        for stored in arrays:
            if stored.entry:
                entries.setdefault(stored.entry, {})[stored.field.name] = stored.array
        if len(entries) > 1 and self.schema.sample == "file" and uri not in self.shards:
            reason = (
                'several of its entries match one field. If each is a sample, the schema must say "sample": "entry".'
            )
            raise BadFileError(uri, reason, "ambiguous-key")
        if not entries and shared and not files[0].lost_entries:
            yield "", Sample(self.path_of(uri), shared)
        has_several = len(entries) > 1 or files[0].lost_entries or uri in self.shards
        for name in sorted(entries, key=lambda name: (len(name), name)):  # So 9 comes before 10.
            sample = Sample(self.path_of(uri) + (f"#{name}" if has_several else ""), shared | entries[name])
            yield name if has_several or self.schema.sample != "row" else "", sample

    def _episode_samples(self, opened: Opened, columns: dict[str, Any]) -> Iterator[tuple[str, Sample]]:
        path, episodes = self.path_of(opened.entry.uri), self.episodes(opened)
        if len(episodes) == 1:
            yield str(episodes[0].number), Sample(path, columns)
            return
        for number, start, stop in episodes:
            arrays = {name: _cut(column, start, stop) for name, column in columns.items()}
            yield str(number), Sample(f"{path}#{number}", arrays)

    @cached_property
    def finders(self) -> list[FieldFinder]:
        return [FieldFinder(part) for part in self.schema.parts]

    def _keys_that_matter(self, file: TensorFile) -> tuple[str, ...]:
        """Listing an .npz opens all of its entries, which one chosen entry of a fixed name makes needless."""
        if file.keys is None:
            return (BARE,)
        return (self._only_key,) if self._only_key and self._only_key in file.keys else tuple(file.keys)

    @cached_property
    def _only_key(self) -> str | None:
        keys = [own.key for own in self.schema.fields if own.name in self.chosen]
        return keys[0] if len(keys) == 1 and "*" not in keys[0] else None

    def _candidates(self, uri: str) -> Sequence[int]:
        place = self.place(uri) if len(self.schema.parts) > 1 else None
        return place.parts if place and place.parts else (0,)

    def _part_by_content(self, file: TensorFile, candidates: Sequence[int]) -> int:
        """A file is left to a part that is not read only if it fits that part. Otherwise it may be damaged data."""
        headers = signature.of(file)
        part = signature.best_part(self.finders, candidates, headers)
        if all(own.name not in self.chosen for own in self.schema.parts[part].fields):
            for fault in signature.faults(self.finders[part], headers):
                raise BadFileError(file.uri, fault.reason, fault.code)
        return part

    @cached_property
    def _chosen_entries(self) -> Callable[[int, tuple[str, ...]], tuple[list[Match], list[Fault]]]:
        """Gives a file's chosen entries and its missing ones, from its part and its keys. Most files have the same."""
        finders = []
        for part in self.schema.parts:
            fields = (own if own.name in self.chosen else replace(own, optional=True) for own in part.fields)
            finders.append(FieldFinder(replace(part, fields=tuple(fields))))

        @lru_cache(maxsize=16)
        def chosen_entries(part: int, keys: tuple[str, ...]) -> tuple[list[Match], list[Fault]]:
            matching = finders[part].match(keys)
            chosen = (match for match in matching.matches if match.field.name in self.chosen)
            return [match for match in chosen if is_among(match.key, self.chosen[match.field.name])], matching.faults

        return chosen_entries

    def _array(self, file: TensorFile, own: Field, key: str) -> Any:
        if not own.is_array:
            return file.get(key)
        value = cells_of(file, own, key) if own.raw else file.get(key)
        if isinstance(value, LazyArray) and (own.name, value.dtype, value.shape) in self._fitting:
            return value
        if not isinstance(value, Cells) and not (isinstance(value, LazyArray) and dtypes.is_numeric(value.dtype)):
            if self.checks_arrays and not own.dtypes and own.shape is None:
                return value  # The schema allows anything.
            file.tensor(key)  # This says what it holds instead.
        if self.checks_arrays:
            _check(file.uri, own, signature.of_entries({key: value})[0])
            if len(self._fitting) < _REMEMBERED_FORMS and isinstance(value, LazyArray):
                self._fitting.add((own.name, value.dtype, value.shape))
        return value

    @cached_property
    def _fitting(self) -> set[tuple[str, object, tuple[int, ...]]]:
        """The fields' dtypes and shapes that have passed. For a small file, the check costs as much as the reading."""
        return set()

    def _open_shard(self, entry: Entry, source: Source, file: TensorFile, shard: Shard | RecordShard) -> Opened:
        """A pack that is one array stands for the schema's first field, as a bare tensor does."""
        part = self._candidates(entry.uri)[0]
        fields = self.schema.parts[part].fields
        if isinstance(shard, Shard):
            stack = shard.open(entry, source)
            fields = tuple(own for own in fields if own.key in shard.pack.fields) or fields
            if self.checks_arrays:
                _check(entry.uri, fields[0], signature.Header(BARE, shard.dtype, stack.shape[1:]))
            arrays = [Stored(own, "", BARE, stack) for own in fields[:1] if own.name in self.chosen]
            return Opened(entry, source, file, arrays, part, is_stack=True)
        chosen = {own.key: own for own in fields if own.name in self.chosen}
        if absent := [key for key, own in chosen.items() if key not in shard.field_names and not own.optional]:
            reason = f"its pack has no field {listed(absent)}. Its fields: {listed(shard.field_names)}."
            raise BadFileError(entry.uri, reason, "missing-key")
        arrays = [
            Stored(chosen[key], str(sample), key, array) for sample, key, array in shard.arrays(entry, source, chosen)
        ]
        for stored in arrays if self.checks_arrays else ():
            _check(entry.uri, stored.field, signature.of_entries({stored.key: stored.array})[0])
        return Opened(entry, source, file, arrays, part)

    @cached_property
    def _lists_of_dicts(self) -> list[str]:
        """The keys that every item must have, if a file is a list of dicts."""
        required = (own.key for own in self.schema.fields if own.name in self.chosen and not own.optional)
        return [key.removeprefix("*/") for key in required if key.startswith("*/")]

    @cached_property
    def _prefixes(self) -> list[str]:
        """One input may lie within another, and a file belongs to the innermost."""
        return sorted((f"{root.rstrip('/')}/" for root in self.roots), key=len, reverse=True)

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.schema)

    @cached_property
    def _names_roots(self) -> bool:
        folders = {name for part in self.schema.parts for template in part.files for name in template.split("/")[:2]}
        return any(storage.basename(root) in folders for root in self.roots)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


def cells_of(file: TensorFile, own: Field, key: str) -> Cells:
    """The tensors in a column of bytes. A dtype's name is a constant unless a column has it."""
    assert own.raw
    dtype = own.raw.dtype if own.raw.dtype in (file.keys or ()) else dtypes.from_name(own.raw.dtype)
    return file.cells_from_bytes(key, own.raw.shape, own.raw.dtype if dtype is None else dtype)


def _keeping_the_check(samples: list[tuple[str, Sample]], excluded: Collection[str]) -> Iterator[tuple[str, Sample]]:
    """A pack's shard is verified through its first array, so that check must pass to the first one that stays."""
    arrays = [(name, array) for name, own in samples for array in own.arrays.values() if isinstance(array, Tensor)]
    for _, heir in itertools.islice(((name, own) for name, own in arrays if name not in excluded and own.nbytes), 1):
        heir.check_crc = next((array.check_crc for _, array in arrays if array.check_crc), None)
    return iter(samples)


def beyond(names: Collection[str], count: int) -> set[str]:
    """Those that are not the plain number of one of so many samples."""
    return {name for name in names if not (_NUMBER.fullmatch(name) and int(name) < count)}


def _row_count(opened: Opened) -> int:
    """Of a table. The chosen columns come first, since they are open already."""
    file = opened.file
    for column in itertools.chain((stored.array for stored in opened.arrays), map(file.get, file.keys or ())):
        if isinstance(column, Cells):
            return column.rows
        if isinstance(column, LazyArray) and column.shape:
            return column.shape[0]
    raise BadFileError(file.uri, "it has no numeric column, so it holds no frames.", "missing-key")


def _cut(column: Any, start: int, stop: int) -> Any:
    """What is no array stays as it is."""
    if isinstance(column, Cells):
        return CellRange(column, start, stop)
    return RowRange(column, start, stop) if isinstance(column, LazyArray) else column


def is_among(key: str, glob: str) -> bool:
    """Whether an entry is one of those that a chosen field's glob narrows it to. An empty glob takes them all."""
    return not glob or fnmatch.fnmatchcase(key, glob)


def _check(uri: str, own: Field, header: signature.Header) -> None:
    if fault := signature.misfit(own, header):
        raise BadFileError(uri, fault.reason, fault.code)


def _unstacked(stored: Stored) -> Iterator[Stored]:
    """The samples of a pack's shard. To verify the first is to verify the whole shard."""
    stack: Tensor = stored.array
    shape, size = stack.shape[1:], stack.nbytes // max(1, stack.shape[0])
    for row in range(stack.shape[0]):
        sample = Tensor(stack.source, stack.offset + row * size, stack.stored_dtype, shape, c_strides(shape))
        if row == 0:
            sample.check_crc = stack.check_crc
        yield stored._replace(entry=str(row), array=sample)
