"""The single-pod `sharding` component, and the tasks of the pipeline of that name."""

from kfp.dsl import HTML, Artifact, Input, Metrics, Output

from tensormill.components.define import PROCESSES, SMALL, WORKER, component
from tensormill.steps.sharding.settings import ShardSettings


@component(WORKER, ShardSettings, workers=PROCESSES)
def sharding(
    input_uri: str,
    output_uri: str,
    shards: int,
    result: Output[Artifact],
    metrics: Output[Metrics],
    report: Output[HTML],
    shard_id: int = -1,
    use_torch: bool = False,
    workers: int = 4,
    unit_size: int = 32 << 20,
    no_report: bool = False,
) -> str:
    """Build the shards of a COIL index, and verify that they hold every posting once."""
    parameters = dict(locals())
    from tensormill.components import runtime

    return runtime.whole("sharding", parameters)


@component(SMALL, ShardSettings)
def plan_sharding(
    input_uri: str,
    output_uri: str,
    shards: int,
    plan: Output[Artifact],
    shard_id: int = -1,
    use_torch: bool = False,
    workers: int = 4,
    unit_size: int = 32 << 20,
    no_report: bool = False,
) -> list[str]:
    """Check the splits, and assign them to shards."""
    parameters = dict(locals())
    from tensormill.components import runtime

    return runtime.plan("sharding", parameters)


@component(WORKER)
def build_shard(plan: Input[Artifact], part: str) -> None:
    """Build and publish this pod's shards."""
    from tensormill.components import runtime

    runtime.work("build", plan, part)


@component(WORKER)
def verify_shards(
    plan: Input[Artifact], result: Output[Artifact], metrics: Output[Metrics], report: Output[HTML]
) -> str:
    """Prove that every document and posting is in the shards exactly once, and report their balance."""
    parameters = dict(locals())
    from tensormill.components import runtime

    return runtime.merge("verify", plan, parameters, work_first=True)
