"""The single-pod `sharding` component, and the tasks of the pipeline of that name."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

# KFP wants several outputs declared as a NamedTuple call, and an optional artifact without `| None`.
# mypy: disable-error-code="valid-type"

from typing import NamedTuple

from kfp.dsl import HTML, Artifact, Dataset, Input, Metrics, Output

from tensormill.components.define import PROCESSES, component
from tensormill.engine.pods import Size
from tensormill.steps.sharding.settings import ShardSettings


@component(Size("2", "3Gi"), ShardSettings, public=True, workers=PROCESSES)
def sharding(
    shards: int,
    result: Output[Artifact],
    metrics: Output[Metrics],
    report: Output[HTML],
    output_dataset: Output[Dataset],
    input_uri: str = "",
    input_dataset: Input[Dataset] = None,
    output_uri: str = "",
    shard_id: int = -1,
    use_torch: bool = False,
    unit_size: int = 33554432,
    no_report: bool = False,
    workers: int = 4,
) -> str:
    """Build the shards of a COIL index, and verify that they hold every posting once."""
    from tensormill.components import runtime

    return runtime.whole("sharding", {"input_uri": input_uri, "input_dataset": input_dataset, "shards": shards, "output_uri": output_uri, "shard_id": shard_id, "use_torch": use_torch, "unit_size": unit_size, "no_report": no_report, "workers": workers, "result": result, "metrics": metrics, "report": report, "output_dataset": output_dataset})


@component(Size("1", "1536Mi"))
def plan_sharding(
    shards: int,
    plan: Output[Artifact],
    input_uri: str = "",
    input_dataset: Input[Dataset] = None,
    output_uri: str = "",
    shard_id: int = -1,
    use_torch: bool = False,
    unit_size: int = 33554432,
    no_report: bool = False,
    workers: int = 4,
    fan_out: str = "auto",
) -> NamedTuple("Route", Output=bool, parts=list[str], needs_gpu=bool, uri=str):
    """Check the splits, and assign them to shards."""
    from tensormill.components import runtime

    return tuple(runtime.plan_route("sharding", {"input_uri": input_uri, "input_dataset": input_dataset, "shards": shards, "output_uri": output_uri, "shard_id": shard_id, "use_torch": use_torch, "unit_size": unit_size, "no_report": no_report, "workers": workers, "fan_out": fan_out, "plan": plan}))


@component(Size("2", "3Gi"))
def sharding_in_one_pod(plan: Input[Artifact], result: Output[Artifact], metrics: Output[Metrics], report: Output[HTML]) -> None:
    """Do all that is left of the plan."""
    from tensormill.components import runtime

    runtime.finish(plan, {"result": result, "metrics": metrics, "report": report})


@component(Size("2", "3Gi"))
def build_shard(plan: Input[Artifact], part: str) -> None:
    """Build and publish this pod's shards."""
    from tensormill.components import runtime

    runtime.work("build", plan, part)


@component(Size("2", "3Gi"))
def verify_shards(plan: Input[Artifact], result: Output[Artifact], metrics: Output[Metrics], report: Output[HTML]) -> str:
    """Prove that every document and posting is in the shards exactly once, and report their balance."""
    from tensormill.components import runtime

    return runtime.merge("verify", plan, {"result": result, "metrics": metrics, "report": report}, work_first=True)
