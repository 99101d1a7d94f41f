"""The unit of work of the steps that read finished statistics: a few dimensions of one feature."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from tensormill.engine.settings import UnitSize

BAND_SIZE = 2 << 20
BandSize = Annotated[UnitSize, Field(description="Bytes of each histogram in one unit of work.")]
_MOST_DIMS = 64
"""A dimension of a 16-bit type can take a megabyte, whatever its bins."""


@dataclass(frozen=True)
class Band:
    feature: int
    """Its place among the plan's features."""
    start: int
    stop: int

    @property
    def dims(self) -> range:
        return range(self.start, self.stop)


def bands(feature: int, dims: int, bins: int, unit_size: int) -> Iterator[Band]:
    step = max(1, min(_MOST_DIMS, unit_size // (8 * bins)))
    for start in range(0, dims, step):
        yield Band(feature, start, min(start + step, dims))
