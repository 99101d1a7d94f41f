"""The samples that `--exclude-from` leaves out. A sample's name is its path, with `#ID` if its file holds several."""

import json
import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from tensormill import storage
from tensormill.errors import BadFileError, DataError, TensormillError, TransientError, UsageError, counted
from tensormill.formats import documents, text
from tensormill.formats.documents import Json

_NAMED = 5


@dataclass(frozen=True)
class Exclusions:
    """Whole files never reach a step, since `Dataset` takes them out of its listing, with their partners."""

    within: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For each file that stays, by URI, the rows, entries, episodes or utterances that go, as they follow the `#`."""

    def numbers(self, uri: str) -> tuple[int, ...]:
        """Those of a file whose samples are numbered, in order."""
        return tuple(sorted(int(name) for name in self.within.get(uri, ()) if name.isdecimal()))


def name_of(uri: str, within: str, roots: Sequence[str]) -> str:
    """A sample's name in a list. Several inputs may hold the same path, so it then starts at their common folder."""
    base = posixpath.commonprefix([f"{root}/" for root in roots]).rpartition("/")[0]
    path = storage.basename(uri) if uri == base else uri
    if base and not base.endswith(":/"):
        path = path.removeprefix(f"{base}/")
    return f"{path}#{within}" if within else path


def line_of(name: str) -> bytes:
    """A name that would not survive as a plain line is written as a JSON string."""
    is_plain = name.isprintable() and name == name.strip() and not name.startswith(('"', "{"))
    return f"{name if is_plain else json.dumps(name)}\n".encode()


@dataclass
class Named:
    """What a list names in some inputs."""

    roots: Sequence[str]
    whole: set[str] = field(default_factory=set)
    """The URIs of files."""
    within: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """For other files, what follows the `#`."""

    def __iter__(self) -> Iterator[tuple[str, str]]:
        """Each file, with a sample within it or with nothing."""
        for uri in sorted({*self.whole, *self.within}):
            samples = [""] if uri in self.whole else sorted(self.within[uri], key=lambda name: (len(name), name))
            yield from ((uri, sample) for sample in samples)

    def remarks(self) -> list[str]:
        """For a step's summary."""
        samples = list(self)
        inner = len(samples) - len(self.whole)
        amounts = [counted(len(self.whole), "file")] if self.whole else []
        amounts += [f"{counted(inner, 'sample')} within files"] if inner else []
        shown = _some([name_of(*sample, self.roots) for sample in samples[:_NAMED]], len(samples))
        return [f"--exclude-from left out {' and '.join(amounts)}: {shown}."] if samples else []


class ExclusionList:
    """A validation.json, or a text file of names.

    A name is a path below an input, below a folder that holds an input, or whole. A folder stands for its files.
    """

    def __init__(self, uri: str, roots: Sequence[str], *, is_narrowed: bool = False) -> None:
        """`is_narrowed` says that other options leave out some of the inputs' files."""
        self.uri, self._roots, self._is_narrowed = uri, roots, is_narrowed
        entry = storage.at(uri).stat(uri)
        if entry is None:
            raise UsageError(f"{uri}: no such file. --exclude-from takes a validation.json, or a text file of names.")
        source = storage.open_entry(entry)
        self.is_typed = b"".join(bytes(source.read(0, min(64, source.size))).split())[:2] != b'{"'
        """Whether it is a text file, which may have typos. What a validation names may be gone since."""
        self._is_of_another_folder = False
        self._names: list[tuple[str, ...]]
        """Each in the spellings that it may have here, the likeliest first."""
        if self.is_typed:
            lines = (_unquoted(os.fsdecode(line)) for line, _ in text.lines(source) if line)
            self._names = [(line,) for line in dict.fromkeys(lines)]
        else:
            self._names = list(self._of_validation(documents.load(uri, "validation") or {}))
        self._starts = sorted((level, start, root) for root in roots for level, start in _starts_of(root))

    def find(self, uris: Iterable[str], origins: Iterable[tuple[str, str, str]] = ()) -> Named:
        """What it names among these files. It refuses a name that matches nothing, unless that is of other data.

        `origins` has the original name of each of a pack's samples, with its shard and its position there.
        """
        named, matched = Named(self._roots), set[int]()
        if not self._names:
            return named
        readings = defaultdict(list)
        for number, spellings in enumerate(self._names):
            for reading in self._readings(spellings):
                readings[reading.uri].append((number, reading))
        hits = _hits(uris, set(readings))
        candidates = (
            (number, reading)
            for uri, files in hits.items()
            for number, reading in readings[uri]
            if files == [uri] or not reading.within
        )
        best: dict[int, tuple[int, ...]] = {}
        for number, (rank, uri, within) in sorted(candidates):
            if best.setdefault(number, rank) == rank:
                if within:
                    named.within[uri].add(within)
                else:
                    named.whole.update(hits[uri])
        numbers = {name: number for number, spellings in enumerate(self._names) for name in spellings}
        for origin, uri, within in origins:
            for name in {origin, *(path for path, _ in _cuts(origin)), *_folders_of(origin)} & numbers.keys():
                matched.add(numbers[name])
                named.within[uri].add(within)
        for uri in named.whole:
            named.within.pop(uri, None)
        matched.update(best)
        self._refuse([spellings for number, spellings in enumerate(self._names) if number not in matched])
        return named

    def _of_validation(self, document: Json) -> Iterator[tuple[str, ...]]:
        """An input that was validated where it is now has exact names. Another may have been moved or copied here."""
        try:
            inputs, problems = document.get("inputs") or document["roots"], document["problems"]
            is_complete = len(problems) == sum(document["counts"].values())
            errors = [problem for problem in problems if problem["severity"] == "error"]
            samples = [(own["file"], _within(own), own) for own in [*errors, *document.get("excluded", ())]]
        except (KeyError, TypeError, AttributeError):
            is_complete = False
        if not is_complete:
            raise BadFileError(self.uri, "it does not list every problem. Give the file as `validate` wrote it.")
        here = [folder for folder in inputs if any(_overlap(folder, root) for root in self._roots)]
        has_others = any(not any(_overlap(folder, root) for folder in here) for root in self._roots)
        self._is_of_another_folder = not here
        real_roots = [*self._roots, *map(_real, self._roots)]
        for uri, within, problem in samples:
            folder = next((folder for folder in here if storage.is_within(uri, folder)), None)
            if folder:
                paths = [uri, _real(folder) + uri[len(folder) :]]
                is_ours = any(_nested(path, root) for path in paths for root in real_roots)
            else:
                path = name_of(uri, "", inputs)
                outer = storage.basename(uri.removesuffix(path).rstrip("/"))
                paths, is_ours = [f"{outer}/{path}", path], has_others
            if is_ours and not problem.get("excludable", True):
                raise DataError(
                    f"{self.uri}: leaving out samples does not cure this error, so mend it and validate again. "
                    f"{uri}: {problem.get('message')}"
                )
            if is_ours:
                yield tuple(f"{path}#{within}" if within else path for path in dict.fromkeys(paths))

    def _readings(self, spellings: Sequence[str]) -> Iterator["_Reading"]:
        for position, spelling in enumerate(spellings):
            for path, within in [(spelling, ""), *_cuts(spelling)]:
                for level, uri in self._uris_of(path):
                    yield _Reading((position, level, len(within)), uri, within)

    def _uris_of(self, path: str) -> Iterator[tuple[int, str]]:
        """Where a path may lead within the inputs, each with the number of folders above an input that it spells."""
        path = path.rstrip("/") if "://" in path else posixpath.normpath(path)
        if self.is_typed and path.startswith(("../", "~/", "file://", "minio://")):
            path = storage.normalize(path)
        for level, start, root in self._starts:
            if f"{path}/".startswith(start):
                yield level, f"{root}/{path[len(start) :]}".rstrip("/")

    def _refuse(self, unmatched: Sequence[tuple[str, ...]]) -> None:
        if not self.is_typed and not (self._is_of_another_folder and len(unmatched) == len(self._names)):
            return
        bases = [base for root in self._roots for base in (root, *_folders_of(root))]
        children = cache(_children)
        names = (name for *_, name in unmatched if not name.startswith("#"))  # Such a line is a comment.
        lost = [name for name in names if not self._is_other_data(name, bases, children)]
        if lost and (self.is_typed or len(lost) == len(unmatched)):
            cure = "Correct or remove those lines." if self.is_typed else "Validate this input, and give that result."
            raise self.refusal(lost, cure)

    def _is_other_data(self, name: str, bases: list[str], children: Callable[[str], set[str]]) -> bool:
        """Whether it exists, in a folder beside the inputs or among the files that other options leave out."""
        for path in (name, *(path for path, _ in _cuts(name))):
            for at, base in enumerate(bases):
                uri = (
                    path.rstrip("/") if path.startswith("/") or "://" in path else f"{base}/{posixpath.normpath(path)}"
                )
                may_be_other = self._is_narrowed or not any(_nested(uri, root) for root in self._roots)
                if may_be_other and storage.basename(uri) in children(storage.parent(uri)):
                    bases.insert(0, bases.pop(at))  # The next name likely starts there too, which spares listings.
                    return True
        return False

    def refusal(self, names: Sequence[str], cure: str) -> UsageError:
        where, shown = ", ".join(self._roots), _some(names[:_NAMED], len(names))
        return UsageError(f"{self.uri}: {where} has no sample for {len(names):,} of its names: {shown}. {cure}")


class _Reading(NamedTuple):
    """One thing that a name may mean. Of those that exist, the ones of the lowest rank count."""

    rank: tuple[int, ...]
    uri: str
    within: str


def _some(names: Sequence[str], count: int) -> str:
    """The first names of so many, for a message."""
    more = f" and {count - len(names):,} more" if count > len(names) else ""
    return ", ".join(repr(name[-300:]) for name in names) + more


def _starts_of(root: str) -> Iterator[tuple[int, str]]:
    """The ways in which a path may begin and lead into this input."""
    yield 0, ""
    for spelling in dict.fromkeys([root, _real(root)]):
        pieces = spelling.split("/")
        yield from ((level, "/".join([*pieces[-level:], ""])) for level in range(1, len(pieces) + 1))


def _hits(uris: Iterable[str], wanted: set[str]) -> dict[str, list[str]]:
    """For each wanted file or folder that exists, the files that it stands for."""
    hits, last_folder, folders = defaultdict(list), None, []
    for uri in uris:
        if (folder := uri.rpartition("/")[0]) != last_folder:
            last_folder, folders = folder, [outer for outer in _folders_of(uri) if outer in wanted]
        for name in [uri, *folders] if uri in wanted else folders:
            hits[name].append(uri)
    return hits


def _cuts(name: str) -> Iterator[tuple[str, str]]:
    """Each way to read it as a path and an id. Both may have a `#` of their own."""
    return ((name[:at], name[at + 1 :]) for at in range(1, len(name) - 1) if name[at] == "#")


def _folders_of(uri: str) -> Iterator[str]:
    """From the innermost outwards."""
    while (uri := storage.parent(uri)) and not uri.endswith(":/"):
        yield uri


def _within(problem: Json) -> str:
    uri, sample = f"/{problem['file']}", problem.get("sample", "")
    return "" if uri.endswith(sample) else next((name for path, name in _cuts(sample) if uri.endswith(path)), "")


def _unquoted(line: str) -> str:
    with suppress(ValueError):
        return str(json.loads(line)) if line.startswith('"') else line
    return line


def _real(uri: str) -> str:
    return os.path.realpath(uri) if storage.is_path(uri) else uri


def _nested(one: str, other: str) -> bool:
    return storage.is_within(one, other) or storage.is_within(other, one)


def _overlap(one: str, other: str) -> bool:
    return _nested(one, other) or _nested(_real(one), _real(other))


def _children(folder: str) -> set[str]:
    """It may lie outside the input, so the user need not be able to read it."""
    try:
        files, folders = storage.at(folder).children(folder)
    except TransientError:
        raise
    except (TensormillError, OSError, ValueError):
        return set()
    return {*folders, *(storage.basename(entry.uri) for entry in files)}
