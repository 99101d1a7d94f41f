"""The base of each step's settings, which also drive its command and describe its components."""

import os
from collections.abc import Iterable
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ByteSize,
    ConfigDict,
    Field,
    PlainValidator,
    TypeAdapter,
    ValidationError,
)

from tensormill import storage
from tensormill.errors import UsageError

Location = str | os.PathLike[str]


def _uri(value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise ValueError("give a local path or a gs:// URI")
    return storage.normalize(value)


def _uris(value: Any) -> tuple[str, ...]:
    values = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not values:
        raise ValueError("give at least one")
    return tuple(map(_uri, values))


def _commas(value: Any) -> Any:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    if isinstance(value, Iterable):
        return [part for item in value for part in (_commas(item) if isinstance(item, str) else [item])]
    return [] if value is None else [value]


def _folder_name(value: str) -> str:
    if value in ("", ".", "..") or "/" in value or "\0" in value:
        raise ValueError(f"{value!r} is not a plain name")
    return value


def _byte_size(value: Any) -> int:
    return int(TypeAdapter(ByteSize).validate_python(value)) if isinstance(value, str) else value


Commas = BeforeValidator(_commas)
"""Lets a list be written as `a,b,c`."""
Uri = Annotated[str, PlainValidator(_uri)]
Uris = Annotated[tuple[str, ...], PlainValidator(_uris)]
OptionalUri = Annotated[str | None, PlainValidator(lambda value: _uri(value) if value else None)]
OptionalText = Annotated[str | None, BeforeValidator(lambda value: None if value == "" else value)]
Name = Annotated[str, BeforeValidator(lambda value: _folder_name(value) if isinstance(value, str) else value)]
Key = Annotated[
    OptionalText,
    Field(description="Which entry to read from files that hold a dict. By default, the only array."),
]
Pattern = Annotated[
    OptionalText,
    Field(description="Glob that picks the files: by relative path if it has a slash, otherwise by name."),
]
UnitSize = Annotated[
    int,
    BeforeValidator(_byte_size),
    Field(gt=0, description="Input bytes in one unit of work, which is the most that a killed worker loses."),
]
NoReport = Annotated[bool, Field(description="Leave out the HTML report.")]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    out: Uri = Field(description="Folder for the outputs: a path or a gs:// URI.")

    @classmethod
    def checked(cls, **options: Any) -> Self:
        try:
            return cls(**options)
        except ValidationError as error:
            raise UsageError(describe(error)) from None

    def plain(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in type(self).model_fields}


def describe(error: ValidationError) -> str:
    """pydantic's findings as one line each."""
    lines = []
    for problem in error.errors():
        name = ".".join(part for part in problem["loc"] if isinstance(part, str))
        message = problem["msg"].removeprefix("Value error, ").replace("Input should", "it must").rstrip(".")
        if problem["type"] == "extra_forbidden":
            message = "there is no such setting"
        elif problem["type"] not in ("value_error", "missing"):
            message += f" (got {problem['input']!r:.80})"
        lines.append(f"{name}: {message}." if name else f"{message}.")
    return "\n".join(lines)
