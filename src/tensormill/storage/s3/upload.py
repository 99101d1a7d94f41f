"""Making an object in S3: in one request, or from uploaded and copied parts that keep within S3's limits."""

import base64
import hashlib
import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from tensormill.errors import TensormillError
from tensormill.storage.bucket import content_type, split
from tensormill.storage.s3 import checksums
from tensormill.storage.s3.client import Client
from tensormill.storage.store import Digest, Entry

T = TypeVar("T")

LEAST_PART_BYTES = 5 << 20
"""Only the last part may be smaller."""
MOST_PARTS = 10_000
COPY_BYTES = 256 << 20
"""What one request copies. S3 allows 5 GiB, but a small server would not answer in time."""
UPLOAD_BYTES = 16 << 20


class Span(NamedTuple):
    entry: Entry
    offset: int
    size: int


Part = list[Span]


def part_bytes(size: int, usual_bytes: int) -> int:
    """The size of every part but the last, which Cloudflare R2 wants to be one. It grows to keep within MOST_PARTS."""
    return max(usual_bytes, math.ceil(size / MOST_PARTS))


def parts_for_joining(entries: Sequence[Entry]) -> list[Part]:
    """Parts that hold the objects end to end. One that spans a seam passes through this machine, so they are small."""
    size = part_bytes(sum(entry.size for entry in entries), COPY_BYTES if len(entries) == 1 else LEAST_PART_BYTES)
    parts: list[Part] = []
    room = 0
    for entry in entries:
        offset = 0
        while offset < entry.size:
            if not room:
                parts.append([])
                room = size
            taken = min(room, entry.size - offset)
            parts[-1].append(Span(entry, offset, taken))
            offset, room = offset + taken, room - taken
    return parts


def can_be_copied(part: Part) -> bool:
    """Whether the server can make the part by itself. S3 copies a range only from an object of over 5 MiB."""
    first = part[0]
    return len(part) == 1 and (first.size == first.entry.size or first.entry.size > LEAST_PART_BYTES)


class Upload:
    """One object with a known digest. It appears only when it is whole."""

    def __init__(self, client: Client, uri: str, digest: Digest) -> None:
        self._client, self._uri = client, uri
        self.description = {"ContentType": content_type(uri), "Metadata": checksums.metadata(digest)}
        self._id = ""

    def whole(self, data: bytes, **condition: str) -> None:
        self._client.call("put_object", self._uri, Body=data, ContentMD5=_md5(data), **self.description, **condition)

    def in_parts(
        self,
        parts: Sequence[T],
        send: Callable[[int, T], str],
        check: Callable[[], None],
        at_once: int,
        **condition: str,
    ) -> None:
        """`send` gives a part's number to `send_bytes` or `copy_span`. `check` may raise to call it all off."""
        self._id = self._client.call("create_multipart_upload", self._uri, **self.description)["UploadId"]
        pool = ThreadPoolExecutor(at_once)
        try:
            tags = pool.map(send, range(1, len(parts) + 1), parts)
            listed = [{"PartNumber": number, "ETag": tag} for number, tag in enumerate(tags, 1)]
            check()
            self._call("complete_multipart_upload", MultipartUpload={"Parts": listed}, **condition)
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            with suppress(Exception):  # The first error says more.
                self._client.call_once("abort_multipart_upload", self._uri, Key=split(self._uri)[1], UploadId=self._id)
            raise
        pool.shutdown()

    def send_bytes(self, number: int, data: bytes) -> str:
        return str(self._call("upload_part", PartNumber=number, Body=data, ContentMD5=_md5(data))["ETag"])

    def copy_span(self, number: int, span: Span) -> str:
        parameters = copy_source(span.entry)
        if span.size < span.entry.size:
            parameters["CopySourceRange"] = f"bytes={span.offset}-{span.offset + span.size - 1}"
        return str(self._call("upload_part_copy", PartNumber=number, **parameters)["CopyPartResult"]["ETag"])

    def _call(self, operation: str, **parameters: Any) -> Any:
        return self._client.call(operation, self._uri, UploadId=self._id, **parameters)


def copy_source(entry: Entry) -> dict[str, Any]:
    bucket, key = split(entry.uri)
    return {"CopySource": {"Bucket": bucket, "Key": key}}


def abort_all(client: Client, folder: str) -> None:
    """Drop the parts that killed workers left below a folder. They are billed, but no listing of objects shows them."""
    with suppress(TensormillError):  # It takes a permission that nothing else needs.
        prefix = f"{split(folder)[1]}/"
        listing = client.retrying(folder, lambda: client.call_once("list_multipart_uploads", folder, Prefix=prefix))
        for upload in listing.get("Uploads", ()):
            if upload["Key"].startswith(prefix):
                uri = f"{folder}/{upload['Key'].removeprefix(prefix)}"
                client.call("abort_multipart_upload", uri, UploadId=upload["UploadId"])


def _md5(data: bytes) -> str:
    return base64.b64encode(hashlib.md5(data, usedforsecurity=False).digest()).decode()
