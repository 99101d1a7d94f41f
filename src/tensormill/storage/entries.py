"""A list of files that takes about 20 bytes for each, where a list of entries takes nearly 400."""

import heapq
import itertools
import marshal
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import overload

from zlib_ng import zlib_ng

from tensormill.storage.store import Entry

_PLAIN = 1 << 18
"""The first entries stay as they are, so that a usual listing loses no time."""
_CHUNK = 1 << 10
_SORTED_AT_ONCE = 1 << 18
_as_entry = partial(tuple.__new__, Entry)


class Entries(Sequence[Entry]):
    """It can grow at its end. Going through it in order is quick, and so is a slice."""

    def __init__(self, entries: Iterable[Entry] = (), plain: int | None = None) -> None:
        self._plain = _PLAIN if plain is None else plain
        self._head: list[Entry] = []
        self._chunks: list[bytes] = []
        self._tail: list[Entry] = []
        self.extend(entries)

    def append(self, entry: Entry) -> None:
        if len(self._head) < self._plain:
            self._head.append(entry)
            return
        self._tail.append(entry)
        if len(self._tail) == _CHUNK:
            self._chunks.append(zlib_ng.compress(marshal.dumps(list(zip(*self._tail, strict=True))), 1))
            self._tail = []

    def extend(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            self.append(entry)

    def __len__(self) -> int:
        return len(self._head) + len(self._chunks) * _CHUNK + len(self._tail)

    def __iter__(self) -> Iterator[Entry]:
        chunks = map(self._chunk, range(len(self._chunks) + 1))
        return itertools.chain(self._head, itertools.chain.from_iterable(chunks))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and all(map(tuple.__eq__, self, other))

    __hash__ = None  # type: ignore[assignment]

    @overload
    def __getitem__(self, index: int) -> Entry: ...
    @overload
    def __getitem__(self, index: slice) -> list[Entry]: ...
    def __getitem__(self, index: int | slice) -> Entry | list[Entry]:
        if not isinstance(index, slice):
            position = range(len(self))[index]
            return self[position : position + 1][0]
        selected, unpacked, entries = [], -1, self._head
        for position in range(len(self))[index]:
            if position < len(self._head):
                selected.append(self._head[position])
                continue
            number, within = divmod(position - len(self._head), _CHUNK)
            if number != unpacked:
                unpacked, entries = number, self._chunk(number)
            selected.append(entries[within])
        return selected

    def _chunk(self, number: int) -> list[Entry]:
        if number == len(self._chunks):
            return self._tail
        return list(map(_as_entry, zip(*marshal.loads(zlib_ng.decompress(self._chunks[number])), strict=True)))


def in_order(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Sorted, without holding more than a part of them as objects."""
    remaining, parts = iter(entries), []
    while len(part := sorted(itertools.islice(remaining, _SORTED_AT_ONCE))) == _SORTED_AT_ONCE:
        parts.append(Entries(part, plain=0))
    return heapq.merge(*parts, part)
