"""The first and the last task of `preprocess`, which take all of its settings."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

# KFP wants several outputs declared as a NamedTuple call within the annotation.
# mypy: disable-error-code="valid-type"

from typing import NamedTuple

from kfp.dsl import HTML, Artifact, Dataset, Metrics, Output

from tensormill.components.define import component
from tensormill.engine.pods import SMALL


@component(SMALL, retries=0)
def check_parameters(
    output_uri: str,
    latents_uri: str,
    speech_uri: str,
    index_uri: str,
    latents_layout: str,
    key: str,
    weights: str,
    seed: int,
    speech_splits: str,
    subsample_rate: float,
    shards: int,
    use_torch: bool,
    use_gpu: bool,
    workers: int,
    fan_out: str,
    output_dataset: Output[Dataset],
) -> NamedTuple(
    "Routes",
    run=str,
    latents_in_one_pod=bool,
    latents_spread=bool,
    speech_in_one_pod=bool,
    speech_on_one_gpu=bool,
    speech_spread=bool,
    index_in_one_pod=bool,
    index_spread=bool,
):
    """Check the parameters, prepare the output folder, and measure each branch's work."""
    from tensormill.components.preprocess import tasks

    return tasks.start({"output_uri": output_uri, "latents_uri": latents_uri, "speech_uri": speech_uri, "index_uri": index_uri, "latents_layout": latents_layout, "key": key, "weights": weights, "seed": seed, "speech_splits": speech_splits, "subsample_rate": subsample_rate, "shards": shards, "use_torch": use_torch, "use_gpu": use_gpu, "workers": workers, "fan_out": fan_out}, output_dataset)


@component(SMALL)
def summarize(
    output_uri: str,
    latents_uri: str,
    speech_uri: str,
    index_uri: str,
    latents_layout: str,
    key: str,
    weights: str,
    seed: int,
    speech_splits: str,
    subsample_rate: float,
    shards: int,
    use_torch: bool,
    result: Output[Artifact],
    metrics: Output[Metrics],
    report: Output[HTML],
) -> None:
    """Sum up every branch on one page, after failures too."""
    from tensormill.components.preprocess import tasks

    tasks.summarize({"output_uri": output_uri, "latents_uri": latents_uri, "speech_uri": speech_uri, "index_uri": index_uri, "latents_layout": latents_layout, "key": key, "weights": weights, "seed": seed, "speech_splits": speech_splits, "subsample_rate": subsample_rate, "shards": shards, "use_torch": use_torch, "result": result, "metrics": metrics, "report": report})
