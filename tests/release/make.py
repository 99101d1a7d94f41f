"""Records what a release stores, and its interface. Run it with that release's Python, from the repository's root:

    PYTHON -m tests.release.make /mnt/example tests/release/VERSION

Outputs name the folder that they were written in, so the first argument should be a neutral one.
"""

import functools
import itertools
import json
import os
import pickle
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

from tests.release import interface

COMMANDS = {
    "statistics": "stats input/tensors --key latent --bins 8 --export q01-q99,openpi,lerobot --no-report",
    "channels": "stats input/plain/train --key vae_output --axis 0 --bins 8 --no-report",
    "pooled": "pool input/speech --split train,valid --device cpu --no-report",
    "flat": "shard input/splits --shards 2 --no-report",
    "torch": "shard input/splits --shards 2 --use-torch --no-report",
    "ranking.tsv": "search flat --queries input/queries --top 3",
    "validation": "validate input/plain --no-report",
    "plain": "pack input/plain --split train --unit-size 1500 --no-report",
    "flipped": "pack input/flipped --split train --no-report",
    "mixture": "mix plain flipped --weights 3,1 --seed 7 --no-report",
    "mixing.yaml": "compile mixing --cluster cluster.yaml",
    "workflow.yaml": "compile packing --target argo --cluster cluster.yaml",
}
"""Each output's name, and the command that writes it when given `--out`."""

CLUSTER = """\
image: registry.example.com/team/tensormill:0.1.0
gpu_image: registry.example.com/team/tensormill:0.1.0-cuda
pvc: datasets:/data
credentials_secret: gcs-key
credentials_key: account.json
pull_secret: registry-login
node_selector: {pool: batch}
gpu_node_selector: {accelerator: l4}
tolerations:
  - {key: spot, operator: Exists, effect: NoSchedule}
resources: {cpu: 3, memory: 6Gi}
gpu_resources: {cpu: 500m, memory: 12Gi}
parallelism: 16
"""
PARAMETERS = """\
speech_uri: input/speech
output_uri: preprocess
speech_splits: [train]
use-gpu: no
workers: 1
"""


def write_inputs(root):
    random = np.random.default_rng(0)

    def path(name):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        return root / name

    for number in range(3):
        np.savez(path(f"tensors/{number}.npz"), latent=random.normal(size=(5, 3)).astype(np.float32))
    for (label, name), number in itertools.product(enumerate(("ant", "bee")), range(2)):
        latent = random.normal(size=(2, 2, 3)).astype(np.float32)
        np.savez(path(f"plain/train/{name}/{number}.npz"), vae_output=latent, label=np.int32(label))
        np.savez(path(f"flipped/train/{name}/{number}.npz"), vae_output=latent[..., ::-1], label=np.int32(label))
    for split, lengths in (("train", [7, 0, 6]), ("valid", [5])):
        np.save(path(f"speech/{split}.npy"), random.normal(size=(sum(lengths), 3)).astype(np.float32))
        path(f"speech/{split}.lengths").write_text("".join(f"{length}\n" for length in lengths))
        path(f"speech/{split}.wrd").write_text("WORD\n" * len(lengths))
    for number, folder in enumerate(("splits/split00", "splits/split01", "queries")):
        ids = np.arange(3) + 10 * number
        np.save(path(f"{folder}/cls_pids.npy"), ids)
        np.save(path(f"{folder}/cls_reps.npy"), random.normal(size=(3, 4)).astype(np.float16))
        np.save(path(f"{folder}/tok_pids.npy"), ids[[0, 0, 2, 1, 2]])
        np.save(path(f"{folder}/tok_reps.npy"), random.normal(size=(5, 2)).astype(np.float16))
        path(f"{folder}/offsets.pkl").write_bytes(pickle.dumps({9: (0, 3), 4: (3, 2)}))


def run(command, expect=0):
    code = subprocess.run([sys.executable, "-m", "tensormill", *shlex.split(command)], check=False).returncode
    if code != expect:
        sys.exit(f"`{command}` ended with {code}, not {expect}.")


def write_unfinished():
    """A bad last file stops the run, which leaves its plan and the earlier units' results."""
    Path("input/tensors/9.npz").touch()
    run(f"{COMMANDS['statistics']} --unit-size 1 --workers 1 --out unfinished", expect=65)
    Path("input/tensors/9.npz").unlink()


def write_states():
    """Each state, and what came next."""
    from tensormill import loading

    def record(owner, items):
        list(itertools.islice(items, 5))
        return {"state": owner.state_dict(), "next": list(itertools.islice(items, 20))}

    sampler = loading.open_mixture("mixture", global_batch_size=4)[1]
    large = loading.MixtureSampler([10**6, 1000, 7], [0.5, 0.3, 0.2], seed=3, global_batch_size=4, start_step=10**9)
    weights = loading.WeightIterator([1, 2, 3], seed=5)
    native = loading.NativeCheckpointableIterator(range(100))
    nested = loading.NativeCheckpointableIterator(loading.WeightIterator([1, 2, 3], seed=6))
    categorical = loading.CategoricalDataset([range(20), range(100, 107)], seed=2)
    categorical.set_epoch(3)
    states = {
        "mixture": record(sampler, iter(sampler)),
        "sampler": record(large, iter(large)),
        "weights": record(weights, weights),
        "native": record(native, native),
        "nested": record(nested, nested),
        "categorical": list(categorical),
    }
    Path("states.json").write_text(json.dumps(states) + "\n")


def write_orders():
    """The first batches of each rank, for the stored mixture and for samplers with awkward sizes and weights."""
    from tensormill import loading

    def ranks(make, world_size):
        return [list(itertools.islice(make(rank=rank, world_size=world_size), 12)) for rank in range(world_size)]

    mixture = functools.partial(loading.open_mixture, "mixture", global_batch_size=8)
    recipes = [
        {"sizes": [40, 9], "weights": [3, 1], "seed": 0, "global_batch_size": 8},
        {"sizes": [1, 0, 2**40, 3, 17], "weights": [0.1, 0, 1 / 3, 2, 0.7], "seed": -5, "global_batch_size": 12},
        {"sizes": [1000], "weights": [1], "seed": 2**70, "global_batch_size": 4, "start_step": 10**30},
    ]
    orders = {
        "mixture": ranks(lambda **seat: mixture(**seat)[1], 4),
        "samplers": [[recipe, ranks(functools.partial(loading.MixtureSampler, **recipe), 4)] for recipe in recipes],
    }
    Path("orders.json").write_text(json.dumps(orders) + "\n")


def main(work, target):
    target.mkdir()
    described = {part: interface.snapshot(part) for part in interface.PARTS}
    (target / "interface.json").write_text(json.dumps(described, indent=1) + "\n")
    work.mkdir()
    os.chdir(work)
    write_inputs(work / "input")
    Path("cluster.yaml").write_text(CLUSTER)
    Path("parameters.yaml").write_text(PARAMETERS)
    for name, command in COMMANDS.items():
        run(f"{command} --out {name}")
    run("run preprocess --params parameters.yaml")
    write_unfinished()
    write_states()
    write_orders()
    shutil.copytree(work, target / "stored")


if __name__ == "__main__":
    main(*(Path(argument).absolute() for argument in sys.argv[1:]))
