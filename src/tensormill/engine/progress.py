"""Progress on stderr: a bar on a terminal, and an occasional line otherwise."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tensormill.errors import counted

_SECONDS_BETWEEN_LINES = 15
_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


def say_kept(title: str, kept: int, total: int) -> None:
    line = f"{title}: resuming, kept {kept:,} of {counted(total, 'unit')}."
    print(line, file=sys.stderr, flush=True)
    collected = _collected.get()
    if collected is not None:
        collected.append(line)


@contextmanager
def collecting() -> Iterator[list[str]]:
    """Gives the lines of `say_kept`, for a task whose stderr nobody sees."""
    lines: list[str] = []
    token = _collected.set(lines)
    try:
        yield lines
    finally:
        _collected.reset(token)


@contextmanager
def bar(title: str, total: int) -> Iterator[Callable[[], None]]:
    """Gives a function to call after each unit."""
    if not sys.stderr.isatty():
        yield _lines(title, total)
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = [*Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn()]
    with Progress(*columns, console=Console(stderr=True), transient=True) as shown:
        task = shown.add_task(title, total=total)
        yield lambda: shown.advance(task)


def _lines(title: str, total: int) -> Callable[[], None]:
    done, last = 0, time.monotonic()

    def advance() -> None:
        nonlocal done, last
        done += 1
        if time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
            print(f"{title}: {done:,} of {total:,} units", file=sys.stderr, flush=True)
            last = time.monotonic()

    return advance
