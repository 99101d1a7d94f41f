"""The options of `tensormill stats`."""

import warnings
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from tensormill.dataset.edits import Options
from tensormill.distributions.exports import QUANTILES, Exports, Quantiles
from tensormill.distributions.gaussian import Spread
from tensormill.engine.settings import (
    Exclude,
    Flag,
    Keys,
    NoReport,
    OptionalUri,
    Pattern,
    Settings,
    UnitSize,
    Unset,
    Uris,
)
from tensormill.formats import limits

UNIT_SIZE = 2 << 30
NO_AXIS = 99
"""What a component is given for no axis, since a number cannot be left out there."""

# The option `schema` hides a deprecated method of pydantic's, which nothing calls.
warnings.filterwarnings("ignore", 'Field name "schema" in "StatsSettings" shadows', UserWarning)


def _splits(value: Any) -> Any:
    """An empty name stands for all the splits. In a component, where an empty text is no option, a lone comma does."""
    texts = [value] if isinstance(value, str) else value
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        return value
    return tuple(name.strip() for text in texts for name in text.split(","))


class StatsSettings(Settings):
    inputs: Uris = Field(description="Tensor files, or folders that are searched for them.")
    key: Keys = Field(
        default_factory=tuple,
        description="A field to read, or a glob of fields. Each key is one feature. By default, the main field.",
    )
    pattern: Pattern = None
    exclude: Exclude = ()
    axis: Annotated[int | None, Unset(NO_AXIS, f"The feature axis. {NO_AXIS} takes the field's channel axis.")] = Field(
        None, description="The feature axis, such as 0 for [C, H, W]. By default, the field's channel axis."
    )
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
    split: Annotated[tuple[str, ...], BeforeValidator(_splits)] = Field(
        default_factory=tuple, description="Splits to measure, or '' for all. By default, train if there is one."
    )
    layout: Literal["auto", "tensors", "classes", "fields"] = Field(
        "auto", description="auto, tensors, classes or fields. It answers a question about what the folders mean."
    )
    schema: Annotated[OptionalUri, Flag(metavar="FILE")] = Field(  # type: ignore[assignment]
        None, description="A schema.json that says what the files mean. By default, it is inferred."
    )

    def dataset_options(self) -> Options:
        return Options(
            schema=self.schema,
            layout=self.layout,
            pattern=self.pattern,
            exclude=self.exclude,
            splits=self.split,
            keys=self.key,
            axis=self.axis,
            flatten=self.flatten,
        )

    @model_validator(mode="after")
    def _options_go_together(self) -> Self:
        if self.name and not self.export and len(self.key) < 2:
            raise ValueError("--name does not apply, because only exports use it. Leave it out, or give --export")
        names = (*self.name, *self.key[len(self.name) :])
        if "q01-q99" in self.export and any({"/", "\0"} & set(name) for name in names):
            raise ValueError("The q01-q99 export puts the name in a file name. Give a --name without a slash")
        if self.flatten and (self.axis not in (None, -1) or self.gaussian):
            other = "--gaussian" if self.gaussian else "--axis"
            raise ValueError(f"{other} does not apply, because --flatten leaves no feature axis. Give one of them")
        return self
