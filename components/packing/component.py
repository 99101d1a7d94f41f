"""The `packing` component."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.

from kfp.dsl import HTML, Artifact, Dataset, Input, Metrics, Output

from tensormill.components.define import component
from tensormill.engine.pods import WORKER
from tensormill.steps.packing.settings import PackSettings


@component(WORKER, PackSettings)
def packing(
    result: Output[Artifact],
    metrics: Output[Metrics],
    report: Output[HTML],
    output_dataset: Output[Dataset],
    input_uri: str = "",
    input_dataset: Input[Dataset] = None,
    output_uri: str = "",
    split: str = "train",
    key: str = "",
    labels: str = "",
    batched: bool = False,
    pattern: str = "",
    exclude: str = "",
    shape: str = "",
    unit_size: int = 1073741824,
    no_report: bool = False,
    schema: str = "",
    layout: str = "auto",
    exclude_from: str = "",
    workers: int = 4,
    fan_out: str = "auto",
    output_subfolder: str = "",
) -> str:
    """Pack a dataset's samples into a few memory-mappable shards."""
    parameters = dict(locals())
    from tensormill.components.runtime import steps

    return steps.run("packing", parameters)
