"""Packing and mixing, read back as a trainer would."""

import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch.utils.data import ConcatDataset, DataLoader

import tensormill
from tensormill import DataError
from tensormill.loading import LatentDataset, PackedDataset, open_mixture
from tests.support import data

QUICK = {"workers": 1, "no_report": True}


def items(dataset):
    return [(latent.dtype, latent.tolist(), target) for latent, target in dataset]


@pytest.mark.slow
def test_real_latents_load_pack_and_mix(real, tmp_path, pipeline, cli):
    roots = [real / "image_latents" / name for name in ("plain", "flipped")]
    pipeline(
        "packing", input_uri=roots[0], output_uri=tmp_path / "plain", unit_size=30_000, workers=3, fan_out="always"
    )
    cli("pack", roots[1], "--split", "train", "--out", tmp_path / "flipped")
    cli("mix", tmp_path / "plain", tmp_path / "flipped", "--weights", "3,1", "--seed", 7, "--out", tmp_path / "mix")
    originals = ConcatDataset([LatentDataset(root, "train", (8, 8, 8), strict_check=True) for root in roots])
    dataset, sampler = open_mixture(tmp_path / "mix", global_batch_size=8, start_step=3)
    assert items(dataset) == items(originals)
    for step, (latents, targets) in zip(range(3, 9), DataLoader(dataset, batch_sampler=sampler), strict=False):
        indices = sampler.batch_at(step)
        assert sum(index < 40 for index in indices) == 6
        assert items(zip(latents, targets.tolist(), strict=True)) == items(originals[index] for index in indices)


def test_same_items_names_and_order(tmp_path):
    root = data.class_folders(tmp_path / "in", 11, classes=("a", "a b", "a-b"))
    data.sample(root / "train/a/0/deep.npz", np.ones((4, 3, 2), np.float32), 0)
    original = LatentDataset(root, "train")
    packed = PackedDataset(tensormill.pack(root, tmp_path / "out", unit_size=4000, **QUICK))
    assert items(packed) == items(original) == items(pickle.loads(pickle.dumps(packed)))
    assert [f"{root}/train/{name}" for name in packed.names] == [path for path, _ in original.samples]
    assert (packed.classes, packed.targets) == (original.classes, original.targets)
    assert items(packed.__getitems__([30, 2, -1, 2])) == items(original[index] for index in (30, 2, -1, 2))
    assert np.array_equal(np.load(tmp_path / "out/shard_00000.npy", mmap_mode="r")[1], original[1][0].numpy())
    packed[0][0].zero_()
    assert packed[0][0].any()


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float8_e4m3fn, torch.int16])
def test_other_dtypes_and_keys(tmp_path, dtype):
    (tmp_path / "in/train/a").mkdir(parents=True)
    torch.save(
        {"moments": (latent := torch.arange(6).reshape(2, 3).to(dtype)), "flip": latent}, tmp_path / "in/train/a/0.pt"
    )
    assert items(PackedDataset(tensormill.pack(tmp_path / "in", tmp_path / "out", key="moments", **QUICK))) == items(
        [(latent, 0)]
    )


def test_bad_samples_are_named(tmp_path, cli):
    root = data.class_folders(tmp_path / "in")
    data.sample(root / "train/ant/0.npz", np.ones((4, 3, 3), np.float32), 0)
    data.sample(root / "train/bee/1.npz", np.full((4, 3, 2), np.inf, np.float32), 1)
    data.sample(root / "train/cat/2.npz", np.ones((4, 3, 2)), 2)
    message = cli("pack", root, "--split", "train", "--out", tmp_path / "out", expect=65).err
    assert all(part in message for part in ("ant/0.npz: 'vae_output' has the shape", "bee/1.npz: Inf", "is float64"))
    assert not data.contents(tmp_path / "out")


def test_a_shard_is_downloaded_once_and_checked(tmp_path, fake_gcs):
    root = data.class_folders(tmp_path / "in")
    uri = tensormill.pack(data.upload(root, "gs://fake/in"), "gs://fake/packed", unit_size=4000, **QUICK)
    tensormill.mix([uri], "gs://fake/mix", **QUICK)
    fake_gcs.requests.clear()

    def read(cache="cache"):
        return items(open_mixture("gs://fake/mix", global_batch_size=2, cache_dir=tmp_path / cache)[0])

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read, ["cache"] * 4)) == [items(LatentDataset(root, "train"))] * 4
    downloads = [r.path for r in fake_gcs.requests if "shard_" in r.path and r.query.get("alt") == "media"]
    assert len(downloads) == len(set(downloads)) > 1
    data.flip_byte(next((tmp_path / "cache").rglob("shard_00000.npy")), -1)
    assert read() == items(LatentDataset(root, "train"))
    fake_gcs.put("packed/shard_00000.npy", fake_gcs.objects["packed/shard_00001.npy"][0])
    with pytest.raises(DataError, match="checksum"):
        read("another")


def test_a_mixture_moves_with_its_sources_and_notices_changes(tmp_path):
    root = data.class_folders(tmp_path / "in")
    tensormill.mix(tensormill.pack(root, tmp_path / "old/packed", **QUICK), tmp_path / "old/mix", **QUICK)
    shutil.move(tmp_path / "old", tmp_path / "new")
    dataset, _ = open_mixture(tmp_path / "new/mix", global_batch_size=2)
    assert len(dataset) == 9
    tensormill.pack(root, tmp_path / "new/packed", exclude="0.npz", **QUICK)
    with pytest.raises(DataError, match="changed since it was mixed"):
        open_mixture(tmp_path / "new/mix", global_batch_size=2)
    with pytest.raises(DataError, match="changed"):
        dataset[0]


def test_a_mixture_copied_alone_ignores_a_namesake_beside_it(tmp_path):
    root = data.class_folders(tmp_path / "in")
    tensormill.mix(tensormill.pack(root, tmp_path / "old/packed", **QUICK), tmp_path / "old/mix", **QUICK)
    tensormill.pack(root, tmp_path / "new/packed", split="val", **QUICK)
    shutil.copytree(tmp_path / "old/mix", tmp_path / "new/mix")
    assert items(open_mixture(tmp_path / "new/mix", global_batch_size=2)[0]) == items(LatentDataset(root, "train"))


def test_mixing_refuses_what_does_not_fit(tmp_path, cli):
    for name, classes in (("a", ("ant", "bee")), ("b", ("bee", "cat"))):
        tensormill.pack(data.class_folders(tmp_path / f"{name}-in", classes=classes), tmp_path / name, **QUICK)
    mix = ("mix", "--out", tmp_path / "mix", tmp_path / "a")
    assert "lacks 'ant' and adds 'cat'" in cli(*mix, tmp_path / "b", expect=65).err
    assert "tensormill pack" in cli(*mix, tmp_path / "a-in", expect=65).err
    for weights in ("1,2", "0", "-1", "nan"):
        assert "weight" in cli(*mix, "--weights", weights, expect=2).err
    (tmp_path / "a/shard_00000.npy").unlink()
    assert "shard_00000.npy: it is missing" in cli(*mix, expect=65).err
