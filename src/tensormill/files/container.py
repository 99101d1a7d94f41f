"""What every kind of tensor file offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from tensormill.errors import BadFileError
from tensormill.files import dtypes
from tensormill.files.tensor import Tensor


class TensorFile(ABC):
    """A bare tensor, or a dict whose values are opened on demand."""

    uri: str
    keys: Sequence[str] | None
    """None for a bare tensor."""
    splittable = True
    """Whether reading a range costs less than reading it all."""

    @abstractmethod
    def get(self, key: str) -> Any:
        """A `Tensor`, a number or a string. Any other object gives None. A bare tensor ignores the key."""

    def verify(self) -> None:  # noqa: B027 (most formats have no checksum)
        """Check every checksum in the file."""

    def only_key(self) -> str | None:
        """The key of the one array with an axis; None for a bare tensor."""
        if self.keys is None:
            return None
        found = [key for key in self.keys if _is_numeric(value := self.get(key)) and value.shape]
        if len(found) == 1:
            return found[0]
        if found:
            reason = f"it holds several arrays: {_listed(found)}. Choose one with --key."
            raise BadFileError(self.uri, reason, "ambiguous-key")
        raise BadFileError(self.uri, f"it holds no numeric array. Its keys: {_listed(self.keys)}.", "missing-key")

    def tensor(self, key: str | None = None) -> Tensor:
        """The numeric tensor under `key`, or the only one."""
        if self.keys is not None and key is not None and key not in self.keys:
            reason = f"it has no key {key!r}. Its keys: {_listed(self.keys)}. Check --key."
            raise BadFileError(self.uri, reason, "missing-key")
        value = self.get((self.only_key() or "") if key is None else key)
        if isinstance(value, Tensor) and _is_numeric(value):
            return value
        what = "it" if self.keys is None else repr(key)
        held = f"{value.dtype} values" if isinstance(value, Tensor) else "a Python object"
        reason = f"{what} holds {held}, not a float, integer or boolean tensor."
        raise BadFileError(self.uri, reason, "wrong-dtype")


def _is_numeric(value: Any) -> bool:
    return isinstance(value, Tensor) and dtypes.is_numeric(value.stored_dtype)


def _listed(keys: Sequence[str]) -> str:
    return ", ".join(repr(key[:80]) for key in keys[:20]) + (", ..." if len(keys) > 20 else "") or "none"
