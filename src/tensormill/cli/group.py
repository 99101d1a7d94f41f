"""Finds the command to run, and refuses a repeated option in any of them."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand, TyperGroup

from tensormill.cli import steps
from tensormill.cli.step_commands import STEP_COMMANDS
from tensormill.errors import UsageError


# Contexts and commands are typed as Any: they are click's classes in some versions of typer, and its own in others.
class Commands(TyperGroup):
    """A step is imported only when its command runs. Until then, a stand-in with its description is listed."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        stand_ins = {name: TyperCommand(name, short_help=text) for name, (_, text) in STEP_COMMANDS.items()}
        self.commands = {**stand_ins, **self.commands}

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Whole descriptions, with a newcomer's first commands at the top."""
        first = ["demo", "inspect", "validate"]
        listed = {name: self.commands[name] for name in [*first, *self.commands]}
        with formatter.section("Commands"):
            formatter.write_dl([(name, command.short_help or command.help) for name, command in listed.items()])

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] in STEP_COMMANDS:
            step_name, _ = STEP_COMMANDS[args[0]]
            self.add_command(steps.build(step_name, args[0]))
        name, command, arguments = super().resolve_command(ctx, args)
        if command is not None:
            _refuse_repeats(command, command.context_class(command, info_name=name, parent=ctx), arguments)
        return name, command, arguments


def _refuse_repeats(command: Any, context: Any, arguments: list[str]) -> None:
    """Left alone, the parser keeps the last value and drops the others without a word."""
    _, _, seen = command.make_parser(context).parse_args(list(arguments))
    for parameter, count in Counter(seen).items():
        if count > 1 and not parameter.multiple:
            names = " or ".join([*parameter.opts, *parameter.secondary_opts])
            raise UsageError(f"{names}: it is given {count} times, but takes one value. Give it once.")
