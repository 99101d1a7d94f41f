"""Raw files as an encoder's items: a folder of pictures, audio, text or WebDataset shards, or fairseq's manifests."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tensormill import storage
from tensormill.dataset import listing, names
from tensormill.dataset.describe import raw
from tensormill.dataset.exclusions import ExclusionList
from tensormill.dataset.layouts import fairseq
from tensormill.errors import BadFileError, DataError, UsageError, counted, raise_all
from tensormill.formats import text
from tensormill.formats.container import listed
from tensormill.storage import Entries, Entry

_MANIFEST_LINE = re.compile(r"([^\t]+)\t.*|(.+)[,;][^,;]+")
"""A path, and its number of samples, which nothing needs. A spreadsheet may have saved it without tabs."""
_NO_MANIFEST = "it is no manifest, which has the audio's folder and then a path, a tab and the samples on each line."


class RawItem(NamedTuple):
    """One sample's files, the main one first. A WebDataset shard is one item, and holds many samples."""

    name: str
    files: tuple[Entry, ...]
    split: str = ""
    label: str | None = None
    line: int = 0
    """Its position among a manifest's utterances."""
    without: tuple[str, ...] = ()
    """The ids of a shard's samples that are left out."""

    @property
    def size(self) -> int:
        return sum(entry.size for entry in self.files)


@dataclass(frozen=True)
class RawOptions:
    kinds: Sequence[str] = ()
    """What a model takes, by preference. Each file of that kind is then an item, and has no partners."""
    splits: Sequence[str] = ()
    labels: str = "auto"
    pattern: str | None = None
    exclude: Sequence[str] = ()
    exclude_from: str | None = None


@dataclass
class RawInput:
    """What both kinds of input have. `items` gives one split after another."""

    root: str
    options: RawOptions
    kind: str = raw.AUDIO
    splits: list[str] = field(default_factory=list)
    """Those that are encoded. Without splits, it holds one empty name."""
    classes: list[str] | None = None
    sidecars: dict[str, Entry] = field(default_factory=dict)
    """The files beside manifests, by name."""
    omitted: listing.Omitted = field(default_factory=listing.Omitted)
    remarks: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """On files that were passed over. They belong in no plan, or a new log file would cost a run its finished work."""

    def items(self) -> Iterator[RawItem]:
        raise NotImplementedError

    def _choose_splits(self, present: Sequence[str]) -> None:
        self.splits = [] if self.options.splits else list(present)
        for name in self.options.splits:
            matching = [name] if name in present else [own for own in present if names.split_of(own) == name]
            if not matching:
                there = f"The splits: {listed(list(filter(None, present)))}." if any(present) else "It has no splits."
                raise DataError(f"{self.root}: there is no split {name!r}. {there}")
            self.splits = sorted({*self.splits, *matching})
        if others := [name or "files in no split" for name in present if name not in self.splits]:
            self.remarks.append(f"Only {listed(self.splits)} was read, and not {listed(others)}.")

    def _excluded(self, roots: Sequence[str], uris: Iterator[str]) -> tuple[set[str], dict[str, tuple[str, ...]]]:
        """The files that --exclude-from names, and the samples that it names within files."""
        if not self.options.exclude_from:
            return set(), {}
        found = ExclusionList(self.options.exclude_from, roots, is_narrowed=bool(self.options.exclude)).find(uris)
        self.remarks += found.remarks()
        return found.whole, {uri: tuple(sorted(ids)) for uri, ids in found.within.items()}


def find(uri: str, options: RawOptions, out: str) -> RawInput:
    """`uri` is a folder, or one file. `out` is the step's own output folder."""
    single = storage.at(uri).stat(uri)
    root = storage.parent(uri) if single else uri
    folder = fairseq.Folder(root)
    manifests = [entry for entry in folder.audio_lists() if single is None or entry.uri == uri]
    for entry in listing.children(root)[0] if manifests and not single and not options.splits else ():
        name = storage.basename(entry.uri)
        is_lost = raw.extension(name) == "tsv" and not names.after_split(_stem(name)) and entry not in manifests
        if (
            is_lost and sum(bool(line) for line, _ in text.lines(storage.open_entry(entry))) != 1
        ):  # A root, and no more.
            raise BadFileError(entry.uri, f"{_NO_MANIFEST} Mend it, or choose other splits with --split.")
    found = Manifests(root, options, folder, manifests) if manifests else Files(root, options, single, out)
    if found.kind == "tsv" and not options.pattern:
        raise BadFileError(next(found.items()).files[0].uri, f"{_NO_MANIFEST} --pattern makes each .tsv an item.")
    found.remarks += found.omitted.exclusions()
    found.notes += [*found.omitted.idle_exclusions(), *found.omitted.notes()]
    if next(found.items(), None) is None:
        raise UsageError(f"{uri}: there is nothing left to encode. {' '.join(found.remarks)}")
    return found


class Files(RawInput):
    """Files of one name are one item, if they lie in one folder, or in folders side by side such as images/, texts/."""

    def __init__(self, root: str, options: RawOptions, single: Entry | None, out: str) -> None:
        super().__init__(root, options)
        files = self._list(single, out)
        self._whole, self._within = self._excluded([root], (entry.uri for entry in files))
        self._main = self._main_files(files, is_named=single is not None)
        if self._within and (self.kind != raw.SHARD or set(map(raw.kind_of, self._within)) != {raw.SHARD}):
            raise UsageError(
                f"{options.exclude_from}: it names a sample within {min(self._within)}, which is one item."
            )
        paths = [self._path(entry) for entry in self._main]
        self._folders = raw.folders_of(paths, options.splits, "none" if self.kind == raw.SHARD else options.labels)
        self._in_split: dict[str, bytearray] = defaultdict(lambda: bytearray(len(self._main)))
        """For each split, which of the main files it has."""
        self._place(paths)
        self._partners: dict[str, list[Entry]] = defaultdict(list)
        """By the stem of the path that they go with."""
        self._pair(files, paths)
        if any(entry.fault for entry in files):
            raise_all([entry.error() for item in self.items() for entry in item.files if entry.fault])

    def items(self) -> Iterator[RawItem]:
        for split in self.splits:
            for entry in itertools.compress(self._main, self._in_split[split]):
                path = self._path(entry)
                partners = self._partners.get(_stem(path), ()) if self._partners else ()
                if entry not in partners and self._is_wanted(files := (entry, *partners)):
                    label = self._folders.place(path)[1] or None
                    yield RawItem(path, files, split, label, without=self._within.get(entry.uri, ()))

    def _path(self, entry: Entry) -> str:
        return entry.uri[len(self.root) + 1 :]

    def _is_wanted(self, files: Sequence[Entry]) -> bool:
        return not self._whole or self._whole.isdisjoint(entry.uri for entry in files)

    def _list(self, single: Entry | None, out: str) -> Entries:
        tree = listing.Tree(self.root, [single]) if single else listing.Tree.walk(self.root, out)
        self.omitted = listing.Omitted(outputs=tree.written.folders - {out})
        self.omitted.excluded = dict.fromkeys(self.options.exclude, 0)
        self._excluded_stems: set[str] = set()
        files, problems = Entries(), list(tree.written.problems)
        for entry in tree.entries:
            uri, is_folder = entry.uri, entry.fault == "denied-folder"
            if uri in tree.written.work or uri in tree.written.files or storage.basename(uri).startswith("."):
                continue
            if self.options.exclude and self.omitted.exclude(uri + "/" * is_folder, self.root, self.options.exclude):
                self._excluded_stems.add(_stem(storage.basename(uri)))
            elif is_folder:
                problems.append(entry.error())
            elif uri != self.options.exclude_from:
                files.append(entry)
        raise_all(problems, "--exclude leaves files out.")
        if not files:
            raise DataError(f"{self.root}: there are no files to encode. {' '.join(self.omitted.exclusions())}")
        return files

    def _main_files(self, files: Entries, *, is_named: bool) -> Entries:
        pattern, kinds = self.options.pattern, self.options.kinds
        if pattern:
            files = Entries(entry for entry in files if names.matches(self._path(entry), pattern, is_data=True))
            if not files:
                raise DataError(f"{self.root}: no file matches {pattern!r}. Check the path and --pattern.")
        counts = Counter(raw.kind_of(entry.uri) for entry in files)
        self.kind = raw.main_kind(counts)
        if kinds and self.kind != raw.SHARD:
            self.kind = next((kind for kind in kinds if counts[kind]), self.kind)
            if self.kind not in kinds and not (pattern or is_named):
                held = listed([f"{kind or 'no extension'} ({count:,})" for kind, count in counts.most_common()])
                raise UsageError(
                    f"{self.root}: the model takes {kinds[0]} files, but there are none. Its files: {held}. "
                    "--pattern chooses files of another extension."
                )
        if pattern and not kinds and self.kind != raw.SHARD:
            return files
        return Entries(entry for entry in files if raw.kind_of(entry.uri) == self.kind)

    def _place(self, paths: Sequence[str]) -> None:
        examples: dict[tuple[str, str], str] = {}
        for position, path in enumerate(paths):
            if f"{self.root}/{path}" not in self._whole or self._folders.place(path)[1]:  # A class keeps its number.
                examples.setdefault(place := self._folders.place(path), path)
                self._in_split[place[0]][position] = True
        self._choose_splits(sorted(self._in_split))
        if "" in self.splits and len(self.splits) > 1:
            example = next(path for (split, _), path in examples.items() if not split)
            raise UsageError(
                f"{self.root}: {example} is in none of the splits {listed(self.splits[1:])}. Choose the splits with "
                "--split, or leave such files out with --exclude. If the folders are classes, give --labels folders."
            )
        labelled = {split for split, label in examples if label}
        if self.options.labels == "folders" and not labelled:
            raise UsageError(f"{self.root}: --labels folders needs a subfolder for each class, but there are none.")
        for split in sorted(labelled.intersection(self.splits)):
            if loose := examples.get((split, "")):
                raise DataError(f"{self.root}/{loose}: it is in no class folder. Give --exclude, or --labels none.")
        self.classes = sorted({label for _, label in examples if label}) or None

    def _pair(self, files: Entries, paths: Sequence[str]) -> None:
        """Give each main file its partners, and say what is left over."""
        takes_partners = not self.options.kinds and self.kind != raw.SHARD
        main, stems, others = set(paths), set[str](), defaultdict(list)
        for entry, path in zip(self._main, paths, strict=True) if takes_partners else ():
            if (stem := _stem(path)) in stems:
                self._partners[stem].append(entry)
            stems.add(stem)
        for entry in files:
            if (path := self._path(entry)) not in main:
                others[raw.kind_of(path)].append(entry)
        for kind, entries in sorted(others.items()):
            owners = _owners([_stem(self._path(entry)) for entry in entries], stems)
            for entry, owner in zip(entries, owners, strict=True):
                if owner is not None:
                    self._partners[owner].append(entry)
            left = [entry for entry, owner in zip(entries, owners, strict=True) if owner is None]
            left = [entry for entry in left if _stem(storage.basename(entry.uri)) not in self._excluded_stems]
            if left := [entry for entry in left if self._is_wanted([entry])]:
                self._pass_over(kind, left, len(paths), is_expected=bool(self.options.pattern) or not takes_partners)

    def _pass_over(self, kind: str, entries: Sequence[Entry], samples: int, *, is_expected: bool) -> None:
        which = f"{counted(len(entries), f'{kind} file'.strip())}, such as {self._path(entries[0])}"
        if not is_expected and raw.are_too_many_to_ignore(len(entries), samples):
            raise UsageError(
                f"{self.root}: {which}, share no name with any {self.kind} file. They may be samples of their own, "
                "or no data. Choose the samples with --pattern, or leave files out with --exclude."
            )
        self.notes.append(f"Not encoded: {which}." + ("" if is_expected else f" No {self.kind} file has that name."))


def _stem(path: str) -> str:
    return path.removesuffix(names.extension_of(path))


def _owners(partners: Sequence[str], stems: set[str]) -> list[str | None]:
    """For each partner's stem, that of its main file. The two may differ in one folder, which all of a kind share."""
    best: list[str | None] = [stem if stem in stems else None for stem in partners]
    if any(best) or not stems:
        return best
    for ours, theirs in itertools.product(_shared_folders(stems), _shared_folders(set(partners))):
        by_rest = {_without(stem, ours): stem for stem in stems}
        best = max(best, [by_rest.get(_without(stem, theirs)) for stem in partners], key=lambda own: -own.count(None))
    return best


def _shared_folders(stems: set[str]) -> list[str]:
    """The names of the folders that all of these paths go through, after an empty one that stands for none."""
    return ["", *sorted(set.intersection(*({*way.split("/")} for way in {storage.parent(stem) for stem in stems})))]


def _without(stem: str, folder: str) -> str:
    return f"/{stem}".replace(f"/{folder}/", "/", 1)


class Manifests(RawInput):
    """fairseq's SPLIT.tsv: the audio root, and then a path and a number of samples on each line."""

    def __init__(self, root: str, options: RawOptions, folder: fairseq.Folder, manifests: Sequence[Entry]) -> None:
        super().__init__(root, options)
        if options.kinds and raw.AUDIO not in options.kinds:
            raise UsageError(f"{manifests[0].uri}: it lists audio, but the model takes {options.kinds[0]} files.")
        if options.labels == "folders":
            raise UsageError(f"{manifests[0].uri}: fairseq's layout has no labels. Leave out --labels.")
        by_split = {_stem(storage.basename(entry.uri)): entry for entry in manifests}
        self._choose_splits(sorted(by_split))
        self.omitted.excluded = dict.fromkeys(options.exclude, 0)
        read = {name: _read_manifest(entry) for name, entry in by_split.items()}
        uris = (_joined(audio_root, path) for audio_root, paths in read.values() for path in paths)
        roots = list(dict.fromkeys([*(audio_root for audio_root, _ in read.values()), root]))
        whole, within = self._excluded(roots, uris)
        if within:
            raise UsageError(f"{options.exclude_from}: it names a sample within {min(within)}, which is one item.")
        self._found: dict[str, tuple[list[str], list[int], Entries]] = {}
        for name in self.splits:
            audio_root, paths = read[name]
            split = fairseq.Split(name)
            folder.add_sidecars(split, len(paths))
            raise_all(split.problems)
            self.sidecars |= split.sidecars | split.dictionaries
            lines = [
                line
                for line, path in enumerate(paths)
                if (uri := _joined(audio_root, path)) not in whole
                and not (options.exclude and self.omitted.exclude(uri, audio_root, options.exclude))
                and (not options.pattern or names.matches(path, options.pattern, is_data=True))
            ]
            entries = _look_up([_joined(audio_root, paths[line]) for line in lines], by_split[name])
            self._found[name] = paths, lines, entries

    def items(self) -> Iterator[RawItem]:
        for split, (paths, lines, entries) in self._found.items():
            for line, entry in zip(lines, entries, strict=True):
                yield RawItem(paths[line], (entry,), split, line=line)


def _read_manifest(entry: Entry) -> tuple[str, list[str]]:
    """A relative root starts at the manifest's folder. If nothing is there, it starts at the current one."""
    root, *lines = (line.decode(errors="surrogateescape") for line, _ in text.lines(storage.open_entry(entry)))
    root, paths = root.rstrip(",;").strip('"'), []
    for number, line in enumerate(lines, 2):
        if match := _MANIFEST_LINE.fullmatch(line):
            paths.append((match[1] or match[2]).strip('"'))
        elif line:
            raise BadFileError(entry.uri, f"line {number} must hold a path, a tab and the number of samples.")
    beside = _joined(storage.parent(entry.uri), root)
    for candidate in (beside, storage.normalize(root or ".")) if storage.is_path(entry.uri) else ():
        if any(storage.at(uri := _joined(candidate, path)).stat(uri) for path in paths[:8]):
            return candidate, paths
    return beside, paths


def _joined(folder: str, path: str) -> str:
    if path.startswith("/") or not storage.is_path(path):
        return storage.normalize(path)
    return storage.follow(folder.rstrip("/"), path) or f"{folder}/{path}"


def _look_up(uris: Sequence[str], manifest: Entry) -> Entries:
    def stat(uri: str) -> Entry | None:
        return storage.at(uri).stat(uri)

    if uris and storage.at(uris[0]).high_latency:
        found: Iterator[Entry | None] = (get() for _, get in storage.ahead(stat, uris, lambda _: 0))
    else:
        found = map(stat, uris)
    entries, problems = Entries(), []
    for uri, entry in zip(uris, found, strict=True):
        if entry is None:
            problems.append(BadFileError(uri, f"no such file, but {manifest.uri} lists it.", "missing-file"))
        elif entry.fault:
            problems.append(entry.error())
        else:
            entries.append(entry)
    raise_all(problems[:10], "The manifest's first line must be the audio's folder. --exclude leaves files out.")
    return entries
