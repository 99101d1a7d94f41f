"""The options of the steps that learn from a dataset's rows, and then rewrite each split."""

import os
import warnings
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from tensormill.dataset.edits import Options
from tensormill.dataset.sequences import Sequences
from tensormill.engine.settings import (
    Commas,
    Device,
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
    UnitSize,
    Uri,
)

# The option `schema` hides a deprecated method of pydantic's, which nothing calls.
warnings.filterwarnings("ignore", 'Field name "schema" in "SequenceSettings" shadows', UserWarning)


class SequenceSettings(Settings):
    input: Uri = Field(description="Features in fairseq's layout, a pack, a folder of tensor files, or one file.")
    split: Annotated[tuple[Name, ...], Commas] = Field(
        default_factory=tuple, description="The splits to fit on. By default train, or all if there is none."
    )
    key: Keys = Field(default_factory=tuple, description="The field to read. By default, the main one.")
    axis: int | None = Field(None, description="The axis of the channels. By default, that is inferred.")
    batched: bool = Field(False, description="Each file's first axis counts samples.")
    mask: Annotated[OptionalText, Flag(metavar="FIELD")] = Field(
        None, description="Leave out the rows where this field is zero, or none. By default, an attention_mask."
    )
    labels: Annotated[OptionalText, Flag(metavar="SOURCE")] = Field(
        None, description="The labels that an output pack gets: a field, a folder, a table, `folders` or `none`."
    )
    layout: Literal["auto", "tensors", "classes", "fields"] = Field(
        "auto", description="What subfolders are: classes, the fields of one sample, or with `tensors` neither."
    )
    schema: Annotated[OptionalUri, Flag(metavar="FILE")] = Field(  # type: ignore[assignment]
        None, description="A schema.json that says what the input holds. By default, that is inferred."
    )
    pattern: Pattern = None
    exclude: Exclude = Field(default_factory=tuple)
    exclude_from: ExcludeFrom = None
    device: Device = "auto"
    unit_size: UnitSize = 1 << 30
    no_report: NoReport = False

    def options(self) -> Options:
        names = {"schema", "layout", "pattern", "exclude", "exclude_from", "axis", "batched", "labels"}
        return Options(splits=self.split, keys=self.key, **self.model_dump(include=names))

    def sequences(self) -> Sequences:
        return Sequences(self.input, self.options(), self.out, matrices=True, mask=self.mask)

    @model_validator(mode="after")
    def _apart(self) -> Self:
        if os.path.realpath(self.out) == os.path.realpath(self.input):
            raise ValueError("The output folder is the input folder. Choose another, such as a subfolder of it")
        return self
