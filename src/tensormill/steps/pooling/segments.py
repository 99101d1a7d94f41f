"""Which frames make up each output frame."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tensormill.formats.dtypes import Array
from tensormill.steps.pooling.settings import PoolSettings

LONGEST_IN_FLOAT32 = 32
"""Up to this many frames are summed in float32, as fairseq does. Longer sums would drift, so they take float64.

So does a sum that overflows in float32.
"""


class Segments(NamedTuple):
    """Output frame i reduces `sizes[i]` frames from `starts[i]` on, repeating frame `stops[i] - 1` past it."""

    starts: Array
    stops: Array
    sizes: Array

    def rows(self) -> Array:
        """The frames of all segments end to end, with the repeated ones."""
        unclipped = np.repeat(self.starts, self.sizes) + _count_within(self.sizes)
        rows: Array = np.minimum(unclipped, np.repeat(self.stops - 1, self.sizes))
        return rows


class Batch(NamedTuple):
    """Input rows, and the reductions to apply to them in turn, each counted from its own first row."""

    first: int
    stop: int
    reductions: list[Segments]

    @property
    def is_one_plain_segment(self) -> bool:
        """Whether it reduces all of its rows to one, and repeats none."""
        return len(self.reductions) == 1 and self.reductions[0].sizes.tolist() == [self.stop - self.first]


def pooled_lengths(lengths: Array, settings: PoolSettings) -> Array:
    if settings.whole:
        return np.ones_like(lengths)
    if settings.rate is None:
        return lengths
    targets, widths = _targets(lengths, settings.rate)
    return lengths // widths if settings.remove_extra else targets


def padding_only(lengths: Array, settings: PoolSettings) -> int:
    """How many output frames hold nothing but an utterance's repeated last frame."""
    if settings.rate is None or settings.remove_extra or settings.is_adaptive:
        return 0
    targets, widths = _targets(lengths, settings.rate)
    return int((targets - _divide_up(lengths, widths)).sum())


def windows(lengths: Array, settings: PoolSettings) -> Segments:
    counts = pooled_lengths(lengths, settings)
    # For each window: its utterance's first row and length, and its own number within the utterance.
    base, length = np.repeat(np.cumsum(lengths) - lengths, counts), np.repeat(lengths, counts)
    index = _count_within(counts)
    if settings.is_adaptive:
        count = np.repeat(counts, counts)
        starts, stops = index * length // count, _divide_up((index + 1) * length, count)
        return Segments(base + starts, base + stops, stops - starts)
    width = np.repeat(_targets(lengths, settings.rate or 1)[1], counts)
    starts, stops = np.minimum(index * width, length - 1), np.minimum((index + 1) * width, length)
    return Segments(base + starts, base + stops, width)


def whole(lengths: Array) -> Segments:
    stops = np.cumsum(lengths)
    return Segments(stops - lengths, stops, lengths)


def runs(lengths: Array, run_starts: Sequence[Array]) -> Segments:
    """`run_starts` has, for each utterance, the frames at which the cluster id changes."""
    bases = np.cumsum(lengths) - lengths
    edges = np.concatenate([*map(np.add, run_starts, bases), [lengths.sum()]])
    return Segments(edges[:-1], edges[1:], np.diff(edges))


def batch(reductions: Sequence[Segments], first: int, stop: int) -> Batch:
    """What output frames `first` to `stop` need."""
    parts = []
    for segments in reversed(reductions):
        starts, stops, sizes = (column[first:stop] for column in segments)
        first, stop = int(starts[0]), int(stops[-1])
        parts.append(Segments(starts - first, stops - first, sizes))
    return Batch(first, stop, parts[::-1])


def cut(reductions: Sequence[Segments], rows: int) -> list[tuple[int, int]]:
    """Ranges of output frames that each need about `rows` input rows. A long utterance spans several.

    A frame that needs more than that has a range of its own.
    """
    reach = reductions[-1].stops
    for earlier in reversed(reductions[:-1]):
        reach = earlier.stops[reach - 1]
    is_long = np.diff(reach, prepend=0) > rows
    batch_of_output = (reach - 1) // rows + np.cumsum(is_long) - is_long
    firsts = np.flatnonzero(np.diff(batch_of_output, prepend=-1)).tolist()
    return list(itertools.pairwise([*firsts, len(reach)]))


def _targets(lengths: Array, rate: float) -> tuple[Array, Array]:
    """fairseq's output lengths and window widths, in its float arithmetic."""
    targets = np.ceil(lengths * rate).astype(np.int64)
    return targets, np.maximum(_divide_up(lengths, np.maximum(targets, 1)), 1)


def _divide_up(dividends: Array, divisors: Array) -> Array:
    quotients: Array = (dividends + divisors - 1) // divisors
    return quotients


def _count_within(sizes: Array) -> Array:
    """From 0 up to each size in turn: sizes 2 and 3 give 0, 1, 0, 1, 2."""
    counted: Array = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return counted
