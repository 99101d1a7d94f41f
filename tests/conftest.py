import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import uuid
from pathlib import Path
from typing import NamedTuple

import pytest
import requests
from hypothesis import HealthCheck, settings

from tensormill.cli.main import execute
from tests.support import gcs_server, s3_server
from tests.support.buckets import Faulty
from tests.support.gcs_server import FakeGcs

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A shell starts a background job with Ctrl-C ignored, and the processes that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

_NO_AWS = {
    **s3_server.KEYS,
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_MAX_ATTEMPTS": "4",
}


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """No test may reach another address. Subprocesses get dead servers and keys, so they never look for others."""
    resolve = socket.getaddrinfo

    def checked(host, *args, **kwargs):
        assert host in ("127.0.0.1", "localhost", None), f"a test tried to reach {host}"
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", checked)
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", "http://127.0.0.1:9")
    for name in [name for name in os.environ if name.startswith(("AWS_", "TENSORMILL_KUBEFLOW_"))]:
        monkeypatch.delenv(name)
    for name, value in _NO_AWS.items():
        monkeypatch.setenv(name, value)
    for name in ("KUBERNETES_SERVICE_HOST", "TENSORMILL_BILLING_PROJECT", "TENSORMILL_TOKEN", "TENSORMILL_DEBUG"):
        monkeypatch.delenv(name, raising=False)


class Ran(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capfd):
    def run(*arguments, expect=0):
        capfd.readouterr()
        ran = Ran(execute(list(map(str, arguments))), *capfd.readouterr())
        assert ran.code == expect, ran.err
        assert "Traceback" not in ran.err
        return ran

    return run


@pytest.fixture
def pipeline(cli):
    def run(name, /, *options, expect=0, **parameters):
        return cli(
            "run", name, *options, *(f"--param={key}={value}" for key, value in parameters.items()), expect=expect
        )

    return run


@pytest.fixture(scope="session")
def real():
    if "TENSORMILL_REAL_DATA" not in os.environ:
        pytest.skip("TENSORMILL_REAL_DATA is not set")
    return Path(os.environ["TENSORMILL_REAL_DATA"]).absolute()


@pytest.fixture(scope="session")
def emulator():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    # With the default backlog of 5, concurrent requests stall for many seconds.
    script = (
        "import http.server, runpy; http.server.HTTPServer.request_queue_size = 256; "
        "runpy.run_module('gcp_storage_emulator', run_name='__main__')"
    )
    command = [sys.executable, "-c", script, "start", "-H", "127.0.0.1", "--port", str(port), "--in-memory", "-q"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            for _ in range(300):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


@pytest.fixture
def bucket(emulator, monkeypatch, loopback_only):
    """A new bucket on gcp-storage-emulator."""
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", emulator)
    name = f"b{uuid.uuid4().hex[:12]}"
    requests.post(f"{emulator}/storage/v1/b", json={"name": name}, timeout=30).raise_for_status()
    return f"gs://{name}"


@pytest.fixture
def fake_gcs(monkeypatch, loopback_only):
    """A server that pages, honours preconditions and injects faults, which the emulator does not."""
    with FakeGcs() as server:
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", server.url)
        yield server


@pytest.fixture(scope="session")
def seaweedfs():
    if not shutil.which("weed"):
        reason = "SeaweedFS's `weed` is not on PATH. conda-forge has it, in the package seaweedfs."
        if os.environ.get("CI") == "true":
            pytest.fail(reason)
        pytest.skip(reason)
    with s3_server.seaweedfs() as url:
        yield url


@pytest.fixture
def s3(seaweedfs, monkeypatch, loopback_only):
    """A new folder on SeaweedFS."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", seaweedfs)
    return f"s3://{s3_server.BUCKET}/{uuid.uuid4().hex[:12]}"


@pytest.fixture
def faulty_s3(s3, seaweedfs, monkeypatch):
    monkeypatch.setattr("tensormill.storage.s3.client.FIRST_DELAY_SECONDS", 0.001)
    client, folder = s3_server.client(seaweedfs), s3.rpartition("/")[2]

    def put(name, data, encoding=None):
        described = {"ContentEncoding": encoding} if encoding else {}
        client.put_object(Bucket=s3_server.BUCKET, Key=f"{folder}/{name}", Body=data, **described)

    with s3_server.Proxy(seaweedfs) as proxy:
        monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.url)
        yield Faulty(s3, proxy, put, lambda status: s3_server.error(status, "SlowDown"))


@pytest.fixture
def faulty_gcs(fake_gcs, monkeypatch):
    from tensormill.storage.gcs import store as gcs

    monkeypatch.setattr(gcs, "RETRY", gcs.RETRY.with_delay(initial=0.001, maximum=0.002).with_timeout(4))
    fake_gcs.page_size = 7

    def put(name, data, encoding=None):
        fake_gcs.put(f"root/{name}", data, encoding)

    return Faulty("gs://fake/root", fake_gcs, put, gcs_server.error)


@pytest.fixture(params=["gcs", "s3"])
def faulty(request):
    return request.getfixturevalue(f"faulty_{request.param}")
