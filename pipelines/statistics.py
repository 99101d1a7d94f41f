"""The `statistics` pipeline."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

from kfp import dsl

from tensormill.components.define import pipeline
from tensormill.components.statistics.component import count_values, fill_histogram, merge_histogram, merge_statistics, plan_statistics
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
    unit_size: int = 2147483648,
    no_report: bool = False,
    workers: int = 4,
) -> str:
    """Compute exact per-dimension statistics, quantiles and histograms of tensor files."""
    planning_task = plan_statistics(
        input_uri=input_uri,
        output_uri=output_uri,
        key=key,
        pattern=pattern,
        axis=axis,
        quantiles=quantiles,
        bins=bins,
        legacy_bins=legacy_bins,
        on_bad=on_bad,
        export=export,
        name=name,
        unit_size=unit_size,
        no_report=no_report,
        workers=workers,
    )
    plan, plan_parts = planning_task.outputs["plan"], planning_task.outputs["Output"]
    with dsl.ParallelFor(plan_parts, name="pass one") as part:
        count_values_task = count_values(plan=plan, part=part)
    merge_statistics_task = merge_statistics(plan=plan).after(count_values_task)
    with dsl.ParallelFor(plan_parts, name="pass two") as part:
        fill_histogram_task = fill_histogram(plan=plan, part=part).after(merge_statistics_task)
    merge_histogram_task = merge_histogram(plan=plan).after(fill_histogram_task)
    finished_uri: str = merge_histogram_task.outputs["Output"]
    return finished_uri
