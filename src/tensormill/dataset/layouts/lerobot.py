"""A LeRobot dataset, in layout 2 or 3: tables under data/, and the metadata under meta/ that they must agree with."""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tensormill import storage
from tensormill.errors import BadFileError, TensormillError, TransientError, counted
from tensormill.formats import dtypes, opening
from tensormill.formats.container import TensorFile
from tensormill.formats.dtypes import Array
from tensormill.formats.lazy import LazyArray
from tensormill.storage import Entry

INFO = "meta/info.json"
_EPISODE_LINES, _EPISODE_TABLES = "meta/episodes.jsonl", "meta/episodes"
_PATH_IN_LAYOUT_2 = "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet"
_PATH_IN_LAYOUT_3 = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
_NUMBER_IN_PATH = re.compile(r"\{(\w+)(?::0?[0-9]?d)?\}")
_SPLIT = re.compile(r" *([0-9]{0,18}) *: *([0-9]{0,18}) *")
EPISODE = "episode_index"


class Feature(NamedTuple):
    dtype: str
    shape: tuple[int, ...] | None
    """Of one frame. None if info.json gives none."""
    names: list[str] | None
    """Of its dimensions."""


class Episode(NamedTuple):
    number: int | None
    """None for a file of which neither the metadata nor a column says what it holds."""
    start: int
    stop: int
    """Rows of its file."""


@dataclass(frozen=True)
class EpisodeList:
    """Where a dataset lists its episodes. This goes into a plan, and each worker reads the list for itself."""

    root: str
    files: tuple[Entry, ...]
    data_path: str | None
    chunk_size: int

    def by_file(self) -> dict[str, list[Episode]]:
        """By the data file's URI. A list that is damaged raises BadFileError."""
        episodes = _read_once(self)
        if isinstance(episodes, BadFileError):
            raise episodes.with_traceback(None)
        return episodes


@dataclass(frozen=True)
class Robot:
    root: str
    data: str
    """The folder of the tables. Videos, pictures and the tables under meta/ lie outside it."""
    features: dict[str, Feature]
    """The numeric ones."""
    others: list[str]
    """Videos, pictures and text."""
    frames: int | None
    episode_count: int | None
    episodes: EpisodeList
    cameras: list[str]
    splits: dict[str, range]
    """The numbers of each one's episodes."""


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
    data_path = info["data_path"] if isinstance(info.get("data_path"), str) else None
    folder, slash, _ = (data_path or "").partition("/")
    is_plain = slash and folder.strip(".") and "{" not in folder
    features = {name: feature for name, entry in info["features"].items() if (feature := _feature(entry))}
    return Robot(
        root,
        data=f"{root}/{folder if is_plain else 'data'}",
        features=features,
        others=[name for name in info["features"] if name not in features],
        frames=_count(info.get("total_frames")),
        episode_count=_count(info.get("total_episodes")),
        episodes=EpisodeList(root, _episode_files(root), data_path, _count(info.get("chunks_size")) or 1000),
        cameras=[name for name, entry in info["features"].items() if _is_camera(entry)],
        splits=_splits(uri, info.get("splits")),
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


def problems(
    robot: Robot, tables: Sequence[str], is_wanted: Callable[[str], bool], *, is_whole: bool
) -> list[BadFileError]:
    """Where the metadata and the URIs of the listed `tables` disagree.

    `is_wanted` says whether the user asked for a file that is missing. The totals count only if the input `is_whole`.
    """
    if not robot.episodes.files:
        if not is_whole or (robot.frames is None and robot.episode_count is None):
            return []
        reason = (
            f"it gives totals, but neither {_EPISODE_LINES} nor a table in {_EPISODE_TABLES}/ lists the episodes. "
            "Copy meta/ again, or give the data folder as the input."
        )
        return [BadFileError(f"{robot.root}/{INFO}", reason, "missing-file")]
    try:
        by_file = robot.episodes.by_file()
    except BadFileError as error:
        return [error]
    errors = list(_wrong_totals(robot, by_file)) if is_whole else []
    for uri in sorted(by_file.keys() - set(tables)):
        if is_wanted(uri):
            reason = (
                f"it is missing, but the metadata has {counted(by_file[uri][-1].stop, 'frame')} in it. "
                "Download it again, or leave it out with --exclude."
            )
            errors.append(BadFileError(uri, reason, "missing-file"))
    reason = "the metadata has no episode in it, so LeRobot would not read it. Leave it out with --exclude."
    return errors + [BadFileError(uri, reason, "wrong-path") for uri in tables if uri not in by_file]


def _wrong_totals(robot: Robot, by_file: dict[str, list[Episode]]) -> Iterator[BadFileError]:
    count, frames = sum(map(len, by_file.values())), sum(episodes[-1].stop for episodes in by_file.values())
    for noun, total, listed in (("episode", robot.episode_count, count), ("frame", robot.frames, frames)):
        if total is not None and total != listed:
            reason = (
                f"it gives a total of {counted(total, noun)}, but the list of episodes in meta/ has {listed:,}. "
                "Were they written by the same run, and copied whole?"
            )
            yield BadFileError(f"{robot.root}/{INFO}", reason, "bad-lengths")


def listed_episodes(lists: Sequence[EpisodeList], uri: str) -> list[Episode]:
    """What the metadata says of a data file. There are none if that is absent or damaged, which the listing reports."""
    for episode_list in lists:
        if uri.startswith(f"{episode_list.root}/"):
            by_file = _read_once(episode_list)
            if isinstance(by_file, dict) and uri in by_file:
                return by_file[uri]
    return []


def is_one_episode(uri: str) -> bool:
    """Whether a file's name says so, as in layout 2."""
    return storage.basename(uri).startswith("episode_")


def check_rows(file: TensorFile, rows: int, episodes: Sequence[Episode]) -> None:
    """Refuse a data file that does not hold these episodes. Only one with several needs its values read for that."""
    if rows != episodes[-1].stop:
        reason = (
            f"it has {counted(rows, 'row')}, but the metadata has {counted(episodes[-1].stop, 'frame')} in "
            f"{counted(len(episodes), 'episode')} for it. Were they written by the same run?"
        )
        raise BadFileError(file.uri, reason, "bad-lengths")
    if len(episodes) == 1 or EPISODE not in (file.keys or ()):
        return
    listed = (episode for episode in episodes if episode.stop > episode.start)
    for expected, stored in zip(listed, stored_episodes(file, rows), strict=False):
        if expected != stored:
            reason = (
                f"its rows {stored.start:,} to {stored.stop - 1:,} are episode {stored.number}, but the metadata has "
                f"episode {expected.number} in the rows {expected.start:,} to {expected.stop - 1:,}. "
                "Were they written by the same run?"
            )
            raise BadFileError(file.uri, reason, "bad-lengths")


def stored_episodes(file: TensorFile, rows: int) -> list[Episode]:
    """The runs of a file's own column of episode numbers. Without one, the file is one episode."""
    if EPISODE not in (file.keys or ()) or not rows:
        return [Episode(None, 0, rows)]
    starts: list[int] = []
    numbers: list[int] = []
    offset = 0
    for block in _whole_numbers(file, EPISODE).blocks():
        values = block.reshape(-1)
        firsts = np.flatnonzero(np.r_[not numbers or values[0] != numbers[-1], values[1:] != values[:-1]])
        starts += (firsts + offset).tolist()
        numbers += values[firsts].tolist()
        offset += len(values)
    return list(map(Episode, numbers, starts, [*starts[1:], rows]))


def _episode_files(root: str) -> tuple[Entry, ...]:
    """The tables of layout 3 come first, since a converted dataset may still have the lines of layout 2."""
    store = storage.at(root)
    files, folders = store.children(f"{root}/meta")
    below = store.walk(f"{root}/{_EPISODE_TABLES}") if "episodes" in folders else ()
    tables = tuple(entry for entry in below if entry.fault or entry.uri.endswith(".parquet"))
    return tables or tuple(entry for entry in files if entry.uri == f"{root}/{_EPISODE_LINES}")


@lru_cache(maxsize=8)
def _read_once(episode_list: EpisodeList) -> dict[str, list[Episode]] | BadFileError:
    """A process reads a list once, damaged or not, however many data files it opens."""
    by_file: dict[str, list[Episode]] = defaultdict(list)
    numbers: set[int] = set()
    try:
        for entry in episode_list.files:
            if entry.fault:
                raise entry.error()
            read = _from_lines if entry.uri.endswith(".jsonl") else _from_table
            for number, length, path in read(episode_list, entry):
                if number in numbers or length < 0:
                    fault = "is listed twice" if number in numbers else f"has the length {length}"
                    raise BadFileError(entry.uri, f"episode {number} {fault}.", "bad-lengths")
                numbers.add(number)
                before = by_file[f"{episode_list.root}/{path}"]
                start = before[-1].stop if before else 0
                before.append(Episode(number, start, start + length))
    except BadFileError as error:
        return error.with_traceback(None)
    return dict(by_file)


def _from_lines(episode_list: EpisodeList, entry: Entry) -> Iterator[tuple[int, int, str]]:
    """Each episode's number, length and path."""
    path = _path_template(episode_list, _PATH_IN_LAYOUT_2)
    content = storage.at(entry.uri).fetch(entry)
    if content:
        opening.check_placeholder(entry.uri, content[: opening.LEAD_BYTES])
    for position, line in enumerate(content.splitlines(), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            number, length = record[EPISODE], record["length"]
        except (ValueError, RecursionError, KeyError, TypeError):
            number = length = None
        if type(number) is not int or type(length) is not int:
            reason = f"line {position:,} is no JSON with an episode's {EPISODE} and length. Was the file copied whole?"
            raise BadFileError(entry.uri, reason)
        yield number, length, path.format(episode_chunk=number // episode_list.chunk_size, episode_index=number)


def _from_table(episode_list: EpisodeList, entry: Entry) -> Iterator[tuple[int, int, str]]:
    """Each episode's number, length and path, in the order of their frames."""
    path, table = _path_template(episode_list, _PATH_IN_LAYOUT_3), opening.open_headers(entry)

    def column(name: str) -> Array:
        return _whole_numbers(table, name).read().reshape(-1)

    order = np.argsort(
        column("dataset_from_index" if "dataset_from_index" in (table.keys or ()) else EPISODE), kind="stable"
    )
    columns = (column(name)[order].tolist() for name in (EPISODE, "length", "data/chunk_index", "data/file_index"))
    for number, length, chunk, file in zip(*columns, strict=True):
        yield number, length, path.format(chunk_index=chunk, file_index=file)


def _whole_numbers(table: TensorFile, name: str) -> LazyArray:
    column = table.get(name) if name in (table.keys or ()) else None
    if not isinstance(column, LazyArray) or column.dtype.kind not in "iu" or column.shape[1:] not in ((), (1,)):
        raise BadFileError(table.uri, f"it has no column {name!r} with a whole number in each row.", "missing-key")
    return column


def _path_template(episode_list: EpisodeList, usual: str) -> str:
    """It may hold only the numbers that the usual one holds, so formatting it is safe."""
    path, known = episode_list.data_path or usual, _NUMBER_IN_PATH.findall(usual)
    rest = _NUMBER_IN_PATH.sub(lambda number: "" if number[1] in known else number[0], path)
    if "{" in rest or "}" in rest:
        reason = f"its data_path, {path!r}, does not suit its list of episodes, which needs one like {usual!r}."
        raise BadFileError(f"{episode_list.root}/{INFO}", reason, "wrong-path")
    return path


def _count(value: Any) -> int | None:
    return value if type(value) is int else None


def _splits(uri: str, splits: Any) -> dict[str, range]:
    """A lone split has all the episodes, so its range need not be readable."""
    if not isinstance(splits, dict) or len(splits) < 2:
        return dict.fromkeys(splits if isinstance(splits, dict) else (), range(sys.maxsize))
    ranges = {}
    for name, text in splits.items():
        if not (ends := _SPLIT.fullmatch(str(text))):
            raise BadFileError(uri, f'its split {name!r} is {text!r:.60}, and no range of episodes such as "0:80".')
        ranges[name] = range(int(ends[1] or 0), int(ends[2] or sys.maxsize))
    return ranges


def _is_camera(entry: Any) -> bool:
    return isinstance(entry, dict) and entry.get("dtype") in ("video", "image")


def _feature(entry: Any) -> Feature | None:
    """None unless it is numeric."""
    dtype = dtypes.from_name(str(entry.get("dtype"))) if isinstance(entry, dict) else None
    if dtype is None or not dtypes.is_numeric(dtype):
        return None
    shape = entry.get("shape")
    has_shape = isinstance(shape, list) and all(type(length) is int for length in shape)
    return Feature(dtypes.name_of(dtype), tuple(shape) if has_shape else None, _names(entry.get("names")))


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
