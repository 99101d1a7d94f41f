"""Gives a path to each column of an Arrow schema, and to each member of its structs."""

from collections import deque
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from pyarrow import types

from tensormill.formats import limits
from tensormill.formats.container import BYTES, TEXT, Unread, unused_name
from tensormill.formats.dtypes import DType


class Level(NamedTuple):
    """One step on the way from a column to its numbers."""

    kind: Literal["struct", "list", "large list", "fixed list", "values"]
    node: int
    """Its number among all of the schema's types, depth first."""
    size: int = 0
    """Of a fixed list."""


class Leaf(NamedTuple):
    """A column, or a member of a struct, that holds numbers, text or bytes."""

    name: str
    number: int
    """Its number among the types without children, which are Parquet's columns."""
    levels: tuple[Level, ...]
    dtype: DType
    tensor_shapes: dict[int, tuple[int, ...]]
    """By node, for the fixed lists that stand for tensors."""
    column_alone: int | None
    """The number of its column, if that holds nothing else."""

    @property
    def lists(self) -> int:
        """How many of its levels are lists that may vary in length."""
        return sum(level.kind in ("list", "large list") for level in self.levels)


@dataclass
class Layout:
    entries: dict[str, Leaf | Unread] = field(default_factory=dict)
    strings: dict[str, Leaf] = field(default_factory=dict)
    """The entries that have one text, or one run of bytes, in each row."""
    nodes: list[Any] = field(default_factory=list)
    """Every type, depth first."""
    leaves: int = 0


_known: deque[tuple[Any, Layout]] = deque(maxlen=4)
"""The files of a dataset share a few schemas. Hashing a schema takes longer than comparing it."""


def layout_of(uri: str, schema: Any) -> Layout:
    for other, layout in _known.copy():
        if schema.equals(other):
            return layout
    walk = _Walk(uri)
    for column in schema:
        walk.visit(column.name, column.type, (), {})
        walk.column += 1
    _known.appendleft((schema, walk.layout))
    return walk.layout


class _Walk:
    def __init__(self, uri: str) -> None:
        self._uri, self.layout, self.column = uri, Layout(), 0

    def visit(self, path: str, kind: Any, levels: tuple[Level, ...], shapes: dict[int, tuple[int, ...]]) -> None:
        node = len(self.layout.nodes)
        if getattr(kind, "extension_name", None) == "arrow.fixed_shape_tensor":
            if kind.permutation and kind.permutation != sorted(kind.permutation):
                self._pass_over(path, kind, Unread("tensors whose axes are stored in another order", True))
                return
            shapes = shapes | {node: tuple(kind.shape)}
        kind = _storage(kind)
        if len(levels) > limits.NESTING:
            raise limits.exceeded(self._uri, "its columns are nested too deeply", limits.NESTING)
        if types.is_struct(kind) and kind.num_fields:
            self.layout.nodes.append(kind)
            for member in kind:
                self.visit(f"{path}/{member.name}", member.type, (*levels, Level("struct", node)), shapes)
        elif level := _list_level(kind, node):
            self.layout.nodes.append(kind)
            self.visit(path, kind.value_type, (*levels, level), shapes)
        elif types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind):
            name = self._name(path)
            levels = (*levels, Level("values", node))
            alone = None if any(level.kind == "struct" for level in levels) else self.column
            self.layout.entries[name] = Leaf(name, self.layout.leaves, levels, _dtype(kind), shapes, alone)
            self._count(kind)
        else:
            number, entry = self.layout.leaves, _unread(kind)
            name = self._pass_over(path, kind, entry)
            if entry in (TEXT, BYTES) and all(level.kind == "struct" for level in levels):
                levels = (*levels, Level("values", node))
                self.layout.strings[name] = Leaf(name, number, levels, np.dtype(np.uint8), {}, None)

    def _pass_over(self, path: str, kind: Any, entry: Unread) -> str:
        name = self._name(path)
        self.layout.entries[name] = entry
        self._count(kind)
        return name

    def _count(self, kind: Any) -> None:
        kind = _storage(kind)
        self.layout.nodes.append(kind)
        if not kind.num_fields:
            self.layout.leaves += 1
        for child in range(kind.num_fields):
            self._count(kind.field(child).type)

    def _name(self, path: str) -> str:
        limits.check_entry(self._uri, path, len(self.layout.entries))
        return unused_name(path, self.layout.entries)


def _storage(kind: Any) -> Any:
    return getattr(kind, "storage_type", kind)


def _list_level(kind: Any, node: int) -> Level | None:
    if types.is_fixed_size_list(kind):
        return Level("fixed list", node, kind.list_size)
    if types.is_large_list(kind):
        return Level("large list", node)
    return Level("list", node) if types.is_list(kind) else None


def _dtype(kind: Any) -> DType:
    if types.is_boolean(kind):
        return np.dtype(bool)
    letter = "f" if types.is_floating(kind) else "i" if types.is_signed_integer(kind) else "u"
    return np.dtype(f"{letter}{kind.bit_width // 8}")


def _unread(kind: Any) -> Unread:
    if types.is_dictionary(kind):
        values = _unread(kind.value_type)
        return Unread("dictionary-encoded numbers", True) if values.holds_numbers else values
    if types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        return TEXT
    if "binary" in str(kind).partition("<")[0]:
        return BYTES
    if types.is_temporal(kind):
        return Unread("dates or times")
    if types.is_null(kind) or types.is_struct(kind):
        return Unread("only nulls")
    if types.is_map(kind):
        return Unread("maps", _unread(kind.item_type).holds_numbers)
    return Unread(f"values of the type {str(kind)[:80]}", holds_numbers=True)
