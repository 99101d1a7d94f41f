"""Divides a listing into the datasets that it holds, since each needs commands of its own."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from tensormill import storage
from tensormill.dataset import names
from tensormill.dataset.layouts import coil, fairseq, lerobot
from tensormill.dataset.layouts.lerobot import Robot
from tensormill.errors import BadFileError
from tensormill.storage import Entry

Layout = Literal["tensors", "classes", "lerobot", "fairseq", "coil"]

MAX_PARTS = 12
_FAIRSEQ_TEXTS = (*(f".{end}" for end in (*fairseq.SIDECARS, "lengths", "len", "km", "src")), fairseq.DICTIONARY)
_TELLING = (f"/{lerobot.INFO}", ".lengths", ".len", "/tok_reps.npy")
_COIL_ARRAYS = {name for name in coil.FILES if name.endswith(".npy")}


@dataclass
class Part:
    root: str
    """A folder, or one file."""
    layout: Layout
    files: list[Entry]
    """Those that hold its arrays."""
    companions: list[Entry] = field(default_factory=list)
    """The layout's other files, such as lengths and descriptions."""
    pattern: str | None = None
    """What a command needs in order to find its files, and no others."""
    splits: list[str] = field(default_factory=list)
    robot: Robot | None = None


@dataclass
class Division:
    parts: list[Part] = field(default_factory=list)
    problems: list[BadFileError] = field(default_factory=list)
    passed_folders: list[str] = field(default_factory=list)
    """Those that were not looked into, once there were `MAX_PARTS`."""


def divide(root: str, entries: Sequence[Entry]) -> Division:
    division = Division()
    _add(root, entries, division)
    return division


def _add(folder: str, entries: Sequence[Entry], division: Division) -> None:
    if len(division.parts) >= MAX_PARTS:
        division.passed_folders.append(folder)
        return
    own, below = by_folder(folder, entries)
    try:
        part = _robot(folder, below) or _fairseq(folder, own, below) or _coil(folder, own, below)
    except BadFileError as error:
        division.problems.append(error)
        part = None
    if part is None and not _holds_several(folder, below):
        if tensors := _tensor_files(entries):
            labels = [entry for entry in entries if entry.uri.endswith("/dataset.json")]
            division.parts.append(Part(folder, "tensors", tensors, labels))
        return
    taken = {*part.files, *part.companions} if part else set()
    if part:
        division.parts.append(part)
    if loose := [entry for entry in _tensor_files(own) if entry not in taken]:
        if part:
            part.companions += loose
        else:
            division.parts.append(Part(folder, "tensors", loose, pattern="./*"))
    for name, group in below.items():
        if rest := [entry for entry in group if entry not in taken]:
            _add(f"{folder}/{name}", rest, division)


def by_folder(folder: str, entries: Sequence[Entry]) -> tuple[list[Entry], dict[str, list[Entry]]]:
    """A folder's own files, and those below each of its subfolders."""
    own, below = [], defaultdict(list)
    start = len(folder.rstrip("/")) + 1
    for entry in entries:
        name, slash, _ = entry.uri[start:].partition("/")
        if slash:
            below[name].append(entry)
        else:
            own.append(entry)
    return own, dict(below)


def _tensor_files(entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in entries if names.is_tensor_file(entry.uri)]


def _holds_several(folder: str, below: dict[str, list[Entry]]) -> bool:
    """Whether there are datasets further down, which one command on this folder would mix up."""
    if any(entry.uri.endswith(_TELLING) for group in below.values() for entry in group):
        return True
    paths = [group[len(group) // 2].uri[len(folder) + 1 :].split("/") for group in below.values()]
    return bool(paths) and all(len(path) == 4 and names.is_split(path[1]) for path in paths)  # ROOT/SPLIT/CLASS/FILE


def _robot(folder: str, below: dict[str, list[Entry]]) -> Part | None:
    robot = lerobot.at(folder) if "meta" in below else None
    tables = _tensor_files(below.get(storage.basename(robot.data), [])) if robot else []
    return Part(folder, "lerobot", tables, below["meta"], robot=robot) if tables else None


def _fairseq(folder: str, own: list[Entry], below: dict[str, list[Entry]]) -> Part | None:
    found = fairseq.Folder(folder, own)
    arrays = [entry for entry in own if entry.uri.endswith(".npy")]
    if not arrays or not found.holds_a_split():
        return None
    companions = [entry for entry in own if entry.uri.endswith(_FAIRSEQ_TEXTS)]
    companions += [entry for group in below.values() for entry in group if entry.uri.endswith(".src")]
    return Part(folder, "fairseq", arrays, companions, splits=found.split_names())


def _coil(folder: str, own: list[Entry], below: dict[str, list[Entry]]) -> Part | None:
    """A folder of splits, or one split. Encoded queries look like the latter."""
    splits = [name for name in below if coil.SPLIT_NAME.fullmatch(name)]
    entries = [entry for name in splits for entry in below[name]] or own
    arrays = [entry for entry in entries if storage.basename(entry.uri) in _COIL_ARRAYS]
    if not any(entry.uri.endswith("/tok_reps.npy") for entry in arrays):
        return None
    offsets = [entry for entry in entries if storage.basename(entry.uri) in set(coil.FILES) - _COIL_ARRAYS]
    return Part(folder, "coil", arrays, offsets, splits=splits)
