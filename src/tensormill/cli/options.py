"""Derives a command's arguments and flags from its settings, so that each is declared once."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import typer

from tensormill.cli.help import byte_size
from tensormill.engine.options import Option, options_of
from tensormill.engine.settings import Settings
from tensormill.errors import UsageError

_ARGUMENT_AS_FLAG = "argument_as_flag"
_WORKERS = typer.Option(None, "--workers", metavar="N", help="Processes to use. By default, the CPU quota.")


def command(
    settings: type[Settings], action: Callable[[Any, int | None], None], *, workers: bool
) -> Callable[..., None]:
    """A function for typer that checks the options, and passes the settings and the worker count to `action`."""
    options = options_of(settings)

    def run(**values: Any) -> None:
        count = values.pop("workers", None)
        if flagged := values.pop(_ARGUMENT_AS_FLAG, None):
            argument = next(option for option in options if option.positional)
            if values[argument.name]:
                raise UsageError(f"Give the input once: as {argument.label} or with {argument.flag.aliases[0]}.")
            values[argument.name] = flagged
        given = {name: value for name, value in values.items() if value is not None}
        try:
            checked = settings.checked(**given)
        except UsageError as error:
            raise UsageError(_with_labels(str(error), options)) from None
        action(checked, count)

    parameters = [parameter for option in options for parameter in _parameters(option)]
    if workers:
        parameters.append(_parameter("workers", int | None, _WORKERS))
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _with_labels(message: str, options: Sequence[Option]) -> str:
    """Each line of the settings' complaint may start with a field's name, which the user never typed."""
    labels = {option.name: option.label for option in options}
    lines = []
    for line in message.splitlines():
        name, colon, rest = line.partition(": ")
        lines.append(labels.get(name, name) + colon + rest)
    return "\n".join(lines)


def _parameters(option: Option) -> Iterator[inspect.Parameter]:
    """Values arrive as text, or as None if left out. The settings check them, the same way for every caller."""
    label, aliases = option.label, option.flag.aliases
    kind: Any = list[str] | None if option.is_list and option.flag.accumulates else str | None
    default = ... if option.required else None
    if option.positional:
        argument = typer.Argument(None if aliases else default, metavar=label, help=option.description)
        yield _parameter(option.name, kind, argument)
        if aliases:
            flag = typer.Option(None, *aliases, metavar=_metavar(option), help=f"The same as {label}.")
            yield _parameter(_ARGUMENT_AS_FLAG, kind, flag)
    elif option.kind is bool and not option.is_list:
        switch = label if option.default is False else f"{label}/--no-{label.removeprefix('--')}"
        flag = typer.Option(default, switch, *aliases, help=_help(option), show_default=False)
        yield _parameter(option.name, bool | None, flag)
    else:
        flag = typer.Option(default, label, *aliases, metavar=_metavar(option), help=_help(option), show_default=False)
        yield _parameter(option.name, kind, flag)


def _parameter(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _metavar(option: Option) -> str:
    if option.flag.metavar:
        return option.flag.metavar
    if option.choices:
        return "|".join(option.choices)
    if option.is_path:
        return "DIR"
    if option.kind is int and not option.is_list:
        return "N"
    return option.name.split("_")[-1].upper()


def _help(option: Option) -> str:
    if option.is_list and option.flag.accumulates and option.kind is str and not option.default:
        return f"{option.description} Repeat it for more."
    if option.default is None or option.default is False or option.default == ():
        return option.description
    if option.default is True:
        return f"{option.description} On by default."
    if option.name == "unit_size":
        return f"{option.description} Default: {byte_size(option.default)}."
    default = ",".join(map(str, option.default)) if option.is_list else option.default
    return f"{option.description} Default: {default}."
