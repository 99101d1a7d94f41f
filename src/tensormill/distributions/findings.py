"""Dimensions that will cause trouble in training, and the warnings about them."""

from collections.abc import Sequence

import numpy as np

from tensormill.distributions.figures import Figures
from tensormill.formats.dtypes import Array

NEAR_CONSTANT = 1e-2
"""Of the typical dimension's q01-q99 range."""
NEAR_CONSTANT_OF_SIZE = 1e-3
"""Of the dimension's own magnitude."""
LARGE_OFFSET = 100
"""Beyond this, a dimension's magnitude may be a mere offset, as in timestamps."""
DOMINANT = 8
"""Times the typical dimension's deviation."""
OUTLIER_REACH = 5
"""How far an extreme lies beyond the q01-q99 range, in widths of that range."""
SELDOM_REACH = 100
"""The same, for a near-constant dimension whose quantiles are no use as a scale."""
_NORMAL_RANGE = 4.65
"""The q01-q99 range of a normal distribution, in deviations."""
_MAX_NOTABLE = 9

_ADVICE = {
    "constant": "Dividing by the range or deviation gives NaN there.",
    "seldom-used": (
        "q01 and q99 (nearly) coincide, and dividing by their gap blows up the other values, so scale by min and max. "
        "The openpi, lerobot and groot exports have those in their place."
    ),
    "near-constant": "Normalizing magnifies noise there, and a new value can blow up the loss.",
    "dominant": "Such a scale outweighs the rest in distances and losses, so normalize each dimension.",
    "outlier-ridden": "The extremes lie far outside q01-q99, so scale by quantiles, not by min and max.",
}


def is_seldom_used(figures: Figures) -> Array:
    """For each dimension, whether it rests for nearly all of the time, as a gripper may."""
    return np.isin(np.arange(figures.dims), examine(figures)["seldom-used"])


def examine(figures: Figures) -> dict[str, Array]:
    """The dimensions of each kind, the worst first."""
    moments, levels = figures.moments, figures.quantiles
    varies = moments.high > moments.low
    with np.errstate(all="ignore"):
        spread, size = _spread(figures), np.abs(levels[0.5])
        small_for_its_size = spread <= NEAR_CONSTANT_OF_SIZE * size
        has_offset = small_for_its_size & (size > LARGE_OFFSET) & ((spread >= 1) | _is_finer_than_float32(figures))
        # Such a dimension is on a scale of its own, so it is no measure for the others.
        usual = spread[varies & ~has_offset]
        typical = _upper_quartile(usual, round_up=len(usual) <= 4)
        narrow = (spread <= NEAR_CONSTANT * typical) | (small_for_its_size & ~has_offset)
        reach = _beyond_the_middle(figures) / spread
        dominant = figures.std >= DOMINANT * _typical_deviation(figures)
        seldom = varies & ((spread == 0) | (narrow & (reach > SELDOM_REACH)))
    return {
        "constant": np.flatnonzero(moments.high == moments.low),
        "seldom-used": _ranked(seldom, -reach),
        "near-constant": _ranked(varies & narrow & ~seldom, spread),
        "dominant": _ranked(varies & dominant, -figures.std),
        "outlier-ridden": _ranked(varies & (reach > OUTLIER_REACH) & ~seldom, -reach),
    }


def _is_finer_than_float32(figures: Figures) -> Array:
    ends = np.array([figures.low, figures.high])
    finer: Array = (ends.astype(np.float32) != ends).any(axis=0)
    return finer


def _rounding_step(figures: Figures) -> Array:
    """How far apart two values may be that gave the same quantile."""
    if not figures.rounded:
        return np.zeros(figures.dims)
    size = np.maximum(np.abs(figures.quantiles[0.01]), np.abs(figures.quantiles[0.99]))
    float32 = np.finfo(np.float32)
    step: Array = np.maximum(size * float(float32.eps), float(float32.smallest_subnormal))
    return step


def _spread(figures: Figures) -> Array:
    """The q01-q99 range. Within what rounding leaves open, it follows the deviation, which is never rounded."""
    stated, step = figures.quantiles[0.99] - figures.quantiles[0.01], _rounding_step(figures)
    spread: Array = np.fmin(np.fmax(_NORMAL_RANGE * figures.std, stated - step), stated + step)
    return spread


def _beyond_the_middle(figures: Figures) -> Array:
    """How far, at least, the further extreme lies outside q01-q99."""
    levels = figures.quantiles
    gap: Array = np.maximum(figures.high - levels[0.99], levels[0.01] - figures.low) - _rounding_step(figures)
    return gap


def _typical_deviation(figures: Figures) -> float:
    """NaN for fewer than three varying dimensions: of two, neither is the typical one."""
    deviations = figures.std[figures.high > figures.low]
    return _upper_quartile(deviations) if len(deviations) >= 3 else np.nan


def _upper_quartile(values: Array, *, round_up: bool = False) -> float:
    """It stays typical even when most dimensions have collapsed."""
    return float(np.quantile(values, 0.75, method="higher" if round_up else "lower")) if len(values) else 0.0


def warnings(by_kind: dict[str, Array], figures: Figures) -> list[str]:
    moments = figures.moments
    lines = [
        f"{kind.capitalize()}: {listed(dims, figures)}.{_worst(kind, dims[0], figures)} {_ADVICE[kind]}"
        for kind, dims in by_kind.items()
        if len(dims)
    ]
    for name, counts in (("NaN", moments.nan), ("Inf", moments.inf)):
        if counts.any():
            lines.append(f"{name}: {int(counts.sum()):,} left out, in {listed(np.flatnonzero(counts), figures)}.")
    if not moments.count.all():
        unknown = listed(np.flatnonzero(moments.count == 0), figures)
        lines.append(f"No finite value: {unknown}. The figures there are null.")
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


def _worst(kind: str, dim: int, figures: Figures) -> str:
    """A sentence with the figures of the worst dimension, where they help."""
    if kind == "dominant":
        typical = np.median(figures.std[figures.high > figures.low])
        return f" The deviation reaches {figures.std[dim]:.3g}, beside a typical {typical:.3g}."
    if kind not in ("outlier-ridden", "seldom-used"):
        return ""
    low, high, levels = float(figures.low[dim]), float(figures.high[dim]), figures.quantiles
    is_high = high - float(levels[0.99][dim]) >= float(levels[0.01][dim]) - low
    value, files = (high, figures.high_files) if is_high else (low, figures.low_files)
    uri = files[dim] if files else None
    if not uri:
        return ""
    # Without its folder, so that stats.json is the same wherever the data lies.
    return f" Dimension {dim} reaches {value:.7g} in {uri.removeprefix(figures.shared_folder)}."


def flags(by_kind: dict[str, Array], figures: Figures) -> dict[int, str]:
    """What is wrong with each dimension that has a warning."""
    moments = figures.moments
    counts = {"NaN": moments.nan, "Inf": moments.inf}
    words: dict[int, list[str]] = {}
    for kind, dims in (by_kind | {kind: np.flatnonzero(count) for kind, count in counts.items()}).items():
        for dim in dims.tolist():
            words.setdefault(dim, []).append(kind)
    return {dim: ", ".join(kinds) for dim, kinds in words.items()}


def notable(by_kind: dict[str, Array], figures: Figures) -> dict[int, str]:
    """A few dimensions to draw, each with the reason."""
    by_spread = _ranked(figures.high > figures.low, -figures.std)
    chosen: dict[int, str] = {}
    for reason, dims in (
        ("dominant", by_kind["dominant"][:2]),
        ("outliers", by_kind["outlier-ridden"][:3]),
        ("seldom used", by_kind["seldom-used"][:2]),
        ("near-constant", by_kind["near-constant"][:3]),
        ("widest", by_spread[:1]),
        ("narrowest", by_spread[-1:]),
        ("typical", by_spread[len(by_spread) // 2 :][:1]),
    ):
        for dim in dims.tolist():
            if len(chosen) < _MAX_NOTABLE:
                chosen.setdefault(dim, reason)
    return chosen


def label(dim: int, names: Sequence[str] | None) -> str:
    return f"{dim} ({names[dim]})" if names else str(dim)


def _ranked(chosen: Array, key: Array) -> Array:
    dims = np.flatnonzero(chosen)
    return dims[np.argsort(key[dims], kind="stable")]


def listed(dims: Array, figures: Figures) -> str:
    shown = ", ".join(label(dim, figures.names) for dim in sorted(dims[:10].tolist()))
    if len(dims) > 10:
        return f"{len(dims):,} dimensions, among them {shown}"
    return f"dimensions {shown}" if len(dims) > 1 else f"dimension {shown}"
