"""The PCA report."""

from collections.abc import Mapping

import numpy as np

from tensormill.formats.dtypes import Array
from tensormill.reports import charts
from tensormill.reports.page import Page, Section, Table, warning_verdict
from tensormill.steps.pca.plan import PcaJob

_SHARES = (50, 80, 90, 95, 99, 99.9)


def page(
    job: PcaJob, summary: str, metrics: Mapping[str, float], eigenvalues: Array, samples: Mapping[str, int]
) -> Page:
    """An earlier projection comes without eigenvalues."""
    splits = Table(["split", "samples"], [[split or "all", count] for split, count in samples.items()])
    sections = [
        Section("Warnings", notes=job.notes),
        Section("Projection", summary, table=splits, notes=job.plan.remarks),
    ]
    if eigenvalues.any():
        shares, zeros = 100 * eigenvalues / eigenvalues.sum(), np.zeros(len(eigenvalues))
        running, is_kept = shares.cumsum(), np.arange(len(shares)) < job.plan.dims
        so_far = {"left out": (zeros, running * ~is_kept), "kept": (zeros, running * is_kept)}
        needed = [[f"{share:g}%", int(np.searchsorted(running, share)) + 1] for share in _SHARES]
        drawn = [
            charts.bands("Variance explained up to each component, in percent", so_far, "component"),
            charts.bands("Variance of each component, in percent", {"variance": (zeros, shares)}, "component"),
        ]
        sections.append(Section("Explained variance", "", drawn, Table(["to explain", "components"], needed)))
    figures = {name.replace("_", " ").capitalize(): value for name, value in metrics.items()}
    return Page("PCA", job.settings.input, *warning_verdict(job.notes, "Every split was projected."), figures, sections)
