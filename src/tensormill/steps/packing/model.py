"""What packing's plan and units hold."""

from dataclasses import dataclass
from typing import NamedTuple

from tensormill.dataset.fields import Named
from tensormill.dataset.keyed import Keyed
from tensormill.dataset.marking import Example
from tensormill.engine.job import Job
from tensormill.engine.step import Task
from tensormill.steps.packing.settings import PackSettings
from tensormill.storage import Entry

Label = int | str
CLASS_FOLDERS = "the class folders"
"""One of the places that labels come from."""


@dataclass(frozen=True)
class Wanted:
    """A field that every sample must have."""

    name: str
    """In the pack."""
    key: str | None
    """In the files, where a size or a number may be added to it. None if they hold a bare tensor."""
    dtype: str
    shape: tuple[int, ...]
    """Of a usual sample."""
    allowed: tuple[int, ...]
    """The shape that a sample must have, with -1 for any length."""
    example: str
    """A file that has it."""
    part: int = 0
    """Which of a sample's files holds it."""


class LabelField(NamedTuple):
    """Where a worker finds a sample's label."""

    part: int
    key: str | None
    """None for a file that holds nothing else."""


@dataclass(frozen=True)
class PackPlan:
    folder: str
    """The samples' names are their paths below it."""
    fields: list[Wanted]
    """Sorted by name."""
    batched: bool
    chose_fields: bool
    """Whether only some of the fields were asked for, so that leaving out the others is no surprise."""
    named: Named | None
    """What the one array is called, if it was taken for being each file's only one."""
    labels_from: str | None
    """In words. None if there are no labels."""
    label_field: LabelField | None
    """Without one, the labels are in the units."""
    classes: list[str] | None
    """Known beforehand only for class folders. A label is then a position among them."""
    examples: list[Example]
    """The surveyed files, by which a worker tells a side file from a bad sample. In class folders there are none."""
    guesses: list[str]
    warnings: list[str]
    keyed: Keyed | None = None
    """Set if each file holds many samples, under names of their own."""

    @property
    def has_labels(self) -> bool:
        return self.labels_from is not None

    @property
    def is_one_named_array(self) -> bool:
        """Whether class folders give one array, so that a file's other entries need not be opened to find it."""
        return self.chose_fields and len(self.fields) == 1 and not self.examples

    @property
    def parts(self) -> int:
        """The number of files that hold a sample's fields, or a field that is its label."""
        label = self.label_field
        return 1 + max(*(field.part for field in self.fields), label.part if label and label.key else 0)


@dataclass(frozen=True)
class PackUnit:
    files: list[Entry]
    companions: list[list[Entry | None]]
    """For each further part of a sample, the file that goes with each of `files`."""
    labels: list[Label | None] | None
    rows: tuple[int, int] | None = None
    """A range of the samples of the one file, which is larger than a unit."""


PackJob = Job[PackSettings, PackPlan, PackUnit]
PackTask = Task[PackSettings, PackPlan, PackUnit]
