import copy
import shutil

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader, DistributedSampler

import tensormill
from tensormill import DataError
from tensormill.loading import (
    CategoricalDataset,
    ImageNetLatentDataset,
    LatentDataset,
    Normalizer,
    open_latents,
    sample_latent,
)
from tests.loading.test_packed import files_of_at_most
from tests.support import data

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader")


@pytest.fixture
def root(tmp_path):
    return data.class_folders(tmp_path / "plain")


def test_items_and_attributes(root):
    np.save(root / "train/cat/bare.NPY.npy", bare := np.ones((4, 3, 2), np.float32))
    dataset = ImageNetLatentDataset(root, "train", (4, 3, 2), torch.neg, str, True)
    assert (dataset.class_to_idx, dataset.targets) == ({"ant": 0, "bee": 1, "cat": 2}, [0] * 3 + [1] * 3 + [2] * 4)
    assert dataset.samples[4] == (str(root / "train/bee/1.npz"), 1)
    assert np.array_equal(dataset[4][0].numpy(), -np.load(root / "train/bee/1.npz")["vae_output"])
    assert (dataset[-1][0].tolist(), dataset[-1][1]) == ((-bare).tolist(), "2")
    assert len(list(dataset)) == 10


def test_problems_name_their_file_even_from_a_worker(root):
    data.flip_byte(root / "train/ant/0.npz", 230)
    data.sample(root / "train/ant/1.npz", np.full((4, 3, 2), np.nan, np.float32), 0)
    data.sample(root / "train/ant/2.npz", np.ones((4, 3, 3), np.float32), 0)
    data.sample(root / "train/bee/0.npz", np.ones((4, 3, 2), np.float32), 2)
    shutil.copy(root / "val/bee/1.npz", root / "train/bee/1.npz")
    dataset = LatentDataset(root, "train", strict_check=True)
    for index, cause in enumerate(["corrupt", "NaN", "its shape", "its label is 2", "its dest_path"]):
        with pytest.raises(DataError, match=f"{dataset.samples[index][0]}: {cause}"):
            dataset[index]
    assert LatentDataset(root, "train")[3][1] == 1
    with pytest.raises(DataError, match=r"ant/0\.npz: corrupt"):
        next(iter(DataLoader(dataset, num_workers=1)))


def test_a_bucket_in_workers_and_its_cache(root, tmp_path, fake_gcs):
    uri, expected = data.upload(root, "gs://fake/plain"), torch.stack([x for x, _ in LatentDataset(root, "val")])
    assert torch.equal(torch.cat([x for x, _ in DataLoader(LatentDataset(uri, "val"), 2, num_workers=2)]), expected)
    cached = open_latents([uri], "val", (4, 3, 2), cache_dir=tmp_path / "cache")
    for _ in range(2):
        fake_gcs.requests.clear()
        assert torch.equal(torch.stack([x for x, _ in cached]), expected)
    assert not [request for request in fake_gcs.requests if "npz" in request.path]


def test_roots_with_different_classes_are_refused(root, tmp_path):
    assert len(open_latents([root, data.class_folders(tmp_path / "flipped", 5)], "train", seed=1)) == 15
    with pytest.raises(DataError, match="lacks 'ant'"):
        open_latents([root, data.class_folders(tmp_path / "other", classes=("bee", "cat"))], "train")
    for path in (tmp_path / "flipped").rglob("*.npz"):
        data.sample(path, np.ones((2, 2, 2), np.float32), 0)
    with pytest.raises(DataError, match="cannot share a batch"):
        open_latents([root, tmp_path / "flipped"], "train")


def test_the_draw_depends_on_seed_epoch_and_index_alone():
    def made(seed=3):
        return CategoricalDataset([range(4000), range(-7, 0), range(0)], [0.75, 0.25, 0], seed)

    forwards = list(made())
    assert [made()[index] for index in range(3999, 3900, -1)] == forwards[:3900:-1]
    assert all(item in (index, index % 7 - 7) for index, item in enumerate(forwards))
    assert np.mean(np.array(forwards) < 0) == pytest.approx(0.25, abs=0.025)
    assert (len(forwards), forwards == list(made(4))) == (4000, False)


@pytest.mark.parametrize("context", ["fork", "spawn"])
@pytest.mark.slow
def test_set_epoch_reaches_persistent_workers(context):
    dataset = copy.deepcopy(CategoricalDataset([range(40), range(100, 140)], seed=0))
    loader, epochs = (
        DataLoader(dataset, None, num_workers=1, persistent_workers=True, multiprocessing_context=context),
        [],
    )
    for epoch in (0, 1, 0):
        dataset.set_epoch(epoch)
        epochs.append(list(loader))
        assert epochs[-1] == list(dataset)
    assert epochs[0] == epochs[2] != epochs[1]


def two_sources(size=40):
    return CategoricalDataset([range(size), range(size, 2 * size)])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"batch_size": None},
        {"num_workers": 2},
        {"num_workers": 2, "persistent_workers": True},
        pytest.param(
            {"num_workers": 1, "persistent_workers": True, "multiprocessing_context": "spawn"}, marks=pytest.mark.slow
        ),
    ],
)
def test_without_set_epoch_the_epochs_show_every_sample_whatever_the_workers(options):
    def epochs(**options):
        loader = DataLoader(copy.deepcopy(two_sources(20)), **{"batch_size": 5} | options)
        return [np.hstack(list(loader)).tolist() for _ in range(10)]

    seen = epochs(**options)
    assert set(np.ravel(seen)) == set(range(40))
    assert seen == epochs(batch_size=options.get("batch_size", 5))


def test_without_set_epoch_many_ranks_show_every_sample_though_each_epoch_is_a_restart():
    seen = set()
    for epoch in range(16):
        for rank in range(8):
            share = DistributedSampler(dataset := two_sources(64), 8, rank)
            share.set_epoch(epoch)
            seen.update(torch.cat(list(DataLoader(dataset, 4, sampler=share))).tolist())
    assert seen == set(range(128))


def test_with_set_epoch_earlier_reads_and_the_batches_change_nothing():
    used, fresh = two_sources(), two_sources()
    list(used)
    for dataset in (used, fresh):
        dataset.set_epoch(0)
    assert torch.cat(list(DataLoader(used, 7))).tolist() == list(used) == list(fresh)


def test_a_loader_gives_the_items_of_a_subclass():
    class Negated(CategoricalDataset):
        def __getitem__(self, index):
            return -super().__getitem__(index)

    assert next(iter(DataLoader(Negated([range(3)]), 3))).tolist() == [0, -1, -2]


def test_a_full_cache_disk_leaves_the_latents_right(root, tmp_path, fake_gcs):
    cached = open_latents(data.upload(root, "gs://fake/plain"), "val", cache_dir=tmp_path / "cache")
    with pytest.warns(UserWarning, match="read from the bucket"), files_of_at_most(10):
        latents = [x for x, _ in cached]
    assert torch.equal(torch.stack(latents), torch.stack([x for x, _ in LatentDataset(root, "val")]))
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_probabilities():
    assert all(len(CategoricalDataset([[0]] * count, [1 / count] * count)) == 1 for count in range(1, 60))
    for probs in ([0.5, 0.2], [1], [1.5, -0.5]):
        with pytest.raises(ValueError, match="probabilities"):
            CategoricalDataset([[0], [1]], probs)


def test_sample_latent():
    x = torch.cat([torch.full((2, 1, 3, 3), 2.0), torch.tensor([2.0, 99]).reshape(2, 1, 1, 1).expand(2, 1, 3, 3)], 1)
    noise = torch.randn(2, 1, 3, 3, generator=torch.Generator().manual_seed(1))
    expected = (2 + torch.tensor([1.0, 10]).exp().reshape(2, 1, 1, 1) * noise) * 0.18215
    torch.testing.assert_close(sample_latent(x, torch.Generator().manual_seed(1), 0.18215, "logvar"), expected)


@pytest.mark.parametrize(("given", "missing"), [({"scale": 1.0}, "spread"), ({"spread": "std"}, "scale")])
def test_sample_latent_guesses_nothing(given, missing):
    with pytest.raises(TypeError, match=missing):
        sample_latent(torch.ones(2, 1, 1), None, **given)


def test_sample_latent_from_deviations():
    means, deviations = torch.full((2, 50, 50), 5.0), torch.tensor([1e-3, 0]).reshape(2, 1, 1).expand(2, 50, 50)
    drawn = sample_latent(torch.cat([means, deviations]), torch.Generator().manual_seed(0), 2.0, spread="std")
    assert (drawn[0].mean().item(), drawn[0].std().item()) == pytest.approx((10, 2e-3), rel=0.05)
    assert (drawn[1] == 10).all()
    with pytest.raises(ValueError, match="'logvar' or 'std'"):
        sample_latent(torch.cat([means, deviations]), None, 1.0, spread="variance")


def test_open_latents_takes_a_key(tmp_path):
    moments = np.arange(8, dtype=np.float32).reshape(2, 2, 2)
    for label in range(2):
        data.sample(tmp_path / f"train/n{label}/0.npz", None, label, moments=moments + label, moments_flip=-moments)
    dataset = open_latents([tmp_path], "train", key="moments")
    assert [(x.tolist(), y) for x, y in dataset] == [(moments.tolist(), 0), ((moments + 1).tolist(), 1)]


@pytest.mark.parametrize("convert", [np.asarray, torch.from_numpy])
@pytest.mark.parametrize("mode", ["standard", "minmax", "quantile"])
def test_normalizer(tmp_path, mode, convert):
    batch = np.random.default_rng(0).normal(5, 3, (3, 3, 3, 9)).astype(np.float32)  # Equal sizes hide a wrong axis.
    batch[:, 1] = 7
    out = tensormill.stats(data.save_all(tmp_path / "in", batch), tmp_path / "out", axis=0, workers=1, no_report=True)
    normalizer = Normalizer.load(out, mode=mode)
    scaled = normalizer.apply(convert(batch))
    assert (type(scaled), scaled.dtype) == (type(convert(batch)), convert(batch).dtype)
    channel = np.asarray(scaled[:, 2])
    found = {
        "standard": [channel.mean() - 1, channel.std()],
        "minmax": [channel.min(), channel.max()],
        "quantile": np.quantile(channel, [0.01, 0.99]),
    }
    assert found[mode] == pytest.approx([-1, 1], abs=1e-5)
    assert not scaled[:, 1].any()
    assert (normalizer(convert(batch[0])) == scaled[0]).all()
    np.testing.assert_allclose(normalizer.invert(scaled), batch, atol=1e-5)
    clipped = Normalizer.load(f"{out}/stats.json", "quantile", to=(0, 1), clip=True)(convert(batch))
    assert (clipped.min(), clipped.max()) == (0, 1)
    with pytest.raises(ValueError, match="does not fit"):
        normalizer(convert(batch[:, :2]))


def test_normalizing_one_sample_of_a_file_that_held_a_batch(tmp_path):
    batch = np.random.default_rng(0).normal(size=(50, 4, 4, 4)) + np.arange(4)[:, None, None] * 10
    out = tensormill.stats(data.save_all(tmp_path / "in", [batch]), tmp_path / "out", axis=1, no_report=True)
    expected = (batch - batch.mean((0, 2, 3), keepdims=True)) / batch.std((0, 2, 3), keepdims=True)
    np.testing.assert_allclose(Normalizer.load(out)(batch[0]), expected[0], atol=1e-9)
