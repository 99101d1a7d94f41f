"""Validation's plan, and its four kinds of unit."""

from dataclasses import dataclass, field
from typing import Literal

from tensormill.dataset.layout_guess import Layout
from tensormill.dataset.layouts.packed import Shard
from tensormill.dataset.signatures import Form
from tensormill.engine.job import Job
from tensormill.engine.records import Record
from tensormill.engine.step import Task
from tensormill.steps.validation.problems import Problem
from tensormill.steps.validation.settings import ValidateSettings
from tensormill.storage import Digest, Entry

PASS = "validate"
PROBLEMS = Record("problems", list[Problem])
"""In the result of a unit that is a part of a large array."""
REUSED = Record("reused", int)
"""How many of a unit's files, or whether its part, an earlier run had checked."""


@dataclass(frozen=True)
class ClassFolders:
    """One split of one root."""

    root: str
    split: str
    classes: list[str]
    counts: list[int]


@dataclass
class ValidatePlan:
    layout: Layout
    roots: list[str]
    splits: list[str] = field(default_factory=list)
    files: int = 0
    problems: list[Problem] = field(default_factory=list)
    """Those that showed while planning."""
    checked: list[Entry] = field(default_factory=list)
    """The files that the planner itself read, so that a change to one makes a new plan."""
    arrays: dict[str, Form] = field(default_factory=dict)
    """The schema, in the layouts whose headers give it."""
    folders: list[ClassFolders] = field(default_factory=list)
    usual_classes: list[str] = field(default_factory=list)
    not_classes: bool = False
    """Whether the files lie where class folders would, in folders that were not taken for classes."""
    has_side_files: bool = False
    """Whether its tables and pickles are only metadata beside files of arrays."""
    exclusions: list[str] = field(default_factory=list)
    """What --exclude left out, in sentences."""
    schema: str | None = None
    """The text of --schema."""
    edited_schema: str | None = None
    """The text of the output folder's schema.json, if the user has edited it. It is then kept."""

    @property
    def has_samples(self) -> bool:
        """Whether each file is a sample, or a few of them."""
        return self.layout in ("tensors", "classes")


@dataclass(frozen=True)
class Samples:
    """Files that are a sample each."""

    files: list[Entry]
    folder: int | None = None
    """Their position in the plan's `folders`, if they lie in class folders."""
    kind: Literal["samples"] = "samples"


@dataclass(frozen=True)
class RowRange:
    """A part of one large array."""

    file: Entry
    start: int
    stop: int
    kind: Literal["rows"] = "rows"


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
    part: Samples | RowRange | Postings | Output


ValidateJob = Job[ValidateSettings, ValidatePlan, ValidateUnit]
ValidateTask = Task[ValidateSettings, ValidatePlan, ValidateUnit]
