"""Labels each unit's rows, and publishes the ids with the codebook."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import methodcaller

import numpy as np

from tensormill.dataset.sequence_reader import Batch
from tensormill.engine import compute
from tensormill.engine.publish import Outputs
from tensormill.engine.records import Record
from tensormill.engine.results import ResultWriter
from tensormill.errors import counted
from tensormill.formats.container import listed
from tensormill.formats.dtypes import Array
from tensormill.steps.kmeans import codebook, fitting
from tensormill.steps.kmeans.plan import DICTIONARY, FIELDS, TEXTS, KmeansJob, KmeansTask
from tensormill.writers import output, sequences

PASS = "label"


@dataclass
class Tally:
    """Of one unit, or of one split."""

    split: str
    device_name: str = ""
    samples: int = 0
    rows: int = 0
    runs: int = 0
    """Of equal ids within a sample."""
    squares: float = 0
    """The sum of the rows' squared distances from their centroids."""

    @property
    def distortion(self) -> float:
        return self.squares / max(1, self.rows)


_TALLY = Record("tally", Tally)


def _centroids(job: KmeansJob) -> Array:
    if job.plan.codebook:
        return codebook.read(job.plan.codebook)
    return job.result(fitting.FIT, 0, lambda result: result.get("centroids"))


def work(task: KmeansTask) -> None:
    plan, settings = task.job.plan, task.job.settings
    with compute.on(settings.device, task.threads) as own, task.saving() as result:
        book = codebook.Codebook(own, _centroids(task.job), spherical=settings.spherical)
        tally, use = Tally(task.unit.split, own.device_name), np.zeros(plan.clusters, np.int64)

        def labelled() -> Iterator[tuple[Batch, Array]]:
            for batch, blocks in own.over(book.label, plan.source.batches(task.unit)):
                parts = [(block.ids, float(block.distances.sum())) for block in blocks]
                ids = np.concatenate([ids for ids, _ in parts])
                use[:] += np.bincount(ids, minlength=plan.clusters)
                tally.samples += len(batch.names)
                tally.rows += len(ids)
                tally.runs += len(_run_starts(batch, ids))
                tally.squares += sum(squares for _, squares in parts)
                yield batch, ids

        if plan.output.layout == "fairseq":
            _save_texts(result, labelled())
        else:
            _save_samples(task, result, labelled())
        result.put("use", use)
        result.save(_TALLY, tally)


def _run_starts(batch: Batch, ids: Array) -> Array:
    """The rows at which a sample or a run of equal ids starts."""
    is_start = np.append(np.diff(ids, prepend=-1) != 0, False)
    is_start[np.cumsum(batch.lengths)] = True
    return np.flatnonzero(is_start[:-1])


def _with_runs(batch: Batch, ids: Array) -> Iterator[tuple[Array, Array, Array]]:
    """For each sample: its ids, those without repeats, and the length of each run."""
    starts, ends = _run_starts(batch, ids), np.cumsum(batch.lengths)[:-1]
    durations, run_ends = np.diff(starts, append=len(ids)).astype(np.int32), np.searchsorted(starts, ends)
    return zip(np.split(ids, ends), np.split(ids[starts], run_ends), np.split(durations, run_ends), strict=True)


def _save_texts(result: ResultWriter, labelled: Iterator[tuple[Batch, Array]]) -> None:
    texts = [bytearray() for _ in TEXTS]
    for batch, ids in labelled:
        for lines in _with_runs(batch, ids):
            for text, numbers in zip(texts, lines, strict=True):
                text += " ".join(map(str, numbers.tolist())).encode() + b"\n"
    for ending, text in zip(TEXTS, texts, strict=True):
        result.put(ending, np.frombuffer(text, np.uint8))


def _save_samples(task: KmeansTask, result: ResultWriter, labelled: Iterator[tuple[Batch, Array]]) -> None:
    """Only a sequence has runs. A vector gets one id, and a grid a grid of them."""
    plan = task.job.plan
    with output.unit(task, result, plan.output, task.unit.split) as samples:
        for batch, ids in labelled:
            if len(plan.source.shape) != 1:
                sequences.add(samples, FIELDS[0], plan.source, batch, [ids])
                continue
            for at, arrays in enumerate(_with_runs(batch, ids)):
                fields = dict(zip(FIELDS, arrays, strict=True))
                samples.add(batch.names[at], fields, batch.labels[at] if batch.labels else None)


def merge(job: KmeansJob) -> None:
    plan, outputs, centroids = job.plan, Outputs(job), _centroids(job)
    tallies = {split: Tally(split) for split in plan.output.splits}
    use = {split: np.zeros(plan.clusters, np.int64) for split in tallies}
    units: dict[str, list[int]] = {split: [] for split in tallies}
    device_names = set()
    for index, (own, counts) in enumerate(job.results(PASS, lambda result: (result.load(_TALLY), result.get("use")))):
        total = tallies[own.split]
        total.samples, total.rows = total.samples + own.samples, total.rows + own.rows
        total.runs, total.squares = total.runs + own.runs, total.squares + own.squares
        use[own.split] += counts
        units[own.split].append(index)
        device_names.add(own.device_name)
    details = {}
    if plan.output.layout == "fairseq":
        _stage_texts(job, outputs, units)
    else:
        details = output.stage(job, PASS, outputs, plan.output).details
    outputs.write(codebook.CENTROIDS, sequences.npy_bytes(centroids))

    judged = plan.fitted_splits or list(tallies)
    rows, counts = sum(tallies[split].rows for split in judged), np.sum([use[split] for split in judged], axis=0)
    shares = counts[counts > 0] / max(1, rows)
    metrics: dict[str, float] = {
        "clusters": plan.clusters,
        "unused_clusters": plan.clusters - len(shares),
        "perplexity": float(np.exp(-(shares * np.log(shares)).sum())),
        "distortion": sum(tallies[split].squares for split in judged) / max(1, rows),
        "samples": sum(tally.samples for tally in tallies.values()),
        "rows": sum(tally.rows for tally in tallies.values()),
    }
    origin = f"from {plan.codebook.uri}" if plan.codebook else _fitted_on(job, metrics)
    where = " and ".join(sorted(device_names)) or job.settings.device
    summary = (
        f"{counted(plan.clusters, 'cluster')} {origin}. Labelled {counted(int(metrics['rows']), 'row')}"
        f"{_in(list(tallies))} on {where}. The mean squared distance{_in(judged)} is {metrics['distortion']:.5g}."
    )
    warnings = [*job.notes, *_warnings(job, metrics)]
    if not job.settings.no_report:
        from tensormill.steps.kmeans import report

        outputs.write("report.html", report.page(job, summary, metrics, warnings, tallies, use).render())
    by_split = {split: {"rows": tally.rows, "distortion": tally.distortion} for split, tally in tallies.items()}
    outputs.publish(
        " ".join([summary, *plan.remarks]),
        metrics,
        warnings,
        **details,
        by_split=by_split,
        device=job.settings.device,
        device_names=sorted(device_names),
    )


def _stage_texts(job: KmeansJob, outputs: Outputs, units: dict[str, list[int]]) -> None:
    for split, own in units.items():
        for ending in TEXTS:
            with outputs.writing(f"{split}.{ending}") as path, path.open("wb") as file:
                file.writelines(text.data for text in job.results(PASS, methodcaller("get", ending), own))
    outputs.write(DICTIONARY, "".join(f"{number} 1\n" for number in range(job.plan.clusters)).encode())
    sequences.stage_sidecars(outputs, job.plan.sidecars)


def _fitted_on(job: KmeansJob, metrics: dict[str, float]) -> str:
    fitted = job.result(fitting.FIT, 0, lambda result: result.load(fitting.FITTED))
    metrics["sample_rows"] = fitted.rows
    share = "all" if fitted.rows == fitted.out_of else f"a sample of {fitted.rows:,} of the"
    return f"fitted on {share} {counted(fitted.out_of, 'row')}{_in(job.plan.fitted_splits)}"


def _in(splits: Sequence[str]) -> str:
    return f" in {listed(list(splits))}" if any(splits) else ""


def _warnings(job: KmeansJob, metrics: dict[str, float]) -> Iterator[str]:
    if (unused := int(metrics["unused_clusters"])) and not job.plan.codebook:
        yield f"No row is nearest to {counted(unused, 'centroid')}. Are there fewer different rows than clusters?"
    elif 2 * unused > job.plan.clusters and metrics["rows"] > 100 * job.plan.clusters:
        yield f"No row is nearest to {counted(unused, 'centroid')}. Is the codebook for this model and layer?"
