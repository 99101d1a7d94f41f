"""The `validation` component."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.

from kfp.dsl import HTML, Artifact, Dataset, Input, Metrics, Output

from tensormill.components.define import component
from tensormill.engine.pods import WORKER
from tensormill.steps.validation.settings import ValidateSettings


@component(WORKER, ValidateSettings, retries=0)
def validation(
    result: Output[Artifact],
    metrics: Output[Metrics],
    report: Output[HTML],
    output_dataset: Output[Dataset],
    input_uri: str = "",
    input_dataset: Input[Dataset] = None,
    output_uri: str = "",
    layout: str = "auto",
    split: str = "",
    key: str = "",
    pattern: str = "",
    exclude: str = "",
    shape: str = "",
    schema: str = "",
    batched: bool = False,
    strict: bool = False,
    unit_size: int = 268435456,
    no_report: bool = False,
    exclude_from: str = "",
    max_bad_share: float = 0.0,
    workers: int = 4,
    fan_out: str = "auto",
    output_subfolder: str = "",
    gate: bool = True,
) -> str:
    """Read every byte of a dataset, report all that is wrong, and fail if it has errors."""
    parameters = dict(locals())
    from tensormill.components.runtime import steps

    return steps.run("validation", parameters)
