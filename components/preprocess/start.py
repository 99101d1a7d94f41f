"""The first task of `preprocess`: it checks the parameters, opens the output folder, and says which chains run."""

import hashlib
import json
from typing import Any

from tensormill.components.options import settings_from
from tensormill.components.preprocess import baselines
from tensormill.components.preprocess.settings import PreprocessSettings, Started
from tensormill.components.runtime import artifacts, task, volumes
from tensormill.components.runtime.task import Parameters, Product
from tensormill.engine import marks, run_id
from tensormill.engine.place import Place
from tensormill.runs.branches import FOLDERS, PREPROCESS, OpenRun
from tensormill.runs.tree import Tree
from tensormill.steps.mixing.settings import MixSettings
from tensormill.steps.statistics.settings import NO_AXIS, StatsSettings


def start(parameters: Parameters) -> tuple[Any, ...]:
    """Return the values of `Started`."""
    parameters = with_output(parameters, "output_dataset", "check-parameters")

    def work() -> Product:
        artifacts.require_output(parameters["output_uri"])
        settings = settings_from(PreprocessSettings, parameters)
        volumes.check_shared(settings)
        _check_later_steps(settings)
        baselines.prepare(settings)
        marks.forget_failures(settings.out)
        open_folder(settings, Tree(settings.out))
        return artifacts.naming([settings.out], **_started(settings, parameters["use_gpu"])._asdict())

    product = task.run("check parameters", parameters["output_uri"], work)
    artifacts.fill(parameters, product)
    return tuple(map(task.passed_on, product.values.values()))


def with_output(parameters: Parameters, artifact_name: str, task_name: str) -> Parameters:
    """An exit handler takes no task's output. So the first task and the last each find the default folder themselves.

    It lies beside the tasks' own folders. Its name tells apart two calls of `preprocess` in one run.
    """
    parameters = task.unquoted(parameters)
    if parameters["output_uri"].strip() or not artifacts.has_lasting_root():
        return parameters
    given = [str(parameters[name]) for name in PreprocessSettings.model_fields if name != "out"]
    name = hashlib.sha256(json.dumps(given).encode()).hexdigest()[:8]
    run_folder = parameters[artifact_name].uri.rpartition(f"/{task_name}")[0]
    return parameters | {"output_uri": f"{run_folder}/tensormill-preprocess-{name}"}


def open_folder(settings: PreprocessSettings, tree: Tree) -> None:
    """From now on, no earlier run's output passes for this one's. The record comes last, as proof of all the rest."""
    withdraw(settings.out)
    for branch in settings.branches:
        for folder in (f"{settings.out}/{branch}/{name}" for name in FOLDERS[branch]):
            if tree.private(folder):
                marks.forget_failures(folder)
            if tree.written_within(folder):
                marks.expect(folder)
    OpenRun(run_id.current(), settings.plain()).save(settings.out)


def withdraw(out: str) -> None:
    place = Place(out)
    if place.is_finished(PREPROCESS):
        place.withdraw()


def _check_later_steps(settings: PreprocessSettings) -> None:
    """Refuse now what the statistics or the mixing would refuse only after hours."""
    if settings.robot_uri:
        view = {name: getattr(settings, name) for name in ("key", "horizon", "relative_to", "relative_dims")}
        exports = {"export": settings.robot_export, "name": settings.robot_name}
        StatsSettings.checked(inputs=settings.robot_uri, out=settings.out, **view, **exports)
    if not settings.latents_uri:
        return
    shared = {"inputs": settings.latents_uri, "out": settings.out}
    options = settings.of_latents("flatten", "gaussian", "export", "name")
    StatsSettings.checked(**shared, key=settings.key, axis=settings.latents_axis, **options)
    if settings.latents_pack != "never":
        MixSettings.checked(**shared, weights=settings.weights)


def _started(settings: PreprocessSettings, use_gpu: bool) -> Started:
    latents_baseline = baselines.of_branch(settings, "latents")
    speech_baseline = baselines.of_branch(settings, "speech")
    robot_baseline = baselines.of_branch(settings, "robot")
    return Started(
        folder=settings.out,
        latents=bool(settings.latents_uri) and not latents_baseline,
        latents_with_baseline=bool(latents_baseline),
        speech_on_gpu=bool(settings.speech_uri) and use_gpu,
        speech_on_cpu=bool(settings.speech_uri) and not use_gpu,
        speech_with_baseline=bool(speech_baseline),
        has_index=bool(settings.index_uri),
        latents_baseline=latents_baseline or "",
        speech_baseline=speech_baseline or "",
        axis=NO_AXIS if settings.latents_axis is None else settings.latents_axis,
        robot=bool(settings.robot_uri) and not robot_baseline,
        robot_with_baseline=bool(robot_baseline),
        robot_baseline=robot_baseline or "",
    )
