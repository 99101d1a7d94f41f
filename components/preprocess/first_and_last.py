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
    latents_pattern: str,
    latents_exclude: str,
    latents_shape: str,
    latents_schema: str,
    latents_axis: str,
    latents_flatten: bool,
    latents_gaussian: str,
    latents_export: str,
    latents_name: str,
    latents_pack: str,
    latents_fields: str,
    latents_labels: str,
    latents_batched: bool,
    latents_bucket_by: str,
    speech_cluster_dir: str,
    baseline_uri: str,
    baseline_max_distance: float,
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
    latents_comparisons=list[str],
    speech_comparisons=list[str],
):
    """Check the parameters, prepare the output folder, and measure each branch's work."""
    from tensormill.components.preprocess import tasks

    return tasks.start({"output_uri": output_uri, "latents_uri": latents_uri, "speech_uri": speech_uri, "index_uri": index_uri, "latents_layout": latents_layout, "key": key, "weights": weights, "seed": seed, "speech_splits": speech_splits, "subsample_rate": subsample_rate, "shards": shards, "use_torch": use_torch, "latents_pattern": latents_pattern, "latents_exclude": latents_exclude, "latents_shape": latents_shape, "latents_schema": latents_schema, "latents_axis": latents_axis, "latents_flatten": latents_flatten, "latents_gaussian": latents_gaussian, "latents_export": latents_export, "latents_name": latents_name, "latents_pack": latents_pack, "latents_fields": latents_fields, "latents_labels": latents_labels, "latents_batched": latents_batched, "latents_bucket_by": latents_bucket_by, "speech_cluster_dir": speech_cluster_dir, "baseline_uri": baseline_uri, "baseline_max_distance": baseline_max_distance, "use_gpu": use_gpu, "workers": workers, "fan_out": fan_out}, output_dataset)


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
    latents_pattern: str,
    latents_exclude: str,
    latents_shape: str,
    latents_schema: str,
    latents_axis: str,
    latents_flatten: bool,
    latents_gaussian: str,
    latents_export: str,
    latents_name: str,
    latents_pack: str,
    latents_fields: str,
    latents_labels: str,
    latents_batched: bool,
    latents_bucket_by: str,
    speech_cluster_dir: str,
    baseline_uri: str,
    baseline_max_distance: float,
    result: Output[Artifact],
    metrics: Output[Metrics],
    report: Output[HTML],
) -> None:
    """Sum up every branch on one page, after failures too."""
    from tensormill.components.preprocess import tasks

    tasks.summarize({"output_uri": output_uri, "latents_uri": latents_uri, "speech_uri": speech_uri, "index_uri": index_uri, "latents_layout": latents_layout, "key": key, "weights": weights, "seed": seed, "speech_splits": speech_splits, "subsample_rate": subsample_rate, "shards": shards, "use_torch": use_torch, "latents_pattern": latents_pattern, "latents_exclude": latents_exclude, "latents_shape": latents_shape, "latents_schema": latents_schema, "latents_axis": latents_axis, "latents_flatten": latents_flatten, "latents_gaussian": latents_gaussian, "latents_export": latents_export, "latents_name": latents_name, "latents_pack": latents_pack, "latents_fields": latents_fields, "latents_labels": latents_labels, "latents_batched": latents_batched, "latents_bucket_by": latents_bucket_by, "speech_cluster_dir": speech_cluster_dir, "baseline_uri": baseline_uri, "baseline_max_distance": baseline_max_distance, "result": result, "metrics": metrics, "report": report})
