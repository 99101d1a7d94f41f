"""Checks each split, and cuts it into runs of whole utterances."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tensormill.dataset.layouts import cluster_ids, fairseq
from tensormill.engine.draft import Draft
from tensormill.engine.job import Job
from tensormill.engine.place import Place
from tensormill.engine.step import Task
from tensormill.errors import BadFileError, raise_all
from tensormill.formats import dtypes, npy
from tensormill.formats.dtypes import Array
from tensormill.steps.pooling import device, segments
from tensormill.steps.pooling.settings import PoolSettings
from tensormill.storage import Entry

_MAX_FRAMES = 1 << 21
"""In a unit. Its segments take memory by the frame, however narrow the features are."""


@dataclass(frozen=True)
class PoolPlan:
    """The plan of one split."""

    files: list[Entry]
    """All of its input, so that a change to any file makes a new plan."""
    sidecars: dict[str, Entry]
    """By the name that their copies get."""
    dtype: str
    shape: tuple[int, int]
    """Of the output."""
    padding_only: int
    """How many output frames hold nothing but padding."""


@dataclass(frozen=True)
class ClusterLines:
    """A range of bytes in a cluster file."""

    file: Entry
    start: int
    stop: int


@dataclass(frozen=True)
class PoolUnit:
    """Consecutive utterances of one feature file."""

    features: Entry
    first_row: int
    lengths: list[int]
    clusters: ClusterLines | None
    output_offset: int
    """Where its pooled frames start in the output file, in bytes."""


PoolJob = Job[PoolSettings, PoolPlan, PoolUnit]
PoolTask = Task[PoolSettings, PoolPlan, PoolUnit]
PoolDraft = Draft[PoolSettings, PoolPlan, PoolUnit]


@dataclass(frozen=True)
class _Clusters:
    files: list[Entry]
    run_counts: Array
    """Each utterance's length after merging."""
    places: Array
    """For each utterance: which file has its line, where the line starts, and where it stops."""

    def lines(self, first: int, count: int) -> ClusterLines:
        file, start, _ = self.places[first].tolist()
        return ClusterLines(self.files[file], start, int(self.places[first + count - 1, 2]))


def draft(settings: PoolSettings) -> list[PoolDraft]:
    """Every split is checked before anything is written."""
    folder = fairseq.Folder(settings.input)
    splits = [folder.open(name) for name in dict.fromkeys(settings.split)]
    raise_all([problem for split in splits for problem in split.problems])
    choice = device.choose(settings.device)
    return [_draft(split, settings, choice) for split in splits]


def _draft(split: fairseq.Split, settings: PoolSettings, choice: device.Choice) -> PoolDraft:
    features = split.parts[0].tensor
    if features.dtype.itemsize == 1 and dtypes.is_float(features.dtype):
        raise BadFileError(features.source.uri, "8-bit floats cannot be written to .npy. Save them as float16.")
    clusters = _read_clusters(settings.cluster_dir, split) if settings.cluster_dir else None
    merged = clusters.run_counts if clusters else split.lengths
    pooled = segments.pooled_lengths(merged, settings)
    shape = int(pooled.sum()), features.shape[1]
    row_bytes = features.shape[1] * features.dtype.itemsize
    offsets = len(npy.header(features.dtype, shape)) + np.append(0, np.cumsum(pooled)) * row_bytes
    units = []
    for part, row, first, lengths in _ranges(split, min(_MAX_FRAMES, max(1, settings.unit_size // row_bytes))):
        lines = clusters.lines(first, len(lengths)) if clusters else None
        units.append(PoolUnit(part.entry, row, lengths.tolist(), lines, int(offsets[first])))
    outputs = [f"{split.name}.npy", f"{split.name}.lengths", *split.sidecars]
    if not settings.no_report:
        outputs.append(f"{split.name}.report.html")
    plan = PoolPlan(
        files=[*split.files, *clusters.files] if clusters else split.files,
        sidecars=split.sidecars,
        dtype=dtypes.name_of(features.dtype),
        shape=shape,
        padding_only=segments.padding_only(merged, settings),
    )
    own = settings.model_copy(update={"split": (split.name,), "device": choice.device, "subsample_rate": settings.rate})
    place = Place(settings.out, f"{split.name}.manifest.json")
    return Draft(place, units, outputs, plan, own, notes=[*split.notes, *choice.notes])


def _read_clusters(uri: str, split: fairseq.Split) -> _Clusters:
    files = _id_files(fairseq.Folder(uri), split)
    run_counts, places = [], []
    for number, (entry, lengths) in enumerate(files):
        start = 0
        for run_starts, stop in cluster_ids.runs(entry, lengths):
            run_counts.append(len(run_starts))
            places.append((number, start, stop))
            start = stop
    return _Clusters([entry for entry, _ in files], np.array(run_counts, np.int64), np.array(places, np.int64))


def _id_files(folder: fairseq.Folder, split: fairseq.Split) -> list[tuple[Entry, Array]]:
    files = folder.id_files(split, "src") or folder.id_files(split, "km")
    if not files:
        reason = (
            f"no such file, nor {split.name}.km. Check --cluster-dir. "
            f"Ids in other parts than the features' must be joined into {split.name}.km."
        )
        raise BadFileError(f"{folder.uri}/{split.name}.src", reason)
    if sum(len(lengths) for _, lengths in files) < len(split.lengths):
        extension = files[0][0].uri.rpartition(".")[2].lower()
        missing = next(part.stem for part in split.parts if not folder.find(part.stem, extension))
        raise BadFileError(f"{folder.uri}/{missing}.{extension}", "this part is missing. Did its job finish?")
    return files


def _ranges(split: fairseq.Split, frames: int) -> Iterator[tuple[fairseq.Part, int, int, Array]]:
    """For each unit: its part, its first row there, its first utterance in the split, and its lengths."""
    earlier_utterances = 0
    for part in split.parts:
        rows = np.cumsum(part.lengths) - part.lengths
        unit_of_utterance = rows // frames
        firsts = np.flatnonzero(np.diff(unit_of_utterance, prepend=-1)).tolist()
        for first, stop in itertools.pairwise([*firsts, len(rows)]):
            yield part, int(rows[first]), earlier_utterances + first, part.lengths[first:stop]
        earlier_utterances += len(rows)
