"""The parameters of the `preprocess` pipeline, and where each branch writes."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, model_validator

from tensormill import storage
from tensormill.components.options import split_uris
from tensormill.engine.settings import Commas, IsPath, Name, OptionalText, OptionalUri, Settings, Unset, Weights
from tensormill.runs.branches import FOLDERS


def _roots(value: Any) -> tuple[str, ...]:
    return tuple(map(storage.normalize, split_uris(value) if isinstance(value, str) else value))


class PreprocessSettings(Settings):
    latents_uri: Annotated[tuple[str, ...], PlainValidator(_roots), IsPath()] = Field(
        (),
        description="Roots of class folders or tensor files, comma-separated. Empty skips this branch.",
    )
    speech_uri: OptionalUri = Field(None, description="Speech features in fairseq's layout. Empty skips this branch.")
    index_uri: OptionalUri = Field(None, description="COIL's split00, split01 and so on. Empty skips this branch.")
    latents_layout: Literal["auto", "tensors", "classes"] = Field(
        "auto", description="Latents: auto, tensors, or classes for <split>/<class>/<file>."
    )
    key: OptionalText = Field(
        None, description="Latents: which entry to read. By default, vae_output or the only array."
    )
    weights: Weights = Field(
        (), description="Latents: each root's share of the mixture, such as 3,1. By default, equal."
    )
    seed: int = Field(0, description="Latents: seeds the mixture's order.")
    speech_splits: Annotated[tuple[Name, ...], Commas] = Field(
        (), description="Speech: splits to pool. By default, all."
    )
    subsample_rate: Annotated[float, Unset(0.0)] = Field(
        0.5, gt=0, le=1, description="Speech: the share of the frames to keep."
    )
    shards: int = Field(1, ge=1, description="Index: how many shards to build, at most one for each split.")
    use_torch: bool = Field(False, description="Index: write COIL's .pt files, which its own retrievers need.")

    @property
    def branches(self) -> list[str]:
        return [name for name in FOLDERS if getattr(self, f"{name}_uri")]

    @model_validator(mode="after")
    def _has_input(self) -> Self:
        if not self.branches:
            raise ValueError("There is nothing to do. Give at least one of latents_uri, speech_uri and index_uri")
        if len(self.branches) > 1 and any(f"{self.out}/".startswith(f"{root}/") for root in self.latents_uri):
            raise ValueError("output_uri lies in latents_uri, so the other branches' outputs would be read as latents")
        return self
