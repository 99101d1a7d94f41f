"""The options of `tensormill stats`."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from tensormill.distributions.exports import QUANTILES
from tensormill.engine.settings import Commas, Key, NoReport, OptionalText, Pattern, Settings, UnitSize, Uris
from tensormill.files import limits

UNIT_SIZE = 2 << 30

Export = Literal["q01-q99", "openpi", "lerobot"]


class StatsSettings(Settings):
    inputs: Uris = Field(description="Tensor files, or folders that are searched for them.")
    key: Key = None
    pattern: Pattern = None
    axis: int = Field(-1, description="The feature axis. 0 gives per-channel figures for [C, H, W].")
    quantiles: Annotated[tuple[Annotated[float, Field(ge=0, le=1)], ...], Commas] = Field(
        QUANTILES,
        min_length=1,
        max_length=limits.QUANTILES,
        description="Quantiles to compute, comma-separated.",
    )
    bins: int = Field(4096, ge=1, le=limits.BINS, description="Histogram bins in each dimension.")
    legacy_bins: bool = Field(False, description="Bin as the original script did. Quantiles stay exact.")
    on_bad: Literal["fail", "skip"] = Field("fail", description="At a bad file: fail, or skip it and list it.")
    export: Annotated[tuple[Export, ...], Commas] = Field(
        (), description="Other tools' files to write as well: q01-q99, openpi or lerobot."
    )
    name: OptionalText = Field(None, description="The feature's name in exports. By default, the key.")
    unit_size: UnitSize = UNIT_SIZE
    no_report: NoReport = False

    @model_validator(mode="after")
    def _name_fits_the_exports(self) -> Self:
        if self.name and not self.export:
            raise ValueError("--name does not apply, because only exports use it. Leave it out, or give --export")
        if "q01-q99" in self.export and {"/", "\0"} & set(self.name or self.key or ""):
            raise ValueError("The q01-q99 export puts the name in a file name. Give a --name without a slash")
        return self
