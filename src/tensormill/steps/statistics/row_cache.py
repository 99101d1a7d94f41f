"""Rows that pass one keeps in memory for pass two, when decoding their files again would cost the most."""

from collections.abc import Iterator

from tensormill.formats.dtypes import Array
from tensormill.steps.statistics.plan import StatsTask
from tensormill.storage import WHOLE_FILE_BYTES

_MOST_BYTES = 512 << 20
_DECODING_BYTES = 128 << 20
"""What is left free of that for the reader of a large file."""
_MOST_DIMS = 256
"""Wider data needs the memory for its tables."""

_rows: dict[tuple[str, int], list[tuple[int, Array]]] = {}
"""By work folder and unit. They are of one job."""


class Keeper:
    def __init__(self, task: StatsTask) -> None:
        self._key, plan = (task.job.work, task.index), task.job.plan
        if any(work != task.job.work for work, _ in _rows):
            _rows.clear()
        self._parts: list[tuple[int, Array]] = []
        self._room = _MOST_BYTES - sum(part.nbytes for parts in _rows.values() for _, part in parts)
        if any(entry.size > WHOLE_FILE_BYTES for entry in task.unit.files):
            self._room -= _DECODING_BYTES
        dims = sum(feature.dims for feature in plan.selection.features)
        has_chunks = any(feature.view.horizon > 1 for feature in plan.selection.features)  # They are cheap to make.
        if not task.one_machine or not plan.seems_wide or dims > _MOST_DIMS or has_chunks:
            self.give_up()

    def add(self, feature: int, part: Array) -> None:
        self._room -= part.nbytes
        if self._room < 0:
            self.give_up()
        else:
            self._parts.append((feature, part.copy()))

    def give_up(self) -> None:
        self._parts, self._room = [], -1

    def finish(self) -> None:
        if self._room >= 0:
            _rows[self._key] = self._parts


def take(task: StatsTask) -> Iterator[tuple[int, Array]] | None:
    """Each part with its feature's position, if this process has all of the unit's rows."""
    parts = _rows.pop((task.job.work, task.index), None)
    return None if parts is None else iter(parts)


def forget() -> None:
    _rows.clear()
