"""The `pooling` pipeline."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

from typing import Any

from kfp import dsl

from tensormill.components.define import step_pipeline, unless, when
from tensormill.components.pooling.component import merge_pooling, plan_pooling, pool_on_cpu, pool_on_gpu, pooling_in_one_pod, pooling_on_one_gpu
from tensormill.steps.pooling.settings import PoolSettings


def spread(plan: Any, parts: Any, use_gpu: Any, accelerator_type: Any) -> Any:
    """Add the tasks that spread a plan's passes over pods, and return the last."""
    with dsl.ParallelFor(parts, name="pool") as part:
        with when(use_gpu, "on a GPU"):
            pool_on_gpu_task = pool_on_gpu(plan=plan, part=part, accelerator_type=accelerator_type)
        with unless(use_gpu, "on the CPU"):
            pool_on_cpu_task = pool_on_cpu(plan=plan, part=part)
    return merge_pooling(plan=plan).after(pool_on_gpu_task, pool_on_cpu_task)


def _follow(route: dict[str, Any], use_gpu: Any, accelerator_type: Any) -> str:
    """Add the tasks after the planning one. Whatever takes the returned URI waits for the whole pipeline."""
    plan = route["plan"]
    with unless(route["Output"], "in one pod"):
        with when(route["needs_gpu"], "on a GPU"):
            pooling_on_one_gpu(plan=plan, accelerator_type=accelerator_type)
        with unless(route["needs_gpu"], "on the CPU"):
            pooling_in_one_pod(plan=plan)
    with when(route["Output"], "spread"):
        spread(plan, route["parts"], use_gpu, accelerator_type)
    uri: str = route["uri"]
    return uri


@dsl.pipeline(name="pooling")  # type: ignore[untyped-decorator]
def _of_dataset(
    input_dataset: dsl.Input[dsl.Dataset],
    output_uri: str = "",
    split: str = "train",
    subsample_rate: float = 0.0,
    remove_extra: bool = False,
    windows: str = "uniform",
    cluster_dir: str = "",
    reduce: str = "mean",
    use_gpu: bool = True,
    accelerator_type: str = "nvidia.com/gpu",
    unit_size: int = 1073741824,
    no_report: bool = False,
    workers: int = 1,
    fan_out: str = "auto",
) -> str:
    """Shorten speech features in fairseq's layout, as its mean_pool.py does."""
    planning_task = plan_pooling(
        input_dataset=input_dataset,
        output_uri=output_uri,
        split=split,
        subsample_rate=subsample_rate,
        remove_extra=remove_extra,
        windows=windows,
        cluster_dir=cluster_dir,
        reduce=reduce,
        use_gpu=use_gpu,
        accelerator_type=accelerator_type,
        unit_size=unit_size,
        no_report=no_report,
        workers=workers,
        fan_out=fan_out,
    )
    return _follow(planning_task.outputs, use_gpu, accelerator_type)


@step_pipeline(PoolSettings, _of_dataset)
def pooling(
    input_uri: str,
    output_uri: str = "",
    split: str = "train",
    subsample_rate: float = 0.0,
    remove_extra: bool = False,
    windows: str = "uniform",
    cluster_dir: str = "",
    reduce: str = "mean",
    use_gpu: bool = True,
    accelerator_type: str = "nvidia.com/gpu",
    unit_size: int = 1073741824,
    no_report: bool = False,
    workers: int = 1,
    fan_out: str = "auto",
) -> str:
    """Shorten speech features in fairseq's layout, as its mean_pool.py does."""
    planning_task = plan_pooling(
        input_uri=input_uri,
        output_uri=output_uri,
        split=split,
        subsample_rate=subsample_rate,
        remove_extra=remove_extra,
        windows=windows,
        cluster_dir=cluster_dir,
        reduce=reduce,
        use_gpu=use_gpu,
        accelerator_type=accelerator_type,
        unit_size=unit_size,
        no_report=no_report,
        workers=workers,
        fan_out=fan_out,
    )
    return _follow(planning_task.outputs, use_gpu, accelerator_type)
