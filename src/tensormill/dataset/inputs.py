"""Finds the tensor files that a user's inputs stand for."""

import itertools
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import xxhash

from tensormill import storage
from tensormill.dataset import listing, names, written
from tensormill.dataset.layouts import lerobot, packed
from tensormill.dataset.layouts.lerobot import Robot
from tensormill.dataset.layouts.packed_fields import RecordShard
from tensormill.dataset.listing import Omitted, Stray, Tree
from tensormill.errors import BadFileError, DataError, UsageError
from tensormill.formats import foreign
from tensormill.formats.manifest import NAME
from tensormill.formats.opening import FORMATS
from tensormill.storage import Entries, Entry

Walk = Callable[[str, str | None], Tree]
"""Lists a folder, given this run's output folder."""

_MARKERS = (".lengths", ".len", ".tsv", "/offsets.pkl", "/tok_reps.npy")
_NAMES_EXAMINED = 10_000


@dataclass
class Inputs:
    files: Entries = field(default_factory=Entries)
    """In a fixed order. There are none only if something is blocked."""
    omitted: Omitted = field(default_factory=Omitted)
    shards: dict[str, packed.Shard] = field(default_factory=dict)
    """Those of the files that hold a pack's samples, by URI."""
    records: dict[str, RecordShard] = field(default_factory=dict)
    """The same, for a pack with several fields or shapes."""
    outputs_read: set[str] = field(default_factory=set)
    """The output folders that were asked for, and so are not passed over."""
    robots: list[Robot] = field(default_factory=list)
    """The LeRobot datasets that the files belong to."""
    has_markers: bool = False
    """Whether some file may mark another layout. If none does, the folders need no second look."""
    roots: Sequence[str] = ()
    pattern: str | None = None


def find(
    roots: Sequence[str],
    pattern: str | None = None,
    out: str | None = None,
    exclude: Sequence[str] = (),
    walk: Walk = Tree.walk,
) -> Inputs:
    """Each root is a file, a folder of files, or a packed or pooled folder. `out` is this run's output folder."""
    found = Inputs(roots=roots, pattern=pattern)
    for root in roots:
        part = _under(root, pattern, out, exclude, walk)
        part.robots = part.robots or _robots_around(root, part.files)
        for robot in part.robots:
            _check_robot(robot, part, root, pattern, exclude)
        if found.files:
            found.files.extend(part.files)
        else:
            found.files = part.files
        found.omitted.add(part.omitted)
        found.shards |= part.shards
        found.records |= part.records
        found.outputs_read |= part.outputs_read
        found.robots += part.robots
        found.has_markers |= part.has_markers
    if not found.files and not found.omitted.blocked:
        exclusions = " ".join(found.omitted.exclusions())
        raise UsageError(f"{', '.join(roots)}: there is nothing left to read. {exclusions}")
    found.files = _distinct(found.files, roots)
    found.omitted.outputs -= found.outputs_read
    return found


def _under(root: str, pattern: str | None, out: str | None, exclude: Sequence[str], walk: Walk) -> Inputs:
    denial = listing.denial(root)
    if denial:
        return Inputs(omitted=Omitted(blocked=[denial]))
    single = storage.at(root).stat(root)
    if single:
        return _without(Inputs(Entries([single])), storage.parent(root), exclude)
    storage.require_folder(root)
    tree, robots = _walk(root, out, pattern, walk)
    part = _sifted(tree, robots, pattern, exclude)
    part.has_markers = has_markers(tree)
    return part


def has_markers(tree: Tree) -> bool:
    return bool(tree.written.folders) or any(entry.uri.lower().endswith(_MARKERS) for entry in tree.entries)


def _sifted(tree: Tree, robots: list[Robot], pattern: str | None, exclude: Sequence[str]) -> Inputs:
    root = tree.root
    own = [manifest for manifest in tree.written.manifests_in(root) if not written.holds_its_source(manifest)]
    pooled = [manifest for manifest in own if written.features_of(manifest)]
    for manifest in pooled:  # The features are ordinary tensor files, which the user may have changed since.
        for name in written.features_of(manifest):
            tree.written.files.pop(f"{root}/{name}", None)
    files, omitted = tree.sift(pattern, exclude=exclude)
    outputs_read = set()
    if pooled:
        outputs_read.add(root)
        for uri in sorted(tree.written.awaited):
            if storage.parent(uri) == root and uri.endswith(f".{NAME}"):
                reason = "this split's pooling is unfinished. Run it to the end."
                omitted.blocked.append(BadFileError(uri.removesuffix(f".{NAME}"), reason, "missing-file"))
    packs = [manifest for manifest in own if packed.is_pack(manifest)]
    if packs and pattern is None:
        omitted.strays += [Stray(entry.uri, "it is no part of the pack.") for entry in files]
        return _without(_samples_of(packed.packs_of(packs[0]).values(), tree, omitted), root, exclude)
    if files or omitted.blocked or any(omitted.excluded.values()):
        return Inputs(files, omitted, outputs_read=outputs_read, robots=robots)
    if pattern is not None:
        files = Entries(_matching_outputs(tree, pattern))
        folders = {storage.parent(entry.uri) for entry in files}
        outputs_read |= {outer for outer in omitted.outputs for folder in folders if storage.is_within(folder, outer)}
    if not files:
        raise nothing_to_read(tree, pattern, omitted)
    return _without(Inputs(files, omitted, outputs_read=outputs_read), root, exclude)


def _walk(root: str, out: str | None, pattern: str | None, walk: Walk) -> tuple[Tree, list[Robot]]:
    """Of a LeRobot dataset, only the data folder is listed, unless a pattern names another."""
    robot = lerobot.at(root)
    if robot:
        data = storage.basename(robot.data)
        if pattern and "/" in pattern and not pattern.removeprefix("./").startswith((f"{data}/", "*")):
            return walk(root, out), []
        entries = walk(robot.data, out).entries if data in listing.subfolders(root) else []
        if not entries:
            raise DataError(f"{robot.data}: this LeRobot dataset has no tables. Was it downloaded whole?")
        return Tree(root, entries, out), [robot]
    tree = walk(root, out)
    infos = [entry.uri for entry in tree.entries if entry.uri.endswith(f"/{lerobot.INFO}")]
    robots = [robot for uri in infos if (robot := lerobot.at(uri.removesuffix(f"/{lerobot.INFO}")))]
    if robots:
        roots = tuple(f"{robot.root}/" for robot in robots)
        tables = tuple(f"{robot.data}/" for robot in robots)
        tree.entries = Entries(
            entry for entry in tree.entries if entry.uri.startswith(tables) or not entry.uri.startswith(roots)
        )
    return tree, robots


def _robots_around(root: str, files: Sequence[Entry]) -> list[Robot]:
    robot = lerobot.around(root) if files and files[0].uri.endswith(".parquet") else None
    return [robot] if robot else []


def _check_robot(robot: Robot, part: Inputs, root: str, pattern: str | None, exclude: Sequence[str]) -> None:
    """Blocks what disagrees with the dataset's metadata. A file that the user has left out need not be there."""
    reported = {error.file for error in part.omitted.blocked}

    def is_wanted(uri: str) -> bool:
        if uri in reported or not storage.is_within(uri, root):
            return False
        return names.matches(uri[len(root) :].lstrip("/"), pattern) and not part.omitted.exclude(uri, root, exclude)

    tables = [entry.uri for entry in part.files if entry.uri.startswith(f"{robot.data}/")]
    is_whole = pattern is None and not exclude and storage.is_within(robot.root, root)
    errors = lerobot.problems(robot, tables, is_wanted, is_whole=is_whole)
    if errors:
        part.omitted.blocked += errors
        blocked = {error.file for error in errors}
        part.files = Entries(entry for entry in part.files if entry.uri not in blocked)


def _without(found: Inputs, base: str, exclude: Sequence[str]) -> Inputs:
    """Apply the exclusions to files that no listing has sifted."""
    found.omitted.add(Omitted(excluded=dict.fromkeys(exclude, 0)))
    found.files = Entries(entry for entry in found.files if not found.omitted.exclude(entry.uri, base, exclude))
    return found


def _samples_of(packs: Iterable[packed.Pack], tree: Tree, omitted: Omitted) -> Inputs:
    """A shard that is missing or cut is a bad file like any other, which the user may choose to skip."""
    found, digests = Inputs(omitted=omitted, outputs_read={tree.root}), dict[str, storage.Digest]()
    for pack in packs:
        shards, records = pack.shards(), RecordShard.all_of(pack)
        found.shards |= shards
        found.records |= records
        found.outputs_read.add(pack.manifest.folder)
        digests |= {uri: shard.digest for uri, shard in (shards or records).items()}
    listed = {entry.uri: entry for entry in tree.entries}
    for uri, digest in digests.items():
        try:
            if uri not in listed:
                raise written.missing(uri)
            written.check_size(listed[uri], digest)
        except BadFileError as error:
            omitted.blocked.append(error)
        else:
            found.files.append(listed[uri])
    blocked = {error.file for error in omitted.blocked}
    omitted.strays = [stray for stray in omitted.strays if stray.uri not in blocked]
    return found


def _matching_outputs(tree: Tree, pattern: str) -> list[Entry]:
    """A pattern that matches none of the user's files can only mean these."""
    outputs = (entry for entry in tree.entries if entry.uri in tree.written.files)
    others = (entry for entry in outputs if storage.parent(entry.uri) != tree.out)
    return [entry for entry in others if names.matches(entry.uri[len(tree.root) :].lstrip("/"), pattern)]


def nothing_to_read(tree: Tree, pattern: str | None, omitted: Omitted) -> DataError:
    if not tree.entries:
        kind = "the folder is empty" if storage.is_path(tree.root) else "no objects under this prefix"
        return DataError(f"{tree.root}: {kind}. Check the path.")
    if omitted.outputs and pattern is None:
        folders = ", ".join(map(tree.written.describe, sorted(omitted.outputs)[:12]))
        problem = (
            f"{tree.root}: it holds no data but tensormill's own output: {folders}. "
            "Give the folder of a finished pack or pooling itself, or choose files with --pattern."
        )
    else:
        wanted = f"matches {pattern!r}" if pattern else f"ends in {', '.join(FORMATS)}"
        count = len(tree.entries) - len(tree.written.work)
        unread = foreign.summary(entry.uri for entry in itertools.islice(tree.entries, _NAMES_EXAMINED))
        problem = f"{tree.root}: none of its {count:,} files {wanted}. Check the path and --pattern. {unread}".rstrip()
    return DataError("\n".join([problem, *omitted.warnings()]))


def _distinct(entries: Entries, roots: Sequence[str]) -> Entries:
    """A file that is reached twice, through overlapping roots or a link, is listed once.

    Two links to one file outside the roots are two files: that is how Hugging Face's cache and git-annex store
    equal ones.
    """
    real_folder = lru_cache(maxsize=64)(os.path.realpath)
    links_in, given = lru_cache(maxsize=64)(_links), set(roots)
    if len(roots) == 1 and (len(entries) < 2 or not storage.is_path(roots[0])):
        return entries
    if len(roots) == 1:
        # Below one root only a link leads to a file twice, and it is far quicker to look at each folder than each file.
        real_root, start = os.path.realpath(roots[0]), len(roots[0])
        folders = (folder for folder, _ in itertools.groupby(entry.uri.rpartition("/")[0] for entry in entries))
        if all(real_folder(folder) == real_root + folder[start:] and not links_in(folder) for folder in folders):
            return entries
    real_roots = tuple(f"{os.path.realpath(root)}/" for root in roots if storage.is_path(root))
    numbers = bytearray()
    link_targets: dict[int, bytes] = {}  # Of the links that lead into the roots, by position.
    for position, entry in enumerate(entries):
        is_path = storage.is_path(entry.uri)
        folder, _, name = entry.uri.rpartition("/")
        numbers += _number(f"{real_folder(folder)}/{name}" if is_path else entry.uri)
        if is_path and entry.fault != "broken-link":
            is_link = os.path.islink(entry.uri) if entry.uri in given else name in links_in(folder)
            if is_link and f"{(target := os.path.realpath(entry.uri))}/".startswith(real_roots):
                link_targets[position] = _number(target)
    halves = np.sort(np.frombuffer(numbers, np.uint64)[::2])
    if not link_targets and not (halves[1:] == halves[:-1]).any():
        return entries
    del halves
    seen, firsts = np.unique(np.frombuffer(numbers, "S16"), return_index=True)
    is_kept = np.zeros(len(entries), bool)
    is_kept[firsts] = True
    links, targets = np.array(list(link_targets), np.int64), np.array(list(link_targets.values()), "S16")
    is_only_way = np.zeros(len(entries), bool)
    is_only_way[links] = is_kept[links] & (seen.take(np.searchsorted(seen, targets), mode="clip") != targets)
    is_kept[links] = False
    return Entries(itertools.chain(itertools.compress(entries, is_kept), itertools.compress(entries, is_only_way)))


def _links(folder: str) -> set[str]:
    """One more listing of a folder costs less than asking about each of its files."""
    with os.scandir(f"{folder}/") as found:
        return {item.name for item in found if item.is_symlink()}


def _number(path: str) -> bytes:
    """A number takes less memory than the path."""
    return xxhash.xxh3_128_digest(os.fsencode(path))
