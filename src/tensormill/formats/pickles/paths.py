"""Gives a path to everything in a pickle's dicts, lists, tuples and objects."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tensormill.formats import limits
from tensormill.formats.container import BYTES, TEXT, Unread, unused_name
from tensormill.formats.dtypes import Array
from tensormill.formats.pickles import numpy_arrays, parser, stacks
from tensormill.formats.pickles.parser import Blob, Call, Name
from tensormill.formats.pickles.stacks import Stack

Entries = dict[str | None, Any]
"""By path. A bare value has the path None."""

_CLOSED = {
    "pandas": Unread("a pandas table, which can be read once it is saved as Parquet"),
    "scipy": Unread("a scipy object, such as a sparse matrix", holds_numbers=True),
    "sklearn": Unread("a scikit-learn model"),
    "PIL": Unread("an image"),
    "_codecs": BYTES,
}
"""The arrays inside these packages' objects mean nothing by themselves."""


@dataclass(frozen=True, slots=True)
class Opaque:
    """A tensor whose shape and dtype are not known until it is opened."""

    value: Any


@dataclass(frozen=True, slots=True)
class Numbers:
    """A list of Python numbers, or of such lists."""

    array: Array


def is_saved_array(entry: Any) -> bool:
    """Whether it was an array when it was saved, and was not put together from a list."""
    return hasattr(entry, "shape") or isinstance(entry, Opaque)


def flatten(uri: str, saved: Any, interpret: Callable[[Any], Any]) -> Entries:
    """`interpret` turns an object into an array, an `Unread` or plain containers, or else returns it as it is."""
    entries = _Walk(uri, interpret).visit(saved, 0)
    return entries if isinstance(entries, dict) else {None: entries}


class _Walk:
    """Each method returns one entry, or a dict of entries by their paths."""

    def __init__(self, uri: str, interpret: Callable[[Any], Any]) -> None:
        self._uri, self._interpret = uri, interpret
        self._room = 4 * limits.PICKLE_STEPS
        self._visited: dict[int, tuple[Any, Any]] = {}
        """A pickle may refer to one object many times. The object is kept, so that its id is not reused."""

    def visit(self, value: Any, depth: int) -> Any:
        if isinstance(value, int | float | str):
            return value
        if id(value) not in self._visited:
            if depth > limits.NESTING:
                raise limits.exceeded(self._uri, "its pickle is nested too deeply", limits.NESTING)
            self._visited[id(value)] = value, Unread("a reference to what contains it")
            self._visited[id(value)] = value, self._entries(value, depth + 1)
        return self._visited[id(value)][1]

    def _entries(self, value: Any, depth: int) -> Any:
        if isinstance(value, dict):
            return self._joined((_name(key, at), self.visit(value[key], depth)) for at, key in enumerate(value))
        if isinstance(value, list | tuple):
            return self._sequence(value, depth)
        if isinstance(value, bytes | bytearray | Blob):
            return BYTES
        if value is None or isinstance(value, Name):
            return Unread("a Python object (None)" if value is None else "a Python class or function")
        meaning = self._interpret(value)
        if meaning is value:
            return self._object(value, depth)
        is_entry = is_saved_array(meaning) or isinstance(meaning, Unread)
        return meaning if is_entry else self.visit(meaning, depth)

    def _object(self, call: Call, depth: int) -> Any:
        package = call.name.partition(".")[0]
        if package in _CLOSED:
            return _CLOSED[package]
        items = parser.as_dict(call)
        if items is not None:
            return self.visit(items, depth)
        state = call.state
        match state:
            case (None, dict(slots)):
                state = slots
        for content in (call.appended, state, call.args):
            entries = self.visit(content, depth)
            inside = entries.values() if isinstance(entries, dict) else [entries]
            self._spend(len(inside))
            if any(is_saved_array(entry) or isinstance(entry, Stack) for entry in inside):
                return entries
        return Unread(f"a Python object ({call.name})")

    def _sequence(self, values: Sequence[Any], depth: int) -> Any:
        if not values:
            return Unread("an empty list")
        items = [self.visit(value, depth) for value in values]
        numbers = self._numbers(items)
        if numbers:
            return numbers
        if all(isinstance(item, str) for item in items):
            return TEXT
        if all(isinstance(item, Unread) and item == items[0] for item in items):
            return items[0]
        if isinstance(values, list) and all(map(_is_record, values, items)):
            return self._table(items)
        return self._joined((str(position), item) for position, item in enumerate(items))

    def _numbers(self, items: list[Any]) -> Numbers | None:
        if all(isinstance(item, Numbers) and item.array.shape == items[0].array.shape for item in items):
            if items[0].array.ndim == limits.AXES:
                return None
            self._spend(len(items) * items[0].array.size)
            return Numbers(np.array([item.array for item in items]))
        if not all(map(_is_number, items)):
            return None
        array = np.array(items)
        return Numbers(array) if array.dtype.kind in "biuf" else None

    def _table(self, rows: list[dict[str, Any]]) -> dict[str, Any]:
        """A list of dicts has one entry for each path in its items."""
        columns: dict[str, dict[int, Any]] = {}
        for number, row in enumerate(rows):
            self._spend(4 * len(row))
            for path, entry in row.items():
                columns.setdefault(path, {})[number] = entry.array if isinstance(entry, Numbers) else entry
        entries: list[tuple[str, Any]] = []
        of_episodes = any(map(stacks.holds_episodes, columns.values()))
        for path, cells in columns.items():
            column = stacks.column(cells, len(rows), of_episodes=of_episodes)
            if isinstance(column, Unread) and column.holds_numbers:
                parts = {f"{number}/{path}": _as_array(cell) for number, cell in cells.items() if _has_numbers(cell)}
                names = (name for name, part in parts.items() if not isinstance(part, Unread))
                column = column._replace(parts=tuple(names), is_whole=stacks.are_matrices(cells, len(rows)))
                entries += [(path, column), *((name, _below(name[: -len(path)], part)) for name, part in parts.items())]
            else:
                entries.append((path, column))
        return self._joined(entries)

    def _joined(self, children: Iterable[tuple[str, Any]]) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        for name, child in children:
            if not isinstance(child, dict):
                self._add(entries, name, child)
            elif not child:
                self._add(entries, name, Unread("an empty dict"))
            else:
                for path, entry in child.items():
                    limits.check_entry(self._uri, f"{name}/{path}", 0)
                    self._add(entries, f"{name}/{path}", _below(f"{name}/", entry))
        return entries

    def _add(self, entries: dict[str, Any], path: str, entry: Any) -> None:
        self._spend(4 + len(path) // 16)
        entries[unused_name(path, entries)] = entry
        limits.check_entry(self._uri, "", len(entries) - 1)

    def _spend(self, work: int) -> None:
        """Shared references let a short pickle stand for an endless one."""
        self._room -= work
        if self._room < 0:
            raise limits.exceeded(self._uri, "its pickle has too many steps", limits.PICKLE_STEPS, limits.SAVE_PLAINLY)


def _name(key: Any, position: int) -> str:
    if isinstance(key, Call):
        key = numpy_arrays.scalar_of(key)
    if isinstance(key, bytes):
        return key.decode(errors="replace")
    if isinstance(key, str | float) or (isinstance(key, int) and abs(key) < 1 << 64):
        return str(key)
    return f"#{position}"


def _is_record(value: Any, entries: Any) -> bool:
    """Whether it is a dict or an object with attributes, and not a list or a tuple."""
    return isinstance(entries, dict) and not isinstance(value, list | tuple)


def _is_number(entry: Any) -> bool:
    if isinstance(entry, np.ndarray):
        return not entry.ndim and entry.dtype.kind in "biuf"
    return isinstance(entry, int | float)


def _has_numbers(entry: Any) -> bool:
    return entry.holds_numbers if isinstance(entry, Unread) else not isinstance(entry, str)


def _as_array(entry: Any) -> Any:
    if not isinstance(entry, int | float):
        return entry
    array = np.array(entry)
    return Unread("an integer of over 64 bits") if array.dtype.hasobject else array


def _below(prefix: str, entry: Any) -> Any:
    """The entry, with the paths that it refers to moved along with it."""
    if isinstance(entry, Unread) and entry.parts:
        return entry._replace(parts=tuple(prefix + part for part in entry.parts))
    return entry
