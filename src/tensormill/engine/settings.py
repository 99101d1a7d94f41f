"""The base of each step's settings, which also drive its command and describe its components."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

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
from tensormill.dataset.names import split_globs
from tensormill.errors import UsageError

Location = str | os.PathLike[str]


@dataclass(frozen=True)
class Flag:
    """In an option's `Annotated` type, this says how the command takes it, where that is not the usual way."""

    aliases: tuple[str, ...] = ()
    metavar: str | None = None
    positional: bool = False
    accumulates: bool = True
    """Whether a list's flag may be repeated. A shape is a list too, but two shapes do not make a longer one."""


@dataclass(frozen=True)
class Unset:
    """In an option's `Annotated` type, the number that means "not given" to a component, since KFP has no None."""

    value: float
    description: str | None = None
    """Of the component's parameter, if the option's own does not fit it."""


class IsPath:
    """In an option's `Annotated` type, this says that its values are paths or URIs."""


class OftenSingle:
    """In a list option's `Annotated` type, this says that a manifest records one value alone, and none as null."""


def _uri(value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise ValueError("give a local path, or a gs://, s3:// or minio:// URI")
    return storage.normalize(value)


def _uris(value: Any) -> tuple[str, ...]:
    values = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not values:
        raise ValueError("give at least one")
    return tuple(map(_uri, values))


def _commas(value: Any) -> list[Any]:
    """One flat list, from a value, a comma-separated text, or a list of either."""
    if value is None:
        return []
    if isinstance(value, str) or not isinstance(value, Iterable):
        value = [value]
    items = []
    for item in value:
        if isinstance(item, str):
            items += [part.strip() for part in item.split(",") if part.strip()]
        else:
            items.append(item)
    return items


def _globs(value: Any) -> list[Any]:
    """Like `_commas`, but a comma in a glob's brackets separates nothing. A tuple's item may be given by its number."""
    if value is None:
        return []
    if isinstance(value, str) or not isinstance(value, Iterable):
        value = [value]
    items: list[Any] = []
    for item in value:
        if isinstance(item, str | int | os.PathLike):
            items += split_globs(str(item))
        else:
            items.append(item)
    return items


def _folder_name(value: Any) -> Any:
    if isinstance(value, str) and (value in ("", ".", "..") or "/" in value or "\0" in value):
        raise ValueError(f"{value!r} is not a plain name")
    return value


def _length(value: Any) -> Any:
    """A shape may be pasted with its brackets, and with `*`, `?` or None for any length."""
    if isinstance(value, str):
        value = value.strip("[]() ")
    return -1 if value in ("*", "?", None) else value


def _byte_size(value: Any) -> int:
    return int(TypeAdapter(ByteSize).validate_python(value)) if isinstance(value, str) else value


Commas = BeforeValidator(_commas)
"""Lets a list be written as `a,b,c`."""
Uri = Annotated[str, PlainValidator(_uri), IsPath()]
Uris = Annotated[tuple[str, ...], PlainValidator(_uris), IsPath()]
OptionalUri = Annotated[str | None, PlainValidator(lambda value: _uri(value) if value else None), IsPath()]
OptionalText = Annotated[str | None, BeforeValidator(lambda value: None if value == "" else value)]
Name = Annotated[str, BeforeValidator(_folder_name)]
Out = Annotated[Uri, Field(description="Folder for the outputs: a path, or a gs://, s3:// or minio:// URI.")]
Keys = Annotated[tuple[str, ...], BeforeValidator(_globs), Flag(metavar="FIELD"), OftenSingle()]
"""Names of fields, or globs for them. Give it `default_factory=tuple`, which is None in the function's signature."""
Exclude = Annotated[
    tuple[str, ...],
    BeforeValidator(_globs),
    Flag(metavar="GLOB"),
    Field(description="Globs of files or folders to leave out."),
]
ExcludeFrom = Annotated[
    OptionalUri,
    Flag(metavar="FILE"),
    Field(description="Samples to leave out: a validation.json's errors, or a text file with a name on each line."),
]
Device = Annotated[Literal["auto", "cpu", "cuda"], Field(description="auto takes a GPU if there is one.")]
Pattern = Annotated[
    OptionalText,
    Flag(metavar="GLOB"),
    Field(description="Glob that picks the files: by relative path if it has a slash, otherwise by name."),
]
UnitSize = Annotated[
    int,
    BeforeValidator(_byte_size),
    Flag(metavar="SIZE"),
    Field(gt=0, description="Input bytes in one unit of work, which is the most that a killed worker loses."),
]
Weights = Annotated[tuple[Annotated[float, Field(ge=0)], ...], Commas]
Length = Annotated[int, BeforeValidator(_length), Field(ge=-1)]
Shape = Annotated[tuple[Length, ...], Commas, Flag(accumulates=False)]
NoReport = Annotated[bool, Field(description="Leave out the HTML report.")]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    out: Out

    @classmethod
    def checked(cls, **options: Any) -> Self:
        """None stands for a default that a `default_factory` makes, as it does in a Python signature."""
        made = {name for name, field in cls.model_fields.items() if field.default_factory}
        given = {name: value for name, value in options.items() if value is not None or name not in made}
        try:
            return cls(**given)
        except ValidationError as error:
            raise UsageError(describe(error)) from None

    def plain(self) -> dict[str, Any]:
        values = {}
        for name, field in type(self).model_fields.items():
            value = getattr(self, name)
            if any(isinstance(marker, OftenSingle) for marker in field.metadata) and len(value) < 2:
                value = value[0] if value else None
            values[name] = value
        return values


def check_weights(weights: tuple[float, ...], inputs: int) -> None:
    """For a validator of the settings."""
    if weights and len(weights) != inputs:
        raise ValueError(f"There are {len(weights)} weights for {inputs} inputs. Give one for each")
    if weights and not any(weights):
        raise ValueError("At least one weight must be above 0")


def describe(error: ValidationError, *, with_values: bool = True) -> str:
    """pydantic's findings as one line each."""
    lines = []
    for problem in error.errors():
        name = ".".join(part for part in problem["loc"] if isinstance(part, str))
        message = problem["msg"].removeprefix("Value error, ").replace("Input should", "it must").rstrip(".")
        if problem["type"] == "extra_forbidden":
            message = "there is no such setting"
        elif problem["type"] == "too_short":
            if problem["input"]:
                continue  # It is short only because its items were refused, and those have lines of their own.
            message = "give at least one value"
        elif with_values and problem["type"] not in ("value_error", "missing"):
            message += f" (got {problem['input']!r:.80})"
        lines.append(f"{name}: {message}." if name else f"{message}.")
    return "\n".join(lines)
