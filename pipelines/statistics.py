"""The `statistics` pipeline."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

from typing import Any

from kfp import dsl

from tensormill.components.define import step_pipeline, unless, when
from tensormill.components.statistics.component import add_counts, count_values, fill_histogram, merge_histogram, merge_statistics, pick_quantiles, plan_statistics, statistics_in_one_pod
from tensormill.steps.statistics.settings import StatsSettings


# A pipeline of its own, because kfp.local can loop over a task's named outputs only within an inner group.
@dsl.pipeline(name="rest-of-statistics")  # type: ignore[untyped-decorator]
def _later_loops(plan: dsl.Input[dsl.Artifact], totals_parts: list[str], histogram_parts: list[str], quantiles_parts: list[str]) -> None:
    with dsl.ParallelFor(totals_parts, name="totals") as part:
        add_counts_task = add_counts(plan=plan, part=part)
    with dsl.ParallelFor(histogram_parts, name="pass two") as part:
        fill_histogram_task = fill_histogram(plan=plan, part=part).after(add_counts_task)
    with dsl.ParallelFor(quantiles_parts, name="quantiles") as part:
        pick_quantiles(plan=plan, part=part).after(fill_histogram_task)


def spread(plan: Any, parts: Any) -> Any:
    """Add the tasks that spread a plan's passes over pods, and return the last."""
    with dsl.ParallelFor(parts, name="pass one") as part:
        count_values_task = count_values(plan=plan, part=part)
    chosen = merge_statistics(plan=plan, parts=parts).after(count_values_task).outputs
    later_loops = _later_loops(plan=plan, **chosen)
    return merge_histogram(plan=plan).after(later_loops)


def _follow(route: dict[str, Any]) -> str:
    """Add the tasks after the planning one. Whatever takes the returned URI waits for the whole pipeline."""
    plan = route["plan"]
    with unless(route["Output"], "in one pod"):
        statistics_in_one_pod(plan=plan)
    with when(route["Output"], "spread"):
        spread(plan, route["parts"])
    uri: str = route["uri"]
    return uri


@dsl.pipeline(name="statistics")  # type: ignore[untyped-decorator]
def _of_dataset(
    input_dataset: dsl.Input[dsl.Dataset],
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
) -> str:
    """Compute exact per-dimension statistics, quantiles and histograms of tensor files."""
    planning_task = plan_statistics(
        input_dataset=input_dataset,
        output_uri=output_uri,
        key=key,
        pattern=pattern,
        exclude=exclude,
        axis=axis,
        flatten=flatten,
        gaussian=gaussian,
        quantiles=quantiles,
        bins=bins,
        legacy_bins=legacy_bins,
        on_bad=on_bad,
        export=export,
        name=name,
        unit_size=unit_size,
        no_report=no_report,
        workers=workers,
        fan_out=fan_out,
    )
    return _follow(planning_task.outputs)


@step_pipeline(StatsSettings, _of_dataset)
def statistics(
    input_uri: str,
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
) -> str:
    """Compute exact per-dimension statistics, quantiles and histograms of tensor files."""
    planning_task = plan_statistics(
        input_uri=input_uri,
        output_uri=output_uri,
        key=key,
        pattern=pattern,
        exclude=exclude,
        axis=axis,
        flatten=flatten,
        gaussian=gaussian,
        quantiles=quantiles,
        bins=bins,
        legacy_bins=legacy_bins,
        on_bad=on_bad,
        export=export,
        name=name,
        unit_size=unit_size,
        no_report=no_report,
        workers=workers,
        fan_out=fan_out,
    )
    return _follow(planning_task.outputs)
