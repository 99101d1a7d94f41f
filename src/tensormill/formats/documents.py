"""tensormill's own JSON files, and the version of each format that it stores."""

import json
import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from tensormill import storage
from tensormill.errors import BadFileError

Json = dict[str, Any]

VERSIONS = {
    # JSON documents, which give theirs under "format".
    "manifest": 1,
    "stats": 2,
    "drift": 1,
    "validation": 1,
    "schema": 2,
    "mixture": 3,
    "sampler": 3,
    "results": 1,
    "reference": 1,
    # Statistics' state.bin, which gives its own in its "header", and merged.bin, which gives it in its "format".
    "state": 1,
    "merged": 1,
    # Folders of arrays, whose manifest gives theirs under "outputs_format". Without that entry, it is 1.
    "pooled": 1,
    "flat-shard": 1,
    "torch-shard": 1,
    "pack": 3,
    # What the tasks of one run tell each other.
    "plan-reference": 1,
    "failure": 1,
    "open-run": 1,
}
"""The version that is written, and the newest that is read. docs/development.md says when to raise one."""

_TAG = re.compile(r"tensormill\.(?P<kind>[\w-]+)/(?P<version>[1-9][0-9]{0,8})")


def tag(kind: str) -> str:
    """The name and version of a format, as files record it."""
    return f"tensormill.{kind}/{VERSIONS[kind]}"


def timestamp(posix_time: float) -> str:
    """A time as documents record it: ISO 8601, in UTC."""
    return datetime.fromtimestamp(posix_time, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def encode(document: Mapping[str, Any]) -> bytes:
    """Strict JSON, in which NaN and Inf become null."""
    return f"{json.dumps(_plain(document), indent=1, allow_nan=False)}\n".encode()


def dump(kind: str, content: Mapping[str, Any]) -> bytes:
    return encode({"format": tag(kind), **content})


def load(uri: str, kind: str) -> Json | None:
    """The document at `uri`, or None if there is no file. It may be of any version up to this tensormill's."""
    data = storage.at(uri).read(uri)
    if data is None:
        return None
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        document = None
    found = _TAG.fullmatch(str(document.get("format"))) if isinstance(document, dict) else None
    if found is None or found["kind"] != kind:
        raise BadFileError(uri, f"it is damaged, or is not a tensormill {kind} file.")
    for entry in ("format", "outputs_format"):
        refuse_newer(uri, document.get(entry))
    return dict(document)


def refuse_newer(uri: str, recorded: object) -> None:
    if _is_newer(recorded):
        raise BadFileError(uri, f"its format, {recorded}, is newer than this tensormill. Upgrade tensormill.", "newer")


def _is_newer(recorded: object) -> bool:
    found = _TAG.fullmatch(str(recorded))
    return found is not None and int(found["version"]) > VERSIONS.get(found["kind"], 0)


def _plain(value: Any) -> Any:
    """The same value, made of Python's own types."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value
