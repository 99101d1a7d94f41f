"""The entry point: it turns errors into messages and exit codes."""

import gc
import io
import os
import sys
import traceback
from collections.abc import Sequence
from typing import Annotated

import typer

from tensormill._version import VERSION
from tensormill.cli import pipelines
from tensormill.cli.group import Commands
from tensormill.errors import explain

app = typer.Typer(
    cls=Commands, add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)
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
    """Prepare precomputed tensors for training and retrieval. Paths may be local or gs://."""


def execute(arguments: Sequence[str]) -> int:
    if "--debug" in arguments:
        os.environ["TENSORMILL_DEBUG"] = "1"  # For the tasks of a pipeline.
    try:
        app([argument for argument in arguments if argument != "--debug"], prog_name="tensormill")
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except Exception as error:
        if "--debug" in arguments:
            traceback.print_exc()
        failure = explain(error)
        print(f"error: {failure}", file=sys.stderr)
        return failure.exit_code
    return 0


def main() -> None:
    from tensormill.engine.signals import stop_on_sigterm

    stop_on_sigterm()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # File names need not be valid text.
    # Collecting less often, and not at all on the way out, saves a quarter of a second around numba's many objects.
    gc.set_threshold(50_000)
    code = execute(sys.argv[1:])
    gc.freeze()
    sys.exit(code)
