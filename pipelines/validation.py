"""The `validation` pipeline."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

from kfp import dsl

from tensormill.components.define import pipeline
from tensormill.components.validation.component import merge_validation, plan_validation, validate_files, validation_gate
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
    unit_size: int = 268435456,
    no_report: bool = False,
    workers: int = 4,
) -> str:
    """Read every byte of a dataset, report all that is wrong, and fail if it has errors."""
    planning_task = plan_validation(
        input_uri=input_uri,
        output_uri=output_uri,
        layout=layout,
        split=split,
        key=key,
        pattern=pattern,
        shape=shape,
        strict=strict,
        unit_size=unit_size,
        no_report=no_report,
        workers=workers,
    )
    plan, plan_parts = planning_task.outputs["plan"], planning_task.outputs["Output"]
    with dsl.ParallelFor(plan_parts, name="validate") as part:
        validate_files_task = validate_files(plan=plan, part=part)
    merge_validation_task = merge_validation(plan=plan).after(validate_files_task)
    validation_gate_task = validation_gate(plan=plan).after(merge_validation_task)
    finished_uri: str = validation_gate_task.outputs["Output"]
    return finished_uri
