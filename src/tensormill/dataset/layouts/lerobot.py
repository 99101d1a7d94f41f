"""A LeRobot dataset, in layout 2 or 3: tables under data/, which meta/info.json describes."""

import json
from dataclasses import dataclass
from typing import Any

from tensormill import storage
from tensormill.errors import BadFileError, TensormillError, TransientError
from tensormill.formats import dtypes

INFO = "meta/info.json"


@dataclass(frozen=True)
class Robot:
    root: str
    data: str
    """The folder of the tables. Videos, pictures and the tables under meta/ lie outside it."""
    features: dict[str, list[str] | None]
    """The numeric ones, each with the names of its dimensions."""
    others: list[str]
    """Videos, pictures and text."""
    frames: int | None


def at(root: str) -> Robot | None:
    """None for any other folder, even one with a file of that name."""
    uri = f"{root}/{INFO}"
    entry = storage.at(uri).stat(uri)
    if entry is None or entry.fault:
        return None
    try:
        info = json.loads(storage.at(uri).fetch(entry))
    except (ValueError, RecursionError) as error:
        if not any(storage.at(root).children(f"{root}/data")):
            return None
        raise BadFileError(uri, f"it is not valid JSON: {error}. Copy it again, or give the data folder.") from None
    if not isinstance(info, dict) or not isinstance(info.get("features"), dict):
        return None
    if "codebase_version" not in info and not any(storage.at(root).children(f"{root}/data")):
        return None
    folder, slash, _ = str(info.get("data_path")).partition("/")
    is_plain = slash and folder.strip(".") and "{" not in folder
    features = {name: _names(entry.get("names")) for name, entry in info["features"].items() if _is_numeric(entry)}
    frames = info.get("total_frames")
    others = [name for name in info["features"] if name not in features]
    return Robot(
        root, f"{root}/{folder if is_plain else 'data'}", features, others, frames if type(frames) is int else None
    )


def around(uri: str) -> Robot | None:
    """The dataset whose data folder is, or holds, this folder or file."""
    root, found, _ = f"{uri}/".rpartition("/data/")
    try:
        return at(root) if found and root.strip("/") and not root.endswith(":/") else None
    except TransientError:
        raise
    except (TensormillError, PermissionError):
        return None  # It lies outside the input, so the user need not be able to read it.


def _is_numeric(entry: Any) -> bool:
    dtype = dtypes.from_name(str(entry.get("dtype"))) if isinstance(entry, dict) else None
    return dtype is not None and dtypes.is_numeric(dtype)


def _names(names: Any) -> list[str] | None:
    """They come as a list, a list in a list, lists under headings such as "motors", or a number for each name."""
    if isinstance(names, str):
        return [names]
    if isinstance(names, list):
        return [name for item in names for name in _names(item) or [str(item)]] or None
    if not isinstance(names, dict) or not names:
        return None
    if all(type(position) is int for position in names.values()):
        return sorted(names, key=names.__getitem__)
    named = [(heading, name) for heading, group in names.items() for name in _names(group) or []]
    are_distinct = len({name for _, name in named}) == len(named)
    return [name if are_distinct or len(names) == 1 else f"{heading}.{name}" for heading, name in named] or None
