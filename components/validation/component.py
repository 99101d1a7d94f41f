"""The single-pod `validation` component, and the tasks of the pipeline of that name."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

from kfp.dsl import HTML, Artifact, Input, Metrics, Output

from tensormill.components.define import PROCESSES, component
from tensormill.engine.pods import Size
from tensormill.steps.validation.settings import ValidateSettings


@component(Size("2", "3Gi"), ValidateSettings, retries=0, workers=PROCESSES)
def validation(
    input_uri: str,
    output_uri: str,
    result: Output[Artifact],
    metrics: Output[Metrics],
    report: Output[HTML],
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
    from tensormill.components import runtime

    return runtime.whole("validation", {"input_uri": input_uri, "output_uri": output_uri, "layout": layout, "split": split, "key": key, "pattern": pattern, "shape": shape, "strict": strict, "unit_size": unit_size, "no_report": no_report, "workers": workers, "result": result, "metrics": metrics, "report": report})


@component(Size("1", "1536Mi"), ValidateSettings)
def plan_validation(
    input_uri: str,
    output_uri: str,
    plan: Output[Artifact],
    layout: str = "auto",
    split: str = "",
    key: str = "",
    pattern: str = "",
    shape: str = "",
    strict: bool = False,
    unit_size: int = 268435456,
    no_report: bool = False,
    workers: int = 4,
) -> list[str]:
    """Detect the layout, list the files, and divide them among the workers."""
    from tensormill.components import runtime

    return runtime.plan("validation", {"input_uri": input_uri, "output_uri": output_uri, "layout": layout, "split": split, "key": key, "pattern": pattern, "shape": shape, "strict": strict, "unit_size": unit_size, "no_report": no_report, "workers": workers, "plan": plan})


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
