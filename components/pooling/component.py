"""The `pooling` component."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.

from kfp.dsl import HTML, Artifact, Dataset, Input, Metrics, Output

from tensormill.components.define import component
from tensormill.engine.pods import GPU
from tensormill.steps.pooling.settings import PoolSettings


@component(GPU, PoolSettings)
def pooling(
    result: Output[Artifact],
    metrics: Output[Metrics],
    report: Output[HTML],
    output_dataset: Output[Dataset],
    input_uri: str = "",
    input_dataset: Input[Dataset] = None,
    output_uri: str = "",
    split: str = "train",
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
    subsample_rate: float = 0.0,
    remove_extra: bool = False,
    windows: str = "auto",
    cluster_dir: str = "",
    reduce: str = "mean",
    whole: bool = False,
    workers: int = 1,
    fan_out: str = "auto",
    output_subfolder: str = "",
) -> str:
    """Shorten sequences of features as fairseq's mean_pool.py does, or reduce each to one vector."""
    parameters = dict(locals())
    from tensormill.components.runtime import steps

    return steps.run("pooling", parameters)
