"""The limit on inflation holds for a file's arrays together."""

import gzip
import json
import pickle
import tracemalloc

import numpy as np
import pyarrow as pa
import pytest
import torch

from tensormill import DataError
from tensormill.formats import limits
from tensormill.formats.container import Cells
from tests.support import formats
from tests.support.formats import opened, saved

ZEROS = np.zeros(100_000)
NOISE = np.random.default_rng(0).random(len(ZEROS))


@pytest.fixture(autouse=True)
def _lower_limits(monkeypatch):
    """One array is below the floor, and twelve are over the limit."""
    monkeypatch.setattr(limits, "INFLATION_FLOOR", ZEROS.nbytes * 3 // 2)
    monkeypatch.setattr(limits, "INFLATION", 5)


def same_bytes(names):
    entry = {"dtype": "F64", "shape": NOISE.shape, "data_offsets": [0, NOISE.nbytes]}
    header = json.dumps(dict.fromkeys(names, entry)).encode()
    return len(header).to_bytes(8, "little") + header + NOISE.tobytes()


def as_pt(value):
    return saved(lambda file: torch.save(value, file))


def as_npz(save, arrays):
    return saved(lambda file: save(file, **arrays))


RAGGED = pa.ListArray.from_arrays([0, 1, len(ZEROS)], ZEROS)
WRITERS = {
    "zip members": lambda names: as_npz(np.savez_compressed, dict.fromkeys(names, ZEROS)),
    "broadcast views": lambda names: as_pt({name: torch.zeros(1).double().expand(len(ZEROS)) for name in names}),
    "views of one storage": lambda names: as_pt(dict.fromkeys(names, torch.from_numpy(NOISE))),
    "sparse tensors": lambda names: as_pt({name: torch.from_numpy(ZEROS).to_sparse() for name in names}),
    "repeated references": lambda names: pickle.dumps(dict.fromkeys(names, NOISE)),
    "stacks": lambda names: pickle.dumps({name: [{"x": row}] * 100 for name in names for row in [NOISE[:1000]]}),
    "object members": lambda names: as_npz(np.savez, {name: [{"x": NOISE[:1000]}] * 100 for name in names}),
    "safetensors": same_bytes,
    "hdf5 chunks": lambda names: formats.hdf5(dict.fromkeys(names, ZEROS), compression="gzip"),
    "parquet": lambda names: formats.parquet(dict.fromkeys(names, ZEROS)),
    "arrow": lambda names: formats.arrow(dict.fromkeys(names, ZEROS), compression="zstd"),
    "ragged parquet": lambda names: formats.parquet(dict.fromkeys(names, RAGGED)),
    "ragged arrow": lambda names: formats.arrow(dict.fromkeys(names, RAGGED), compression="zstd"),
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_arrays_that_each_keep_the_limit(write):
    (entry,) = opened(write("a")).entries().values()
    assert isinstance(entry, Cells) or entry.read().nbytes == ZEROS.nbytes
    with pytest.raises(DataError, match="over the limit of 5 times"):
        opened(write("abcdefghijkl")).entries()


def test_gzip_does_not_multiply_the_limit():
    content = pickle.dumps(dict.fromkeys("abcd", ZEROS))
    assert len(opened(content).fields()) == 4
    with pytest.raises(DataError, match="over the limit"):
        opened(gzip.compress(content)).fields()


@pytest.mark.parametrize("write", [formats.parquet, formats.arrow])
def test_text_that_repeats_one_value_of_a_dictionary(write):
    file = opened(write({"x": pa.DictionaryArray.from_arrays([0] * 1000, ["long" * 1000])}))
    with pytest.raises(DataError, match="over the limit"):
        file.texts("x")


def test_repeated_bytes_count_over_separate_reads_and_only_once():
    file = opened(formats.parquet({"x": pa.DictionaryArray.from_arrays([0] * 100, [NOISE[:5000].tobytes()])}))
    cells = file.cells_from_bytes("x", (5000,), NOISE.dtype)
    for _ in range(100):
        np.testing.assert_array_equal(next(cells.cells(0, 1)), NOISE[:5000])
    with pytest.raises(DataError, match="over the limit"):
        [next(cells.cells(row, row + 1)) for row in range(100)]


def test_arrays_that_share_their_bytes_in_an_old_pickle_are_not_copied():
    reduced = NOISE.__reduce__()

    class Twin:
        def __reduce__(self):
            return reduced

    content = pickle.dumps([Twin() for _ in range(50)], 2)
    tracemalloc.start()
    file = opened(content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(file.tensor("49").read(), NOISE)
    assert peak < 10 * len(content)
