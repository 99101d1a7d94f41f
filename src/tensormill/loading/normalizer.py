"""Applying and inverting the statistics in stats.json."""

import sys
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

import numpy as np

from tensormill import storage
from tensormill.dataset import references
from tensormill.distributions import stats_file
from tensormill.errors import UsageError
from tensormill.formats import documents
from tensormill.formats.container import listed
from tensormill.formats.documents import Json
from tensormill.formats.dtypes import Array

if TYPE_CHECKING:
    import torch

Values = TypeVar("Values", Array, "torch.Tensor")
Mode = Literal["standard", "minmax", "quantile"]


class Normalizer:
    """Scales arrays and tensors along the axis that the statistics were taken on. Leading batch axes may be added.

    A dimension without spread is only shifted, and one without any finite value is left as it is. Flattened
    statistics apply to values of any shape.
    """

    def __init__(self, centre: Array, scale: Array, axis: int, ndim: int, bounds: tuple[float, float] | None) -> None:
        self._centre, self._scale, self._axis, self._ndim, self._bounds = centre, scale, axis, ndim, bounds

    @classmethod
    def load(
        cls,
        stats_uri: references.Pointer,
        mode: Mode = "standard",
        feature: str | None = None,
        *,
        quantiles: tuple[float, float] = (0.01, 0.99),
        to: tuple[float, float] = (-1, 1),
        clip: bool = False,
    ) -> Self:
        """From stats.json, its folder, or an artifact of the statistics component.

        `standard` gives mean 0 and deviation 1. `minmax` maps the extremes to the range `to`, and `quantile` maps
        the two `quantiles` to it. `clip` then cuts off what lies outside, which cannot be inverted.

        `feature` names one of several features, by its name or its key.
        """
        uri = references.resolve_here(stats_uri)
        document = documents.load(uri if storage.at(uri).stat(uri) else f"{uri}/stats.json", "stats")
        if document is None:
            raise UsageError(f"{uri}: there is no stats.json here. Run `tensormill stats` first.")
        stats = _chosen(stats_file.entries(document), feature, uri)
        if not to[0] < to[1] or (clip and mode == "standard"):
            raise UsageError("`to` must be a rising pair, and `clip` needs the mode minmax or quantile.")
        if mode == "standard":
            centre, scale, middle = np.array(stats["mean"], float), np.array(stats["std"], float), 0.0
        else:
            low, high = (np.array(values, float) for values in _ends(stats, mode, quantiles))
            centre, scale, middle = low / 2 + high / 2, (high - low) / (to[1] - to[0]), (to[0] + to[1]) / 2
        scale = np.where(np.isfinite(scale) & (scale >= np.finfo(np.float32).tiny), scale, 1)
        centre = np.nan_to_num(centre - middle * scale)
        if stats.get("flatten"):
            centre, scale = centre.reshape(()), scale.reshape(())
        return cls(centre, scale, stats["axis"], stats["ndim"], to if clip else None)

    def apply(self, values: Values) -> Values:
        wide, centre, scale = self._operands(values)
        scaled = (wide - centre) / scale
        result: Values = _like(scaled.clip(*self._bounds) if self._bounds else scaled, values)
        return result

    __call__ = apply

    def invert(self, values: Values) -> Values:
        wide, centre, scale = self._operands(values)
        result: Values = _like(wide * scale + centre, values)
        return result

    def _operands(self, values: Any) -> tuple[Any, Any, Any]:
        """The values in at least float32, and the figures shaped to go with them."""
        figures = np.stack([self._centre, self._scale])
        if self._centre.ndim:
            figures = figures.reshape(2, -1, *[1] * self._axes_after_features(values))
        if _is_tensor(values):
            import torch

            wide = values.to(torch.promote_types(values.dtype, torch.float32))
            centre, scale = torch.from_numpy(figures).to(wide.dtype).to(wide.device)
            return wide, centre, scale
        return values, figures[0, ...], figures[1, ...]

    def _axes_after_features(self, values: Any) -> int:
        axis = self._axis - self._ndim if self._axis >= 0 else self._axis
        if not 0 < -axis <= values.ndim or values.shape[axis] != len(self._centre):
            raise UsageError(
                f"The statistics have {len(self._centre):,} dimensions on axis {self._axis} of a sample with "
                f"{self._ndim} axes, which does not fit the shape {list(values.shape)}."
            )
        return -axis - 1


def _chosen(entries: dict[str, Json], feature: str | None, uri: str) -> Json:
    if feature is None and len(entries) == 1:
        return next(iter(entries.values()))
    by_key = {entry["key"]: entry for entry in entries.values() if entry["key"]}
    chosen = (by_key | entries).get(feature)
    if chosen is None:
        problem = "it has several features" if feature is None else f"it has no feature {feature!r}"
        raise UsageError(f"{uri}: {problem}. Give `feature` as one of {listed(list(entries))}.")
    return chosen


def _is_tensor(values: object) -> bool:
    """A program that has a tensor has imported torch."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(values, torch.Tensor)


def _like(result: Any, values: Any) -> Any:
    """A float input keeps its type, and any other gives float32."""
    if _is_tensor(values):
        import torch

        return torch.as_tensor(result).to(values.dtype if values.is_floating_point() else torch.float32)
    return np.asarray(result, np.float32 if values.dtype.kind in "biu" else values.dtype)


def _ends(stats: Json, mode: str, quantiles: tuple[float, float]) -> list[Any]:
    if mode in ("minmax", "min-max", "min_max"):
        return [stats["min"], stats["max"]]
    if mode != "quantile":
        raise UsageError(f"There is no mode {mode!r}. Choose standard, minmax or quantile.")
    known = {float(level): values for level, values in stats["quantiles"].items()}
    if not (quantiles[0] < quantiles[1] and all(level in known for level in quantiles)):
        raise UsageError(
            f"`quantiles` must be a rising pair out of those in stats.json: {', '.join(stats['quantiles'])}."
        )
    return [known[level] for level in quantiles]
