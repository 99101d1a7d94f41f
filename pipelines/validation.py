"""The `validation` pipeline."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

from typing import Any

from kfp import dsl

from tensormill.components.define import step_pipeline, unless, when
from tensormill.components.validation.component import merge_validation, plan_validation, validate_files, validation_gate, validation_gate_for_one_pod, validation_in_one_pod
from tensormill.steps.validation.settings import ValidateSettings


def spread(plan: Any, parts: Any) -> Any:
    """Add the tasks that spread a plan's passes over pods, and return the last."""
    with dsl.ParallelFor(parts, name="validate") as part:
        validate_files_task = validate_files(plan=plan, part=part)
    merge_validation_task = merge_validation(plan=plan).after(validate_files_task)
    return validation_gate(plan=plan).after(merge_validation_task)


def _follow(route: dict[str, Any]) -> str:
    """Add the tasks after the planning one. Whatever takes the returned URI waits for the whole pipeline."""
    plan = route["plan"]
    with unless(route["Output"], "in one pod"):
        validation_gate_for_one_pod(plan=plan).after(validation_in_one_pod(plan=plan))
    with when(route["Output"], "spread"):
        spread(plan, route["parts"])
    uri: str = route["uri"]
    return uri


@dsl.pipeline(name="validation")  # type: ignore[untyped-decorator]
def _of_dataset(
    input_dataset: dsl.Input[dsl.Dataset],
    output_uri: str = "",
    layout: str = "auto",
    split: str = "",
    key: str = "",
    pattern: str = "",
    exclude: str = "",
    shape: str = "",
    schema: str = "",
    strict: bool = False,
    unit_size: int = 268435456,
    no_report: bool = False,
    workers: int = 4,
    fan_out: str = "auto",
) -> str:
    """Read every byte of a dataset, report all that is wrong, and fail if it has errors."""
    planning_task = plan_validation(
        input_dataset=input_dataset,
        output_uri=output_uri,
        layout=layout,
        split=split,
        key=key,
        pattern=pattern,
        exclude=exclude,
        shape=shape,
        schema=schema,
        strict=strict,
        unit_size=unit_size,
        no_report=no_report,
        workers=workers,
        fan_out=fan_out,
    )
    return _follow(planning_task.outputs)


@step_pipeline(ValidateSettings, _of_dataset)
def validation(
    input_uri: str,
    output_uri: str = "",
    layout: str = "auto",
    split: str = "",
    key: str = "",
    pattern: str = "",
    exclude: str = "",
    shape: str = "",
    schema: str = "",
    strict: bool = False,
    unit_size: int = 268435456,
    no_report: bool = False,
    workers: int = 4,
    fan_out: str = "auto",
) -> str:
    """Read every byte of a dataset, report all that is wrong, and fail if it has errors."""
    planning_task = plan_validation(
        input_uri=input_uri,
        output_uri=output_uri,
        layout=layout,
        split=split,
        key=key,
        pattern=pattern,
        exclude=exclude,
        shape=shape,
        schema=schema,
        strict=strict,
        unit_size=unit_size,
        no_report=no_report,
        workers=workers,
        fan_out=fan_out,
    )
    return _follow(planning_task.outputs)
