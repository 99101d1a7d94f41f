"""Pass one: moments and bucket counts for each unit, merged into the targets of pass two."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tensormill import storage
from tensormill.engine.job import Job
from tensormill.engine.results import Result, ResultWriter
from tensormill.engine.step import Task
from tensormill.errors import BadFileError, DataError, raise_all
from tensormill.files import opening
from tensormill.files.documents import Json
from tensormill.files.dtypes import Array
from tensormill.files.tensor import Tensor
from tensormill.steps.statistics import exports, kernels, quantiles, reading, tally
from tensormill.steps.statistics.moments import MomentCounter, Moments
from tensormill.steps.statistics.quantiles import BUCKETS, Targets
from tensormill.steps.statistics.settings import StatsSettings
from tensormill.storage import Entry

STAGE = "count"
_SUMMARY = "summary"


def work(task: Task) -> None:
    settings = task.job.settings
    dims, span = task.job.facts["dims"], task.unit.facts.get("span")
    facts: Json = {"rounded": False, "span": span}
    good, moments, layouts = task.unit.files, [], reading.Layouts()
    with task.job.saving(STAGE, task.index) as result:
        for band in tally.bands(dims, BUCKETS, sparse=True):
            tensors = layouts.tensors(good, settings.key) if band.start else _checked(task, settings, facts, layouts)
            moments.append(_count_band(task, settings, band, tensors, result))
            left_out = {*facts["skipped"], *facts["empty"]}
            good = [entry for entry in good if entry.uri not in left_out]
        result.put("moments", np.hstack([part.table for part in moments]))
        result.put_json("layouts", layouts.places)
        result.facts = facts | result.facts


def _checked(task: Task, settings: StatsSettings, facts: Json, layouts: reading.Layouts) -> Iterator[Tensor]:
    """The unit's good tensors. A file passes every check before any of it is counted."""
    usual, span = task.job.facts, task.unit.facts.get("span")
    problems, empty, used = [], [], 0
    for entry, open_source in storage.open_each(task.unit.files):
        try:
            source = open_source()
            tensor = opening.open_file(source).tensor(settings.key)
            if not math.prod(tensor.shape):
                empty.append(entry.uri)
                continue
            _check_width(entry, tensor.shape[reading.feature_axis(tensor, settings.axis)], usual)
            if not span or span[0] == 0:
                tensor.verify()
                used += 1
        except BadFileError as error:
            problems.append(error)
            continue
        if not problems or settings.on_bad == "skip":
            layouts.note(tensor, source)
            yield tensor
    if settings.on_bad == "fail":
        raise_all(problems, "Repair or remove what is named above, or leave it out with --on-bad skip.")
    facts.update(skipped={problem.file: problem.reason for problem in problems}, empty=empty, files=used)


def _check_width(entry: Entry, width: int, usual: Json) -> None:
    if width != usual["dims"]:
        reason = f"its width is {width:,}, but that of {usual['example']} is {usual['dims']:,}. Check --axis."
        raise BadFileError(entry.uri, reason, "wrong-shape")


def _count_band(
    task: Task, settings: StatsSettings, band: range, tensors: Iterator[Tensor], result: ResultWriter
) -> Moments:
    counter, buckets = MomentCounter(len(band)), tally.Tally(len(band), BUCKETS, task.threads)
    for values in reading.blocks(tensors, settings, band, task.unit.facts.get("span")):
        counter.add(values)
        bits, rounded = quantiles.float32_bits(values)
        if rounded:
            result.facts["rounded"] = True
        kernels.top_bits(bits, buckets.codes)
        buckets.add(len(values))
    buckets.save(result, band.start, BUCKETS)
    return counter.total()


@dataclass(frozen=True)
class Summary:
    """All that pass one found."""

    moments: Moments
    targets: Targets
    facts: Json

    @classmethod
    def load(cls, job: Job) -> "Summary":
        def read(result: Result) -> Summary:
            targets = Targets(*map(result.get, ("keys", "sizes", "slots", "within")))
            return cls(Moments(result.get("moments")), targets, result.facts)

        return job.result(_SUMMARY, 0, read)


def merge(job: Job) -> None:
    if job.finished(_SUMMARY):
        return
    settings = job.settings
    facts = _merge_facts(job)
    moments = Moments.empty(job.facts["dims"])
    for table in job.results(STAGE, lambda result: result.get("moments"), facts["units"]):
        moments.merge(Moments(table))
    facts["rows"] = int(moments.table[:3, 0].sum())
    if not facts["rows"]:
        raise_all([BadFileError(*item) for item in facts["skipped"].items()], "No file could be used.")
        raise DataError(f"{', '.join(settings.inputs)}: no file has any rows.")
    wanted, _ = quantiles.ranks(moments.count, exports.needed_quantiles(settings))
    targets = Targets.choose(*_locate(job, facts["units"], wanted), moments.high > moments.low)
    with job.saving(_SUMMARY, 0) as result:
        for name, array in {"moments": moments.table, **targets.arrays()}.items():
            result.put(name, array)
        result.facts = facts


def _merge_facts(job: Job) -> Json:
    found = list(job.results(STAGE, lambda result: result.facts))
    skipped = {file: reason for facts in found for file, reason in facts["skipped"].items()}
    # One bad range of a large file takes the file's other ranges out with it.
    units = [i for i, facts in enumerate(found) if not (facts["span"] and job.unit(i).files[0].uri in skipped)]
    return {
        "units": units,
        "skipped": skipped,
        "empty": [file for facts in found for file in facts["empty"]],
        "files": sum(found[index]["files"] for index in units),
        "rounded": any(found[index]["rounded"] for index in units),
    }


def _locate(job: Job, units: Sequence[int], wanted: Array) -> tuple[Array, Array, Array]:
    step = tally.piece_dims(BUCKETS)
    table = np.zeros((min(step, len(wanted)), BUCKETS), np.int64)
    found = np.empty((3, *wanted.shape), np.int64)
    for first in range(0, len(wanted), step):
        ranks = wanted[first : first + step]
        tally.add_saved(job, STAGE, units, first, table)
        found[:, first : first + step] = quantiles.locate(table[: len(ranks)], ranks)
    return found[0], found[1], found[2]
