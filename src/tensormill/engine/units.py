"""Units: the pieces of work that are saved, and redone, as a whole."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Self

from tensormill.files.documents import Json
from tensormill.storage import Entry

MAX_FILES = 32_768
"""Files in a unit. Tiny files cost time by their number, not by their bytes."""


@dataclass(frozen=True)
class Unit:
    files: list[Entry]
    facts: Json = field(default_factory=dict)
    """What else the step needs, such as a range of rows."""

    def encode(self) -> bytes:
        return json.dumps([self.files, self.facts], separators=(",", ":")).encode() + b"\n"

    @classmethod
    def decode(cls, line: bytes) -> Self:
        files, facts = json.loads(line)
        return cls([Entry(*file) for file in files], facts)


def runs(entries: Iterable[Entry], unit_size: int) -> Iterator[list[Entry]]:
    """Consecutive files that fit in `unit_size` together. A larger file is a run of its own."""
    run: list[Entry] = []
    size = 0
    for entry in entries:
        if run and (size + entry.size > unit_size or len(run) == MAX_FILES):
            yield run
            run, size = [], 0
        run.append(entry)
        size += entry.size
    if run:
        yield run
