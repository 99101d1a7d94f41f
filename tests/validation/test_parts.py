"""What is healthy within a part, and what is a fault."""

import numpy as np
import pytest

from tests.support import data
from tests.validation import caches
from tests.validation.caches import Draw, named, write

draw = Draw()


def numbered(shapes, name="{}.npy"):
    return {name.format(index): draw(*shape) for index, shape in enumerate(shapes)}


@pytest.mark.parametrize(
    ("shapes", "code"),
    [
        ([(20, 16)] * 3 + [(7, 16)], None),
        ([(20, 16)] * 11 + [(7, 16)], None),  # 11.npy is listed before 2.npy.
        ([(20, 16)] * 2 + [(7, 16)] + [(20, 16)], "odd-shape"),
        ([(20, 16)] * 3 + [(21, 16)], "odd-shape"),  # No last shard is longer.
        ([(20, 16)] * 3 + [(20, 17)], "wrong-shape"),
        ([(20, 16)] * 3 + [(1, 20, 16)], "wrong-shape"),
        ([(4, 8, 8)] * 9 + [(4, 6, 10)], None),
        ([(4, 8, 8)] * 9 + [(4, 8, 7)], "odd-shape"),
        ([(16, 8, 8)] * 9 + [(4, 8, 8)], "wrong-shape"),  # It is last and short, but no shard.
        ([(100, 8, 8)] * 9 + [(30, 8, 8)], None),
        ([(8, 8, 3)] * 5 + [(6, 10, 3)], None),
        ([(8, 8, 3)] * 5 + [(8, 8, 4)], "wrong-shape"),
        ([(1, 77, 32)] * 5 + [(1, 77, 48)], "wrong-shape"),
        ([(length,) for length in range(10, 16)], None),
        ([(16,)] * 5 + [(8,)], "wrong-shape"),
        ([(80, 100), (80, 131)], None),
        ([(80, 300)] * 12 + [(80, 133), (80, 211)], None),
        ([(1, 9, 300)] * 12 + [(1, 9, 133), (1, 9, 211)], None),
        ([(1600,)] * 12 + [(1330,), (211,)], None),
        ([(80, 300)] * 3 + [(64, 300)] + [(80, 300)] * 9 + [(80, 133), (80, 211)], "wrong-shape"),
    ],
)
def test_shapes(tmp_path, validate, shapes, code):
    found = validate(write(tmp_path / "in", numbered(shapes)), expect=65 if code == "wrong-shape" else 0)
    odd = [index for index, shape in enumerate(shapes) if shapes.count(shape) == 1]
    assert named(found, tmp_path / "in") == ([(code, f"{odd[0]}.npy")] if code else [])


def test_a_few_odd_lengths_are_named_unless_the_user_allows_them(tmp_path, validate):
    folder = write(tmp_path / "in", numbered([(9 if n in (3, 8, 29) else 20, 16) for n in range(30)]))
    assert named(validate(folder), folder) == [("odd-shape", "3.npy"), ("odd-shape", "8.npy")]
    assert validate(folder, "--schema", tmp_path / "out/schema.json", out="enforced")["problems"] == []
    assert validate(folder, "--shape", "-1,16")["problems"] == []


@pytest.mark.parametrize("name", ["metadata/{}.parquet", "captions{}.parquet"])
@pytest.mark.parametrize("damaged", [[1], [0, 1, 2]])
def test_a_damaged_table_beside_arrays_is_an_error(tmp_path, validate, name, damaged):
    tables = {name.format(n): {"caption": ["an otter"] * 5} for n in range(3)}
    folder = write(tmp_path / "in", numbered([(5, 16)] * 3, "vectors/{}.npy") | tables)
    assert validate(folder)["problems"] == []
    for path in (folder / name.format(n) for n in damaged):
        path.write_bytes(path.read_bytes()[:-20])
    assert named(validate(folder, expect=65), folder) == [("truncated", name.format(n)) for n in damaged]


def test_a_short_last_shard_of_each_rank(tmp_path, validate):
    files = {}
    for rank in range(2):
        files |= numbered([(16, 4, 8, 8)] * 8 + [(8, 4, 8, 8)], f"part{{}}_rank{rank}.npy")
    assert validate(write(tmp_path / "in", files), "--strict")["kinds"][0]["fields"][""]["shape"] == [None, 4, 8, 8]


@pytest.mark.parametrize(("lacking", "code"), [(1, "missing-key"), (3, "missing-key"), (5, "missing-key"), (8, None)])
def test_a_field_is_lost_if_few_files_lack_it(tmp_path, validate, lacking, code):
    files = {f"{index:02}.npz": {"latents": draw(4, 4, 4), "flipped": draw(4, 4, 4)} for index in range(12)}
    for name in list(files)[:lacking]:
        del files[name]["flipped"]
    found = validate(write(tmp_path / "in", files), expect=65 if code == "missing-key" else 0)
    assert named(found, tmp_path / "in") == [(code, name) for name in files if code][:lacking]


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("9.pt", {"latent": draw(4, 4, 4)}, "missing-key"),
        ("9.pt", {"caption": "an otter"}, "missing-key"),
        ("9.pt", draw(4, 4, 4), None),
        ("9.pt", draw(8, 4, 4), "wrong-shape"),
        ("spare.pt", {"latents": draw(4, 4, 4, dtype="f2")}, "wrong-dtype"),
        ("spare.pt", {"weights": draw(3)}, None),
        ("spare.pt", {"mean": np.zeros(4), "std": np.ones(4)}, None),
        ("row_index.npy", np.arange(9), None),
        ("latent_mean.npy", np.zeros((4, 1, 1)), None),
        ("names.pkl", {"0": "otter"}, None),
        ("model.pkl", b"\x80\x04\x95 cut short", "truncated"),
    ],
)
def test_one_file_unlike_the_rest(tmp_path, validate, name, content, code):
    files = {f"{index}.pt": {"latents": draw(4, 4, 4)} for index in range(6)} | {name: content}
    found = validate(write(tmp_path / "in", files), expect=65 if code else 0)
    assert named(found, tmp_path / "in") == ([(code, name)] if code else [])


@pytest.mark.parametrize("folder", ["bob", "rank2", "val"])
def test_a_whole_folder_in_another_dtype(tmp_path, validate, folder):
    files = {f"{name}/{name}{index}.npy": draw(9 + index, 8) for name in ("ann", "cy") for index in range(4)}
    files |= {f"{folder}/{index}.npy": draw(9 + index, 8, dtype="f2") for index in range(10, 12)}
    found = validate(write(tmp_path / "in", files), expect=65)
    assert named(found, tmp_path / "in") == [("wrong-dtype", f"{folder}/{index}.npy") for index in range(10, 12)]


def test_a_file_is_judged_by_its_own_folder_even_if_it_would_fit_another(tmp_path, validate):
    files = caches.speech_signals(draw, 6)
    files["pitch/bob-pitch-3.npy"] = draw(23)
    found = validate(write(tmp_path / "in", files), expect=65)
    assert named(found, tmp_path / "in") == [("wrong-dtype", "pitch/bob-pitch-3.npy")]


def test_a_nan_is_found_at_any_depth(tmp_path, validate):
    def episode(last):
        joints = draw(9, 4)
        joints[8, 1] = last
        return {"action": draw(9, 4), "seen": {"arm": (draw(9), {"joints": joints})}, "score": float(last)}

    files = {"0.pt": episode(1), "1.pt": episode(np.nan), "2.pt": episode(2) | {"score": np.nan}}
    found = validate(write(tmp_path / "in", files), expect=65)
    assert named(found, tmp_path / "in") == [("nan-number", "1.pt"), ("nan-number", "2.pt"), ("non-finite", "1.pt")]
    assert any("[8, 1] of 'seen/arm/1/joints'" in problem["message"] for problem in found["problems"])


def test_a_column_with_nulls_is_named(tmp_path, validate):
    files = {f"{index}.parquet": {"state": draw(3, 2), "reward": [1.0, 2.0, 3.0]} for index in range(4)}
    files["2.parquet"]["reward"] = [1.0, None, 3.0]
    found = validate(write(tmp_path / "in", files), expect=65)
    assert {file for _, file in named(found, tmp_path / "in")} == {"2.parquet"}
    assert any("'reward'" in each["message"] and "null" in each["message"] for each in found["problems"])


def test_archives_that_were_joined_do_not_pass_on_their_first(tmp_path, validate):
    parts = write(tmp_path / "parts", {f"{value}.pt": {"latents": draw(2, 2) * value} for value in (1, np.nan, 3)})
    write(tmp_path / "in", {"shard.bin": b"".join((parts / f"{value}.pt").read_bytes() for value in (1, np.nan, 3))})
    assert validate(tmp_path / "in", "--pattern", "*.bin", expect=65)["errors"] == 1


def test_cluster_ids_need_a_line_for_each_utterance(tmp_path, validate):
    folder = data.speech(tmp_path / "in", [2, 3])
    (folder / "train.km").write_text("7 7\n")
    assert named(validate(folder, expect=65), folder) == [("bad-lengths", "train.km")]
    (folder / "train.km").write_text("7 7\n1 2 2\n")
    assert validate(folder, "--strict")["problems"] == []


def test_zeros_in_a_latent_are_named_and_zeros_in_its_metadata_are_not(tmp_path, validate):
    files = {f"{index}.npz": caches.picture(draw, 4, 4, 4) | {"flipped": draw(4, 4, 4)} for index in range(6)}
    files["0.npz"]["latents"] *= 0
    files["1.npz"]["crop_ltrb"] *= 0
    files["2.npz"]["flipped"] *= 0
    assert named(validate(write(tmp_path / "in", files)), tmp_path / "in") == [("all-zero", f"{n}.npz") for n in (0, 2)]


def test_a_size_that_lost_one_of_its_fields(tmp_path, validate):
    def sizes():
        return caches.picture(draw, 16, 4, 4, "_4x4") | caches.picture(draw, 16, 8, 8, "_8x8")

    files = {f"{index}.npz": sizes() for index in range(4)}
    del files["1.npz"]["latents_8x8"]
    found = validate(write(tmp_path / "in", files), expect=65)
    assert [(each["code"], each["message"]) for each in found["problems"]] == [
        ("missing-key", "it has no key 'latents_*' for '8x8'.")
    ]


def test_labels_that_do_not_match_their_shards_rows(tmp_path, validate):
    sizes = [10, 12, 9, 14, 11]
    files = {
        f"{n}.npz": {"tokens": draw(rows, 8), "labels": np.arange(rows - (n == 3))} for n, rows in enumerate(sizes)
    }
    assert named(validate(write(tmp_path / "in", files), "--batched", expect=65), tmp_path / "in") == [
        ("wrong-shape", "3.npz")
    ]


def test_files_without_any_array_fail(tmp_path, validate):
    folder = write(tmp_path / "in", {f"{index}.pt": {"caption": "an otter"} for index in range(2)})
    assert validate(folder, expect=65)["counts"] == {"missing-key": 2}


def test_a_shape_is_for_the_main_array_and_the_others_are_still_checked(tmp_path, validate):
    files = {f"{index}.npz": caches.picture(draw, 4, *draw.bucket()) for index in range(8)}
    for content in files.values():
        content["loss_mask"] = draw(40, 40)
    folder = write(tmp_path / "in", files)
    assert validate(folder, "--shape", "4,-1,-1", "--strict")["problems"] == []
    for shape in ("40,40", "4", "8,-1,-1"):
        problems = validate(folder, "--shape", shape, expect=65)["problems"]
        assert [problem["message"].split()[0] for problem in problems] == ["'latents'"] * 8
    write(folder, {"3.npz": files["3.npz"] | {"crop_ltrb": np.eye(2, dtype=int)}})
    assert named(validate(folder, "--shape", "4,-1,-1", expect=65), folder) == [("wrong-shape", "3.npz")]


@pytest.mark.parametrize(
    ("maker", "shape"),
    [
        (caches.shards_of_ranks, "-1,8,4,4"),
        (caches.labels_in_a_second_folder, "1,4,8,8"),
        (caches.sizes_in_names_and_text, "16,-1,-1"),
    ],
)
def test_a_shape_leaves_other_kinds_alone(tmp_path, validate, maker, shape):
    assert validate(write(tmp_path / "in", maker(draw, 4)), "--shape", shape, "--strict")["problems"] == []


def test_keys_choose_the_fields_whose_values_are_checked(tmp_path, validate):
    files = caches.sizes_in_names_and_text(draw, 4)
    text = next(name for name in files if name.endswith("_te.npz"))
    files[text]["t5_out"][0, 0] = np.inf
    folder = write(tmp_path / "in", files)
    found = validate(folder, "--key", "latents_*", "--strict")
    assert found["schema"]["key"] == "latents_*"
    assert found["notes"] == [f"Outside --key: {folder}/{text}: Inf at position [0, 0] of 't5_out'. Compute it again."]
    assert named(validate(folder, "--key", "latents_*", "--key", "t5_*", expect=65), folder) == [("non-finite", text)]
    assert validate(folder, "--exclude", "*_te.npz", "--strict")["files"] == 4


@pytest.mark.parametrize("layout", ["tensors", "classes"])
def test_a_wrong_key_is_one_message(tmp_path, cli, layout):
    folder = data.class_folders(tmp_path / "in")
    said = cli("validate", folder, "--layout", layout, "--key", "vae_outptu", "--out", tmp_path / "out", expect=2).err
    assert (said.count("\n"), "Did you mean 'vae_output'?" in said) == (1, True)


def test_files_are_counted_by_kind_and_shape(tmp_path, cli):
    files = numbered([(4, 8, 8)] * 5 + [(4, 6, 10)] * 2, "latents/{}.npy") | numbered([(9, 16)] * 7, "text/{}.npy")
    ran = cli("validate", write(tmp_path / "in", files), "--out", tmp_path / "out", "--workers", 1)
    kinds = data.read_json(tmp_path / "out/validation.json")["kinds"]
    assert [(kind["name"], kind["files"], [tuple(each.values()) for each in kind["shapes"]]) for kind in kinds] == [
        ("latents", 7, [([4, 8, 8], 5), ([4, 6, 10], 2)]),
        ("text", 7, [([9, 16], 7)]),
    ]
    assert "2 parts: latents (7), text (7)." in ran.out + ran.err
    assert "[4, 6, 10]" in (tmp_path / "out/report.html").read_text().partition("Files by shape")[2]


def test_the_size_of_the_units_changes_no_verdict(tmp_path, validate):
    files = caches.one_suffix_for_each_array(draw, 8) | caches.shards_of_ranks(draw, 5)
    files[next(iter(files))] = draw(3, 12, 12)
    folder = write(tmp_path / "in", files)
    assert validate(folder, expect=65) == validate(folder, "--unit-size", 1, expect=65, out="small")


def test_samples_with_the_names_of_statistics_or_labels_are_still_judged(tmp_path, validate):
    files = {f"posterior/{n}.npz": {"mean": draw(4 + (n == 1), 8, 8), "std": draw(4, 8, 8)} for n in range(5)}
    files |= {f"target/{n}.npy": draw(3, 8, 8) * (n != 2) for n in range(5)}
    found = validate(write(tmp_path / "in", files), expect=65)
    assert named(found, tmp_path / "in") == [("all-zero", "target/2.npy"), ("wrong-shape", "posterior/1.npz")]


SAMPLES_IN_A_FILE = {
    "groups": ("npz", lambda arrays: {f"video_{n}/features": array for n, array in enumerate(arrays)}),
    "arrays": ("npz", lambda arrays: {f"sample_{n}": array for n, array in enumerate(arrays)}),
    "list": ("pkl", list),
    "list of pairs": ("pkl", lambda arrays: [(array, n) for n, array in enumerate(arrays)]),
}


@pytest.mark.parametrize(("extension", "gather"), SAMPLES_IN_A_FILE.values(), ids=SAMPLES_IN_A_FILE)
def test_files_may_hold_different_numbers_of_samples(tmp_path, validate, extension, gather):
    shards = [[draw(5 + n, 16) for n in range(samples)] for samples in (10, 10, 10, 4)]
    root = write(tmp_path / "in", {f"{n}.{extension}": gather(arrays) for n, arrays in enumerate(shards)})
    assert named(validate(root), root) == []
    assert named(validate(root, "--schema", tmp_path / "out/schema.json", out="enforced"), root) == []
    shards[1][3] = draw(8, 15)
    write(root, {f"1.{extension}": gather(shards[1])})
    assert named(validate(root, expect=65, out="faulty"), root) == [("wrong-shape", f"1.{extension}")]
