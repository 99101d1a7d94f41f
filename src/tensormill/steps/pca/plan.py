"""Finds the splits and any given projection, and cuts the input into units."""

from dataclasses import dataclass, replace

import numpy as np

from tensormill import storage
from tensormill.dataset.layouts import fairseq
from tensormill.dataset.layouts.packed import PackedField
from tensormill.dataset.sequence_reader import Source, Unit
from tensormill.engine import devices, memory
from tensormill.engine.draft import Draft
from tensormill.engine.job import Job
from tensormill.engine.place import Place
from tensormill.engine.step import Task
from tensormill.engine.units import UnitList
from tensormill.errors import BadFileError, UsageError, raise_all
from tensormill.formats import dtypes, limits, npy, opening, values
from tensormill.formats.container import listed
from tensormill.steps.pca.components import Projection
from tensormill.steps.pca.settings import PcaSettings
from tensormill.storage import Entry
from tensormill.writers import sequences
from tensormill.writers.model import Output

MATRIX, OFFSET = "_pca_A.npy", "_pca_b.npy"
"""The endings of fairseq's files, whose names start with the number of components."""
EIGENVALUES = "eigenvalues.npy"
WIDEST = 8192
_SOLVER_BYTES, _PROCESS = 40, 200 << 20
"""For each entry of the covariance, of which LAPACK's solver holds five copies, and in any case."""


@dataclass(frozen=True)
class PcaPlan:
    source: Source
    output: Output
    dims: int
    given: tuple[Entry, Entry] | None
    """The files of an earlier projection."""
    fitted_splits: list[str]
    fitted_units: list[int]
    sidecars: dict[str, sequences.Sidecar]
    remarks: list[str]
    offsets: list[int]
    """In fairseq's layout, where each unit's rows start in their file."""


PcaJob = Job[PcaSettings, PcaPlan, Unit]
PcaTask = Task[PcaSettings, PcaPlan, Unit]


def draft(settings: PcaSettings) -> list[Draft[PcaSettings, PcaPlan, Unit]]:
    data, choice = settings.sequences(), devices.choose(settings.device)
    source, given = data.source, _given_files(settings) if settings.projection else None
    dims = len(read(given, source.width).offset) if given else settings.dims or 0
    if not given and source.width > WIDEST:
        raise limits.exceeded(settings.input, f"its width is {source.width:,}", WIDEST, "Check --axis.")
    if not given and dims > source.width:
        raise UsageError(f"{settings.input}: its rows are {source.width:,} wide, so --dims cannot be {dims:,}.")
    if not given:
        needed = _PROCESS + _SOLVER_BYTES * source.width**2
        memory.require(needed, f"{settings.input}: a fit of rows that are {source.width:,} wide", "Give it more.")
    fitted_splits, fitted_units, units = [] if given else data.training, list[int](), UnitList(Unit)
    sidecars: dict[str, sequences.Sidecar] = {}
    offsets: list[int] = []
    for split in data.splits:
        first, starts = len(units), [0]
        for unit in data.units(split, settings.unit_size):
            units.append(unit)
            starts.append(starts[-1] + (source.count(unit) if data.is_fairseq else 0))
        fitted_units += range(first, len(units)) if split in fitted_splits else ()
        if data.is_fairseq:
            header = npy.header(np.dtype(np.float32), (starts[-1], dims))
            offsets += [len(header) + 4 * dims * start for start in starts[:-1]]
            sidecars |= sequences.sidecars(data, split)
            fairseq.Folder(settings.input).check_ids(data.speech(split))  # They are copied too.
            raise_all(data.speech(split).problems)
    usual = PackedField("float32", source.with_channels((-1,) * len(source.shape), dims))
    output = replace(sequences.output_of(data), fields={source.field: usual}, channels={source.field: source.axis})
    names = [*output.names(), f"{dims}{MATRIX}", f"{dims}{OFFSET}", *([] if given else [EIGENVALUES]), *sidecars]
    names += [] if settings.no_report else ["report.html"]
    plan = PcaPlan(source, output, dims, given, fitted_splits, fitted_units, sidecars, data.remarks, offsets)
    own = settings.model_copy(update={"device": choice.device})
    return [Draft(Place(settings.out), units, names, plan, own, notes=[*data.warnings, *choice.notes])]


def _given_files(settings: PcaSettings) -> tuple[Entry, Entry]:
    """`--projection` may also name the matrix, and `--dims` chooses among several."""
    uri = settings.projection or ""
    folder = storage.parent(uri) if uri.endswith(MATRIX) else uri
    if folder == settings.out:
        raise UsageError(f"{folder}: this run would replace the projection that it reads. Choose another --out.")
    storage.require_folder(folder)
    files = {entry.uri: entry for entry in storage.at(folder).children(folder)[0]}
    matrices = [own for own in files if own.endswith(MATRIX) and uri in (own, folder)]
    if settings.dims:
        matrices = [own for own in matrices if opening.open_tensor(files[own]).shape[1:] == (settings.dims,)]
    if not matrices:
        raise BadFileError(uri, f"there is no {settings.dims or 'P'}{MATRIX}. Check --projection.", "missing-file")
    if len(matrices) > 1:
        names = listed([storage.basename(own) for own in matrices])
        raise UsageError(f"{folder}: it holds several projections: {names}. Give one of them as --projection.")
    offset = matrices[0].removesuffix(MATRIX) + OFFSET
    if offset not in files:
        raise BadFileError(offset, "no such file. It must lie beside the projection's matrix.", "missing-file")
    return files[matrices[0]], files[offset]


def read(files: tuple[Entry, Entry], width: int) -> Projection:
    matrix, offset = map(opening.open_tensor, files)
    if len(matrix.shape) != 2 or matrix.shape[0] != width or not 0 < matrix.shape[1] <= width:
        reason = f"its shape is {list(matrix.shape)}, but the features are {width:,} wide. Is it for another model?"
        raise BadFileError(matrix.uri, reason, "wrong-shape")
    if offset.shape != matrix.shape[1:]:
        reason = f"its shape is {list(offset.shape)}, but the matrix's is {list(matrix.shape)}. Are they of one run?"
        raise BadFileError(offset.uri, reason, "wrong-shape")
    projection = Projection(dtypes.widen(matrix.read()), dtypes.widen(offset.read()))
    for entry, array in zip(files, projection, strict=True):
        values.check_finite(entry.uri, array)
    return projection
