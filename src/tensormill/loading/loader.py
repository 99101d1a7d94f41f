"""A loader that counts the batches that the trainer has taken, which a batch sampler alone cannot know."""

from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch.utils.data import DataLoader, Dataset

from tensormill.errors import UsageError
from tensormill.loading.ranks import seat_in
from tensormill.loading.sampler import MixtureSampler

_ENDLESS = 1 << 62


class MixtureLoader:
    """Endless batches of a mixture. Each loop, and each saved state, continues after the last batch that was taken.

    That holds however far the workers have read ahead. `trainer` is the Accelerator, or Lightning's Trainer or
    Fabric, and says which share of each batch is this process's. It is None in plain torch. Batches arrive on the
    device of an Accelerator or a Fabric.

    The `options` are DataLoader's, and `collate_fn` is the dataset's `collate` by default. This class is no
    DataLoader itself, so that no framework rebuilds it or shares its batches out again.
    """

    def __init__(self, dataset: Dataset[Any], sampler: MixtureSampler, *, trainer: Any, **options: Any) -> None:
        if not options.get("in_order", True):
            raise UsageError("A mixture's batches must arrive in order, or it cannot resume. Leave out in_order.")
        options.setdefault("collate_fn", getattr(dataset, "collate", None))
        self.dataset, self._sampler, self._trainer = dataset, sampler, trainer
        self._loader = DataLoader(dataset, batch_sampler=_Upcoming(sampler), **options)

    def __iter__(self) -> Iterator[Any]:
        sampler = self._sampler
        if self._trainer is not None:
            sampler.ranks.assign(seat_in(self._trainer), f"the {type(self._trainer).__name__}")
        is_under_way = getattr(self._trainer, "training", False) and self._trainer.global_step > 0
        if is_under_way and sampler.step == 0 and not sampler.is_step_given:
            raise UsageError(
                f"Lightning is at step {self._trainer.global_step:,}, but gave the loader no state, so the mixture "
                "would repeat its first batches. Give open_mixture the number of batches trained on as start_step, "
                "or start_step=0 to begin a new mixture."
            )
        sampler.require_nothing_skipped()
        device = getattr(self._trainer, "device", None)
        while True:
            order = sampler.order
            for step, batch in enumerate(self._loader, sampler.step):
                sampler.step = step + 1
                yield batch if device is None else _moved(batch, device)
                if sampler.step != step + 1 or sampler.order is not order:
                    break  # A state was loaded meanwhile, so the batches that were read ahead are the wrong ones.

    def __len__(self) -> int:
        """More than any run takes. From a loader without a length, Lightning takes a batch before it needs it."""
        return _ENDLESS

    def state_dict(self) -> dict[str, Any]:
        """The sampler's state. Lightning keeps it in its checkpoints, and so does Accelerate once it is registered."""
        return self._sampler.state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Continue from a state of this class, of a MixtureSampler, or of a StatefulDataLoader that had one."""
        if "_snapshot" in state:  # A StatefulDataLoader with workers.
            state, later = state["_snapshot"]["_main_snapshot"]["_index_sampler_state"], state["_steps_since_snapshot"]
            state = {**state, "step": state["step"] + later}
        self._sampler.load_state_dict(state.get("_index_sampler_state", state))


class _Upcoming:
    """The sampler's next batches. Reading them does not count them as taken."""

    def __init__(self, sampler: MixtureSampler) -> None:
        self._sampler = sampler

    def __iter__(self) -> Iterator[list[int]]:
        return self._sampler.batches_from(self._sampler.step)


def _moved(batch: Any, device: torch.device) -> Any:
    if isinstance(batch, Mapping):
        return {name: _moved(value, device) for name, value in batch.items()}
    if type(batch) in (list, tuple):
        return type(batch)(_moved(value, device) for value in batch)
    return batch.to(device) if hasattr(batch, "to") else batch
