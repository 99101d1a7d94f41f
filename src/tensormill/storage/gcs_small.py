"""A short cut for downloading small objects, with the client's endpoint, credentials and certificates.

The client's own call costs over 2 ms of CPU, which caps a process near 400 objects a second, and urllib3 alone costs
twice what http.client does. This gives up on anything but a plain success, and the client then does the download,
with its retries and its errors.
"""

import base64
import http.client
import os
import ssl
import weakref
from collections import deque
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlsplit

import google_crc32c
import requests

from tensormill.storage.base import Entry
from tensormill.storage.gcs_client import split

_TIMEOUT_SECONDS = 30


class SmallObjects:
    def __init__(self, client: Any) -> None:
        self._session, self._endpoint = client._http, urlsplit(client.api_endpoint)
        self._direct = not requests.utils.select_proxy(client.api_endpoint, self._session.proxies)
        self._idle: deque[http.client.HTTPConnection] = deque()
        weakref.finalize(self, _close_all, self._idle)

    def get(self, entry: Entry) -> bytes | None:
        """The listed generation, checked by its CRC32C, or None."""
        credentials = self._session.credentials
        if not (self._direct and credentials.valid):  # The client renews a token.
            return None
        bucket, name = split(entry.uri)
        path = f"{self._endpoint.path.rstrip('/')}/download/storage/v1/b/{bucket}/o/{quote(name, safe='')}"
        headers = {"Accept-Encoding": "gzip"}  # An object that is stored compressed then comes as it is stored.
        if credentials.token:
            credentials.apply(headers)
        connection = self._connection()
        try:
            connection.request("GET", f"{path}?alt=media&generation={entry.version}", headers=headers)
            reply = connection.getresponse()
            data = reply.read()
        except (http.client.HTTPException, OSError):
            connection.close()
            return None
        self._idle.append(connection)
        checksum = base64.b64encode(google_crc32c.value(data).to_bytes(4)).decode()
        as_listed = (reply.getheader("X-Goog-Generation"), len(data)) == (str(entry.version), entry.size)
        whole = reply.status == 200 and f"crc32c={checksum}" in reply.getheader("X-Goog-Hash", "")
        return data if as_listed and whole else None

    def _connection(self) -> http.client.HTTPConnection:
        try:
            return self._idle.pop()
        except IndexError:
            if self._endpoint.scheme == "http":
                return http.client.HTTPConnection(self._endpoint.netloc, timeout=_TIMEOUT_SECONDS)
            return http.client.HTTPSConnection(self._endpoint.netloc, timeout=_TIMEOUT_SECONDS, context=self._trust)

    @cached_property
    def _trust(self) -> ssl.SSLContext:
        given = self._session.verify
        place = given if isinstance(given, str) else requests.utils.DEFAULT_CA_BUNDLE_PATH
        return (
            ssl.create_default_context(capath=place)
            if os.path.isdir(place)
            else ssl.create_default_context(cafile=place)
        )


def _close_all(connections: deque[http.client.HTTPConnection]) -> None:
    for connection in connections:
        connection.close()
