"""Finished statistics of given arrays, for the tests of `merge` and `drift`."""

import contextlib
import json

import numpy as np
import torch

import tensormill
from tensormill.storage import Digest
from tests.support.data import read_json

QUIETLY = {"workers": 1, "no_report": True}


def statistics(folder, values, **options):
    """`values` is an array or tensor, or a dict of them. The data is gone afterwards."""
    path = folder.with_suffix(".pt")
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(values, dict):
        torch.save({name: torch.as_tensor(array) for name, array in values.items()}, path)
        options = {"key": list(values)} | options
    else:
        torch.save(torch.as_tensor(values), path)
    tensormill.stats(path, folder, **QUIETLY, **options)
    path.unlink()
    return folder


def as_released(folder):
    """Make statistics of float64 data what release 0.1.0 wrote: no state, and quantiles rounded to float32."""
    stats, manifest = read_json(folder / "stats.json"), read_json(folder / "manifest.json")
    stats["quantiles"] = {level: np.float32(values).tolist() for level, values in stats["quantiles"].items()}
    content = json.dumps(stats | {"quantiles_rounded_to_float32": True}).encode()
    (folder / "stats.json").write_bytes(content)
    digest = {"size": len(content), "crc32c": f"{Digest.of([content]).crc32c:08x}"}
    manifest["outputs"] = {"stats.json": digest, "histogram.npy": manifest["outputs"]["histogram.npy"]}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


def merged(inputs, out, **options):
    tensormill.merge(inputs, out, **QUIETLY, **options)
    return read_json(out / "stats.json")


def compared(checked, baseline, out, **options):
    """drift.json, whatever its verdict."""
    with contextlib.suppress(tensormill.DataError):
        tensormill.drift(checked, out, baseline=baseline, **QUIETLY, **options)
    return read_json(out / "drift.json")


def bounds(stats, level):
    found = stats["quantile_bounds"][repr(level)]
    return np.array(found["low"], float), np.array(found["high"], float)
