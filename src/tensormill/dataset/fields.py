"""Which of each file's arrays is the data."""

import difflib
import fnmatch
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from tensormill.dataset import signatures
from tensormill.dataset.names import split_globs
from tensormill.dataset.survey import commonest
from tensormill.errors import BadFileError, UsageError
from tensormill.formats.container import TensorFile, listed

NAME_WITHOUT_KEY = "latent"
"""The name of a feature that is read from bare tensors."""


def resolve(key: str, names: Collection[str]) -> list[str]:
    """The fields that a key stands for: the one of exactly that name, or else all that it matches as a glob.

    `*` matches slashes too. A leading slash, as HDF5's paths have, may be given or left out.
    """
    for spelling in (key, key.removeprefix("/")):
        if spelling in names:
            return [spelling]
    if not is_glob(key):
        return []
    glob = key.removeprefix("/")
    return [name for name in names if fnmatch.fnmatchcase(name.removeprefix("/"), glob)]


def is_glob(key: str) -> bool:
    return "*" in key or "?" in key or "[" in key


def rejoin(keys: Sequence[str], names: Collection[str]) -> tuple[str, ...]:
    """The keys, with those made whole again that are one field's name, cut at its commas."""
    cut_names = {cut: name for name in names if (cut := tuple(split_globs(name))) and cut != (name,)}
    whole: list[str] = []
    at = 0
    while at < len(keys):
        key, length = keys[at], 1
        for parts, name in cut_names.items():
            are_fields = all(part in names for part in parts)
            if tuple(keys[at : at + len(parts)]) == parts and len(parts) >= length and not are_fields:
                key, length = name, len(parts)
        whole.append(key)
        at += length
    return tuple(whole)


def no_such_key(key: str, names: Iterable[str], where: str) -> UsageError:
    """For a key that fits no file. `names` are the fields that there are in `where`."""
    known = list(dict.fromkeys(names))
    longer = [name for name in known if signatures.without_size(name) == key or name.endswith(f"/{key}")]
    guesses = list(map(signatures.generic, longer)) or difflib.get_close_matches(key, known, 1)
    guess = f" Did you mean {guesses[0]!r}?" if guesses else ""
    return UsageError(f"{where}: --key {key!r} matches no field.{guess} The fields: {listed(known)}.")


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
