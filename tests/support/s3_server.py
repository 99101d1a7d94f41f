"""A real S3 server on loopback, and a proxy in front of it that can misbehave."""

import http.client
import json
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import botocore.session
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.config import Config
from botocore.credentials import Credentials
from botocore.exceptions import BotoCoreError, ClientError

from tests.support.http import Loopback, Reply

BUCKET = "tests"
KEYS = {"AWS_ACCESS_KEY_ID": "writer", "AWS_SECRET_ACCESS_KEY": "writer-secret"}
READ_ONLY_KEYS = {"AWS_ACCESS_KEY_ID": "reader", "AWS_SECRET_ACCESS_KEY": "reader-secret"}
_PORTS = [f"{server}.port{kind}" for server in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]


def client(url):
    """botocore's own client, with nothing of tensormill's."""
    config = Config(retries={"total_max_attempts": 1}, request_checksum_calculation="when_required")
    keys = {name.lower(): value for name, value in KEYS.items()}
    return botocore.session.Session().create_client("s3", "us-east-1", endpoint_url=url, config=config, **keys)


@contextmanager
def seaweedfs():
    """Starts `weed` with one empty bucket, and gives its URL."""
    with ExitStack() as probes:
        ports = {name: probes.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for name in _PORTS}
    with tempfile.TemporaryDirectory(prefix="weed-") as folder:
        identities = [_identity(KEYS, ["Admin", "Read", "List", "Write"]), _identity(READ_ONLY_KEYS, ["Read", "List"])]
        Path(folder, "s3.json").write_text(json.dumps({"identities": identities}))
        options = {
            **ports,
            "dir": folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "volume.max": 64,
            "volume.minFreeSpace": 0,
            "filer.localSocket": f"{folder}/filer.sock",
            "s3.localSocket": f"{folder}/s3.sock",
            "s3.port.iceberg": 0,
            "s3.config": f"{folder}/s3.json",
        }
        command = ["weed", "server", "-s3", *(f"-{name}={value}" for name, value in options.items())]
        log = Path(folder, "log")
        with log.open("w") as output, subprocess.Popen(command, cwd=folder, stdout=output, stderr=output) as server:
            try:
                url = f"http://127.0.0.1:{ports['s3.port']}"
                assert _comes_up(server, url), f"SeaweedFS did not start:\n{log.read_text()[-3000:]}"
                yield url
            finally:
                server.kill()


def _identity(keys, actions):
    access, secret = keys.values()
    return {"name": access, "credentials": [{"accessKey": access, "secretKey": secret}], "actions": actions}


def _comes_up(server, url):
    s3, deadline = client(url), time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        try:
            if not s3.list_buckets()["Buckets"]:
                s3.create_bucket(Bucket=BUCKET)
            s3.put_object(Bucket=BUCKET, Key="ready", Body=b"x" * 10_000)
        except (BotoCoreError, ClientError):
            time.sleep(0.2)
        else:
            return True
    return False


def error(status, code):
    return Reply(status, f"<Error><Code>{code}</Code><Message>injected</Message></Error>".encode())


class Proxy(Loopback):
    """`fault` may answer in the server's place, or change its reply. `stripped` headers never reach it."""

    def __init__(self, upstream):
        super().__init__()
        self._upstream, self.stripped = urlsplit(upstream).netloc, set()
        self.fault = lambda request, serve: serve()

    def answer(self, request):
        return self.fault(request, lambda **changes: self._forward(request._replace(**changes)))

    def _forward(self, request):
        headers = {name.lower(): value for name, value in request.headers.items()}
        if self.stripped & headers.keys():  # They were signed.
            kept = {name: headers[name] for name in headers.keys() - self.stripped - {"expect"}}
            signed = AWSRequest(request.method, self.url + request.target, kept, request.body)
            S3SigV4Auth(Credentials(*KEYS.values()), "s3", "us-east-1").add_auth(signed)
            headers = dict(signed.headers)
        with closing(http.client.HTTPConnection(self._upstream, timeout=120)) as connection:
            connection.request(request.method, request.target, request.body, headers)
            reply = connection.getresponse()
            kept = {name.title(): value for name, value in reply.getheaders() if name.lower() != "transfer-encoding"}
            return Reply(reply.status, reply.read(), kept)
