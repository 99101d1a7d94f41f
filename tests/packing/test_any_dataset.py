"""Packing what is not class folders of one array."""

import json
import shutil

import h5py
import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
import torch
from safetensors.torch import save_file

import tensormill
from tensormill import DataError, UsageError
from tensormill.loading import PackedDataset
from tensormill.steps.packing import plan
from tensormill.writers import shard as writer
from tests.support import data
from tests.support.caches import assert_same, text_to_image

QUICK = {"workers": 1, "no_report": True}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


def pack(source, out="out", **options):
    return PackedDataset(tensormill.pack(source, source.with_name(out), **QUICK | options))


def warned(dataset):
    return "\n".join(dataset.pack.manifest["warnings"])


def summary(dataset):
    return dataset.pack.manifest["summary"]


def numbered(start, *shape):
    return torch.arange(start, start + int(np.prod(shape)), dtype=torch.float32).reshape(shape)


def test_a_flat_folder_keeps_every_field_shape_and_dtype(folder):
    samples = text_to_image(folder)
    dataset = pack(folder, unit_size=1500, no_report=False)
    assert_same(dataset, samples)
    assert (len(dataset.pack.rows) > 2, warned(dataset), dataset.targets) == (True, "", None)
    assert dataset.names == [f"{number:04}.safetensors" for number in range(12)]
    assert {name: field.shape for name, field in dataset.pack.fields.items()} == {
        "latents": (2, -1, -1),
        "pooled": (3,),
        "score": (),
        "text": (-1, 6),
    }
    for name in dataset.pack.fields:
        shapes, positions = dataset.pack.shapes(name)
        assert shapes == sorted({tuple(sample[name].shape) for sample in samples})
        assert [shapes[at] for at in positions] == [sample[name].shape for sample in samples]


def test_keys_patterns_and_exclusions_choose(folder):
    samples = text_to_image(folder)
    dataset = pack(folder, key=["lat*", "text"], pattern="000*", exclude="0003*")
    assert_same(dataset, [{name: samples[at][name] for name in ("latents", "text")} for at in range(10) if at != 3])
    assert "Not packed: 'pooled', 'score'" in summary(dataset)
    assert "'0003*' left out 1 file" in summary(dataset)
    with pytest.raises(UsageError, match="Did you mean 'latents'"):
        pack(folder, key="latent")


def test_the_workers_change_no_byte_and_validation_checks_the_pack(folder, cli):
    text_to_image(folder)
    one, two = (
        tensormill.pack(folder, folder.with_name(f"w{n}"), unit_size=1500, workers=n, no_report=True) for n in (1, 2)
    )
    assert data.contents(one) == data.contents(two)
    cli("validate", one, "--strict", "--shape", "2,-1,-1", "--out", folder.with_name("checked"))
    data.flip_byte(folder.with_name("w1") / "shard_00001.npy", -1)
    assert "shard_00001.npy" in cli("validate", one, "--out", folder.with_name("checked"), expect=65).err


@pytest.mark.parametrize("key", [None, "latents_*,crop", "latents,crop"])
def test_sizes_in_names_make_one_field_and_a_sample_for_each_size(folder, key):
    wide, tall, crop = numbered(0, 2, 2, 3), numbered(50, 2, 3, 2), np.arange(4)
    np.savez(folder / "a.npz", latents_2x3=wide, crop_2x3=crop)
    np.savez(folder / "b.npz", latents_3x2=tall, crop_3x2=crop + 1, latents_2x3=wide + 1, crop_2x3=crop + 2)
    dataset = pack(folder, key=key)
    expected = [(wide, 0), (wide + 1, 2), (tall, 1)]
    assert_same(dataset, [{"latents": latent, "crop": torch.arange(4) + shift} for latent, shift in expected])
    assert dataset.names == ["a.npz", "b.npz#2x3", "b.npz#3x2"]
    assert_same(pack(folder, "exact", key="latents_2x3"), [{"latents_2x3": wide}, {"latents_2x3": wide + 1}])


def test_numbered_episodes_in_one_file_are_samples(folder):
    with h5py.File(folder / "all.hdf5", "w") as file:
        for number in (0, 2, 10):
            file[f"data/demo_{number}/actions"] = numbered(number, number + 1, 3).numpy()
    assert_same(pack(folder / "all.hdf5"), [{"data/demo_*/actions": numbered(n, n + 1, 3)} for n in (0, 2, 10)])


def test_bare_tensors_strided_or_empty_or_beside_dicts(folder):
    tensors = [numbered(0, 3, 4).T, torch.zeros(0, 3), numbered(5, 2, 3)]
    for number, tensor in enumerate(tensors):
        torch.save(tensor, folder / f"{number}.pt")
    assert_same(pack(folder), [{"data": tensor} for tensor in tensors])
    assert_same(pack(folder, key="mel"), [{"mel": tensor} for tensor in tensors])
    torch.save({"latents": tensors[2]}, folder / "3.pt")
    assert_same(pack(folder), [{"latents": tensor} for tensor in [*tensors, tensors[2]]])


def test_what_is_not_packed_is_named(folder):
    for number in range(70):
        extra = {"rare": None} if number == 34 else {}
        torch.save(
            {"x": numbered(number, 2, 2), "caption": ["a", "cat"], "jpg": b"", **extra}, folder / f"{number:02}.pt"
        )
    torch.save({"mean": torch.zeros(2), "std": torch.ones(2)}, folder / "latents_stats.pt")
    torch.save({"vocabulary": torch.arange(5)}, folder / "31_tokenizer.pt")
    dataset = pack(folder, unit_size=1)
    assert_same(dataset, [{"x": numbered(number, 2, 2)} for number in range(70)])
    for name in ("'caption'", "'jpg'", "'rare'"):
        assert name in warned(dataset)
    assert all(name in summary(dataset) for name in ("latents_stats.pt", "31_tokenizer.pt"))
    with pytest.raises(DataError, match="'jpg' is no array"):
        pack(folder, key="x,jpg")
    with pytest.raises(DataError, match="text"):
        pack(folder, key="caption")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"text": None}, "no key 'text'"),
        ({"text": torch.ones(2, 6)}, "'text' is float32, not float16"),
        ({"pooled": torch.ones(1, 3)}, r"'pooled' has the shape \[1, 3\]"),
        ({"pooled": torch.tensor([0, float("nan"), 0])}, r"NaN at position \[1\] of 'pooled'"),
    ],
)
def test_a_bad_sample_stops_it(folder, change, message):
    sample = text_to_image(folder, 40)[7] | change
    save_file({name: value for name, value in sample.items() if value is not None}, folder / "0007.safetensors")
    with pytest.raises(DataError, match=f"0007.safetensors: .*{message}"):
        pack(folder)
    assert not data.contents(folder.with_name("out"))


def test_latents_and_text_in_files_of_their_own_are_joined(folder):
    samples = []
    for number, name in enumerate(["ant", "ant_2", "bee", "cat", "dog", "eel"]):
        height, width = (2, 3) if number % 2 else (3, 2)
        samples.append({"latents": numbered(number, 4, height, width), "t5_out": numbered(-number, number + 1, 5)})
        np.savez(folder / f"{name}_{height * 8:04}x{width * 8:04}_flux.npz", latents=samples[-1]["latents"])
        np.savez(folder / f"{name}_flux_te.npz", t5_out=samples[-1]["t5_out"])
    assert_same(pack(folder), samples)
    alone = pack(folder, key="t5_out")
    assert (len(alone), "other kind of file" in warned(alone)) == (6, True)
    (folder / "cat_flux_te.npz").unlink()
    with pytest.raises(DataError, match=r"cat_0016x0024_flux.npz: it has no file of the part"):
        pack(folder)


def test_kinds_whose_names_do_not_pair_are_packed_apart(folder):
    for number in range(4):
        torch.save({"latents": numbered(number, 4, 2, 2)}, folder / f"pic{number}.pt")
        torch.save({"prompt_embeds": numbered(number, 3, 8)}, folder / f"{number * 7919 + 4000:x}-flux.pt")
    dataset = pack(folder)
    assert (list(dataset[0]), len(dataset), "1 other kind of file" in warned(dataset)) == (["latents"], 4, True)
    with pytest.raises(DataError, match="do not pair up"):
        pack(folder, key="latents,prompt_embeds")


def shards_of_latents(folder, counts=(5, 5, 2)):
    latents, labels = numbered(0, sum(counts), 2, 2, 2), torch.arange(sum(counts)) % 3
    for number, (part, its_labels) in enumerate(zip(latents.split(counts), labels.split(counts), strict=True)):
        shard = {"latents": part.clone(), "latents_flip": part.flip(-1), "labels": its_labels.clone()}
        save_file(shard, folder / f"rank0_shard{number}.safetensors")
    save_file({"mean": torch.zeros(1, 2, 1, 1), "std": torch.ones(1, 2, 1, 1)}, folder / "latents_stats.safetensors")
    return latents, labels.tolist()


@pytest.mark.parametrize(("unit_size", "block"), [(10**6, 10**6), (250, 10**6), (10**6, 150), (10**6, 20)])
def test_files_of_many_samples(folder, monkeypatch, unit_size, block):
    monkeypatch.setattr(writer, "BLOCK_BYTES", block)
    latents, labels = shards_of_latents(folder)
    dataset = pack(folder, batched=True, labels="labels", unit_size=unit_size)
    pairs = zip(latents, labels, strict=True)
    assert_same(dataset, [{"latents": x, "latents_flip": x.flip(-1), "target": label} for x, label in pairs])
    assert dataset.names[4:6] == ["rank0_shard0.safetensors#4", "rank0_shard1.safetensors#0"]
    assert (len(dataset.pack.rows) > 3) == (unit_size == 250)
    assert "latents_stats.safetensors" in summary(dataset)


def test_labelled_rows_are_taken_for_samples_unless_the_user_says_otherwise(folder):
    latents, labels = shards_of_latents(folder)
    dataset = PackedDataset(tensormill.pack(folder.parent, folder.with_name("out"), split="in", key="latents", **QUICK))
    assert_same(dataset, zip(latents, labels, strict=True))
    assert "as with --batched --labels labels" in summary(dataset)
    whole = pack(folder, labels="none")
    assert (len(whole), "add --batched" in warned(whole)) == (3, True)


def test_a_first_axis_that_disagrees_is_refused(folder):
    shards_of_latents(folder)
    odd = {"latents": torch.ones(3, 2, 2, 2), "latents_flip": torch.ones(2, 2, 2, 2), "labels": torch.arange(3)}
    save_file(odd, folder / "rank0_shard1.safetensors")
    with pytest.raises(DataError, match=r"shard1.safetensors: 'latents_flip' has 2 rows, but 'latents' has 3"):
        pack(folder, batched=True)


def test_a_table_by_rows_or_whole_and_tiny_rows_in_several_units(folder, monkeypatch):
    monkeypatch.setattr(plan, "_MOST_ROWS", 10)
    rows = numbered(0, 30, 4)
    table = pyarrow.table({"emb": list(rows.numpy()), "id": np.arange(30), "jpg": [b"a"] * 30})
    pyarrow.parquet.write_table(table, folder / "part.parquet", row_group_size=7)
    dataset = pack(folder, batched=True)
    assert_same(dataset, [{"emb": row, "id": torch.tensor(number)} for number, row in enumerate(rows)])
    assert (max(dataset.pack.rows) <= 10, "'jpg'" in warned(dataset)) == (True, True)
    assert_same(pack(folder), [{"emb": rows, "id": torch.arange(30)}])


def test_class_folders_without_a_split(folder):
    for number in range(6):
        (folder / f"n0{number // 3}").mkdir(exist_ok=True)
        np.savez(folder / f"n0{number // 3}/{number}.JPEG.npz", moments=numbered(number, 4, 2, 2), flip=np.ones(2))
    dataset = pack(folder, key="moments")
    assert_same(dataset, [(numbered(number, 4, 2, 2), number // 3) for number in range(6)])
    assert (dataset.classes, "taken for classes" in summary(dataset)) == (["n00", "n01"], True)
    with pytest.raises(UsageError, match="Choose one with --key"):
        pack(folder)


def test_class_folders_may_hold_buckets_but_no_stray_shape(folder):
    shapes = [(2, 2, 2), (2, 1, 4), (2, 4, 1)] * 2
    for number, shape in enumerate(shapes):
        (place := folder / "train" / ("cat", "dog")[number // 3]).mkdir(parents=True, exist_ok=True)
        np.save(place / f"{number}.npy", numbered(number, *shape))
    assert_same(pack(folder), [(numbered(number, *shape), number // 3) for number, shape in enumerate(shapes)])
    root = data.class_folders(folder.with_name("classes"))
    data.sample(root / "train/ant/0.npz", np.ones((4, 2, 3), np.float32), 0)
    with pytest.raises(DataError, match=r"ant/0.npz: .*not \[4, 3, 2\]"):
        pack(root, "other")
    assert pack(root, "other", shape="4,-1,-1")[0][0].shape == (4, 2, 3)


def test_splits_are_never_mixed_or_replaced_unasked(folder):
    text_to_image(folder / "train", 3)
    text_to_image(folder / "val", 2)
    pack(folder)
    before = data.contents(folder.with_name("out"))
    for source, options in ((folder, {"split": "val"}), (folder / "val", {}), (folder, {"split": ""})):
        with pytest.raises(UsageError, match=r"holds the pack of .*/in/train"):
            tensormill.pack(source, folder.with_name("out"), **QUICK, **options)
    assert data.contents(folder.with_name("out")) == before
    assert len(pack(folder, "both", split="")) == 5
    with pytest.raises(DataError, match="no split or folder 'test'"):
        pack(folder, "test", split="test")
    (folder / "train").rename(folder / "test")
    with pytest.raises(DataError, match=r"no split 'train'. Its splits: 'test', 'val'"):
        pack(folder, "held_out")
    shutil.rmtree(folder / "test")
    with pytest.raises(DataError, match="no split 'train'"):
        pack(folder, "held_out")


def test_replacing_the_pack_of_other_data_is_said(folder):
    text_to_image(folder, 3)
    text_to_image(folder.with_name("more"), 2)
    pack(folder)
    assert warned(pack(folder, key="text")) == ""
    assert f"replaces the pack of {folder} that" in warned(pack(folder, pattern="*1.*"))
    assert f"replaces the pack of {folder} with --pattern" in warned(pack(folder.with_name("more")))
    pack(folder / "0000.safetensors", "one")
    assert "replaces the pack of" in warned(pack(folder / "0001.safetensors", "one"))


def test_a_flat_folder_packed_into_itself_stays_a_dataset(folder, tmp_path):
    samples = text_to_image(folder, buckets=[(4, 4)])
    for _ in range(2):
        assert_same(pack(folder, "in"), samples)
    assert (
        data.read_json(f"{tensormill.validate(folder, tmp_path / 'checked', **QUICK)}/validation.json")["files"] == 12
    )


def test_folders_of_masks_are_a_field_and_no_labels(folder):
    for name in ("latents", "masks"):
        (folder / name).mkdir()
    for number in range(4):
        np.save(folder / f"latents/{number}.npy", numbered(number, 4, 2, 2))
        np.save(folder / f"masks/{number}.npy", np.arange(3) <= number)
    assert_same(pack(folder), [{"latents": numbered(n, 4, 2, 2), "masks": torch.arange(3) <= n} for n in range(4)])


def test_subfolders_as_labels_or_as_nothing_keep_every_field(folder):
    samples = [text_to_image(folder / name, 2, seed, [(4, 4)]) for seed, name in enumerate(("ant", "bee"))]
    assert_same(pack(folder, labels="none"), samples[0] + samples[1])
    labelled = [sample | {"target": target} for target, group in enumerate(samples) for sample in group]
    assert_same(pack(folder, labels="folders"), labelled)


def test_equal_files_and_a_short_last_one_look_batched(folder):
    for number, rows in enumerate((6, 6, 6, 2)):
        np.save(folder / f"emb_{number}.npy", numbered(number, rows, 4))
    assert "add --batched" in warned(pack(folder))
    assert len(pack(folder, batched=True)) == 20


def test_alike_folders_whose_numbers_pair_up_are_fields_if_the_user_says_so(folder):
    names = ("img_emb", "text_emb")
    for at, name in enumerate(names):
        (folder / name).mkdir()
        for number in range(4):
            torch.save(numbered(100 * at + number, 3, 2), folder / name / f"{name}_{number}.pt")
    expected = [{name: numbered(100 * at + number, 3, 2) for at, name in enumerate(names)} for number in range(4)]
    with pytest.raises(UsageError, match="--layout fields"):
        pack(folder)
    assert_same(pack(folder, layout="fields"), expected)


def test_clips_of_one_video_share_its_text(folder):
    for video in range(3):
        save_file({"t5": numbered(video, 3, 2)}, folder / f"v{video}_wan_te.safetensors")
        for start in range(2):
            name = f"v{video}_{start:05}-009_0032x0032_wan.safetensors"
            save_file({"latents": numbered(10 * video + start, 4, 3, 2, 2)}, folder / name)
    found = [(int(sample["latents"].min()), int(sample["t5"].min())) for sample in pack(folder)]
    assert found == [(10 * video + start, video) for video in range(3) for start in range(2)]


def test_a_range_in_a_pictures_own_name_is_kept_when_pairing(folder):
    for number, stem in enumerate(["page", "page_1-2", "page_3-4"]):
        save_file({"t5": numbered(number, 3, 2)}, folder / f"{stem}_flux_te.safetensors")
        save_file({"latents": numbered(number, 4, 2, 2)}, folder / f"{stem}_0016x0016_flux.safetensors")
    assert [(int(sample["latents"].min()), int(sample["t5"].min())) for sample in pack(folder)] == [
        (number, number) for number in range(3)
    ]


@pytest.mark.parametrize("count", [1, 12])
def test_each_group_of_a_file_has_its_own_label(folder, count):
    with h5py.File(folder / "all.h5", "w") as file:
        for number in range(count):
            file[f"utt{number}/mel"], file[f"utt{number}/speaker"] = np.full((3, 2), float(number)), number + 5
    dataset = pack(folder, labels="utt*/speaker")
    assert ([(int(mel.max()), target) for mel, target in dataset], warned(dataset)) == (
        [(number, number + 5) for number in range(count)],
        "",
    )


def test_a_table_that_becomes_one_sample_says_so(folder):
    pyarrow.parquet.write_table(pyarrow.table({"z": [[1.0, 2.0]] * 3}), folder / "all.parquet")
    assert "--batched makes each row a sample" in summary(pack(folder))


def test_of_files_named_after_splits_it_takes_train_and_says_so(folder):
    for split, rows in (("train", 3), ("test", 2)):
        np.save(folder / f"{split}-00000-of-00001.npy", np.ones((rows, 4)))
    dataset = pack(folder, batched=True)
    assert (len(dataset), "not 'test'" in summary(dataset)) == (3, True)
    with pytest.raises(UsageError, match="holds the pack of 'train'"):
        pack(folder, batched=True, split="test")
    assert len(pack(folder, "test", batched=True, pattern="*test*")) == 2
    assert len(pack(folder, "all", batched=True, split="")) == 5


def test_another_number_of_channels_stops_it_however_many_files_have_it(folder):
    for number in range(20):
        np.save(folder / f"{number:02}.npy", np.ones((16 if number % 3 == 0 else 4, 8, 8), np.float32))
    with pytest.raises(DataError, match=r"03.npy: .*\[16, 8, 8\]"):
        pack(folder)


def test_the_schema_in_the_manifest_gives_the_same_pack_and_can_be_edited(folder):
    samples = text_to_image(folder)
    manifest = pack(folder).pack.manifest
    assert manifest["outputs_format"] == "tensormill.pack/2"
    schema = manifest["schema"]
    (path := folder.with_name("schema.json")).write_text(json.dumps(schema))
    assert_same(pack(folder, schema=path), samples)
    schema["parts"][0]["fields"] = {"words": {"key": "text"}}
    path.write_text(json.dumps(schema | {"main": "words"}))
    assert_same(pack(folder, schema=path), [{"words": sample["text"]} for sample in samples])
    save_file(samples[7] | {"text": samples[7]["text"].float()}, folder / "0007.safetensors")
    with pytest.raises(DataError, match=r"0007.safetensors: 'words' is float32"):
        pack(folder, schema=path)


@pytest.mark.parametrize("unit_size", [10**6, 500])
def test_ragged_columns_and_columns_of_bytes_are_packed_by_rows(folder, monkeypatch, unit_size):
    monkeypatch.setattr(writer, "BLOCK_ROWS", 2)
    tokens = [torch.arange(row % 4) for row in range(9)]
    latents = [numbered(row, 2, 1 + row % 2, 3) for row in range(9)]
    columns = {
        "tokens": [own.tolist() for own in tokens],
        "z_bytes": [own.numpy().tobytes() for own in latents],
        "z_shape": [list(own.shape) for own in latents],
        "z_dtype": ["float32"] * 9,
        "score": np.arange(9.0),
        "animal": ["owl", "cat", "owl"] * 3,
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), folder / "part.parquet", row_group_size=4)
    with pytest.raises(UsageError, match="--batched"):
        pack(folder)
    dataset = pack(folder, batched=True, labels="animal", unit_size=unit_size)
    expected = [
        {"score": torch.tensor(row, dtype=torch.float64), "tokens": tokens[row], "z": latents[row], "target": target}
        for row, target in enumerate([1, 0, 1] * 3)
    ]
    assert_same(dataset, expected)
    assert (dataset.classes, dataset.names[8]) == (["cat", "owl"], "part.parquet#8")


def test_a_nan_in_a_ragged_column_is_named_by_its_row(folder):
    pyarrow.parquet.write_table(pyarrow.table({"f0": [[1.0], [2.0, 3.0], [4.0, np.nan]]}), folder / "part.parquet")
    with pytest.raises(DataError, match=r"NaN at position \[2, 1\]"):
        pack(folder, batched=True)


def test_a_robots_samples_are_its_episodes(folder):
    actions, episodes = numbered(0, 7, 2), [0, 0, 0, 1, 1, 2, 2]
    for name in ("data/chunk-000", "meta"):
        (folder / name).mkdir(parents=True)
    table = pyarrow.table({"action": list(actions.numpy()), "episode_index": episodes})
    pyarrow.parquet.write_table(table, folder / "data/chunk-000/file-000.parquet")
    info = {"codebase_version": "v3.0", "features": {"action": {"dtype": "float32", "shape": [2]}}}
    (folder / "meta/info.json").write_text(json.dumps(info))
    dataset = pack(folder)
    assert_same(dataset, [{"action": own} for own in actions.split([3, 2, 2])])
    assert dataset.names[1] == "data/chunk-000/file-000.parquet#1"
    assert pack(folder, key="action,episode_index")[1]["episode_index"].tolist() == [1, 1]
