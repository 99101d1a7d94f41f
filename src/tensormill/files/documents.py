"""tensormill's own JSON files: strict JSON, each with its kind and version."""

import json
import math
from collections.abc import Mapping
from typing import Any

from tensormill import storage
from tensormill.errors import BadFileError

Json = dict[str, Any]


def encode(document: Mapping[str, Any]) -> bytes:
    """One top-level key a line. NaN and Inf become null."""
    lines = [f" {json.dumps(key)}: {json.dumps(_plain(value), allow_nan=False)}" for key, value in document.items()]
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def dump(kind: str, content: Mapping[str, Any]) -> bytes:
    return encode({"format": f"tensormill.{kind}/1", **content})


def load(uri: str, kind: str) -> Json | None:
    """The document at `uri`, or None if there is no file."""
    data = storage.at(uri).read(uri)
    if data is None:
        return None
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        document = None
    found = document.get("format") if isinstance(document, dict) else None
    if found == f"tensormill.{kind}/1":
        return dict(document)
    if isinstance(found, str) and found.startswith(f"tensormill.{kind}/"):
        raise BadFileError(uri, f"its format, {found}, is newer than this tensormill. Upgrade tensormill.", "newer")
    raise BadFileError(uri, f"it is damaged, or is not a tensormill {kind} file.")


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
