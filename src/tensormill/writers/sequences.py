"""Writes what a step makes of each row of a dataset, in the samples, the order and the splits of that dataset."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from tensormill import storage
from tensormill.dataset.layouts import cluster_ids, fairseq
from tensormill.dataset.sequence_reader import Batch, Source
from tensormill.dataset.sequences import Sequences
from tensormill.engine.publish import Outputs
from tensormill.formats import npy, text
from tensormill.formats.dtypes import Array, DType
from tensormill.formats.lazy import BLOCK_BYTES, RowRange
from tensormill.formats.tensor import Tensor, c_strides
from tensormill.storage import Entry
from tensormill.writers.model import Output, Samples
from tensormill.writers.shard import ShardWriter


@dataclass(frozen=True)
class Sidecar:
    """A text file beside fairseq's features, which is copied without the lines of the excluded utterances."""

    entry: Entry
    dropped: list[int]
    """Counted from 0."""

    def chunks(self) -> Iterator[bytes | memoryview]:
        source, dropped = storage.open_entry(self.entry), set(self.dropped)
        if not dropped:
            return iter(source.chunks())
        return (line + b"\n" for number, (line, _) in enumerate(text.lines(source)) if number not in dropped)


def output_of(data: Sequences) -> Output:
    return Output("fairseq" if data.is_fairseq else "pack", data.splits, data.classes)


def sidecars(data: Sequences, split: str) -> dict[str, Sidecar]:
    """By the names of their copies: the split's manifest, transcripts and cluster ids, and the dictionaries."""
    speech, dropped, folder = data.speech(split), data.dropped(split), fairseq.Folder(data.dataset.roots[0])
    ids = {f"{split}.{ending}": entry for ending in cluster_ids.EXTENSIONS if (entry := folder.find(split, ending))}
    copies = {name: Sidecar(entry, []) for name, entry in speech.dictionaries.items()}
    for name, entry in (speech.sidecars | ids).items():
        copies[name] = Sidecar(entry, [number + name.endswith(".tsv") for number in dropped])  # After the audio root.
    return copies


def stage_sidecars(outputs: Outputs, copies: Mapping[str, Sidecar]) -> None:
    for name, sidecar in copies.items():
        with outputs.writing(name) as path, path.open("wb") as file:
            file.writelines(sidecar.chunks())


def npy_bytes(array: Array) -> bytes:
    return npy.header(array.dtype, array.shape) + array.tobytes()


def add(samples: Samples, field: str, source: Source, batch: Batch, blocks: Iterable[Array]) -> None:
    """Add a batch's samples. `blocks` has one row or one number for each of its rows.

    Rows take the place of the channels, and numbers leave a sample without that axis.
    """
    blocks = iter(blocks)
    first = next(blocks)
    blocks, labels = itertools.chain([first], blocks), batch.labels or None
    axis = source.axis if first.ndim > 1 else None
    width = first.shape[1:] if axis else ()
    if axis == -1 and len(source.shape) == 1:
        samples.add_sequences(field, batch.names, batch.lengths, blocks, labels)
    elif batch.rows.nbytes > BLOCK_BYTES and len(batch.names) == 1:
        spooled = _spooled(batch.names[0], blocks, first.dtype, (*batch.shapes[0], *width), axis)
        samples.add(batch.names[0], {field: spooled}, labels[0] if labels else None)
    else:
        rows, row = np.concatenate(list(blocks)), 0
        for name, numbers, start, stop in _runs(batch):
            size = int(batch.lengths[start]) * (stop - start)
            stack = rows[row : row + size].reshape(stop - start, *batch.shapes[start], *width)
            stack, row = np.moveaxis(stack, -1, axis) if axis else stack, row + size
            own = labels and labels[start:stop]
            if numbers:
                assert isinstance(samples, ShardWriter)
                # `add_rows` takes its range from a whole column, so the stack stands at that range's place.
                column = RowRange(Tensor.of(name, stack), -numbers.start, len(numbers))
                samples.add_rows(name, {field: column}, numbers.start, numbers.stop, own)
            else:
                samples.add(name, {field: stack[0, ...]}, own[0] if own else None)


def _runs(batch: Batch) -> Iterator[tuple[str, range | None, int, int]]:
    """A name, its numbers and a range of the batch, for samples such as `a#7` and `a#8` that have one shape.

    Those are far quicker to write together. Any other sample comes alone, without numbers.
    """
    names, shapes, start = batch.names, batch.shapes, 0
    while start < len(names):
        name, mark, number = names[start].rpartition("#")
        stop = start + 1
        if mark and number.isdecimal() and len(number) < 10 and str(int(number)) == number:
            shift = int(number) - start
            while stop < len(names) and names[stop] == f"{name}#{stop + shift}" and shapes[stop] == shapes[start]:
                stop += 1
            yield name, range(start + shift, stop + shift), start, stop
        else:
            yield names[start], None, start, stop
        start = stop


def _spooled(name: str, blocks: Iterable[Array], dtype: DType, shape: tuple[int, ...], axis: int | None) -> Tensor:
    """A sample that may exceed the memory, in a scratch file. Its last axis moves to `axis`."""
    order = list(range(len(shape)))
    if axis is not None:
        order.insert(len(shape) + axis, order.pop())
    file, strides = storage.spool(name, (block.tobytes() for block in blocks)), c_strides(shape)
    return Tensor(file, 0, dtype, tuple(shape[at] for at in order), tuple(strides[at] for at in order))
