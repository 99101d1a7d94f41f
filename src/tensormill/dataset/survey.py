"""A look at a few files, to learn what is usual before any worker starts."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

from tensormill import storage
from tensormill.dataset import names
from tensormill.errors import BadFileError, raise_all
from tensormill.formats import opening
from tensormill.formats.container import TensorFile
from tensormill.formats.lazy import BLOCK_BYTES
from tensormill.storage import Entry

T = TypeVar("T", bound=Hashable)
_SAMPLE = 33
_GROUPS = 6
_SORTED_THROUGH = 5_000


def survey(entries: Sequence[Entry], describe: Callable[[TensorFile], T | None], *, strict: bool) -> dict[str, T]:
    """What `describe` says of an even sample, so that one odd file cannot make all the others look bad.

    While a sample yields nothing, another is taken, unless `strict` and it held a bad file.
    """
    problems: list[BadFileError] = []
    stride = math.ceil(len(entries) / _SAMPLE)
    for first in range(stride):
        found = {}
        for entry, description in describe_each(entries[first::stride], describe):
            if isinstance(description, BadFileError):
                if len(problems) < _SAMPLE:
                    problems.append(description)
            elif description is not None:
                found[entry.uri] = description
        if found:
            return found
        if strict:
            raise_all(problems)
    raise_all(problems, "No file could be used.")
    return {}


def describe_each(
    entries: Sequence[Entry], describe: Callable[[TensorFile], T | None]
) -> Iterator[tuple[Entry, T | BadFileError | None]]:
    """What `describe` says of each file's headers, or what is wrong with the file."""
    for entry, get in storage.ahead(lambda entry: describe(opening.open_headers(entry)), entries, _share):
        try:
            yield entry, get()
        except BadFileError as error:
            yield entry, error


def varied_sample(entries: Sequence[Entry]) -> list[Entry]:
    """The even sample, and a few files of each folder and each ending of a name that it has too few of.

    Where two kinds of file alternate, an even sample may hold only one of them.
    """
    chosen = dict.fromkeys(even_sample(entries))
    sorted_through = entries[:: math.ceil(len(entries) / _SORTED_THROUGH) | 1]
    for trait in (names.ending, names.folder_family):
        groups = defaultdict(list)
        for entry in sorted_through:
            groups[trait(entry.uri)].append(entry)
        sampled = Counter(trait(entry.uri) for entry in chosen)
        missed = sorted((group for name, group in groups.items() if sampled[name] < 2), key=len, reverse=True)
        for group in missed[:_GROUPS]:
            chosen |= dict.fromkeys((group[0], group[-1]))
    return list(chosen)


def even_sample(entries: Sequence[Entry]) -> Sequence[Entry]:
    """The files that a survey looks at first."""
    return entries[:: math.ceil(len(entries) / _SAMPLE)]


def commonest(values: Iterable[T]) -> T:
    """A tie goes to the earliest."""
    return Counter(values).most_common(1)[0][0]


def _share(entry: Entry) -> float:
    """Local files gain nothing from threads, so each takes more than all the room. Opening may inflate a file."""
    return entry.size / BLOCK_BYTES if storage.at(entry.uri).high_latency else 2
