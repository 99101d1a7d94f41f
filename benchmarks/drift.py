"""Time and memory of `merge` and `drift` on wide statistics."""

from benchmarks.harness import Bench, tensormill


def two_statistics(folder: str, rows: int, dims: int, dtype: str) -> None:
    import os

    import numpy as np

    from tensormill import stats

    for seed in range(2):
        path = f"{folder}/values.npy"
        np.save(path, np.random.default_rng(seed).standard_normal((rows, dims), np.float32).astype(dtype))
        stats(path, f"{folder}/{seed}", no_report=True)
        os.remove(path)


def speed(bench: Bench) -> None:
    rows, dims = 10_000, bench.scaled(16_384)
    for dtype in ("float32", "float16"):
        data = bench.dataset(two_statistics, rows, dims, dtype)
        options = ("--out", bench.out, "--workers", 1)
        commands = {
            "merge": tensormill("merge", data / "0", data / "1", *options),
            "merge, weighted": tensormill("merge", data / "0", data / "1", "--weights", "3,1", *options),
            "drift": tensormill("drift", data / "1", "--baseline", data / "0", *options),
        }
        bench.compare(f"merge and drift: two statistics of {dtype} [{rows:,}, {dims:,}]", commands, repeat=1)
