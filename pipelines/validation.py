"""The `validation` pipeline."""

from kfp import dsl

from tensormill.components.define import pipeline
from tensormill.components.validation.component import (
    merge_validation,
    plan_validation,
    validate_files,
    validation_gate,
)
from tensormill.steps.validation.settings import ValidateSettings


@pipeline(ValidateSettings)
def validation(
    input_uri: str,
    output_uri: str,
    layout: str = "auto",
    split: str = "",
    key: str = "",
    pattern: str = "",
    shape: str = "",
    strict: bool = False,
    workers: int = 4,
    unit_size: int = 256 << 20,
    no_report: bool = False,
) -> str:
    """Read every byte of a dataset, report all that is wrong, and fail if it has errors."""
    planned = plan_validation(**locals())
    plan, parts = planned.outputs["plan"], planned.outputs["Output"]
    with dsl.ParallelFor(parts, name="validate") as part:
        read = validate_files(plan=plan, part=part)
    merged = merge_validation(plan=plan).after(read)
    uri: str = validation_gate(plan=plan).after(merged).output
    return uri
