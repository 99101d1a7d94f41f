"""The packing report."""

from collections.abc import Sequence

from tensormill.files.documents import Json
from tensormill.files.dtypes import Array
from tensormill.reports import charts
from tensormill.reports.page import Page, Section, warning_verdict
from tensormill.steps.packing.settings import PackSettings


def page(settings: PackSettings, facts: Json, metrics: dict[str, int], counts: Array, warnings: Sequence[str]) -> Page:
    balance = charts.bars("Samples in each class", facts["classes"], {"samples": counts}, "samples")
    return Page(
        "Packing",
        f"{settings.input}/{settings.split}: {facts['dtype']} {facts['shape']}",
        *warning_verdict(warnings, "Every sample was packed."),
        {name.capitalize(): value for name, value in metrics.items()},
        [Section("Warnings", notes=warnings), Section("Class balance", charts=[balance])],
    )
