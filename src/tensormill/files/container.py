"""What a reader makes of a file: named lazy arrays, which are called its fields."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from tensormill.errors import BadFileError
from tensormill.files import dtypes
from tensormill.files.lazy import LazyArray

BARE = ""
"""The name of the one field of a file that holds a bare tensor."""


class TensorFile(ABC):
    """A bare tensor, or a dict whose values are opened on demand."""

    uri: str
    keys: Sequence[str] | None
    """None for a bare tensor."""
    splittable = True
    """Whether reading a range costs less than reading it all."""

    @abstractmethod
    def get(self, key: str) -> Any:
        """A `LazyArray`, a number or a string. Any other object gives None. A bare tensor ignores the key."""

    def verify(self) -> None:  # noqa: B027 (most formats have no checksum)
        """Check every checksum in the file."""

    def fields(self) -> dict[str, LazyArray]:
        """Every numeric array, by name."""
        if self.keys is None:
            return {BARE: self.tensor()}
        return {key: value for key in self.keys if _is_numeric(value := self.get(key))}

    def only_key(self) -> str | None:
        """The key of the one array with an axis; None for a bare tensor."""
        if self.keys is None:
            return None
        found = [key for key, array in self.fields().items() if array.shape]
        if len(found) == 1:
            return found[0]
        if found:
            reason = f"it holds several arrays: {listed(found)}. Choose one with --key."
            raise BadFileError(self.uri, reason, "ambiguous-key")
        raise BadFileError(self.uri, f"it holds no numeric array. Its keys: {listed(self.keys)}.", "missing-key")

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
        held = f"{value.dtype} values" if isinstance(value, LazyArray) else "a Python object"
        reason = f"{what} holds {held}, not a float, integer or boolean tensor."
        raise BadFileError(self.uri, reason, "wrong-dtype")


def _is_numeric(value: Any) -> bool:
    return isinstance(value, LazyArray) and dtypes.is_numeric(value.dtype)


def listed(keys: Sequence[str]) -> str:
    """Keys for a message."""
    shown = [repr(key[:80]) for key in keys[:20]]
    if len(keys) > 20:
        shown.append("...")
    return ", ".join(shown) or "none"
