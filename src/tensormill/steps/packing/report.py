"""The packing report."""

from collections.abc import Mapping, Sequence

import numpy as np

from tensormill.dataset.layouts.packed import PackedField
from tensormill.reports import charts
from tensormill.reports.page import Page, Section, Table, warning_verdict
from tensormill.steps.packing.model import PackPlan


def page(
    plan: PackPlan,
    fields: Mapping[str, PackedField],
    metrics: Mapping[str, int],
    counts: Mapping[str, int],
    warnings: Sequence[str],
) -> Page:
    """`counts` has the samples of each class."""
    rows = [[name, field.dtype, str(list(field.shape))] for name, field in fields.items()]
    table = Table(["field", "dtype", "shape, with -1 where it varies"], rows, rest="manifest.json")
    sections = [Section("Warnings", notes=warnings), Section("Fields", " ".join(plan.remarks), table=table)]
    if counts:
        balance = charts.bars(
            "Samples in each class", list(counts), {"samples": np.array([*counts.values()])}, "samples"
        )
        sections.append(Section("Class balance", charts=[balance]))
    figures = {name.capitalize(): value for name, value in metrics.items() if value}
    return Page("Packing", plan.folder, *warning_verdict(warnings, "Every sample was packed."), figures, sections)
