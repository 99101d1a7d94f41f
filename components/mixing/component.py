"""The single-pod `mixing` component."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

from kfp.dsl import HTML, Artifact, Metrics, Output

from tensormill.components.define import PROCESSES, component
from tensormill.engine.pods import Size
from tensormill.steps.mixing.settings import MixSettings


@component(Size("1", "1536Mi"), MixSettings, workers=PROCESSES)
def mixing(
    input_uri: str,
    output_uri: str,
    result: Output[Artifact],
    metrics: Output[Metrics],
    report: Output[HTML],
    weights: str = "",
    seed: int = 0,
    no_report: bool = False,
) -> str:
    """Record a weighted mixture of packed datasets, for a trainer to open by one URI."""
    from tensormill.components import runtime

    return runtime.whole("mixing", {"input_uri": input_uri, "output_uri": output_uri, "weights": weights, "seed": seed, "no_report": no_report, "result": result, "metrics": metrics, "report": report})
