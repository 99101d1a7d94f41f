"""HDF5 datasets equal the arrays that they were made from, and nothing outside the file is read."""

import subprocess
import sys

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tensormill import DataError, storage
from tensormill.formats import limits, opening
from tensormill.formats.hdf5 import chunks as hdf5_chunks
from tensormill.formats.hdf5 import reader
from tensormill.formats.tensor import Tensor
from tests.support.formats import hdf5, opened

X = np.arange(60, dtype=np.float32).reshape(10, 6)


@pytest.mark.parametrize("in_scratch", [False, True])
@given(
    st.sampled_from(["<f2", "<f4", ">f8", "i1", ">u2", "<i8", "?"]),
    st.lists(st.integers(1, 9), min_size=1, max_size=3),
    st.sampled_from(["contiguous", None, "gzip", "lzf"]),
    st.randoms(use_true_random=False),
)
def test_any_box_in_any_order(monkeypatch, in_scratch, dtype, shape, layout, random):
    if in_scratch:
        monkeypatch.setattr(hdf5_chunks, "_IN_MEMORY_BYTES", 0)
        monkeypatch.setattr(hdf5_chunks, "_CHUNKS_AT_ONCE", 3)
    array = np.random.default_rng(0).integers(0, 2 if dtype == "?" else 100, shape).astype(dtype)
    chunked = {"chunks": tuple(random.randint(1, length) for length in shape), "compression": layout}
    field = opened(hdf5({"a/b": array}, **({} if layout == "contiguous" else chunked))).tensor("a/b")
    assert (field.shape, field.dtype) == (array.shape, array.dtype.newbyteorder("="))
    assert isinstance(field, Tensor) == (layout == "contiguous")
    for _ in range(6):
        box = tuple(tuple(sorted(random.randint(0, length) for _ in range(2))) for length in shape)
        np.testing.assert_array_equal(field.read(box), array[tuple(slice(*ends) for ends in box)])
    np.testing.assert_array_equal(field.read(), array)


@pytest.mark.parametrize("whole_axis", [0, 1])
@pytest.mark.parametrize("chunks", [(40, 1), (1, 30), (7, 4)])
def test_tiles_decode_each_value_once(monkeypatch, chunks, whole_axis):
    decoded, decode = [], reader._Decoder.read
    monkeypatch.setattr(reader._Decoder, "read", lambda self, box: decoded.append(decode(self, box)) or decoded[-1])
    field = opened(hdf5({"x": np.ones((40, 30), "f4")}, chunks=chunks, compression="gzip")).tensor()
    assert sum(field.read(box).sum() for box in field.tiles(500, whole_axis)) == 1200
    assert sum(part.size for part in decoded) == 1200


@pytest.mark.parametrize("options", [{}, {"libver": "latest"}, {"userblock_size": 512}, {"userblock_size": 4096}])
def test_every_dataset_is_a_field_or_is_named(options):
    records = np.zeros(10, [("time", "f8"), ("arm", [("joints", "f4", 6)]), ("name", "S4")])
    records["time"], records["arm"]["joints"] = X[:, 1], X

    def fill(file):
        file["observations/qpos"], file["rate"], file["log"], file["task"] = X, 50, records, "lift"
        file.create_dataset("mode", data=[1, 0], dtype=h5py.enum_dtype({"off": 0, "on": 1}, "i1"))
        file.create_dataset("vectors", (10,), np.dtype(("f4", 6)))[...] = X
        file.create_dataset("unwritten", (2,), "f4", fillvalue=7)
        file.create_dataset("ragged", (1,), h5py.vlen_dtype("f4"))
        file.create_dataset("jpegs", (1,), h5py.vlen_dtype("u1"))
        file["complex"], file["none"], file["empty"] = X * 1j, h5py.Empty("f4"), X[:0]
        file["alias"], file["observations/loop"] = h5py.SoftLink("/observations/qpos"), file["/"]

    file = opened(hdf5(fill, file_options=options))
    expected = {"observations/qpos": X, "rate": 50, "log/time": X[:, 1], "log/arm/joints": X, "mode": [1, 0]}
    expected |= {"vectors": X, "unwritten": [7, 7], "empty": X[:0]}
    np.testing.assert_equal({name: field.read() for name, field in file.fields().items()}, expected)
    assert {name: entry.holds_numbers for name, entry in file.unread().items()} == {
        **dict.fromkeys(["log/name", "task", "jpegs", "none", "alias", "observations/loop"], False),
        **dict.fromkeys(["ragged", "complex"], True),
    }


def test_a_user_block_that_was_added_later():
    np.testing.assert_array_equal(opened(b"MATLAB 7.3".ljust(512) + hdf5({"x": X})).tensor().read(), X)


def test_a_type_that_needs_converting_is_not_read_as_raw_bytes():
    def fill(file):
        twelve_bits = h5py.h5t.STD_I16LE.copy()
        twelve_bits.set_precision(12)
        h5py.h5d.create(file.id, b"x", twelve_bits, h5py.h5s.create_simple((2,)))
        file["x"][...] = [-5, 6]

    assert opened(hdf5(fill)).tensor().read().tolist() == [-5, 6]


def test_other_files_are_named_and_not_read(tmp_path):
    (other := tmp_path / "other.h5").write_bytes(hdf5({"x": X}))
    X.tofile(raw := tmp_path / "raw")
    with h5py.File(path := tmp_path / "links.h5", "w") as file:
        file["link"], file["by_way_of"] = h5py.ExternalLink(str(other), "/"), h5py.SoftLink("/link/x")
        file.create_dataset("stored", X.shape, X.dtype, external=[(str(raw), 0, X.nbytes)])
        layout = h5py.VirtualLayout(X.shape, X.dtype)
        layout[:] = h5py.VirtualSource(str(other), "x", X.shape)
        file.create_virtual_dataset("virtual", layout)
    with h5py.File(path) as file:
        assert all(np.array_equal(file[name], X) for name in ("by_way_of", "stored", "virtual"))
    file = opening.open_headers(storage.at("/").stat(str(path)))
    assert not file.fields()
    causes = {"link": "link to another file", "by_way_of": "'/link/x'", "stored": "another file", "virtual": "virtual"}
    for key, cause in causes.items():
        with pytest.raises(DataError, match=cause):
            file.tensor(key)


def test_a_filter_that_h5py_lacks_is_named():
    content = hdf5(lambda file: file.create_dataset("x", (4,), "f4", compression=32001, allow_unknown_filter=True))
    with pytest.raises(DataError, match="filter 32001"):
        opened(content).tensor("x")


def test_a_chunk_that_fails_its_checksum():
    field = opened(hdf5({"x": X}, fletcher32=True).replace(X[3].tobytes(), X[4].tobytes())).tensor()
    with pytest.raises(DataError, match="damaged"):
        field.verify()


@pytest.mark.parametrize("limit", ["PIECE_BYTES", "FIELDS", "NESTING", "PATH_CHARACTERS", "AXES"])
def test_limits(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(DataError, match="over the limit of 1\\."):
        opened(hdf5({"a/b/c": X, "d": X}, compression="gzip")).fields()


def test_python_ends_cleanly_with_a_file_open(tmp_path):
    (path := tmp_path / "x.h5").write_bytes(hdf5({"x": X}, chunks=True))
    script = (
        "import sys; from tensormill import storage; from tensormill.formats import opening\n"
        "assert not {'h5py', 'pyarrow'} & set(sys.modules)\n"
        "field = opening.open_headers(storage.at('/').stat(sys.argv[1])).tensor()\n"
        "print(field.read().sum(), 'pyarrow' in sys.modules)"
    )
    ran = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True, check=True)
    assert (ran.stdout, ran.stderr) == (f"{X.sum()} False\n", "")


def with_attributes(array, attributes, **options):
    return opened(hdf5(lambda file: file.create_dataset("x", data=array, **options).attrs.update(attributes)))


@pytest.mark.parametrize("options", [{}, {"compression": "gzip"}])
@pytest.mark.parametrize(
    ("stored", "attributes", "meant"),
    [
        (
            np.array([1000, -32767, 0], ">i2"),
            {"_FillValue": np.int16([-32767]), "scale_factor": 0.01, "add_offset": [270.0]},
            np.array([280, np.nan, 270]),
        ),
        (np.int16([1, 2, 3]), {"scale_factor": np.float32(0.5)}, np.float32([0.5, 1, 1.5])),
        (np.int32([-1, -2, 1 << 30]), {"missing_value": [-1, -2]}, np.array([np.nan, np.nan, 1 << 30])),
        (np.float32([1e20, 2, -9]), {"missing_value": 1e20, "_FillValue": -9}, np.float32([np.nan, 2, np.nan])),
        (np.int8([-1, -2, 3]), {"_Unsigned": "true", "_FillValue": np.int8(-1)}, np.float32([np.nan, 254, 3])),
        (np.int8([-1, -2, 3]), {"_Unsigned": np.bytes_("true")}, np.uint8([255, 254, 3])),
        (np.float16([1, 2, 3]), {"_FillValue": np.nan, "units": "K"}, np.float16([1, 2, 3])),
    ],
)
def test_packed_values_are_decoded(stored, attributes, meant, options):
    field = with_attributes(stored, attributes, **options).tensor()
    assert field.dtype == meant.dtype
    np.testing.assert_array_equal(field.read(), meant, strict=True)
    np.testing.assert_array_equal(field.rows(1, 3), meant[1:])


@pytest.mark.parametrize(
    ("stored", "attributes", "cause"),
    [
        ([1, 2], {"scale_factor": [0.1, 0.2]}, "scale_factor is not a single number"),
        ([1, 2], {"missing_value": "-999"}, "missing_value is not a single number"),
        ([True, False], {"add_offset": 1.0}, "cannot be unpacked by their add_offset"),
        ([1, (1 << 60) + 1], {"_FillValue": -1}, "too large"),
        ([0.0, 0.0], {"NAME": "This is a netCDF dimension but not a netCDF variable.  2"}, "NetCDF dimension"),
    ],
)
def test_packed_values_that_cannot_be_decoded_are_named(stored, attributes, cause):
    with pytest.raises(DataError, match=cause):
        with_attributes(stored, attributes).tensor("x").read()
