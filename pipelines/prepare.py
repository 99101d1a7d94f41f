"""Pipelines for one job each, with the parameters that most runs need."""

from tensormill.components.preprocess.settings import PreprocessSettings
from tensormill.pipelines import chains
from tensormill.pipelines.define import pipeline


@pipeline(PreprocessSettings, latents_uri="Roots of latents, episodes or other tensor files, comma-separated.")
def prepare_latents(
    latents_uri: str,
    output_uri: str = "",
    key: str = "",
    latents_schema: str = "",
    latents_axis: str = "",
    latents_gaussian: str = "",
    latents_pack: str = "auto",
    weights: str = "",
    baseline_uri: str = "",
    baseline_max_distance: float = 0.2,
    max_bad_share: float = 0.0,
    workers: int = 4,
) -> None:
    """Validate latents, take their statistics, and pack and mix them."""
    with chains.summarized(locals()) as run:
        chains.latents(run)


@pipeline(PreprocessSettings, speech_uri="Speech features in fairseq's layout.")
def prepare_speech(
    speech_uri: str,
    output_uri: str = "",
    speech_splits: str = "",
    subsample_rate: float = 0.5,
    speech_cluster_dir: str = "",
    use_gpu: bool = True,
    accelerator_type: str = "nvidia.com/gpu",
    baseline_uri: str = "",
    baseline_max_distance: float = 0.2,
    workers: int = 4,
    fan_out: str = "auto",
    max_bad_share: float = 0.0,
) -> None:
    """Validate and pool speech features, and take their statistics."""
    with chains.summarized(locals()) as run:
        chains.speech(run)


@pipeline(PreprocessSettings, index_uri="COIL's split00, split01 and so on.")
def prepare_index(
    index_uri: str,
    output_uri: str = "",
    shards: int = 1,
    use_torch: bool = False,
    workers: int = 4,
    fan_out: str = "auto",
) -> None:
    """Validate COIL's splits, and build and verify the shards of their index."""
    with chains.summarized(locals()) as run:
        chains.index(run)


@pipeline(
    PreprocessSettings,
    key="The fields to measure. By default, a LeRobot dataset's state and action, or else the main field.",
)
def prepare_robot(
    robot_uri: str,
    output_uri: str = "",
    key: str = "",
    horizon: int = 1,
    relative_to: str = "",
    relative_dims: str = "",
    robot_export: str = "openpi",
    robot_name: str = "",
    robot_schema: str = "",
    max_bad_share: float = 0.0,
    baseline_uri: str = "",
    baseline_max_distance: float = 0.2,
) -> None:
    """Validate robot episodes, measure what the policy trains on, check for drift, and export the statistics."""
    with chains.summarized(locals()) as run:
        chains.robot(run)
