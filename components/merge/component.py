"""The `merge` component."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.

from kfp.dsl import HTML, Artifact, Dataset, Input, Metrics, Output

from tensormill.components.define import component
from tensormill.engine.pods import WORKER
from tensormill.steps.merge.settings import MergeSettings


@component(WORKER, MergeSettings)
def merge(
    result: Output[Artifact],
    metrics: Output[Metrics],
    report: Output[HTML],
    output_dataset: Output[Dataset],
    input_uri: str = "",
    input_dataset: Input[Dataset] = None,
    output_uri: str = "",
    weights: str = "",
    quantiles: str = "",
    export: str = "",
    name: str = "",
    unit_size: int = 2097152,
    no_report: bool = False,
    workers: int = 4,
    fan_out: str = "auto",
    output_subfolder: str = "",
) -> str:
    """Combine finished statistics without their data, optionally weighted as a training mixture is."""
    parameters = dict(locals())
    from tensormill.components.runtime import steps

    return steps.run("merge", parameters)
