"""Finds the command to run, and refuses a repeated option in any of them."""

from collections import Counter
from typing import Any

from typer.core import TyperGroup

from tensormill.cli import steps
from tensormill.cli.step_commands import STEP_OF_COMMAND
from tensormill.errors import UsageError


# Contexts and commands are typed as Any: they are click's classes in some versions of typer, and its own in others.
class Commands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(dict.fromkeys([*STEP_OF_COMMAND, *self.commands]))

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        """A step is imported only for its own command, so that no command starts slower for a new step."""
        if cmd_name not in self.commands:
            # For an unknown name all are loaded, so that typer can suggest one.
            for name in [cmd_name] if cmd_name in STEP_OF_COMMAND else STEP_OF_COMMAND:
                self.add_command(steps.build(STEP_OF_COMMAND[name], name))
        return self.commands.get(cmd_name)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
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
