"""The sampler and the loader in a process group, under Accelerate and under Lightning. An item is its own index."""

import itertools
import json
import multiprocessing
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import distributed
from torch.distributed.device_mesh import init_device_mesh
from torch.utils.data import DataLoader
from torchdata.stateful_dataloader import StatefulDataLoader

from tensormill import UsageError
from tensormill.loading import MixtureLoader, MixtureSampler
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


@pytest.mark.parametrize("kind", [DataLoader, StatefulDataLoader])
@pytest.mark.parametrize("persistent", [False, True])
def test_a_second_loop_past_batches_that_were_read_ahead_is_refused(kind, persistent):
    made = sampler()
    loader = kind(ITEMS, batch_sampler=made, num_workers=1, persistent_workers=persistent)
    for step in (0, 3):
        made.load_state_dict(made.state_dict(step))
        assert take(loader, 3) == GLOBAL[step : step + 3]
        for again in (loader, MixtureLoader(ITEMS, made, trainer=None)):
            with pytest.raises(UsageError, match=r"second loop would skip.*MixtureLoader"):
                take(again, 1)


def test_a_state_that_counts_batches_read_ahead_is_refused():
    made = sampler()
    take(loader_of(made, num_workers=1), 3)
    with pytest.raises(UsageError, match=r"would skip batches.*state_dict\(step\)"):
        made.state_dict()
    assert made.state_dict(3)["step"] == 3
    stateful = StatefulDataLoader(ITEMS, batch_sampler=sampler(), num_workers=1)
    assert take(stateful, 3) == GLOBAL[:3]
    with pytest.raises(UsageError, match="would skip batches"):
        stateful.batch_sampler.state_dict()


def test_loading_a_state_behind_the_workers_is_refused():
    made = sampler()
    batches = iter(loader_of(made, num_workers=1))
    made.load_state_dict(made.state_dict(9))
    with pytest.raises(UsageError, match="Load the state before the loop"):
        next(batches)


def test_other_child_processes_are_not_taken_for_workers():
    made = sampler()
    loader = loader_of(made)
    validation = DataLoader(ITEMS, num_workers=1, persistent_workers=True)
    next(iter(validation))
    assert take(loader, 2) == GLOBAL[:2]
    with multiprocessing.Pool(1):
        assert take(loader, 2) == GLOBAL[2:4]
        assert made.state_dict()["step"] == 4


@pytest.mark.parametrize("options", [{}, {"num_workers": 1}, {"num_workers": 1, "persistent_workers": True}])
def test_a_loader_continues_after_the_last_batch_that_was_taken(options):
    made = sampler()
    loader = MixtureLoader(ITEMS, made, trainer=None, **options)
    assert take(loader, 3) + take(loader, 2) == GLOBAL[:5]
    assert loader.state_dict() == made.state_dict() == sampler().state_dict(5)
    batches = iter(loader)
    assert take(batches, 2) == GLOBAL[5:7]
    loader.load_state_dict(made.state_dict(1))
    assert take(batches, 3) == GLOBAL[1:4]


@pytest.mark.parametrize("options", [{}, {"num_workers": 1}, {"num_workers": 1, "snapshot_every_n_steps": 2}])
def test_a_loader_resumes_from_a_stateful_loaders_checkpoint(options):
    stateful = StatefulDataLoader(ITEMS, batch_sampler=sampler(), **options)
    take(stateful, 3)
    loader = MixtureLoader(ITEMS, sampler(), trainer=None)
    loader.load_state_dict(stateful.state_dict())
    assert take(loader, 2) == GLOBAL[3:5]


def test_a_loaders_wrong_arguments_are_refused():
    with pytest.raises(UsageError, match="Leave out in_order"):
        MixtureLoader(ITEMS, sampler(), trainer=None, in_order=False)
    with pytest.raises(UsageError, match="trainer must be an Accelerator"):
        take(MixtureLoader(ITEMS, sampler(), trainer="lightning"), 1)


@pytest.mark.parametrize("shape", [{"dp_shard": 4}, {"dp_shard": 2, "tp": 2}, {"dp_replicate": 2, "cp": 2}, {"tp": 4}])
def test_processes_that_split_one_model_get_the_samples_that_accelerate_gives_them(shape):
    from accelerate.data_loader import prepare_data_loader

    for process in range(4):
        with in_group(process, 4):
            mesh = init_device_mesh("cpu", tuple(shape.values()), mesh_dim_names=tuple(shape))
            place = {"process_index": process, "num_processes": 4, "torch_device_mesh": mesh}
            twin = DataLoader([index for batch in GLOBAL for index in batch], batch_size=8)
            expected = take(prepare_data_loader(twin, split_batches=True, **place), 3)
            accelerator = SimpleNamespace(state=None, **place)
            assert take(MixtureLoader(ITEMS, sampler(), trainer=accelerator), 3) == expected


@pytest.mark.parametrize("backend", ["torch", "deepspeed"])
def test_with_tensor_parallelism_alone_every_process_gets_the_whole_batch(backend):
    from accelerate import ParallelismConfig
    from accelerate.data_loader import prepare_data_loader

    for process in range(2):
        with in_group(process, 2):
            mesh = ParallelismConfig(tp_size=2).build_device_mesh("cpu")
            plugin = SimpleNamespace(deepspeed_config={"tensor_parallel": {"autotp_size": 2}})
            split = {"torch_device_mesh": mesh} if backend == "torch" else {"deepspeed_plugin": plugin}
            place = {"process_index": process, "num_processes": 2}
            accelerator = SimpleNamespace(state=None, **place, **split)
            assert take(MixtureLoader(ITEMS, sampler(), trainer=accelerator), 3) == GLOBAL[:3]
            with pytest.raises(UsageError, match="MixtureLoader"):
                prepare_data_loader(loader_of(sampler()), torch_device_mesh=mesh, **place)


def test_megatron_needs_its_ranks_given():
    accelerator = SimpleNamespace(state=SimpleNamespace(megatron_lm_plugin=object()), process_index=0, num_processes=2)
    with pytest.raises(UsageError, match="Megatron's data-parallel rank"):
        take(MixtureLoader(ITEMS, sampler(), trainer=accelerator), 1)


def test_a_batch_arrives_on_the_accelerators_device():
    accelerator = SimpleNamespace(state=None, process_index=0, num_processes=1, device=torch.device("meta"))
    items = [{"pair": (index, "text")} for index in ITEMS]
    numbers, texts = next(iter(MixtureLoader(items, sampler(), trainer=accelerator)))["pair"]
    assert (numbers.device.type, texts) == ("meta", ("text",) * 8)


@pytest.mark.parametrize(
    "options", [{}, {"split_batches": True}, {"dispatch_batches": True, "put_on_device": True}, {"num_processes": 1}]
)
def test_accelerate_with_a_dataloader_is_refused(options):
    from accelerate.data_loader import prepare_data_loader

    with pytest.raises(UsageError, match=r"Replace it with tensormill\.loading\.MixtureLoader"):
        prepare_data_loader(loader_of(sampler()), **{"num_processes": 2, "process_index": 0} | options)


def test_whole_batches_are_dealt_in_turn_as_the_changelog_says():
    loader = loader_of(itertools.islice(sampler(world_size=1), 1, None, 2))
    assert take(loader, 3) == GLOBAL[1:6:2]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "options", [{}, {"accumulate_grad_batches": 2}, {"val_check_interval": 2}, {"limit_train_batches": 3}]
)
@pytest.mark.parametrize("workers", [0, 1])
def test_lightning_resumes_at_the_next_batch(tmp_path, workers, options):
    from tests.loading.recorder import fit

    seen = []
    for steps in (3, 4, 10):
        seen += fit(partial(MixtureLoader, ITEMS, sampler(), num_workers=workers), tmp_path, steps, **options)
    assert seen == GLOBAL[: 10 * options.get("accumulate_grad_batches", 1)]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [DataLoader, StatefulDataLoader])
@pytest.mark.parametrize("steps_before", [0, 2])
def test_lightning_with_a_dataloader_is_refused(tmp_path, kind, steps_before):
    from tests.loading.recorder import fit

    if steps_before:
        fit(lambda trainer: DataLoader(ITEMS, batch_sampler=GLOBAL), tmp_path, steps_before)
    with pytest.raises(UsageError, match=r"Replace it with tensormill\.loading\.MixtureLoader"):
        fit(lambda trainer: kind(ITEMS, batch_sampler=sampler()), tmp_path, 3)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_lightning_resumes_without_the_loaders_state_only_from_start_step(tmp_path, monkeypatch):
    from tests.loading.recorder import Recorder, fit

    def forget(self, checkpoint):
        del checkpoint["loops"]["fit_loop"]["state_dict"]["combined_loader"]

    monkeypatch.setattr(Recorder, "on_load_checkpoint", forget)
    fit(partial(MixtureLoader, ITEMS, MixtureSampler([40], [1], seed=0, global_batch_size=2)), tmp_path, 3)
    assert fit(partial(MixtureLoader, ITEMS, sampler(start_step=3)), tmp_path, 5) == GLOBAL[3:5]
    with pytest.raises(UsageError, match=r"would repeat its first batches.*start_step"):
        fit(partial(MixtureLoader, ITEMS, sampler()), tmp_path, 6)
    assert fit(partial(MixtureLoader, ITEMS, sampler(start_step=0)), tmp_path, 7) == GLOBAL[:2]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_on_two_real_ranks(tmp_path):
    from tests.loading.recorder import fit

    torchrun.run(Path(__file__).with_name("on_two_ranks.py"), tmp_path, ranks=2, log=tmp_path / "log")
    ranks = [json.loads((tmp_path / f"{rank}.json").read_text()) for rank in range(2)]
    for case in ("lightning", "lightning, given ranks", "fabric", "accelerate"):
        assert joined([seen[case] for seen in ranks]) == GLOBAL[:5], case
    assert "world_size=1, but to the Trainer this process is rank 0 of 2" in ranks[0]["lightning, whole batches"]
    for case in ("lightning, DataLoader", "fabric, DataLoader"):
        assert "MixtureLoader" in ranks[0][case]
    assert fit(partial(MixtureLoader, ITEMS, sampler()), tmp_path / "lightning", 9) == GLOBAL[5:9]
