"""The options of `tensormill pack`."""

import os
import warnings
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, TypeAdapter, field_validator

from tensormill.dataset.edits import Options
from tensormill.engine.settings import (
    Exclude,
    ExcludeFrom,
    Flag,
    Keys,
    Name,
    NoReport,
    OptionalText,
    OptionalUri,
    Pattern,
    Settings,
    Shape,
    UnitSize,
    Uri,
)

UNIT_SIZE = 1 << 30
TRAIN = "train"
FOLDERS, NONE = "folders", "none"
"""The values of `labels` that name no field and no path."""


def _as_text(value: Any) -> Any:
    """A path, or the number of a tuple's item, may be given as such."""
    return str(value) if isinstance(value, int | os.PathLike) else value


# The option `schema` hides a deprecated method of pydantic's, which nothing calls.
warnings.filterwarnings("ignore", 'Field name "schema" in "PackSettings" shadows', UserWarning)


class PackSettings(Settings):
    input: Uri = Field(description="A folder of tensor files, a root with SPLIT folders, one file, or a pack.")
    split: str = Field(TRAIN, description="The split or subfolder to pack. A folder without splits is packed whole.")
    key: Keys = Field(
        default_factory=tuple,
        description="The fields to pack, by name or glob. By default all, or in class folders vae_output or the "
        "only array.",
    )
    labels: Annotated[OptionalText, BeforeValidator(_as_text), Flag(metavar="SOURCE")] = Field(
        None,
        description="A field, a folder with a file for each sample, a table of paths and labels, "
        "`folders` or `none`. By default, a dataset.json beside the files, or the class folders.",
    )
    batched: bool = Field(False, description="Each file's first axis counts samples.")
    pattern: Pattern = None
    exclude: Exclude = Field(default_factory=tuple)
    shape: Shape = Field(
        default_factory=tuple,
        description="The shape that the main field must have, such as 4,-1,-1, with -1 for any length. By default "
        "any, or in class folders the usual one.",
    )
    unit_size: UnitSize = Field(UNIT_SIZE, description="Input bytes in one shard, which is also the unit of work.")
    no_report: NoReport = False
    schema: Annotated[OptionalUri, Flag(metavar="FILE")] = Field(  # type: ignore[assignment]
        None, description="A schema.json that says what the input holds. By default, that is inferred."
    )
    layout: Literal["auto", "tensors", "classes", "fields"] = Field(
        "auto", description="What subfolders are: classes, the fields of one sample, or with `tensors` neither."
    )
    exclude_from: ExcludeFrom = None

    def options(self) -> Options:
        """`train` is no demand, since a folder without splits is packed whole."""
        shared = self.model_dump(
            include={"schema", "layout", "pattern", "exclude", "exclude_from", "shape", "batched", "labels"}
        )
        return Options(splits=() if self.split == TRAIN else (self.split,), keys=self.key, **shared)

    @field_validator("split")
    @classmethod
    def _a_name_or_nothing(cls, value: str) -> str:
        return TypeAdapter(Name).validate_python(value) if value else value
