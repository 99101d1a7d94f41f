"""Pooling on a GPU. The same code runs on torch's CPU device."""

import queue
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch

from tensormill import storage
from tensormill.errors import TransientError
from tensormill.formats import dtypes, values
from tensormill.formats.dtypes import Array
from tensormill.formats.lazy import BLOCK_BYTES, LazyArray
from tensormill.steps.pooling import integers, segments
from tensormill.steps.pooling.segments import LONGEST_IN_FLOAT32, Batch, Segments

BATCH_BYTES = 256 << 20
_IN_FLIGHT = 3


class TorchPooler:
    """Several batches are under way at once, each in its own thread and CUDA stream.

    So while one is read, another is copied or reduced, and the caller writes a third.
    """

    def __init__(self, features: LazyArray, first_row: int, reduce: str, device: str) -> None:
        self._features, self._first_row, self._reduce = features, first_row, reduce
        self._device = torch.device(device)
        self._cuda = self._device.type == "cuda"
        self._is_float = dtypes.is_float(features.dtype)
        self._dtype = getattr(torch, dtypes.name_of(features.dtype)) if self._is_float else torch.int64
        self._row_bytes = features.shape[1] * self._dtype.itemsize
        self._rows = max(1, BATCH_BYTES // self._row_bytes)
        self._streams: queue.SimpleQueue[torch.cuda.Stream | None] = queue.SimpleQueue()
        for _ in range(_IN_FLIGHT):
            self._streams.put(torch.cuda.Stream(self._device) if self._cuda else None)

    def pool(self, reductions: Sequence[Segments]) -> Iterator[Array]:
        spans = segments.cut(reductions, self._rows)
        share = 1 / (_IN_FLIGHT - 0.5)  # `ahead` starts batches until their shares pass 1.
        for _, get in storage.ahead(lambda span: self._fitting(reductions, *span), spans, lambda _: share):
            yield from get()

    def _fitting(self, reductions: Sequence[Segments], first: int, stop: int) -> list[Array]:
        """Pool a range of output frames, in halves if the GPU has no room. Later batches stay that small."""
        batch = segments.batch(reductions, first, stop)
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
        return self._fitting(reductions, first, middle) + self._fitting(reductions, middle, stop)

    def _run(self, batch: Batch) -> Array:
        host = self._read(batch)
        with self._stream():
            frames = host.to(self._device, non_blocking=True)
            for reduction in batch.reductions:
                frames = reduce_segments(frames, reduction, self._reduce)
            pooled = torch.empty(frames.shape, dtype=frames.dtype, pin_memory=self._cuda)
            pooled.copy_(frames, non_blocking=True)
        result = dtypes.from_torch(pooled)
        return result if self._is_float else integers.from_int64(result, self._features.dtype)

    def _read(self, batch: Batch) -> torch.Tensor:
        shape = batch.stop - batch.first, self._features.shape[1]
        host = torch.empty(shape, dtype=self._dtype, pin_memory=self._cuda)
        target, step = dtypes.from_torch(host), max(1, BLOCK_BYTES // self._row_bytes)
        for at in range(0, len(target), step):
            row = self._first_row + batch.first + at
            block = self._features.rows(row, row + min(step, len(target) - at))
            values.check_finite(self._features.uri, block, [row])
            target[at : at + step] = block if self._is_float else integers.to_int64(block)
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


def reduce_segments(frames: torch.Tensor, reduction: Segments, reduce: str) -> torch.Tensor:
    """`frames` holds floats or int64."""
    gathered = frames.index_select(0, torch.from_numpy(reduction.rows()).to(frames.device))
    sizes = torch.from_numpy(reduction.sizes.copy()).to(frames.device)
    if not frames.is_floating_point():
        return _reduce_integers(gathered, sizes, reduce)
    wide = gathered.to(torch.promote_types(frames.dtype, torch.float32))
    if reduce == "max":
        return torch.segment_reduce(wide, "max", lengths=sizes, unsafe=True).to(frames.dtype)
    means = _mean(wide, sizes)
    if wide.dtype == torch.float32:
        needs_float64 = (sizes > LONGEST_IN_FLOAT32) | ~means.isfinite().all(dim=1)
        if needs_float64.any():
            means = torch.where(needs_float64[:, None], _mean(wide.double(), sizes).float(), means)
    return means.to(frames.dtype)


def _mean(gathered: torch.Tensor, sizes: torch.Tensor) -> torch.Tensor:
    """segment_reduce adds each segment's frames in order, without atomics, so the result is deterministic."""
    return torch.segment_reduce(gathered, "sum", lengths=sizes, unsafe=True) / sizes.to(gathered.dtype)[:, None]


def _reduce_integers(gathered: torch.Tensor, sizes: torch.Tensor, reduce: str) -> torch.Tensor:
    """segment_reduce takes no integers. Their sums and maxima are the same in any order, so scattering will do."""
    segment_of_row = torch.repeat_interleave(sizes)
    zeros = gathered.new_zeros(len(sizes), gathered.shape[1])
    if reduce == "max":
        index = segment_of_row[:, None].expand_as(gathered)
        return zeros.scatter_reduce(0, index, gathered, "amax", include_self=False)
    return integers.mean(gathered, sizes[:, None], lambda halves: zeros.index_add(0, segment_of_row, halves))
