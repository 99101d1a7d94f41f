"""The program of a helper pod: `python -m tensormill.cli.helper SHARES` does the share that its Job's index names."""

import os
import sys
import tempfile
import traceback
from contextlib import suppress
from pathlib import Path

from tensormill.engine import process, runners
from tensormill.engine.runners.indexed_job import GOOGLE_KEY_VARIABLE
from tensormill.engine.runners.shares import Shares
from tensormill.errors import explain
from tensormill.steps import step_named

_TERMINATION_LOG = Path("/dev/termination-log")
_LONGEST_MESSAGE = 4096
"""Of a longer one, Kubernetes would keep the end."""


def main(shares_uri: str) -> int:
    process.stop_on_sigterm()
    process.reuse_freed_memory()
    try:
        _write_google_key()
        shares = Shares.load(shares_uri)
        shares.work(step_named(shares.step), int(os.environ["JOB_COMPLETION_INDEX"]), runners.cores_of_task())
    except Exception as error:
        failure = explain(error)
        if failure is not error:
            traceback.print_exc()
        print(failure, file=sys.stderr)
        if _TERMINATION_LOG.is_file():  # The lead reads this in the pod's status.
            with suppress(OSError):
                _TERMINATION_LOG.write_bytes(str(failure).encode(errors="backslashreplace")[:_LONGEST_MESSAGE])
        return failure.exit_code
    return 0


def _write_google_key() -> None:
    """Google's client takes a key only from a file."""
    if key := os.environ.pop(GOOGLE_KEY_VARIABLE, None):
        with tempfile.NamedTemporaryFile("w", delete=False) as file:
            file.write(key)
        os.environ["GOOGLE_APPLICATION_CREDENTIALS"] = file.name


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
