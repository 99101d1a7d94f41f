"""A short cut for downloading small objects, with the client's endpoint, credentials and connections.

The client's own call costs over 2 ms of CPU, which caps a process near 400 objects a second. This one gives up on
anything but a plain success, and the client then does the download, with its retries and its errors.
"""

import base64
from typing import Any
from urllib.parse import quote

import google_crc32c
import requests
import urllib3

from tensormill.storage.base import Entry
from tensormill.storage.gcs_client import split

_TIMEOUT = urllib3.Timeout(connect=10, read=60)


class SmallObjects:
    def __init__(self, client: Any) -> None:
        session, request = client._http, requests.Request("GET", client.api_endpoint).prepare()
        self._credentials, self._pool = session.credentials, None
        if not requests.utils.select_proxy(client.api_endpoint, session.proxies):
            adapter = session.get_adapter(client.api_endpoint)
            self._pool = adapter.get_connection_with_tls_context(request, session.verify)
            adapter.cert_verify(self._pool, request.url, session.verify, None)
        self._prefix = f"{request.path_url.rstrip('/')}/download/storage/v1/b"

    def get(self, entry: Entry) -> bytes | None:
        """The listed generation, checked by its CRC32C, or None."""
        if self._pool is None or not self._credentials.valid:  # The client renews a token.
            return None
        bucket, name = split(entry.uri)
        url = f"{self._prefix}/{bucket}/o/{quote(name, safe='')}?alt=media&generation={entry.version}"
        headers = {"Accept-Encoding": "gzip"}  # An object that is stored compressed then comes as it is stored.
        if self._credentials.token:
            self._credentials.apply(headers)
        try:
            reply = self._pool.urlopen(
                "GET", url, headers=headers, retries=False, redirect=False, timeout=_TIMEOUT, decode_content=False
            )
        except (urllib3.exceptions.HTTPError, OSError):
            return None
        data: bytes = reply.data or b""
        checksum = base64.b64encode(google_crc32c.value(data).to_bytes(4)).decode()
        as_listed = (reply.headers.get("X-Goog-Generation"), len(data)) == (str(entry.version), entry.size)
        whole = reply.status == 200 and f"crc32c={checksum}" in reply.headers.get("X-Goog-Hash", "")
        return data if as_listed and whole else None
