"""Opens the headers of as many files as a few seconds allow, taking some of each folder and each style of name."""

import itertools
import random
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from tensormill import storage
from tensormill.dataset import names, signatures
from tensormill.dataset.signatures import Signature
from tensormill.errors import BadFileError
from tensormill.formats import gzipped, opening
from tensormill.formats.container import Unread
from tensormill.formats.lazy import BLOCK_BYTES
from tensormill.storage import Entry

MAX_FILES = 300
MAX_SECONDS = 3.0
MAX_GZIPPED = 128 << 20
"""A gzipped file has to be inflated whole before it shows its fields."""
_LEAST_FILES = 3
_MAX_GROUPS = 40


@dataclass(frozen=True)
class Seen:
    entry: Entry
    signature: Signature
    unread: dict[str, Unread]


@dataclass
class Sample:
    seen: list[Seen] = field(default_factory=list)
    problems: list[BadFileError] = field(default_factory=list)
    too_slow: list[Entry] = field(default_factory=list)
    """Large gzipped files, which were left closed."""
    ran_out_of_time: bool = False
    weights: dict[str, float] = field(default_factory=dict)
    """How many files each of those that were tried stands for, by URI."""


def take(entries: Sequence[Entry], share: float = 1) -> Sample:
    """`share` is this dataset's part of the time."""
    sample, groups = Sample(), _groups(entries)
    deadline = time.monotonic() + share * MAX_SECONDS
    tried: dict[int, list[Entry]] = defaultdict(list)
    for count, ((group, entry), get) in enumerate(storage.ahead(_look_at, _in_turn(groups), _room), 1):
        tried[group].append(entry)
        try:
            seen = get()
        except BadFileError as error:
            sample.problems.append(error.with_traceback(None))
        else:
            if seen:
                sample.seen.append(seen)
            else:
                sample.too_slow.append(entry)
        if count >= _LEAST_FILES and time.monotonic() > deadline:
            sample.ran_out_of_time = True
            break
    sample.seen.sort(key=lambda seen: seen.entry)
    sample.weights = {entry.uri: len(groups[at]) / len(some) for at, some in tried.items() for entry in some}
    return sample


def _groups(entries: Sequence[Entry]) -> list[list[Entry]]:
    """Files that are likely to be of one kind, told apart as finely as leaves few groups. The largest comes first."""
    family = cache(names.without_numbers)
    traits: list[Callable[[str], Hashable]] = [
        names.without_numbers,
        lambda uri: (family(storage.parent(uri)), names.ending(uri)),
        lambda uri: (family(storage.parent(uri)), names.extension(uri)),
        names.ending,
    ]
    for trait in traits:
        groups = defaultdict(list)
        for entry in entries:
            groups[trait(entry.uri)].append(entry)
            if len(groups) > _MAX_GROUPS:
                break
        else:
            return sorted(groups.values(), key=len, reverse=True)
    return [list(entries)]


def _in_turn(groups: list[list[Entry]]) -> Iterator[tuple[int, Entry]]:
    """A file of each group, then another of each. A group's first and last lead, since a last shard is often short."""
    orders = []
    for number, group in enumerate(groups):
        drawn = random.Random(0).sample(group, min(len(group), MAX_FILES))
        orders.append([(number, entry) for entry in dict.fromkeys([group[0], group[-1], *drawn])])
    return itertools.islice(filter(None, itertools.chain(*itertools.zip_longest(*orders))), MAX_FILES)


def _room(item: tuple[int, Entry]) -> float:
    """Local files gain nothing from threads. Opening may read a whole file."""
    _, entry = item
    return min(max(1 / 32, entry.size / BLOCK_BYTES), 1 / 3) if storage.at(entry.uri).high_latency else 2


def _look_at(item: tuple[int, Entry]) -> Seen | None:
    _, entry = item
    source = storage.at(entry.uri).open(entry)
    if source.size > MAX_GZIPPED and gzipped.recognizes(bytes(source.read(0, opening.LEAD_BYTES))):
        return None
    file = opening.open_file(source)
    return Seen(entry, signatures.of(file), file.unread())
