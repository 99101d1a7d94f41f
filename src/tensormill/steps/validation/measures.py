"""A few numbers for each array of each sample, taken while it is read. `populations` compares them."""

import itertools
import math
import operator
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np
import xxhash

from tensormill.dataset.layouts.lerobot import Episode
from tensormill.formats import dtypes
from tensormill.formats.dtypes import Array
from tensormill.formats.lazy import BLOCK_BYTES, LazyArray

WHOLE = -1
"""In place of the number of an episode or a row."""
FEWEST = 5
"""Among fewer samples, none is far from the rest."""
LEAST_RATIO = math.log(2.5)
"""A scale is never suspect within this factor of the usual one. Encoders' scaling factors lie beyond it."""
MEASURE = np.dtype(
    [
        ("key", "<u4"),  # The position of the array's header.
        ("within", "<i8"),
        ("kind", "u1"),
        ("moving", "<f4"),  # The share of the steps along the first axis at which a value changes, or NaN.
        ("detail", "<u8"),  # A bit for each dimension that never changes. For a repeated row, the earlier one.
        ("center", "<f4"),  # For an odd row, its score.
        ("spread", "<f4"),  # Its logarithm, or NaN. For an odd row, that of its ratio to the other rows'.
        ("count", "u1"),  # How many values the spread rests on.
    ]
)

_DEVIATIONS = 6
_CHANCE = 24
_AT_ONCE = 512
_PROBE = 128
_ORDER = np.arange(_PROBE)
_COLUMNS = (_ORDER + _ORDER**2 * math.sqrt(2) % 1) / _PROBE
_ROWS = (_ORDER * 49 % _PROBE + _ORDER**2 * math.sqrt(3) % 1) / _PROBE
"""Each has one number in every 128th of 0 to 1, at an irregular place, so that no length falls in step with them."""
_ROOT_MEAN = 0.676
"""The square of the mean root of a standard normal's absolute value."""
_FEWEST_STEPS = 8
_ROWS_AT_ONCE = 1 << 21


PLAIN, RISING, FALLING, ODD_ROW, ZERO_ROW, REPEATED_ROW = range(6)
"""The kinds of measure. `RISING` is one value for each step that nearly always rises and never falls, as time does,
and `FALLING` is one that falls somewhere. The last three are findings, since a batch's rows are too many to keep."""


class Usual(NamedTuple):
    """The one rule for what is far from the rest: over six robust deviations from the median, and over a floor."""

    center: float
    limit: float

    @classmethod
    def of(cls, values: Array) -> "Usual":
        values = values[np.isfinite(values)].astype(np.float64)
        if len(values) < FEWEST:
            return cls(math.nan, math.nan)
        center = median(values)
        # The last factor allows for how little a few samples say about their own deviation.
        return cls(center, _DEVIATIONS * 1.4826 * median(np.abs(values - center)) * (1 + 3 / len(values)))

    def scores(self, values: Array, floor: Array | float) -> Array:
        """The signed distances, in units of the limit. They are NaN where nothing can be said."""
        return (values.astype(np.float64) - self.center) / np.maximum(self.limit, floor)


def median(values: Array) -> float:
    """The upper one. numpy's own takes ten times as long for a few values."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def least_ratio(count: Array) -> Array:
    """The scale of a few values is often far too small by chance."""
    return np.maximum(LEAST_RATIO, _CHANCE / np.maximum(count, 1))


Piece = tuple[Array | None, int, int, int, int, int, int]
"""Of some rows: a probe of their floats, and the counts of values, steps, still steps, rises and falls, and the bits
of the dimensions that never change. It is a plain tuple, as there is one for each of millions of arrays."""


def piece_of(block: Array, flat: Array, *, is_float: bool, is_series: bool) -> Piece:
    """`flat` has the block's values in C order. With `is_series`, its first axis may be time."""
    size, steps = len(flat), len(block) - 1
    width = size // len(block)
    is_series = is_series and steps >= _FEWEST_STEPS
    if is_series and width == 1:
        signal = flat if flat.dtype.kind in "biuf" else dtypes.widen(flat)
        rises = int(np.count_nonzero(signal[1:] > signal[:-1]))
        if rises == steps:  # It is a clock, whose scale only tells the sample's length.
            return None, size, steps, 0, rises, 0, 0
    probe = flat[_spots(size, block.shape[-1])] if is_float else None  # `take` would copy an unaligned array.
    if probe is not None and probe.dtype.kind != "f":
        probe = dtypes.widen(probe)
    if not is_series:
        return probe, size, 0, 0, 0, 0, -1
    if width == 1:
        falls = int(np.count_nonzero(signal[1:] < signal[:-1]))
        return probe, size, steps, steps - rises - falls, rises, falls, 0
    bits = flat.view(f"u{flat.itemsize}") if flat.dtype.kind != "f" or flat.itemsize < 4 else flat
    stills = stuck = 0
    # Rows are still if they equal the one an eighth further on. A few values nearly always show that none does.
    lag = steps // 8
    column = bits[width // 2 :: width * lag].tolist()
    if len(set(column)) < len(column):
        differ = (bits[lag * width :] != bits[: -lag * width]).reshape(-1, width)
        stills = len(differ) - int(np.count_nonzero(differ.any(axis=1)))
        stills += lag - 1 if stills else 0
    if width <= 64 and block.ndim == 2 and np.count_nonzero(same := bits[:width] == bits[-width:]):
        dimensions = np.flatnonzero(same)
        are_stuck = (bits.reshape(-1, width).T[dimensions] == bits[dimensions, None]).all(axis=1)
        stuck = sum(1 << dimension for dimension in dimensions[are_stuck].tolist())
    return probe, size, steps, stills, 0, 0, stuck


@lru_cache(maxsize=4096)
def _spots(size: int, width: int) -> Array:
    """Where to probe so many values: evenly along the last axis, of this width, and evenly along the others."""
    if size <= _PROBE:
        return _ORDER % size
    return (_ROWS * (size // width)).astype(np.intp) * width + (_COLUMNS * width).astype(np.intp)


class Queue:
    """Measures that still lack their center and spread, which cost far less for many samples at once."""

    def __init__(self) -> None:
        self.count = 0
        self._measures: list[tuple[int, int, int, float, int, float, float, int]] = []
        self._probes: list[Array] = []
        self._finished: list[Array] = []

    def add(self, key: int, within: int, pieces: Sequence[Piece]) -> None:
        probe, size, steps, stills, rises, falls, stuck = pieces[0]
        if len(pieces) > 1:
            probes, *counts, masks = zip(*pieces, strict=True)
            size, steps, stills, rises, falls = map(sum, counts)
            taken = [own for own in probes if own is not None]
            probe = np.concatenate(taken).take(_spots(_PROBE * len(taken), _PROBE)) if taken else None
            stuck = reduce(operator.and_, masks)
        kind = FALLING if falls else RISING if rises > 0.9 * steps else PLAIN
        moving = 1 - stills / steps if steps else math.nan
        count = 0 if probe is None else min(size, _PROBE)
        self._measures.append((key, within, kind, moving, stuck if steps else 0, 0, math.nan, count))
        if probe is not None:
            self._probes.append(probe)
        self.count += 1
        if len(self._measures) == _AT_ONCE:
            self._finish()

    def take(self) -> Array:
        """All that were added since the last call."""
        if self._measures:
            self._finish()
        measures, self._finished, self.count = self._finished, [], 0
        return np.concatenate(measures) if measures else np.zeros(0, MEASURE)

    def _finish(self) -> None:
        """The spread is the squared mean root of the distances from the median.

        So a few huge values, as activations have, hardly move it, whether or not the probe meets them. Values at the
        median, such as padding, do not count.
        """
        measures = np.array(self._measures, MEASURE)
        probed = np.flatnonzero(measures["count"])
        with np.errstate(all="ignore"):
            probes = np.concatenate(self._probes or [np.zeros(0)], dtype=np.float32).reshape(-1, _PROBE)
            np.clip(probes, -1e37, 1e37, out=probes).sort(axis=1)
            measures["center"][probed] = centers = probes[:, _PROBE // 2].copy()
            probes -= centers[:, None]
            others = np.count_nonzero(probes, axis=1)
            roots = np.einsum("ij->i", np.sqrt(np.abs(probes, out=probes), out=probes))
            measures["spread"][probed] = 2 * np.log(roots / others) - math.log(_ROOT_MEAN)
        measures["count"][probed] = np.minimum(measures["count"][probed], others)
        self._finished.append(measures)
        self._measures, self._probes = [], []


class Meter:
    """Measures an array that belongs to one sample, a block at a time."""

    has_several = False
    """Whether the array holds several samples, so that NaN in one leaves the others worth measuring."""

    def __init__(self, key: int, is_float: bool, is_series: bool) -> None:
        self._key, self._is_float, self._is_series = key, is_float, is_series
        self._pieces: list[Piece] = []

    def add(self, corner: Sequence[int], block: Array, flat: Array) -> None:
        self._pieces.append(piece_of(block, flat, is_float=self._is_float, is_series=self._is_series))

    def finish(self, queue: Queue) -> bytes:
        """Add the measures to the queue. Returns those that need no more work."""
        queue.add(self._key, WHOLE, self._pieces)
        return b""


class EpisodeMeter(Meter):
    """Measures each episode of a column by itself."""

    has_several = True

    def __init__(self, key: int, is_float: bool, episodes: Sequence[Episode]) -> None:
        super().__init__(key, is_float, is_series=True)
        self._episodes = episodes
        self._of_episodes: dict[int, list[Piece]] = defaultdict(list)

    def add(self, corner: Sequence[int], block: Array, flat: Array) -> None:
        first, block = corner[0] if corner else 0, flat.reshape(block.shape)
        if not self._is_float and 2 * np.count_nonzero(flat[1:] == flat[:-1]) > len(flat):
            return  # It is no clock, but a number that a whole episode shares.
        for number, start, stop in self._episodes:
            rows = block[max(0, start - first) : max(0, stop - first)]
            if number is not None and len(rows):
                self._of_episodes[number].append(piece_of(rows, rows.ravel(), is_float=self._is_float, is_series=True))

    def finish(self, queue: Queue) -> bytes:
        for number, pieces in self._of_episodes.items():
            queue.add(self._key, number, pieces)
        return b""


class RowMeter(Meter):
    """Finds the odd rows of an array whose rows are samples. Each is compared with up to two million around it."""

    has_several = True

    def __init__(self, key: int, array: LazyArray, most: int) -> None:
        super().__init__(key, is_float=True, is_series=False)
        self._array, self._room = array, most
        self._start = 0
        self._width = math.prod(array.shape[1:])
        self._energies: list[Array] = []
        self._marks: list[Array] = []
        """Of each row, the bits of a few values. Only rows that share them are compared whole."""
        self._findings: list[Array] = []
        self._has_odd_rows = False

    @staticmethod
    def suits(array: LazyArray) -> bool:
        """Rows of a few values are equal by chance, and one that is larger than a block is read in pieces."""
        width = math.prod(array.shape[1:])
        return width >= 4 and 8 <= width * array.dtype.itemsize <= BLOCK_BYTES

    def add(self, corner: Sequence[int], block: Array, flat: Array) -> None:
        super().add(corner, block, flat)
        rows = flat.reshape(len(block), -1)
        probe = dtypes.widen(rows if self._width <= _PROBE else rows[:, _spots(self._width, block.shape[-1])[::2]])
        self._energies.append(np.einsum("ij,ij->i", probe, probe))
        middle = min(self._width // 2 * flat.itemsize, self._width * flat.itemsize - 8)
        self._marks.append(rows.view(np.uint8)[:, middle : middle + 8].view(np.uint64)[:, 0].copy())
        if sum(map(len, self._marks)) >= _ROWS_AT_ONCE:
            self._judge()

    def finish(self, queue: Queue) -> bytes:
        """The whole file is compared with the others only if its rows are alike. Else one row would cost it all."""
        if self._marks:
            self._judge()
        if not self._has_odd_rows:
            super().finish(queue)
        return b"".join(findings.tobytes() for findings in self._findings)

    def _judge(self) -> None:
        energies, marks = np.concatenate(self._energies), np.concatenate(self._marks)
        self._energies, self._marks = [], []
        floor = max(LEAST_RATIO, _CHANCE / self._width)
        lowest, highest = float(energies.min()), float(energies.max())
        if len(energies) >= FEWEST and not highest <= lowest * math.exp(2 * floor):
            usual = Usual.of(_scales(energies[:: len(energies) // 10_000 | 1]))
            with np.errstate(over="ignore"):
                low, high = np.exp(2 * (usual.center + np.array([-1, 1]) * max(floor, usual.limit))).astype(
                    energies.dtype
                )
            odd = np.flatnonzero((energies > high) | ((energies < low) & (energies > 0)))
            odd = odd[np.argsort(-np.abs(_scales(energies[odd]) - usual.center), kind="stable")]
            self._has_odd_rows |= len(odd) > 0
            scales = _scales(energies[odd])
            self._note(ODD_ROW, odd, center=np.abs(usual.scores(scales, floor)), spread=scales - usual.center)
        ordered = np.sort(marks)
        shared = ordered[1:][ordered[1:] == ordered[:-1]]
        if len(shared) or not lowest > 0:
            self._compare(np.flatnonzero(np.isin(marks, shared) | (energies == 0)))
        self._start += len(marks)

    def _compare(self, candidates: Array) -> None:
        """Read these rows again."""
        hashes, is_zero = np.zeros(len(candidates), np.uint64), np.zeros(len(candidates), bool)
        step = max(1, (1 << 20) // (self._width * self._array.dtype.itemsize))
        firsts = np.flatnonzero(np.diff(candidates // step, prepend=-1)).tolist()
        for first, stop in itertools.pairwise([*firsts, len(candidates)]):
            wanted = candidates[first:stop] + self._start
            block = self._array.rows(int(wanted[0]), int(wanted[-1]) + 1)
            rows = np.ascontiguousarray(block[wanted - wanted[0]]).reshape(len(wanted), -1)
            hashes[first:stop] = [xxhash.xxh3_64_intdigest(row.data) for row in rows.view(np.uint8)]
            is_zero[first:stop] = ~dtypes.widen(rows).any(axis=1)
        _, originals, groups = np.unique(hashes, return_index=True, return_inverse=True)
        earlier = candidates[originals[groups]]
        is_repeat = (earlier != candidates) & ~is_zero
        self._note(ZERO_ROW, candidates[is_zero])
        self._note(REPEATED_ROW, candidates[is_repeat], detail=earlier[is_repeat] + self._start)

    def _note(self, kind: int, rows: Array, **columns: Array) -> None:
        findings = np.zeros(min(len(rows), self._room), MEASURE)
        findings["key"], findings["kind"] = self._key, kind
        for name, column in {"within": rows + self._start, **columns}.items():
            findings[name] = column[: len(findings)]
        self._room -= len(findings)
        self._findings.append(findings)


def _scales(energies: Array) -> Array:
    """The logarithms of the rows' norms, from their squares. A zero row has none."""
    return np.log(np.where(energies == 0, np.nan, np.minimum(energies, 1e38))) / 2
