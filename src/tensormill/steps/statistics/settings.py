"""The options of `tensormill stats`."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from tensormill.dataset.choosing import Request
from tensormill.distributions.exports import QUANTILES, Exports, Quantiles
from tensormill.distributions.gaussian import Spread
from tensormill.engine.settings import Exclude, Flag, Keys, NoReport, Pattern, Settings, UnitSize, Uris
from tensormill.formats import limits

UNIT_SIZE = 2 << 30


class StatsSettings(Settings):
    inputs: Uris = Field(description="Tensor files, or folders that are searched for them.")
    key: Keys = Field(
        default_factory=tuple,
        description="A field to read, or a glob of fields. Each key is one feature. By default, the only array.",
    )
    pattern: Pattern = None
    exclude: Exclude = ()
    axis: int = Field(-1, description="The feature axis. 0 gives per-channel figures for [C, H, W].")
    flatten: bool = Field(False, description="Put every value in one dimension, as for pitch.")
    gaussian: Annotated[Spread | None, BeforeValidator(lambda value: value or None)] = Field(
        None, description="The axis holds means, and then logvar or std. Adds the figures of sampled latents."
    )
    quantiles: Quantiles = QUANTILES
    bins: int = Field(4096, ge=1, le=limits.BINS, description="Histogram bins in each dimension.")
    legacy_bins: bool = Field(False, description="Bin as the original script did. Quantiles stay exact.")
    on_bad: Literal["fail", "skip"] = Field("fail", description="At a bad file: fail, or skip it and list it.")
    export: Exports = ()
    name: Annotated[Keys, Flag(metavar="NAME")] = Field(
        default_factory=tuple, description="The n-th name renames the n-th key, in exports and stats.json."
    )
    unit_size: UnitSize = UNIT_SIZE
    no_report: NoReport = False

    def request(self) -> Request:
        return Request(self.key, self.name, self.axis, self.flatten, in_halves=self.gaussian is not None)

    @model_validator(mode="after")
    def _options_go_together(self) -> Self:
        if self.name and not self.export and len(self.key) < 2:
            raise ValueError("--name does not apply, because only exports use it. Leave it out, or give --export")
        names = (*self.name, *self.key[len(self.name) :])
        if "q01-q99" in self.export and any({"/", "\0"} & set(name) for name in names):
            raise ValueError("The q01-q99 export puts the name in a file name. Give a --name without a slash")
        if self.flatten and (self.axis != -1 or self.gaussian):
            other = "--gaussian" if self.gaussian else "--axis"
            raise ValueError(f"{other} does not apply, because --flatten leaves no feature axis. Give one of them")
        return self
