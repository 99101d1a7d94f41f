"""Units: the pieces of work that are saved, and redone, as a whole."""

import hashlib
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from tensormill.engine.records import Record
from tensormill.storage import Entry

U = TypeVar("U")

MAX_FILES = 32_768
"""Files in a unit. Tiny files cost time by their number, not by their bytes."""


@dataclass(frozen=True)
class NoUnit:
    """The unit type of a step that only plans and merges."""


class UnitList(Generic[U]):
    """A list of units that waits in a temporary file, so that planning millions of files takes little memory."""

    def __init__(self, kind: type[U]) -> None:
        self._record = Record("unit", kind)
        self._file = tempfile.SpooledTemporaryFile(1 << 20)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._hash = hashlib.sha256()
        self.offsets = [0]
        """Where each unit's line starts, and where the last one ends."""

    def append(self, unit: U) -> None:
        line = self._record.encode(unit)
        self._file.seek(self.offsets[-1])
        self._file.write(line)
        self._hash.update(line)
        self.offsets.append(self.offsets[-1] + len(line))

    def extend(self, units: Iterable[U]) -> None:
        for unit in units:
            self.append(unit)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[U]:
        return map(self._record.decode, self.lines())

    def lines(self) -> Iterator[bytes]:
        for start in self.offsets[:-1]:
            self._file.seek(start)
            yield self._file.readline()

    def content_hash(self) -> str:
        return self._hash.hexdigest()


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
