"""What a finished run read, so that a later run can tell whether files were only added."""

import os
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import xxhash

from tensormill.dataset.layouts import lerobot
from tensormill.distributions import counted_files
from tensormill.engine.publish import Outputs
from tensormill.engine.records import Record
from tensormill.formats.documents import Json
from tensormill.formats.dtypes import Array
from tensormill.formats.manifest import Manifest
from tensormill.steps.statistics.selection import Selection
from tensormill.steps.statistics.settings import StatsSettings
from tensormill.storage import Entry

NAME = counted_files.NAME
_STAMPS = "stamps"


@dataclass(frozen=True)
class Aside:
    """A file that gave no rows, and is not bad."""

    identity: int
    reason: str | None
    """Why it was passed over. None if it is empty."""


@dataclass(frozen=True)
class Sources:
    meaning: str
    """A hash of what was read of each file."""
    aside: dict[str, Aside]
    extreme_files: list[list[list[str]]]
    """For each feature, the file behind each dimension's minimum, and that behind its maximum."""


_SOURCES = Record("sources", Sources)


def meaning(selection: Selection, settings: StatsSettings) -> str:
    return xxhash.xxh3_128_hexdigest(ascii([selection.meaning(), settings.gaussian == "logvar"]).encode())


def identity(entry: Entry, selection: Selection) -> int:
    """64 bits that change with all that bears on a file's rows, the episodes that it must hold included."""
    text = f"{entry.uri}\0{entry.size}\0{entry.version}\0{entry.touched}\0{entry.fault}"
    if episode_lists := selection.reader.episode_lists:
        text += str(lerobot.listed_episodes(episode_lists, entry.uri))
    return xxhash.xxh3_64_intdigest(os.fsencode(text))


def identities(entries: Iterable[Entry], selection: Selection) -> Array:
    return np.fromiter((identity(entry, selection) for entry in entries), np.uint64)


def both_identities(entries: Sequence[Entry], selection: Selection) -> Array:
    """`[2, files]`: those that a rerun goes by, and those that `merge` does."""
    return np.stack([identities(entries, selection), np.fromiter(map(counted_files.identity, entries), np.uint64)])


def save(outputs: Outputs, sources: Sources, counted: Array) -> Json:
    """`counted` has both identities of the files that gave rows, each sorted. Returns what the manifest must hold."""
    packed = np.frombuffer(zlib.compress(_SOURCES.encode(sources)), np.uint8)
    return counted_files.save(outputs, {_STAMPS: counted[0], counted_files.COUNTED: counted[1], _SOURCES.name: packed})


def load(manifest: Manifest) -> Sources:
    return _SOURCES.decode(zlib.decompress(counted_files.members(manifest).get(_SOURCES.name).data))


def load_counted(manifest: Manifest) -> Array:
    members = counted_files.members(manifest)
    return np.stack([members.get(_STAMPS), members.get(counted_files.COUNTED)])
