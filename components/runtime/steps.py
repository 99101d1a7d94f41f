"""What the bodies of the steps' components call. A task leads its step: it plans, works, merges and publishes."""

import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from tensormill import storage
from tensormill.components.options import input_option, join_uris, settings_from
from tensormill.components.runtime import artifacts, task, volumes
from tensormill.components.runtime.task import Parameters, Product
from tensormill.dataset import references
from tensormill.engine import marks, progress, runners
from tensormill.engine.job import AnyJob
from tensormill.engine.settings import Settings
from tensormill.engine.step import AnyStep, summing_up
from tensormill.errors import UsageError
from tensormill.formats import documents
from tensormill.formats.manifest import Manifest
from tensormill.steps import step_named

TRAIN = "train"


def run(step_name: str, parameters: Parameters) -> str:
    """Do a whole step, and return its output's URI."""
    step, parameters = step_named(step_name), with_output(parameters)

    def work() -> Product:
        settings = _settings(step, parameters)
        with progress.collecting() as resumed:
            manifests = finish(step, plan(step, settings.out, [settings]), parameters)
        if parameters.get("gate"):
            step.judge(manifests)
        product = artifacts.showing(step, summing_up(manifests, settings.out), settings.out)
        product.lines[:0] = resumed
        return product

    return lead(parameters["output_subfolder"] or step.name, parameters, work)


def count_values(parameters: Parameters) -> None:
    """Do all of the statistics but their last merge, and name the unfinished job in the `counts` artifact."""
    step, parameters = step_named("statistics"), with_output(parameters)
    name = parameters["output_subfolder"] or step.name

    def work() -> Product:
        settings = _settings(step, parameters)
        jobs = plan(step, settings.out, [settings])
        with progress.collecting() as resumed:
            finish(step, jobs, parameters, leave_last_merge=True)
        counts = {key: parameters[key] for key in ("output_uri", "workers", "fan_out")}
        counts |= {"name": name, "jobs": [job.reference() for job in jobs]}
        return Product(resumed, {"counts": documents.dump("plan-reference", counts)})

    lead(f"{name}: count", parameters, work)


def merge_histograms(parameters: Parameters) -> str:
    """Finish what `count_values` left, with its `workers` and `fan_out`, and return the output's URI."""
    step, counts = step_named("statistics"), json.loads(Path(parameters["counts"].path).read_bytes())

    def work() -> Product:
        manifests = finish(step, [step.job(reference) for reference in counts["jobs"]], counts)
        return artifacts.showing(step, manifests, manifests[0].folder)

    return lead(f"{counts['name']}: merge", {**parameters, "output_uri": counts["output_uri"]}, work)


def gate(parameters: Parameters) -> tuple[str, ...]:
    """Fail if a check failed. Otherwise pass on the data that it checked.

    Returns the check's URI, the splits that it checked, those of them to learn from, and the list of the samples that
    later steps must leave out. The last is empty unless the check may pass with bad samples.
    """
    folder = references.resolve(parameters["verdict"])

    def work() -> Product:
        manifest = Manifest.load(folder)
        if manifest is None:
            raise UsageError(f"{folder}: there is no finished check here. Give the output_dataset of one.")
        step = step_named(manifest.step)
        step.judge([manifest])
        option = input_option(step.settings)
        checked = manifest["settings"][option.name]
        splits = ",".join(manifest.document.get("splits", ()))
        training_splits = TRAIN if TRAIN in splits.split(",") else splits
        uris = checked if option.is_list else [checked]
        leaves_out = any(manifest["settings"].get(name) for name in ("max_bad_share", "exclude_from"))
        exclude_from = f"{folder}/validation.json" if leaves_out else ""
        return artifacts.naming(
            uris, Output=folder, splits=splits, training_splits=training_splits, exclude_from=exclude_from
        )

    product = task.run("gate", folder, work)
    artifacts.fill(parameters, product)
    return tuple(map(task.passed_on, product.values.values()))


def reference(parameters: Parameters) -> None:
    """Name data without looking at it, since it may be meant for tasks that have other permissions."""
    uri = task.unquoted(parameters)["uri"].strip()
    try:
        if not uri:
            raise UsageError("uri: give a URI or a path.")
        artifacts.fill(parameters, artifacts.naming([storage.normalize(uri)]))
    except UsageError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)


def choose_folder(parameters: Parameters) -> str:
    """Settle the output folder of a step that two conditions share."""
    parameters = with_output(parameters)

    def work() -> Product:
        artifacts.require_output(parameters["output_uri"])
        return artifacts.naming([storage.normalize(parameters["output_uri"])])

    return lead("choose the folder", parameters, work)


def with_output(parameters: Parameters) -> dict[str, Any]:
    """Return the parameters as plain values, with `output_uri` as the very folder that the task writes to."""
    plain = task.unquoted(parameters)
    root = artifacts.output_uri(plain["output_uri"], plain.get("output_dataset") or plain["counts"])
    subfolder = plain.setdefault("output_subfolder", "")
    return plain | {"output_uri": f"{root.rstrip('/')}/{subfolder}" if root and subfolder else root}


def lead(name: str, parameters: Parameters, work: Callable[[], Product]) -> str:
    """Run the task, fill its artifacts, and return its output's URI."""
    artifacts.fill(parameters, task.run(name, parameters["output_uri"], work))
    return str(task.passed_on(storage.normalize(parameters["output_uri"])))


def plan(step: AnyStep, out: str, runs: Sequence[Settings]) -> list[AnyJob]:
    """Plan one or several runs of a step, whose outputs lie within `out`."""
    for settings in runs:
        volumes.check_shared(settings)
    marks.forget_failures(out)
    jobs = [job for settings in runs for job in step.plan(settings)]
    marks.arrive(out)
    return jobs


def finish(step: AnyStep, jobs: Sequence[AnyJob], parameters: Parameters, **options: bool) -> list[Manifest]:
    """Do what is left of a plan, with as many pods as `workers` and `fan_out` allow. Finished work needs no GPU."""
    open_job = next((job for job in jobs if not job.is_done()), None)
    most_processes = step.most_workers(open_job.settings) if open_job else None
    workers, fan_out = parameters.get("workers", 1), parameters.get("fan_out", "never")
    with runners.in_task(workers, fan_out, most_processes) as runner:
        return runner.finish(step, jobs, **options).manifests


def _settings(step: AnyStep, parameters: Parameters) -> Settings:
    artifacts.require_output(parameters["output_uri"])
    dataset = parameters["input_dataset"]
    if bool(parameters["input_uri"].strip()) == (dataset is not None):
        raise UsageError("Give exactly one of input_uri and input_dataset.")
    if dataset is not None:
        takes_several = input_option(step.settings).is_list
        uri = join_uris(references.resolve_all(dataset)) if takes_several else references.resolve(dataset)
        parameters = {**parameters, "input_uri": uri}
    settings: Settings = settings_from(step.settings, parameters)
    return settings
