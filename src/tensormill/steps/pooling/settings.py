"""The options of `tensormill pool`."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from tensormill.engine.sequence_settings import SequenceSettings
from tensormill.engine.settings import Commas, Flag, Name, OptionalUri, Out, Unset, Uri

TRAIN, ALL = "train", "all"
_RATE_UNSET = Unset(0.0, "Share of the frames to keep. 0 means 0.5, or all with a cluster folder.")


def _not_sampled(value: Any) -> Any:
    if value == "sample":
        raise ValueError("fairseq's `--pooling sample`, which keeps a random frame, is not offered. Give mean or max")
    return value


class PoolSettings(SequenceSettings):
    out: Annotated[Out, Flag(aliases=("--save-dir",))]
    input: Uri = Field(
        description="Sequences of features: fairseq's layout, torchaudio's parts, a file for each sample, or a pack."
    )
    split: Annotated[tuple[Name, ...], Commas] = Field(
        (TRAIN,),
        min_length=1,
        description="Splits to pool, comma-separated, or all. A dataset without splits needs none.",
    )
    subsample_rate: Annotated[float | None, _RATE_UNSET] = Field(
        None,
        gt=0,
        le=1,
        description="Share of the frames to keep. By default 0.5, or all with a cluster folder.",
    )
    remove_extra: bool = Field(False, description="Drop an utterance's last, partial window instead of padding it.")
    windows: Literal["auto", "uniform", "adaptive"] = Field(
        "auto", description="uniform, as fairseq does, or adaptive. auto is uniform only at the rates 1/k."
    )
    cluster_dir: OptionalUri = Field(
        None,
        description="The output of kmeans, or a folder with SPLIT.src or .km. Each run of equal ids is merged first.",
    )
    reduce: Annotated[Literal["mean", "max"], BeforeValidator(_not_sampled), Flag(aliases=("--pooling",))] = Field(
        "mean", description="How a window becomes one frame: mean or max."
    )
    whole: bool = Field(False, description="Reduce each sample to one vector.")

    def chosen(self, splits: Sequence[str]) -> list[str]:
        """Those to pool, of a dataset that has `splits`. A split that is itself called `all` is meant alone."""
        means_all = self.split == (ALL,) and ALL not in splits
        return list(splits if means_all and splits else dict.fromkeys(self.split))

    @property
    def rate(self) -> float | None:
        """None where there are no windows."""
        if self.subsample_rate is None and not self.cluster_dir and not self.whole:
            return 0.5
        return self.subsample_rate

    @property
    def rate_is_one_in_k(self) -> bool:
        """Only at such a rate do windows of one width keep time true."""
        return self.rate is None or self.rate == 1 / round(1 / self.rate, 0)

    @property
    def is_adaptive(self) -> bool:
        return self.windows == "adaptive" or (self.windows == "auto" and not self.rate_is_one_in_k)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.whole and (self.subsample_rate or self.remove_extra or self.windows != "auto"):
            raise ValueError("--whole has no windows. Leave out --subsample-rate, --remove-extra and --windows")
        if self.remove_extra and self.windows == "adaptive":
            raise ValueError("Adaptive windows leave nothing extra: drop --remove-extra or --windows adaptive")
        if self.remove_extra and self.is_adaptive:
            raise ValueError(
                "--remove-extra needs windows of one width, which cannot keep this rate. Drop it, take a rate such "
                "as 0.5 or 0.25, or accept fewer frames with --windows uniform"
            )
        if self.rate is None and (self.remove_extra or self.windows == "adaptive"):
            raise ValueError(
                "--remove-extra and --windows do not apply, because --cluster-dir alone only merges runs. "
                "Leave them out, or give --subsample-rate"
            )
        return self
