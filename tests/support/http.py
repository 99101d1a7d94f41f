"""A small loopback HTTP server for the fake services."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes
    target: str = ""
    """The path and the query, as they were sent."""


class Reply(NamedTuple):
    status: int
    body: bytes | dict = b""
    headers: dict | None = None
    cut_at: int | None = None
    """Hang up after this many bytes of the body. -1 hangs up before any reply."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def handle_expect_100(self):
        super().handle_expect_100()
        self.wfile.flush()
        return True

    def respond(self):
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), self.headers, body, self.path)
        self.server.requests.append(request)
        reply = self.server.answer(request)
        self.close_connection = reply.cut_at is not None
        if reply.cut_at == -1:
            return
        data = json.dumps(reply.body).encode() if isinstance(reply.body, dict) else reply.body
        self.send_response_only(reply.status)
        for name, value in {
            "Content-Length": len(data),
            "Content-Type": "application/json",
            **(reply.headers or {}),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data[: reply.cut_at])

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = respond  # noqa: N815


class Loopback(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose in these tests."""
