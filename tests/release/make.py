"""Records what a release stores, and its interface. Run it with that release's Python:

    PYTHON -m tests.release.make /tmp/tm RELEASE_SOURCE tests/release/COMMIT

Outputs name the folder that they were written in, so the first argument should be a neutral one. The second is the
release's source tree, whose manual says which names are public.
"""

import itertools
import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np

from tensormill import loading
from tensormill.cli.main import execute
from tests.release import interface

COMMANDS = {
    "features": "stats input/robot/monday --key state,action --bins 8 --no-report",
    "tuesday": "stats input/robot/tuesday --key state,action --bins 8 --no-report",
    "merged": "merge features tuesday --no-report",
    "drift": "drift tuesday --baseline features --no-report",
    "validation": "validate input/classes --no-report",
    "kinds": "validate input/cache --no-report",
    "photos": "pack input/cache --unit-size 3000 --no-report",
    "drawings": "pack input/drawings --no-report",
    "classes": "pack input/classes --split train --no-report",
    "mixture": "mix photos drawings --weights 3,1 --seed 7 --no-report",
    "bucketed": "mix photos drawings --weights 1,2 --seed 8 --bucket-by latents --no-report",
    "baseline": "stats input/classes/train --key vae_output --axis 0 --bins 8 --no-report",
}
"""Each output's name, and the command that writes it when given `--out`."""

PARAMETERS = """\
latents_uri: input/classes
baseline_uri: preprocess
latents_axis: 0
output_uri: preprocess
workers: 1
"""

HANDWRITTEN_SCHEMA = {
    "kinds": [
        {
            "name": "pictures",
            "fields": {
                "latents_*": {"dtype": "float16", "shape": [4, None, None]},
                "alpha_mask": {"dtype": ["float32", "bool"], "optional": True},
            },
        },
        {"name": "captions", "files": ["*_te.npz"], "fields": {"text": {"dtype": "float32", "shape": [None, 3]}}},
    ]
}

SAMPLERS = [
    {"sizes": [40, 9], "weights": [3, 1], "seed": 0, "global_batch_size": 8},
    {"sizes": [1, 0, 2**40, 3, 17], "weights": [0.1, 0, 1 / 3, 2, 0.7], "seed": -5, "global_batch_size": 12},
    {"sizes": [5, 3], "weights": [1, 2], "seed": 2, "global_batch_size": 4, "buckets": [[0, 1, 0, 7, 1], [1, 0, 1]]},
]


def write_inputs(root):
    random = np.random.default_rng(0)

    def save(name, **arrays):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        np.savez(root / name, **arrays)

    def values(dtype, *shape):
        return random.normal(size=shape).astype(dtype)

    for day, number in itertools.product(("monday", "tuesday"), range(2)):
        save(f"robot/{day}/{number}.npz", state=values("f2", 20, 3), action=values("f4", 20, 2))
    for (label, name), number in itertools.product(enumerate(("ant", "bee")), range(2)):
        save(f"classes/train/{name}/{number}.npz", vae_output=values("f2", 2, 2, 3), label=np.int32(label))
    for folder, count in (("cache", 6), ("drawings", 3)):
        for number in range(count):
            height, width = (2, 3) if number % 2 else (3, 2)
            save(f"{folder}/{number}_flux.npz", **{f"latents_{height}x{width}": values("f2", 4, height, width)})
            save(f"{folder}/{number}_flux_te.npz", text=values("f4", number + 1, 3))


def run(command):
    if code := execute(shlex.split(command)):
        sys.exit(f"`{command}` ended with {code}.")


def record_order(make):
    """The first batches of each of four ranks, a state, and the global batches that came after it."""
    ranks = [list(itertools.islice(make(rank=rank, world_size=4), 12)) for rank in range(4)]
    sampler = make(start_step=10**9)
    batches = iter(sampler)
    next(batches)
    return {"ranks": ranks, "state": sampler.state_dict(), "next": list(itertools.islice(batches, 12))}


def write_orders():
    def of_mixture(name):
        return record_order(lambda **options: loading.open_mixture(name, global_batch_size=8, **options)[1])

    def of_sampler(recipe):
        return record_order(lambda **options: loading.MixtureSampler(**recipe, **options))

    recipes = [recipe | {"rotate": True} for recipe in SAMPLERS]
    orders = {
        "mixtures": {name: of_mixture(name) for name in ("mixture", "bucketed")},
        "samplers": [[recipe, of_sampler(recipe)] for recipe in recipes],
    }
    Path("orders.json").write_text(json.dumps(orders) + "\n")


def write_reference():
    from kfp import dsl

    from tensormill import components

    components.reference.python_func("photos", dsl.Dataset(uri=str(Path("reference").absolute())))


def write_interface(source, target):
    for_maintainers = ("development.md", "benchmarks.md", "cluster-tests.md")
    pages = [source / "README.md", *source.glob("docs/*.md"), *source.glob("examples/*.py")]
    manual = "\n".join(page.read_text() for page in pages if page.name not in for_maintainers)
    described = {part: interface.snapshot(part) for part in interface.PARTS}
    described["python"] = interface.documented(described["python"], manual)
    (target / "interface.json").write_text(json.dumps(described, indent=1) + "\n")


def main(work, source, target):
    target.mkdir()
    write_interface(source, target)
    work.mkdir()
    os.chdir(work)
    write_inputs(work / "input")
    Path("parameters.yaml").write_text(PARAMETERS)
    Path("handwritten.json").write_text(json.dumps(HANDWRITTEN_SCHEMA, indent=1) + "\n")
    for name, command in COMMANDS.items():
        run(f"{command} --workers 1 --out {name}")
    run("validate input/cache --schema handwritten.json --workers 1 --no-report --out checked")
    shutil.rmtree("checked")
    for _ in range(2):  # The second run has the first for its baseline.
        run("run preprocess --params parameters.yaml")
    write_orders()
    write_reference()
    shutil.copytree(work, target / "stored")


if __name__ == "__main__":
    main(*(Path(argument).absolute() for argument in sys.argv[1:]))
