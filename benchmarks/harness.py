"""Times whole processes and prints them side by side.

This process stays small and imports no array library, because a child's peak memory starts from its parent's.
"""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Command = Sequence[str]


def tensormill(*arguments: Any) -> Command:
    return [sys.executable, "-m", "tensormill", *map(str, arguments)]


def function(target: Callable[..., Any], *arguments: Any) -> Command:
    """A command that calls one function of a benchmark module."""
    values = [str(value) if isinstance(value, Path) else value for value in arguments]
    return [sys.executable, "-c", f"from {target.__module__} import {target.__name__} as f; f(*{values!r})"]


def read_all(folder: str) -> None:
    """Bring a dataset into the page cache, so that no command pays for the disk while another does not."""
    block = bytearray(1 << 20)
    for parent, _, names in os.walk(folder):
        for name in names:
            with open(os.path.join(parent, name), "rb", buffering=0) as file:
                while file.readinto(block):
                    pass


def measure(command: Command) -> tuple[float, float]:
    """Seconds, and the peak resident MiB of the largest process."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return seconds, usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))


@dataclass(frozen=True)
class Bench:
    folder: Path
    scale: float
    repeat: int

    @property
    def out(self) -> Path:
        """Where commands write. It is emptied before every run."""
        return self.folder / "out"

    def scaled(self, count: int, least: int = 2) -> int:
        return max(least, round(count * self.scale))

    def dataset(self, make: Callable[..., None], *arguments: Any) -> Path:
        """The folder that `make` fills. Only one is kept at a time, so that it stays in the page cache."""
        path = self.folder / "data" / "-".join([make.__name__, *map(str, arguments)])
        if not path.exists():
            shutil.rmtree(path.parent, ignore_errors=True)
            unfinished = path.with_name("unfinished")
            unfinished.mkdir(parents=True)
            subprocess.run(function(make, unfinished, *arguments), check=True)
            unfinished.rename(path)
        return path

    def compare(self, title: str, commands: Mapping[str, Command], repeat: int | None = None) -> None:
        """Print each command's median time, and how many times faster it is than the first."""
        runs: dict[str, list[tuple[float, float]]] = {name: [] for name in commands}
        for _ in range(repeat or self.repeat):  # Interleaved, so that a slow minute hits every command.
            for name, command in commands.items():
                shutil.rmtree(self.out, ignore_errors=True)
                self.out.mkdir(parents=True)
                os.sync()
                subprocess.run(function(read_all, self.folder / "data"), check=True)
                runs[name].append(measure(command))
        print(f"\n{title}\n{'':46}{'seconds':>9}{'range':>16}{'ratio':>8}{'peak MiB':>10}")
        first = None
        for name, measured in runs.items():
            times = [seconds for seconds, _ in measured]
            median, spread = statistics.median(times), f"{min(times):.2f}-{max(times):.2f}"
            first = first or median
            peak = max(memory for _, memory in measured)
            print(f"  {name:44}{median:9.2f}{spread:>16}{first / median:7.1f}x{peak:10.0f}", flush=True)
