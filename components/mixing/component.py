"""The single-pod `mixing` component."""

from kfp.dsl import HTML, Artifact, Metrics, Output

from tensormill.components.define import SMALL, component
from tensormill.steps.mixing.settings import MixSettings


@component(SMALL, MixSettings)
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
    parameters = dict(locals())
    from tensormill.components import runtime

    return runtime.whole("mixing", parameters)
