"""A batch sampler that resumes exactly, on any number of ranks."""

import multiprocessing
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike
from torch.utils.data import Sampler

from tensormill.errors import UsageError
from tensormill.formats.dtypes import Array
from tensormill.loading import states
from tensormill.loading.ahead import with_shards
from tensormill.loading.arguments import checked_integer, checked_weights
from tensormill.loading.phases import Phases, Recipe, Samples
from tensormill.loading.ranks import ALONE, Ranks, Seat, process_group

_AHEAD = 1 << 14
"""Indices computed at once, which spreads numpy's overhead."""
_MOST_AHEAD = 1 << 18
_LOADER = "tensormill.loading.MixtureLoader(dataset, sampler, trainer=None, num_workers=...)"


class MixtureSampler(Sampler[list[int]]):
    """Endless batches of indices into a ConcatDataset of sources with these sizes.

    The global batch depends on the seed and the step alone, and each rank takes its consecutive share of it. Without
    `rank` and `world_size`, they come from the process group when iteration begins.

    After every batch, each source is within 1 + log2(sources) samples of its share. A source is visited whole before
    it repeats. The sources' places rotate from batch to batch, so that every rank sees the whole mixture.
    `rotate=False` is only for finishing a run that began without that. A loaded state brings its own order.

    `buckets` has an integer for each sample of each source. A global batch then holds samples of one integer, the
    guarantees above hold within each bucket, and batches are always rotated. `contents` names each source's data,
    so that a state saved with other data is refused.

    `schedule` gives other weights, each from a step on. With `window`, a source is shuffled within that many of its
    shards at a time, and `shards` has the number of samples in each shard of each source. `lengths` has the shape of
    each bucket, and has neighbouring lengths joined.

    With `carry_over`, a state may come from other weights or smaller sources, and each source goes on where it was.
    A source is known by its position, or else by its content and the `earlier_contents` that it has grown from.

    Iterating continues from the current step. Lightning and Accelerate need a `MixtureLoader` around the sampler.
    """

    def __init__(
        self,
        sizes: Iterable[int],
        weights: Iterable[float],
        *,
        seed: int,
        global_batch_size: int,
        rank: int | None = None,
        world_size: int | None = None,
        start_step: int | None = None,
        rotate: bool = True,
        buckets: Iterable[ArrayLike] | None = None,
        contents: Iterable[str] | None = None,
        schedule: Mapping[int, Iterable[float]] | None = None,
        window: int | None = None,
        shards: Iterable[Sequence[int]] | None = None,
        lengths: Sequence[tuple[int, ...]] | None = None,
        carry_over: bool = False,
        earlier_contents: Iterable[Iterable[str]] = (),
    ) -> None:
        sizes = [checked_integer("A size", size) for size in sizes]
        self.batch_size = checked_integer("global_batch_size", global_batch_size, 1)
        recipe = Recipe(
            rotate=bool(rotate) or buckets is not None,
            sizes=sizes,
            weights=checked_weights(weights, len(sizes)),
            seed=checked_integer("seed", seed, None),
            global_batch_size=self.batch_size,
            buckets=None if buckets is None else "",
            contents=None if contents is None else list(contents),
            schedule=sorted(
                (checked_integer("A step of the schedule", step, 1), checked_weights(later, len(sizes)))
                for step, later in (schedule or {}).items()
            ),
            window=None if window is None else checked_integer("window", window, 1),
            group_lengths=lengths is not None,
        )
        self._carry_over, self._earlier_contents = carry_over, list(map(list, earlier_contents))
        self.step = 0 if start_step is None else checked_integer("start_step", start_step)
        self.is_step_given = start_step is not None
        """Whether `start_step` or a state has said where to begin."""
        self.ranks = Ranks(
            None if rank is None else checked_integer("rank", rank),
            None if world_size is None else checked_integer("world_size", world_size, 1),
        )
        if rank is not None or world_size is not None:
            self._share(self.ranks.seat())
        self._workers = _Workers()
        self._is_read_ahead = False
        self._loader_is_saving = False
        _check_sizes(recipe)
        self._samples = Samples(
            None if buckets is None else _checked_buckets(buckets, sizes),
            lengths,
            None if shards is None else _checked_shards(shards, sizes),
        )
        self.order = Phases(recipe, [], self._samples)
        self._recipe = self.order.recipe

    def batch_at(self, step: int) -> list[int]:
        """The indices that this rank gets at a step. With a world_size of 1, that is the global batch."""
        return next(self._batches(self.order, checked_integer("step", step), self.ranks.seat()))

    def batches_from(self, step: int) -> Iterator[list[int]]:
        """This rank's batches from a step on. The sampler's own step stays where it is."""
        order, seat = self.order, self.ranks.seat()
        awaits_group = process_group() == ALONE and not self.ranks.are_given
        batches = self._batches(order, step, seat)
        for batch in with_shards(batches, order, step) if order.recipe.window else batches:
            if awaits_group and process_group() != ALONE:
                raise UsageError(
                    "The process group was made after the first batch was read, so all ranks got the same "
                    "batches. Call init_process_group before you iterate over the loader."
                )
            yield batch

    def _batches(self, order: Phases, step: int, seat: Seat) -> Iterator[list[int]]:
        ahead = max(_AHEAD, 64 * len(self._recipe.sizes)) * seat.world_size * order.most_buckets
        most = max(1, min(ahead, _MOST_AHEAD) // self.batch_size)
        count = 1  # The first batch after a resume comes at once.
        while True:
            batches = order.batches(step, count, self._share(seat))
            yield from map(np.ndarray.tolist, batches)
            step, count = step + len(batches), min(8 * count, most)

    def __iter__(self) -> Iterator[list[int]]:
        self._workers.expect()
        return _Iteration(self, self._counted_batches())

    def _counted_batches(self) -> Iterator[list[int]]:
        has_workers = self._workers.are_running()
        self.require_nothing_skipped()
        while True:
            order = self.order
            for step, batch in enumerate(self.batches_from(self.step), self.step):
                self.step, self._is_read_ahead, self._loader_is_saving = step + 1, has_workers, False
                yield batch
                if self.step != step + 1 or self.order is not order:  # A state was loaded meanwhile.
                    break
            if has_workers:
                raise UsageError(
                    "The sampler was moved to another step during a loop, whose workers have read ahead from the old "
                    f"one. Load the state before the loop, or replace the DataLoader with {_LOADER}."
                )

    def require_nothing_skipped(self) -> None:
        """Refuse to begin a loop after batches that a DataLoader's workers took, and the training never saw."""
        if self._is_read_ahead:
            raise UsageError(
                "A second loop would skip the batches that the first one's workers read ahead. "
                f"Replace the DataLoader with {_LOADER}."
            )

    def __len__(self) -> int:
        raise TypeError("A MixtureSampler is endless, so it has no len(). Train for a number of steps.")

    @property
    def sampler(self) -> NoReturn:
        """Accelerate and Lightning read this or `drop_last` of a batch sampler before they train from it.

        They take batches early, or share them out again, and never tell the sampler. So they are refused here.
        """
        raise UsageError(
            "Under Lightning or Accelerate, a DataLoader would skip or repeat a mixture's batches. Replace it with "
            "tensormill.loading.MixtureLoader(dataset, sampler, trainer=YOUR_TRAINER_OR_ACCELERATOR, num_workers=...)."
        )

    drop_last = sampler

    def __bool__(self) -> bool:
        return True

    def state_dict(self, step: int | None = None) -> dict[str, Any]:
        """What a resume needs, as small JSON.

        `step` is the number of batches trained on. By default it is the number yielded. Once a DataLoader's workers
        have read ahead, that is too many, and `step` is required.
        """
        loader_is_saving, self._loader_is_saving = self._loader_is_saving, False
        if step is None and self._is_read_ahead and not loader_is_saving:
            raise UsageError(
                "The loader's workers have read ahead, so a resume from this state would skip batches. "
                "Pass the number of batches trained on: sampler.state_dict(step)."
            )
        return states.dump(self.step if step is None else checked_integer("step", step), self.order)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Continue from a saved step, in the saved run's order.

        Only the rank and world size may differ from that run's, unless the sampler was made with `carry_over`.
        """
        saved = states.load(state)
        recipe, earlier = saved.resumed(self._recipe, self._earlier_contents, self._carry_over)
        if (recipe, earlier) != (self.order.recipe, self.order.earlier):
            self.order = Phases(recipe, earlier, self._samples)
        self.step, self.is_step_given, self._is_read_ahead = saved.step, True, False

    def _share(self, seat: Seat) -> slice:
        if seat.rank >= seat.world_size:
            raise UsageError(f"rank must be below world_size (got {seat.rank} and {seat.world_size}).")
        size, rest = divmod(self.batch_size, seat.world_size)
        if rest:
            raise UsageError(
                f"global_batch_size {self.batch_size} cannot be shared equally by {seat.world_size} ranks."
            )
        return slice(seat.rank * size, (seat.rank + 1) * size)


class _Iteration(Iterator[list[int]]):
    """One loop over a sampler.

    torchdata's StatefulDataLoader keeps a state for each batch that it reads ahead, so it may save the sampler at any
    time. It shows itself by asking this iterator for a state first.
    """

    def __init__(self, sampler: MixtureSampler, batches: Iterator[list[int]]) -> None:
        self._sampler, self._batches = sampler, batches

    def __next__(self) -> list[int]:
        return next(self._batches)

    def state_dict(self) -> dict[str, Any]:
        self._sampler._loader_is_saving = True
        return {}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """There is nothing to load, since the sampler's own state holds the step."""


class _Workers:
    """Tells a DataLoader's workers, which read ahead, from the program's other child processes.

    A DataLoader asks its sampler for an iterator, then starts its workers as daemons, and then takes the first batch.
    """

    def __init__(self) -> None:
        self._earlier: set[int | None] | None = None
        self._workers: set[int | None] = set()

    def expect(self) -> None:
        """An iterator was asked for. A DataLoader asks again once its workers run, which must change nothing."""
        if self._earlier is None:
            self._earlier = _daemons()

    def are_running(self) -> bool:
        """The first batch is being taken. Persistent workers are known from an earlier loop."""
        running = _daemons()
        started = set() if self._earlier is None else running - self._earlier
        self._earlier, self._workers = None, started | (self._workers & running)
        return bool(self._workers)


def _daemons() -> set[int | None]:
    return {child.pid for child in multiprocessing.active_children() if child.daemon}


def _check_sizes(recipe: Recipe) -> None:
    if sum(recipe.sizes) >= 1 << 63:
        raise UsageError("The sizes add up to more than a 64-bit index can hold.")
    for weights in (recipe.weights, *(later for _, later in recipe.schedule)):
        for source, (size, weight) in enumerate(zip(recipe.sizes, weights, strict=True)):
            if weight and not size:
                raise UsageError(f"Source {source} is empty, but has the weight {weight}.")


def _checked_buckets(buckets: Iterable[ArrayLike], sizes: Sequence[int]) -> list[Array]:
    arrays = [np.asarray(numbers) for numbers in buckets]
    shapes_fit = [array.shape for array in arrays] == [(size,) for size in sizes]
    if not shapes_fit or any(array.size and array.dtype.kind not in "iu" for array in arrays):
        raise UsageError("buckets must have a list for each source, with an integer for each of its samples.")
    return arrays


def _checked_shards(shards: Iterable[Sequence[int]], sizes: list[int]) -> list[list[int]]:
    rows = [[checked_integer("A shard's size", count) for count in counts] for counts in shards]
    if list(map(sum, rows)) != sizes:
        raise UsageError("shards must have a list for each source, whose numbers add up to its size.")
    return rows
