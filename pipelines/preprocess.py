"""The `preprocess` pipeline. chains.py has the steps of its three branches."""

from tensormill.components.preprocess.settings import PreprocessSettings
from tensormill.pipelines import chains
from tensormill.pipelines.define import pipeline, when


@pipeline(
    PreprocessSettings,
    use_gpu="Speech: pool on one GPU. If false, pooling runs on a CPU node.",
    accelerator_type="Speech: the Kubernetes resource name of the GPU.",
    workers="The most pods that share each step other than pooling. It changes no result.",
)
def preprocess(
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
    use_gpu: bool = True,
    accelerator_type: str = "nvidia.com/gpu",
    shards: int = 1,
    use_torch: bool = False,
    workers: int = 4,
    fan_out: str = "auto",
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
) -> None:
    """Validate and prepare latents, speech features and a COIL index. Each branch runs if its URI is given."""
    with chains.summarized(locals()) as run:
        chains.latents(run)
        chains.speech(run)
        with when(run.started["has_index"], "index"):
            chains.index(run)
