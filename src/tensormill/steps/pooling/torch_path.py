"""The GPU path. The same code runs on torch's CPU device."""

import queue
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch

from tensormill import storage
from tensormill.errors import TransientError
from tensormill.files import dtypes
from tensormill.files.dtypes import Array
from tensormill.files.tensor import BLOCK_BYTES, Tensor
from tensormill.steps.pooling import segments
from tensormill.steps.pooling.segments import Batch, Segments

BATCH_BYTES = 256 << 20
_IN_FLIGHT = 3


class TorchPooler:
    """Several batches are under way at once, each in its own thread and CUDA stream.

    So while one is read, another is copied or reduced, and the caller writes a third.
    """

    def __init__(self, features: Tensor, first_row: int, reduce: str, device: str) -> None:
        self._features, self._first_row, self._reduce = features, first_row, reduce
        self._device = torch.device(device)
        self._cuda = self._device.type == "cuda"
        self._row_bytes = features.shape[1] * features.dtype.itemsize
        self._rows = max(1, BATCH_BYTES // self._row_bytes)
        self._streams: queue.SimpleQueue[torch.cuda.Stream | None] = queue.SimpleQueue()
        for _ in range(_IN_FLIGHT):
            self._streams.put(torch.cuda.Stream(self._device) if self._cuda else None)

    def pool(self, stages: Sequence[Segments]) -> Iterator[Array]:
        ranges = segments.cut(stages, self._rows)
        for _, get in storage.ahead(
            lambda span: self._fitting(stages, *span), ranges, lambda _: 1 / (_IN_FLIGHT - 0.5)
        ):
            yield from get()

    def _fitting(self, stages: Sequence[Segments], first: int, stop: int) -> list[Array]:
        """Pool a range of output frames, in halves if the GPU has no room. Later batches stay that small."""
        batch = segments.batch(stages, first, stop)
        rows = batch.stop - batch.first
        if rows < 2 * self._rows or stop - first == 1:
            try:
                return [self._run(batch)]
            except torch.OutOfMemoryError:
                if stop - first == 1:
                    raise TransientError("The GPU has no room for even one window. Is another job using it?") from None
            self._rows = min(self._rows, max(1, rows // 3))
            if self._cuda:
                torch.cuda.empty_cache()
        middle = (first + stop) // 2
        return self._fitting(stages, first, middle) + self._fitting(stages, middle, stop)

    def _run(self, batch: Batch) -> Array:
        host = self._read(batch)
        with self._stream():
            frames = host.to(self._device, non_blocking=True)
            for stage in batch.stages:
                frames = reduce_segments(frames, stage, self._reduce)
            pooled = torch.empty(frames.shape, dtype=frames.dtype, pin_memory=self._cuda)
            pooled.copy_(frames, non_blocking=True)
        return dtypes.from_torch(pooled)

    def _read(self, batch: Batch) -> torch.Tensor:
        dtype = getattr(torch, dtypes.name_of(self._features.dtype))
        host = torch.empty((batch.stop - batch.first, self._features.shape[1]), dtype=dtype, pin_memory=self._cuda)
        target, step = dtypes.from_torch(host), max(1, BLOCK_BYTES // self._row_bytes)
        for at in range(0, len(target), step):
            row = self._first_row + batch.first + at
            target[at : at + step] = self._features.rows(row, row + min(step, len(target) - at))
        return host

    @contextmanager
    def _stream(self) -> Iterator[None]:
        stream = self._streams.get()
        try:
            if stream is None:
                yield
            else:
                with torch.cuda.stream(stream):
                    yield
                stream.synchronize()
        finally:
            self._streams.put(stream)


def reduce_segments(frames: torch.Tensor, stage: Segments, reduce: str) -> torch.Tensor:
    """segment_reduce adds each segment's frames in order, without atomics, so the result is deterministic."""
    starts, stops, sizes = stage
    within = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    rows = torch.from_numpy(np.minimum(np.repeat(starts, sizes) + within, np.repeat(stops - 1, sizes)))
    lengths = torch.from_numpy(sizes.copy()).to(frames.device)
    wide = torch.float32 if frames.element_size() <= 2 or frames.dtype == torch.float32 else torch.float64
    gathered = frames.to(wide).index_select(0, rows.to(frames.device))
    pooled = torch.segment_reduce(gathered, "max" if reduce == "max" else "sum", lengths=lengths, unsafe=True)
    if reduce == "mean":
        pooled /= lengths.to(wide)[:, None]
    return (pooled if frames.is_floating_point() else pooled.round()).to(frames.dtype)
