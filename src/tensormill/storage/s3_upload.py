"""Making an object in S3: in one request, or from parts that are uploaded or copied."""

import base64
import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from tensormill.errors import TensormillError
from tensormill.storage import s3_headers
from tensormill.storage.base import Digest, Entry
from tensormill.storage.bucket import content_type, split
from tensormill.storage.s3_client import Client
from tensormill.storage.s3_parts import Span

T = TypeVar("T")

_PARTS_AT_ONCE = 4


class Upload:
    """One object with a known digest. It appears only when it is whole."""

    def __init__(self, client: Client, uri: str, digest: Digest) -> None:
        self._client, self._uri = client, uri
        self.description = {"ContentType": content_type(uri), "Metadata": s3_headers.metadata(digest)}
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
        found = client.retrying(folder, lambda: client.call_once("list_multipart_uploads", folder, Prefix=prefix))
        for upload in found.get("Uploads", ()):
            if upload["Key"].startswith(prefix):
                uri = f"{folder}/{upload['Key'].removeprefix(prefix)}"
                client.call("abort_multipart_upload", uri, UploadId=upload["UploadId"])


def _md5(data: bytes) -> str:
    return base64.b64encode(hashlib.md5(data, usedforsecurity=False).digest()).decode()
