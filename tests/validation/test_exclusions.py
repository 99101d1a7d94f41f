"""--exclude-from, as a `Dataset` obeys it, and the lists and the share of bad samples that validation gives."""

import json
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest

from tensormill.dataset.dataset import Dataset
from tensormill.dataset.edits import Options
from tensormill.dataset.exclusions import line_of, name_of
from tensormill.errors import DataError, UsageError
from tests.dataset import test_lerobot as robots
from tests.support import data, formats
from tests.validation.caches import Draw, write

draw = Draw()


def seen(roots, names, **options):
    """The names of the samples that a step gets. `names` is a list's file, or its lines."""
    roots = roots if isinstance(roots, list) else [roots]
    if isinstance(names, list):
        (path := roots[0].parent / "list.txt").write_text("".join(f"{name}\n" for name in names))
        names = path
    dataset, problems, found = Dataset(list(map(str, roots)), Options(exclude_from=str(names), **options)), [], []
    reader = dataset.reader({field.name: "" for field in dataset.schema.fields})
    for item in dataset.items(None, None, problems):
        start = f"{roots[reader.root_of(item.files[0].uri)].name}/" if len(roots) > 1 else ""
        for sample in reader.samples(list(reader.open_each(item.files))):
            if dataset.schema.sample == "row":
                rows = set(range(next(iter(sample.arrays.values())).shape[0])) - set(sample.excluded_rows)
                found += [f"{start}{sample.name}#{row}" for row in sorted(rows)]
            else:
                found.append(start + sample.name)
    assert problems + dataset.listing.omitted.blocked + dataset.unplaced == []
    return found


def numbered(folder, count=6, prefix="", bad=()):
    return write(folder, {f"{prefix}{n}.npy": draw(4, 8) * (np.nan if n in bad else 1) for n in range(count)})


def test_a_list_as_people_write_it(tmp_path, monkeypatch):
    folder = write(numbered(tmp_path / "in", 8), {"sub/8.npy": draw(4, 8), "sub/9.npy": draw(4, 8)})
    (tmp_path / "link").symlink_to(folder)
    monkeypatch.chdir(tmp_path / "in/sub")
    lines = ["# Blurred", "0.npy ", "./1.npy", "in/2.npy", f"{folder}/3.npy", '"4.npy"', "../5.npy", "sub/", "", ""]
    (tmp_path / "list.txt").write_text("\r\n".join(lines), encoding="utf-8-sig")
    for root in (folder, tmp_path / "link"):
        assert seen(root, tmp_path / "list.txt") == ["6.npy", "7.npy"]
    assert len(seen(folder, [])) == 10
    with pytest.raises(UsageError, match="nothing left"):
        seen(folder, [folder])


@pytest.mark.parametrize("name", ["6.npy", "1", "1.txt", "in/sub", "1.npy#x", "1.npy#4", "1.npy#01"])
def test_a_name_that_matches_nothing_is_refused(tmp_path, name):
    folder = write(numbered(tmp_path / "in"), {"1.txt": b"a caption"})
    with pytest.raises(UsageError, match=f"no sample for 1 of its names: '{name}'"):
        seen(folder, ["0.npy", name])


def test_a_file_that_another_option_leaves_out_is_no_typo(tmp_path):
    assert len(seen(numbered(tmp_path / "in"), ["0.npy", "1.npy"], exclude=["1.npy"])) == 4


def test_rows_are_samples_unless_the_step_was_told_otherwise(tmp_path):
    folder = numbered(tmp_path / "in", 2)
    rest = ["0.npy#0", "0.npy#1", "0.npy#2", "0.npy#3", "1.npy#0", "1.npy#2"]
    assert seen(folder, ["1.npy#3", "1.npy#1"], batched=True) == seen(folder, ["1.npy#3", "1.npy#1"]) == rest
    with pytest.raises(UsageError, match="give --batched"):
        seen(folder, ["1.npy#3"], batched=False)


def test_names_may_hold_the_sign_that_parts_them(tmp_path):
    folder = write(tmp_path / "in", {f"take#{n}.npy": draw(2, 8) for n in range(3)})
    assert seen(folder, ["take#0.npy", "take#1.npy#1"]) == ["take#1.npy#0", "take#2.npy#0", "take#2.npy#1"]


@pytest.mark.parametrize("name", [" a.npy", "a\nb.npy", '"a".npy', '{"a.npy', "\udce9.npy", "é.npy"])
def test_any_name_survives_a_list(tmp_path, name):
    folder = write(tmp_path / "in", {name: draw(4, 8), "b.npy": draw(4, 8)})
    (tmp_path / "list.txt").write_bytes(line_of(name))
    assert seen(folder, tmp_path / "list.txt") == ["b.npy"]


def test_a_name_tells_several_inputs_apart():
    assert name_of("/d/a/x.npy", "3", ["/d/a"]) == name_of("/d/a/x.npy", "3", ["/d/a/x.npy"]) == "x.npy#3"
    assert name_of("/d/a/x.npy", "", ["/d/a", "/d/ab"]) == "a/x.npy"
    assert name_of("s3://a/x.npy", "", ["s3://a"]) == "x.npy"
    assert name_of("s3://a/x.npy", "", ["s3://a", "s3://b"]) == "s3://a/x.npy"


@pytest.mark.parametrize("gone", [[3], [0, 1, 2, 4, 5, 7]])
@pytest.mark.parametrize("part", ["latents", "text"])
def test_a_file_takes_its_partners_with_it(tmp_path, part, gone):
    files = {f"latents/{n}.npy": draw(4, 8, 8) for n in range(9)} | {f"text/{n}.npy": draw(5, 16) for n in range(9)}
    kept = seen(write(tmp_path / "in", files), [f"{part}/{n}.npy" for n in gone])
    assert kept == [f"latents/{n}.npy" for n in range(9) if n not in gone]


def test_a_shared_partner_stays_while_it_is_needed(tmp_path):
    clips = [f"v{n}_{start:05}-009_0064x0064_hv.npz" for n in range(6) for start in (0, 9)]
    files = {name: {"z": draw(4, 3, 8, 8)} for name in clips}
    folder = write(tmp_path / "in", files | {f"v{n}_hv_te.npz": {"text": draw(5, 16)} for n in range(6)})
    assert seen(folder, [clips[0], clips[2], clips[3], "v2_hv_te.npz"]) == [clips[1], *clips[6:]]


def test_a_row_that_is_bad_in_one_file_leaves_its_partners_too(tmp_path):
    files = {f"latents/{n}.npy": draw(3, 4, 8, 8) for n in range(4)} | {f"text/{n}.npy": draw(3, 16) for n in range(4)}
    kept = seen(write(tmp_path / "in", files), ["text/2.npy#1"], batched=True)
    assert len(kept) == 11
    assert "latents/2.npy#1" not in kept


def test_a_validation_serves_each_input_wherever_it_is(tmp_path, validate):
    for name, bad in [("plain", [1]), ("flipped", [2])]:
        numbered(tmp_path / "all" / name, 3, "train/", bad)
        numbered(tmp_path / "all" / name, 3, "val/", [0])
    validate(tmp_path / "all/plain", tmp_path / "all/flipped", expect=65, out="both")
    validate(tmp_path / "all", expect=65, out="parent")
    shutil.copytree(tmp_path / "all", tmp_path / "moved")
    for listed in (tmp_path / "both/validation.json", tmp_path / "parent/validation.json"):
        for base in (tmp_path / "all", tmp_path / "moved"):
            assert seen(base / "plain/train", listed) == ["0.npy", "2.npy"]
            assert seen(base / "flipped", listed) == ["train/0.npy", "train/1.npy", "val/1.npy", "val/2.npy"]
            assert seen([base / "plain", base / "flipped"], listed)[:2] == ["plain/train/0.npy", "plain/train/2.npy"]
            assert len(seen(base, listed)) == 8
    with pytest.raises(UsageError, match="Validate this input"):
        seen(numbered(tmp_path / "other/data", prefix="x"), listed)


def test_errors_of_every_kind_are_left_out_and_stay_out(tmp_path, validate):
    folder = numbered(tmp_path / "in", 40, bad=range(10, 35))
    write(folder, {"0.npy": b"", "1.npy": draw(4, 8, 2), "2.npy": draw(4, 8, dtype="f2"), "40.npy.part": b"\x93"})
    found, listed = validate(folder, expect=65), tmp_path / "out/validation.json"
    assert (found["samples"], found["bad_samples"]) == (41, 29)
    (folder / "10.npy").unlink()
    for _ in range(2):  # Each run reads the list that the last one wrote.
        assert validate(folder, "--exclude-from", listed)["samples"] == 12
        assert "left out 28 files: '0.npy'," in data.read_json(tmp_path / "out/manifest.json")["summary"]
    assert sorted(seen(folder, listed)) == sorted(f"{n}.npy" for n in [*range(3, 10), *range(35, 40)])


def test_a_list_that_was_cut_short_is_refused(tmp_path, validate):
    found = validate(numbered(tmp_path / "in", bad=[1, 2]), expect=65)
    (tmp_path / "cut.json").write_text(json.dumps(found | {"problems": found["problems"][:1]}))
    with pytest.raises(DataError, match="does not list every problem"):
        seen(tmp_path / "in", tmp_path / "cut.json")


def test_an_entry_of_another_shape_costs_only_itself(tmp_path, validate):
    clips = {f"clip_{n}": draw(3 + n, 8) for n in range(20)} | {"clip_4": draw(5, 9), "clip_7": draw(5, 8) * np.nan}
    folder, listed = write(tmp_path / "in", {"all.npz": clips}), tmp_path / "out/validation.json"
    assert validate(folder, "--max-bad-share", 0.1)["bad_samples"] == 2
    assert seen(folder, listed) == [f"all.npz#{n}" for n in range(20) if n not in (4, 7)]
    assert validate(folder, "--exclude-from", listed, out="again")["samples"] == 18


def test_a_long_run_of_bad_frames_costs_one_episode(tmp_path, validate):
    root, path = robots.write(tmp_path / "in", 3), "data/chunk-000/file-001.parquet"
    columns = pq.read_table(root / path).to_pydict()
    actions = np.array(columns["action"], "f4")
    actions[7:] = np.nan
    robots.write_table(root / path, columns | {"action": list(actions)})
    found = validate(root, "--max-bad-share", 0.2)
    assert (found["samples"], found["bad_samples"]) == (5, 1)
    kept = [name.rpartition("-")[2] for name in seen(root, tmp_path / "out/validation.json")]
    assert kept == ["000.parquet#0", "000.parquet#1", "001.parquet#2", "000.parquet"]
    assert len(seen(root, ["data/chunk-001/file-000.parquet#4", "data/chunk-000/file-000.parquet"])) == 2


def test_thousands_of_bad_rows_cost_only_themselves(tmp_path, validate):
    rows = draw(30_000, 16)
    rows[::20, 3] = np.inf
    folder = write(tmp_path / "in", {"rows.npy": rows})
    validate(folder, "--batched", "--max-bad-share", 0.049, expect=65)
    assert validate(folder, "--batched", "--max-bad-share", 0.05)["bad_samples"] == 1500
    assert seen(folder, tmp_path / "out/validation.json") == [f"rows.npy#{n}" for n in range(30_000) if n % 20]


def test_a_sample_counts_once_for_all_its_files(tmp_path, validate):
    files = {f"latents/{n}.npy": draw(4, 8, 8) for n in range(10)} | {
        f"text/{n}.npy": draw(5, 16) for n in range(1, 11)
    }
    files |= {"latents/5.npy": b"", "text/5.npy": draw(5, 16) * np.nan}
    found = validate(write(tmp_path / "in", files), expect=65)
    assert (found["samples"], found["bad_samples"], found["errors"]) == (11, 3, 4)
    assert len(seen(tmp_path / "in", tmp_path / "out/validation.json")) == 8


def test_utterances_are_left_out_one_by_one(tmp_path, validate):
    folder = data.speech(data.speech(tmp_path / "in", [3, 4, 5, 6]), [2, 3], split="valid")
    frames, listed = np.load(folder / "train.npy"), tmp_path / "out/validation.json"
    frames[[4, 5, 17], 0] = np.nan
    np.save(folder / "train.npy", frames)
    assert [own["sample"] for own in validate(folder, expect=65)["problems"]] == ["train.npy#1", "train.npy#3"]
    assert Dataset([str(folder)], Options(exclude_from=str(listed))).exclusions.numbers(f"{folder}/train.npy") == (1, 3)
    assert validate(folder, "--exclude-from", listed, out="again")["samples"] == 4
    (tmp_path / "list.txt").write_text("valid.npy\n")
    dataset = Dataset([str(folder)], Options(exclude_from=str(tmp_path / "list.txt")))
    assert dataset.exclusions.within == {f"{folder}/valid.npy": ("0", "1")}
    with pytest.raises(UsageError, match=r"'valid.npy#2'"):
        seen(folder, ["valid.npy#2"])


def test_an_error_that_no_exclusion_cures_stops_every_step(tmp_path, validate):
    folder = data.speech(tmp_path / "in", [3, 4, 5, 6])
    (folder / "train.lengths").write_text("3\n4\n5\n7\n")
    validate(folder, "--max-bad-share", 0.9, expect=65)
    with pytest.raises(DataError, match=r"does not cure.*train\.lengths"):
        seen(folder, tmp_path / "out/validation.json")


def test_a_packs_samples_go_by_either_name(tmp_path, cli):
    cli("pack", numbered(tmp_path / "in", prefix="train/"), "--out", tmp_path / "pack", "--workers", 1)
    names = [json.loads(line) for line in (tmp_path / "pack/names.jsonl").read_text().splitlines()]
    everything = seen(tmp_path / "pack", [])
    assert seen(tmp_path / "pack", [names[1], everything[4]]) == [everything[n] for n in (0, 2, 3, 5)]


def test_the_list_of_duplicates_keeps_the_copy_in_train(tmp_path, validate):
    folder = numbered(numbered(tmp_path / "in", prefix="train/"), prefix="test/")
    for copy, original in [("test/0", "train/3"), ("train/5", "train/3"), ("test/4", "test/2")]:
        shutil.copy(folder / f"{original}.npy", folder / f"{copy}.npy")
    validate(folder, expect=65)
    assert (tmp_path / "out/duplicates.txt").read_text() == "test/0.npy\ntest/4.npy\ntrain/5.npy\n"
    assert validate(folder, "--exclude-from", tmp_path / "out/duplicates.txt", out="again")["problems"] == []


def test_a_damaged_member_of_a_tar_costs_only_its_sample(tmp_path, validate):
    members = {f"a/{n}.z.npy": formats.saved(lambda file: np.save(file, draw(4, 8))) for n in range(8)}
    members["a/3.z.npy"] = members["a/3.z.npy"][:-9]
    folder = write(tmp_path / "in", {"0.tar": formats.tar(members)})
    assert validate(folder, "--max-bad-share", 0.2)["bad_samples"] == 1
    assert seen(folder, tmp_path / "out/validation.json") == [f"0.tar#a/{n}" for n in range(8) if n != 3]


def test_classes_keep_their_numbers_and_a_table_of_labels_may_list_what_is_left_out(tmp_path, cli):
    folder = write(tmp_path / "in", {f"train/{name}/{n}.npy": draw(4, 8, 8) for name in "abc" for n in range(2)})
    (tmp_path / "list.txt").write_text("train/b\n")
    options = ["--exclude-from", tmp_path / "list.txt", "--workers", 1, "--no-report"]
    cli("pack", folder, "--out", tmp_path / "classes", *options)
    assert sorted(np.load(tmp_path / "classes/targets.npy")) == [0, 0, 2, 2]
    (tmp_path / "labels.csv").write_text("path,label\n" + "".join(f"{n}.npy,{'xyz'[n // 2]}\n" for n in range(6)))
    (tmp_path / "list.txt").write_text("2.npy\n3.npy\n")
    cli("pack", numbered(tmp_path / "flat"), "--labels", tmp_path / "labels.csv", "--out", tmp_path / "table", *options)
    assert sorted(np.load(tmp_path / "table/targets.npy")) == [0, 0, 2, 2]


@pytest.mark.parametrize("vary", [0, 1])
def test_a_shard_is_verified_though_its_first_sample_is_left_out(tmp_path, cli, vary):
    folder = write(tmp_path / "in", {f"{n}.npy": draw(4 + vary * n, 8) for n in range(6)})
    cli("pack", folder, "--out", tmp_path / "pack", "--workers", 1, "--no-report")
    data.flip_byte(tmp_path / "pack/shard_00000.npy", -3)
    (tmp_path / "list.txt").write_text("shard_00000.npy#0\n")
    options = ["--exclude-from", tmp_path / "list.txt", "--out", tmp_path / "again", "--workers", 1]
    assert "checksum" in cli("pack", tmp_path / "pack", *options, expect=65).err


def test_a_run_does_not_replace_the_list_that_it_reads(tmp_path, cli, validate):
    validate(numbered(tmp_path / "in"))
    options = ["--exclude-from", tmp_path / "out/suspects.txt", "--out", tmp_path / "out"]
    assert "a copy" in cli("validate", tmp_path / "in", *options, expect=2).err
