"""The commands that `inspect` suggests work when pasted, and read what they should."""

import gzip
import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import tensormill
from tensormill.cli.main import execute
from tensormill.dataset.layouts.packed import Pack
from tensormill.deploy import sample
from tests.support import data, formats

RANDOM = np.random.default_rng(0)
BUCKETS = [(8, 8), (6, 10), (10, 6), (8, 8), (8, 8), (6, 10)]


def noise(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


def write(files, root="in"):
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            path.write_bytes(content)
        elif name.endswith(".npy"):
            np.save(path, content)
        elif name.endswith(".npz"):
            np.savez(path, **content)
        else:
            torch.save(content, path)
    return root


def latents_beside_text():
    files = {}
    for n, (h, w) in enumerate(BUCKETS):
        arrays = {"latents": noise(16, h, w), "latents_flipped": noise(16, h, w), "crop": np.arange(4)}
        files[f"cat{n}_flux.npz"] = {f"{name}_{h}x{w}": array for name, array in arrays.items()}
        files[f"cat{n}_flux_te.npz"] = {"t5_out": noise(5, 24), "mask": np.ones(5, int)}
        files[f"cat{n}.txt"] = b"a cat"
    return files


def signals_in_folders():
    files = {f"mel/a-mel-{n}.npy": noise(10 + n, 80) for n in range(5)}
    files |= {f"energy/a-energy-{n}.npy": noise(10 + n).astype(float) for n in range(5)}
    return files | {f"pitch/a-pitch-{n}.npy": noise(10 + n).astype(float) for n in range(5)}


def shards_with_statistics():
    files = {
        f"part_{n}.npz": {"latents": noise(rows, 8, 4, 4), "labels": np.arange(rows)}
        for n, rows in enumerate((6, 6, 2))
    }
    return files | {"stats.npz": {"mean": noise(1, 8, 1, 1), "std": noise(1, 8, 1, 1)}}


def episodes(save, extension):
    return {f"episode_{n}.{extension}": save({"act": noise(9 + n, 7), "obs/pos": noise(9 + n, 5)}) for n in range(3)}


def gzipped(value):
    return gzip.compress(formats.saved(lambda file: torch.save(value, file)))


def as_parquet(arrays):
    return formats.parquet({name: formats.lists(array) for name, array in arrays.items()})


# Each layout, with the rows and dimensions of every feature that the suggested statistics should give.
LAYOUTS = {
    "latents beside text": (latents_beside_text, {(372, 16)}),
    "signals in folders": (signals_in_folders, {(60, 80)}),
    "shards with statistics": (shards_with_statistics, {(224, 8)}),
    "labels apart": (
        lambda: (
            {f"x/{n}.npy": noise(1, 4, 8, 8) for n in range(6)}
            | {f"labels/{n}.npy": np.array([n % 2]) for n in range(6)}
        ),
        {(384, 4)},
    ),
    "classes without a split": (
        lambda: {f"n{n % 2}/{n}.npz": {"moments": noise(8, 4, 4), "moments_flip": noise(8, 4, 4)} for n in range(6)},
        {(96, 8)},
    ),
    "gzipped tuples": (
        lambda: {f"{n}.pt": gzipped((torch.randn(1, 5, 32), torch.ones(1, 5))) for n in range(3)},
        {(15, 32)},
    ),
    "steps": (lambda: {f"{n}.npy": [{"action": noise(7), "task": "lift"}] * 4 for n in range(3)}, {(12, 7)}),
    "another extension": (lambda: {f"{n}.latent": torch.randn(4, 8, 8) for n in range(3)}, {(192, 4)}),
    "a label in each file": (
        lambda: {f"{n}.pt": {"x": torch.randn(4, 9), "label": n % 2} for n in range(4)},
        {(16, 9)},
    ),
    "hdf5": (lambda: episodes(formats.hdf5, "h5"), {(30, 7), (30, 5)}),
    "parquet": (lambda: episodes(as_parquet, "parquet"), {(30, 7), (30, 5)}),
    "demos in one file": (
        lambda: {"all.hdf5": formats.hdf5({f"data/demo_{n}/actions": noise(4 + n, 7) for n in range(3)})},
        {(15, 7)},
    ),
    "narrow actions beside a wide state": (
        lambda: {f"{n}.hdf5": formats.hdf5({"actions": noise(5, 3), "states": noise(5, 45)}) for n in range(3)},
        {(15, 3), (15, 45)},
    ),
    "an array for each utterance": (
        lambda: {
            "all.hdf5": formats.hdf5({f"anna-{name}": noise(2 + n % 2, 7) for n, name in enumerate("abcdefghij")})
        },
        {(25, 7)},
    ),
    "two embeddings of one width": (
        lambda: {f"{name}/{name}_{n}.npy": noise(5, 16) for name in ("img_emb", "text_emb") for n in range(3)},
        {(15, 16)},
    ),
    "a folder for each episode": (
        lambda: {f"episode_{n}/{name}.npy": noise(5, 7) for name in ("state", "action") for n in range(3)},
        {(15, 7)},
    ),
    "motions with their mean": (
        lambda: (
            {f"vecs/{n:06}.npy": noise(4 + n, 263) for n in range(4)} | {"Mean.npy": noise(263), "Std.npy": noise(263)}
        ),
        {(22, 263)},
    ),
    "features with their lengths": (
        lambda: (
            {f"train_{n}_2.pt": torch.randn(9 + n, 12) for n in (1, 2)}
            | {f"len_train_{n}_2.pt": torch.tensor([4.0, 5 + n]) for n in (1, 2)}
        ),
        {(21, 12)},
    ),
    "embeddings with captions": (
        lambda: (
            {f"img_emb/img_emb_{n}.npy": noise(rows, 16) for n, rows in enumerate((9, 9, 4))}
            | {f"metadata/metadata_{n}.parquet": formats.parquet({"caption": ["a"], "width": [3]}) for n in range(3)}
        ),
        {(22, 16)},
    ),
}


# The answers to the layouts' questions.
ANSWERS = {
    "an array for each utterance": ["--key", "*"],
    "two embeddings of one width": ["--layout", "fields"],
    "a folder for each episode": ["--layout", "fields", "--out", "schema.json"],
}


def sizes(ran):
    documents = [data.read_json(f"{os.path.abspath(words[-1])}/stats.json") for words in ran["stats"]]
    features = [each for found in documents for each in found.get("features", {"": found}).values()]
    return {(feature["rows"], feature["dims"]) for feature in features}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout(paste, layout):
    files, expected = LAYOUTS[layout]
    write(files())
    if layout in ANSWERS:
        assert set(paste("in")) <= {"validate"}
    ran = paste("in", *ANSWERS.get(layout, ()))
    assert sizes(ran) == expected
    assert len(ran["validate"]) == 1


@pytest.mark.parametrize(
    ("layout", "options", "samples"),
    [
        ("shards with statistics", {"batched": True}, 14),
        ("classes without a split", {}, 6),
        ("a label in each file", {"labels": "label"}, 4),
    ],
)
def test_packing_takes_every_sample_with_its_label(layout, options, samples):
    commands = tensormill.inspect(write(LAYOUTS[layout][0]()), **options)["inputs"][0]["datasets"][0]["commands"]
    assert execute(shlex.split(commands[-1]["command"])[1:]) == 0
    pack = Pack.require(os.path.abspath("out/in/packed"))
    assert (len(pack), pack.has_labels) == (samples, True)


@pytest.mark.slow
def test_a_folder_of_many_datasets(paste):
    sample.write(os.path.abspath("in"))
    ran = paste("in")
    assert len(ran["validate"]) == 6
    assert {"pool", "shard"} <= set(ran)
    assert sizes(ran) == {(2208, 4), (2304, 8), (400, 4), (len(np.load("in/speech/train.npy")), 48)}
    assert set(data.read_json(os.path.abspath("out/in/robot/monday/openpi/norm_stats.json"))["norm_stats"]) == {
        "state",
        "actions",
    }


@pytest.mark.slow
def test_real_features(paste, real):
    assert {(596, 1024), (10_000, 32), (1536, 384), (1233, 768)} <= sizes(paste(real))


@pytest.mark.parametrize("name", ['it\'s $(touch x) *, [1]; `y` & "z"', "-n", "two\nlines\x1b[31m \udcff !\\'"])
def test_any_name_of_a_folder_or_field_survives(paste, cli, name):
    field = name.replace("\udcff", "")
    write({f"{n}.pt": {field: torch.randn(3 + n, 6), "mask": torch.ones(3)} for n in range(3)}, name)
    assert sizes(paste("--", name)) == {(12, 6)}
    assert cli("inspect", "--", name).out.replace("\n", "").isprintable()
    assert sorted(os.listdir()) == sorted([name, "out"])


def test_a_bad_file_is_named_and_skipped(paste):
    write({f"{n}.npy": noise(5, 3) for n in range(4)} | {"cut.npy": b"\x93NUMPY"})
    [dataset] = tensormill.inspect("in")["inputs"][0]["datasets"]
    assert [problem["file"] for problem in dataset["problems"]] == [os.path.abspath("in/cut.npy")]
    assert sizes(paste("in", expect={"validate": 65})) == {(20, 3)}


def test_one_file_and_several_inputs_of_one_name(paste):
    write({"a/x.npy": noise(5, 3), "b/x.npy": noise(6, 2)})
    assert sizes(paste("in/a/x.npy", "in/b/x.npy")) == {(5, 3), (6, 2)}


def test_outputs_stay_out_of_the_working_folder_if_that_is_the_input(paste, monkeypatch):
    monkeypatch.chdir(data.class_folders(Path("in").absolute()))
    assert sizes(paste(".")) == {(54, 4)}
    assert sorted(os.listdir()) == ["train", "val"]


def test_a_pack(paste):
    tensormill.pack(data.class_folders(Path("in")), "packed", workers=1)
    assert set(paste("packed")) == {"status", "validate", "mix"}


def test_a_bucket(paste, fake_gcs):
    write({f"a b/{n}.npy": noise(4, 6, 6) for n in range(3)})
    ran = paste(data.upload(Path("in"), "gs://fake/my data"))
    assert (set(ran), sizes(ran)) == ({"validate", "stats", "pack"}, {(108, 4)})


@pytest.mark.slow
def test_the_whole_text_in_a_real_shell():
    write({f"{n}.npy": noise(4, 6, 6) for n in range(3)}, "my data")
    script = "tensormill inspect 'my data' | sed -n '/^Try next/,$p' | tail -n +2 | bash -e"
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    subprocess.run(["bash", "-eo", "pipefail", "-c", script], env=os.environ | {"PATH": path}, check=True)
    assert data.read_json(os.path.abspath("out/my data/statistics/stats.json"))["dims"] == 4


def test_files_with_an_array_for_each_id_are_one_dataset(paste):
    files = {f"part_{part}.npz": {f"Q{part}x{n}": noise(2 + n % 3, 8) for n in range(20)} for part in range(3)}
    ran = paste(write(files))
    assert sizes(ran) == {(177, 8)}
    assert len(Pack.require(os.path.abspath(ran["pack"][0][-1]))) == 60
