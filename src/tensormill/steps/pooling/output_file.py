"""Where a unit's pooled frames go, and how they become one .npy file.

Pods write a piece each, which the merge has the store join. Workers on one machine write straight into their own
ranges of one file on a disk, which halves the writing. Any attempt at a unit writes the same bytes there, and the
merge checks each range against its unit's result.
"""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from typing import BinaryIO, NamedTuple

import google_crc32c
import numpy as np

from tensormill import storage
from tensormill.engine.publish import Outputs
from tensormill.errors import BadFileError, TransientError
from tensormill.formats import dtypes, npy
from tensormill.formats.dtypes import Array
from tensormill.steps.pooling.plan import PoolJob, PoolTask
from tensormill.storage import Digest

_SHARED = "pooled.npy"


class Piece(NamedTuple):
    name: str
    """Within the work folder."""
    offset: int
    size: int
    crc32c: int

    @property
    def digest(self) -> Digest:
        return Digest(self.size, self.crc32c)


def write(task: PoolTask, blocks: Iterable[Array]) -> Piece:
    job = task.job
    if task.one_machine and job.store.writes_in_place(job.work):
        descriptor = os.open(job.in_work(_SHARED), os.O_WRONLY | os.O_CREAT, 0o666)
        with open(descriptor, "wb") as file, storage.flushing(descriptor):
            file.seek(task.unit.output_offset)
            return Piece(_SHARED, task.unit.output_offset, *_copy(blocks, file))
    uri = Outputs(job).staging_uri("piece.bin")
    with job.store.writing(uri) as path, path.open("wb") as file:
        return Piece(uri.removeprefix(f"{job.work}/"), 0, *_copy(blocks, file))


def _copy(blocks: Iterable[Array], file: BinaryIO) -> Digest:
    size = crc = 0
    for block in blocks:
        data = block.reshape(-1).view(np.uint8).data
        file.write(data)
        size, crc = size + len(data), google_crc32c.extend(crc, data)
    file.flush()
    return Digest(size, crc)


def join(job: PoolJob, pass_name: str, pieces: Sequence[Piece], outputs: Outputs, name: str) -> None:
    """Stage the whole array under `name`."""
    dtype, shape = dtypes.named(job.plan.dtype), job.plan.shape
    header = npy.header(dtype, shape)
    expected = reduce(Digest.then, (piece.digest for piece in pieces), Digest.of([header]))
    with ThreadPoolExecutor(16 if job.store.high_latency else 4) as pool:
        digests = list(pool.map(lambda piece: _digest(job, piece), pieces))
    job.discard(pass_name, [index for index, piece in enumerate(pieces) if digests[index] != piece.digest])
    if {piece.name for piece in pieces} == {_SHARED}:
        uri = job.in_work(_SHARED)
        with open(uri, "r+b") as file:
            file.write(header)  # Last, so that an unfinished file never looks valid.
            file.truncate(expected.size)
        outputs.adopt(name, uri, expected)
    else:
        head, uri = outputs.staging_uri("header.bin"), outputs.staging_uri(name)
        job.store.write(head, header)
        job.store.compose([head, *(_own_file(job, piece, outputs) for piece in pieces)], uri)
        if job.store.digest(uri) != expected:
            raise TransientError(f"{uri}: the joined file has the wrong checksum. Run again.")
        outputs.adopt(name, uri, expected)


def _own_file(job: PoolJob, piece: Piece, outputs: Outputs) -> str:
    """A file that holds just this piece. It lies in the shared file if one machine began what pods finished."""
    if piece.name != _SHARED:
        return job.in_work(piece.name)
    uri = outputs.staging_uri("piece.bin")
    with job.store.writing(uri, flush=False) as path, path.open("wb") as file:
        file.writelines(_open(job, piece).chunks(piece.offset, piece.size))
    return uri


def _open(job: PoolJob, piece: Piece) -> storage.Source:
    uri = job.in_work(piece.name)
    return storage.FileSource(uri, os.open(uri, os.O_RDONLY))


def _digest(job: PoolJob, piece: Piece) -> Digest | None:
    if not job.store.is_filesystem:
        return job.store.digest(job.in_work(piece.name))
    try:
        return Digest.of(_open(job, piece).chunks(piece.offset, piece.size))
    except (FileNotFoundError, BadFileError):
        return None
