"""What `tensormill inspect --json` prints."""

import os
from collections import defaultdict
from collections.abc import Sequence

from tensormill import storage
from tensormill.dataset import lookalikes, names
from tensormill.dataset.listing import Omitted, Tree
from tensormill.errors import BadFileError, DataError, UsageError
from tensormill.formats.documents import Json
from tensormill.inspection import advice, glimpse, groups, others, parts, sampling
from tensormill.inspection.parts import Part
from tensormill.inspection.shell import Shell, out_folder
from tensormill.storage import Entry

Location = str | os.PathLike[str]

_SHOW_CLASSES = 5_000
"""Files that are enough to tell class folders from others."""


def describe(inputs: Location | Sequence[Location]) -> Json:
    given = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    if not given:
        raise UsageError("Give at least one file or folder to inspect.")
    found: list[Json] = []
    outs: list[str] = []
    for location in given:
        root = storage.normalize(location)
        outs.append(out_folder(root, outs))
        shell = Shell(root, os.fspath(location), outs[-1])
        single = storage.at(root).stat(root)
        found.append(_file(shell, single, 1 / len(given)) if single else _folder(shell, 1 / len(given)))
    return {"inputs": found}


def _file(shell: Shell, entry: Entry, share: float) -> Json:
    """A file that is named outright is read whatever its extension."""
    rest = others.sort(entry.uri, [] if names.is_tensor_file(entry.uri) else [entry])
    if rest.not_read and rest.not_read[0]["what"] != others.UNNAMED:
        return _contents(shell, [entry], [], share) | {"not_read": rest.not_read}
    return _contents(shell, [entry], [Part(entry.uri, "tensors", [entry])], share)


def _folder(shell: Shell, share: float) -> Json:
    root = shell.root
    storage.require_folder(root)
    listed = glimpse.take(root)
    if not listed.entries:
        problem = "the folder holds no files" if storage.is_path(root) else "no objects under this prefix"
        raise DataError(f"{root}: {problem}. Check the path.")
    tree = Tree(root, listed.entries)
    _, omitted = tree.sift()
    written = tree.written
    passed = {*written.files, *written.work, *(stray.uri for stray in omitted.strays)}
    theirs = [entry for entry in listed.entries if entry.uri not in passed and entry.fault != "denied-folder"]
    division = parts.divide(root, theirs)
    placed = {entry.uri for part in division.parts for entry in (*part.files, *part.companions)}
    unseen = tuple(f"{folder}/" for folder in division.passed_folders)
    rest = others.sort(
        root, [entry for entry in theirs if entry.uri not in placed and not entry.uri.startswith(unseen)]
    )
    counted = [entry for entry in listed.entries if entry.uri not in written.work and entry.fault != "denied-folder"]
    found = _contents(shell, counted, division.parts + rest.parts, share, listed_all=listed.complete)
    own = written.manifests_in(root)
    return found | {
        "other_folders": division.passed_folders,
        "not_read": rest.not_read + _strays(omitted, listed.entries),
        "outputs": _outputs(tree),
        "problems": _problems([*omitted.blocked, *division.problems]),
        "commands": advice.for_output(shell, own[0]) if own else [],
    }


def _contents(
    shell: Shell, entries: Sequence[Entry], found: Sequence[Part], share: float, *, listed_all: bool = True
) -> Json:
    return {
        "uri": shell.root,
        "files": len(entries),
        "bytes": sum(entry.size for entry in entries),
        "listed_all": listed_all,
        "datasets": [_dataset(shell, part, share / len(found), listed_all=listed_all) for part in found],
        "other_folders": [],
        "not_read": [],
        "outputs": [],
        "problems": [],
        "commands": [],
    }


def _dataset(shell: Shell, part: Part, share: float, *, listed_all: bool) -> Json:
    sample = sampling.take(part.files, share)
    kinds = groups.sort(part, sample)
    if part.layout == "tensors" and part.pattern is None:
        _find_classes(part)
    return {
        "uri": part.root,
        "layout": part.layout,
        "splits": part.splits,
        "files": len(part.files),
        "bytes": sum(entry.size for entry in part.files),
        "companions": len(part.companions),
        "opened": len(sample.seen) + len(sample.problems),
        "kinds": [groups.describe(group, part, sample) for group in kinds],
        "too_slow_to_open": [entry.uri for entry in sample.too_slow],
        "problems": _problems(sample.problems),
        "commands": advice.for_dataset(shell, part, kinds, sample, listed_all=listed_all),
    }


def _find_classes(part: Part) -> None:
    """Fills in the part's splits, the one for training first, and says whether they hold class folders."""
    _, below = parts.by_folder(part.root, part.files)
    splits = [name for name in below if names.is_split(name)]
    if len(splits) == len(below):
        part.splits = sorted(splits, key=lambda name: not name.lower().startswith("train"))
    folder = "/".join([part.root, *part.splits[:1]])
    entries = below[part.splits[0]] if part.splits else part.files
    entries = entries[:: len(entries) // _SHOW_CLASSES + 1]
    is_one_deep = all(entry.uri.count("/") == folder.count("/") + 2 for entry in entries)
    if is_one_deep and not lookalikes.why_not_classes(folder, entries, in_split=bool(part.splits)):
        part.layout = "classes"


def _strays(omitted: Omitted, entries: Sequence[Entry]) -> list[Json]:
    reasons = dict(omitted.strays)
    by_reason = defaultdict(list)
    for entry in entries:
        if entry.uri in reasons:
            by_reason[reasons[entry.uri].rstrip(".")].append(entry)
    return [others.row(reason, group) for reason, group in by_reason.items()]


def _outputs(tree: Tree) -> list[Json]:
    """A folder without a manifest is that of an unfinished run."""
    written = tree.written
    finished = [
        {"uri": found.folder, "step": found.step, "summary": found.document.get("summary")}
        for found in written.manifests
    ]
    unfinished = written.folders - {found.folder for found in written.manifests}
    rows = finished + [{"uri": folder, "step": None, "summary": None} for folder in unfinished]
    return sorted(rows, key=lambda row: row["uri"])


def _problems(errors: Sequence[BadFileError]) -> list[Json]:
    return [{"file": error.file, "reason": error.reason} for error in errors]
