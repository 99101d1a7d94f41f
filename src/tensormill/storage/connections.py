"""Plain GET requests over kept connections, for the short cuts that download small objects.

A client library's call costs over 2 ms of CPU, which caps a process near 400 objects a second, and urllib3 alone costs
twice what http.client does.
"""

import http.client
import os
import ssl
import weakref
from collections import deque
from functools import cached_property
from urllib.parse import urlsplit

SMALL_OBJECT_BYTES = 4 << 20
_TIMEOUT_SECONDS = 30


class Connections:
    def __init__(self, url: str, certificates: str) -> None:
        """`certificates` is a file or a folder of those to trust."""
        self._server, self._certificates = urlsplit(url), certificates
        self._idle: deque[http.client.HTTPConnection] = deque()
        weakref.finalize(self, _close_all, self._idle)

    def get(self, path: str, headers: dict[str, str]) -> tuple[dict[str, str], bytes] | None:
        """The reply's headers, with names in lower case, and its body. None for anything but a plain success."""
        connection = self._connection()
        try:
            connection.request("GET", path, headers=headers)
            reply = connection.getresponse()
            data = reply.read()
        except (http.client.HTTPException, OSError):
            connection.close()
            return None
        self._idle.append(connection)
        if reply.status != 200:
            return None
        found: dict[str, str] = {}
        for name, value in reply.headers.raw_items():
            name = name.lower()
            found[name] = f"{found[name]}, {value}" if name in found else value
        return found, data

    def _connection(self) -> http.client.HTTPConnection:
        try:
            return self._idle.pop()
        except IndexError:
            if self._server.scheme == "http":
                return http.client.HTTPConnection(self._server.netloc, timeout=_TIMEOUT_SECONDS)
            return http.client.HTTPSConnection(self._server.netloc, timeout=_TIMEOUT_SECONDS, context=self._trust)

    @cached_property
    def _trust(self) -> ssl.SSLContext:
        if os.path.isdir(self._certificates):
            return ssl.create_default_context(capath=self._certificates)
        return ssl.create_default_context(cafile=self._certificates)


def _close_all(connections: deque[http.client.HTTPConnection]) -> None:
    for connection in connections:
        connection.close()
