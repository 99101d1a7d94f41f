"""Which files finished statistics counted, so that no file is counted twice.

Unlike the other outputs, this depends on where the files lie and when they were written, as the manifest does. So it is
kept in the manifest, unless it is large.
"""

import base64
import io
import os
from collections.abc import Mapping

import numpy as np
import xxhash

from tensormill import storage
from tensormill.engine import results
from tensormill.engine.publish import Outputs
from tensormill.engine.results import Result
from tensormill.errors import BadFileError
from tensormill.formats.documents import Json
from tensormill.formats.dtypes import Array
from tensormill.formats.manifest import Manifest
from tensormill.storage import Entry

NAME = "sources.bin"
COUNTED = "counted"
"""The member with the sorted identities of the files that gave rows."""
CONTENTS = "contents"
"""The same, but a file of which only some samples were counted has another identity for each choice of them."""
_ENTRY = "sources"
_MOST_IN_MANIFEST = 128 << 10


def identity(entry: Entry) -> int:
    """64 bits that stand for a file's name, size and version. Every release computes the same."""
    return xxhash.xxh3_64_intdigest(os.fsencode(f"{entry.uri}\0{entry.size}\0{entry.version}\0{entry.fault}"))


def save(outputs: Outputs, members: Mapping[str, Array]) -> Json:
    """Returns what the manifest must hold."""
    buffer = io.BytesIO()
    with results.writing(buffer) as result:
        for name, array in members.items():
            result.put(name, array)
    if buffer.tell() <= _MOST_IN_MANIFEST:
        return {_ENTRY: base64.b64encode(buffer.getvalue()).decode()}
    outputs.write(NAME, buffer.getvalue())
    return {}


def members(manifest: Manifest) -> Result:
    if NAME in manifest.outputs:
        return Result(manifest.entry(NAME))
    try:
        return Result(storage.MemorySource(manifest.folder, base64.b64decode(manifest[_ENTRY])))
    except (ValueError, TypeError):
        raise BadFileError(manifest.folder, "its manifest is damaged.") from None


def members_in(folder: str) -> Result | None:
    """There are none for the statistics of the first release, or for a merge of the second."""
    manifest = Manifest.load(folder)
    if manifest is None or (NAME not in manifest.outputs and _ENTRY not in manifest.document):
        return None
    return members(manifest)


def identity_members(counted: Array, contents: Array) -> dict[str, Array]:
    return {COUNTED: counted} if np.array_equal(counted, contents) else {COUNTED: counted, CONTENTS: contents}


def identities_in(folder: str, member: str = COUNTED) -> Array:
    saved = members_in(folder)
    return np.zeros(0, np.uint64) if saved is None else saved.get(member if member in saved.names else COUNTED)
