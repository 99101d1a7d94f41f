"""How tensormill's own processes stop and get their memory. A program that imports tensormill keeps its own ways."""

import ctypes
import os
import platform
import signal
import threading
import time
from functools import cache

_EXIT_CODE = 128 + signal.SIGTERM
_SECONDS_TO_UNWIND = 3

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGEST_REUSED = 32 << 20
_MOST_KEPT = 96 << 20


class Terminated(SystemExit):
    """The process got SIGTERM. No data is to blame for that."""


def reuse_freed_memory() -> None:
    """glibc hands large arrays back to the system at once, and the next ones then cost a fault for each page."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, _LARGEST_REUSED)
        libc.mallopt(_M_TRIM_THRESHOLD, _MOST_KEPT)


def stop_on_sigterm() -> None:
    """Unwind on SIGTERM, which a container's first process would ignore. Finished units are already saved.

    A forked process must call this again.
    """
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, _unwind)
        _start_watching(os.getpid())


def _unwind(number: int, frame: object) -> None:
    signal.signal(signal.SIGTERM, lambda *_: None)  # A second one would interrupt the cleaning up.
    raise Terminated(_EXIT_CODE)


@cache
def _start_watching(process_id: int) -> None:
    """Starts one watching thread for each process.

    Python runs a handler only when the main thread next runs Python code. That may be long after the signal, if the
    thread is waiting or computing. But Python writes the signal's number to its wake-up pipe at once.
    """
    reading_end, writing_end = os.pipe()
    os.set_blocking(writing_end, False)
    signal.set_wakeup_fd(writing_end)
    threading.Thread(target=_exit_soon_after_sigterm, args=[reading_end], daemon=True).start()


def _exit_soon_after_sigterm(pipe: int) -> None:
    while signal.SIGTERM not in os.read(pipe, 1):
        pass
    time.sleep(_SECONDS_TO_UNWIND)  # Requests in flight must not hold up the exit for longer.
    os._exit(_EXIT_CODE)
