"""What the components' bodies call. It runs inside a task, and so does not import kfp.

Compiled YAML holds those bodies, and outlives the image that it was compiled with. So the functions here keep their
names and arguments.
"""

import dataclasses
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tensormill import storage
from tensormill.components import task, volumes
from tensormill.components.options import settings_from
from tensormill.engine import workers
from tensormill.engine.job import AnyJob
from tensormill.engine.settings import Settings
from tensormill.engine.step import AnyStep, manifests, summing_up
from tensormill.files import documents
from tensormill.files.manifest import Manifest
from tensormill.steps import step_named

Parameters = Mapping[str, Any]


@dataclasses.dataclass(frozen=True)
class _Planned:
    step: AnyStep
    out: str
    jobs: list[AnyJob]

    @classmethod
    def load(cls, artifact: Any) -> "_Planned":
        saved = json.loads(Path(artifact.path).read_bytes())
        step = step_named(saved["step"])
        return cls(step, saved["out"], [step.job(reference) for reference in saved["jobs"]])


def plain(parameters: Parameters) -> dict[str, Any]:
    return {name: task.unquote(value) for name, value in parameters.items()}


def plan(step_name: str, parameters: Parameters) -> list[str]:
    """Fill the `plan` artifact, and return one part for each pod."""
    parameters = plain(parameters)
    with task.running(f"{step_name}: plan", parameters["output_uri"]):
        step = step_named(step_name)
        settings = settings_from(step.settings, parameters)
        return plan_all(step, settings.out, [settings], parameters["plan"], parameters["workers"])


def plan_all(step: AnyStep, out: str, runs: Sequence[Settings], artifact: Any, pods: int) -> list[str]:
    for settings in runs:
        volumes.check_shared(settings)
    task.forget_failures(out)
    jobs = [job for settings in runs for job in step.plan(settings)]
    task.arrive(out)
    saved = {"step": step.name, "out": out, "jobs": [job.reference() for job in jobs]}
    _write(artifact, documents.dump("plan-reference", saved))
    open_jobs = [job for job in jobs if not job.is_done()]
    units = max(len(step.units(each.name, open_jobs)) for each in step.passes)
    artifact.metadata.update(step=step.name, units=units, fingerprint=jobs[0].fingerprint)
    count = max(1, min(pods, units))  # A loop over nothing fails.
    return [f"{part}/{count}" for part in range(1, count + 1)]


def work(pass_name: str, artifact: Any, part: str, most_workers: int | None = None) -> None:
    planned = _Planned.load(artifact)
    number, count = map(int, part.split("/"))
    with (
        task.running(f"{planned.step.name}: {pass_name} {part}", planned.out),
        workers.Workers(_cores(), most_workers) as pool,
    ):
        pool.work(planned.step, pass_name, planned.step.units(pass_name, planned.jobs)[number - 1 :: count])


def merge(pass_name: str, artifact: Any, outputs: Parameters | None = None, *, work_first: bool = False) -> str:
    """Merge one pass. With `outputs` it is the last, and fills the result, metrics and report artifacts."""
    planned = _Planned.load(artifact)
    name = f"{planned.step.name}: {pass_name}" if work_first else f"{planned.step.name}: {pass_name} merge"
    with task.running(name, planned.out) as lines:
        if work_first:
            with workers.Workers(_cores()) as pool:
                pool.work(planned.step, pass_name, planned.step.units(pass_name, planned.jobs))
        planned.step.merge(pass_name, planned.jobs)
        if outputs is not None:
            lines += show(planned.step, manifests(planned.jobs), planned.out, outputs)
    return task.passed_on(planned.out)


def gate(artifact: Any) -> str:
    planned = _Planned.load(artifact)
    with task.running(f"{planned.step.name}: gate", planned.out):
        planned.step.judge(manifests(planned.jobs))
    return task.passed_on(planned.out)


def whole(step_name: str, parameters: Parameters) -> str:
    """A whole step in one pod."""
    parameters = plain(parameters)
    with task.running(step_name, parameters["output_uri"]) as lines:
        out = run_here(step_named(step_name), parameters, lines)
    return task.passed_on(out)


def run_here(step: AnyStep, parameters: Parameters, lines: list[str]) -> str:
    """Run a step within a task that has started, add its summary to `lines`, and return its output's URI."""
    settings: Settings = settings_from(step.settings, parameters)
    volumes.check_shared(settings)
    task.forget_failures(settings.out)
    found = workers.run(step, settings, min(parameters.get("workers", 1), _cores())).manifests
    task.arrive(settings.out)
    lines += show(step, found, settings.out, parameters)
    step.judge(found)
    return settings.out


def show(step: AnyStep, found: Sequence[Manifest], out: str, artifacts: Parameters) -> list[str]:
    """Fill the artifacts that the Kubeflow UI shows, and return the summary's lines."""
    found = summing_up(found, out)
    summary = " ".join(manifest["summary"] for manifest in found)
    _write(artifacts["result"], _result(step, found))
    artifacts["result"].metadata.update(output_uri=task.passed_on(out), fingerprint=found[0].fingerprint)
    for name in found[0]["metrics"]:
        artifacts["metrics"].log_metric(name, sum(manifest["metrics"][name] for manifest in found))
    _write(artifacts["report"], _report(found, out, summary))
    lines = [f"{summary} Outputs in {out}"]
    for manifest in found:
        if manifest.document.get("ok", True):  # Otherwise the gate's error says it all.
            lines += [f"warning: {warning}" for warning in manifest["warnings"]]
    return lines


def _result(step: AnyStep, found: Sequence[Manifest]) -> bytes:
    if step.result_file:
        return _read(found[0], step.result_file)
    if len(found) == 1:
        return documents.encode(found[0].document)
    return documents.dump("results", {"results": [manifest.document for manifest in found]})


def _report(found: Sequence[Manifest], out: str, summary: str) -> bytes:
    from tensormill.reports.page import Page, combine

    pages = [_read(manifest, name) for manifest in found for name in manifest.outputs if name.endswith(".html")]
    return combine(pages) if pages else Page(found[0].step.capitalize(), out, summary, "warning").render()


def _cores() -> int:
    return int(os.environ.get("TENSORMILL_WORKERS") or workers.allowed_cores())


def _read(manifest: Manifest, name: str) -> bytes:
    return storage.at(manifest.folder).fetch(manifest.entry(name))


def _write(artifact: Any, data: bytes) -> None:
    Path(artifact.path).parent.mkdir(parents=True, exist_ok=True)
    Path(artifact.path).write_bytes(data)
