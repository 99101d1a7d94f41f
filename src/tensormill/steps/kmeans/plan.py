"""Finds the splits and any given codebook, and cuts the input into units."""

from dataclasses import dataclass, replace

from tensormill import storage
from tensormill.dataset.sequence_reader import Source, Unit
from tensormill.engine import devices
from tensormill.engine.draft import Draft
from tensormill.engine.job import Job
from tensormill.engine.place import Place
from tensormill.engine.step import Task
from tensormill.engine.units import UnitList
from tensormill.errors import BadFileError, UsageError
from tensormill.formats import dtypes
from tensormill.steps.kmeans import codebook
from tensormill.steps.kmeans.settings import KmeansSettings
from tensormill.storage import Entry
from tensormill.writers import sequences
from tensormill.writers.model import Output

TEXTS = ("km", "units", "durations")
"""The endings of a split's files in fairseq's layout."""
FIELDS = ("ids", "units", "durations")
"""The same in a pack."""
DICTIONARY = "dict.km.txt"
_MOST_ROWS = 1 << 23
"""In a unit. Its ids take memory by the row, however narrow the features are."""


@dataclass(frozen=True)
class KmeansPlan:
    source: Source
    output: Output
    clusters: int
    codebook: Entry | None
    fitted_splits: list[str]
    fitted_units: list[int]
    sidecars: dict[str, sequences.Sidecar]
    remarks: list[str]

    @property
    def fitted(self) -> Source:
        return self.source.once(self.fitted_splits)


KmeansJob = Job[KmeansSettings, KmeansPlan, Unit]
KmeansTask = Task[KmeansSettings, KmeansPlan, Unit]


def draft(settings: KmeansSettings) -> list[Draft[KmeansSettings, KmeansPlan, Unit]]:
    data, choice = settings.sequences(), devices.choose(settings.device)
    source, output = data.source, replace(sequences.output_of(data), channels=dict.fromkeys(FIELDS))
    entry, clusters = _given_codebook(settings, source.width) if settings.centroids else (None, settings.clusters or 0)
    fitted_splits, fitted_units, units = [] if entry else data.training, list[int](), UnitList(Unit)
    unit_size = min(settings.unit_size, _MOST_ROWS * source.width * dtypes.named(source.dtype).itemsize)
    for split in data.splits:
        first = len(units)
        units.extend(data.units(split, unit_size))
        fitted_units += range(first, len(units)) if split in fitted_splits else ()
    sidecars: dict[str, sequences.Sidecar] = {}
    if data.is_fairseq:
        names = [*(f"{split}.{ending}" for split in data.splits for ending in TEXTS), DICTIONARY]
        for split in data.splits:  # The input's own would no longer match the ids line by line.
            copies = sequences.sidecars(data, split).items()
            sidecars |= {name: own for name, own in copies if own.dropped and not name.endswith((".km", ".src"))}
    else:
        names = output.names()
    names += [codebook.CENTROIDS, *sidecars, *([] if settings.no_report else ["report.html"])]
    plan = KmeansPlan(source, output, clusters, entry, fitted_splits, fitted_units, sidecars, data.remarks)
    own = settings.model_copy(update={"device": choice.device})
    return [Draft(Place(settings.out), units, names, plan, own, notes=[*data.warnings, *choice.notes])]


def _given_codebook(settings: KmeansSettings, width: int) -> tuple[Entry, int]:
    uri = settings.centroids or ""
    entry = storage.at(uri).stat(uri) or storage.at(uri).stat(f"{uri}/{codebook.CENTROIDS}")
    if entry is None:
        raise BadFileError(
            uri, f"no such file, nor a folder with {codebook.CENTROIDS}. Check --centroids.", "missing-file"
        )
    if entry.uri == f"{settings.out}/{codebook.CENTROIDS}":
        raise UsageError(f"{entry.uri}: this run would replace the codebook that it reads. Choose another --out.")
    clusters, own_width = codebook.read(entry).shape
    if own_width != width:
        reason = f"its centroids are {own_width:,} wide, but the features are {width:,}. Is it for another model?"
        raise BadFileError(entry.uri, reason, "wrong-shape")
    if settings.clusters not in (None, clusters):
        raise UsageError(
            f"{entry.uri}: it has {clusters:,} centroids, not {settings.clusters:,}. Leave out --clusters."
        )
    return entry, clusters
