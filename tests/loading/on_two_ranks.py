"""test_frameworks.py runs this under torchrun. Each rank writes what every way of loading gave it."""

import itertools
import json
import os
import sys
from functools import partial
from pathlib import Path

from torch.utils.data import DataLoader

from tensormill import UsageError
from tensormill.loading import MixtureLoader, MixtureSampler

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

    from tests.loading.recorder import fit

    def under_lightning(name, made):
        return fit(partial(MixtureLoader, ITEMS, made), folder / name, 5, devices=2)

    seen = {
        "lightning": under_lightning("lightning", sampler()),
        "lightning, given ranks": under_lightning("given", sampler(rank=rank, world_size=2)),
        "lightning, whole batches": refusal(lambda: under_lightning("whole", sampler(world_size=1))),
        "lightning, DataLoader": refusal(lambda: fit(lambda trainer: loader_of(sampler()), folder / "own", 5, 2)),
    }
    fabric = lightning.Fabric(accelerator="cpu", devices=2)
    fabric.launch()
    seen["fabric"] = first_batches(MixtureLoader(ITEMS, sampler(), trainer=fabric))
    seen["fabric, DataLoader"] = refusal(lambda: fabric.setup_dataloaders(loader_of(sampler())))
    accelerator = Accelerator(cpu=True)
    seen["accelerate"] = first_batches(accelerator.prepare(MixtureLoader(ITEMS, sampler(), trainer=accelerator)))
    (folder / f"{rank}.json").write_text(json.dumps(seen))
    accelerator.wait_for_everyone()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(os.environ["RANK"]))
