"""The `preprocess` pipeline. It branches only on tasks' booleans, and joins paths only inside tasks."""

from typing import Any

from kfp import dsl

from tensormill.components.define import pipeline
from tensormill.components.preprocess.component import (
    choose_features,
    choose_splits,
    has_classes,
    has_index,
    has_latents,
    has_speech,
    merge_root_packing,
    mix_roots,
    pack_roots,
    plan_root_packing,
)
from tensormill.components.preprocess.first_and_last import check_parameters, summarize
from tensormill.components.preprocess.settings import PreprocessSettings
from tensormill.pipelines.pooling import pooling
from tensormill.pipelines.sharding import sharding
from tensormill.pipelines.statistics import statistics
from tensormill.pipelines.validation import validation


def _when(task: Any, name: str) -> Any:
    return dsl.If(task.output == True, name=name)  # noqa: E712


def _latents(uri: str, layout: str, folders: dict[str, Any], key: str, weights: str, seed: int, workers: int) -> None:
    validated = folders["latents_validation"]  # Not the nested pipeline's output, which back ends can lose.
    gate = validation(input_uri=uri, output_uri=validated, layout=layout, key=key, workers=workers)
    features = choose_features(validation_uri=validated, weights=weights).after(gate)
    measured = statistics(
        input_uri=features.outputs["uri"],
        output_uri=folders["latents_statistics"],
        key=features.outputs["key"],
        axis=features.outputs["axis"],
        workers=workers,
    )
    with _when(has_classes(validation_uri=validated).after(measured), "class folders"):
        planned = plan_root_packing(validation_uri=validated, packed_uri=folders["latents_packed"], workers=workers)
        with dsl.ParallelFor(planned.outputs["Output"], name="pack") as part:
            packed = pack_roots(plan=planned.outputs["plan"], part=part)
        merged = merge_root_packing(plan=planned.outputs["plan"]).after(packed)
        mix_roots(
            validation_uri=validated,
            packed_uri=merged.outputs["Output"],
            output_uri=folders["latents_mixture"],
            weights=weights,
            seed=seed,
        )


@pipeline(
    PreprocessSettings,
    use_gpu="Speech: pool on one GPU. If false, pooling runs on a CPU node.",
    accelerator_type="Speech: the Kubernetes resource name of the GPU.",
    workers="How many pods share each step other than pooling. It changes no result.",
)
def preprocess(
    output_uri: str,
    latents_uri: str = "",
    speech_uri: str = "",
    index_uri: str = "",
    latents_layout: str = "auto",
    key: str = "",
    weights: str = "",
    seed: int = 0,
    speech_splits: str = "",
    subsample_rate: float = 0.5,
    use_gpu: bool = True,
    accelerator_type: str = "nvidia.com/gpu",
    shards: int = 1,
    use_torch: bool = False,
    workers: int = 4,
) -> None:
    """Validate and prepare latents, speech features and a COIL index. Each branch runs if its URI is given."""
    settings = {
        "output_uri": output_uri,
        "latents_uri": latents_uri,
        "speech_uri": speech_uri,
        "index_uri": index_uri,
        "latents_layout": latents_layout,
        "key": key,
        "weights": weights,
        "seed": seed,
        "speech_splits": speech_splits,
        "subsample_rate": subsample_rate,
        "shards": shards,
        "use_torch": use_torch,
    }
    with dsl.ExitHandler(summarize(**settings), name="branches"):
        checked = check_parameters(workers=workers, **settings)
        folders = checked.outputs
        with _when(has_latents(latents_uri=latents_uri).after(checked), "latents"):
            _latents(latents_uri, latents_layout, folders, key, weights, seed, workers)
        with _when(has_speech(speech_uri=speech_uri).after(checked), "speech"):
            gate = validation(
                input_uri=speech_uri,
                output_uri=folders["speech_validation"],
                layout="fairseq",
                split=speech_splits,
                workers=workers,
            )
            splits = choose_splits(
                speech_uri=speech_uri, pooled_uri=folders["speech_pooled"], speech_splits=speech_splits
            ).after(gate)
            pooled = pooling(
                input_uri=speech_uri,
                output_uri=folders["speech_pooled"],
                split=splits.outputs["names"],
                subsample_rate=subsample_rate,
                use_gpu=use_gpu,
                accelerator_type=accelerator_type,
            )
            statistics(
                input_uri=splits.outputs["features"], output_uri=folders["speech_statistics"], workers=workers
            ).after(pooled)
        with _when(has_index(index_uri=index_uri).after(checked), "index"):
            gate = validation(
                input_uri=index_uri, output_uri=folders["index_validation"], layout="coil", workers=workers
            )
            sharding(
                input_uri=index_uri,
                output_uri=folders["index_shards"],
                shards=shards,
                use_torch=use_torch,
                workers=workers,
            ).after(gate)
