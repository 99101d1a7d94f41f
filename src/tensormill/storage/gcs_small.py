"""A short cut for downloading small objects, with the client's endpoint, credentials and certificates.

It gives up on anything but a plain success, and the client then does the download, with its retries and its errors.
"""

import base64
from typing import Any
from urllib.parse import quote, urlsplit

import google_crc32c
import requests

from tensormill.storage.base import Entry
from tensormill.storage.bucket import Download, is_gzip, split
from tensormill.storage.connections import Connections
from tensormill.storage.gcs_client import billing_project


class SmallObjects:
    def __init__(self, client: Any) -> None:
        self._session, self._root = client._http, urlsplit(client.api_endpoint).path.rstrip("/")
        self._direct = not requests.utils.select_proxy(client.api_endpoint, self._session.proxies)
        payer, trusted = billing_project(), self._session.verify
        self._query = f"alt=media&userProject={quote(payer)}" if payer else "alt=media"
        certificates = trusted if isinstance(trusted, str) else requests.utils.DEFAULT_CA_BUNDLE_PATH
        self._connections = Connections(client.api_endpoint, certificates)

    def get(self, entry: Entry) -> Download | None:
        """The listed generation, checked by its CRC32C, or None."""
        credentials = self._session.credentials
        if not (self._direct and credentials.valid):  # The client renews a token.
            return None
        bucket, name = split(entry.uri)
        path = f"{self._root}/download/storage/v1/b/{bucket}/o/{quote(name, safe='')}"
        sent = {"Accept-Encoding": "gzip"}  # An object that is stored compressed then comes as it is stored.
        if credentials.token:
            credentials.apply(sent)
        reply = self._connections.get(f"{path}?{self._query}&generation={entry.version}", sent)
        if reply is None:
            return None
        headers, data = reply
        checksum = base64.b64encode(google_crc32c.value(data).to_bytes(4)).decode()
        as_listed = (headers.get("x-goog-generation"), len(data)) == (str(entry.version), entry.size)
        if not (as_listed and f"crc32c={checksum}" in headers.get("x-goog-hash", "")):
            return None
        return Download(data, is_gzip(headers.get("content-encoding")))
