"""Finished statistics of small arrays, made with numpy alone."""

import numpy as np

from tensormill.distributions import report
from tensormill.distributions.figures import Figures
from tensormill.distributions.moments import Moments


def feature(rows, name=None, bins=64, **more):
    """`rows` must be finite."""
    rows = np.asarray(rows, float)
    low, high = rows.min(0), rows.max(0)
    moments = Moments.empty(rows.shape[1])
    moments.count[:], moments.low[:], moments.high[:] = len(rows), low, high
    moments.mean[:], moments.m2[:] = rows.mean(0), rows.var(0) * len(rows)
    levels = {level: np.quantile(rows, level, axis=0) for level in (0.01, 0.5, 0.99)}
    figures = Figures(name, 1, {}, [], moments, levels, False, name=name or "latent", **more)
    places = np.minimum((rows - low) / np.where(high > low, high - low, 1) * bins, bins - 1).astype(int)
    counts = np.array([np.bincount(column, minlength=bins) for column in places.T])
    return report.ReportedFeature(figures, report.coarse(counts))
