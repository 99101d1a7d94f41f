"""The sampler in a process group, under Accelerate and under Lightning. A dataset's item is its own index."""

import itertools
import json
import warnings
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from torch import distributed
from torch.utils.data import DataLoader
from torchdata.stateful_dataloader import StatefulDataLoader

from tensormill import UsageError
from tensormill.loading import MixtureSampler
from tests.loading.on_two_ranks import ITEMS, loader_of, sampler
from tests.support import torchrun

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader", "ignore:.*set_vital")
GLOBAL = [sampler().batch_at(step) for step in range(20)]


def take(batches, count):
    return [list(map(int, batch)) for batch in itertools.islice(batches, count)]


def joined(ranks):
    return np.hstack(ranks).tolist()


@contextmanager
def in_group(rank, world_size):
    """torch's own stand-in for a process group, which needs no other process."""
    from torch.testing._internal.distributed.fake_pg import FakeStore

    distributed.init_process_group("fake", store=FakeStore(), rank=rank, world_size=world_size)
    try:
        yield
    finally:
        distributed.destroy_process_group()


@pytest.mark.parametrize("made_first", [False, True])
def test_ranks_come_from_the_process_group(made_first):
    ranks = []
    for rank in range(4):
        early = sampler()
        with in_group(rank, 4):
            made = early if made_first else sampler()
            ranks.append(take(loader_of(made), 5))
            assert made.batch_at(3) == ranks[-1][3]
    assert joined(ranks) == GLOBAL[:5]


def test_given_ranks_win_over_the_process_group():
    with in_group(3, 4):
        assert take(sampler(rank=1, world_size=2), 3) == [batch[4:] for batch in GLOBAL[:3]]
        assert take(sampler(rank=0, world_size=1), 3) == take(sampler(world_size=1), 3) == GLOBAL[:3]
        assert take(sampler(world_size=4), 3) == take(sampler(rank=3), 3) == [batch[6:] for batch in GLOBAL[:3]]


def test_what_does_not_fit_the_process_group_is_refused():
    early = iter(sampler())
    next(early)
    with in_group(1, 3):
        for half_given in ({"rank": 0}, {"world_size": 2}):
            with pytest.raises(UsageError, match=r"rank 1 of 3\. Leave out rank and world_size"):
                sampler(**half_given)
        with pytest.raises(UsageError, match="8 cannot be shared equally by 3 ranks"):
            next(iter(sampler()))
        with pytest.raises(UsageError, match="Call init_process_group before"):
            next(early)


def test_there_is_no_length():
    with pytest.raises(TypeError, match="endless"):
        len(loader_of(sampler()))
    assert sampler()


def test_iterating_again_past_batches_that_were_read_ahead_is_a_warning():
    made = sampler()
    loader = loader_of(made, num_workers=1)
    assert take(loader, 3) == GLOBAL[:3]
    with pytest.warns(UserWarning, match="continues at step 5, past the batches"):
        assert take(loader, 1) == GLOBAL[5:6]
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "The mixture continues")
        made.load_state_dict(made.state_dict(3))
        assert take(loader, 2) == GLOBAL[3:5]
        in_process = loader_of(sampler())
        assert take(in_process, 2) + take(in_process, 2) == GLOBAL[:4]


def test_a_state_that_counts_batches_read_ahead_is_a_warning():
    made = sampler()
    take(loader_of(made, num_workers=1), 3)
    with pytest.warns(UserWarning, match=r"would skip batches.*state_dict\(step\)"):
        assert made.state_dict()["step"] == 5
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "The loader has read ahead")
        assert made.state_dict(3)["step"] == 3
        stateful = StatefulDataLoader(ITEMS, batch_sampler=sampler(), num_workers=1)
        assert take(stateful, 3) == GLOBAL[:3]


def prepared(made, rank, workers=0, **options):
    from accelerate.data_loader import prepare_data_loader

    return prepare_data_loader(loader_of(made, num_workers=workers), num_processes=2, process_index=rank, **options)


@pytest.mark.parametrize("options", [{}, {"split_batches": True}, {"even_batches": False}, {"workers": 1}])
@pytest.mark.parametrize("given", [False, True])
def test_accelerate_gives_each_rank_its_share_of_every_batch(given, options):
    samplers = [sampler(start_step=2, **({"rank": rank, "world_size": 2} if given else {})) for rank in range(2)]
    loaders = [prepared(made, rank, **options) for rank, made in enumerate(samplers)]
    assert joined([take(loader, 6) for loader in loaders]) == GLOBAL[2:8]
    assert loaders[0].total_batch_size == 8


def test_accelerate_skips_whole_steps():
    from accelerate import skip_first_batches

    assert joined([take(skip_first_batches(prepared(sampler(), rank), 3), 4) for rank in range(2)]) == GLOBAL[3:7]


def test_accelerate_still_deals_whole_batches_to_programs_that_rely_on_it():
    unrotated = {"sizes": [9, 5], "weights": [3, 1], "seed": 0, "global_batch_size": 4}
    assert take(prepared(MixtureSampler(**unrotated), 1), 3) == take(MixtureSampler(**unrotated), 6)[1::2]
    assert take(prepared(sampler(rank=0, world_size=1), 1), 3) == GLOBAL[1:6:2]
    ranks = [take(prepared(MixtureSampler(**unrotated, rank=rank, world_size=2), rank), 3) for rank in range(2)]
    assert joined(ranks) == take(MixtureSampler(**unrotated), 3)


def test_ranks_that_differ_from_accelerates_are_refused():
    with pytest.raises(UsageError, match=r"world_size=4, but to Accelerate this process is rank 1 of 2\. Leave out"):
        take(prepared(sampler(rank=1, world_size=4), 1), 1)


@pytest.mark.parametrize("workers", [0, 1])
def test_accelerates_stateful_loader_resumes_or_is_refused(workers):
    running, resumed = (prepared(sampler(), 1, workers, use_stateful_dataloader=True) for _ in range(2))
    batches = iter(running)
    take(batches, 3)
    resumed.load_state_dict(running.state_dict())
    if workers:
        with pytest.raises(UsageError, match="Leave out use_stateful_dataloader"):
            take(resumed, 1)
    else:
        assert take(resumed, 3) == [batch[4:] for batch in GLOBAL[3:6]]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "options", [{}, {"accumulate_grad_batches": 2}, {"val_check_interval": 2}, {"limit_train_batches": 3}]
)
@pytest.mark.parametrize("workers", [0, 1])
def test_lightning_resumes_a_stateful_loader_at_the_next_batch(tmp_path, workers, options):
    from tests.loading.recorder import fit

    seen = []
    for steps in (3, 4, 10):
        loader = StatefulDataLoader(ITEMS, batch_sampler=sampler(), num_workers=workers)
        seen += fit(loader, tmp_path, steps, **options)
    assert seen == GLOBAL[: 10 * options.get("accumulate_grad_batches", 1)]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_lightning_resuming_a_plain_loader_is_a_warning_unless_it_has_a_start_step(tmp_path):
    from tests.loading.recorder import fit

    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Lightning has trained")
        assert fit(loader_of(sampler()), tmp_path, 3) == GLOBAL[:3]
        assert fit(loader_of(sampler(start_step=3)), tmp_path, 5) == GLOBAL[3:5]
    with pytest.warns(UserWarning, match="on 5 batches, but the mixture starts again.*StatefulDataLoader"):
        fit(DataLoader(ITEMS, batch_sampler=sampler()), tmp_path, 6)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_on_two_real_ranks(tmp_path):
    from tests.loading.recorder import fit

    torchrun.run(Path(__file__).with_name("on_two_ranks.py"), tmp_path, ranks=2, log=tmp_path / "log")
    ranks = [json.loads((tmp_path / f"{rank}.json").read_text()) for rank in range(2)]
    for case in ("lightning", "lightning, given ranks", "lightning, no distributed sampler", "fabric", "accelerate"):
        assert joined([found[case] for found in ranks]) == GLOBAL[:5], case
    assert "world_size=1, but to Lightning this process is rank 0 of 2" in ranks[0]["lightning, whole batches"]
    assert "dispatch_batches=False" in ranks[0]["accelerate, dispatched"]
    alone = fit(StatefulDataLoader(ITEMS, batch_sampler=sampler()), tmp_path / "lightning", 9)
    assert alone == GLOBAL[5:9]
