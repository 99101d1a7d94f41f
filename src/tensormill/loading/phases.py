"""A run's phases. A new one begins whenever the weights or the samples change, and its streams go on from the last's.

The changes come from a mixture's schedule, and from the earlier mixtures that a state was carried over from.
"""

import bisect
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveInt, model_validator

from tensormill.dataset.layouts import mixable
from tensormill.errors import UsageError
from tensormill.formats.dtypes import Array
from tensormill.loading.arguments import checked_weights
from tensormill.loading.order import BucketedOrder, Order, grouping_digest, whole_weights
from tensormill.loading.streams import Stream, Window, continued, keyed

OTHER_BUCKETS = "the samples are in other buckets, so compare the two mixtures' --bucket-by"


class Recipe(BaseModel):
    """What a state records of a mixture."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    rotate: bool
    sizes: list[NonNegativeInt]
    weights: list[float]
    seed: int
    global_batch_size: PositiveInt
    buckets: str | None = None
    """A digest of how the samples are grouped."""
    contents: list[str] | None = None
    schedule: list[tuple[PositiveInt, list[float]]] = []
    """Other weights, each from a step on."""
    window: PositiveInt | None = None
    group_lengths: bool = False

    @model_validator(mode="after")
    def _one_weight_each(self) -> Self:
        for weights in (self.weights, *(later for _, later in self.schedule)):
            checked_weights(weights, len(self.sizes))
        return self

    def whole_schedule(self) -> dict[int, list[int]]:
        """The weights in their lowest terms, by the step from which they hold. No entry repeats the one before."""
        entries = [(step, whole_weights(weights)) for step, weights in [(0, self.weights), *self.schedule]]
        return dict(next(same) for _, same in itertools.groupby(entries, lambda entry: entry[1]))


class Earlier(Recipe):
    """A mixture that a run has left."""

    until: NonNegativeInt
    """The first step that it did not give."""
    sources: list[NonNegativeInt | None]
    """The position of each of its sources in the present mixture. None for one that was dropped."""


class Samples(NamedTuple):
    """What an order needs to know of the present sources. An earlier mixture had the first samples of each."""

    buckets: Sequence[Array] | None
    shapes: Sequence[mixable.Shape] | None
    """Of each bucket, where they are lengths that may be joined."""
    shards: Sequence[Sequence[int]] | None
    """The number of samples in each shard."""


class Phases:
    """The order of a run from its last carry-over on. Making it takes the same time, whatever step is wanted."""

    def __init__(self, recipe: Recipe, earlier: Sequence[Earlier], samples: Samples) -> None:
        self.earlier, self._samples = list(earlier), samples
        self._starts: list[int] = []
        self._phases: list[_Phase] = []
        self._last: _Phase | None = None
        self.since = 0
        """The first step of the present mixture."""
        for mixture in earlier:
            if mixture.until > self.since:
                if self._add(mixture, mixture.sources, mixture.until) != mixture.buckets:
                    raise UsageError(f"This state cannot be carried over: {OTHER_BUCKETS}.")
                self._starts, self._phases, self.since = [], [], mixture.until
        self.recipe = recipe.model_copy(update={"buckets": self._add(recipe, range(len(recipe.sizes)), None)})

    def batches(self, step: int, count: int, share: slice) -> Array:
        """A row of indices for each of `count` steps, or for fewer if a phase ends. `share` picks a part of each."""
        number = self._number(step)
        if number + 1 < len(self._starts):
            count = min(count, self._starts[number + 1] - step)
        return self._phases[number].order.batches(step, count, share)

    def streams_at(self, step: int) -> list[Stream]:
        """The streams that are drawn from, as they stand before a step."""
        phase = self._phases[self._number(step)]
        return [stream for stream in phase.order.streams_at(step) if phase.weights[stream.source]]

    @property
    def most_buckets(self) -> int:
        return max(phase.order.bucket_count for phase in self._phases)

    def _number(self, step: int) -> int:
        if step < self.since:
            raise UsageError(
                f"This run was carried over to this mixture at step {self.since:,}. For step {step:,}, open the "
                "earlier mixture, with a state that was saved from it."
            )
        return bisect.bisect_right(self._starts, step) - 1

    def _add(self, recipe: Recipe, sources: Sequence[int | None], until: int | None) -> str | None:
        """Add a mixture's phases between `since` and `until`. Returns the digest of its buckets."""
        schedule = recipe.whole_schedule()
        streams = list(self._streams(recipe, sources, schedule[0]))
        ever_drawn = list(map(max, zip(*schedule.values(), strict=True)))
        digest = None if recipe.buckets is None else grouping_digest(streams, ever_drawn)
        for (step, weights), end in zip(schedule.items(), [*list(schedule)[1:], None], strict=True):
            if (end is not None and end <= self.since) or (until is not None and step >= until):
                continue
            if recipe.group_lengths and step:
                streams = list(self._streams(recipe, sources, weights))
            self._begin(max(step, self.since), recipe, sources, weights, streams)
        return digest

    def _begin(
        self, start: int, recipe: Recipe, sources: Sequence[int | None], weights: list[int], streams: list[Stream]
    ) -> None:
        traits = recipe.sizes, recipe.rotate, recipe.buckets is None, recipe.window, recipe.group_lengths
        last = self._last
        if last is None or (last.sources, last.weights, last.traits) != (list(sources), weights, traits):
            if last:
                old = _by_source(last.order.streams_at(start))
                was = {source: old[number] for number, source in enumerate(last.sources)}
                was[None] = []  # Where a dropped source stands matters to no other.
                new = [(was.get(sources[number], []), own) for number, own in _by_source(streams).items()]
                streams = [stream for pair in new for stream in continued(*pair)]
            seed = keyed(recipe.seed, start) if start else recipe.seed
            order: Order | BucketedOrder
            if recipe.buckets is None:
                order = Order(streams, weights, seed, recipe.global_batch_size, recipe.rotate, start)
            else:
                order = BucketedOrder(streams, weights, seed, recipe.global_batch_size, start)
            last = self._last = _Phase(order, list(sources), weights, traits)
        self._starts.append(start)
        self._phases.append(last)

    def _streams(self, recipe: Recipe, sources: Sequence[int | None], weights: list[int]) -> Iterator[Stream]:
        """Streams that have drawn nothing yet."""
        windows = [self._window(recipe, number, source) for number, source in enumerate(sources)]
        buckets = None if recipe.buckets is None else self._buckets(recipe, sources, weights, windows)
        first = 0
        for number, (size, window) in enumerate(zip(recipe.sizes, windows, strict=True)):
            if buckets is None:
                yield Stream(size, number, first, window=window)
            elif size:
                by_bucket = np.argsort(buckets[number], kind="stable")
                ordered = buckets[number][by_bucket]
                for members in np.split(by_bucket, np.flatnonzero(ordered[1:] != ordered[:-1]) + 1):
                    yield Stream(len(members), number, first, int(buckets[number][members[0]]), members, window)
            first += size

    def _window(self, recipe: Recipe, number: int, source: int | None) -> Window | None:
        size = recipe.sizes[number]
        if not recipe.window or source is None or not size:
            return None
        if self._samples.shards is None:
            raise UsageError("An order with a window needs `shards`, the number of samples in each shard.")
        firsts = np.cumsum([0, *self._samples.shards[source]])
        return Window(recipe.window, np.append(firsts[firsts < size], size), keyed(recipe.seed, number, 0, 0))

    def _buckets(
        self, recipe: Recipe, sources: Sequence[int | None], weights: list[int], windows: Sequence[Window | None]
    ) -> Sequence[Array]:
        present, shapes = self._samples.buckets, self._samples.shapes
        if None in sources:
            raise UsageError(
                "This state cannot be carried over: its batches had buckets, and one of its sources is gone. "
                "Keep that source in the mixture, with the weight 0."
            )
        if present is None:
            raise UsageError(f"This state cannot be carried over: {OTHER_BUCKETS}.")
        buckets = [
            present[source][:size] for source, size in zip(sources, recipe.sizes, strict=True) if source is not None
        ]
        if not recipe.group_lengths or shapes is None:
            return buckets
        # A group needs its several batches within one window, or each batch would span many windows.
        spans = [-(-(len(window.firsts) - 1) // window.width) for window in windows if window]
        least = recipe.global_batch_size * max(spans, default=1)
        return mixable.like_lengths(mixable.Buckets(list(shapes), buckets).in_use(), weights, least).numbers


class _Phase(NamedTuple):
    order: Order | BucketedOrder
    sources: list[int | None]
    weights: list[int]
    traits: tuple[object, ...]
    """A mixture that takes over with the same sources, weights and traits changes nothing, and begins no new phase."""


def _by_source(streams: Sequence[Stream]) -> dict[int, list[Stream]]:
    by_source = defaultdict(list)
    for stream in streams:
        by_source[stream.source].append(stream)
    return by_source
