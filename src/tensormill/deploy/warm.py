"""Compiles every kernel for every type, so that an image or a benchmark starts with them in the cache."""

import tempfile
from pathlib import Path

import numpy as np

from tensormill.functions import pool, stats


def warm() -> None:
    for dtype in (np.float32, np.float64):
        with tempfile.TemporaryDirectory() as scratch:
            (data := Path(scratch, "data")).mkdir()
            values = np.arange(40, dtype=dtype).reshape(10, 4)
            values[3, 0] = np.nan
            np.save(data / "train.npy", values)
            (data / "train.lengths").write_text("10\n")
            for bins in (4096, 100_000):
                for legacy in (False, True):
                    stats(data, f"{scratch}/stats", bins=bins, legacy_bins=legacy, workers=1, no_report=True)
            pool(data, f"{scratch}/pool", reduce="mean", device="cpu", workers=1, no_report=True)
            pool(data, f"{scratch}/pool", reduce="max", device="cpu", workers=1, no_report=True)


if __name__ == "__main__":
    warm()
