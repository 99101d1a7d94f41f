"""From general packs through `mix` to batches."""

import itertools
import json
import pickle

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader

import tensormill
from tensormill import DataError, UsageError
from tensormill.dataset.layouts import mixable
from tensormill.dataset.layouts.packed import Pack
from tensormill.loading import MixtureSampler, open_mixture
from tensormill.storage import Digest
from tests.support import data

QUICK = {"workers": 1, "no_report": True}
PHOTOS = [(4, 8, 8), (4, 6, 10)] * 6 + [(4, 2, 2)]
DRAWINGS = [(4, 10, 6), (4, 8, 8)] * 3


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("mixtures")
    for name, shapes in (("photos", PHOTOS), ("drawings", DRAWINGS)):
        tensormill.pack(data.captioned(root / "in" / name, shapes), root / name, **QUICK)
    return root


def mix(root, out, sources=("photos", "drawings"), **changes):
    options = {"weights": [3, 1], "bucket_by": "latents", **QUICK} | changes
    return tensormill.mix([root / name for name in sources], out, **options)


def pack(folder, samples, **options):
    """Each sample is a dict of arrays."""
    (folder / "in").mkdir(parents=True)
    for index, sample in enumerate(samples):
        np.savez(
            folder / f"in/{index}.npz", **{name: array + type(array.flat[0])(index) for name, array in sample.items()}
        )
    return tensormill.pack(folder / "in", folder / "packed", **QUICK, **options)


def ones(*shape, dtype=np.float32):
    return np.ones(shape, dtype)


@pytest.mark.filterwarnings("ignore:This DataLoader")
@pytest.mark.parametrize("workers", [0, 1])
def test_batches_hold_one_shape_and_the_original_values(root, tmp_path, workers):
    files = [np.load(path) for name in ("photos", "drawings") for path in sorted((root / "in" / name).iterdir())]
    originals = [dict(file) for file in files]
    dataset, sampler = pickle.loads(pickle.dumps(open_mixture(mix(root, tmp_path), global_batch_size=4)))
    loader = DataLoader(dataset, batch_sampler=sampler, collate_fn=dataset.collate, num_workers=workers)
    drawn = []
    for step, batch in zip(range(80), loader, strict=False):
        drawn += sampler.batch_at(step)
        expected = [originals[index] for index in drawn[-4:]]
        texts = [torch.from_numpy(sample["text"]) for sample in expected]
        assert batch.keys() == {"latents", "text", "text_lengths"}
        np.testing.assert_array_equal(batch["latents"], np.stack([sample["latents"] for sample in expected]))
        assert torch.equal(batch["text"], torch.nn.utils.rnn.pad_sequence(texts, batch_first=True))
        assert batch["text_lengths"].tolist() == list(map(len, texts))
    assert set(drawn) == set(range(len(originals)))
    assert np.mean(np.array(drawn) < len(PHOTOS)) == pytest.approx(0.75, abs=0.02)


def test_the_outputs_describe_the_buckets(root, tmp_path, cli):
    sources = root / "photos", root / "drawings"
    said = cli("mix", *sources, "--weights", "3,1", "--bucket-by", "latents", "--out", tmp_path)
    assert "4 buckets, and the smallest has 1 sample." in said.out + said.err
    assert data.read_json(tmp_path / "mixture.json")["buckets"] == [
        {"shape": [4, 2, 2], "samples": [1, 0]},
        {"shape": [4, 6, 10], "samples": [6, 0]},
        {"shape": [4, 8, 8], "samples": [6, 3]},
        {"shape": [4, 10, 6], "samples": [0, 3]},
    ]
    assert f"{0.75 * 6 / 13 + 0.25 / 2:.2%}" in (tmp_path / "report.html").read_text()
    assert (
        "Their fields: latents, text." in cli("mix", *sources, "--bucket-by", "latent", "--out", tmp_path, expect=2).err
    )


def test_aspect_buckets_are_kept_apart_by_default(root, tmp_path):
    dataset, sampler = open_mixture(mix(root, tmp_path, bucket_by=None), global_batch_size=4)
    assert all(len({dataset[i]["latents"].shape for i in batch}) == 1 for batch in itertools.islice(sampler, 20))


def test_pictures_that_share_no_shapes_are_a_question(tmp_path):
    pictures = pack(tmp_path, [{"x": ones(4, 5 + side, 20 - side)} for side in range(6)])
    with pytest.raises(UsageError, match=r"6 shapes in 6 samples.*--bucket-by x.*--bucket-by none"):
        tensormill.mix(pictures, tmp_path / "mix", **QUICK)


def test_aspect_buckets_are_padded_on_request(root, tmp_path):
    mix(root, tmp_path, bucket_by="none")
    dataset, _ = open_mixture(tmp_path, global_batch_size=2)
    batch = dataset.collate([dataset[1], dataset[len(PHOTOS)]])
    assert (batch["latents"].shape, batch["latents_lengths"].tolist()) == ((2, 4, 10, 10), [[6, 10], [10, 6]])


def test_every_rank_draws_from_each_source_of_a_new_mixture(root, tmp_path):
    mix(root, tmp_path, bucket_by="none")
    for rank in range(4):
        _, sampler = open_mixture(tmp_path, global_batch_size=8, rank=rank, world_size=4)
        assert np.mean(np.array(list(itertools.islice(sampler, 16))) >= len(PHOTOS)) == 0.25


def test_a_state_resumes_and_a_start_step_replaces_its_step(root, tmp_path):
    _, running = open_mixture(mix(root, tmp_path / "first"), global_batch_size=4)
    state = json.loads(json.dumps(running.state_dict(7)))
    same = mix(root, tmp_path / "second", weights=[0.75, 0.25])
    for start, step in (({}, 7), ({"start_step": 3}, 3), ({"start_step": 0}, 0)):
        _, resumed = open_mixture(same, global_batch_size=4, state=state, **start)
        assert next(iter(resumed)) == running.batch_at(step)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"weights": [1, 1]}, "weights changed"),
        ({"seed": 1}, "seed changed"),
        ({"bucket_by": "text"}, "other buckets"),
        ({"bucket_by": "none"}, "other buckets"),
        ({"sources": ["drawings", "photos"]}, "sizes changed"),
    ],
)
def test_the_state_of_another_mixture_is_refused(root, tmp_path, change, cause):
    state = open_mixture(mix(root, tmp_path / "saved"), global_batch_size=4)[1].state_dict(7)
    with pytest.raises(UsageError, match=cause):
        open_mixture(mix(root, tmp_path / "other", **change), global_batch_size=4, state=state)


def test_the_state_of_other_data_of_the_same_size_is_refused(tmp_path):
    for name, value in (("saved", 1), ("other", 2)):
        tensormill.mix(pack(tmp_path / name, [{"x": ones(3) * value}] * 2), tmp_path / name / "mix", **QUICK)
    state = open_mixture(tmp_path / "saved/mix", global_batch_size=2)[1].state_dict()
    with pytest.raises(UsageError, match="source 0 holds other data"):
        open_mixture(tmp_path / "other/mix", global_batch_size=2, state=state)


USUAL = {"latents": ones(4, 8, 8), "text": ones(7, 6), "pooled": ones(6), "tokens": ones(7, dtype=np.int64)}


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    return pack(tmp_path_factory.mktemp("usual"), [USUAL] * 2)


@pytest.mark.parametrize(
    ("change", "bucket_by", "cause"),
    [
        ({"mask": ones(7)}, None, "it adds 'mask'. Pack the same ones"),
        ({"latents": ones(4, 8, 8, dtype=np.float16)}, "latents", "'latents' holds float16 .* holds float32"),
        ({"latents": ones(4, 1, 8, 8)}, "latents", "same encoder"),
        ({"latents": ones(16, 8, 8)}, "latents", "same encoder"),
        ({"latents": ones(4, 16, 16)}, None, "--bucket-by latents keeps them apart"),
        ({"text": ones(7, 5)}, "latents", r"'text' holds float32 \[7, 5\]"),
        ({"pooled": ones(5)}, "latents", r"'pooled' holds float32 \[5\]"),
    ],
)
def test_sources_that_cannot_be_mixed(usual, tmp_path, change, bucket_by, cause):
    other = pack(tmp_path, [USUAL | change] * 2)
    with pytest.raises(DataError, match=f"{other}: .*{cause}"):
        tensormill.mix([usual, other], tmp_path / "mix", bucket_by=bucket_by, **QUICK)


def test_labels_in_one_source_only_are_refused(usual, tmp_path):
    labelled = pack(tmp_path, [USUAL | {"label": np.array(0)}] * 2, labels="label")
    with pytest.raises(DataError, match=r"it has labels, but .* has none"):
        tensormill.mix([usual, labelled], tmp_path / "mix", **QUICK)


def test_named_and_numbered_classes_are_a_question(tmp_path):
    data.class_folders(tmp_path / "in")
    packs = [tensormill.pack(tmp_path / "in", tmp_path / how, labels=how, **QUICK) for how in ("folders", "label")]
    with pytest.raises(UsageError, match=r"folders names its classes, but .*label only numbers them.*--same-classes"):
        tensormill.mix(packs, tmp_path / "mix", **QUICK)
    assert data.read_json(tensormill.mix(packs, tmp_path / "mix", same_classes=True, **QUICK) + "/mixture.json")[
        "sources"
    ]


@pytest.fixture(scope="module")
def utterances(tmp_path_factory):
    """Sample i has 20 + i frames."""
    return pack(tmp_path_factory.mktemp("utterances"), [{"x": ones(20 + i, 3)} for i in range(64)])


def test_sequences_are_batched_with_others_of_like_length(utterances, tmp_path):
    dataset, sampler = open_mixture(tensormill.mix(utterances, tmp_path, bucket_by="x", **QUICK), global_batch_size=4)
    batches = list(itertools.islice(DataLoader(dataset, batch_sampler=sampler, collate_fn=dataset.collate), 16))
    lengths = np.array([batch["x_lengths"] for batch in batches])
    assert sorted(lengths.ravel()) == list(range(20, 84))
    assert np.ptp(lengths, axis=1).max() < 16
    assert "x_lengths" in dataset.collate([dataset[0]])


def test_a_stored_mixture_of_sequences_keeps_a_bucket_for_each_length(utterances, tmp_path):
    tensormill.mix(utterances, tmp_path, bucket_by="x", **QUICK)
    record = data.read_json(tmp_path / "mixture.json") | {"format": "tensormill.mixture/2"}
    del record["group_lengths"], record["rotate"]
    content = json.dumps(record).encode()
    (tmp_path / "mixture.json").write_bytes(content)
    manifest = data.read_json(tmp_path / "manifest.json")
    manifest["outputs"]["mixture.json"] = {"size": len(content), "crc32c": f"{Digest.of([content]).crc32c:08x}"}
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    exact = MixtureSampler([64], [1], seed=0, global_batch_size=4, buckets=[range(64)])
    for _ in range(2):
        _, sampler = open_mixture(tmp_path, global_batch_size=4)
        assert list(itertools.islice(sampler, 9)) == list(map(exact.batch_at, range(9)))
        tensormill.mix(utterances, tmp_path, bucket_by="x", **QUICK)
    assert "mix into a new folder" in data.read_json(tmp_path / "manifest.json")["warnings"][0]


@pytest.mark.parametrize(
    ("lengths", "weights", "longest"),
    [
        ([[100] * 8 + [101] * 8], [1], [100, 101]),
        ([[100, 100, 400, 400]], [1], [100, 400]),
        ([range(100, 117)], [1], [107, 116]),
        ([[5, 900]], [1], [900]),
        ([range(100, 132), range(100, 132, 4)], [4, 1], [105, 112, 119, 125, 131]),
        ([range(100, 132), range(100, 132, 4)], [1, 1], [115, 131]),
        ([range(100, 116), range(90, 120)], [1, 0], [107, 119]),
    ],
)
def test_the_groups_of_lengths_are_a_stored_format(lengths, weights, longest):
    """For batches of 2. Saved steps must keep their meaning, so these values may never change."""
    distinct = sorted({length for own in lengths for length in own})
    exact = mixable.Buckets([(length,) for length in distinct], [np.searchsorted(distinct, own) for own in lengths])
    assert mixable.like_lengths(exact, weights, 2).shapes == [(length,) for length in longest]


def test_lengths_that_differ_between_sources_are_padded(usual, tmp_path):
    longer = pack(tmp_path, [USUAL | {"text": ones(9, 6), "tokens": ones(9, dtype=np.int64)}] * 2)
    dataset, sampler = open_mixture(tensormill.mix([usual, longer], tmp_path / "mix", **QUICK), global_batch_size=4)
    batch = next(iter(DataLoader(dataset, batch_sampler=sampler, collate_fn=dataset.collate)))
    assert sorted(batch["text_lengths"].tolist()) == sorted(batch["tokens_lengths"].tolist()) == [7, 7, 9, 9]
    assert dataset.collate([dataset[0]])["text_lengths"].tolist() == [7]


def test_class_folders_of_two_resolutions_mix_in_buckets(tmp_path):
    for side, label in itertools.product((2, 3), (0, 1)):
        data.sample(tmp_path / f"in{side}/train/{label}/0.npz", ones(4, side, side), label)
    packs = [tensormill.pack(tmp_path / f"in{side}", tmp_path / f"packed{side}", **QUICK) for side in (2, 3)]
    field = mixable.bucket_field(list(map(Pack.require, packs)))
    mixture = tensormill.mix(packs, tmp_path / "mix", weights=[3, 1], bucket_by=field, **QUICK)
    dataset, sampler = open_mixture(mixture, global_batch_size=2)
    batches = list(itertools.islice(DataLoader(dataset, batch_sampler=sampler, collate_fn=dataset.collate), 8))
    assert sorted(latents.shape[-1] for latents, _ in batches) == [2] * 6 + [3] * 2
    assert all(sorted(targets.tolist()) == [0, 1] for _, targets in batches)


@pytest.mark.parametrize(
    ("shapes", "found"),
    [
        ([(4, 8, 8), (4, 6, 10)], "x"),
        ([(1, 4, 8, 8), (1, 4, 8, 10)], "x"),
        ([(4, 3, 8, 8), (4, 5, 8, 8)], "x"),
        ([(4, 8, 8), (4, 8, 8)], None),
        ([(3, 6), (5, 6)], None),
        ([(1, 3, 6), (1, 5, 6)], None),
        ([(80, 3), (80, 5), (80, 6)], None),
    ],
)
def test_which_field_asks_for_buckets(tmp_path, shapes, found):
    assert mixable.bucket_field([Pack.require(pack(tmp_path, [{"x": ones(*shape)} for shape in shapes]))]) == found
