"""A look at a few files, to learn what is usual before any worker starts."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from tensormill import storage
from tensormill.errors import BadFileError, raise_all
from tensormill.files import opening
from tensormill.files.container import TensorFile
from tensormill.files.tensor import BLOCK_BYTES
from tensormill.storage import Entry

T = TypeVar("T", bound=Hashable)
_SAMPLE = 33


def survey(entries: Sequence[Entry], describe: Callable[[TensorFile], T | None], *, strict: bool) -> dict[str, T]:
    """What `describe` says of an even sample, so that one odd file cannot make all the others look bad.

    While a sample yields nothing, another is taken, unless `strict` and it held a bad file.
    """

    def peek(entry: Entry) -> T | None:
        return describe(opening.open_file(storage.at(entry.uri).open(entry)))

    problems: list[BadFileError] = []
    stride = -(-len(entries) // _SAMPLE)
    for first in range(stride):
        found = {}
        for entry, get in storage.ahead(peek, entries[first::stride], _share):
            try:
                if (description := get()) is not None:
                    found[entry.uri] = description
            except BadFileError as error:
                problems += [error] * (len(problems) < _SAMPLE)
        if found:
            return found
        if strict:
            raise_all(problems)
    raise_all(problems, "No file could be used.")
    return {}


def commonest(values: Iterable[T]) -> T:
    """A tie goes to the earliest."""
    return Counter(values).most_common(1)[0][0]


def _share(entry: Entry) -> float:
    """Local files gain nothing from threads, and a compressed one is inflated when it is opened."""
    return entry.size / BLOCK_BYTES if storage.at(entry.uri).high_latency else 2
