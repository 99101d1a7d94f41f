"""Parquet and Arrow columns equal the arrays that they were made from."""

import datetime
import decimal

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tensormill import DataError, storage
from tensormill.formats import container, lazy, limits, opening
from tensormill.formats.tables import arrow, parquet, table
from tests.support import formats
from tests.support.formats import TABLES, lists, opened

X = np.arange(60, dtype=np.float32).reshape(10, 6)
each_form = pytest.mark.parametrize("write", TABLES.values(), ids=TABLES)


@pytest.fixture(params=["small", "large"])
def size(request, monkeypatch):
    """A large file is decoded in steps, and is not checked when it is opened."""
    if request.param == "large":
        monkeypatch.setattr(parquet, "_SMALL_BYTES", 0)
        monkeypatch.setattr(arrow, "_SMALL_BYTES", 0)
        monkeypatch.setattr(container, "STEP_BYTES", 40)
    return request.param


@settings(max_examples=120)
@given(
    st.sampled_from(list(TABLES)),
    st.sampled_from(["f2", "f4", "f8", "i1", "u2", "i4", "u8", "?"]),
    st.lists(st.integers(1, 4), max_size=3),
    st.booleans(),
    st.integers(1, 30),
    st.randoms(use_true_random=False),
)
def test_any_box_in_any_order(size, form, dtype, row_shape, fixed, batch_rows, random):
    array = np.random.default_rng(0).integers(0, 3, (23, *row_shape)).astype(dtype)
    file = opened(TABLES[form]({"caption": ["a"] * 23, "x": lists(array, fixed=fixed)}, batch_rows))
    column = file.tensor()
    assert (column.shape, column.dtype) == (array.shape, array.dtype)
    for _ in range(4):
        box = tuple(tuple(sorted(random.randint(0, length) for _ in range(2))) for length in array.shape)
        np.testing.assert_array_equal(column.read(box), array[tuple(slice(*ends) for ends in box)], strict=True)
    np.testing.assert_array_equal(column.read(), array, strict=True)


@each_form
def test_every_column_is_a_field_or_is_named(write, size):
    columns = {
        "caption": ["a caption of some length"] * 10,
        "image": [{"bytes": b"\x89PNG", "path": "a.png"}] * 10,
        "tags": pa.array([[("a", "b")]] * 10, pa.map_(pa.string(), pa.string())),
        "kind": pa.array(["a", "b"] * 5).dictionary_encode(),
        "nothing": pa.nulls(10),
        "time": [datetime.date(2020, 1, 1)] * 10,
        "price": [decimal.Decimal("1.5")] * 10,
        "observation.state": lists(X).cast(pa.large_list(pa.float32())),
        "arm": pa.StructArray.from_arrays([pa.array(["left"] * 10), lists(X + 1)], ["side", "joints"]),
        "points": [[{"x": row, "y": -row}] * 2 for row in range(10)],
        "patch": pa.FixedShapeTensorArray.from_numpy_ndarray(X.reshape(10, 2, 3)),
        "reward": X[:, 0],
    }
    file = opened(write(columns, 4))
    rows = np.arange(10).repeat(2).reshape(10, 2)
    expected = {"observation.state": X, "arm/joints": X + 1, "points/x": rows, "points/y": -rows}
    expected |= {"patch": X.reshape(10, 2, 3), "reward": X[:, 0]}
    np.testing.assert_equal({name: field.read() for name, field in file.fields().items()}, expected)
    assert {name: entry.holds_numbers for name, entry in file.unread().items()} == {
        **dict.fromkeys(["caption", "image/bytes", "image/path", "tags", "kind", "nothing", "time", "arm/side"], False),
        "price": True,
    }
    assert file.is_table
    assert file.tensor("reward").counts_rows


def test_arrow_types_with_odd_buffers_do_not_shift_later_columns():
    columns = {
        "view": pa.array(["longer than twelve bytes"] * 10, pa.string_view()),
        "runs": pa.RunEndEncodedArray.from_arrays([10], ["a"]),
        "sparse": pa.UnionArray.from_sparse(pa.array([0] * 10, pa.int8()), [pa.array(range(10))]),
        "dense": pa.UnionArray.from_dense(
            pa.array([0] * 10, pa.int8()), pa.array(range(10), pa.int32()), [pa.array(range(10))]
        ),
        "list_view": pa.array([[1]] * 10, pa.list_view(pa.int8())),
        "x": lists(X),
    }
    np.testing.assert_array_equal(opened(formats.arrow(columns, 3)).tensor("x").read(), X)


@each_form
def test_an_extension_type_of_hugging_face(write):
    array = X.reshape(10, 2, 3)
    name = {"ARROW:extension:name": "datasets.features.features.Array2DExtensionType", "ARROW:extension:metadata": ""}
    schema = pa.schema([pa.field("x", lists(array).type, metadata=name)])
    np.testing.assert_array_equal(opened(write(pa.table([lists(array)], schema=schema))).tensor().read(), array)


@each_form
@pytest.mark.parametrize(
    ("last_rows", "cause"),
    [
        ([[1.0, 2.0], None], "a null in row 8"),
        ([[1.0, None], [3.0, 4.0]], "a null in row 7"),
    ],
)
def test_nulls_are_named(write, size, last_rows, cause):
    file = opened(write({"x": [[0.0, 0.0]] * 7 + last_rows, "y": range(9)}, 5))
    for _ in range(2):
        with pytest.raises(DataError, match=f"'x' .*{cause}"):
            file.tensor("x").verify()
    assert file.tensor("y").read().tolist() == list(range(9))


@each_form
@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ([1, 2, None], "a null in row 2"),
        ([{"a": 1}, None, {"a": 2}], "a null in row 1"),
        ([None, [1], [2]], "a null in row 0"),
        ([[[1, 2], [3, 4]], [[1, 2], [3]]], "lists of several lengths within row 1"),
    ],
)
def test_an_irregular_column_is_listed_as_unread(write, column, cause):
    (entry,) = opened(write({"x": column})).unread().values()
    assert cause in entry.reason
    assert entry.holds_numbers


@each_form
def test_no_rows_and_empty_lists(write, size):
    assert opened(write({"x": lists(X, fixed=True)[:0]})).tensor().read().shape == (0, 6)
    assert opened(write({"x": lists(X)[:0]})).tensor().read().shape == (0, 0)
    assert opened(write({"x": pa.array([[], []], pa.list_(pa.int8()))})).tensor().read().shape == (2, 0)


@each_form
def test_two_columns_of_one_name(write):
    fields = opened(write(pa.table([[1], [2]], names=["a", "a"]))).fields()
    assert {name: field.read().item() for name, field in fields.items()} == {"a": 1, "a#2": 2}


def test_a_page_that_fails_its_checksum():
    content = formats.parquet({"x": X.ravel()}, compression=None, use_dictionary=False, write_page_checksum=True)
    with pytest.raises(DataError, match="CRC"):
        opened(content.replace(X[3].tobytes(), X[4].tobytes())).tensor().read()


def test_a_summary_of_other_parquet_files_is_not_read_as_data():
    parts = []
    formats.parquet({"x": X.ravel()}, metadata_collector=parts)
    parts[0].set_file_path("part-0.parquet")
    with pytest.raises(DataError, match="only describes other Parquet files"):
        opened(formats.saved(parts[0].write_metadata_file))


def test_a_huge_row_group_is_not_cut_into_units(monkeypatch):
    monkeypatch.setattr(table, "SPLITTABLE_BYTES", 100)
    for rows, splittable in ((10, False), (2, True)):
        file = opened(formats.parquet({"x": lists(X)}, rows))
        file.tensor()
        assert file.splittable == splittable


@pytest.mark.parametrize(
    ("limit", "form"),
    [
        *((limit, form) for limit in ("PIECE_BYTES", "FOOTER_BYTES", "FIELDS") for form in ("parquet", "stream")),
        ("BATCHES", "arrow"),
        ("NESTING", "arrow"),
        ("PATH_CHARACTERS", "arrow"),
    ],
)
def test_limits(monkeypatch, limit, form):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(DataError, match="over the limit of 1\\."):
        opened(TABLES[form]({limit: lists(X.reshape(10, 2, 3)), form: X[:, 0]}, 2)).fields()


@pytest.mark.parametrize("form", ["parquet", "feather"])
def test_many_columns_side_by_side_are_each_read_once(monkeypatch, form):
    monkeypatch.setattr(parquet, "_SMALL_BYTES", 0)
    monkeypatch.setattr(arrow, "_SMALL_BYTES", 0)
    monkeypatch.setattr(lazy, "_CACHE_BYTES", 1 << 20)
    values = np.random.default_rng(0).integers(1 << 30, size=(20, 10_000))
    content, sizes = TABLES[form]({f"c{number}": column for number, column in enumerate(values)}), []

    class Counted(storage.Source):
        def _read(self, offset, size):
            sizes.append(size)
            return memoryview(content)[offset : offset + size]

    columns = opening.open_file(Counted("file", len(content))).fields().values()
    for start in range(0, 10_000, 1000):
        np.testing.assert_equal([column.rows(start, start + 1000) for column in columns], values[:, start:][:, :1000])
    assert sum(sizes) < 1.5 * len(content)


def test_many_columns_of_one_name():
    keys = opened(formats.arrow(pa.table([[1]] * 41, names=["a#3", *"a" * 40]))).keys
    assert sorted(keys) == sorted(["a", *(f"a#{number}" for number in range(2, 42))])
