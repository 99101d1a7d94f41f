"""The files that belong to no dataset: what they are, and whether they hold tensors under another name."""

import glob
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

from tensormill import storage
from tensormill.errors import BadFileError
from tensormill.formats import foreign, gzipped, opening
from tensormill.formats.documents import Json
from tensormill.inspection.parts import Part
from tensormill.storage import Entry

UNNAMED = "tensor data without a fixed extension, which --pattern must name"
_EXTENSION = re.compile(r"(?<=.)\.\w[^.]*(\.gz)?$")
_NUMBER = re.compile(r"(?<=\.)[0-9]+$|[0-9]{2,}")
_MAX_PEEKS = 12
_UNKNOWN = "a file of an unknown format"


@dataclass
class Others:
    not_read: list[Json] = field(default_factory=list)
    """The commonest first."""
    parts: list[Part] = field(default_factory=list)
    """Files in a format that is read, whose extension hides it."""


def sort(root: str, entries: Sequence[Entry]) -> Others:
    of_folder = cache(foreign.by_name)  # A Zarr store is a folder.
    by_extension = defaultdict(list)
    for entry in entries:
        folder, _, name = entry.uri.rpartition("/")
        found = _EXTENSION.search(name)
        extension = _NUMBER.sub("[0-9]*", glob.escape(found[0])) if found else ""
        by_extension[extension, of_folder(f"{folder}/") if "." in folder else None].append(entry)
    others = Others()
    by_format: dict[str, list[Entry]] = defaultdict(list)
    commonest_first = sorted(by_extension.items(), key=lambda item: len(item[1]), reverse=True)
    for place, ((extension, _), group) in enumerate(commonest_first):
        what = foreign.by_name(group[0].uri)
        lead = _lead(group[0]) if what is None and place < _MAX_PEEKS else b""
        if not _is_read(lead):
            by_format[what or (foreign.by_content(lead) if lead else None) or _UNKNOWN] += group
        elif extension and not extension.endswith("*"):
            others.parts.append(Part(root, "tensors", group, pattern=f"*{extension}"))
        else:
            by_format[UNNAMED] += group
    others.not_read = [row(name, group) for name, group in by_format.items()]
    return others


def row(what: str, group: Sequence[Entry]) -> Json:
    return {"what": what, "files": len(group), "bytes": sum(entry.size for entry in group), "example": group[0].uri}


def _lead(entry: Entry) -> bytes:
    """The start of a file's content, unzipped. It is empty if the file cannot be opened."""
    try:
        source = storage.at(entry.uri).open(entry)
        lead = bytes(source.read(0, min(source.size, foreign.LEAD_BYTES)))
        return gzipped.lead_of(source, foreign.LEAD_BYTES) if gzipped.recognizes(lead) else lead
    except BadFileError:
        return b""


def _is_read(lead: bytes) -> bool:
    return bool(lead) and any(reader.recognizes(lead[: opening.LEAD_BYTES]) for reader in opening.READERS)
