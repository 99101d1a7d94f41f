"""Plain GET requests over kept connections, for the short cuts that download small objects.

A client library's call costs over 2 ms of CPU, which caps a process near 400 objects a second. Even http.client spends
most of its time parsing headers as e-mail. So it only connects here, and one simple form of reply is read directly.
obstore 0.12 is no faster, hides the checksum headers, and hangs in a forked process such as a DataLoader's worker.
"""

import http.client
import os
import ssl
import weakref
from collections import deque
from functools import cached_property
from typing import BinaryIO
from urllib.parse import urlsplit

SMALL_OBJECT_BYTES = 4 << 20
STALL_SECONDS = 30
"""A request that gets no byte for this long is sent again."""
_LINE_BYTES = 64 << 10


class Connections:
    def __init__(self, url: str, certificates: str) -> None:
        """`certificates` is a file or a folder of those to trust."""
        self._server, self._certificates = urlsplit(url), certificates
        self._idle: deque[http.client.HTTPConnection] = deque()
        weakref.finalize(self, _close_all, self._idle)

    def get(self, path: str, headers: dict[str, str]) -> tuple[dict[str, str], bytes] | None:
        """The reply's headers, with names in lower case, and its body. None for anything but a plain success."""
        lines = "".join(f"{name}: {value}\r\n" for name, value in {"host": self._server.netloc, **headers}.items())
        connection = self._connection()
        try:
            connection.send(f"GET {path} HTTP/1.1\r\n{lines}\r\n".encode())
            with connection.sock.makefile("rb") as stream:
                reply = _read_success(stream)
        except (OSError, ValueError):
            reply = None
        if reply is None or reply[0].get("connection", "").lower() == "close":
            connection.close()  # It connects again when it is next used.
        self._idle.append(connection)
        return reply

    def _connection(self) -> http.client.HTTPConnection:
        try:
            return self._idle.pop()
        except IndexError:
            if self._server.scheme == "http":
                return http.client.HTTPConnection(self._server.netloc, timeout=STALL_SECONDS)
            return http.client.HTTPSConnection(self._server.netloc, timeout=STALL_SECONDS, context=self._trust)

    @cached_property
    def _trust(self) -> ssl.SSLContext:
        if os.path.isdir(self._certificates):
            return ssl.create_default_context(capath=self._certificates)
        return ssl.create_default_context(cafile=self._certificates)


def _read_success(stream: BinaryIO) -> tuple[dict[str, str], bytes] | None:
    """Only a whole reply with status 200 and a Content-Length."""
    if not stream.readline(_LINE_BYTES).startswith(b"HTTP/1.1 200"):
        return None
    headers: dict[str, str] = {}
    while line := stream.readline(_LINE_BYTES).decode("latin-1").rstrip():
        name, _, value = line.partition(":")
        name, value = name.lower(), value.strip()
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    size = int(headers.get("content-length", -1))
    if "transfer-encoding" in headers or not 0 <= size <= SMALL_OBJECT_BYTES:
        return None
    data = stream.read(size)
    return (headers, data) if len(data) == size else None


def _close_all(connections: deque[http.client.HTTPConnection]) -> None:
    for connection in connections.copy():  # A loader's thread may still be downloading as the process ends.
        connection.close()
