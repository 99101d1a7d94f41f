"""The manifest: written last, it vouches for every output."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any, Self

from tensormill import storage
from tensormill.errors import BadFileError, DataError
from tensormill.formats import documents
from tensormill.formats.documents import Json
from tensormill.storage import Digest

NAME = "manifest.json"
PRIVATE = ".tensormill"
"""The folder, beside a manifest, that holds unfinished work."""
LEDGER = ".ledger"
"""`PRIVATE/MANIFEST.ledger` lists the outputs that the manifest does not cover at the moment."""
CHECKSUMS = "checksums.npy"
"""An output that follows from the others, and so is no part of the content."""


@dataclass(frozen=True)
class Manifest:
    folder: str
    step: str
    fingerprint: str
    outputs: dict[str, Digest]
    document: Json

    @classmethod
    def load(cls, folder: str, name: str = NAME) -> Self | None:
        uri = f"{folder}/{name}"
        document = documents.load(uri, "manifest")
        if document is None:
            return None
        try:
            outputs = {
                checked_name(name): Digest(int(entry["size"]), int(entry["crc32c"], 16))
                for name, entry in document["outputs"].items()
            }
            return cls(folder, document["step"], document["fingerprint"], outputs, document)
        except (KeyError, TypeError, ValueError, AttributeError):
            raise BadFileError(uri, "it is damaged. Remove the folder and run the step again.") from None

    @classmethod
    def require(cls, folder: str, step: str, command: str) -> Self:
        """The manifest of a finished run of `step`."""
        manifest = cls.load(folder)
        if manifest is None or manifest.step != step:
            raise DataError(f"{folder}: no finished output of `tensormill {command}` is here. Run it to the end first.")
        return manifest

    def __getitem__(self, key: str) -> Any:
        if key not in self.document:
            raise BadFileError(self.folder, f"its manifest lacks {key!r}. Remove the folder and run the step again.")
        return self.document[key]

    def content_hash(self) -> str:
        """The same for the same data, wherever and whenever it was written."""
        names = [name for name in self.outputs if not name.endswith(".html") and name != CHECKSUMS]
        data = sorted((name, self.outputs[name]) for name in names)
        return hashlib.sha256(json.dumps(data).encode()).hexdigest()[:24]

    def intact(self) -> bool:
        store = storage.at(self.folder)
        return all(store.digest(f"{self.folder}/{name}") == digest for name, digest in self.outputs.items())

    def entry(self, name: str) -> storage.Entry:
        """An output as it is now, checked by its size."""
        uri = f"{self.folder}/{name}"
        entry = storage.at(uri).stat(uri)
        if entry is None or name not in self.outputs or not storage.at(uri).has_size(entry, self.outputs[name].size):
            raise BadFileError(uri, "it is missing, or is not the file that its manifest lists. Run the step again.")
        return entry


def read_ledger(uri: str) -> set[str]:
    try:
        return set(map(checked_name, json.loads(storage.at(uri).read(uri) or "[]")))
    except (ValueError, TypeError, AttributeError):
        raise BadFileError(uri, "it is damaged. Remove the folder and run the step again.") from None


def checked_name(name: str) -> str:
    """Refuse a name that would lead out of the folder, since listed outputs may be deleted."""
    if {"", ".", ".."} & set(name.split("/")):
        raise ValueError(name)
    return name
