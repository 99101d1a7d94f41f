"""The statistics report."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tensormill.distributions import dimensions, findings
from tensormill.distributions.dimensions import Feature, coarse
from tensormill.distributions.figures import Figures
from tensormill.reports import charts
from tensormill.reports.page import Chart, Page, Section, Table, warning_verdict

__all__ = ["Feature", "coarse", "page"]

MAX_LISTED = 65_536
"""Dimensions in the tables of one report, each of which takes about 200 bytes."""
_MAX_FINE = 4_096
"""Above this many listed dimensions, their histograms get 32 bins, not 64."""
_CROWDED = "Above 512 dimensions, neighbours are drawn together, keeping their extremes."


def page(subject: str, features: Sequence[Feature], warnings: Sequence[str], title: str = "Statistics") -> Page:
    shares = _shares([feature.figures.dims for feature in features])
    bins = 64 if sum(shares) <= _MAX_FINE else 32
    sections = [Section("Warnings", notes=warnings)]
    for feature, share in zip(features, shares, strict=True):
        sections += _sections(feature, share, bins, several=len(features) > 1)
    skipped = {file: reason for feature in features for file, reason in feature.figures.skipped.items()}
    sections.append(Section("Skipped files", table=Table(["file", "reason"], list(skipped.items()), rest="stats.json")))
    totals = _totals(features[0]) if len(features) == 1 else {"Features": len(features)}
    verdict, tone = warning_verdict(warnings, "No dimension needs attention.")
    return Page(title, subject, verdict, tone, totals | {"Skipped files": len(skipped)}, sections)


def _shares(widths: list[int]) -> list[int]:
    """How many dimensions of each feature are listed. The widest features give way first."""
    shares, left = [0] * len(widths), MAX_LISTED
    for done, index in enumerate(np.argsort(widths, kind="stable").tolist()):
        shares[index] = max(1, min(widths[index], left // (len(widths) - done)))
        left -= shares[index]
    return shares


def _totals(feature: Feature) -> dict[str, Any]:
    figures = feature.figures
    return {
        "Files": figures.files,
        "Rows": figures.rows,
        "Dimensions": figures.dims,
        "NaN": int(figures.moments.nan.sum()),
        "Inf": int(figures.moments.inf.sum()),
        **feature.totals,
    }


def _sections(feature: Feature, share: int, bins: int, *, several: bool) -> list[Section]:
    figures = feature.figures
    found = findings.examine(figures)
    flags, notable = findings.flags(found, figures), findings.notable(found, figures)
    listed = sorted(list(dict.fromkeys([*notable, *flags, *range(share)]))[:share])
    text = "Choose a row to see its histogram, or a heading to sort."
    if folder := dimensions.shared_folder(figures):
        text += f" The files behind the extremes are in {folder}."
    if share < figures.dims:
        text += f" The table has {share:,} of {figures.dims:,} dimensions: the flagged ones, and then the first."
        text += " stats.json and histogram.npy have them all."
    table = dimensions.table(feature, flags, listed, next(iter(notable), listed[0]), bins)

    def titled(words: str) -> str:
        return f"{feature.name}: {words.lower()}" if several else words

    return [
        Section(titled("Every dimension"), text, dimensions=table, figures=_totals(feature) if several else {}),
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


def _notable(title: str, feature: Feature, reasons: dict[int, str]) -> Section:
    """Its table can be read where scripts are not allowed."""
    figures, panels = feature.figures, []
    if feature.histograms is not None and figures.dims > 1:
        low, high = figures.low, figures.high
        share = np.linspace(0, 1, feature.histograms.shape[1] + 1)
        for dim, why in reasons.items():
            edges = low[dim] * (1 - share) + high[dim] * share
            label = findings.label(dim, figures.names)
            panels.append(charts.histogram(f"Dimension {label}: {why}", feature.histograms[dim], edges))
    columns = dimensions.columns(figures, reasons, list(reasons))
    rows = [["" if cell is None else str(cell) for cell in row] for row in zip(*columns.values(), strict=True)]
    headings = ["why" if name == "flags" else name for name in columns]
    return Section(title, charts=panels, table=Table(headings, rows))
