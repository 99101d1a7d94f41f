"""What a finished run read, so that a later run can tell whether files were only added."""

import os
import zlib
from collections.abc import Iterable, Mapping, Sequence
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
from tensormill.steps.statistics.selection import Partners, Selection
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
    more = ["row norms"] if settings.row_norms else []
    return xxhash.xxh3_128_hexdigest(ascii([selection.meaning(), settings.gaussian == "logvar", *more]).encode())


def identity(entry: Entry, selection: Selection, partners: Partners) -> int:
    """64 bits that change with all that bears on a file's rows: its episodes, partners and excluded samples too."""
    uri = entry.uri
    text = f"{uri}\0{entry.size}\0{entry.version}\0{entry.touched}\0{entry.fault}"
    if uri in partners or uri in selection.lengths or uri in selection.reader.exclusions.within:
        text += str([partners.get(uri), selection.lengths.get(uri), selection.reader.exclusions.within.get(uri)])
    if episode_lists := selection.reader.episode_lists:
        text += str(lerobot.listed_episodes(episode_lists, entry.uri))
    return xxhash.xxh3_64_intdigest(os.fsencode(text))


def identities(entries: Iterable[Entry], selection: Selection, partners: Partners) -> Array:
    return np.fromiter((identity(entry, selection, partners) for entry in entries), np.uint64)


def all_identities(entries: Sequence[Entry], selection: Selection, partners: Partners) -> Array:
    """`[3, files]`: those that a rerun goes by, those that `merge` does, and those that `drift` does."""
    counted, excluded = np.fromiter(map(counted_files.identity, entries), np.uint64), selection.reader.exclusions.within
    contents = counted.copy()
    for at, entry in enumerate(entries if partners or excluded else ()):
        if entry.uri in partners or entry.uri in excluded:
            others = list(map(counted_files.identity, partners.get(entry.uri, ())))
            contents[at] = xxhash.xxh3_64_intdigest(ascii([int(counted[at]), others, excluded.get(entry.uri)]).encode())
    return np.stack([identities(entries, selection, partners), counted, contents])


def save(outputs: Outputs, sources: Sources, counted: Array, more: Mapping[str, Array]) -> Json:
    """`counted` has all identities of the files that gave rows, each sorted. Returns what the manifest must hold."""
    packed = np.frombuffer(zlib.compress(_SOURCES.encode(sources)), np.uint8)
    files = counted_files.identity_members(counted[1], counted[2])
    return counted_files.save(outputs, {_STAMPS: counted[0], **files, _SOURCES.name: packed, **more})


def load(manifest: Manifest) -> Sources:
    return _SOURCES.decode(zlib.decompress(counted_files.members(manifest).get(_SOURCES.name).data))


def load_counted(manifest: Manifest) -> Array:
    members = counted_files.members(manifest)
    contents = counted_files.CONTENTS if counted_files.CONTENTS in members.names else counted_files.COUNTED
    return np.stack([members.get(_STAMPS), members.get(counted_files.COUNTED), members.get(contents)])
