"""Which of each file's arrays is the data."""

from collections.abc import Iterable
from typing import NamedTuple

from tensormill.datasets.survey import commonest
from tensormill.errors import BadFileError
from tensormill.files.container import TensorFile


class Named(NamedTuple):
    """The name of an array, and a file that has it."""

    name: str
    uri: str


class Field:
    """The array under `key`. Without a key, it is `preferred` or a file's only array, under one name in every file.

    That name is `usual`, or else the first that is met. A bare tensor has no name, and goes with any.
    """

    def __init__(self, key: str | None, usual: Named | None = None, preferred: str | None = None) -> None:
        self._key, self.usual, self._preferred = key, usual, preferred

    def name_in(self, file: TensorFile) -> str | None:
        if file.keys is None:
            return None
        if self._key:
            return self._key
        return self._preferred if self._preferred in file.keys else file.only_key()

    def check(self, name: str | None, uri: str) -> None:
        if name is None:
            return
        if self.usual is None:
            self.usual = Named(name, uri)
        elif name != self.usual.name:
            reason = (
                f"its array is {name!r}, but that of {self.usual.uri} is {self.usual.name!r}. They may not be the "
                "same kind of data: choose one with --key, and keep the other files out."
            )
            raise BadFileError(uri, reason, "missing-key")


def usual_name(names: dict[str, str | None]) -> Named | None:
    """The commonest of the names that a survey found, by URI."""
    named = {uri: name for uri, name in names.items() if name is not None}
    if not named:
        return None
    usual = commonest(named.values())
    return next(Named(name, uri) for uri, name in named.items() if name == usual)


def check_one_name(found: Iterable[Named | None]) -> None:
    """Compare what several units met. They can differ if the survey saw bare tensors only."""
    field = Field(None)
    for named in found:
        if named:
            field.check(*named)
