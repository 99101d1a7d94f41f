"""The tasks of `preprocess` that no step has, or that take several roots or baselines where the step takes one."""

from kfp.dsl import HTML, Artifact, Dataset, Input, Metrics, Output

from tensormill.components.define import component
from tensormill.engine.pods import SMALL, WORKER


@component(WORKER)
def check_drift(
    input_dataset: Input[Dataset],
    output_uri: str,
    output_subfolder: str,
    baseline: str,
    max_distance: float,
    workers: int,
    fan_out: str,
    result: Output[Artifact],
    metrics: Output[Metrics],
    report: Output[HTML],
    output_dataset: Output[Dataset],
) -> None:
    """Compare the statistics with the baseline, and in a schedule also with the last run that passed."""
    parameters = dict(locals())
    from tensormill.components.preprocess import baselines

    baselines.compare(parameters)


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
    exclude_from: str,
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


@component(SMALL)
def publish_exports(
    input_dataset: Input[Dataset],
    output_uri: str,
    output_subfolder: str,
    result: Output[Artifact],
    output_dataset: Output[Dataset],
) -> None:
    """Copy the exports of statistics that passed every gate to the folder from which a trainer reads them."""
    parameters = dict(locals())
    from tensormill.components.preprocess import exports

    exports.publish(parameters)
