"""The manifest: written last, it vouches for every output."""

import hashlib
import json
from collections.abc import Iterable, Iterator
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
_NEVER_EDITED = (".npy", ".bin", ".pt", ".html", ".lengths", "names.jsonl")


def is_export(name: str) -> bool:
    """Whether an output is for another tool alone, so that users may add to it."""
    return name == "norm_stats.json" or name.endswith(("meta/stats.json", "meta/relative_stats.json", "_q01_q99.json"))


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
        """Whether every output is as it was written. An export may have been edited."""
        return all(is_export(name) and self._is_edit(name) for name in self._changed(self.outputs))

    def edited(self) -> list[str]:
        """The outputs that a person has changed, which are that person's now. Any other change is damage."""
        texts = [name for name in self.outputs if not name.endswith(_NEVER_EDITED)]
        return [name for name in self._changed(texts) if self._is_edit(name)]

    def _changed(self, names: Iterable[str]) -> Iterator[str]:
        store = storage.at(self.folder)
        return (name for name in names if store.digest(f"{self.folder}/{name}") != self.outputs[name])

    def _is_edit(self, name: str) -> bool:
        """An edit leaves text, and valid JSON where there was such."""
        try:
            text = (storage.at(self.folder).read(f"{self.folder}/{name}") or b"").decode("utf-8-sig")
            if name.endswith(".json"):
                json.loads(text)
        except (ValueError, RecursionError):
            return False
        return bool(text.strip("\0"))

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
