"""What `stats` reads of a folder, and how it refuses options that do not suit the data."""

import pickle

import numpy as np
import pytest

from tests.support import formats, mixed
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
    assert "00_flux_te.npz and 8 files like it: it is of another kind, with 't5', 'mask'" in said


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


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("Mean.npy", noise(3), ()),
        ("centroids.npy", noise(10, 3), ()),
        ("labels/0.npy", np.array([1, 2, 3]), ()),
        ("labels/0.npy", np.array([1]), ("--flatten",)),
        ("clips/len_0.npy", np.float32([4, 5, 6]), ()),
        ("pca/512_A.npy", noise(3, 3), ()),
        ("index.npy", np.arange(40), ()),
        ("x_stats.npz", {"mean": noise(1, 3), "std": noise(1, 3)}, ()),
        ("offsets.pkl", pickle.dumps({"when": Exception()}), ()),
        ("metadata/0.parquet", {"width": np.arange(3.0), "caption": ["a", "b", "c"]}, ()),
    ],
)
def test_what_a_producer_keeps_beside_the_data_is_named_and_not_counted(write, count, tmp_path, name, content, options):
    arrays = [noise(4 + n, 3) for n in range(4)]
    write({f"clips/{n}.npy": array for n, array in enumerate(arrays)} | {name: content})
    stats, said = count(*options)
    check(stats, rows_of(arrays).reshape(-1, stats["dims"]))
    assert [item["file"] for item in stats["passed_over"]] == [str(tmp_path / "in" / name)]
    assert f"Not read: {tmp_path / 'in' / name}: " in said


def test_a_statistics_file_beside_shards_is_passed_over_with_a_key(write, count):
    shards = {f"shard{n}.pt": {"latents": noise(n, 8, 2, 2), "labels": np.arange(n)} for n in (6, 5, 2)}
    write(shards | {"latents_stats.pt": {"mean": noise(1, 8, 1, 1), "std": noise(1, 8, 1, 1)}})
    stats, said = count("--key", "latents", "--axis", 1)
    check(stats, rows_of([shard["latents"] for shard in shards.values()], 1))
    assert "latents_stats.pt: it looks like a producer's own" in said


def test_a_sample_that_is_named_like_a_statistic_is_counted(write, count):
    write({f"{name}.npy": noise(8, seed=n) for n, name in enumerate(["anna", "ben", "max", "zoe"])})
    assert count().stats["files"] == 4


def test_integers_are_data_where_they_are_most_of_it(write, count):
    write({f"{n}.npy": np.arange(4) + n for n in range(9)} | {"9.npy": noise(4)})
    assert count().stats["files"] == 10


@pytest.mark.parametrize("content", [{"crop": np.arange(4)}, {"latent": noise(5, 3), "crop": np.arange(4)}, {"z": 1}])
@pytest.mark.parametrize("lost", [[7], [3, 7]])
def test_a_file_that_lost_the_field_is_bad(write, refusal, content, lost):
    write({f"{n}.npz": content if n in lost else {"latents": noise(5, 3), "crop": np.arange(4)} for n in range(12)})
    assert "7.npz: it has no key 'latents'" in refusal("--key", "latents", code=65)


@pytest.mark.parametrize("options", [(), ("--flatten",)])
def test_two_kinds_in_two_folders_are_not_one_feature(write, refusal, options):
    write({f"mel/{n}.npy": noise(9 + n, 5) for n in range(4)} | {f"pitch/{n}.npy": noise(9 + n) for n in range(4)})
    assert "several kinds of file" in refusal(*options)


def test_folders_that_pair_up_are_not_pooled_silently(write, count, refusal, tmp_path):
    write({f"{kind}/{kind}_{n}.npy": noise(3, 4) for kind in ("img_emb", "text_emb") for n in range(3)})
    assert "'img_emb', 'text_emb' hold different features" in refusal()
    assert count(tmp_path / "in/text_emb", folder="in/img_emb").stats["files"] == 6
    write({f"sides/{side}/{n}.npy": noise(3, 4) for side in ("left", "right") for n in range(3)})
    assert "'left', 'right' are counted together" in count(folder="in/sides").said


@pytest.mark.parametrize("folder", ["stats", "targets"])
def test_the_name_of_the_datas_own_folder_passes_nothing_over(write, count, folder):
    write({f"{folder}/{name}.npy": noise(4) for name in (1, 2, 3, 4, "extra")})
    assert count().stats["files"] == 5


def test_a_ragged_column_is_named_without_a_key(write, count):
    write({"0.parquet": {"x": noise(2, 3), "action": [[1.0, 2.0], [3.0]]}})
    assert "0.parquet: it holds ragged rows" in count().said


def test_a_batch_axis_as_the_feature_axis_is_a_warning(write, count):
    write({"0.npy": noise(1, 4, 8, 8)})
    assert "Axis 1 of [1, 4, 8, 8] holds the 4 channels" in count("--axis", 0).said


def test_arrays_that_go_unread_without_a_key_are_named(write, count):
    write({"0.pt": {"action": noise(5, 3), "obs": {"qpos": noise(5, 4)}}})
    assert "Not read: 'obs/qpos'" in count().said


@pytest.mark.parametrize("skipping", [(), ("--on-bad", "skip")])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--key", "latent"), "--key 'latent' matches no field. Did you mean 'latents'?"),
        (("--key", "latents", "--key", "z*", "--axis", 0), "--key 'z*' matches no field"),
        (("--key", "caption"), "'caption' is no numeric array: it holds text"),
        ((), "such as --key 'latents'"),
        (("--key", "latents", "--axis", 3), "has no axis 3"),
        (("--key", "latents"), "Give --axis 0"),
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
    assert "Give --key 'latents_*'" in refusal("--key", "latents_6x6", "--axis", 0)
    assert "Did you mean 'latents_*'?" in refusal("--key", "latents")
    assert "most files have no key 'alpha'" in refusal("--key", "alpha")


def test_the_axis_that_counts_rows_is_wrong_usage_but_another_width_is_bad_data(write, refusal):
    write({f"{n}.npy": noise(rows, 6) for n, rows in enumerate((9, 9, 9, 4))})
    assert "Give --axis -1" in refusal("--axis", 0)
    write({"3.npy": noise(9, 5), "4.npy": noise(9, 5)})
    assert "3.npy: its width is 5" in refusal(code=65)


def test_a_key_that_the_first_sample_misses_is_looked_for_further(write, count):
    write({f"{n:03d}.npz": {"x": noise(2, 2)} | ({"rare": noise(3, 5)} if n == 41 else {}) for n in range(70)})
    check(count("--key", "rare", "--on-bad", "skip").stats, noise(3, 5))


@pytest.mark.parametrize("options", [("--flatten",), (), ("--axis", 0)])
def test_signals_of_varying_length_are_one_dimension(write, count, options):
    signals = [noise(10 + n) for n in range(5)]
    write({f"{n}.npy": signal for n, signal in enumerate(signals)})
    stats, said = count(*options)
    check(stats, np.concatenate(signals)[:, None])
    assert ("as with --flatten" in said) == ("--flatten" not in options)


def test_flatten_takes_any_shape_in_any_number_of_parts(write, count):
    arrays = [noise(3, 50, 7), noise(4, 2, 2)]
    write({f"{n}.npy": array for n, array in enumerate(arrays)})
    check(count("--flatten", "--unit-size", 1000).stats, np.concatenate([a.reshape(-1, 1) for a in arrays]))


def test_a_value_for_each_frame_is_known_by_its_neighbours(write, count):
    write({f"{n}.hdf5": {"action": noise(9, 3), "reward": noise(9, seed=n)} for n in range(3)})
    check(count("--key", "reward").stats, np.concatenate([noise(9, seed=n) for n in range(3)])[:, None])


@pytest.mark.parametrize(
    ("shape", "options", "warns"),
    [((4, 8, 8), (), True), ((1, 4, 8, 8), (), True), ((4, 8, 8), ("--axis", 2), False), ((8, 8, 64), (), False)],
)
def test_the_default_axis_stays_last_and_warns_of_channels_first(write, count, shape, options, warns):
    write({"0.npy": noise(*shape)})
    stats, said = count(*options)
    assert stats["dims"] == shape[-1]
    assert (f"Give --axis {len(shape) - 3} for the channels" in said) == warns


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
    assert "hold different features" in refusal()
    assert "counted together" in count("--pattern", "*").said
    stats, said = count("--pattern", "*action*")
    assert (stats["files"], "together" in said) == (4, False)


@pytest.mark.parametrize(
    ("kinds", "is_warned"), [("coord normal", True), ("train val", False), ("plain flip", False), ("r0 r1", False)]
)
def test_files_that_pair_up_under_other_words_are_counted_together(write, count, kinds, is_warned):
    write({f"{kind}_{n}.npy": noise(3, 4) for kind in kinds.split() for n in range(3)})
    stats, said = count()
    assert (stats["files"], "counted together" in said) == (6, is_warned)


def test_the_axis_that_counts_a_tables_rows_is_refused(write, refusal):
    write({f"{n}.parquet": {"action": noise(9, 4, seed=n)} for n in range(3)})
    assert "counts the rows of a table" in refusal("--axis", 0)


def test_a_bare_table_of_ids_beside_the_keyed_files_is_passed_over(write, count):
    steps = {f"step_{n}.npz": {"action": noise(7, seed=n), "state": noise(9, seed=n)} for n in range(5)}
    write(steps | {"start_end_ids.npy": np.array([[0, 2], [3, 4]])})
    stats, said = count("--key", "action")
    check(stats, [step["action"] for step in steps.values()])
    assert "start_end_ids.npy: it looks like labels" in said


@pytest.mark.parametrize(
    ("name", "shape"), [("{n}.npy", (5, 4)), ("n04_{n}.JPEG.npy", (4,)), ("{folder}_{n}.npy", (3, 3, 4))]
)
def test_a_class_whose_name_sounds_like_statistics_is_counted(write, count, name, shape):
    places = [(folder, n) for folder in ("cat", "dog", "scale", "index") for n in range(3)]
    files = {f"train/{folder}/{name.format(folder=folder, n=n)}": noise(*shape, seed=n) for folder, n in places}
    write(files)
    check(count().stats, rows_of(files.values()))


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
