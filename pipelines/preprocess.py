"""The `preprocess` pipeline. Its first task chooses each branch's route: one pod, or a task for each step."""

from typing import Any

from kfp import dsl

from tensormill.components.define import pipeline, when
from tensormill.components.drift.component import drift_gate
from tensormill.components.preprocess.component import (
    compare_with_baseline,
    mix_roots,
    plan_packing,
    plan_pooling,
    plan_sharding,
    plan_statistics,
    plan_validation,
    prepare_index,
    prepare_latents,
    prepare_speech,
    prepare_speech_on_gpu,
    validate_speech,
)
from tensormill.components.preprocess.first_and_last import check_parameters, summarize
from tensormill.components.preprocess.settings import PreprocessSettings
from tensormill.pipelines.packing import spread as spread_packing
from tensormill.pipelines.pooling import spread as spread_pooling
from tensormill.pipelines.sharding import spread as spread_sharding
from tensormill.pipelines.statistics import spread as spread_statistics
from tensormill.pipelines.validation import spread as spread_validation


def _planned(planning_task: Any) -> tuple[Any, Any]:
    """The plan and its parts."""
    return planning_task.outputs["plan"], planning_task.outputs["Output"]


def _compared(run: Any, comparisons: Any, statistics: Any) -> Any:
    """Add the drift check, which runs only if the branch has a baseline, and return its gate."""
    with dsl.ParallelFor(comparisons, name="drift") as branch:
        comparison = compare_with_baseline(run=run, branch=branch).after(statistics)
        return drift_gate(plan=comparison.outputs["plan"])


def _spread_latents(run: Any, comparisons: Any) -> None:
    gate = spread_validation(*_planned(plan_validation(run=run, branch="latents")))
    measured = spread_statistics(*_planned(plan_statistics(run=run, branch="latents").after(gate)))
    packing = plan_packing(run=run).after(measured, _compared(run, comparisons, measured)).outputs
    with when(packing["Output"], "packing"):
        packed = spread_packing(packing["plan"], packing["parts"])
        mix_roots(run=run).after(packed)


def _spread_speech(run: Any, comparisons: Any, use_gpu: Any, accelerator_type: Any) -> None:
    gate = spread_validation(*_planned(plan_validation(run=run, branch="speech")))
    pooled = spread_pooling(*_planned(plan_pooling(run=run).after(gate)), use_gpu, accelerator_type)
    measured = spread_statistics(*_planned(plan_statistics(run=run, branch="speech").after(pooled)))
    _compared(run, comparisons, measured)


def _spread_index(run: Any) -> None:
    gate = spread_validation(*_planned(plan_validation(run=run, branch="index")))
    spread_sharding(*_planned(plan_sharding(run=run).after(gate)))


@pipeline(
    PreprocessSettings,
    use_gpu="Speech: pool on one GPU. If false, pooling runs on a CPU node.",
    accelerator_type="Speech: the Kubernetes resource name of the GPU.",
    workers="The most pods that share each step other than pooling. It changes no result.",
)
def preprocess(
    output_uri: str = "",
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
    fan_out: str = "auto",
    latents_pattern: str = "",
    latents_exclude: str = "",
    latents_shape: str = "",
    latents_schema: str = "",
    latents_axis: str = "",
    latents_flatten: bool = False,
    latents_gaussian: str = "",
    latents_export: str = "",
    latents_name: str = "",
    latents_pack: str = "auto",
    latents_fields: str = "",
    latents_labels: str = "",
    latents_batched: bool = False,
    latents_bucket_by: str = "",
    speech_cluster_dir: str = "",
    baseline_uri: str = "",
    baseline_max_distance: float = 0.2,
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
        "latents_pattern": latents_pattern,
        "latents_exclude": latents_exclude,
        "latents_shape": latents_shape,
        "latents_schema": latents_schema,
        "latents_axis": latents_axis,
        "latents_flatten": latents_flatten,
        "latents_gaussian": latents_gaussian,
        "latents_export": latents_export,
        "latents_name": latents_name,
        "latents_pack": latents_pack,
        "latents_fields": latents_fields,
        "latents_labels": latents_labels,
        "latents_batched": latents_batched,
        "latents_bucket_by": latents_bucket_by,
        "speech_cluster_dir": speech_cluster_dir,
        "baseline_uri": baseline_uri,
        "baseline_max_distance": baseline_max_distance,
    }
    # Outside the handler's group, because kfp.local can branch on a named output only within an inner group.
    routes = check_parameters(use_gpu=use_gpu, workers=workers, fan_out=fan_out, **settings).outputs
    run = routes["run"]
    with dsl.ExitHandler(summarize(**settings), name="branches"):
        with when(routes["latents_in_one_pod"], "latents"):
            prepare_latents(run=run)
        with when(routes["latents_spread"], "latents, spread"):
            _spread_latents(run, routes["latents_comparisons"])
        with when(routes["speech_in_one_pod"], "speech"):
            prepare_speech(run=run)
        with when(routes["speech_on_one_gpu"], "speech, on a GPU"):
            validated = validate_speech(run=run)
            prepare_speech_on_gpu(run=run, accelerator_type=accelerator_type).after(validated)
        with when(routes["speech_spread"], "speech, spread"):
            _spread_speech(run, routes["speech_comparisons"], use_gpu, accelerator_type)
        with when(routes["index_in_one_pod"], "index"):
            prepare_index(run=run)
        with when(routes["index_spread"], "index, spread"):
            _spread_index(run)
