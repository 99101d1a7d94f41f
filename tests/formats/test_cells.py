"""Ragged columns, columns of bytes and columns of text equal what they were made from."""

import h5py
import numpy as np
import pyarrow as pa
import pytest

from tensormill import DataError
from tensormill.formats import container
from tensormill.formats.container import Cells
from tensormill.formats.tables import arrow, parquet
from tests.support import formats
from tests.support.formats import TABLES, hdf5, opened

RNG = np.random.default_rng(0)


@pytest.fixture(params=[(form, size) for form in TABLES for size in ("small", "large")], ids="-".join)
def table(request, monkeypatch):
    """Opens a table of some columns. A large file is decoded in steps, and is not checked when it is opened."""
    form, size = request.param
    if size == "large":
        monkeypatch.setattr(parquet, "_SMALL_BYTES", 0)
        monkeypatch.setattr(arrow, "_SMALL_BYTES", 0)
        monkeypatch.setattr(container, "STEP_BYTES", 100)
    return lambda columns: opened(TABLES[form](columns, 5))


def assert_cells(cells, arrays):
    assert (cells.rows, cells.dtype) == (len(arrays), arrays[0].dtype)
    for start, stop in ((0, len(arrays)), (6, 9), (2, 3), (4, 4)):
        for cell, array in zip(cells.cells(start, stop), arrays[start:stop], strict=True):
            np.testing.assert_array_equal(cell, array, strict=True)
        joined = [row.tolist() for block in cells.joined(start, stop) for row in block]
        assert joined == [row.tolist() for array in arrays[start:stop] for row in array]


@pytest.mark.parametrize(
    ("shapes", "shape"),
    [
        ([(3,), (0,), (40,), (1,)] * 3, (-1,)),
        ([(2,)] * 11 + [(5,)], (-1,)),
        ([(0, 3), (2, 3), (1, 3)] * 4, (-1, 3)),
        ([(2, 4, 3), (2, 3, 4)] * 5, (2, -1, -1)),
    ],
)
@pytest.mark.parametrize("dtype", ["f4", "?"])
def test_a_ragged_column(table, shapes, shape, dtype):
    arrays = [RNG.integers(0, 3, cell).astype(dtype) for cell in shapes]
    kind = pa.from_numpy_dtype(np.dtype(dtype))
    for _ in shape:
        kind = pa.list_(kind)
    file = table({"x": pa.array([array.tolist() for array in arrays], kind)})
    assert isinstance(file.get("x"), Cells)
    assert file.get("x").shape == shape
    assert_cells(file.get("x"), arrays)


def test_fixed_lists_and_structs_within_a_ragged_column(table):
    arrays = [RNG.random((1 + row % 3, 2)) for row in range(10)]
    kind = pa.large_list(pa.struct({"at": pa.list_(pa.float64(), 2)}))
    cells = table({"steps": pa.array([[{"at": at} for at in array] for array in arrays], kind)}).get("steps/at")
    assert cells.shape == (-1, 2)
    assert_cells(cells, arrays)


@pytest.mark.parametrize("lengths", [[2] * 10, [2] * 8 + [1, 3]], ids=["regular", "the same count of values"])
def test_any_column_can_be_read_as_cells(table, lengths):
    arrays = [RNG.random(length) for length in lengths]
    assert_cells(table({"x": arrays}).cells("x"), arrays)


def test_an_array_of_any_format_can_be_read_as_cells():
    array = RNG.random((10, 3, 2))
    cells = opened(formats.saved(lambda file: np.savez(file, x=array))).cells("x")
    assert cells.shape == (3, 2)
    assert_cells(cells, list(array))


@pytest.mark.parametrize("last", [None, [1.0, None]])
def test_a_null_in_a_ragged_column_is_named(table, last):
    with pytest.raises(DataError, match="a null in row 12"):
        list(table({"x": [[1.0], [2.0, 3.0]] * 6 + [last]}).cells("x").joined(0, 13))


def test_rows_of_varying_length_in_hdf5():
    arrays = [RNG.random(row % 4).astype("f4") for row in range(10)]

    def fill(file):
        for name, dtype in (("x", "f4"), ("raw", "u1")):
            dataset = file.create_dataset(name, (10,), h5py.vlen_dtype(dtype))
            for row, array in enumerate(arrays):
                dataset[row] = array.view(dtype)

    file = opened(hdf5(fill))
    assert_cells(file.get("x"), arrays)
    assert_cells(file.cells_from_bytes("raw", (-1,), np.dtype("f4")), arrays)


def as_bytes(arrays, kind=None, **changed):
    columns = {
        "bytes": pa.array([array.tobytes() for array in arrays], kind),
        "shape": [array.shape for array in arrays],
        "dtype": [f"torch.{array.dtype}" for array in arrays],
    }
    return columns | changed


@pytest.mark.parametrize("kind", [pa.binary(), pa.large_binary(), pa.binary_view()], ids=str)
def test_tensors_as_bytes(table, kind):
    arrays = [RNG.random((2, 1 + row % 3, 3)).astype("f2") for row in range(11)]
    file = table(as_bytes(arrays, kind))
    assert file.get("bytes").reason == "bytes"
    for cells in (
        file.cells_from_bytes("bytes", "shape", "dtype"),
        file.cells_from_bytes("bytes", (2, -1, 3), np.dtype("f2")),
    ):
        assert cells.shape == (2, -1, 3)
        assert_cells(cells, arrays)


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        ({"shape": [[2, 3]] * 7 + [[1 << 40, 1 << 40]]}, "row 7 of 'bytes' has 48 bytes"),
        ({"shape": [[2, 3]] * 7 + [[-2, -3]]}, "row 7 of 'shape' has a negative"),
        ({"shape": [[2, 3]] * 7 + [[6]]}, "'shape' .* ragged"),
        ({"dtype": ["float32"] * 8}, "row 0 of 'bytes' has 48 bytes, but float32 .* take 24"),
        ({"dtype": ["float64"] * 7 + ["int64"]}, "row 7 of 'dtype' is 'int64'"),
        ({"dtype": ["object"] * 8}, "'object', which is no float"),
        ({"bytes": [bytes(48)] * 7 + [None]}, "'bytes' holds a null in row 7"),
        ({"bytes": ["text"] * 8}, "not a column of bytes"),
    ],
)
def test_bytes_that_are_no_tensor(table, changed, cause):
    file = table(as_bytes([np.ones((2, 3))] * 8, **changed))
    with pytest.raises(DataError, match=cause):
        list(file.cells_from_bytes("bytes", "shape", "dtype").cells(0, 8))


WORDS = ["cat", "", "a café of more than twelve bytes", "cat"] * 3


def test_text_columns(table):
    columns = {
        "plain": WORDS,
        "other": pa.array(WORDS[::-1]).dictionary_encode(),
        "large": pa.array(WORDS, pa.large_string()),
        "view": pa.array(WORDS, pa.string_view()),
        "image": [{"bytes": b"\xff", "path": word} for word in WORDS],
        "category": pa.array(WORDS).dictionary_encode(),
        "number": range(12),
        "gap": [*WORDS[:11], None],
    }
    file = table(columns)
    for key in ("plain", "large", "view", "image/path", "category"):
        assert file.texts(key) == WORDS
    assert file.texts("other") == WORDS[::-1]
    assert file.texts("number") is file.texts("image/bytes") is None
    with pytest.raises(DataError, match="'gap' holds a null in row 11"):
        file.texts("gap")


@pytest.mark.parametrize("deltas", [False, True])
def test_a_stream_whose_dictionary_changes(deltas):
    def save(file):
        schema = pa.schema({"x": pa.dictionary(pa.int64(), pa.string())})
        with pa.ipc.new_stream(file, schema, options=pa.ipc.IpcWriteOptions(emit_dictionary_deltas=deltas)) as writer:
            for words in (["a"], ["a", "b"], ["c"]):
                writer.write_batch(pa.record_batch([pa.DictionaryArray.from_arrays([len(words) - 1], words)], schema))

    file = opened(formats.saved(save))
    assert file.texts("x") == file.texts("x") == ["a", "b", "c"]


def test_text_in_other_formats():
    encoded = np.char.encode(WORDS)
    file = opened(hdf5({"varying": WORDS, "fixed": encoded, "one": "café", "x": [1.0]}))
    assert [file.texts(key) for key in ("varying", "fixed", "one", "x")] == [WORDS, WORDS, ["café"], None]
    file = opened(formats.saved(lambda file: np.savez(file, unicode=WORDS, encoded=encoded, latin=[b"\xe9"])))
    assert file.texts("unicode") == file.texts("encoded") == WORDS
    with pytest.raises(DataError, match="not UTF-8"):
        file.texts("latin")
