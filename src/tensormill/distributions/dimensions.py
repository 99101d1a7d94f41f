"""The report's table of every dimension, as the data that reports/dimensions.js shows."""

import base64
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tensormill.distributions.figures import Figures
from tensormill.formats.dtypes import Array
from tensormill.reports.page import digits_for

_BINS = 64
_LOG_STEPS = 1_500
"""A count is stored in 16 bits, as this many times its logarithm. That is true to 0.04%, up to 2^63."""


@dataclass(frozen=True)
class Feature:
    name: str | None
    figures: Figures
    histograms: Array | None
    """Every dimension's, from `coarse`."""
    totals: Mapping[str, Any] = field(default_factory=dict)
    """Further figures to show at the top."""


def coarse(counts: Array, most: int = _BINS) -> Array:
    """Histograms, one to a row, with few enough bins to draw. Bins of unequal width are evened out."""
    bins = counts.shape[1]
    edges = np.linspace(0, bins, min(bins, most) + 1).round().astype(np.int64)
    widths = np.diff(edges)
    evened: Array = np.add.reduceat(counts, edges[:-1], axis=1) * (widths.mean() / widths)
    return evened.astype(np.float32)


def columns(figures: Figures, flags: dict[int, str], dims: list[int]) -> dict[str, list[Any]]:
    """What is said of each of these dimensions. None is a blank, and a column of blanks is left out."""
    found: dict[str, list[Any]] = {"dimension": dims}
    if figures.names:
        found["name"] = [figures.names[dim] for dim in dims]
    if flags.keys() & dims:
        found["flags"] = [flags.get(dim) for dim in dims]
    found |= _figures(figures, dims)
    for title, counts in (("NaN", figures.moments.nan), ("Inf", figures.moments.inf)):
        if counts.any():
            found[title] = counts[dims].astype(np.int64).tolist()
    start = len(shared_folder(figures))
    for title, files in (("min file", figures.low_files), ("max file", figures.high_files)):
        if files is not None and any(files):
            found[title] = [(files[dim] or "")[start:] or None for dim in dims]
    return found


def shared_folder(figures: Figures) -> str:
    """What the URIs of the files behind the extremes all start with, up to a slash."""
    files = [uri for each in (figures.low_files, figures.high_files) if each is not None for uri in each if uri]
    folder, slash, _ = os.path.commonprefix(files).rpartition("/")  # noqa: RUF071 (commonpath turns s3:// into s3:/)
    return folder + slash


def table(feature: Feature, flags: dict[int, str], dims: list[int], chosen: int, bins: int) -> dict[str, Any]:
    """`chosen` is the dimension whose histogram shows first."""
    found = columns(feature.figures, flags, dims)
    files: dict[str, int] = {}
    for title in ("min file", "max file"):
        if title in found:
            found[title] = [None if name is None else files.setdefault(name, len(files)) for name in found[title]]
    histograms = None
    if feature.histograms is not None:
        heights = np.log1p(coarse(feature.histograms[dims], bins)) * _LOG_STEPS
        histograms = [base64.b64encode(row.tobytes()).decode() for row in heights.round().astype("<u2")]
    return {
        "columns": found,
        "files": list(files),
        "histograms": histograms,
        "steps": _LOG_STEPS,
        "chosen": dims.index(chosen),
    }


def _figures(figures: Figures, dims: list[int]) -> dict[str, list[float | None]]:
    """Each with the digits that its dimension needs."""
    levels = figures.quantiles
    positions = {"min": figures.low, "q01": levels[0.01], "median": levels[0.5], "q99": levels[0.99]}
    positions["max"] = figures.high
    with np.errstate(all="ignore"):
        middle = levels[0.99] - levels[0.01]
    spreads = np.where(middle > 0, np.fmin(middle, figures.std), figures.std)[dims].tolist()
    digits = list(map(digits_for, levels[0.5][dims].tolist(), spreads))
    found = {"mean": _rounded(figures.mean[dims], digits), "std": _rounded(figures.std[dims], [5] * len(dims))}
    return found | {title: _rounded(values[dims], digits) for title, values in positions.items()}


def _rounded(values: Array, digits: list[int]) -> list[float | None]:
    rounded = np.array([f"{value:.{count}g}" for value, count in zip(values.tolist(), digits, strict=True)], float)
    rounded = np.where(np.isinf(rounded), values, rounded)  # The largest floats round up to Inf.
    return list(np.where(np.isfinite(rounded), rounded.astype(object), None))  # type: ignore[call-overload]
