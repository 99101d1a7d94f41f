"""The single-pod `packing` component, and the tasks of the pipeline of that name."""

from kfp.dsl import HTML, Artifact, Input, Metrics, Output

from tensormill.components.define import PROCESSES, SMALL, WORKER, component
from tensormill.steps.packing.settings import PackSettings


@component(WORKER, PackSettings, workers=PROCESSES)
def packing(
    input_uri: str,
    output_uri: str,
    result: Output[Artifact],
    metrics: Output[Metrics],
    report: Output[HTML],
    split: str = "train",
    key: str = "",
    workers: int = 4,
    unit_size: int = 1 << 30,
    no_report: bool = False,
) -> str:
    """Pack class folders of latents into a few memory-mappable shards."""
    parameters = dict(locals())
    from tensormill.components import runtime

    return runtime.whole("packing", parameters)


@component(SMALL, PackSettings)
def plan_packing(
    input_uri: str,
    output_uri: str,
    plan: Output[Artifact],
    split: str = "train",
    key: str = "",
    workers: int = 4,
    unit_size: int = 1 << 30,
    no_report: bool = False,
) -> list[str]:
    """List the classes and samples, and divide them into shards."""
    parameters = dict(locals())
    from tensormill.components import runtime

    return runtime.plan("packing", parameters)


@component(WORKER)
def pack_shards(plan: Input[Artifact], part: str) -> None:
    """Pack this pod's shards."""
    from tensormill.components import runtime

    runtime.work("pack", plan, part)


@component(SMALL)
def merge_packing(
    plan: Input[Artifact], result: Output[Artifact], metrics: Output[Metrics], report: Output[HTML]
) -> str:
    """Publish the shards with their targets and names."""
    parameters = dict(locals())
    from tensormill.components import runtime

    return runtime.merge("pack", plan, parameters)
