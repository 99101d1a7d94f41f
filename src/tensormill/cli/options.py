"""Derives a command's arguments and flags from its settings, so that each is declared once."""

import inspect
import re
import typing
from collections.abc import Callable, Iterator
from typing import Any

import typer
from pydantic.fields import FieldInfo

from tensormill.engine.settings import Settings
from tensormill.errors import UsageError

_ARGUMENTS = {"inputs": "INPUT", "input": "INPUT", "index": "INDEX"}
_AS_FLAG = "input_as_flag"
_REPEATED = {"inputs", "export"}
_METAVARS = {"out": "DIR", "cluster_dir": "DIR", "queries": "DIR", "unit_size": "BYTES", "pattern": "GLOB"}
_WORKERS = typer.Option(None, "--workers", metavar="N", help="Processes to use. By default, the CPU quota.")


def command(
    settings: type[Settings],
    action: Callable[[Any, int | None], None],
    *,
    aliases: dict[str, tuple[str, ...]] | None = None,
    workers: bool = True,
) -> Callable[..., None]:
    """A function for typer that checks the options and passes the settings to `action`."""

    def run(**options: Any) -> None:
        count = options.pop("workers", None)
        if flagged := options.pop(_AS_FLAG, None):
            if options["input"]:
                raise UsageError("Give the input once: as INPUT or with --dir.")
            options["input"] = flagged
        try:
            checked = settings.checked(**{name: value for name, value in options.items() if value is not None})
        except UsageError as error:
            flags = re.sub(r"(?m)^(\w+): ", lambda match: _as_flag(match[1], settings), str(error))
            raise UsageError(flags) from None
        action(checked, count)

    parameters = list(_parameters(settings, aliases or {}))
    if workers:
        parameters.append(_parameter("workers", int | None, _WORKERS))
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _as_flag(name: str, settings: type[Settings]) -> str:
    if name in _ARGUMENTS:
        return f"{_ARGUMENTS[name]}: "
    return f"--{name.replace('_', '-')}: " if name in settings.model_fields else f"{name}: "


def _parameters(settings: type[Settings], aliases: dict[str, tuple[str, ...]]) -> Iterator[inspect.Parameter]:
    """Values arrive as text and are left to the settings, which check them the same way for every caller."""
    for name, field in settings.model_fields.items():
        kind: Any = list[str] if name in _REPEATED else str
        flags = (f"--{name.replace('_', '-')}", *aliases.get(name, ()))
        if name in _ARGUMENTS:
            needed = None if name in aliases else ...
            yield _parameter(
                name, kind | None, typer.Argument(needed, metavar=_ARGUMENTS[name], help=field.description)
            )
            if name in aliases:
                option = typer.Option(None, *aliases[name], metavar="DIR", help=f"The same as {_ARGUMENTS[name]}.")
                yield _parameter(_AS_FLAG, str | None, option)
        elif field.annotation is bool:
            yield _parameter(name, bool, typer.Option(False, *flags, help=field.description))
        else:
            default = ... if field.is_required() else None
            metavar = _metavar(name, field)
            option = typer.Option(default, *flags, metavar=metavar, help=_help(field), show_default=False)
            yield _parameter(name, kind | None, option)


def _parameter(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _metavar(name: str, field: FieldInfo) -> str:
    if typing.get_origin(field.annotation) is typing.Literal:
        return "|".join(typing.get_args(field.annotation))
    return (
        "FILE"
        if "File" in (field.description or "")
        else _METAVARS.get(name, "N" if field.annotation is int else name.rpartition("_")[2].upper())
    )


def _help(field: FieldInfo) -> str:
    if field.is_required() or field.default in (None, ()):
        return field.description or ""
    default = ",".join(map(str, field.default)) if isinstance(field.default, tuple) else field.default
    return f"{field.description} Default: {default}."
