"""A batch sampler that resumes exactly, on any number of ranks."""

import multiprocessing
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike
from torch.utils.data import Sampler

from tensormill.errors import UsageError
from tensormill.formats import documents
from tensormill.formats.dtypes import Array
from tensormill.loading.arguments import checked_integer, checked_weights
from tensormill.loading.order import BucketedOrder, Order, whole_weights
from tensormill.loading.ranks import ALONE, Ranks, Seat, process_group

_ROTATION_OF_OLDER_STATES = {"tensormill.sampler/1": False, "tensormill.sampler/2": True}
_AHEAD = 1 << 13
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
    ) -> None:
        self._sizes = [checked_integer("A size", size) for size in sizes]
        self._weights = checked_weights(weights, len(self._sizes))
        self._seed = checked_integer("seed", seed, None)
        self.batch_size = checked_integer("global_batch_size", global_batch_size, 1)
        self._contents = None if contents is None else list(contents)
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
        if sum(self._sizes) >= 1 << 63:
            raise UsageError("The sizes add up to more than a 64-bit index can hold.")
        for source, (size, weight) in enumerate(zip(self._sizes, self._weights, strict=True)):
            if weight and not size:
                raise UsageError(f"Source {source} is empty, but has the weight {weight}.")
        self.order: Order | BucketedOrder
        self._buckets_digest: str | None = None
        if buckets is None:
            self._use_plain_order(bool(rotate))
        else:
            numbers = _checked_buckets(buckets, self._sizes)
            self.order = BucketedOrder(numbers, whole_weights(self._weights), self._seed, self.batch_size)
            self._rotate, self._buckets_digest = True, self.order.digest()

    def batch_at(self, step: int) -> list[int]:
        """The indices that this rank gets at a step. With a world_size of 1, that is the global batch."""
        return next(self.batches_from(checked_integer("step", step)))

    def batches_from(self, step: int) -> Iterator[list[int]]:
        """This rank's batches from a step on. The sampler's own step stays where it is."""
        order, seat = self.order, self.ranks.seat()
        awaits_group = process_group() == ALONE and not self.ranks.are_given
        ahead = max(_AHEAD, 64 * len(self._sizes)) * seat.world_size
        if isinstance(order, BucketedOrder):
            ahead *= order.bucket_count
        most = max(1, min(ahead, _MOST_AHEAD) // self.batch_size)
        count = 1  # The first batch after a resume comes at once.
        while True:
            for batch in order.batches(step, count, self._share(seat)).tolist():
                if awaits_group and process_group() != ALONE:
                    raise UsageError(
                        "The process group was made after the first batch was read, so all ranks got the same "
                        "batches. Call init_process_group before you iterate over the loader."
                    )
                yield batch
            step, count = step + count, min(8 * count, most)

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
        state = {
            "format": documents.tag("sampler"),
            "step": self.step if step is None else checked_integer("step", step),
            "rotate": self._rotate,
            "sizes": list(self._sizes),
            "weights": list(self._weights),
            "seed": self._seed,
            "global_batch_size": self.batch_size,
        }
        if self._buckets_digest is not None:
            state["buckets"] = self._buckets_digest
        if self._contents is not None:
            state["contents"] = list(self._contents)
        return state

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Continue from a saved step, in the saved run's order. Only the rank and world size may differ from its."""
        state = _checked_state(state)
        changes = _changes(state, self.state_dict(self.step))
        if changes:
            raise UsageError(f"This state cannot be resumed: {'; '.join(changes)}.")
        self.step = checked_integer("step", state["step"])
        self.is_step_given, self._is_read_ahead = True, False
        if self._buckets_digest is None and state["rotate"] != self._rotate:
            self._use_plain_order(state["rotate"])

    def _use_plain_order(self, rotate: bool) -> None:
        self._rotate = rotate
        self.order = Order(self._sizes, whole_weights(self._weights), self._seed, self.batch_size, rotate)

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


def _checked_state(state: Mapping[str, Any]) -> Mapping[str, Any]:
    """The state, with the entries of the newest version."""
    needed = {"format", "step", "sizes", "weights", "seed", "global_batch_size"}
    if isinstance(state, Mapping) and needed <= state.keys():
        if state["format"] in _ROTATION_OF_OLDER_STATES:
            return {**state, "rotate": _ROTATION_OF_OLDER_STATES[state["format"]]}
        if state["format"] == documents.tag("sampler") and "rotate" in state:
            return state
    raise UsageError("This is not the state of a MixtureSampler, or it is from a newer tensormill.")


def _checked_buckets(buckets: Iterable[ArrayLike], sizes: Sequence[int]) -> list[Array]:
    arrays = [np.asarray(numbers) for numbers in buckets]
    shapes_fit = [array.shape for array in arrays] == [(size,) for size in sizes]
    if not shapes_fit or any(array.size and array.dtype.kind not in "iu" for array in arrays):
        raise UsageError("buckets must have a list for each source, with an integer for each of its samples.")
    return arrays


def _changes(saved: Mapping[str, Any], ours: Mapping[str, Any]) -> list[str]:
    """How our mixture differs from the saved run's."""
    names = [name for name in ("sizes", "seed", "global_batch_size") if saved[name] != ours[name]]
    if whole_weights(checked_weights(saved["weights"])) != whole_weights(ours["weights"]):
        names.append("weights")
    changes = [f"{name} changed from {saved[name]} to {ours[name]}" for name in names]
    if "sizes" not in names and "weights" not in names and saved.get("buckets") != ours.get("buckets"):
        changes.append("the samples are in other buckets, so compare the two mixtures' --bucket-by")
    pairs = zip(saved.get("contents", ()), ours.get("contents", ()), strict=False)
    changes += [f"source {source} holds other data" for source, (before, now) in enumerate(pairs) if before != now]
    return changes
