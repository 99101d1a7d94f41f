import shutil
from typing import get_args

import numpy as np
import pytest
import torch

import tensormill
from tensormill.errors import Code
from tensormill.steps.validation.problems import KINDS
from tests.support import data
from tests.validation.caches import named

QUICK = {"workers": 1, "no_report": True}


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("hubert", "fairseq"),
        ("speech", "fairseq"),
        ("vae_vectors", "tensors"),
        ("patch_tokens", "tensors"),
        ("image_latents", "classes"),
        ("image_latents/plain", "classes"),
        ("passages", "coil"),
        ("passages/splits", "coil"),
        ("passages/queries", "coil"),
    ],
)
def test_real_data_passes(real, validate, name, layout):
    found = validate(real / name, "--strict")
    assert (found["layout"], found["problems"]) == (layout, [])


def plant(base):
    """Every kind of problem that class folders can have. Returns what must be named, and nothing else may be."""
    plain, flipped = (data.class_folders(base / name, 8, seed=seed) for seed, name in enumerate(("plain", "flipped")))
    ant, random = plain / "train/ant", np.random.default_rng(9)

    def fresh(*shape):
        return random.normal(size=shape or (4, 3, 2)).astype(np.float32)

    (ant / "0.npz").write_bytes(b"")
    (ant / "1.npz").write_bytes((ant / "1.npz").read_bytes()[:300])
    (ant / "2.npz").write_text("this is not what the name says it is")
    data.flip_byte(ant / "3.npz", 230)
    data.sample(ant / "4.npz", None, 0, other=fresh())
    data.sample(ant / "5.npz", fresh(4, 3, 3), 0)
    data.sample(ant / "6.npz", fresh().astype(np.float16), 0)
    data.sample(ant / "7.npz", np.where(np.arange(24).reshape(4, 3, 2) >= 9, np.float32("nan"), fresh()), 0)
    data.sample(plain / "train/bee/0.npz", fresh(), 2)
    data.sample(plain / "train/bee/1.npz", fresh() * 0, 1)
    data.sample(plain / "train/bee/2.npz", fresh() * 0 + 3, 1)
    data.sample(plain / "train/bee/3.npz", fresh(), 1, dest_path="train/bee/other.npz")
    shutil.copy(plain / "train/cat/0.npz", plain / "train/cat/1.npz")
    shutil.copy(plain / "train/cat/2.npz", plain / "val/cat/2.npz")
    (flipped / "train/cat/5.npz").unlink()
    (flipped / "val/zebra").mkdir()
    data.sample(flipped / "train/lost.npz", fresh(), 0)
    errors = ["empty", "truncated", "unreadable", "bad-crc", "missing-key", "wrong-shape", "wrong-dtype", "non-finite"]
    return sorted(
        [(code, f"plain/train/ant/{n}.npz") for n, code in enumerate(errors)]
        + [(code, f"plain/train/bee/{n}.npz") for n, code in enumerate(["wrong-label", "all-zero", "constant"])]
        + [("duplicate", "plain/train/cat/1.npz"), ("copied-from-train", "plain/val/cat/2.npz")]
        + [("missing-twin", "plain/train/cat/5.npz"), ("wrong-label", "flipped/train/lost.npz")]
        + [("empty-class", "flipped/val/zebra"), ("shifted-classes", "plain"), ("fewer-classes", "flipped/train")]
    )


def test_exactly_the_planted_problems_are_named(tmp_path, validate, pipeline):
    expected, roots = plant(tmp_path), (tmp_path / "plain", tmp_path / "flipped")
    for _ in ("a first run", "a rerun"):
        found = validate(*roots, expect=65)
        assert named(found, tmp_path) == expected
    assert (found["schema"]["key"], found["schema"]["dtype"], found["schema"]["shape"]) == (
        "vae_output",
        "float32",
        [4, 3, 2],
    )
    assert any("NaN at position [1, 1, 1]" in problem["message"] for problem in found["problems"])
    strict = sorted(
        [
            *expected,
            ("wrong-path", "plain/train/bee/3.npz"),
            ("wrong-path", "plain/train/cat/1.npz"),
            ("wrong-path", "plain/val/cat/2.npz"),
        ]
    )
    assert named(validate(*roots, "--strict", expect=65), tmp_path) == strict
    for count in (1, 3):
        out = tmp_path / f"pipeline{count}"
        ran = pipeline(
            "validation",
            input_uri=f"{roots[0]},{roots[1]}",
            output_uri=out,
            workers=count,
            fan_out="always",
            unit_size=5000,
            expect=65,
        )
        assert "failed gate" in ran.err
        assert "ant/3.npz: corrupt" in ran.err
        assert named(data.read_json(out / "validation.json"), tmp_path) == expected
        page = (out / "report.html").read_text()
        assert page.index("Validation failed") < page.index("Failed checksums") < page.index("Class balance")


def test_warnings_fail_only_when_strict(tmp_path, validate):
    root = data.class_folders(tmp_path / "in")
    shutil.rmtree(root / "val/cat")
    assert named(validate(root), root) == [("fewer-classes", "val")]
    assert validate(root, "--strict", expect=65)["errors"] == 0
    assert validate(root, "--strict", "--split", "train")["files"] == 9


def test_a_class_missing_from_a_split_shifts_no_target(tmp_path, validate):
    shutil.rmtree(data.class_folders(tmp_path / "in") / "val/ant")
    assert named(validate(tmp_path / "in"), tmp_path / "in") == [("fewer-classes", "val")]


def test_varying_axes_and_a_given_shape(tmp_path, validate):
    random = np.random.default_rng(0)
    folder = data.save_all(
        tmp_path / "in", [random.normal(size=shape) for shape in [(3, 8), (5, 8), (6, 8), (3, 8), (9, 7)]]
    )
    found = validate(folder, expect=65)
    assert (found["schema"]["shape"], named(found, folder)) == ([None, 8], [("wrong-shape", "004.npy")])
    assert validate(folder, "--shape", "-1,-1")["problems"] == []
    assert [file for _, file in named(validate(folder, "--shape", "3,8", expect=65), folder)] == [
        "001.npy",
        "002.npy",
        "004.npy",
    ]


def test_every_array_of_a_file_is_checked(tmp_path, validate):
    (folder := tmp_path / "in").mkdir()
    for index in range(4):
        flip = torch.randn(2, 3).bfloat16()
        flip[1, 2] = torch.inf if index == 2 else index
        torch.save({"moments": torch.randn(2, 3), "moments_flip": flip}, folder / f"{index}.pt")
    data.flip_byte(folder / "3.pt", (folder / "3.pt").read_bytes().index(flip.view(torch.uint8).numpy().tobytes()))
    found = validate(folder, expect=65)
    assert named(found, folder) == [("bad-crc", "3.pt"), ("non-finite", "2.pt")]
    assert "Inf at position [1, 2] of 'moments_flip'" in found["problems"][0]["message"]
    assert named(validate(folder, "--key", "moments", expect=65), folder) == [("bad-crc", "3.pt")]


def test_fairseq_problems_in_every_split(tmp_path, validate):
    folder = tmp_path / "in"
    for split, width in (("dev", 5), ("test", 4), ("train", 4), ("valid", 4)):
        data.speech(folder, [30, 20], width, np.float16, split)
    features = np.load(folder / "train.npy")
    features[[33, 49], 2] = np.nan
    np.save(folder / "train.npy", features)
    (folder / "train.lengths").write_text("30\n21\n")
    (folder / "train.wrd").write_text("one line\n")
    (folder / "valid.tsv").write_text("root\n")
    (folder / "dict.phn.txt").write_text("version https://git-lfs.github.com/spec/v1\n")
    data.save_all(folder / "sub", [features])
    np.save(folder / "sub/centroids.npy", features)
    found = validate(folder, "--unit-size", 100, expect=65)
    assert named(found, folder) == [
        ("bad-lengths", "train.lengths"),
        ("bad-lengths", "train.wrd"),
        ("bad-lengths", "valid.tsv"),
        ("lfs-pointer", "dict.phn.txt"),
        ("non-finite", "train.npy"),
        ("stray-file", "sub/000.npy"),
        ("wrong-shape", "dev.npy"),
    ]
    assert "[33, 2]" in found["problems"][-1]["message"]


def test_many_problems_give_a_small_report(tmp_path, cli):
    (folder := tmp_path / "in").mkdir()
    for index in range(5000):
        (folder / f"{index}.pt").touch()
    ran = cli("validate", folder, "--out", tmp_path / "out", expect=65)
    assert len(data.read_json(tmp_path / "out/validation.json")["problems"]) == 5000
    assert "4,980 more, listed in validation.json" in (page := (tmp_path / "out/report.html").read_text())
    assert len(page) + len(ran.err) < 20_000


def test_nothing_under_a_root_is_passed_over_but_tensormills_own_output(tmp_path, validate, cli):
    root = data.class_folders(tmp_path / "in/plain")
    cli("pack", root, "--split", "train", "--out", root / "packed", "--no-report")
    assert validate(root, "--strict", "--split", "val,val")["files"] == 9
    assert validate(root, "--strict")["problems"] == []
    for folder in (root, tmp_path / "in/extra", root / "test"):
        data.save_all(folder, [np.full(2, np.nan)])
    assert named(validate(tmp_path / "in", expect=65), tmp_path / "in") == [
        ("non-finite", f"{folder}/000.npy") for folder in ("extra", "plain", "plain/test")
    ]


@pytest.mark.parametrize("shapes", [[(6,), (8,)], [(2, 8), (2, 16), (2, 24)]])
def test_several_models_widths_are_no_varying_axis(tmp_path, validate, shapes):
    folder = data.save_all(tmp_path / "in", list(map(np.random.default_rng(0).random, shapes * 3)))
    assert validate(folder, expect=65)["counts"] == {"wrong-shape": 3 * (len(shapes) - 1)}


@pytest.mark.parametrize(
    ("layout", "options"),
    [("coil", "key pattern shape"), ("fairseq", "key pattern"), ("packed", "key split"), ("index", "shape split")],
)
def test_options_that_a_layout_ignores_are_refused(tmp_path, cli, layout, options):
    root = {
        "coil": lambda: data.coil(tmp_path / "in"),
        "fairseq": lambda: data.speech(tmp_path / "in", [3]),
        "packed": lambda: tensormill.pack(data.class_folders(tmp_path / "in"), tmp_path / "made", **QUICK),
        "index": lambda: tensormill.shard(data.coil(tmp_path / "in"), tmp_path / "made", shards=1, **QUICK),
    }[layout]()
    for option in options.split():
        said = cli("validate", root, f"--{option}", 3, "--out", tmp_path / "out", expect=2).err
        assert f"do not apply to the {layout} layout: --{option}." in said


def test_a_coil_split_that_is_not_there_is_refused(tmp_path, cli):
    splits = ("--split", "split00,split07")
    assert "'split07'" in cli("validate", data.coil(tmp_path / "in"), *splits, "--out", tmp_path / "o", expect=65).err


def test_every_error_has_a_title_and_a_remedy():
    assert set(get_args(Code)) <= {code for code, kind in KINDS.items() if kind.severity == "error"}


def test_features_with_two_arrays_are_a_problem(tmp_path, validate):
    folder = data.speech(tmp_path / "in", [2])
    with (folder / "train.npy").open("wb") as file:
        np.savez(file, a=np.ones((2, 4)), b=np.ones((2, 4)))
    assert named(validate(folder, expect=65), folder) == [("ambiguous-key", "train.npy")]
    manifest = data.read_json(tmp_path / "out/manifest.json")
    assert ("several arrays: 'a', 'b'" in manifest["errors"][0], manifest["warnings"]) == (True, [])


@pytest.mark.parametrize(
    ("array", "beside", "text"),
    [
        ("x.npy", "x.tsv", "root\na.wav\t320\n"),
        ("train.npy", "train.tsv", "id\tlabel\n0\t1\n"),
        ("train.npy", "train.tsv", "path,label\na.wav,1\n"),
        ("train.npy", "train.tsv", "path\tlabel\na.wav\t1\n"),
        ("train.npy", "train.tsv", "root\n"),
        ("x.npy", "y.len", "3"),
    ],
)
def test_text_beside_tensors_is_not_fairseq(tmp_path, validate, array, beside, text):
    (folder := tmp_path / "in").mkdir()
    np.save(folder / array, np.eye(3))
    (folder / beside).write_text(text)
    found = validate(folder, "--strict")
    assert (found["layout"], found["files"]) == ("tensors", 1)


@pytest.mark.parametrize("lost", ["train.lengths", "train.npy"])
def test_fairseq_that_lost_a_file_is_still_fairseq(tmp_path, validate, lost):
    (data.speech(tmp_path / "in", [2, 3]) / lost).unlink()
    assert named(validate(tmp_path / "in", expect=65), tmp_path / "in") == [("missing-file", lost)]


@pytest.mark.parametrize(
    "text",
    ["root\na.wav,320\n", "root;\r\na.wav;320\r\n", '"root"\n"a.wav"\t"320"\n', "root\t\t\na.wav\t320\tspeaker\n"],
)
@pytest.mark.parametrize("stem", ["train", "train_0_1"])
def test_lost_lengths_show_beside_any_list_of_audio(tmp_path, validate, text, stem):
    (folder := tmp_path / "in").mkdir()
    np.save(folder / f"{stem}.npy", np.eye(3))
    (folder / "train.tsv").write_text(text)
    assert named(validate(folder, expect=65), folder) == [("missing-file", f"{stem}.lengths")]


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("tedlium", "root\na.wav\t320\n", ("missing-file", "tedlium.lengths")),
        ("valid", "", ("missing-file", "valid.lengths")),
        ("labels", "id\tlabel\n0\t1\n", ("stray-file", "labels.npy")),
    ],
)
def test_lost_lengths_beside_a_whole_split(tmp_path, validate, name, text, problem):
    folder = data.speech(tmp_path / "in", [2, 3])
    np.save(folder / f"{name}.npy", np.ones((5, 4), np.float32))
    (folder / f"{name}.tsv").write_text(text)
    assert named(validate(folder, "--strict", expect=65), folder) == [problem]


@pytest.mark.parametrize(
    ("first", "second", "code"),
    [
        ("train2017", "val2017", "copied-from-train"),
        ("x/dev-clean", "x/dev-other", "duplicate-across-splits"),
        ("train/ant", "train/test_tube", "duplicate"),
    ],
)
def test_loose_duplicates_know_their_splits(tmp_path, validate, first, second, code):
    for name in (first, second):
        data.save_all(tmp_path / "in" / name, [np.eye(2)])
    expect = 65 if code == "copied-from-train" else 0
    assert validate(tmp_path / "in", "--layout", "tensors", expect=expect)["counts"] == {code: 1}


@pytest.mark.parametrize("stem", ["valid", "test_0_1"])
def test_a_split_that_lost_all_but_its_features_is_no_mere_stray(tmp_path, validate, stem):
    folder = data.speech(tmp_path / "in", [2, 3])
    np.save(folder / f"{stem}.npy", np.ones((5, 4), np.float32))
    assert named(validate(folder, expect=65), folder) == [("missing-file", f"{stem}.lengths")]


def test_a_huge_unsigned_label_is_given_exactly(tmp_path, validate):
    root = data.class_folders(tmp_path / "in")
    np.savez(root / "train/bee/0.npz", vae_output=np.ones((4, 3, 2), "f4"), label=np.uint64(2**63 + 1))
    messages = [problem["message"] for problem in validate(root, expect=65)["problems"]]
    assert messages[0].startswith(f"its label is {2**63 + 1}, but")


def test_a_huge_length_is_refused(tmp_path, validate):
    (data.speech(tmp_path / "in", [2, 3]) / "train.lengths").write_text(f"{2**64 - 1}\n6\n")
    assert named(validate(tmp_path / "in", expect=65), tmp_path / "in") == [("bad-number", "train.lengths")]
