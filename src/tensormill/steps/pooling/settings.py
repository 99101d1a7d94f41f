"""The options of `tensormill pool`."""

import os
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from tensormill.engine.settings import Commas, Name, NoReport, OptionalUri, Settings, UnitSize, Uri

UNIT_SIZE = 1 << 30


class PoolSettings(Settings):
    input: Uri = Field(description="Folder with each split's features and lengths, in fairseq's layout.")
    split: Annotated[tuple[Name, ...], Commas] = Field(min_length=1, description="Splits to pool, comma-separated.")
    subsample_rate: float | None = Field(
        None,
        gt=0,
        le=1,
        description="Share of the frames to keep. By default 0.5, or all with a cluster folder.",
    )
    remove_extra: bool = Field(False, description="Drop an utterance's last, partial window instead of padding it.")
    windows: Literal["uniform", "adaptive"] = Field(
        "uniform", description="uniform, as fairseq does, or adaptive, which keeps time true at any rate."
    )
    cluster_dir: OptionalUri = Field(None, description="Folder with SPLIT.src. Each run of equal ids is merged first.")
    reduce: Literal["mean", "max"] = Field("mean", description="How a window becomes one frame: mean or max.")
    device: Literal["auto", "cpu", "cuda"] = Field("auto", description="auto takes a GPU if there is one.")
    unit_size: UnitSize = UNIT_SIZE
    no_report: NoReport = False

    @property
    def rate(self) -> float | None:
        """None when runs are only merged."""
        return self.subsample_rate or (None if self.cluster_dir else 0.5)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.remove_extra and self.windows == "adaptive":
            raise ValueError("Adaptive windows leave nothing extra: drop --remove-extra or --windows adaptive")
        if os.path.realpath(self.out) == os.path.realpath(self.input):
            raise ValueError("The output folder is the input folder, whose features would be overwritten")
        return self
