"""The packing and the mixing of `preprocess`, which differ from the steps' own components in taking several roots."""

from kfp.dsl import HTML, Dataset, Input, Metrics, Output

from tensormill.components.define import component
from tensormill.engine.pods import SMALL, WORKER


@component(WORKER)
def pack_roots(
    input_dataset: Input[Dataset],
    output_uri: str,
    output_subfolder: str,
    pack: str,
    schema: str,
    layout: str,
    pattern: str,
    exclude: str,
    shape: str,
    key: str,
    fields: str,
    labels: str,
    batched: bool,
    workers: int,
    fan_out: str,
    metrics: Output[Metrics],
    report: Output[HTML],
    output_dataset: Output[Dataset],
) -> None:
    """Pack each root into a few memory-mappable shards, if the roots hold samples."""
    parameters = dict(locals())
    from tensormill.components.preprocess import roots

    roots.pack(parameters)


@component(SMALL)
def mix_roots(
    input_dataset: Input[Dataset],
    output_uri: str,
    output_subfolder: str,
    weights: str,
    seed: int,
    bucket_by: str,
    metrics: Output[Metrics],
    report: Output[HTML],
    output_dataset: Output[Dataset],
) -> None:
    """Record a weighted mixture of the packed roots, for a trainer to open by one URI."""
    parameters = dict(locals())
    from tensormill.components.preprocess import roots

    roots.mix(parameters)
