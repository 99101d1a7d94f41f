"""A listing that ends within seconds: all of a folder if it can, and otherwise a part of every branch."""

import heapq
import os
import random
import time
from dataclasses import dataclass, field

from tensormill import storage
from tensormill.formats.manifest import PRIVATE
from tensormill.storage import Entry

MAX_ENTRIES = 100_000
MAX_SECONDS = 3.0
_LEAST_ENTRIES = 1_000
"""Of each folder, even past those limits. It is one page of a bucket's listing."""
_EXTRA_ROUNDS = 12
"""Of listing past those limits, so that one huge folder cannot hide its neighbours."""
_FOLDERS_AT_ONCE = 8
"""In one round in a bucket. Local folders gain nothing from threads."""


@dataclass
class Glimpse:
    entries: list[Entry] = field(default_factory=list)
    """Sorted by path. A folder that may not be listed is an entry with a fault."""
    complete: bool = True


def take(root: str) -> Glimpse:
    return _Walk(root).finish()


class _Walk:
    """A folder's rank is its parent's plus its place among its siblings, and the lowest rank goes first.

    So the walk reaches files at once however deep they lie, and then widens evenly.
    """

    def __init__(self, root: str) -> None:
        self._store, self._glimpse = storage.at(root), Glimpse()
        self._deadline = time.monotonic() + MAX_SECONDS
        self._waiting = [(0, root)]
        self._known: set[str] = set()
        self._entries_seen = 0

    def finish(self) -> Glimpse:
        rounds_left = _EXTRA_ROUNDS
        while self._waiting and rounds_left > 0:
            count = min(len(self._waiting), _FOLDERS_AT_ONCE if self._store.high_latency else 1)
            chosen = [heapq.heappop(self._waiting) for _ in range(count)]
            if count == 1:
                self._add(*chosen[0], self._list(chosen[0][1]))
            else:
                for (rank, folder), get in storage.ahead(lambda each: self._list(each[1]), chosen, lambda _: 0):
                    self._add(rank, folder, get())
            if self._is_spent():
                rounds_left -= 1
        if self._waiting:
            self._glimpse.complete = False
        self._glimpse.entries.sort()
        return self._glimpse

    def _is_spent(self) -> bool:
        return self._entries_seen >= MAX_ENTRIES or time.monotonic() > self._deadline

    def _list(self, folder: str) -> list[Entry | str]:
        found: list[Entry | str] = []
        try:
            for child in self._store.scan(folder):
                if len(found) >= _LEAST_ENTRIES and self._is_spent():
                    self._glimpse.complete = False
                    break
                found.append(child)
                self._entries_seen += 1
        except PermissionError:
            if not self._store.is_filesystem:
                raise
            return [Entry(folder, 0, 0, "denied-folder")]
        return found

    def _add(self, rank: int, folder: str, children: list[Entry | str]) -> None:
        if self._store.is_filesystem:
            real = os.path.realpath(folder)
            if real in self._known:  # A link to a folder that was listed.
                return
            self._known.add(real)
        files = (child for child in children if isinstance(child, Entry))
        self._glimpse.entries += [
            file for file in files if not storage.is_clutter(storage.basename(file.uri), folder=False)
        ]
        if storage.basename(folder) == PRIVATE:  # Its own files say which outputs are tensormill's.
            return
        names = sorted(child for child in children if isinstance(child, str))
        names = [name for name in names if name == PRIVATE or not storage.is_clutter(name, folder=True)]
        random.Random(0).shuffle(names)
        for place, name in enumerate(names):
            heapq.heappush(self._waiting, (rank if name == PRIVATE else rank + place, f"{folder.rstrip('/')}/{name}"))
