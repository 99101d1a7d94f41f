"""The outputs that `stats` and `merge` write alike."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from tensormill.distributions import exports, report, stats_file
from tensormill.distributions.figures import Figures
from tensormill.engine.publish import Outputs
from tensormill.formats import documents, npy
from tensormill.formats.dtypes import Array

Histograms = Callable[[int], Iterable[Array]]
"""For a feature's position, its counts as int64 `[dimensions, bins]`, a range of dimensions at a time."""


def of_all_features(features: Sequence[Figures], warnings: Sequence[list[str]]) -> list[str]:
    """A line that holds for every feature, as one about skipped files does, is said once."""
    shared = [line for line in warnings[0] if all(line in lines for lines in warnings)]
    if len(features) > 1:
        shared = [line for line in shared if "dimension" not in line]
    own = (
        f"{figures.name}: {line}"
        for figures, lines in zip(features, warnings, strict=True)
        for line in lines
        if line not in shared
    )
    return [*own, *shared]


def write_histograms(outputs: Outputs, bins: int, histograms: Histograms, features: int) -> list[Array]:
    """Returns each feature's as the report draws them."""
    shown = []
    with outputs.writing(stats_file.HISTOGRAM) as path, npy.appending(path, np.dtype(np.int64), (bins,)) as file:
        for position in range(features):
            coarse = []
            for counts in histograms(position):
                file.append(counts)
                coarse.append(report.coarse(counts))
            shown.append(np.concatenate(coarse))
    return shown


def write_exports(outputs: Outputs, settings: exports.ExportSettings, features: Sequence[Figures]) -> None:
    for name, content in exports.render(settings, features).items():
        outputs.write(name, documents.encode(content))


def write_report(
    outputs: Outputs,
    subject: str,
    features: Sequence[Figures],
    shown: Sequence[Array],
    warnings: Sequence[str],
    title: str = "Statistics",
) -> None:
    """`shown` is what `write_histograms` returned."""
    parts = [report.ReportedFeature(figures, coarse) for figures, coarse in zip(features, shown, strict=True)]
    outputs.write("report.html", report.page(subject, parts, warnings, title).render())


def metrics(features: Sequence[Figures]) -> dict[str, int]:
    several = {"features": len(features)} if len(features) > 1 else {}
    return several | {
        "files": max(figures.files for figures in features),
        "rows": max(figures.rows for figures in features),
        "dims": sum(figures.dims for figures in features),
        "nan": sum(int(figures.moments.nan.sum()) for figures in features),
        "inf": sum(int(figures.moments.inf.sum()) for figures in features),
        "skipped_files": len({file for figures in features for file in figures.skipped}),
    }
