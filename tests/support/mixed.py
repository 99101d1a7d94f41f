"""Writing folders of mixed files, and checking a feature's figures against numpy."""

import gzip

import numpy as np
import pytest

from tests.support import formats


def noise(*shape, seed=None):
    """Equal arguments give equal values."""
    return np.random.default_rng([*shape, seed or 0]).normal(size=shape).astype(np.float32)


def write(folder, files):
    """Each content is an array or a dict of arrays, which is saved as its name's extension says, or bytes."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else encoded(name, content))
    return folder


def encoded(name, content):
    if name.endswith(".gz"):
        return gzip.compress(encoded(name.removesuffix(".gz"), content))
    if name.endswith(".npz"):
        return formats.saved(lambda file: np.savez(file, **content))
    if name.endswith(".hdf5"):
        return formats.hdf5(content)
    if name.endswith(".parquet"):
        columns = {key: formats.lists(each) if isinstance(each, np.ndarray) else each for key, each in content.items()}
        return formats.parquet(columns)
    if name.endswith(".pt"):
        import torch

        return formats.saved(lambda file: torch.save(_as_tensors(content), file))
    return formats.saved(lambda file: np.save(file, content))


def _as_tensors(content):
    import torch

    if isinstance(content, dict):
        return {key: _as_tensors(value) for key, value in content.items()}
    if isinstance(content, tuple):
        return tuple(map(_as_tensors, content))
    return torch.from_numpy(content) if isinstance(content, np.ndarray) else content


def rows_of(arrays, axis=-1):
    return np.vstack([np.moveaxis(array, axis, -1).reshape(-1, array.shape[axis]) for array in arrays])


def check(entry, rows):
    """One feature's entry in stats.json."""
    rows = np.asarray(rows, np.float64)
    assert (entry["rows"], entry["dims"]) == rows.shape
    assert (entry["min"], entry["max"]) == (rows.min(0).tolist(), rows.max(0).tolist())
    assert entry["mean"] == pytest.approx(rows.mean(0), rel=1e-11, abs=1e-13)
    assert entry["std"] == pytest.approx(rows.std(0), rel=1e-11, abs=1e-13)
    for level, values in entry["quantiles"].items():
        assert values == pytest.approx(np.quantile(rows, float(level), axis=0), rel=1e-12)
    overall = {"count": rows.size, "mean": rows.mean(), "std": rows.std(), "min": rows.min(), "max": rows.max()}
    overall["scale"] = 1 / rows.std() if rows.std() else None
    assert entry["overall"] == pytest.approx(overall, rel=1e-11, abs=1e-13)
