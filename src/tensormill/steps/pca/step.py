"""Adds up each unit's moments, solves for the components, projects each unit, and publishes."""

from functools import partial

import numpy as np

from tensormill.engine import compute
from tensormill.engine.publish import Outputs
from tensormill.engine.records import Record
from tensormill.engine.results import Result
from tensormill.errors import counted
from tensormill.formats.container import listed
from tensormill.steps.pca import components, plan
from tensormill.steps.pca.components import Moments, Projection, Projector
from tensormill.steps.pca.plan import PcaJob, PcaTask
from tensormill.writers import output, sequences

SUM, PROJECT = "sum", "project"
_SOLUTION = "solution"
_SCATTER_BYTES = 128 << 20
"""Of all threads together."""
_DEVICE_NAME = Record("device", str)


def add_up(task: PcaTask) -> None:
    source = task.job.plan.source.once(task.job.plan.fitted_splits)
    with compute.on(task.job.settings.device, min(task.threads, 1 + _SCATTER_BYTES // (16 * source.width**2))) as own:
        batches = own.over(partial(Moments.of, own), source.batches(task.unit))
        total = Moments.total((moments for _, blocks in batches for moments in blocks), source.width)
    with task.saving() as result:
        result.put("scatter", total.scatter)
        result.put("mean", total.mean)
        result.put("count", np.array(total.count))


def solve(job: PcaJob) -> None:
    if job.plan.given or job.finished(_SOLUTION):
        return
    source = job.plan.source
    total = Moments.total(job.results(SUM, _moments, job.plan.fitted_units), source.width)
    with compute.Compute():
        projection, eigenvalues = components.solve(
            total, job.plan.dims, source.dtype, whiten=job.settings.whiten, where=job.settings.input
        )
    with job.saving(_SOLUTION, 0) as result:
        for name, array in {**projection._asdict(), "eigenvalues": eigenvalues, "count": np.array(total.count)}.items():
            result.put(name, array)


def _moments(result: Result) -> Moments:
    return Moments(int(result.get("count")), result.get("mean"), result.get("scatter"))


def _projection(job: PcaJob) -> Projection:
    if job.plan.given:
        return plan.read(job.plan.given, job.plan.source.width)
    return job.result(_SOLUTION, 0, lambda result: Projection(*map(result.get, Projection._fields)))


def project(task: PcaTask) -> None:
    job, source = task.job, task.job.plan.source
    with compute.on(job.settings.device, task.threads) as own, task.saving() as result:
        projector = Projector(own, _projection(job))
        offset = job.plan.offsets[task.index] if job.plan.offsets else None
        with output.unit(task, result, job.plan.output, task.unit.split, offset) as samples:
            for batch, blocks in own.over(projector, source.batches(task.unit)):
                sequences.add(samples, source.field, source, batch, blocks)
        result.save(_DEVICE_NAME, own.device_name)


def merge(job: PcaJob) -> None:
    outputs, dims, width = Outputs(job), job.plan.dims, job.plan.source.width
    written = output.stage(job, PROJECT, outputs, job.plan.output)
    sequences.stage_sidecars(outputs, job.plan.sidecars)
    for ending, array in zip((plan.MATRIX, plan.OFFSET), _projection(job), strict=True):
        outputs.write(f"{dims}{ending}", sequences.npy_bytes(array))
    metrics: dict[str, float] = {"width": width, "dims": dims, "samples": sum(written.samples.values())}
    eigenvalues = np.zeros(0)
    if job.plan.given:
        origin = f"The projection is {job.plan.given[0].uri}."
    else:
        eigenvalues, rows = job.result(_SOLUTION, 0, lambda own: (own.get("eigenvalues"), int(own.get("count"))))
        outputs.write(plan.EIGENVALUES, sequences.npy_bytes(eigenvalues))
        explained = float(eigenvalues[:dims].sum() / eigenvalues.sum()) if eigenvalues.any() else 1.0
        metrics |= {"fitted_rows": rows, "explained_variance": explained}
        splits = f" in {listed(job.plan.fitted_splits)}" if any(job.plan.fitted_splits) else ""
        origin = f"That keeps {explained:.1%} of the variance of all {rows:,} rows{splits}."
    device_names = sorted(set(job.results(PROJECT, lambda result: result.load(_DEVICE_NAME))))
    summary = (
        f"Projected {counted(int(metrics['samples']), 'sample')} from {width:,} to {counted(dims, 'dimension')}"
        f"{', whitened,' if job.settings.whiten else ''} on {' and '.join(device_names)}. {origin}"
    )
    if not job.settings.no_report:
        from tensormill.steps.pca import report

        outputs.write("report.html", report.page(job, summary, metrics, eigenvalues, written.samples).render())
    outputs.publish(
        " ".join([summary, *job.plan.remarks]),
        metrics,
        job.notes,
        **written.details,
        device=job.settings.device,
        device_names=device_names,
    )
