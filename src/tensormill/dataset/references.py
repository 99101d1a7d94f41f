"""Finding the data that a KFP artifact stands for.

KFP downloads every input artifact whole, so tensormill's own artifacts are small files that name a folder.
"""

import os
import re
from typing import Protocol, runtime_checkable

from tensormill import storage
from tensormill.errors import BadFileError, UsageError
from tensormill.formats import documents, limits
from tensormill.formats.documents import Json

_START = re.compile(rb'\s*\{\s*"format":\s*"tensormill\.([\w-]+)/')
_START_BYTES = 100


@runtime_checkable
class Artifact(Protocol):
    """What tensormill needs of a KFP artifact."""

    @property
    def uri(self) -> str: ...

    @property
    def path(self) -> str:
        """Where KFP puts the task's own copy."""


Pointer = str | os.PathLike[str] | Artifact
"""A path, a URI or an artifact."""


def encode(*uris: str) -> bytes:
    """The content of a `Dataset` that stands for the data at one URI, or at several roots."""
    return documents.dump("reference", {"uri": uris[0]} if len(uris) == 1 else {"roots": uris})


def resolve_all(location: Pointer) -> list[str]:
    """As `resolve`, for a step that takes several roots."""
    uri = _nearest(location)
    reference = documents.load(uri, "reference") if _kind_of_document(uri) == "reference" else None
    return list(reference["roots"]) if reference and "roots" in reference else [resolve(location)]


def resolve(location: Pointer) -> str:
    """The data's URI, for any task to read.

    A reference gives the URI in it, and a copy of a manifest gives the folder that it describes. Any other artifact is
    the data itself, and gives its own URI.
    """
    named = _named_in(_nearest(location))
    return named or storage.normalize(location.uri if isinstance(location, Artifact) else location)


def resolve_here(location: Pointer) -> str:
    """As `resolve`, for this process alone: an artifact that KFP has already downloaded is read from that copy."""
    uri = _nearest(location)
    return _named_in(uri) or uri


def _nearest(location: Pointer) -> str:
    if not isinstance(location, Artifact):
        return storage.normalize(location)
    if location.path and os.path.exists(location.path):
        return storage.normalize(location.path)
    return storage.normalize(location.uri)


def _named_in(uri: str) -> str | None:
    """The URI that a reference or a manifest names, or None for a folder or any other file."""
    kind = _kind_of_document(uri)
    if kind not in ("reference", "manifest", "results"):
        return None
    document = documents.load(uri, kind) or {}
    try:
        if kind == "reference" and "roots" in document:
            raise UsageError(f"{uri}: this dataset has several roots. Open one of: {', '.join(document['roots'])}.")
        if kind == "reference":
            return storage.normalize(document["uri"])
        if kind == "manifest" and storage.basename(uri).endswith("manifest.json"):
            return storage.parent(uri)  # It is no copy, and its folder may have been moved.
        return _folder_of(uri, [document] if kind == "manifest" else document["results"])
    except (KeyError, TypeError):
        raise BadFileError(uri, "it is damaged, and names no data. Run the task that wrote it again.") from None


def _kind_of_document(uri: str) -> str | None:
    store = storage.at(uri)
    entry = store.stat(uri)
    if entry is None or entry.fault or not 0 < entry.size <= limits.HEADER_BYTES:
        return None
    start = _START.match(bytes(store.open(entry).read(0, min(entry.size, _START_BYTES))))
    return start[1].decode() if start else None


def _folder_of(uri: str, manifests: list[Json]) -> str:
    folders = sorted({manifest["settings"]["out"] for manifest in manifests})
    if len(folders) != 1:
        raise UsageError(f"{uri}: this result covers several folders. Open one of them: {', '.join(folders)}.")
    return storage.normalize(folders[0])
