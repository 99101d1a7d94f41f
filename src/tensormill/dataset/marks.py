"""The parts of a path that can tell one kind of file from another, each written as a glob."""

import fnmatch
import glob
import re
from functools import lru_cache
from typing import Literal

from tensormill.dataset import names, signatures, words

Role = Literal["data", "labels", "summary"]
"""A summary is a producer's own index or statistics."""

_SEPARATOR = re.compile(r"([-_. ])")
_NUMBERED_WORD = re.compile(r"([A-Za-z]{2,})[0-9]+")
_HAS_DIGIT = re.compile(r"[0-9A-Fa-f]{16,}|[0-9]+")


def of(path: str) -> list[str]:
    """Such as `labels/`, `len_*`, `*-pitch-*`, `*_te.npz` and `*.pt`. Numbers, sizes and splits are no marks."""
    folder, _, name = path.rpartition("/")
    stem = name.removesuffix(".gz").rpartition(".")[0]
    ending = glob.escape(name[len(stem) :])
    parts = _SEPARATOR.split(stem)
    found = list(of_folder(folder))
    for at in range(0, len(parts), 2):
        before = f"*{parts[at - 1]}" if at else ""
        after = f"{parts[at + 1]}*" if at + 1 < len(parts) else ending
        word, numbered = parts[at], _NUMBERED_WORD.fullmatch(parts[at])
        if names.is_split(word):
            continue
        if word.isalpha() or (word.isalnum() and word[0].isalpha() and len(word) <= 3):
            found.append(before + word + after)
        if numbered:
            found.append(f"{before}{numbered[1]}[0-9]*")
    return list(dict.fromkeys([*found, f"*{ending}"]))


@lru_cache(maxsize=1024)
def of_folder(folder: str) -> tuple[str, ...]:
    return tuple(f"{glob.escape(name)}/" for name in folder.split("/") if _can_mark(name))


def _can_mark(folder: str) -> bool:
    if words.names_a_block(folder) or words.names_a_size(folder) or not words.of(folder):
        return False
    return not names.is_split(folder) or words.names_a_role(folder)


def matches(path: str, mark: str) -> bool:
    """A glob that ends in a slash matches a folder, one with a slash the path, and any other the file's name."""
    folder, _, name = path.rpartition("/")
    if mark.endswith("/"):
        return _is_below(folder, mark)
    return bool(names.excluded_by(path, [mark])) if "/" in mark else fnmatch.fnmatchcase(name, mark)


@lru_cache(maxsize=4096)
def _is_below(folder: str, mark: str) -> bool:
    return bool(folder and names.excluded_by(f"{folder}/file", [mark]))


def wording(mark: str) -> str:
    """A mark or a file's name without its extension, for looking at its words."""
    return mark if mark.endswith(("/", "*")) else mark.removesuffix(".gz").rpartition(".")[0]


def role_of(mark: str) -> Role:
    if words.names_a_summary(wording(mark)):
        return "summary"
    return "labels" if words.names_a_label(wording(mark)) else "data"


def pattern(path: str) -> str:
    """The file's name without its numbers, which files that one loop wrote have in common."""
    return _HAS_DIGIT.sub("#", signatures.without_size(path.rpartition("/")[2]))
