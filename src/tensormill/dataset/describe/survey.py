"""The files that `describe` looks at: some of every series of paths, and the headers of a few of those."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeVar

from tensormill.dataset import names
from tensormill.dataset.signature import Signature

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)

SPLIT = "\0"
"""In a generic path, this stands for the word that names the split."""
NUMBER = "#"
"""In a skeleton, this stands for numbers and hashes."""

HASH = re.compile(r"(?<![^\W_])(?=[a-f]*[0-9])[0-9a-f]{8,}(?![^\W_])")
_NUMBERS = re.compile(r"[0-9#]+(?:[-_.x][0-9#]+)*")
_WORD = re.compile(r"[^\W\d_]+")
_RUN = re.compile(r"[^\W_]+")
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_WHOLE_LISTING = 5_000
_OF_A_SERIES = 48
_SERIES_IN_A_FOLDER = 256
_MOST_KEPT = 20_000
_EVEN_SAMPLE = 32
_LARGEST_SERIES, _SMALLEST_SERIES = 512, 16


class Listed(NamedTuple):
    path: str
    """Below the input."""
    size: int


ReadHeaders = Callable[[Sequence[int]], Mapping[int, Signature]]
"""Gives the signatures of the files at these positions of the listing, without those that cannot be read."""


@dataclass(eq=False)
class File:
    position: int
    path: str
    size: int
    generic: str
    """The path with SPLIT for the word that names its split."""
    split: str = ""
    """That word in its usual spelling."""
    signature: Signature | None = None
    """None if it was not opened, or could not be."""

    @cached_property
    def folders(self) -> list[str]:
        return self.generic.split("/")[:-1]

    @cached_property
    def extension(self) -> str:
        return names.extension_of(self.path)

    @cached_property
    def stem(self) -> str:
        return self.generic.rpartition("/")[2].removesuffix(self.extension)

    @cached_property
    def skeleton(self) -> str:
        """The name without numbers, hashes and the words of its folders: `cat/cat_7` and `dog/dog_9` have one."""
        repeated = set(_WORD.findall(self.path.rpartition("/")[0]))
        return _WORD.sub(lambda word: "" if word[0] in repeated else word[0], without_numbers(self.stem))

    @cached_property
    def words(self) -> list[str]:
        return _WORD.findall(self.skeleton)


def without_numbers(text: str) -> str:
    return _NUMBERS.sub(NUMBER, HASH.sub(NUMBER, text))


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def commonest(values: Iterable[K]) -> K:
    """A tie goes to the earliest."""
    return Counter(values).most_common(1)[0][0]


def is_most(count: int, total: int) -> bool:
    return 4 * count >= 3 * total


def survey(listing: Iterable[Listed], count: int, read_headers: ReadHeaders, splits: Sequence[str]) -> list[File]:
    """`splits` are names that the user has called splits."""
    files = [File(position, path, size, path) for position, (path, size) in _representatives(listing, count)]
    _mark_splits(files, splits)
    opened = _to_open(files)
    signatures = read_headers([file.position for file in opened])
    for file in opened:
        file.signature = signatures.get(file.position)
    return files


def _representatives(listing: Iterable[Listed], count: int) -> list[tuple[int, Listed]]:
    """Of a large listing, an even sample and the first files of each series. Partners then have the same ids."""
    if count <= _WHOLE_LISTING:
        return list(enumerate(listing))
    family_of = lru_cache(maxsize=64)(without_numbers)

    @lru_cache(maxsize=64)
    def skeleton_of(name: bytes) -> str:
        """With zeros for their digits, most names are equal, and that costs far less than the expression."""
        return _NUMBERS.sub(NUMBER, name.decode(errors="surrogatepass"))

    stride = count // (8 * _EVEN_SAMPLE)
    kept: list[tuple[int, Listed]] = []
    families: dict[str, Counter[str]] = defaultdict(Counter)
    for position, listed in enumerate(listing):
        folder, _, name = listed.path.rpartition("/")
        has_room = len(kept) < _MOST_KEPT
        family = family_of(folder)
        series = families[family if has_room or family in families or len(families) < _MOST_KEPT else ""]
        skeleton = skeleton_of(name.encode(errors="surrogatepass").translate(_ZEROS))
        if skeleton not in series and (len(series) >= _SERIES_IN_A_FOLDER or not has_room):
            skeleton = f"{skeleton[-12:].rpartition('_')[2] if has_room else ''}{names.extension_of(name)}"
            if skeleton not in series and len(series) >= 2 * _SERIES_IN_A_FOLDER:
                skeleton = names.extension_of(name)
        series[skeleton] += 1
        if series[skeleton] <= (_OF_A_SERIES if has_room else 2) or position % stride == 0:
            kept.append((position, listed))
    return kept


def _mark_splits(files: Sequence[File], given: Sequence[str]) -> None:
    """Splits are folders at one depth, or else a word of most names. A class called `train` among many is none."""
    for depth in range(max((file.path.count("/") for file in files), default=0)):
        folders = {file.path.split("/")[depth] for file in files if file.path.count("/") > depth}
        if splits := _split_folders(folders, given):
            for file in files:
                parts = file.path.split("/")
                if len(parts) > depth + 1 and parts[depth] in splits:
                    file.split, parts[depth] = splits[parts[depth]]
                    file.generic = "/".join(parts)
            return
    in_names = {file: marked for file in files if (marked := _split_in_name(file.path))}
    if 2 * len(in_names) > len(files):
        for file, marked in in_names.items():
            file.split, file.generic = marked


def _split_folders(folders: set[str], given: Sequence[str]) -> dict[str, tuple[str, str]]:
    """Each folder that is a split, with that split and its generic name.

    The word comes first in a name. It may come later if the names differ in nothing else, as `z_train` and `z_val` do.
    """
    leading = {name for name in folders if name in given or names.is_split(name)}
    endings = grouped(leading, lambda name: re.sub(r"[\W\d_]", "", names.after_split(name)))
    has_siblings = any(len(set(map(names.split_of, alike))) > 1 for alike in endings.values())
    if leading and (has_siblings or 2 * len(leading) >= len(folders) or not leading.isdisjoint(given)):
        return {name: (names.split_of(name) or name, _with_split(name)) for name in leading}
    later = {name: marked for name in folders if (marked := _split_in_name(name))}
    return later if len(set(later.values())) > len({generic for _, generic in later.values()}) else {}


def _with_split(name: str) -> str:
    word = re.match(names.SPLIT_PATTERN, name)
    return SPLIT + name[word.end() :] if word else SPLIT


def _split_in_name(path: str) -> tuple[str, str] | None:
    """The split that a word of the path's last name stands for, and the generic path."""
    for run in _RUN.finditer(path, path.rfind("/") + 1):
        if split := names.split_of(run[0]):
            return split, path[: run.start()] + _with_split(run[0]) + path[run.end() :]
    return None


def _to_open(files: Sequence[File]) -> list[File]:
    """An even sample, and some of each series, from the coarsest grouping of paths to the finest."""
    chosen = dict.fromkeys(files[:: math.ceil(len(files) / _EVEN_SAMPLE) or 1])
    groupings: list[Callable[[File], Hashable]] = [
        lambda file: (file.extension, without_numbers("/".join(file.folders))),
        lambda file: (file.extension, len(file.folders), NUMBER in file.skeleton, *file.words[-1:]),
        lambda file: (file.extension, file.skeleton),
    ]
    for grouping in groupings:
        series = sorted(grouped(files, grouping).values(), key=len, reverse=True)
        recurring = [members for members in series if len(members) > 1][:_LARGEST_SERIES]
        first = 4 if len(recurring) <= _SMALLEST_SERIES else 1
        for members in recurring + series[-_SMALLEST_SERIES:]:
            chosen |= dict.fromkeys([*members[:first], members[-1]])
    return sorted(chosen, key=lambda file: file.position)
