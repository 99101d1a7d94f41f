"""The single-pod `sharding` component, and the tasks of the pipeline of that name."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

from kfp.dsl import HTML, Artifact, Input, Metrics, Output

from tensormill.components.define import PROCESSES, component
from tensormill.engine.pods import Size
from tensormill.steps.sharding.settings import ShardSettings


@component(Size("2", "3Gi"), ShardSettings, workers=PROCESSES)
def sharding(
    input_uri: str,
    output_uri: str,
    shards: int,
    result: Output[Artifact],
    metrics: Output[Metrics],
    report: Output[HTML],
    shard_id: int = -1,
    use_torch: bool = False,
    unit_size: int = 33554432,
    no_report: bool = False,
    workers: int = 4,
) -> str:
    """Build the shards of a COIL index, and verify that they hold every posting once."""
    from tensormill.components import runtime

    return runtime.whole("sharding", {"input_uri": input_uri, "output_uri": output_uri, "shards": shards, "shard_id": shard_id, "use_torch": use_torch, "unit_size": unit_size, "no_report": no_report, "workers": workers, "result": result, "metrics": metrics, "report": report})


@component(Size("1", "1536Mi"), ShardSettings)
def plan_sharding(
    input_uri: str,
    output_uri: str,
    shards: int,
    plan: Output[Artifact],
    shard_id: int = -1,
    use_torch: bool = False,
    unit_size: int = 33554432,
    no_report: bool = False,
    workers: int = 4,
) -> list[str]:
    """Check the splits, and assign them to shards."""
    from tensormill.components import runtime

    return runtime.plan("sharding", {"input_uri": input_uri, "output_uri": output_uri, "shards": shards, "shard_id": shard_id, "use_torch": use_torch, "unit_size": unit_size, "no_report": no_report, "workers": workers, "plan": plan})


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
