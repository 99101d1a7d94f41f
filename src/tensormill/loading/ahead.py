"""Keeps the shards of a moving window in the cache: fetched before they are read, and let go afterwards.

The sampler knows what comes, but a DataLoader's workers do the reading. So each batch of indices carries the list of
shards with it. Every process holds the shards on the last list that it saw, and the cache evicts only those that no
process holds. Workers and ranks thus share each download, and need no word with each other.
"""

import bisect
import itertools
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pydantic import ByteSize

from tensormill.dataset.layouts import mixable
from tensormill.formats.documents import Json
from tensormill.loading.phases import Phases
from tensormill.loading.shards import Shards
from tensormill.loading.streams import Stream

_MOST_STEPS = 16
"""For which one list of shards serves."""
_WORTH_FETCHING = 1 / 3
"""The share of a shard's samples that must be coming up. A rare bucket's samples lie far apart, and are read singly."""


class Coming(NamedTuple):
    """A shard that is being read, or soon will be."""

    source: int
    number: int
    is_due: bool
    """Whether the batches that carry this list may read it."""


class BatchWithShards(list[int]):
    shards: Sequence[Coming]
    """The most urgent is first."""


def with_shards(batches: Iterator[list[int]], order: Phases, step: int) -> Iterator[BatchWithShards]:
    """The batches from a step on. One list of shards serves for the draws of a quarter of a shard, at most."""
    batch_size = order.recipe.global_batch_size
    while True:
        streams = order.streams_at(step)
        shards = _coming(streams, batch_size)
        usual = min(stream.window.firsts[-1] // len(stream.window.firsts) for stream in streams if stream.window)
        for indices in itertools.islice(batches, min(_MOST_STEPS, 1 + int(usual) // (4 * batch_size))):
            batch = BatchWithShards(indices)
            batch.shards, step = shards, step + 1
            yield batch


def _coming(streams: Sequence[Stream], batch_size: int) -> list[Coming]:
    """Streams of different sizes are compared by how many of their source's shards pass before they need one."""
    uses = []
    for stream in streams:
        assert stream.window
        width, firsts, _ = stream.window
        in_a_shard = stream.size / (len(firsts) - 1)
        for wait, number, count in stream.shards(int(in_a_shard * mixable.shards_ahead(width)) + batch_size):
            share = count / int(firsts[number + 1] - firsts[number])
            uses.append((wait / in_a_shard, stream.source, number, share, wait < in_a_shard / 4 + batch_size))
    shares: dict[tuple[int, int], float] = defaultdict(float)
    coming = []
    for _, source, number, share, is_due in sorted(uses):
        before = shares[source, number]
        shares[source, number] += share
        if before < _WORTH_FETCHING <= before + share:
            coming.append(Coming(source, number, is_due))
    return coming


def hold(sources: Sequence[Shards], coming: Sequence[Coming]) -> None:
    """Have this process hold as many of these shards as fit. A copy gives way only to a shard that is due."""
    limit = sources[0].cache_limit
    if limit is not None:
        coming = sorted(coming, key=lambda shard: (not shard.is_due, not sources[shard.source].holds(shard.number)))
        sizes = itertools.accumulate(sources[shard.source].cached_sizes[shard.number] for shard in coming)
        coming = [shard for shard, size in zip(coming, sizes, strict=True) if size <= limit]
    for source, shards in enumerate(sources):  # All let go first, which makes the room.
        shards.keep_only({shard.number for shard in coming if shard.source == source})
    for shard in coming:
        sources[shard.source].fetch(shard.number)


def advise(sources: Sequence[Shards], mixture: Json) -> None:
    """Warn if the cache is too small for this mixture's order, and say which window would fit."""
    limit, window = sources[0].cache_limit, mixture.get("window")
    weights = zip(
        [source["weight"] for source in mixture["sources"]],
        *(change["weights"] for change in mixture.get("schedule", ())),
        strict=True,
    )
    sizes = [shards.cached_sizes for shards, own in zip(sources, weights, strict=True) if any(own)]
    if limit is None or mixable.cache_for(sizes, window, ahead=False) <= limit:
        return
    widths = range(2, max(map(len, sizes)))
    fitting = 1 + bisect.bisect_right(widths, limit, key=lambda width: mixable.cache_for(sizes, width))
    cure = f"run `tensormill mix` with --window {fitting}"
    if mixable.cache_for(sizes, 1, ahead=False) > limit:
        cure = "pack with a smaller --unit-size, and run `tensormill mix` with --window"
    needed, given = (ByteSize(size).human_readable() for size in (mixable.cache_for(sizes, window), limit))
    warnings.warn(
        f"This mixture needs a cache of {needed}, but cache_limit is {given}. What does not fit is read with one "
        f"request for each sample, which is slow. To shuffle within a moving set of shards that fits, {cure}.",
        stacklevel=3,
    )
