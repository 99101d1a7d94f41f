"""Runs whose mixture changes under them, and runs from a bucket that is larger than the cache."""

import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import warnings

import numpy as np
import pytest

import tensormill
from tensormill import DataError, UsageError
from tensormill.loading import MixtureLoader, MixtureSampler, ahead, open_mixture
from tests.support import data

QUICK = {"workers": 1, "no_report": True}


def grow(root, name, numbers):
    """Each sample is filled with its number, and has one of two shapes."""
    for number in numbers:
        (root / "in" / name).mkdir(parents=True, exist_ok=True)
        np.savez(
            root / f"in/{name}/{number:04}.npz", x=np.full((4, 2 + number % 2, 4 - number % 2), number, np.float32)
        )
    return tensormill.pack(root / "in" / name, root / name, **QUICK)


def numbers_in(batches, count):
    return [batch["x"].flatten(1)[:, 0].int().tolist() for batch in itertools.islice(batches, count)]


def loader(mixture, workers=0, **options):
    return MixtureLoader(
        *open_mixture(mixture, **{"global_batch_size": 4} | options), trainer=None, num_workers=workers
    )


@pytest.fixture(scope="module")
def packs(tmp_path_factory):
    root = tmp_path_factory.mktemp("packs")
    return [grow(root, "a", range(16)), grow(root, "b", range(100, 108))]


def test_a_schedule_from_the_command(packs, tmp_path, cli):
    said = cli("mix", *packs, "--weights", "1,0", "--schedule", "9:1,1", "--schedule", "3:0,1", "--out", tmp_path)
    assert "The weights change at step 3, 9." in said.out
    from_b = (np.array(numbers_in(loader(tmp_path), 49)) >= 100).mean(axis=1)
    assert (from_b[:3].mean(), from_b[3:9].mean(), from_b[9:].mean()) == (0, 1, 0.5)


@pytest.mark.parametrize(
    "schedule",
    ["3:0,1,9:1,1", "3:0, 1; 9: 1,1", {3: [0, 1], 9: "1,1"}, [(9, (1, 1)), "3:0,1"], ["0:1,1", "3:0,1 9:1,1"]],
)
def test_the_spellings_of_a_schedule(packs, tmp_path, schedule):
    tensormill.mix(packs, tmp_path, schedule=schedule, **QUICK)
    assert data.read_json(tmp_path / "mixture.json")["schedule"] == [
        {"step": 3, "weights": [0, 1]},
        {"step": 9, "weights": [1, 1]},
    ]


@pytest.mark.parametrize(
    ("schedule", "cause"),
    [
        *[(text, "is not a step and its weights") for text in ("1,3", "x:1,3", "-1:1,3", "4:", "4:1,-3", "4:1,nan")],
        ("4:1", "1 weights for 2 inputs"),
        ("4:0,0", "above 0"),
        ("4:1,3,4:3,1", "step 4 is given weights twice"),
        ("0:1,3", "step 0 is given weights twice"),
    ],
)
def test_a_wrong_schedule(packs, tmp_path, cli, schedule, cause):
    said = cli("mix", *packs, "--weights", "1,1", f"--schedule={schedule}", "--out", tmp_path, expect=2).err
    assert "--schedule: " in said
    assert cause in said


def test_a_mixture_keeps_its_order_while_its_pack_grows(tmp_path):
    pack = grow(tmp_path, "a", range(20, 36))
    mixture = tensormill.mix(pack, tmp_path / "mix", **QUICK)
    expected, running = numbers_in(loader(mixture), 12), loader(mixture)
    assert numbers_in(running, 1) == expected[:1]
    grow(tmp_path, "a", range(5))
    state = running.state_dict()
    assert numbers_in(running, 11) == numbers_in(loader(mixture, state=state), 11) == expected[1:]

    later = tensormill.mix(pack, tmp_path / "later", **QUICK)
    with pytest.raises(UsageError, match=r"sizes changed from \[16\] to \[21\].*carry_over=True"):
        loader(later, state=state)
    os.remove(tmp_path / "in/a/0020.npz")
    grow(tmp_path, "a", [])
    with pytest.raises(DataError, match="not just grown"):
        loader(mixture)
    with pytest.raises(UsageError, match="more than growing"):
        loader(tensormill.mix(pack, tmp_path / "later", **QUICK), state=state, carry_over=True)


def test_a_batch_has_names_and_sources_on_request(packs, tmp_path):
    for batch in itertools.islice(loader(tensormill.mix(packs, tmp_path, **QUICK), with_names=True), 3):
        (numbers,) = numbers_in([batch], 1)
        assert batch["name"] == [f"{number:04}.npz" for number in numbers]
        assert batch["source"].tolist() == [number // 100 for number in numbers]


TRAINER = """
import json, os, signal, sys
from tensormill.loading import MixtureLoader, open_mixture

root, state = sys.argv[1], None
for mixture, steps in (("first", 5), ("second", 4)):
    opened = open_mixture(f"{root}/{mixture}", global_batch_size=4, state=state, carry_over=True)
    loader = MixtureLoader(*opened, trainer=None)
    for _, batch in zip(range(steps), loader):
        state = loader.state_dict()
        print(json.dumps([batch["x"].flatten(1)[:, 0].int().tolist(), state]), flush=True)
os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"bucket_by": "none"}, {"window": 1}])
def test_a_run_changes_weights_takes_in_a_grown_pack_is_killed_and_resumes_on_other_ranks(tmp_path, options):
    packs = [grow(tmp_path, "a", range(32)), grow(tmp_path, "b", range(100, 124))]
    first = tensormill.mix(packs, tmp_path / "first", weights=[3, 1], schedule="2:1,1", **options, **QUICK)
    unbroken = loader(first)
    expected = numbers_in(unbroken, 5)
    grow(tmp_path, "a", range(32, 40))
    second = tensormill.mix(packs, tmp_path / "second", weights=[1, 3], schedule="11:3,1", **options, **QUICK)
    expected += numbers_in(loader(second, state=unbroken.state_dict(), carry_over=True), 35)

    killed = subprocess.run([sys.executable, "-c", TRAINER, tmp_path], capture_output=True, check=False)
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    batches, states = zip(*map(json.loads, killed.stdout.splitlines()), strict=True)
    ranks = [numbers_in(loader(second, state=states[-1], rank=rank, world_size=2), 31) for rank in range(2)]
    assert [*batches, *(left + right for left, right in zip(*ranks, strict=True))] == expected

    for source, shape in itertools.product((range(40), range(100, 124)), (0, 1)):
        members = [number for number in source if number % 2 == shape]
        assert sorted([number for number in np.ravel(expected) if number in members][: len(members)]) == members


def in_a_bucket(root, rows=640, shards=40, **options):
    """A mixture of one pack whose rows are filled with their numbers. Returns its URI and the pack's size."""
    np.savez(root / "rows.npz", x=np.arange(rows, dtype=np.float32).repeat(256).reshape(rows, 256))
    tensormill.pack(root / "rows.npz", root / "all/pack", batched=True, unit_size=1024 * rows // shards, **QUICK)
    tensormill.mix(root / "all/pack", root / "all/mix", **options, **QUICK)
    data.upload(root / "all/pack", "gs://fake/pack")
    return data.upload(root / "all/mix", "gs://fake/mix"), sum(map(os.path.getsize, root.glob("all/pack/shard*")))


@pytest.fixture
def downloads(fake_gcs):
    """The size of each reply with a shard's bytes."""
    sizes = []

    def count(request, serve):
        reply = serve()
        if "shard_" in request.target and "alt=media" in request.target:
            sizes.append(len(reply.body))
        return reply

    fake_gcs.fault = count
    return sizes


def copies(folder):
    return [path for path in folder.rglob("shard_*") if path.suffix != ".lock"]


@pytest.mark.filterwarnings("error", "ignore:This DataLoader", "ignore:.*fork", "ignore::ResourceWarning")
@pytest.mark.parametrize(
    ("workers", "ranks", "rows"), [(0, 2, 640), pytest.param(2, 1, 10_240, marks=pytest.mark.slow)]
)
def test_an_epoch_through_a_tenth_of_the_room_downloads_each_shard_once(
    tmp_path, monkeypatch, downloads, workers, ranks, rows
):
    """Workers are a few batches apart, so they hold the same shards only if a shard lasts for many batches."""
    monkeypatch.setattr("tensormill.loading.shards._PATIENCE_SECONDS", 20)  # So that a busy machine changes nothing.
    mixture, size = in_a_bucket(tmp_path, rows, window=2)
    options = {"global_batch_size": 8, "cache_dir": tmp_path / "cache", "cache_limit": size // 10, "world_size": ranks}
    seen = []
    loaders = [loader(mixture, workers, rank=rank, **options) for rank in range(ranks)]
    for parts in itertools.islice(zip(*loaders, strict=True), rows // 8):
        seen += numbers_in(parts, ranks)
        assert len({path.name[:11] for path in copies(tmp_path / "cache")}) <= 5  # One may be replaced meanwhile.
    assert sorted(np.ravel(seen)) == list(range(rows))
    assert size <= sum(downloads) <= 1.2 * size
    assert len(downloads) <= 1.2 * 40


def test_without_a_limit_a_window_leaves_some_of_a_small_disk(tmp_path, downloads, monkeypatch):
    mixture, size = in_a_bucket(tmp_path, 80, 20, window=2)
    cache, usage = tmp_path / "cache", shutil.disk_usage(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=size // 20 * (10 - len(copies(cache)))))
    assert sorted(np.ravel(numbers_in(loader(mixture, cache_dir=cache), 20))) == list(range(80))
    assert len({path.name[:11] for path in copies(cache)}) in (8, 9)
    assert len(downloads) <= 20 + 4


def test_a_small_cache_leads_to_a_window_that_fits(tmp_path, fake_gcs):
    mixture, size = in_a_bucket(tmp_path, 80, 20)
    options = {"global_batch_size": 8, "cache_dir": tmp_path / "cache"}
    for limit, cure in ((size // 2, "with --window 7"), (size // 10, "with --window 1"), (100, "smaller --unit-size")):
        with pytest.warns(UserWarning, match=f"This mixture needs a cache of .*{cure}"):
            open_mixture(mixture, cache_limit=limit, **options)
    with warnings.catch_warnings(action="error"):
        open_mixture(mixture, cache_limit=size, **options)
        open_mixture(tmp_path / "all/mix", cache_limit=100, **options)


def test_a_window_that_does_not_fit_still_gives_the_same_batches(tmp_path, fake_gcs):
    mixture, size = in_a_bucket(tmp_path, 40, 10, window=4)
    with pytest.warns(UserWarning, match="--window 1"):
        small = loader(mixture, cache_dir=tmp_path / "cache", cache_limit=size // 5)
    assert numbers_in(small, 12) == numbers_in(loader(tmp_path / "all/mix"), 12)


def test_growth_leaves_the_cached_shards_valid(tmp_path, downloads):
    for numbers in (range(8), range(8, 16)):
        grow(tmp_path, "a", numbers)
        pack = data.upload(tmp_path / "a", "gs://fake/a")
        tensormill.mix(pack, tmp_path / "mix", **QUICK)
        drawn = numbers_in(loader(tmp_path / "mix", cache_dir=tmp_path / "cache"), numbers.stop // 4)
        assert sorted(np.ravel(drawn)) == list(range(numbers.stop))
    assert len(downloads) == len(copies(tmp_path / "cache")) == 2


class Tally:
    """Stands in for a pack's shards, in a cache with room for ten, and counts the downloads."""

    cache_limit, cached_sizes = 10, (1,) * 100

    def __init__(self):
        self.held, self.downloads = set(), 0

    def holds(self, number):
        return number in self.held

    def keep_only(self, numbers):
        self.held &= numbers

    def fetch(self, number):
        self.downloads += number not in self.held
        self.held.add(number)


@pytest.mark.parametrize("arrange", [np.array, np.sort])
def test_buckets_pass_through_the_shards_together(arrange):
    buckets = arrange(np.random.default_rng(0).choice(6, 20_000, p=[0.5, 0.25, 0.15, 0.07, 0.025, 0.005]))
    options = {"seed": 1, "global_batch_size": 32, "buckets": [buckets], "window": 6, "shards": [[200] * 100]}
    shards, single = Tally(), 0
    for batch in itertools.islice(MixtureSampler([20_000], [1], **options), 625):
        ahead.hold([shards], batch.shards)
        single += sum(not shards.holds(index // 200) for index in batch)
    assert 200 * shards.downloads + single <= 1.2 * 20_000
    assert single <= 0.1 * 20_000
