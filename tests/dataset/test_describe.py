"""What `describe` makes of a folder, and when it asks."""

import itertools
import re

import numpy as np
import pytest

from tensormill import UsageError
from tensormill.dataset import schema_file
from tensormill.dataset.dataset import Dataset
from tensormill.dataset.edits import Options
from tensormill.errors import BadFileError
from tests.validation import caches
from tests.validation.caches import Draw, write

draw = Draw()
NAMES = [first + second for first in "abcde" for second in "klmn"]


@pytest.fixture
def read(tmp_path):
    def described(files, **options):
        return Dataset([str(write(tmp_path / "in", files))], Options(**options))

    return described


def samples_of(dataset):
    """Each sample's fields, by its name. It raises for a file that does not fit, or lacks its partner."""
    chosen = {field.name: "" for field in dataset.schema.fields if field.is_array and not field.optional}
    reader, problems, samples = dataset.reader(chosen), list(dataset.unplaced), {}
    for item in dataset.items(chosen, None, problems):
        files = list(reader.open_each(item.files))
        problems += [file for file in files if isinstance(file, Exception)]
        samples |= {} if problems else {sample.name: sorted(sample.arrays) for sample in reader.samples(files)}
    if problems:
        raise problems[0]
    return samples


def filled(folders, name="{number}.npy", shape=(4, 4, 4), count=3):
    places = enumerate((folder, index) for folder in folders.split() for index in range(count))
    return {
        f"{folder}/{name.format(folder=folder, index=index, number=n)}": draw(*shape) for n, (folder, index) in places
    }


@pytest.mark.parametrize("count", [4, 9, 40])
@pytest.mark.parametrize("maker", caches.MAKERS)
def test_healthy_caches_need_no_option_and_their_schema_can_be_given_back(read, tmp_path, maker, count):
    files = maker(Draw(count), count)
    dataset = read(files)
    assert dataset.description.doubts == []
    samples = samples_of(dataset)
    assert len(samples) >= count
    (tmp_path / "schema.json").write_bytes(schema_file.render(dataset.schema))
    told = read(files, schema=str(tmp_path / "schema.json"))
    assert (samples_of(told), told.schema.main, told.ignored) == (samples, dataset.schema.main, dataset.ignored)


@pytest.mark.parametrize("count", [3, 15, 16])
@pytest.mark.parametrize("shards", [1, 3])
def test_entries_named_by_ids_are_samples_however_few(read, shards, count):
    files = {
        f"{shard}.npz": {f"{'xyz'[shard]}{name}": draw(20 + at, 8) for at, name in enumerate(NAMES[:count])}
        for shard in range(shards)
    }
    assert list(samples_of(read(files)).values()) == [["data"]] * (shards * count)


def test_names_that_every_file_has_are_fields(read):
    dataset = read({f"{number}.npz": {name: draw(5, 8) for name in NAMES} for number in range(3)})
    assert (samples_of(dataset)["0.npz"], dataset.description.doubts) == (NAMES, [])


@pytest.mark.parametrize("files", [1, 3])
def test_a_few_numbered_arrays_of_one_shape_are_a_question_for_packing_alone(read, files):
    content = {f"{number}.npz": {f"take{take}": draw(5, 8) for take in range(4)} for number in range(files)}
    read(content).settle("figures")
    with pytest.raises(UsageError, match=r"give --key 'take\*'"):
        read(content).settle("samples")
    assert len(samples_of(read(content, keys=["take*"]))) == 4 * files
    assert len(samples_of(read(content, keys=["take0", "take1"]))) == files


@pytest.mark.parametrize("names", ["f0 rms", "pitch energy", "cat dog", "train/f0 train/rms"])
def test_folders_that_pair_up_are_a_question_whatever_their_names(read, names):
    files = filled(names, "utt{index}.npy", (50,))
    read(files).settle("verdict")
    for result in ("figures", "samples"):
        with pytest.raises(UsageError, match=r"--layout fields.*--layout classes"):
            read(files).settle(result)
    fields = sorted(name.rpartition("/")[2] for name in names.split())
    assert list(samples_of(read(files, layout="fields")).values()) == [fields] * 3
    assert (len(samples_of(read(files, layout="classes"))), read(files, layout="classes").classes) == (6, fields)
    assert read(files, layout="tensors").schema.labels.source == "none"


@pytest.mark.parametrize("name", ["{kind}/{n}.npy", "{n}_{kind}.npy", "{kind}_{n}.npy", "episode_{n}/{kind}.npy"])
def test_files_whose_lengths_vary_together_are_fields(read, name):
    files = {name.format(kind=kind, n=n): draw(9 + 2 * n, 4) for kind in ("ann", "bob") for n in range(5)}
    dataset = read(files)
    assert (list(samples_of(dataset).values()), dataset.schema.main) == ([["ann", "bob"]] * 5, None)


def test_speakers_who_each_count_from_one_are_not_fields(read):
    files = {
        f"{name}/{n}.npy": draw(draw.between(20, 90), 8)
        for name, count in (("ann", 9), ("bob", 6))
        for n in range(count)
    }
    assert (len(samples_of(read(files))), read(files).description.doubts) == (15, [])


@pytest.mark.parametrize("lost", ["latents/2.npy", "text/2.npy"])
def test_parts_must_pair_up_whole(read, lost):
    files = filled("latents", "{index}.npy", count=5) | filled("text", "{index}.npy", (7, 16), count=5)
    del files[lost]
    with pytest.raises(Exception, match=r"/2\.npy: it has no file of the part"):
        samples_of(read(files))


@pytest.mark.parametrize("split", ["", "train/"])
@pytest.mark.parametrize(
    ("files", "are_classes"),
    [
        (filled("ant bee"), True),
        (filled("mask no_mask"), True),
        (filled("0 1 2", "{index}.npy"), True),
        (filled("class_0 class_1", "{index}.npy"), True),
        (filled("n01440764 n01443537", "{folder}_{index}.JPEG.npy"), True),
        (filled("bus car train tram van"), True),
        (filled(" ".join(NAMES), "{index}.npy"), True),
        ({f"{n // 3:05}/{1000 * (n // 3) + n % 3:08}.npy": draw(4, 4, 4) for n in range(9)}, False),
        (filled("chunk-000 chunk-001"), False),
        (filled("512x512 512x768"), False),
        (filled("10_otter 4_heron", "{number}_0512x0512.npy"), False),
        (filled("latents"), False),
    ],
)
def test_which_folders_are_classes(read, split, files, are_classes):
    dataset = read({split + path: content for path, content in files.items()})
    assert dataset.classes == (sorted({path.partition("/")[0] for path in files}) if are_classes else [])
    assert (len(samples_of(dataset)), dataset.description.doubts) == (len(files), [])


def test_classes_below_a_split_may_each_number_their_files_from_zero(read):
    dataset = read(filled("train/cat train/dog", "{index:04}.npy") | filled("train/eel", "{index:04}.npy", count=5))
    assert (dataset.classes, dataset.description.doubts, len(samples_of(dataset))) == (["cat", "dog", "eel"], [], 11)


def test_classes_are_numbered_over_all_splits_and_empty_folders(read, tmp_path):
    (tmp_path / "in/train/bat").mkdir(parents=True)
    dataset = read(filled("train/ant train/cod train/eel val/ant val/eel"), splits=["val"])
    assert dataset.classes == ["ant", "bat", "cod", "eel"]


@pytest.mark.parametrize(
    ("paths", "training"),
    [
        ("train/0.npy val/0.npy test/0.npy", ["train"]),
        ("train-clean/0.npy train-other/1.npy dev-clean/0.npy", ["train-clean", "train-other"]),
        ("data/train-00000.npy data/test-00000.npy", ["train"]),
        ("val/0.npy test/0.npy", None),
        ("ann.npy bob.npy train.npy", None),
    ],
)
def test_the_training_splits(read, paths, training):
    assert read({path: draw(5, 8) for path in paths.split()}).chosen_splits(training=True) == training


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("Mean.npy", draw(8)),
        ("clips/index.npy", np.arange(40)),
        ("clips/figures.pt", {"mean": draw(1, 8), "std": draw(1, 8)}),
        ("clips/names.pkl", {"0": "otter"}),
        ("pca/512_A.npy", draw(8, 3)),
    ],
)
def test_a_lone_file_that_fits_no_part_is_ignored_and_named(read, name, content):
    dataset = read({f"clips/{n}.npy": draw(20 + n, 8) for n in range(6)} | {name: content})
    assert (len(samples_of(dataset)), dataset.description.doubts) == (6, [])
    assert repr(name) in " ".join(dataset.remarks())


@pytest.mark.parametrize("name", ["centroids.npy", "clips/mean.npy", "clips/extra.npy"])
def test_a_lone_file_that_could_be_a_sample_is_a_question(read, name):
    files = {f"clips/{n}.npy": draw(20 + n, 8) for n in range(6)} | {name: draw(10, 8)}
    with pytest.raises(UsageError, match=f"--exclude '{name}'"):
        read(files).settle("figures")
    assert len(samples_of(read(files, layout="tensors"))) == 7


def test_a_checkpoint_beside_the_samples_is_not_taken_for_the_data(read):
    files = {f"{n}.npy": draw(20 + n, 8) for n in range(6)} | {"model.pt": {"conv": draw(64, 64, 3, 3)}}
    with pytest.raises(UsageError, match=r"--exclude 'model\.pt'"):
        read(files).settle("figures")


@pytest.mark.parametrize(
    ("fields", "main"),
    [
        ({"size": np.arange(2), "z_flipped": draw(4, 8, 8), "z": draw(4, 8, 8)}, "z"),
        ({"alpha_mask": draw(64, 64), "x": draw(4, 8, 8)}, "x"),
        ({"t5": draw(1, 512, 64), "latents": draw(16, 8)}, "latents"),
        ({"ids": np.arange(900), "hidden": draw(9, 16), "pooled": draw(16)}, "hidden"),
        ({"state": draw(9, 40), "actions": draw(9, 7)}, None),
    ],
)
def test_the_main_field(read, fields, main):
    assert read({f"{n}.npz": fields for n in range(2)}).schema.main == main


def test_files_of_two_kinds_under_hashes_are_a_question_that_a_key_answers(read):
    files = {f"{draw.digest()}.pt": {"latents": draw(4, 8, 8)} for _ in range(6)}
    files |= {f"{draw.digest()}.pt": {"embeds": draw(7, 32)} for _ in range(5)}
    with pytest.raises(UsageError, match="unlike arrays"):
        read(files).settle("verdict")
    dataset = read(files, keys=["embeds"])
    dataset.settle("figures")
    opened = dataset.reader(dataset.chosen[0]).open_each([member.entry for member in dataset.members(["embeds"])])
    assert sum(len(file.arrays) for file in opened) == 5


def test_a_large_listing_is_read_as_a_small_one_is(read, monkeypatch):
    files = caches.sizes_in_names_and_text(draw, 150) | {"zz_stats.pt": {"mean": draw(16)}}
    whole = read(files).schema
    monkeypatch.setattr("tensormill.dataset.describe.survey._WHOLE_LISTING", 0)
    monkeypatch.setattr("tensormill.dataset.describe.survey._SERIES_IN_A_FOLDER", 8)
    assert read(files).schema == whole


def test_folders_that_put_their_names_in_their_files_names_may_pair_up(read):
    with pytest.raises(UsageError, match="pair up by name"):
        read(filled("img_emb text_emb", "{folder}_{index}.npy", (3, 2))).settle("samples")


def test_clips_of_one_size_share_their_videos_text(read):
    files = {f"v{video}_wan_te.npz": {"t5": draw(3, 2)} for video in range(3)}
    files |= {f"v{n // 2}_{n % 2:05}-009_0032x0032_wan.npz": {"latents": draw(4, 3, 2, 2)} for n in range(6)}
    assert list(samples_of(read(files)).values()) == [["latents", "t5"]] * 6


def test_the_file_with_a_renamed_key_is_the_bad_one(read):
    with pytest.raises(Exception, match=r"6\.npz: it has no key 'latents'"):
        samples_of(read({f"{n}.npz": {"latent" if n == 6 else "latents": draw(4, 4, 4)} for n in range(7)}))


def test_arrays_beside_numbered_entries_are_fields_of_the_whole_file(read):
    entries = {f"video{n}x": draw(3 + n % 11, 16) for n in range(20)} | {"mean": draw(16), "labels": np.arange(20)}
    dataset = read({"all.npz": entries})
    assert [field.key for field in dataset.schema.fields] == ["video*x", "labels", "mean"]


def test_a_pattern_of_everything_pools_series_that_would_be_fields(read):
    files = {f"{n}_{kind}.npy": draw(3 + n, 4) for kind in ("state", "action") for n in range(4)}
    assert (len(samples_of(read(files))), len(samples_of(read(files, pattern="*")))) == (4, 8)


def test_a_split_may_be_any_folder_even_one_that_begins_like_a_split(read):
    files = filled("train_features val_features", "{index}.npy") | filled("train_masks", "{index}.npy", (4, 4))
    dataset = read(files, splits=["train_features"])
    members = dataset.members(None, dataset.chosen_splits(training=True))
    assert [member.entry.uri.split("/")[-2] for member in members] == ["train_features"] * 3


@pytest.mark.parametrize(
    ("usual", "odd", "shape"),
    [
        ("{n}.npy", "9_retry.npy", (64,)),
        ("img_{n}.npy", "img_3 (copy).npy", (8, 8)),
        ("{n}.npy", "more/9.npy", (16, 8, 8)),
        ("{n}.npy", "otter.npy", (1, 4, 8, 8)),
        ("{word}_{n}.npy", "zebra_9.npy", (8, 8)),
        ("train/{word}/{n}.npy", "train/zebra/x.npy", (8, 8)),
    ],
)
def test_a_damaged_sample_is_not_ignored_for_its_odd_name(read, usual, odd, shape):
    files = {usual.format(n=n, word=NAMES[n % 3]): draw(4, 8, 8) for n in range(9)} | {odd: draw(*shape)}
    with pytest.raises(BadFileError, match=re.escape(odd)):
        samples_of(read(files))


@pytest.mark.parametrize(
    ("usual", "lone"),
    [("{n}.npy", "kmeans_500.npy"), ("{word}_{n}.npy", "mean.npy"), ("clips/{word}.npy", "mean.npy")],
)
def test_a_file_outside_the_naming_of_the_samples_is_not_counted_unasked(read, usual, lone):
    files = {usual.format(n=n, word=NAMES[n % 6]): draw(9, 8) for n in range(12)} | {lone: draw(9, 8)}
    with pytest.raises(UsageError, match=f"--exclude '{lone}'"):
        read(files).settle("figures")


def test_each_split_may_have_its_own_lone_file(read):
    dataset = read(filled("train val", count=5) | {"train/lens.npy": np.arange(5), "val/lens.npy": np.arange(5)})
    assert (len(samples_of(dataset)), len(dataset.ignored), dataset.description.doubts) == (10, 2, [])


def test_a_few_alike_files_beside_many_others_are_read(read):
    files = filled("mel", count=30) | {f"demos/{name}.npz": {"actions": draw(9, 7)} for name in NAMES[:6]}
    assert len(list(read(files).members(["actions"]))) == 6


def test_only_the_parts_that_pair_up_with_the_main_field_are_joined(read):
    files = filled("a/z", "{index}.npy") | filled("a/text", "{index}.npy", (7, 16))
    files |= {f"b/{key}/{name}.npz": {key: draw(9, 8)} for key in ("mel", "units") for name in NAMES[:5]}
    assert {part.name for part in read(files).schema.parts if part.joined} == {"z", "text"}


def test_one_sample_may_lie_in_two_folders(read):
    assert list(samples_of(read({"z/0.npy": draw(4, 8, 8), "text/0.npy": draw(7, 16)})).values()) == [["text", "z"]]


def test_mirrored_motions_are_samples_of_their_own(read):
    dataset = read({f"vecs/{letter}{n:06}.npy": draw(20 + n, 26) for letter in ("", "M") for n in range(6)})
    assert (list(samples_of(dataset).values()), dataset.description.doubts) == ([["data"]] * 12, [])


@pytest.mark.parametrize(
    "path",
    [
        "layer_{n}/{id}.npy",
        "{id}_layer{n}.npy",
        "{id}/cam{n}.npy",
        "{word}/{id}.npz",
        "{number}_{word}.npz",
    ],
)
def test_series_of_the_same_recordings_are_not_pooled_unasked(read, path):
    files = {}
    for number, n in itertools.product(range(6), range(2)):
        array = draw(20 + 3 * number, 8)
        name = path.format(n=n, word=["f0", "rms"][n], id=NAMES[number], number=number)
        files[name] = array if name.endswith("y") else {"data": array}
    with pytest.raises(UsageError, match="pair up by name"):
        read(files).settle("figures")
    assert [len(fields) for fields in samples_of(read(files, layout="fields")).values()] == [2] * 6


def test_an_unnamed_array_of_an_npz_is_as_good_as_bare(read):
    shapes = {"z": (4, 8, 8), "text": (7, 16)}
    files = {f"{folder}/{n}.npz": {"arr_0": draw(*shape)} for folder, shape in shapes.items() for n in range(5)}
    assert [len(fields) for fields in samples_of(read(files)).values()] == [2] * 5


def test_many_folders_of_the_same_recordings_are_fields(read):
    files = {f"{name}/{n}.npy": draw(20 + n) for name in NAMES[:10] for n in range(6)}
    assert list(samples_of(read(files)).values()) == [NAMES[:10]] * 6


@pytest.mark.parametrize("count", [5, 12])
def test_a_folder_for_each_sample_is_not_taken_for_a_field(read, count):
    names = ["bass", "drums", "stem1", "stem2"]
    files = {f"{NAMES[n]}/{name}.npy": draw(2, 21 + 9 * n) for n in range(count) for name in names}
    assert list(samples_of(read(files)).values()) == [names] * count


@pytest.mark.parametrize("odd", [draw(16, 4, 4), {"other": draw(16)}])
def test_a_damaged_class_does_not_become_a_part(read, odd):
    extension, usual = ("npz", {"z": draw(4, 4, 4)}) if isinstance(odd, dict) else ("npy", draw(4, 4, 4))
    folders = {"ant": usual, "bee": usual, "cod": odd}
    numbers = itertools.count() if extension == "npz" else itertools.cycle(range(4))
    files = {f"train/{name}/{next(numbers)}.{extension}": own for name, own in folders.items() for _ in range(4)}
    with pytest.raises(BadFileError, match="train/cod/"):
        samples_of(read(files))


def test_a_split_may_be_the_last_word_of_its_folder(read):
    dataset = read(filled("z_train z_val", "{index}.npy"))
    assert (dataset.splits, dataset.classes, len(samples_of(dataset))) == (["train", "val"], [], 6)


def test_classes_that_begin_like_splits_are_classes(read):
    assert len(read(filled("ant bee cod test_tube train")).classes) == 5


def test_train_is_a_class_if_the_user_says_that_there_are_classes(read):
    assert read(filled("train truck"), layout="classes").classes == ["train", "truck"]


def test_train_beside_a_few_other_folders_is_a_question(read):
    with pytest.raises(UsageError, match="'train' is named like a split"):
        read(filled("train query gallery")).settle("samples")


def test_a_held_out_split_may_have_no_class_folders(read):
    dataset = read(filled("train/ant train/bee") | filled("test", count=9))
    assert (dataset.classes, dataset.splits, dataset.unplaced) == (["ant", "bee"], ["test", "train"], [])


@pytest.mark.parametrize("shapes", [[(16, 32, 32), (16, 16, 16), (16, 8, 8)], [(20, 8), (23, 8), (5, 8)]])
def test_levels_of_a_pyramid_and_unnamed_arrays_are_not_taken_for_samples(read, shapes):
    prefix = "p" if len(shapes[0]) == 3 else "arr_"
    files = {f"{n}.npz": {f"{prefix}{at}": draw(*shape) for at, shape in enumerate(shapes)} for n in range(4)}
    assert len(samples_of(read(files))) == 4


def test_the_last_shard_of_tokens_may_be_short(read):
    files = {f"shard_{n}.npy": np.arange(length, dtype="u2") for n, length in enumerate([1000, 1000, 312])}
    assert len(samples_of(read(files))) == 3


def test_folders_that_would_be_classes_are_fields_if_the_user_says_so(read):
    dataset = read(filled("train/clean train/noisy", "{index}.npy"), layout="fields")
    assert list(samples_of(dataset).values()) == [["clean", "noisy"]] * 3


def test_an_input_without_splits_is_read_whole_beside_one_with_them(tmp_path):
    files = filled("a/train a/val b")
    dataset = Dataset([str(write(tmp_path, files) / name) for name in "ab"], Options())
    splits = dataset.chosen_splits(training=True)
    read = [entry.uri for entry in dataset.files(["data"], splits)]
    assert read == [str(tmp_path / path) for path in files if "val" not in path]
    assert read == [member.entry.uri for member in dataset.members(["data"], splits)]
    assert dataset.remarks(splits) == ["Only 'train' was read, and not 'val'. --split chooses others."]


def test_speakers_who_put_their_names_in_their_files_names_are_no_question(read):
    files = {
        f"{name}/{name}_{n}.npy": draw(draw.between(20, 99), 8) for name in ("ann", "bob", "max") for n in range(5)
    }
    assert (len(samples_of(read(files))), read(files).description.doubts) == (15, [])
