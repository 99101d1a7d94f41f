"""The `sharding` pipeline."""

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
    workers: int = 4,
    unit_size: int = 32 << 20,
    no_report: bool = False,
) -> str:
    """Build the shards of a COIL index, and verify that they hold every posting once."""
    planned = plan_sharding(**locals())
    plan, parts = planned.outputs["plan"], planned.outputs["Output"]
    with dsl.ParallelFor(parts, name="build") as part:
        built = build_shard(plan=plan, part=part)
    uri: str = verify_shards(plan=plan).after(built).outputs["Output"]
    return uri
