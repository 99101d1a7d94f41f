"""The single-pod `merge` component."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

# KFP wants several outputs declared as a NamedTuple call, and an optional artifact without `| None`.
# mypy: disable-error-code="valid-type"

from kfp.dsl import HTML, Artifact, Dataset, Input, Metrics, Output

from tensormill.components.define import PROCESSES, component
from tensormill.engine.pods import Size
from tensormill.steps.merge.settings import MergeSettings


@component(Size("2", "3Gi"), MergeSettings, public=True, workers=PROCESSES)
def merge(
    result: Output[Artifact],
    metrics: Output[Metrics],
    report: Output[HTML],
    output_dataset: Output[Dataset],
    input_uri: str = "",
    input_dataset: Input[Dataset] = None,
    output_uri: str = "",
    weights: str = "",
    quantiles: str = "",
    export: str = "",
    name: str = "",
    unit_size: int = 2097152,
    no_report: bool = False,
    workers: int = 4,
) -> str:
    """Combine finished statistics without their data, optionally weighted as a training mixture is."""
    from tensormill.components import runtime

    return runtime.whole("merge", {"input_uri": input_uri, "input_dataset": input_dataset, "output_uri": output_uri, "weights": weights, "quantiles": quantiles, "export": export, "name": name, "unit_size": unit_size, "no_report": no_report, "workers": workers, "result": result, "metrics": metrics, "report": report, "output_dataset": output_dataset})
