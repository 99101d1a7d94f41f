"""The charts that reports use, as plain data. charts.js draws them in the reader's browser."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tensormill.formats.dtypes import Array
from tensormill.reports.page import Chart

_MAX_POINTS = 512
_MAX_NAMED_BARS = 40
_LARGEST = 1e150


def bands(description: str, ranges: Mapping[str, tuple[Array, Array]], x_label: str) -> Chart:
    """Nested ranges along an axis, widest first. Many points are grouped, keeping each group's extremes."""
    layers = []
    for (label, (low, high)), opacity in zip(ranges.items(), np.linspace(0.3, 1, len(ranges)), strict=True):
        starts = np.arange(0, len(low), math.ceil(len(low) / _MAX_POINTS))
        edges = np.append(starts, len(low)) - 0.5
        layers.append(_layer(label, edges, np.fmax.reduceat(high, starts), np.fmin.reduceat(low, starts), 0, opacity))
    return Chart(description, {"layers": layers, "xLabel": x_label, "wholeX": True})


def histogram(description: str, counts: Array, edges: Array) -> Chart:
    """A small histogram, on a log scale that shows rare values."""
    return Chart(description, {"layers": [_layer("", edges, counts)], "log": True}, small=True)


def histograms(description: str, series: Mapping[str, tuple[Array, Array]]) -> Chart:
    """Small overlaid histograms, each given as counts and its own edges. They are drawn with equal areas."""
    lowest = min(float(edges[0]) for _, edges in series.values())
    highest = max(float(edges[-1]) for _, edges in series.values())
    narrowest = (highest / 200 - lowest / 200) or abs(highest) / 200 or 1 / 200
    layers = []
    for colour, (label, (counts, edges)) in enumerate(series.items()):
        if edges[-1] - edges[0] < narrowest:  # A constant, or too narrow to be seen beside the other.
            counts, edges = np.array([np.sum(counts)]), np.array([edges[0], edges[0] + narrowest])
        widths = np.diff(edges)
        density = np.divide(counts, widths * max(np.sum(counts), 1), out=np.zeros(len(widths)), where=widths > 0)
        layers.append(_layer(label, edges, density, colour=colour, opacity=0.55))
    return Chart(description, {"layers": layers, "hideY": True}, small=True)


def distributions(description: str, series: Mapping[str, Array], x_label: str, y_label: str) -> Chart:
    """Overlaid histograms of whole numbers."""
    top = max(int(values.max(initial=0)) for values in series.values()) + 1
    step = math.ceil(top / 80)
    edges = np.arange(0, top + step, step) - 0.5
    layers = [
        _layer(label, edges, np.histogram(values, edges)[0], colour=colour, opacity=0.65)
        for colour, (label, values) in enumerate(series.items())
    ]
    return Chart(description, {"layers": layers, "xLabel": x_label, "yLabel": y_label, "wholeX": True, "wholeY": True})


def bars(description: str, labels: Sequence[str], series: Mapping[str, Any], y_label: str) -> Chart:
    """Stacked bars. With many labels, the bars are numbered instead."""
    edges = np.arange(len(labels) + 1) - 0.5
    base, layers = np.zeros(len(labels)), []
    for colour, (label, values) in enumerate(series.items()):
        layers.append(_layer(label, edges, base + values, base, colour))
        base = base + values
    names = list(labels) if len(labels) <= _MAX_NAMED_BARS else None
    return Chart(description, {"layers": layers, "names": names, "yLabel": y_label, "wholeX": True, "wholeY": True})


def _layer(
    label: str, edges: Array, tops: Array, bottoms: Array | None = None, colour: int = 0, opacity: float = 1
) -> dict[str, Any]:
    """Steps that each fill from a bottom, by default 0, to a top."""
    return {
        "label": label,
        "edges": _numbers(edges),
        "tops": _numbers(tops),
        "bottoms": None if bottoms is None else _numbers(bottoms),
        "colour": colour,
        "opacity": float(opacity),
    }


def _numbers(values: Array) -> list[float | None]:
    """JSON has no NaN, and the span of an axis must not overflow."""
    clipped = np.asarray(values, np.float64).clip(-_LARGEST, _LARGEST)
    return [None if math.isnan(value) else value for value in clipped.tolist()]
