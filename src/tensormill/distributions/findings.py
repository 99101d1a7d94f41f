"""Dimensions that will cause trouble in training, and the warnings about them."""

import numpy as np

from tensormill.distributions.figures import Figures
from tensormill.distributions.moments import Moments
from tensormill.files.dtypes import Array

NEAR_CONSTANT = 1e-2
"""Of the typical dimension's q01-q99 range."""
NEAR_CONSTANT_OF_SIZE = 1e-3
"""Of the dimension's own magnitude."""
OUTLIER_REACH = 5
"""How far an extreme lies beyond the q01-q99 range, in widths of that range."""

_ADVICE = {
    "constant": "Dividing by the range or deviation gives NaN there.",
    "near-constant": "Normalizing magnifies noise there, and a new value can blow up the loss.",
    "outlier-ridden": "The extremes lie far outside q01-q99, so scale by quantiles, not by min and max.",
}


def examine(moments: Moments, levels: dict[float, Array]) -> dict[str, Array]:
    """The dimensions of each kind, the worst first."""
    with np.errstate(all="ignore"):
        spread, varies = levels[0.99] - levels[0.01], moments.high > moments.low
        # The upper quartile stays typical even when most dimensions have collapsed.
        typical = (
            np.quantile(spread[varies], 0.75, method="lower" if varies.sum() > 4 else "higher") if varies.any() else 0
        )
        narrow = (spread <= NEAR_CONSTANT * typical) | (spread <= NEAR_CONSTANT_OF_SIZE * np.abs(levels[0.5]))
        reach = np.maximum(moments.high - levels[0.99], levels[0.01] - moments.low) / spread
    return {
        "constant": np.flatnonzero(moments.high == moments.low),
        "near-constant": _ranked(varies & narrow, spread),
        "outlier-ridden": _ranked(varies & (reach > OUTLIER_REACH), -reach),
    }


def warnings(found: dict[str, Array], figures: Figures) -> list[str]:
    moments = figures.moments
    lines = [f"{kind.capitalize()}: {_dimensions(dims)}. {_ADVICE[kind]}" for kind, dims in found.items() if len(dims)]
    for name, counts in (("NaN", moments.nan), ("Inf", moments.inf)):
        if counts.any():
            lines.append(f"{name}: {int(counts.sum()):,} left out, in {_dimensions(np.flatnonzero(counts))}.")
    if not moments.count.all():
        lines.append(f"No finite value: {_dimensions(np.flatnonzero(moments.count == 0))}. The figures there are null.")
    for title, names in (
        ("Skipped as bad", list(figures.skipped)),
        ("Left out for having no rows", figures.empty),
    ):
        if names:
            more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
            lines.append(f"{title}: {', '.join(names[:3])}{more}.")
    if figures.rounded:
        lines.append("Values were rounded to float32 for the quantiles. The other figures use float64.")
    return lines


def notable(found: dict[str, Array], moments: Moments) -> dict[int, str]:
    """Up to nine dimensions to draw, each with the reason."""
    by_spread = _ranked(moments.high > moments.low, -moments.std)
    chosen: dict[int, str] = {}
    for reason, dims in (
        ("outliers", found["outlier-ridden"][:3]),
        ("near-constant", found["near-constant"][:3]),
        ("widest", by_spread[:1]),
        ("narrowest", by_spread[-1:]),
        ("typical", by_spread[len(by_spread) // 2 :][:1]),
        ("wide", by_spread[:9]),
    ):
        for dim in dims.tolist():
            if len(chosen) < 9:
                chosen.setdefault(dim, reason)
    return chosen


def _ranked(chosen: Array, key: Array) -> Array:
    dims = np.flatnonzero(chosen)
    return dims[np.argsort(key[dims], kind="stable")]


def _dimensions(dims: Array) -> str:
    listed = ", ".join(map(str, sorted(dims[:10].tolist())))
    if len(dims) > 10:
        return f"{len(dims):,} dimensions, among them {listed}"
    return f"dimensions {listed}" if len(dims) > 1 else f"dimension {listed}"
