"""What packing's plan and units hold."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from tensormill.dataset.label_tables import Label
from tensormill.dataset.layouts import packed
from tensormill.dataset.reader import Reader
from tensormill.dataset.schema import Schema
from tensormill.engine.job import Job
from tensormill.engine.step import Task
from tensormill.steps.packing.settings import PackSettings
from tensormill.storage import Entry
from tensormill.writers import growth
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
    """For each array of the schema that every sample must have, its name in the pack."""
    extras: list[str]
    """The fields that are packed where a sample has them, if they hold an array, a text or a number."""
    floats: list[str]
    """The extras whose whole numbers are stored as floats, since other samples have floats there."""
    takes_rare: bool
    """Whether entries that the schema lacks are extras too."""
    keeps_labels: bool
    """Whether the labels are those of the pack that is the input."""
    output: Output
    left_out: list[str]
    """The schema's other fields."""
    chose_fields: bool
    """Whether only some of the fields were asked for, so that leaving out the others is no surprise."""
    remarks: list[str]
    warnings: list[str]

    @property
    def has_labels(self) -> bool:
        return self.schema.labels.source != "none" or self.keeps_labels

    @cached_property
    def taken_names(self) -> set[str]:
        """Those that an entry which the schema lacks cannot have."""
        names = {*self.columns.values(), *(field.name for field in self.schema.fields)}
        return names | {packed.TARGET} if self.has_labels else names

    def name_of(self, path: str) -> str:
        """In the pack, from a name below the input."""
        return path.removeprefix(self._split_folder)

    @cached_property
    def _split_folder(self) -> str:
        return f"{self.folder[len(self.reader.roots[0]) + 1 :]}/"

    def item_name(self, files: Sequence[Entry]) -> str:
        return self.reader.path_of(files[0].uri).removeprefix(self._split_folder)

    def stamp(self, files: Sequence[Entry], label: Label | None) -> growth.Stamp:
        return growth.stamp(self.item_name(files), files, label, self.reader.exclusions.within.get(files[0].uri))


@dataclass(frozen=True)
class PackUnit:
    items: list[tuple[Entry, ...]]
    """The files that are read together. Where the labels have files of their own, that file comes last."""
    labels: list[Label]
    """For each item, if the labels are known without opening a file."""
    rows: tuple[int, int] | None = None
    """A range of the samples of the one item, which is larger than a unit."""
    captions: list[Entry | None] = field(default_factory=list)
    """For each item, if any has one."""

    def files_of(self, position: int) -> tuple[Entry, ...]:
        """All that an item's samples are made from."""
        caption = self.captions[position] if self.captions else None
        return (*self.items[position], caption) if caption else self.items[position]


PackJob = Job[PackSettings, PackPlan, PackUnit]
PackTask = Task[PackSettings, PackPlan, PackUnit]
