"""Writes compiled YAML, and replaces nothing but YAML that tensormill compiled."""

import hashlib
from pathlib import Path

import yaml

from tensormill import storage
from tensormill.deploy.spec import Spec
from tensormill.errors import UsageError

_SEAL = b"# Compiled by tensormill, which replaces this file only while it is unedited: "
_MOST_BYTES = 16 << 20


def write(uri: str, text: str) -> None:
    store = storage.at(uri)
    if storage.is_path(uri) and Path(uri).is_dir():
        raise UsageError(f"{uri}: this is a folder, but the output must be a file.")
    entry = store.stat(uri)
    if entry and entry.size and (entry.size > _MOST_BYTES or not _is_as_compiled(store.fetch(entry))):
        raise UsageError(
            f"{uri}: this file exists and is not as tensormill compiled it, so it will not be overwritten. "
            "Remove it, or choose another name."
        )
    store.write(uri, _sealed(text.encode()))


def _sealed(body: bytes) -> bytes:
    return body + _SEAL + hashlib.sha256(body).hexdigest()[:16].encode() + b"\n"


def _is_as_compiled(data: bytes) -> bool:
    data = data.replace(b"\r\n", b"\n")  # As git may check it out.
    if _SEAL in data:
        return data == _sealed(data.rpartition(_SEAL)[0])
    try:
        return _is_unsealed_output(data.decode())
    except (ValueError, yaml.YAMLError):
        return False


def _is_unsealed_output(text: str) -> bool:
    """Release 0.1.0 wrote no seal. Its files show by their start, and by a layout that no person keeps to."""
    if text.startswith("# PIPELINE DEFINITION\n") and "tensormill.components" in text:
        return Spec.parse(text).dump() == text
    if text.startswith("apiVersion: argoproj.io/v1alpha1\nkind: WorkflowTemplate\nmetadata:\n  name: tensormill-"):
        return yaml.safe_dump(yaml.safe_load(text), sort_keys=False) == text
    return False
