"""Opens a dataset's files as the fields and samples that its schema describes. Workers get a `Reader` in their plan."""

import fnmatch
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from tensormill import storage
from tensormill.dataset import signature
from tensormill.dataset.layouts import lerobot
from tensormill.dataset.layouts.lerobot import Episode, EpisodeList
from tensormill.dataset.schema import Field, Schema
from tensormill.dataset.signature import FieldFinder, Signature
from tensormill.dataset.templates import Matcher, Place
from tensormill.errors import BadFileError
from tensormill.formats import dtypes, opening
from tensormill.formats.container import BARE, CellRange, Cells, TensorFile
from tensormill.formats.lazy import LazyArray, RowRange
from tensormill.storage import Entry, Source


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


class Sample(NamedTuple):
    """One sample or, where the schema's samples are rows, as many as its arrays' first axis holds."""

    name: str
    """Its file's path, with `#ID` if that file holds several."""
    arrays: dict[str, Any]
    """By field. A field that is optional may be missing."""


@dataclass(frozen=True)
class Reader:
    schema: Schema
    roots: tuple[str, ...]
    chosen: dict[str, str] = field(default_factory=dict)
    """The fields that are read, each with a glob that narrows its entries, or with nothing."""
    episode_lists: tuple[EpisodeList, ...] = ()
    """Of the LeRobot datasets among the inputs."""

    def path_of(self, uri: str) -> str:
        """Below its input. An input that is a file has its own name."""
        for root in self.roots:
            if uri.startswith(root) and uri[len(root.rstrip("/")) :].startswith("/"):
                return uri[len(root.rstrip("/")) + 1 :]
        return storage.basename(uri)

    def root_of(self, uri: str) -> int:
        return next((at for at, root in enumerate(self.roots) if storage.is_within(uri, root)), 0)

    def place(self, uri: str) -> Place | None:
        """None if no template matches. Among several inputs, a template may also begin with an input's name."""
        path = self.path_of(uri)
        place = self._matcher.place(path)
        if len(self.roots) > 1 and (place is None or self._names_roots):
            return self._matcher.place(f"{storage.basename(self.roots[self.root_of(uri)])}/{path}") or place
        return place

    def part_of(self, uri: str, headers: Signature) -> int:
        """The position of the part that a file must fit."""
        place = self.place(uri) if len(self.finders) > 1 else None
        candidates = place.parts if place and place.parts else (0,)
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
        finder = self.finders[self.part_of(entry.uri, signature.of(file)) if len(self.finders) > 1 else 0]
        matching = finder.match((BARE,) if file.keys is None else tuple(file.keys))
        for fault in matching.faults:
            raise BadFileError(entry.uri, fault.reason, fault.code)
        arrays = []
        for own, key, sample in matching.matches:
            narrowed = self.chosen.get(own.name)
            if narrowed is not None and (not narrowed or fnmatch.fnmatchcase(key, narrowed)):
                arrays.append(Stored(own, sample, key, _checked(file, own, key)))
        opened = Opened(entry, source, file, arrays)
        if arrays and (episodes := lerobot.listed_episodes(self.episode_lists, entry.uri)):
            lerobot.check_rows(file, _row_count(opened), episodes)
        return opened

    def episodes(self, opened: Opened) -> list[Episode]:
        """Those of a LeRobot data file. Where the metadata does not list them, the file's own column does."""
        listed = lerobot.listed_episodes(self.episode_lists, opened.entry.uri)
        return listed or lerobot.stored_episodes(opened.file, _row_count(opened))

    def samples(self, files: Sequence[Opened]) -> Iterator[Sample]:
        """Those of one `Item`'s files. An array that is in no entry goes with each of the file's entries."""
        uri, arrays = files[0].entry.uri, [stored for opened in files for stored in opened.arrays]
        shared = {stored.field.name: stored.array for stored in arrays if not stored.entry}
        if self.schema.sample == "episode" and shared:
            yield from self._episode_samples(files[0], shared)
            return
        entries: dict[str, dict[str, Any]] = {}
        for stored in arrays:
            if stored.entry:
                entries.setdefault(stored.entry, {})[stored.field.name] = stored.array
        if len(entries) > 1 and self.schema.sample == "file":
            reason = (
                'several of its entries match one field. If each is a sample, the schema must say "sample": "entry".'
            )
            raise BadFileError(uri, reason, "ambiguous-key")
        if not entries and shared:
            yield Sample(self.path_of(uri), shared)
        for name in sorted(entries, key=lambda name: (len(name), name)):  # So 9 comes before 10.
            yield Sample(self.path_of(uri) + (f"#{name}" if len(entries) > 1 else ""), shared | entries[name])

    def _episode_samples(self, opened: Opened, columns: dict[str, Any]) -> Iterator[Sample]:
        path, episodes = self.path_of(opened.entry.uri), self.episodes(opened)
        if len(episodes) == 1:
            yield Sample(path, columns)
            return
        for number, start, stop in episodes:
            yield Sample(f"{path}#{number}", {name: _cut(column, start, stop) for name, column in columns.items()})

    @cached_property
    def finders(self) -> list[FieldFinder]:
        return [FieldFinder(part) for part in self.schema.parts]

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


def _checked(file: TensorFile, own: Field, key: str) -> Any:
    if not own.is_array:
        return file.get(key)
    value = cells_of(file, own, key) if own.raw else file.get(key)
    [header] = signature.of_entries({key: value})
    if fault := signature.misfit(own, header):
        if not isinstance(value, Cells):
            file.tensor(key)  # If it is no array, this says what it holds.
        raise BadFileError(file.uri, fault.reason, fault.code)
    return value
