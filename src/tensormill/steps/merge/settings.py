"""The options of `tensormill merge`."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from tensormill.distributions.bands import BAND_SIZE, BandSize
from tensormill.distributions.exports import Exports
from tensormill.engine.settings import Commas, Flag, Keys, NoReport, Settings, Uris, Weights, check_weights
from tensormill.formats import limits


class MergeSettings(Settings):
    inputs: Annotated[Uris, Flag(metavar="STATS...")] = Field(description="Output folders of `stats` or `merge`.")
    weights: Weights = Field(
        default_factory=tuple,
        description="Each input's share of the rows, such as 3,1. By default, every row counts the same.",
    )
    quantiles: Annotated[tuple[Annotated[float, Field(ge=0, le=1)], ...], Commas] = Field(
        default_factory=tuple,
        max_length=limits.QUANTILES,
        description="Quantiles to compute, comma-separated. By default, all that the inputs list.",
    )
    export: Exports = ()
    name: Annotated[Keys, Flag(metavar="NAME")] = Field(
        default_factory=tuple, description="The n-th name renames the first input's n-th feature."
    )
    unit_size: BandSize = BAND_SIZE
    no_report: NoReport = False

    @model_validator(mode="after")
    def _one_weight_each(self) -> Self:
        check_weights(self.weights, len(self.inputs))
        return self
