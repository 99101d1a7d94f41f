"""An epoch from a bucket that is ten times the cache, in SeaweedFS with 20 ms added to each request.

LitData runs from an environment of its own, whose Python is named by the variable TENSORMILL_LITDATA. It downloads
only over TLS, so every reader does.
"""

import itertools
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks import s3, text_to_image
from benchmarks.harness import Bench, function, tensormill

BATCH = 64
SHARDS, WINDOW = 100, 6
"""The cache holds ten shards, which is the window and those that are fetched ahead."""
OFFLINE = {
    "AWS_REGION": "us-east-1",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "LITDATA_DISABLE_VERSION_CHECK": "1",
}
"""No reader contacts anything but the relay."""
LITDATA_PATIENCE = {"MAX_WAIT_TIME": "10"}
"""Seconds for a chunk. With several workers and a small cache, it may wait for one that never comes."""


def epoch(name: str, cache: str, limit: int, workers: int) -> None:
    """Prints the seconds from opening to the last batch."""
    from tensormill.loading import MixtureLoader, open_mixture

    start = time.perf_counter()
    dataset, sampler = open_mixture(f"s3://tests/{name}", global_batch_size=BATCH, cache_dir=cache, cache_limit=limit)
    batches = iter(MixtureLoader(dataset, sampler, trainer=None, num_workers=workers))
    sum(1 for _ in itertools.islice(batches, len(dataset) // BATCH))
    print(time.perf_counter() - start)


def litdata_convert(rows: str, out: str, chunk_bytes: int) -> None:
    import numpy as np
    import torch
    from litdata.streaming import Cache

    Path(out).mkdir(parents=True)
    cache = Cache(out, chunk_bytes=chunk_bytes)
    for position, row in enumerate(np.load(rows, mmap_mode="r")):
        cache[position] = {"latents": torch.tensor(row)}
    cache.done()
    cache.merge()


def litdata_epoch(name: str, cache: str, limit: int, workers: int) -> None:
    from litdata import StreamingDataLoader, StreamingDataset

    start = time.perf_counter()
    dataset = StreamingDataset(f"s3://tests/{name}", cache_dir=cache, max_cache_size=limit, shuffle=True)
    sum(1 for _ in StreamingDataLoader(dataset, batch_size=BATCH, num_workers=workers))
    print(time.perf_counter() - start)


def _bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.iterdir() if path.is_file())


def _mix(data: Path, out: Path, *options: str) -> int:
    """Returns the pack's size."""
    unit_size = _bytes(data) // SHARDS
    subprocess.check_output(tensormill("pack", data, "--out", out / "pack", "--unit-size", unit_size, *options))
    subprocess.check_output(tensormill("mix", out / "pack", "--out", out / "mix", "--window", WINDOW))
    return _bytes(out / "pack")


def _certificate(path: Path) -> str:
    """Writes a self-signed one for the relay, with its key."""
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=relay -addext subjectAltName=IP:127.0.0.1"
    request += " -addext basicConstraints=critical,CA:FALSE -keyout -"
    path.write_bytes(subprocess.check_output(request.split(), stderr=subprocess.DEVNULL))
    return str(path)


def speed(bench: Bench) -> None:
    if not shutil.which("weed") or bench.against:
        print("\nstreaming: left out. It needs SeaweedFS's `weed` on PATH, and does not run with --against.")
        return
    served = bench.folder / "served"
    shutil.rmtree(served, ignore_errors=True)
    readers = {}  # The Python, the function, what it opens, and the size of that.
    rows = bench.dataset(text_to_image.rows, bench.scaled(40_000, 20 * SHARDS))
    if rival := os.environ.get("TENSORMILL_LITDATA") if bench.with_baselines else None:
        convert = function(litdata_convert, rows / "latents.npy", served / "litdata", _bytes(rows) // SHARDS)
        subprocess.run([rival, *convert[1:]], check=True, env=os.environ | OFFLINE)
        readers["LitData"] = rival, litdata_epoch, "litdata", _bytes(served / "litdata")
    readers["tensormill"] = sys.executable, epoch, "rows/mix", _mix(rows, served / "rows", "--batched")
    pictures = bench.dataset(text_to_image.samples, bench.scaled(20_000, 20 * SHARDS), 4, 32, 16, 256)
    readers["tensormill, pictures in 4 buckets"] = (
        sys.executable,
        epoch,
        "pictures/mix",
        _mix(pictures, served / "pictures"),
    )

    certificate = _certificate(bench.folder / "relay.pem")
    serve = function(s3.serve, 0, served, certificate)
    with subprocess.Popen(serve, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        variables = dict(pair.split("=") for pair in server.stdout.readline().split())
        if not variables:
            sys.exit("streaming: the server did not start.")
        own = {name: value for name, value in os.environ.items() if not name.startswith(("AWS_", "LIGHTNING_"))}
        environment = (
            own | OFFLINE | LITDATA_PATIENCE | variables | {"AWS_CA_BUNDLE": certificate, "SSL_CERT_FILE": certificate}
        )

        def sent() -> int:
            print(file=server.stdin, flush=True)
            return int(server.stdout.readline())

        runs, failures = defaultdict(list), Counter()
        for _, workers, (label, reader) in itertools.product(range(bench.repeat), (0, 2), readers.items()):
            python, read, name, size = reader
            shutil.rmtree(bench.out, ignore_errors=True)
            before, command = sent(), [python, *function(read, name, bench.out, size // 10, workers)[1:]]
            ran = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=read is epoch)
            if ran.returncode:
                failures[f"{label}, {workers} workers"] += 1
                continue
            seconds = float(ran.stdout.split()[-1])
            runs[f"{label}, {workers} workers"].append((seconds, size / 2**20, (sent() - before) / size))
    shutil.rmtree(served)
    print(f"\nstreaming: an epoch of {SHARDS} shards, with a cache of a tenth, and 20 ms added to each request")
    print(f"{'':50}{'seconds':>9}{'MiB':>8}{'most downloaded':>17}")
    for label, measured in runs.items():
        seconds, sizes, downloaded = zip(*measured, strict=True)
        print(f"  {label:48}{statistics.median(seconds):9.2f}{sizes[0]:8.0f}{max(downloaded):16.2f}x", flush=True)
    for label, count in failures.items():
        print(f"  {label} failed in {count} of {bench.repeat} runs.")
