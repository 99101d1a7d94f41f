"""The `kmeans` component."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.

from kfp.dsl import HTML, Artifact, Dataset, Input, Metrics, Output

from tensormill.components.define import component
from tensormill.engine.pods import GPU
from tensormill.steps.kmeans.settings import KmeansSettings


@component(GPU, KmeansSettings)
def kmeans(
    result: Output[Artifact],
    metrics: Output[Metrics],
    report: Output[HTML],
    output_dataset: Output[Dataset],
    input_uri: str = "",
    input_dataset: Input[Dataset] = None,
    output_uri: str = "",
    split: str = "",
    key: str = "",
    axis: str = "",
    batched: bool = False,
    mask: str = "",
    labels: str = "",
    layout: str = "auto",
    schema: str = "",
    pattern: str = "",
    exclude: str = "",
    exclude_from: str = "",
    use_gpu: bool = True,
    accelerator_type: str = "nvidia.com/gpu",
    unit_size: int = 1073741824,
    no_report: bool = False,
    clusters: int = 0,
    sample: float = 0.0,
    seed: int = 0,
    spherical: bool = False,
    centroids: str = "",
    workers: int = 1,
    fan_out: str = "auto",
    output_subfolder: str = "",
) -> str:
    """Fit one codebook on the training split, and label every row with its nearest centroid."""
    parameters = dict(locals())
    from tensormill.components.runtime import steps

    return steps.run("kmeans", parameters)
