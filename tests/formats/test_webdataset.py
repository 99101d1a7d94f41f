"""WebDataset shards, by themselves and as the input of the steps."""

import gzip
import json
import pickle
import tarfile

import numpy as np
import pytest
import safetensors.numpy
import torch

import tensormill
from tensormill import DataError, UsageError, storage
from tensormill.formats import webdataset
from tensormill.loading import PackedDataset
from tests.support import formats
from tests.support.formats import opened, saved, tar

X = np.arange(12, dtype=np.float32).reshape(3, 4)
IDS = [f"{word}/{number:03}" for word in ("cat", "dog", "emu") for number in range(3)]


def special(name, kind, **attributes):
    info = tarfile.TarInfo(name)
    info.type = kind
    for attribute, value in attributes.items():
        setattr(info, attribute, value)
    return name, info


@pytest.fixture
def latents():
    generator = np.random.default_rng(0)
    return {name: generator.normal(size=(4, 6 + at % 3, 8 + at % 2)).astype("f4") for at, name in enumerate(IDS)}


def write_shards(folder, latents, ending=".tar", changed=None):
    folder.mkdir(exist_ok=True)
    for shard in range(3):
        members = {}
        for name in IDS[3 * shard :][:3]:
            members |= {f"{name}.cls": b"%d" % shard, f"{name}.jpg": b"\xff\xd8\xff", f"{name}.txt": name.encode()}
            members[f"{name}.latents.npy"] = latents[name]
        members = {name: (changed or {}).get(name, content) for name, content in members.items()}
        content = tar({name: content for name, content in members.items() if content is not None})
        (folder / f"shard-{shard}{ending}").write_bytes(content if ending == ".tar" else gzip.compress(content))
    return folder


@pytest.mark.parametrize("form", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_members_become_fields(form):
    members = [
        special("./v1.0", tarfile.DIRTYPE),
        ("./v1.0/é.latents.NPY", X),
        ("./v1.0/._é.latents.npy", b"Apple's clutter"),
        ("./v1.0/é.latents.txt", b"\xef\xbb\xbftwo\r\nlines\r\n\r\n"),
        ("./v1.0/é.cls", b"7\n"),
        ("./v1.0/é.jpg", b"\xff\xd8\xff"),
        ("__meta__/a.json", b"{}"),
        ("README", b"no sample"),
        ("b.npz", saved(lambda file: np.savez_compressed(file, x=X, y=X.T))),
        ("b.t5.pth", saved(lambda file: torch.save(torch.from_numpy(X), file))),
        ("b.clip.safetensors", safetensors.numpy.save({"any": X})),
        ("b.more.pyd", pickle.dumps({"p": X, "q": X + 1})),
        ("b.npy.gz", gzip.compress(saved(lambda file: np.save(file, X)))),
    ]
    file = opened(tar(members, format=form))
    file.verify()
    arrays = {"v1.0/é/latents": X, "v1.0/é/cls": 7, "b/x": X, "b/y": X.T, "b/t5": X, "b/clip": X, "b/npy": X}
    arrays |= {"b/more/p": X, "b/more/q": X + 1}
    np.testing.assert_equal({key: array.read() for key, array in file.fields().items()}, arrays)
    assert sorted(file.unread()) == ["v1.0/é/jpg", "v1.0/é/latents.txt"]
    assert file.texts("v1.0/é/latents.txt") == ["two\nlines"]


def test_raw_members_are_in_the_order_of_the_shard():
    content = gzip.compress(tar({"b.JPG": b"picture", "b.a.txt": b"words", "a.jpg": b""}))
    samples = webdataset.samples(storage.MemorySource("shard", content))
    raw = [(name, {end: bytes(own.read(0, own.size)) for end, own in held.items()}) for name, held in samples.items()]
    assert raw == [("b", {"jpg": b"picture", "a.txt": b"words"}), ("a", {"jpg": b""})]


SOUND = tar({"0.npy": X, "1.npy": X})
REFUSED = {
    "truncated or": [SOUND[:1024], SOUND[:1600], SOUND[:1100], SOUND[:2048]],
    "no tar header at byte 1,024": [SOUND[:1030] + b"x" + SOUND[1031:]],
    "joined": [SOUND + SOUND],
    "half-downloaded": [SOUND[:1024] + bytes(100_000)],
    "side by side": [tar([("0.npy", X), ("1.npy", X), ("0.txt", b"a")])],
    "two members": [tar([("0.npy", X), ("0.npy", X)])],
    "never followed": [
        tar([("0.npy", X), special("1.npy", kind, linkname="0.npy")]) for kind in (tarfile.SYMTYPE, tarfile.LNKTYPE)
    ],
    "damaged": [tar([("0.npy", X), special("1.npy", tarfile.REGTYPE, pax_headers={"size": "-1536"})])],
    "another tar": [tar({"0.pt": SOUND})],
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals(cause):
    for content in REFUSED[cause]:
        with pytest.raises(DataError, match=cause):
            opened(content).tensor()


@pytest.mark.parametrize("ending", [".tar", ".tar.gz", ".tgz"])
def test_statistics_equal_those_of_numpy(tmp_path, cli, latents, ending):
    cli("stats", write_shards(tmp_path / "in", latents, ending), "--out", tmp_path / "out", "--workers=1")
    stats = json.loads((tmp_path / "out/stats.json").read_text())
    rows = np.concatenate([array.reshape(4, -1) for array in latents.values()], axis=1).astype(float)
    np.testing.assert_allclose(stats["quantiles"]["0.99"], np.quantile(rows, 0.99, axis=1))


def test_a_pack_has_each_sample_with_its_caption_and_label(tmp_path, cli, latents):
    folder = write_shards(tmp_path / "in", latents)
    cli("validate", folder, "--out", tmp_path / "checked", "--workers=1")
    cli("pack", folder, "--labels", "cls", "--out", tmp_path / "pack", "--workers=1")
    pack = PackedDataset(tmp_path / "pack")
    names = [json.loads(line) for line in (tmp_path / "pack/names.jsonl").read_text().splitlines()]
    assert sorted(names) == [f"shard-{at // 3}.tar#{name}" for at, name in enumerate(IDS)]
    for at, name in enumerate(names):
        sample, own_id = pack[at], name.partition("#")[2]
        np.testing.assert_equal(sample["latents"].numpy(), latents[own_id])
        assert (sample["txt"], sample["target"]) == (own_id, int(name[6]))


@pytest.mark.parametrize("damage", [None, b"\x93NUMPY cut", np.full((4, 6, 8), np.nan, "f4"), X])
def test_validation_names_a_bad_sample(tmp_path, cli, latents, damage):
    folder = write_shards(tmp_path / "in", latents, changed={"dog/001.latents.npy": damage})
    ran = cli("validate", folder, "--out", tmp_path / "out", "--workers=1", expect=65)
    assert "shard-1.tar" in ran.err
    assert "dog/001" in ran.err


def test_other_archives_and_tables_beside_the_data_are_no_part_of_it(tmp_path, cli, latents):
    shards, files = write_shards(tmp_path / "shards", latents), tmp_path / "files"
    files.mkdir()
    for number in range(3):
        (shards / f"shard-{number}.parquet").write_bytes(formats.parquet({"url": ["a"], "width": [3]}))
        (files / f"{number}.tar").write_bytes(tar({"a.jpg": b"picture", "a.cls": b"1"}))
        np.save(files / f"{number}.npy", X + number)
    (files / "code.tar.gz").write_bytes(gzip.compress(tar([("a.py", b""), special("b.py", tarfile.SYMTYPE)])))
    assert "9 rows of 4" in cli("stats", files, "--out", tmp_path / "a", "--workers=1").out
    assert "of 4 dimensions from 3 files" in cli("stats", shards, "--out", tmp_path / "b", "--workers=1").out
    cli("validate", shards, "--out", tmp_path / "c", "--workers=1")


def test_a_preview_reads_only_the_start_of_a_shard(monkeypatch):
    monkeypatch.setattr(webdataset, "_FIRST_BYTES", 200_000)
    noise = np.random.default_rng(0).normal(size=(40, 10_000))
    content = gzip.compress(tar({f"{at}.x.npy": row for at, row in enumerate(noise)}), 1)
    entries = webdataset.first_entries(storage.MemorySource("shard", content[:-999] + bytes(999)), opened)
    assert {(key, array.shape) for key, array in entries} == {("*/x", (10_000,))}


def test_a_large_shard_in_a_bucket_takes_few_requests(tmp_path, cli, fake_gcs):
    rows = np.random.default_rng(0).normal(size=(300, 8, 4096)).astype("f2")
    fake_gcs.put("in/0.tar", tar({f"{at}.x.npy": array.reshape(-1, 4) for at, array in enumerate(rows)}))
    assert "2,457,600 rows" in cli("stats", "gs://fake/in", "--out", tmp_path, "--workers=1").out
    assert len(fake_gcs.requests) < 150


@pytest.mark.parametrize(("step", "options"), [("stats", {}), ("pack", {}), ("kmeans", {"clusters": 2})])
def test_the_classes_of_raw_pictures_are_not_taken_for_the_data(tmp_path, latents, step, options):
    folder = write_shards(tmp_path / "in", latents, changed={f"{name}.latents.npy": None for name in IDS})
    options = options | {"out": tmp_path / "out", "workers": 1, "no_report": True}
    with pytest.raises(UsageError, match=r"only lone numbers such as 'cls'.*tensormill encode"):
        getattr(tensormill, step)(folder, **options)
    getattr(tensormill, step)(folder, key="cls", **options)
