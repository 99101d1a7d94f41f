"""The `Store` for s3:// and minio:// URIs."""

import os
import threading
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import partial, reduce
from pathlib import Path
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from tensormill.errors import ChangedError, DataError, TransientError, changed
from tensormill.storage.bucket import BucketStore, Download, Head, corrupted, is_gzip, part_vanished, split
from tensormill.storage.connections import SMALL_OBJECT_BYTES
from tensormill.storage.crcs import Checksum
from tensormill.storage.s3 import checksums
from tensormill.storage.s3.checksums import Headers
from tensormill.storage.s3.client import Client, RefusedError, Server, SmallObjects, server_for
from tensormill.storage.s3.upload import (
    LEAST_PART_BYTES,
    MOST_PARTS,
    UPLOAD_BYTES,
    Part,
    Span,
    Upload,
    abort_all,
    can_be_copied,
    copy_source,
    part_bytes,
    parts_for_joining,
)
from tensormill.storage.store import IN_FLIGHT, WHOLE_FILE_BYTES, Digest, Entry, FileSource

_UPLOADS_AT_ONCE = 4
_JOINS_AT_ONCE = 8


class S3Store(BucketStore):
    def __init__(self) -> None:
        super().__init__()
        self._clients: dict[Server, Client] = {}
        self._small: dict[str, SmallObjects] = {}
        """By the bucket's URI."""
        self._connecting = threading.RLock()

    def _client(self, uri: str) -> Client:
        server = server_for(uri.partition("://")[0], split(uri)[0])
        with self._connecting:
            if server not in self._clients:
                self._clients[server] = Client(server, uri)
            return self._clients[server]

    def head(self, uri: str) -> Head | None:
        headers = self._head(uri)
        if headers is None:
            return None
        entry = Entry(uri, int(headers["content-length"]), checksums.etag(headers["etag"]))
        checksum, gzipped = checksums.of_object(headers, entry.size), is_gzip(headers.get("content-encoding"))
        return Head(entry, checksum, gzipped, checksums.parts_with_crcs(headers))

    def _head(self, uri: str) -> Headers | None:
        if not split(uri)[1]:
            return None
        client = self._client(uri)
        try:
            reply = self._unless_absent(uri, lambda: client.call("head_object", uri, ChecksumMode="ENABLED"))
        except RefusedError as refusal:
            if refusal.status == 404:
                return None
            client.call("get_object", uri, Range="bytes=0-0")["Body"].close()  # Only this reply has the reason.
            raise
        return None if reply is None or _is_folder(_headers(reply)) else _headers(reply)

    def stored_checksum(self, head: Head) -> Checksum | None:
        if head.checksum or not head.parts_with_crcs or head.entry.size <= WHOLE_FILE_BYTES:
            return super().stored_checksum(head)
        uri, client = head.entry.uri, self._client(head.entry.uri)

        def ask(**options: int) -> Headers:
            version = f'"{head.entry.version}"'
            return _headers(client.call("head_object", uri, ChecksumMode="ENABLED", IfMatch=version, **options))

        try:
            with ThreadPoolExecutor(IN_FLIGHT // 4) as pool:
                parts = list(pool.map(lambda number: ask(PartNumber=number), range(1, head.parts_with_crcs + 1)))
            return checksums.of_parts(ask(), parts)
        except RefusedError:  # The server knows no parts, or the object has changed, which its readers notice.
            return None

    def _first_name(self, uri: str, prefix: str) -> str | None:
        client = self._client(uri)
        page = client.retrying(uri, partial(client.call_once, "list_objects_v2", uri, Prefix=prefix, MaxKeys=1))
        return next((item["Key"] for item in page.get("Contents", ())), None)

    def uses_tls(self, uri: str) -> bool:
        return self._client(uri).uses_tls

    def _pages(self, uri: str, **parameters: Any) -> Iterator[Any]:
        client, key = self._client(uri), split(uri)[1]
        parameters["Prefix"] = f"{key}/" if key else ""
        while True:
            page = client.retrying(uri, partial(client.call_once, "list_objects_v2", uri, **parameters))
            yield page
            if not page.get("IsTruncated"):
                return
            parameters["ContinuationToken"] = page["NextContinuationToken"]

    def _objects(self, uri: str, **parameters: Any) -> Iterator[Entry]:
        for page in self._pages(uri, **parameters):
            yield from _entries(uri, page)

    def children(self, uri: str) -> tuple[list[Entry], list[str]]:
        pages = list(self._pages(uri, Delimiter="/"))
        files = sorted(entry for page in pages for entry in _entries(uri, page) if not entry.uri.endswith("/"))
        prefixes = {item["Prefix"] for page in pages for item in page.get("CommonPrefixes", ())}
        folders = sorted(prefix[:-1].rpartition("/")[2] for prefix in prefixes)
        if "SeaweedFS" in _headers(pages[0]).get("server", ""):  # It lists a folder for a while after it is emptied.
            with ThreadPoolExecutor(IN_FLIGHT) as pool:
                filled = list(pool.map(lambda name: any(self._objects(f"{uri}/{name}", MaxKeys=8)), folders))
            folders = [name for name, has_objects in zip(folders, filled, strict=True) if has_objects]
        return files, folders

    def last_written(self, uri: str) -> float | None:
        if headers := self._head(uri):
            return parsedate_to_datetime(headers["last-modified"]).timestamp()
        times = (item["LastModified"] for page in self._pages(uri) for item in page.get("Contents", ()))
        return max((datetime.fromisoformat(text).timestamp() for text in times), default=None)

    def download(self, entry: Entry, offset: int, size: int) -> Download:
        if not entry.version:  # SeaweedFS has none for a file that did not come through its S3 port.
            raise DataError(f"{entry.uri}: the server gives no ETag for it. Upload it again with an S3 client.")
        is_small = size == entry.size <= SMALL_OBJECT_BYTES
        if is_small and (download := self._download_small(entry)):
            return download
        span = None if size == entry.size else (offset, size)
        download = self._get(entry.uri, entry, span)
        if download is None:
            raise changed(entry.uri)
        small = self._small.get(_bucket_uri(entry.uri))
        if is_small and small and small.usable:  # The client may have learnt that the bucket is in another region.
            self._small.pop(_bucket_uri(entry.uri), None)
        return download

    def _download_small(self, entry: Entry) -> Download | None:
        bucket = _bucket_uri(entry.uri)
        small = self._small.get(bucket)
        try:
            if small is None:
                with self._connecting:
                    small = self._small.get(bucket) or SmallObjects(self._client(entry.uri), split(bucket)[0])
                    self._small[bucket] = small
            return small.get(entry)
        except (BotoCoreError, ClientError):  # From renewing credentials. The client meets it again, and explains it.
            return None

    def _download_latest(self, uri: str) -> Download | None:
        return self._get(uri, None, None) if split(uri)[1] else None

    def _get(self, uri: str, listed: Entry | None, span: tuple[int, int] | None) -> Download | None:
        """None if the object is missing, or is not the listed version."""
        client = self._client(uri)
        parameters = {"Key": split(uri)[1]}
        if listed:
            parameters["IfMatch"] = f'"{listed.version}"'
        if span:
            parameters["Range"] = f"bytes={span[0]}-{sum(span) - 1}"
        else:
            parameters["ChecksumMode"] = "ENABLED"
        doubted: set[Digest] = set()

        def attempt() -> Download | None:
            reply = client.call_once("get_object", uri, **parameters)
            headers = _headers(reply)
            with reply["Body"]:
                # Not every server honours If-Match.
                if _is_folder(headers) or (listed and checksums.etag(headers["etag"]) != listed.version):
                    return None
                if span and not headers.get("content-range", "").startswith(
                    parameters["Range"].replace("=", " ") + "/"
                ):
                    raise TransientError(f"{uri}: the server did not send the range that was asked for. Run again.")
                data = reply["Body"].read()
            if listed and len(data) != (span[1] if span else listed.size):
                raise corrupted(uri)
            if not span and not client.is_sound(headers, data):
                if checksums.of_object(headers, len(data)):
                    raise corrupted(uri)
                # Without a CRC, and with an ETag that may be no MD5, two downloads have to agree.
                digest = Digest.of([data])
                if digest not in doubted:
                    doubted.add(digest)
                    if len(doubted) > 1:
                        raise corrupted(uri)
                    return attempt()
            return Download(data, is_gzip(headers.get("content-encoding")))

        try:
            return client.retrying(uri, attempt)
        except RefusedError as refusal:
            if refusal.status in (404, 412, 416):
                return None
            raise

    def _upload(self, path: Path, uri: str, only_if_absent: bool) -> None:
        if not only_if_absent:
            self._send(path, uri)
        elif not self.head(uri):  # Some servers ignore the condition. This leaves only a close race to them.
            try:
                self._send(path, uri, IfNoneMatch="*")
            except RefusedError as refusal:
                if refusal.status == 501:  # Others do not know it.
                    self._send(path, uri)
                elif refusal.status != 412 or not self.head(uri):
                    raise

    def _send(self, path: Path, uri: str, **condition: str) -> None:
        file = FileSource(str(path), os.open(path, os.O_RDONLY))
        digest = Digest.of(file.chunks())
        upload = Upload(self._client(uri), uri, digest)
        if file.size <= UPLOAD_BYTES:
            upload.whole(path.read_bytes(), **condition)
            return

        size = part_bytes(file.size, UPLOAD_BYTES)

        def send(number: int, offset: int) -> str:
            return upload.send_bytes(number, bytes(file.read(offset, min(size, file.size - offset))))

        with self._completing(uri, digest):
            upload.in_parts(range(0, file.size, size), send, lambda: None, _UPLOADS_AT_ONCE, **condition)

    @contextmanager
    def _completing(self, uri: str, digest: Digest, sources: Sequence[str] = ()) -> Iterator[None]:
        """An upload or its source may be gone because the work folder was removed, or because a reply was lost."""
        try:
            yield
        except ChangedError:
            raise part_vanished(uri) from None
        except RefusedError as refusal:
            if refusal.status != 404 and refusal.code not in ("InvalidArgument", "InvalidPart"):
                raise
            if self.digest(uri) == digest:
                return
            if refusal.status == 404 or not all(map(self.head, sources)):
                raise part_vanished(uri) from refusal
            raise

    def compose(self, sources: Sequence[str], target: str) -> None:
        with ThreadPoolExecutor(IN_FLIGHT) as pool:
            originals = list(pool.map(partial(self._entry_and_digest, target), sources))
        entries = [entry for entry, _ in originals]
        digest = reduce(Digest.then, (digest for _, digest in originals), Digest(0, 0))
        if len(sources) > 2 and digest.size > MOST_PARTS * LEAST_PART_BYTES:  # Larger parts suit only a single seam.
            self._compose_halves(sources, target)
            return
        parts = parts_for_joining(entries)
        client = self._client(target)
        upload = Upload(client, target, digest)

        def send(number: int, part: Part) -> str:
            if can_be_copied(part):
                return upload.copy_span(number, part[0])
            return upload.send_bytes(number, self._gathered(part))

        def check() -> None:
            """A run that was overtaken while its parts were copied must not replace the later run's output."""
            if not self.head(sources[0]):
                raise part_vanished(target)

        with self._completing(target, digest, sources):
            if len(entries) == 1 and len(parts) <= 1:
                description = upload.description
                client.call(
                    "copy_object", target, **copy_source(entries[0]), MetadataDirective="REPLACE", **description
                )
            elif digest.size < LEAST_PART_BYTES:
                upload.whole(self._gathered([span for part in parts for span in part]))
            else:
                upload.in_parts(parts, send, check, _JOINS_AT_ONCE)

    def _entry_and_digest(self, target: str, uri: str) -> tuple[Entry, Digest]:
        head = self.head(uri)
        if head is None:
            raise part_vanished(target)
        if head.crc32c is None:  # Another tool has copied the work folder, without its metadata.
            return head.entry, Digest.of(self.open(head.entry).chunks())
        return head.entry, Digest(head.entry.size, head.crc32c)

    def _compose_halves(self, sources: Sequence[str], target: str) -> None:
        middle = len(sources) // 2
        halves = [f"{target}.{uuid.uuid4().hex}" for _ in range(2)]
        self.compose(sources[:middle], halves[0])
        self.compose(sources[middle:], halves[1])
        self.compose(halves, target)
        for half in halves:
            self.delete(half)

    def _gathered(self, part: Part) -> bytes:
        with ThreadPoolExecutor(IN_FLIGHT // _JOINS_AT_ONCE) as pool:
            return b"".join(pool.map(self._checked_span, part))

    def _checked_span(self, span: Span) -> bytes:
        """Less than a whole object has no checksum, so it is downloaded twice."""
        data = self.download(*span).data
        if span.size < span.entry.size and data != self.download(*span).data:
            raise corrupted(span.entry.uri)
        return data

    def delete(self, uri: str) -> None:
        try:
            self._client(uri).call("delete_object", uri)
        except RefusedError as refusal:
            if refusal.status != 404:
                raise

    def delete_tree(self, uri: str) -> None:
        super().delete_tree(uri)
        abort_all(self._client(uri), uri)


def _headers(reply: Any) -> Headers:
    headers: Headers = reply["ResponseMetadata"]["HTTPHeaders"]
    return headers


def _is_folder(headers: Headers) -> bool:
    """SeaweedFS answers a request for a folder with an empty object that has no ETag."""
    return not checksums.etag(headers.get("etag", ""))


def _bucket_uri(uri: str) -> str:
    return "/".join(uri.split("/", 3)[:3])


def _entries(uri: str, page: Any) -> list[Entry]:
    bucket = _bucket_uri(uri)
    return [
        Entry(f"{bucket}/{item['Key']}", item["Size"], checksums.etag(item.get("ETag", "")))
        for item in page.get("Contents", ())
    ]
