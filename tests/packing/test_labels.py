"""Where a pack's labels come from."""

import json

import numpy as np
import pyarrow.parquet
import pytest
import torch

import tensormill
from tensormill import DataError, UsageError
from tensormill.loading import LatentDataset, PackedDataset
from tests.support import data

NAMES = ["00000/img00000000", "00000/img00000001", "00001/img00001000", "00001/img00001001"]
LABELS = [2, 0, 2, 1]


@pytest.fixture
def root(tmp_path):
    """Its folders are blocks of 1,000 files."""
    for number, name in enumerate(NAMES):
        (tmp_path / "in/vae" / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(tmp_path / f"in/vae/{name}.npy", np.full((2, 2, 2), number, np.float32))
    return tmp_path / "in"


def pack(root, split="vae", **options):
    return PackedDataset(
        tensormill.pack(root, root.with_name("out"), split=split, workers=1, no_report=True, **options)
    )


def said(dataset):
    return "\n".join([dataset.pack.manifest["summary"], *dataset.pack.manifest["warnings"]])


def test_blocks_are_no_classes(root):
    dataset = pack(root)
    assert (dataset.targets, list(dataset[0])) == (None, ["data"])
    assert "no classes" in said(dataset)
    (root / "vae/dataset.json").write_text('{"labels": null}')
    assert pack(root).targets is None
    assert pack(root, labels="folders").targets == [0, 0, 1, 1]


def test_a_dataset_json_gives_the_labels_and_a_change_to_it_is_noticed(root):
    for labels in (LABELS, LABELS[::-1]):
        pairs = [[f"{name}.npy", label] for name, label in zip(NAMES, labels, strict=True)]
        (root / "vae/dataset.json").write_text(json.dumps({"labels": pairs[::-1]}))
        dataset = pack(root)
        assert [(int(latent.max()), target) for latent, target in dataset] == list(enumerate(labels))
        assert np.load(root.with_name("out") / "targets.npy").tolist() == labels
        assert (dataset.classes, "dataset.json" in said(dataset)) == (["0", "1", "2"], True)
    assert pack(root / "vae", "train").targets == labels
    assert PackedDataset(tensormill.pack(root, root.with_name("whole"), workers=1)).targets == labels
    assert pack(root, labels="none").targets is None
    (root / "vae/dataset.json").write_text(json.dumps({"labels": pairs[1:]}))
    with pytest.raises(DataError, match=r"img00000000.npy: .*dataset.json has no label for it"):
        pack(root)
    (root / "vae/dataset.json").write_text('{"labels": [')
    with pytest.raises(DataError, match="not valid JSON"):
        pack(root)


def test_class_folders_keep_their_names_beside_a_dataset_json_that_agrees(tmp_path):
    root = data.class_folders(tmp_path / "in")
    pairs = [[f"{name}/{number}.npz", at] for at, name in enumerate(("ant", "bee", "cat")) for number in range(3)]
    for document in ({"labels": pairs}, {"name": "mine", "labels": ["ant", "bee", "cat"]}):
        (root / "train/dataset.json").write_text(json.dumps(document))
        assert pack(root, "train").classes == ["ant", "bee", "cat"]
    (root / "train/dataset.json").write_text(json.dumps({"labels": pairs})[:-9])
    dataset = pack(root, "train")
    assert (dataset.classes, "since dataset.json cannot" in said(dataset)) == (["ant", "bee", "cat"], True)


def lines(template, header="", ending="\n"):
    rows = [template.format(path=name, name=name[6:], label=label) for name, label in zip(NAMES, LABELS, strict=True)]
    return ending.join([header, *rows] if header else rows) + ending


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("l.csv", lines("{path}.npy,{label}")),
        ("l.csv", "\ufeff" + lines('{label}, "vae/{path}.npy"', "Label,Path", "\r\n") + "\r\n"),
        ("l.csv", lines("7;/pictures/{path}.JPEG;{label}.0", "id;file_name;class")),
        ("l.csv", lines("{path},{label},", "Bird survey,,\n\npath,label,")),
        ("l.csv", lines("x,{path}.jpg,{label}", "note,picture,class")),
        ("l.txt", lines("{path}.JPEG {label} ")),
        ("l.csv", lines("{path},{label}", "wav,speaker")),
        ("l.csv", lines("{path};{label}.000e+00", "sep=;")),
        ("l.tsv", lines("{name}\t{label}")),
        ("l.jsonl", lines('{{"file": "./{path}.png", "label": {label}}}')),
        ("l.json", json.dumps(dict(zip((name.replace("/", "\\") for name in NAMES), LABELS, strict=True)))),
    ],
)
def test_a_file_of_labels_as_people_save_it(root, name, text):
    (root / name).write_bytes(text.encode())
    dataset = pack(root, labels=root / name)
    assert (dataset.targets, dataset.pack.manifest["warnings"]) == (LABELS, [])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lines("{path},{label}").encode("utf-16"), "not UTF-8"),
        ((lines("{path},{label}") + f"{NAMES[0]},5\n").encode(), "two labels, 2 and 5"),
        ((lines("{path},{label}") + "a,b,c\n").encode(), "has 3 columns"),
        (lines("{path},").encode(), f"for '{NAMES[0]}', the label '' is neither a whole number nor a name"),
        (b"other,1\n", "has no label for it"),
    ],
)
def test_a_bad_file_of_labels(root, content, message):
    (root / "l.csv").write_bytes(content)
    with pytest.raises(DataError, match=message):
        pack(root, labels="l.csv")


def test_one_name_cannot_label_two_files(root):
    np.save(root / "vae/00001/img00000000.npy", np.ones((2, 2, 2), np.float32))
    (root / "l.csv").write_text(lines("{name},{label}"))
    with pytest.raises(DataError, match="fits both"):
        pack(root, labels="l.csv")


def test_names_become_sorted_classes_across_units(root):
    rows = [f"{name},{label}" for name, label in zip([*NAMES, "gone"], ["owl", "cat", "7", "owl", "cat"], strict=True)]
    (root / "l.csv").write_text("\n".join(rows))
    dataset = pack(root, labels="l.csv", unit_size=1)
    assert (dataset.classes, dataset.targets) == (["7", "cat", "owl"], [2, 1, 0, 2])
    assert "1 label for files that are not among those packed" in said(dataset)


def test_labels_in_a_folder_beside_the_features(tmp_path):
    root = tmp_path / "in"
    for name in ("set_features", "set_labels", "words"):
        (root / name).mkdir(parents=True)
    for number in range(12):
        np.save(root / f"set_features/{number}.npy", np.full((1, 4, 2, 2), number, np.float32))
        np.save(root / f"set_labels/{number}.npy", np.array([number % 3]))
        (root / f"words/{number}.txt").write_text("abc"[number % 3] + "\r\n")
    choices = [{}, {"labels": root / "set_labels"}, {"labels": "words"}, {"batched": True}]
    for options in [*({"split": "set_features"} | each for each in choices), {"split": "train"}]:
        dataset = PackedDataset(tensormill.pack(root, tmp_path / options["split"], workers=1, **options))
        assert sorted((int(x.max()), target) for x, target in dataset) == [(n, n % 3) for n in range(12)]
        assert "12 samples of 3 classes" in said(dataset)
    (root / "set_labels/7.npy").unlink()
    with pytest.raises(DataError, match=r"set_features/7.npy: .* has no label"):
        pack(root, "set_features")


@pytest.mark.parametrize("stored", [int, float, torch.tensor, lambda n: torch.tensor([n]).bfloat16(), str])
def test_labels_in_a_field(tmp_path, stored):
    (root := tmp_path / "in").mkdir()
    for number, label in enumerate(LABELS):
        torch.save({"x": torch.ones(2, 2), "y": stored(label)}, root / f"{number}.pt")
    dataset = pack(root, "train", labels="y")
    assert ([target for _, target in dataset], dataset.pack.manifest["warnings"]) == (LABELS, [])


def test_labels_that_cannot_be_used(tmp_path):
    (root := tmp_path / "in").mkdir()
    torch.save({"x": torch.ones(2, 2), "soft": torch.tensor(0.5), "target": torch.ones(3), "y": 1}, root / "0.pt")
    for labels, error, message in [
        ("soft", DataError, "0.5 is neither"),
        ("target", DataError, "not one label for each sample"),
        ("y", UsageError, "the field 'target' has the name"),
        ("why", UsageError, "no file, folder or field"),
        ("folders", UsageError, "needs a subfolder for each class"),
    ]:
        with pytest.raises(error, match=message):
            pack(root, "train", labels=labels, key="x,target" if labels == "y" else "x")


def test_one_array_of_labels_for_one_array_of_samples(tmp_path):
    (root := tmp_path / "in").mkdir()
    np.save(root / "features.npy", np.arange(8.0).reshape(4, 2))
    np.save(root / "y.npy", LABELS)
    assert pack(root, "train", labels="y.npy", batched=True, unit_size=100).targets == LABELS


def test_splits_share_a_tables_numbering_but_never_its_labels(tmp_path):
    for name in ("train/0", "train/1", "val/0"):
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(tmp_path / f"in/{name}.npy", np.ones((2, 2)))
    (table := tmp_path / "l.csv").write_text("train/0.npy,cat\ntrain/1.npy,owl\n")
    with pytest.raises(DataError, match=r"val/0.npy: .* has no label"):
        pack(tmp_path / "in", "val", labels=table)
    table.write_text(table.read_text() + "val/0.npy,owl\n")
    dataset = pack(tmp_path / "in", "val", labels=table)
    assert (dataset.classes, dataset.targets) == (["cat", "owl"], [1])


def test_a_dataset_json_in_each_subfolder(tmp_path):
    for name, label in (("ant", 5), ("bee", 3)):
        (tmp_path / "in" / name).mkdir(parents=True)
        np.save(tmp_path / f"in/{name}/0.npy", np.ones((2, 2)))
        (tmp_path / f"in/{name}/dataset.json").write_text(json.dumps({"labels": [["0.npy", label]]}))
    assert pack(tmp_path / "in", "train").targets == [5, 3]


def splits(root, **counts):
    for split, count in counts.items():
        (root / split).mkdir(parents=True)
        for number in range(count):
            np.save(root / f"{split}/{number}.npy", np.ones(2))
    return root


def test_a_file_of_labels_may_spell_the_split_otherwise(tmp_path):
    root = splits(tmp_path / "in", val=2)
    (root / "l.csv").write_text("train/0.jpg,5\ntrain/1.jpg,6\nvalidation/0.jpg,7\nvalidation/1.jpg,8\n")
    assert pack(root, "val", labels="l.csv").targets == [7, 8]


def test_an_unusual_header_is_no_class(tmp_path):
    root = splits(tmp_path / "in", train=3, val=1)
    table = {"train/0.npy": "ant", "train/1.npy": "bee", "train/2.npy": "cat", "val/0.npy": "cat"}
    (root / "l.csv").write_text("\n".join(map(",".join, [("wav", "speaker"), *table.items()])))
    dataset = pack(root, "val", labels="l.csv")
    assert (dataset.classes, dataset.targets) == (["ant", "bee", "cat"], [2])


def test_a_dataset_json_that_overrules_class_folders_says_so(tmp_path):
    root = splits(tmp_path / "in", ant=1, bee=1)
    (root / "dataset.json").write_text(json.dumps({"labels": {"ant/0.npy": 7, "bee/0.npy": 5}}))
    dataset = pack(root, "train")
    assert dataset.targets == [7, 5]
    assert "subfolders would give other labels" in said(dataset)


@pytest.mark.parametrize("odd", ["NA", "0.5"])
def test_one_name_among_numbers_is_refused(root, odd):
    (root / "l.csv").write_text("\n".join(map(",".join, zip(NAMES, ["4", "8", odd, "9"], strict=True))))
    with pytest.raises(DataError, match=f"whole numbers, except for '{odd}'"):
        pack(root, labels="l.csv")


def test_labels_in_text_files_among_several_kinds(tmp_path):
    (root := tmp_path / "in").mkdir()
    for number, label in enumerate(LABELS):
        np.save(root / f"s{number}.latent.npy", np.ones((4, 2, 2), np.float32))
        np.save(root / f"s{number}.clip.npy", np.ones(8, np.float32))
        (root / f"s{number}.cls").write_text(str(label))
        (root / f"s{number}.txt").write_text("a caption")
    dataset = pack(root, "train", labels=root)
    assert (dataset.targets, list(dataset[0])) == (LABELS, ["clip", "latent", "txt", "target"])


def test_folders_whose_files_pair_up_get_a_question_whose_answers_work(tmp_path):
    root = tmp_path / "in"
    clean, noisy = np.random.default_rng(0).normal(size=(2, 12, 4, 8, 8)).astype(np.float32)
    data.save_all(root / "clean", clean)
    data.save_all(root / "noisy", noisy)
    with pytest.raises(UsageError, match="--layout fields"):
        pack(root, "")
    assert pack(root, "", layout="classes").targets == [0] * 12 + [1] * 12
    assert pack(root, "", layout="tensors").targets is None
    joined = pack(root, "", layout="fields")
    assert np.array_equal([joined[5]["clean"], joined[5]["noisy"]], [clean[5], noisy[5]])


def test_two_columns_that_fit_the_files_get_a_question_and_a_schema_answers_it(tmp_path):
    root = splits(tmp_path / "in", train=3)
    (root / "l.csv").write_text("id,picture,label\n0,2.jpg,7\n1,1.jpg,6\n2,0.jpg,5\n")
    with pytest.raises(UsageError, match="'id', 'picture'"):
        pack(root, "train", labels="l.csv")
    labels = {"file": "l.csv", "path": "picture", "label": "label"}
    schema = {"parts": [{"files": "{split}/{id}.npy", "fields": {"x": {"key": ""}}}], "labels": labels}
    (tmp_path / "schema.json").write_text(json.dumps(schema))
    assert pack(root, "train", schema=tmp_path / "schema.json").targets == [5, 6, 7]


def test_a_parquet_table_of_labels_among_the_samples_goes_into_the_schema(root):
    columns = {"file_name": NAMES, "caption": ["a", None, "b", "c"], "class": ["owl", "ant", "owl", "cat"]}
    pyarrow.parquet.write_table(pyarrow.table(columns), root / "vae/l.parquet")
    dataset = pack(root, labels="l.parquet")
    assert (dataset.targets, dataset.classes) == (LABELS, ["ant", "cat", "owl"])
    assert dataset.pack.manifest["schema"]["labels"] == {"file": "vae/l.parquet", "path": "file_name", "label": "class"}


def test_a_path_that_a_json_file_gives_two_labels_is_refused(root):
    (root / "l.json").write_text(json.dumps(dict(zip(NAMES, LABELS, strict=True)))[:-1] + f', "{NAMES[0]}": 1}}')
    with pytest.raises(DataError, match="given twice"):
        pack(root, labels="l.json")


@pytest.mark.parametrize("labels", [None, "animal", "../names"])
def test_a_split_that_lacks_a_class_has_the_targets_of_the_others(tmp_path, labels):
    for number, path in enumerate(["train/ant", "train/cod", "train/eel", "val/ant", "val/eel"]):
        animal = path.partition("/")[2]
        for top in ("in", "names"):
            (tmp_path / top / path).mkdir(parents=True)
        torch.save({"x": torch.ones(4, 2, 2), "animal": animal}, tmp_path / f"in/{path}/{number}.pt")
        (tmp_path / f"names/{path}/{number}.txt").write_text(animal)
    dataset = pack(tmp_path / "in", "val", labels=labels)
    assert (dataset.classes, dataset.targets) == (["ant", "cod", "eel"], [0, 2])
    unpacked = LatentDataset(tmp_path / "in", "val", key="x")
    assert (unpacked.classes, unpacked.targets) == (dataset.classes, dataset.targets)


def test_a_stored_label_that_contradicts_its_folder_stops_it_until_one_is_chosen(tmp_path):
    root = data.class_folders(tmp_path / "in", 1, classes=("1", "2", "10"))
    with pytest.raises(DataError, match=r"10/0.npz: its label is 2, but its folder's target is 1"):
        pack(root, "train")
    assert pack(root, "train", labels="label").targets == [0, 2, 1]
    assert pack(root, "train", labels="folders").targets == [0, 1, 2]


def test_an_accent_has_one_spelling_and_names_that_differ_in_case_are_pointed_out(root):
    names = ["caf\u00e9", "cafe\u0301", "Owl", "owl"]
    (root / "l.json").write_text(json.dumps(dict(zip(NAMES, names, strict=True))))
    dataset = pack(root, labels="l.json")
    assert (dataset.targets, "'Owl' and 'owl'" in said(dataset)) == ([1, 1, 0, 2], True)
