"""Many small objects in SeaweedFS, behind a loopback relay that adds 20 ms to each request."""

import shutil
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

from benchmarks.harness import Bench, function, tensormill

SOURCE = "s3://tests/in"
DELAY_SECONDS = 0.02


def serve(objects: int, folder: str = "", certificate: str = "") -> None:
    """Prints the variables that lead to the server, and runs until its input is closed.

    It also serves the files in `folder`. With the path of a certificate and its key, the relay speaks TLS.
    """
    import asyncio
    import io

    import numpy as np

    from tests.support import s3_server

    with s3_server.seaweedfs() as url:
        client = s3_server.client(url)
        for index in range(objects):
            np.save(stream := io.BytesIO(), np.random.default_rng(index).standard_normal((64, 32), np.float32))
            client.put_object(Bucket=s3_server.BUCKET, Key=f"in/{index:06d}.npy", Body=stream.getvalue())
        for path in filter(Path.is_file, Path(folder).rglob("*") if folder else ()):
            client.put_object(Bucket=s3_server.BUCKET, Key=str(path.relative_to(folder)), Body=path.read_bytes())
        asyncio.run(relay(int(url.rpartition(":")[2]), s3_server.KEYS, certificate))


async def relay(server_port: int, keys: dict[str, str], certificate: str) -> None:
    """It passes bytes on without parsing them, to leave the cores to the server and the command.

    It answers each line of its input with the number of bytes that the server has sent so far.
    """
    import asyncio
    import ssl

    sent, tls, carrying = 0, None, []
    if certificate:
        (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate)

    async def carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, delay: float) -> None:
        nonlocal sent
        with closing(writer), suppress(OSError):
            while data := await reader.read(1 << 20):
                if delay:
                    await asyncio.sleep(delay)
                else:
                    sent += len(data)
                writer.write(data)

    async def connect(from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        from_server, to_server = await asyncio.open_connection("127.0.0.1", server_port)
        both = carry(from_client, to_server, DELAY_SECONDS), carry(from_server, to_client, 0)
        carrying.append(asyncio.gather(*both))  # The loop itself keeps only weak references.

    server = await asyncio.start_server(connect, "127.0.0.1", 0, backlog=256, ssl=tls)
    url = f"{'https' if tls else 'http'}://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    variables = {**keys, "AWS_ENDPOINT_URL_S3": url}
    print(*(f"{name}={value}" for name, value in variables.items()), flush=True)
    while await asyncio.to_thread(sys.stdin.readline):
        print(sent, flush=True)


def one_by_one() -> None:
    """Download each object once, and compute nothing."""
    import botocore.session

    client = botocore.session.Session().create_client("s3", "us-east-1")
    for page in client.get_paginator("list_objects_v2").paginate(Bucket="tests", Prefix="in/"):
        for item in page["Contents"]:
            client.get_object(Bucket="tests", Key=item["Key"])["Body"].read()


def speed(bench: Bench) -> None:
    if not shutil.which("weed") or bench.against:
        print("\ns3: left out. It needs SeaweedFS's `weed` on PATH, and does not run with --against.")
        return
    objects = bench.scaled(2000)
    with subprocess.Popen(function(serve, objects), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        variables = server.stdout.readline().split()
        if not variables:
            sys.exit("s3: the server did not start.")
        stats = tensormill("stats", SOURCE, "--out", bench.out, "--workers", 1, "--no-report")
        bench.compare(
            f"s3: {objects:,} objects of 8 KiB, with 20 ms added to each request",
            {"tensormill stats, both passes, 1 worker": ["env", *variables, *stats]},
            {"reading each object once, one by one": ["env", *variables, *function(one_by_one)]},
        )
