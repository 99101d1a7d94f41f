"""Class folders with and without a split."""

import numpy as np
import pytest

from tensormill.loading import LatentDataset
from tests.validation.caches import Draw, named, write

draw = Draw()


def filled(folders, name="{index}.npy"):
    places = [(folder, index) for folder in folders.split() for index in range(3)]
    return {f"{folder}/{name.format(folder=folder, index=index)}": draw(4, 4, 4) for folder, index in places}


def blocks(size):
    return {f"{block:05}/{size * block + index:08}.npy": draw(4, 4, 4) for block in range(3) for index in range(3)}


@pytest.mark.parametrize("split", ["", "train/"])
def test_class_folders_are_strict(tmp_path, validate, split):
    files = {
        f"{split}n0{index % 2}/{index}.JPEG.npz": {"moments": draw(8, 4, 4), "moments_flip": draw(8, 4, 4)}
        for index in range(10)
    }
    found = validate(write(tmp_path / "in", files), "--strict")
    assert (found["layout"], found["splits"]) == ("classes", [split.strip("/")])
    dataset = LatentDataset(tmp_path / "in", split.strip("/"), key="moments")
    assert (dataset.classes, dataset.targets) == (["n00", "n01"], [0] * 5 + [1] * 5)
    files[f"{split}n01/3.JPEG.npz"] = {"moments": draw(8, 4, 5), "moments_flip": draw(8, 4, 5)}
    lacking = [f"{split}n00/{index}.JPEG.npz" for index in (0, 2, 4, 6)]
    for name in lacking:
        del files[name]["moments_flip"]
    options = [] if split else ["--layout", "classes"]
    assert named(validate(write(tmp_path / "in", files), *options, expect=65), tmp_path / "in") == [
        *(("missing-key", name) for name in lacking),
        ("wrong-shape", f"{split}n01/3.JPEG.npz"),
    ]


def test_a_guess_about_classes_is_stated_and_can_be_overruled(tmp_path, cli):
    def said(folder, *options):
        ran = cli("validate", tmp_path / folder, *options, "--out", tmp_path / "out", "--no-report", "--workers", 1)
        return ran.out + ran.err

    write(tmp_path / "named", filled("ant bee"))
    write(tmp_path / "blocks/train", blocks(1000))
    assert "give --layout tensors" in said("named")
    assert "(layout: tensors)" in said("named", "--layout", "tensors")
    assert "give --layout classes" in said("blocks")
    assert "(layout: classes)" in said("blocks", "--layout", "classes")
    assert "(layout: classes)" in said("blocks/train", "--layout", "classes")


def test_exclusions_and_side_files_in_class_folders(tmp_path, validate):
    files = filled("train/ant train/bee train/old") | {"train/bee/names.pkl": ["a"], "train/old/0.npy": b""}
    found = validate(write(tmp_path / "in", files), "--exclude", "old")
    assert (found["files"], named(found, tmp_path / "in")) == (6, [])
    assert found["notes"] == [f"Ignored, as no part of the data: {tmp_path}/in/train/bee/names.pkl"]


def test_files_directly_in_a_split_are_read_when_they_outnumber_those_in_its_subfolders(tmp_path, validate):
    files = {f"training/step_{index}.npy": draw(4, 4, 4) for index in range(6)}
    files["training/step_3.npy"][0, 0, 0] = np.nan
    write(tmp_path / "in", files | {"training/notes/sentences.npy": draw(2, 9)})
    validate(tmp_path / "in", expect=65)
    assert "step_3.npy" in (tmp_path / "out/validation.json").read_text()
    write(tmp_path / "classes/train", filled("ant bee") | {"left_over.npy": draw(4, 4, 4)})
    found = validate(tmp_path / "classes", expect=65)
    assert named(found, tmp_path / "classes") == [("wrong-label", "train/left_over.npy")]
