"""What the name of a file or folder says about it."""

import fnmatch
import re
from collections.abc import Sequence

from tensormill.formats.opening import EXTENSIONS

_DOWNLOADING = (".part", ".partial", ".crdownload", ".download", ".gstmp", ".aria2")
_SPLIT_WORDS = r"(?i:(?:train(?:ing)?|val(?:id|idation)?|test(?:ing)?|dev(?:el|elopment)?|eval(?:uation)?)+)"
_WORD_ENDS = r"(?![A-Za-z])|(?<=[a-z])(?=[A-Z])"
SPLIT_PATTERN = rf"{_SPLIT_WORDS}(?i:s|set|data|split)?(?:{_WORD_ENDS})"
"""The first word of a split's name."""
_SPLIT = re.compile(SPLIT_PATTERN)
_DEVICE = re.compile(r"(?i:dev)[-_]?[0-9]")
_UP_TO_A_COMMA = re.compile(r"(?:\[[^\[\]]*\]|[^,])+")


def is_tensor_file(name: str) -> bool:
    return name.lower().endswith(EXTENSIONS)


def is_unfinished_download(name: str) -> bool:
    name = name.lower()
    return name.endswith(_DOWNLOADING) and is_tensor_file(name.rpartition(".")[0].removesuffix("_"))


def is_split(name: str) -> bool:
    """Whether its first word names a split, as in train2017, dev-clean and testA, but not dev0 or values."""
    return _SPLIT.match(name) is not None and _DEVICE.fullmatch(name) is None


def after_split(name: str) -> str:
    """What follows the word that names a split, such as `_features`. It is all of any other name."""
    return _SPLIT.sub("", name, count=1) if is_split(name) else name


def split_of(name: str) -> str | None:
    """One word for every spelling of a split, so `valid` and `val2017` give "val". None for any other name."""
    usual = (split for split in ("train", "val", "test", "dev", "eval") if name.lower().startswith(split))
    return next(usual, None) if is_split(name) else None


def extension_of(path: str) -> str:
    """With its dot, and with `.gz` after it. A number after a dot is no extension."""
    name = path.rpartition("/")[2]
    packing = name[-3:] if name.lower().endswith(".gz") else ""
    _, dot, ending = name.removesuffix(packing).rpartition(".")
    return (dot + ending if dot and ending[:1].isalpha() else "") + packing


def matches(path: str, pattern: str | None, *, is_data: bool = False) -> bool:
    """A pattern with a slash matches the relative path, and any other the name. `is_data` overrules the extension."""
    if pattern is None:
        return is_data or is_tensor_file(path)
    if pattern.endswith("*") and not (is_data or is_tensor_file(path)):
        return False  # Such a pattern asks for tensor files, not for the README beside them.
    parts, names = pattern.removeprefix("./").split("/"), path.split("/")
    if "/" not in pattern:
        names = names[-1:]
    return _glob(parts, names) or _glob(parts, [*names[:-1], _lower_extension(names[-1])])


def excluded_by(path: str, globs: Sequence[str]) -> list[str]:
    """Those of the globs that match a relative path as a pattern does, or match a folder on the way to it."""
    names = path.split("/")
    spellings = (names, [*names[:-1], _lower_extension(names[-1])])
    return [glob for glob in globs if any(_glob_or_folder(glob, spelling) for spelling in spellings)]


def split_globs(text: str) -> list[str]:
    """The items of a comma-separated list. `[,]` is the glob for a comma, and separates nothing."""
    items = (item.strip() for item in _UP_TO_A_COMMA.findall(text))
    return [item for item in items if item]


def _glob_or_folder(glob: str, names: list[str]) -> bool:
    if glob.endswith("/"):  # Only a folder can be meant.
        glob, names = glob.rstrip("/"), names[:-1]
    if "/" not in glob:
        return any(name == glob or fnmatch.fnmatchcase(name, glob) for name in names)
    parts = glob.removeprefix("./").split("/")
    return names[: len(parts)] == parts or _glob([*parts, "**"], names) or _glob(parts, names)


def _lower_extension(name: str) -> str:
    stem, dot, extension = name.rpartition(".")
    return stem + dot + extension.lower() if dot else name


def _glob(pattern: list[str], names: list[str]) -> bool:
    if not pattern or not names:
        return not pattern and not names
    if pattern[0] == "**":
        return len(pattern) == 1 or _glob(pattern[1:], names) or _glob(pattern, names[1:])
    return fnmatch.fnmatchcase(names[0], pattern[0]) and _glob(pattern[1:], names[1:])
