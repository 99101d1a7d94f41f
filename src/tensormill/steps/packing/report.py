"""The packing report."""

from collections.abc import Sequence

from tensormill.files.dtypes import Array
from tensormill.reports import charts
from tensormill.reports.page import Page, Section, warning_verdict
from tensormill.steps.packing.plan import PackPlan
from tensormill.steps.packing.settings import PackSettings


def page(
    settings: PackSettings, plan: PackPlan, metrics: dict[str, int], counts: Array, warnings: Sequence[str]
) -> Page:
    balance = charts.bars("Samples in each class", plan.classes, {"samples": counts}, "samples")
    return Page(
        "Packing",
        f"{settings.input}/{settings.split}: {plan.latent.dtype} {list(plan.latent.shape)}",
        *warning_verdict(warnings, "Every sample was packed."),
        {name.capitalize(): value for name, value in metrics.items()},
        [Section("Warnings", notes=warnings), Section("Class balance", charts=[balance])],
    )
