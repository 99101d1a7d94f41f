"""Turns each feature's finished figures into stats.json, the histograms, the exports, the report and the manifest."""

import dataclasses
from collections.abc import Mapping, Sequence

from tensormill.distributions import exports, publishing, stats_file
from tensormill.distributions.figures import Figures
from tensormill.engine.place import Place
from tensormill.engine.publish import Outputs
from tensormill.formats.container import listed
from tensormill.formats.documents import Json
from tensormill.steps.statistics.features import Feature
from tensormill.steps.statistics.selection import Selection
from tensormill.steps.statistics.settings import StatsSettings

PASSED_OVER = 1_000
"""Files that stats.json lists as passed over. A cache may have a label file for each of millions of samples."""


def names(settings: StatsSettings, selection: Selection) -> list[str]:
    exported = exports.file_names(settings, [feature.name for feature in selection.features])
    return [stats_file.NAME, stats_file.HISTOGRAM, *exported, *([] if settings.no_report else ["report.html"])]


def dropped_keys(settings: StatsSettings) -> list[str]:
    """A warning for those who run once for each key into one folder, and expect the export to gather them."""
    earlier = Place(settings.out).manifest() if settings.export and settings.key else None
    if earlier is None or earlier.step != "statistics" or not earlier["settings"]["export"]:
        return []
    recorded = earlier["settings"]["key"] or []
    dropped = [key for key in ([recorded] if isinstance(recorded, str) else recorded) if key not in settings.key]
    if not dropped:
        return []
    return [
        f"This run replaces the folder's export of {listed(dropped)}. For one export of all, give every --key at once."
    ]


def publish(
    outputs: Outputs,
    settings: StatsSettings,
    selection: Selection,
    counts: Sequence[Figures],
    histograms: publishing.Histograms,
    *,
    warnings: Sequence[str],
    passed_over: Mapping[str, str],
    note: str,
    details: Json,
) -> None:
    """`counts` need hold only what the passes found."""
    features = [_described(*pair, settings) for pair in zip(counts, selection.features, strict=True)]
    own_warnings = [stats_file.warnings(figures) for figures in features]
    all_warnings = [
        *publishing.of_all_features(features, own_warnings),
        *warnings,
        *exports.warnings(settings, [figures.name for figures in features]),
    ]
    shown = publishing.write_histograms(outputs, settings.bins, histograms, len(features))
    entries = {
        figures.name: stats_file.entry(figures, settings, lines)
        for figures, lines in zip(features, own_warnings, strict=True)
    }
    unread = [{"file": file, "reason": passed_over[file]} for file in sorted(passed_over)[:PASSED_OVER]]
    outputs.write(stats_file.NAME, stats_file.assemble(entries, all_warnings, {"passed_over": unread}))
    publishing.write_exports(outputs, settings, features)
    if not settings.no_report:
        publishing.write_report(outputs, _subject(settings, features), features, shown, all_warnings)
    summary = f"{stats_file.summary(features)} {note}".rstrip()
    outputs.publish(summary, publishing.metrics(features) | {"warnings": len(all_warnings)}, all_warnings, **details)


def _described(figures: Figures, feature: Feature, settings: StatsSettings) -> Figures:
    return dataclasses.replace(
        figures,
        name=feature.name,
        key=feature.key,
        names=feature.names,
        axis=feature.axis,
        ndim=feature.ndim,
        flatten=feature.flatten,
        gaussian=settings.gaussian,
    )


def _subject(settings: StatsSettings, features: Sequence[Figures]) -> str:
    only = features[0]
    key = [f"key {only.key}"] if only.key and len(features) == 1 else []
    axes = dict.fromkeys(f"axis {figures.axis}" for figures in features if not figures.flatten)
    return ", ".join([*settings.inputs, *key, *(axes or ["flattened"])])
