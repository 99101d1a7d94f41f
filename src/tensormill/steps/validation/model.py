"""Validation's plan, and its five kinds of unit."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from tensormill import storage
from tensormill.dataset.layouts.packed import Shard
from tensormill.dataset.reader import Reader
from tensormill.dataset.schema import Schema
from tensormill.dataset.signature import Header
from tensormill.dataset.templates import Place
from tensormill.engine.job import Job
from tensormill.engine.records import Record
from tensormill.engine.step import Task
from tensormill.formats.dtypes import Array
from tensormill.steps.validation.problems import Problem
from tensormill.steps.validation.settings import ValidateSettings
from tensormill.storage import Digest, Entry

Layout = Literal["tensors", "classes", "fairseq", "coil", "packed", "index"]

PASS = "validate"
PROBLEMS = Record("problems", list[Problem])
"""In the result of a unit that is a part of a large array."""
HASHES = "hashes"
"""In the result of a unit of utterances: two numbers for each, which stand for its values."""
MEASURES = "measures"
"""In the same: the bytes of their measures."""
REUSED = Record("reused", int)
"""How many of a unit's files, or whether its part, an earlier run had checked."""


@dataclass
class ValidatePlan:
    layout: Layout
    roots: list[str]
    """The inputs. A folder of several roots with class folders stands for each of them."""
    reader: Reader
    """It has the schema, and the fields that --key chose."""
    splits: list[str] = field(default_factory=list)
    files: int = 0
    problems: list[Problem] = field(default_factory=list)
    """Those that showed while planning."""
    checked: list[Entry] = field(default_factory=list)
    """The files that the planner itself read, so that a change to one makes a new plan."""
    arrays: dict[str, Header] = field(default_factory=dict)
    """What the files hold, in the layouts whose planner reads every header."""
    classes: list[str] = field(default_factory=list)
    """Those of all splits. A class's position is its target."""
    balance: dict[str, list[int]] = field(default_factory=dict)
    """For each split, the number of files in each class."""
    ignored: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """Sentences for the summary, on what was guessed or left out."""
    given_schema: str | None = None
    """The text of --schema."""
    edited_schema: str | None = None
    """The text of the output folder's schema.json, if the user has edited it. It is then kept."""
    excluded: list[tuple[str, str]] = field(default_factory=list)
    """What --exclude-from left out: each file, with a sample within it or with nothing."""
    unread: int = 0
    """The files with errors that stand for samples, and are in no unit or lack the main file of theirs."""

    @property
    def has_samples(self) -> bool:
        """Whether each file is a sample, or a few of them."""
        return self.layout in ("tensors", "classes")

    def leaves_out(self, uri: str, within: str) -> bool:
        """Whether this sample, or the entry that it is a row of, is named by --exclude-from or in another split."""
        return (uri, within) in self._excluded or (uri, within.rpartition("#")[0]) in self._excluded

    @cached_property
    def _excluded(self) -> set[tuple[str, str]]:
        return {*self.excluded, *((uri, name) for uri, own in self.reader.exclusions.within.items() for name in own)}

    def kept(self, unit: "ValidateUnit") -> Array:
        """For each of a unit's utterances, whether it is not left out."""
        part = unit.part
        if not isinstance(part, Utterances):
            return np.zeros(0, bool)
        return ~np.isin(part.first + np.arange(len(part.lengths)), self.reader.exclusions.numbers(part.file.uri))


def main_fields(schema: Schema) -> set[str]:
    """Those whose values should vary, and differ from file to file. Without a main field, each part's chief floats."""
    if schema.main:
        return {schema.main}
    chiefs = [part.fields[0] for part in schema.parts if part.fields]
    return {field.name for field in chiefs if any("float" in dtype for dtype in field.dtypes)}


def class_parent(uri: str, place: Place) -> str:
    """The folder that holds a file's class folder."""
    return uri.rpartition(f"/{place.class_name}/")[0]


def class_root(parent: str, place: Place) -> str:
    """The folder that holds the splits, or else the class folders themselves."""
    return storage.parent(parent) if place.split else parent


@dataclass(frozen=True)
class Samples:
    """Files that are a sample each, or a few."""

    files: list[Entry]
    kind: Literal["samples"] = "samples"


@dataclass(frozen=True)
class RowRange:
    """A part of one large array."""

    file: Entry
    start: int
    stop: int
    kind: Literal["rows"] = "rows"


@dataclass(frozen=True)
class Utterances:
    """Consecutive utterances of one of fairseq's arrays."""

    file: Entry
    split: str
    first: int
    """The position of the first of them in its array."""
    first_row: int
    lengths: list[int]
    kind: Literal["utterances"] = "utterances"


@dataclass(frozen=True)
class Postings:
    """The files of one COIL split."""

    files: list[Entry]
    kind: Literal["postings"] = "postings"


@dataclass(frozen=True)
class Output:
    """A file that a manifest vouches for."""

    file: Entry
    digest: Digest
    shard: Shard | None = None
    kind: Literal["output"] = "output"


@dataclass(frozen=True)
class ValidateUnit:
    part: Samples | RowRange | Utterances | Postings | Output


ValidateJob = Job[ValidateSettings, ValidatePlan, ValidateUnit]
ValidateTask = Task[ValidateSettings, ValidatePlan, ValidateUnit]


def files_of(job: ValidateJob, index: int) -> list[Entry]:
    unit = job.unit(index).part
    assert isinstance(unit, Samples)
    return unit.files
