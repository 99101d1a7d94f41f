"""Checks each split, and cuts it into runs of whole utterances."""

from collections.abc import Iterator

import numpy as np

from tensormill.datasets import fairseq
from tensormill.engine.draft import Draft
from tensormill.engine.place import Place
from tensormill.engine.units import Unit
from tensormill.errors import BadFileError, raise_all
from tensormill.files import dtypes, npy
from tensormill.files.dtypes import Array
from tensormill.steps.pooling import device, segments
from tensormill.steps.pooling.settings import PoolSettings
from tensormill.storage import Entry

_MAX_FRAMES = 1 << 21
"""In a unit. Its segments take memory by the frame, however narrow the features are."""


def draft(settings: PoolSettings) -> list[Draft]:
    """Every split is checked before anything is written."""
    folder = fairseq.Folder(settings.input)
    splits = [folder.open(name) for name in dict.fromkeys(settings.split)]
    raise_all([problem for split in splits for problem in split.problems])
    return [_draft(split, settings) for split in splits]


def _draft(split: fairseq.Split, settings: PoolSettings) -> Draft:
    features = split.parts[0].tensor
    if features.dtype.itemsize == 1 and dtypes.is_float(features.dtype):
        raise BadFileError(features.source.uri, "8-bit floats cannot be written to .npy. Save them as float16.")
    clusters, merged, line_ends = _clusters(split, settings)
    pooled = segments.pooled_lengths(merged, settings)
    row_bytes = features.shape[1] * features.dtype.itemsize
    header = npy.header(features.dtype, (int(pooled.sum()), features.shape[1]))
    positions = len(header) + np.append(0, np.cumsum(pooled)) * row_bytes
    units = []
    for part, row, first, lengths in _ranges(split, min(_MAX_FRAMES, max(1, settings.unit_size // row_bytes))):
        facts = {"row": row, "lengths": lengths.tolist(), "at": int(positions[first])}
        if clusters:
            facts["lines"] = [line_ends[first], line_ends[first + len(lengths)]]
        units.append(Unit([part.entry, *clusters], facts))
    outputs = [f"{split.name}.npy", f"{split.name}.lengths", *split.sidecars]
    outputs += [] if settings.no_report else [f"{split.name}.report.html"]
    chosen = device.resolve(settings.device)
    shared = {
        "files": split.files + clusters,
        "sidecars": split.sidecars,
        "dtype": dtypes.name_of(features.dtype),
        "shape": [int(pooled.sum()), features.shape[1]],
        "padding_only": segments.padding_only(merged, settings),
    }
    own = settings.model_copy(update={"split": (split.name,), "device": chosen, "subsample_rate": settings.rate})
    return Draft(Place(settings.out, f"{split.name}.manifest.json"), units, outputs, shared, own)


def _clusters(split: fairseq.Split, settings: PoolSettings) -> tuple[list[Entry], Array, list[int]]:
    """The cluster file if there is one, the lengths after merging, and where each line starts."""
    if not settings.cluster_dir:
        return [], split.lengths, []
    entry = fairseq.Folder(settings.cluster_dir).find(split.name, "src")
    if entry is None:
        raise BadFileError(f"{settings.cluster_dir}/{split.name}.src", "no such file. Check --cluster-dir.")
    found = [(len(starts), end) for starts, end in fairseq.cluster_runs(entry, split.lengths)]
    return [entry], np.array([runs for runs, _ in found], np.int64), [0, *(end for _, end in found)]


def _ranges(split: fairseq.Split, frames: int) -> Iterator[tuple[fairseq.Part, int, int, Array]]:
    """For each unit: its part, its first row there, its first utterance in the split, and its lengths."""
    utterance = 0
    for part in split.parts:
        rows = np.cumsum(part.lengths) - part.lengths
        firsts = np.flatnonzero(np.diff(rows // frames, prepend=-1)).tolist()
        for first, stop in zip(firsts, [*firsts[1:], len(rows)], strict=False):
            yield part, int(rows[first]), utterance + first, part.lengths[first:stop]
        utterance += len(rows)
