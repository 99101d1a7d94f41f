"""The layout of stats.json, for one feature and for several."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict

import numpy as np

from tensormill.distributions import findings
from tensormill.distributions.exports import ExportSettings, is_for_groot
from tensormill.distributions.figures import NAME_WITHOUT_KEY, Figures, Overall
from tensormill.errors import UsageError, counted
from tensormill.formats import documents
from tensormill.formats.documents import Json

NAME = "stats.json"
HISTOGRAM = "histogram.npy"
_GAUSSIAN_KEYS = ("moments", "moments_flip", "vae_output")
"""Under these, MAR and Cerebras store means and log-variances."""


def entry(figures: Figures, settings: ExportSettings, warnings: Sequence[str]) -> Json:
    moments = figures.moments
    content = {
        "files": figures.files,
        "rows": figures.rows,
        "sample": figures.sample,
        "samples": figures.samples,
        "dims": figures.dims,
        "name": figures.name,
        "key": figures.key,
        "axis": figures.axis,
        "ndim": figures.ndim,
        "flatten": figures.flatten,
        "gaussian": figures.gaussian,
        "view": figures.view.to_json(),
        "bins": settings.bins,
        "legacy_bins": settings.legacy_bins,
        "overall": asdict(figures.overall) | {"scale": _plain_scale(figures)},
        "names": figures.names,
        "count": moments.count.astype(np.int64),
        "nan": moments.nan.astype(np.int64),
        "inf": moments.inf.astype(np.int64),
        "min": figures.low,
        "max": figures.high,
        "mean": figures.mean,
        "std": figures.std,
        "quantiles": {repr(level): figures.quantiles[level] for level in sorted(settings.quantiles)},
        "quantiles_rounded_to_float32": figures.rounded,
        "empty": figures.empty,
        "skipped": [{"file": file, "reason": reason} for file, reason in figures.skipped.items()],
        "warnings": list(warnings),
    }
    if norms := figures.row_norms:
        overall = asdict(Overall.of(norms.count, norms.mean, norms.std, norms.low, norms.high))
        content |= {"row_norm_count": overall.pop("count"), "row_norm": overall}
    drawn = figures.sampled
    if drawn:
        content["sampled"] = {
            "mean": drawn.mean,
            "std": drawn.std,
            "scale": drawn.overall.scale,
            "overall": {"mean": drawn.overall.mean, "std": drawn.overall.std},
            "variance": drawn.variance,
        }
    return content


def _plain_scale(figures: Figures) -> float:
    """One over the deviation of the stored values. It would be wrong for latents that are still to be sampled."""
    return math.nan if figures.gaussian or _may_be_gaussians(figures) else figures.overall.scale


def _may_be_gaussians(figures: Figures) -> bool:
    """Whether the second half of the channels looks like log-variances or deviations, and the first half does not."""
    half = figures.dims // 2
    if figures.flatten or figures.dims % 2:
        return False
    if figures.key in _GAUSSIAN_KEYS:
        return True
    is_negative, is_positive = figures.mean + figures.std < 0, figures.low >= 0
    are_means = (figures.low[:half] < 0).any() and not is_negative[:half].all()
    are_log_variances = (figures.mean[half:] < 0).all() and is_negative[half:].mean() > 0.5
    are_spreads = are_log_variances or (figures.ndim > 2 and is_positive[half:].all())
    return bool(are_means and are_spreads and (figures.ndim > 2 or half > 3))


def assemble(by_name: Mapping[str, Json], warnings: Sequence[str], extra: Json | None = None) -> bytes:
    """The file. A lone feature's entries are at the top, and several features are under `features`.

    `warnings` are all of the run's, and `extra` is what else concerns the whole run.
    """
    whole_run = {**(extra or {}), "warnings": list(warnings)}
    if len(by_name) > 1:
        return documents.dump("stats", {"features": by_name, **whole_run})
    (only,) = by_name.values()
    return documents.dump("stats", {**only, **whole_run})


def entries(document: Json) -> dict[str, Json]:
    """Each feature's entry in a loaded file, by name. histogram.npy has their dimensions in this order."""
    if "features" in document:
        return dict(document["features"])
    return {document.get("name") or document["key"] or NAME_WITHOUT_KEY: document}


def warnings(figures: Figures) -> list[str]:
    """About one feature's values."""
    if is_for_groot(figures.name):
        return []  # They would repeat those of the actions.
    lines = findings.warnings(findings.examine(figures), figures)
    if not figures.gaussian and _may_be_gaussians(figures):
        lines.append(
            "The channels may be means and then spreads, so no scale is given. For the scale of sampled latents, give "
            "--gaussian logvar or --gaussian std. If they are sampled already, it is 1 / overall.std."
        )
    if figures.gaussian:
        half = figures.dims // 2
        low, high = figures.moments.low[half:].min(), figures.moments.high[half:].max()
        if figures.gaussian == "std" and low < 0:
            raise UsageError(f"A deviation cannot be negative, but one is {low:.3g}. Did you mean --gaussian logvar?")
        if figures.gaussian == "logvar" and 0 <= low < high < 1:
            lines.append("Every log-variance lies between 0 and 1, as deviations would. Did you mean --gaussian std?")
    return lines


def headline(figures: Figures) -> dict[str, float]:
    """The figures that a report shows first."""
    drawn = figures.sampled
    overall = drawn.overall if drawn else figures.overall
    word = "Sampled" if drawn else "Overall"
    scale = drawn.overall.scale if drawn else _plain_scale(figures)
    shown = {
        f"{word} mean": overall.mean,
        f"{word} std": overall.std,
        "Scale": scale,
    }
    return {title: value for title, value in shown.items() if np.isfinite(value)}


def summary(features: Sequence[Figures]) -> str:
    def size(figures: Figures) -> str:
        rows, dims = counted(figures.rows, "row"), counted(figures.dims, "dimension")
        return f"{rows} of {dims} from {counted(figures.files, 'file')}."

    def scale(figures: Figures) -> str:
        drawn = figures.sampled
        if drawn is None:
            return ""
        return f" Sampled latents have deviation {drawn.overall.std:.6g}, so their scale is {drawn.overall.scale:.6g}."

    if len(features) == 1:
        return size(features[0]) + scale(features[0])
    return " ".join(f"{figures.name}: {size(figures)}{scale(figures)}" for figures in features)
