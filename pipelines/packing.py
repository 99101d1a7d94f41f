"""The `packing` pipeline."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

from typing import Any

from kfp import dsl

from tensormill.components.define import step_pipeline, unless, when
from tensormill.components.packing.component import merge_packing, pack_shards, packing_in_one_pod, plan_packing
from tensormill.steps.packing.settings import PackSettings


def spread(plan: Any, parts: Any) -> Any:
    """Add the tasks that spread a plan's passes over pods, and return the last."""
    with dsl.ParallelFor(parts, name="pack") as part:
        pack_shards_task = pack_shards(plan=plan, part=part)
    return merge_packing(plan=plan).after(pack_shards_task)


def _follow(route: dict[str, Any]) -> str:
    """Add the tasks after the planning one. Whatever takes the returned URI waits for the whole pipeline."""
    plan = route["plan"]
    with unless(route["Output"], "in one pod"):
        packing_in_one_pod(plan=plan)
    with when(route["Output"], "spread"):
        spread(plan, route["parts"])
    uri: str = route["uri"]
    return uri


@dsl.pipeline(name="packing")  # type: ignore[untyped-decorator]
def _of_dataset(
    input_dataset: dsl.Input[dsl.Dataset],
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
) -> str:
    """Pack a dataset's samples into a few memory-mappable shards."""
    planning_task = plan_packing(
        input_dataset=input_dataset,
        output_uri=output_uri,
        split=split,
        key=key,
        labels=labels,
        batched=batched,
        pattern=pattern,
        exclude=exclude,
        shape=shape,
        unit_size=unit_size,
        no_report=no_report,
        workers=workers,
        fan_out=fan_out,
    )
    return _follow(planning_task.outputs)


@step_pipeline(PackSettings, _of_dataset)
def packing(
    input_uri: str,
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
) -> str:
    """Pack a dataset's samples into a few memory-mappable shards."""
    planning_task = plan_packing(
        input_uri=input_uri,
        output_uri=output_uri,
        split=split,
        key=key,
        labels=labels,
        batched=batched,
        pattern=pattern,
        exclude=exclude,
        shape=shape,
        unit_size=unit_size,
        no_report=no_report,
        workers=workers,
        fan_out=fan_out,
    )
    return _follow(planning_task.outputs)
