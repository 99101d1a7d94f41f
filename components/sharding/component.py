"""The `sharding` component."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.

from kfp.dsl import HTML, Artifact, Dataset, Input, Metrics, Output

from tensormill.components.define import component
from tensormill.engine.pods import WORKER
from tensormill.steps.sharding.settings import ShardSettings


@component(WORKER, ShardSettings)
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
    fan_out: str = "auto",
    output_subfolder: str = "",
) -> str:
    """Build the shards of a COIL index, and verify that they hold every posting once."""
    parameters = dict(locals())
    from tensormill.components.runtime import steps

    return steps.run("sharding", parameters)
