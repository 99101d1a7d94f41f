"""Many small objects behind a loopback server that adds 20 ms to each request."""

import subprocess
import sys

from benchmarks.harness import Bench, function, tensormill

SOURCE = "gs://fake/in"


def serve(objects: int) -> None:
    import io

    import numpy as np

    from tests.support.gcs_server import FakeGcs

    with FakeGcs(latency=0.02, page_size=1000) as server:
        for index in range(objects):
            np.save(stream := io.BytesIO(), np.random.default_rng(index).standard_normal((64, 32), np.float32))
            server.put(f"in/{index:06d}.npy", stream.getvalue())
        print(server.url, flush=True)
        sys.stdin.read()


def one_by_one() -> None:
    """Download each object once, and compute nothing."""
    from google.auth.credentials import AnonymousCredentials
    from google.cloud.storage import Client

    for blob in Client(project=None, credentials=AnonymousCredentials()).list_blobs("fake", prefix="in/"):
        blob.download_as_bytes()


def speed(bench: Bench) -> None:
    objects = bench.scaled(2000)
    with subprocess.Popen(function(serve, objects), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        emulated = ["env", f"STORAGE_EMULATOR_HOST={server.stdout.readline().strip()}"]
        stats = tensormill("stats", SOURCE, "--out", bench.out, "--workers", 1, "--no-report")
        bench.compare(
            f"gcs: {objects:,} objects of 8 KiB, with 20 ms added to each request",
            {"tensormill stats, both passes, 1 worker": [*emulated, *stats]},
            {"reading each object once, one by one": [*emulated, *function(one_by_one)]},
        )
