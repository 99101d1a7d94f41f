"""Checks that several classes make of their arguments."""

import math
import operator
from collections.abc import Iterable
from typing import Any

from tensormill.errors import UsageError


def checked_weights(weights: Iterable[Any], count: int | None = None, name: str = "weights") -> list[float]:
    values = [float(weight) for weight in weights]
    if count is not None and len(values) != count:
        raise UsageError(f"There are {len(values)} {name} for {count} sources. Give one for each.")
    if not all(value >= 0 for value in values) or not 0 < sum(values) < math.inf:
        raise UsageError(f"The {name} must be finite and not negative, and one must be above 0 (got {values}).")
    return values


def checked_integer(name: str, value: Any, least: int | None = 0) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise UsageError(f"{name} must be a whole number (got {value!r}).") from None
    if least is not None and number < least:
        raise UsageError(f"{name} must be at least {least} (got {number}).")
    return number


def checked_index(index: Any, length: int) -> int:
    """A position from 0, as a list would take it."""
    position = operator.index(index)
    if not -length <= position < length:
        raise IndexError(f"Index {position} is out of range for {length:,} items.")
    return position % length
