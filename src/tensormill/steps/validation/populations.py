"""Says which of a field's measures are far from the rest, and why."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tensormill.formats.dtypes import Array
from tensormill.steps.validation import measures
from tensormill.steps.validation.measures import FALLING, FEWEST, ODD_ROW, REPEATED_ROW, RISING, ZERO_ROW, Usual

CERTAIN = 3.0
"""The score of a finding that has no degree, such as time that runs backwards. Others are suspect above 1."""

_KEPT = 8192
_LEAST_OFFSET = 2
"""In spreads of a usual sample."""
_LEAST_STILL = math.log(4 / 3)


class Verdict(NamedTuple):
    """On one measure, which may get several."""

    position: int
    score: float
    reason: str
    dimension: int | None = None
    """The one that is frozen, if that is all."""


def few(count: int) -> int:
    """How many of so many samples may share an oddity. What more of them have is the nature of the data."""
    return min((count - 1) // 3, max(3, count // 10))


class Population:
    """One field's measures. It learns from an even sample of all of them, and then judges each."""

    def __init__(self, name: str) -> None:
        self._what = repr(name) if name else "its tensor"
        self._seen, self._share = 0, 1.0
        self._kept = np.zeros(0, measures.MEASURE)
        self._lots = np.zeros(0)

    def learn(self, more: Array) -> None:
        """Which are kept depends only on their order, and not on how they were cut into units."""
        more = more[more["kind"] < ODD_ROW]
        lots = np.arange(self._seen, self._seen + len(more)) * (math.sqrt(2) - 1) % 1
        self._seen += len(more)
        self._kept, self._lots = np.concatenate([self._kept, more]), np.concatenate([self._lots, lots])
        while np.count_nonzero(are_kept := self._lots < self._share) > _KEPT:
            self._share /= 2
        self._kept, self._lots = self._kept[are_kept], self._lots[are_kept]

    def judge(self, own: Array) -> Iterator[Verdict]:
        yield from self._odd_rows(own)
        is_sample, kept = own["kind"] < ODD_ROW, self._kept
        if 2 * np.count_nonzero(kept["kind"] == RISING) > len(kept):
            for at in np.flatnonzero(own["kind"] == FALLING).tolist():
                yield Verdict(at, CERTAIN, f"{self._what} runs backwards, though it only rises in most samples.")
        elif kept["count"].any():
            yield from self._far(own, is_sample)
        else:  # Integers have no spread, and as ids and labels they may well stand still.
            return
        yield from self._frozen(own, is_sample)

    def _far(self, own: Array, is_sample: Array) -> Iterator[Verdict]:
        spread, center = Usual.of(self._kept["spread"]), Usual.of(self._kept["center"])
        if math.isnan(spread.center):
            return
        usual, floors = math.exp(spread.center), measures.least_ratio(own["count"])
        scales = np.abs(spread.scores(own["spread"], floors))
        for at in np.flatnonzero(is_sample & (scales > 1)).tolist():
            ratio = _times(float(own["spread"][at]) - spread.center)
            yield Verdict(at, float(scales[at]), f"the scale of {self._what} is {ratio} than the usual {usual:.3g}.")
        offsets = np.abs(center.scores(own["center"], _LEAST_OFFSET * usual * floors / measures.LEAST_RATIO))
        for at in np.flatnonzero(is_sample & (offsets > 1) & (scales <= 1)).tolist():
            reason = f"{self._what} lies around {own['center'][at]:.3g}, and usually around {center.center:.3g}"
            yield Verdict(at, 1 + math.log(offsets[at]), f"{reason}, with a spread of {usual:.3g}.")

    def _frozen(self, own: Array, is_sample: Array) -> Iterator[Verdict]:
        """Only a signal that usually moves can freeze. Padding and an idle arm look the same, but are not rare."""
        kept = self._kept[np.isfinite(self._kept["moving"])]
        if len(kept) < FEWEST or (moving := measures.median(kept["moving"])) < 0.5:
            return
        usual = Usual.of(_logarithm(kept["moving"]))

        def scores(of: Array) -> Array:
            return -usual.scores(_logarithm(of["moving"]), _LEAST_STILL)

        stillness = np.where(is_sample, scores(own), np.nan)
        is_rare = np.count_nonzero(scores(kept) > 1) <= few(len(kept))
        for at in np.flatnonzero((stillness > 1) & (is_rare | (own["moving"] == 0))).tolist():
            reason = f"{self._what} is frozen in {1 - own['moving'][at]:.0%} of its steps"
            yield Verdict(at, 1 + math.log(stillness[at]), f"{reason}, and usually in {1 - moving:.0%}.")
        masks = np.where(stillness <= 1, own["detail"], 0)
        others = kept["detail"][kept["moving"] > 0]
        for dimension in range(int(np.bitwise_or.reduce(masks)).bit_length()):
            bit = np.uint64(1 << dimension)
            if np.count_nonzero(others & bit) <= max(1, len(kept) // 50):
                reason = f"dimension {dimension} of {self._what} is frozen, though it moves in nearly all samples."
                yield from (Verdict(at, 1.0, reason, dimension) for at in np.flatnonzero(masks & bit).tolist())

    def _odd_rows(self, own: Array) -> Iterator[Verdict]:
        for at in np.flatnonzero(own["kind"] >= ODD_ROW).tolist():
            row = own[at]
            if row["kind"] == ZERO_ROW:
                yield Verdict(at, CERTAIN, f"this row of {self._what} is all zero.")
            elif row["kind"] == REPEATED_ROW:
                yield Verdict(at, 1.0, f"this row of {self._what} repeats row {row['detail']}.")
            else:
                ratio = _times(float(row["spread"]))
                yield Verdict(at, float(row["center"]), f"this row of {self._what} is {ratio} than most in its file.")


def _logarithm(moving: Array) -> Array:
    return np.log(np.maximum(moving, 1e-9))


def _times(logarithm: float) -> str:
    return f"{float(f'{math.exp(abs(logarithm)):.2g}'):,g} times {'larger' if logarithm > 0 else 'smaller'}"
