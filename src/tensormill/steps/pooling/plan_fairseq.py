"""Checks each split in fairseq's layout, and cuts it into runs of whole utterances."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from tensormill import storage
from tensormill.dataset.layouts import cluster_ids, fairseq, packed
from tensormill.dataset.layouts.packed import PackedField
from tensormill.dataset.sequences import Sequences
from tensormill.engine import devices
from tensormill.engine.draft import Draft
from tensormill.engine.place import Place
from tensormill.errors import BadFileError, UsageError, raise_all
from tensormill.formats import dtypes, npy
from tensormill.formats.container import listed
from tensormill.formats.dtypes import Array
from tensormill.steps.pooling import segments
from tensormill.steps.pooling.model import ClusterLines, PoolDraft, PoolPlan, PoolUnit, Utterances
from tensormill.steps.pooling.settings import PoolSettings
from tensormill.storage import Digest, Entry
from tensormill.writers.output import Output
from tensormill.writers.sequences import Sidecar

NO_FRAMES = "it has no frames, so --whole has nothing to make its vector from. Leave it out with --exclude-from."
_MAX_FRAMES = 1 << 21
"""In a unit. Its segments take memory by the frame, however narrow the features are."""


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


def drafts(settings: PoolSettings, data: Sequences | None) -> list[PoolDraft]:
    """Every split is checked before anything is written. `data` knows which utterances the options leave out."""
    folder = fairseq.Folder(settings.input)
    splits = [folder.open(name) for name in settings.chosen(data.splits if data else folder.split_names())]
    for split in splits:
        if not _is_pooled(folder, split):
            folder.check_ids(split)
    raise_all([problem for split in splits for problem in split.problems])
    choice = devices.choose(settings.device)
    planned = [_draft(folder, split, settings, choice, data) for split in splits]
    places = [own.place for own in planned]
    check_dictionaries(splits[0].dictionaries, [other for other in places[0].neighbours() if other not in places])
    return planned


def _is_pooled(folder: fairseq.Folder, split: fairseq.Split) -> bool:
    """Release 0.1.0 left ids beside pooled frames that do not match them. Those are neither checked nor copied."""
    return folder.find(f"{split.name}.manifest", "json") is not None


def check_dictionaries(dictionaries: Mapping[str, Entry], other_splits: Iterable[Place]) -> None:
    """Refuse to replace a dictionary that another split in the output folder was pooled with."""
    for other in other_splits:
        for name in sorted(other.owned() & dictionaries.keys()):
            uri = f"{other.folder}/{name}"
            if other.store.digest(uri) not in (None, Digest.of(storage.open_entry(dictionaries[name]).chunks())):
                split = other.manifest_name.removesuffix(".manifest.json")
                raise UsageError(
                    f"{uri}: the split {split!r} uses this dictionary, and {dictionaries[name].uri} differs from it. "
                    "Choose another output folder, or pool all splits again together, with --split."
                )


def _draft(
    folder: fairseq.Folder, split: fairseq.Split, settings: PoolSettings, choice: devices.Choice, data: Sequences | None
) -> PoolDraft:
    features = split.parts[0].tensor
    if features.dtype.itemsize == 1 and dtypes.is_float(features.dtype):
        raise BadFileError(features.source.uri, "8-bit floats cannot be written to .npy. Save them as float16.")
    clusters = _read_clusters(settings.cluster_dir, split) if settings.cluster_dir else None
    merged = clusters.run_counts if clusters else split.lengths
    dropped = data.dropped(split.name) if data else []
    is_kept = ~np.isin(np.arange(len(merged)), dropped)
    pooled = segments.pooled_lengths(merged, settings) * is_kept
    shape = int(pooled.sum()), features.shape[1]
    row_bytes = features.shape[1] * features.dtype.itemsize
    offsets = len(npy.header(features.dtype, shape)) + np.append(0, np.cumsum(pooled)) * row_bytes
    units = []
    unit_frames = min(_MAX_FRAMES, max(1, settings.unit_size // row_bytes))
    for part, row, first, lengths in _ranges(split, clusters, is_kept, unit_frames):
        if settings.whole and not lengths.all():
            number = first - _first_utterance(split, part) + int(lengths.argmin())
            raise BadFileError(f"{part.entry.uri}#{number}", NO_FRAMES, "empty")
        lines = clusters.lines(first, len(lengths)) if clusters else None
        units.append(PoolUnit(Utterances(part.entry, row, lengths.tolist(), lines, int(offsets[first]))))
    sidecars, notes = dict(split.sidecars), [*split.notes, *choice.notes]
    ids = {storage.basename(entry.uri): entry for entry in folder.ids_of(split)}
    if np.array_equal(pooled, split.lengths) and not _is_pooled(folder, split):
        sidecars |= ids
    elif ids:
        notes.append(
            f"Left out: {listed(list(ids))}, since those ids do not follow the pooled frames. "
            "For targets that do, cluster the pooled frames."
        )
    fields = {packed.UNNAMED: PackedField(dtypes.name_of(features.dtype), (-1, shape[1]))}
    output = Output("fairseq", [split.name], copies=split.dictionaries, fields=fields)
    files = [*split.files, *clusters.files] if clusters else split.files
    # A manifest's first line is the audio root.
    copies = {name: Sidecar(entry, [at + name.endswith(".tsv") for at in dropped]) for name, entry in sidecars.items()}
    remarks = data.remarks if data else []
    plan = PoolPlan(output, f"{split.name}.report.html", files, copies, remarks=remarks)
    outputs = [*output.names(), *copies, *([] if settings.no_report else [plan.report])]
    own = settings.model_copy(update={"split": (split.name,), "device": choice.device, "subsample_rate": settings.rate})
    place = Place(settings.out, f"{split.name}.manifest.json")
    return Draft(place, units, outputs, plan, own, notes=notes)


def _first_utterance(split: fairseq.Split, part: fairseq.Part) -> int:
    return sum(len(other.lengths) for other in itertools.takewhile(lambda other: other is not part, split.parts))


def _read_clusters(uri: str, split: fairseq.Split) -> _Clusters:
    folder = fairseq.Folder(uri)
    files = folder.id_files(split, "src") or folder.id_files(split, "km")
    if not files:
        raise BadFileError(f"{uri}/{split.name}.src", f"no such file, nor {split.name}.km. Check --cluster-dir.")
    run_counts, places = [], []
    for number, (entry, lengths) in enumerate(files):
        start = 0
        for run_starts, stop in cluster_ids.runs(entry, lengths):
            run_counts.append(len(run_starts))
            places.append((number, start, stop))
            start = stop
    entries = [entry for entry, _ in files]
    return _Clusters(entries, np.array(run_counts, np.int64), np.array(places, np.int64).reshape(-1, 3))


def _ranges(
    split: fairseq.Split, clusters: _Clusters | None, is_kept: Array, frames: int
) -> Iterator[tuple[fairseq.Part, int, int, Array]]:
    """For each unit: its part, its first row there, its first utterance in the split, and its lengths."""
    earlier_utterances = 0
    for part in split.parts:
        rows = np.cumsum(part.lengths) - part.lengths
        unit_of_utterance = rows // frames
        if clusters:  # A unit also ends where its file of ids does.
            unit_of_utterance += clusters.places[earlier_utterances : earlier_utterances + len(rows), 0]
        kept = is_kept[earlier_utterances : earlier_utterances + len(rows)]
        firsts = np.flatnonzero(np.diff(unit_of_utterance, prepend=-1) | np.diff(kept, prepend=False)).tolist()
        for first, stop in itertools.pairwise([*firsts, len(rows)]):
            if kept[first]:
                yield part, int(rows[first]), earlier_utterances + first, part.lengths[first:stop]
        earlier_utterances += len(rows)
