"""Every ordinary way of saving gives what torch and numpy read."""

import argparse
import collections
import gc
import os
import weakref
import zipfile

import ml_dtypes
import numpy as np
import pytest
import safetensors.torch
import torch
from hypothesis import given
from hypothesis import strategies as st

from tensormill import DataError, storage
from tensormill.formats import dtypes, limits, opening, zips
from tensormill.formats.torch import writer as pt_writer

TYPES = [
    "float32",
    "float64",
    "float16",
    "bfloat16",
    "int8",
    "uint8",
    "int16",
    "int32",
    "int64",
    "bool",
    "uint16",
    "uint64",
    "float8_e4m3fn",
    "float8_e5m2",
]
X = torch.arange(24.0).reshape(4, 6)


def opened(path, key=None):
    return opening.open_tensor(storage.at("/").stat(str(path)), key)


def same(array, tensor):
    return array.shape == tuple(tensor.shape) and torch.equal(dtypes.to_torch(array).double(), tensor.detach().double())


@given(
    st.sampled_from(TYPES), st.lists(st.integers(0, 5), max_size=4), st.booleans(), st.randoms(use_true_random=False)
)
def test_generated_views_match_torch_load(tmp_path, dtype, shape, zipped, random):
    tensor = (torch.arange(int(np.prod(shape))) % 7).reshape(shape).to(getattr(torch, dtype))
    tensor = tensor.permute(random.sample(range(len(shape)), len(shape)))
    tensor = tensor[tuple(slice(random.randint(0, 1), None, random.randint(1, 2)) for _ in shape)]
    torch.save({"x": tensor, "other": torch.ones(2)}, path := tmp_path / "x.pt", _use_new_zipfile_serialization=zipped)
    found = opened(path, "x")
    assert dtypes.name_of(found.dtype) == dtype
    assert same(found.read(), torch.load(path)["x"] if zipped else tensor)


@pytest.mark.parametrize("dtype", TYPES)
def test_safetensors(tmp_path, dtype):
    tensor = (X % 5).to(getattr(torch, dtype))
    safetensors.torch.save_file({"a": torch.ones(3), "x": tensor}, tmp_path / "x", metadata={"by": "test"})
    assert same(opened(tmp_path / "x", "x").read(), tensor)


class Tagged(torch.Tensor):
    pass


class Explodes:
    def __reduce__(self):
        return os.mkdir, (os.environ["MARKER"],)


def save_as_from_gpu(path):
    torch.save(X, path)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = b"repacked " * 40
        for name, data in members.items():
            archive.writestr(name, data.replace(b"X\3\0\0\0cpu", b"X\6\0\0\0cuda:0"))


def with_numpy(save, **arrays):
    def write(path):
        with path.open("wb") as file:
            save(file, *arrays.pop("bare", ()), **arrays)

    return write


WAYS = {
    "parameter": lambda p: torch.save(torch.nn.Parameter(X), p),
    "requires grad": lambda p: torch.save(X.clone().requires_grad_(), p),
    "subclass": lambda p: torch.save(X.as_subclass(Tagged), p),
    "gpu, deflated, with a comment": save_as_from_gpu,
    "ordered dict": lambda p: torch.save(collections.OrderedDict(x=X, step=torch.tensor(3)), p),
    "user dict": lambda p: torch.save(collections.UserDict(x=X), p),
    "objects": lambda p: torch.save({"x": X, "a": argparse.Namespace(t=X), "e": Explodes(), (1, 2): {3}}, p),
    "legacy objects": lambda p: torch.save({"e": Explodes(), "x": X}, p, _use_new_zipfile_serialization=False),
    "numpy in pt": lambda p: torch.save({"x": np.asfortranarray(X.numpy()), "n": np.float32(1)}, p),
    "numpy in protocol 5": lambda p: torch.save(X.numpy().astype(">f8"), p, pickle_protocol=5),
    "sparse": lambda p: torch.save({"x": X.to_sparse()}, p),
    "negated view": lambda p: torch.save(torch._neg_view(-X), p),
    "big-endian": with_numpy(np.save, bare=[X.numpy().astype(">f4")]),
    "fortran": with_numpy(np.save, bare=[np.asfortranarray(X.numpy())]),
    "bfloat16 npy": with_numpy(np.save, bare=[X.numpy().astype(ml_dtypes.bfloat16)]),
    "npz": with_numpy(np.savez, x=X.numpy(), name="text", names=["a", "b"], pickled=np.array([{}])),
    "compressed npz": with_numpy(np.savez_compressed, x=X.numpy(), label=3),
}


@pytest.mark.parametrize("way", WAYS)
def test_ways_of_saving(tmp_path, way, monkeypatch):
    monkeypatch.setenv("MARKER", str(tmp_path / "ran"))
    WAYS[way](path := tmp_path / "x.pt")
    tensor = opened(path)
    tensor.verify()
    assert same(tensor.read(), X)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("order", ["C", "F", "compressed"])
@pytest.mark.parametrize("axis", [None, 0, 2])
def test_tiles_of_a_large_file_cover_it_once(tmp_path, monkeypatch, order, axis):
    monkeypatch.setattr(zips, "_IN_MEMORY", 0)
    array = np.arange(40 * 300 * 7).reshape(40, 300, 7)
    save = np.savez_compressed if order == "compressed" else np.savez
    save(tmp_path / "x.npz", x=np.asfortranarray(array) if order == "F" else array)
    tensor, rebuilt = opened(tmp_path / "x.npz"), np.zeros_like(array)
    for box in tensor.tiles(30_000, axis):
        assert tensor.read(box).nbytes <= 30_000
        rebuilt[tuple(slice(*ends) for ends in box)] += tensor.read(box)
    assert np.array_equal(rebuilt, array)
    assert np.array_equal(np.concatenate(list(tensor.blocks(20_000))), array)


@pytest.mark.parametrize("extension", ["pt", "legacy", "npy", "npz", "safetensors"])
def test_every_truncation_is_named(tmp_path, extension):
    path = tmp_path / f"x.{extension}"
    {
        "pt": lambda: torch.save(X, path),
        "legacy": lambda: torch.save(X, path, _use_new_zipfile_serialization=False),
        "npy": lambda: np.save(path, X.numpy()),
        "npz": lambda: np.savez(path, x=X.numpy()),
        "safetensors": lambda: safetensors.torch.save_file({"x": X}, path),
    }[extension]()
    data = path.read_bytes()
    for size in range(1, len(data)):
        with pytest.raises(DataError, match="cut: truncated"):
            opening.open_file(storage.MemorySource("cut", data[:size])).tensor().read()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "git lfs pull"),
        (bytes(5000), "half-downloaded"),
        (b"<!DOCTYPE html><html>Please sign in", "web page"),
    ],
)
def test_placeholders_are_named(content, cause):
    with pytest.raises(DataError, match=cause):
        opening.open_file(storage.MemorySource("x.pt", content))


def test_choosing_the_key(tmp_path):
    torch.save({"a": X, "b": X + 1, "c": X.to(torch.complex64), "n": 3}, path := tmp_path / "x.pt")
    assert same(opened(path, "b").read(), X + 1)
    for key, message in [(None, "several arrays: 'a', 'b'"), ("z", "no key 'z'. Its keys: 'a'"), ("c", "complex64")]:
        with pytest.raises(DataError, match=message):
            opened(path, key)
    torch.save(X, path)
    assert same(opened(path, "ignored").read(), X)


def test_a_second_array_in_an_npy_is_not_ignored(tmp_path):
    with open(tmp_path / "x.npy", "wb") as file:
        np.save(file, X.numpy())
        np.save(file, X.numpy())
    with pytest.raises(DataError, match="224 bytes follow the array"):
        opened(tmp_path / "x.npy")


@pytest.mark.parametrize("mapped", [False, True])
def test_torch_loads_what_the_writer_writes(tmp_path, mapped):
    with pt_writer.appending(tmp_path / "x.pt", dtypes.BFLOAT16, (6,)) as writer:
        writer.append(dtypes.from_torch(X.bfloat16()))
        writer.divide(np.array([2**40, -5]), np.array([1, 3]))
    loaded = torch.load(tmp_path / "x.pt", weights_only=True, mmap=mapped)
    assert {key: value.tolist() for key, value in loaded.items()} == {2**40: X[:1].tolist(), -5: X[1:].tolist()}


def test_a_numpy_array_in_a_pt_file_is_bounded_by_the_file_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PICKLE_BYTES", 1000)
    torch.save({"x": (rows := np.arange(3000.0))}, tmp_path / "a.pt")
    file = opening.open_file(storage.MemorySource("a.pt", (tmp_path / "a.pt").read_bytes()))
    assert np.array_equal(file.tensor().read(), rows)


@pytest.mark.parametrize(
    "save",
    [
        torch.save,
        lambda saved, path: torch.save(saved, path, _use_new_zipfile_serialization=False),
        lambda saved, path: np.savez(path, x=saved["x"].numpy()),
        safetensors.torch.save_file,
    ],
)
def test_a_files_bytes_are_freed_without_the_garbage_collector(tmp_path, save):
    """The collector counts objects, not bytes, so a cycle would hold gigabytes."""
    save({"x": torch.ones(2, 2)}, path := tmp_path / "a.npz")
    alive = weakref.ref(source := storage.MemorySource("a", path.read_bytes()))
    gc.disable()
    try:
        opening.open_file(source).tensor().verify()
        del source
        assert alive() is None
    finally:
        gc.enable()
