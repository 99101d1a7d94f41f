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


def check_speech_units(out, features):
    """Follow wav2vec-U's scripts in numpy, from the clips' `features` by split and the codebook that was fitted."""
    centroids = np.load(out / "clusters/centroids.npy").astype(float)
    (matrix,), (offset,) = (list(map(np.load, out.glob(f"pca/*_pca_{name}.npy"))) for name in "Ab")
    train = np.concatenate(features["train"]).astype(float)
    variances = np.linalg.eigvalsh(np.cov(train.T))[::-1][: len(offset)]
    (eigenvalues,) = map(np.load, out.glob("pca/*eigenvalues.npy"))
    np.testing.assert_allclose(eigenvalues[: len(offset)], variances, rtol=1e-4)
    np.testing.assert_allclose(np.cov((train @ matrix).T), np.diag(variances), atol=1e-4 * variances[0])
    np.testing.assert_allclose(offset, -train.mean(axis=0) @ matrix, rtol=1e-5, atol=1e-4)
    for split, clips in features.items():
        np.testing.assert_allclose(np.load(out / f"features/{split}.npy"), np.concatenate(clips), rtol=1e-6, atol=1e-4)
        lines, pooled = (out / f"clusters/{split}.km").read_text().splitlines(), []
        for clip, line in zip(clips, lines, strict=True):
            ids = np.linalg.norm(clip[:, None] - centroids, axis=2).argmin(axis=1)
            assert list(map(int, line.split())) == ids.tolist()
            runs = np.split(clip.astype(float) @ matrix + offset, np.flatnonzero(np.diff(ids)) + 1)
            merged = np.stack([run.mean(axis=0) for run in runs])
            pooled.append([merged[at : at + 2].mean(axis=0) for at in range(0, len(merged), 2)])
        assert (out / f"pooled/{split}.lengths").read_text().split() == [str(len(own)) for own in pooled]
        np.testing.assert_allclose(np.load(out / f"pooled/{split}.npy"), np.concatenate(pooled), atol=1e-3)
