"""The options of `tensormill stats`."""

import re
import warnings
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from tensormill.dataset.edits import Options
from tensormill.distributions.exports import QUANTILES, Exports, Quantiles
from tensormill.distributions.gaussian import Spread
from tensormill.distributions.view import ranges
from tensormill.engine.settings import (
    Exclude,
    ExcludeFrom,
    Flag,
    Keys,
    NoReport,
    OptionalText,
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
NO_MASK = "none"
_DIMS = re.compile(r"\s*([0-9]{1,9})\s*(?:-\s*([0-9]{1,9})\s*)?")

# The option `schema` hides a deprecated method of pydantic's, which nothing calls.
warnings.filterwarnings("ignore", 'Field name "schema" in "StatsSettings" shadows', UserWarning)


def _splits(value: Any) -> Any:
    """An empty name stands for all the splits. In a component, where an empty text is no option, a lone comma does."""
    texts = [value] if isinstance(value, str) else value
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        return value
    return tuple(name.strip() for text in texts for name in text.split(","))


def dims_in(text: str) -> tuple[int, ...]:
    """The numbers that a text such as `0-5,7` stands for, in order."""
    dims: set[int] = set()
    for item in text.split(","):
        match = _DIMS.fullmatch(item)
        if match is None or not int(match[1]) <= int(match[2] or match[1]) < limits.WIDTH:
            raise ValueError(f"{item!r} is no dimension or range. Count from 0, as in 0-5,7-12")
        dims.update(range(int(match[1]), int(match[2] or match[1]) + 1))
    return tuple(sorted(dims))


def _dims(value: Any) -> str | None:
    """A program may give numbers."""
    text = ",".join(map(str, value)) if isinstance(value, list | tuple | range) else "" if value is None else str(value)
    return ranges(dims_in(text)) if text else None


Horizon = Annotated[
    int, Field(ge=1, le=limits.HORIZON, description="From each frame, count the next N actions, as a policy's chunk.")
]
RelativeTo = Annotated[
    OptionalText,
    Flag(metavar="FIELD"),
    Field(description="Subtract this field, such as observation.state, at each chunk's first frame from its actions."),
]
RelativeDims = Annotated[
    str | None,
    BeforeValidator(_dims),
    Flag(metavar="DIMS"),
    Field(description="The dimensions that are relative, such as 0-5,7-12. By default, all."),
]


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
    exclude_from: ExcludeFrom = None
    horizon: Horizon = 1
    relative_to: RelativeTo = None
    relative_dims: RelativeDims = None
    mask: Annotated[OptionalText, Flag(metavar="FIELD")] = Field(
        None, description="Leave out the rows where this field is zero, or none. By default, an attention_mask."
    )
    skip_rows: int = Field(0, ge=0, description="Leave out each sequence's first N rows, not counting masked ones.")
    row_norms: bool = Field(False, description="Add the mean, deviation and extremes of the rows' Euclidean norms.")
    transform: Annotated[OptionalText, Flag(metavar="MODULE:FUNCTION")] = Field(
        None, description="Measure what this function makes of each sample, a dict of numpy arrays."
    )

    def dataset_options(self) -> Options:
        """With a transform, the keys and the axis are those of its results."""
        options = Options(
            schema=self.schema,
            layout=self.layout,
            pattern=self.pattern,
            exclude=self.exclude,
            exclude_from=self.exclude_from,
            splits=self.split,
        )
        return options if self.transform else replace(options, keys=self.key, axis=self.axis, flatten=self.flatten)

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
        if self.gaussian and (self.horizon > 1 or self.relative_to):
            raise ValueError("--gaussian is for latents, and --horizon and --relative-to for actions. Give one of them")
        if self.relative_dims and not self.relative_to:
            raise ValueError("--relative-dims needs --relative-to, the field to subtract")
        return self
