"""Which share of each batch is this process's."""

from dataclasses import dataclass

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


class Ranks:
    """Decides a sampler's seat, from its arguments, or else from the framework or the process group."""

    def __init__(self, rank: int | None, world_size: int | None) -> None:
        """None stands for an argument that was left out."""
        self._rank, self._world_size = (rank or 0, 1) if world_size == 1 else (rank, world_size)
        self._assigned: Seat | None = None

    @property
    def are_left_out(self) -> bool:
        return self._rank is None and self._world_size is None

    @property
    def are_given(self) -> bool:
        return self._rank is not None and self._world_size is not None

    @property
    def ask_for_whole_batches(self) -> bool:
        return self._world_size == 1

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
        for name, given, found in (("rank", self._rank, seat.rank), ("world_size", self._world_size, seat.world_size)):
            if given not in (None, found):
                raise UsageError(
                    f"The sampler was given {name}={given}, but to {by} this process is {seat}. "
                    "Leave out rank and world_size, and the sampler finds them itself."
                )
