"""The `encoding` component."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.

from kfp.dsl import HTML, Artifact, Dataset, Input, Metrics, Output

from tensormill.components.define import component
from tensormill.engine.pods import MODEL
from tensormill.steps.encoding.settings import EncodeSettings


@component(MODEL, EncodeSettings)
def encoding(
    encoder: str,
    result: Output[Artifact],
    metrics: Output[Metrics],
    report: Output[HTML],
    output_dataset: Output[Dataset],
    input_uri: str = "",
    input_dataset: Input[Dataset] = None,
    output_uri: str = "",
    layer: int = -1,
    batch_size: int = 16,
    dtype: str = "auto",
    use_gpu: bool = True,
    accelerator_type: str = "nvidia.com/gpu",
    split: str = "",
    labels: str = "auto",
    too_long: str = "refuse",
    on_bad: str = "fail",
    pattern: str = "",
    exclude: str = "",
    exclude_from: str = "",
    unit_size: int = 134217728,
    no_report: bool = False,
    workers: int = 1,
    fan_out: str = "auto",
    output_subfolder: str = "",
) -> str:
    """Run a model over pictures, audio or text, and keep its features."""
    parameters = dict(locals())
    from tensormill.components.runtime import steps

    return steps.run("encoding", parameters)
