"""What packing's plan and units hold."""

from dataclasses import dataclass

from tensormill.dataset.label_tables import Label
from tensormill.dataset.reader import Reader
from tensormill.dataset.schema import Schema
from tensormill.engine.job import Job
from tensormill.engine.step import Task
from tensormill.steps.packing.settings import PackSettings
from tensormill.storage import Entry
from tensormill.writers.output import Output


@dataclass(frozen=True)
class PackPlan:
    schema: Schema
    reader: Reader
    folder: str
    """The samples' names are their paths below it."""
    splits: list[str] | None
    """Those that are packed. None is all."""
    has_other_splits: bool
    columns: dict[str, str]
    """For each field of the schema that is packed, its name in the pack."""
    output: Output
    left_out: list[str]
    """The schema's other fields."""
    chose_fields: bool
    """Whether only some of the fields were asked for, so that leaving out the others is no surprise."""
    remarks: list[str]
    warnings: list[str]

    @property
    def has_labels(self) -> bool:
        return self.schema.labels.source != "none"


@dataclass(frozen=True)
class PackUnit:
    items: list[tuple[Entry, ...]]
    """The files that are read together. Where the labels have files of their own, that file comes last."""
    labels: list[Label]
    """For each item, if the labels are known without opening a file."""
    rows: tuple[int, int] | None = None
    """A range of the samples of the one item, which is larger than a unit."""


PackJob = Job[PackSettings, PackPlan, PackUnit]
PackTask = Task[PackSettings, PackPlan, PackUnit]
