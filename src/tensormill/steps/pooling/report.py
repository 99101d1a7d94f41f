"""The pooling report."""

from collections.abc import Sequence

import numpy as np

from tensormill.formats.dtypes import Array
from tensormill.reports import charts
from tensormill.reports.page import MAX_ROWS, Page, Section, Table, warning_verdict
from tensormill.steps.pooling.settings import PoolSettings


def page(
    settings: PoolSettings,
    splits: str,
    device_name: str,
    before: Array,
    after: Array,
    metrics: dict[str, int],
    warnings: Sequence[str],
) -> Page:
    method = []
    if settings.cluster_dir:
        method.append("runs of equal cluster ids")
    if settings.rate:
        method.append(f"{'adaptive' if settings.is_adaptive else 'uniform'} windows at rate {settings.rate:g}")
    if settings.whole:
        method.append("each whole sample")
    lengths = {"before": before, "after": after}
    spread = [
        [name, *np.quantile(frames, [0, 0.5, 1], method="lower"), frames.mean()]
        for name, frames in lengths.items()
        if len(frames)
    ]
    shortest = np.argsort(after, kind="stable")[: min(MAX_ROWS, metrics["short_utterances"])]
    return Page(
        f"Pooling: {splits}",
        f"{settings.input}: the {settings.reduce} of {', then of '.join(method)}, on {device_name}",
        *warning_verdict(warnings, "Every utterance was pooled."),
        {name.replace("_", " ").capitalize(): value for name, value in metrics.items()},
        [
            Section("Warnings", notes=warnings),
            Section(
                "Lengths",
                charts=[charts.distributions("Lengths before and after pooling", lengths, "frames", "utterances")],
                table=Table(["", "shortest", "median", "longest", "mean"], spread),
            ),
            Section(
                "Empty and very short utterances",
                table=Table(
                    ["line", "frames before", "frames after"],
                    [[index + 1, before[index], after[index]] for index in shortest],
                    metrics["short_utterances"],
                ),
            ),
        ],
    )
