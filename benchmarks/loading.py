"""Loading and sampling. These are timed inside one process, since a trainer imports torch only once."""

import importlib.util
import itertools
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import Bench, function, tensormill
from benchmarks.validate import class_folders

BATCH = 256


def _compare(title: str, repeat: int, cases: dict[str, tuple[int, Callable[[int], object]]]) -> None:
    print(f"\n{title}\n{'':46}{'µs each':>9}{'ratio':>8}")
    first = None
    for name, (count, run) in cases.items():
        times = []
        for _ in range(repeat):
            start = time.perf_counter()
            run(count)
            times.append((time.perf_counter() - start) / count * 1e6)
        first = first or statistics.median(times)
        print(f"  {name:44}{statistics.median(times):9.2f}{first / statistics.median(times):7.1f}x", flush=True)


def batches(folder: str, packed: str, repeat: int) -> None:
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

    torch.set_num_threads(1)  # As in a DataLoader's worker.
    datasets = {
        "numpy.load on each .npz": Loaded(),
        "LatentDataset": LatentDataset(folder, "train"),
        "PackedDataset": PackedDataset(packed),
    }
    cases = {
        name: (len(d), lambda _, d=d: sum(1 for _ in DataLoader(d, BATCH, shuffle=True)))
        for name, d in datasets.items()
    }
    _compare(f"loading: an epoch of shuffled, collated batches of {BATCH} samples of [8, 32, 32]", repeat, cases)


def indices(repeat: int, size: int) -> None:
    import torch

    from tensormill.loading import MixtureSampler

    sizes, weights = [size, size // 2, size // 4, size // 8], [0.4, 0.3, 0.2, 0.1]

    def sample(count: int, step: int = 0) -> None:
        sampler = MixtureSampler(sizes, weights, seed=0, global_batch_size=BATCH)
        sampler.load_state_dict(sampler.state_dict() | {"step": step})
        sum(1 for _ in itertools.islice(sampler, max(1, count // BATCH)))

    probabilities = torch.tensor(weights)
    cases = {
        "torch.multinomial for each item": (
            100_000,
            lambda n: [torch.multinomial(probabilities, 1).item() for _ in range(n)],
        ),
        "MixtureSampler": (4_000_000, sample),
    }
    if importlib.util.find_spec("grain"):
        import grain

        mixed = grain.MapDataset.mix([grain.MapDataset.range(n).shuffle(0).repeat() for n in sizes], weights)
        cases["Grain's MapDataset.mix, shuffled"] = (100_000, lambda n: [mixed[index] for index in range(n)])
    else:
        print("\nTo include Grain: pip install grain")
    _compare(f"sampler: one index from four sources of up to {size:,}", repeat, cases)
    _compare(
        "sampler: restoring a state and taking a batch", repeat, {"at step 10^10": (1, lambda _: sample(BATCH, 10**10))}
    )


def speed(bench: Bench) -> None:
    data = bench.dataset(class_folders, bench.scaled(50_000), 32)
    subprocess.run(
        tensormill("pack", data, "--split", "train", "--out", packed := data.with_name("packed")), check=True
    )
    subprocess.run(function(batches, data, packed, bench.repeat), check=True)
    subprocess.run(function(indices, bench.repeat, 1_281_167), check=True)


def growth(bench: Bench) -> None:
    for files in (bench.scaled(1_300_000), bench.scaled(130_000)):  # After validate:growth, the first is still there.
        data = bench.dataset(class_folders, files, 2)
        command = tensormill("pack", data, "--split", "train", "--out", bench.out, "--workers", 1, "--no-report")
        bench.compare(f"pack: {files:,} .npz files of [8, 2, 2]", {"tensormill, 1 worker": command}, 1)
