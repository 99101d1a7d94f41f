"""The single-pod `validation` component, and the tasks of the pipeline of that name."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

# KFP wants several outputs declared as a NamedTuple call, and an optional artifact without `| None`.
# mypy: disable-error-code="valid-type"

from typing import NamedTuple

from kfp.dsl import HTML, Artifact, Dataset, Input, Metrics, Output

from tensormill.components.define import PROCESSES, component
from tensormill.engine.pods import Size
from tensormill.steps.validation.settings import ValidateSettings


@component(Size("2", "3Gi"), ValidateSettings, public=True, retries=0, workers=PROCESSES)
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
    strict: bool = False,
    unit_size: int = 268435456,
    no_report: bool = False,
    workers: int = 4,
) -> str:
    """Read every byte of a dataset, report all that is wrong, and fail if it has errors."""
    from tensormill.components import runtime

    return runtime.whole("validation", {"input_uri": input_uri, "input_dataset": input_dataset, "output_uri": output_uri, "layout": layout, "split": split, "key": key, "pattern": pattern, "exclude": exclude, "shape": shape, "schema": schema, "strict": strict, "unit_size": unit_size, "no_report": no_report, "workers": workers, "result": result, "metrics": metrics, "report": report, "output_dataset": output_dataset})


@component(Size("1", "1536Mi"))
def plan_validation(
    plan: Output[Artifact],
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
    strict: bool = False,
    unit_size: int = 268435456,
    no_report: bool = False,
    workers: int = 4,
    fan_out: str = "auto",
) -> NamedTuple("Route", Output=bool, parts=list[str], needs_gpu=bool, uri=str):
    """Detect the layout, list the files, and divide them among the workers."""
    from tensormill.components import runtime

    return tuple(runtime.plan_route("validation", {"input_uri": input_uri, "input_dataset": input_dataset, "output_uri": output_uri, "layout": layout, "split": split, "key": key, "pattern": pattern, "exclude": exclude, "shape": shape, "schema": schema, "strict": strict, "unit_size": unit_size, "no_report": no_report, "workers": workers, "fan_out": fan_out, "plan": plan}))


@component(Size("2", "3Gi"))
def validation_in_one_pod(plan: Input[Artifact], result: Output[Artifact], metrics: Output[Metrics], report: Output[HTML]) -> None:
    """Do all that is left of the plan."""
    from tensormill.components import runtime

    runtime.finish(plan, {"result": result, "metrics": metrics, "report": report})


@component(Size("2", "3Gi"))
def validate_files(plan: Input[Artifact], part: str) -> None:
    """Read every byte of one part of the dataset."""
    from tensormill.components import runtime

    runtime.work("validate", plan, part)


@component(Size("1", "1536Mi"))
def merge_validation(plan: Input[Artifact], result: Output[Artifact], metrics: Output[Metrics], report: Output[HTML]) -> str:
    """Compare the files with each other, and publish the verdict and its report."""
    from tensormill.components import runtime

    return runtime.merge("validate", plan, {"result": result, "metrics": metrics, "report": report})


@component(Size("1", "1536Mi"), retries=0)
def validation_gate(plan: Input[Artifact]) -> str:
    """Fail if the validation failed. The report is on the task before this one."""
    from tensormill.components import runtime

    return runtime.gate(plan)


@component(Size("1", "1536Mi"), retries=0)
def validation_gate_for_one_pod(plan: Input[Artifact]) -> str:
    """Fail if the validation failed. The report is on the task before this one."""
    from tensormill.components import runtime

    return runtime.gate(plan)
