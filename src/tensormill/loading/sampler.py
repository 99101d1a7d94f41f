"""A batch sampler that resumes exactly, on any number of ranks."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from torch.utils.data import Sampler

from tensormill.errors import UsageError
from tensormill.formats import documents
from tensormill.formats.dtypes import Array
from tensormill.loading.arguments import ONE, ZERO, Default, checked_integer, checked_weights
from tensormill.loading.buckets import BucketedOrder
from tensormill.loading.frameworks import BatchSize, Callers, rebuilt_by_lightning
from tensormill.loading.order import Order, whole_weights
from tensormill.loading.ranks import ALONE, Ranks, Seat, process_group

_UNROTATED, _ROTATED = "tensormill.sampler/1", documents.tag("sampler")
"""A state's format says which order it stands for."""
_AHEAD = 1 << 13
"""Indices computed at once, which spreads numpy's overhead."""
_MOST_AHEAD = 1 << 18
_NEVER = 1 << 62


class MixtureSampler(Sampler[list[int]]):
    """Endless batches of indices into a ConcatDataset of sources with these sizes.

    The global batch depends on the seed and the step alone, and each rank takes its consecutive share of it. Without
    `rank` and `world_size`, they come from Lightning, Accelerate or the process group when iteration begins.

    After every batch, each source is within 1 + log2(sources) samples of its share. A source is visited whole before
    it repeats. `rotate` moves the sources' places from batch to batch, so that every rank sees the whole mixture.

    `buckets` has an integer for each sample of each source. A global batch then holds samples of one integer, the
    guarantees above hold within each bucket, and batches are always rotated. `contents` names each source's data,
    so that a state saved with other data is refused.

    Iterating continues from the current step.
    """

    drop_last = True
    """Lightning and Accelerate look for this and `batch_size`, as torch's BatchSampler has them."""

    @rebuilt_by_lightning
    def __init__(
        self,
        sizes: Iterable[int],
        weights: Iterable[float],
        *,
        seed: int,
        global_batch_size: int,
        rank: int = ZERO,
        world_size: int = ONE,
        start_step: int = ZERO,
        rotate: bool = False,
        buckets: Iterable[ArrayLike] | None = None,
        contents: Iterable[str] | None = None,
    ) -> None:
        self._sizes = [checked_integer("A size", size) for size in sizes]
        self._weights = checked_weights(weights, len(self._sizes))
        self._seed = checked_integer("seed", seed, None)
        self._global = checked_integer("global_batch_size", global_batch_size, 1)
        self._contents = None if contents is None else list(contents)
        self._step = checked_integer("start_step", start_step)
        self._step_was_given = not isinstance(start_step, Default)
        self._was_read_ahead = False
        self._lightning_offset: int | None = None
        """Our step less Lightning's count of batches, when the last iteration began."""
        self._ranks = Ranks(
            None if isinstance(rank, Default) else checked_integer("rank", rank),
            None if isinstance(world_size, Default) else checked_integer("world_size", world_size, 1),
        )
        if not self._ranks.are_left_out:
            self._share(self._ranks.seat())
        if sum(self._sizes) >= 1 << 63:
            raise UsageError("The sizes add up to more than a 64-bit index can hold.")
        for source, (size, weight) in enumerate(zip(self._sizes, self._weights, strict=True)):
            if weight and not size:
                raise UsageError(f"Source {source} is empty, but has the weight {weight}.")
        self._order: Order | BucketedOrder
        self._buckets_digest: str | None = None
        if buckets is None:
            self._use_plain_order(rotate)
        else:
            numbers = _checked_buckets(buckets, self._sizes)
            self._order = BucketedOrder(numbers, whole_weights(self._weights), self._seed, self._global)
            self._format, self._buckets_digest = _ROTATED, self._order.digest()

    @property
    def batch_size(self) -> int:
        """The global batch size."""
        size = BatchSize(self._global)
        size.sampler = self
        return size

    def batch_at(self, step: int) -> list[int]:
        """The indices that this rank gets at a step. With a world_size of 1, that is the global batch."""
        return self._batches(checked_integer("step", step), 1, self._ranks.seat())[0]

    def __iter__(self) -> Iterator[list[int]]:
        seat, copies = self._begin(Callers())
        awaits_group = seat == ALONE and process_group() == ALONE and not self._ranks.are_given
        for batch in self._continue(seat):
            if awaits_group and process_group() != ALONE:
                raise UsageError(
                    "The process group was made after the first batch was read, so all ranks got the same batches. "
                    "Call init_process_group before you iterate over the loader."
                )
            for _ in range(copies):
                yield batch

    def __len__(self) -> int:
        """There is no length, except for Lightning's fetcher.

        From a loader without one, the fetcher takes a batch early, and a checkpoint would count it as trained.
        """
        if Callers().is_lightning_fetcher():
            return _NEVER
        raise TypeError("A MixtureSampler is endless, so it has no len(). Train for a number of steps.")

    def __bool__(self) -> bool:
        return True

    def state_dict(self, step: int | None = None) -> dict[str, Any]:
        """What a resume needs, as small JSON.

        `step` is the number of batches trained on. By default it is the number yielded, which is too many if a
        DataLoader's workers have read ahead.
        """
        if step is None and self._was_read_ahead and not Callers().is_stateful_loader():
            warnings.warn(
                "The loader has read ahead, so a resume from this state would skip batches. "
                "Pass the number of batches trained on: sampler.state_dict(step).",
                stacklevel=2,
            )
        state = {
            "format": self._format,
            "step": self._step if step is None else checked_integer("step", step),
            "sizes": list(self._sizes),
            "weights": list(self._weights),
            "seed": self._seed,
            "global_batch_size": self._global,
        }
        if self._buckets_digest is not None:
            state["buckets"] = self._buckets_digest
        if self._contents is not None:
            state["contents"] = list(self._contents)
        return state

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Continue from a saved step, in the saved run's order. Only the rank and world size may differ from its."""
        needed = {"format", "step", "sizes", "weights", "seed", "global_batch_size"}
        if not isinstance(state, Mapping) or needed - state.keys() or state["format"] not in (_UNROTATED, _ROTATED):
            raise UsageError("This is not the state of a MixtureSampler, or it is from a newer tensormill.")
        changes = _changes(state, self.state_dict(self._step))
        if changes:
            raise UsageError(f"This state cannot be resumed: {'; '.join(changes)}.")
        self._step = checked_integer("step", state["step"])
        self._step_was_given, self._was_read_ahead = True, False
        if self._buckets_digest is None and state["format"] != self._format:
            self._use_plain_order(rotate=state["format"] == _ROTATED)

    def _use_plain_order(self, rotate: bool) -> None:
        self._format = _ROTATED if rotate else _UNROTATED
        self._order = Order(self._sizes, whole_weights(self._weights), self._seed, self._global, rotate)

    def _begin(self, callers: Callers) -> tuple[Seat, int]:
        """Whose share of each batch to yield, and how many times."""
        self._check_start(callers)
        shard = callers.accelerate_shard()
        dispatched = callers.accelerate_dispatches() and process_group() != ALONE
        if shard is None and not dispatched:
            return self._ranks.seat(), 1
        # Accelerate deals whole batches to its processes in turn. Runs in the unrotated order were begun that way.
        if self._ranks.ask_for_whole_batches or (self._ranks.are_left_out and self._format == _UNROTATED):
            return ALONE, 1
        if dispatched:
            raise UsageError("Each rank reads its own share of a mixture. Give Accelerate dispatch_batches=False.")
        seat = Seat(shard.process_index, shard.num_processes)
        self._ranks.assign(seat, "Accelerate")
        if shard.split_batches:
            return ALONE, 1
        # Of every `world_size` batches the shard keeps one, and only if it has the size that the shard expects.
        shard.batch_size = self._global // seat.world_size
        return seat, seat.world_size

    def _check_start(self, callers: Callers) -> None:
        """Speak up if this iteration would skip or repeat batches."""
        trained = callers.lightning_batches()
        if self._was_read_ahead:
            if trained and self._lightning_offset is not None:
                self._step = trained + self._lightning_offset  # Lightning iterates anew after limit_train_batches.
            elif callers.accelerate_shard() is not None and callers.is_stateful_loader():
                raise UsageError(
                    "Accelerate's stateful loader cannot go back to the batches that it read ahead. Leave out "
                    "use_stateful_dataloader, save sampler.state_dict(step), and resume with open_mixture(state=...)."
                )
            else:
                warnings.warn(
                    f"The mixture continues at step {self._step}, past the batches that the last iteration read ahead. "
                    "Iterate only once, or first call sampler.load_state_dict(sampler.state_dict(step)).",
                    stacklevel=3,
                )
        if trained and self._step == 0 and not self._step_was_given:
            warnings.warn(
                f"Lightning has trained on {trained} batches, but the mixture starts again from its first. "
                "Use torchdata's StatefulDataLoader, which Lightning saves and restores, or pass start_step.",
                stacklevel=3,
            )
        self._was_read_ahead = callers.reads_ahead()
        self._lightning_offset = None if trained is None else self._step - trained

    def _continue(self, seat: Seat) -> Iterator[list[int]]:
        ahead = max(_AHEAD, 64 * len(self._sizes)) * seat.world_size
        if isinstance(self._order, BucketedOrder):
            ahead *= self._order.bucket_count
        most = max(1, min(ahead, _MOST_AHEAD) // self._global)
        count = 1  # The first batch after a resume comes at once.
        while True:
            order = self._order
            for step, batch in enumerate(self._batches(self._step, count, seat), self._step):
                if step != self._step or order is not self._order:  # A state was loaded meanwhile.
                    break
                self._step += 1
                yield batch
            count = min(8 * count, most)

    def _batches(self, step: int, count: int, seat: Seat) -> list[list[int]]:
        batches: list[list[int]] = self._order.batches(step, count, self._share(seat)).tolist()
        return batches

    def _share(self, seat: Seat) -> slice:
        if seat.rank >= seat.world_size:
            raise UsageError(f"rank must be below world_size (got {seat.rank} and {seat.world_size}).")
        size, rest = divmod(self._global, seat.world_size)
        if rest:
            raise UsageError(f"global_batch_size {self._global} cannot be shared equally by {seat.world_size} ranks.")
        return slice(seat.rank * size, (seat.rank + 1) * size)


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
