"""The statistics report."""

import numpy as np

from tensormill.files.documents import Json
from tensormill.files.dtypes import Array
from tensormill.reports import charts
from tensormill.reports.page import Page, Section, Table, warning_verdict
from tensormill.steps.statistics.settings import StatsSettings

_DRAWN_BINS = 64


def page(
    settings: StatsSettings,
    stats: Json,
    levels: dict[float, Array],
    notable: dict[int, str],
    counts: dict[int, Array],
) -> Page:
    middle = {"q01 to q99": (levels[0.01], levels[0.99]), "median": (levels[0.5], levels[0.5])}
    extremes = {"min to max": (stats["min"], stats["max"]), "q01 to q99": middle["q01 to q99"]}
    panels = {
        f"dimension {dim}: {reason}": _coarse(counts[dim], stats["min"][dim], stats["max"][dim])
        for dim, reason in notable.items()
    }
    columns = {"min": stats["min"], "q01": levels[0.01], "median": levels[0.5], "q99": levels[0.99]}
    columns |= {name: stats[name] for name in ("max", "mean", "std")}
    rows = [[str(dim), reason, *(values[dim] for values in columns.values())] for dim, reason in notable.items()]
    skipped = [[item["file"], item["reason"]] for item in stats["skipped"]]
    figures = {"Files": stats["files"], "Rows": stats["rows"], "Dimensions": stats["dims"]}
    figures |= {"NaN": stats["nan"].sum(), "Inf": stats["inf"].sum(), "Skipped files": len(skipped)}
    return Page(
        "Statistics",
        ", ".join(settings.inputs) + (f", key {stats['key']}" if stats["key"] else "") + f", axis {settings.axis}",
        *warning_verdict(stats["warnings"], "No dimension needs attention."),
        figures,
        [
            Section("Warnings", notes=stats["warnings"]),
            Section(
                "Range of each dimension",
                "Above 512 dimensions, neighbours are drawn together, keeping their extremes." * (stats["dims"] > 512),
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
    starts = np.arange(0, len(counts), -(-len(counts) // _DRAWN_BINS))
    share = np.append(starts, len(counts)) / len(counts)
    return np.add.reduceat(counts, starts), low * (1 - share) + high * share
