"""The first and the last task of `preprocess`, which take all of its settings."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.

# KFP wants several outputs declared as a NamedTuple call within the annotation.
# mypy: disable-error-code="valid-type"

from typing import NamedTuple

from kfp.dsl import HTML, Artifact, Dataset, Metrics, Output

from tensormill.components.define import component
from tensormill.engine.pods import SMALL


@component(SMALL, retries=0)
def check_parameters(
    output_dataset: Output[Dataset],
    output_uri: str = "",
    latents_uri: str = "",
    speech_uri: str = "",
    index_uri: str = "",
    latents_layout: str = "auto",
    key: str = "",
    weights: str = "",
    seed: int = 0,
    speech_splits: str = "",
    subsample_rate: float = 0.5,
    shards: int = 1,
    use_torch: bool = False,
    latents_pattern: str = "",
    latents_exclude: str = "",
    latents_shape: str = "",
    latents_schema: str = "",
    latents_axis: str = "",
    latents_flatten: bool = False,
    latents_gaussian: str = "",
    latents_export: str = "",
    latents_name: str = "",
    latents_pack: str = "auto",
    latents_fields: str = "",
    latents_labels: str = "",
    latents_batched: bool = False,
    latents_bucket_by: str = "",
    speech_cluster_dir: str = "",
    baseline_uri: str = "",
    baseline_max_distance: float = 0.2,
    max_bad_share: float = 0.0,
    robot_uri: str = "",
    horizon: int = 1,
    relative_to: str = "",
    relative_dims: str = "",
    robot_export: str = "openpi",
    robot_name: str = "",
    robot_schema: str = "",
    use_gpu: bool = False,
    workers: int = 4,
    fan_out: str = "auto",
) -> NamedTuple(
    "Started",
    folder=str,
    latents=bool,
    latents_with_baseline=bool,
    speech_on_gpu=bool,
    speech_on_cpu=bool,
    speech_with_baseline=bool,
    has_index=bool,
    latents_baseline=str,
    speech_baseline=str,
    axis=int,
    robot=bool,
    robot_with_baseline=bool,
    robot_baseline=str,
):
    """Check the parameters, prepare the output folder, and say which chains run."""
    parameters = dict(locals())
    from tensormill.components.preprocess import start

    return start.start(parameters)


@component(SMALL)
def summarize(
    result: Output[Artifact],
    metrics: Output[Metrics],
    report: Output[HTML],
    output_uri: str = "",
    latents_uri: str = "",
    speech_uri: str = "",
    index_uri: str = "",
    latents_layout: str = "auto",
    key: str = "",
    weights: str = "",
    seed: int = 0,
    speech_splits: str = "",
    subsample_rate: float = 0.5,
    shards: int = 1,
    use_torch: bool = False,
    latents_pattern: str = "",
    latents_exclude: str = "",
    latents_shape: str = "",
    latents_schema: str = "",
    latents_axis: str = "",
    latents_flatten: bool = False,
    latents_gaussian: str = "",
    latents_export: str = "",
    latents_name: str = "",
    latents_pack: str = "auto",
    latents_fields: str = "",
    latents_labels: str = "",
    latents_batched: bool = False,
    latents_bucket_by: str = "",
    speech_cluster_dir: str = "",
    baseline_uri: str = "",
    baseline_max_distance: float = 0.2,
    max_bad_share: float = 0.0,
    robot_uri: str = "",
    horizon: int = 1,
    relative_to: str = "",
    relative_dims: str = "",
    robot_export: str = "openpi",
    robot_name: str = "",
    robot_schema: str = "",
) -> None:
    """Sum up every branch on one page, after failures too."""
    parameters = dict(locals())
    from tensormill.components.preprocess import summary

    summary.summarize(parameters)
