"""Loading and sampling. These are timed inside one process, since a trainer imports torch only once."""

import importlib.util
import itertools
import json
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import OTHER, Bench, Command, function, tensormill
from benchmarks.validate import class_folders

BATCH = 256
SIZES = [1_281_167 // share for share in (1, 2, 4, 8)]
WEIGHTS = [0.4, 0.3, 0.2, 0.1]


Cases = dict[str, tuple[int, Callable[[int], object]]]
"""By name: a count, and a function that does the thing that many times."""


def _print_times(ours: Cases, baselines: Cases) -> None:
    """Print each case's microseconds as JSON. Ours run twice, since a training run is mostly past its first epoch."""
    times = {}
    for name, (count, run) in (baselines | ours).items():
        if name in ours:
            run(count)
        start = time.perf_counter()
        run(count)
        times[name] = (time.perf_counter() - start) / count * 1e6
    print(json.dumps(times))


def _compare(bench: Bench, title: str, timer: Callable[..., None], *arguments: object) -> None:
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


def batches(folder: str, packed: str, with_baselines: bool) -> None:
    import numpy as np
    import torch
    from torch.utils.data import DataLoader

    from tensormill.loading import LatentDataset, PackedDataset

    class Loaded(torch.utils.data.Dataset):
        paths = sorted(Path(folder).rglob("*.npz"))

        def __len__(self) -> int:
            return len(self.paths)

        def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
            with np.load(self.paths[index]) as sample:
                return torch.from_numpy(sample["vae_output"]), 0

    def epoch(dataset: torch.utils.data.Dataset) -> tuple[int, Callable[[int], object]]:
        return len(dataset), lambda _: sum(1 for _ in DataLoader(dataset, BATCH, shuffle=True))

    torch.set_num_threads(1)  # As in a DataLoader's worker.
    ours = {"LatentDataset": epoch(LatentDataset(folder, "train")), "PackedDataset": epoch(PackedDataset(packed))}
    _print_times(ours, {"numpy.load on each .npz": epoch(Loaded())} if with_baselines else {})


def _sample(count: int, step: int = 0) -> None:
    from tensormill.loading import MixtureSampler

    sampler = MixtureSampler(SIZES, WEIGHTS, seed=0, global_batch_size=BATCH)
    sampler.load_state_dict(sampler.state_dict() | {"step": step})
    sum(1 for _ in itertools.islice(sampler, max(1, count // BATCH)))


def indices(with_baselines: bool) -> None:
    _print_times({"MixtureSampler": (4_000_000, _sample)}, _index_baselines() if with_baselines else {})


def _index_baselines() -> Cases:
    import torch

    probabilities = torch.tensor(WEIGHTS)

    def draw(count: int) -> list[int]:
        return [torch.multinomial(probabilities, 1).item() for _ in range(count)]

    cases: Cases = {"torch.multinomial for each item": (100_000, draw)}
    if importlib.util.find_spec("grain"):
        import grain

        mixed = grain.MapDataset.mix([grain.MapDataset.range(n).shuffle(0).repeat() for n in SIZES], WEIGHTS)
        cases["Grain's MapDataset.mix, shuffled"] = (100_000, lambda n: [mixed[index] for index in range(n)])
    else:
        print("To include Grain: pip install grain", file=sys.stderr)
    return cases


def restoring(_with_baselines: bool) -> None:
    _print_times({"at step 10^10": (100, lambda count: [_sample(BATCH, 10**10) for _ in range(count)])}, {})


def speed(bench: Bench) -> None:
    data = bench.dataset(class_folders, bench.scaled(50_000), 32)
    packed = data.with_name("packed")
    subprocess.run(tensormill("pack", data, "--split", "train", "--out", packed), check=True)
    title = f"loading: an epoch of shuffled, collated batches of {BATCH} samples of [8, 32, 32]"
    _compare(bench, title, batches, data, packed)
    _compare(bench, f"sampler: one index from four sources of up to {SIZES[0]:,}", indices)
    _compare(bench, "sampler: restoring a state and taking a batch", restoring)


def growth(bench: Bench) -> None:
    for files in (bench.scaled(1_300_000), bench.scaled(130_000)):  # After validate:growth, the first is still there.
        data = bench.dataset(class_folders, files, 2)
        command = tensormill("pack", data, "--split", "train", "--out", bench.out, "--workers", 1, "--no-report")
        bench.compare(f"pack: {files:,} .npz files of [8, 2, 2]", {"tensormill, 1 worker": command}, repeat=1)
