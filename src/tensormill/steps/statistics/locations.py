"""Where the arrays of a unit's files lie, as pass one leaves it for pass two. Most files agree, and share one entry."""

from collections.abc import Sequence

import numpy as np

from tensormill.engine.records import Record
from tensormill.engine.results import Result, ResultWriter
from tensormill.steps.statistics.selection import Location
from tensormill.storage import Entry

_DISTINCT = Record("locations", list[Location])
_NUMBERS = "location-numbers"
_UNKNOWN = -1


class Locations:
    def __init__(self) -> None:
        self._numbers: dict[Location, int] = {}
        self._of_file: dict[str, int] = {}

    def add(self, uri: str, location: Location) -> None:
        self._of_file[uri] = self._numbers.setdefault(location, len(self._numbers))

    def save(self, result: ResultWriter, files: Sequence[Entry]) -> None:
        result.save(_DISTINCT, list(self._numbers))
        result.put(_NUMBERS, np.array([self._of_file.get(entry.uri, _UNKNOWN) for entry in files], np.int32))


def load(result: Result, files: Sequence[Entry]) -> dict[str, Location]:
    """By URI. `files` are those that were given to `save`."""
    distinct, numbers = result.load(_DISTINCT), result.get(_NUMBERS).tolist()
    return {entry.uri: distinct[number] for entry, number in zip(files, numbers, strict=True) if number != _UNKNOWN}
