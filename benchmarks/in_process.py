"""Times code inside one process, for what a trainer does after it has imported torch."""

import json
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable

from benchmarks.harness import OTHER, Bench, Command, function

Cases = dict[str, tuple[int, Callable[[int], object]]]
"""By name: a count, and a function that does the thing that many times."""


def print_times(ours: Cases, baselines: Cases) -> None:
    """Print each case's microseconds as JSON. Ours run twice, since a training run is mostly past its first epoch."""
    times = {}
    for name, (count, run) in (baselines | ours).items():
        if name in ours:
            run(count)
        start = time.perf_counter()
        run(count)
        times[name] = (time.perf_counter() - start) / count * 1e6
    print(json.dumps(times))


def compare(bench: Bench, title: str, timer: Callable[..., None], *arguments: object) -> None:
    """`timer` takes the arguments, and then whether to include its baselines."""
    commands: dict[str, Command] = {"": function(timer, *arguments, bench.with_baselines)}
    if bench.against:
        commands[OTHER] = bench.elsewhere(function(timer, *arguments, False))
    times = defaultdict(list)
    for _ in range(bench.repeat):
        for suffix, command in commands.items():
            for name, microseconds in json.loads(subprocess.check_output(command)).items():
                times[name + suffix].append(microseconds)
    medians = {name: statistics.median(found) for name, found in times.items()}
    first = next(iter(medians.values()))
    print(f"\n{title}\n{'':50}{'µs each':>9}{'ratio':>8}")
    for name, median in medians.items():
        change = bench.change(title, name, median, medians[name + OTHER]) if name + OTHER in medians else ""
        print(f"  {name:48}{median:9.2f}{first / median:7.1f}x{change:>7}", flush=True)
