"""files.bin: what a validation found in each file, so that the next one reads only new and changed files.

It holds a block for each unit, and an index of the names that each block spans. A worker loads only the few
blocks that its own files can be in.
"""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
import xxhash

from tensormill.dataset.signature import Header, Match, Signature
from tensormill.engine import results
from tensormill.engine.publish import Outputs
from tensormill.engine.records import Record
from tensormill.engine.results import Result, ResultWriter
from tensormill.formats.dtypes import Array
from tensormill.steps.validation.measures import MEASURE
from tensormill.steps.validation.model import (
    HASHES,
    MEASURES,
    PASS,
    PROBLEMS,
    Samples,
    Utterances,
    ValidateJob,
    ValidateUnit,
)
from tensormill.steps.validation.problems import Problem
from tensormill.storage import Entry

NAME = "files.bin"
UNREAD = -1
"""In place of the number of a file's description."""
NO_HASH = 0
"""For a file that is not compared with the others."""
_SHORT = 16
_KEY = np.dtype("S16")

Constants = tuple[tuple[str, float], ...]
"""Each array that holds one value many times, with that value."""


class Flaw(NamedTuple):
    """What is wrong with a file, whatever the schema."""

    code: str
    message: str
    key: str | None = None
    """The entry whose values it concerns. None stands for the file as a whole."""
    rows: tuple[tuple[int, int], ...] = ()
    """The start and the stop of each run of rows with NaN or Inf, unless they are too many."""


def most_rows(shape: Sequence[int]) -> int:
    """How many rows of an array may be named one by one. The names then take far less memory than the values."""
    return min(200_000, max(1000, abs(math.prod(shape)) // 256))


class Description(NamedTuple):
    """Many files have the same one. Millions may differ, so it stays text until it is needed."""

    signature: Signature
    constants: Constants


def encode(signature: Signature, constants: Constants) -> str:
    return (_encode_short if len(signature) <= _SHORT else _encode_long)((signature, constants))


_encode = json.JSONEncoder(separators=(",", ":")).encode
_encode_short, _encode_long = lru_cache(maxsize=4096)(_encode), lru_cache(maxsize=64)(_encode)


@lru_cache(maxsize=256)
def decode(text: str) -> Description:
    headers, constants = json.loads(text)
    signature = tuple([Header(name, dtype, tuple(shape), counts_rows) for name, dtype, shape, counts_rows in headers])
    return Description(signature, tuple([(name, value) for name, value in constants]))


class Checked(NamedTuple):
    """What reading showed of one file. It depends on no other file."""

    description: str | None
    flaws: list[Flaw]
    hash: int = NO_HASH
    label: int | float | None = None
    measures: bytes = b""


@dataclass(frozen=True)
class _Notes:
    descriptions: list[str]
    flaws: dict[int, list[Flaw]]
    labels: str
    """A JSON list, since labels may be any numbers."""


_NOTES = Record("notes", _Notes)


@dataclass(frozen=True)
class Batch:
    """The same for all the files of a unit."""

    descriptions: list[str]
    which: Array
    """For each file, the position of its description."""
    hashes: Array
    """For each file, two numbers that stand for its values."""
    flaws: dict[int, list[Flaw]]
    """By the file's position."""
    labels: list[int | float | None]
    measures: Array
    """Those of all files, end to end."""
    ends: Array
    """Where each file's end."""

    @classmethod
    def of(cls, files: Iterable[Checked]) -> Self:
        numbers: dict[str, int] = {}
        which, hashes, flaws, labels, measures = [], [], {}, [], []
        for position, file in enumerate(files):
            which.append(UNREAD if file.description is None else numbers.setdefault(file.description, len(numbers)))
            hashes.append(divmod(file.hash, 1 << 64))
            labels.append(file.label)
            measures.append(file.measures)
            if file.flaws:
                flaws[position] = file.flaws
        ends = np.cumsum(list(map(len, measures)), dtype=np.int64) // MEASURE.itemsize
        numbered = np.array(which, np.int32), np.array(hashes, np.uint64)
        return cls(list(numbers), *numbered, flaws, labels, np.frombuffer(b"".join(measures), MEASURE), ends)

    def file(self, position: int) -> Checked:
        number, (high, low) = self.which[position], self.hashes[position].tolist()
        description = None if number == UNREAD else self.descriptions[number]
        measures = self.measures[self.ends[position - 1] if position else 0 : self.ends[position]].tobytes()
        return Checked(description, self.flaws.get(position, []), high << 64 | low, self.labels[position], measures)

    def save(self, result: ResultWriter) -> None:
        labels = self.labels if any(label is not None for label in self.labels) else []
        result.save(_NOTES, _Notes(self.descriptions, self.flaws, json.dumps(labels, separators=(",", ":"))))
        result.put("which", self.which)
        result.put("hashes", self.hashes)
        result.put(MEASURES, self.measures.view(np.uint8))
        result.put("ends", self.ends)

    @classmethod
    def load(cls, result: Result) -> Self:
        notes, which = result.load(_NOTES), result.get("which")
        labels = json.loads(notes.labels) or [None] * len(which)
        measured = result.get(MEASURES).view(MEASURE), result.get("ends")
        return cls(notes.descriptions, which, result.get("hashes"), notes.flaws, labels, *measured)


class Group(NamedTuple):
    """Files of one unit that have the same part and headers, and so are judged together."""

    part: int
    description: Description
    positions: list[int]


def groups(batch: Batch, parts: Array) -> Iterator[Group]:
    positions = defaultdict(list)
    for position, key in enumerate(zip(parts.tolist(), batch.which.tolist(), strict=True)):
        positions[key].append(position)
    for (part, number), members in positions.items():
        if number != UNREAD:
            yield Group(part, decode(batch.descriptions[number]), members)


def has_several_samples(matches: Iterable[Match]) -> bool:
    return len({match.entry for match in matches} - {""}) > 1


@dataclass(frozen=True)
class _Index:
    spans: list[tuple[str, str]] = field(default_factory=list)
    """The lowest and highest URI in each block."""
    parts: dict[str, list[Problem]] = field(default_factory=dict)
    """The problems of each unit that is a part of a large array, by the unit's hash."""


_INDEX = Record("index", _Index)
_SPAN = Record("span", tuple[str, str])
_UNIT = Record("unit", ValidateUnit)


class Files:
    """The files of one unit. Each has a key, for its version and for how `reading` says that it is read."""

    def __init__(self, job: ValidateJob, part: Samples, reading: Callable[[str], str]) -> None:
        self._job = job
        self._keys = np.array([_key(entry, reading(entry.uri)) for entry in part.files], _KEY)
        uris = [entry.uri for entry in part.files]
        self._span = min(uris), max(uris)

    def known(self) -> dict[int, Checked]:
        """What the earlier run found in those that have not changed, by position."""
        saved = _open(self._job)
        return dict(self._matches(saved)) if saved else {}

    def _matches(self, saved: Result) -> Iterator[tuple[int, Checked]]:
        for number, (lowest, highest) in enumerate(saved.load(_INDEX).spans):
            if lowest > self._span[1] or highest < self._span[0]:
                continue
            block = saved.nested(f"block{number}")
            _, ours, theirs = np.intersect1d(self._keys, _keys_in(block), return_indices=True)
            if not len(ours):
                continue
            batch = Batch.load(block)
            for position, earlier in zip(ours.tolist(), theirs.tolist(), strict=True):
                checked = batch.file(earlier)
                if not (checked.flaws and _may_be_cured([flaw.code for flaw in checked.flaws])):
                    yield position, checked

    def save(self, result: ResultWriter, batch: Batch) -> None:
        """Leave the unit's block in its result."""
        result.save(_SPAN, self._span)
        with result.nested("block") as block:
            batch.save(block)
            block.put("keys", self._keys.view(np.uint8))


def _key(entry: Entry, reading: str) -> bytes:
    text = f"{entry.uri}\0{entry.size}\0{entry.version}\0{entry.touched}\0{entry.fault}\0{reading}"
    return xxhash.xxh3_128_digest(text.encode(errors="surrogatepass"))


def _keys_in(block: Result) -> Array:
    return block.get("keys").view(_KEY)


def batch_in(result: Result) -> Batch:
    return Batch.load(result.nested("block"))


class Scanned(NamedTuple):
    """What reading showed of a part of a large array. Only utterances have hashes and measures."""

    problems: list[Problem]
    hashes: Array = np.zeros((0, 2), np.uint64)
    measures: Array = np.zeros(0, MEASURE)

    def put(self, result: ResultWriter, suffix: str = "") -> None:
        result.put(HASHES + suffix, self.hashes)
        result.put(MEASURES + suffix, self.measures.view(np.uint8))

    @classmethod
    def load(cls, result: Result) -> "Scanned":
        return cls(result.load(PROBLEMS), result.get(HASHES), result.get(MEASURES).view(MEASURE))


def known_part(job: ValidateJob, unit: ValidateUnit) -> Scanned | None:
    """What the earlier run found in a part of a large array, if that has not changed."""
    saved, key = _open(job), _hash(unit)
    problems = saved.load(_INDEX).parts.get(key) if saved else None
    if saved is None or problems is None or _may_be_cured([problem.code for problem in problems]):
        return None
    if not isinstance(unit.part, Utterances):
        return Scanned(problems)
    return Scanned(problems, saved.get(f"{HASHES}-{key}"), saved.get(f"{MEASURES}-{key}").view(MEASURE))


def _may_be_cured(codes: Sequence[str]) -> bool:
    """A permission can change while the file stays the same."""
    return "unreadable" in codes


def _hash(unit: ValidateUnit) -> str:
    """It changes with what is kept of a unit, so that checks which lack some of that are not reused."""
    return xxhash.xxh3_128_hexdigest(_UNIT.encode(unit) + str(MEASURE.descr).encode())


def _open(job: ValidateJob) -> Result | None:
    if job.earlier is None or NAME not in job.earlier.outputs:
        return None
    entry = job.earlier.entry(NAME)
    return Result(job.store.open(entry))


def write(job: ValidateJob, outputs: Outputs) -> None:
    index = _Index()
    with outputs.writing(NAME) as path, results.writing(path) as saved:
        if job.plan.has_samples:
            for span, block in job.results(PASS, lambda result: (result.load(_SPAN), result.get("block"))):
                saved.put(f"block{len(index.spans)}", block)
                index.spans.append(span)
        else:
            for number, scanned in enumerate(job.results(PASS, Scanned.load)):
                key = _hash(job.unit(number))
                index.parts[key] = scanned.problems
                if len(scanned.hashes):
                    scanned.put(saved, f"-{key}")
        saved.save(_INDEX, index)
