"""What `stats` reads of a folder, and how it refuses options that do not suit the data."""

import json
import pickle

import numpy as np
import pytest

from tests.support import data, formats, mixed
from tests.support.mixed import check, noise, rows_of

BUCKETS = [(6, 6)] * 5 + [(4, 9), (9, 4), (5, 7), (4, 9)]


@pytest.fixture
def write(tmp_path):
    return lambda files: mixed.write(tmp_path / "in", files)


def sized(height, width, seed):
    size = f"_{height}x{width}"
    return {"latents" + size: noise(16, height, width, seed=seed), "crop" + size: np.array([0, 0, width, height])}


def test_a_glob_takes_every_size_and_passes_over_the_text_cache(write, count):
    pictures = {f"{n:02d}_flux.npz": sized(*size, n) for n, size in enumerate(BUCKETS)}
    pictures["00_flux.npz"] |= sized(3, 3, 99)
    write(pictures | {name.replace("flux", "flux_te"): {"t5": noise(5, 16), "mask": np.ones(5)} for name in pictures})
    stats, said = count("--key", "latents_*", "--axis", 0)
    latents = [array for file in pictures.values() for name, array in file.items() if name.startswith("latents")]
    check(stats, rows_of(latents, 0))
    assert (stats["files"], stats["key"], len(stats["passed_over"])) == (9, "latents_*", 9)
    assert "Measured 'latents' along axis 0. Not measured: " in said


@pytest.mark.parametrize(("key", "width"), [("image", 4), ("text", 6)])
def test_kinds_that_alternate_are_both_seen_by_a_sample_with_an_even_stride(write, count, key, width):
    stems = [a + b for a in "abcdef" for b in "ghijklmnopq"]  # 132 files, of which the even sample takes every fourth.
    write({f"{stem}.npz": {"image": noise(2, 4)} for stem in stems})
    write({f"{stem}_te.npz": {"text": noise(2, 6)} for stem in stems})
    stats, _ = count("--key", key)
    assert (stats["files"], stats["dims"], len(stats["passed_over"])) == (66, width, 66)


def test_an_exact_name_wins_over_its_meaning_as_a_glob(write, count):
    write({"0.npz": {"x[0]": noise(5, 2), "x0": noise(7, 3)}})
    check(count("--key", "x[0]").stats, noise(5, 2))


def test_a_glob_reaches_every_episode_of_one_file(write, count):
    demos = {f"data/demo_{n}/actions": noise(4 + n, 7) for n in range(3)}
    write({"demos.hdf5": demos | {"data/demo_0/states": noise(4, 9)}})
    check(count("--key", "data/*/actions").stats, rows_of(demos.values()))


def test_sizes_in_the_name_of_the_only_array_need_no_key(write, count):
    files = {f"{n}.npz": {f"z_{h}x{w}": noise(4, h, w, seed=n)} for n, (h, w) in enumerate(BUCKETS)}
    write(files)
    check(count("--axis", 0).stats, rows_of([array for file in files.values() for array in file.values()], 0))


def steps(seed):
    return [{"action": row, "task": "push"} for row in noise(5, 3, seed=seed)]


def pair(seed):
    return np.array([noise(5, 3, seed=seed), np.int64(seed)], object)


@pytest.mark.parametrize(
    ("name", "content", "key"),
    [
        ("{}.pt", lambda n: {"obs": {"qpos": noise(5, 3, seed=n)}, "action": noise(5, 2)}, "obs/qpos"),
        ("{}.pt", lambda n: (noise(5, 3, seed=n)[None], noise(1, 9)), "0"),
        ("{}.pt", lambda n: mixed.encoded(".pt.gz", noise(5, 3, seed=n)), None),
        ("{}.npy", steps, "action"),
        ("{}.npy", lambda n: {"action": noise(5, 3, seed=n)}, "action"),
        ("{}.npy", pair, None),
        ("{}.hdf5", lambda n: {"action": noise(5, 3, seed=n), "obs/qpos": noise(5, 4)}, "/action"),
        ("data/{}.parquet", lambda n: {"action": noise(5, 3, seed=n), "state": noise(5, 4)}, "action"),
    ],
)
def test_a_field_is_found_in_every_container(write, count, name, content, key):
    write({name.format(n): content(n) for n in range(3)})
    check(count(*["--key", key] if key else []).stats, rows_of(noise(5, 3, seed=n) for n in range(3)))


def test_joined_archives_give_no_figures(write, refusal):
    write({"shard.bin": b"".join(mixed.encoded(".pt", {"x": noise(2, 2, seed=n)}) for n in range(3))})
    assert "joined" in refusal("--pattern", "*.bin", code=65)


def test_exclusions(write, count):
    write({"a/0.npy": noise(4, 2), "a/1_old.npy": noise(3, 5), "drafts/0.npy": noise(3, 5)})
    stats, said = count("--exclude", "*_old.npy", "--exclude", "drafts,typo")
    check(stats, noise(4, 2))
    assert "--exclude 'typo' matches no data file" in said


def test_a_statistics_file_beside_shards_is_passed_over_with_a_key(write, count):
    shards = {f"shard{n}.pt": {"latents": noise(n, 8, 2, 2), "labels": np.arange(n)} for n in (6, 5, 2)}
    write(shards | {"latents_stats.pt": {"mean": noise(1, 8, 1, 1), "std": noise(1, 8, 1, 1)}})
    stats, said = count("--key", "latents", "--axis", 1)
    check(stats, rows_of([shard["latents"] for shard in shards.values()], 1))
    assert "Ignored, as no part of the data: 'latents_stats.pt'" in said


def test_a_sample_that_is_named_like_a_statistic_is_counted(write, count):
    write({f"{name}.npy": noise(8, seed=n) for n, name in enumerate(["anna", "ben", "max", "zoe"])})
    assert count().stats["files"] == 4


def test_another_dtype_is_counted_too(write, count):
    write({f"{n}.npy": np.arange(4) + n for n in range(9)} | {"9.npy": noise(4)})
    assert count().stats["files"] == 10


@pytest.mark.parametrize("content", [{"crop": np.arange(4)}, {"latent": noise(5, 3), "crop": np.arange(4)}, {"z": 1}])
@pytest.mark.parametrize("lost", [[7], [3, 7]])
def test_a_file_that_lost_the_field_is_bad(write, refusal, content, lost):
    write({f"{n}.npz": content if n in lost else {"latents": noise(5, 3), "crop": np.arange(4)} for n in range(12)})
    assert "7.npz: it has no key 'latents'" in refusal("--key", "latents", code=65)


def test_several_fields_that_could_be_meant_are_a_question(write, count, refusal):
    write({"0.pt": {"action": noise(5, 3), "obs": {"qpos": noise(5, 4)}}})
    assert "'obs/qpos', 'action'. Give a --key" in refusal()
    assert "Not measured: 'obs/qpos'" in count("--key", "action").said


@pytest.mark.parametrize("skipping", [(), ("--on-bad", "skip")])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--key", "latent"), "--key 'latent' matches no field. Did you mean 'latents'?"),
        (("--key", "latents", "--key", "z*", "--axis", 0), "--key 'z*' matches no field"),
        (("--key", "caption"), "'caption' is no numeric array"),
        (("--key", "latents", "--axis", 3), "has no axis 3"),
        (("--key", "latents", "--axis", -1), "Give --axis 0"),
        (("--key", "latents", "--axis", 1), "Give --axis 0"),
        (("--key", "[lm]*", "--axis", 0), "give a --key for each"),
        (("--key", "latents", "--flatten", "--axis", 0), "--axis does not apply"),
    ],
)
def test_a_wrong_option_is_one_message(write, refusal, options, message, skipping):
    extras = {"mask": np.ones((2, 2, 2)), "caption": np.array("a cat")}
    write({f"{n}.npz": {"latents": noise(4, *size)} | extras for n, size in enumerate(BUCKETS * 3)})
    assert message in refusal(*options, *skipping)


def test_a_key_for_one_size_or_a_few_files_is_wrong_usage(write, refusal):
    write({f"{n}.npz": sized(*size, n) | ({"alpha": noise(2, 2)} if n < 2 else {}) for n, size in enumerate(BUCKETS)})
    assert "most files have no key 'latents_4x9'" in refusal("--key", "latents_4x9", "--axis", 0)
    assert "it has no key 'latents_6x6'" in refusal("--key", "latents_6x6", "--axis", 0, code=65)
    assert "most files have no key 'alpha'" in refusal("--key", "alpha")


def test_the_axis_that_counts_rows_is_wrong_usage_but_another_width_is_bad_data(write, refusal):
    write({f"{n}.npy": noise(rows, 6) for n, rows in enumerate((9, 9, 9, 4))})
    assert "Give --axis -1" in refusal("--axis", 0)
    write({"3.npy": noise(9, 5), "4.npy": noise(9, 5)})
    assert "3.npy: its width is 5" in refusal(code=65)


@pytest.mark.parametrize("options", [("--flatten",), (), ("--axis", 0)])
def test_signals_of_varying_length_are_one_dimension(write, count, options):
    signals = [noise(10 + n) for n in range(5)]
    write({f"{n}.npy": signal for n, signal in enumerate(signals)})
    stats, said = count(*options)
    check(stats, np.concatenate(signals)[:, None])
    assert (stats["flatten"], "in one dimension" in said) == (True, True)


def test_flatten_takes_any_shape_in_any_number_of_parts(write, count):
    arrays = [noise(3, 50, 7), noise(4, 2, 2)]
    write({f"{n}.npy": array for n, array in enumerate(arrays)})
    check(count("--flatten", "--unit-size", 1000).stats, np.concatenate([a.reshape(-1, 1) for a in arrays]))


def test_a_value_for_each_frame_is_known_by_its_neighbours(write, count):
    write({f"{n}.hdf5": {"action": noise(9, 3), "reward": noise(9, seed=n)} for n in range(3)})
    check(count("--key", "reward").stats, np.concatenate([noise(9, seed=n) for n in range(3)])[:, None])


def test_a_format_that_is_not_read_is_named(write, refusal, count):
    write({"train.tfrecord": b"x"})
    assert "TFRecord" in refusal(code=65)
    write({"0.npy": noise(2, 2), "0.png": b"picture"})
    said = count().said
    assert ("train.tfrecord: a TFRecord file" in said, "0.png" in said) == (True, False)


@pytest.mark.parametrize("name", ["{n:03}_{kind}.npy", "{kind}_{n}.npy", "episode_{n}/{kind}.npy", "a{n}f.{kind}.npy"])
def test_files_that_pair_up_are_not_pooled_silently(write, count, refusal, name):
    files = {name.format(n=n, kind=kind): noise(3 + n, 4) for kind in ("state", "action") for n in range(4)}
    write(files)
    assert "--pattern '*'" in refusal()
    assert count("--pattern", "*").stats["files"] == 8
    assert count("--pattern", "*action*").stats["files"] == 4
    assert count("--layout", "fields", "--key", "state").stats["files"] == 4


def test_the_axis_that_counts_a_tables_rows_is_refused(write, refusal):
    write({f"{n}.parquet": {"action": noise(9, 4, seed=n)} for n in range(3)})
    assert "counts the rows of a table" in refusal("--axis", 0)


def test_a_bare_table_of_ids_beside_the_keyed_files_is_passed_over(write, count):
    steps = {f"step_{n}.npz": {"action": noise(7, seed=n), "state": noise(9, seed=n)} for n in range(5)}
    write(steps | {"start_end_ids.npy": np.array([[0, 2], [3, 4]])})
    stats, said = count("--key", "action")
    check(stats, [step["action"] for step in steps.values()])
    assert "start_end_ids.npy" in said


@pytest.mark.parametrize(
    ("name", "shape"), [("{n}.npy", (5, 4)), ("{folder}{n}.JPEG.npy", (4,)), ("{folder}_{n}.npy", (3, 3, 4))]
)
def test_a_class_whose_name_sounds_like_statistics_is_counted(write, count, name, shape):
    places = [(folder, n) for folder in ("cat", "dog", "scale", "index") for n in range(3)]
    files = {f"train/{folder}/{name.format(folder=folder, n=n)}": noise(*shape, seed=n) for folder, n in places}
    write(files)
    check(count("--axis", -1).stats, rows_of(files.values()))


def test_files_named_as_statistics_are_read_when_there_are_no_others(write, count):
    write({"mean.npy": noise(9, 4)})
    check(count().stats, noise(9, 4))
    check(count(folder="in/mean.npy").stats, noise(9, 4))


@pytest.mark.parametrize("lengths", [(4, 4, 4), (4, 9, 2)], ids=["stacked", "joined"])
def test_a_list_of_dicts_in_a_pt_file(write, count, lengths):
    import torch

    arrays = [noise(length, 3, seed=n) for n, length in enumerate(lengths)]
    items = [{"action": torch.from_numpy(array), "task": "lift"} for array in arrays]
    write({"0.pt": formats.saved(lambda file: torch.save(items, file))})
    check(count("--key", "action").stats, rows_of(arrays))


def test_a_key_means_every_items_array_whatever_its_size(write, count, refusal):
    items = [{"latents": noise(4, *size, seed=n), "caption": "otter"} for n, size in enumerate(BUCKETS)]
    write({"0.pkl": pickle.dumps(items), "1.pkl": pickle.dumps(items[4:])})
    check(count("--key", "latents", "--axis", 0).stats, rows_of([item["latents"] for item in items + items[4:]], 0))
    write({"1.pkl": pickle.dumps([*items, {"caption": "lost"}])})
    assert "1.pkl: 'latents'" in refusal("--key", "latents", "--axis", 0, code=65)


@pytest.mark.parametrize(("shape", "axis"), [((4, 8, 8), 0), ((1, 4, 8, 8), 1), ((8, 8, 64), -1), ((9, 5), -1)])
def test_the_default_axis_is_that_of_the_channels(write, count, shape, axis):
    write({"0.npy": noise(*shape)})
    stats, said = count()
    check(stats, rows_of([noise(*shape)], axis))
    assert (stats["axis"], stats["ndim"], stats["key"], stats["name"]) == (axis, len(shape), None, "latent")
    assert f"along axis {axis}." in said


def test_an_unknown_axis_is_a_question(write, count, refusal):
    write({"0.npy": noise(16, 16, 16)})
    assert "does not show which axis" in refusal()
    check(count("--axis", 1).stats, rows_of([noise(16, 16, 16)], 1))


def test_several_ranks_need_an_axis_from_the_end(write, count, refusal):
    arrays = [noise(4, 8, 8, seed=n) for n in range(5)] + [noise(1, 4, 8, 8)]
    write({f"{n}.npy": array for n, array in enumerate(arrays)})
    assert "5.npy: its tensor of shape [1, 4, 8, 8] has rank 4" in refusal(code=65)
    check(count("--axis", -3).stats, rows_of(arrays, -3))


def test_one_of_two_joined_parts_is_measured(write, count, tmp_path):
    mels = [noise(9 + n, 5) for n in range(4)]
    write({f"mel/{n}.npy": mel for n, mel in enumerate(mels)} | {f"pitch/{n}.npy": noise(9 + n) for n in range(4)})
    stats, said = count()
    check(stats, rows_of(mels))
    assert [item["file"] for item in stats["passed_over"]] == [f"{tmp_path}/in/pitch/{n}.npy" for n in range(4)]
    assert "Not measured: 'pitch'" in said
    check(count("--key", "pitch").stats, np.concatenate([noise(9 + n) for n in range(4)])[:, None])


@pytest.mark.parametrize(
    ("options", "measured"),
    [
        ((), "train"),
        (("--split", "val"), "val"),
        (("--split", "val", "--split", "test"), "val test"),
        (("--split", ""), "train val test"),
    ],
)
def test_the_training_split_is_measured_unless_others_are_named(write, count, options, measured):
    splits = {
        name: [noise(6, 4, seed=n) + 9 * at for n in range(3)] for at, name in enumerate(("train", "val", "test"))
    }
    write({f"{name}/{name}{n}.npy": array for name, arrays in splits.items() for n, array in enumerate(arrays)})
    stats, said = count(*options)
    check(stats, rows_of([array for name in measured.split() for array in splits[name]]))
    assert ("--split chooses others" in said) == (options != ("--split", ""))


def test_a_given_schema_is_obeyed_and_recorded(write, count, refusal, tmp_path):
    fields = {"x": {"dtype": "float32", "shape": [3, None], "channels": 0}, "y": {"optional": True}}
    schema = tmp_path / "schema.json"
    schema.write_text(json.dumps({"parts": [{"name": "a", "files": "{id}.npz", "fields": fields}], "main": "x"}))
    write({f"{n}.npz": {"x": noise(3, 5, seed=n)} | ({} if n else {"y": noise(7, 2)}) for n in range(4)})
    check(count("--schema", schema).stats, rows_of([noise(3, 5, seed=n) for n in range(4)], 0))
    assert data.read_json(tmp_path / "out/manifest.json")["schema"]["main"] == "x"
    check(count("--schema", schema, "--key", "y").stats, noise(7, 2))
    write({"4.npz": {"x": noise(3, 5).astype(np.float16)}})
    assert "4.npz: 'x' is float16, not float32" in refusal("--schema", schema, code=65)
    write({"5.npy": noise(3, 5)})
    assert "5.npy: no part of the schema" in refusal("--schema", schema, code=65)
    stats, _ = count("--schema", schema, "--on-bad", "skip")
    assert (stats["files"], len(stats["skipped"])) == (4, 2)


@pytest.mark.parametrize("unit_size", [300, 10**6])
@pytest.mark.parametrize("width", [(), (3,)])
def test_a_ragged_column_is_a_sequence_in_each_row(write, count, width, unit_size):
    ragged, even = [noise(n % 4, *width, seed=n) for n in range(1, 20)], [noise(2, *width, seed=n) for n in range(3)]
    write({f"{n}.parquet": {"x": [row.tolist() for row in rows]} for n, rows in enumerate((ragged, even))})
    values = np.concatenate(ragged + even)
    check(count("--unit-size", unit_size).stats, values.reshape(len(values), -1))


def test_tensors_in_a_column_of_bytes(write, count, refusal):
    def table(latents):
        shapes, blobs = [list(latent.shape) for latent in latents], [latent.tobytes() for latent in latents]
        return {"vae_bytes": blobs, "vae_shape": shapes, "vae_dtype": ["float32"] * len(latents)}

    latents = [noise(4, 5, 6 + n % 2, 6, seed=n) for n in range(6)]
    write({"0.parquet": table(latents[:3]), "1.parquet": table(latents[3:])})
    check(count().stats, rows_of(latents, 0))
    write({"2.parquet": table([latents[0], noise(8, 5, 6, 6)])})
    assert "2.parquet: a row's width is 8" in refusal(code=65)
