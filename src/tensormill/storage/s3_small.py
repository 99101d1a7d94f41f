"""A short cut for downloading small objects, with the client's address, credentials and certificates.

It gives up on anything but a plain success, and the client then does the download, with its retries and its errors.
"""

import hashlib
import hmac
import time
from functools import lru_cache
from urllib.parse import parse_qs, quote, urlsplit

from botocore.httpsession import get_cert_path
from botocore.utils import get_environ_proxies

from tensormill.storage import s3_headers
from tensormill.storage.base import Entry
from tensormill.storage.bucket import Download, is_gzip, split
from tensormill.storage.connections import Connections
from tensormill.storage.s3_client import Client

_EMPTY_SHA256 = hashlib.sha256().hexdigest()


class SmallObjects:
    """Those of one bucket."""

    def __init__(self, client: Client, bucket: str) -> None:
        # A presigned URL shows the host, the path and the region that the client would use. It costs no request.
        url = client.boto.generate_presigned_url("get_object", {"Bucket": bucket, "Key": "x"})
        parts = urlsplit(url)
        scope = parse_qs(parts.query).get("X-Amz-Credential", [""])[0].split("/")
        self.usable = scope[-2:] == ["s3", "aws4_request"] and not get_environ_proxies(url).get(parts.scheme)
        self._region = scope[-3] if self.usable else ""
        self._client, self._host, self._prefix = client, parts.netloc, parts.path.removesuffix("x")
        self._connections = Connections(url, get_cert_path(client.certificates or True))

    def get(self, entry: Entry) -> Download | None:
        """The listed version, checked by its checksum, or None."""
        if not self.usable:
            return None
        path = self._prefix + quote(split(entry.uri)[1])
        reply = self._connections.get(path, self._signed_headers(path))
        if reply is None:
            return None
        headers, data = reply
        as_listed = (s3_headers.etag(headers.get("etag", "")), len(data)) == (entry.version, entry.size)
        if not (as_listed and s3_headers.fit(headers, data)):
            return None
        return Download(data, is_gzip(headers.get("content-encoding")))

    def _signed_headers(self, path: str) -> dict[str, str]:
        """Signature Version 4. botocore's signer would nearly double a download's CPU time."""
        keys = self._client.credentials.get_frozen_credentials()
        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        headers = {  # A signature needs them in this order.
            "host": self._host,
            "x-amz-checksum-mode": "ENABLED",
            "x-amz-content-sha256": _EMPTY_SHA256,
            "x-amz-date": now,
        }
        if self._client.pays:
            headers["x-amz-request-payer"] = "requester"
        if keys.token:
            headers["x-amz-security-token"] = keys.token
        names, scope = ";".join(headers), f"{now[:8]}/{self._region}/s3/aws4_request"
        lines = "".join(f"{name}:{value}\n" for name, value in headers.items())
        request = f"GET\n{path}\n\n{lines}\n{names}\n{_EMPTY_SHA256}"
        text = f"AWS4-HMAC-SHA256\n{now}\n{scope}\n{hashlib.sha256(request.encode()).hexdigest()}"
        signature = hmac.new(_signing_key(keys.secret_key, scope), text.encode(), "sha256").hexdigest()
        headers["authorization"] = (
            f"AWS4-HMAC-SHA256 Credential={keys.access_key}/{scope}, SignedHeaders={names}, Signature={signature}"
        )
        return headers


@lru_cache(maxsize=8)
def _signing_key(secret: str, scope: str) -> bytes:
    key = f"AWS4{secret}".encode()
    for word in scope.split("/"):
        key = hmac.digest(key, word.encode(), "sha256")
    return key
