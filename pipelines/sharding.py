"""The `sharding` pipeline."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

from kfp import dsl

from tensormill.components.define import pipeline
from tensormill.components.sharding.component import build_shard, plan_sharding, verify_shards
from tensormill.steps.sharding.settings import ShardSettings


@pipeline(ShardSettings)
def sharding(
    input_uri: str,
    output_uri: str,
    shards: int,
    shard_id: int = -1,
    use_torch: bool = False,
    unit_size: int = 33554432,
    no_report: bool = False,
    workers: int = 4,
) -> str:
    """Build the shards of a COIL index, and verify that they hold every posting once."""
    planning_task = plan_sharding(
        input_uri=input_uri,
        output_uri=output_uri,
        shards=shards,
        shard_id=shard_id,
        use_torch=use_torch,
        unit_size=unit_size,
        no_report=no_report,
        workers=workers,
    )
    plan, plan_parts = planning_task.outputs["plan"], planning_task.outputs["Output"]
    with dsl.ParallelFor(plan_parts, name="build") as part:
        build_shard_task = build_shard(plan=plan, part=part)
    verify_shards_task = verify_shards(plan=plan).after(build_shard_task)
    finished_uri: str = verify_shards_task.outputs["Output"]
    return finished_uri
