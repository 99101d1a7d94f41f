"""Which files a finished run counted, so that a later run can tell whether files were only added.

Unlike the other outputs, this depends on where the files lie and when they were written, as the manifest does. So it is
kept in the manifest, unless it is large.
"""

import base64
import io
import os
import zlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import xxhash

from tensormill import storage
from tensormill.dataset.layouts import lerobot
from tensormill.engine import results
from tensormill.engine.publish import Outputs
from tensormill.engine.records import Record
from tensormill.engine.results import Result
from tensormill.errors import BadFileError
from tensormill.formats.documents import Json
from tensormill.formats.dtypes import Array
from tensormill.formats.manifest import Manifest
from tensormill.steps.statistics.selection import Selection
from tensormill.steps.statistics.settings import StatsSettings
from tensormill.storage import Entry

NAME = "sources.bin"
_ENTRY = "sources"
_MOST_IN_MANIFEST = 128 << 10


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
    """64 bits that stand for a file's name, size and version, and for the episodes that it must hold."""
    text = f"{entry.uri}\0{entry.size}\0{entry.version}\0{entry.fault}"
    if episode_lists := selection.reader.episode_lists:
        text += str(lerobot.listed_episodes(episode_lists, entry.uri))
    return xxhash.xxh3_64_intdigest(os.fsencode(text))


def identities(entries: Iterable[Entry], selection: Selection) -> Array:
    return np.fromiter((identity(entry, selection) for entry in entries), np.uint64)


def save(outputs: Outputs, sources: Sources, counted: Array) -> Json:
    """`counted` has the sorted identities of the files that gave rows. Returns what the manifest must hold."""
    buffer = io.BytesIO()
    with results.writing(buffer) as result:
        result.put("counted", counted)
        result.put(_SOURCES.name, np.frombuffer(zlib.compress(_SOURCES.encode(sources)), np.uint8))
    if buffer.tell() <= _MOST_IN_MANIFEST:
        return {_ENTRY: base64.b64encode(buffer.getvalue()).decode()}
    outputs.write(NAME, buffer.getvalue())
    return {}


def load(manifest: Manifest) -> Sources:
    return _SOURCES.decode(zlib.decompress(_open(manifest).get(_SOURCES.name).data))


def load_counted(manifest: Manifest) -> Array:
    return _open(manifest).get("counted")


def _open(manifest: Manifest) -> Result:
    if NAME in manifest.outputs:
        return Result(manifest.entry(NAME))
    try:
        return Result(storage.MemorySource(manifest.folder, base64.b64decode(manifest[_ENTRY])))
    except (ValueError, TypeError):
        raise BadFileError(manifest.folder, "its manifest is damaged.") from None
