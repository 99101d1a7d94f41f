"""What reading showed of each file of a unit. It depends on no other file, so a later run can use it again."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from tensormill.dataset.signatures import Header, Signature
from tensormill.engine.records import Record
from tensormill.engine.results import Result, ResultWriter
from tensormill.formats.dtypes import Array
from tensormill.steps.validation.contents import NO_HASH, Constants

UNREAD = -1
"""In place of the number of a file's description."""
Fault = tuple[str, str]
"""A problem's code and message."""
BESIDE_KEYS = "beside-keys"
"""In place of a code, for NaN or Inf in a field that --key leaves out. That is worth a note, but is no problem."""


class Description(NamedTuple):
    """Many files have the same one. Millions may differ, so it stays text until it is needed."""

    signature: Signature
    constants: Constants


@lru_cache(maxsize=64)
def encode(signature: Signature, constants: Constants) -> str:
    return json.dumps((signature, constants), separators=(",", ":"))


@lru_cache(maxsize=256)
def decode(text: str) -> Description:
    headers, constants = json.loads(text)
    signature = tuple([Header(name, dtype, tuple(shape), counts_rows) for name, dtype, shape, counts_rows in headers])
    return Description(signature, tuple([(name, value) for name, value in constants]))


class Checked(NamedTuple):
    """One file."""

    description: str | None
    faults: list[Fault]
    hash: int = NO_HASH
    label: int | float | None = None


@dataclass(frozen=True)
class _Notes:
    descriptions: list[str]
    faults: dict[int, list[Fault]]
    labels: str
    """A JSON list, since labels may be any numbers."""


_NOTES = Record("notes", _Notes)


@dataclass(frozen=True)
class Batch:
    descriptions: list[str]
    which: Array
    """For each file, the position of its description."""
    hashes: Array
    """For each file, two numbers that stand for its values."""
    faults: dict[int, list[Fault]]
    """By the file's position."""
    labels: list[int | float | None]

    @classmethod
    def of(cls, files: Iterable[Checked]) -> Self:
        numbers: dict[str, int] = {}
        which, hashes, faults, labels = [], [], {}, []
        for position, file in enumerate(files):
            which.append(UNREAD if file.description is None else numbers.setdefault(file.description, len(numbers)))
            hashes.append(divmod(file.hash, 1 << 64))
            labels.append(file.label)
            if file.faults:
                faults[position] = file.faults
        return cls(list(numbers), np.array(which, np.int32), np.array(hashes, np.uint64), faults, labels)

    def file(self, position: int) -> Checked:
        number, (high, low) = self.which[position], self.hashes[position].tolist()
        description = None if number == UNREAD else self.descriptions[number]
        return Checked(description, self.faults.get(position, []), high << 64 | low, self.labels[position])

    def counts(self) -> list[int]:
        """How many files have each description."""
        found: list[int] = np.bincount(self.which[self.which != UNREAD]).tolist()
        return found

    def save(self, result: ResultWriter) -> None:
        labels = self.labels if any(label is not None for label in self.labels) else []
        result.save(_NOTES, _Notes(self.descriptions, self.faults, json.dumps(labels, separators=(",", ":"))))
        result.put("which", self.which)
        result.put("hashes", self.hashes)

    @classmethod
    def load(cls, result: Result) -> Self:
        notes, which = result.load(_NOTES), result.get("which")
        labels = json.loads(notes.labels) or [None] * len(which)
        return cls(notes.descriptions, which, result.get("hashes"), notes.faults, labels)
