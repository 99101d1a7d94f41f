"""What `inspect` says, and how little it reads."""

import json
import os
from pathlib import Path

import numpy as np

import tensormill
from tensormill.dataset import schema_file
from tensormill.dataset.dataset import Dataset
from tensormill.dataset.edits import Options
from tensormill.deploy import sample
from tensormill.inspection import contents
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
    document = tensormill.inspect(Path("in"))
    assert json.loads(cli("inspect", "in", "--json").out) == document
    [dataset] = document["inputs"][0]["datasets"]
    [part] = dataset["kinds"]
    assert [(field["name"], field["dtype"], field["shape"], field["files"]) for field in part["fields"]] == [
        ("latents", "float16", [4, None, 8], 10),
        ("size", "int64", [2], 9),
    ]
    assert (part["files"], [entry["name"] for entry in part["not_read"]]) == (10, ["caption"])
    shown = cli("inspect", "in").out
    assert "latents  float16  [4, 7..15, 8]  channels on axis 0" in shown
    assert "0.npz: 'latents' is float32, not float16." in shown
    assert "9.npz: it has no key 'size'" in shown


def test_each_dataset_below_a_folder_is_told_apart():
    sample.write(os.path.abspath("in"))
    found = inspected("in")
    assert {os.path.relpath(each["uri"], "in"): (each["layout"], each["files"]) for each in found["datasets"]} == {
        "cache": ("tensors", 36),
        "index": ("coil", 20),
        "latents": ("classes", 48),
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
    }
    assert "an unfinished download" in inspected("in")["problems"][0]["reason"]
    assert "No file that was seen is in a format that tensormill reads." in cli("inspect", "in").out
    assert "an SQLite database" in cli("inspect", "in/cache.dat").out


def test_outputs_are_not_taken_for_data():
    tensormill.stats(write({"a.npy": npy(3, 2)}), "in/figures", workers=1, no_report=True)
    found = inspected("in")
    assert ([each["files"] for each in found["datasets"]], found["not_read"]) == ([1], [])
    assert [(row["step"], row["summary"][:22]) for row in found["outputs"]] == [
        ("statistics", "3 rows of 2 dimensions")
    ]


def pairs():
    return write({f"{name}/{n:03}.npy": npy(50) for name in ("f0", "rms") for n in range(6)})


def test_a_doubt_is_shown_and_its_answer_saved(cli):
    [dataset] = inspected(pairs())["datasets"]
    assert "--layout fields" in dataset["doubts"][0]
    assert not any(" pack " in row["command"] or " stats " in row["command"] for row in dataset["commands"])
    assert "--layout fields" in cli("inspect", "in", "--out", "open.json").out
    assert json.loads(Path("open.json").read_text()) == dataset["schema"]

    shown = cli("inspect", "in", "--layout", "fields", "--out", "new/answered.json").out
    assert "The files of one id belong together in: f0, rms." in shown
    assert "Questions" not in shown
    assert "tensormill validate in --schema new/answered.json --out" in shown
    saved = schema_file.read(os.path.abspath("new/answered.json"))
    assert saved == Dataset([os.path.abspath("in")], Options(layout="fields")).schema


def test_a_file_that_differs_is_never_overwritten(cli):
    for _ in range(2):
        cli("inspect", pairs(), "--out", "schema.json")
    before = Path("schema.json").read_bytes()
    assert "was left as it is" in cli("inspect", "in", "--layout", "fields", "--out", "schema.json", expect=2).err
    assert Path("schema.json").read_bytes() == before
    assert "it is a folder" in cli("inspect", "in", "--out", "in", expect=2).err
    assert "give one input" in cli("inspect", "in", "in/f0", "--out", "other.json", expect=2).err


def test_options_edit_the_schema(cli):
    write({f"{n}.npy": npy(16, 64, 16, 16, 9) for n in range(2)} | {"old/0.npy": npy(2)})
    document = tensormill.inspect("in", exclude="old", axis=2, batched=True)["inputs"][0]
    [dataset] = document["datasets"]
    assert (dataset["schema"]["sample"], dataset["kinds"][0]["fields"][0]["channels"]) == ("row", 2)
    assert [(row["files"], row["what"]) for row in document["not_read"]] == [(1, "left out by --pattern or --exclude")]
    assert "layout" in cli("inspect", "in", "--layout", "other", expect=2).err


def test_ignored_and_unpaired_files_are_named():
    files = {f"mel/{n:03}.npy": npy(20 + n, 80) for n in range(9)} | {"Mean.npy": npy(1, 1, 80)}
    [dataset] = inspected(write(files | {f"pitch/{n:03}.npy": npy(20 + n) for n in range(8)}))["datasets"]
    assert dataset["ignored"] == [os.path.abspath("in/Mean.npy")]
    assert [problem["file"] for problem in dataset["problems"]] == [os.path.abspath("in/mel/008.npy")]
    assert [(part["name"], part["files"]) for part in dataset["kinds"]] == [("mel", 9), ("pitch", 8)]


def test_a_listing_that_is_cut_says_so_but_a_saved_schema_is_of_all_files(cli, monkeypatch):
    monkeypatch.setattr(contents, "MOST_FILES", 3)
    sample.write(os.path.abspath("in"))
    document = inspected("in/robot/monday")
    assert (document["files"], document["listed_all"], document["datasets"][0]["problems"]) == (3, False, [])
    assert "This is a sample" in cli("inspect", "in/robot/monday").out
    [dataset] = tensormill.inspect("in/latents/plain", "schema.json")["inputs"][0]["datasets"]
    assert (dataset["files"], dataset["splits"]) == (24, ["train", "val"])


def test_a_large_bucket_costs_few_requests(fake_gcs, monkeypatch):
    monkeypatch.setattr(contents, "MOST_OBJECTS", 10)
    fake_gcs.page_size = 10
    for n in range(500):
        fake_gcs.put(f"root/{n}.npy", npy(2, 2))
    assert not inspected("gs://fake/root")["listed_all"]
    assert len(fake_gcs.requests) < 40


def test_a_damaged_dataset_does_not_hide_the_others():
    sample.write(os.path.abspath("in"))
    Path("in/robot/monday/meta/info.json").write_text("{")
    document = inspected("in/robot")
    assert [dataset["uri"] for dataset in document["datasets"]] == [os.path.abspath("in/robot/tuesday")]
    assert "not valid JSON" in document["problems"][0]["reason"]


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
