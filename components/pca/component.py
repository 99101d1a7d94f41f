"""The `pca` component."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.

from kfp.dsl import HTML, Artifact, Dataset, Input, Metrics, Output

from tensormill.components.define import component
from tensormill.engine.pods import GPU
from tensormill.steps.pca.settings import PcaSettings


@component(GPU, PcaSettings)
def pca(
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
    dims: int = 0,
    whiten: bool = False,
    projection: str = "",
    workers: int = 1,
    fan_out: str = "auto",
    output_subfolder: str = "",
) -> str:
    """Find the principal components of the training split, and project every split onto them."""
    parameters = dict(locals())
    from tensormill.components.runtime import steps

    return steps.run("pca", parameters)
