"""Loading packed samples, and packing them."""

import subprocess
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import Bench, tensormill
from benchmarks.in_process import compare, print_times
from benchmarks.validate import class_folders

BATCH = 256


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
    print_times(ours, {"numpy.load on each .npz": epoch(Loaded())} if with_baselines else {})


def speed(bench: Bench) -> None:
    data = bench.dataset(class_folders, bench.scaled(50_000), 32)
    packed = data.with_name("packed")
    subprocess.run(tensormill("pack", data, "--split", "train", "--out", packed), check=True)
    title = f"loading: an epoch of shuffled, collated batches of {BATCH} samples of [8, 32, 32]"
    compare(bench, title, batches, data, packed)


def growth(bench: Bench) -> None:
    for files in (bench.scaled(1_300_000), bench.scaled(130_000)):  # After validate:growth, the first is still there.
        data = bench.dataset(class_folders, files, 2)
        command = tensormill("pack", data, "--split", "train", "--out", bench.out, "--workers", 1, "--no-report")
        bench.compare(f"pack: {files:,} .npz files of [8, 2, 2]", {"tensormill, 1 worker": command}, repeat=1)
