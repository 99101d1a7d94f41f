"""One feature's merged quantiles: their bounds, and the best guess within those."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tensormill.files.dtypes import Array
from tensormill.steps.merge.parts import Part, average


class Quantile(NamedTuple):
    """One level, for each dimension."""

    value: Array
    low: Array
    high: Array


def settle(parts: Sequence[Part], level: float, low: Array, high: Array, exact: Array) -> Quantile:
    """`low` and `high` come from the joined distributions, of which the `exact` ones know every value."""
    features = [part.feature for part in parts]
    value = np.clip(low / 2 + high / 2, low, high)
    if all(level in feature.quantiles for feature in features):
        if len(parts) == 1:
            return _copied(parts[0], level, low, high)
        # Where the inputs are alike, this is much nearer than the middle of the bounds.
        usual = average([feature.quantiles[level] for feature in features], [part.weight for part in parts])
        value = np.where((low <= usual) & (usual <= high), usual, value)
    return Quantile(np.where(exact, low, value), low, high)


def _copied(part: Part, level: float, low: Array, high: Array) -> Quantile:
    """Release 0.1.0 rounded some quantiles, and those can lie just outside the true bounds."""
    value = part.feature.quantiles[level]
    return Quantile(value, *(part.feature.stated_bounds(level) or (np.minimum(low, value), np.maximum(high, value))))
