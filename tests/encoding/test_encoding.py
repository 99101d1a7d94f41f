"""`encode` with a user's own function: what the items are, what is written, and what is refused."""

import gzip
import textwrap

import numpy as np
import pytest

import tensormill
from tensormill import DataError, TensormillError, UsageError, storage
from tensormill.dataset.layouts.packed import Pack
from tensormill.loading import PackedDataset
from tests.support import data, encoders, formats
from tests.support.encoders import ECHO, ROWS, rows_of, write


def encode(root, encoder=ROWS, out=None, **options):
    out = out or root.with_name("out")
    tensormill.encode(root, out, encoder=encoder, **{"workers": 1, "no_report": True} | options)
    return out


def read(folder):
    samples = PackedDataset(folder)
    return {name: samples[at] for at, name in enumerate(Pack.require(str(folder)).names())}


def function(folder, body, start="pass"):
    """An encoder whose function of `items` has this body."""
    inner = textwrap.indent(textwrap.dedent(body), " " * 8)
    source = f"import numpy as np\ndef f(device):\n    {start}\n    def encode(items):\n{inner}\n    return encode\n"
    (folder / "own.py").write_text(source)
    return f"{folder}/own.py:f"


def manifest(out):
    return data.read_json(out / "manifest.json")


def test_splits_and_classes_are_kept(tmp_path, cli):
    paths = [
        "train/ant/0.jpg",
        "train/ant/1.PNG",
        "train/cat/0.jpg",
        "valid/bee/7.jpg",
        "valid/cat/8.jpg",
        "test/9.jpg",
    ]
    write(tmp_path / "in", *paths, "README.md", ".DS_Store")
    ran = cli("encode", tmp_path / "in", "--encoder", ROWS, "--out", tmp_path / "out", "--workers", 1)
    assert "README.md" in ran.err
    found = read(tmp_path / "out/train") | read(tmp_path / "out/valid")
    assert {name: int(target) for name, (_, target) in found.items()} == dict(zip(paths, [0, 0, 2, 1, 2], strict=False))
    for name, (features, _) in found.items():
        np.testing.assert_array_equal(features, rows_of(name.encode()))
    assert list(read(tmp_path / "out/test")) == ["test/9.jpg"]
    assert Pack.require(f"{tmp_path}/out/valid").classes == ["ant", "bee", "cat"]
    assert "Class balance" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(
    ("paths", "options", "classes"),
    [
        (["ant/0.jpg", "bee/0.png"], {}, ["ant", "bee"]),
        (["ant/0.jpg", "bee/0.png"], {"labels": "none"}, []),
        (["00000/000000001.jpg", "00001/000010001.jpg"], {}, []),
        (["train/images/0.jpg", "train/images/1.jpg"], {}, []),
        (["train/0.jpg", "truck/0.jpg"], {"labels": "folders"}, ["train", "truck"]),
        (["test_1.wav", "test_2.wav"], {}, []),
    ],
)
def test_which_folders_are_classes(tmp_path, paths, options, classes):
    pack = Pack.require(str(encode(write(tmp_path / "in", *paths), **options)))
    assert (pack.names(), pack.classes) == (paths, classes)


def test_one_split_can_be_chosen(tmp_path):
    root = write(tmp_path / "in", "train/0.wav", "valid/0.wav", "extra/0.wav")
    with pytest.raises(UsageError, match=r"extra/0\.wav is in none of the splits"):
        encode(root)
    with pytest.raises(DataError, match="no split 'test'"):
        encode(root, split="test")
    assert list(read(encode(root, split="val") / "valid")) == ["valid/0.wav"]


@pytest.mark.parametrize(
    ("picture", "caption"),
    [
        ("{}.jpg", "{}.txt"),
        ("v1.{}.jpg", "v1.{}.txt"),
        ("images/{}.jpg", "captions/{}.txt"),
        ("images/train/{}.jpg", "labels/train/{}.txt"),
        ("{}.jpg", "texts/{}.txt"),
    ],
)
def test_files_that_share_a_name_are_one_item(tmp_path, picture, caption):
    root = write(tmp_path / "in", *(template.format(n) for n in range(5) for template in (picture, caption)))
    found = read(encode(root, ECHO, batch_size=3))
    for n, (name, sample) in enumerate(found.items()):
        assert (name, sample["name"], sample["jpg"]) == (picture.format(n),) * 3
        assert sample["txt"] == caption.format(n)
    assert [int(sample["size"]) for sample in found.values()] == [3, 3, 3, 2, 2]


def test_a_picture_and_its_mask_are_one_item(tmp_path):
    found = read(encode(write(tmp_path / "in", "a.jpg", "a.png", "b.jpg", "b.png"), ECHO))
    assert [(sample["jpg"], sample["png"]) for sample in found.values()] == [("a.jpg", "a.png"), ("b.jpg", "b.png")]


def test_many_files_of_another_kind_are_a_question(tmp_path):
    root = write(tmp_path / "in", *(f"{n}.jpg" for n in range(6)), *(f"clip{n}.wav" for n in range(5)))
    with pytest.raises(UsageError, match=r"5 audio files, such as clip0\.wav.*--pattern"):
        encode(root)
    assert len(read(encode(root, pattern="*.wav"))) == 5


def test_exclusions_take_a_files_partners_too(tmp_path):
    root = write(tmp_path / "in", *(f"{n}.{ending}" for n in range(4) for ending in ("jpg", "txt")))
    (tmp_path / "list").write_bytes(b"\xef\xbb\xbf1.jpg\r\n2.txt\r\n\r\n")
    out = encode(root, exclude="0.jpg", exclude_from=tmp_path / "list")
    assert (list(read(out)), manifest(out)["warnings"]) == (["3.jpg"], [])


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_the_function_starts_once_in_each_worker_and_prepares_in_other_threads(tmp_path, workers):
    start = f"import os, threading; open('{tmp_path}/starts', 'a').write(f'{{os.getpid()}} {{device}}\\n')"
    encoder = function(tmp_path, "return [{'ahead': ident != threading.get_ident()} for ident in items]", start)
    source = (tmp_path / "own.py").read_text()
    prepare = "    encode.prepare = lambda item: threading.get_ident()\n    return encode"
    (tmp_path / "own.py").write_text(source.replace("    return encode", prepare))
    root = write(tmp_path / "in", *(f"{n}.txt" for n in range(6)))
    out = encode(root, encoder, unit_size=5, workers=workers, device="cpu")
    starts = (tmp_path / "starts").read_text().splitlines()
    assert len(starts) == len(set(starts)) <= workers
    assert starts[0].endswith(" cpu")
    assert [bool(sample["ahead"]) for sample in read(out).values()] == [True] * 6


def test_bad_items_are_named_and_can_be_skipped(tmp_path):
    root = write(tmp_path / "in", *(f"{n}.wav" for n in range(6)))
    (root / "2.wav").write_text("bad")
    (root / "4.wav").write_text("version https://git-lfs.github.com/spec/v1")
    with pytest.raises(DataError, match=r"2\.wav: .*ValueError: it says that it is bad\n4\.wav: a Git LFS pointer"):
        encode(root)
    out = encode(root, on_bad="skip", no_report=False)
    assert list(read(out)) == ["0.wav", "1.wav", "3.wav", "5.wav"]
    assert "it says that it is bad" in (out / "report.html").read_text()
    again = encode(root, out=tmp_path / "again", exclude_from=out / "skipped.txt")
    assert data.contents(again).items() < data.contents(out).items()


@pytest.mark.parametrize(
    ("body", "options", "error", "message"),
    [
        ("return [{'x': np.array([np.nan])} for _ in items]", {}, DataError, r"0\.txt: NaN"),
        ("return [{'x': np.array([np.nan])} for _ in items]", {"on_bad": "skip"}, DataError, "No item is left"),
        ("return [{'x': np.array([1e5])} for _ in items]", {"dtype": "float16"}, UsageError, "too large for float16"),
        ("return [{'x': np.zeros([1] * n)} for n in (1, 2)]", {}, DataError, r"1\.txt: 'x' is"),
        ("return [{'x': None} for _ in items]", {}, UsageError, "'x' as NoneType"),
        ("return [{'x': 1}]", {}, UsageError, "a list of 1 for 2 items"),
        ("return [np.ones(2) for _ in items]", {}, UsageError, "ndarray for an item"),
        ("raise SystemExit(0)", {}, DataError, r"0\.txt: the encoder failed"),
        ("raise MemoryError", {"on_bad": "skip"}, TensormillError, "Out of memory"),
        ("return []", {"layer": 2}, UsageError, "--layer and --too-long are for hf:"),
    ],
)
def test_what_a_function_must_not_do(tmp_path, body, options, error, message):
    with pytest.raises(error, match=message):
        encode(write(tmp_path / "in", "0.txt", "1.txt"), function(tmp_path, body), **options)
    assert not (tmp_path / "out/manifest.json").exists()


def test_a_batch_that_does_not_fit_is_halved_for_good(tmp_path):
    body = """
    tried.append(len(items))
    if len(items) > 2:
        raise torch.OutOfMemoryError()
    return [{'x': torch.full([2], len(tried), dtype=torch.bfloat16), 'id': torch.tensor(7)} for _ in items]
    """
    encoder = function(tmp_path, body, "import torch; tried = []")
    out = encode(write(tmp_path / "in", *(f"{n:02d}.txt" for n in range(12))), encoder, batch_size=8, dtype="float16")
    samples = list(read(out).values())
    assert [int(sample["x"][0]) for sample in samples] == [3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8, 8]
    assert [str(value.dtype) for value in (samples[0]["x"], samples[0]["id"])] == ["torch.float16", "torch.int64"]


def test_a_rerun_encodes_only_added_files_unless_the_function_changed(tmp_path):
    log = tmp_path / "log"
    body = f"open('{log}', 'a').writelines(item['name'] + ' ' for item in items); return [{{'x': [1]}} for _ in items]"
    encoder, root = function(tmp_path, body), write(tmp_path / "in", "train/bee/1.jpg", "train/cat/2.jpg")

    def encoded():
        log.write_text("")
        encode(root, encoder)
        return log.read_text().split()

    assert (len(encoded()), encoded()) == (2, [])
    shard = (tmp_path / "out/train/shard_00000.npy").stat()
    write(root, "train/ant/0.jpg", "val/cat/3.jpg")
    assert encoded() == ["train/ant/0.jpg", "val/cat/3.jpg"]
    assert (tmp_path / "out/train/shard_00000.npy").stat().st_mtime_ns == shard.st_mtime_ns
    targets = {name: int(target) for name, (_, target) in read(tmp_path / "out/train").items()}
    assert list(targets.items()) == [("train/bee/1.jpg", 0), ("train/cat/2.jpg", 1), ("train/ant/0.jpg", 2)]
    (root / "train/bee/1.jpg").chmod(0o600)
    assert encoded() == []
    write(root, "train/bee/1.txt")
    assert len(encoded()) == 4
    (root / "train/ant/0.jpg").unlink()
    assert len(encoded()) == 3
    function(tmp_path, body.replace("[1]", "[2]"))
    assert len(encoded()) == 3


def test_a_stray_file_costs_an_interrupted_run_nothing(tmp_path):
    body = f"""
    if items[0]['name'] == '1.wav' and not os.path.exists('{tmp_path}/in/run.log'):
        raise MemoryError
    return [{{'resumed': os.path.exists('{tmp_path}/in/run.log')}}]
    """
    root, encoder = write(tmp_path / "in", "0.wav", "1.wav"), function(tmp_path, body, "import os")
    with pytest.raises(TensormillError, match="Out of memory"):
        encode(root, encoder, unit_size=5)
    out = encode(write(root, "run.log"), encoder, unit_size=5)
    assert [bool(sample["resumed"]) for sample in read(out).values()] == [False, True]


def manifests(root, audio_root, end="\n"):
    write(root / "audio", "b/1.flac", "a/22.wav", "a/333.wav", "4.wav")
    for name, lines in {
        "train.tsv": [audio_root, "b/1.flac\t10", "a/333.wav\t30", "a/22.wav\t20"],
        "train.wrd": ["ONE", "THREE", "TWO"],
        "valid.tsv": [audio_root, "4.wav\t5"],
        "dict.ltr.txt": ["E 3"],
    }.items():
        (root / name).write_text("".join(f"{line}{end}" for line in lines), newline="")
    return root


def check_train(out, paths):
    expected = [rows_of(path.encode()) for path in paths]
    np.testing.assert_array_equal(np.load(out / "train.npy"), np.concatenate(expected), strict=True)
    assert (out / "train.lengths").read_text().split() == [str(len(rows)) for rows in expected]


@pytest.mark.parametrize(("audio_root", "end"), [("{}/audio", "\n"), ("audio", "\r\n"), ("in/audio/", "\n")])
def test_manifests_give_fairseqs_layout(tmp_path, monkeypatch, audio_root, end):
    monkeypatch.chdir(tmp_path)
    root = manifests(tmp_path / "in", audio_root.format(tmp_path / "in"), end)
    out = encode(root, unit_size=10)
    check_train(out, ["b/1.flac", "a/333.wav", "a/22.wav"])
    assert np.load(out / "valid.npy").shape == (5, 3)
    for name in ("train.tsv", "train.wrd", "valid.tsv", "dict.ltr.txt"):
        assert (out / name).read_bytes() == (root / name).read_bytes()


@pytest.mark.parametrize("how", ["exclude", "exclude_from", "on_bad"])
def test_sidecars_lose_the_lines_of_what_is_left_out(tmp_path, how):
    root = manifests(tmp_path / "in", "audio")
    (root / "audio/a/333.wav").write_text("bad")
    (tmp_path / "list").write_text("a/333.wav")
    out = encode(root, **{how: {"exclude": "333.wav", "exclude_from": tmp_path / "list", "on_bad": "skip"}[how]})
    check_train(out, ["b/1.flac", "a/22.wav"])
    assert (out / "train.wrd").read_text() == "ONE\nTWO\n"
    assert (out / "train.tsv").read_text() == "audio\nb/1.flac\t10\na/22.wav\t20\n"


def test_manifests_that_do_not_fit_are_refused(tmp_path):
    root = manifests(tmp_path / "in", "audio")
    (root / "audio/4.wav").unlink()
    with pytest.raises(DataError, match=r"4\.wav: no such file, but .*valid\.tsv lists it"):
        encode(root)
    (root / "valid.tsv").write_text("4.wav\t5\n4.wav\t5\n")
    for given in (root, root / "valid.tsv"):
        with pytest.raises(DataError, match=r"valid\.tsv: it is no manifest"):
            encode(given, out=tmp_path / "out")
    (root / "train.wrd").write_text("ONE\n")
    with pytest.raises(DataError, match=r"train\.wrd: it has 1 line"):
        encode(root, split="train")


def test_webdataset_shards(tmp_path):
    def shard(*ids):
        members = {"jpg": "picture {}", "txt": "caption {}", "cls": "{}"}
        return formats.tar({f"{n}.{end}": text.format(n).encode() for n in ids for end, text in members.items()})

    root = write(tmp_path / "in", "train-000_stats.json")
    (root / "train-000.tar").write_bytes(shard(0, 1, 2))
    (root / "train-001.tar.gz").write_bytes(gzip.compress(shard(3)))
    (root / "val-000.tar").write_bytes(shard(4))
    (tmp_path / "list").write_text("train-000.tar#1")
    out = encode(root, ECHO, exclude_from=tmp_path / "list")
    found = {name: (sample["txt"], int(sample["target"])) for name, sample in read(out / "train").items()}
    names = {0: "train-000.tar#0", 2: "train-000.tar#2", 3: "train-001.tar.gz#3"}
    assert found == {name: (f"caption {n}", n) for n, name in names.items()}
    assert list(read(out / "val")) == ["val-000.tar#4"]
    (tmp_path / "list").write_text("train-000.tar#2")
    assert "train-000.tar#1" in read(encode(root, ECHO, exclude_from=tmp_path / "list") / "train")
    (tmp_path / "list").write_text("train-000.tar#9")
    with pytest.raises(UsageError, match="has no sample '9'"):
        encode(root, ECHO, exclude_from=tmp_path / "list")


def test_options_that_cope_with_added_files_keep_the_old_samples(tmp_path):
    encoder, root = function(tmp_path, "return [{'x': [int(item['txt'])]} for item in items]"), tmp_path / "in"
    root.mkdir()
    (root / "c.txt").write_text("3")
    encode(root, encoder)
    (root / "a.txt").write_text("1")
    (root / "b.txt").write_text("bad")
    with pytest.raises(DataError, match="--on-bad skip"):
        encode(root, encoder)
    assert list(read(encode(root, encoder, on_bad="skip", batch_size=1))) == ["c.txt", "a.txt"]
    with pytest.raises(DataError, match=r"b\.txt"):
        encode(root, encoder)


def test_the_bad_samples_of_old_shards_stay_listed(tmp_path):
    encoder, root = function(tmp_path, "return [{'x': [int(item['txt'])]} for item in items]"), tmp_path / "in"
    root.mkdir()
    for shard in "ab":
        members = {"0.txt": b"7", "0.cls": "\ufeff1\r\n".encode(), "1.txt": b"bad", "1.cls": b"0"}
        (root / f"{shard}.tar").write_bytes(formats.tar(members))
        out = encode(root, encoder, on_bad="skip")
    assert (out / "skipped.txt").read_text().split() == ["a.tar#1", "b.tar#1"]
    assert {name: int(target) for name, (_, target) in read(out).items()} == {"a.tar#0": 1, "b.tar#0": 1}
    with pytest.raises(DataError, match=r"a\.tar#1"):
        encode(root, encoder)


def test_manifests_and_the_function_in_a_bucket(tmp_path, fake_gcs):
    root = manifests(tmp_path / "in", "gs://fake/in/audio")
    data.upload(root, "gs://fake/in")
    storage.at("gs://fake").write("gs://fake/code.py", storage.at(encoders.__file__).read(encoders.__file__))
    check_train(
        encode("gs://fake/in", "gs://fake/code.py:rows", tmp_path / "out"), ["b/1.flac", "a/333.wav", "a/22.wav"]
    )
