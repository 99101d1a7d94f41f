"""Captions, lone numbers, and fields that only some samples have."""

import re

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest
import torch

import tensormill
from tensormill.errors import DataError, UsageError
from tensormill.loading import PackedDataset, open_mixture
from tests.support import formats

LATENT = np.ones((4, 2, 2), np.float32)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


def pack(folder, out="pack", **options):
    return PackedDataset(tensormill.pack(folder, out=folder.parent / out, workers=1, no_report=True, **options))


def column(dataset, name):
    return [value.tolist() if torch.is_tensor(value := sample.get(name)) else value for sample in dataset]


def test_a_file_keeps_all_that_it_has_also_when_packed_again(folder):
    for at in range(120):
        sample = {"latents": torch.ones(4, 2, 2), "caption": f"nº {at}", "score": at / 2 if at % 2 else at // 2}
        sample |= {"width": at, "nsfw": at == 1, "tags": ["a", "b"], "seed": None if at % 2 else 1 << 60}
        torch.save(sample | ({"mask": torch.ones(2, 2), "note": "rare"} if at == 77 else {}), folder / f"{at:03d}.pt")
    dataset = pack(folder)
    assert "Not packed: 'tags'." in " ".join(dataset.pack.manifest["warnings"])
    for own in (dataset, pack(folder.parent / "pack", "again")):
        assert column(own, "caption") == [f"nº {at}" for at in range(120)]
        assert column(own, "score") == [at / 2 for at in range(120)]
        assert column(own, "seed") == [1 << 60, None] * 60
        assert (own[1]["width"].dtype, own[1]["nsfw"].dtype) == (torch.int64, torch.bool)
        assert [at for at, sample in enumerate(own) if {"mask", "note"} <= sample.keys()] == [77]
    assert pack(folder, "some", key=["latents", "caption"])[0].keys() == {"latents", "caption"}


@pytest.mark.parametrize(
    ("sample", "caption"),
    [("{}.npy", "{}.txt"), ("{}_0512x0768_sd.npy", "{}.txt"), ("{}.png.npy", "{}.txt"), ("{}.npy", "{}.npy.txt")],
)
def test_a_txt_beside_the_file(folder, sample, caption):
    saved = {"a_1": b"a cat\n", "a_1_2": None, "b": "\ufeffzwölf\r\nlines\r\n\r\n".encode(), "c": b""}
    for name, text in saved.items():
        np.save(folder / sample.format(name), LATENT)
        if text is not None:
            (folder / caption.format(name)).write_bytes(text)
    (folder / "README.txt").write_text("No caption.")
    wanted = {sample.format(name): text for name, text in zip(saved, ["a cat", None, "zwölf\nlines", ""], strict=True)}
    for dataset in (pack(folder), pack(folder, "keys", key=["txt", "data"])):
        assert dict(zip(dataset.names, column(dataset, "txt"), strict=True)) == wanted
    assert pack(folder, "without", exclude="*.txt")[0].keys() == {"data"}
    (folder / caption.format("c")).write_bytes(b"\xff")
    with pytest.raises(DataError, match=r"c\..*txt: it is not UTF-8"):
        pack(folder)


@pytest.mark.parametrize("holders", [[0], [0, 2], [0, 1, 2]])
def test_pack_and_validate_require_an_array_that_most_samples_have(folder, tmp_path, cli, holders):
    has_mask = [at % 4 in holders for at in range(100)]
    for at, has in enumerate(has_mask):
        np.savez(folder / f"{at:02d}.npz", latents=LATENT + at, **({"mask": np.ones((9, 9))} if has else {}))
    options = {}
    if len(holders) == 3:
        with pytest.raises(DataError, match=r"(?s)03\.npz: it has no key 'mask'.*optional"):
            pack(folder)
        with pytest.raises(DataError):
            tensormill.validate(folder, out=tmp_path / "refused", workers=1, no_report=True)
        cli("inspect", folder, "--out", schema := tmp_path / "schema.json")
        schema.write_text(re.sub(r'"mask": \{', '"mask": {"optional": true,', schema.read_text()))
        options = {"schema": schema}
    assert ["mask" in sample for sample in pack(folder, **options)] == has_mask
    tensormill.validate(folder, out=tmp_path / "checked", workers=1, no_report=True, **options)


def test_class_folders_give_pairs_unless_more_is_asked_for(folder):
    for name in ("ant/0", "ant/1", "bee/0", "bee/1"):
        (folder / "train" / name).parent.mkdir(parents=True, exist_ok=True)
        np.savez(folder / f"train/{name}.npz", vae_output=LATENT, source=name)
        (folder / f"train/{name}.txt").write_text(f"Of {name}")
    pairs = pack(folder)
    assert pairs.pack.gives_pairs
    assert "Not packed: 'source', 'txt'." in pairs.pack.manifest["summary"]
    whole = pack(folder, "whole", key="*")
    assert [whole[2][name] for name in ("source", "txt", "target")] == ["bee/0", "Of bee/0", 1]
    with pytest.raises(UsageError, match="would hide its field 'source'"):
        PackedDataset(whole.uri, with_names=True)
    named = PackedDataset(pairs.uri, with_names=True)[2]
    assert (named["name"], named["target"], named["vae_output"].shape) == ("bee/0.npz", 1, LATENT.shape)


@pytest.mark.parametrize("kind", ["parquet", "arrow", "dictionary", "npz", "h5"])
def test_a_column_of_text(folder, kind):
    captions = ["a", "ü", "", "d", "a"] if kind in ("npz", "h5") else [None, "ü", "", None, "a"]
    vectors = np.arange(10, dtype=np.float32).reshape(5, 2)
    texts = pa.array(captions).dictionary_encode() if kind == "dictionary" else captions
    table = pa.table({"x": list(vectors), "caption": texts, "jpg": [b"\xff"] * 5})
    if kind == "parquet":
        pa.parquet.write_table(table, folder / "a.parquet")
    elif kind == "npz":
        np.savez(folder / "a.npz", x=vectors, caption=captions, jpg=[b"\xff"] * 5)
    elif kind == "h5":
        with h5py.File(folder / "a.h5", "w") as file:
            file.update(x=vectors, caption=captions, jpg=np.array([b"\xff"] * 5))
    else:
        pa.feather.write_feather(table, folder / "a.arrow")
    dataset = pack(folder, batched=True, unit_size=700)
    assert (column(dataset, "caption"), column(dataset, "x")) == (captions, vectors.tolist())
    assert dataset.pack.manifest["left_out"] == ["jpg"]


def test_webdataset_members(folder):
    members = {}
    for at in range(70):
        members |= {f"{at}.latents.npy": LATENT, f"{at}.txt": b"cat %d" % at, f"{at}.jpg": b"\xff"}
    (folder / "0.tar").write_bytes(formats.tar(members | {"69.json": b"{}"}))
    dataset = pack(folder)
    assert column(dataset, "txt") == [f"cat {at}" for at in range(70)]
    assert column(dataset, "json") == [None] * 69 + ["{}"]
    assert "exact names" not in dataset.pack.manifest["summary"]


def test_sources_with_and_without_captions_share_a_batch(folder, tmp_path):
    np.save(folder / "a.npy", LATENT)
    pack(folder, "plain")
    (folder / "a.txt").write_text("a cat")
    pack(folder, "captioned")
    tensormill.mix([tmp_path / "plain", tmp_path / "captioned"], out=tmp_path / "mix", no_report=True)
    dataset, _ = open_mixture(tmp_path / "mix", global_batch_size=2, with_names=True)
    for samples in (dataset.__getitems__([1, 0]), list(dataset.__getitems__([1, 0]))):
        batch = dataset.collate(samples)
        assert (batch["txt"], batch["txt_present"].tolist()) == (["a cat", ""], [True, False])
        assert (batch["name"], batch["source"].tolist()) == (["a.npy"] * 2, [1, 0])
        assert batch["data"].tolist() == [LATENT.tolist()] * 2
    assert [dataset[at]["source"] for at in (0, 1, -1)] == [0, 1, 1]
