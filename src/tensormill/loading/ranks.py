"""Which share of each batch is this process's."""

import math
from dataclasses import dataclass
from typing import Any

from torch import distributed

from tensormill.errors import UsageError


@dataclass(frozen=True)
class Seat:
    """A process's place among those that share each batch."""

    rank: int
    world_size: int

    def __str__(self) -> str:
        return f"rank {self.rank} of {self.world_size}"


ALONE = Seat(0, 1)


def process_group() -> Seat:
    if distributed.is_available() and distributed.is_initialized():
        return Seat(distributed.get_rank(), distributed.get_world_size())
    return ALONE


def seat_in(trainer: Any) -> Seat:
    """Where an Accelerator, or Lightning's Trainer or Fabric, places this process.

    Processes that split one model by tensors or by context must get the same samples, and so share a seat.
    """
    if hasattr(trainer, "strategy"):
        place = getattr(trainer.strategy, "distributed_sampler_kwargs", None)
        return Seat(place["rank"], place["num_replicas"]) if place else ALONE
    if not hasattr(trainer, "process_index"):
        raise UsageError(f"trainer must be an Accelerator, Lightning's Trainer or Fabric, or None (got {trainer!r}).")
    sharing = _processes_for_one_model(trainer)
    return Seat(trainer.process_index // sharing, trainer.num_processes // sharing)


def _processes_for_one_model(accelerator: Any) -> int:
    """How many neighbouring processes Accelerate gives the same batch."""
    if getattr(accelerator.state, "megatron_lm_plugin", None):
        raise UsageError(
            "Megatron-LM places its ranks itself. Give trainer=None, and give the sampler Megatron's data-parallel "
            "rank and world_size."
        )
    if deepspeed := getattr(accelerator, "deepspeed_plugin", None):  # Its mesh exists only after prepare().
        return int(deepspeed.deepspeed_config.get("tensor_parallel", {}).get("autotp_size", 0)) or 1
    mesh = getattr(accelerator, "torch_device_mesh", None)
    return math.prod(mesh[axis].size() for axis in mesh.mesh_dim_names if axis in ("tp", "cp")) if mesh else 1


class Ranks:
    """Decides a sampler's seat, from its arguments, or else from the trainer or the process group."""

    def __init__(self, rank: int | None, world_size: int | None) -> None:
        """None stands for an argument that was left out."""
        self._rank, self._world_size = (rank or 0, 1) if world_size == 1 else (rank, world_size)
        self._assigned: Seat | None = None

    @property
    def are_given(self) -> bool:
        return self._rank is not None and self._world_size is not None

    def assign(self, seat: Seat, by: str) -> None:
        self._check_against(seat, by)
        self._assigned = seat

    def seat(self) -> Seat:
        if self._assigned is not None:
            return self._assigned
        group = process_group()
        if self.are_given or group == ALONE:
            return Seat(self._rank or 0, self._world_size or 1)
        self._check_against(group, "the process group")
        return group

    def _check_against(self, seat: Seat, by: str) -> None:
        for name, given, actual in (("rank", self._rank, seat.rank), ("world_size", self._world_size, seat.world_size)):
            if given not in (None, actual):
                raise UsageError(
                    f"The sampler was given {name}={given}, but to {by} this process is {seat}. "
                    "Leave out rank and world_size, and the sampler finds them itself."
                )
