"""Finished statistics of given arrays, for the tests of `merge` and `drift`."""

import contextlib

import numpy as np
import torch

import tensormill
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
