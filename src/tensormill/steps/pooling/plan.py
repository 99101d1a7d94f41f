"""Checks each split, and cuts it into runs of whole utterances."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tensormill.datasets import fairseq
from tensormill.engine.draft import Draft
from tensormill.engine.job import Job
from tensormill.engine.place import Place
from tensormill.engine.step import Task
from tensormill.errors import BadFileError, raise_all
from tensormill.files import dtypes, npy
from tensormill.files.dtypes import Array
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
    file: Entry
    run_counts: Array
    """Each utterance's length after merging."""
    line_starts: list[int]
    """Ends with the last line's end."""

    def lines(self, first: int, count: int) -> ClusterLines:
        return ClusterLines(self.file, self.line_starts[first], self.line_starts[first + count])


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
        files=[*split.files, clusters.file] if clusters else split.files,
        sidecars=split.sidecars,
        dtype=dtypes.name_of(features.dtype),
        shape=shape,
        padding_only=segments.padding_only(merged, settings),
    )
    own = settings.model_copy(update={"split": (split.name,), "device": choice.device, "subsample_rate": settings.rate})
    place = Place(settings.out, f"{split.name}.manifest.json")
    return Draft(place, units, outputs, plan, own, notes=[*split.notes, *choice.notes])


def _read_clusters(folder: str, split: fairseq.Split) -> _Clusters:
    entry = fairseq.Folder(folder).find(split.name, "src")
    if entry is None:
        raise BadFileError(f"{folder}/{split.name}.src", "no such file. Check --cluster-dir.")
    run_counts, line_starts = [], [0]
    for run_starts, line_end in fairseq.cluster_runs(entry, split.lengths):
        run_counts.append(len(run_starts))
        line_starts.append(line_end)
    return _Clusters(entry, np.array(run_counts, np.int64), line_starts)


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
