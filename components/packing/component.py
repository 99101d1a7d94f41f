"""The single-pod `packing` component, and the tasks of the pipeline of that name."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

# KFP wants several outputs declared as a NamedTuple call, and an optional artifact without `| None`.
# mypy: disable-error-code="valid-type"

from typing import NamedTuple

from kfp.dsl import HTML, Artifact, Dataset, Input, Metrics, Output

from tensormill.components.define import PROCESSES, component
from tensormill.engine.pods import Size
from tensormill.steps.packing.settings import PackSettings


@component(Size("2", "3Gi"), PackSettings, public=True, workers=PROCESSES)
def packing(
    result: Output[Artifact],
    metrics: Output[Metrics],
    report: Output[HTML],
    output_dataset: Output[Dataset],
    input_uri: str = "",
    input_dataset: Input[Dataset] = None,
    output_uri: str = "",
    split: str = "train",
    key: str = "",
    labels: str = "",
    batched: bool = False,
    pattern: str = "",
    exclude: str = "",
    shape: str = "",
    unit_size: int = 1073741824,
    no_report: bool = False,
    workers: int = 4,
) -> str:
    """Pack a dataset's samples into a few memory-mappable shards."""
    from tensormill.components import runtime

    return runtime.whole("packing", {"input_uri": input_uri, "input_dataset": input_dataset, "output_uri": output_uri, "split": split, "key": key, "labels": labels, "batched": batched, "pattern": pattern, "exclude": exclude, "shape": shape, "unit_size": unit_size, "no_report": no_report, "workers": workers, "result": result, "metrics": metrics, "report": report, "output_dataset": output_dataset})


@component(Size("1", "1536Mi"))
def plan_packing(
    plan: Output[Artifact],
    input_uri: str = "",
    input_dataset: Input[Dataset] = None,
    output_uri: str = "",
    split: str = "train",
    key: str = "",
    labels: str = "",
    batched: bool = False,
    pattern: str = "",
    exclude: str = "",
    shape: str = "",
    unit_size: int = 1073741824,
    no_report: bool = False,
    workers: int = 4,
    fan_out: str = "auto",
) -> NamedTuple("Route", Output=bool, parts=list[str], needs_gpu=bool, uri=str):
    """List the samples, and divide them into shards."""
    from tensormill.components import runtime

    return tuple(runtime.plan_route("packing", {"input_uri": input_uri, "input_dataset": input_dataset, "output_uri": output_uri, "split": split, "key": key, "labels": labels, "batched": batched, "pattern": pattern, "exclude": exclude, "shape": shape, "unit_size": unit_size, "no_report": no_report, "workers": workers, "fan_out": fan_out, "plan": plan}))


@component(Size("2", "3Gi"))
def packing_in_one_pod(plan: Input[Artifact], result: Output[Artifact], metrics: Output[Metrics], report: Output[HTML]) -> None:
    """Do all that is left of the plan."""
    from tensormill.components import runtime

    runtime.finish(plan, {"result": result, "metrics": metrics, "report": report})


@component(Size("2", "3Gi"))
def pack_shards(plan: Input[Artifact], part: str) -> None:
    """Pack this pod's shards."""
    from tensormill.components import runtime

    runtime.work("pack", plan, part)


@component(Size("1", "1536Mi"))
def merge_packing(plan: Input[Artifact], result: Output[Artifact], metrics: Output[Metrics], report: Output[HTML]) -> str:
    """Publish the shards with their targets and names."""
    from tensormill.components import runtime

    return runtime.merge("pack", plan, {"result": result, "metrics": metrics, "report": report})
