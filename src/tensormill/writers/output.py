"""The two calls with which a step writes a dataset: `unit` in its work, and `stage` in its merge."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from tensormill import storage
from tensormill.engine.job import AnyJob
from tensormill.engine.publish import Outputs
from tensormill.engine.results import ResultWriter
from tensormill.engine.step import Task
from tensormill.writers import fairseq, pack, shard
from tensormill.writers.model import Output, Samples, Written

__all__ = ["Output", "Samples", "Written", "stage", "unit"]


def unit(
    task: Task[Any, Any, Any], result: ResultWriter, output: Output, split: str = "", offset: int | None = None
) -> AbstractContextManager[Samples]:
    """Takes a unit's samples, which are all of one split.

    `offset` is where the unit's rows start in a split's .npy file, if that is known. It lets the workers of one
    machine write in place.
    """
    if output.layout == "fairseq":
        return fairseq.unit(task, result, output, split, offset)
    return shard.unit(task, result, output, split)


def stage(job: AnyJob, pass_name: str, outputs: Outputs, output: Output, units: Sequence[int] | None = None) -> Written:
    """Add the dataset's files to `outputs`. By default, every unit of the job has written its part in this pass."""
    for name, entry in output.copies.items():
        with outputs.writing(name) as path, path.open("wb") as copy:
            copy.writelines(storage.open_entry(entry).chunks())
    layout = fairseq.stage if output.layout == "fairseq" else pack.stage
    return layout(job, pass_name, outputs, output, range(job.unit_count) if units is None else units)
