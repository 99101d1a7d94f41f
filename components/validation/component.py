"""The single-pod `validation` component, and the tasks of the pipeline of that name."""

from kfp.dsl import HTML, Artifact, Input, Metrics, Output

from tensormill.components.define import PROCESSES, SMALL, WORKER, component
from tensormill.steps.validation.settings import ValidateSettings


@component(WORKER, ValidateSettings, retries=0, workers=PROCESSES)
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
    workers: int = 4,
    unit_size: int = 256 << 20,
    no_report: bool = False,
) -> str:
    """Read every byte of a dataset, report all that is wrong, and fail if it has errors."""
    parameters = dict(locals())
    from tensormill.components import runtime

    return runtime.whole("validation", parameters)


@component(SMALL, ValidateSettings)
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
    workers: int = 4,
    unit_size: int = 256 << 20,
    no_report: bool = False,
) -> list[str]:
    """Detect the layout, list the files, and divide them among the workers."""
    parameters = dict(locals())
    from tensormill.components import runtime

    return runtime.plan("validation", parameters)


@component(WORKER)
def validate_files(plan: Input[Artifact], part: str) -> None:
    """Read every byte of one part of the dataset."""
    from tensormill.components import runtime

    runtime.work("validate", plan, part)


@component(SMALL)
def merge_validation(
    plan: Input[Artifact], result: Output[Artifact], metrics: Output[Metrics], report: Output[HTML]
) -> str:
    """Compare the files with each other, and publish the verdict and its report."""
    parameters = dict(locals())
    from tensormill.components import runtime

    return runtime.merge("validate", plan, parameters)


@component(SMALL, retries=0)
def validation_gate(plan: Input[Artifact]) -> str:
    """Fail if the validation failed. The report is on the task before this one."""
    from tensormill.components import runtime

    return runtime.gate(plan)
