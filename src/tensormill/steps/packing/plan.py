"""Lists one split, finds what its samples are like, and cuts it into units. Each unit becomes one shard."""

from dataclasses import dataclass

from tensormill.datasets import packed
from tensormill.datasets.classes import Latent, require_split
from tensormill.engine.draft import Draft
from tensormill.engine.job import Job
from tensormill.engine.place import Place
from tensormill.engine.step import Task
from tensormill.engine.units import runs
from tensormill.steps.packing.settings import PackSettings
from tensormill.storage import Entry


@dataclass(frozen=True)
class PackPlan:
    classes: list[str]
    latent: Latent
    not_read: list[str]
    """Warnings about stray files."""


@dataclass(frozen=True)
class PackUnit:
    files: list[Entry]


PackJob = Job[PackSettings, PackPlan, PackUnit]
PackTask = Task[PackSettings, PackPlan, PackUnit]


def draft(settings: PackSettings) -> list[Draft[PackSettings, PackPlan, PackUnit]]:
    split = require_split(settings.input, settings.split, settings.out)
    files = split.files()
    plan = PackPlan(split.classes, Latent.usual(files, settings.key, strict=True), split.omitted.warnings())
    units = [PackUnit(run) for run in runs(files, settings.unit_size)]
    outputs = [*map(packed.shard_name, range(len(units))), packed.TARGETS, packed.NAMES]
    if not settings.no_report:
        outputs.append("report.html")
    return [Draft(Place(settings.out), units, outputs, plan, notes=split.omitted.notes())]
