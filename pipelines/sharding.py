"""The `sharding` pipeline."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

from typing import Any

from kfp import dsl

from tensormill.components.define import step_pipeline, unless, when
from tensormill.components.sharding.component import build_shard, plan_sharding, sharding_in_one_pod, verify_shards
from tensormill.steps.sharding.settings import ShardSettings


def spread(plan: Any, parts: Any) -> Any:
    """Add the tasks that spread a plan's passes over pods, and return the last."""
    with dsl.ParallelFor(parts, name="build") as part:
        build_shard_task = build_shard(plan=plan, part=part)
    return verify_shards(plan=plan).after(build_shard_task)


def _follow(route: dict[str, Any]) -> str:
    """Add the tasks after the planning one. Whatever takes the returned URI waits for the whole pipeline."""
    plan = route["plan"]
    with unless(route["Output"], "in one pod"):
        sharding_in_one_pod(plan=plan)
    with when(route["Output"], "spread"):
        spread(plan, route["parts"])
    uri: str = route["uri"]
    return uri


@dsl.pipeline(name="sharding")  # type: ignore[untyped-decorator]
def _of_dataset(
    input_dataset: dsl.Input[dsl.Dataset],
    shards: int,
    output_uri: str = "",
    shard_id: int = -1,
    use_torch: bool = False,
    unit_size: int = 33554432,
    no_report: bool = False,
    workers: int = 4,
    fan_out: str = "auto",
) -> str:
    """Build the shards of a COIL index, and verify that they hold every posting once."""
    planning_task = plan_sharding(
        input_dataset=input_dataset,
        shards=shards,
        output_uri=output_uri,
        shard_id=shard_id,
        use_torch=use_torch,
        unit_size=unit_size,
        no_report=no_report,
        workers=workers,
        fan_out=fan_out,
    )
    return _follow(planning_task.outputs)


@step_pipeline(ShardSettings, _of_dataset)
def sharding(
    input_uri: str,
    shards: int,
    output_uri: str = "",
    shard_id: int = -1,
    use_torch: bool = False,
    unit_size: int = 33554432,
    no_report: bool = False,
    workers: int = 4,
    fan_out: str = "auto",
) -> str:
    """Build the shards of a COIL index, and verify that they hold every posting once."""
    planning_task = plan_sharding(
        input_uri=input_uri,
        shards=shards,
        output_uri=output_uri,
        shard_id=shard_id,
        use_torch=use_torch,
        unit_size=unit_size,
        no_report=no_report,
        workers=workers,
        fan_out=fan_out,
    )
    return _follow(planning_task.outputs)
