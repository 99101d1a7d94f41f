"""A schema and a listing: the one way in which a step finds out what its input holds."""

import array
import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from tensormill import storage
from tensormill.dataset import edits, inputs, leaving_out, listing, names, templates
from tensormill.dataset.describe import Result, inner_splits, rare
from tensormill.dataset.edits import Options
from tensormill.dataset.exclusions import Exclusions
from tensormill.dataset.reader import Reader
from tensormill.dataset.schema import Schema
from tensormill.dataset.templates import Place
from tensormill.errors import BadFileError, DataError, UsageError, counted, raise_all
from tensormill.formats.container import BARE, listed
from tensormill.storage import Entries, Entry

_NAMED = 5


class Member(NamedTuple):
    """A file, and its place in the schema."""

    entry: Entry
    place: Place


class Item(NamedTuple):
    """The files that are read together: one of each joined part. `Reader.samples` gives their samples."""

    files: tuple[Entry, ...]
    place: Place
    """Of the first."""


class Dataset:
    """Making one lists the inputs and opens a few headers. `out` is the step's own output folder."""

    def __init__(
        self, roots: Sequence[str], options: Options, out: str | None = None, walk: inputs.Walk = listing.Tree.walk
    ) -> None:
        self.roots, self.options = tuple(roots), options
        self.listing = inputs.find(roots, options.pattern, out, options.exclude, walk)
        self._keep_named_folders()
        self.description, self.left_out = leaving_out.describe(self.listing, options)
        self.exclusions = Exclusions({uri: tuple(sorted(own)) for uri, own in sorted(self.left_out.within.items())})
        schema, seen = self.description.schema, self.description.headers
        self.keys = edits.rejoined(options.keys, {header.name for headers in seen.values() for header in headers})
        self.chosen = [edits.chosen_by(key, schema, seen) for key in self.keys] if any(schema.fields) else []
        """For each key, the fields that it stands for."""
        self.schema = edits.edited(schema, options, {name: None for own in self.chosen for name in own}, seen)
        self._refuse_keys_that_name_files()
        self._locator = Reader(self.schema, self.roots)
        self.ignored: list[str] = []
        """The URIs of the files that the schema ignores."""
        self.unplaced: list[BadFileError] = []
        """The files that no template matches, or that lie in no class folder."""
        self.splits: list[str] = []
        self._class_folders: dict[str, set[str]] = defaultdict(set)
        self._groups: dict[tuple[tuple[int, ...], str], int] = {}
        """A number for each pair of candidate parts and split. Unplaced and ignored files have no parts."""
        self._group_of_each = array.array("I")
        self._place_files()
        self.inner_splits = inner_splits.InnerSplits()
        if not self.splits:
            self.inner_splits = inner_splits.find(self.listing, self.description, self._locator)
            self.splits = self.inner_splits.names
        if optional := rare.rare_fields(self):
            self.schema = edits.with_fields(self.schema, optional, lambda field: replace(field, optional=True))

    def settle(self, result: Result) -> None:
        """Stop with a question if a doubt would change this result."""
        questions = [doubt.question for doubt in self.description.doubts if result in doubt.changes]
        if questions:
            advice = "`tensormill inspect --out schema.json` writes a schema that you can edit and give as --schema."
            raise UsageError("\n".join([f"{', '.join(self.roots)}: {questions[0]}", *questions[1:_NAMED], advice]))

    def require_fields(self) -> None:
        """Refuse an input in which no array was found."""
        if not any(field.is_array for field in self.schema.fields):
            raise_all(self.listing.omitted.blocked + self.description.unreadable)
            held = listed([field.key for field in self.schema.fields])
            raise DataError(f"{', '.join(self.roots)}: the files hold no numeric array. Their keys: {held}.")

    def reader(
        self, chosen: dict[str, str], *, checks_arrays: bool = True, splits: Collection[str] | None = None
    ) -> Reader:
        """For these fields, as `chosen` has them. A file may then lack the others.

        Where a file holds samples of several splits, those outside `splits` are excluded.
        """
        within = dict(self.exclusions.within)
        for uri in self.inner_splits.files:
            if splits and self.inner_splits.holds(uri, splits) and (others := self.inner_splits.outside(uri, splits)):
                within[uri] = tuple(sorted({*within.get(uri, ()), *others}))
        episode_lists = tuple(dict.fromkeys(robot.episodes for robot in self.listing.robots))
        shards = self.listing.shards | self.listing.records
        return Reader(self.schema, self.roots, chosen, episode_lists, checks_arrays, shards, Exclusions(within))

    def chosen_splits(self, *, training: bool) -> list[str] | None:
        """Those that the options name. Without any, the training splits if there are such. None stands for all."""
        wanted = list(self.options.splits) or (["train"] if training else [""])
        if "" in wanted:
            return None
        splits = []
        for name in wanted:
            matching = [name] if name in self.splits else [own for own in self.splits if names.split_of(own) == name]
            if not matching and self.options.splits:
                there = f"The splits: {listed(self.splits)}." if self.splits else "It has no splits."
                raise DataError(f"{', '.join(self.roots)}: there is no split or folder {name!r}. {there}")
            splits += matching
        return splits or None

    def members(self, fields: Collection[str] | None = None, splits: Collection[str] | None = None) -> Iterator[Member]:
        """The files that may hold these fields, in the listing's order."""
        wanted = set(self._parts_with(fields))
        for entry in self.listing.files:
            place = self._locator.place(entry.uri)
            if place is None or wanted.isdisjoint(place.parts):
                continue
            if splits is None or place.split in splits or self._is_also_in(entry.uri, splits):
                yield Member(entry, place)

    def files(self, fields: Collection[str], splits: Collection[str] | None) -> Sequence[Entry]:
        """The entries of `members`, without the unplaced ones. It is far quicker, since no path is matched again."""
        wanted = set(self._parts_with(fields))
        taken = [not wanted.isdisjoint(parts) and (splits is None or split in splits) for parts, split in self._groups]
        if all(taken):
            return self.listing.files
        holding = [not wanted.isdisjoint(parts) for parts, _ in self._groups]
        groups = zip(self.listing.files, self._group_of_each, strict=True)
        return Entries(
            entry for entry, group in groups if taken[group] or (holding[group] and self._is_also_in(entry.uri, splits))
        )

    def files_without(self, fields: Collection[str]) -> Iterator[Entry]:
        """The files of the parts that hold none of these fields."""
        wanted = set(self._parts_with(fields))
        taken = [bool(parts) and wanted.isdisjoint(parts) for parts, _ in self._groups]
        return itertools.compress(self.listing.files if any(taken) else (), map(taken.__getitem__, self._group_of_each))

    def items(
        self, fields: Collection[str] | None, splits: Collection[str] | None, problems: list[BadFileError]
    ) -> Iterator[Item]:
        """One for each file of the first joined part with these fields. Files that lack a partner go to `problems`."""
        parts = [at for at in self._parts_with(fields) if self.schema.parts[at].joined]
        parts.sort(key=lambda at: all(field.name != self.schema.main for field in self.schema.parts[at].fields))
        if len(parts) < 2:
            yield from (Item((entry,), place) for entry, place in self.members(fields, splits))
            return
        partners = {at: _Partners(self.schema.parts[at].name) for at in parts[1:]}
        for entry, place in self.members(fields, splits):
            if place.parts[0] in partners:
                partners[place.parts[0]].add(entry, self._sample_of(entry, place))
        for entry, place in self.members(fields, splits):
            if place.parts[0] == parts[0]:
                files = [entry]
                for at, candidates in partners.items():
                    try:
                        files.append(candidates.take(entry, self._sample_of(entry, place)))
                    except BadFileError as error:
                        problems += [] if self.schema.parts[at].optional else [error]
                yield Item(tuple(files), place)
        for candidates in partners.values():
            problems += candidates.left_over(self.schema.parts[parts[0]].name)

    @property
    def classes(self) -> list[str]:
        """The class folders of all splits, sorted. A class's position is its target, so empty folders count too."""
        classes: set[str] = set()
        for parent, filled in self._class_folders.items():
            classes |= filled | listing.empty_subfolders(parent, filled, self.roots, self.options.exclude)
        return sorted(classes)

    def remarks(self, splits: Collection[str] | None = None) -> list[str]:
        """Sentences for a step's summary, on what it did not read."""
        sentences = self.listing.omitted.exclusions() + self.left_out.remarks()
        if self.ignored:
            paths = [self._locator.path_of(uri) for uri in self.ignored[:_NAMED]]
            more = f" and {counted(len(self.ignored) - _NAMED, 'more file')}" if len(self.ignored) > _NAMED else ""
            sentences.append(f"Ignored, as no part of the data: {listed(paths)}{more}.")
        others = [name for name in self.splits if splits is not None and name not in splits]
        if "" in others and not self.inner_splits.names and len(self._roots_with_splits) < len(self.roots):
            others.remove("")
        if splits and others:
            others = [name or f"{'samples' if self.inner_splits.names else 'files'} in no split" for name in others]
            sentences.append(f"Only {listed(list(splits))} was read, and not {listed(others)}. --split chooses others.")
        return sentences

    def _is_also_in(self, uri: str, splits: Collection[str] | None) -> bool:
        """Whether a file is read though its path is in none of these splits, because some of its samples are.

        What the user named is read too: a file that is an input, or any file of an input that has no splits.
        """
        if self.inner_splits.names:
            return splits is None or self.inner_splits.holds(uri, splits)
        return uri in self.roots or (len(self.roots) > 1 and self._locator.root_of(uri) not in self._roots_with_splits)

    @cached_property
    def _roots_with_splits(self) -> set[int]:
        has_split = [bool(split) for _, split in self._groups]
        in_splits = itertools.compress(self.listing.files, map(has_split.__getitem__, self._group_of_each))
        return {self._locator.root_of(entry.uri) for entry in in_splits}

    def _parts_with(self, fields: Collection[str] | None) -> list[int]:
        parts = enumerate(self.schema.parts)
        return [at for at, part in parts if fields is None or any(field.name in fields for field in part.fields)]

    def _sample_of(self, entry: Entry, place: Place) -> tuple[int, str, str, str]:
        return self._locator.root_of(entry.uri), place.split, place.class_name, place.id

    def _refuse_keys_that_name_files(self) -> None:
        """A bare tensor goes with any key, so --key actions would count observations.npy with actions.npy."""
        if not self.keys or [field.key for field in self.schema.fields] != [BARE]:
            return
        names = (storage.basename(entry.uri) for entry in self.listing.files)
        named = {name if name.partition(".")[0] in self.keys else "" for name in names}
        if "" in named and len(named) > 1:
            raise UsageError(
                f"{', '.join(self.roots)}: --key chooses arrays within files, but each of these files is one array. "
                f"To read only {max(named)!r}, give it as --pattern. To read them all together, leave out --key."
            )

    def _keep_named_folders(self) -> None:
        """--split may name any subfolder. Its siblings are then other data, unless they are its other splits."""
        folders, locator = self.options.folders, Reader(Schema(()), self.roots)

        def top(uri: str) -> str:
            return locator.path_of(uri).partition("/")[0]

        if folders and any(top(entry.uri) in folders for entry in self.listing.files):
            omitted = self.listing.omitted
            omitted.blocked = [error for error in omitted.blocked if top(error.file) in folders]
            endings = {"", *map(names.after_split, folders)}
            tops = ((entry, top(entry.uri)) for entry in self.listing.files)
            self.listing.files = Entries(entry for entry, name in tops if names.after_split(name) in endings)

    def _place_files(self) -> None:
        has_classes = self.schema.labels.source == "folders"
        in_classes = [has_classes and "{class}" in "".join(part.files) for part in self.schema.parts]
        last_folder = None
        sorted_splits: set[str] = set()
        loose: list[tuple[int, str, str]] = []
        for entry in self.listing.files:
            place = self._locator.place(entry.uri)
            group = (place.parts, place.split) if place else ((), "")
            if place is None:
                self.unplaced.append(BadFileError(entry.uri, "no part of the schema has `files` that match it."))
            elif not place.parts:
                self.ignored.append(entry.uri)
            elif in_classes[place.parts[0]]:
                if not place.class_name:
                    loose.append((len(self._group_of_each), entry.uri, place.split))
                elif (folder := entry.uri.rpartition("/")[0]) != last_folder:
                    last_folder = folder
                    sorted_splits.add(place.split)
                    parent = f"{folder}/".rpartition(f"/{place.class_name}/")[0]
                    self._class_folders[parent].add(place.class_name)
            self._group_of_each.append(self._groups.setdefault(group, len(self._groups)))
        for position, uri, split in loose:
            is_held_out = split and split not in sorted_splits and names.split_of(split) != "train"
            if not is_held_out:  # A test set often has no labels.
                self.unplaced.append(BadFileError(uri, "it is in no class folder.", "wrong-label"))
                self._group_of_each[position] = self._groups.setdefault(((), ""), len(self._groups))
        used = set(self._group_of_each)
        splits = {split for (parts, split), group in self._groups.items() if parts and group in used}
        self.splits = sorted(splits) if any(splits) else []


class _Partners:
    """The files of one joined part, by their samples. Several samples may share one, as a video's clips do its text."""

    def __init__(self, part: str) -> None:
        self._part = part
        self._exact: dict[tuple[int, str, str, str], Entry] = {}
        self._loose: dict[tuple[int, str, str, str], list[Entry]] = defaultdict(list)
        self._taken: set[str] = set()

    def add(self, entry: Entry, sample: tuple[int, str, str, str]) -> None:
        self._exact[sample] = entry
        self._loose[(*sample[:3], templates.loose_id(sample[3]))].append(entry)

    def take(self, owner: Entry, sample: tuple[int, str, str, str]) -> Entry:
        exact = self._exact.get(sample)
        fitting = [exact] if exact else self._loose.get((*sample[:3], templates.loose_id(sample[3])), [])
        if not fitting:
            reason = (
                f"it has no file of the part {self._part!r}. Write that file, or leave this one out with --exclude."
            )
            raise BadFileError(owner.uri, reason, "missing-file")
        self._taken.update(entry.uri for entry in fitting)
        if len(fitting) > 1:
            raise BadFileError(owner.uri, f"both {fitting[0].uri} and {fitting[1].uri} go with it.", "ambiguous-key")
        return fitting[0]

    def left_over(self, first: str) -> Iterable[BadFileError]:
        reason = f"it has no file of the part {first!r}. Write that file, or leave this one out with --exclude."
        entries = (entry for entries in self._loose.values() for entry in entries)
        return [BadFileError(entry.uri, reason, "missing-file") for entry in entries if entry.uri not in self._taken]
