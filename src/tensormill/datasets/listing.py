"""Finds the tensor files under the inputs."""

import fnmatch
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import xxhash

from tensormill import storage
from tensormill.errors import DataError
from tensormill.storage import Entry

EXTENSIONS = (".pt", ".pth", ".npy", ".npz", ".safetensors")
_UNFINISHED = re.compile(r"\.(pt|pth|npy|npz|safetensors)_?\.(part|partial|crdownload|download|gstmp|aria2)$", re.I)


class Stray(NamedTuple):
    """A file that is passed over, but not silently."""

    uri: str
    reason: str


def is_tensor_file(name: str) -> bool:
    return name.lower().endswith(EXTENSIONS)


def walk(folder: str, strays: list[Stray]) -> Iterator[Entry]:
    """The files below a folder. What looks like data but cannot be read goes to `strays` instead."""
    entries = itertools.chain(storage.at(folder).walk(folder), [Entry("", 0, 0)])
    for entry, following in itertools.pairwise(entries):
        uri = entry.uri
        if entry.fault == "denied-folder":
            raise entry.error()
        # aria2 fills the file under its final name, and keeps a control file beside it until that is whole.
        if following.uri == f"{uri}.aria2" or _UNFINISHED.search(uri, max(0, len(uri) - 26)):
            strays.append(Stray(uri, "an unfinished download."))
        elif entry.fault == "broken-link" and not is_tensor_file(uri):
            strays.append(Stray(uri, "a symbolic link that leads nowhere. Is its volume mounted?"))
        else:
            yield entry


def not_read(strays: Sequence[Stray]) -> list[str]:
    """A few warnings that cover all of the strays."""
    lines = [f"Not read: {uri}: {reason}" for uri, reason in strays[:5]]
    return lines + [f"Not read: {len(strays) - 5:,} more. `tensormill validate` lists them."] * (len(strays) > 5)


def matches(path: str, pattern: str | None) -> bool:
    """A pattern with a slash matches the relative path, and any other the name."""
    if pattern is None:
        return is_tensor_file(path)
    parts, names = pattern.removeprefix("./").split("/"), path.split("/")
    if "/" not in pattern:
        names = names[-1:]
    # A pattern that ends in a wildcard asks for tensor files, not for the README beside them.
    wanted = is_tensor_file(path) or not pattern.endswith("*")
    return wanted and (_glob(parts, names) or _glob(parts, [*names[:-1], _lower_extension(names[-1])]))


def subfolders(uri: str) -> list[str]:
    return [name for name in storage.at(uri).children(uri)[1] if not storage.is_clutter(name, folder=True)]


def is_output(folder: str) -> bool:
    """Whether tensormill wrote this folder, or is writing it."""
    store = storage.at(folder)
    manifest = store.read(f"{folder}/manifest.json") or b""
    return b'"tensormill.manifest/' in manifest[:100] or any(store.children(f"{folder}/.tensormill"))


class Listing:
    """The matching files, in a fixed order. Iterating also fills `strays`.

    A file that is reached twice, through overlapping roots or a link, is listed once. Two links to one file outside
    the listing are two files, because that is how Hugging Face's cache and git-annex store equal ones.
    """

    def __init__(self, roots: Sequence[str], pattern: str | None = None, out: str | None = None) -> None:
        self._roots, self._pattern, self._out = roots, pattern, out
        self.strays: list[Stray] = []

    def __iter__(self) -> Iterator[Entry]:
        listed, inward = set[int](), list[tuple[Entry, int]]()
        real_folder = lru_cache(maxsize=64)(os.path.realpath)
        real_roots = tuple(f"{os.path.realpath(root)}/" for root in self._roots)
        for entry in itertools.chain.from_iterable(map(self._under, self._roots)):
            folder, _, name = entry.uri.rpartition("/")
            local = storage.is_path(entry.uri)
            if (own := _identity(f"{real_folder(folder)}/{name}" if local else entry.uri)) in listed:
                continue
            listed.add(own)
            is_link = local and not entry.fault and os.path.islink(entry.uri)
            if is_link and f"{(target := os.path.realpath(entry.uri))}/".startswith(real_roots):
                inward.append((entry, _identity(target)))  # Its target may be listed later.
            else:
                yield entry
        yield from (link for link, identity in inward if identity not in listed)

    def _under(self, root: str) -> Iterator[Entry]:
        store = storage.at(root)
        if single := store.stat(root):
            yield single
            return
        storage.require_folder(root)
        seen = matched = 0
        strays: list[Stray] = []
        for entry in walk(root, strays):
            seen += 1
            if matches(entry.uri[len(root) :].lstrip("/"), self._pattern) and not self._is_our_histogram(entry.uri):
                matched += 1
                yield entry
        self.strays += strays
        if not seen and not strays:
            kind = "the folder is empty" if store.is_filesystem else "no objects under this prefix"
            raise DataError(f"{root}: {kind}. Check the path.")
        if not matched:
            wanted = f"matches {self._pattern!r}" if self._pattern else f"ends in {', '.join(EXTENSIONS)}"
            problem = f"{root}: none of its {seen + len(strays):,} files {wanted}. Check the path and --pattern."
            raise DataError("\n".join([problem, *not_read(strays)]))

    def _is_our_histogram(self, uri: str) -> bool:
        if not uri.endswith("/histogram.npy"):
            return False
        folder = storage.parent(uri)
        return folder == self._out or b"tensormill.stats/" in (storage.at(uri).read(f"{folder}/stats.json") or b"")


def _lower_extension(name: str) -> str:
    stem, dot, extension = name.rpartition(".")
    return stem + dot + extension.lower() if dot else name


def _glob(pattern: list[str], names: list[str]) -> bool:
    if not pattern or not names:
        return not pattern and not names
    if pattern[0] == "**":
        return len(pattern) == 1 or _glob(pattern[1:], names) or _glob(pattern, names[1:])
    return fnmatch.fnmatchcase(names[0], pattern[0]) and _glob(pattern[1:], names[1:])


def _identity(path: str) -> int:
    """A number takes less memory than the path."""
    return xxhash.xxh3_128_intdigest(os.fsencode(path))
