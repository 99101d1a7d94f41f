"""Which files end a numbered series, as the last shard of a rank does."""

import os
import re
from array import array
from collections.abc import Iterable

import numpy as np
import xxhash

from tensormill.dataset import words

_NUMBER = re.compile(r"[0-9]{1,18}")
_NOT_A_POSITION = re.compile(r"(?:rank|worker|gpu|of)[-_]?$", re.I)


class Series:
    """It keeps three numbers for each series."""

    def __init__(self, uris: Iterable[str]) -> None:
        names, numbers = array("Q"), array("q")
        for uri in uris:
            if place := _place(uri):
                names.append(place[0])
                numbers.append(place[1])
        self._names, which, self._sizes = np.unique(np.asarray(names), return_inverse=True, return_counts=True)
        self._last = np.zeros(len(self._names), np.int64)
        np.maximum.at(self._last, which, np.asarray(numbers))

    def ends_with(self, uri: str) -> bool:
        place = _place(uri)
        if place is None:
            return False
        at = np.searchsorted(self._names, np.uint64(place[0]))
        return bool(self._last[at] == place[1] and (self._sizes[at] > 1 or is_named_as_shard(uri)))


def is_named_as_shard(uri: str) -> bool:
    return words.names_a_shard(uri.rpartition("/")[2])


def _place(uri: str) -> tuple[int, int] | None:
    """A hash of the file's series, and its number in it. `shard3_rank0` and `part-3-of-8` are number 3."""
    start = uri.rfind("/") + 1
    found = list(_NUMBER.finditer(uri, start, max(start, uri.rfind("."))))
    if not found:
        return None
    positions = [match for match in found if not _NOT_A_POSITION.search(uri, start, match.start())]
    match = (positions or found)[-1]
    series = f"{uri[: match.start()]}#{uri[match.end() :]}"
    return xxhash.xxh3_64_intdigest(os.fsencode(series)), int(match[0])
