"""The `statistics` component."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.

from kfp.dsl import HTML, Artifact, Dataset, Input, Metrics, Output

from tensormill.components.define import component
from tensormill.engine.pods import WORKER
from tensormill.steps.statistics.settings import StatsSettings


@component(WORKER, StatsSettings)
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
    axis: int = 99,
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
    split: str = "",
    layout: str = "auto",
    schema: str = "",
    exclude_from: str = "",
    horizon: int = 1,
    relative_to: str = "",
    relative_dims: str = "",
    mask: str = "",
    skip_rows: int = 0,
    row_norms: bool = False,
    transform: str = "",
    workers: int = 4,
    fan_out: str = "auto",
    output_subfolder: str = "",
) -> str:
    """Compute exact per-dimension statistics, quantiles and histograms of tensor files."""
    parameters = dict(locals())
    from tensormill.components.runtime import steps

    return steps.run("statistics", parameters)
