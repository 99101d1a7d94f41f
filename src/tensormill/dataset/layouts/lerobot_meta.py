"""What exports need from a LeRobot dataset's meta/ folder: its own statistics, and GR00T's groups of joints."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field

import numpy as np

from tensormill import storage
from tensormill.dataset.layouts.lerobot import Robot
from tensormill.errors import BadFileError
from tensormill.formats.documents import Json
from tensormill.formats.manifest import Manifest

_RECORD = "lerobot_meta"
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ZeroDivisionError, RecursionError)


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
    floats: list[str] = field(default_factory=list)
    """The features for which GR00T wants figures."""
    fault: str = ""
    """Why it could not be read."""

    def details(self) -> Json:
        """For the manifest of statistics, so that a merge needs no dataset."""
        return {_RECORD: asdict(self)}


NO_META = Meta()


def read(robots: Sequence[Robot], measured: Sequence[str], *, is_needed: bool) -> Meta:
    """The statistics are those of the features that are not `measured`, over all of the datasets.

    Unless it is needed, damage is only noted, for a later merge that needs it.
    """
    try:
        return _read(robots, measured) if robots else NO_META
    except BadFileError as error:
        if is_needed:
            raise
        return Meta(fault=str(error))


def _read(robots: Sequence[Robot], measured: Sequence[str]) -> Meta:
    cameras = list(dict.fromkeys(name for robot in robots for name in robot.cameras))
    wanted = {*cameras, *(name for robot in robots for name in robot.features)}.difference(measured)
    entries: dict[str, list[Json]] = defaultdict(list)
    for robot in robots if wanted else ():
        for name, entry in _stats(robot, wanted).items():
            entries[name].append(entry)
    with _reading(", ".join(f"{robot.root}/meta" for robot in robots)):
        stats = {name: _pooled(own) for name, own in entries.items()}
    floats = {name for robot in robots for name, feature in robot.features.items() if "float" in feature.dtype}
    return Meta(stats, cameras, shared_groups(robots), sorted(floats))


def recorded(folder: str) -> Meta | None:
    """That of finished statistics. Those of earlier releases have none."""
    manifest = Manifest.load(folder)
    if manifest is None or (record := manifest.document.get(_RECORD)) is None:
        return None
    with _reading(f"{folder}/manifest.json"):
        return Meta(**record | {"groups": {name: Group(**own) for name, own in record["groups"].items()}})


def merged(metas: Sequence[Meta], shares: Sequence[float]) -> Meta:
    """Without shares, each counts as its entries say, and parts of one dataset bring its entries once."""
    if faulty := [meta for meta in metas if meta.fault]:
        return faulty[0]
    stats = {}
    for name in dict.fromkeys(name for meta in metas for name in meta.stats):
        entries = [meta.stats[name] for meta in metas if name in meta.stats]
        distinct = [entry for at, entry in enumerate(entries) if entry not in entries[:at]]
        weights = [share for meta, share in zip(metas, shares, strict=False) if name in meta.stats]
        try:
            stats[name] = _pooled(entries, weights) if weights and len(distinct) > 1 else _pooled(distinct)
        except _MALFORMED:
            return Meta(fault=f"The datasets' meta/stats.json have figures for {name!r} that do not match. Mend them.")
    cameras = list(dict.fromkeys(name for meta in metas for name in meta.cameras))
    floats = sorted({name for meta in metas for name in meta.floats})
    return Meta(stats, cameras, _shared([meta.groups for meta in metas]), floats)


def shared_groups(robots: Sequence[Robot]) -> dict[str, Group]:
    return _shared([_groups(f"{robot.root}/meta/modality.json") for robot in robots])


def _shared(groups: Sequence[dict[str, Group]]) -> dict[str, Group]:
    """There are none unless all of the datasets have the same."""
    return groups[0] if groups and all(own == groups[0] for own in groups) else {}


@contextmanager
def _reading(uri: str) -> Iterator[None]:
    try:
        yield
    except _MALFORMED as error:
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


def _pooled(entries: Sequence[Json], weights: Sequence[float] = ()) -> Json:
    """As in LeRobot, the quantiles are only averaged."""
    if len(entries) == 1:
        return entries[0]
    counts = [entry.get("count", [1])[0] for entry in entries]
    names = [name for name in entries[0] if all(name in entry for entry in entries)]
    tables = {name: np.array([entry[name] for entry in entries], np.float64) for name in names}
    pooled = {name: np.average(table, axis=0, weights=weights or counts) for name, table in tables.items()}
    variances = tables["std"] ** 2 + (tables["mean"] - pooled["mean"]) ** 2
    pooled["std"] = np.sqrt(np.average(variances, axis=0, weights=weights or counts))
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
