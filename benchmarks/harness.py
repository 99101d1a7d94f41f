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
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

Command = Sequence[str]
SLOWDOWN_LIMIT = 1.1
_LONG_SECONDS = 20
"""A baseline that takes longer runs only once."""
OTHER = " (other)"
"""Ends the name of a command that the other installation runs."""


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mib: float
    """Of the largest process."""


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


def measure(command: Command) -> Run:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Run(
        seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    )


@dataclass(frozen=True)
class Bench:
    folder: Path
    scale: float
    repeat: int
    with_baselines: bool = True
    against: str | None = None
    """The Python of another installation of tensormill."""
    slower: list[str] = field(default_factory=list)
    """What took more than `SLOWDOWN_LIMIT` times as long as there."""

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

    def elsewhere(self, command: Command) -> Command:
        """The same command, run by the other installation."""
        return [str(self.against) if part == sys.executable else part for part in command]

    def change(self, title: str, name: str, ours: float, theirs: float) -> str:
        """How our time differs from the other installation's. Too large a slowdown is noted for the end."""
        text = f"{ours / theirs - 1:+.0%}"
        if ours > SLOWDOWN_LIMIT * theirs:
            self.slower.append(f"{title}: {name}: {text}")
        return text

    def compare(
        self,
        title: str,
        ours: Mapping[str, Command],
        baselines: Mapping[str, Command] | None = None,
        repeat: int | None = None,
    ) -> None:
        """Print each command's median time, and how many times faster it is than the first baseline."""
        baselines = baselines if baselines and self.with_baselines else {}
        commands = dict(baselines)
        for name, command in ours.items():
            commands[name] = command
            if self.against:
                commands[name + OTHER] = self.elsewhere(command)
        if repeat is None or self.against:
            repeat = self.repeat
        runs: dict[str, list[Run]] = {name: [] for name in commands}
        for _ in range(repeat):  # Interleaved, so that a slow minute hits every command.
            for name, command in commands.items():
                if not (name in baselines and runs[name] and runs[name][0].seconds > _LONG_SECONDS):
                    runs[name].append(self._run_afresh(command))
        medians = {name: statistics.median(run.seconds for run in found) for name, found in runs.items()}
        print(f"\n{title}\n{'':50}{'seconds':>9}{'range':>16}{'CPU':>8}{'ratio':>8}{'peak MiB':>10}")
        for name, found in runs.items():
            spread = f"{min(run.seconds for run in found):.2f}-{max(run.seconds for run in found):.2f}"
            cpu = statistics.median(run.cpu_seconds for run in found)
            ratio = f"{medians[next(iter(baselines))] / medians[name]:.1f}x" if baselines else ""
            peak = max(run.peak_mib for run in found)
            change = self.change(title, name, medians[name], medians[name + OTHER]) if name + OTHER in runs else ""
            print(f"  {name:48}{medians[name]:9.2f}{spread:>16}{cpu:8.2f}{ratio:>8}{peak:10.0f}{change:>7}", flush=True)

    def _run_afresh(self, command: Command) -> Run:
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir(parents=True)
        os.sync()
        subprocess.run(function(read_all, self.folder / "data"), check=True)
        return measure(command)
