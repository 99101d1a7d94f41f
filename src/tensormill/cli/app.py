"""The command's own options, and its subcommands."""

from typing import Annotated

import typer

from tensormill._version import VERSION
from tensormill.cli import inspection, pipelines, status
from tensormill.cli.group import Commands
from tensormill.cli.help import Command

app = typer.Typer(
    cls=Commands,
    add_completion=False,
    no_args_is_help=True,
    epilog="`tensormill COMMAND -h` lists the options of one.",
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("inspect", cls=Command)(inspection.inspect)
app.command("status", cls=Command)(status.status)
pipelines.register(app)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"tensormill {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
    debug: Annotated[bool, typer.Option("--debug", help="Show tracebacks. It may stand anywhere.")] = False,
) -> None:
    """Prepare precomputed tensors for training and retrieval. Paths may be local, s3://, minio:// or gs://."""
