"""What exports need from a LeRobot dataset's meta/ folder: its own statistics, and GR00T's groups of joints."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from tensormill import storage
from tensormill.dataset.layouts.lerobot import Robot
from tensormill.errors import BadFileError
from tensormill.formats.documents import Json


@dataclass(frozen=True)
class Group:
    """Some dimensions of the actions, which the state has at the same place."""

    action: str
    state: str
    start: int
    stop: int


@dataclass(frozen=True)
class Meta:
    stats: dict[str, Json] = field(default_factory=dict)
    """By feature."""
    cameras: list[str] = field(default_factory=list)
    groups: dict[str, Group] = field(default_factory=dict)


NO_META = Meta()


def read(robots: Sequence[Robot], measured: Sequence[str]) -> Meta:
    """The statistics are those of the features that are not `measured`, over all of the datasets."""
    if not robots:
        return NO_META
    cameras = list(dict.fromkeys(name for robot in robots for name in robot.cameras))
    wanted = {*cameras, *(name for robot in robots for name in robot.features)}.difference(measured)
    entries: dict[str, list[Json]] = defaultdict(list)
    for robot in robots if wanted else ():
        for name, entry in _stats(robot, wanted).items():
            entries[name].append(entry)
    with _reading(", ".join(f"{robot.root}/meta" for robot in robots)):
        stats = {name: _pooled(own) for name, own in entries.items()}
    return Meta(stats, cameras, shared_groups(robots))


def shared_groups(robots: Sequence[Robot]) -> dict[str, Group]:
    """There are none unless all of the datasets have the same."""
    groups = [_groups(f"{robot.root}/meta/modality.json") for robot in robots]
    return groups[0] if groups and all(own == groups[0] for own in groups) else {}


@contextmanager
def _reading(uri: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError, AttributeError, ZeroDivisionError, RecursionError) as error:
        reason = f"it is not as LeRobot or GR00T writes it ({type(error).__name__}: {error}). Mend or remove it."
        raise BadFileError(uri, reason) from None


def _stats(robot: Robot, wanted: set[str]) -> dict[str, Json]:
    """Layout 2.1 has no figures for the whole, but those of each episode."""
    whole, by_episode = f"{robot.root}/meta/stats.json", f"{robot.root}/meta/episodes_stats.jsonl"
    if content := storage.at(whole).read(whole):
        with _reading(whole):
            return {name: dict(entry) for name, entry in json.loads(content).items() if name in wanted}
    entries: dict[str, list[Json]] = defaultdict(list)
    with _reading(by_episode):
        for line in filter(bytes.strip, (storage.at(by_episode).read(by_episode) or b"").splitlines()):
            for name, entry in json.loads(line)["stats"].items():
                if name in wanted:
                    entries[name].append(entry)
        return {name: _pooled(own) for name, own in entries.items()}


def _pooled(entries: Sequence[Json]) -> Json:
    """As in LeRobot, the quantiles are only averaged."""
    if len(entries) == 1:
        return entries[0]
    counts = [entry.get("count", [1])[0] for entry in entries]
    names = [name for name in entries[0] if all(name in entry for entry in entries)]
    tables = {name: np.array([entry[name] for entry in entries], np.float64) for name in names}
    pooled = {name: np.average(table, axis=0, weights=counts) for name, table in tables.items()}
    variances = tables["std"] ** 2 + (tables["mean"] - pooled["mean"]) ** 2
    pooled["std"] = np.sqrt(np.average(variances, axis=0, weights=counts))
    pooled |= {"min": tables["min"].min(axis=0), "max": tables["max"].max(axis=0), "count": np.array([sum(counts)])}
    return {name: pooled[name].tolist() for name in names}


def _groups(uri: str) -> dict[str, Group]:
    """Without rotations, which GR00T does not make relative by subtracting."""
    with _reading(uri):
        modalities = json.loads(storage.at(uri).read(uri) or b"{}")
        groups = {}
        for name, action in modalities.get("action", {}).items():
            state, ends = modalities.get("state", {}).get(name, {}), (int(action["start"]), int(action["end"]))
            if ends == (state.get("start"), state.get("end")) and not action.get("rotation_type"):
                keys = str(action.get("original_key", "action")), str(state.get("original_key", "observation.state"))
                groups[name] = Group(*keys, *ends)
        return groups
