"""Progress on stderr: a bar on a terminal, and an occasional line otherwise."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta

from tensormill.errors import counted

_SECONDS_BETWEEN_LINES = 15
_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


def say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def say_kept(title: str, kept: int, total: int) -> None:
    line = f"{title}: resuming, kept {kept:,} of {counted(total, 'unit')}."
    say(line)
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
def bar(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with the number of units that were just finished."""
    if not sys.stderr.isatty():
        yield _lines(title, total)
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = [*Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn()]
    with Progress(*columns, console=Console(stderr=True), transient=True) as shown:
        task = shown.add_task(title, total=total)
        yield lambda units: shown.advance(task, units)


def _lines(title: str, total: int) -> Callable[[int], None]:
    start = last_line = time.monotonic()
    done = 0

    def advance(units: int) -> None:
        nonlocal done, last_line
        done += units
        now = time.monotonic()
        if now - last_line < _SECONDS_BETWEEN_LINES:
            return
        line = f"{title}: {done:,} of {total:,} units"
        if done:
            rate = done / (now - start)
            line += f", {60 * rate:,.1f} a minute, {timedelta(seconds=round((total - done) / rate))} left"
        say(line)
        last_line = now

    return advance
