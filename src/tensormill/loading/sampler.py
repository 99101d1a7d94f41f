"""A batch sampler that resumes exactly, on any number of ranks."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from torch.utils.data import Sampler

from tensormill.errors import UsageError
from tensormill.files import documents
from tensormill.loading.arguments import checked_integer, checked_weights
from tensormill.loading.order import Order, whole_weights

_FORMAT = documents.tag("sampler")
_AHEAD = 1 << 13
"""Indices computed at once, which spreads numpy's overhead."""
_MOST_AHEAD = 1 << 18


class MixtureSampler(Sampler[list[int]]):
    """Endless batches of indices into a ConcatDataset of sources with these sizes.

    The global batch depends on the seed and the step alone, and each rank takes its consecutive share of it. At every
    point, each source is within 1 + log2(sources) samples of its share, and is visited whole before it repeats.

    Iterating continues from the current step. `state_dict` counts the batches yielded, and a plain DataLoader
    asks ahead: with one, resume by `start_step` instead.
    """

    def __init__(
        self,
        sizes: Iterable[int],
        weights: Iterable[float],
        *,
        seed: int,
        global_batch_size: int,
        rank: int = 0,
        world_size: int = 1,
        start_step: int = 0,
    ) -> None:
        self._sizes = [checked_integer("A size", size) for size in sizes]
        self._weights = checked_weights(weights, len(self._sizes))
        self._seed = checked_integer("seed", seed, None)
        self._global = checked_integer("global_batch_size", global_batch_size, 1)
        self._rank, self._world = checked_integer("rank", rank), checked_integer("world_size", world_size, 1)
        self._step = checked_integer("start_step", start_step)
        if self._rank >= self._world:
            raise UsageError(f"rank must be below world_size (got {rank} and {world_size}).")
        if self._global % self._world:
            raise UsageError(f"global_batch_size {global_batch_size} cannot be shared equally by {world_size} ranks.")
        if sum(self._sizes) >= 1 << 63:
            raise UsageError("The sizes add up to more than a 64-bit index can hold.")
        for source, (size, weight) in enumerate(zip(self._sizes, self._weights, strict=True)):
            if weight and not size:
                raise UsageError(f"Source {source} is empty, but has the weight {weight}.")
        self._order = Order(self._sizes, whole_weights(self._weights), self._seed)

    def batch_at(self, step: int) -> list[int]:
        """The indices that this rank gets at a step. With the default world_size of 1, that is the global batch."""
        return self._batches(checked_integer("step", step), 1)[0]

    def __iter__(self) -> Iterator[list[int]]:
        most = max(1, min(max(_AHEAD, 64 * len(self._sizes)) * self._world, _MOST_AHEAD) // self._global)
        count = 1  # The first batch after a resume comes at once.
        while True:
            for step, batch in enumerate(self._batches(self._step, count), self._step):
                if step != self._step:  # A state was loaded meanwhile.
                    break
                self._step += 1
                yield batch
            count = min(8 * count, most)

    def state_dict(self) -> dict[str, Any]:
        recipe = {"sizes": list(self._sizes), "weights": list(self._weights), "seed": self._seed}
        return {"format": _FORMAT, "step": self._step, **recipe, "global_batch_size": self._global}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Continue from a saved step. The rank and world size may differ from the saved run's, and nothing else."""
        ours = self.state_dict()
        if not isinstance(state, Mapping) or state.get("format") != _FORMAT or ours.keys() - state.keys():
            raise UsageError("This is not the state of a MixtureSampler, or it is from a newer tensormill.")
        differs = {name: state[name] != ours[name] for name in ("sizes", "weights", "seed", "global_batch_size")}
        if differs["weights"]:
            differs["weights"] = whole_weights(checked_weights(state["weights"])) != whole_weights(self._weights)
        if changes := [f"{name} changed from {state[name]} to {ours[name]}" for name in differs if differs[name]]:
            raise UsageError(f"This state cannot be resumed: {'; '.join(changes)}.")
        self._step = checked_integer("step", state["step"])

    def _batches(self, step: int, count: int) -> list[list[int]]:
        share, span = self._global // self._world, count * self._global
        kept = np.arange(span).reshape(count, self._world, share)[:, self._rank].ravel() if self._world > 1 else None
        batches: list[list[int]] = self._order.indices(step * self._global, span, kept).reshape(count, share).tolist()
        return batches
