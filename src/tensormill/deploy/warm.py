"""Compiles every kernel for every type, so that an image or a benchmark starts with them in the cache."""

import tempfile
from pathlib import Path

import numpy as np

from tensormill.functions import kmeans, pool, stats
from tensormill.steps.statistics.kernels import counting


def warm() -> None:
    dtype: type[np.generic]
    for dtype in (np.float16, np.float32, np.float64):
        with tempfile.TemporaryDirectory() as scratch:
            (data := Path(scratch, "data")).mkdir()
            values = (np.arange(40).reshape(10, 4) / 3).astype(dtype)
            values[3, 0] = np.nan
            np.save(data / "train.npy", values)
            for bins in (4096, 100_000):
                for legacy in (False, True):
                    out = f"{scratch}/stats-{bins}-{legacy}"
                    stats(data, out, bins=bins, legacy_bins=legacy, unit_size=64, workers=1, no_report=True)
    # Only thousands of rows, or of dimensions, would reach these.
    counting.count_many(np.zeros((1, 1, 4), np.uint64), 1, np.zeros((4, 1), np.uint32))
    counting.mark_pages(np.zeros((1, 1, counting.LANES), np.uint16), 1, np.zeros(counting.LANES, np.uint64))
    for dtype in (np.float32, np.float64, np.int64):
        with tempfile.TemporaryDirectory() as scratch:
            (data := Path(scratch, "data")).mkdir()
            np.save(data / "train.npy", np.ones((100, 4), dtype))
            (data / "train.lengths").write_text("100\n")
            for reduce in ("mean", "max"):  # One long window, whose sum has a kernel of its own.
                pool(
                    data, f"{scratch}/pool", subsample_rate=0.01, reduce=reduce, device="cpu", workers=1, no_report=True
                )
    with tempfile.TemporaryDirectory() as scratch:
        np.save(rows := Path(scratch, "rows.npy"), np.eye(8, dtype=np.float32))
        kmeans(rows, f"{scratch}/kmeans", clusters=2, device="cpu", workers=1, no_report=True)


if __name__ == "__main__":
    warm()
