"""The outputs that `stats` and `merge` write alike."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from tensormill import storage
from tensormill.dataset.layouts.lerobot_meta import NO_META, Meta
from tensormill.distributions import exports, merged_state, report, state, stats_file
from tensormill.distributions.figures import Figures
from tensormill.distributions.stats_folder import StatsFolder
from tensormill.engine.publish import Outputs
from tensormill.errors import TransientError
from tensormill.formats import documents, npy
from tensormill.formats.dtypes import Array
from tensormill.storage import Entry

Histograms = Callable[[int], Iterable[Array]]
"""For a feature's position, its counts as int64 `[dimensions, bins]`, a range of dimensions at a time."""


def of_all_features(features: Sequence[Figures], warnings: Sequence[list[str]]) -> list[str]:
    """A line that holds for every feature, as one about skipped files does, is said once."""
    judged = [
        lines for figures, lines in zip(features, warnings, strict=True) if not exports.is_for_groot(figures.name)
    ]
    shared = [line for line in warnings[0] if all(line in lines for lines in judged)]
    if len(features) > 1:
        shared = [line for line in shared if "dimension" not in line]
    own = (
        f"{figures.name}: {line}"
        for figures, lines in zip(features, warnings, strict=True)
        for line in lines
        if line not in shared
    )
    return [*own, *shared]


def write_histograms(
    outputs: Outputs, bins: int, histograms: Histograms, features: Sequence[Figures]
) -> list[tuple[Array, Array]]:
    """Returns each feature's as the report draws them: whole, and from q01 to q99."""
    shown = []
    with outputs.writing(stats_file.HISTOGRAM) as path, npy.appending(path, np.dtype(np.int64), (bins,)) as file:
        for position, figures in enumerate(features):
            coarse, middles, first = [], [], 0
            for counts in histograms(position):
                file.append(counts)
                coarse.append(report.coarse(counts))
                middles.append(report.middles(counts, figures, first))
                first += len(counts)
            shown.append((np.concatenate(coarse), np.concatenate(middles)))
    return shown


def write_exports(
    outputs: Outputs, settings: exports.ExportSettings, features: Sequence[Figures], meta: Meta = NO_META
) -> None:
    for name, content in exports.render(settings, features, meta).items():
        outputs.write(name, documents.encode(content))


def write_report(
    outputs: Outputs,
    subject: str,
    features: Sequence[Figures],
    shown: Sequence[tuple[Array, Array]],
    warnings: Sequence[str],
    title: str = "Statistics",
) -> None:
    """`shown` is what `write_histograms` returned. The state and stats.json must have been written."""
    parts = [report.ReportedFeature(figures, *drawn) for figures, drawn in zip(features, shown, strict=True)]
    for position, (figures, (_, middles)) in enumerate(zip(features, shown, strict=True)):
        if (blurred := report.blurred(figures)).any():
            report.sharpen(middles, figures, blurred, _staged(outputs).features()[position])
    outputs.write("report.html", report.page(subject, parts, warnings, title).render())


def _staged(outputs: Outputs) -> StatsFolder:
    def entry(name: str) -> Entry | None:
        uri, _ = outputs.staged.get(name, ("", None))
        return storage.at(uri).stat(uri) if uri else None

    stats, histogram = entry(stats_file.NAME), entry(stats_file.HISTOGRAM)
    if stats is None or histogram is None:
        raise TransientError("The work folder was removed while the report was written. Run the step again.")
    return StatsFolder(storage.parent(stats.uri), stats, histogram, entry(state.NAME), entry(merged_state.NAME))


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
