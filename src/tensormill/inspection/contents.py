"""What an input holds: its datasets, tensormill's own outputs, and the files that are neither."""

import bisect
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from pydantic import Field

from tensormill import storage
from tensormill.dataset import labels, names, schema_file, written
from tensormill.dataset.dataset import Dataset
from tensormill.dataset.describe import layouts
from tensormill.dataset.edits import Options
from tensormill.dataset.listing import Tree
from tensormill.engine.settings import Exclude, Keys, Location, OptionalText, OptionalUri, Pattern, Settings
from tensormill.errors import BadFileError, DataError, UsageError
from tensormill.formats import foreign
from tensormill.formats.documents import Json
from tensormill.formats.manifest import PRIVATE
from tensormill.inspection import commands, summary
from tensormill.inspection.commands import Shell
from tensormill.storage import Entry

MOST_FILES, MOST_OBJECTS = 100_000, 20_000
"""Where the listing of a folder stops, and that of a bucket."""
_MOST_DATASETS = 12
_MOST_PEEKS = 12
_OWN_FILES = "./*"


class InspectSettings(Settings):
    out: OptionalUri = None  # type: ignore[assignment]
    schema_file: OptionalUri = None
    layout: Literal["auto", "tensors", "classes", "fields"] = "auto"
    pattern: Pattern = None
    exclude: Exclude = Field(default_factory=tuple)
    key: Keys = Field(default_factory=tuple)
    axis: int | None = None
    batched: bool = False
    labels: OptionalText = None

    def options(self) -> Options:
        shared = self.model_dump(exclude={"out", "schema_file", "key", "batched"})
        return Options(schema=self.schema_file, keys=self.key, batched=self.batched or None, **shared)


def describe(inputs: Location | Sequence[Location], settings: InspectSettings) -> Json:
    """What `tensormill inspect --json` prints."""
    given = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    if not given:
        raise UsageError("Give at least one file or folder to inspect.")
    if settings.out and len(given) > 1:
        raise UsageError("--out writes one schema, so give one input.")
    shells: list[Shell] = []
    for location in given:
        root = storage.normalize(location)
        shells.append(Shell(root, os.fspath(location), commands.out_folder(root, [shell.out for shell in shells])))
    return {"inputs": [_Input(shell, settings).describe() for shell in shells]}


class _Input:
    """One file or folder. It is listed once, and each dataset in it gets its share of that listing."""

    def __init__(self, shell: Shell, settings: InspectSettings) -> None:
        self._shell, self._settings, self._root = shell, settings, shell.root
        store = storage.at(self._root)
        single = store.stat(self._root)
        if not single:
            storage.require_folder(self._root)
        # A saved schema must cover every file.
        most = None if settings.out else MOST_OBJECTS if store.high_latency else MOST_FILES
        self._entries = [single] if single else sorted(store.walk(self._root, also=PRIVATE, most=most))
        self._listed_all = len(self._entries) != most
        if not self._entries:
            problem = "the folder holds no files" if storage.is_path(self._root) else "no objects under this prefix"
            raise DataError(f"{self._root}: {problem}. Check the path.")
        self._tree = Tree(storage.parent(self._root) if single else self._root, self._entries)
        self._placed: set[str] = {*self._tree.written.files, *self._tree.written.work}
        self._problems: list[BadFileError] = []

    def describe(self) -> Json:
        options, own = self._settings.options(), self._tree.written.manifests_in(self._root)
        outputs = [manifest for manifest in own if not written.holds_its_source(manifest)]
        if self._settings.out or options != Options() or any(map(commands.is_data, outputs)):
            places = [(self._root, options)]
        else:
            places = list(self._datasets_in(self._root, layouts.marked_folders(self._entries)))
        datasets = [dataset for place in places[:_MOST_DATASETS] if (dataset := self._dataset(*place))]
        other_folders = [folder for folder, _ in places[_MOST_DATASETS:]]
        self._placed.update(entry.uri for folder in other_folders for entry in self._below(folder))
        files = [entry for entry in self._entries if entry.uri not in self._tree.written.work]
        return {
            "uri": self._root,
            "files": len(files),
            "bytes": sum(entry.size for entry in files),
            "listed_all": self._listed_all,
            "datasets": datasets,
            "other_folders": other_folders,
            "not_read": _by_format([entry for entry in files if entry.uri not in self._placed]),
            "outputs": self._outputs(),
            "problems": summary.problems(self._problems),
            "commands": commands.for_output(self._shell, outputs[0]) if outputs else [],
            "schema_file": self._settings.out,
        }

    def _below(self, folder: str) -> list[Entry]:
        start = f"{folder.rstrip('/')}/"
        first, last = (bisect.bisect_left(self._entries, (uri,)) for uri in (start, f"{start[:-1]}0"))  # 0 follows /.
        return self._entries[first:last]

    def _datasets_in(self, folder: str, marked: set[str]) -> Iterator[tuple[str, Options]]:
        """A folder is one dataset, unless a format's marker files lie further down."""
        entries = self._below(folder) or self._entries
        inside = {uri for uri in marked if storage.is_within(uri, folder)}
        if folder in marked or not inside:
            if folder in marked or self._holds_data(folder, entries, None):
                yield folder, Options()
            return
        if self._holds_data(folder, entries, _OWN_FILES):
            yield folder, Options(pattern=_OWN_FILES)
        paths = (entry.uri[len(folder) :].lstrip("/").partition("/") for entry in entries)
        for name in dict.fromkeys(name for name, slash, _ in paths if slash and name != PRIVATE):
            yield from self._datasets_in(f"{folder.rstrip('/')}/{name}", inside)

    def _holds_data(self, folder: str, entries: Sequence[Entry], pattern: str | None) -> bool:
        if entries[0].uri == folder:  # A file that is named outright is read whatever its extension.
            return names.is_tensor_file(folder) or bool(Tree(storage.parent(folder), entries).sift()[0])
        files, omitted = Tree(folder, entries).sift(pattern)
        self._problems += [] if files else omitted.blocked
        self._placed.update(error.file for error in omitted.blocked)
        return bool(files)

    def _dataset(self, root: str, options: Options) -> Json | None:
        try:
            dataset = Dataset([root], options, walk=lambda folder, out: Tree(folder, self._below(folder), out))
        except DataError as error:
            if self._settings.out:
                raise
            self._problems.append(
                error if isinstance(error, BadFileError) else BadFileError(root, _reason(error, root))
            )
            return None
        self._placed.update(entry.uri for entry in dataset.listing.files)
        self._placed.update(error.file for error in dataset.listing.omitted.blocked)
        companions = [entry.uri for entry in self._companions(dataset) if entry.uri not in self._placed]
        self._placed.update(companions)
        if self._settings.out:
            _save(dataset, self._settings.out)
            options = replace(options, schema=self._settings.out, layout="auto", axis=None, batched=False, labels=None)
        described = summary.of(dataset, listed_all=self._listed_all)
        advice = commands.for_dataset(self._shell, dataset, options, is_sound=not described["problems"])
        return described | {"companions": len(companions), "commands": advice}

    def _companions(self, dataset: Dataset) -> list[Entry]:
        """All of a marked layout's files, or else those that hold the labels."""
        [root], schema = dataset.roots, dataset.schema
        entries = self._below(root)
        if schema.layout != "files":
            return entries
        if schema.labels.source not in ("file", "files"):
            return []
        place = labels.locate(schema.labels.where, [root, ""])
        name = f"/{schema.labels.where.removeprefix(labels.NEAREST)}"
        return [
            entry for entry in entries if (storage.is_within(entry.uri, place) if place else entry.uri.endswith(name))
        ]

    def _outputs(self) -> list[Json]:
        """A folder without a manifest is that of an unfinished run."""
        manifests = self._tree.written.manifests
        rows = [{"uri": own.folder, "step": own.step, "summary": own.document.get("summary")} for own in manifests]
        unfinished = self._tree.written.folders - {own.folder for own in manifests}
        rows += [{"uri": folder, "step": None, "summary": None} for folder in unfinished]
        return sorted(rows, key=lambda row: str(row["uri"]))


def _reason(error: DataError, root: str) -> str:
    return str(error).removeprefix(f"{root}: ")


def _save(dataset: Dataset, uri: str) -> None:
    """The file may be one that the user has edited, so it is never replaced."""
    dataset.require_fields()
    store, content = storage.at(uri), schema_file.render(dataset.schema)
    if not store.stat(uri) and any(store.children(uri)):
        raise UsageError(f"{uri}: it is a folder. --out takes the name of a file, such as {schema_file.NAME}.")
    if not store.stat(uri):
        with store.writing(uri, only_if_absent=True) as path:
            path.write_bytes(content)
    if store.read(uri) != content:
        raise UsageError(
            f"{uri}: it differs from this schema, and was left as it is. Delete it, or give another --out."
        )


def _by_format(entries: Sequence[Entry]) -> list[Json]:
    """What the files are, the commonest first. One file speaks for all of its extension."""
    by_extension = defaultdict(list)
    for entry in entries:
        by_extension[names.extension_of(entry.uri).partition("-")[0]].append(entry)
    by_format: dict[str, list[Entry]] = defaultdict(list)
    for position, files in enumerate(sorted(by_extension.values(), key=len, reverse=True)):
        uri = files[0].uri
        what = "left out by --pattern or --exclude" if names.is_tensor_file(uri) else foreign.by_name(uri)
        what = what or (_by_content(files[0]) if position < _MOST_PEEKS else None)
        by_format[what or "a file of an unknown format"] += files
    return [
        {"what": what, "files": len(files), "bytes": sum(entry.size for entry in files), "example": files[0].uri}
        for what, files in by_format.items()
    ]


def _by_content(entry: Entry) -> str | None:
    try:
        source = storage.at(entry.uri).open(entry)
        return foreign.by_content(bytes(source.read(0, min(source.size, foreign.LEAD_BYTES))))
    except BadFileError:
        return None
