"""Finds the tensor files under the inputs."""

import fnmatch
import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

import xxhash

from tensormill import storage
from tensormill.errors import DataError
from tensormill.storage import Entry

EXTENSIONS = (".pt", ".pth", ".npy", ".npz", ".safetensors")
_UNFINISHED = re.compile(r"\.(pt|pth|npy|npz|safetensors)_?\.(part|partial|crdownload|download|gstmp|aria2)$", re.I)


def is_tensor_file(name: str) -> bool:
    return name.lower().endswith(EXTENSIONS)


def is_unfinished(name: str) -> bool:
    """Whether this is what an interrupted download of a tensor file leaves."""
    return bool(_UNFINISHED.search(name, max(0, len(name) - 26)))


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


class Listing:
    """The matching files, in a fixed order. Iterating also fills `unfinished`, the leftovers of downloads."""

    def __init__(self, roots: Sequence[str], pattern: str | None = None, out: str | None = None) -> None:
        self._roots, self._pattern, self._out = roots, pattern, out
        self.unfinished: list[str] = []

    def __iter__(self) -> Iterator[Entry]:
        earlier: set[int] = set()
        real_folder = lru_cache(maxsize=64)(os.path.realpath)
        for root in self._roots:
            if len(self._roots) == 1:
                yield from self._under(root)
                continue
            found = set()
            for entry in self._under(root):
                found.add(identity := _identity(entry.uri, real_folder))
                if identity not in earlier:
                    yield entry
            earlier |= found

    def _under(self, root: str) -> Iterator[Entry]:
        store = storage.at(root)
        if single := store.stat(root):
            yield single
            return
        storage.require_folder(root)
        seen = matched = 0
        for entry in store.walk(root):
            seen += 1
            path = entry.uri[len(root) :].lstrip("/")
            if is_unfinished(path):
                self.unfinished.append(entry.uri)
            elif matches(path, self._pattern) and not self._is_our_histogram(entry.uri):
                matched += 1
                yield entry
        if not seen:
            kind = "no objects under this prefix" if store.remote else "the folder is empty"
            raise DataError(f"{root}: {kind}. Check the path.")
        if not matched:
            wanted = f"matches {self._pattern!r}" if self._pattern else f"ends in {', '.join(EXTENSIONS)}"
            raise DataError(f"{root}: none of its {seen:,} files {wanted}. Check the path and --pattern.")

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


def _identity(uri: str, real_folder: Callable[[str], str]) -> int:
    """The same for a file however its folder is reached. A number takes less memory than the path."""

    path = uri if storage.is_remote(uri) else f"{real_folder(storage.parent(uri))}/{storage.basename(uri)}"
    return xxhash.xxh3_128_intdigest(os.fsencode(path))
