"""The commands that run a step on this machine."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Any

import typer

from tensormill.cli.help import Command
from tensormill.steps import step_named

if TYPE_CHECKING:
    from tensormill.engine.settings import Settings
    from tensormill.engine.step import AnyStep, Tool


def build(step_name: str, name: str) -> Any:
    """The command called `name`, which is a step's own or one of its tools."""
    from tensormill.cli.options import command

    step = step_named(step_name)
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    if name == step.command:
        description, function = step.description, command(step.settings, partial(_run, step), workers=True)
    else:
        tool = step.tool(name)
        description, function = tool.description, command(tool.settings, partial(_run_tool, tool), workers=False)
    app.command(name, cls=Command, help=description)(function)
    return typer.main.get_command(app)


def _run_tool(tool: "Tool[Any]", settings: "Settings", _: int | None) -> None:
    print(tool.run(settings))


def _run(step: "AnyStep", settings: "Settings", count: int | None) -> None:
    from tensormill.engine import runners
    from tensormill.engine.step import summing_up

    outcome = runners.run_command(step, settings, count)
    if outcome.up_to_date:
        print("Up to date: nothing was redone.")
    for manifest in summing_up(outcome.manifests, settings.out):
        for warning in manifest["warnings"]:
            print(f"warning: {warning}", file=sys.stderr)
        names = list(manifest.outputs)
        listed = ", ".join(names if len(names) <= 8 else [*names[:2], "...", *names[-4:]])
        print(manifest["summary"])
        print(f"Outputs in {manifest.folder}" + (f": {listed}" if listed else ""))
