"""What the components' bodies call. It runs inside a task, and so does not import kfp.

Compiled YAML holds those bodies, and outlives the image that it was compiled with. So the functions here keep their
names and arguments.
"""

import dataclasses
import json
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tensormill import storage
from tensormill.components import artifacts, capacity, fan_out, task, volumes
from tensormill.components.options import as_input_uri, inputs_of, settings_from
from tensormill.engine import runners
from tensormill.engine.job import AnyJob
from tensormill.engine.loops import loops_after
from tensormill.engine.settings import Settings
from tensormill.engine.step import AnyStep, manifests, summing_up
from tensormill.errors import UsageError
from tensormill.formats import documents
from tensormill.formats.manifest import Manifest
from tensormill.steps import step_named

Parameters = Mapping[str, Any]
ONE_PART = fan_out.parts(1)


@dataclasses.dataclass(frozen=True)
class Planned:
    """What a `plan` artifact holds."""

    step: AnyStep
    out: str
    jobs: list[AnyJob]

    @classmethod
    def load(cls, artifact: Any) -> "Planned":
        saved = json.loads(Path(artifact.path).read_bytes())
        step = step_named(saved["step"])
        return cls(step, saved["out"], [step.job(reference) for reference in saved["jobs"]])

    def save(self, artifact: Any) -> None:
        saved = {"step": self.step.name, "out": self.out, "jobs": [job.reference() for job in self.jobs]}
        artifacts.write(artifact, documents.dump("plan-reference", saved))
        artifact.metadata.update(step=self.step.name)

    def parts(self, workers: int) -> list[str]:
        """One part for each worker that has something to do."""
        return fan_out.parts(min(workers, fan_out.units_left(self.step, self.jobs)))

    def finish(self) -> list[Manifest]:
        """Do all that is left, in this pod. It asks for a GPU only if there are units for one."""
        step, open_jobs = self.step, [job for job in self.jobs if not job.is_done()]
        most_workers = step.most_workers(open_jobs[0].settings) if fan_out.units_left(step, open_jobs) else None
        with runners.LocalRunner(_cores(), most_workers, one_machine=True) as pool:
            return pool.finish(step, self.jobs).manifests


class Route(NamedTuple):
    """What the first task of a step's pipeline decides."""

    spread: bool
    parts: list[str]
    needs_gpu: bool
    uri: str


def plain(parameters: Parameters) -> dict[str, Any]:
    return {name: task.unquote(value) for name, value in parameters.items()}


def plan_route(step_name: str, parameters: Parameters) -> Route:
    """Fill the `plan` artifact, and choose between one pod and many."""
    parameters = _with_output(plain(parameters), "plan")
    with task.running(f"{step_name}: plan", parameters["output_uri"]):
        step = step_named(step_name)
        settings = _settings(step, parameters)
        planned = plan_runs(step, settings.out, [settings])
        planned.save(parameters["plan"])
        left = fan_out.units_left(step, planned.jobs)
        count = 0
        if left:
            count = min(left, fan_out.workers_for(inputs_of(settings), parameters["fan_out"], parameters["workers"]))
        capacity.check_here(step.name, count, fan_out.pods_per_worker(step))
    needs_gpu = left > 0 and parameters.get("use_gpu", False)
    return Route(count > 0, fan_out.parts(count), needs_gpu, task.passed_on(settings.out))


def plan(step_name: str, parameters: Parameters) -> list[str]:
    """As `plan_route`, for the pipelines of release 0.1.0. They always loop over the parts that this returns."""
    return plan_route(step_name, {**parameters, "fan_out": "always"}).parts or ONE_PART


def plan_runs(step: AnyStep, out: str, runs: Sequence[Settings]) -> Planned:
    """Plan a step within a task that has started."""
    for settings in runs:
        volumes.check_shared(settings)
    task.forget_failures(out)
    jobs = [job for settings in runs for job in step.plan(settings)]
    task.arrive(out)
    return Planned(step, out, jobs)


def finish(artifact: Any, outputs: Parameters) -> None:
    """Do every pass of a planned step in one pod, and fill the result, metrics and report artifacts."""
    planned = Planned.load(artifact)
    with task.running(f"{planned.step.name}: in one pod", planned.out) as lines:
        lines += show(planned.step, planned.finish(), planned.out, outputs)


def work(pass_name: str, artifact: Any, part: str, most_workers: int | None = None) -> None:
    planned = Planned.load(artifact)
    number, count = map(int, part.split("/"))
    with (
        task.running(f"{planned.step.name}: {pass_name} {part}", planned.out),
        runners.LocalRunner(_cores(), most_workers) as pool,
    ):
        pool.work(planned.step, pass_name, planned.step.units(pass_name, planned.jobs)[number - 1 :: count])


def merge(pass_name: str, artifact: Any, outputs: Parameters | None = None, *, work_first: bool = False) -> str:
    """Merge one pass. With `outputs` it is the last, and fills the result, metrics and report artifacts."""
    planned = Planned.load(artifact)
    name = f"{planned.step.name}: {pass_name}" if work_first else f"{planned.step.name}: {pass_name} merge"
    with task.running(name, planned.out) as lines:
        if work_first:
            with runners.LocalRunner(_cores()) as pool:
                pool.work(planned.step, pass_name, planned.step.units(pass_name, planned.jobs))
        planned.step.merge(pass_name, planned.jobs)
        if outputs is not None:
            lines += show(planned.step, manifests(planned.jobs), planned.out, outputs)
    return task.passed_on(planned.out)


def route(pass_name: str, artifact: Any, parts: Sequence[str]) -> tuple[list[str], ...]:
    """Prepare a pass's fold, and return the parts of every later loop. A small fold is done here, and has none."""
    planned = Planned.load(artifact)
    step, most = planned.step, max(1, len(parts))

    def fold_if_small(name: str, shares: Sequence[tuple[AnyJob, int]]) -> None:
        if not fan_out.workers_to_fold(len(step.unfinished(name, shares)), most):
            runners.LocalRunner(1).work(step, name, shares)

    with task.running(f"{step.name}: {pass_name} merge", planned.out):
        step.merge(pass_name, planned.jobs, fold_if_small)
        counts = []
        for loop in loops_after(step, pass_name):
            left = len(step.unfinished(loop.name, step.units(loop.name, planned.jobs)))
            counts.append(fan_out.workers_to_fold(left, most) if loop.is_fold else min(left, most))
    return tuple(map(fan_out.parts, counts))


def gate(artifact: Any) -> str:
    planned = Planned.load(artifact)
    with task.running(f"{planned.step.name}: gate", planned.out):
        planned.step.judge(manifests(planned.jobs))
    return task.passed_on(planned.out)


def whole(step_name: str, parameters: Parameters) -> str:
    """A whole step in one pod."""
    parameters = _with_output(plain(parameters), "result")
    with task.running(step_name, parameters["output_uri"]) as lines:
        out = run_here(step_named(step_name), parameters, lines)
    if "output_dataset" in parameters:
        artifacts.write_reference(parameters["output_dataset"], out)
    return task.passed_on(out)


def reference(uri: str, dataset: Any) -> None:
    """The data is not looked at, since it may be meant for tasks that have other permissions."""
    try:
        if not uri.strip():
            raise UsageError("uri: give a URI or a path.")
        artifacts.write_reference(dataset, storage.normalize(task.unquote(uri).strip()))
    except UsageError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)


def _with_output(parameters: Parameters, artifact_name: str) -> Parameters:
    return {**parameters, "output_uri": artifacts.output_uri(parameters["output_uri"], parameters[artifact_name])}


def _settings(step: AnyStep, parameters: Parameters) -> Settings:
    artifacts.require_output(parameters["output_uri"])
    if "input_dataset" in parameters:
        uri = artifacts.dataset_uri(parameters["input_uri"], parameters["input_dataset"])
        if uri is not None:
            parameters = {**parameters, "input_uri": as_input_uri(step.settings, uri)}
    settings: Settings = settings_from(step.settings, parameters)
    return settings


def run_here(step: AnyStep, parameters: Parameters, lines: list[str]) -> str:
    """Run a step within a task that has started, add its summary to `lines`, and return its output's URI."""
    settings = _settings(step, parameters)
    volumes.check_shared(settings)
    task.forget_failures(settings.out)
    found = runners.run(step, settings, min(parameters.get("workers", 1), _cores())).manifests
    task.arrive(settings.out)
    lines += show(step, found, settings.out, parameters)
    step.judge(found)
    return settings.out


def show(step: AnyStep, found: Sequence[Manifest], out: str, outputs: Parameters) -> list[str]:
    """Fill the artifacts that the Kubeflow UI shows, and return the summary's lines."""
    found = summing_up(found, out)
    artifacts.write(outputs["result"], _result(step, found))
    outputs["result"].metadata.update(output_uri=task.passed_on(out), fingerprint=found[0].fingerprint)
    for name, value in metrics_of(found).items():
        outputs["metrics"].log_metric(name, value)
    artifacts.write(outputs["report"], _report(found, out))
    return summary_lines(found, out)


def metrics_of(found: Sequence[Manifest]) -> dict[str, float]:
    return {name: sum(manifest["metrics"][name] for manifest in found) for name in found[0]["metrics"]}


def summary_lines(found: Sequence[Manifest], out: str) -> list[str]:
    lines = [f"{_summary(found)} Outputs in {out}"]
    for manifest in found:
        if manifest.document.get("ok", True):  # Otherwise the gate's error says it all.
            lines += [f"warning: {warning}" for warning in manifest["warnings"]]
    return lines


def _summary(found: Sequence[Manifest]) -> str:
    return " ".join(manifest["summary"] for manifest in found)


def _result(step: AnyStep, found: Sequence[Manifest]) -> bytes:
    if step.result_file:
        return _read(found[0], step.result_file)
    if len(found) == 1:
        return documents.encode(found[0].document)
    return documents.dump("results", {"results": [manifest.document for manifest in found]})


def reports_of(found: Sequence[Manifest]) -> list[bytes]:
    return [_read(manifest, name) for manifest in found for name in manifest.outputs if name.endswith(".html")]


def _report(found: Sequence[Manifest], out: str) -> bytes:
    from tensormill.reports.page import Page, combine

    pages = reports_of(found)
    return combine(pages) if pages else Page(found[0].step.capitalize(), out, _summary(found), "warning").render()


def _cores() -> int:
    return int(os.environ.get("TENSORMILL_WORKERS") or runners.allowed_cores())


def _read(manifest: Manifest, name: str) -> bytes:
    return storage.at(manifest.folder).fetch(manifest.entry(name))
