"""The smallest step that writes a dataset. It takes its samples from a list, two to a unit."""

from dataclasses import dataclass

import numpy as np

from tensormill.engine.draft import Draft
from tensormill.engine.job import Types
from tensormill.engine.place import Place
from tensormill.engine.publish import Outputs
from tensormill.engine.settings import Settings
from tensormill.engine.step import Pass, Step
from tensormill.writers import growth, output


@dataclass(frozen=True)
class Unit:
    split: str
    positions: list[int]


def run(out, samples, add=None, **options):
    """`samples` has a list of `(name, fields, label)` for each split. Returns the names that were written."""
    plan, added = output.Output(splits=list(samples), **options), []
    items = [(split, at, sample[0]) for split in samples for at, sample in enumerate(samples[split])]

    def units(items):
        for split in samples:
            positions = [at for own, at, _ in items if own == split]
            yield from (Unit(split, positions[start : start + 2]) for start in range(0, len(positions), 2))

    def grow(earlier):
        is_new = growth.new_inputs(
            earlier, plan, lambda: ((own, name, growth.stamp(name, [])) for own, _, name in items)
        )
        return None if is_new is None else units([item for item, new in zip(items, is_new, strict=True) if new])

    def work(task):
        own = [samples[task.unit.split][at] for at in task.unit.positions]
        added.extend(name for name, _, _ in own)
        with task.saving() as result, output.unit(task, result, plan, task.unit.split) as writer:
            if add:
                add(writer, own)
            for name, fields, label in () if add else own:
                writer.add(name, fields, label)
                writer.count_input(growth.sums(growth.stamp(name, []), plan))

    def merge(job):
        outputs = Outputs(job)
        written = output.stage(job, "copy", outputs, plan)
        with outputs.writing("centroids.npy") as path, path.open("wb") as file:
            np.save(file, np.zeros((2, 3), np.float32))
        outputs.publish("Copied.", {}, **written.details)

    step = Step(
        name="copying",
        types=Types(Settings, output.Output, Unit),
        draft=lambda settings: [Draft(Place(settings.out), units(items), plan.names(), plan, grow=grow)],
        passes=(Pass("copy", work, merge),),
    )
    planned = step.plan(Settings(out=str(out)))
    for job, index in step.unfinished("copy", step.units("copy", planned)):
        step.work("copy", job, index)
    step.merge("copy", planned)
    return added
