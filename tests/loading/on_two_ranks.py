"""test_frameworks.py runs this under torchrun. Each rank writes what every way of loading gave it."""

import itertools
import json
import os
import sys
from pathlib import Path

from torch.utils.data import DataLoader
from torchdata.stateful_dataloader import StatefulDataLoader

from tensormill import UsageError
from tensormill.loading import MixtureSampler

ITEMS = range(40)


def sampler(**options):
    buckets = [[0, 1, 1] * 10, [0, 2] * 5]
    return MixtureSampler([30, 10], [3, 1], seed=2, global_batch_size=8, buckets=buckets, **options)


def loader_of(batch_sampler, **options):
    return DataLoader(ITEMS, batch_sampler=batch_sampler, **options)


def first_batches(loader):
    return [batch.tolist() for batch in itertools.islice(loader, 5)]


def refusal(action):
    try:
        action()
    except UsageError as error:
        return str(error)
    return "It was not refused."


def main(folder, rank):
    import lightning
    from accelerate import Accelerator
    from accelerate.data_loader import prepare_data_loader

    from tests.loading.recorder import fit

    def under_lightning(name, made, **options):
        return fit(StatefulDataLoader(ITEMS, batch_sampler=made), folder / name, 5, devices=2, **options)

    found = {
        "lightning": under_lightning("lightning", sampler()),
        "lightning, given ranks": under_lightning("given", sampler(rank=rank, world_size=2)),
        "lightning, no distributed sampler": under_lightning("own", sampler(), use_distributed_sampler=False),
        "lightning, whole batches": refusal(lambda: under_lightning("whole", sampler(world_size=1))),
    }
    fabric = lightning.Fabric(accelerator="cpu", devices=2)
    fabric.launch()
    found["fabric"] = first_batches(fabric.setup_dataloaders(loader_of(sampler())))
    accelerator = Accelerator(cpu=True)
    found["accelerate"] = first_batches(accelerator.prepare(loader_of(sampler(rank=rank, world_size=2))))
    if rank == 0:  # The first rank reads for all, and is refused before it sends anything.
        dispatched = prepare_data_loader(loader_of(sampler()), put_on_device=True, dispatch_batches=True)
        found["accelerate, dispatched"] = refusal(lambda: first_batches(dispatched))
    (folder / f"{rank}.json").write_text(json.dumps(found))
    accelerator.wait_for_everyone()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(os.environ["RANK"]))
