"""Collating, checking and caching what PackedDataset reads."""

import gc
import os
import pickle
import resource
import shutil
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
import torch
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import DataLoader

import tensormill
from tensormill import DataError, UsageError
from tensormill.dataset import written
from tensormill.loading import PackedDataset, shards
from tensormill.loading.batches import Collate
from tensormill.loading.packed import batch
from tests.support import data
from tests.support.caches import assert_same, text_to_image

QUICK = {"workers": 1, "no_report": True}


@pytest.fixture
def samples(tmp_path):
    made = text_to_image(tmp_path / "in")
    tensormill.pack(tmp_path / "in", tmp_path / "pack", unit_size=1500, **QUICK)
    return made


def by_hand(samples):
    sizes = torch.tensor([sample["latents"].shape[1:] for sample in samples])
    height, width = sizes.amax(0).tolist()
    latents = [sample["latents"] for sample in samples]
    return {
        "latents": torch.stack([pad(x, (0, width - x.shape[2], 0, height - x.shape[1])) for x in latents]),
        "latents_lengths": sizes,
        "text": pad_sequence([sample["text"] for sample in samples], batch_first=True),
        "text_lengths": torch.tensor([len(sample["text"]) for sample in samples]),
        "pooled": torch.stack([sample["pooled"] for sample in samples]),
        "score": torch.stack([sample["score"] for sample in samples]),
    }


@pytest.mark.parametrize("transform", [None, dict])
@pytest.mark.parametrize("workers", [0, 1])
def test_collate_pads_and_always_gives_the_lengths(tmp_path, samples, transform, workers):
    dataset = PackedDataset(tmp_path / "pack", transform)
    batches = [[11, 0, 5, 3, 5], [0, 10], [2]]
    loader = DataLoader(dataset, batch_sampler=batches, collate_fn=dataset.collate, num_workers=workers)
    assert_same(loader, [by_hand([samples[index] for index in indices]) for indices in batches])


def test_memory_is_used_again_only_when_nothing_refers_to_it(tmp_path):
    rows = np.random.default_rng(0).normal(size=(12, 10_000))
    np.save(tmp_path / "rows.npy", rows)
    dataset = PackedDataset(tensormill.pack(tmp_path / "rows.npy", tmp_path / "pack", batched=True, **QUICK))
    loader = DataLoader(dataset, batch_size=2, collate_fn=dataset.collate)
    kept = [each["data"][1, ::2].numpy() for each in loader]
    assert len({each["data"].data_ptr() for _ in range(10) for each in loader}) <= 6
    np.testing.assert_array_equal(kept, rows[1::2, ::2])


def test_a_batch_serves_as_a_list_and_collate_sees_changes_to_it(tmp_path, samples):
    dataset = pickle.loads(pickle.dumps(PackedDataset(tmp_path / "pack")))
    items = dataset.__getitems__([1, 2, -1])
    items.sort(key=lambda sample: -int(sample["score"]))
    assert_same([dataset.collate(items)], [by_hand([samples[11], samples[2], samples[1]])])
    assert_same(pickle.loads(pickle.dumps(dataset.__getitems__([3, 4])))[1:], samples[4:5])
    assert next(iter(DataLoader(dataset, batch_sampler=[[0, 10]])))["score"].tolist() == [0, 10]
    assert list(dataset.__getitems__([])) == []
    with pytest.raises(IndexError):
        dataset.__getitems__([0, 12])


def test_fields_that_differ_only_between_packs_are_padded(tmp_path):
    made, datasets = [], []
    for number, shape in enumerate([(2, 3), (3, 2)]):
        made += text_to_image(tmp_path / f"in{number}", 2, number, [shape])
        datasets.append(PackedDataset(tensormill.pack(tmp_path / f"in{number}", tmp_path / f"p{number}", **QUICK)))
    packs = [dataset.pack for dataset in datasets]
    assert_same([Collate.of(packs)(batch(datasets, [3, 0, 2]))], [by_hand([made[3], made[0], made[2]])])
    assert "latents_lengths" not in Collate.of(packs, bucketed="latents")(batch(datasets, [0, 1]))


def test_pairs_keep_their_form_and_gain_lengths_only_if_padded(tmp_path, samples):
    for key, extra in (("pooled", []), ("text", ["text_lengths"])):
        dataset = PackedDataset(tensormill.pack(tmp_path / "in", tmp_path / key, key=key, labels="score", **QUICK))
        expected = [by_hand(samples[:3])[name] for name in (key, "score", *extra)]
        assert_same(dataset.collate(dataset.__getitems__([0, 1, 2])), expected)
        assert_same(dataset.collate([dataset[index] for index in range(3)]), expected)


def test_damage_is_found_in_the_sample_that_has_it_even_while_training(tmp_path, samples):
    dataset = PackedDataset(tmp_path / "pack")
    last = dataset.pack.rows[0] - 1
    assert_same(dataset, samples)
    with open(tmp_path / "pack/shard_00000.npy", "r+b") as file:
        file.seek(-2, os.SEEK_END)
        file.write(b"\1\2")
    for opened in (dataset, PackedDataset(tmp_path / "pack")):
        assert_same([opened[0], opened[last + 1]], [samples[0], samples[last + 1]])
        with pytest.raises(DataError, match=f"shard_00000.npy: sample {last} does not have the checksum"):
            opened.collate(opened.__getitems__([0, last]))


@pytest.mark.parametrize("name", ["shapes.npy", "checksums.npy"])
def test_a_damaged_table_is_refused(tmp_path, samples, name):
    data.flip_byte(tmp_path / "pack" / name, -1)
    with pytest.raises(DataError, match=f"{name}: its checksum"):
        PackedDataset(tmp_path / "pack")


def test_a_shard_overwritten_by_another_of_its_size_is_refused(tmp_path):
    out = tmp_path / "pack"
    tensormill.pack(data.class_folders(tmp_path / "in"), out, unit_size=1, **QUICK)
    shutil.copy(out / "shard_00001.npy", out / "shard_00000.npy")
    with pytest.raises(DataError, match="damaged or overwritten"):
        PackedDataset(out)[0]


@pytest.mark.parametrize("is_large", [False, True])
def test_a_shard_of_the_first_release_is_checked_whole_and_a_large_one_only_once(tmp_path, monkeypatch, is_large):
    out = shutil.copytree(data.REPOSITORY / "tests/release/978b450/stored/plain", tmp_path / "pack")
    checked, check = [], written.check_digest
    monkeypatch.setattr(written, "check_digest", lambda entry, digest: checked.append(entry) or check(entry, digest))
    if is_large:
        monkeypatch.setattr(shards, "_WORTH_A_NOTE", 0)
    for _ in range(2):
        PackedDataset(out, cache_dir=tmp_path / "cache")[0]
    assert len(checked) == (1 if is_large else 2)
    before = (out / "shard_00000.npy").stat()
    data.flip_byte(out / "shard_00000.npy", -1)
    os.utime(out / "shard_00000.npy", ns=(before.st_atime_ns, before.st_mtime_ns))
    dataset = PackedDataset(out, cache_dir=tmp_path / "cache")
    assert dataset[3][1] == 1
    with pytest.raises(DataError, match="checksum"):
        dataset[0]


@pytest.mark.parametrize("count", [60, pytest.param(2000, marks=pytest.mark.slow)])
def test_more_shards_than_file_descriptors_or_maps(tmp_path, monkeypatch, count):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    np.save(tmp_path / "rows.npy", np.arange(count)[:, None])
    dataset = PackedDataset(
        tensormill.pack(tmp_path / "rows.npy", tmp_path / "pack", batched=True, unit_size=1, **QUICK)
    )
    assert len(dataset.pack.rows) == count
    monkeypatch.setattr(shards, "_MOST_OPEN", count - 10)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(map(int, os.listdir("/dev/fd"))) + 10, limits[1]))
    try:
        found = [dataset.collate(dataset.__getitems__(range(count)))["data"].flatten().tolist() for _ in range(2)]
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert found == [list(range(count))] * 2


def cached(folder):
    return {path: path.stat().st_size for path in folder.rglob("shard_*") if path.suffix != ".lock"}


def in_a_bucket(tmp_path, name, seed):
    made = text_to_image(tmp_path / name, seed=seed)
    tensormill.pack(tmp_path / name, tmp_path / f"{name}-pack", unit_size=1500, **QUICK)
    size = sum(cached(tmp_path / f"{name}-pack").values())
    return data.upload(tmp_path / f"{name}-pack", f"gs://fake/{name}"), made, size


def test_the_cache_evicts_what_was_unused_longest_and_nothing_of_the_users(tmp_path, fake_gcs):
    packs = [in_a_bucket(tmp_path, name, seed) for seed, name in enumerate("abc")]
    (mine := tmp_path / "cache/mine/shard_00000.npy").parent.mkdir(parents=True)
    mine.write_bytes(b"")
    folders = []
    for uri, made, size in (packs[0], packs[1], packs[0], packs[2]):
        dataset = PackedDataset(uri, cache_dir=tmp_path / "cache", cache_limit=2 * size)
        assert_same(dataset, made)
        folders.append(dataset.pack.manifest.content_hash())
        del dataset
        gc.collect()
    assert {path.parent.name for path in cached(tmp_path / "cache")} == {folders[0], folders[3], "mine"}
    with pytest.raises(UsageError, match="cache_limit"):
        PackedDataset(uri, cache_limit="plenty")


def test_a_copy_in_use_stays_and_the_rest_is_read_from_the_bucket(tmp_path, fake_gcs):
    first, first_samples, size = in_a_bucket(tmp_path, "a", 0)
    second, second_samples, _ = in_a_bucket(tmp_path, "b", 1)
    in_use = PackedDataset(first, cache_dir=tmp_path / "cache", cache_limit=size)
    assert_same(in_use, first_samples)
    before = cached(tmp_path / "cache")
    with pytest.warns(UserWarning, match="do not all fit"):
        assert_same(PackedDataset(second, cache_dir=tmp_path / "cache", cache_limit=size), second_samples)
    assert cached(tmp_path / "cache") == before


@pytest.mark.parametrize("with_locks", [True, False])
def test_a_limit_shrinks_a_cache_that_needs_no_download(tmp_path, fake_gcs, with_locks):
    packs = [in_a_bucket(tmp_path, name, seed) for seed, name in enumerate("abc")]
    for uri, made, _ in packs:
        assert_same(PackedDataset(uri, cache_dir=tmp_path / "cache"), made)
    gc.collect()
    for lock in [] if with_locks else list((tmp_path / "cache").rglob("*.lock")):
        lock.unlink()
    uri, made, size = packs[-1]
    dataset = PackedDataset(uri, cache_dir=tmp_path / "cache", cache_limit=size)
    assert sum(cached(tmp_path / "cache").values()) == size
    assert_same(dataset, made)


@contextmanager
def files_of_at_most(size):
    """The system then refuses longer writes, as it does on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("fault", ["full at once", "full while writing", "no folder"])
def test_a_disk_that_takes_no_copy_leaves_the_samples_right(tmp_path, fake_gcs, monkeypatch, fault):
    uri, made, _ = in_a_bucket(tmp_path, "a", 0)
    if fault == "full at once":
        usage = shutil.disk_usage(tmp_path)._replace(free=0)
        monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    elif fault == "no folder":
        (tmp_path / "cache").touch()
    dataset = PackedDataset(uri, cache_dir=tmp_path / "cache")
    largest = 100 if fault == "full while writing" else 1 << 30
    with pytest.warns(UserWarning, match="read from the bucket"), files_of_at_most(largest):
        samples = list(dataset)
    assert_same(samples, made)
    assert not cached(tmp_path / "cache")


def test_a_copy_that_rots_is_downloaded_again(tmp_path, fake_gcs):
    uri, made, _ = in_a_bucket(tmp_path, "a", 0)
    assert_same(PackedDataset(uri, cache_dir=tmp_path / "cache"), made)
    copy = min(cached(tmp_path / "cache"))
    before = copy.stat()
    data.flip_byte(copy, -1)
    os.utime(copy, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert_same(PackedDataset(uri, cache_dir=tmp_path / "cache"), made)


CACHE_USER = """
import random, sys
from pathlib import Path
from tensormill import storage
from tensormill.loading import cache, shards

folder, limit = Path(sys.argv[1]), 35_000
copies, opened = cache.ShardCache(str(folder / "cache"), limit), 0
for _ in range(60):
    path = str(folder / f"{random.randrange(8)}.bin")
    store = storage.at(path)
    source = copies.open(store.stat(path), store.digest(path), f"{'0' * 24}/shard_{Path(path).stem}.npy")
    if source:
        opened += 1
        assert shards.mapped(source) == Path(path).read_bytes()
        del source
    with cache._locked(f"{folder}/cache/room.lock"):
        assert sum(not path.name.endswith(".lock") for path in folder.glob("cache/*/*")) * 10_000 <= limit
assert opened
"""


def test_processes_share_one_limit_after_one_was_killed_in_a_download(tmp_path):
    for number in range(8):
        (tmp_path / f"{number}.bin").write_bytes(bytes([number]) * 10_000)
    (left := tmp_path / "cache" / ("0" * 24)).mkdir(parents=True)
    (left / "shard_9.npy.part").write_bytes(bytes(10_000))
    (left / "shard_9.npy.lock").touch()
    os.utime(left / "shard_9.npy.lock", (0, 0))
    processes = [subprocess.Popen([sys.executable, "-c", CACHE_USER, tmp_path]) for _ in range(4)]
    assert [process.wait(120) for process in processes] == [0] * 4
    assert not list(left.glob("*.part"))
