"""Limits, and seeded fuzzing of the parsers. TENSORMILL_FUZZ sets the rounds for a longer run."""

import gzip
import io
import json
import os
import pickle
import random
import re
import subprocess
import sys
import zipfile

import numpy as np
import pyarrow as pa
import pytest
import safetensors.numpy
import torch

from tensormill import DataError, UsageError, storage
from tensormill.dataset import classes
from tensormill.dataset.layouts import cluster_ids, coil, fairseq
from tensormill.deploy import yaml_files
from tensormill.formats import dtypes, npy, opening
from tensormill.formats.container import TEXT, Cells
from tensormill.formats.lazy import LazyArray
from tests.support import data, formats
from tests.support.formats import saved

ROUNDS = int(os.environ.get("TENSORMILL_FUZZ", "1500"))
X = np.arange(12, dtype=np.float32).reshape(3, 4)
SAVED = {"x": torch.from_numpy(X).T, "n": X, "label": 1, "dest_path": "d"}
NESTED = {"steps": [{"a": X[0], "r": 0.5}, {"a": X[1], "r": 1}], "pair": (X, [[1.0], [2.0]]), "label": 1}
COLUMNS = {"x": formats.lists(X), "s": [{"a": [[True]], "t": "a"}] * 3, "f": formats.lists(X, fixed=True), "n": X[:, 0]}
COLUMNS |= {"ragged": [[[1, 2]], [], [[3, 4], [5, 6]]], "kind": pa.array(["a", "b", "a"]).dictionary_encode()}


def zipped(members, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def mutations(original):
    generator = random.Random(len(original))
    for _ in range(ROUNDS):
        changed = bytearray(original)
        for _ in range(generator.choice([1, 1, 2, 5])):
            at, other = generator.randrange(len(changed)), generator.randrange(len(changed))
            new = generator.choice(
                [
                    generator.randbytes(1),
                    bytes([generator.randrange(128)]),
                    b"\xff" * 4,
                    b"\0",
                    b"-1",
                    b"9" * 25,
                    changed[other : other + 6],
                ]
            )
            changed[at : at + generator.choice([len(new), len(new), 0, 3])] = new
        yield bytes(changed)


def refusals(read, inputs):
    """Anything but a clean result or a message for the user fails the test."""
    refused = 0
    for content in inputs:
        try:
            read(content)
        except (DataError, UsageError):
            refused += 1
    return refused


def read_everything(content):
    file = opening.open_file(storage.MemorySource("fuzzed", content))
    for key in file.keys or [""] * (file.keys is None):
        if isinstance(tensor := file.get(key), LazyArray) and dtypes.is_numeric(tensor.dtype):
            values = dtypes.widen(tensor.read())
            assert values.shape == tensor.shape
        elif isinstance(tensor, Cells):
            assert sum(cell.ndim == len(tensor.shape) for cell in tensor.cells(0, tensor.rows)) == tensor.rows
        elif tensor == TEXT:
            file.texts(key)
    classes.check_label(file, [1])
    classes.check_destination(file, "fuzze")
    file.verify()


SEEDS = {
    "npy": saved(lambda f: np.save(f, X)),
    "npz": saved(lambda f: np.savez(f, x=X, label=1)),
    "compressed": saved(lambda f: np.savez_compressed(f, x=X)),
    "pt": saved(lambda f: torch.save(SAVED, f)),
    "legacy": saved(lambda f: torch.save(SAVED, f, _use_new_zipfile_serialization=False)),
    "safetensors": safetensors.numpy.save({"x": X}),
    "nested-pt": saved(lambda f: torch.save((SAVED, NESTED), f, _use_new_zipfile_serialization=False)),
    "object-npy": saved(lambda f: np.save(f, NESTED)),
    "object-npz": saved(lambda f: np.savez(f, x=NESTED)),
    "pickle": pickle.dumps(NESTED | {"long": np.zeros(260, "f4")}, 5),
    "text-pickle": pickle.dumps(NESTED, 0),
    "torch-pickle": pickle.dumps(SAVED, 4),
    "gzip": gzip.compress(saved(lambda f: np.save(f, X)), mtime=0),
    "webdataset": formats.tar(
        {"0.x.npy": X, "0.cls": b"1", "0.txt": b"a", f"{'é' * 60}.npz": saved(lambda f: np.savez(f, x=X))}
    )[:6656],
    "parquet": formats.parquet(COLUMNS, 2, store_schema=False),
    "parquet-with-schema": formats.parquet(COLUMNS, compression=None, data_page_version="2.0"),
    "arrow": formats.arrow(COLUMNS, 2),
    "arrow-stream": formats.arrow(COLUMNS, new=pa.ipc.new_stream, compression="lz4"),
    "hdf5": formats.hdf5({"x": X, "g/r": np.zeros(2, "f4,i1")}),
    "hdf5-chunked": formats.hdf5({"x": X}, chunks=(2, 2), compression="gzip", shuffle=True),
    "hdf5-latest": formats.hdf5({"x": X}, file_options={"libver": "latest"}, chunks=(2, 2), compression="lzf"),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", SEEDS)
def test_fuzzed_tensor_files(kind):
    read_everything(SEEDS[kind])
    assert refusals(read_everything, mutations(SEEDS[kind])) > ROUNDS / 4


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("kind", "member"), [("pt", "archive/data.pkl"), ("npz", "label.npy")])
def test_fuzzed_members_with_a_valid_crc(kind, member):
    with zipfile.ZipFile(io.BytesIO(SEEDS[kind])) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    archives = (zipped(members | {member: changed}) for changed in mutations(members[member]))
    assert refusals(read_everything, archives) > ROUNDS / 4


@pytest.mark.parametrize("name", ["train.lengths", "train.tsv", "train.src", "split00/offsets.pkl", "params.yaml"])
def test_fuzzed_side_files(tmp_path, name):
    data.coil(data.speech(tmp_path, [2, 0, 3]), 1)
    (tmp_path / "train.src").write_text("1 1\n\n2 3 3\n")
    (tmp_path / "params.yaml").write_text("a: [1, 'b']\nc:\n  - {d: &x e, f: *x}\n")

    def read(content):
        (tmp_path / name).write_bytes(content)
        if name.endswith("yaml"):
            yaml_files.read_mapping(str(tmp_path / name))
        elif name.endswith("pkl"):
            coil.Split(coil.list_split(f"{tmp_path}/split00")).offsets()
        elif name.endswith("src"):
            list(cluster_ids.runs(storage.at("/").stat(str(tmp_path / name)), np.array([2, 0, 3])))
        elif problems := fairseq.Folder(str(tmp_path)).open("train").problems:
            raise problems[0]

    assert refusals(read, mutations((tmp_path / name).read_bytes())) > 0


def bombs():
    def pt(pickled):
        return zipped({"a/data.pkl": pickled})

    header = json.dumps({"x": {"dtype": "F32", "shape": [2**40], "data_offsets": [0, 2**42]}}).encode()
    inflating = bytearray(zipped({"x.npy": npy.header(X.dtype, (2**29,)) + bytes(1000)}, zipfile.ZIP_DEFLATED))
    at = inflating.index(b"PK\1\2") + 24
    inflating[at : at + 4] = (2**31).to_bytes(4, "little")
    return {
        "shape": (npy.header(X.dtype, (2**40, 4)), "truncated"),
        "axes": (npy.header(X.dtype, (1,) * 40) + bytes(4), "limit of 32"),
        "width": (saved(lambda f: np.save(f, np.zeros((1, 300_000), np.uint8))), "limit of 262,144"),
        "npy-header": (npy.MAGIC + b"\2\0\xff\xff\xff\x7f" + bytes(99), "limit of 65,535"),
        "safetensors-header": ((2**40).to_bytes(8, "little") + b"{}" * 20, "over the limit"),
        "safetensors-data": (len(header).to_bytes(8, "little") + header, "truncated"),
        "json-nesting": ((500_000).to_bytes(8, "little") + b'{"a":' * 100_000, "damaged"),
        "inflation": (bytes(inflating), "limit of 1,000 times"),
        "broadcast": (saved(lambda f: torch.save(torch.zeros(1).expand(10**6, 10**5), f)), "limit of 1,000 times"),
        "tar-header": (formats.tar({"a" * 20_000 + ".npy": X}), "limit of 16,384"),
        "memo": (pt(b"\x80\2Nr\xff\xff\xff\xff."), "Python object"),
        "pickle-length": (pt(b"\x80\4\x8e" + (2**40).to_bytes(8, "little")), "truncated"),
        "pickle-nesting": (pt(b"(" * 10_000), "limit of 100"),
        "nested-key": (pt(b"\x80\2})" + pickle.TUPLE1 * 200_000 + b"Ns."), "no numeric array"),
    }


def test_limits_are_refused_under_a_memory_cap(tmp_path):
    cases = bombs()
    for name, (content, _) in cases.items():
        (tmp_path / name).write_bytes(content)
    script = (
        "import resource, sys; from tensormill.cli.main import execute\n"
        "resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))\n"
        "print({execute(['stats', path, '--out', sys.argv[1], '--workers=1']) for path in sys.argv[2:]})"
    )
    command = [sys.executable, "-c", script, tmp_path / "out", *(tmp_path / name for name in cases)]
    ran = subprocess.run(
        command, capture_output=True, text=True, check=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    )
    assert ran.stdout.strip() == "{65}", ran.stderr
    for name, (_, cause) in cases.items():
        assert re.search(f"/{name}: .*{cause}", ran.stderr), ran.stderr


def test_limits_on_options(tmp_path, cli):
    np.save(path := tmp_path / "x.npy", np.zeros((1, 5000), np.uint8))
    assert "1048576" in cli("stats", path, "--out", tmp_path / "out", "--bins", 10**9, expect=2).err
    assert "Lower --bins" in cli("stats", path, "--out", tmp_path / "out", "--bins", 10**6, expect=2).err
