"""Lists folders, and sorts what is in them into data and what is passed over."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from tensormill import storage
from tensormill.dataset import names, written
from tensormill.dataset.written import Written
from tensormill.errors import BadFileError, counted
from tensormill.formats import foreign, opening
from tensormill.formats.manifest import PRIVATE, Manifest
from tensormill.storage import Entries, Entry

_NAMED = 5
_TRIED, _TRIED_EXTENSIONS = 3, 32


class Stray(NamedTuple):
    """A file that is passed over, but not silently."""

    uri: str
    reason: str


@dataclass
class Omitted:
    """All that a listing leaves out, other than clutter."""

    strays: list[Stray] = field(default_factory=list)
    blocked: list[BadFileError] = field(default_factory=list)
    """What keeps the listing from being complete, such as a folder that may not be read."""
    outputs: set[str] = field(default_factory=set)
    """The folders in which tensormill's own files were passed over."""
    excluded: dict[str, int] = field(default_factory=dict)
    """How many files each glob of --exclude left out."""
    foreign_count: int = 0
    """Files in a format for arrays that tensormill does not read."""
    foreign_example: str | None = None

    def add(self, other: "Omitted") -> None:
        self.strays += other.strays
        self.blocked += other.blocked
        self.outputs |= other.outputs
        self.foreign_count += other.foreign_count
        self.foreign_example = self.foreign_example or other.foreign_example
        for glob, count in other.excluded.items():
            self.excluded[glob] = self.excluded.get(glob, 0) + count

    def exclude(self, uri: str, base: str, globs: Sequence[str]) -> bool:
        """Whether one of the globs leaves out this file below `base`. If so, it is counted."""
        start = len(base.rstrip("/")) + 1
        whole = [glob for glob in globs if glob.startswith("/") or "://" in glob]
        matching = {*names.excluded_by(uri[start:], globs), *names.excluded_by(uri, whole)}
        for glob in matching:
            self.excluded[glob] = self.excluded.get(glob, 0) + 1
        return bool(matching)

    def exclusions(self) -> list[str]:
        """Sentences for a summary."""
        used = {glob: count for glob, count in self.excluded.items() if count}
        return [f"--exclude {glob!r} left out {counted(count, 'file')}." for glob, count in used.items()]

    def idle_exclusions(self) -> list[str]:
        return [
            f"--exclude {glob!r} matches no data file. With a slash it matches the path below the input, "
            "and otherwise the name of a file or folder."
            for glob, count in self.excluded.items()
            if not count
        ]

    def warnings(self) -> list[str]:
        """A few lines that cover all of the strays, and the exclusions that did nothing."""
        lines = [f"Not read: {uri}: {reason}" for uri, reason in self.strays[:_NAMED]]
        if len(self.strays) > _NAMED:
            lines.append(f"Not read: {len(self.strays) - _NAMED:,} more. `tensormill validate` lists them.")
        if self.foreign_example:
            what = f"{foreign.by_name(self.foreign_example)}, which tensormill does not read"
            more = (
                f" Nor does it read {counted(self.foreign_count - 1, 'more file')} of arrays."
                if self.foreign_count > 1
                else ""
            )
            lines.append(f"Not read: {self.foreign_example}: {what}.{more}")
        return lines + self.idle_exclusions()

    def notes(self) -> list[str]:
        """A few lines that cover the outputs. They change no result, so they belong in no plan."""
        outermost: list[str] = []
        for folder in sorted(self.outputs, key=lambda uri: uri.split("/")):
            if not outermost or not storage.is_within(folder, outermost[-1]):
                outermost.append(folder)
        places = outermost[:_NAMED]
        if len(outermost) > _NAMED:
            places.append(f"{len(outermost) - _NAMED:,} more folders")
        return [f"Passed over: tensormill's own output in {place}." for place in places]


class Tree:
    """The files below a folder, and which of them tensormill wrote. `out` is this run's own output folder."""

    def __init__(self, root: str, entries: Sequence[Entry], out: str | None = None) -> None:
        self.root, self.entries, self.out = root, entries, out
        self.written: Written = written.find(root, entries, out)

    @classmethod
    def walk(cls, root: str, out: str | None = None) -> "Tree":
        return cls(root, Entries(storage.at(root).walk(root, also=PRIVATE)), out)

    def sift(
        self, pattern: str | None = None, base: str | None = None, exclude: Sequence[str] = ()
    ) -> tuple[Entries, Omitted]:
        """The user's files whose paths below `base`, by default the root, match the pattern and no excluded glob."""
        base = base or self.root
        start = len(base.rstrip("/")) + 1
        outputs, work = self.written.files, self.written.work
        omitted = Omitted(
            blocked=list(self.written.problems),
            outputs=self.written.folders - {self.out},
            excluded=dict.fromkeys(exclude, 0),
        )
        # aria2 fills a file under its final name, and keeps a control file beside it until that is whole.
        filling = {entry.uri.removesuffix(".aria2") for entry in self.entries if entry.uri.endswith(".aria2")}
        files, others = Entries(), self._other_extensions
        takes_all = pattern is None and not exclude and not filling
        for entry in self.entries:
            uri, stray, missing = entry.uri, None, None
            if uri in work:
                continue
            if takes_all and uri.endswith(opening.EXTENSIONS) and not entry.fault and uri not in outputs:
                files.append(entry)  # This is the usual case, for each of millions of files.
                continue
            if entry.fault == "denied-folder":
                if not omitted.exclude(f"{uri}/", base, exclude):
                    omitted.blocked.append(entry.error())
                continue
            if uri in outputs:
                if not self._was_replaced(entry):
                    continue
                stray = "tensormill wrote a file of this name, but of another size."
            elif uri in filling or names.is_unfinished_download(uri):
                if pattern and not names.matches(
                    uri[start:] if uri in filling else uri[start:].rpartition(".")[0], pattern
                ):
                    continue
                missing = "an unfinished download. Let it finish, or leave it out with --exclude."
            elif entry.fault == "broken-link" and not names.is_tensor_file(uri) and foreign.by_name(uri) is None:
                missing = "a symbolic link that leads nowhere. Mount its volume, or leave it out with --exclude."
            elif not names.matches(uri[start:], pattern, is_data=bool(others) and names.extension_of(uri) in others):
                if pattern is None and foreign.holds_arrays(uri) and not omitted.exclude(uri, base, exclude):
                    omitted.foreign_count += 1
                    omitted.foreign_example = omitted.foreign_example or uri
                continue
            if exclude and omitted.exclude(uri, base, exclude):
                continue
            if missing:
                omitted.blocked.append(BadFileError(uri, missing, "truncated"))
            elif stray:
                omitted.strays.append(Stray(uri, stray))
            else:
                files.append(entry)
        if self.written.doubtful:
            files = Entries(entry for entry in files if storage.parent(entry.uri) not in self.written.doubtful)
        return files, omitted

    @cached_property
    def _other_extensions(self) -> set[str]:
        """The unknown extensions, or none at all, under which a few files turn out to be in a format that is read."""
        examples: dict[str, list[Entry]] = {}
        own = {*self.written.files, *self.written.work}
        for entry in self.entries:
            if entry.uri.endswith(opening.EXTENSIONS):
                continue
            if not names.is_tensor_file(entry.uri) and not entry.fault and entry.uri not in own:
                tried = examples.setdefault(names.extension_of(entry.uri), [])
                tried[_TRIED:] = [entry]  # The first few, and the last.
        unknown = [(ending, tried) for ending, tried in examples.items() if foreign.by_name(tried[0].uri) is None]
        return {ending for ending, tried in unknown[:_TRIED_EXTENSIONS] if any(map(_is_readable, tried))}

    def _was_replaced(self, entry: Entry) -> bool:
        """Whether an output may by now be the user's data. This run mends its own outputs."""
        size = self.written.files[entry.uri]
        changed = size is not None and not storage.at(entry.uri).has_size(entry, size)
        return changed and names.is_tensor_file(entry.uri) and storage.parent(entry.uri) != self.out


def _is_readable(entry: Entry) -> bool:
    try:
        return opening.recognizes(storage.at(entry.uri).open(entry))
    except BadFileError:
        return False


class Top(Tree):
    """Only a folder's own files, and the names of its subfolders. One that may not be read has neither."""

    def __init__(self, root: str) -> None:
        self.files, folders = glance(root, also=PRIVATE)
        self.folders = [name for name in folders if name != PRIVATE]
        work = glance(f"{root}/{PRIVATE}")[0] if PRIVATE in folders else []
        super().__init__(root, self.files + work)


def children(uri: str, also: str | None = None) -> tuple[list[Entry], list[str]]:
    """A folder's own files and the names of its subfolders, without clutter other than the folder `also`."""
    try:
        files, folders = storage.at(uri).children(uri)
    except PermissionError:
        raise denied(uri) from None
    return (
        [entry for entry in files if not storage.is_clutter(storage.basename(entry.uri), folder=False)],
        [name for name in folders if name == also or not storage.is_clutter(name, folder=True)],
    )


def glance(uri: str, also: str | None = None) -> tuple[list[Entry], list[str]]:
    """`children` for guessing a layout: a folder that may not be read looks empty. A full listing reports it."""
    try:
        return children(uri, also)
    except BadFileError:
        return [], []


def denial(uri: str) -> BadFileError | None:
    """The error for a folder that may not be read."""
    return denied(uri) if storage.at(uri).denies_listing(uri) else None


def denied(folder: str) -> BadFileError:
    return Entry(folder, 0, 0, "denied-folder").error()


def subfolders(uri: str) -> list[str]:
    return children(uri)[1]


def empty_subfolders(parent: str, filled: Collection[str], roots: Sequence[str], exclude: Sequence[str]) -> set[str]:
    """The other subfolders, without those that are excluded and those that hold tensormill's own output."""
    root = next((root for root in roots if storage.is_within(parent, root)), parent)
    others = [name for name in glance(parent)[1] if name not in filled]
    kept = [name for name in others if not Omitted().exclude(f"{parent}/{name}/", root, exclude)]
    return {name for name in kept if not Tree.walk(f"{parent}/{name}").written.folders}


def outside(
    root: str, covered: Collection[str], out: str | None, read: Collection[str] = (), exclude: Sequence[str] = ()
) -> Omitted:
    """What lies below `root` apart from the files and folders that a layout has `covered`.

    `read` names the output folders that are being read, and so are not passed over.
    """
    covered = set(covered)
    entries = [entry for entry in _uncovered(root, covered) if entry.uri not in covered]
    files, omitted = Tree(root, entries, out).sift(exclude=exclude)
    reason = "the layout has no place for it, so it was not read."
    omitted.strays += [Stray(entry.uri, reason) for entry in files if not _is_fairseq_model(entry)]
    omitted.outputs -= set(read)
    return omitted


def _uncovered(folder: str, covered: set[str]) -> Iterator[Entry]:
    if folder in covered:
        return
    leads_to_covered = any(storage.is_within(uri, folder) for uri in covered)
    if not leads_to_covered or denial(folder):
        yield from storage.at(folder).walk(folder, also=PRIVATE)
        return
    files, folders = children(folder, also=PRIVATE)
    yield from files
    for name in folders:
        yield from _uncovered(f"{folder}/{name}", covered)


def _is_fairseq_model(entry: Entry) -> bool:
    """wav2vec-U keeps its cluster centres and its PCA beside the features."""
    return entry.uri.endswith(("/centroids.npy", "_pca_A.npy", "_pca_b.npy"))


def outputs_of(manifests: Sequence[Manifest]) -> tuple[list[tuple[Entry, storage.Digest]], list[BadFileError]]:
    """The files that manifests list, each with the digest that it must have, and those that are missing.

    Reports are left out, since nothing reads them.
    """
    found, missing = [], []
    for manifest in manifests:
        folders = {storage.parent(f"{manifest.folder}/{name}") for name in manifest.outputs}
        present = {entry.uri: entry for folder in folders for entry in children(folder)[0]}
        for name, digest in manifest.outputs.items():
            uri = f"{manifest.folder}/{name}"
            if name.endswith(".html"):
                continue
            if uri in present:
                found.append((present[uri], digest))
            else:
                missing.append(written.missing(uri))
    return found, missing
