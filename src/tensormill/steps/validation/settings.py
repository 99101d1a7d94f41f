"""The options of `tensormill validate`."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from tensormill.engine.settings import Commas, Flag, Name, NoReport, OptionalText, Pattern, Settings, UnitSize, Uris

UNIT_SIZE = 256 << 20
Layout = Literal["auto", "tensors", "classes", "fairseq", "coil"]


def _length(value: Any) -> Any:
    """A shape may be pasted with its brackets, and with `*`, `?` or None for any length."""
    if isinstance(value, str):
        value = value.strip("[]() ")
    return -1 if value in ("*", "?", None) else value


Length = Annotated[int, BeforeValidator(_length), Field(ge=-1)]


class ValidateSettings(Settings):
    inputs: Uris = Field(description="The dataset's root, or several roots with the same layout.")
    layout: Layout = Field("auto", description="auto, tensors, classes, fairseq or coil.")
    split: Annotated[tuple[Name, ...], Commas] = Field(
        default_factory=tuple, description="Splits to check. By default, all."
    )
    key: OptionalText = Field(None, description="The entry that holds the sample. By default, every array is checked.")
    pattern: Pattern = None
    shape: Annotated[tuple[Length, ...], Commas, Flag(accumulates=False)] = Field(
        default_factory=tuple,
        description="The sample's shape, such as 8,32,32, with -1 for any length. By default, the majority's.",
    )
    strict: bool = Field(False, description="Also check each stored dest_path, and fail on warnings.")
    unit_size: UnitSize = UNIT_SIZE
    no_report: NoReport = False
