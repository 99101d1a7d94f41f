"""The packing step. Each unit becomes one shard."""

import json

import numpy as np

from tensormill import storage
from tensormill.datasets import classes, listing, packed
from tensormill.datasets.survey import commonest, survey
from tensormill.engine.draft import Draft
from tensormill.engine.job import Job
from tensormill.engine.place import Place
from tensormill.engine.publish import Outputs
from tensormill.engine.step import Task
from tensormill.engine.units import Unit, runs
from tensormill.errors import BadFileError, DataError, counted, raise_all
from tensormill.files import dtypes, npy, opening
from tensormill.files.container import TensorFile
from tensormill.steps.packing.settings import PackSettings
from tensormill.storage import Digest

STAGE = "pack"


def draft(settings: PackSettings) -> list[Draft]:
    def describe(file: TensorFile) -> tuple[str, tuple[int, ...]]:
        tensor = file.tensor(settings.key or classes.default_key(file.keys))
        return dtypes.name_of(tensor.dtype), tensor.shape

    split = classes.Split.require(settings.input, settings.split)
    entries = [entry for entry, _ in split.samples()]
    if not entries:
        raise DataError(f"{split.uri}: its class folders hold no tensor files.")
    dtype, shape = commonest(survey(entries, describe, strict=True).values())
    units = [Unit(run) for run in runs(entries, settings.unit_size)]
    outputs = [*map(packed.shard_name, range(len(units))), packed.TARGETS, packed.NAMES]
    facts = {"classes": split.classes, "dtype": dtype, "shape": shape, "not_read": listing.not_read(split.strays)}
    return [Draft(Place(settings.out), units, outputs + ([] if settings.no_report else ["report.html"]), facts)]


def work(task: Task) -> None:
    settings, facts = task.job.settings, task.job.facts
    dtype, shape = dtypes.named(facts["dtype"]), tuple(facts["shape"])
    staging, problems = Outputs(task.job), []
    with staging.writing("shard.npy") as path, npy.appending(path, dtype, shape) as shard:
        for entry, source in storage.open_each(task.unit.files):
            try:
                latent = classes.read_latent(opening.open_file(source()), settings.key, shape)
                if latent.dtype != dtype:
                    raise BadFileError(
                        entry.uri, f"it is {dtypes.name_of(latent.dtype)}, not {facts['dtype']} as most are."
                    )
                shard.append(latent[None])
            except BadFileError as error:
                problems.append(error)
        raise_all(problems)
    uri, digest = staging.staged["shard.npy"]
    with task.job.saving(STAGE, task.index) as result:
        result.facts = {"name": uri[len(task.job.work) :], "digest": digest}


def merge(job: Job) -> None:
    settings, facts, outputs = job.settings, job.facts, Outputs(job)
    shards = [(job.work + found["name"], Digest(*found["digest"])) for found in job.results(STAGE, lambda r: r.facts)]
    job.discard(STAGE, [index for index, (uri, digest) in enumerate(shards) if job.store.digest(uri) != digest])
    numbers, start = (
        {name: n for n, name in enumerate(facts["classes"])},
        len(f"{settings.input}/{settings.split}/"),
    )
    rows, counts = [], np.zeros(len(numbers), np.int64)
    with (
        outputs.writing(packed.NAMES) as names_path,
        names_path.open("w") as names_file,
        outputs.writing(packed.TARGETS) as targets_path,
        npy.appending(targets_path, np.dtype(np.int64), ()) as targets_file,
    ):
        for index, shard in enumerate(shards):
            names = [entry.uri[start:] for entry in job.unit(index).files]
            targets = np.array([numbers[name.partition("/")[0]] for name in names], np.int64)
            names_file.writelines(json.dumps(name) + "\n" for name in names)
            targets_file.append(targets)
            outputs.adopt(packed.shard_name(index), *shard)
            rows.append(len(names))
            counts += np.bincount(targets, minlength=len(counts))
    metrics = {"samples": sum(rows), "classes": len(numbers), "shards": len(rows)}
    warnings = facts["not_read"]
    if not settings.no_report:
        from tensormill.steps.packing import report

        outputs.write("report.html", report.page(settings, facts, metrics, counts, warnings).render())
    held = f"{counted(sum(rows), 'sample')} of {counted(len(numbers), 'class', 'classes')}"
    text = f"{settings.input}/{settings.split}: {held} in {counted(len(rows), 'shard')}."
    outputs.publish(text, metrics, warnings, rows=rows, **{name: facts[name] for name in ("classes", "dtype", "shape")})
