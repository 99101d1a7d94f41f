"""The sampler's guarantees with rotation and with buckets, on plain arrays."""

import itertools
import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tensormill import UsageError
from tensormill.loading import MixtureSampler

BUCKETS = [[0] * 30 + [1] * 17 + [2] * 2, [3, 0, 1] * 5]


def sampler(buckets=BUCKETS, weights=(3, 1), **changes):
    recipe = {"seed": 4, "global_batch_size": 8, "buckets": buckets} | changes
    return MixtureSampler(map(len, buckets), weights, **recipe)


def take(batches, count):
    return np.array(list(itertools.islice(batches, count)))


@pytest.mark.parametrize("weights", [(3, 1), (1, 1), (7, 1), (2, 1, 1), (15, 1), (0.55, 0.3, 0.15)])
@pytest.mark.parametrize("bucketed", [False, True])
def test_every_rank_sees_the_mixture(weights, bucketed):
    buckets = [np.arange(60) % 3] * len(weights) if bucketed else None
    for rank in range(4):
        made = MixtureSampler(
            [60] * len(weights),
            weights,
            seed=1,
            global_batch_size=8,
            rank=rank,
            world_size=4,
            buckets=buckets,
        )
        sources = take(made, 4000).ravel() // 60
        np.testing.assert_allclose(np.bincount(sources) / 8000, np.divide(weights, sum(weights)), atol=0.015)


def test_a_pattern_that_fits_the_batch_gives_each_rank_its_exact_share():
    batches = take(MixtureSampler([50, 50], [3, 1], seed=0, global_batch_size=8), 80)
    assert ((batches >= 50).reshape(10, 8, 4, 2).sum((1, 3)) == 4).all()


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.integers(1, 40), st.sampled_from([1, 3, 0.1, 1 / 3])), min_size=1, max_size=6), st.integers()
)
def test_rotating_keeps_each_batch_and_the_order_within_each_source(sources, seed):
    sizes, weights = zip(*sources, strict=True)
    plain, rotated = (
        take(MixtureSampler(sizes, weights, seed=seed, global_batch_size=6, rotate=rotate), 30)
        for rotate in (False, True)
    )
    source_of = np.repeat(np.arange(len(sizes)), sizes)
    for before, after in zip(plain, rotated, strict=True):
        assert sorted(before, key=source_of.__getitem__) == sorted(after, key=source_of.__getitem__)


@settings(max_examples=30)
@given(
    st.lists(
        st.tuples(st.lists(st.integers(0, 5), min_size=1, max_size=60), st.sampled_from([0, 1, 3, 0.7])), max_size=3
    ),
    st.sampled_from([1, 4, 6, 32]),
    st.integers(),
)
def test_one_bucket_a_batch_at_the_right_rates_with_whole_visits(sources, batch_size, seed):
    buckets, weights = zip(*sources, ([0] * 20 + [9], 1), strict=True)
    batches = take(sampler(buckets, weights, seed=seed, global_batch_size=batch_size), 600)
    sizes = list(map(len, buckets))
    bucket_of, source_of = np.concatenate(buckets), np.repeat(np.arange(len(sizes)), sizes)
    chance = np.repeat(np.divide(weights, sizes) / sum(weights), sizes)
    assert (bucket_of[batches] == bucket_of[batches[:, :1]]).all()
    assert chance[batches].all()

    count = len(set(bucket_of))
    for bucket in set(bucket_of):
        share = chance[bucket_of == bucket].sum()
        turns = np.cumsum(bucket_of[batches[:, 0]] == bucket)
        assert np.abs(turns - share * np.arange(1, 601)).max() <= 1 + share * count
        drawn = batches[bucket_of[batches[:, 0]] == bucket].ravel()
        for source in set(source_of[drawn]):
            members = (bucket_of == bucket) & (source_of == source)
            own = drawn[members[drawn]]
            assert abs(len(own) - len(drawn) * chance[members].sum() / share) <= 1 + math.log2(len(sizes))
            for start in range(0, len(own), members.sum()):
                visit = own[start : start + members.sum()]
                assert len(set(visit)) == len(visit)


def test_each_sample_is_drawn_as_often_as_without_buckets():
    counts = np.bincount(take(sampler(), 20_000).ravel())
    np.testing.assert_allclose(counts / counts.sum(), [0.75 / 49] * 49 + [0.25 / 15] * 15, rtol=0.003)


@pytest.mark.parametrize("seed", range(5))
def test_a_bucket_far_smaller_than_a_batch_comes_in_the_first_pass(seed):
    buckets = np.array([0] * 4000 + [1] * 2300 + [2] * 97 + [3] * 2 + [4])
    batches = take(sampler([buckets], [1], seed=seed, global_batch_size=64), 200)
    assert {6397, 6398, 6399} <= set(batches[: 100 + 5].ravel())
    assert len(set(batches.ravel())) == 6400


def test_the_seed_shuffles_the_buckets_too():
    bucket_of = np.concatenate(BUCKETS)
    assert len({tuple(bucket_of[take(sampler(seed=seed), 20)[:, 0]]) for seed in range(5)}) == 5


@pytest.mark.parametrize("first", [0, 10**30])
def test_any_step_resumes_on_any_world_size(first):
    expected = take(sampler(start_step=first), 90)
    for offset, world_size in zip(range(0, 80, 3), itertools.cycle([1, 2, 4, 8])):
        state = json.loads(json.dumps(sampler().state_dict(first + offset)))
        ranks = [sampler(rank=rank, world_size=world_size) for rank in range(world_size)]
        for rank in ranks:
            rank.load_state_dict(state)
        np.testing.assert_array_equal(np.hstack([take(rank, 3) for rank in ranks]), expected[offset : offset + 3])
        assert sampler().batch_at(first + offset) == expected[offset].tolist()


def test_the_orders_are_a_stored_format():
    """Saved steps must keep their meaning, so these values may never change."""
    rotated = MixtureSampler([5, 11, 3], [3, 1, 0.7], seed=4, global_batch_size=6)
    assert take(rotated, 3).tolist() == [[2, 18, 0, 4, 10, 1], [8, 3, 3, 16, 0, 4], [1, 12, 2, 17, 13, 4]]
    assert take(sampler(global_batch_size=4), 6).tolist() == [
        [20, 1, 62, 14],
        [54, 46, 40, 33],
        [52, 55, 61, 58],
        [25, 11, 4, 16],
        [2, 59, 19, 6],
        [38, 57, 42, 41],
    ]
    assert sampler().batch_at(10**12) == [41, 36, 60, 34, 40, 36, 51, 35]
    assert sampler().state_dict()["buckets"] == "47021e636f8e0d5b"


def test_a_state_holds_for_the_same_grouping_only():
    state = sampler().state_dict(5)
    renumbered = sampler([[9 - number for number in numbers] for numbers in BUCKETS])
    renumbered.load_state_dict(state)
    assert take(renumbered, 9).tolist() == take(sampler(), 14)[5:].tolist()
    regrouped = sampler([BUCKETS[0][::-1], BUCKETS[1]])
    unbucketed = MixtureSampler([49, 15], [3, 1], seed=4, global_batch_size=8)
    for other, saved in ((regrouped, state), (unbucketed, state), (sampler(), unbucketed.state_dict())):
        with pytest.raises(UsageError, match="other buckets"):
            other.load_state_dict(saved)


@pytest.mark.parametrize("buckets", [[[0, 1]], [[0, 1], [0, 1]], [[0.5, 1], [0]], [[[0, 1]], [0]]])
def test_buckets_that_do_not_fit_the_sources(buckets):
    with pytest.raises(UsageError, match="an integer for each of its samples"):
        MixtureSampler([2, 1], [1, 1], seed=0, global_batch_size=2, buckets=buckets)
