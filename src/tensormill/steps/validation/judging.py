"""Judges what each file showed against the schema and the other files. It holds a few numbers for each file."""

import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from tensormill.dataset import classes, names, signature
from tensormill.dataset.layouts import lerobot
from tensormill.dataset.schema import ANY, OTHER, Field, Part, Schema, Shape
from tensormill.dataset.signature import Header, Match
from tensormill.formats.container import listed
from tensormill.formats.dtypes import Array
from tensormill.steps.validation import lengths, saved
from tensormill.steps.validation.duplicates import Duplicates, Sample
from tensormill.steps.validation.model import PASS, ValidateJob, files_of, main_fields
from tensormill.steps.validation.problems import Problem
from tensormill.steps.validation.saved import UNREAD, Batch, Flaw, Group, has_several_samples
from tensormill.steps.validation.suspects import Suspects, Unit
from tensormill.storage import Entry

_NOTES = 5
_MOST_SHAPES = 10_000
_MOST_NEW_FIELDS = 1000


class FieldTally:
    """What all files showed of one field."""

    def __init__(self) -> None:
        self.arrays = self.all_zero = 0
        self.dtypes: dict[str, None] = {}
        self._shapes: dict[int, Shape] = {}
        """For each rank, the lengths that never varied."""

    def add(self, header: Header, count: int, *, counts_rows: bool) -> None:
        self.arrays += count
        self.dtypes[header.dtype] = None
        if header.dtype != OTHER:
            shape = (ANY, *header.shape[1:]) if header.shape and (counts_rows or header.counts_rows) else header.shape
            known = self._shapes.setdefault(len(shape), shape)
            if known != shape:
                self._shapes[len(shape)] = tuple(a if a == b else ANY for a, b in zip(known, shape, strict=True))

    def varying_axes(self) -> list[int]:
        """There are none if the rank itself varies."""
        return [
            axis
            for shape in self._shapes.values()
            for axis, length in enumerate(shape)
            if length == ANY and len(self._shapes) == 1
        ]

    def narrowed(self, field: Field) -> Field:
        if not self.dtypes or (field.raw and OTHER in self.dtypes):
            return field
        shape = next(iter(self._shapes.values())) if len(self._shapes) == 1 else None
        return replace(field, dtypes=field.dtypes or tuple(self.dtypes), shape=shape)


class PartTally:
    """What all files showed of one part. Its size depends on the number of fields, and not of files."""

    def __init__(self, part: Part) -> None:
        self.part = part
        self.files = 0
        self.is_met = False
        """Whether a file is, or may be, of this part."""
        self.fields = {field.name: FieldTally() for field in part.fields}
        self.others: dict[str, FieldTally] = defaultdict(FieldTally)
        """The entries that the schema does not list, by key."""
        self.shapes = Counter[Shape]()
        """Of the chief array."""

    def narrowed(self, taken: set[str]) -> Part:
        """The part as these files have it. The names of new fields are added to those that are `taken`."""
        fields = [self.fields[field.name].narrowed(field) for field in self.part.fields]
        has_too_many = len(self.others) > _MOST_NEW_FIELDS
        for key, tally in () if has_too_many else sorted(self.others.items()):
            name = key
            while name in taken:
                name = f"{self.part.name}/{name}"
            taken.add(name)
            fields.append(tally.narrowed(Field(name, key, optional=True)))
        optional = self.part.optional or not self.is_met
        return replace(self.part, fields=tuple(fields), optional=optional, allows_others=has_too_many)


class Judge:
    """Making one goes through all results once, to count. `problems` goes through them again."""

    def __init__(self, job: ValidateJob) -> None:
        self._job, self._reader = job, job.plan.reader
        self._schema = schema = self._reader.schema
        self.tallies = [PartTally(part) for part in schema.parts]
        self.notes: list[str] = []
        """A few flaws in values that are not judged. They are known once `problems` has run to its end."""
        self._has_arrays = any(field.is_array for field in schema.fields)
        self._main = main_fields(schema)
        self._parts_of_units: list[Array] = []
        self._sizes: list[Array] = []
        """For each file, the number of its samples, or 0 if that is not known."""
        self._suspects = Suspects(job)
        hashes = []
        for index, batch in enumerate(job.results(PASS, saved.batch_in)):
            parts = self._parts_of(index, batch)
            self._parts_of_units.append(parts)
            sizes = np.zeros(len(parts), np.int64)
            unit = Unit(index, batch, parts, list(saved.groups(batch, parts)))
            self._suspects.learn(unit)
            for group in unit.groups:
                self._count(group)
                sizes[group.positions] = self._size_of(group)
            self._sizes.append(self._corrected(index, sizes))
            hashes.append(batch.hashes.copy())
        has_samples = np.array([not self._main.isdisjoint(tally.fields) for tally in self.tallies])
        self._duplicates = Duplicates(hashes, [has_samples[parts] for parts in self._parts_of_units], self._samples)
        self._usual = [lengths.usual_shape(tally.shapes, tally.files) for tally in self.tallies]

    def narrowed_schema(self) -> Schema:
        """One that these files fit, and that allows no length or entry which they lack."""
        taken = {field.name for field in self._schema.fields}
        return replace(self._schema, parts=tuple(tally.narrowed(taken) for tally in self.tallies))

    def count_samples(self) -> tuple[int, int]:
        """All of them, and the usual number in a file. A file that cannot be read is taken to hold that."""
        parts = self._schema.parts
        leads = [at for at, part in enumerate(parts) if part.fields and not part.joined]
        joined = [at for at, part in enumerate(parts) if part.joined]
        leads += sorted(joined, key=lambda at: self._schema.main not in self.tallies[at].fields)[:1]
        pairs = zip(self._sizes, self._parts_of_units, strict=True)
        sizes = np.concatenate([np.zeros(0, np.int64), *(sizes[np.isin(own, leads)] for sizes, own in pairs)])
        known = int(np.count_nonzero(sizes))
        usual = max(1, round(int(sizes.sum()) / max(1, known)))
        return int(sizes.sum()) + usual * (len(sizes) - known + self._job.plan.unread), usual

    def problems(self) -> Iterator[Problem]:
        short_files: list[Problem] = []
        for index, batch in enumerate(self._job.results(PASS, saved.batch_in)):
            files, parts = cache(partial(self._files, index)), self._parts_of_units[index]  # Most units need none.
            problems: dict[int, list[Problem]] = defaultdict(list)
            for position, flaws in batch.flaws.items():
                number = batch.which[position]
                headers = () if number == UNREAD else saved.decode(batch.descriptions[number]).signature
                problems[position] += self._of_flaws(files()[position].uri, flaws, parts[position], headers)
            for position, problem in self._wrong_labels(files, batch):
                problems[position].append(problem)
            for group in saved.groups(batch, parts):
                for problem in self._departures(group):
                    for position in group.positions:
                        problems[position].append(problem._replace(file=files()[position].uri))
                if odd := self._odd_length(group):
                    for position in group.positions:
                        named = short_files if odd.may_be_last_shard else problems[position]
                        named.append(Problem("odd-shape", files()[position].uri, odd.message))
            for position in sorted(problems):
                size = int(self._sizes[index][position])
                yield from (problem._replace(size=size) for problem in problems[position])
            yield from self._duplicates.problems(index)
        if short_files:
            uris = (entry.uri for index in range(self._job.unit_count) for entry in self._files(index))
            last = lengths.last_of_series([problem.file for problem in short_files], uris)
            yield from (problem for problem in short_files if problem.file not in last)
        for tally in self.tallies:
            if self._job.settings.schema and not tally.is_met and not tally.part.optional:
                message = f"it has no file of the schema's part {tally.part.name!r}."
                yield Problem("missing-kind", self._reader.roots[0], message, excludable=False)

    def suspected(self) -> Iterator[Problem]:
        """In no order. It goes through the results once more, and again if fields have lengths to compare."""

        def units() -> Iterator[Unit]:
            for index, batch in enumerate(self._job.results(PASS, saved.batch_in)):
                parts = self._parts_of_units[index]
                yield Unit(index, batch, parts, list(saved.groups(batch, parts)))

        for unit in units():
            yield from self._suspects.far_from_the_rest(unit)
        fields = {name: own for tally in self.tallies for name, own in tally.fields.items() if own.arrays}
        axes = {name: own.varying_axes() for name, own in fields.items()}
        if self._schema.sample in ("file", "entry") and len(axes) > 1 and any(axes.values()):
            yield from self._suspects.lengths_that_part(units, axes, max(own.arrays for own in fields.values()))

    def _files(self, index: int) -> list[Entry]:
        return files_of(self._job, index)

    def _samples(self, index: int, positions: Sequence[int]) -> list[Sample]:
        files = self._files(index)
        return [Sample(self._split_of(files[position].uri), files[position].uri) for position in positions]

    def _split_of(self, uri: str) -> str:
        place = self._reader.place(uri)
        if place and place.split:
            return place.split
        root = self._reader.roots[self._reader.root_of(uri)]  # It may itself be a split, or lie in one.
        return next(filter(names.is_split, reversed(root.split("/"))), "")

    def _parts_of(self, index: int, batch: Batch) -> Array:
        """The position of each file's part. A part whose files are all damaged is not missing as well."""
        parts = np.zeros(len(batch.which), np.int32)
        if len(self.tallies) == 1:
            self.tallies[0].is_met = True
        finders = self._reader.finders
        decided: dict[tuple[tuple[int, ...], int], int] = {}
        for position, entry in enumerate(self._files(index) if len(self.tallies) > 1 else ()):
            place, number = self._reader.place(entry.uri), int(batch.which[position])
            assert place
            if (place.parts, number) not in decided:
                best, fitting = place.parts[0], list(place.parts)
                if number != UNREAD and len(place.parts) > 1:
                    headers = saved.decode(batch.descriptions[number]).signature
                    best = signature.best_part(finders, place.parts, headers)
                    fitting = [at for at in place.parts if at == best or not signature.faults(finders[at], headers)]
                decided[place.parts, number] = best
                for at in fitting:
                    self.tallies[at].is_met = True
            parts[position] = decided[place.parts, number]
        for at, count in Counter(parts.tolist()).items():
            self.tallies[at].files += count
        return parts

    def _count(self, group: Group) -> None:
        tally, count = self.tallies[group.part], len(group.positions)
        if not tally.fields:
            return
        headers = {header.name: header for header in group.description.signature}
        matching = self._reader.finders[group.part].match(tuple(headers))
        constants = dict(group.description.constants)
        counts_rows = self._schema.sample in ("row", "episode")
        has_chief = False
        for field, key, _ in matching.matches:
            header = headers[key]
            if not signature.misfit(field, header):
                tally.fields[field.name].add(header, count, counts_rows=counts_rows)
                tally.fields[field.name].all_zero += count * (constants.get(key) == 0)
            if field is tally.part.fields[0] and not has_chief:
                has_chief = True
                if header.shape in tally.shapes or len(tally.shapes) < _MOST_SHAPES:
                    tally.shapes[header.shape] += count
        for key in matching.others:
            if key in tally.others or len(tally.others) <= _MOST_NEW_FIELDS:
                tally.others[key].add(headers[key], count, counts_rows=counts_rows)

    def _size_of(self, group: Group) -> int:
        if self._schema.sample not in ("row", "entry"):
            return 1
        headers = {header.name: header for header in group.description.signature}
        matches = self._reader.finders[group.part].match(tuple(headers)).matches
        if self._schema.sample == "entry":
            return max(1, len({match.entry for match in matches} - {""}))
        chief = min((match.field for match in matches), key=lambda field: field.name not in self._main, default=None)
        return sum(sum(headers[key].shape[:1]) for field, key, _ in matches if field is chief)

    def _corrected(self, index: int, sizes: Array) -> Array:
        """With the episodes that a robot's metadata lists, and without the samples that are left out."""
        lists = self._reader.episode_lists if self._schema.sample == "episode" else ()
        excluded = self._reader.exclusions.within
        for position, entry in enumerate(self._files(index) if lists or excluded else ()):
            size = len(lerobot.listed_episodes(lists, entry.uri)) or sizes[position]
            sizes[position] = max(0, size - len(excluded.get(entry.uri, ())))
        return sizes

    def _departures(self, group: Group) -> Iterator[Problem]:
        """They have no file yet."""
        finder, headers = self._reader.finders[group.part], {own.name: own for own in group.description.signature}
        is_given = bool(self._job.settings.schema)
        if not is_given and not self._has_arrays and all(header.dtype == OTHER for header in headers.values()):
            yield Problem("missing-key", "", f"it holds no numeric array. Its keys: {listed(list(headers))}.")
        if not finder.part.fields:
            return
        matching = finder.match(tuple(headers))
        has_several = has_several_samples(matching.matches)
        for fault in signature.faults(finder, group.description.signature):
            yield Problem(fault.code, "", fault.reason, fault.entry if has_several else "")
        if is_given and matching.others and not finder.part.allows_others:
            message = f"it has {listed(matching.others)}, which the schema's part {finder.part.name!r} lacks."
            yield Problem("extra-key", "", message)
        if self._schema.sample == "row":
            yield from self._unequal_rows(matching.matches, headers)
        constants = dict(group.description.constants)
        for field, key, entry in matching.matches:
            if blank := self._blank(group.part, field, headers[key], constants.get(key)):
                yield blank._replace(within=entry if has_several else "")

    def _odd_length(self, group: Group) -> lengths.Oddity | None:
        """Of a file's chief array, unless the user has said which shapes it may have."""
        finder, usual, settings = self._reader.finders[group.part], self._usual[group.part], self._job.settings
        if usual is None or settings.schema or (settings.shape and finder.part.fields[0].shape == settings.shape):
            return None
        chief, headers = finder.part.fields[0], {own.name: own for own in group.description.signature}
        arrays = [headers[match.key] for match in finder.match(tuple(headers)).matches if match.field is chief]
        if len(arrays) != 1 or arrays[0].counts_rows or signature.misfit(chief, arrays[0]):
            return None
        return lengths.oddity(arrays[0], group.description.signature, usual)

    def _unequal_rows(self, matches: Sequence[Match], headers: dict[str, Header]) -> Iterator[Problem]:
        """Unless the user has said that every array counts samples, only the main field and the labels must."""
        compared = set(self._reader.chosen) or {*self._main, self._schema.labels.where}
        compares_all = self._job.settings.batched and not self._reader.chosen
        firsts: dict[str, Header] = {}
        for field, key, entry in matches:
            header = headers[key]
            if header.shape and (compares_all or field.name in compared):
                first = firsts.setdefault(entry, header)
                if header.shape[0] != first.shape[0]:
                    message = f"{key!r} has {header.shape[0]:,} rows, but {first.name!r} has {first.shape[0]:,}."
                    yield Problem("wrong-shape", "", message)

    def _blank(self, part: int, field: Field, header: Header, value: float | None) -> Problem | None:
        """Masks and labels may be constant. So beside the main field, only zeros that are seldom there are named."""
        what = repr(header.name) if header.name else "its tensor"
        is_main = field.name in self._main
        if is_main and 0 in header.shape:
            return Problem("no-values", "", f"{what} has the shape {list(header.shape)}, and so no values.")
        if value == 0:
            tally = self.tallies[part]
            is_data = "float" in header.dtype and (len(header.shape) > 1 or field is tally.part.fields[0])
            counts = tally.fields[field.name]
            if is_main or (is_data and 4 * counts.all_zero <= counts.arrays):
                return Problem("all-zero", "", f"every value of {what} is 0.")
        elif is_main and value is not None:
            return Problem("constant", "", f"every value of {what} is {value:g}.")
        return None

    def _of_flaws(self, uri: str, flaws: Sequence[Flaw], part: int, headers: Sequence[Header]) -> Iterator[Problem]:
        """Each sample gets one problem of each error. The values of metadata, and those outside --key, fail nothing."""
        finder, chosen = self._reader.finders[part], self._reader.chosen
        matches = {match.key: match for match in finder.match(tuple(header.name for header in headers)).matches}
        has_several = has_several_samples(list(matches.values()))
        named: set[str] = set()
        for flaw in flaws:
            match = None if flaw.key is None else matches.get(flaw.key)
            is_metadata = not finder.part.fields and self._has_arrays
            if flaw.key is not None and (is_metadata or (chosen and not (match and match.is_among(chosen)))):
                if flaw.code == "non-finite" and len(self.notes) < _NOTES:
                    self.notes.append(f"{'In metadata' if is_metadata else 'Outside --key'}: {uri}: {flaw.message}")
                continue
            samples = {match.entry if match and has_several else "": flaw.message}
            if flaw.rows and (not has_several or (match and match.entry)):
                shape = next(header.shape for header in headers if header.name == flaw.key)
                start = f"{match.entry}#" if match and has_several else ""
                rows = self._samples_of_rows(uri, flaw, shape)
                samples = {start + name: message for name, message in rows.items()} or samples
            for within, message in samples.items():
                if flaw.code != "non-finite" or within not in named:
                    yield Problem(flaw.code, uri, message, within)
            named.update(samples if flaw.code == "non-finite" else ())

    def _samples_of_rows(self, uri: str, flaw: Flaw, shape: Shape) -> dict[str, str]:
        """A message for each row or episode with NaN or Inf. There is none if the file is one sample."""
        firsts: dict[str, int] = {}
        if self._schema.sample == "row" and sum(stop - start for start, stop in flaw.rows) <= saved.most_rows(shape):
            firsts = {str(row): row for run in flaw.rows for row in range(*run)}
        episodes = lerobot.listed_episodes(self._reader.episode_lists, uri)
        if self._schema.sample == "episode" and len(episodes) > 1 and flaw.rows[-1][1] <= episodes[-1].stop:
            for row, stop in flaw.rows:
                while row < stop:
                    episode = episodes[bisect.bisect_right(episodes, row, key=lambda episode: episode.stop)]
                    firsts.setdefault(str(episode.number), row)
                    row = episode.stop
        what = f" of {flaw.key!r}" if flaw.key else ""
        return {name: f"NaN or Inf in row {row:,}{what}. Compute it again." for name, row in firsts.items()}

    def _wrong_labels(self, files: Callable[[], Sequence[Entry]], batch: Batch) -> Iterator[tuple[int, Problem]]:
        targets = {name: target for target, name in enumerate(self._job.plan.classes)}
        target_of_folder: dict[str, int | None] = {}
        for position, label in enumerate(batch.labels):
            if label is None:
                continue
            uri = files()[position].uri
            folder = uri.rpartition("/")[0]
            if folder not in target_of_folder:
                place = self._reader.place(uri)
                target_of_folder[folder] = targets.get(place.class_name) if place else None
            if (target := target_of_folder[folder]) is not None and label != target:
                yield position, Problem.of(classes.wrong_label(uri, label, target))
