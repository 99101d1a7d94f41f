"""Packing's one pass: each unit writes a shard, and the merge adds the targets and names."""

import json
from dataclasses import dataclass

import numpy as np

from tensormill.datasets import fields, packed, tensors
from tensormill.datasets.fields import Named
from tensormill.engine.publish import Outputs, Staged
from tensormill.engine.records import Record
from tensormill.errors import BadFileError, counted, raise_all
from tensormill.files import documents, dtypes, npy
from tensormill.files.dtypes import Array
from tensormill.steps.packing.plan import PackJob, PackTask

PASS = "pack"


@dataclass(frozen=True)
class _Shard:
    staged: Staged
    named: Named | None


_SHARD = Record("shard", _Shard)


def work(task: PackTask) -> None:
    latent, outputs = task.job.plan.latent, Outputs(task.job)
    field, problems = latent.field(), []
    with outputs.writing("shard.npy") as path, npy.appending(path, dtypes.named(latent.dtype), latent.shape) as shard:
        for file in tensors.open_files(task.unit.files):
            if isinstance(file, BadFileError):
                problems.append(file)
                continue
            try:
                shard.append(latent.read(file, field)[None])
            except BadFileError as error:
                problems.append(BadFileError(error.file, error.reason))  # Its traceback would keep the file in memory.
        raise_all(problems)
    with task.saving() as result:
        result.save(_SHARD, _Shard(outputs.hand_over("shard.npy"), field.usual))


def merge(job: PackJob) -> None:
    settings, plan, outputs = job.settings, job.plan, Outputs(job)
    _adopt_shards(job, outputs)
    rows, counts = _write_names_and_targets(job, outputs)
    metrics = {"samples": sum(rows), "classes": len(plan.classes), "shards": len(rows)}
    warnings = plan.not_read + job.notes
    if not settings.no_report:
        from tensormill.steps.packing import report

        outputs.write("report.html", report.page(settings, plan, metrics, counts, warnings).render())
    held = f"{counted(sum(rows), 'sample')} of {counted(len(plan.classes), 'class', 'classes')}"
    outputs.publish(
        f"{settings.input}/{settings.split}: {held} in {counted(len(rows), 'shard')}.",
        metrics,
        warnings,
        outputs_format=documents.tag("pack"),
        rows=rows,
        classes=plan.classes,
        dtype=plan.latent.dtype,
        shape=plan.latent.shape,
    )


def _adopt_shards(job: PackJob, outputs: Outputs) -> None:
    shards = list(job.results(PASS, lambda result: result.load(_SHARD)))
    fields.check_one_name(shard.named for shard in shards)
    damaged = []
    for index, shard in enumerate(shards):
        uri, digest = job.in_work(shard.staged.name), shard.staged.digest
        if job.store.digest(uri) != digest:
            damaged.append(index)
        outputs.adopt(packed.shard_name(index), uri, digest)
    job.discard(PASS, damaged)


def _write_names_and_targets(job: PackJob, outputs: Outputs) -> tuple[list[int], Array]:
    """Returns the number of samples in each shard, and in each class."""
    class_targets = {name: target for target, name in enumerate(job.plan.classes)}
    start = len(f"{job.settings.input}/{job.settings.split}/")
    rows, counts = [], np.zeros(len(class_targets), np.int64)
    with (
        outputs.writing(packed.NAMES) as names_path,
        names_path.open("w") as names_file,
        outputs.writing(packed.TARGETS) as targets_path,
        npy.appending(targets_path, np.dtype(np.int64), ()) as targets_file,
    ):
        for index in range(job.unit_count):
            names = [entry.uri[start:] for entry in job.unit(index).files]
            targets = np.array([class_targets[name.partition("/")[0]] for name in names], np.int64)
            names_file.writelines(json.dumps(name) + "\n" for name in names)
            targets_file.append(targets)
            rows.append(len(names))
            counts += np.bincount(targets, minlength=len(counts))
    return rows, counts
