"""The `statistics` pipeline."""

from kfp import dsl

from tensormill.components.define import pipeline
from tensormill.components.statistics.component import (
    count_values,
    fill_histogram,
    merge_histogram,
    merge_statistics,
    plan_statistics,
)
from tensormill.steps.statistics.settings import StatsSettings


@pipeline(StatsSettings)
def statistics(
    input_uri: str,
    output_uri: str,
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
    planned = plan_statistics(**locals())
    plan, parts = planned.outputs["plan"], planned.outputs["Output"]
    with dsl.ParallelFor(parts, name="pass one") as part:
        counted = count_values(plan=plan, part=part)
    located = merge_statistics(plan=plan).after(counted)
    with dsl.ParallelFor(parts, name="pass two") as part:
        filled = fill_histogram(plan=plan, part=part).after(located)
    uri: str = merge_histogram(plan=plan).after(filled).outputs["Output"]
    return uri
