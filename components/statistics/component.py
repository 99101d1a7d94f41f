"""The single-pod `statistics` component, and the tasks of the pipeline of that name."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

# KFP wants several outputs declared as a NamedTuple call, and an optional artifact without `| None`.
# mypy: disable-error-code="valid-type"

from typing import NamedTuple

from kfp.dsl import HTML, Artifact, Dataset, Input, Metrics, Output

from tensormill.components.define import PROCESSES, component
from tensormill.engine.pods import Size
from tensormill.steps.statistics.settings import StatsSettings


@component(Size("2", "3Gi"), StatsSettings, public=True, workers=PROCESSES)
def statistics(
    result: Output[Artifact],
    metrics: Output[Metrics],
    report: Output[HTML],
    output_dataset: Output[Dataset],
    input_uri: str = "",
    input_dataset: Input[Dataset] = None,
    output_uri: str = "",
    key: str = "",
    pattern: str = "",
    exclude: str = "",
    axis: int = -1,
    flatten: bool = False,
    gaussian: str = "",
    quantiles: str = "0.01,0.5,0.99",
    bins: int = 4096,
    legacy_bins: bool = False,
    on_bad: str = "fail",
    export: str = "",
    name: str = "",
    unit_size: int = 2147483648,
    no_report: bool = False,
    workers: int = 4,
) -> str:
    """Compute exact per-dimension statistics, quantiles and histograms of tensor files."""
    from tensormill.components import runtime

    return runtime.whole("statistics", {"input_uri": input_uri, "input_dataset": input_dataset, "output_uri": output_uri, "key": key, "pattern": pattern, "exclude": exclude, "axis": axis, "flatten": flatten, "gaussian": gaussian, "quantiles": quantiles, "bins": bins, "legacy_bins": legacy_bins, "on_bad": on_bad, "export": export, "name": name, "unit_size": unit_size, "no_report": no_report, "workers": workers, "result": result, "metrics": metrics, "report": report, "output_dataset": output_dataset})


@component(Size("1", "1536Mi"))
def plan_statistics(
    plan: Output[Artifact],
    input_uri: str = "",
    input_dataset: Input[Dataset] = None,
    output_uri: str = "",
    key: str = "",
    pattern: str = "",
    exclude: str = "",
    axis: int = -1,
    flatten: bool = False,
    gaussian: str = "",
    quantiles: str = "0.01,0.5,0.99",
    bins: int = 4096,
    legacy_bins: bool = False,
    on_bad: str = "fail",
    export: str = "",
    name: str = "",
    unit_size: int = 2147483648,
    no_report: bool = False,
    workers: int = 4,
    fan_out: str = "auto",
) -> NamedTuple("Route", Output=bool, parts=list[str], needs_gpu=bool, uri=str):
    """List the tensor files, and divide them among the workers."""
    from tensormill.components import runtime

    return tuple(runtime.plan_route("statistics", {"input_uri": input_uri, "input_dataset": input_dataset, "output_uri": output_uri, "key": key, "pattern": pattern, "exclude": exclude, "axis": axis, "flatten": flatten, "gaussian": gaussian, "quantiles": quantiles, "bins": bins, "legacy_bins": legacy_bins, "on_bad": on_bad, "export": export, "name": name, "unit_size": unit_size, "no_report": no_report, "workers": workers, "fan_out": fan_out, "plan": plan}))


@component(Size("2", "3Gi"))
def statistics_in_one_pod(plan: Input[Artifact], result: Output[Artifact], metrics: Output[Metrics], report: Output[HTML]) -> None:
    """Do all that is left of the plan."""
    from tensormill.components import runtime

    runtime.finish(plan, {"result": result, "metrics": metrics, "report": report})


@component(Size("2", "3Gi"))
def count_values(plan: Input[Artifact], part: str) -> None:
    """Pass one: count the values of one part of the input."""
    from tensormill.components import runtime

    runtime.work("count", plan, part)


@component(Size("2", "3Gi"))
def add_counts(plan: Input[Artifact], part: str) -> None:
    """Add up pass one for some of the dimensions."""
    from tensormill.components import runtime

    runtime.work("totals", plan, part)


@component(Size("1", "1536Mi"))
def merge_statistics(plan: Input[Artifact], parts: list[str]) -> NamedTuple("Parts", totals_parts=list[str], histogram_parts=list[str], quantiles_parts=list[str]):
    """Check pass one, and decide what is left to do."""
    from tensormill.components import runtime

    return runtime.route("count", plan, parts)


@component(Size("2", "3Gi"))
def fill_histogram(plan: Input[Artifact], part: str) -> None:
    """Pass two: fill the histograms, and collect the values around each quantile."""
    from tensormill.components import runtime

    runtime.work("histogram", plan, part)


@component(Size("2", "3Gi"))
def pick_quantiles(plan: Input[Artifact], part: str) -> None:
    """Add up pass two for some of the dimensions."""
    from tensormill.components import runtime

    runtime.work("quantiles", plan, part)


@component(Size("1", "1536Mi"))
def merge_histogram(plan: Input[Artifact], result: Output[Artifact], metrics: Output[Metrics], report: Output[HTML]) -> str:
    """Publish the statistics, their state and their report."""
    from tensormill.components import runtime

    return runtime.merge("histogram", plan, {"result": result, "metrics": metrics, "report": report})
