"""Splits that a format lists by sample and not by folder: LeRobot's `splits`, and robomimic's `mask/NAME`."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from tensormill.dataset.describe.description import Description
from tensormill.dataset.inputs import Inputs
from tensormill.dataset.layouts import lerobot
from tensormill.dataset.reader import Reader
from tensormill.dataset.schema import OTHER
from tensormill.errors import BadFileError
from tensormill.formats import opening
from tensormill.storage import Entry

_MASKS = "mask/"
_Samples = dict[str, list[str]]
"""The splits of each of a file's samples, by what follows the `#` in its name. A sample may be in several."""


@dataclass(frozen=True)
class InnerSplits:
    files: dict[str, _Samples] = field(default_factory=dict)
    """By URI. Any other file is in every split that has a name."""
    names: list[str] = field(default_factory=list)
    """An empty one stands for the samples that are in none."""

    def holds(self, uri: str, splits: Collection[str], but: Collection[str] = ()) -> bool:
        if uri not in self.files:
            return not but and any(splits)
        return len(self.outside(uri, splits, but)) < len(self.files[uri])

    def outside(self, uri: str, splits: Collection[str], but: Collection[str] = ()) -> list[str]:
        """The samples of a file that are in none of `splits`, or in one of `but`."""
        samples = ((sample, set(own or [""])) for sample, own in self.files.get(uri, {}).items())
        return [sample for sample, own in samples if own.isdisjoint(splits) or not own.isdisjoint(but)]


def find(inputs: Inputs, description: Description, reader: Reader) -> InnerSplits:
    kind = reader.schema.sample
    files = dict(_of_robots(inputs, by_rows=kind == "row"))
    headers = (header for signature in description.signatures.values() for header in signature)
    if kind in ("entry", "row") and any(own.name.startswith(_MASKS) and own.dtype == OTHER for own in headers):
        files |= {entry.uri: samples for entry in inputs.files if (samples := _of_masks(entry, reader))}
    names = {name for samples in files.values() for own in samples.values() for name in own or [""]}
    return InnerSplits(files, sorted(names or {name for robot in inputs.robots for name in robot.splits}))


def _of_robots(inputs: Inputs, *, by_rows: bool) -> Iterator[tuple[str, _Samples]]:
    """A lone split stands for all episodes. LeRobot writes one into every dataset, and tools leave its end stale."""
    for robot in inputs.robots:
        for entry in inputs.files if len(robot.splits) > 1 else ():
            if episodes := lerobot.listed_episodes([robot.episodes], entry.uri):
                splits = [[name for name, own in robot.splits.items() if at in own] for at, _, _ in episodes]
                # A file whose episodes are all in the same splits is taken or left whole, so its rows need no names.
                is_cut = by_rows and any(own != splits[0] for own in splits)
                ids = (range(start, stop) if is_cut else [at] for at, start, stop in episodes)
                yield entry.uri, {str(at): own for numbers, own in zip(ids, splits, strict=True) for at in numbers}


def _of_masks(entry: Entry, reader: Reader) -> _Samples:
    """Each mask lists the names of groups, such as `demo_7` for the entries under `data/demo_7/`."""
    with suppress(BadFileError):  # The step names the file when it reads it.
        file = opening.open_headers(entry)
        keys, place = tuple(file.keys or ()), reader.place(entry.uri)
        masks = {key.removeprefix(_MASKS): set(file.texts(key) or ()) for key in keys if key.startswith(_MASKS)}
        matches = reader.finders[place.parts[0]].match(keys).matches if place and place.parts else []
        groups = {match.entry: match.key.split("/") for match in matches if match.entry and match.field.is_array}
        samples = {at: [name for name, own in masks.items() if not own.isdisjoint(path)] for at, path in groups.items()}
        return samples if any(samples.values()) else {}
    return {}
