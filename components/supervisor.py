"""Lets a task ride out faults by itself, because a stock Kubeflow retries only pods that were deleted.

The task's process forks. The child carries on as the task, and the parent waits to see how it ends. So every attempt
starts with fresh connections and memory, and finds the finished units in the work folder.
"""

import os
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress

from tensormill.errors import TransientError, UsageError

RETRIES_VARIABLE = "TENSORMILL_RETRIES"
RETRIES = 10
"""With the pauses below, these last through an outage of five minutes."""
_LONGEST_PAUSE_SECONDS = 60


def allowed_retries() -> int:
    text = os.environ.get(RETRIES_VARIABLE, str(RETRIES)).strip()
    if not text.isdecimal():
        raise UsageError(f"{RETRIES_VARIABLE}: it must be a whole number, 0 or more (got {text!r}).")
    return int(text)


def pause_before(retry: int) -> int:
    """Seconds to wait before a retry, which is counted from 1."""
    return min(1 << (retry - 1), _LONGEST_PAUSE_SECONDS)


def fork_attempts(retries: int, on_killed: Callable[[TransientError], None]) -> bool:
    """Returns once in each attempt's own process, and says whether that attempt is the last.

    The calling process never returns: it exits as the last attempt did. If that one was killed, and so could not
    report its failure, `on_killed` does.
    """
    for attempt in range(retries + 1):
        if attempt:
            pause = pause_before(attempt)
            print(f"Retry {attempt} of {retries} starts in {pause} s. Finished units are kept.", file=sys.stderr)
            time.sleep(pause)
        scratch = tempfile.mkdtemp(prefix="tensormill-")
        _flush()
        child = os.fork()
        if child == 0:
            tempfile.tempdir = os.environ["TMPDIR"] = scratch
            return attempt == retries
        code = _wait(child)
        shutil.rmtree(scratch, ignore_errors=True)  # A killed attempt may leave gigabytes.
        killer = _killing_signal(code)
        if killer:
            print(f"The task's process was killed by {killer}.", file=sys.stderr)
        elif code != TransientError.exit_code:
            break
    if killer:
        on_killed(TransientError(f"The task's process was killed by {killer}, perhaps for memory. Run again."))
        code = TransientError.exit_code
    _flush()
    os._exit(code)  # The attempt has already done all that Python does on its way out.


def _wait(child: int) -> int:
    try:
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    except (SystemExit, KeyboardInterrupt):  # The pod is being stopped.
        with suppress(ProcessLookupError, ChildProcessError):
            os.kill(child, signal.SIGTERM)
            os.waitpid(child, 0)
        raise


def _killing_signal(code: int) -> str | None:
    if code == 128 + signal.SIGTERM:  # An attempt unwinds on SIGTERM, and then exits with this.
        return signal.SIGTERM.name
    return signal.Signals(-code).name if code < 0 else None


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
