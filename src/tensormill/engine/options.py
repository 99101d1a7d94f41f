"""Reads the fields of a settings class as options, for the command, the function and the components alike."""

import types
import typing
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

from pydantic.fields import FieldInfo

from tensormill.engine.settings import Flag, IsPath, Settings, Unset

T = TypeVar("T")

INPUT_NAMES = ("input", "inputs")


@dataclass(frozen=True)
class Option:
    name: str
    description: str
    kind: type
    """Of one value: bool, int, float or str."""
    choices: tuple[str, ...]
    is_list: bool
    is_path: bool
    takes_none: bool
    required: bool
    default: Any
    """None too where the default comes from a `default_factory`."""
    flag: Flag
    unset: Unset | None

    @property
    def positional(self) -> bool:
        """Whether the command takes it as an argument, and the function before `out`."""
        return self.name in INPUT_NAMES or self.flag.positional

    @property
    def label(self) -> str:
        """What it is called on the command line."""
        if self.name == "inputs":
            return "INPUT"
        return self.name.upper() if self.positional else f"--{self.name.replace('_', '-')}"


def options_of(settings: type[Settings]) -> list[Option]:
    return [_option(name, field) for name, field in settings.model_fields.items()]


def _option(name: str, field: FieldInfo) -> Option:
    kind, takes_none = _without_none(field.annotation)
    is_list = typing.get_origin(kind) is tuple
    if is_list:
        kind = _bare(typing.get_args(kind)[0])
    choices = typing.get_args(kind) if typing.get_origin(kind) is Literal else ()
    if choices and all(isinstance(choice, str) for choice in choices):
        kind = str
    if kind not in (bool, int, float, str):
        raise TypeError(f"{name}: an option is a bool, a number, a text, a Literal of texts, or a tuple of those.")
    has_plain_default = not field.is_required() and field.default_factory is None
    return Option(
        name=name,
        description=field.description or "",
        kind=kind,
        choices=choices,
        is_list=is_list,
        is_path=_marker(field, IsPath) is not None,
        takes_none=takes_none,
        required=field.is_required(),
        default=field.default if has_plain_default else None,
        flag=_marker(field, Flag) or Flag(),
        unset=_marker(field, Unset),
    )


def _without_none(annotation: Any) -> tuple[Any, bool]:
    """X and True for `X | None`. Otherwise the annotation and False."""
    if typing.get_origin(annotation) in (typing.Union, types.UnionType):
        others = [member for member in typing.get_args(annotation) if member is not types.NoneType]
        if len(others) == 1:
            return _bare(others[0]), True
    return annotation, False


def _bare(annotation: Any) -> Any:
    return typing.get_args(annotation)[0] if typing.get_origin(annotation) is Annotated else annotation


def _marker(field: FieldInfo, kind: type[T]) -> T | None:
    found = [item for item in field.metadata if isinstance(item, kind)]
    return found[-1] if found else None
