"""Plain numpy and torch versions of the steps, to test against."""

import io
from pathlib import Path

import numpy as np
import torch

from tensormill import storage
from tests.support.data import read_json


def real_rows(real, name):
    if name == "hubert":
        return np.load(real / name / "sample.large.L20.npy")
    loaded = [torch.load(path) for path in sorted((real / name).glob("*.pt"))]
    return torch.cat([item["latent"] if isinstance(item, dict) else item for item in loaded]).float().numpy()


def histogram(column, bins):
    if not len(column):
        return np.zeros(bins, np.int64)
    low, high = column.min(), column.max()
    position = np.floor((column - low) * (bins / (high - low))) if high > low else np.zeros(len(column))
    return np.bincount(np.minimum(position, bins - 1).astype(np.int64), minlength=bins)


def check_stats(out, rows):
    """Every figure against numpy in float64."""
    stats = read_json(f"{out}/stats.json")
    counts = np.load(io.BytesIO(storage.at(str(out)).read(f"{out}/histogram.npy")))
    rows = np.asarray(rows, np.float64)
    assert (stats["rows"], stats["dims"]) == rows.shape
    assert (counts.dtype, counts.shape) == (np.int64, (rows.shape[1], stats["bins"]))
    assert (stats["nan"], stats["inf"]) == (np.isnan(rows).sum(0).tolist(), np.isinf(rows).sum(0).tolist())
    levels = list(map(float, stats["quantiles"]))
    for dim, column in enumerate(rows.T):
        column = column[np.isfinite(column)]
        figures = [stats[name][dim] for name in ("min", "max", "mean", "std")]
        quantiles = [values[dim] for values in stats["quantiles"].values()]
        assert stats["count"][dim] == len(column)
        assert np.array_equal(counts[dim], histogram(column, stats["bins"]))
        if not len(column):
            assert set(figures + quantiles) == {None}
            continue
        size = np.abs(column).max()
        assert figures[:2] == [column.min(), column.max()]
        assert abs(figures[2] - column.mean()) <= 1e-12 * size
        assert abs(figures[3] - column.std()) <= 1e-9 * column.std() + 1e-15 * size
        slack = 1e-7 * size if stats["quantiles_rounded_to_float32"] else 0  # Only in outputs of release 0.1.0.
        expected = np.quantile(column, levels)
        assert (np.abs(quantiles - expected) <= 1e-12 * np.abs(expected) + slack).all()
    return stats


def check_ranking(found, expected):
    found, expected = (np.loadtxt(Path(path)) for path in (found, expected))
    assert np.array_equal(found[:, :2], expected[:, :2])
    np.testing.assert_allclose(found[:, 2], expected[:, 2], atol=1e-3, rtol=0)
