"""A look at a few files, to learn what is usual before any worker starts."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from tensormill import storage
from tensormill.errors import BadFileError, raise_all
from tensormill.files import opening
from tensormill.files.container import TensorFile
from tensormill.files.lazy import BLOCK_BYTES
from tensormill.storage import Entry

T = TypeVar("T", bound=Hashable)
_SAMPLE = 33


def survey(entries: Sequence[Entry], describe: Callable[[TensorFile], T | None], *, strict: bool) -> dict[str, T]:
    """What `describe` says of an even sample, so that one odd file cannot make all the others look bad.

    While a sample yields nothing, another is taken, unless `strict` and it held a bad file.
    """

    def peek(entry: Entry) -> T | None:
        return describe(opening.open_headers(entry))

    problems: list[BadFileError] = []
    stride = math.ceil(len(entries) / _SAMPLE)
    for first in range(stride):
        found = {}
        for entry, get in storage.ahead(peek, entries[first::stride], _share):
            try:
                description = get()
            except BadFileError as error:
                if len(problems) < _SAMPLE:
                    problems.append(error)
                continue
            if description is not None:
                found[entry.uri] = description
        if found:
            return found
        if strict:
            raise_all(problems)
    raise_all(problems, "No file could be used.")
    return {}


def even_sample(entries: Sequence[Entry]) -> Sequence[Entry]:
    """The files that a survey looks at first."""
    return entries[:: math.ceil(len(entries) / _SAMPLE)]


def commonest(values: Iterable[T]) -> T:
    """A tie goes to the earliest."""
    return Counter(values).most_common(1)[0][0]


def _share(entry: Entry) -> float:
    """Local files gain nothing from threads, so each takes more than all the room. Opening may inflate a file."""
    return entry.size / BLOCK_BYTES if storage.at(entry.uri).high_latency else 2
