"""The tasks that join the steps in `preprocess`. Each role has its own component, which keeps compilation stable."""

# KFP wants several outputs declared as a NamedTuple call within the annotation.
# mypy: disable-error-code="valid-type"

from typing import NamedTuple

from kfp.dsl import HTML, Artifact, Input, Metrics, Output

from tensormill.components.define import component
from tensormill.components.preprocess.settings import PreprocessSettings
from tensormill.engine.pods import SMALL, WORKER

_VALIDATED = "The validation's output folder."
_PACKED = "The folder for the packed roots."


@component(SMALL, PreprocessSettings)
def has_latents(latents_uri: str) -> bool:
    """Say whether the latents branch runs."""
    return bool(latents_uri.replace(",", "").strip())


@component(SMALL, PreprocessSettings)
def has_speech(speech_uri: str) -> bool:
    """Say whether the speech branch runs."""
    return bool(speech_uri.strip())


@component(SMALL, PreprocessSettings)
def has_index(index_uri: str) -> bool:
    """Say whether the index branch runs."""
    return bool(index_uri.strip())


@component(SMALL, PreprocessSettings, validation_uri=_VALIDATED)
def choose_features(validation_uri: str, weights: str) -> NamedTuple("Features", uri=str, key=str, axis=int):
    """Choose what the statistics cover: for class folders, the channels of the train split."""
    from tensormill.components.preprocess import routes

    return routes.latent_statistics(validation_uri, weights)


@component(SMALL, validation_uri=_VALIDATED)
def has_classes(validation_uri: str) -> bool:
    """Say whether the latents are class folders, which are also packed and mixed."""
    from tensormill.components.preprocess import routes

    return routes.has_classes(validation_uri)


@component(SMALL, validation_uri=_VALIDATED, packed_uri=_PACKED)
def plan_root_packing(validation_uri: str, packed_uri: str, workers: int, plan: Output[Artifact]) -> list[str]:
    """Divide the train split of every root into shards."""
    from tensormill.components.preprocess import routes

    return routes.plan_packing(validation_uri, packed_uri, workers, plan)


@component(WORKER)
def pack_roots(plan: Input[Artifact], part: str) -> None:
    """Pack this pod's shards."""
    from tensormill.components import runtime

    runtime.work("pack", plan, part)


@component(SMALL)
def merge_root_packing(
    plan: Input[Artifact], result: Output[Artifact], metrics: Output[Metrics], report: Output[HTML]
) -> str:
    """Publish each root's shards with their targets and names."""
    from tensormill.components import runtime

    return runtime.merge("pack", plan, {"result": result, "metrics": metrics, "report": report})


@component(SMALL, PreprocessSettings, validation_uri=_VALIDATED, packed_uri=_PACKED)
def mix_roots(
    validation_uri: str,
    packed_uri: str,
    output_uri: str,
    weights: str,
    seed: int,
    result: Output[Artifact],
    metrics: Output[Metrics],
    report: Output[HTML],
) -> str:
    """Record the mixture of the packed roots."""
    from tensormill.components.preprocess import routes

    artifacts = {"result": result, "metrics": metrics, "report": report}
    uris = {"validation_uri": validation_uri, "packed_uri": packed_uri, "output_uri": output_uri}
    return routes.mix({**uris, "weights": weights, "seed": seed, **artifacts})


@component(SMALL, PreprocessSettings, pooled_uri="The folder for the pooled features.")
def choose_splits(speech_uri: str, pooled_uri: str, speech_splits: str) -> NamedTuple(
    "Splits", names=str, features=str
):
    """Choose the splits to pool, and the pooled features that the statistics cover."""
    from tensormill.components.preprocess import routes

    return routes.speech_splits(speech_uri, pooled_uri, speech_splits)
