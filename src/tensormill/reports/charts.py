"""The charts that reports use, as inline images. The same data gives the same bytes."""

import base64
import io
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tensormill.files.dtypes import Array
from tensormill.reports.page import Chart

_COLOURS = ("#2a6fb0", "#d9822b", "#3c9d6b", "#8a5fb5", "#b5495b", "#6b7785")
_MAX_POINTS = 512
_LARGEST = 1e150
_STYLE = {
    "svg.hashsalt": "tensormill",
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


@contextmanager
def _drawing(height: float = 2.8) -> Iterator[Figure]:
    with style.context(["default", _STYLE]), warnings.catch_warnings(action="ignore"):
        yield Figure(figsize=(10, height), layout="constrained")


def _chart(description: str, figure: Figure) -> Chart:
    """Call it within `_drawing`, whose style also governs the saving."""
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return Chart(description, "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode())


def bands(description: str, ranges: Mapping[str, tuple[Array, Array]], x_label: str) -> Chart:
    """Nested ranges along an axis, widest first. Many points are grouped, keeping each group's extremes."""
    with _drawing() as figure:
        axes = figure.subplots()
        for (label, (low, high)), alpha in zip(ranges.items(), np.linspace(0.3, 1, len(ranges)), strict=True):
            starts = np.arange(0, len(low), math.ceil(len(low) / _MAX_POINTS))
            edges = np.append(starts, len(low)) - 0.5
            low, high = _steps(np.fmin.reduceat(low, starts)), _steps(np.fmax.reduceat(high, starts))
            axes.fill_between(edges, low, high, step="post", color=_COLOURS[0], alpha=alpha, label=label, lw=0.7)
        axes.set_xlabel(x_label)
        axes.margins(x=0)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        _legend(figure, len(ranges))
        return _chart(description, figure)


def _steps(heights: Array) -> Array:
    """Heights as matplotlib draws steps: the last one twice, and none so large that its axis overflows."""
    return np.pad(heights, (0, 1), "edge").clip(-_LARGEST, _LARGEST)


def small_histograms(description: str, panels: Mapping[str, tuple[Array, Array]]) -> Chart:
    """A grid of histograms, each given as counts and edges, on a log scale that shows rare values."""
    rows = math.ceil(len(panels) / 3)
    with _drawing(1.9 * rows) as figure:
        for position, (title, (counts, edges)) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(rows, 3, position)
            axes.stairs(counts, edges.clip(-_LARGEST, _LARGEST), baseline=0, fill=True, color=_COLOURS[0])
            axes.set_yscale("symlog", linthresh=1)
            decades = range(0, len(str(int(counts.max()))), 2 if counts.max() > 1e5 else 1)
            axes.set_yticks([10**power for power in decades], [f"{10**power:,}" for power in decades])
            axes.set_title(title, fontsize=9, loc="left")
            axes.xaxis.set_major_locator(MaxNLocator(4))
        return _chart(description, figure)


def distributions(description: str, series: Mapping[str, Array], x_label: str, y_label: str) -> Chart:
    """Overlaid histograms of whole numbers."""
    top = max(int(values.max(initial=0)) for values in series.values()) + 1
    step = math.ceil(top / 80)
    edges = np.arange(0, top + step, step) - 0.5
    with _drawing() as figure:
        axes = figure.subplots()
        for (label, values), colour in zip(series.items(), _COLOURS, strict=False):
            axes.stairs(np.histogram(values, edges)[0], edges, fill=True, alpha=0.65, color=colour, label=label)
        axes.set(xlabel=x_label, ylabel=y_label)
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        _legend(figure, len(series))
        return _chart(description, figure)


def bars(description: str, labels: Sequence[str], series: Mapping[str, Any], y_label: str) -> Chart:
    """Stacked bars. With many labels, the bars are numbered instead."""
    named = len(labels) <= 40
    with _drawing() as figure:
        axes = figure.subplots()
        base = np.zeros(len(labels))
        for position, (label, values) in enumerate(series.items()):
            top = base + values
            look: dict[str, Any] = {"color": _COLOURS[position % len(_COLOURS)], "label": _printable(label)}
            if named:
                axes.bar(range(len(labels)), values, bottom=base, **look)
            else:
                axes.stairs(top, np.arange(len(labels) + 1) - 0.5, baseline=base, fill=True, **look)
            base = top
        if named:
            axes.set_xticks(range(len(labels)), map(_printable, labels), rotation=60 if len(labels) > 10 else 0)
        axes.set_ylabel(y_label)
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        if len(series) > 1:
            _legend(figure, len(series))
        return _chart(description, figure)


def _legend(figure: Figure, count: int) -> None:
    figure.legend(loc="outside upper left", ncols=min(count, 6))


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text[:24])
