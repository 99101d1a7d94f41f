"""Making an object in S3: in one request, or from uploaded and copied parts that keep within S3's limits."""

import base64
import hashlib
import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise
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
_PARTS_AT_ONCE = 4


class Span(NamedTuple):
    entry: Entry
    offset: int
    size: int


Part = list[Span]
"""The server copies a part of one span by itself. The spans of any other part are downloaded and uploaded together."""


def parts_for_joining(entries: Sequence[Entry]) -> list[Part]:
    """Parts that hold the objects end to end. Only what is too small to be a part is gathered with its neighbours."""
    parts: list[Part] = []
    gathered: Part = []
    lacking = LEAST_PART_BYTES
    for entry in entries:
        taken = 0
        if entry.size and (gathered or entry.size < LEAST_PART_BYTES):
            # What is left of the object must be large enough for a part of its own.
            taken = lacking if entry.size - lacking >= LEAST_PART_BYTES else entry.size
            gathered.append(Span(entry, 0, taken))
            lacking -= taken
            if lacking <= 0:
                parts.append(gathered)
                gathered, lacking = [], LEAST_PART_BYTES
        parts.extend([Span(entry, offset, size)] for offset, size in even_cuts(taken, entry.size, COPY_BYTES))
    return [*parts, gathered] if gathered else parts


def even_cuts(start: int, end: int, usual_bytes: int) -> list[tuple[int, int]]:
    """The offsets and sizes of equal parts. They grow beyond `usual_bytes` when there would be too many."""
    if start == end:
        return []
    count = min(math.ceil((end - start) / usual_bytes), MOST_PARTS // 2)
    edges = [start + (end - start) * number // count for number in range(count + 1)]
    return [(left, right - left) for left, right in pairwise(edges)]


class Upload:
    """One object with a known digest. It appears only when it is whole."""

    def __init__(self, client: Client, uri: str, digest: Digest) -> None:
        self._client, self._uri = client, uri
        self.description = {"ContentType": content_type(uri), "Metadata": checksums.metadata(digest)}
        self._id = ""

    def whole(self, data: bytes, **condition: str) -> None:
        self._client.call("put_object", self._uri, Body=data, ContentMD5=_md5(data), **self.description, **condition)

    def in_parts(
        self, parts: Sequence[T], send: Callable[[int, T], str], check: Callable[[], None], **condition: str
    ) -> None:
        """`send` gives a part's number to `send_bytes` or `copy_span`. `check` may raise to call it all off."""
        self._id = self._client.call("create_multipart_upload", self._uri, **self.description)["UploadId"]
        pool = ThreadPoolExecutor(_PARTS_AT_ONCE)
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
