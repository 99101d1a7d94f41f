"""The decisions between the steps of `preprocess`. Compiled YAML calls these, so keep their names and arguments."""

from collections.abc import Mapping
from typing import Any

from tensormill import storage
from tensormill.components import runtime, task, volumes
from tensormill.components.options import join_uris, settings_from, split_uris
from tensormill.components.preprocess import summary
from tensormill.components.preprocess.settings import PreprocessSettings
from tensormill.datasets import classes, fairseq
from tensormill.errors import DataError, UsageError
from tensormill.files.manifest import Manifest
from tensormill.runs.branches import FOLDERS, packed_folders
from tensormill.steps import step_named
from tensormill.steps.mixing.settings import MixSettings
from tensormill.steps.packing.settings import PackSettings

TRAIN = "train"


def folders(parameters: Mapping[str, Any]) -> list[str]:
    """Check the parameters, and return each step's output folder in the order of `FOLDERS`."""
    parameters = runtime.plain(parameters)
    with task.running("preprocess: check parameters", parameters["output_uri"]):
        settings = settings_from(PreprocessSettings, parameters)
        volumes.check_shared(settings)
        uris = [f"{settings.out}/{branch}/{name}" for branch, names in FOLDERS.items() for name in names]
        summary.begin(settings)
        return list(map(task.passed_on, uris))


def _validated(uri: str) -> Manifest:
    return Manifest.require(task.unquote(uri), "validation", "validate")


def _key(validation: Manifest) -> str | None:
    """The user's key or vae_output. Without either, the steps take a file's only array, or refuse to guess."""
    key: str | None = validation["settings"]["key"] or classes.default_key(validation["schema"].get("keys"))
    return key


def has_classes(validation_uri: str) -> bool:
    with task.running("latents: layout", task.unquote(validation_uri)):
        return bool(_validated(validation_uri)["layout"] == "classes")


def latent_statistics(validation_uri: str, weights: str) -> tuple[str, str, int]:
    """The input, key and axis of the statistics: per channel and of `train` for class folders."""
    with task.running("latents: choose features", task.unquote(validation_uri)):
        found = _validated(validation_uri)
        roots, key = found["roots"], _key(found) or ""
        if found["layout"] != "classes":
            return task.passed_on(join_uris(roots)), task.passed_on(key), -1
        if TRAIN not in found["splits"]:
            raise DataError(f"{roots[0]}: there is no {TRAIN} split, only {', '.join(found['splits'])}.")
        MixSettings.checked(inputs=roots, out=found.folder, weights=weights)  # Now, not after hours of packing.
        return task.passed_on(join_uris([f"{root}/{TRAIN}" for root in roots])), task.passed_on(key), 0


def plan_packing(validation_uri: str, packed_uri: str, workers: int, plan: Any) -> list[str]:
    out = task.unquote(packed_uri)
    with task.running("packing: plan", out):
        found = _validated(validation_uri)
        runs = [
            PackSettings.checked(input=root, out=folder, split=TRAIN, key=_key(found))
            for root, folder in packed_folders(found, out).items()
        ]
        return runtime.plan_all(step_named("packing"), out, runs, plan, workers)


def mix(parameters: Mapping[str, Any]) -> str:
    parameters = runtime.plain(parameters)
    with task.running("mixing", parameters["output_uri"]) as lines:
        sources = packed_folders(_validated(parameters["validation_uri"]), parameters["packed_uri"])
        input_uri = join_uris(list(sources.values()))
        out = runtime.run_here(step_named("mixing"), parameters | {"input_uri": input_uri}, lines)
    return task.passed_on(out)


def speech_splits(speech_uri: str, pooled_uri: str, splits: str) -> tuple[str, str]:
    """The splits to pool, and the pooled features to take statistics of: `train` if it is among them."""
    speech_uri, pooled_uri, splits = map(task.unquote, (speech_uri, pooled_uri, splits))
    with task.running("speech: choose splits", pooled_uri):
        names = split_uris(splits) or fairseq.Folder(storage.normalize(speech_uri.strip())).split_names()
        if not names:
            raise UsageError(f"{speech_uri}: there is no split to pool.")
        measured = [TRAIN] if TRAIN in names else names
        features = [f"{pooled_uri}/{name}.npy" for name in measured]
        return task.passed_on(",".join(names)), task.passed_on(join_uris(features))
