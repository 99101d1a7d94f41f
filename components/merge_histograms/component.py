"""The `merge_histograms` component."""

from kfp.dsl import HTML, Artifact, Dataset, Input, Metrics, Output

from tensormill.components.define import component
from tensormill.engine.pods import WORKER


@component(WORKER, counts="The output of a count_values task.")
def merge_histograms(
    counts: Input[Dataset],
    result: Output[Artifact],
    metrics: Output[Metrics],
    report: Output[HTML],
    output_dataset: Output[Dataset],
) -> str:
    """Add up the workers' histograms, pick the exact quantiles, and publish the statistics."""
    parameters = dict(locals())
    from tensormill.components.runtime import steps

    return steps.merge_histograms(parameters)
