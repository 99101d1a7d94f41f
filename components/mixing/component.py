"""The single-pod `mixing` component."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

# KFP wants several outputs declared as a NamedTuple call, and an optional artifact without `| None`.
# mypy: disable-error-code="valid-type"

from kfp.dsl import HTML, Artifact, Dataset, Input, Metrics, Output

from tensormill.components.define import PROCESSES, component
from tensormill.engine.pods import Size
from tensormill.steps.mixing.settings import MixSettings


@component(Size("1", "1536Mi"), MixSettings, public=True, workers=PROCESSES)
def mixing(
    result: Output[Artifact],
    metrics: Output[Metrics],
    report: Output[HTML],
    output_dataset: Output[Dataset],
    input_uri: str = "",
    input_dataset: Input[Dataset] = None,
    output_uri: str = "",
    weights: str = "",
    seed: int = 0,
    no_report: bool = False,
    bucket_by: str = "",
) -> str:
    """Record a weighted mixture of packed datasets, for a trainer to open by one URI."""
    from tensormill.components import runtime

    return runtime.whole("mixing", {"input_uri": input_uri, "input_dataset": input_dataset, "output_uri": output_uri, "weights": weights, "seed": seed, "no_report": no_report, "bucket_by": bucket_by, "result": result, "metrics": metrics, "report": report, "output_dataset": output_dataset})
