"""Statistics against the min/max and histogram workers' algorithm."""

from pathlib import Path

from benchmarks.harness import Bench, Command, function, tensormill

BINS = 4096


def latents(folder: str, files: int, rows: int, dims: int, dtype: str) -> None:
    import torch

    torch.manual_seed(0)
    scale, centre = torch.rand(dims) + 0.5, torch.randn(dims) / 2
    for index in range(files):
        latent = (torch.randn(rows, dims) * scale + centre).to(getattr(torch, dtype))
        torch.save({"latent": latent}, f"{folder}/{index:06d}.pt")


def every_bucket(folder: str, rows: int, dims: int) -> None:
    """Random bit patterns, which touch every counter: the worst case for memory."""
    import numpy as np

    bits = np.random.default_rng(0).integers(0, 1 << 32, (rows, dims), np.uint32)
    np.save(f"{folder}/bits.npy", np.nan_to_num(bits.view(np.float32)))


def original(folder: str) -> None:
    """Two loads of each file, and one bincount for each dimension of each file."""
    import numpy as np
    import torch

    def rows(path: Path) -> np.ndarray:
        latent = torch.load(path, map_location="cpu")["latent"].float().numpy()
        return latent.reshape(-1, latent.shape[-1])

    paths = sorted(Path(folder).glob("*.pt"))
    low, high = np.float32(np.inf), np.float32(-np.inf)
    for values in map(rows, paths):
        low, high = np.minimum(low, values.min(axis=0)), np.maximum(high, values.max(axis=0))
    scale = (BINS - 1) / np.maximum(high - low, 1e-12)
    counts = np.zeros((len(scale), BINS), np.int64)
    for values in map(rows, paths):
        bins = np.clip(np.floor((values - low) * scale).astype(np.int64), 0, BINS - 1)
        for dim in range(len(scale)):
            counts[dim] += np.bincount(bins[:, dim], minlength=BINS)
    shares = counts.cumsum(axis=1) / counts.sum(axis=1, keepdims=True)
    print([low + (shares >= level).argmax(axis=1) / scale for level in (0.01, 0.99)])


def in_memory(folder: str) -> None:
    import numpy as np
    import torch

    values = np.concatenate([torch.load(path)["latent"].float().numpy() for path in sorted(Path(folder).glob("*.pt"))])
    print(np.quantile(values, [0.01, 0.5, 0.99], axis=0))


def _ours(bench: Bench, data: Path, workers: int = 1) -> Command:
    return tensormill("stats", data, "--out", bench.out, "--workers", workers, "--no-report")


def speed(bench: Bench) -> None:
    for files, rows, dims, dtype in (
        (1600, 512, 1024, "float32"),
        (30_000, 256, 32, "float32"),
        (1600, 512, 1024, "bfloat16"),
    ):
        data = bench.dataset(latents, bench.scaled(files), rows, dims, dtype)
        baselines = {"original algorithm": function(original, data)}
        commands = {
            "tensormill, 1 worker": _ours(bench, data),
            "tensormill, 2 workers": _ours(bench, data, 2),
        }
        if dtype == "float32":
            baselines["numpy.quantile in memory"] = function(in_memory, data)
        bench.compare(f"stats: {bench.scaled(files):,} .pt files of {dtype} [{rows}, {dims}]", commands, baselines)


def memory(bench: Bench) -> None:
    for dtype in ("float32", "float16"):
        data = bench.dataset(latents, bench.scaled(100), 512, 16_384, dtype)
        title = f"stats: {bench.scaled(100):,} .pt files of {dtype} [512, 16384]"
        bench.compare(title, {"tensormill": _ours(bench, data)}, repeat=1)
    data = bench.dataset(every_bucket, bench.scaled(16_000), 16_384)
    bench.compare("stats: one file of random bit patterns, 16,384 wide", {"tensormill": _ours(bench, data)}, repeat=1)


def growth(bench: Bench) -> None:
    for files in (bench.scaled(800), bench.scaled(8000)):
        data = bench.dataset(latents, files, 512, 1024, "float32")
        bench.compare(
            f"stats: {files:,} .pt files of float32 [512, 1024]", {"tensormill": _ours(bench, data)}, repeat=1
        )
