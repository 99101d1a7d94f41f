"""The statistics report."""

import math

import numpy as np

from tensormill.distributions.figures import Figures
from tensormill.files.dtypes import Array
from tensormill.reports import charts
from tensormill.reports.page import Page, Section, Table, warning_verdict

_DRAWN_BINS = 64
_CROWDED = "Above 512 dimensions, neighbours are drawn together, keeping their extremes."


def page(
    subject: str, figures: Figures, warnings: list[str], notable: dict[int, str], counts: dict[int, Array]
) -> Page:
    low, high, levels = figures.low, figures.high, figures.quantiles
    middle = {"q01 to q99": (levels[0.01], levels[0.99]), "median": (levels[0.5], levels[0.5])}
    extremes = {"min to max": (low, high), "q01 to q99": middle["q01 to q99"]}
    panels = {f"dimension {dim}: {why}": _coarse(counts[dim], low[dim], high[dim]) for dim, why in notable.items()}
    columns = {"min": low, "q01": levels[0.01], "median": levels[0.5], "q99": levels[0.99], "max": high}
    columns |= {"mean": figures.mean, "std": figures.std}
    rows = [[str(dim), why, *(values[dim] for values in columns.values())] for dim, why in notable.items()]
    skipped = [[file, reason] for file, reason in figures.skipped.items()]
    totals = {
        "Files": figures.files,
        "Rows": figures.rows,
        "Dimensions": figures.dims,
        "NaN": int(figures.moments.nan.sum()),
        "Inf": int(figures.moments.inf.sum()),
        "Skipped files": len(skipped),
    }
    return Page(
        "Statistics",
        subject,
        *warning_verdict(warnings, "No dimension needs attention."),
        totals,
        [
            Section("Warnings", notes=warnings),
            Section(
                "Range of each dimension",
                _CROWDED if figures.dims > 512 else "",
                [
                    charts.bands("The q01 to q99 band and the median of each dimension", middle, "dimension"),
                    charts.bands("The extremes of each dimension", extremes, "dimension"),
                ],
            ),
            Section(
                "Notable dimensions",
                charts=[charts.small_histograms("Histograms of notable dimensions", panels)] if panels else [],
                table=Table(["dimension", "why", *columns], rows),
            ),
            Section("Skipped files", table=Table(["file", "reason"], skipped, rest="stats.json")),
        ],
    )


def _coarse(counts: Array, low: float, high: float) -> tuple[Array, Array]:
    starts = np.arange(0, len(counts), math.ceil(len(counts) / _DRAWN_BINS))
    share = np.append(starts, len(counts)) / len(counts)
    return np.add.reduceat(counts, starts), low * (1 - share) + high * share
