"""The single-pod `drift` component, and the tasks of the pipeline of that name."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

# KFP wants several outputs declared as a NamedTuple call, and an optional artifact without `| None`.
# mypy: disable-error-code="valid-type"

from typing import NamedTuple

from kfp.dsl import HTML, Artifact, Dataset, Input, Metrics, Output

from tensormill.components.define import PROCESSES, component
from tensormill.engine.pods import Size
from tensormill.steps.drift.settings import DriftSettings


@component(Size("1", "1536Mi"), DriftSettings, public=True, retries=0, workers=PROCESSES)
def drift(
    baseline: str,
    result: Output[Artifact],
    metrics: Output[Metrics],
    report: Output[HTML],
    output_dataset: Output[Dataset],
    input_uri: str = "",
    input_dataset: Input[Dataset] = None,
    output_uri: str = "",
    max_distance: float = 0.2,
    unit_size: int = 2097152,
    no_report: bool = False,
    workers: int = 4,
) -> str:
    """Compare each dimension's statistics with a baseline, and fail if the data has drifted."""
    from tensormill.components import runtime

    return runtime.whole("drift", {"input_uri": input_uri, "input_dataset": input_dataset, "baseline": baseline, "output_uri": output_uri, "max_distance": max_distance, "unit_size": unit_size, "no_report": no_report, "workers": workers, "result": result, "metrics": metrics, "report": report, "output_dataset": output_dataset})


@component(Size("1", "1536Mi"))
def plan_drift(
    baseline: str,
    plan: Output[Artifact],
    input_uri: str = "",
    input_dataset: Input[Dataset] = None,
    output_uri: str = "",
    max_distance: float = 0.2,
    unit_size: int = 2097152,
    no_report: bool = False,
    workers: int = 4,
    fan_out: str = "auto",
) -> NamedTuple("Route", Output=bool, parts=list[str], needs_gpu=bool, uri=str):
    """Match the features with the baseline's."""
    from tensormill.components import runtime

    return tuple(runtime.plan_route("drift", {"input_uri": input_uri, "input_dataset": input_dataset, "baseline": baseline, "output_uri": output_uri, "max_distance": max_distance, "unit_size": unit_size, "no_report": no_report, "workers": workers, "fan_out": fan_out, "plan": plan}))


@component(Size("1", "1536Mi"))
def drift_in_one_pod(plan: Input[Artifact], result: Output[Artifact], metrics: Output[Metrics], report: Output[HTML]) -> None:
    """Do all that is left of the plan."""
    from tensormill.components import runtime

    runtime.finish(plan, {"result": result, "metrics": metrics, "report": report})


@component(Size("2", "3Gi"))
def compare_dimensions(plan: Input[Artifact], part: str) -> None:
    """Compare some of the dimensions with the baseline."""
    from tensormill.components import runtime

    runtime.work("compare", plan, part)


@component(Size("1", "1536Mi"))
def merge_drift(plan: Input[Artifact], result: Output[Artifact], metrics: Output[Metrics], report: Output[HTML]) -> str:
    """Publish the verdict and its report."""
    from tensormill.components import runtime

    return runtime.merge("compare", plan, {"result": result, "metrics": metrics, "report": report})


@component(Size("1", "1536Mi"), retries=0)
def drift_gate(plan: Input[Artifact]) -> str:
    """Fail if the data has drifted. The report is on the task before this one."""
    from tensormill.components import runtime

    return runtime.gate(plan)


@component(Size("1", "1536Mi"), retries=0)
def drift_gate_for_one_pod(plan: Input[Artifact]) -> str:
    """Fail if the data has drifted. The report is on the task before this one."""
    from tensormill.components import runtime

    return runtime.gate(plan)
