"""Arithmetic that is written once, and runs on numpy or on a GPU.

The operators and methods that numpy's arrays and torch's tensors share do the work. `Compute` has the rest.
"""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, TypeVar

import numpy as np

from tensormill.dataset.sequence_reader import Batch
from tensormill.engine import devices
from tensormill.formats import dtypes
from tensormill.formats.dtypes import Array

T = TypeVar("T")
Matrix = Any
"""An array or a tensor, as `Compute.put` gives it."""

_CPU_VALUES = 1 << 20
"""In a slice that stays in a core's cache."""
_GPU_VALUES = 1 << 27
_MOST_THREADS = 8
"""Each holds a block and its result."""


class Compute(ExitStack):
    """BLAS gets one thread, and ours take slices of a fixed size. So their number changes no bit of a result."""

    device_name = "cpu"
    xp: Any = np
    _slice_values = _CPU_VALUES

    def __init__(self, threads: int = 1) -> None:
        from threadpoolctl import threadpool_limits

        super().__init__()
        self._threads = min(threads, _MOST_THREADS)
        self.enter_context(threadpool_limits(1, "blas"))
        self._pool = self.enter_context(ThreadPoolExecutor(self._threads))

    def put(self, array: Array, dtype: str | None = None) -> Matrix:
        """The values on the device, by default in their working type. They may share the array's memory."""
        return dtypes.widen(array).astype(dtype or dtypes.working_type(array.dtype), copy=False)

    def cast(self, matrix: Matrix, dtype: str) -> Matrix:
        return matrix.astype(dtype, copy=False)

    def get(self, matrix: Matrix) -> Array:
        return np.asarray(matrix)

    def affine(self, rows: Matrix, matrix: Matrix, offset: Matrix, out: Array) -> None:
        np.matmul(rows, matrix, out=out)
        out += offset

    def keep(self, array: Array) -> Callable[[int, int], Matrix]:
        """For rows that are used again and again. The function gives a range of them on the device."""
        return lambda start, stop: array[start:stop]

    def slices(self, work: Callable[[int, int], T], count: int, width: int, least: int = 256) -> Iterator[T]:
        """`work(start, stop)` over `count` rows, each of which needs room for `width` values."""
        return devices.in_batches(work, count, max(least, self._slice_values // width))

    def spread(self, work: Callable[[int, int], T], count: int, width: int) -> Iterable[T]:
        """The same on all threads."""
        size = max(128, self._slice_values // width // 2)
        return self._pool.map(lambda start: work(start, min(start + size, count)), range(0, count, size))

    def over(self, work: Callable[[Array], T], batches: Iterable[Batch]) -> Iterator[tuple[Batch, Iterator[T]]]:
        """Each batch, with what `work` makes of each of its blocks. The caller's thread reads while the others work."""

        def results() -> Iterator[tuple[int, Batch, Future[T]]]:
            waiting: deque[tuple[int, Batch, Future[T]]] = deque()
            for number, batch in enumerate(batches):
                for block in batch.rows.blocks() if batch.rows.nbytes else [batch.rows.read()]:
                    waiting.append((number, batch, self._pool.submit(work, block)))
                    if len(waiting) > self._threads:
                        yield waiting.popleft()
            yield from waiting

        for (_, batch), own in itertools.groupby(results(), lambda result: result[:2]):
            yield batch, (future.result() for _, _, future in own)


class TorchCompute(Compute):
    """The same code runs on torch's CPU device. A slice that does not fit the GPU is halved."""

    _slice_values = _GPU_VALUES

    def __init__(self, device: str) -> None:
        self.device_name = devices.require_gpu() if device == "cuda" else device
        import torch

        super().__init__()
        self.xp, self._device = torch, device
        self.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
        torch.set_float32_matmul_precision("highest")

    def put(self, array: Array, dtype: str | None = None) -> Matrix:
        return self.cast(dtypes.to_torch(array).to(self._device), dtype or dtypes.working_type(array.dtype).name)

    def cast(self, matrix: Matrix, dtype: str) -> Matrix:
        return matrix.to(getattr(self.xp, dtype))

    def get(self, matrix: Matrix) -> Array:
        return dtypes.from_torch(matrix.cpu())

    def affine(self, rows: Matrix, matrix: Matrix, offset: Matrix, out: Array) -> None:
        out[:] = self.get(rows @ matrix + offset)

    def keep(self, array: Array) -> Callable[[int, int], Matrix]:
        """If the GPU has no room for them all, each range is copied when it is used."""
        try:
            whole = self.put(array)
        except self.xp.OutOfMemoryError:
            return lambda start, stop: self.put(array[start:stop])
        return lambda start, stop: whole[start:stop]

    def spread(self, work: Callable[[int, int], T], count: int, width: int) -> Iterable[T]:
        return self.slices(work, count, width)


def on(device: str, threads: int) -> Compute:
    """`device` is cpu or cuda. The CPU needs no torch."""
    return TorchCompute(device) if device == "cuda" else Compute(threads)
