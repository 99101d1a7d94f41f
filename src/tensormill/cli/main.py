"""The entry point: it turns errors into messages and exit codes."""

import gc
import io
import os
import signal
import sys
import traceback
from collections.abc import Sequence

from tensormill.errors import explain

_INTERRUPTED = 128 + signal.SIGINT


def execute(arguments: Sequence[str]) -> int:
    if "--debug" in arguments:
        os.environ["TENSORMILL_DEBUG"] = "1"  # For the tasks of a pipeline.
    try:
        from tensormill.cli.app import app  # Here, so that Ctrl-C during the imports is caught too.

        app([argument for argument in arguments if argument != "--debug"], prog_name="tensormill")
    except SystemExit as stop:
        if stop.code is None:
            return 0
        return stop.code if isinstance(stop.code, int) else 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    except Exception as error:
        if "--debug" in arguments:
            traceback.print_exc()
        failure = explain(error)
        print(f"error: {failure}", file=sys.stderr)
        return failure.exit_code
    return 0


def main() -> None:
    from tensormill.engine.process import reuse_freed_memory, stop_on_sigterm

    stop_on_sigterm()
    reuse_freed_memory()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # File names need not be valid text.
    # Collecting less often, and not at all on the way out, saves a quarter of a second around numba's many objects.
    gc.set_threshold(50_000)
    code = execute(sys.argv[1:])
    gc.freeze()
    sys.exit(code)
