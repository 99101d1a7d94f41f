"""The single-pod `pooling` component, and the tasks of the pipeline of that name."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

# KFP wants several outputs declared as a NamedTuple call, and an optional artifact without `| None`.
# mypy: disable-error-code="valid-type"

from typing import NamedTuple

from kfp.dsl import HTML, Artifact, Dataset, Input, Metrics, Output

from tensormill.components.define import PROCESSES, component
from tensormill.engine.pods import Size
from tensormill.steps.pooling.settings import PoolSettings


@component(Size("4", "8Gi", gpu=True), PoolSettings, public=True, workers=PROCESSES)
def pooling(
    result: Output[Artifact],
    metrics: Output[Metrics],
    report: Output[HTML],
    output_dataset: Output[Dataset],
    input_uri: str = "",
    input_dataset: Input[Dataset] = None,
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
) -> str:
    """Shorten speech features in fairseq's layout, as its mean_pool.py does."""
    from tensormill.components import runtime

    return runtime.whole("pooling", {"input_uri": input_uri, "input_dataset": input_dataset, "output_uri": output_uri, "split": split, "subsample_rate": subsample_rate, "remove_extra": remove_extra, "windows": windows, "cluster_dir": cluster_dir, "reduce": reduce, "use_gpu": use_gpu, "accelerator_type": accelerator_type, "unit_size": unit_size, "no_report": no_report, "workers": workers, "result": result, "metrics": metrics, "report": report, "output_dataset": output_dataset})


@component(Size("1", "1536Mi"))
def plan_pooling(
    plan: Output[Artifact],
    input_uri: str = "",
    input_dataset: Input[Dataset] = None,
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
) -> NamedTuple("Route", Output=bool, parts=list[str], needs_gpu=bool, uri=str):
    """Check the lengths and sidecars, and divide the utterances among the workers."""
    from tensormill.components import runtime

    return tuple(runtime.plan_route("pooling", {"input_uri": input_uri, "input_dataset": input_dataset, "output_uri": output_uri, "split": split, "subsample_rate": subsample_rate, "remove_extra": remove_extra, "windows": windows, "cluster_dir": cluster_dir, "reduce": reduce, "use_gpu": use_gpu, "accelerator_type": accelerator_type, "unit_size": unit_size, "no_report": no_report, "workers": workers, "fan_out": fan_out, "plan": plan}))


@component(Size("2", "3Gi"))
def pooling_in_one_pod(plan: Input[Artifact], result: Output[Artifact], metrics: Output[Metrics], report: Output[HTML]) -> None:
    """Do all that is left of the plan."""
    from tensormill.components import runtime

    runtime.finish(plan, {"result": result, "metrics": metrics, "report": report})


@component(Size("4", "8Gi", gpu=True))
def pooling_on_one_gpu(plan: Input[Artifact], accelerator_type: str, result: Output[Artifact], metrics: Output[Metrics], report: Output[HTML]) -> None:
    """Do all that is left of the plan, on a GPU."""
    from tensormill.components import runtime

    runtime.finish(plan, {"result": result, "metrics": metrics, "report": report})


@component(Size("4", "8Gi", gpu=True))
def pool_on_gpu(plan: Input[Artifact], part: str, accelerator_type: str) -> None:
    """Pool one part of the utterances on a GPU."""
    from tensormill.components import runtime

    runtime.work("pool", plan, part, most_workers=1)


@component(Size("2", "3Gi"))
def pool_on_cpu(plan: Input[Artifact], part: str) -> None:
    """Pool one part of the utterances on the CPU."""
    from tensormill.components import runtime

    runtime.work("pool", plan, part)


@component(Size("1", "1536Mi"))
def merge_pooling(plan: Input[Artifact], result: Output[Artifact], metrics: Output[Metrics], report: Output[HTML]) -> str:
    """Join the pooled parts, copy the sidecars, and publish them with a report."""
    from tensormill.components import runtime

    return runtime.merge("pool", plan, {"result": result, "metrics": metrics, "report": report})
