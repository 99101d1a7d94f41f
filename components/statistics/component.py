"""The single-pod `statistics` component, and the tasks of the pipeline of that name."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

from kfp.dsl import HTML, Artifact, Input, Metrics, Output

from tensormill.components.define import PROCESSES, component
from tensormill.engine.pods import Size
from tensormill.steps.statistics.settings import StatsSettings


@component(Size("2", "3Gi"), StatsSettings, workers=PROCESSES)
def statistics(
    input_uri: str,
    output_uri: str,
    result: Output[Artifact],
    metrics: Output[Metrics],
    report: Output[HTML],
    key: str = "",
    pattern: str = "",
    axis: int = -1,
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

    return runtime.whole("statistics", {"input_uri": input_uri, "output_uri": output_uri, "key": key, "pattern": pattern, "axis": axis, "quantiles": quantiles, "bins": bins, "legacy_bins": legacy_bins, "on_bad": on_bad, "export": export, "name": name, "unit_size": unit_size, "no_report": no_report, "workers": workers, "result": result, "metrics": metrics, "report": report})


@component(Size("1", "1536Mi"), StatsSettings)
def plan_statistics(
    input_uri: str,
    output_uri: str,
    plan: Output[Artifact],
    key: str = "",
    pattern: str = "",
    axis: int = -1,
    quantiles: str = "0.01,0.5,0.99",
    bins: int = 4096,
    legacy_bins: bool = False,
    on_bad: str = "fail",
    export: str = "",
    name: str = "",
    unit_size: int = 2147483648,
    no_report: bool = False,
    workers: int = 4,
) -> list[str]:
    """List the tensor files, and divide them among the workers."""
    from tensormill.components import runtime

    return runtime.plan("statistics", {"input_uri": input_uri, "output_uri": output_uri, "key": key, "pattern": pattern, "axis": axis, "quantiles": quantiles, "bins": bins, "legacy_bins": legacy_bins, "on_bad": on_bad, "export": export, "name": name, "unit_size": unit_size, "no_report": no_report, "workers": workers, "plan": plan})


@component(Size("2", "3Gi"))
def count_values(plan: Input[Artifact], part: str) -> None:
    """Pass one: take the counts, extremes and moments of one part of the input."""
    from tensormill.components import runtime

    runtime.work("count", plan, part)


@component(Size("1", "1536Mi"))
def merge_statistics(plan: Input[Artifact]) -> str:
    """Merge pass one, and find out where each quantile lies."""
    from tensormill.components import runtime

    return runtime.merge("count", plan)


@component(Size("2", "3Gi"))
def fill_histogram(plan: Input[Artifact], part: str) -> None:
    """Pass two: fill the histograms, and collect the values around each quantile."""
    from tensormill.components import runtime

    runtime.work("histogram", plan, part)


@component(Size("1", "1536Mi"))
def merge_histogram(plan: Input[Artifact], result: Output[Artifact], metrics: Output[Metrics], report: Output[HTML]) -> str:
    """Merge pass two into the exact quantiles, and publish the statistics and their report."""
    from tensormill.components import runtime

    return runtime.merge("histogram", plan, {"result": result, "metrics": metrics, "report": report})
