"""tensormill's own outputs: passed over below an input, and read for what they are as the input."""

import json
import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest
import torch

import tensormill
from tensormill.engine.place import Place
from tensormill.loading import LatentDataset, PackedDataset
from tests.support import data, twins

QUICK = {"workers": 1, "no_report": True}


@pytest.fixture
def run(tmp_path, cli):
    """Gives the step's document, and all that it printed."""

    def step(command, *arguments, out=None, expect=0):
        out = out or tmp_path / command
        ran = cli(command, *arguments, "--out", out, "--workers", 1, "--no-report", expect=expect)
        uri = f"{out}/{'stats' if command == 'stats' else 'validation'}.json"
        return data.read_json(uri) if "Outputs in" in ran.out or "See " in ran.err else None, ran.out + ran.err

    return step


def problems(found, base):
    return sorted((problem["code"], problem["file"].removeprefix(f"{base}/")) for problem in found["problems"])


def latents(root, split="train"):
    return np.stack([np.load(path)["vae_output"] for path in sorted((root / split).rglob("*.npz"))])


@pytest.mark.parametrize("where", ["local", "bucket"])
def test_outputs_below_the_input_are_passed_over_and_change_nothing(tmp_path, run, request, where):
    folder = data.speech(tmp_path / "speech", [6, 9, 4])
    rows, root = np.load(folder / "train.npy"), str(folder)
    if where == "bucket":
        request.getfixturevalue("fake_gcs")
        root = data.upload(folder, "gs://fake/speech")
    run("stats", root, out=f"{root}/stats")
    run("validate", root, "--strict", out=f"{root}/checks/today")
    tensormill.pool(root, f"{root}/pooled", device="cpu", **QUICK)
    tensormill.pack(data.class_folders(tmp_path / "classes"), f"{root}/more/packed", **QUICK)
    tensormill.shard(data.coil(tmp_path / "coil"), f"{root}/index", shards=2, **QUICK)
    for command, out, *options in (("stats", "stats"), ("validate", "checks/today", "--strict")):
        _, said = run(command, root, *options, out=f"{root}/{out}")
        assert "Up to date" in said
        for name in ("pooled", "more/packed", "index"):
            assert f"Passed over: tensormill's own output in {root}/{name}." in said
    found, _ = run("stats", root)
    twins.check_stats(tmp_path / "stats", rows)
    assert f"Passed over: tensormill's own output in {root}/pooled." in found["warnings"]
    found, _ = run("validate", root, "--layout", "tensors", "--strict")
    assert (found["files"], len(found["notes"])) == (1, 5)


def test_an_unfinished_output_is_passed_over(tmp_path, run):
    folder = data.speech(tmp_path / "speech", [6, 9])
    tensormill.pool(folder, folder / "pooled", device="cpu", **QUICK)
    Place(str(folder / "pooled"), "train.manifest.json").withdraw()  # As a kill just before the manifest leaves it.
    found, said = run("stats", folder)
    assert (found["rows"], f"own output in {folder}/pooled" in said) == (15, True)
    assert "pooled (unfinished)" in run("stats", folder / "pooled", expect=65)[1]


def test_the_users_files_beside_outputs_are_read(tmp_path, run):
    folder = data.speech(tmp_path / "speech", [6, 9])
    tensormill.pool(folder, folder / "pooled", device="cpu", **QUICK)
    np.save(folder / "pooled/mine.npy", np.ones((100, 4)))
    data.save_all(folder / "theirs", [np.ones((1000, 4))])
    (folder / "theirs/manifest.json").write_text(json.dumps({"outputs": {"000.npy": {}}}))
    found, said = run("stats", folder)  # fairseq's lengths say which arrays are its features.
    assert (found["rows"], "'pooled/mine.npy', 'theirs/000.npy'" in said) == (15, True)
    assert run("stats", folder, "--layout", "tensors", "--split", "")[0]["rows"] == 1115
    assert problems(run("validate", folder)[0], folder) == [
        ("stray-file", "pooled/mine.npy"),
        ("stray-file", "theirs/000.npy"),
    ]
    np.save(folder / "pooled/train.npy", np.ones((2, 4)))
    assert f"Not read: {folder}/pooled/train.npy" in run("stats", folder)[1]
    (folder / "pooled/train.manifest.json").write_text('{"format": "tensormill.manifest/1", "st')
    assert "train.manifest.json: it is damaged" in run("stats", folder, expect=65)[1]


@pytest.mark.parametrize("out", ["train/aardvark", "train/a/b", "train/bee/packed", "train", "val_runs/packed", ""])
def test_a_pack_among_class_folders_is_no_class_and_no_sample(tmp_path, run, cli, out):
    root = data.class_folders(tmp_path / "in")
    pack = ("pack", root, "--out", root / out, "--workers", 1, "--no-report")
    cli(*pack)
    assert "Up to date" in cli(*pack).out
    again = PackedDataset(tensormill.pack(root, tmp_path / "again", **QUICK))
    with warnings.catch_warnings(record=True, action="always") as said:
        loose = LatentDataset(root, "train")
    assert ["own output" in str(warning.message) for warning in said] == ([True] if "train" in out else [])
    for dataset in (again, loose):
        assert (dataset.classes, dataset.targets) == (["ant", "bee", "cat"], [0, 0, 0, 1, 1, 1, 2, 2, 2])
    found, _ = run("validate", root, "--strict")
    assert (found["layout"], found["files"], found["splits"]) == ("classes", 18, ["train", "val"])
    assert run("stats", root, "--split", "")[0]["files"] == 18


def test_outputs_do_not_decide_the_layout(tmp_path, run):
    folder = data.save_all(tmp_path / "in", np.random.default_rng(0).random((3, 2, 2)))
    run("stats", folder, out=folder / "eval/stats")
    tensormill.shard(data.coil(tmp_path / "coil"), tmp_path / "coil", shards=2, **QUICK)
    shutil.copytree(tmp_path / "coil/shard_00", folder / "copied")
    assert run("validate", folder, "--strict")[0]["layout"] == "tensors"
    found, _ = run("validate", tmp_path / "coil", "--strict")
    assert (found["layout"], found["splits"]) == ("coil", ["split00", "split01", "split02"])


@pytest.mark.parametrize(("axis", "unit_size"), [(0, 10**6), (1, 100), (-1, 10**6)])
def test_statistics_of_a_pack_are_those_of_its_samples(tmp_path, run, axis, unit_size):
    root = data.class_folders(tmp_path / "in")
    pack = tensormill.pack(root, tmp_path / "pack", unit_size=4000, **QUICK)
    found, said = run("stats", pack, "--axis", axis, "--unit-size", unit_size)
    samples = np.moveaxis(latents(root), axis % 3 + 1, -1)
    twins.check_stats(tmp_path / "stats", samples.reshape(-1, samples.shape[-1]))
    assert (found["ndim"], found["axis"], "Passed over" in said) == (3, axis, False)


def test_statistics_of_an_odd_pack(tmp_path, run):
    (tmp_path / "in/train/a").mkdir(parents=True)
    torch.save(torch.tensor([[-1.5, 2], [0.5, 4]]).to(torch.float8_e4m3fn), tmp_path / "in/train/a/0.pt")
    tensormill.pack(tmp_path / "in", pack := tmp_path / "pack", **QUICK)
    np.save(pack / "mine.npy", np.ones((5, 2)))
    found, said = run("stats", pack)
    assert (found["mean"], "mine.npy: it is no part of the pack" in said) == ([-0.5, 3], True)
    assert run("stats", pack, "--pattern", "shard_*", "--axis", 0)[0]["dims"] == 1  # As a plain file.
    data.flip_byte(pack / "shard_00000.npy", -1)
    assert "checksum" in run("stats", pack, expect=65)[1]


def test_a_pooled_folder_is_its_features(tmp_path, run):
    tensormill.pool(data.speech(tmp_path / "speech", [6, 9]), pooled := tmp_path / "pooled", device="cpu", **QUICK)
    assert "Passed over" not in run("stats", pooled)[1]
    twins.check_stats(tmp_path / "stats", np.load(pooled / "train.npy"))
    found, _ = run("validate", pooled, "--strict")
    assert (found["layout"], found["notes"]) == ("fairseq", [])


def test_a_pooled_folder_may_be_changed_afterwards(tmp_path, run):
    for split in ("train", "valid"):
        data.speech(tmp_path / "speech", [6, 9], split=split)
    tensormill.pool(tmp_path / "speech", pooled := tmp_path / "pooled", split="train,valid", device="cpu", **QUICK)
    (pooled / "valid.npy").unlink()
    halves = np.load(pooled / "train.npy").astype(np.float16)
    np.save(pooled / "train.npy", halves)
    run("stats", pooled)
    twins.check_stats(tmp_path / "stats", halves)


def test_an_output_that_was_read_is_not_said_to_be_passed_over(tmp_path, run):
    speech = data.speech(tmp_path / "speech", [6, 9])
    tensormill.pool(speech, speech / "pooled", device="cpu", **QUICK)
    tensormill.shard(data.coil(tmp_path / "coil"), tmp_path / "index", shards=2, **QUICK)
    for arguments, rows in (([speech, speech / "pooled"], 23), ([tmp_path / "index", "--pattern", "cls_reps.*"], 12)):
        found, said = run("stats", *arguments)
        assert (found["rows"], "Passed over" in said) == (rows, False)


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"cut")])
def test_a_packs_bad_shard_can_be_skipped(tmp_path, run, damage):
    root = data.class_folders(tmp_path / "in")
    tensormill.pack(root, pack := tmp_path / "pack", unit_size=3000, **QUICK)
    lost = len(np.load(pack / "shard_00000.npy"))
    damage(pack / "shard_00000.npy")
    assert "shard_00000.npy" in run("stats", pack, expect=65)[1]
    found, said = run("stats", pack, "--axis", -1, "--on-bad", "skip")
    twins.check_stats(tmp_path / "stats", latents(root)[lost:].reshape(-1, 2))
    assert ([item["file"] for item in found["skipped"]], "Not read" in said) == ([f"{pack}/shard_00000.npy"], False)


def test_a_pack_is_checked_against_its_manifest(tmp_path, run):
    tensormill.pack(data.class_folders(tmp_path / "in"), pack := tmp_path / "pack", unit_size=3000, workers=1)
    found, _ = run("validate", pack, "--strict", "--shape", "4,-1,2")
    assert (found["layout"], found["notes"]) == ("packed", [])
    assert run("validate", pack, "--shape", "4,4,2", expect=65)[0]["counts"] == {"wrong-shape": 1}
    data.flip_byte(pack / "shard_00000.npy", -1)
    (pack / "shard_00001.npy").write_bytes(b"cut")
    (pack / "targets.npy").unlink()
    np.save(pack / "shard_00099.npy", np.ones(3))
    assert problems(run("validate", pack, expect=65)[0], pack) == [
        ("bad-crc", "shard_00000.npy"),
        ("missing-file", "targets.npy"),
        ("stray-file", "shard_00099.npy"),
        ("truncated", "shard_00001.npy"),
    ]


@pytest.mark.parametrize("extension", ["npy", "pt"])
def test_an_index_is_checked_against_its_manifests(tmp_path, run, extension):
    splits, index = data.coil(tmp_path / "in", 4), tmp_path / "index"
    tensormill.shard(splits, index, shards=4, use_torch=extension == "pt", **QUICK)
    each = 5 if extension == "pt" else 6
    for folder, files in ((index, 4 * each), (index / "shard_01", each)):
        found, _ = run("validate", folder, "--strict")
        assert (found["layout"], found["files"], found["notes"]) == ("index", files, [])
    data.flip_byte(index / f"shard_01/tok_reps.{extension}", 130)
    assert run("validate", index / "shard_01", expect=65)[0]["counts"] == {"bad-crc": 1}
    shutil.rmtree(index / "shard_02")
    shutil.rmtree(index / "shard_03")
    shutil.copytree(index / "shard_00", index / "shard_03")
    expected = [
        ("bad-crc", f"shard_01/tok_reps.{extension}"),
        ("missing-file", "shard_02"),
        ("wrong-shard", "shard_03"),
    ]
    assert problems(run("validate", index, expect=65)[0], index) == expected
    (index / "manifest.json").unlink()
    assert problems(run("validate", index, expect=65)[0], index) == expected


def test_other_outputs_as_the_input_are_named(tmp_path, run, cli):
    tensormill.shard(data.coil(tmp_path / "in"), tmp_path / "all/index", shards=1, **QUICK)
    assert run("stats", tmp_path / "all/index", "--pattern", "cls_reps.npy", out=tmp_path / "all/s")[0]["rows"] == 12
    assert "index (sharding)" in run("stats", tmp_path / "all/index", expect=65)[1]
    assert "s (statistics)" in run("validate", tmp_path / "all/s", expect=65)[1]
    assert "s (statistics)" in run("stats", tmp_path / "all", expect=65)[1]
    assert "s (statistics)" in cli("pack", tmp_path / "all/s", "--out", tmp_path / "pack", expect=65).err


def test_all_that_the_first_release_wrote_is_passed_over(tmp_path, run):
    folder = data.save_all(tmp_path / "in", [rows := np.eye(3)])
    shutil.copytree(data.REPOSITORY / "tests/release/978b450/stored/preprocess", folder / "prepared")
    found, _ = run("stats", folder)
    twins.check_stats(tmp_path / "stats", rows)
    assert found["warnings"] == [f"Passed over: tensormill's own output in {folder}/prepared."]
    assert run("validate", folder, "--strict")[0]["files"] == 1
    assert "speech/pooled (pooling)" in run("validate", folder / "prepared", expect=65)[1]
