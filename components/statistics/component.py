"""The single-pod `statistics` component, and the tasks of the pipeline of that name."""

from kfp.dsl import HTML, Artifact, Input, Metrics, Output

from tensormill.components.define import PROCESSES, SMALL, WORKER, component
from tensormill.steps.statistics.settings import StatsSettings


@component(WORKER, StatsSettings, workers=PROCESSES)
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
    workers: int = 4,
    unit_size: int = 2 << 30,
    no_report: bool = False,
) -> str:
    """Compute exact per-dimension statistics, quantiles and histograms of tensor files."""
    parameters = dict(locals())
    from tensormill.components import runtime

    return runtime.whole("statistics", parameters)


@component(SMALL, StatsSettings)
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
    workers: int = 4,
    unit_size: int = 2 << 30,
    no_report: bool = False,
) -> list[str]:
    """List the tensor files, and divide them among the workers."""
    parameters = dict(locals())
    from tensormill.components import runtime

    return runtime.plan("statistics", parameters)


@component(WORKER)
def count_values(plan: Input[Artifact], part: str) -> None:
    """Pass one: take the counts, extremes and moments of one part of the input."""
    from tensormill.components import runtime

    runtime.work("count", plan, part)


@component(SMALL)
def merge_statistics(plan: Input[Artifact]) -> str:
    """Merge pass one, and find out where each quantile lies."""
    from tensormill.components import runtime

    return runtime.merge("count", plan)


@component(WORKER)
def fill_histogram(plan: Input[Artifact], part: str) -> None:
    """Pass two: fill the histograms, and collect the values around each quantile."""
    from tensormill.components import runtime

    runtime.work("histogram", plan, part)


@component(SMALL)
def merge_histogram(
    plan: Input[Artifact], result: Output[Artifact], metrics: Output[Metrics], report: Output[HTML]
) -> str:
    """Merge pass two into the exact quantiles, and publish the statistics and their report."""
    parameters = dict(locals())
    from tensormill.components import runtime

    return runtime.merge("histogram", plan, parameters)
