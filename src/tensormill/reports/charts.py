"""The charts that reports use, as inline images. The same data gives the same bytes."""

import base64
import io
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


class _Drawing:
    chart: Chart

    def __init__(self, height: float) -> None:
        self.figure = Figure(figsize=(10, height), layout="constrained")


@contextmanager
def _drawing(description: str, height: float = 2.8) -> Iterator[_Drawing]:
    with style.context(["default", _STYLE]), warnings.catch_warnings(action="ignore"):
        drawing = _Drawing(height)
        yield drawing
        image = io.BytesIO()
        drawing.figure.savefig(image, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    drawing.chart = Chart(description, "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode())


def bands(description: str, ranges: Mapping[str, tuple[Array, Array]], x_label: str) -> Chart:
    """Nested ranges along an axis, widest first. Many points are grouped, keeping each group's extremes."""
    with _drawing(description) as drawing:
        axes = drawing.figure.subplots()
        for (label, (low, high)), alpha in zip(ranges.items(), np.linspace(0.3, 1, len(ranges)), strict=True):
            starts = np.arange(0, len(low), -(-len(low) // _MAX_POINTS))
            edges = np.append(starts, len(low)) - 0.5
            low, high = (
                np.pad(pick.reduceat(values, starts), (0, 1), "edge").clip(-_LARGEST, _LARGEST)
                for pick, values in ((np.fmin, low), (np.fmax, high))
            )
            axes.fill_between(edges, low, high, step="post", color=_COLOURS[0], alpha=alpha, label=label, lw=0.7)
        axes.set_xlabel(x_label)
        axes.margins(x=0)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        _legend(drawing.figure, len(ranges))
    return drawing.chart


def small_histograms(description: str, panels: Mapping[str, tuple[Array, Array]]) -> Chart:
    """A grid of histograms, each given as counts and edges, on a log scale that shows rare values."""
    rows = -(-len(panels) // 3)
    with _drawing(description, 1.9 * rows) as drawing:
        for position, (title, (counts, edges)) in enumerate(panels.items(), 1):
            axes = drawing.figure.add_subplot(rows, 3, position)
            axes.stairs(counts, edges.clip(-_LARGEST, _LARGEST), baseline=0, fill=True, color=_COLOURS[0])
            axes.set_yscale("symlog", linthresh=1)
            decades = range(0, len(str(int(counts.max()))), 1 + int(counts.max() > 1e5))
            axes.set_yticks([10**power for power in decades], [f"{10**power:,}" for power in decades])
            axes.set_title(title, fontsize=9, loc="left")
            axes.xaxis.set_major_locator(MaxNLocator(4))
    return drawing.chart


def distributions(description: str, series: Mapping[str, Array], x_label: str, y_label: str) -> Chart:
    """Overlaid histograms of whole numbers."""
    top = max(int(values.max(initial=0)) for values in series.values()) + 1
    step = -(-top // 80)
    edges = np.arange(0, top + step, step) - 0.5
    with _drawing(description) as drawing:
        axes = drawing.figure.subplots()
        for (label, values), colour in zip(series.items(), _COLOURS, strict=False):
            axes.stairs(np.histogram(values, edges)[0], edges, fill=True, alpha=0.65, color=colour, label=label)
        axes.set(xlabel=x_label, ylabel=y_label)
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        _legend(drawing.figure, len(series))
    return drawing.chart


def bars(description: str, labels: Sequence[str], series: Mapping[str, Any], y_label: str) -> Chart:
    """Stacked bars. With many labels, the bars are numbered instead."""
    named = len(labels) <= 40
    with _drawing(description) as drawing:
        axes = drawing.figure.subplots()
        base = np.zeros(len(labels))
        for position, (label, values) in enumerate(series.items()):
            top, look = (
                base + values,
                {"color": _COLOURS[position % len(_COLOURS)], "label": _printable(label)},
            )
            if named:
                axes.bar(range(len(labels)), values, bottom=base, **look)  # type: ignore[arg-type]
            else:
                axes.stairs(top, np.arange(len(labels) + 1) - 0.5, baseline=base, fill=True, **look)  # type: ignore[arg-type]
            base = top
        if named:
            axes.set_xticks(range(len(labels)), map(_printable, labels), rotation=60 * (len(labels) > 10))
        axes.set_ylabel(y_label)
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        if len(series) > 1:
            _legend(drawing.figure, len(series))
    return drawing.chart


def _legend(figure: Figure, count: int) -> None:
    figure.legend(loc="outside upper right", ncols=min(count, 6))


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text[:24])
