"""The `drift` pipeline."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

from typing import Any

from kfp import dsl

from tensormill.components.define import step_pipeline, unless, when
from tensormill.components.drift.component import compare_dimensions, drift_gate, drift_gate_for_one_pod, drift_in_one_pod, merge_drift, plan_drift
from tensormill.steps.drift.settings import DriftSettings


def spread(plan: Any, parts: Any) -> Any:
    """Add the tasks that spread a plan's passes over pods, and return the last."""
    with dsl.ParallelFor(parts, name="compare") as part:
        compare_dimensions_task = compare_dimensions(plan=plan, part=part)
    merge_drift_task = merge_drift(plan=plan).after(compare_dimensions_task)
    return drift_gate(plan=plan).after(merge_drift_task)


def _follow(route: dict[str, Any]) -> str:
    """Add the tasks after the planning one. Whatever takes the returned URI waits for the whole pipeline."""
    plan = route["plan"]
    with unless(route["Output"], "in one pod"):
        drift_gate_for_one_pod(plan=plan).after(drift_in_one_pod(plan=plan))
    with when(route["Output"], "spread"):
        spread(plan, route["parts"])
    uri: str = route["uri"]
    return uri


@dsl.pipeline(name="drift")  # type: ignore[untyped-decorator]
def _of_dataset(
    input_dataset: dsl.Input[dsl.Dataset],
    baseline: str,
    output_uri: str = "",
    max_distance: float = 0.2,
    unit_size: int = 2097152,
    no_report: bool = False,
    workers: int = 4,
    fan_out: str = "auto",
) -> str:
    """Compare each dimension's statistics with a baseline, and fail if the data has drifted."""
    planning_task = plan_drift(
        input_dataset=input_dataset,
        baseline=baseline,
        output_uri=output_uri,
        max_distance=max_distance,
        unit_size=unit_size,
        no_report=no_report,
        workers=workers,
        fan_out=fan_out,
    )
    return _follow(planning_task.outputs)


@step_pipeline(DriftSettings, _of_dataset)
def drift(
    input_uri: str,
    baseline: str,
    output_uri: str = "",
    max_distance: float = 0.2,
    unit_size: int = 2097152,
    no_report: bool = False,
    workers: int = 4,
    fan_out: str = "auto",
) -> str:
    """Compare each dimension's statistics with a baseline, and fail if the data has drifted."""
    planning_task = plan_drift(
        input_uri=input_uri,
        baseline=baseline,
        output_uri=output_uri,
        max_distance=max_distance,
        unit_size=unit_size,
        no_report=no_report,
        workers=workers,
        fan_out=fan_out,
    )
    return _follow(planning_task.outputs)
