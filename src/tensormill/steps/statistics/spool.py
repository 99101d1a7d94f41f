"""Runs of counts that wait for their turn."""

import tempfile
import weakref
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from tensormill.formats.dtypes import Array
from tensormill.storage.scratch import using_scratch

_IN_MEMORY = 32 << 20


class Spool:
    """Lists of runs, each under a number. They move to scratch space when they outgrow their share of the memory."""

    def __init__(self, share: float = 1) -> None:
        self._file = tempfile.SpooledTemporaryFile(int(_IN_MEMORY * share) + 1, prefix="tensormill-")  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._places: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        self._size = 0

    def add(self, number: int, run: Array) -> None:
        with using_scratch():
            self._file.seek(self._size)
            self._file.write(run.data)
            self._file.flush()
        self._places[number].append((self._size, len(run)))
        self._size += len(run)

    def runs(self, number: int) -> Iterator[Array]:
        for start, size in self._places[number]:
            self._file.seek(start)
            yield np.frombuffer(self._file.read(size), np.uint8)
