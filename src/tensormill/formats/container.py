"""What a reader makes of a file: named lazy arrays, which are called its fields."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Container, Sequence
from typing import Any, NamedTuple

from tensormill.errors import BadFileError
from tensormill.formats import dtypes
from tensormill.formats.lazy import LazyArray

BARE = ""
"""The name of the one field of a file that holds a bare tensor."""


class Unread(NamedTuple):
    """An entry of a file that is not a numeric array."""

    reason: str
    """What it holds instead, in words that can follow "it holds"."""
    holds_numbers: bool = False
    """Whether it may be data that a user expects to be read, unlike a caption or a picture's bytes."""
    parts: tuple[str, ...] = ()
    """The fields that hold its values, if there are such."""
    is_whole: bool = False
    """Whether every item of its list is among the `parts`, with two axes or more."""


class TensorFile(ABC):
    """A bare tensor, or entries that are named by their paths and opened on demand."""

    uri: str
    keys: Sequence[str] | None
    """Every entry at any depth, whether or not it is an array. None for a bare tensor."""
    splittable = True
    """Whether reading a range costs less than reading it all. Opening a field may turn it off."""
    is_table = False
    """Whether its entries are columns, which all have one value or array for each row."""
    often_metadata = False
    """Whether producers also use this format for what is not data, such as an index."""

    @abstractmethod
    def get(self, key: str) -> Any:
        """A `LazyArray`, a number, a string or an `Unread`. A bare tensor ignores the key."""

    def verify(self) -> None:  # noqa: B027 (most formats have no checksum)
        """Check every checksum in the file."""

    def arrays_for(self, key: str) -> Sequence[str]:
        """The entry itself or, for a list of dicts whose arrays differ in size, the fields of the items."""
        return (key,)

    def entries(self) -> dict[str, Any]:
        """What `get` gives for every key."""
        return {key: self.get(key) for key in ([BARE] if self.keys is None else self.keys)}

    def fields(self) -> dict[str, LazyArray]:
        """Every numeric array, by name."""
        if self.keys is None:
            return {BARE: self.tensor()}
        return {key: value for key, value in self.entries().items() if _is_numeric(value)}

    def unread(self) -> dict[str, Unread]:
        """Every entry that `fields` leaves out."""
        return {key: _as_unread(value) for key, value in self.entries().items() if not _is_numeric(value)}

    @property
    def is_side_file(self) -> bool:
        """Whether it is a producer's own index or metadata, with no array in it."""
        if not self.often_metadata or self.keys is None:
            return False
        values = map(self.get, self.keys)
        return not any(_is_numeric(value) or _as_unread(value).holds_numbers for value in values)

    def main_keys(self) -> list[str]:
        """The fields that may be meant when no key is given."""
        return [key for key, array in self.fields().items() if array.shape]

    def only_key(self) -> str | None:
        """The key of the one array with an axis; None for a bare tensor."""
        if self.keys is None:
            return None
        if len(self.keys) == 1 and _is_numeric(array := self.get(self.keys[0])) and array.shape:
            return self.keys[0]
        found = self.main_keys()
        if len(found) == 1:
            return found[0]
        if found:
            reason = f"it holds several arrays: {listed(found)}. Choose one with --key."
            raise BadFileError(self.uri, reason, "ambiguous-key")
        held = [f"{key[:80]!r} holds {entry.reason}" for key, entry in list(self.unread().items())[:3]]
        details = f" ({'; '.join(held)})" if held else ""
        reason = f"it holds no numeric array{details}. Its keys: {listed(self.keys)}."
        raise BadFileError(self.uri, reason, "missing-key")

    def tensor(self, key: str | None = None) -> LazyArray:
        """The numeric array under `key`, or the only one."""
        if self.keys is not None:
            if key is None:
                key = self.only_key()
            elif key not in self.keys:
                reason = f"it has no key {key!r}. Its keys: {listed(self.keys)}. Check --key."
                raise BadFileError(self.uri, reason, "missing-key")
        value = self.get(key or BARE)
        if isinstance(value, LazyArray) and dtypes.is_numeric(value.dtype):
            return value
        what = "it" if self.keys is None else repr(key)
        entry = _as_unread(value)
        reason = f"{what} is not a float, integer or boolean tensor: it holds {entry.reason}."
        if entry.parts:
            reason += f" Its values are in {listed(entry.parts)}."
        raise BadFileError(self.uri, reason, "wrong-dtype")


def _is_numeric(value: Any) -> bool:
    return isinstance(value, LazyArray) and dtypes.is_numeric(value.dtype)


def _as_unread(value: Any) -> Unread:
    if isinstance(value, Unread):
        return value
    if isinstance(value, LazyArray):
        return of_dtype(value.dtype)
    if isinstance(value, str):
        return Unread("text")
    return Unread("a single number" if isinstance(value, int | float) else "a Python object")


def of_dtype(dtype: dtypes.DType) -> Unread:
    """Why an array of this type is no field."""
    if dtype.kind in "SU":
        return Unread("text")
    if dtype.kind in "mM":
        return Unread("dates or times")
    return Unread("records" if dtype.names else f"{dtype} values", holds_numbers=True)


def unused_name(name: str, taken: Container[str]) -> str:
    """Two entries can have one path, as {"a/b": x, "a": {"b": y}} do. The later one is then `a/b#2`."""
    if name not in taken:
        return name
    return next(other for number in itertools.count(2) if (other := f"{name}#{number}") not in taken)


def listed(keys: Sequence[str]) -> str:
    """Keys for a message."""
    shown = [repr(key[:80]) for key in keys[:20]]
    if len(keys) > 20:
        shown.append("...")
    return ", ".join(shown) or "none"
