"""A file is read whole or refused, and one that is not read is named as what it is."""

import bz2
import gzip
import io
import lzma
import pickle
import sqlite3
import zipfile

import numpy as np
import pytest
import safetensors.numpy
import torch

from tensormill import DataError, storage
from tensormill.formats import foreign, opening
from tests.support import formats
from tests.support.formats import opened, saved

WRITERS = {
    "pt": lambda x: saved(lambda file: torch.save({"x": torch.from_numpy(x)}, file)),
    "legacy": lambda x: saved(lambda file: torch.save(torch.from_numpy(x), file, _use_new_zipfile_serialization=False)),
    "npy": lambda x: saved(lambda file: np.save(file, x)),
    "object-npy": lambda x: saved(lambda file: np.save(file, {"x": x})),
    "npz": lambda x: saved(lambda file: np.savez(file, x=x)),
    "safetensors": lambda x: safetensors.numpy.save({"x": x}),
    "pickle": pickle.dumps,
    "gzip": lambda x: gzip.compress(saved(lambda file: np.save(file, x))),
    "hdf5": lambda x: formats.hdf5({"x": x}),
    **{name: lambda x, write=write: write({"x": formats.lists(x)}) for name, write in formats.TABLES.items()},
}
each_format = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)


def noise(rows):
    return np.random.default_rng(rows).random((rows, 4), np.float32)


@each_format
@pytest.mark.parametrize("rows", [(3, 3), (3, 900), (900, 3), (3, 3, 3)])
def test_joined_files(write, rows):
    parts = [write(noise(count) + number) for number, count in enumerate(rows)]
    np.testing.assert_array_equal(opened(parts[0]).tensor().read(), noise(rows[0]))
    with pytest.raises(DataError, match=r"joined|saved to twice"):
        opened(b"".join(parts)).tensor().read()


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("name", ["x.npy", "y.npy", "y"])
def test_an_archive_in_which_a_name_occurs_twice(name):
    stream = io.BytesIO(saved(lambda file: np.savez(file, x=noise(3), y=noise(3))))
    with zipfile.ZipFile(stream, "a") as archive:
        archive.writestr(name, WRITERS["npy"](noise(4)))
    with pytest.raises(DataError, match=f"'{name}' occurs twice"):
        opened(stream.getvalue())


@each_format
@pytest.mark.parametrize("tail", [b"\n", bytes(512), b"log line\n" * 10_000], ids=["newline", "zeros", "long"])
def test_trailing_bytes(write, tail):
    with pytest.raises(DataError, match="follow"):
        opened(write(noise(3)) + tail).tensor().read()


@each_format
def test_truncated_files(write):
    content = write(noise(3))
    for size in {*range(24, len(content), 7), len(content) - 8, len(content) - 1}:
        with pytest.raises(DataError, match="truncated"):
            opened(content[:size]).tensor().read()


def test_torch_saves_to_one_open_file():
    with pytest.raises(DataError, match="joined"):
        opened(saved(lambda file: [torch.save(torch.full((2,), value), file) for value in (1, 2)]))


def zip_of(*names):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "{}")
    return stream.getvalue()


def database():
    connection = sqlite3.connect(":memory:")
    connection.execute("create table items (size)")
    return connection.serialize()


NPY = WRITERS["npy"](noise(3))
FOREIGN = {
    "TFRecord": bytes.fromhex("0000000000000000 29039807 d8ea82a2") * 2,  # Two empty records.
    "Zarr": zip_of("x/.zarray", "x/0.0"),
    "zip archive": zip_of("a.pt", "b.pt"),
    "xz": lzma.compress(NPY),
    "bzip2": bz2.compress(NPY),
    "SQLite": database(),
    "image": b"\x89PNG\r\n\x1a\n" + bytes(40),
    "video": b"\0\0\0\x20ftypisom" + bytes(40),
    "audio": b"RIFF\x24\0\0\0WAVEfmt " + bytes(40),
    "JSON": b'\xef\xbb\xbf{"labels": [["a.npy", 1], ["b.npy", 2]]}\r\n',
    "CSV": b"time,x,y\r\n0.1,2,3\r\n0.2,4,5\r\n",
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n",
}


@pytest.mark.parametrize("name", FOREIGN)
def test_other_formats_are_named_by_their_content(name):
    with pytest.raises(DataError, match=name):
        opened(FOREIGN[name], "x.pt").tensor()


def test_other_formats_are_named_by_their_names():
    paths = ["a.tfrecord-00000-of-00002", "a.tfrecord-00001-of-00002", "b.zarr/x/0.0", "c.MP4", "d.npy"]
    assert foreign.summary(paths).endswith("a TFRecord file (2), a part of a Zarr store (1), a video (1).")
    assert not foreign.summary(["d.npy"])


def recognized(content):
    return opening.recognizes(storage.MemorySource("shard", content))


@each_format
def test_a_format_is_recognized_without_its_name_and_when_cut_short(write):
    content = write(noise(30))
    assert recognized(content)
    assert recognized(content[:-20])


def test_other_content_is_not_recognized():
    others = {**FOREIGN, "empty": b"", "raw": noise(9).tobytes(), "gzipped text": gzip.compress(b"a caption")}
    assert [name for name, content in others.items() if recognized(content)] == []
    assert recognized(b"MATLAB 7.3".ljust(512) + WRITERS["hdf5"](noise(3)))


def test_a_pickled_list_of_ids_and_vectors():
    vectors = noise(5)
    file = opened(pickle.dumps([(f"doc:{number}", vector) for number, vector in enumerate(vectors)]))
    np.testing.assert_equal([file.tensor(f"{number}/1").read() for number in range(5)], vectors)
    assert file.texts("3/0") == ["doc:3"]
