"""The `mixing` component."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.

from kfp.dsl import HTML, Artifact, Dataset, Input, Metrics, Output

from tensormill.components.define import component
from tensormill.engine.pods import SMALL
from tensormill.steps.mixing.settings import MixSettings


@component(SMALL, MixSettings)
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
    same_classes: bool = False,
    schedule: str = "",
    window: int = 0,
    output_subfolder: str = "",
) -> str:
    """Record a weighted mixture of packed datasets, for a trainer to open by one URI."""
    parameters = dict(locals())
    from tensormill.components.runtime import steps

    return steps.run("mixing", parameters)
