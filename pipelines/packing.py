"""The `packing` pipeline."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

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
    unit_size: int = 1073741824,
    no_report: bool = False,
    workers: int = 4,
) -> str:
    """Pack class folders of latents into a few memory-mappable shards."""
    planning_task = plan_packing(
        input_uri=input_uri,
        output_uri=output_uri,
        split=split,
        key=key,
        unit_size=unit_size,
        no_report=no_report,
        workers=workers,
    )
    plan, plan_parts = planning_task.outputs["plan"], planning_task.outputs["Output"]
    with dsl.ParallelFor(plan_parts, name="pack") as part:
        pack_shards_task = pack_shards(plan=plan, part=part)
    merge_packing_task = merge_packing(plan=plan).after(pack_shards_task)
    finished_uri: str = merge_packing_task.outputs["Output"]
    return finished_uri
