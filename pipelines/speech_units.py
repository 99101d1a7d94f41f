"""The `speech_units` pipeline: wav2vec-U's preparation of audio, with one pass of the model."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from tensormill import components
from tensormill.components.reference.component import choose_folder
from tensormill.engine.settings import ExcludeFrom, Settings, Unset, Uri
from tensormill.pipelines.define import pipeline, when
from tensormill.steps.encoding.settings import EncodeSettings
from tensormill.steps.pooling.settings import ALL

_LAYER_UNSET = Unset(-1, "Of an hf: model, keep hidden_states[N], or with -1 its output. wav2vec-U takes 15 of 24.")


class SpeechUnitsSettings(Settings):
    audio_uri: Uri = Field(
        description="A folder of fairseq's .tsv manifests, which gives its layout, or of audio files."
    )
    encoder: str = Field(description="hf:MODEL, such as hf:facebook/wav2vec2-large-lv60, or your own FILE.py:FUNCTION.")
    layer: Annotated[int | None, _LAYER_UNSET] = None
    clusters: int = Field(128, ge=1, description="How many units the codebook has.")
    pca_dims: int = Field(512, ge=1, description="The width of the projected features, at most the model's.")
    subsample_rate: float = Field(
        0.5, ge=0, le=1, description="The share of the frames to keep after merging each unit's. 0 only merges."
    )
    too_long: Literal["refuse", "split", "cut"] = Field(
        "refuse", description="At a clip that is too long for an hf: model: refuse, split or cut it."
    )
    exclude_from: ExcludeFrom = None

    @model_validator(mode="after")
    def _can_encode(self) -> Self:
        EncodeSettings.checked(input=self.audio_uri, **self.model_dump(include={"out", "encoder", "layer", "too_long"}))
        return self


@pipeline(SpeechUnitsSettings, workers="The most pods that share each step, each with a GPU. It changes no result.")
def speech_units(
    audio_uri: str,
    encoder: str,
    output_uri: str = "",
    layer: int = -1,
    clusters: int = 128,
    pca_dims: int = 512,
    subsample_rate: float = 0.5,
    too_long: str = "refuse",
    exclude_from: str = "",
    use_gpu: bool = True,
    accelerator_type: str = "nvidia.com/gpu",
    workers: int = 1,
    fan_out: str = "auto",
) -> str:
    """Encode audio, cluster and project its features, and pool them by cluster, as wav2vec-U does."""
    folder = choose_folder(output_uri=output_uri).outputs["Output"]
    for on_gpu, name in ((True, "on a GPU"), (False, "on CPUs")):
        shared: dict[str, Any] = {"output_uri": folder, "workers": workers, "fan_out": fan_out}
        shared |= {"use_gpu": on_gpu, "accelerator_type": accelerator_type}
        with when(use_gpu, name, value=on_gpu):
            features = components.encoding(
                input_uri=audio_uri,
                encoder=encoder,
                layer=layer,
                too_long=too_long,
                exclude_from=exclude_from,
                output_subfolder="features",
                **shared,
            ).outputs["output_dataset"]
            labelled = components.kmeans(
                input_dataset=features, clusters=clusters, output_subfolder="clusters", **shared
            )
            projected = components.pca(input_dataset=features, dims=pca_dims, output_subfolder="pca", **shared)
            components.pooling(
                input_dataset=projected.outputs["output_dataset"],
                cluster_dir=labelled.outputs["Output"],
                split=ALL,
                subsample_rate=subsample_rate,
                output_subfolder="pooled",
                **shared,
            )
    return folder  # type: ignore[no-any-return]
