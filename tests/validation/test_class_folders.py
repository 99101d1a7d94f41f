"""Class folders with and without a split, and folders that only look like them."""

import numpy as np
import pytest

from tensormill.dataset import layout_guess as layouts
from tensormill.loading import LatentDataset
from tests.validation.caches import Draw, named, write

draw = Draw()


def filled(folders, name="{index}.npy"):
    places = [(folder, index) for folder in folders.split() for index in range(3)]
    return {f"{folder}/{name.format(folder=folder, index=index)}": draw(4, 4, 4) for folder, index in places}


def blocks(size):
    return {f"{block:05}/{size * block + index:08}.npy": draw(4, 4, 4) for block in range(3) for index in range(3)}


@pytest.mark.parametrize("split", ["", "train"])
@pytest.mark.parametrize(
    ("files", "layout"),
    [
        (filled("ant bee"), "classes"),
        (filled("0 1 2"), "classes"),
        (filled("00000 00001 00002"), "classes"),
        (filled("class_0 class_1"), "classes"),
        (filled("0_cat 1_dog"), "classes"),
        (filled("n01440764 n01443537", "{folder}_{index}.JPEG.npy"), "classes"),
        (filled("cat dog", "{folder}{index}.npy"), "classes"),
        (blocks(1000), "tensors"),
        (blocks(10_000), "tensors"),
        (filled("chunk-000 chunk-001"), "tensors"),
        (filled("rank0 rank1"), "tensors"),
        (filled("512x512 512x768"), "tensors"),
        (filled("1.0 1.33"), "tensors"),
        (filled("img_emb text_emb"), "tensors"),
        (filled("10_otter 4_heron", "{index}_0512x0512.npy"), "tensors"),
        (filled("x") | {f"y/{index}.npy": np.array([index]) for index in range(3)}, "tensors"),
    ],
)
def test_which_folders_are_classes(tmp_path, split, files, layout):
    write(tmp_path / split, files)
    assert layouts.detect(str(tmp_path)) == layout


@pytest.mark.parametrize(
    "files",
    [
        filled("ant"),
        filled("train val"),
        filled("ant bee") | {"spare.npy": draw(4, 4, 4)},
        filled("ant bee") | {"bee/deeper/0.npy": draw(4, 4, 4)},
        filled("ant bee") | {"bee/0.npy": draw(4, 2, 8)},
        filled("latents cond"),
        {f"{name}/{n}.npz": {"z": draw(4, 4, 4), "t5": draw(7, 3)} for name in ("laion", "coyo") for n in range(3)},
        filled("a3 f0", "{folder}9c{index}.npy"),
        {f"{name}/{n}.npz": {"x": draw(4), "label": np.int64(n % 2)} for name in ("ann", "bob") for n in range(4)},
    ],
)
def test_without_a_split_it_takes_more(tmp_path, files):
    assert layouts.detect(str(write(tmp_path, files))) == "tensors"


def test_the_classes_of_a_split_may_be_named_like_features(tmp_path):
    write(tmp_path / "topics/train", filled("audio video", "{folder[0]}{index}.npy"))
    write(tmp_path / "features/train", filled("audio video", "{index}-{folder}.npy"))
    assert layouts.detect(str(tmp_path / "topics")) == "classes"
    assert layouts.detect(str(tmp_path / "features")) == "tensors"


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
    assert named(validate(write(tmp_path / "in", files), expect=65), tmp_path / "in") == [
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
    assert (found["files"], named(found, tmp_path / "in")) == (6, [("stray-file", "train/bee/names.pkl")])


def test_files_directly_in_a_split_are_read_when_they_outnumber_those_in_its_subfolders(tmp_path, validate):
    files = {f"training/step_{index}.npy": draw(4, 4, 4) for index in range(6)}
    files["training/step_3.npy"][0, 0, 0] = np.nan
    write(tmp_path / "in", files | {"training/notes/sentences.npy": draw(2, 9)})
    validate(tmp_path / "in", expect=65)
    assert "step_3.npy" in (tmp_path / "out/validation.json").read_text()
    write(tmp_path / "classes/train", filled("ant bee") | {"left_over.npy": draw(4, 4, 4)})
    assert layouts.detect(str(tmp_path / "classes")) == "classes"
