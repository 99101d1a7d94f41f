"""The k-means report."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from tensormill.formats.dtypes import Array
from tensormill.reports import charts
from tensormill.reports.page import Page, Section, Table, warning_verdict
from tensormill.steps.kmeans.plan import KmeansJob

if TYPE_CHECKING:
    from tensormill.steps.kmeans.labelling import Tally

_MOST_BARS = 512
_LISTED = 5


def page(
    job: KmeansJob,
    summary: str,
    metrics: Mapping[str, float],
    warnings: Sequence[str],
    tallies: Mapping[str, "Tally"],
    use: Mapping[str, Array],
) -> Page:
    total = np.sum(list(use.values()), axis=0)
    order = np.argsort(-total, kind="stable")
    drawn = order[np.linspace(0, len(order) - 1, min(len(order), _MOST_BARS)).round().astype(int)]
    series = {split or "rows": counts[drawn] for split, counts in use.items()}
    splits = [
        [
            split or "all",
            own.samples,
            own.rows,
            own.distortion,
            int((use[split] > 0).sum()),
            own.rows / max(1, own.runs),
        ]
        for split, own in tallies.items()
    ]
    extremes = dict.fromkeys([*order[:_LISTED].tolist(), *order[-_LISTED:].tolist()])
    return Page(
        "k-means",
        job.settings.input,
        *warning_verdict(warnings, "Every row was labelled."),
        {name.replace("_", " ").capitalize(): value for name, value in metrics.items()},
        [
            Section("Warnings", notes=warnings),
            Section(
                "Distortion",
                f"{summary} A split with a far larger distortion than the others is unlike what was fitted.",
                table=Table(["split", "samples", "rows", "mean squared distance", "clusters used", "mean run"], splits),
                notes=job.plan.remarks,
            ),
            Section(
                "Use of the clusters",
                "From the largest down. The perplexity is the number of equal clusters with the same entropy.",
                [charts.bars("Rows in each cluster, by size", list(map(str, drawn)), series, "rows")],
                Table(
                    ["cluster", "rows", "share"],
                    [[number, total[number], f"{total[number] / max(1, total.sum()):.2%}"] for number in extremes],
                ),
            ),
        ],
    )
