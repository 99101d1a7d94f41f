"""Loading shuffled, bucketed batches of text-to-image samples, and packing them.

LitData runs from an environment of its own, whose Python is named by the variable TENSORMILL_LITDATA.
"""

import json
import os
import random
import shutil
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from benchmarks.harness import Bench, function, tensormill
from benchmarks.in_process import compare

BATCH = 64
SIZES = {
    # The latent's channels and side, the most tokens and their width, and the samples at scale 1.
    "256 pixels, small text encoder": (4, 32, 32, 512, 12_000),
    "512 pixels, CLIP": (4, 64, 77, 768, 6_000),
    "1024 pixels, T5-XXL": (16, 128, 128, 4096, 640),
}
ASPECTS = [(8, 8), (8, 8), (7, 9), (9, 7), (6, 10)]
"""In eighths of the side. A file's number picks one."""


def samples(folder: str, count: int, channels: int, side: int, tokens: int, width: int) -> None:
    """In float16, since LitData cannot store bfloat16."""
    import torch
    from safetensors.torch import save_file

    torch.manual_seed(0)
    for number in range(count):
        height, across = (side * eighths // 8 for eighths in ASPECTS[number % len(ASPECTS)])
        length = int(torch.randint(tokens // 8, tokens + 1, ()))
        sample = {
            "latents": torch.randn(channels, height, across).half(),
            "text": torch.randn(length, width).half(),
            "pooled": torch.randn(width).half(),
            "original_size": torch.tensor([8 * height, 8 * across]),
        }
        save_file(sample, f"{folder}/{number:07}.safetensors")


def collate(items: list[dict[str, Any]]) -> dict[str, Any]:
    """What a trainer writes by hand. It gives the same batch as `dataset.collate`."""
    import torch

    batch = {name: torch.stack([item[name] for item in items]) for name in ("latents", "pooled", "original_size")}
    batch["text"] = torch.nn.utils.rnn.pad_sequence([item["text"] for item in items], batch_first=True)
    batch["text_lengths"] = torch.tensor([len(item["text"]) for item in items])
    return batch


def buckets(folder: str) -> list[list[int]]:
    found = defaultdict(list)
    for number in range(len(os.listdir(folder))):
        found[ASPECTS[number % len(ASPECTS)]].append(number)
    return list(found.values())


def microseconds(batches: Callable[[], Iterable[dict[str, Any]]]) -> float:
    """For each sample of one epoch."""
    start = time.perf_counter()
    count = sum(len(batch["latents"]) for batch in batches())
    return (time.perf_counter() - start) / count * 1e6


def floor(batches: Iterable[dict[str, Any]]) -> float:
    """Microseconds for each sample to fill memory of the batches' size, with one copy for each batch."""
    import numpy as np

    sizes = [(len(batch["latents"]), sum(tensor.nbytes for tensor in batch.values())) for batch in batches]
    counts, lengths = zip(*sizes, strict=True)
    source, target = np.ones(sum(lengths), np.uint8), np.ones(max(lengths), np.uint8)
    start = time.perf_counter()
    for part in np.split(source, np.cumsum(lengths)[:-1]):
        target[: len(part)] = part
    return (time.perf_counter() - start) / sum(counts) * 1e6


def epochs(folder: str, packed: str, streamed: str, with_baselines: bool) -> None:
    import torch
    from safetensors.torch import load_file
    from torch.utils.data import DataLoader

    from tensormill.loading import open_mixture

    paths, shuffler, order = sorted(map(str, Path(folder).iterdir())), random.Random(0), []
    for bucket in buckets(folder):
        shuffler.shuffle(bucket)
        order += [bucket[start : start + BATCH] for start in range(0, len(bucket), BATCH)]
    shuffler.shuffle(order)

    class Files(torch.utils.data.Dataset):
        def __getitem__(self, index: int) -> dict[str, torch.Tensor]:
            return load_file(paths[index])

    torch.set_num_threads(1)  # As in a DataLoader's worker.
    files = DataLoader(Files(), batch_sampler=order, collate_fn=collate)
    expected, times = next(iter(files)), {}
    if with_baselines:
        times["safetensors' load_file on each file"] = min(microseconds(lambda: files) for _ in range(2))
    if with_baselines and streamed:
        command = [os.environ["TENSORMILL_LITDATA"], *function(litdata_epoch, streamed)[1:]]
        times["LitData, a dataset for each bucket"] = float(subprocess.check_output(command).split()[-1])
    dataset, _ = open_mixture(packed, global_batch_size=BATCH)
    loader = DataLoader(dataset, batch_sampler=order, collate_fn=dataset.collate)
    times["open_mixture, first epoch"] = microseconds(lambda: loader)
    times["open_mixture, second epoch"] = microseconds(lambda: loader)
    if with_baselines:
        times["floor: one copy of each batch's bytes"] = floor(loader)
    torch.testing.assert_close(next(iter(loader)), expected, rtol=0, atol=0)
    print(json.dumps(times))


def litdata_convert(folder: str, out: str) -> None:
    """LitData has no bucketed batches, so each bucket becomes a dataset, in its default chunks of 64 MB."""
    from litdata.streaming import Cache
    from safetensors.torch import load_file

    paths = sorted(map(str, Path(folder).iterdir()))
    for number, bucket in enumerate(buckets(folder)):
        Path(out, str(number)).mkdir(parents=True)
        cache = Cache(f"{out}/{number}", chunk_bytes="64MB")
        for position, index in enumerate(bucket):
            cache[position] = load_file(paths[index])
        cache.done()
        cache.merge()


def litdata_epoch(streamed: str) -> None:
    """The better of two. It shuffles chunks and then within each, which is less than a full shuffle."""
    import torch
    from litdata import StreamingDataLoader, StreamingDataset

    torch.set_num_threads(1)
    datasets = [StreamingDataset(str(path), shuffle=True) for path in sorted(Path(streamed).iterdir())]
    loaders = [StreamingDataLoader(dataset, batch_size=BATCH, collate_fn=collate) for dataset in datasets]
    print(min(microseconds(lambda: (batch for loader in loaders for batch in loader)) for _ in range(2)))


def speed(bench: Bench) -> None:
    rival = os.environ.get("TENSORMILL_LITDATA") if bench.with_baselines else None
    for name, (*sizes, count) in SIZES.items():
        data = bench.dataset(samples, bench.scaled(count, 2 * BATCH), *sizes)
        packed, mixture, streamed = (data.with_name(name) for name in ("packed", "mixture", "litdata"))
        subprocess.run(tensormill("pack", data, "--out", packed), check=True)
        subprocess.run(tensormill("mix", packed, "--bucket-by", "latents", "--out", mixture), check=True)
        if rival:
            shutil.rmtree(streamed, ignore_errors=True)
            subprocess.run([rival, *function(litdata_convert, data, streamed)[1:]], check=True)
        title = f"loading: shuffled, padded batches of {BATCH} text-to-image samples ({name})"
        compare(bench, title, epochs, data, mixture, streamed if rival else "")


def rows(folder: str, count: int) -> None:
    """One file of many samples, written in blocks."""
    import numpy as np

    array = np.lib.format.open_memmap(f"{folder}/latents.npy", "w+", np.float16, (count, 8, 32, 32))
    block = np.random.default_rng(0).standard_normal((1000, 8, 32, 32))
    for start in range(0, count, len(block)):
        array[start : start + len(block)] = block[: count - start]


def growth(bench: Bench) -> None:
    def measure(title: str, data: Path, *options: str) -> None:
        command = tensormill("pack", data, "--out", bench.out, "--workers", 1, "--no-report", *options)
        bench.compare(title, {"tensormill, 1 worker": command}, repeat=1)

    for count in (bench.scaled(20_000), bench.scaled(200_000)):
        measure(f"pack: {count:,} text-to-image files", bench.dataset(samples, count, 4, 16, 16, 64))
    for count in (bench.scaled(20_000), bench.scaled(200_000)):
        measure(
            f"pack --batched: one file of {count:,} samples of [8, 32, 32]", bench.dataset(rows, count), "--batched"
        )
