import itertools
import json
import math
import os
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from torchdata.stateful_dataloader import StatefulDataLoader

from tensormill.loading import MixtureSampler

RECIPE = {"sizes": [5, 11, 3], "weights": [3, 1, 0.7], "seed": 4, "global_batch_size": 6}


def sampler(**changes):
    return MixtureSampler(**RECIPE | changes)


def take(batches, count):
    return list(itertools.islice(batches, count))


@given(
    st.lists(st.tuples(st.integers(1, 40), st.sampled_from([0, 1, 3, 0.1, 1 / 3, 1e-9, 1e30])), min_size=1, max_size=9),
    st.integers(),
)
def test_shares_and_whole_visits(sources, seed):
    sizes, weights = zip(*sources, (7, 1), strict=True)
    order = np.ravel(take(sampler(sizes=sizes, weights=weights, seed=seed, global_batch_size=25, rotate=False), 20))
    for first, size, weight in zip(np.cumsum([0, *sizes]), sizes, weights, strict=False):
        ours = (order >= first) & (order < first + size)
        assert np.abs(np.cumsum(ours) - np.arange(1, 501) * (weight / sum(weights))).max() <= 1 + math.log2(len(sizes))
        assert weight or not ours.any()
        for start in range(0, ours.sum(), size):
            visit = order[ours][start : start + size]
            assert len(set(visit)) == len(visit)


def test_each_visit_is_freshly_and_evenly_shuffled():
    visits = np.array(take(sampler(sizes=[6], weights=[1]), 12_000))
    assert len(np.unique(visits, axis=0)) == math.factorial(6)
    assert np.abs(np.array([np.bincount(column) for column in visits.T]) - 2000).max() < 200
    assert take(sampler(), 5) != take(sampler(seed=5), 5)


def test_the_order_is_a_stored_format():
    """Saved steps must keep their meaning, so these values may never change."""
    assert take(sampler(rotate=False), 2) == [[2, 10, 0, 4, 18, 1], [8, 3, 3, 16, 0, 4]]


def test_restoring_at_every_step_on_any_world_size():
    expected, running = take(sampler(), 40), sampler()
    batches = iter(running)
    for step in range(25):
        state = json.loads(json.dumps(running.state_dict()))
        for world in (1, 2, 3):
            ranks = [sampler(rank=rank, world_size=world) for rank in range(world)]
            for rank in ranks:
                rank.load_state_dict(state)
                rank.load_state_dict(rank.state_dict())
            assert [list(itertools.chain(*parts)) for parts in take(zip(*ranks, strict=True), 40 - step)] == expected[
                step:
            ]
        assert next(batches) == running.batch_at(step) == next(iter(sampler(start_step=step))) == expected[step]
    running.load_state_dict(sampler(start_step=2).state_dict())
    assert take(batches, 9) == expected[2:11]


@pytest.mark.parametrize("step", [10**10, 10**30])
def test_huge_sizes_and_steps(step):
    sizes, weights = [2**61, 10**12 + 7], [1 / 3, 2 / 3]
    batches = take(sampler(sizes=sizes, weights=weights, start_step=step, global_batch_size=300), 3)
    assert batches[2] == sampler(sizes=sizes, weights=weights, global_batch_size=300).batch_at(step + 2)
    order = list(itertools.chain(*batches))
    assert len(set(order)) == 900
    assert 0 <= min(order) <= max(order) < sum(sizes)
    assert abs(sum(index < sizes[0] for index in order) - Fraction(900, 3)) <= 1


@pytest.mark.parametrize(
    "change", [{"sizes": [5, 12, 3]}, {"weights": [1, 1, 1]}, {"seed": 5}, {"global_batch_size": 12}]
)
def test_a_state_of_another_recipe_is_refused(change):
    with pytest.raises(ValueError, match=f"{next(iter(change))} changed from"):
        sampler(**change).load_state_dict(sampler().state_dict())


@pytest.mark.parametrize(
    "change",
    [
        {"weights": [1, 1]},
        {"weights": [1, -1, 1]},
        {"sizes": [0, 1, 1]},
        {"world_size": 4},
        {"rank": 1},
        {"start_step": -1},
    ],
)
def test_wrong_arguments(change):
    with pytest.raises(ValueError, match=r"weight|rank|start_step"):
        sampler(**change)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("workers", [0, 2])
def test_stateful_dataloader_with_prefetching(workers):
    def loader(state=None):
        made = StatefulDataLoader(list(range(19)), batch_sampler=sampler(), num_workers=workers, collate_fn=list)
        if state:
            made.load_state_dict(state)
        return made

    expected, state = take(sampler(), 12), None
    for step in range(6):  # Each loader resumes from one that was itself resumed.
        resumed = loader(state)
        batches = iter(resumed)
        assert next(batches) == expected[step]
        state = resumed.state_dict()
        assert take(batches, 5) == expected[step + 1 : step + 6]


DISTRIBUTED = """
import itertools, json, sys, torch, torch.distributed as dist
from tensormill.loading import MixtureSampler

rank, store, recipe, state = int(sys.argv[1]), sys.argv[2], *map(json.loads, sys.argv[3:])
dist.init_process_group("gloo", f"file://{store}", rank=rank, world_size=2)
sampler = MixtureSampler(**recipe, rank=rank, world_size=2)
sampler.load_state_dict(state)
for batch in itertools.islice(torch.utils.data.DataLoader(range(19), batch_sampler=sampler, num_workers=1), 5):
    parts = [torch.empty_like(batch) for _ in range(2)]
    dist.all_gather(parts, batch)
    print(torch.cat(parts).tolist())
dist.destroy_process_group()
"""


@pytest.mark.slow
def test_two_real_ranks_resume_a_single_process_run(tmp_path):
    arguments = [tmp_path / "store", json.dumps(RECIPE), json.dumps(sampler(start_step=3).state_dict())]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    ranks = [
        subprocess.Popen([sys.executable, "-c", DISTRIBUTED, rank, *arguments], stdout=subprocess.PIPE, env=environment)
        for rank in "01"
    ]
    for rank in ranks:
        lines = rank.communicate(timeout=120)[0].splitlines()
        assert [json.loads(line) for line in lines if not line.startswith(b"[Gloo")] == take(sampler(), 8)[3:]
