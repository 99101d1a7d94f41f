"""What the tasks of `preprocess` call. Compiled YAML calls these, so keep their names and arguments."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from tensormill.components import artifacts, fan_out, runtime, task, volumes
from tensormill.components.options import inputs_of, settings_from
from tensormill.components.preprocess import baselines, routing, summary
from tensormill.components.preprocess.branch_steps import BranchStep, check_options, steps_of
from tensormill.components.preprocess.settings import PreprocessSettings
from tensormill.components.runtime import Parameters
from tensormill.engine.step import summing_up
from tensormill.formats.manifest import Manifest
from tensormill.runs.branches import CHOICES


@dataclass(frozen=True)
class _Run:
    """The pipeline's parameters. They travel as one text, which keeps every task's share of the spec small."""

    settings: PreprocessSettings
    use_gpu: bool
    workers: int
    fan_out: str

    @classmethod
    def of(cls, parameters: Parameters) -> Self:
        settings = settings_from(PreprocessSettings, parameters)
        return cls(settings, parameters["use_gpu"], parameters["workers"], parameters["fan_out"])

    @classmethod
    def decode(cls, text: str) -> Self:
        return cls.of(json.loads(task.unquote(text)))

    def step(self, folder: str) -> BranchStep:
        """By its folder below the run's, such as speech/pooled."""
        branch, name = folder.split("/")
        return BranchStep(self.settings, self.use_gpu, branch, name)


def start(parameters: Parameters, dataset: Any) -> tuple[Any, ...]:
    """Returns the run, as the other tasks take it, and then its `Routes`."""
    parameters = _with_output(runtime.plain(parameters), dataset, "check-parameters")
    with task.running("preprocess: check parameters", parameters["output_uri"]):
        artifacts.require_output(parameters["output_uri"])
        run = _Run.of(parameters)
        volumes.check_shared(run.settings)
        check_options(run.settings)
        baselines.prepare(run.settings)
        summary.begin(run.settings)
        routes = routing.choose(run.settings, run.use_gpu, run.fan_out, run.workers)
    artifacts.write_reference(dataset, run.settings.out)
    return task.passed_on(json.dumps(parameters)), *routes


def summarize(parameters: Parameters) -> None:
    summary.summarize(_with_output(runtime.plain(parameters), parameters["result"], "summarize"))


def _with_output(parameters: Parameters, artifact: Any, task_name: str) -> Parameters:
    """An exit handler takes no task's output. So the first task and the last each find the default folder themselves.

    It lies beside the tasks' own folders. Its name tells apart two calls of `preprocess` in one run.
    """
    if parameters["output_uri"].strip() or not artifacts.has_lasting_root():
        return parameters
    given = [str(parameters[name]) for name in PreprocessSettings.model_fields if name != "out" and name in parameters]
    name = hashlib.sha256(json.dumps(given).encode()).hexdigest()[:8]
    run_folder = artifact.uri.rpartition(f"/{task_name}")[0]
    return {**parameters, "output_uri": f"{run_folder}/tensormill-preprocess-{name}"}


def in_one_pod(run: str, branch: str, metrics: Any, report: Any, *, only: str | None = None) -> None:
    """Run a branch's steps one after the other, or `only` the one that fills this folder."""
    from tensormill.reports.page import combine

    decoded = _Run.decode(run)
    steps = [each for each in steps_of(decoded.settings, decoded.use_gpu, branch) if only in (None, each.name)]
    name = f"{branch}: {only or 'in one pod'}"
    with task.running(name, f"{decoded.settings.out}/{branch}") as lines:
        pages: list[bytes] = []
        for each in steps:
            with task.step(each.step.name, each.folder):
                found = summing_up(_run_here(each), each.folder)
                pages += runtime.reports_of(found)
            if found and each.name != CHOICES:
                lines += runtime.summary_lines(found, each.folder)
                for metric, value in runtime.metrics_of(found).items():
                    metrics.log_metric(f"{each.name}_{metric}", value)
        artifacts.write(report, combine(pages))


def _run_here(each: BranchStep) -> Sequence[Manifest]:
    runs = each.runs()
    if not runs:
        return []
    found = runtime.plan_runs(each.step, each.folder, runs).finish()
    each.step.judge(found)
    return found


def plan(run: str, folder: str, artifact: Any) -> list[str]:
    """Fill the `plan` artifact of one step of a spread branch, and return a part for each worker."""
    return plan_if_needed(run, folder, artifact)[1]


def plan_if_needed(run: str, folder: str, artifact: Any) -> tuple[bool, list[str]]:
    """As `plan`, but it first says whether the step runs at all."""
    decoded = _Run.decode(run)
    each = decoded.step(folder)
    with task.running(f"{each.step.name}: plan", each.folder):
        if folder == "latents/statistics":  # A task of its own would cost every run two more pods.
            choices = decoded.step(f"latents/{CHOICES}")
            with task.step(choices.step.name, choices.folder):
                _run_here(choices)
        runs = each.runs()
        planned = runtime.plan_runs(each.step, each.folder, runs) if runs else runtime.Planned(each.step, "", [])
        planned.save(artifact)
        inputs = [uri for settings in runs for uri in inputs_of(settings)]
        most = 1 if each.step.size.gpu else decoded.workers
        parts = planned.parts(max(1, fan_out.workers_for(inputs, decoded.fan_out, most)))
    return bool(runs), parts


def compare(run: str, branch: str, artifact: Any, metrics: Any, report: Any) -> None:
    """The whole drift step but its gate, which takes the `plan` artifact."""
    each = _Run.decode(run).step(f"{branch}/drift")
    with task.running(each.step.name, each.folder) as lines:
        planned = runtime.plan_runs(each.step, each.folder, each.runs())
        planned.save(artifact)
        found = planned.finish()
        for metric, value in runtime.metrics_of(found).items():
            metrics.log_metric(metric, value)
        artifacts.write(report, runtime.reports_of(found)[0])
        lines += runtime.summary_lines(found, each.folder)


def mix(run: str, outputs: Parameters) -> None:
    each = _Run.decode(run).step("latents/mixture")
    with task.running(each.step.name, each.folder) as lines:
        lines += runtime.show(each.step, _run_here(each), each.folder, outputs)
