"""fairseq's layout: each split's rows in one .npy file, and its sequences' lengths in a text file.

Pods write a piece each, which the merge has the store join. Where a unit knows its offset, workers on one machine
write straight into their own ranges of one file on a disk, which halves the writing. Any attempt at a unit writes the
same bytes there, and the merge checks each range against its unit's result.
"""

import os
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from typing import Any, BinaryIO

import google_crc32c
import numpy as np

from tensormill import storage
from tensormill.dataset.label_tables import Label
from tensormill.dataset.layouts import packed
from tensormill.dataset.layouts.packed import PackedField
from tensormill.engine.job import AnyJob
from tensormill.engine.publish import Outputs
from tensormill.engine.records import Record
from tensormill.engine.results import ResultWriter
from tensormill.engine.step import Task
from tensormill.errors import BadFileError, DataError, TransientError
from tensormill.formats import documents, dtypes, npy
from tensormill.formats.container import listed
from tensormill.formats.dtypes import Array
from tensormill.formats.lazy import LazyArray
from tensormill.storage import Digest
from tensormill.writers.model import Output, Value, Written, bytes_of, checked_array

_SHARED = ".shared.npy"
_LENGTHS = "samples.lengths"


@dataclass
class Piece:
    """One unit's rows."""

    split: str
    name: str
    """Of its file, within the work folder."""
    offset: int = 0
    size: int = 0
    crc32c: int = 0
    field: PackedField | None = None
    """With -1 for the length. None if the unit had no rows to show it."""

    @property
    def digest(self) -> Digest:
        return Digest(self.size, self.crc32c)


_PIECE = Record("samples.piece", Piece)


@contextmanager
def unit(
    task: Task[Any, Any, Any], result: ResultWriter, output: Output, split: str, offset: int | None
) -> Iterator["_PieceWriter"]:
    job = task.job
    if offset is not None and task.one_machine and job.store.writes_in_place(job.work):
        piece = Piece(split, f"{output.splits.index(split)}{_SHARED}", offset)
        descriptor = os.open(job.in_work(piece.name), os.O_WRONLY | os.O_CREAT, 0o666)
        with open(descriptor, "wb") as file, storage.flushing(descriptor):
            file.seek(offset)
            yield (writer := _PieceWriter(file, piece))
            file.flush()
    else:
        uri = Outputs(job).staging_uri("piece.bin")
        piece = Piece(split, uri.removeprefix(f"{job.work}/"))
        with job.store.writing(uri) as path, path.open("wb") as file:
            yield (writer := _PieceWriter(file, piece))
    result.put(_LENGTHS, np.array(writer.lengths, np.int64))
    result.save(_PIECE, piece)


class _PieceWriter:
    """The `Samples` of fairseq's layout, which has no place for names and labels. It fills in `piece`."""

    def __init__(self, file: BinaryIO, piece: Piece) -> None:
        self._file, self._piece = file, piece
        self.lengths = array("q")

    def add(self, name: str, fields: Mapping[str, Value], label: Label | None = None) -> None:
        rows = next(iter(fields.values()), "")
        if len(fields) != 1 or isinstance(rows, str):
            reason = f"it has the fields {listed(list(fields))}, but fairseq's layout holds one array for a sample."
            raise BadFileError(name, reason, "ambiguous-key")
        self.lengths.append(self._write(name, rows.read() if isinstance(rows, LazyArray) else np.asarray(rows)))

    def add_sequences(
        self,
        field: str,
        names: Sequence[str],
        lengths: Sequence[int] | Array,
        blocks: Iterable[Array],
        labels: Sequence[Label] | None = None,
    ) -> None:
        origin = f"{names[0]} or a later sample" if len(names) else self._piece.split
        if sum(self._write(origin, block) for block in blocks) != np.sum(lengths):
            raise ValueError("The blocks do not have the rows that the lengths add up to.")
        self.lengths.extend(map(int, lengths))

    def count_input(self, sums: Mapping[str, int]) -> None:
        """This layout does not grow."""

    def _write(self, name: str, rows: Array) -> int:
        piece, own = self._piece, PackedField(dtypes.name_of(rows.dtype), (-1, *rows.shape[1:]))
        if rows.ndim != 2 or own.dtype.startswith("float8"):
            reason = f"it is {own.dtype} {list(rows.shape)}, but fairseq reads [frames, width], and no 8-bit floats."
            raise BadFileError(name, reason, "wrong-shape" if rows.ndim != 2 else "wrong-dtype")
        piece.field = _only(name, [piece.field, own])
        data = bytes_of(checked_array(name, None, rows)).data
        self._file.write(data)
        piece.size, piece.crc32c = piece.size + len(data), google_crc32c.extend(piece.crc32c, data)
        return len(rows)


def _only(where: str, fields: Iterable[PackedField | None]) -> PackedField:
    distinct = list(dict.fromkeys(field for field in fields if field))
    if not distinct:
        raise DataError(f"{where}: there are no rows to write.")
    if len(distinct) > 1:
        reason = f"there is both {distinct[0]} and {distinct[1]}, but fairseq's layout has one dtype and one width."
        raise BadFileError(where, reason, "wrong-shape")
    return distinct[0]


def stage(job: AnyJob, pass_name: str, outputs: Outputs, output: Output, units: Sequence[int]) -> Written:
    results = list(job.results(pass_name, lambda result: (result.load(_PIECE), result.get(_LENGTHS).copy()), units))
    with ThreadPoolExecutor(16 if job.store.high_latency else 4) as pool:
        are_sound = list(pool.map(lambda result: _digest(job, result[0]) == result[0].digest, results))
    job.discard(pass_name, [index for index, is_sound in zip(units, are_sound, strict=True) if not is_sound])
    usual = [PackedField(field.dtype, (-1, *field.shape[1:])) for field in output.fields.values()]
    field = _only(job.folder, [*usual, *(piece.field for piece, _ in results)])
    counts = {}
    for split in output.splits:
        own = [result for result in results if result[0].split == split]
        lengths = [length for _, part in own for length in part.tolist()]
        header = npy.header(field.stored_dtype, (sum(lengths), *field.shape[1:]))
        _join(job, header, [piece for piece, _ in own], outputs, f"{split}.npy")
        outputs.write(f"{split}.lengths", "".join(f"{length}\n" for length in lengths).encode())
        counts[split] = len(lengths)
    return Written({"outputs_format": documents.tag("pooled")}, counts, {packed.UNNAMED: field})


def _join(job: AnyJob, header: bytes, pieces: Sequence[Piece], outputs: Outputs, name: str) -> None:
    expected = reduce(Digest.then, (piece.digest for piece in pieces), Digest.of([header]))
    if pieces and all(piece.name.endswith(_SHARED) for piece in pieces):
        uri = job.in_work(pieces[0].name)
        with open(uri, "r+b") as file:
            file.write(header)  # Last, so that an unfinished file never looks valid.
            file.truncate(expected.size)
    else:
        head, uri = outputs.staging_uri("header.bin"), outputs.staging_uri(name)
        job.store.write(head, header)
        job.store.compose([head, *(_own_file(job, piece, outputs) for piece in pieces)], uri)
        if job.store.digest(uri) != expected:
            raise TransientError(f"{uri}: the joined file has the wrong checksum. Run again.")
    outputs.adopt(name, uri, expected)


def _own_file(job: AnyJob, piece: Piece, outputs: Outputs) -> str:
    """A file that holds just this piece. It lies in the shared file if one machine began what pods finished."""
    if not piece.name.endswith(_SHARED):
        return job.in_work(piece.name)
    uri = outputs.staging_uri("piece.bin")
    with job.store.writing(uri, flush=False) as path, path.open("wb") as file:
        file.writelines(_open(job, piece).chunks(piece.offset, piece.size))
    return uri


def _open(job: AnyJob, piece: Piece) -> storage.Source:
    uri = job.in_work(piece.name)
    return storage.FileSource(uri, os.open(uri, os.O_RDONLY))


def _digest(job: AnyJob, piece: Piece) -> Digest | None:
    if not job.store.is_filesystem:
        return job.store.digest(job.in_work(piece.name))
    try:
        return Digest.of(_open(job, piece).chunks(piece.offset, piece.size))
    except (FileNotFoundError, BadFileError):
        return None
