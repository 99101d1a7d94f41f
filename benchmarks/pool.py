"""Pooling against the loop of fairseq's mean_pool.py, and against the I/O alone."""

import math
import os
from pathlib import Path

from benchmarks.harness import Bench, Command, function, tensormill


def speech(folder: str, utterances: int, width: int) -> None:
    import numpy as np
    from npy_append_array import NpyAppendArray

    random = np.random.default_rng(0)
    lengths = random.integers(30, 161, utterances)
    Path(folder, "train.lengths").write_text("".join(f"{length}\n" for length in lengths))
    with NpyAppendArray(f"{folder}/train.npy") as features:
        for group in np.array_split(lengths, 1 + utterances // 200):
            features.append(random.random((group.sum(), width), np.float32))


def original(folder: str, out: str, device: str) -> None:
    """One utterance at a time through torch, appended to the output. It does not flush."""
    import numpy as np
    import torch
    from npy_append_array import NpyAppendArray

    features, start = np.load(f"{folder}/train.npy", mmap_mode="r"), 0
    with (
        NpyAppendArray(f"{out}/train.npy") as pooled,
        open(f"{out}/train.lengths", "w") as lengths,
        torch.no_grad(),
    ):
        for length in map(int, Path(folder, "train.lengths").read_text().split()):
            frames = torch.tensor(features[start : start + length]).to(device)
            start += length
            target = math.ceil(length * 0.5)
            width = math.ceil(length / target)
            if missing := target * width - length:
                frames = torch.cat([frames, frames[-1:].expand(missing, -1)])
            pooled.append(frames.view(target, width, -1).mean(dim=1).cpu().numpy())
            print(target, file=lengths)


def floor(folder: str, out: str) -> None:
    """Read everything, write half, and flush."""
    block = memoryview(bytearray(1 << 20))
    with (
        open(f"{folder}/train.npy", "rb", buffering=0) as source,
        open(f"{out}/half", "wb", buffering=0) as target,
    ):
        while size := source.readinto(block):
            target.write(block[: size // 2])
        os.fsync(target.fileno())


def _ours(bench: Bench, data: Path, *options: object) -> Command:
    return tensormill("pool", data, "--split", "train", "--out", bench.out, "--no-report", *options)


def speed(bench: Bench) -> None:
    count = bench.scaled(20_000)
    data = bench.dataset(speech, count, 512)
    baselines = {
        "original loop on the CPU, not flushed": function(original, data, bench.out, "cpu"),
        "I/O floor": function(floor, data, bench.out),
    }
    commands = {
        "tensormill, 1 worker": _ours(bench, data, "--device", "cpu", "--workers", 1),
        "tensormill, 2 workers": _ours(bench, data, "--device", "cpu", "--workers", 2),
    }
    bench.compare(f"pool: {count:,} utterances of 30 to 160 frames, 512 wide", commands, baselines)


def cuda(bench: Bench) -> None:
    count = bench.scaled(20_000)
    data = bench.dataset(speech, count, 512)
    baselines = {"original loop on CUDA, not flushed": function(original, data, bench.out, "cuda")}
    commands = {
        "tensormill on CUDA": _ours(bench, data, "--device", "cuda"),
        "tensormill on the CPU": _ours(bench, data, "--device", "cpu"),
    }
    bench.compare(f"pool: {count:,} utterances of 30 to 160 frames, 512 wide", commands, baselines)


def growth(bench: Bench) -> None:
    for count in (bench.scaled(20_000), bench.scaled(200_000)):
        data = bench.dataset(speech, count, 128)
        commands = {"tensormill, 1 worker": _ours(bench, data, "--device", "cpu", "--workers", 1)}
        bench.compare(f"pool: {count:,} utterances, 128 wide", commands, repeat=1)
