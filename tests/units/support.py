"""What the tests of k-means and PCA share."""

import numpy as np
import pytest

from tensormill.engine import compute
from tests.pooling.devices import NEEDS_GPU

BACKENDS = ["numpy", "torch on the CPU", pytest.param("cuda", marks=NEEDS_GPU)]


def device_of(backend, monkeypatch):
    """The step's `device`. Where there is no GPU, the CUDA path runs on torch's CPU device."""
    if backend == "torch on the CPU":
        monkeypatch.setattr(compute, "on", lambda device, threads: compute.TorchCompute("cpu"))
    return "cuda" if backend == "cuda" else "cpu"


def blobs(count, width=6, centres=5, mean=0.0, spread=0.3, seed=0):
    random, means = np.random.default_rng(seed), np.random.default_rng(99).normal(size=(centres, width)) * 3
    return (means[random.integers(centres, size=count)] + spread * random.normal(size=(count, width)) + mean).astype(
        "f4"
    )


def speech(folder, **splits):
    """Each split's rows, as utterances of up to 30 frames, of which the second is empty."""
    folder.mkdir(exist_ok=True)
    for name, rows in splits.items():
        ends = [0, *np.minimum([9, 9, *range(30, len(rows) + 29, 30)], len(rows))]
        np.save(folder / f"{name}.npy", rows)
        (folder / f"{name}.lengths").write_text("".join(f"{length}\n" for length in np.diff(ends)))
        (folder / f"{name}.tsv").write_text("root\n" + "".join(f"{at}.wav\t320\n" for at in range(len(ends) - 1)))
    return folder


def lines(path):
    return [np.array(line.split(), np.int64) for line in path.read_text().splitlines()]


def squared_distances(rows, centroids):
    return np.stack([np.square(rows.astype(np.float64) - centroid).sum(axis=1) for centroid in centroids], axis=1)
