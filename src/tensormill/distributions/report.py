"""The statistics report. reports/dimensions.js shows its table of every dimension."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tensormill.distributions import findings, stats_file
from tensormill.distributions.figures import Figures
from tensormill.distributions.stats_folder import Feature
from tensormill.formats.dtypes import Array
from tensormill.reports import charts
from tensormill.reports.page import Chart, Page, Section, Table, digits_for, warning_verdict

MAX_LISTED = 65_536
"""Dimensions in the tables of one report, each of which takes about 300 bytes."""
_MAX_FINE = 4_096
"""Above this many listed dimensions, their histograms get 32 bins, not 64."""
_CROWDED = "Above 512 dimensions, neighbours are drawn together, keeping their extremes."
_BINS, _MIDDLE_BINS = 64, 32
_SQUEEZED = 1 / 64
"""Of the range. With the default bins, that leaves two for each one that is drawn."""
_SHARPENED_BANDS, _BAND = 32, 64
"""Decoding the saved counts of more dimensions would hold up the step."""
_LOG_STEPS = 1_500
"""A count is stored in 16 bits, as this many times its logarithm. That is true to 0.04%, up to 2^63."""


@dataclass(frozen=True)
class ReportedFeature:
    figures: Figures
    histograms: Array
    """Every dimension's, from `coarse`."""
    middles: Array | None = None
    """The same from q01 to q99 alone, from `middles`."""


def page(subject: str, features: Sequence[ReportedFeature], warnings: Sequence[str], title: str = "Statistics") -> Page:
    shares = _shares([feature.figures.dims for feature in features])
    bins = 64 if sum(shares) <= _MAX_FINE else 32
    sections = [Section("Warnings", notes=warnings)]
    for feature, share in zip(features, shares, strict=True):
        sections += _sections(feature, share, bins, several=len(features) > 1)
    skipped = {file: reason for feature in features for file, reason in feature.figures.skipped.items()}
    sections.append(Section("Skipped files", table=Table(["file", "reason"], list(skipped.items()), rest="stats.json")))
    totals = _totals(features[0].figures) if len(features) == 1 else {"Features": len(features)}
    verdict, tone = warning_verdict(warnings, "No dimension needs attention.")
    return Page(title, subject, verdict, tone, totals | {"Skipped files": len(skipped)}, sections)


def _shares(widths: list[int]) -> list[int]:
    """How many dimensions of each feature are listed. The widest features give way first."""
    shares, left = [0] * len(widths), MAX_LISTED
    for done, index in enumerate(np.argsort(widths, kind="stable").tolist()):
        shares[index] = max(1, min(widths[index], left // (len(widths) - done)))
        left -= shares[index]
    return shares


def _totals(figures: Figures) -> dict[str, Any]:
    return {
        "Files": figures.files,
        "Rows": figures.rows,
        "Dimensions": figures.dims,
        "NaN": int(figures.moments.nan.sum()),
        "Inf": int(figures.moments.inf.sum()),
        **stats_file.headline(figures),
    }


def _sections(feature: ReportedFeature, share: int, bins: int, *, several: bool) -> list[Section]:
    figures = feature.figures
    by_kind = findings.examine(figures)
    flags, notable = findings.flags(by_kind, figures), findings.notable(by_kind, figures)
    listed = sorted(list(dict.fromkeys([*notable, *flags, *range(share)]))[:share])
    text = "Choose a row to see its histogram, or a heading to sort."
    if folder := figures.shared_folder:
        text += f" The files behind the extremes are in {folder}."
    if share < figures.dims:
        text += f" The table has {share:,} of {figures.dims:,} dimensions: the flagged ones, and then the first."
        text += " stats.json and histogram.npy have them all."
    table = _dimension_table(feature, flags, listed, next(iter(notable), listed[0]), bins)

    def titled(words: str) -> str:
        return f"{figures.name}: {words.lower()}" if several else words

    return [
        Section(titled("Every dimension"), text, dimensions=table, figures=_totals(figures) if several else {}),
        Section(titled("Ranges"), _CROWDED if figures.dims > 512 else "", _ranges(figures)),
        _notable(titled("Notable dimensions"), feature, notable),
    ]


def _ranges(figures: Figures) -> list[Chart]:
    if figures.dims == 1:
        return []
    levels = figures.quantiles
    middle = {"q01 to q99": (levels[0.01], levels[0.99]), "median": (levels[0.5], levels[0.5])}
    extremes = {"min to max": (figures.low, figures.high), "q01 to q99": middle["q01 to q99"]}
    return [
        charts.bands("The middle of each dimension", middle, "dimension"),
        charts.bands("The extremes of each dimension", extremes, "dimension"),
    ]


def _notable(title: str, feature: ReportedFeature, reasons: dict[int, str]) -> Section:
    """Its table can be read where scripts are not allowed."""
    figures, panels = feature.figures, []
    if figures.dims > 1:
        low, high = figures.low, figures.high
        share = np.linspace(0, 1, feature.histograms.shape[1] + 1)
        for dim, why in reasons.items():
            edges = low[dim] * (1 - share) + high[dim] * share
            label = findings.label(dim, figures.names)
            panels.append(charts.histogram(f"Dimension {label}: {why}", feature.histograms[dim], edges))
    columns = _columns(figures, reasons, list(reasons))
    rows = [["" if cell is None else str(cell) for cell in row] for row in zip(*columns.values(), strict=True)]
    headings = ["why" if name == "flags" else name for name in columns]
    return Section(title, charts=panels, table=Table(headings, rows))


def coarse(counts: Array, most: int = _BINS) -> Array:
    """Histograms, one to a row, with few enough bins to draw. Bins of unequal width are evened out."""
    bins = counts.shape[1]
    edges = np.linspace(0, bins, min(bins, most) + 1).round().astype(np.int64)
    widths = np.diff(edges)
    evened: Array = np.add.reduceat(counts, edges[:-1], axis=1) * (widths.mean() / widths)
    return evened.astype(np.float32)


def middles(counts: Array, figures: Figures, first: int) -> Array:
    """The parts from q01 to q99 of the histograms of the dimensions from `first` on."""
    bins = counts.shape[1]
    places = _middle_places(figures, slice(first, first + len(counts))) * bins
    places[:, 0], places[:, -1] = np.floor(places[:, 0]), np.floor(places[:, -1]) + 1  # Many values may equal these.
    whole = np.minimum(places.astype(np.int64), bins - 1)
    ends, own = (np.take_along_axis(table, whole, axis=1) for table in (np.cumsum(counts, axis=1), counts))
    between: Array = np.diff(ends - own * (1 - np.minimum(places - whole, 1)), axis=1)
    return between.astype(np.float32)


def blurred(figures: Figures) -> Array:
    """Whether an outlier has squeezed each dimension's q01 to q99 into a few of its histogram's bins."""
    places = _middle_places(figures, slice(None))
    is_blurred: Array = (figures.quantiles[0.01] < figures.quantiles[0.99]) & (places[:, -1] - places[:, 0] < _SQUEEZED)
    return is_blurred


def sharpen(middles: Array, figures: Figures, is_blurred: Array, saved: Feature) -> None:
    """Take those dimensions' `middles` from the saved counts, which outliers do not harm."""
    edges = _middle_edges(figures, slice(None))
    for first in (_BAND * np.unique(np.flatnonzero(is_blurred) // _BAND)[:_SHARPENED_BANDS]).tolist():
        band = range(first, min(first + _BAND, figures.dims))
        for dim, values in zip(band, saved.distributions(band), strict=True):
            if is_blurred[dim]:
                limits = np.append(np.nextafter(edges[dim, 0], -np.inf), edges[dim, 1:])
                shares = (values.low.share_up_to(limits) + values.high.share_up_to(limits)) / 2
                middles[dim] = np.diff(shares).clip(0) * saved.count[dim]


def _middle_edges(figures: Figures, dims: slice) -> Array:
    share = np.linspace(0, 1, _MIDDLE_BINS + 1)
    edges: Array = np.outer(figures.quantiles[0.01][dims], 1 - share) + np.outer(figures.quantiles[0.99][dims], share)
    return edges


def _middle_places(figures: Figures, dims: slice) -> Array:
    """Where those edges lie between each dimension's extremes, from 0 to 1."""
    low, high = figures.low[dims, None] / 2, figures.high[dims, None] / 2
    with np.errstate(all="ignore"):
        places: Array = np.nan_to_num((_middle_edges(figures, dims) / 2 - low) / (high - low)).clip(0, 1)
    return places


def _columns(figures: Figures, flags: dict[int, str], dims: list[int]) -> dict[str, list[Any]]:
    """What is said of each of these dimensions. None is a blank, and a column of blanks is left out."""
    by_title: dict[str, list[Any]] = {"dimension": dims}
    if figures.names:
        by_title["name"] = [figures.names[dim] for dim in dims]
    if flags.keys() & dims:
        by_title["flags"] = [flags.get(dim) for dim in dims]
    by_title |= _rounded_figures(figures, dims)
    for title, counts in (("NaN", figures.moments.nan), ("Inf", figures.moments.inf)):
        if counts.any():
            by_title[title] = counts[dims].astype(np.int64).tolist()
    start = len(figures.shared_folder)
    for title, files in (("min file", figures.low_files), ("max file", figures.high_files)):
        if files is not None and any(files):
            by_title[title] = [(files[dim] or "")[start:] or None for dim in dims]
    return by_title


def _dimension_table(
    feature: ReportedFeature, flags: dict[int, str], dims: list[int], chosen: int, bins: int
) -> dict[str, Any]:
    """`chosen` is the dimension whose histogram shows first."""
    by_title = _columns(feature.figures, flags, dims)
    files: dict[str, int] = {}
    for title in ("min file", "max file"):
        if title in by_title:
            by_title[title] = [None if name is None else files.setdefault(name, len(files)) for name in by_title[title]]
    return {
        "columns": by_title,
        "files": list(files),
        "histograms": _encoded(coarse(feature.histograms[dims], bins)),
        "middles": None if feature.middles is None else _encoded(feature.middles[dims]),
        "steps": _LOG_STEPS,
        "chosen": dims.index(chosen),
    }


def _encoded(histograms: Array) -> list[str]:
    heights = np.log1p(histograms.clip(0)) * _LOG_STEPS
    return [base64.b64encode(row.tobytes()).decode() for row in heights.round().astype("<u2")]


def _rounded_figures(figures: Figures, dims: list[int]) -> dict[str, list[float | None]]:
    """Each with the digits that its dimension needs."""
    levels = figures.quantiles
    positions = {"min": figures.low, "q01": levels[0.01], "median": levels[0.5], "q99": levels[0.99]}
    positions["max"] = figures.high
    with np.errstate(all="ignore"):
        middle = levels[0.99] - levels[0.01]
    spreads = np.where(middle > 0, np.fmin(middle, figures.std), figures.std)[dims].tolist()
    digits = list(map(digits_for, levels[0.5][dims].tolist(), spreads))
    by_title = {"mean": _rounded(figures.mean[dims], digits), "std": _rounded(figures.std[dims], [5] * len(dims))}
    return by_title | {title: _rounded(values[dims], digits) for title, values in positions.items()}


def _rounded(values: Array, digits: list[int]) -> list[float | None]:
    rounded = np.array([f"{value:.{count}g}" for value, count in zip(values.tolist(), digits, strict=True)], float)
    rounded = np.where(np.isinf(rounded), values, rounded)  # The largest floats round up to Inf.
    return list(np.where(np.isfinite(rounded), rounded.astype(object), None))  # type: ignore[call-overload]
