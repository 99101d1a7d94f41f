"""The single-pod `packing` component, and the tasks of the pipeline of that name."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

from kfp.dsl import HTML, Artifact, Input, Metrics, Output

from tensormill.components.define import PROCESSES, component
from tensormill.engine.pods import Size
from tensormill.steps.packing.settings import PackSettings


@component(Size("2", "3Gi"), PackSettings, workers=PROCESSES)
def packing(
    input_uri: str,
    output_uri: str,
    result: Output[Artifact],
    metrics: Output[Metrics],
    report: Output[HTML],
    split: str = "train",
    key: str = "",
    unit_size: int = 1073741824,
    no_report: bool = False,
    workers: int = 4,
) -> str:
    """Pack class folders of latents into a few memory-mappable shards."""
    from tensormill.components import runtime

    return runtime.whole("packing", {"input_uri": input_uri, "output_uri": output_uri, "split": split, "key": key, "unit_size": unit_size, "no_report": no_report, "workers": workers, "result": result, "metrics": metrics, "report": report})


@component(Size("1", "1536Mi"), PackSettings)
def plan_packing(
    input_uri: str,
    output_uri: str,
    plan: Output[Artifact],
    split: str = "train",
    key: str = "",
    unit_size: int = 1073741824,
    no_report: bool = False,
    workers: int = 4,
) -> list[str]:
    """List the classes and samples, and divide them into shards."""
    from tensormill.components import runtime

    return runtime.plan("packing", {"input_uri": input_uri, "output_uri": output_uri, "split": split, "key": key, "unit_size": unit_size, "no_report": no_report, "workers": workers, "plan": plan})


@component(Size("2", "3Gi"))
def pack_shards(plan: Input[Artifact], part: str) -> None:
    """Pack this pod's shards."""
    from tensormill.components import runtime

    runtime.work("pack", plan, part)


@component(Size("1", "1536Mi"))
def merge_packing(plan: Input[Artifact], result: Output[Artifact], metrics: Output[Metrics], report: Output[HTML]) -> str:
    """Publish the shards with their targets and names."""
    from tensormill.components import runtime

    return runtime.merge("pack", plan, {"result": result, "metrics": metrics, "report": report})
