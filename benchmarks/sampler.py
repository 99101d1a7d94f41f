"""Drawing indices, and resuming."""

import importlib.util
import inspect
import itertools
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.harness import Bench
from benchmarks.in_process import Cases, compare, print_times

BATCH = 256
SIZES = [1_281_167 // share for share in (1, 2, 4, 8)]
WEIGHTS = [0.4, 0.3, 0.2, 0.1]
BUCKETS = 40


def _variants() -> dict[str, Callable[[], Any]]:
    """By the end of a case's name, what makes its sampler. `--against` may run a release that has only the first."""
    from tensormill.loading import MixtureSampler

    plain = partial(MixtureSampler, SIZES, WEIGHTS, seed=0, global_batch_size=BATCH)
    if "buckets" not in inspect.signature(MixtureSampler).parameters:
        return {"": plain}
    random = np.random.default_rng(0)  # The buckets' sizes are very unequal, as those of aspect ratios are.
    buckets = [np.minimum(random.geometric(0.2, size), BUCKETS).astype(np.uint8) for size in SIZES]
    return {
        "": partial(plain, rotate=False),
        ", rotated": partial(plain, rotate=True),
        f", {BUCKETS} buckets": partial(plain, buckets=buckets),
    }


def _draw(sampler: Any, count: int) -> None:
    sum(1 for _ in itertools.islice(sampler, count // BATCH))


def _resume(sampler: Any, step: int, count: int) -> None:
    for offset in range(count):
        sampler.load_state_dict(sampler.state_dict() | {"step": step + offset})
        next(iter(sampler))


def indices(with_baselines: bool) -> None:
    ours: Cases = {f"MixtureSampler{name}": (4_000_000, partial(_draw, make())) for name, make in _variants().items()}
    print_times(ours, _index_baselines() if with_baselines else {})


def _index_baselines() -> Cases:
    import torch

    probabilities = torch.tensor(WEIGHTS)

    def draw(count: int) -> list[int]:
        return [torch.multinomial(probabilities, 1).item() for _ in range(count)]

    cases: Cases = {"torch.multinomial for each item": (100_000, draw)}
    if importlib.util.find_spec("grain"):
        import grain

        mixed = grain.MapDataset.mix([grain.MapDataset.range(n).shuffle(0).repeat() for n in SIZES], WEIGHTS)
        cases["Grain's MapDataset.mix, shuffled"] = (100_000, lambda n: [mixed[index] for index in range(n)])
    else:
        print("To include Grain: pip install grain", file=sys.stderr)
    return cases


def restoring(_with_baselines: bool) -> None:
    cases: Cases = {}
    for name, make in _variants().items():
        for power in (2, 10):
            cases[f"at step 10^{power}{name}"] = (300, partial(_resume, make(), 10**power))
    print_times(cases, {})


def making(_with_baselines: bool) -> None:
    def repeat(make: Callable[[], Any], count: int) -> None:
        for _ in range(count):
            make()

    bucketed = {name: make for name, make in _variants().items() if "buckets" in name}
    print_times({f"MixtureSampler{name}": (5, partial(repeat, make)) for name, make in bucketed.items()}, {})


def speed(bench: Bench) -> None:
    compare(bench, f"sampler: one index from four sources of up to {SIZES[0]:,}", indices)
    compare(bench, "sampler: restoring a state and taking a batch", restoring)
    compare(bench, f"sampler: making one for {sum(SIZES):,} samples", making)
