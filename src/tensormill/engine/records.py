"""Typed values as JSON: how plans, units and what the units found are kept in a work folder."""

import json
from functools import cache
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")


class Record(Generic[T]):
    """A name and a type, declared once for the code that saves a value and the code that loads it.

    The type is anything that pydantic can describe in JSON's terms: dataclasses, named tuples, lists and so on.
    """

    def __init__(self, name: str, kind: type[T]) -> None:
        self.name = name
        self._kind: Any = kind

    def encode(self, value: T) -> bytes:
        """One line. pydantic's own JSON writer refuses file names that are not valid text, and loses NaN."""
        plain = _adapter(self._kind).dump_python(value, warnings="error")
        return json.dumps(plain, separators=(",", ":")).encode() + b"\n"

    def decode(self, data: bytes) -> T:
        value: T = _adapter(self._kind).validate_python(json.loads(data))
        return value


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
