"""Schedules, carrying a state over and moving windows, on plain arrays."""

import itertools
import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tensormill import UsageError
from tensormill.loading import MixtureSampler


def sampler(sizes=(50, 30), weights=(3, 1), state=None, **changes):
    made = MixtureSampler(sizes, weights, **{"seed": 4, "global_batch_size": 4} | changes)
    if state:
        made.load_state_dict(json.loads(json.dumps(state)))
    return made


def take(batches, count):
    return np.array(list(itertools.islice(batches, count)), np.int64)


def draws(batches, sizes):
    """Each draw as its source and row."""
    firsts = np.cumsum([0, *sizes])
    sources = np.searchsorted(firsts, batches.ravel(), side="right") - 1
    return list(zip(sources.tolist(), (batches.ravel() - firsts[sources]).tolist(), strict=True))


def shards_of(size, rows=7):
    return [min(rows, size - first) for first in range(0, size, rows)]


STAGES = st.lists(
    st.tuples(
        st.integers(0, 25),
        st.tuples(*[st.sampled_from([0, 0, 0, 7, 21])] * 3),
        st.tuples(*[st.sampled_from([0, 1, 3, 0.7])] * 3).filter(any),
        st.sampled_from([None, None, 1, 3]),
    ),
    min_size=2,
    max_size=5,
)


@settings(max_examples=30)
@given(STAGES, st.sampled_from([1, 3]), st.integers())
def test_nothing_repeats_until_all_was_seen_whatever_changes(stages, bucket_count, seed):
    """The twin is a set of the rows that were seen, for each source in each bucket, which is emptied when full."""
    bucket_of = np.random.default_rng(0).integers(bucket_count, size=200)
    sizes, state, seen = np.array([14, 35, 7]), None, {}
    for steps, growth, weights, window in stages:
        sizes = sizes + growth
        options = {"seed": seed, "window": window, "shards": [shards_of(size) for size in sizes], "carry_over": True}
        options["buckets"] = [bucket_of[:size] for size in sizes] if bucket_count > 1 else None
        running = sampler(sizes, weights, state, **options)
        saved = running.state_dict()
        batches = take(running, steps)
        state = running.state_dict()
        for source, row in draws(batches, sizes):
            assert weights[source]
            own = seen.setdefault((source, bucket_of[row]), set())
            if len(own) == np.sum(bucket_of[: sizes[source]] == bucket_of[row]):
                own.clear()
            assert row not in own
            own.add(row)
        if steps:
            halves = [sampler(sizes, weights, saved, rank=rank, world_size=2, **options) for rank in range(2)]
            assert [*halves[0].batch_at(state["step"] - 1), *halves[1].batch_at(state["step"] - 1)] == list(batches[-1])


def test_a_schedule_changes_the_shares_at_its_steps():
    schedule = {40: [1, 3], 47: [0, 1], 60: [0.3, 0.7]}
    batches = take(sampler(schedule=schedule), 200)
    np.testing.assert_array_equal(batches[:40], take(sampler(), 40))
    for start, stop, share in ((0, 40, 0.25), (40, 47, 0.75), (47, 60, 1), (60, 200, 0.7)):
        counts = np.cumsum((batches[start:stop] >= 50).sum(axis=1))
        assert np.abs(counts - share * 4 * np.arange(1, stop - start + 1)).max() <= 1 + math.log2(2)


def test_many_short_phases_still_draw_a_rare_source():
    schedule = {step: [99 + step % 2, 1] for step in range(1, 400)}
    assert np.sum(take(sampler(weights=[99, 1], schedule=schedule), 400) >= 50) == pytest.approx(16, abs=6)


@pytest.mark.parametrize("buckets", [None, [np.arange(50) % 3, np.arange(30) % 4]])
@pytest.mark.parametrize("step", [0, 13, 10**30])
def test_carrying_over_is_the_same_as_a_schedule(buckets, step):
    planned = {"schedule": {step: [1, 3]}} if step else {"weights": [1, 3]}
    expected = take(sampler(buckets=buckets, start_step=step, **planned), 40)
    state = sampler(buckets=buckets).state_dict(step)
    for changed in ({"weights": [1, 3]}, planned):
        carried = sampler(state=state, buckets=buckets, carry_over=True, **changed)
        np.testing.assert_array_equal(take(carried, 25), expected[:25])
        resumed = sampler(state=carried.state_dict(), buckets=buckets, **changed)
        np.testing.assert_array_equal(take(resumed, 15), expected[25:])


@pytest.mark.parametrize("change", [{}, {"weights": [0.75, 0.25]}, {"schedule": {9: [6, 2], 90: [1, 1]}}])
def test_carrying_over_changes_nothing_until_the_mixture_does(change):
    carried = sampler(state=sampler().state_dict(5), carry_over=True, **change)
    np.testing.assert_array_equal(take(carried, 60), take(sampler(), 65)[5:])


@pytest.mark.parametrize("change", [{"weights": [1, 1]}, {"sizes": [60, 30]}, {"schedule": {9: [1, 1]}}])
def test_a_changed_mixture_asks_for_carry_over(change):
    with pytest.raises(UsageError, match=f"{next(iter(change))} changed from.*carry_over=True"):
        sampler(state=sampler().state_dict(5), **change)


def test_new_samples_are_spread_over_the_rest_of_the_visit():
    grown = sampler([1100], [1], sampler([1000], [1]).state_dict(50), carry_over=True)
    rest = take(grown, 225).ravel()
    assert sorted([*take(sampler([1000], [1]), 50).ravel(), *rest]) == list(range(1100))
    assert np.sum(rest[:450] >= 1000) == pytest.approx(50, abs=15)


def test_sources_are_followed_by_their_content_when_added_moved_and_dropped():
    stages = [("ab", [50, 30], {}), ("cBa", [9, 40, 50], {"earlier_contents": [[], ["b"], []]}), ("aB", [50, 40], {})]
    state, rows = None, {"a": [], "b": [], "c": []}
    for names, sizes, options in stages:
        running = sampler(sizes, [1] * len(sizes), state, contents=names, carry_over=True, **options)
        for source, row in draws(take(running, 30 if names == "aB" else 6), sizes):
            rows[names[source].lower()].append(row)
        state = running.state_dict()
    assert (sorted(rows["a"][:50]), sorted(rows["b"][:40])) == (list(range(50)), list(range(40)))
    with pytest.raises(UsageError, match="carried over to this mixture at step 12"):
        running.batch_at(11)


@pytest.mark.parametrize(
    ("saved", "now", "cause"),
    [
        ({}, {"seed": 5}, "seed changed"),
        ({}, {"global_batch_size": 8}, "global_batch_size changed"),
        ({}, {"sizes": [49, 30]}, "more than growing"),
        ({"contents": "ab"}, {"contents": "ac"}, "its source 1 is not in this mixture"),
        ({"buckets": [[0] * 50, [1] * 30]}, {}, "other buckets"),
        ({"buckets": [[0] * 50, [1] * 30]}, {"buckets": [[0] * 50, [0] * 30]}, "other buckets"),
        ({"buckets": [[0] * 50, [1] * 30]}, {"sizes": [50], "weights": [1], "buckets": [[0] * 50]}, "the weight 0"),
    ],
)
def test_what_cannot_be_carried_over(saved, now, cause):
    with pytest.raises(UsageError, match=cause):
        sampler(state=sampler(**saved).state_dict(5), carry_over=True, **now)


@pytest.mark.parametrize("damage", [{"weights": [1]}, {"sizes": "x"}, {"earlier": [{}]}, {"format": []}])
def test_a_damaged_state_is_refused(damage):
    with pytest.raises(UsageError, match="not the state"):
        sampler(state=sampler().state_dict(5) | damage)


def test_lengths_are_grouped_again_and_still_seen_once():
    """Each group of lengths is at a point of its own, so a few samples come again before the last group has ended."""
    shapes, random = [(length,) for length in range(100, 140)], np.random.default_rng(0)
    buckets = [random.integers(20, size=300), random.integers(40, size=300)]
    buckets[0][240:] += 20
    options = {"lengths": shapes, "carry_over": True}
    first = sampler([240, 300], [1, 0], buckets=[buckets[0][:240], buckets[1]], **options)
    before = take(first, 30).ravel()
    after = take(sampler([300, 300], [1, 0], first.state_dict(), buckets=buckets, **options), 45).ravel()
    assert len({*before, *after}) > 260
    for length in range(40):
        counts = np.bincount([*before, *after], minlength=300)[buckets[0] == length]
        assert not len(counts) or np.ptp(counts) <= 1


@settings(max_examples=25)
@given(st.lists(st.integers(0, 30), min_size=1, max_size=14).filter(any), st.integers(1, 6), st.integers())
def test_a_window_visits_all_and_has_few_shards_in_use_at_once(rows, window, seed):
    size = sum(rows)
    options = {"seed": seed, "global_batch_size": size, "window": window, "shards": [rows]}
    for visit in take(sampler([size], [1], **options), 3):
        assert sorted(visit) == list(range(size))
        shards = np.repeat(np.arange(len(rows)), rows)[visit]
        in_use = np.zeros(size, int)
        for shard in set(shards):
            places = np.flatnonzero(shards == shard)
            in_use[places[0] : places[-1] + 1] += 1
        assert in_use.max() <= window


def test_a_window_mixes_all_of_its_shards_from_the_first_batch_to_the_last():
    batches = take(sampler([4000], [1], global_batch_size=100, window=5, shards=[[200] * 20]), 80)
    assert min(len(set(batch // 200)) for batch in batches) >= 4
    assert set(batches[0] // 200) != set(batches[40] // 200)
    within = batches.ravel()[batches.ravel() // 200 == 7]
    assert abs(np.corrcoef(within[:200], within[200:])[0, 1]) < 0.25
    assert abs(np.corrcoef(within[:200], np.arange(200))[0, 1]) < 0.25


def test_phases_and_windows_are_a_stored_format():
    """Saved steps must keep their meaning, so these values may never change."""
    found = []
    for window, bucketed in itertools.product((None, 2), (False, True)):
        state = None
        for sizes, schedule in (([21, 14], {2: [1, 1]}), ([35, 14], {9: [1, 3]})):
            options = {"schedule": schedule, "window": window, "shards": list(map(shards_of, sizes))}
            buckets = [np.arange(size) % 2 for size in sizes] if bucketed else None
            running = sampler(sizes, state=state, buckets=buckets, carry_over=True, **options)
            state = running.state_dict(5)
        found.append([*running.batch_at(5), *running.batch_at(10), *running.batch_at(10**12)])
    assert found == [
        [9, 47, 25, 22, 36, 45, 33, 40, 38, 36, 15, 35],
        [10, 45, 4, 2, 36, 17, 48, 38, 21, 36, 38, 36],
        [21, 37, 5, 1, 48, 40, 8, 39, 45, 47, 4, 44],
        [16, 37, 4, 22, 38, 9, 42, 48, 3, 40, 44, 44],
    ]
