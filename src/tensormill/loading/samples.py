"""Mapping a function over the arrays in a nested sample."""

from collections import OrderedDict
from collections.abc import Callable, Sized
from typing import Any

import numpy as np

from tensormill.formats.dtypes import Array


def apply_to_sample(f: Callable[[Array], Any], sample: Any) -> Any:
    """Apply `f` to every numpy array inside dicts, lists, tuples and sets. An empty sample gives {}."""
    if isinstance(sample, Sized) and getattr(sample, "shape", None) != () and not len(sample):
        return {}
    return _apply(f, sample)


def _apply(f: Callable[[Array], Any], value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return f(value)
    if isinstance(value, OrderedDict):
        ordered = OrderedDict((key, _apply(f, item)) for key, item in value.items())
        vars(ordered).update(vars(value))
        return ordered
    if isinstance(value, dict):
        return {key: _apply(f, item) for key, item in value.items()}
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return type(value)(*(_apply(f, item) for item in value))
    for kind in (list, tuple, set):
        if isinstance(value, kind):
            return kind(_apply(f, item) for item in value)
    return value
