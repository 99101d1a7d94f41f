"""The first and the last task of `preprocess`, which take all of its settings."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

# KFP wants several outputs declared as a NamedTuple call within the annotation.
# mypy: disable-error-code="valid-type"

from typing import NamedTuple

from kfp.dsl import HTML, Artifact, Metrics, Output

from tensormill.components.define import component
from tensormill.components.preprocess.settings import PreprocessSettings
from tensormill.engine.pods import SMALL


@component(SMALL, PreprocessSettings, retries=0)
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
    workers: int,
) -> NamedTuple(
    "Folders",
    latents_validation=str,
    latents_statistics=str,
    latents_packed=str,
    latents_mixture=str,
    speech_validation=str,
    speech_pooled=str,
    speech_statistics=str,
    index_validation=str,
    index_shards=str,
):
    """Check the parameters, and name each step's output folder."""
    from tensormill.components.preprocess import routes

    return tuple(routes.folders({"output_uri": output_uri, "latents_uri": latents_uri, "speech_uri": speech_uri, "index_uri": index_uri, "latents_layout": latents_layout, "key": key, "weights": weights, "seed": seed, "speech_splits": speech_splits, "subsample_rate": subsample_rate, "shards": shards, "use_torch": use_torch, "workers": workers}))


@component(SMALL, PreprocessSettings)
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
    from tensormill.components.preprocess import summary

    summary.summarize({"output_uri": output_uri, "latents_uri": latents_uri, "speech_uri": speech_uri, "index_uri": index_uri, "latents_layout": latents_layout, "key": key, "weights": weights, "seed": seed, "speech_splits": speech_splits, "subsample_rate": subsample_rate, "shards": shards, "use_torch": use_torch, "result": result, "metrics": metrics, "report": report})
