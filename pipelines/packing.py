"""The `packing` pipeline."""

from kfp import dsl

from tensormill.components.define import pipeline
from tensormill.components.packing.component import merge_packing, pack_shards, plan_packing
from tensormill.steps.packing.settings import PackSettings


@pipeline(PackSettings)
def packing(
    input_uri: str,
    output_uri: str,
    split: str = "train",
    key: str = "",
    workers: int = 4,
    unit_size: int = 1 << 30,
    no_report: bool = False,
) -> str:
    """Pack class folders of latents into a few memory-mappable shards."""
    planned = plan_packing(**locals())
    plan, parts = planned.outputs["plan"], planned.outputs["Output"]
    with dsl.ParallelFor(parts, name="pack") as part:
        packed = pack_shards(plan=plan, part=part)
    uri: str = merge_packing(plan=plan).after(packed).outputs["Output"]
    return uri
