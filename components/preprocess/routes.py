"""What the `preprocess` of release 0.1.0 calls between its steps. Users keep that YAML when they upgrade the image."""

from typing import Any

from tensormill.components import runtime, task, volumes
from tensormill.components.options import join_uris, settings_from, split_uris
from tensormill.components.preprocess import branch_steps, summary
from tensormill.components.preprocess.choices import Validated
from tensormill.components.preprocess.settings import PreprocessSettings
from tensormill.components.runtime import Parameters
from tensormill.formats.manifest import Manifest
from tensormill.runs.branches import packed_folders
from tensormill.steps import step_named

_FOLDERS = {
    "latents": ("validation", "statistics", "packed", "mixture"),
    "speech": ("validation", "pooled", "statistics"),
    "index": ("validation", "shards"),
}


def folders(parameters: Parameters) -> list[str]:
    """Check the parameters, and return each step's output folder in the order of `_FOLDERS`."""
    parameters = runtime.plain(parameters)
    with task.running("preprocess: check parameters", parameters["output_uri"]):
        settings = settings_from(PreprocessSettings, parameters)
        volumes.check_shared(settings)
        summary.begin(settings)
    uris = [f"{settings.out}/{branch}/{name}" for branch, names in _FOLDERS.items() for name in names]
    return list(map(task.passed_on, uris))


def _validated(uri: str) -> Manifest:
    return branch_steps.validated(task.unquote(uri))


def has_classes(validation_uri: str) -> bool:
    with task.running("latents: layout", task.unquote(validation_uri)):
        return Validated.of(_validated(validation_uri)).has_split_classes


def latent_statistics(validation_uri: str, weights: str) -> tuple[str, str, int]:
    """The input, key and axis of the statistics."""
    with task.running("latents: choose features", task.unquote(validation_uri)):
        validation = _validated(validation_uri)
        found = Validated.of(validation)
        inputs = found.measured_folders()
        if found.has_split_classes:
            branch_steps.check_weights(validation, weights)
    return task.passed_on(join_uris(inputs)), task.passed_on(_key(validation)), 0 if found.has_split_classes else -1


def _key(validation: Manifest) -> str:
    return validation["settings"]["key"] or Validated.of(validation).usual_key or ""


def plan_packing(validation_uri: str, packed_uri: str, workers: int, plan: Any) -> list[str]:
    out, step = task.unquote(packed_uri), step_named("packing")
    with task.running("packing: plan", out):
        validation = _validated(validation_uri)
        packs = packed_folders(validation, out)
        runs = [step.settings.checked(input=root, out=pack, key=_key(validation)) for root, pack in packs.items()]
        planned = runtime.plan_runs(step, out, runs)
        planned.save(plan)
        return planned.parts(workers) or runtime.ONE_PART


def mix(parameters: Parameters) -> str:
    parameters = runtime.plain(parameters)
    with task.running("mixing", parameters["output_uri"]) as lines:
        sources = packed_folders(_validated(parameters["validation_uri"]), parameters["packed_uri"])
        input_uri = join_uris(list(sources.values()))
        out = runtime.run_here(step_named("mixing"), {**parameters, "input_uri": input_uri}, lines)
    return task.passed_on(out)


def speech_splits(speech_uri: str, pooled_uri: str, splits: str) -> tuple[str, str]:
    """The splits to pool, and the pooled features to take statistics of."""
    speech_uri, pooled_uri, splits = map(task.unquote, (speech_uri, pooled_uri, splits))
    with task.running("speech: choose splits", pooled_uri):
        names = branch_steps.splits_to_pool(speech_uri.strip(), split_uris(splits))
    features = branch_steps.pooled_features(pooled_uri, names)
    return task.passed_on(",".join(names)), task.passed_on(join_uris(features))
