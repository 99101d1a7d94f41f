"""Drawing indices, and resuming."""

import importlib.util
import itertools
import sys

from benchmarks.harness import Bench
from benchmarks.in_process import Cases, compare, print_times

BATCH = 256
SIZES = [1_281_167 // share for share in (1, 2, 4, 8)]
WEIGHTS = [0.4, 0.3, 0.2, 0.1]


def _sample(count: int, step: int = 0) -> None:
    from tensormill.loading import MixtureSampler

    sampler = MixtureSampler(SIZES, WEIGHTS, seed=0, global_batch_size=BATCH)
    sampler.load_state_dict(sampler.state_dict() | {"step": step})
    sum(1 for _ in itertools.islice(sampler, max(1, count // BATCH)))


def indices(with_baselines: bool) -> None:
    print_times({"MixtureSampler": (4_000_000, _sample)}, _index_baselines() if with_baselines else {})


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
    print_times({"at step 10^10": (100, lambda count: [_sample(BATCH, 10**10) for _ in range(count)])}, {})


def speed(bench: Bench) -> None:
    compare(bench, f"sampler: one index from four sources of up to {SIZES[0]:,}", indices)
    compare(bench, "sampler: restoring a state and taking a batch", restoring)
