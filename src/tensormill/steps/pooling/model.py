"""What pooling's plans and units hold."""

from dataclasses import dataclass, field

from tensormill.dataset import sequence_reader
from tensormill.engine.draft import Draft
from tensormill.engine.job import Job
from tensormill.engine.step import Task
from tensormill.steps.pooling.settings import PoolSettings
from tensormill.storage import Entry
from tensormill.writers.output import Output
from tensormill.writers.sequences import Sidecar


@dataclass(frozen=True)
class PoolPlan:
    """The plan of one split in fairseq's layout, or of all chosen splits of any other dataset."""

    output: Output
    report: str
    """The report's name."""
    files: list[Entry] = field(default_factory=list)
    """All of a split's input, so that a change to any file makes a new plan."""
    sidecars: dict[str, Sidecar] = field(default_factory=dict)
    """By the name that their copies get."""
    source: sequence_reader.Source | None = None
    ids: sequence_reader.Source | None = None
    remarks: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class ClusterLines:
    """A range of bytes in a cluster file."""

    file: Entry
    start: int
    stop: int


@dataclass(frozen=True)
class Utterances:
    """Consecutive utterances of one feature file in fairseq's layout, whose ids are in one file too."""

    features: Entry
    first_row: int
    lengths: list[int]
    clusters: ClusterLines | None
    output_offset: int
    """Where its pooled frames start in the output file, in bytes."""


@dataclass(frozen=True)
class Samples:
    """A unit of any other dataset, and the units that hold its cluster ids."""

    unit: sequence_reader.Unit
    ids: list[sequence_reader.Unit]


@dataclass(frozen=True)
class PoolUnit:
    part: Utterances | Samples


PoolJob = Job[PoolSettings, PoolPlan, PoolUnit]
PoolTask = Task[PoolSettings, PoolPlan, PoolUnit]
PoolDraft = Draft[PoolSettings, PoolPlan, PoolUnit]
