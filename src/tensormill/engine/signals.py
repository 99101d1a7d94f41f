"""Stopping promptly when a pod is pre-empted."""

import os
import signal
import threading


def stop_on_sigterm() -> None:
    """Unwind on SIGTERM, which a container's first process would ignore. Finished units are already saved."""

    def stop(number: int, frame: object) -> None:
        deadline = threading.Timer(3, os._exit, [128 + number])  # Requests in flight must not hold up the exit.
        deadline.daemon = True
        deadline.start()
        raise SystemExit(128 + number)

    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, stop)
