"""What `inspect` says, and how little it reads."""

import gzip
import json
import os
from pathlib import Path

import numpy as np
import pytest

import tensormill
from tensormill.deploy import sample
from tensormill.inspection import glimpse, sampling
from tests.support import formats


def inspected(location):
    return tensormill.inspect(location)["inputs"][0]


def npy(*shape, dtype=np.float32):
    return formats.saved(lambda file: np.save(file, np.ones(shape, dtype)))


def write(files):
    for name, content in files.items():
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        Path("in", name).write_bytes(content)
    return "in"


def test_fields_with_their_dtypes_shapes_and_odd_files(cli):
    os.mkdir("in")
    for n in range(10):
        latents = np.ones((4, 6 + n, 8), np.float16 if n else np.float32)
        np.savez(f"in/{n}.npz", latents=latents, caption="a cat", **({"size": np.arange(2)} if n < 9 else {}))
    found = tensormill.inspect(Path("in"))
    assert json.loads(cli("inspect", "in", "--json").out) == found
    [kind] = found["inputs"][0]["datasets"][0]["kinds"]
    assert [(field["name"], field["dtype"], field["shape"], field["files"]) for field in kind["fields"]] == [
        ("latents", "float16", [4, None, 8], 9),
        ("latents", "float32", [4, 6, 8], 1),
        ("size", "int64", [2], 9),
    ]
    assert (kind["files"], kind["not_read"]) == (10, [{"name": "caption", "holds": "text"}])
    shown = cli("inspect", "in").out
    assert "latents  float16  [4, 7..15, 8]  in 9 of 10 opened files" in shown
    assert "sample" not in shown


def test_each_dataset_below_a_folder_is_told_apart():
    sample.write(os.path.abspath("in"))
    found = inspected("in")
    assert {os.path.relpath(each["uri"], "in"): (each["layout"], each["files"]) for each in found["datasets"]} == {
        "cache": ("tensors", 36),
        "index": ("coil", 16),
        "latents/flipped": ("classes", 24),
        "latents/plain": ("classes", 24),
        "robot/monday": ("lerobot", 4),
        "robot/tuesday": ("lerobot", 4),
        "speech": ("fairseq", 1),
    }
    assert sum(each["files"] + each["companions"] for each in found["datasets"]) == found["files"]
    [tables] = inspected("in/robot/monday")["datasets"][0]["kinds"]
    assert tables["fields"][0]["names"] == ["shoulder", "elbow", "wrist", "gripper"]


def test_files_that_are_not_read_are_named_as_what_they_are(cli):
    files = {"a.jpg": b"", "b.PNG": b"", "train.tfrecord-00000-of-00001": b"", "cache.dat": b"SQLite format 3\0"}
    write(files | {"x.npy.part": b"", "noise.xyz": b"\x01\x02", "._a.npy": b"", ".git/HEAD": b"", "README": b"\x01"})
    assert {row["what"]: row["files"] for row in inspected("in")["not_read"]} == {
        "an image": 2,
        "a TFRecord file": 1,
        "an SQLite database": 1,
        "a file of an unknown format": 2,
        "an unfinished download": 1,
    }
    assert "No file that was seen is in a format that tensormill reads." in cli("inspect", "in").out
    assert "an SQLite database" in cli("inspect", "in/cache.dat").out


def test_outputs_are_not_taken_for_data():
    tensormill.stats(write({"a.npy": npy(3, 2)}), "in/figures", workers=1, no_report=True)
    found = inspected("in")
    assert ([each["files"] for each in found["datasets"]], found["not_read"]) == ([1], [])
    assert [(row["step"], row["summary"][:22]) for row in found["outputs"]] == [
        ("statistics", "3 rows of 2 dimensions")
    ]


def test_a_sample_of_headers_says_so_and_finds_a_rare_kind(cli, monkeypatch):
    monkeypatch.setattr(sampling, "MAX_FILES", 12)
    write({f"joints/{n}.npy": npy(5, 8) for n in range(200)} | {f"text/{n}.npy": npy(1, 4, 9) for n in range(3)})
    [dataset] = inspected("in")["datasets"]
    assert (dataset["files"], dataset["opened"]) == (203, 12)
    assert sorted(kind["files"] for kind in dataset["kinds"]) == [3, 200]
    assert "This is a sample: 12 of them were opened." in cli("inspect", "in").out


@pytest.fixture
def short_listing(monkeypatch):
    monkeypatch.setattr(glimpse, "MAX_ENTRIES", 20)
    monkeypatch.setattr(glimpse, "_LEAST_ENTRIES", 5)


def test_a_listing_that_is_cut_says_so_and_reaches_every_branch(cli, short_listing):
    deep = {f"latents/{n}/a/b/0.npy": npy(4, 8, 8) for n in range(40)}
    write(deep | {f"text/{n}.npy": npy(5, 9) for n in range(60)} | {f"images/{n}.jpg": b"" for n in range(60)})
    found = inspected("in")
    assert found["files"] < 60
    assert not found["listed_all"]
    assert {Path(kind["example"]).relative_to(found["uri"]).parts[0] for kind in found["datasets"][0]["kinds"]} == {
        "latents",
        "text",
    }
    assert "the listing was cut short" in cli("inspect", "in").out


def test_a_bucket_is_listed_as_a_folder_is(faulty):
    files = {f"{folder}/{n}.npy": npy(4, 2) for folder in ("a", "a/b", "c") for n in range(9)} | {"notes.txt": b"hi"}
    for name, content in files.items():
        faulty.put(name, content)
    listed = glimpse.take(faulty.root)
    assert (listed.complete, [entry.uri for entry in listed.entries]) == (
        True,
        sorted(f"{faulty.root}/{n}" for n in files),
    )
    assert inspected(faulty.root)["datasets"][0]["kinds"][0]["files"] == 27


def test_a_large_bucket_costs_few_requests(fake_gcs, short_listing):
    fake_gcs.page_size = 10
    for n in range(3000):
        fake_gcs.put(f"root/{n}.npy", npy(2, 2))
    assert not inspected("gs://fake/root")["listed_all"]
    assert len(fake_gcs.requests) < 40


def test_a_large_gzipped_file_is_left_closed(monkeypatch):
    monkeypatch.setattr(sampling, "MAX_GZIPPED", 10)
    [dataset] = inspected(write({"a.pt": gzip.compress(npy(9, 9))}))["datasets"]
    assert (dataset["kinds"], dataset["too_slow_to_open"]) == ([], [os.path.abspath("in/a.pt")])


def test_links_are_followed_once():
    write({"a/x.npy": npy(2, 2)})
    os.symlink("..", "in/a/up")
    os.symlink("nowhere", "in/a/lost.npy")
    [dataset] = inspected("in")["datasets"]
    assert dataset["files"] == 2
    assert "symbolic link" in dataset["problems"][0]["reason"]


def test_a_wrong_path_is_one_message(cli, fake_gcs):
    os.mkdir("empty")
    assert "no such file or folder" in cli("inspect", "absent", expect=2).err
    assert "holds no files" in cli("inspect", "empty", expect=65).err
    assert "no objects" in cli("inspect", "gs://fake/none", expect=65).err
