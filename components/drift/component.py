"""The `drift` component."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.

from kfp.dsl import HTML, Artifact, Dataset, Input, Metrics, Output

from tensormill.components.define import component
from tensormill.engine.pods import WORKER
from tensormill.steps.drift.settings import DriftSettings


@component(WORKER, DriftSettings, retries=0)
def drift(
    baseline: str,
    result: Output[Artifact],
    metrics: Output[Metrics],
    report: Output[HTML],
    output_dataset: Output[Dataset],
    input_uri: str = "",
    input_dataset: Input[Dataset] = None,
    output_uri: str = "",
    max_distance: float = 0.2,
    unit_size: int = 2097152,
    no_report: bool = False,
    workers: int = 4,
    fan_out: str = "auto",
    output_subfolder: str = "",
    gate: bool = True,
) -> str:
    """Compare each dimension's statistics with a baseline, and fail if the data has drifted."""
    parameters = dict(locals())
    from tensormill.components.runtime import steps

    return steps.run("drift", parameters)
