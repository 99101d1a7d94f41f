"""Which frames make up each output frame."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tensormill.files.dtypes import Array
from tensormill.steps.pooling.settings import PoolSettings


class Segments(NamedTuple):
    """Output frame i reduces `sizes[i]` frames from `starts[i]` on, repeating frame `stops[i] - 1` past it."""

    starts: Array
    stops: Array
    sizes: Array


class Batch(NamedTuple):
    """Input rows, and the reductions to apply to them in turn, each counted from its own first row."""

    first: int
    stop: int
    stages: list[Segments]


def pooled_lengths(lengths: Array, settings: PoolSettings) -> Array:
    if settings.rate is None:
        return lengths
    targets, widths = _targets(lengths, settings.rate)
    return lengths // widths if settings.remove_extra else targets


def padding_only(lengths: Array, settings: PoolSettings) -> int:
    """How many output frames hold nothing but an utterance's repeated last frame."""
    if settings.rate is None or settings.remove_extra or settings.windows == "adaptive":
        return 0
    targets, widths = _targets(lengths, settings.rate)
    return int((targets + lengths // -widths).sum())


def windows(lengths: Array, settings: PoolSettings) -> Segments:
    counts = pooled_lengths(lengths, settings)
    base, length = np.repeat(np.cumsum(lengths) - lengths, counts), np.repeat(lengths, counts)
    index = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    if settings.windows == "adaptive":
        count = np.repeat(counts, counts)
        starts, stops = index * length // count, -((index + 1) * length // -count)
        return Segments(base + starts, base + stops, stops - starts)
    width = np.repeat(_targets(lengths, settings.rate or 1)[1], counts)
    return Segments(base + np.minimum(index * width, length - 1), base + np.minimum((index + 1) * width, length), width)


def runs(lengths: Array, run_starts: Sequence[Array]) -> Segments:
    """`run_starts` has, for each utterance, the frames at which the cluster id changes."""
    bases = np.cumsum(lengths) - lengths
    edges = np.concatenate([*map(np.add, run_starts, bases), [lengths.sum()]])
    return Segments(edges[:-1], edges[1:], np.diff(edges))


def batch(stages: Sequence[Segments], first: int, stop: int) -> Batch:
    """What output frames `first` to `stop` need."""
    parts = []
    for segments in reversed(stages):
        starts, stops, sizes = (column[first:stop] for column in segments)
        first, stop = int(starts[0]), int(stops[-1])
        parts.append(Segments(starts - first, stops - first, sizes))
    return Batch(first, stop, parts[::-1])


def cut(stages: Sequence[Segments], rows: int) -> Iterator[tuple[int, int]]:
    """Ranges of output frames that each need about `rows` input rows. A long utterance spans several."""
    reach = stages[-1].stops
    for earlier in reversed(stages[:-1]):
        reach = earlier.stops[reach - 1]
    edges = [0, *(np.flatnonzero(np.diff((reach - 1) // rows)) + 1).tolist(), len(reach)]
    return ((first, stop) for first, stop in zip(edges, edges[1:], strict=False) if stop > first)  # noqa: RUF007


def _targets(lengths: Array, rate: float) -> tuple[Array, Array]:
    """fairseq's output lengths and window widths, in its float arithmetic."""
    targets = np.ceil(lengths * rate).astype(np.int64)
    return targets, np.maximum(-(lengths // -np.maximum(targets, 1)), 1)
