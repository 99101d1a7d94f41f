"""The options of `tensormill validate`."""

import warnings
from typing import Annotated, Literal

from pydantic import Field

from tensormill.engine.settings import (
    Commas,
    Exclude,
    ExcludeFrom,
    Flag,
    Keys,
    Name,
    NoReport,
    OptionalUri,
    Pattern,
    Settings,
    Shape,
    UnitSize,
    Uris,
)

UNIT_SIZE = 256 << 20
Layout = Literal["auto", "tensors", "classes", "fields", "fairseq", "coil"]


# The option `schema` hides a deprecated method of pydantic's, which nothing calls.
warnings.filterwarnings("ignore", 'Field name "schema" in "ValidateSettings" shadows', UserWarning)


class ValidateSettings(Settings):
    inputs: Uris = Field(description="The dataset's root, or several roots with the same layout.")
    layout: Layout = Field("auto", description="auto, tensors, classes, fields, fairseq or coil.")
    split: Annotated[tuple[Name, ...], Commas] = Field(
        default_factory=tuple, description="Splits to check. By default, all."
    )
    key: Keys = Field(default_factory=tuple, description="Fields to check, by name or glob. By default, all.")
    pattern: Pattern = None
    exclude: Exclude = Field(default_factory=tuple)
    shape: Shape = Field(
        default_factory=tuple,
        description="The main array's shape, such as 8,32,32, with -1 for any length. By default, it is inferred.",
    )
    schema: Annotated[OptionalUri, Flag(metavar="FILE")] = Field(  # type: ignore[assignment]
        None, description="A schema.json to enforce. Every departure from it is an error."
    )
    batched: bool = Field(False, description="Each file's first axis counts samples.")
    strict: bool = Field(False, description="Also check each stored dest_path, and fail on warnings.")
    unit_size: UnitSize = UNIT_SIZE
    no_report: NoReport = False
    exclude_from: ExcludeFrom = None
    max_bad_share: float = Field(
        0.0,
        ge=0,
        lt=1,
        description="Pass if at most this share of the samples is bad, such as 0.001. Later steps must leave them out.",
    )
