"""The options of `tensormill kmeans`."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from tensormill.engine.sequence_settings import SequenceSettings
from tensormill.engine.settings import Flag, OptionalUri, Unset

MOST_CLUSTERS = 1 << 20


class KmeansSettings(SequenceSettings):
    clusters: Annotated[int | None, Unset(0), Flag(metavar="K")] = Field(
        None, ge=1, le=MOST_CLUSTERS, description="The number of centroids to fit."
    )
    sample: Annotated[float | None, Unset(0.0), Flag(metavar="SHARE")] = Field(
        None,
        gt=0,
        le=1,
        description="The share of the rows to fit on, which must fit in memory. By default about a million rows, "
        "within 2 GiB.",
    )
    seed: int = Field(0, ge=0, description="Decides the sample and the starts.")
    spherical: bool = Field(False, description="Cluster by cosine similarity. The centroids have the length 1.")
    centroids: Annotated[OptionalUri, Flag(metavar="FILE")] = Field(
        None, description="Label with this codebook, and fit none: an .npy, a joblib file, or an earlier output."
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.clusters is None and self.centroids is None:
            raise ValueError("Give --clusters, or a codebook with --centroids")
        if self.centroids and (self.sample or self.split):
            raise ValueError("--sample and --split choose the rows to fit on, but --centroids fits nothing")
        return self
