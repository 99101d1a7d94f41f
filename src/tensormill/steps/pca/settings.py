"""The options of `tensormill pca`."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from tensormill.engine.sequence_settings import SequenceSettings
from tensormill.engine.settings import Flag, OptionalUri, Unset


class PcaSettings(SequenceSettings):
    dims: Annotated[int | None, Unset(0), Flag(metavar="P")] = Field(
        None, ge=1, description="The number of components to keep."
    )
    whiten: bool = Field(False, description="Scale each component to a deviation of 1.")
    projection: Annotated[OptionalUri, Flag(metavar="DIR")] = Field(
        None, description="Apply the P_pca_A.npy and P_pca_b.npy of this folder, and fit nothing."
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.dims is None and self.projection is None:
            raise ValueError("Give --dims, or an earlier projection with --projection")
        if self.projection and (self.whiten or self.split):
            raise ValueError("--whiten and --split are for a fit, but --projection applies an earlier one as it is")
        return self
